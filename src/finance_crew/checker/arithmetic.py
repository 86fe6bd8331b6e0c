"""Working that a text shows, such as `A - B = C`, checked as arithmetic."""

import ast
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product

from finance_crew.checker.claims import Verdict
from finance_crew.text.numbers import SCALE, Quantity, find_numbers

MAX_LINE = 600
#: A quotient worked by hand may be off by this share of itself.
LONG_DIVISION = Decimal("0.001")
_NUMBER = rf"(?:[$€£] ?)?(?:\d[\d,]*\d|\d)(?:\.\d+)?(?: ?%| ?(?i:{SCALE})\b)?"
_TERM = rf"[(\[ ]*[-\u2212]?{_NUMBER}[)\] ]*"
_EXPRESSION = re.compile(rf"(?<![\w.,$]){_TERM}(?:[-+*/x\u00d7\u00f7\u2212\u2013]{_TERM})*")
_REMARK = re.compile(r"\([A-Za-z][^()+*/=]*\)|\*\*|`|\\(?=\*)")
_SIGNS = str.maketrans("x\u00d7\u00f7\u2212\u2013[]", "**/--()")
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


@dataclass(frozen=True, slots=True)
class Working:
    """An expression at `text[start:end]`, and the verdict on its stated `result`."""

    start: int
    end: int
    result: str
    verdict: Verdict


def find_working(text: str) -> Iterator[Working]:
    """Each expression beside an equals sign. A line goes on from the last with "=" or its label."""
    left, label = None, ""
    for line in re.finditer(
        rf"(?m)^.{{1,{MAX_LINE}}}$", _REMARK.sub(lambda m: " " * len(m[0]), text)
    ):
        sides = list(re.finditer(r"(?:^|(?<=[=≈]))[^=≈]*", line[0]))
        goes_on = len(sides) > 1 and sides[0][0].strip() in ("", label)
        left, label = (left, label) if goes_on else (None, sides[0][0].strip())
        for side in sides[goes_on:]:
            found = list(_EXPRESSION.finditer(side[0]))
            is_whole = found and not re.match(r" *[-+*/^(\w]?[-+*/^(]", side[0][found[0].end() :])
            if left and is_whole and not side[0][: found[0].start()].strip(" ~"):
                result = found[0][0].strip()
                if verdict := _verdict(left[1], result):
                    yield Working(left[0], left[0] + len(left[1]), result, verdict)
            left = None
            if found and not side[0][found[-1].end() :].strip():
                before, last = side[0][: found[-1].start()], found[-1][0]
                if not re.search(r"([+*/^\u00d7\u00f7]|\S +[-x]|\bof) *$", before):
                    left = (
                        line.start() + side.start() + found[-1].end() - len(last.lstrip()),
                        last.strip(),
                    )


def _verdict(expression: str, result: str) -> Verdict | None:
    """None if the expression is only a number, or cannot be worked out."""
    numbers = [_quantity(number) for number in re.findall(_NUMBER, f"{expression} = {result}")]
    if len(re.findall(_NUMBER, expression)) < 2:
        return None
    # Writers leave out "million" and "times 100" on one side or the other.
    is_mixed = len({(n.scale == 1, n.kind == "percent") for n in numbers if not _is_exact(n)}) > 1
    factors = ("1", "100", "0.01") if re.search(r"%|\b100\b", expression + result) else ("1",)
    try:
        for at_face, factor in product({False, is_mixed}, map(Decimal, factors)):
            low, high = (end * factor for end in _range(expression, at_face, Decimal("0.5")))
            slack = abs(high) * LONG_DIVISION * bool(re.search("[/\u00f7]", expression))
            least, most = _range(result, at_face, Decimal(1))
            if low - slack <= most and least <= high + slack:
                return Verdict("supported", "the arithmetic holds, whatever its inputs are worth")
        value = _range(expression, True, Decimal(0))[0]
    except (SyntaxError, ArithmeticError, KeyError, RecursionError):
        return None
    if re.search(rf"\( *{_NUMBER} *\)|\b(19|20)\d\d\b", expression + result):
        return None  # The brackets may mean a minus, and the digits a year.
    return Verdict("contradicted", f"{expression} comes to {value:,.4f}".rstrip("0").rstrip("."))


def _quantity(number: str) -> Quantity:
    found = find_numbers(number)
    return found[0].value if found else Quantity(Decimal(3 * 10**6), Decimal(10**6))  # "3M"


def _is_exact(number: Quantity) -> bool:
    """Whether it is a constant, such as the 2 of an average, and no rounded amount."""
    is_whole = number.kind == "plain" and number.step == 1 and number.value <= 365
    return is_whole or (number.kind == "percent" and number.value == 1)


def _range(expression: str, at_face: bool, steps: Decimal) -> Sequence[Decimal]:
    """The least and most that it can be, if each number may be off by so many `steps`."""
    numbers = iter(map(_quantity, re.findall(_NUMBER, expression)))

    def ends(node: ast.expr) -> Sequence[Decimal]:
        if isinstance(node, ast.UnaryOp):
            return sorted(-end for end in ends(node.operand))
        if isinstance(node, ast.BinOp):
            pairs = product(ends(node.left), ends(node.right))
            values = [_OPERATORS[type(node.op)](*pair) for pair in pairs]
            return min(values), max(values)
        number = next(numbers)
        unit = (Decimal("0.01") if number.kind == "percent" else number.scale) if at_face else 1
        slack = 0 if _is_exact(number) and steps < 1 else number.step * steps
        return (number.value - slack) / unit, (number.value + slack) / unit

    return ends(ast.parse(re.sub(_NUMBER, "n", expression).translate(_SIGNS), mode="eval").body)
