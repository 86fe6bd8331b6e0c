"""Reasons why a number that differs from the figure may be true all the same."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from finance_crew.errors import Unavailable
from finance_crew.evidence.claims import Claim
from finance_crew.evidence.judging.amounts import mismatch
from finance_crew.evidence.judging.records import Records, figures
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.finance.units import currency_of
from finance_crew.language.times import When

#: By what percentage a company's own figure may differ from ours, where no standard defines it.
LEEWAY = {
    **dict.fromkeys(("return_on_invested_capital", "return_on_capital_employed"), 60),
    **dict.fromkeys(("ebitda", "ebitda_margin", "cash_and_investments"), 30),
    **dict.fromkeys(("net_debt", "net_cash"), 30),
    **dict.fromkeys(("total_debt", "long_term_debt", "debt_to_equity", "buybacks", "capex"), 10),
    **dict.fromkeys(("free_cash_flow", "return_on_equity", "return_on_assets"), 10),
}
#: "Sales" may leave out fees and other income that total revenue includes.
SALES_LEEWAY = 3
#: A small difference between two levels is a larger one in the change between them.
CHANGE_LEEWAY = 4
POINTS_LEEWAY = Decimal("0.001")


def second_thoughts(claim: Claim, figure: Figure | None, records: Records) -> str | None:
    when = claim.subject.when
    if not when.anchored and when.kind != "ttm":
        return "it does not say for which period"
    if not figure or not claim.quantity or _fits(claim, figure):
        return None
    if doubt := _another_definition(claim, figure):
        return doubt
    if claim.quantity.kind == "plain" and claim.quantity.scale == 1 and _is_amount(figure):
        return "the number has no unit"
    for other in _other_periods(claim, figure, records):
        if _fits(claim, other):
            return f"it fits {other.period}, which may be the period meant"
    return None


def _fits(claim: Claim, figure: Figure) -> bool:
    try:
        return not mismatch(claim, figure)
    except Unavailable:
        return False


def _is_amount(figure: Figure) -> bool:
    return figure.unit not in ("percent", "ratio", "days") and "/" not in figure.unit


def _another_definition(claim: Claim, figure: Figure) -> str | None:
    quantity, measure = claim.quantity, claim.subject.measure
    assert quantity and measure
    leeway = LEEWAY.get(measure.metric, 0)
    tags = {part.source.tag for part in figure.lineage()}
    if "sales" in claim.term.lower() and "Revenues" in tags:
        leeway = SALES_LEEWAY
    if claim.is_change:
        leeway *= CHANGE_LEEWAY
    gap = abs(abs(quantity.value) - abs(figure.value))
    if claim.is_change and quantity.kind == "points" and quantity.step / 2 < gap < POINTS_LEEWAY:
        return "companies differ in what they count in a margin"
    same_currency = quantity.currency in (None, currency_of(figure.unit))
    if same_currency and quantity.step / 2 < gap <= abs(figure.value) * leeway / 100:
        return f'companies define "{claim.term or measure}" in more than one way'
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
