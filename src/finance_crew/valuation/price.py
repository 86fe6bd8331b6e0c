"""The price that a value is compared with: that of one ordinary share, in the same currency."""

from dataclasses import replace

from finance_crew.errors import Unavailable
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.finance.formula import names, parse
from finance_crew.finance.units import currency_of
from finance_crew.valuation.assumptions import DEFINITIONS, Assumption, Overrides
from finance_crew.valuation.methods import Line
from finance_crew.valuation.sheet import Sheet


def price_of_a_share(sheet: Sheet, overrides: Overrides, quote: Figure | Unavailable) -> Result:
    """The price that was set, or else the quote. What it rests on is added to the sheet."""
    defaults, is_set = sheet.defaults, "price" in overrides
    company, own = defaults.company.id, defaults.currency
    if not is_set:
        if isinstance(quote, Unavailable):
            reason = f"{str(quote).rstrip('.')}. With --price, the value is compared with yours"
            return Gap(company, "price", None, reason, quote.kind, incidental=True)
        _add_quoted(sheet, "price", quote)
    listed = sheet.cell("price")
    if not (shares := sheet.assume("shares")):
        reason = "it is not compared with the value until shares is set"
        return Gap(company, "price", None, reason, incidental=True)
    formula, needs = "price", []
    quoted_in = "USD" if is_set else currency_of(listed.unit) or own
    if "exchange_rate" in overrides:
        formula += " * exchange_rate"
    elif quoted_in != own and (rate := defaults.exchange_rate(quoted_in)):
        formula += " * exchange_rate"
        _add_quoted(sheet, "exchange_rate", rate)
    elif quoted_in != own:
        needs.append(
            f"it reports in {own}. Set exchange_rate to the {own} that one {quoted_in} buys, or "
            f"to 1 for a price in {own}"
        )
    if "shares_per_adr" in overrides:
        formula += " / shares_per_adr"
    elif shares.by == "default" and (
        doubt := defaults.financials.share_mismatch(listed, shares.figure)
    ):
        needs.append(f"{doubt}. Set shares_per_adr to the shares that it buys, which may be 1")
    if needs:
        reason = f"it is not compared with the value, as {'. Also, '.join(needs)}"
        return Gap(company, "price", None, reason, "meaningless", not is_set)
    return listed if formula == "price" else _converted(sheet, formula)


def _add_quoted(sheet: Sheet, name: str, quote: Figure) -> None:
    sheet.add(Assumption(name, quote, "default", DEFINITIONS[name].rule))


def _converted(sheet: Sheet, formula: str) -> Figure:
    """The parts are taken as plain numbers, since the conversion is what changes their units."""
    parts = {name: sheet.cell(name) for name in names(parse(formula))}
    plain = {name: replace(figure, unit="ratio") for name, figure in parts.items()}
    price = sheet.derive("price_per_share", Line("price of one share", "per_share"), formula, plain)
    return replace(price, inputs=tuple(parts.values()))
