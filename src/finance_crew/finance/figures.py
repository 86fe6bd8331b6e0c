"""A figure is one number with its provenance. A gap is one that could not be had."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from finance_crew.errors import GapKind, Unavailable

By = Literal["product", "geography"]


@dataclass(frozen=True, slots=True)
class Source:
    """Where a number was read. `tag` is the XBRL tag or the API field."""

    name: str
    url: str
    filed: date | None = None
    form: str | None = None
    tag: str | None = None

    def to_json(self) -> dict[str, Any]:
        optional = {"form": self.form, "tag": self.tag}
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

    @property
    def is_restated(self) -> bool:
        """Whether it was once filed with a value more than 1% away."""
        return any(abs(old.value - self.value) * 100 > abs(self.value) for old in self.superseded)

    def lineage(self) -> Iterator["Figure"]:
        """This figure and everything it was computed from."""
        yield self
        for figure in self.inputs:
            yield from figure.lineage()

    def sources(self) -> list[Source]:
        """The sources of the reported numbers behind this figure."""
        return list(dict.fromkeys(f.source for f in self.lineage() if not f.inputs))

    def to_json(self, id: str) -> dict[str, Any]:
        """The documented JSON. Inputs are numbered under their figure: E1.1, E1.2."""
        optional = {
            "segment": self.segment,
            "by": self.by,
            "in_points": self.in_points,
            "formula": self.formula,
            "inputs": [f.to_json(f"{id}.{n}") for n, f in enumerate(self.inputs, start=1)],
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
        }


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


def json_number(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def exact(number: float) -> Decimal:
    """A JSON number as it was written, without binary noise."""
    return Decimal(str(number))
