"""How a filing's tags give each line item, and the checks that hold it against other figures."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import cache, partial
from typing import NamedTuple

from finance_crew.errors import NoData
from finance_crew.finance.catalogue import METRICS, Tier
from finance_crew.finance.figures import Doubt, Figure
from finance_crew.finance.periods import Period
from finance_crew.market import asset_lines, debt, income_lines
from finance_crew.market.readings import Page, Reading, tags_of


class Method(NamedTuple):
    """A way to read a line item. It is tried on each filing that has one of its tags."""

    tags: Sequence[str]
    #: Gives an empty reading if the lines are not there, and raises `Doubt` if they do not fit.
    read: Callable[[Page], Reading]


#: How to choose among a metric's tags in the catalogue, where the largest will not do.
CHOOSERS: dict[str, Callable[[Tier, Page], Reading]] = {
    "revenue": income_lines.read_revenue,
    "cost_of_revenue": income_lines.read_cost_of_revenue,
    "gross_profit": income_lines.read_gross_profit,
    "operating_income": income_lines.read_operating_income,
    "operating_expenses": income_lines.read_operating_expenses,
    "interest_expense": income_lines.read_interest_expense,
    "net_income": income_lines.read_net_income,
    "provision_for_credit_losses": income_lines.read_provision,
    "net_investment_income": income_lines.read_investment_income,
    "short_term_investments": asset_lines.read_investments,
    "inventory": asset_lines.read_inventory,
    "depreciation_amortization": asset_lines.read_depreciation,
    "capex": asset_lines.read_capex,
}
#: Tags beside a metric's own from which its chooser can read it.
ALSO_FROM = {
    "provision_for_credit_losses": ["InterestIncomeExpenseAfterProvisionForLoanLoss"],
    "short_term_investments": tags_of(*asset_lines.OTHER_INVESTMENTS),
    "capex": tags_of(*asset_lines.CAPEX_KINDS),
}
_TAX = tags_of(*METRICS["income_tax"].sec)
#: Ways to work a metric out from other lines, where the catalogue's tags do not give it.
DERIVATIONS = {
    "revenue": [Method(tags_of(income_lines.OTHER_REVENUE[0]), income_lines.read_rent_as_revenue)],
    "operating_income": [Method(_TAX, income_lines.derive_operating_income)],
    "pretax_income": [Method(_TAX, income_lines.derive_pretax_income)],
    "underwriting_expenses": [
        Method(["PremiumsEarnedNet"], income_lines.read_underwriting_expenses)
    ],
    "ffo_adjustments": [
        Method(
            tags_of(*METRICS["revenue"].sec, *income_lines.OTHER_REVENUE),
            income_lines.read_ffo_adjustments,
        )
    ],
    "inventory": [Method(tags_of(*asset_lines.INVENTORY_PARTS), asset_lines.read_inventory_parts)],
    "depreciation_amortization": [
        Method(
            tags_of(asset_lines.AMORTIZATION, "AdjustmentForAmortization"),
            asset_lines.read_depreciation_parts,
        ),
        Method(
            ["Depreciation"],
            lambda page: page.first("Depreciation").noted(asset_lines.DEPRECIATION_ALONE),
        ),
    ],
    "short_term_debt": [Method(debt.SHORT_TERM_TAGS, debt.read_debt_due)],
    "long_term_debt": [Method(debt.LONG_TERM_TAGS, debt.read_long_term_debt)],
    "total_debt": [Method(debt.LONG_TERM_TAGS, debt.read_total_debt)],
}


#: The notes of figures that company facts cannot prove, so that the filing is asked if it can be.
UNPROVEN = {
    debt.UNTOTALLED,
    debt.NO_SHORT_TERM,
    debt.AT_PRINCIPAL,
    debt.LESS_MATURITIES,
    debt.BELOW_MATURITIES,
    asset_lines.DEPRECIATION_ALONE,
    asset_lines.SUMMED_DEPRECIATION,
    asset_lines.SUMMED_CAPEX,
}
#: Lines whose absence from company facts is no reason to fetch a filing. Most companies have
#: none, or print only a part under the same name.
SELDOM_PRINTED = {
    "temporary_equity",
    "long_term_investments",
    "preferred_stock",
    "dividends_paid",
    "deferred_revenue",
    "operating_lease_liabilities",
    "ffo_adjustments",
    "property_gains",
    "property_impairment",
    "property_purchases",
    "underwriting_expenses",
}


@cache
def methods_for(name: str) -> list[Method]:
    """The ways to read a metric from a filing, the best first."""
    choose = CHOOSERS.get(name, lambda choices, page: page.largest(choices))
    tagged = [
        Method([*tags_of(choices), *ALSO_FROM.get(name, ())], partial(choose, choices))
        for choices in METRICS[name].sec
    ]
    return tagged + DERIVATIONS.get(name, [])


# These checks hold a figure against others of another statement or another period.

#: Lines that are never negative, though some filers tag them so, and what each is.
OUTLAYS = {
    "interest_expense": "expense",
    "dividends_paid": "payment",
    "buybacks": "payment",
    "property_purchases": "payment",
}
#: Another line item, unchecked. Raises `NoData`.
OtherItem = Callable[[str, Period], Decimal]
#: Nobody pays this much interest on a year's debt. A sum of kinds is held to the lower rate.
IMPLAUSIBLE_RATE, SUSPECT_RATE = Decimal("0.3"), Decimal("0.12")


def checked(figure: Figure, period: Period, other: OtherItem) -> Figure:
    """The figure, mended if the mistake is plain. Raises `Doubt` if it cannot be what it claims."""
    if not (check := CHECKS.get(figure.metric)) or not figure.value:
        return figure
    try:
        return check(figure, period, other)
    except Misfit as misfit:
        raise Doubt(f"what is tagged as such does not fit {misfit}") from None
    except NoData:  # With nothing to hold it against, it stands.
        return figure


class Misfit(Exception):
    """A check failed. The message names what the figure does not fit."""


def signed(figure: Figure) -> Figure:
    """Make an outlay positive. A company may change the sign it tags from report to report."""
    if figure.value >= 0 or figure.metric not in OUTLAYS:
        return figure
    note = f"the {OUTLAYS[figure.metric]} is tagged with a minus sign, as the statement prints it"
    formula = figure.formula and f"-({figure.formula})"
    return replace(figure, value=-figure.value, formula=formula, notes=(*figure.notes, note))


def _check_share_count(figure: Figure, period: Period, other: OtherItem) -> Figure:
    """Rescale a share count, such as 716.4 million tagged as 716.4, to fit EPS."""
    implied = _implied_shares(_year_of(period), other)
    for scale in (10**3, 10**6):
        for sign, value, size in (
            ("*", figure.value * scale, "small"),
            ("/", figure.value / scale, "large"),
        ):
            if Decimal("0.5") < value / implied < 2:
                note = f"the share count is tagged {scale:,} times too {size}, as EPS shows"
                return replace(
                    figure,
                    value=value,
                    formula=f"{figure.metric} {sign} {scale}",
                    inputs=(figure,),
                    notes=(*figure.notes, note),
                    superseded=(),
                )
    # EPS near zero says little, so it takes two periods to rule a count out.
    witnesses = (implied, _implied_shares(_year_of(period).back(1), other))
    if all(figure.value * 100 < shares for shares in witnesses):
        raise Misfit("EPS and net income")
    return figure


def _check_debt(figure: Figure, period: Period, other: OtherItem) -> Figure:
    """Reject debt too small for its interest: one loan, where the total is tagged by segment."""
    year = _year_of(period)
    interest = abs(other("interest_expense", year)) - _or_zero(other, "deposits", year) / 20
    if interest * 200 < other("total_assets", year):
        return figure
    rate = SUSPECT_RATE if debt.UNTOTALLED in figure.notes else IMPLAUSIBLE_RATE
    if interest <= other("total_debt", year) * rate:
        return figure
    # Debt may have been repaid during the year, but then the liabilities fell with it.
    with suppress(NoData):
        repaid = other("total_debt", year.years_back(1)) - other("total_debt", year)
        fall = _liabilities(year.years_back(1), other) - _liabilities(year, other)
        if interest <= other("total_debt", year.years_back(1)) * rate and fall * 2 > repaid:
            return figure
    raise Misfit("the interest that the company pays, so it is a part of its debt")


def _check_capex(figure: Figure, period: Period, other: OtherItem) -> Figure:
    """Reject a sliver under a minor tag, where the main line has a tag of the company's own."""
    tags = {part.source.tag or "" for part in figure.lineage() if not part.inputs}
    if any("Other" in tag for tag in tags) and len(tags) == 1:
        year = _year_of(period)
        if other("capex", year) * 5 < other("depreciation_amortization", year):
            raise Misfit("depreciation, so it is a part of capital expenditure")
    return figure


