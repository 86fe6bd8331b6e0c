"""The person's terminal. One thread writes to it, so progress never runs into a prompt."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

from finance_crew.reports.dialogue import read_line, say
from finance_crew.runs.budget import Meter, in_background

INTERRUPTED = "The run was interrupted."


class Terminal:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def say(self, message: str) -> None:
        self._jobs.put(partial(say, message))

    def ask(self, text: str, prompt: str) -> str | None:
        """The line that was typed, or None at the end of input."""
        answer: Future[str | None] = Future()
        self._jobs.put(lambda: answer.set_result(self._read(text, prompt)))
        return self._meter.in_time(answer.result)

    def attend(self, work: Callable[[], None]) -> None:
        """Serve the work until it ends. Ctrl-C, which only this thread hears, stops it."""
        future = in_background(work)
        future.add_done_callback(lambda _: self._jobs.put(lambda: None))
        try:
            self._serve(future)
        except KeyboardInterrupt:
            self._meter.stop(INTERRUPTED)
            self._serve(future)
        except BaseException:
            self._meter.stop(INTERRUPTED)
            raise
        future.result()

    def _serve(self, work: Future[Any]) -> None:
        while not (work.done() and self._jobs.empty()):
            self._jobs.get()()

    def _read(self, text: str, prompt: str) -> str | None:
        if self._meter.stopped:
            return None
        with self._meter.paused():
            say(text)
            return read_line(prompt)
