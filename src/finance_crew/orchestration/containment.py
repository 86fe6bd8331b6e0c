"""Keeping what CrewAI prints, logs and writes away from the user's terminal and folders."""

import io
import logging
import os
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from crewai.core.providers.human_input import HumanInputProvider, reset_provider, set_provider
from crewai.events import crewai_event_bus

#: All of this is the whole process's, so runs on other threads wait their turn.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def contained(review: HumanInputProvider) -> Iterator[None]:
    """Its panels would land in the report, and its logs can quote keys."""
    with (
        _ONE_AT_A_TIME,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        provider = set_provider(review)
        logging.disable(logging.CRITICAL)
        os.environ["CREWAI_STORAGE_DIR"] = scratch
        try:
            yield
        finally:
            crewai_event_bus.flush()
            del os.environ["CREWAI_STORAGE_DIR"]
            logging.disable(logging.NOTSET)
            reset_provider(provider)
