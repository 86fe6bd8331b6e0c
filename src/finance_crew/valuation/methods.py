"""The two methods, each a spreadsheet in the formula language: named cells with formulas.

The same formulas give the figures, the what-ifs and the workbook.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from finance_crew.finance.evaluation import compute
from finance_crew.finance.formula import names, parse
from finance_crew.valuation.assumptions import DEFINITIONS

YEARS = 10
#: The first values hold for this many years, and then move in equal steps to the terminal ones.
STEADY = 5
TERMINAL = YEARS + 1
#: The years that there may be from an investment to its revenue.
LAGS = range(4)
VALUE = "value_per_share"


class Line(NamedTuple):
    """A row of the projection, or one amount. In year 3, the line `tax` is the cell `tax_3`."""

    label: str
    unit: str = "money"


PROJECTED = {
    "growth": Line("revenue growth", "percent"),
    "revenue": Line("revenue"),
    "margin": Line("operating margin", "percent"),
    "operating_income": Line("operating income"),
    "tax_rate": Line("tax rate", "percent"),
    "reinvestment": Line("reinvestment"),
    "free_cash_flow": Line("free cash flow"),
    "book_growth": Line("book value growth", "percent"),
    "book_value": Line("closing book value"),
    "return_on_equity": Line("return on equity", "percent"),
    "net_income": Line("net income"),
    "excess_return": Line("excess return"),
    "cost_of_capital": Line("cost of capital", "percent"),
    "discount_factor": Line("discount factor", "ratio"),
    "present_value": Line("present value"),
}
TOTALS = {
    "terminal_value": Line("terminal value"),
    "present_value_of_years": Line("present value of the ten years"),
    "present_terminal_value": Line("present value of the terminal value"),
    "operating_value": Line("operating value"),
    "equity_value": Line("equity value"),
    VALUE: Line("value per share", "per_share"),
    "terminal_share": Line("terminal value's share", "percent"),
}


@dataclass(frozen=True, slots=True)
class Method:
    name: str
    title: str
    #: Every cell's formula, given the years from investment to revenue.
    cells: Callable[[int], Mapping[str, str]]
    #: The assumptions that discount the years, and the terminal value.
    rate: str
    terminal_rate: str
    #: The assumptions for which it is asked what the price implies.
    drivers: tuple[str, ...]
    #: The way from present values to a share, each step with its sign.
    bridge: tuple[tuple[str, str], ...]

    def formulas(self, given: Mapping[str, Decimal]) -> dict[str, str]:
        """The formulas of the cells, and of the assumptions that follow from the `given` ones."""
        derived = {n: d.formula for n, d in DEFINITIONS.items() if d.formula and n not in given}
        return derived | dict(self.cells(int(given.get("reinvestment_lag", 1))))

    def uses(self, given: Mapping[str, Decimal]) -> list[str]:
        """The assumptions that the value rests on, in the order in which they are shown."""
        formulas, found = self.formulas(given), [VALUE]
        for name in found:  # It grows as formulas are read.
            found += {n for n in names(parse(formulas.get(name, "0"))) if n not in found}
        found += ["reinvestment_lag"] * ("sales_to_capital" in found)
        return [name for name in DEFINITIONS if name in found]

    def amounts(self, given: Mapping[str, Decimal]) -> Callable[[str], Decimal]:
        """A function that gives any cell as a bare amount, which is far quicker than a figure."""
        formulas, known = self.formulas(given), dict(given)

        def amount(name: str) -> Decimal:
            if name not in known:
                known[name] = compute(parse(formulas[name]), amount)
            return known[name]

        return amount

    def value(self, given: Mapping[str, Decimal]) -> Decimal | None:
        """The value per share, or None if growth reaches the discount rate."""
        amount = self.amounts(given)
        is_finite = amount(self.terminal_rate) > amount("terminal_growth")
        with suppress(ArithmeticError):
            return amount(VALUE) if is_finite and amount(self.rate) > 0 else None
        return None


def _fading(name: str, terminal: str) -> dict[str, str]:
    fading = {
        f"{name}_{year}": f"{name} + ({terminal} - {name}) * {year - STEADY} / {YEARS - STEADY}"
        for year in range(STEADY + 1, YEARS + 1)
    }
    steady = {f"{name}_{year}": name for year in range(1, STEADY + 1)}
    return steady | fading | {f"{name}_{TERMINAL}": terminal}


def _in(line: str, year: int) -> str:
    """A line's cell in a year. Year 0 is the assumption that it starts from."""
    return f"{line}_{year}" if year else line


