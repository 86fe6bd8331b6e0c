"""CrewAI refuses a thread with a running event loop, which is what a notebook has."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

Done = TypeVar("Done")


def outside_event_loop(work: Callable[[], Done]) -> Done:
    """On this thread if it can be, so that Ctrl-C reaches the work."""
    loop = None
    with suppress(RuntimeError):
        loop = asyncio.get_running_loop()
    if not loop:
        return work()
    with ThreadPoolExecutor(1) as elsewhere:
        return elsewhere.submit(work).result()
