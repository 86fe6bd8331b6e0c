"""Where and when a crew may run, inside someone else's program."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Done = TypeVar("Done")

#: A crew holds back the whole process's output and logs while it runs, so crews take turns.
_turn = threading.Lock()


def in_turn(crew: Callable[[], Done]) -> Done:
    """CrewAI refuses a thread with a running event loop, which is what a notebook has."""
    with _turn:
        if not _in_event_loop():
            return crew()
        with ThreadPoolExecutor(1) as elsewhere:
            return elsewhere.submit(crew).result()


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
