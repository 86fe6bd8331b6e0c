"""A sheet under other assumptions: a sensitivity table, and what a price implies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.valuation.assumptions import DEFINITIONS
from finance_crew.valuation.methods import VALUE
from finance_crew.valuation.sheet import VALUATION_PERIOD, Sheet

RATE_STEPS = tuple(Decimal(step) / 100 for step in range(-2, 3))
GROWTH_STEPS = tuple(step / 2 for step in RATE_STEPS)
#: Where an implied rate is looked for. The value need not rise with growth, so all of it is tried.
TRIED = tuple(Decimal(n) / 100 for n in (-50, -25, -10, 0, 10, 20, 35, 50, 75, 99))
PRECISION = Decimal("1e-10")


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """The value per share by discount rate (rows) and terminal growth (columns)."""

    rates: Sequence[Figure]
    growths: Sequence[Figure]
    #: None where growth reaches the rate, or nothing is left for shareholders.
    values: Sequence[Sequence[Figure | None]]


def shifted_rates(sheet: Sheet) -> list[str]:
    """The assumptions that a row of the table moves. A terminal rate that was set moves too."""
    method = sheet.method
    return list(dict.fromkeys([method.rate, *{method.terminal_rate} & sheet.given.keys()]))


def sensitivity(sheet: Sheet) -> Sensitivity:
    def moved(name: str, step: Decimal) -> Figure:
        figure = sheet.cells[name]
        formula = f"{name} {'-' if step < 0 else '+'} {abs(step):.1%}"
        other = replace(figure, value=figure.value + step, inputs=(figure,), steps=None)
        return replace(other, formula=formula) if step else figure

    def cell(step: Decimal, growth: Figure) -> Figure | None:
        changed = [*(moved(name, step) for name in shifted_rates(sheet)), growth]
        value = sheet.method.value(sheet.given | {f.metric: f.value for f in changed})
        return sheet.what_if("value per share", value, *changed) if value and value > 0 else None

    growths = [moved("terminal_growth", step) for step in GROWTH_STEPS]
    rates = [moved(sheet.method.rate, step) for step in RATE_STEPS]
    return Sensitivity(rates, growths, [[cell(step, g) for g in growths] for step in RATE_STEPS])


def implied(sheet: Sheet, name: str, price: Figure) -> Result:
    """The level of one assumption at which the value equals the price, the others staying."""

    def excess(level: Decimal) -> Decimal:
        return (sheet.method.value(sheet.given | {name: level}) or 0) - price.value

    metric, assumed = f"implied_{name}", sheet.cells[name]
    excesses = {level: excess(level) for level in TRIED}
    spans = [span for span in pairwise(TRIED) if excesses[span[0]] * excesses[span[1]] <= 0]
    if not spans:
        reason = f"none from {TRIED[0]:.0%} to {TRIED[-1]:.0%} gives the price of {show(price)}"
        return Gap(assumed.company, metric, None, reason, "meaningless", incidental=True)
    nearest = min(spans, key=lambda span: abs((span[0] + span[1]) / 2 - assumed.value))
    return replace(
        sheet.cells["terminal_share"],
        metric=metric,
        period=VALUATION_PERIOD,
        value=_root(excess, *nearest),
        label=f"implied {DEFINITIONS[name].label}",
        formula=f"the {name} at which {VALUE} equals price",
        inputs=(price,),
        steps=None,
    )


def _root(function: Callable[[Decimal], Decimal], low: Decimal, high: Decimal) -> Decimal:
    """Where a function is zero, by bisection. Its signs at `low` and `high` differ."""
    at_low = function(low)
    while high - low > PRECISION:
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) * at_low > 0 else (low, middle)
    return round((low + high) / 2, 10)
