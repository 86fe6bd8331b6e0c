"""A figure is one number with its provenance. A gap is one that could not be had."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from finance_crew.errors import GapKind, NoData, Unavailable

By = Literal["product", "geography", "segment", "channel"]
#: A line of a breakdown that is not one of its parts: their subtotal, or an item such as
#: eliminations, which reconciles them to the company's total.
Role = Literal["subtotal", "reconciling"]
#: Who chose an assumption.
Author = Literal["user", "model", "default"]


@dataclass(frozen=True, slots=True)
class Source:
    """Where a number was read. `tag` is the XBRL tag or the API field."""

    name: str
    url: str
    filed: date | None = None
    form: str | None = None
    tag: str | None = None
    #: A cell of a stored filing, as `CIK/period end#anchor`: `320193/2025-09-27#f-78`.
    place: str | None = field(default=None, compare=False)
    #: The page of the printed table that it was read from. `tag` is then its row and column.
    page: int | None = None

    def to_json(self) -> dict[str, Any]:
        optional = {"form": self.form, "tag": self.tag, "page": self.page}
        return {
            "name": self.name,
            "url": self.url,
            "filed": self.filed and self.filed.isoformat(),
        } | {key: value for key, value in optional.items() if value}


@dataclass(frozen=True, slots=True)
class Figure:
    """An exact value in whole units. Percentages are fractions."""

    company: str
    metric: str
    period: str
    period_end: date
    value: Decimal
    unit: str
    source: Source
    formula: str | None = None
    inputs: tuple["Figure", ...] = ()
    segment: str | None = None
    notes: tuple[str, ...] = ()
    #: Which breakdown a segment belongs to.
    by: By | None = None
    #: Whether it is the difference of two percentages.
    in_points: bool = False
    #: Other values that earlier filings gave, oldest first, each as it was last filed.
    superseded: tuple["Figure", ...] = field(default=(), compare=False)
    #: The other source's value, where FMP and the SEC differ.
    disputed_by: "Figure | None" = field(default=None, compare=False)
    #: The arithmetic that gave the value, in postfix, with `#0` for the first input: `#0 #1 / 1 -`.
    #: A formula that simply names each input in order, like `FY2024 - 9M FY2024`, needs none.
    steps: str | None = field(default=None, compare=False)
    #: The subtotal that a segment is directly under.
    part_of: str | None = field(default=None, compare=False)
    role: Role | None = field(default=None, compare=False)
    #: What to call it in place of its metric: a line's printed label, or a formula's given one.
    label: str | None = None
    #: Who chose it, if it is an assumption and no fact.
    assumed_by: Author | None = None
    #: Whether it is a forecast, or computed from one or from an assumption.
    is_projected: bool = False

    def __hash__(self) -> int:
        """Leaves out the inputs, of which a projection has thousands."""
        return hash((self.company, self.metric, self.period, self.segment, self.value))

    @property
    def kind(self) -> Literal["assumed", "projected"] | None:
        """What it is, if it is no fact."""
        return "assumed" if self.assumed_by else "projected" if self.is_projected else None

    @property
    def is_restated(self) -> bool:
        """Whether it was once filed with a value more than 1% away."""
        return any(abs(old.value - self.value) * 100 > abs(self.value) for old in self.superseded)

    def confirms(self, other: "Figure") -> bool:
        """Whether another source's figure is this one, in the same unit."""
        return self.unit == other.unit and agrees(other.value, self.value)

    def lineage(self) -> Iterator["Figure"]:
        """This figure and everything it was computed from. A shared input comes once."""
        seen, waiting = set(), [self]
        while waiting:
            if id(figure := waiting.pop()) not in seen:
                seen.add(id(figure))
                yield figure
                waiting += reversed(figure.inputs)

    def sources(self) -> list[Source]:
        """The sources of the reported numbers behind this figure."""
        if not self.inputs:
            return [self.source]
        return list(dict.fromkeys(f.source for f in self.lineage() if not f.inputs))

    def to_json(self, id: str, listed: Mapping["Figure", str] | None = None) -> dict[str, Any]:
        """The documented JSON. Inputs are numbered under their figure: E1.1, E1.2.

        An input that is `listed` elsewhere has that id, and its own inputs are not repeated.
        """
        inputs = [
            replace(part, inputs=()).to_json(listed[part])
            if listed and part in listed
            else part.to_json(f"{id}.{number}", listed)
            for number, part in enumerate(self.inputs, start=1)
        ]
        optional = {
            "kind": self.kind,
            "assumed_by": self.assumed_by,
            "label": self.label,
            "segment": self.segment,
            "by": self.by,
            "part_of": self.part_of,
            "role": self.role,
            "in_points": self.in_points,
            "formula": self.formula,
            "inputs": inputs,
            "notes": list(self.notes),
            "disputed_by": self.disputed_by and self.disputed_by.to_json(f"{id}.other"),
        }
        return {
            "id": id,
            "company": self.company,
            "metric": self.metric,
            "period": self.period,
            "period_end": self.period_end.isoformat(),
            "value": json_number(self.value),
            "unit": self.unit,
            "source": self.source.to_json(),
        } | {key: value for key, value in optional.items() if value}


@dataclass(frozen=True, slots=True)
class Gap:
    """What could not be had, and why. An `incidental` gap was not asked for by name."""

    company: str | None
    metric: str | None
    period: str | None
    reason: str
    kind: GapKind = "missing"
    incidental: bool = False
    #: The part of the company that was asked about, as it was typed.
    segment: str | None = None

    @classmethod
    def general(cls, reason: str, kind: GapKind = "missing", *, incidental: bool = False) -> "Gap":
        """A gap that concerns no one company, metric or period."""
        return cls(None, None, None, reason, kind, incidental)

    @classmethod
    def of(
        cls,
        error: Unavailable,
        company: str | None = None,
        metric: str | None = None,
        period: str | None = None,
    ) -> "Gap":
        return cls(company, metric, period, str(error), error.kind)

    def to_json(self) -> dict[str, Any]:
        return {
            "company": self.company,
            "metric": self.metric,
            "period": self.period,
            "reason": self.reason,
        } | ({"segment": self.segment} if self.segment else {})


class Doubt(NoData):
    """A figure that is reported, but does not fit its neighbours. The message says how."""


Result = Figure | Gap
Status = Literal["complete", "partial", "failed"]
EXIT_CODES: dict[Status, int] = {"complete": 0, "failed": 1, "partial": 3}


def status_of(has_evidence: bool, gaps: Sequence[Gap]) -> Status:
    """ "Not reported" is an answer, if a partial one. An outage or an unknown name is none."""
    if not has_evidence and (not gaps or any(gap.kind in ("failed", "unknown") for gap in gaps)):
        return "failed"
    complete = has_evidence and all(gap.incidental and gap.kind != "failed" for gap in gaps)
    return "complete" if complete else "partial"


def combined_source(inputs: Sequence[Figure]) -> Source:
    """The source of a computed figure: every service used, and the newest document."""
    sources = [source for figure in inputs for source in figure.sources()]
    newest = max(sources, key=lambda source: source.filed or date.min)
    names = " and ".join(sorted({source.name for source in sources}))
    return Source(names, newest.url, newest.filed, newest.form)


def agrees(value: Decimal, reference: Decimal) -> bool:
    """Whether two sources give the same amount, allowing for rounding and no more."""
    return abs(value - reference) * 1000 <= abs(reference)


def json_number(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def exact(number: float) -> Decimal:
    """A JSON number as it was written, without binary noise."""
    return Decimal(str(number))
