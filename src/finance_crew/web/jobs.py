"""Work that outlasts its request, such as a sync, and that a page can watch."""

import threading
from collections.abc import Callable
from typing import Any

from finance_crew.errors import FinanceCrewError
from finance_crew.runs.budget import in_background

#: How many ended jobs of one kind keep their results, as screens and checks do.
KEPT_RESULTS = 8
Progress = Callable[[Any], None]


class BackgroundJob:
    """Starts `work` in the background, and hands it a function that takes its progress."""

    def __init__(self, work: Callable[[Progress], Any]) -> None:
        #: The last thing that the work reported.
        self.progress: Any = None
        self._outcome = in_background(lambda: work(self._report))

    @property
    def is_running(self) -> bool:
        return not self._outcome.done()

    @property
    def problem(self) -> str | None:
        """Why it failed, if it has."""
        error = None if self.is_running else self._outcome.exception()
        return explain(error) if error else None

    @property
    def result(self) -> Any:
        return None if self.is_running or self.problem else self._outcome.result()

    def _report(self, progress: Any) -> None:
        self.progress = progress


class Jobs:
    """Jobs by name, of which the first word is their kind: "sync", "check 3f9a"."""

    def __init__(self) -> None:
        self._jobs: dict[str, BackgroundJob] = {}
        self._lock = threading.Lock()

    def get(self, name: str) -> BackgroundJob | None:
        with self._lock:
            return self._jobs.get(name)

    def is_running(self, name: str) -> bool:
        return bool((job := self.get(name)) and job.is_running)

    def start(self, name: str, work: Callable[[Progress], Any]) -> None:
        """Start a job, unless one of this name is going. Only the latest results are kept."""
        with self._lock:
            if name in self._jobs and self._jobs[name].is_running:
                return
            self._jobs.pop(name, None)
            kind = f"{name.partition(' ')[0]} "
            ended = [n for n, j in self._jobs.items() if n.startswith(kind) and not j.is_running]
            for old in ended[:-KEPT_RESULTS]:
                del self._jobs[old]
            self._jobs[name] = BackgroundJob(work)

    def forget(self, name: str) -> None:
        with self._lock:
            self._jobs.pop(name, None)


def explain(error: BaseException) -> str:
    """An error as a person reads it."""
    if isinstance(error, FinanceCrewError):
        return str(error)
    return f"Something went wrong ({type(error).__name__}: {error}). Please report this."
