"""Where a claim's figures come from, and the growth, averages and totals that follow from them."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Protocol

from finance_crew.errors import Meaningless, NoData
from finance_crew.evidence.claims import Name, Subject
from finance_crew.evidence.judging.versions import pairs_as_filed
from finance_crew.evidence.measures import MOVEMENTS, Measure
from finance_crew.finance.figures import Figure, combined_source
from finance_crew.finance.periods import Period
from finance_crew.language.times import When


class Records(Protocol):
    """The ledger for a draft, and the filings for anyone else's text."""

    def find(self, subject: Subject) -> list[Figure]:
        """The figures held that fit, oldest first. May raise `Unavailable` with the reason."""

    def cited(self, id: str) -> Figure: ...

    def rivals(self, subject: Subject) -> Sequence[Subject]:
        """Who a ranking is among, where its sentence does not say."""

    def name(self, company: str) -> str: ...


def figures(subject: Subject, records: Records) -> list[Figure]:
    """The subject's figures, held or derived. Raises `Unavailable` if there are none."""
    if subject.cited:
        return [records.cited(subject.cited)]
    if not subject.measure:
        raise NoData("it names no metric that is held")
    if found := records.find(subject):
        return found
    if subject.measure.function:
        levels = figures(replace(subject, measure=Measure(subject.measure.metric)), records)
        return [_derived(subject, levels[-1], records)]
    when = f" for {subject.when}" if subject.when != When(carried=True) else ""
    raise NoData(f"no figure for {described(subject)}{when} is at hand")


def earlier(figure: Figure, subject: Subject, quarters: int, records: Records) -> Figure:
    """The same measure some quarters before this figure."""
    period = Period.parse(figure.period)
    when = When(period) if period else When(days=(figure.period_end, figure.period_end))
    company = Name(figure.company, records.name(figure.company))
    then = Subject(company, subject.measure, figure.segment, when.back(quarters))
    return figures(then, records)[-1]


def between(now: Figure, then: Figure, function: str, years: int = 1) -> Figure:
    """The growth, change, CAGR or multiple from one figure to another, as filed then and now."""
    if now.unit != then.unit:
        raise Meaningless(f"one figure is in {now.unit} and the other in {then.unit}")
    if function != "change" and now.value * then.value <= 0 and (then.value <= 0 or years > 1):
        raise Meaningless("a rate of change from a loss, or from nothing, has no meaning")

    def computed(new: Figure, old: Figure) -> Figure:
        formula, value, unit = "{0} - {1}", new.value - old.value, new.unit
        if function == "multiple":
            formula, value, unit = "{0} / {1}", new.value / old.value, "ratio"
        elif function != "change":
            # A loss that narrows has grown by a positive share of its size.
            value = (new.value / old.value) ** (Decimal(1) / years) - 1
            value *= 1 if old.value > 0 else -1
            formula = "{0} / {1} - 1" if years == 1 else f"({{0}} / {{1}}) ^ (1 / {years}) - 1"
            unit = "percent"
        names = [f"{f.metric}({f.company} {f.period})" for f in (new, old)]
        in_time = new.company == old.company and new.metric == old.metric and function != "multiple"
        first, last = (Period.parse(figure.period) for figure in (old, new))
        span = last.year - first.year if first and last else 1
        metric = Measure(new.metric, function, span).formula if in_time else formula.format(*names)
        return Figure(
            new.company,
            metric,
            new.period,
            new.period_end,
            value,
            unit,
            combined_source([new, old]),
            formula=formula.format(*names),
            inputs=(new, old),
            segment=new.segment,
        )

    usable = [(new, old) for new, old in pairs_as_filed(now, then) if new.value * old.value > 0]
    return replace(computed(now, then), superseded=tuple(computed(*pair) for pair in usable))


def described(subject: Subject) -> str:
    owner = f"{subject.company.text}'s" if subject.company else None
    return " ".join(filter(None, (owner, subject.segment, str(subject.measure or "figure"))))


def _derived(subject: Subject, now: Figure, records: Records) -> Figure:
    measure = subject.measure
    assert measure and measure.function
    level = replace(subject, measure=Measure(measure.metric))
    if not (span := measure.span or (1 if measure.function in ("growth", "change") else 0)):
        raise NoData("it does not say over how many years")
    if measure.function in MOVEMENTS:
        then = earlier(now, level, 4 * span, records)
        return between(now, then, measure.function, span if measure.function == "cagr" else 1)
    parts = [now, *(earlier(now, level, 4 * n, records) for n in range(1, span))]
    total = sum((part.value for part in parts), Decimal(0))
    return Figure(
        now.company,
        measure.formula,
        now.period,
        now.period_end,
        total / span if measure.function == "mean" else total,
        now.unit,
        combined_source(parts),
        formula=measure.formula,
        inputs=tuple(parts),
    )
