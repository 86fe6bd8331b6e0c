"""Reasons why a number that differs from the figure may be true all the same."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from finance_crew.errors import Unavailable
from finance_crew.evidence.amounts import mismatch
from finance_crew.evidence.claims import Claim
from finance_crew.evidence.records import Records, figures
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.language.times import When


def second_thoughts(claim: Claim, figure: Figure | None, records: Records) -> str | None:
    when = claim.subject.when
    if not when.anchored and when.kind != "ttm":
        return "it does not say for which period"
    if not figure or not claim.quantity or not mismatch(claim, figure):
        return None
    for other in _other_periods(claim, figure, records):
        if not mismatch(claim, other):
            return f"it fits {other.period}, which may be the period meant"
    return None


def _other_periods(claim: Claim, figure: Figure, records: Records) -> Iterator[Figure]:
    """Periods that the words could also mean: an implied one's neighbours, or the calendar's."""
    when, own = claim.subject.when, Period.parse(figure.period)
    if not own or claim.is_change or (when.fiscal and not when.carried):
        return
    nearby = [own.back(steps) for steps in (-3, -2, -1, 1, 2, 3, 4)]
    if when.carried:
        nearby += [Period(own.year, quarter, "quarter") for quarter in (1, 2, 3, 4)]
        nearby.append(Period(own.year))
    for period in nearby:
        with suppress(Unavailable):
            other = figures(replace(claim.subject, when=When(period)), records)[-1]
            if when.carried or _in_calendar(other, own):
                yield other


def _in_calendar(figure: Figure, named: Period) -> bool:
    """Whether a fiscal period ends in, or mostly lies in, the calendar period of this name."""
    end = figure.period_end.year * 12 + figure.period_end.month - 1
    length = 3 if named.kind == "quarter" else 12
    first = named.year * 12 + named.quarter * 3 - length
    return first <= end < first + length * Decimal("1.5")
