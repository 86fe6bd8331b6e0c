"""Where a claim's figures come from, and the growth, averages and totals that follow from them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import Protocol

from finance_crew.checker.claims import MOVEMENTS, Measure, Name, Subject
from finance_crew.errors import FinanceCrewError, Meaningless, NoData
from finance_crew.finance.catalogue import METRICS, STATEMENTS, label
from finance_crew.finance.display import show, title
from finance_crew.finance.evaluation import evaluate, growth_rate
from finance_crew.finance.figures import Figure, combined_source
from finance_crew.finance.formula import parse
from finance_crew.finance.periods import Period
from finance_crew.text.times import When
from finance_crew.text.words import possessive

_QUOTIENTS = {"multiple": "ratio", "share": "percent"}


def as_filed(figure: Figure) -> list[Figure]:
    """What earlier filings said, or what the same formula made of what they said."""
    return [*_restated(figure), *_before_splits(figure)]


def pairs_as_filed(now: Figure, then: Figure) -> list[tuple[Figure, Figure]]:
    """Earlier versions of two figures. One from before a split never meets one from after it."""
    pairs = [
        *product([*_restated(now), now], [*_restated(then), then]),
        *product(_before_splits(now), _before_splits(then)),
    ]
    return [pair for pair in pairs if pair != (now, then)]


def _restated(figure: Figure) -> list[Figure]:
    first = _recomputed(figure)
    return list(figure.superseded) or [first] * (first.value != figure.value)


def _before_splits(figure: Figure) -> list[Figure]:
    versions = (version for version in (*figure.superseded, figure) if len(version.inputs) == 1)
    return [v.inputs[0] for v in versions if any("split" in note for note in v.notes)]


def _recomputed(figure: Figure) -> Figure:
    if figure.superseded:
        return figure.superseded[0]
    metric, period = METRICS.get(figure.metric), Period.parse(figure.period)
    restated = any(part.superseded for part in figure.lineage())
    if restated and period and metric and metric.formula and metric.section not in STATEMENTS:
        with suppress(FinanceCrewError):
            value = evaluate(parse(metric.formula), _FirstFiled(figure), period)
            return replace(figure, value=value.amount, inputs=value.inputs)
    return figure


class _FirstFiled:
    """The `Scope` of one figure's inputs."""

    def __init__(self, figure: Figure) -> None:
        self._inputs = {(part.metric, part.period): part for part in figure.inputs}

    def figure(self, name: str, period: Period) -> Figure:
        if not (part := self._inputs.get((name, str(period)))):
            raise NoData(f"{name} is not an input")
        return _recomputed(part)

    def exchange_rate(self, base: str, quote: str) -> Figure:
        raise NoData("no past exchange rate is held")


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
    """The growth, change, CAGR, multiple or share between two figures, as filed then and now."""
    if now.unit != then.unit:
        raise Meaningless(f"one figure is in {now.unit} and the other in {then.unit}")
    if function != "change" and now.value * then.value <= 0 and (then.value <= 0 or years > 1):
        raise Meaningless("a rate of change from a loss, or from nothing, has no meaning")

    def computed(new: Figure, old: Figure) -> Figure:
        formula, value, unit = "{0} - {1}", new.value - old.value, new.unit
        if function in _QUOTIENTS:
            formula, value, unit = "{0} / {1}", new.value / old.value, _QUOTIENTS[function]
        elif function != "change":
            # A loss that narrows has grown by a positive share of its size.
            sign = 1 if old.value > 0 else -1
            value = sign * growth_rate(
                sign * new.value, sign * old.value, years if years > 1 else None
            )
            formula = "{0} / {1} - 1" if years == 1 else f"({{0}} / {{1}}) ^ (1 / {years}) - 1"
            unit = "percent"
        names = [f"{f.metric}({f.company} {f.period})" for f in (new, old)]
        in_time = (
            new.company == old.company and new.metric == old.metric and function not in _QUOTIENTS
        )
        is_own = (new.company, new.metric, new.segment) == (old.company, old.metric, old.segment)
        is_multiple = is_own and function == "multiple"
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
            label=f"{label(new.metric)} as a multiple of {old.period}'s"
            if is_multiple
            else _gap_label(new, old, function),
        )

    usable = [(new, old) for new, old in pairs_as_filed(now, then) if new.value * old.value > 0]
    return replace(computed(now, then), superseded=tuple(computed(*pair) for pair in usable))


def _gap_label(new: Figure, old: Figure, function: str) -> str | None:
    """Words for how far a figure lies from another company's, or from another metric."""
    is_same = new.company == old.company and new.metric == old.metric
    if is_same or function not in ("change", "growth"):
        return None
    other = label(old.metric) if new.company == old.company else possessive(old.company)
    return f"{label(new.metric)} {'less' if function == 'change' else 'relative to'} {other}"


def described(subject: Subject) -> str:
    owner = possessive(subject.company.text) if subject.company else None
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


def named(figure: Figure, records: Records) -> str:
    """`Apple's revenue for FY2024`."""
    return f"{possessive(records.name(figure.company))} {title(figure)} for {figure.period}"


def said(figure: Figure, records: Records) -> str:
    """`Apple's revenue for FY2024 was $391,035 million`."""
    return f"{named(figure, records)} was {show(figure)}"
