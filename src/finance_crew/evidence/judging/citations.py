"""Whether a cited figure is the one that its sentence speaks of."""

from contextlib import suppress
from dataclasses import replace

from finance_crew.errors import Unavailable
from finance_crew.evidence.claims import Claim, Verdict
from finance_crew.evidence.judging.records import Records, described, figures
from finance_crew.evidence.judging.sayings import named
from finance_crew.evidence.measures import ESTIMATES, MOVEMENTS, Measure, is_calculation, measure_of
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period


def miscitation(claim: Claim, records: Records) -> Verdict | None:
    """The verdict on a citation in the wrong place, with the figure that belongs there."""
    subject = claim.subject
    assert subject.cited
    figure = records.cited(subject.cited)
    check = _calculation_problem if is_calculation(figure) else _problem
    if not (problem := check(claim, figure)):
        return None
    right = None
    if claim.is_change and subject.measure and not claim.base:
        subject = replace(subject, measure=replace(subject.measure, function="growth"))
    with suppress(Unavailable):
        right = figures(replace(subject, cited=None), records)[-1]
    reason = f"{{{claim.subject.cited}}} is {named(figure, records)}, but {problem}"
    return Verdict("contradicted", reason, right if right != figure else None)


def _problem(claim: Claim, figure: Figure) -> str | None:
    subject, held = claim.subject, measure_of(figure.metric)
    if subject.company and subject.company.id != figure.company:
        return f"the sentence is about {subject.company.text}"
    if not subject.measure:
        return "the sentence does not name that metric beside it"
    if subject.segment != figure.segment or not _is_same(subject.measure, held, claim.is_change):
        change = "a change in " if claim.is_change else ""
        return f"the sentence gives it as {change}{described(subject)}"
    if claim.forecast != (figure.metric in ESTIMATES):
        return f"the sentence gives it as {'a forecast' if claim.forecast else 'a result'}"
    if subject.when.partial or not subject.when.covers(figure):
        implied = ", unless you name its period" * subject.when.carried
        return f"the sentence is about {subject.when}{implied}"
    return _span_problem(claim, figure, held)


def _is_same(said: Measure, held: Measure, is_change: bool) -> bool:
    loosely = said.metric == "margin" and held.metric.endswith("_margin")
    if said.metric != held.metric and not loosely:
        return False
    if is_change:
        return held.function in ("growth", "change") and not said.function
    spans = not said.span or not held.span or said.span == held.span
    return said.function == held.function and spans


def _span_problem(claim: Claim, figure: Figure, held: Measure) -> str | None:
    """A four-year growth is not the growth "in FY2025", nor that "since FY2023"."""
    if figure.metric == "day_change" and (claim.subject.when.kind or claim.base):
        return "the sentence is about a longer time"
    if held.function not in MOVEMENTS or not held.span:
        return None
    base, when, measure = claim.base, claim.subject.when, claim.subject.measure
    period = Period.parse(figure.period)
    if not (claim.is_change and base and period):
        spanned = held.function == "cagr" or (measure and measure.span) or when.carried
        return None if spanned or held.span == 1 else f"it covers {held.span} years"
    if base.company and base.company.id != figure.company:
        return f"the sentence compares with {base.company.text}"
    start = base.when.shifted(base.when.period or period)
    # "Over five years" is said of five figures, which are four years apart.
    spans = (held.span, held.span + 1) if base.when.carried and held.span > 1 else (held.span,)
    fits = base.cited or any(start == period.years_back(span) for span in spans)
    return None if fits else f"it is measured from {period.years_back(held.span)}, not {start}"


def _calculation_problem(claim: Claim, figure: Figure) -> str | None:
    """The calculator's results have no name. They must not pass for one of their inputs."""
    subject, parts = claim.subject, list(figure.lineage())[1:]
    if subject.company and subject.company.id not in {part.company for part in parts}:
        return f"the sentence is about {subject.company.text}"
    if not any(subject.when.covers(part) for part in parts):
        return f"the sentence is about {subject.when}"
    if subject.measure in (None, measure_of(figure.metric)):
        return None
    assert subject.measure
    if subject.measure.metric not in {measure_of(part.metric).metric for part in parts}:
        return f"the sentence gives it as {described(subject)}"
    relates = claim.is_change or claim.base or claim.relates or subject.measure.function
    return None if relates else f"the sentence gives it as {described(subject)} itself"
