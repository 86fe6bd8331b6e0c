"""The formula language's meaning: exact arithmetic that keeps units and inputs."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from typing import Protocol

from finance_crew.errors import Meaningless, NoData, UsageError
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Doubt, Figure, combined_source
from finance_crew.finance.formula import Call, Name, Node, Number, parse
from finance_crew.finance.periods import Period
from finance_crew.finance.units import Unit

MAX_STEPS = 5000

_ALIKE: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "min": min,
    "max": max,
}
_ARITHMETIC = _ALIKE | {"*": operator.mul, "/": operator.truediv}
TESTS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}

#: An operand, or an operator on those before it.
Step = Figure | Decimal | int | str


class Scope(Protocol):
    """Where a formula's names get their values. Both methods raise `Unavailable`."""

    def figure(self, name: str, period: Period) -> Figure: ...

    def exchange_rate(self, base: str, quote: str) -> Figure: ...


@dataclass(frozen=True, slots=True)
class Value:
    """An intermediate result. A bare number has no unit and fits any."""

    amount: Decimal
    unit: Unit | None = None
    percent: bool = False
    inputs: tuple[Figure, ...] = ()
    notes: tuple[str, ...] = ()
    in_points: bool = False
    #: How the amount was reached, in postfix, so that a spreadsheet can do the same.
    steps: tuple[Step, ...] = ()

    def then(self, amount: Decimal, *steps: Step) -> "Value":
        """This value, taken some steps further."""
        return replace(self, amount=amount, steps=self.steps + steps)

    def as_figure(self, company: str, metric: str, period: str, formula: Node) -> Figure:
        if not self.inputs:
            raise UsageError(f'"{formula}" uses no figure. Name a metric in it.')
        unit = (self.unit or Unit()).name()
        return Figure(
            company,
            metric,
            period,
            max(figure.period_end for figure in self.inputs),
            self.amount,
            "percent" if self.percent and unit == "ratio" else unit,
            combined_source(self.inputs),
            formula=str(formula),
            inputs=self.inputs,
            notes=self.notes,
            in_points=self.in_points,
            steps=" ".join(
                f"#{self.inputs.index(step)}" if isinstance(step, Figure) else str(step)
                for step in self.steps
            ),
            is_projected=any(figure.kind for figure in self.inputs),
        )


def evaluate(formula: Node, scope: Scope, period: Period) -> Value:
    """Compute a formula for one period. Raises `Unavailable` with the reason if it cannot."""
    return _Evaluation(scope).value(formula, period)


def formula_figure(name: str, text: str, scope: Scope, company: str, period: Period) -> Figure:
    """A formula's result as the figure `name`. A ratio of the catalogue gets the unit it lists."""
    formula = parse(text)
    figure = evaluate(formula, scope, period).as_figure(company, name, str(period), formula)
    if name in METRICS and METRICS[name].unit in ("percent", "ratio", "days"):
        return replace(figure, unit=METRICS[name].unit, in_points=False)
    return figure


def compute(formula: Node, amount_of: Callable[[str], Decimal]) -> Decimal:
    """The bare result of plain arithmetic, for trying many values in one that `evaluate` took."""
    if isinstance(formula, Number):
        return formula.value
    if isinstance(formula, Name):
        return amount_of(formula.name)
    amounts = [compute(argument, amount_of) for argument in formula.arguments]
    if formula.function not in _ARITHMETIC:
        raise UsageError(f'"{formula}" is more than arithmetic.')
    return -amounts[0] if len(amounts) == 1 else reduce(_ARITHMETIC[formula.function], amounts)


def growth_rate(
    now: Decimal, then: Decimal, years: int | None = None, name: str = "value"
) -> Decimal:
    """The growth from `then` to `now` as a fraction: in all, or compounded yearly over `years`.

    Raises `Meaningless`, with `name` in the reason, where a loss or a zero leaves no such rate.
    """
    _require_positive(then, f"the base {name}")
    if not years:
        return now / then - 1
    _require_positive(now, name)
    return (now / then) ** (Decimal(1) / years) - 1


