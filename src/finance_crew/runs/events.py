"""How a run talks to its front end: events for a listener, and pauses for a reviewer."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, ClassVar, Literal, TypeVar

from finance_crew.finance.figures import Status
from finance_crew.runs.budget import Meter, in_background

T = TypeVar("T")
INTERRUPTED = "The run was interrupted."
STOPPED = "You stopped the run before it was done."


@dataclass(frozen=True)
class Event:
    """Something that happened in a run. `str(event)` words it for a person."""

    #: Which subclass it is, for a listener that imports none of them.
    kind: ClassVar[str]
    #: The task's name in tasks.yaml, or None for the run as a whole.
    task: str | None


@dataclass(frozen=True)
class RunStarted(Event):
    kind: ClassVar = "run_started"
    run: str

    def __str__(self) -> str:
        return f"Run {self.run} has started."


@dataclass(frozen=True)
class TaskStarted(Event):
    kind: ClassVar = "task_started"
    role: str
    #: What the manager has told a specialist.
    brief: str | None = None

    def __str__(self) -> str:
        return f"{self.role}: {self.task}"


@dataclass(frozen=True)
class ToolCalled(Event):
    kind: ClassVar = "tool_called"
    tool: str
    arguments: Mapping[str, Any]

    def __str__(self) -> str:
        return describe_call(self.tool, self.arguments)


@dataclass(frozen=True)
class DraftChecked(Event):
    """A task's output has been through its guardrail."""

    kind: ClassVar = "draft_checked"
    #: How many claims the evidence did not support.
    faults: int
    #: Whether its agent must correct it. If not, the faulty claims were cut.
    sent_back: bool

    def __str__(self) -> str:
        if self.sent_back:
            return f"checker: sent back to {self.task} for correction"
        return f"checker: passed {self.task}, with {self.faults} claims removed"


@dataclass(frozen=True)
class Waiting(Event):
    """The run has paused for its reviewer."""

    kind: ClassVar = "waiting"
    #: What there is to accept, or the question to answer. It has been checked.
    text: str
    is_question: bool
    #: The companies that an unclear name may mean. Each is chosen by its number, from 1.
    choices: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Notice(Event):
    """Anything else that the person should hear at once, such as a task's failure."""

    kind: ClassVar = "notice"
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class RunFinished(Event):
    kind: ClassVar = "run_finished"
    run: str
    status: Status

    def __str__(self) -> str:
        return f"Run {self.run} has ended: {self.status}."


Listener = Callable[[Event], object]


def ignore(event: Event) -> None:
    """The listener of a run that nobody watches."""


def describe_call(tool: str, arguments: Mapping[str, Any]) -> str:
    """A tool call on one line, as in "metrics: AAPL, NKE; revenue"."""
    values = (", ".join(map(str, v)) if isinstance(v, list) else v for v in arguments.values())
    return f"{tool}: {'; '.join(v for v in values if v and isinstance(v, str))}".rstrip(": ")


class Dispatcher:
    """Runs the caller's code (listener, reviewer, callbacks) on the caller's own thread.

    Agents work on other threads and queue their calls here. So that code needs no locks, and
    progress never runs into a prompt.
    """

    def __init__(self, listener: Listener, meter: Meter) -> None:
        self.listener = listener
        self._meter = meter
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def emit(self, event: Event) -> None:
        """Queue an event for the listener, without waiting."""
        self._jobs.put(partial(self.listener, event))

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Have the caller's thread call a function, and wait for its result."""
        self._meter.check()
        result: Future[T] = Future()
        self._jobs.put(lambda: result.set_result(function(*arguments)))
        return self._meter.wait_for(result)

    def serve(self, work: Callable[[], None]) -> None:
        """Do the work in the background, and serve its calls until it ends.

        Ctrl-C stops the work. So does an error in the caller's code, which is then raised.
        """
        done = in_background(work)
        done.add_done_callback(lambda _: self._jobs.put(lambda: None))
        try:
            self._serve_until(done)
        except KeyboardInterrupt:
            self._meter.stop(INTERRUPTED)
            self._serve_until(done)
        except BaseException:
            self._meter.stop(INTERRUPTED)
            done.exception()  # Wait, so that nothing is stored once the run's lock is released.
            raise
        done.result()

    def _serve_until(self, done: Future[None]) -> None:
        while not (done.done() and self._jobs.empty()):
            self._jobs.get()()


@dataclass(frozen=True, slots=True)
class Decision:
    """A reviewer's answer to a pause. `feedback` goes with "revise"."""

    action: Literal["accept", "accept_all", "revise", "stop"]
    feedback: str = ""


#: A front end supplies one. It may take as long as it likes: the time is not charged.
Reviewer = Callable[[Waiting], Decision]


class Review:
    """The pauses that `human_input` asks for, one at a time. With no reviewer, all is accepted."""

    def __init__(self, reviewer: Reviewer | None, dispatcher: Dispatcher, meter: Meter) -> None:
        self._reviewer = reviewer
        self._dispatcher = dispatcher
        self._meter = meter
        self._turn = threading.Lock()

    @property
    def is_on(self) -> bool:
        return self._reviewer is not None

    def ask(
        self, task: str, text: str, is_question: bool = False, choices: tuple[str, ...] = ()
    ) -> str | None:
        """Pause, and return the person's feedback, or None if they accept."""
        with self._turn:
            if not self.is_on:
                return None
            pause = Waiting(task, text, is_question, choices)
            decision = self._dispatcher.call(self._decide, pause)
            if decision.action == "accept_all":
                self._reviewer = None
            elif decision.action == "stop":
                self._meter.stop(STOPPED)
            self._meter.check()
            return (decision.feedback or None) if decision.action == "revise" else None

    def _decide(self, pause: Waiting) -> Decision:
        if self._meter.stopped or not self._reviewer:
            return Decision("accept")
        with self._meter.paused():
            self._dispatcher.listener(pause)
            return self._reviewer(pause)
