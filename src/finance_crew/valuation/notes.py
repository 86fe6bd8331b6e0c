"""What a reader is told beside a value: warnings that it may mislead, and notes on its making."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal

from finance_crew.errors import Unavailable
from finance_crew.finance.figures import Figure
from finance_crew.market.financials import STALE_DAYS, is_foreign_filed
from finance_crew.valuation.methods import EXCESS_RETURNS
from finance_crew.valuation.sheet import Sheet

FOR_FINANCIALS = (
    "Debt is the raw material of a bank or an insurer, so it is valued by its excess returns on "
    "book value, and not by a discounted cash flow."
)
FOR_UTILITIES = (
    "A regulated utility earns an allowed return on its equity, so it is valued by its excess "
    "returns on book value. Set cost_of_capital for a discounted cash flow."
)
#: No company outgrows the economy for ever, and this is about what a rich one's output grows by.
ECONOMY_GROWTH = Decimal("0.05")
#: With the discount rate this near terminal growth, a tenth of a point moves the value by 5%.
NARROW_SPREAD = Decimal("0.02")
FRESH_YIELD_DAYS = 30


def warnings_on(
    sheet: Sheet, at_multiples: Sequence[Figure], price: Figure | None = None
) -> Iterator[str]:
    value = sheet.value
    per_share = [sheet.cells["shares"]] if value else at_multiples
    if not price and any(map(is_foreign_filed, per_share)):
        yield "This is for one ordinary share. A US listing may be a receipt for more or fewer."
    if not value:
        return
    if not price:
        yield from _float_warning(sheet)
    if sheet.is_thin:
        yield "Lenders have most of the value, so small changes move a share's a great deal."
    growth = sheet.cells["terminal_growth"].value
    if growth > ECONOMY_GROWTH and value.unit.startswith("USD"):
        yield "The terminal growth has it outgrow the economy for ever."
    if sheet.cells[sheet.method.terminal_rate].value - growth < NARROW_SPREAD:
        yield "Terminal growth is so near the discount rate that the value is unstable."


def _float_warning(sheet: Sheet) -> Iterator[str]:
    """With no price, the public float is the only sign of how far the market disagrees."""
    with suppress(Unavailable):
        held = sheet.defaults.financials.figure("public_float", sheet.defaults.year)
        equity = sheet.cells["equity_value"]
        if held.unit == equity.unit and not held.value / 3 <= equity.value <= held.value * 3:
            how = "under a third of" if equity.value < held.value else "over three times"
            yield (
                f"The equity comes to {how} the public float of {held.period_end}. "
                "Give a price to see what the market expects."
            )


def notes_on(sheet: Sheet, as_of: date | None) -> Iterator[str]:
    if sheet.method is EXCESS_RETURNS:
        yield FOR_UTILITIES if sheet.defaults.business == "utility" else FOR_FINANCIALS
    whose = {name: each.by for name, each in sheet.assumptions.items()}
    if whose.get("margin", "default") != "default" and whose.get("target_margin") == "default":
        yield "The margin that was set is that of year 1. For a lasting one, set target_margin too."
    today, rate = as_of or date.today(), sheet.cells.get("risk_free_rate")
    if rate and not rate.kind and (today - rate.period_end).days > FRESH_YIELD_DAYS:
        yield f"The latest Treasury yield at hand is that of {rate.period_end}."
    age = (today - (day := sheet.defaults.day)).days
    if age > STALE_DAYS["year"]:
        yield f"The statements used end on {day}, {age * 12 // 365} months ago."