class _Evaluation:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._steps = 0

    def value(self, node: Node, period: Period) -> Value:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise UsageError(f"The formula takes more than {MAX_STEPS} steps. Simplify it.")
        if isinstance(node, Number):
            unit = Unit.parse(node.currency) if node.currency else None
            return Value(node.value, unit, node.text.endswith("%"), steps=(node.value,))
        if isinstance(node, Name):
            figure = self._scope.figure(node.name, period)
            unit, percent = Unit.parse(figure.unit), figure.unit == "percent"
            return Value(figure.value, unit, percent, (figure,), steps=(figure,))
        return self._call(node, period)

    def _call(self, call: Call, period: Period) -> Value:
        subject = call.arguments[0]
        match call.function:
            case "prior":
                return self.value(subject, period.years_back(call.periods))
            case "change" | "growth" | "cagr" | "qoq":
                return self._since(call, period)
            case "mean" | "sum" | "avg":
                count = 2 if call.function == "avg" else call.periods
                values = [self._earlier(subject, period, steps) for steps in range(count)]
                total = reduce(lambda a, b: self._apply("+", a, b), values)
                is_sum = call.function == "sum"
                return total if is_sum else total.then(total.amount / count, count, "/")
            case "each":
                values = [self._earlier(subject, period, steps) for steps in range(call.periods)]
                return reduce(_both, values, Value(Decimal(1), steps=(1,)))
            case "positive":
                value = self.value(subject, period)
                _require_positive(value.amount, subject)
                return value
            case "optional":
                try:
                    return self.value(subject, period)
                except NoData as lack:
                    why = (
                        "does not fit other figures"
                        if isinstance(lack, Doubt)
                        else "is not reported"
                    )
                    note = f"leaves out {subject}, which {why}"
                    return Value(Decimal(0), notes=(note,), steps=(0,))
            case "first":
                return self._first(call.arguments, period)
            case "and" | "or":
                return self._logic(call, period)
        values = [self.value(argument, period) for argument in call.arguments]
        if len(values) > 1:
            return reduce(lambda a, b: self._apply(call.function, a, b), values)
        [only] = values
        if call.function == "not":
            return _joined(Decimal(not only.amount), None, False, "not", only)
        if call.function == "abs":
            return only.then(abs(only.amount), "abs")
        return only.then(-only.amount, "negate")

    def _earlier(self, subject: Node, period: Period, steps: int) -> Value:
        """The value some periods back. An error from an earlier period says that it is one."""
        try:
            return self.value(subject, period.back(steps))
        except Meaningless as error:
            raise Meaningless(
                f"{error}{' in an earlier period that it uses' * bool(steps)}"
            ) from None

    def _since(self, call: Call, period: Period) -> Value:
        """Compare with the same period some years earlier, or with the quarter before."""
        subject, is_sequential = call.arguments[0], call.function == "qoq"
        if is_sequential and period.kind != "quarter":
            raise Meaningless("qoq() needs a quarter")
        now = self.value(subject, period)
        earlier = period.back(1) if is_sequential else period.years_back(call.periods)
        then = self.value(subject, earlier)
        if isinstance(subject, Name):
            now = _on_the_basis_of(then.inputs[0], now)
            if is_sequential:
                _require_one_basis(now.inputs[0], then.inputs[0])
        if now.unit != then.unit:
            raise Meaningless(f"{subject} was in {then.unit} and is now in {now.unit}")
        if call.function == "change":
            return self._apply("-", now, then)
        years = call.periods if call.function == "cagr" else None
        rate = growth_rate(now.amount, then.amount, years, str(subject))
        factor = self._apply("/", now, then)
        root = (1, years, "/", "^") if years else ()
        return replace(factor.then(rate, *root, 1, "-"), percent=True)

    def _first(self, choices: Sequence[Node], period: Period) -> Value:
        errors: list[NoData | Meaningless] = []
        for choice in choices:
            try:
                return self.value(choice, period)
            except (NoData, Meaningless) as error:
                errors.append(error)
        raise errors[0]

    def _logic(self, call: Call, period: Period) -> Value:
        """Evaluate `and` or `or`. One side can settle it even when the other is unknown."""
        settles = call.function == "or"
        known: list[Value] = []
        errors: list[NoData | Meaningless] = []
        for side in call.arguments:
            try:
                known.append(self.value(side, period))
            except (NoData, Meaningless) as error:
                errors.append(error)
            if known and bool(known[-1].amount) == settles:
                operation = call.function if len(known) == 2 else "0 !="
                return _joined(Decimal(settles), None, False, operation, *known)
        if errors:
            raise errors[0]
        return _joined(Decimal(not settles), None, False, call.function, *known)

    def _apply(self, function: str, left: Value, right: Value) -> Value:
        left, right = self._in_one_currency(left, right)
        if function in ("*", "/"):
            return _scaled(function, left, right)
        if left.unit and right.unit and left.unit != right.unit:
            left, right = _priced(left, right), _priced(right, left)
            if left.unit != right.unit:
                raise Meaningless(f"{left.unit} and {right.unit} cannot be added or compared")
        if function in TESTS:
            holds = TESTS[function](left.amount, right.amount)
            return _joined(Decimal(holds), None, False, function, left, right)
        amount = _ALIKE[function](left.amount, right.amount)
        result = _joined(
            amount, left.unit or right.unit, left.percent or right.percent, function, left, right
        )
        subtracts_percentages = function == "-" and left.percent and right.percent
        in_points = subtracts_percentages or (left.in_points and right.in_points)
        return replace(result, in_points=True) if in_points else result

    def _in_one_currency(self, left: Value, right: Value) -> tuple[Value, Value]:
        to, held = left.unit and left.unit.currency, right.unit and right.unit.currency
        if not to or not held or to == held:
            return left, right
        if right.unit != Unit.parse(held) or left.unit != Unit.parse(to):
            # A listing in another currency often stands for several shares, or a part of one.
            raise Meaningless(f"{left.unit} and {right.unit} are not amounts of the same share")
        rate = self._scope.exchange_rate(held, to)
        note = f"{held} converted to {to} at the rate of {rate.period_end}"
        used = Value(rate.value, inputs=(rate,), notes=(note,), steps=(rate,))
        return left, _joined(right.amount * rate.value, left.unit, False, "*", right, used)


