"""Companies tag things wrongly. These checks hold a figure against others from the same books."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from finance_crew.errors import NoData
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period

#: Another line item, unchecked. Raises `NoData`.
Lookup = Callable[[str, Period], Decimal]
#: Nobody pays this much interest on a year's debt.
IMPLAUSIBLE_RATE = Decimal("0.3")


def checked(figure: Figure, period: Period, other: Lookup) -> Figure | None:
    """The figure, mended if the mistake is plain, or None if it cannot be what it claims."""
    check = CHECKS.get(figure.metric)
    with suppress(NoData):  # With nothing to hold it against, it stands.
        return check(figure, period, other) if check and figure.value else figure
    return figure


def signed(figure: Figure) -> Figure:
    """One filing's figure. A company may change the sign that it tags from report to report."""
    if figure.value >= 0 or CHECKS.get(figure.metric) is not _expense:
        return figure
    note = "the expense is tagged with a minus sign, as the statement prints it"
    formula = figure.formula and f"-({figure.formula})"
    return replace(figure, value=-figure.value, formula=formula, notes=(*figure.notes, note))


def _share_count(figure: Figure, period: Period, other: Lookup) -> Figure:
    """ "716.4" under a heading "in millions" is sometimes tagged as 716.4 shares."""
    implied = _implied_shares(period if period.kind == "year" else Period(period.year - 1), other)
    for scale in (10**3, 10**6):
        if Decimal("0.5") < figure.value * scale / implied < 2:
            note = f"the share count is tagged {scale:,} times too small, as EPS shows"
            return replace(
                figure,
                value=figure.value * scale,
                formula=f"{figure.metric} * {scale}",
                inputs=(figure,),
                notes=(*figure.notes, note),
                superseded=(),
            )
    return figure


def _debt(figure: Figure, period: Period, other: Lookup) -> Figure | None:
    """Where the total is tagged only by segment, what is left can be one small loan."""
    year = period if period.kind == "year" else Period(period.year - 1)
    interest = abs(other("interest_expense", year))
    sizeable = interest * 100 > other("total_assets", year)
    return None if sizeable and interest > other("total_debt", year) * IMPLAUSIBLE_RATE else figure


def _dividend(figure: Figure, period: Period, other: Lookup) -> Figure | None:
    """One payment, or the quarterly rate, is often tagged as the whole year's."""
    if period.kind != "year":
        return figure
    quarters = Decimal(0)
    for steps in (1, 2, 3):
        with suppress(NoData):
            quarters += other(figure.metric, period.last_quarter().back(steps))
    if quarters > figure.value * Decimal("1.5"):
        return None
    paid = other("dividends_paid", period) / _implied_shares(period, other)
    return figure if figure.value * 2 > paid else None


def _public_float(figure: Figure, period: Period, other: Lookup) -> Figure | None:
    """Covers are sometimes tagged a thousand times too large."""
    size = max(other("total_assets", period), other("revenue", period))
    return None if figure.value > max(size * 200, Decimal(10**10)) else figure


def _expense(figure: Figure, period: Period, other: Lookup) -> Figure | None:
    """Each report's sign is mended as it is read, so a negative one came of mismatched parts."""
    return figure if figure.value > 0 else None


def _implied_shares(year: Period, other: Lookup) -> Decimal:
    earnings, per_share = other("net_income", year), other("eps_diluted", year)
    if not (earnings and per_share):
        raise NoData("no earnings to divide")
    return abs(earnings / per_share)


CHECKS: dict[str, Callable[[Figure, Period, Lookup], Figure | None]] = {
    "shares_basic": _share_count,
    "shares_diluted": _share_count,
    "total_debt": _debt,
    "long_term_debt": _debt,
    "dividends_per_share": _dividend,
    "interest_expense": _expense,
    "public_float": _public_float,
}
