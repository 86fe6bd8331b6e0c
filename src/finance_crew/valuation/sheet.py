"""A method's cells for one company and one set of overrides, as figures."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from finance_crew.errors import Meaningless, Unavailable, UsageError
from finance_crew.finance.display import show, title
from finance_crew.finance.evaluation import evaluate
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.formula import parse
from finance_crew.finance.periods import Period
from finance_crew.valuation.assumptions import DEFINITIONS, Assumption, Overrides
from finance_crew.valuation.defaults import Defaults
from finance_crew.valuation.methods import PROJECTED, TERMINAL, TOTALS, VALUE, Line, Method

#: The period of what a valuation concludes.
VALUATION_PERIOD = "Valuation"
#: Equity that is less than this part of the operating value is mostly the error in that value.
THIN = Decimal("0.25")
#: An amount under a million that another exceeds this many times was typed without its scale.
SCALE_GAP = 10_000


class Sheet:
    """A cell is computed, and an assumption looked up, when it is first needed."""

    def __init__(self, method: Method, defaults: Defaults, overrides: Overrides) -> None:
        self.method = method
        self.defaults = defaults
        self._overrides = overrides
        self._values = {name: override.value for name, override in overrides.items()}
        self.formulas = method.formulas(self._values)
        self.assumptions: dict[str, Assumption] = {}
        self.cells: dict[str, Figure] = {}
        self._gaps: list[Gap] = []
        #: The assumptions that have to be set, by why they have no default.
        self._needs: dict[Gap, dict[str, None]] = {}
        #: The assumptions that follow from no others, for trying other values with `Method.value`.
        self.given: dict[str, Decimal] = {}
        self.is_projected = False

    def project(self) -> "Sheet":
        """Fill in the cells. With an assumption missing or senseless, there is a gap instead."""
        found = [self.assume(name) for name in self.method.uses(self._values)]
        self._check_scales()
        self.given = {a.name: a.figure.value for a in found if a and a.name not in self.formulas}
        self.is_projected = all(found) and self._fill()
        return self

    @property
    def value(self) -> Figure | None:
        return self.cells.get(VALUE)

    @property
    def is_thin(self) -> bool:
        """Whether lenders have so much of the value that a share's is a small difference."""
        firm = self.cells.get("operating_value")
        return bool(firm and self.cells["equity_value"].value < firm.value * THIN)

    @property
    def gaps(self) -> list[Gap]:
        needs = []
        for gap, names in self._needs.items():
            named = ", ".join("debt (0 if it has none)" if n == "debt" else n for n in names)
            metric = next(iter(names)) if len(names) == 1 else None
            needs.append(replace(gap, metric=metric, reason=f"{gap.reason}. Set {named}"))
        return [*needs, *self._gaps]

    def assume(self, name: str) -> Assumption | None:
        """An assumption, which is then among those shown. Without it there is a gap."""
        if name not in self.assumptions and (found := self._assumption(name)):
            self.add(found)
        return self.assumptions.get(name)

    def add(self, assumption: Assumption) -> None:
        self.assumptions[assumption.name] = assumption
        self.cells[assumption.name] = assumption.figure

    def derive(
        self, metric: str, line: Line, formula: str, figures: Mapping[str, Figure] | None = None
    ) -> Figure:
        """A figure from a formula over the cells, and over other `figures` by name."""
        node = parse(formula)
        value = evaluate(node, _Cells(self, figures or {}), Period(0))
        figure = value.as_figure(self.defaults.company.id, metric, VALUATION_PERIOD, node)
        unit, day = self.defaults.unit(line.unit), self.defaults.day
        return replace(figure, unit=unit, in_points=False, period_end=day, label=line.label)

    def cell(self, name: str) -> Figure:
        """Raises `Unavailable` if it rests on an assumption that is missing."""
        if name in DEFINITIONS:
            if not (assumption := self.assume(name)):
                raise Meaningless(f"needs {name}")
            return assumption.figure
        if name not in self.cells:
            self.cells[name] = replace(self._computed(name), is_projected=True)
        return self.cells[name]

    def what_if(self, label: str, value: Decimal, *changed: Figure) -> Figure:
        """The value per share that `Method.value` gave for some other assumptions."""
        formula = f"{VALUE} with {' and '.join(f'{f.metric} at {show(f)}' for f in changed)}"
        figure = self.cells["equity_value"]
        unit = self.defaults.unit("per_share")
        figure = replace(figure, metric="what_if_value", value=value, unit=unit, label=label)
        return replace(figure, formula=formula, inputs=changed, steps=None)

    def _computed(self, name: str) -> Figure:
        if name in TOTALS:
            return self.derive(name, TOTALS[name], self.formulas[name])
        line, _, year = name.rpartition("_")
        figure = self.derive(f"projected_{line}", PROJECTED[line], self.formulas[name])
        period = "Terminal" if int(year) == TERMINAL else f"Year {year}"
        end = figure.period_end + timedelta(days=round(365.25 * int(year)))
        return replace(figure, period=period, period_end=end)

    def _assumption(self, name: str) -> Assumption | None:
        if override := self._overrides.get(name):
            figure = self.defaults.chosen(name, override.value, override.by)
            return Assumption(name, figure, override.by, f"set by the {override.by}")
        if formula := DEFINITIONS[name].formula:
            try:
                derived = self.derive(name, Line(name), formula)
            except Unavailable:
                return None  # What it lacks has a gap of its own.
            figure = self.defaults.derived(name, derived)
            return Assumption(name, figure, "default", DEFINITIONS[name].rule)
        assumption, gap = self.defaults.of(name)
        if gap and assumption:
            self._gaps.append(gap)
        elif gap:
            self._needs.setdefault(replace(gap, metric=None), {})[name] = None
        return assumption

    def _check_scales(self) -> None:
        """Tables print millions, so people type them. That is harmless only if all amounts are."""
        amounts = {
            name: each.figure
            for name, each in self.assumptions.items()
            if DEFINITIONS[name].unit in ("money", "shares")
        }
        for name in filter(self._values.__contains__, amounts):
            value, largest = self._values[name], max(amounts.values(), key=lambda f: f.value)
            if 0 < value < 10**6 and value * SCALE_GAP < largest.value:
                reported = self.defaults.of(name).assumption
                if not (reported and 0 < reported.figure.value < value * 10):
                    raise UsageError(
                        f"{name} is only {value:,f}, beside {title(largest)} of {show(largest)}. "
                        f"Give its scale, as in {value:f}M for millions."
                    )

    def _fill(self) -> bool:
        if not (problem := self._rate_problem()):
            try:
                for name in self.method.cells(int(self.given.get("reinvestment_lag", 1))):
                    self.cell(name)
            except Meaningless as error:
                problem = f"{error}. Check the assumptions"
        is_projected = not problem
        if problem := problem or self._equity_problem():
            self.cells.pop(VALUE, None)
            self._gaps.append(Gap(self.defaults.company.id, VALUE, None, problem, "meaningless"))
        return is_projected

    def _equity_problem(self) -> str | None:
        equity = self.cells["equity_value"]
        if equity.value <= 0:
            left = f"these assumptions leave shareholders {show(equity)}"
        elif self.is_thin and all(each.by == "default" for each in self.assumptions.values()):
            firm = show(self.cells["operating_value"])
            left = f"the defaults leave shareholders only {show(equity)} of {firm}"
        else:
            return None
        drivers = " or ".join(self.method.drivers)
        return f"{left}, so the method cannot value a share. Set {drivers} to what you expect"

    def _rate_problem(self) -> str | None:
        rate, growth = self.cells[self.method.terminal_rate], self.cells["terminal_growth"]
        if growth.value >= rate.value:
            name = rate.metric if rate.metric in self.given else self.method.rate
            return (
                f"terminal growth of {show(growth)} is at or above the discount rate of "
                f"{show(rate)}, so there is no finite value. Set terminal_growth lower, or "
                f"{name} higher"
            )
        for name in ("target_margin", "return_on_equity"):
            earned = self.cells.get(name)
            if earned and earned.value <= 0 and earned.assumed_by == "default":
                return f"its history gives {show(earned)} for {name}. Set it to what you expect"
        return None


class _Cells:
    """The scope of a sheet's formulas."""

    def __init__(self, sheet: Sheet, others: Mapping[str, Figure]) -> None:
        self._sheet = sheet
        self._others = others

    def figure(self, name: str, period: Period) -> Figure:
        return self._others.get(name) or self._sheet.cell(name)

    def exchange_rate(self, base: str, quote: str) -> Figure:
        raise Meaningless(f"its figures are partly in {base} and partly in {quote}")