def _on_the_basis_of(base: Figure, now: Value) -> Value:
    """`now` as first filed, if it was since recast (for a spin-off, say) and `base` never was."""
    [figure] = now.inputs
    if figure.is_restated and base.source.name == "SEC" and base.source.filed:
        for old in figure.superseded:
            if old.source.filed and old.source.filed >= base.source.filed:
                note = f"compares {figure.period} as it stood before its restatement, like its base"
                return replace(now, amount=old.value, inputs=(old,), notes=(note,), steps=(old,))
    return now


def _require_one_basis(now: Figure, then: Figure) -> None:
    """Refuse a base that was restated after `now` was last filed: `now` may be on either basis."""
    day = now.source.filed
    if then.is_restated and not now.superseded and day and (then.source.filed or day) > day:
        raise Meaningless(
            f"{then.period} was restated after {now.period} was reported, so they may not compare"
        )


def _scaled(function: str, left: Value, right: Value) -> Value:
    above, below = left.unit or Unit(), right.unit or Unit()
    if function == "/" and not right.amount:
        raise Meaningless("it would divide by zero")
    amount = left.amount * right.amount if function == "*" else left.amount / right.amount
    unit = above * below if function == "*" else above / below
    # Half of a margin is a margin, but a margin times 100 is no longer a fraction.
    percent = left.percent and right.unit is None and (function == "/" or right.amount != 100)
    percent |= function == "*" and right.percent and right.unit is None  # `capex / revenue * 100%`
    return _joined(
        amount, unit if left.unit or right.unit else None, percent, function, left, right
    )


def _both(left: Value, right: Value) -> Value:
    return _joined(Decimal(bool(left.amount and right.amount)), None, False, "and", left, right)


def _priced(value: Value, other: Value) -> Value:
    """Read a written amount beside a per-share figure as per share: `price < $50`."""
    alike = value.unit and other.unit and value.unit.currency == other.unit.currency
    return replace(value, unit=other.unit) if alike and not value.inputs else value


def _require_positive(amount: Decimal, name: object) -> None:
    if amount <= 0:
        raise Meaningless(f"not meaningful, as {name} is {'negative' if amount else 'zero'}")


def _joined(
    amount: Decimal, unit: Unit | None, percent: bool, operation: str, *parts: Value
) -> Value:
    inputs: dict[Figure, None] = {}
    notes: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    for part in parts:
        inputs |= dict.fromkeys(part.inputs)
        notes += part.notes
        steps += part.steps
    return Value(
        amount, unit, percent, tuple(inputs), tuple(dict.fromkeys(notes)), steps=(*steps, operation)
    )
