"""A run as data: what was asked, what was done, and what its reader gets.

`RunRequest`, `Feedback`, `Step`, `Call` and `RunResult`, with all that they hold, are the format of
runs.db: a new field needs a default, and no field is renamed.
"""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Any, Literal

from finance_crew.errors import UsageError
from finance_crew.evidence import Entries, Ledger, Note
from finance_crew.finance.figures import Gap, Status
from finance_crew.market.company_index import Company
from finance_crew.redaction import one_line
from finance_crew.reports.plain import section_markdown
from finance_crew.reports.report import Heading, Report, compose
from finance_crew.reports.sections import SectionDraft, compose_sections
from finance_crew.settings import Settings

MAX_QUESTION = 2000


@dataclass(frozen=True, slots=True)
class ReportRequest:
    """A report of reports.yaml, and what its placeholders stand for."""

    name: str
    companies: tuple[Company, ...] = ()
    period: str | None = None
    since: date | None = None
    #: Names that fit no company, and a question's words that the report has no use for.
    gaps: tuple[Gap, ...] = ()
    #: Whether companies were named and none was found, so that there is nothing to look up.
    is_void: bool = False
    #: For a watch, the name that its news is kept under: one of watchlists.yaml, or "" for named
    #: companies. None if nothing is kept, as for a question.
    watchlist: str | None = None
    #: Companies that a question wants left out.
    excluded: tuple[Company, ...] = ()


@dataclass(frozen=True, slots=True)
class RunRequest:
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
    #: The standard report that answers it, if one does.
    report: ReportRequest | None = None

    @classmethod
    def of(
        cls,
        question: str,
        settings: Settings,
        model: str | None = None,
        as_of: date | None = None,
        thread: str | None = None,
        banner: str | None = None,
    ) -> "RunRequest":
        heading = Heading(read_question(question), date.today(), as_of, banner)
        return cls(heading, model, thread, settings.offline)

    @classmethod
    def blank(cls) -> "RunRequest":
        """For a crew that is built to be looked at, and never runs."""
        return cls(Heading("", date.today()))


def tidied(text: str) -> str:
    """Typed or piped text on one line, with no key and no byte order mark."""
    return one_line(text.replace("\ufeff", ""))


def read_question(text: str) -> str:
    if not (question := tidied(text)):
        raise UsageError('The question is empty. Try: finance-crew ask "What is Apple\'s revenue?"')
    if len(question) > MAX_QUESTION:
        raise UsageError(
            f"The question has {len(question):,} characters. Shorten it to {MAX_QUESTION:,}."
        )
    return question


def new_thread() -> str:
    """A name for a conversation that was given none. Two may start in the same second."""
    return f"chat-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


#: A step is "waiting" for the person's answer, or "revising" on their feedback. One that is
#: "unfinished" failed, was cut short or built on such a one. Resuming does it again.
StepState = Literal["accepted", "waiting", "revising", "unfinished"]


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
    state: StepState = "accepted"
    #: What was known by then of the data services: outages, refusals and stale data.
    services: Entries = field(default_factory=Entries)
    #: What the agent's outputs were sent back with on the way.
    corrections: tuple[str, ...] = ()
    #: Whether the output's first sentence is among the claims that were cut.
    lost_opening: bool = False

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
class CheckedDraft:
    """The final draft and its evidence: all that a report is made from, but its heading."""

    draft: str
    evidence: Entries
    removed: int
    models: tuple[str, ...]
    #: The draft's sentences that needed an audit and got none.
    unchecked: tuple[str, ...] = ()
    title: str = ""
    #: Those of a standard report, whose summary is then `draft`.
    sections: tuple[SectionDraft, ...] = ()

    def report(self, heading: Heading) -> Report:
        if self.sections:
            summary = SectionDraft(self.title, self.draft, self.evidence, self.unchecked)
            return compose_sections(heading, summary, self.sections, self.removed, self.models)
        ledger = Ledger(self.evidence)
        return compose(
            heading, self.draft, ledger, self.removed, self.models, self.unchecked, self.title
        )


@dataclass(frozen=True, slots=True)
class RunResult:
    """How a run ended. Resuming the run replaces it."""

    manuscript: CheckedDraft
    #: The report as the reader got it.
    markdown: str
    status: Status
    #: Whether a task is left that resuming would do.
    resumable: bool
    seconds: float


@dataclass(frozen=True, slots=True)
class Usage:
    model_calls: int
    tokens: int
    #: None where a model's price is unknown.
    cost_usd: float | None
    #: Without the time spent waiting for the person.
    seconds: float

    @classmethod
    def of(cls, calls: Sequence[Call], seconds: float) -> "Usage":
        paid = [call for call in calls if call.kind == "model"]
        costs = [call.cost_usd for call in paid if call.cost_usd is not None]
        cost = round(sum(costs), 8) if len(costs) == len(paid) else None
        return cls(len(paid), sum(call.tokens for call in paid), cost, round(seconds, 1))

    @property
    def cost(self) -> str:
        if self.cost_usd is None:
            return "cost unknown"
        return f"${self.cost_usd:.4f}" if self.cost_usd else "$0"

    def __str__(self) -> str:
        calls = f"{self.model_calls} model call{'s' * (self.model_calls != 1)}"
        return f"{calls}, {self.tokens:,} tokens, {self.cost}, {self.seconds:.1f} s"


@dataclass(frozen=True, slots=True)
class Run:
    """A run as its reader gets it: the report, and what it cost."""

    id: str
    report: Report
    usage: Usage
    resumable: bool
    models: Sequence[str]

    def closing(self) -> str:
        """What is said after the report."""
        hint = f"`finance-crew runs resume {self.id}` goes on with it, on a fresh budget.\n"
        return f"{hint * self.resumable}Run {self.id}: {self.usage}"

    def to_json(self) -> dict[str, Any]:
        report = self.report
        sections = [
            {"title": s.title, "text": section_markdown(s)} for s in report.content.sections
        ]
        return {
            "run": self.id,
            "question": report.content.question,
            "date": str(report.content.written),
            "as_of": report.content.as_of and str(report.content.as_of),
            "models": list(self.models),
            "status": report.status,
            "report": report.markdown,
            "sections": sections,
            "figures": [figure.to_json(id) for id, figure in report.figures.items()],
            "passages": [passage.to_json(id) for id, passage in report.passages.items()],
            "gaps": [gap.to_json() for gap in report.gaps],
            "unchecked": list(report.content.unchecked),
            "usage": asdict(self.usage),
            "resumable": self.resumable,
        }