def _check_dividend(figure: Figure, period: Period, other: OtherItem) -> Figure:
    """Reject a year's dividend that is only one payment or the quarterly rate."""
    if period.kind != "year":
        return figure
    quarters = sum(_or_zero(other, figure.metric, period.last_quarter().back(n)) for n in (1, 2, 3))
    if quarters > figure.value * Decimal("1.5"):
        raise Misfit("the dividends of the year's quarters")
    if figure.value * 2 <= other("dividends_paid", period) / _implied_shares(period, other):
        raise Misfit("the dividends paid")
    return figure


def _check_public_float(figure: Figure, period: Period, other: OtherItem) -> Figure:
    """Reject a public float that has lost or gained some zeros."""
    sales = _or_zero(other, "revenue", period)
    size = max(other("total_assets", period), sales)
    if figure.value > max(size * 200, Decimal(10**10)) or figure.value * 2000 < sales:
        raise Misfit("the company's assets and revenue")
    year_before = period.years_back(1)
    before = other(figure.metric, year_before)
    if figure.value > before * 200 and figure.value > size * 20 and before * 20 > size:
        raise Misfit("the year before's, or the company's assets and revenue")
    # A price can fall by four fifths, but hardly to a fifth of book value while the business holds.
    if figure.value * 5 < before < size * 200 and sales * 4 > other("revenue", year_before) * 3:
        has_profit = other("net_income", period) > 0
        if figure.value * 100 < before or (
            has_profit and figure.value * 5 < other("equity", period)
        ):
            raise Misfit("the year before's, or the company's revenue and equity")
    return figure


