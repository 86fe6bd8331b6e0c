"""A computed figure's arithmetic over its inputs, for a reader or for a spreadsheet."""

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
}


@dataclass(frozen=True, slots=True)
class Working:
    """Postfix steps, as in `Figure.steps`."""

    steps: tuple[str, ...]

    @classmethod
    def of(cls, figure: Figure) -> "Working | None":
        """None unless redoing it gives the figure's value, so what is shown is never a guess."""
        if not figure.inputs:
            return None
        try:
            working = cls(tuple(figure.steps.split() if figure.steps else _in_order(figure)))
            value = working._value([part.value for part in figure.inputs])
        except (UsageError, ArithmeticError, LookupError):
            return None
        return working if abs(value - figure.value) <= abs(figure.value) * TOLERANCE else None

    def written(self, inputs: Sequence[str], notation: Mapping[str, str]) -> str:
        """With these words for the inputs, and only the brackets that are needed."""

        def apply(operation: str, operands: list[tuple[str, int]]) -> tuple[str, int]:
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
        return self._fold(inputs, Decimal, lambda name, each: Decimal(_OPERATIONS[name](*each)))

    def _fold(
        self,
        inputs: Sequence[T],
        constant: Callable[[Decimal], T],
        apply: Callable[[str, list[T]], T],
    ) -> T:
        stack: list[T] = []
        for step in self.steps:
            if step in _OPERATIONS:
                operands = [stack.pop() for _ in range(1 if step in _UNARY else 2)]
                stack.append(apply(step, operands[::-1]))
            else:
                stack.append(inputs[int(step[1:])] if step[0] == "#" else constant(Decimal(step)))
        return stack[-1]


def _in_order(figure: Figure) -> Iterator[str]:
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
