"""Keeping what CrewAI prints, logs and writes away from the user's terminal and folders."""

import io
import logging
import os
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from crewai.core.providers.human_input import (
    HumanInputProvider,
    SyncHumanInputProvider,
    reset_provider,
    set_provider,
)
from crewai.events import crewai_event_bus

#: All of this is the whole process's, so runs on other threads wait their turn.
_ONE_AT_A_TIME = threading.Lock()


class _Sink(io.StringIO):
    """It passes for standard output, without which `input` offers no line editing."""

    encoding, errors = "utf-8", "replace"

    def fileno(self) -> int:
        return 1


@contextmanager
def contained(review: HumanInputProvider | None = None) -> Iterator[None]:
    """Its panels would land in the report, and its logs can quote keys."""
    with (
        _ONE_AT_A_TIME,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        redirect_stdout(_Sink()),
        warnings.catch_warnings(action="ignore"),
    ):
        provider = set_provider(review or SyncHumanInputProvider())
        logging.disable(logging.CRITICAL)
        os.environ["CREWAI_STORAGE_DIR"] = scratch
        try:
            yield
        finally:
            crewai_event_bus.flush()
            del os.environ["CREWAI_STORAGE_DIR"]
            logging.disable(logging.NOTSET)
            reset_provider(provider)
