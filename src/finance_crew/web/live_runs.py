"""Runs that are going on in this process: what they have said, and what they wait for."""

import secrets
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from finance_crew.research import resume
from finance_crew.runs.events import Decision, Event, Waiting
from finance_crew.runs.records import RunRequest
from finance_crew.runs.store import RunLocked, RunStore, StoredRun
from finance_crew.settings import Settings
from finance_crew.web.jobs import BackgroundJob

#: How many ended runs keep their events. Each holds its store open, and runs.db has the rest.
KEPT = 20


class Pause(NamedTuple):
    """What a run waits for, with an id, so that the page of an earlier pause cannot answer it."""

    id: str
    event: Waiting


class LiveRun:
    """A run's listener and reviewer. It needs no page to be open."""

    def __init__(self, stored: StoredRun, settings: Settings, review: bool) -> None:
        self.stored = stored
        self.review = review
        self.events: list[Event] = []
        self.pause: Pause | None = None
        self.is_stopping = False
        self.was_locked = False
        self._is_interrupted = False
        self._decisions: SimpleQueue[Decision] = SimpleQueue()
        self._lock = threading.Lock()
        self.job = BackgroundJob(lambda progress: self._work(settings))

    @property
    def is_working(self) -> bool:
        return self.job.is_running and not self.pause

    def decide(self, pause_id: str, decision: Decision) -> bool:
        """Answer a pause. Returns False if it has been answered already."""
        with self._lock:
            if not self.pause or pause_id != self.pause.id:
                return False
            self.pause = None
        self._decisions.put(decision)
        return True

    def stop(self) -> None:
        """End the run at its next step, with a report of what it has by then."""
        with self._lock:
            self.is_stopping, pause = True, self.pause
        if pause:
            self.decide(pause.id, Decision("stop"))

    def _work(self, settings: Settings) -> None:
        try:
            with suppress(KeyboardInterrupt):
                resume(self.stored, settings, listener=self._listen, reviewer=self._wait)
        except RunLocked:
            self.was_locked = True

    def _listen(self, event: Event) -> None:
        self.events.append(event)
        if self.is_stopping and event.task and not self._is_interrupted:
            self._is_interrupted = True
            raise KeyboardInterrupt  # The run takes it as it takes Ctrl-C.

    def _wait(self, event: Waiting) -> Decision:
        """A question is put to the person even if they have not asked to review."""
        if not (self.review or event.is_question):
            return Decision("accept_all")
        with self._lock:
            if self.is_stopping:
                return Decision("stop")
            self.pause = Pause(secrets.token_hex(4), event)
        return self._decisions.get()


class LiveRuns:
    """The runs that were started or resumed since the server was."""

    def __init__(self) -> None:
        self._runs: dict[str, LiveRun] = {}
        self._lock = threading.Lock()

    def get(self, id: str) -> LiveRun | None:
        return self._runs.get(id)

    def start(self, request: RunRequest, settings: Settings, review: bool = False) -> str:
        """Start a run, and return the address of its page."""
        return self.resume(RunStore(settings.home).new(request), settings, review)

    def resume(self, stored: StoredRun, settings: Settings, review: bool) -> str:
        """Go on with a run, unless it is going already, and return the address of its page."""
        with self._lock:
            if not ((live := self.get(stored.id)) and live.job.is_running):
                ended = [id for id, run in self._runs.items() if not run.job.is_running]
                for id in ended[:-KEPT]:
                    del self._runs[id]
                self._runs[stored.id] = LiveRun(stored, settings, review)
        return f"/runs/{stored.id}"
