"""What is stored of a run. With `Entries` and `Heading`, these are the format of runs.db."""

from dataclasses import dataclass, field
from typing import Any, Literal

from finance_crew.evidence.ledger import Entries, Ledger, Note
from finance_crew.finance.figures import Status
from finance_crew.reports.report import Heading, Report, compose

#: A step is "waiting" for the person's answer, or "revising" on their feedback. One that is
#: "unfinished" failed, was cut short or built on such a one. Resuming does it again.
State = Literal["accepted", "waiting", "revising", "unfinished"]


@dataclass(frozen=True, slots=True)
class Commission:
    """What was asked, with all that a resumed run must see as it was then."""

    heading: Heading
    #: From `--model`. It overrides both the YAML and `MODEL`.
    model: str | None = None
    thread: str | None = None
    offline: bool = False
    #: As crew.yaml had it when the run began.
    orchestration: str | None = None
    #: How many of the thread's questions came before it. None until the run has begun.
    turns: int | None = None
    #: What memory had to tell the reader.
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, slots=True)
class Feedback:
    """What the person said at a task's pause."""

    round: int
    task: str
    text: str


@dataclass(frozen=True, slots=True)
class Step:
    """A task's checked output, and the ledger that it cites."""

    #: Each sending back starts a round. A manager who delegates may give a task several turns.
    round: int
    task: str
    turn: int
    model: str
    output: str
    evidence: Entries
    #: What a specialist was told.
    brief: str | None = None
    #: How many claims the checker cut from the output.
    removed: int = 0
    #: How many of the run's pieces of feedback had been given when the work was done.
    heard: int = 0
    state: State = "accepted"
    #: What was known by then of the data services: outages, refusals and stale data.
    services: Entries = field(default_factory=Entries)

    @property
    def key(self) -> tuple[int, str, int]:
        return self.round, self.task, self.turn


@dataclass(slots=True)
class Call:
    """One request to a model, or one use of a tool."""

    kind: Literal["model", "tool"]
    task: str
    #: The model's or the tool's.
    name: str
    #: A model's `messages` and `tools`, or a tool's arguments.
    request: dict[str, Any]
    started: str
    #: It stays "unanswered" if the run ends first.
    status: Literal["ok", "refused", "failed", "unanswered"] = "unanswered"
    reply: Any = None
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    #: None where the model's price is unknown.
    cost_usd: float | None = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True, slots=True)
class Manuscript:
    """All that a report is made from, but its heading."""

    draft: str
    evidence: Entries
    removed: int
    models: tuple[str, ...]

    def report(self, heading: Heading) -> Report:
        return compose(heading, self.draft, Ledger(self.evidence), self.removed, self.models)


@dataclass(frozen=True, slots=True)
class Ending:
    """How a run ended, the last time that it did."""

    manuscript: Manuscript
    #: The report as the reader got it.
    markdown: str
    status: Status
    #: Whether a task is left that resuming would do.
    resumable: bool
    seconds: float
