"""What the API returns. Each type is read from a command's JSON, so the two cannot differ."""

from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Literal, TypeVar

import msgspec

Status = Literal["complete", "partial", "failed"]


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where a number was read. `tag` is the XBRL tag or the API field."""

    name: str
    url: str
    filed: date | None
    form: str | None = None
    tag: str | None = None
    #: The page of the printed table that it was read from.
    page: int | None = None


@dataclass(frozen=True, kw_only=True)
class Figure:
    """One number, in whole units. Percentages are fractions."""

    id: str
    company: str
    metric: str
    period: str
    period_end: date
    value: Decimal
    unit: str
    source: Source
    formula: str | None = None
    inputs: tuple["Figure", ...] = ()
    #: A line's printed label, or the one given to a formula.
    label: str | None = None
    segment: str | None = None
    by: Literal["product", "geography", "segment", "channel"] | None = None
    #: The subtotal that a segment is directly under.
    part_of: str | None = None
    #: Set on a subtotal of segments, and on an item that reconciles them to the company's total.
    role: Literal["subtotal", "reconciling"] | None = None
    #: Whether it is the difference of two percentages: 0.01 is one percentage point.
    in_points: bool = False
    notes: tuple[str, ...] = ()
    #: The SEC's figure, where FMP's differs.
    disputed_by: "Figure | None" = None
    #: Set on a figure that is no fact.
    kind: Literal["assumed", "projected"] | None = None
    assumed_by: Literal["user", "model", "default"] | None = None


@dataclass(frozen=True, kw_only=True)
class Gap:
    """What could not be had, and why."""

    company: str | None
    metric: str | None
    period: str | None
    reason: str
    segment: str | None = None


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Words quoted from a page, a filing or one of your documents."""

    id: str
    text: str
    title: str
    url: str
    publisher: str
    published: str | None


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What a run spent. `cost_usd` is None where the model's price is unknown."""

    model_calls: int
    tokens: int
    cost_usd: float | None
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Match:
    """A company that meets a screen's condition."""

    company: str
    cik: int | None
    name: str
    figures: tuple[Figure, ...]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A verdict on the words `stated` in the sentence `text`. `figure` is the right one."""

    text: str
    stated: str
    line: int
    verdict: Literal["supported", "contradicted", "unverifiable"]
    reason: str
    figure: Figure | None


@dataclass(frozen=True, kw_only=True)
class Section:
    """A section of a standard report. `text` is its Markdown."""

    title: str
    text: str


@dataclass(frozen=True, kw_only=True)
class _Result:
    _json: dict[str, Any] = field(repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        """What the command prints with `--json`, ready for `json.dumps`."""
        return deepcopy(self._json)


@dataclass(frozen=True, kw_only=True)
class AskResult(_Result):
    """What `ask` and `report` return. `report` is the Markdown, and `run` the stored run's id."""

    run: str
    status: Status
    report: str
    figures: tuple[Figure, ...]
    passages: tuple[Passage, ...]
    gaps: tuple[Gap, ...]
    usage: Usage
    #: Whether `finance-crew runs resume` has something left to do.
    resumable: bool
    #: Empty unless it is a standard report.
    sections: tuple[Section, ...] = ()


@dataclass(frozen=True, kw_only=True)
class MetricsResult(_Result):
    """What `metrics` returns."""

    status: Status
    figures: tuple[Figure, ...]
    gaps: tuple[Gap, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ScreenResult(_Result):
    """What `screen` returns. `matched` also counts the matches that `limit` left out."""

    status: Status
    matches: tuple[Match, ...]
    matched: int
    screened: int
    unjudged: int
    #: How many candidates the budget of FMP calls left for the next run.
    remaining: int
    #: Tickers, compared with the last complete run of the same screen.
    entered: tuple[str, ...]
    left: tuple[str, ...]
    gaps: tuple[Gap, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class CheckResult(_Result):
    """What `check` returns: every claim, in the text's order."""

    claims: tuple[Claim, ...]
    notes: tuple[str, ...]
    #: The sentences that state no figure. Nothing is known of whether they are true.
    unchecked: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Assumption:
    """One input of a valuation. `figure` is its id, and `rule` says where a default comes from."""

    name: str
    value: Decimal
    unit: str
    by: Literal["user", "model", "default"]
    rule: str
    figure: str


@dataclass(frozen=True, kw_only=True)
class ValueResult(_Result):
    """What `value` returns. `to_json()` also has the sensitivity, cases, ranges and warnings."""

    status: Status
    method: Literal["dcf", "excess_returns"]
    #: None where a gap says why there is none.
    value_per_share: Decimal | None
    figures: tuple[Figure, ...]
    assumptions: tuple[Assumption, ...]
    gaps: tuple[Gap, ...]
    notes: tuple[str, ...]


Result = TypeVar("Result", bound=_Result)


def from_json(kind: type[Result], document: dict[str, Any]) -> Result:
    return msgspec.convert(document | {"_json": document}, kind)
