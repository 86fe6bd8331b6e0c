"""Running work over many companies in batches, on every core."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from types import ModuleType
from typing import TypeVar

from finance_crew.errors import FinanceCrewError

#: How many companies a worker process takes at a time.
BATCH = 16
#: Starting the workers takes about as long as this many batches.
WORTH_STARTING = 3

Item = TypeVar("Item")
Done = TypeVar("Done")

_main_module_lock = threading.Lock()


def in_batches(work: Callable[[list[Item]], Done], items: Iterable[Item]) -> Iterator[Done]:
    """Run `work` on batches of items, on every core and in order, with few batches in memory."""
    source, run = iter(items), partial(_run_and_collect, work)
    batches = iter(lambda: list(islice(source, BATCH)), [])
    first = list(islice(batches, WORTH_STARTING))
    if len(first) < WORTH_STARTING or not _can_have_workers():
        return map(run, chain(first, batches))
    return _in_processes(run, chain(first, batches))


def collect_rarely() -> None:
    """Collect garbage less often: each company is a hundred thousand short-lived objects."""
    gc.set_threshold(200_000, 1, 1)


def _run_and_collect(work: Callable[[Item], Done], batch: Item) -> Done:
    done = work(batch)
    gc.collect(1)  # A dropped SQLite connection keeps its files and its cache until collected.
    return done


def _in_processes(work: Callable[[Item], Done], batches: Iterable[Item]) -> Iterator[Done]:
    from concurrent.futures import Future
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked worker would inherit open databases, and locks that other threads hold.
    pool = ProcessPoolExecutor(_cores(), get_context("spawn"), _start_worker)

    def submit(batch: Item) -> Future[Done]:
        with _main_module_hidden():  # Any submission may start a worker.
            return pool.submit(work, batch)

    try:
        submitted = map(submit, batches)
        running = deque(islice(submitted, 2 * _cores()))
        while running:
            yield running.popleft().result()
            running.extend(islice(submitted, 1))
    except BrokenProcessPool:
        raise FinanceCrewError(
            "A worker process was killed, perhaps for lack of memory. What was stored is kept: "
            "run the command again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """A spawned worker first runs its parent's main module, which may be anyone's script."""
    with _main_module_lock:
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    collect_rarely()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _can_have_workers() -> bool:
    """A worker of a caller's own `multiprocessing.Pool` is a daemon, which may start none."""
    from multiprocessing import current_process

    return _cores() > 1 and not current_process().daemon


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