def _check_expense(figure: Figure, period: Period, other: OtherItem) -> Figure:
    """Reject a negative expense. Signs are mended on reading, so its parts do not match."""
    if figure.value < 0:
        raise Misfit("the year to date")
    return figure


def choose_share_count(
    cover: Figure | None, balance: Figure | None, period: Period, other: OtherItem
) -> Figure | None:
    """The cover's count of shares, or the balance sheet's if only that fits the earnings."""
    try:
        average = _implied_shares(period if period.kind != "ttm" else _year_of(period), other)
    except NoData:
        average = _or_zero(other, "shares_basic", period)

    def fits(count: Figure, factor: int) -> bool:
        return not average or average < count.value * factor < average * factor**2

    counted = _or_zero(other, "shares_basic", period)
    if balance and not (fits(balance, 2) or counted < balance.value * 2 < counted * 4):
        is_confirmed = cover and abs(cover.value - balance.value) * 5 < balance.value
        if is_confirmed:
            return cover
        balance = None
    if cover and balance:
        # The cover may count one class, and the balance sheet the shares in treasury too.
        is_close = abs(cover.value - balance.value) * 10 < balance.value
        is_nearer = abs(cover.value - average) < abs(balance.value - average)
        follows_merger = balance.value < cover.value < balance.value * 3
        return cover if is_close or follows_merger or (average and is_nearer) else balance
    if cover and not (fits(cover, 4) or counted < cover.value * 4 < counted * 16):
        raise Doubt("the count on the report's cover does not fit EPS and net income")
    return cover or balance


def _year_of(period: Period) -> Period:
    """The year itself, or the last whole year before a quarter."""
    return period if period.kind == "year" else Period(period.year - 1)


def _or_zero(other: OtherItem, name: str, period: Period) -> Decimal:
    try:
        return other(name, period)
    except NoData:
        return Decimal(0)


def _liabilities(year: Period, other: OtherItem) -> Decimal:
    return other("total_assets", year) - other("total_equity", year)


def _implied_shares(year: Period, other: OtherItem) -> Decimal:
    earnings, per_share = other("net_income", year), other("eps_diluted", year)
    if not (earnings and per_share):
        raise NoData("no earnings to divide")
    return abs(earnings / per_share)


CHECKS: dict[str, Callable[[Figure, Period, OtherItem], Figure]] = {
    "shares_basic": _check_share_count,
    "shares_diluted": _check_share_count,
    "total_debt": _check_debt,
    "long_term_debt": _check_debt,
    "capex": _check_capex,
    "dividends_per_share": _check_dividend,
    "interest_expense": _check_expense,
    "public_float": _check_public_float,
}
