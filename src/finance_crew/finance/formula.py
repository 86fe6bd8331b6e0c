"""The formula language's syntax: text in, tree out. Nothing here is passed to `eval`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

from finance_crew.errors import UsageError, unknown

MAX_LENGTH = 1000
MAX_DEPTH = 40
MAX_YEARS = 30

#: Every spelling of a scale, for formulas and for prose alike.
SCALES = {
    **dict.fromkeys("k thousand thousands".split(), 10**3),
    **dict.fromkeys("m mm mn mln mil mio million millions".split(), 10**6),
    **dict.fromkeys("b bn bln bil billion billions".split(), 10**9),
    **dict.fromkeys("t tn trn trln tril trillion trillions".split(), 10**12),
}
CURRENCY_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP"}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")

#: The fewest and most arguments of each function.
FUNCTIONS = {
    "prior": (1, 2),
    "change": (1, 2),
    "growth": (1, 2),
    "cagr": (2, 2),
    "mean": (2, 2),
    "sum": (2, 2),
    "each": (2, 2),
    "avg": (1, 1),
    "abs": (1, 1),
    "qoq": (1, 1),
    "positive": (1, 1),
    "optional": (1, 1),
    "min": (2, 9),
    "max": (2, 9),
    "first": (2, 9),
}
#: Functions whose second argument counts periods.
OVER_TIME = ("prior", "change", "growth", "cagr", "mean", "sum", "each")

_BINDING = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6}
_NOT, _NEGATE = 3, 7
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?P<sign>[$€£])?(?P<digits>\d{{1,20}}(?:\.\d{{1,20}})?|\.\d{{1,20}})
            (?:\s*(?P<scale>%|(?:{"|".join(SCALES)}|x)\b))?)
      | (?P<name>[a-z_]\w*)
      | (?P<symbol>[<>=!]=|[-+*/(),<>=])
      | (?P<stray>\S))""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Number:
    value: Decimal
    text: str
    currency: str | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Name:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Call:
    """A function, or an operator with its operands."""

    function: str
    arguments: tuple["Node", ...]

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        if self.function in FUNCTIONS:
            return f"{self.function}({', '.join(map(str, self.arguments))})"
        binding = _binding(self)
        *left, right = self.arguments
        tail = _bracketed(right, binding + len(left))
        if not left:
            return f"not {tail}" if self.function == "not" else f"-{tail}"
        head = _bracketed(left[0], binding + (self.function in COMPARISONS))
        return f"{head} {self.function} {tail}"

    @property
    def periods(self) -> int:
        """How many periods a function over time spans."""
        count = self.arguments[-1]
        return int(count.value) if len(self.arguments) == 2 and isinstance(count, Number) else 1


Node = Number | Name | Call


@lru_cache(maxsize=1024)
def parse(text: str) -> Node:
    """Parse a formula, or raise a `UsageError` that says what is wrong with it."""
    if len(text) > MAX_LENGTH:
        raise UsageError(f"A formula may have at most {MAX_LENGTH} characters. Shorten it.")
    return _Parser(text).whole()


def names(node: Node) -> Iterator[str]:
    """Every name that a formula uses, in order."""
    if isinstance(node, Name):
        yield node.name
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from names(argument)


def _binding(node: Node) -> int:
    if not isinstance(node, Call) or node.function in FUNCTIONS:
        return _NEGATE + 1
    if len(node.arguments) == 1:
        return _NOT if node.function == "not" else _NEGATE
    return _BINDING[node.function]


def _bracketed(node: Node, at_least: int) -> str:
    return str(node) if _binding(node) >= at_least else f"({node})"


class _Parser:
    """Precedence climbing over the tokens of one formula."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(_TOKEN.finditer(text.rstrip()))[::-1]

    def whole(self) -> Node:
        node = self._expression(0, 0)
        if self._tokens:
            raise self._error(f'"{self._peek()}" was not expected')
        return node

    def _expression(self, at_least: int, depth: int) -> Node:
        left = self._operand(depth)
        compared = False
        while _BINDING.get(operator := self._peek(), -1) >= at_least:
            if compared and operator in COMPARISONS:
                raise self._error('join two comparisons with "and"')
            compared = operator in COMPARISONS
            self._tokens.pop()
            depth += 1
            left = Call(operator, (left, self._expression(_BINDING[operator] + 1, depth)))
        return left

    def _operand(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise self._error(f"it is nested more than {MAX_DEPTH} deep")
        if not self._tokens:
            raise self._error("it ends too soon")
        text = self._peek()
        token = self._tokens.pop()
        if token["number"]:
            return _number(token)
        if text in ("-", "not"):
            return Call(text, (self._expression(_NEGATE if text == "-" else _NOT, depth + 1),))
        if text == "(":
            inner = self._expression(0, depth + 1)
            self._close()
            return inner
        if not token["name"] or text in _BINDING:
            raise self._error(f'"{text}" was not expected')
        return self._call(text, depth + 1) if self._peek() == "(" else Name(text)

    def _call(self, function: str, depth: int) -> Call:
        if function not in FUNCTIONS:
            raise UsageError(unknown("function", function, FUNCTIONS))
        arguments: list[Node] = []
        while not arguments or self._peek() == ",":
            self._tokens.pop()
            arguments.append(self._expression(0, depth))
        self._close()
        fewest, most = FUNCTIONS[function]
        if not fewest <= len(arguments) <= most:
            count = str(fewest) if fewest == most else f"{fewest} to {most}"
            raise self._error(f"{function}() takes {count} argument{'s' * (most > 1)}")
        if function in OVER_TIME and len(arguments) == 2:
            periods = str(arguments[1])
            if not (periods.isdigit() and 1 <= int(periods) <= MAX_YEARS):
                raise self._error(f"{function}() counts periods from 1 to {MAX_YEARS}")
        return Call(function, tuple(arguments))

    def _close(self) -> None:
        if self._peek() != ")":
            raise self._error('a ")" is missing')
        self._tokens.pop()

    def _peek(self) -> str:
        text = self._tokens[-1][0].strip().lower() if self._tokens else ""
        return "==" if text == "=" else text

    def _error(self, problem: str) -> UsageError:
        shown = self._text if len(self._text) <= 80 else f"{self._text[:77]}..."
        return UsageError(f'Cannot read the formula "{shown}": {problem}.')


def _number(token: re.Match[str]) -> Number:
    scale = (token["scale"] or "").lower()
    value = Decimal(token["digits"])
    value = value / 100 if scale == "%" else value * SCALES.get(scale, 1)
    return Number(value, " ".join(token["number"].split()), CURRENCY_SIGNS.get(token["sign"]))