def _revenue(year: int) -> str:
    if year > TERMINAL:
        return f"{_revenue(year - 1)} * (1 + terminal_growth)"
    return _in("revenue", year)


def _discounting(flow: str, rate: Callable[[int], str], terminal_rate: str) -> dict[str, str]:
    """Flows fall at each year's end, and the terminal value takes the last year's factor."""
    cells, years = {}, range(1, YEARS + 1)
    for year in years:
        before = f"discount_factor_{year - 1}" if year > 1 else "1"
        cells[f"discount_factor_{year}"] = f"{before} / (1 + {rate(year)})"
        cells[f"present_value_{year}"] = f"{flow}_{year} * discount_factor_{year}"
    return cells | {
        "terminal_value": f"{flow}_{TERMINAL} / ({terminal_rate} - terminal_growth)",
        "present_value_of_years": " + ".join(f"present_value_{year}" for year in years),
        "present_terminal_value": f"terminal_value * discount_factor_{YEARS}",
    }


@cache
def _cash_flow_cells(lag: int) -> dict[str, str]:
    cells = _fading("growth", "terminal_growth") | _fading("tax_rate", "terminal_tax_rate")
    cells |= _fading("cost_of_capital", "terminal_cost_of_capital")
    for year in range(1, TERMINAL + 1):
        between = f"target_margin - (target_margin - margin) * {STEADY - year} / {STEADY}"
        after_tax = f"operating_income_{year} * (1 - tax_rate_{year})"
        added = f"{_revenue(year + lag)} - {_revenue(year + lag - 1)}"
        cells |= {
            f"revenue_{year}": f"{_revenue(year - 1)} * (1 + growth_{year})",
            f"margin_{year}": between if year < STEADY else "target_margin",
            f"operating_income_{year}": f"revenue_{year} * margin_{year}",
            f"reinvestment_{year}": f"({added}) / sales_to_capital"
            if year <= YEARS
            else f"{after_tax} * terminal_growth / terminal_return_on_capital",
            f"free_cash_flow_{year}": f"{after_tax} - reinvestment_{year}",
        }
    cells["margin_1"] = "margin"
    cells |= _discounting("free_cash_flow", "cost_of_capital_{}".format, "terminal_cost_of_capital")
    return cells | {
        "operating_value": "present_value_of_years + present_terminal_value",
        "equity_value": (
            "operating_value - debt - preferred_stock - minority_interests"
            " + cash + non_operating_assets"
        ),
        VALUE: "equity_value / shares",
        "terminal_share": "present_terminal_value / operating_value",
    }


@cache
def _excess_return_cells(_: int) -> dict[str, str]:
    cells = _fading("book_growth", "terminal_growth")
    cells |= _fading("return_on_equity", "terminal_return_on_equity")
    for year in range(1, TERMINAL + 1):
        opening = _in("book_value", year - 1)
        cells |= {
            f"book_value_{year}": f"{opening} * (1 + book_growth_{year})",
            f"net_income_{year}": f"{opening} * return_on_equity_{year}",
            f"excess_return_{year}": f"net_income_{year} - {opening} * cost_of_equity",
        }
    cells |= _discounting("excess_return", lambda _: "cost_of_equity", "cost_of_equity")
    return cells | {
        "equity_value": (
            "present_value_of_years + present_terminal_value + book_value - preferred_stock"
        ),
        VALUE: "equity_value / shares",
        "terminal_share": "present_terminal_value / equity_value",
    }


_PRESENT = (("", "present_value_of_years"), ("+", "present_terminal_value"))
_TO_A_SHARE = (("=", "equity_value"), ("/", "shares"), ("=", VALUE))

CASH_FLOW = Method(
    name="dcf",
    title="discounted cash flow",
    cells=_cash_flow_cells,
    rate="cost_of_capital",
    terminal_rate="terminal_cost_of_capital",
    drivers=("growth", "target_margin"),
    bridge=(
        *_PRESENT,
        ("=", "operating_value"),
        *(("-", "debt"), ("-", "preferred_stock"), ("-", "minority_interests")),
        *(("+", "cash"), ("+", "non_operating_assets")),
        *_TO_A_SHARE,
    ),
)
EXCESS_RETURNS = Method(
    name="excess_returns",
    title="excess returns on book value",
    cells=_excess_return_cells,
    rate="cost_of_equity",
    terminal_rate="cost_of_equity",
    drivers=("return_on_equity",),
    bridge=(*_PRESENT, ("+", "book_value"), ("-", "preferred_stock"), *_TO_A_SHARE),
)
