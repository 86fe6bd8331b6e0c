"""How figures were computed: their inputs, and the arithmetic over them."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Any, TypeVar

from finance_crew.errors import UsageError
from finance_crew.finance.evaluation import TESTS
from finance_crew.finance.figures import Figure
from finance_crew.finance.formula import Call, Name, Node, parse
from finance_crew.finance.statistics import FUNCTIONS, quartile
from finance_crew.reports.content import Content

T = TypeVar("T")
#: Decimals keep 28 digits, and the same sum in another order can differ in the last few.
TOLERANCE = Decimal("1e-20")
_UNARY: dict[str, Callable[..., Any]] = {"negate": operator.neg, "abs": abs, "not": operator.not_}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **_UNARY,
    **TESTS,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "min": min,
    "max": max,
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
}
#: How tightly each holds its operands. Any other operation is written with its own brackets.
_BINDING = {"+": 1, "-": 1, "negate": 1, "*": 2, "/": 2, "^": 3}
_WHOLE = 4
READABLE = {
    **{sign: f"{{}} {sign} {{}}" for sign in ("+", "^")},
    **{test: f"({{}} {test} {{}})" for test in (*TESTS, "and", "or")},
    "-": "{} \N{MINUS SIGN} {}",
    "*": "{} \N{MULTIPLICATION SIGN} {}",
    "/": "{} \N{DIVISION SIGN} {}",
    "negate": "\N{MINUS SIGN}{}",
    "abs": "abs({})",
    "not": "not({})",
    "min": "min({}, {})",
    "max": "max({}, {})",
    **{function: f"{function.replace('_', ' ')} of {{}}" for function in FUNCTIONS},
    ",": "; ",
}
#: A test gives 1 or 0 and not TRUE or FALSE, which Excel ranks above every number.
SPREADSHEET = {
    **{sign: f"{{}}{sign}{{}}" for sign in "+-*/^"},
    **{test: f"IF({{}}{test}{{}},1,0)" for test in ("<", "<=", ">", ">=")},
    "==": "IF({}={},1,0)",
    "!=": "IF({}<>{},1,0)",
    "and": "IF(AND({}<>0,{}<>0),1,0)",
    "or": "IF(OR({}<>0,{}<>0),1,0)",
    "not": "IF({}=0,1,0)",
    "negate": "-{}",
    "abs": "ABS({})",
    "min": "MIN({},{})",
    "max": "MAX({},{})",
    "median": "MEDIAN({})",
    "lower_quartile": "QUARTILE(({}),1)",
    "upper_quartile": "QUARTILE(({}),3)",
    ",": ",",
}


class Lineage:
    """Every figure that a report rests on, once: those shown, then their inputs (E1.2)."""

    def __init__(self, content: Content) -> None:
        ids = {figure: id for id, figure in content.figures.items()}
        # The checker derives some figures itself, such as a change that a model typed out.
        cited = (each for part in [content, *content.sections] for each in part.answer.cited)
        typed = (each.figure for each in cited if each.figure)
        for number, figure in enumerate(dict.fromkeys(f for f in typed if f not in ids), start=1):
            ids[figure] = f"A{number}"
        self._figures = list(ids)
        for figure in self._figures:  # It grows as inputs are met.
            for number, part in enumerate(figure.inputs, start=1):
                if part not in ids:
                    ids[part] = f"{ids[figure]}.{number}"
                    self._figures.append(part)
        self._ids = ids
        self._places = {figure: place for place, figure in enumerate(self._figures)}

    def __iter__(self) -> Iterator[Figure]:
        return iter(self._figures)

    def index(self, figure: Figure) -> int:
        return self._places[figure]

    def id(self, figure: Figure) -> str:
        return self._ids[figure]


@dataclass(frozen=True, slots=True)
class Calculation:
    """A computed figure's arithmetic, as the postfix steps of `Figure.steps`."""

    steps: tuple[str, ...]

    @classmethod
    def of(cls, figure: Figure) -> "Calculation | None":
        """A figure's calculation, or None if redoing it does not give the figure's value."""
        if not figure.inputs:
            return None
        try:
            calculation = cls(
                tuple(figure.steps.split() if figure.steps else _steps_from_formula(figure))
            )
            value = calculation._value([part.value for part in figure.inputs])
        except (UsageError, ArithmeticError, LookupError):
            return None
        return calculation if abs(value - figure.value) <= abs(figure.value) * TOLERANCE else None

    def format(self, inputs: Sequence[str], notation: Mapping[str, str]) -> str:
        """Write it over these texts for the inputs, with only the brackets that are needed."""

        def apply(operation: str, operands: list[tuple[str, int]]) -> tuple[str, int]:
            if operation in FUNCTIONS:
                listed = notation[","].join(text for text, _ in operands)
                return notation[operation].format(listed), _WHOLE
            binding = _BINDING.get(operation, 0)
            # Spreadsheets read -2^2 as 4, so nothing is left to the order of signs and powers.
            least = [_WHOLE] * 2 if operation in ("negate", "^") else [binding, binding + 1]
            texts = (
                f"({text})" if own < needed and binding else text
                for (text, own), needed in zip(operands, least, strict=False)
            )
            return notation[operation].format(*texts), binding or _WHOLE

        operands = [(text, 1 if text.startswith("-") else _WHOLE) for text in inputs]
        return self._fold(operands, lambda number: (f"{number:f}", _WHOLE), apply)[0]

    def _value(self, inputs: Sequence[Decimal]) -> Decimal:
        def apply(name: str, values: list[Decimal]) -> Decimal:
            return quartile(name, values) if name in FUNCTIONS else _OPERATIONS[name](*values)

        return self._fold(inputs, Decimal, lambda name, each: Decimal(apply(name, each)))

    def _fold(
        self,
        inputs: Sequence[T],
        constant: Callable[[Decimal], T],
        apply: Callable[[str, list[T]], T],
    ) -> T:
        stack: list[T] = []
        for step in self.steps:
            name, _, taken = step.partition(":")  # `median:5` takes five operands.
            if name in _OPERATIONS or name in FUNCTIONS:
                operands = [stack.pop() for _ in range(int(taken or 2 - (name in _UNARY)))]
                stack.append(apply(name, operands[::-1]))
            else:
                stack.append(inputs[int(step[1:])] if step[0] == "#" else constant(Decimal(step)))
        return stack[-1]


def _steps_from_formula(figure: Figure) -> Iterator[str]:
    """The steps of a formula that names each input in turn: `price / first price - 1`."""
    numbers = count()
    name = r"(?:\b\d+)?[A-Za-z_]\w*(?: \w+)*(?:\([^()]*\))?"  # `9M FY2024`, `revenue(AAPL FY2024)`
    return _postfix(parse(re.sub(name, lambda _: f"x{next(numbers)}", figure.formula or "")))


def _postfix(node: Node) -> Iterator[str]:
    if isinstance(node, Call):
        for argument in node.arguments:
            yield from _postfix(argument)
        yield node.function if len(node.arguments) == 2 else "negate"
    else:
        yield node.name.replace("x", "#") if isinstance(node, Name) else str(node.value)
