"""When a number that differs from its figure is no error, or is not surely one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from finance_crew.checker.claims import Claim, Verdict
from finance_crew.checker.comparables import Records, as_filed, figures, said
from finance_crew.checker.judge import mismatch
from finance_crew.errors import Unavailable
from finance_crew.finance.catalogue import QUOTED, label
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.finance.units import currency_of
from finance_crew.text.times import When

#: A number this many steps from zero, such as 2.0 or 39, seldom fits one given figure by chance.
TELLING_STEPS = 20
_SCALES = {10**3: "thousands", 10**6: "millions", 10**9: "billions"}
#: By what percentage a company's own figure may differ from ours, where no standard defines it.
LEEWAY = {
    **dict.fromkeys(("return_on_invested_capital", "return_on_capital_employed"), 60),
    **dict.fromkeys(("ebitda", "ebitda_margin", "cash_and_investments"), 30),
    **dict.fromkeys(("combined_ratio", "efficiency_ratio"), 10),
    **dict.fromkeys(("net_debt", "net_cash"), 30),
    **dict.fromkeys(("total_debt", "long_term_debt", "debt_to_equity", "buybacks", "capex"), 10),
    **dict.fromkeys(("free_cash_flow", "return_on_equity", "return_on_assets"), 10),
}
#: "Sales" may leave out fees and other income that total revenue includes.
SALES_LEEWAY = 3
#: A small difference between two levels is a larger one in the change between them.
CHANGE_LEEWAY = 4
POINTS_LEEWAY = Decimal("0.001")


def reconsidered(claim: Claim, verdict: Verdict, records: Records) -> Verdict:
    """The verdict, unless it may come of chance, of a table's scale or of a wrong reading."""
    figure, doubt = verdict.figure, None
    if verdict.outcome == "supported" and not claim.is_telling(TELLING_STEPS):
        doubt = claim.doubt
    elif verdict.outcome == "contradicted" and figure:
        if scale := _table_scale(claim, figure):
            return Verdict("supported", f"{said(figure, records)}, here in {scale}", figure)
        doubt = claim.doubt or next(_doubts(claim, figure, records), None)
    return Verdict("unverifiable", f"{verdict.reason}; but {doubt}", figure) if doubt else verdict


def follows_from_rounded(
    claim: Claim, figure: Figure, written: Mapping[tuple[str, str], Decimal]
) -> bool:
    """Whether the number follows from the figure's two inputs as they were `written`."""
    values = [written.get((part.metric, part.period)) for part in figure.inputs]
    if (
        len(values) != 2
        or not (values[0] and values[1])
        or (claim.direction and not claim.is_change)
    ):
        return False
    one, other = values[0], values[1]
    nearest = min((one - other, one / other, one / other - 1), key=lambda v: abs(v - figure.value))
    return _fits(claim, replace(figure, value=nearest))


def _table_scale(claim: Claim, figure: Figure) -> str | None:
    """The scale at which a number with none, copied from a table, is the figure."""
    if not (claim.quantity and claim.quantity.scale == 1 and claim.is_telling(100)):
        return None
    scaled = {name: replace(figure, value=figure.value / n) for n, name in _SCALES.items()}
    return next((name for name, small in scaled.items() if _fits(claim, small)), None)


def _doubts(claim: Claim, figure: Figure, records: Records) -> Iterator[str]:
    """Why a claim that differs from its figure may be true all the same."""
    when, quantity = claim.subject.when, claim.quantity
    is_growth = claim.subject.measure and claim.subject.measure.function
    if claim.is_worded and (claim.alternatives or (is_growth and not claim.term)):
        yield "it does not name the metric"
    if figure.metric in QUOTED and not (when.days and when.days[0] == when.days[1]):
        yield "a price changes every day, and it names none"
    if not when.anchored and when.kind != "ttm":
        yield "it does not say for which period"
    if any("approximate" in label(part.metric) for part in figure.lineage()):
        yield "that is an approximation, and the company's own figure may differ"
    if not quantity or _fits(claim, figure):
        return
    yield from filter(None, [_another_definition(claim, figure)])
    if quantity.kind == "plain" and quantity.scale == 1 and _is_amount(figure):
        yield "the number has no unit"
    gaps = (abs(abs(quantity.value) - abs(each.value)) for each in (figure, *as_filed(figure)))
    is_fine = quantity.kind == "money" or quantity.step <= POINTS_LEEWAY
    if (
        claim.is_change
        and is_fine
        and any(quantity.step / 2 < gap <= quantity.step for gap in gaps)
    ):
        yield "it may come from rounded amounts"
    for part in figure.inputs if claim.is_telling(100) and not claim.is_change else ():
        if _fits(claim, part):
            yield f"it is one of its inputs: {said(part, records)}"
    for other in _other_periods(claim, figure, records):
        if _fits(claim, other):
            yield f"it fits {other.period}, which may be the period meant"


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
