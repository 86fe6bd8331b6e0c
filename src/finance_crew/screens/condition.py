"""A screen's condition: comparisons that hold, fail, or cannot be judged."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple, NoReturn, Protocol

from finance_crew.errors import Meaningless, NoData, UsageError
from finance_crew.finance.catalogue import METRICS, label, needs_price, read_metric
from finance_crew.finance.evaluation import TESTS, evaluate
from finance_crew.finance.formula import Call, Node, names, parse
from finance_crew.finance.periods import Period
from finance_crew.finance.units import DIMENSIONLESS, currency_of
from finance_crew.market.table import Cell

#: The currency of an amount that is written without one.
DOLLARS = "USD"
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_CONNECTIVES = ("and", "or", "not", "each")
_currency = cache(currency_of)

#: How much of the second currency one of the first buys. Raises `NoData`.
Rates = Callable[[str, str], Decimal]


class Cells(Protocol):
    """A company's value for a metric or formula, in its latest period or some years before."""

    def __call__(self, term: str, years_back: int = 0, /) -> Cell: ...


class Unknown(NamedTuple):
    """Why a company cannot be judged. Companies are counted by `cause`."""

    cause: str
    reason: str
    term: str | None = None
    period: str | None = None


class Amount(NamedTuple):
    value: Decimal
    currency: str | None
    percent: bool


class Comparison(NamedTuple):
    term: str
    sign: str
    other: str | Amount

    def judge(self, cells: Cells, rates: Rates) -> bool | Unknown:
        if (own := cells(self.term)).value is None:
            return lacking(self.term, own)
        currency = _currency(own.unit)
        if isinstance(self.other, Amount):
            # Zero is the same in every currency.
            bound, wanted = self.other.value, self.other.currency or DOLLARS
            wanted_currency = wanted if currency and bound else currency
        elif (other := cells(self.other)).value is None:
            return lacking(self.other, other)
        elif not _comparable(own.unit, other.unit):
            reason = f"{own.unit} and {other.unit} cannot be compared"
            return Unknown("different units", reason, self.term, own.period)
        else:
            bound, wanted_currency = other.value, _currency(other.unit)
        try:
            same = not currency or not wanted_currency or currency == wanted_currency
            value = own.value if same else own.value * rates(str(currency), str(wanted_currency))
        except NoData as error:
            return Unknown("another currency", str(error), self.term, own.period)
        return bool(TESTS[self.sign](value, bound))


class Logic(NamedTuple):
    word: str
    parts: tuple["Test", ...]

    def judge(self, cells: Cells, rates: Rates) -> bool | Unknown:
        """Combine the parts' verdicts. One can settle the answer even if another is unknown."""
        if self.word == "not":
            verdict = self.parts[0].judge(cells, rates)
            return not verdict if isinstance(verdict, bool) else verdict
        settles, unknown = self.word == "or", None
        for part in self.parts:
            if (verdict := part.judge(cells, rates)) is settles:
                return settles
            if not isinstance(verdict, bool):
                unknown = unknown or verdict
        return unknown or not settles


class EachYear(NamedTuple):
    """A test that must hold in each of the last years. With one of them lacking, it never does."""

    test: "Test"
    years: int

    @property
    def word(self) -> str:
        return "each"

    @property
    def parts(self) -> tuple["Test", ...]:
        return (self.test,)

    def judge(self, cells: Cells, rates: Rates) -> bool | Unknown:
        holds = True
        for back in range(self.years):
            verdict = self.test.judge(_earlier(cells, back), rates)
            if isinstance(verdict, Unknown):
                cause = f"{verdict.cause} in one of the last {self.years} years"
                return verdict._replace(cause=cause)
            holds &= verdict
        return holds


Test = Comparison | Logic | EachYear


class Condition:
    """A parsed `where` clause. It compares values that are computed elsewhere."""

    def __init__(self, text: str) -> None:
        self.text = _formula(text)
        self._test = _compile(parse(self.text))
        self.judge = self._test.judge
        #: The metrics and formulas that it compares, as they were written, and over how many years.
        self.years: dict[str, int] = {}
        for term, years in _terms(parse(self.text)):
            self.years[term] = max(years, self.years.get(term, 1))
        self.terms = list(self.years)

    def __str__(self) -> str:
        return self.text

    def requirements(self) -> list[Comparison]:
        """The comparisons that every match must meet."""
        return list(_comparisons(self._test, within=("and",)))

    def warnings(self) -> list[str]:
        """Warn of a percentage with no sign: `revenue_growth > 20` is seldom what was meant."""
        return [
            f"{term} is compared with {bound.value}, which is {bound.value:%}. "
            f"For {bound.value} percent, write {bound.value}%."
            for term, _, bound in _comparisons(self._test, within=_CONNECTIVES)
            if isinstance(bound, Amount) and not bound.percent and abs(bound.value) > 1
            if term in METRICS and METRICS[term].unit == "percent"
        ]


def lacking(term: str, cell: Cell) -> Unknown:
    return Unknown(f"no {label(term)}", cell.reason or "", term, cell.period)


def with_public_float(formula: str) -> str:
    return re.sub(r"\bmarket_cap\b", "public_float", formula)


def _earlier(cells: Cells, years: int) -> Cells:
    return lambda term, years_back=0: cells(term, years_back + years)


def _formula(text: str) -> str:
    """The formula as the catalogue spells it, from a formula or from plain words."""
    text = re.sub(r"(?<![\d.])\d{1,3}(,\d{3})+(?!\d)", lambda n: n[0].replace(",", ""), text)
    for typed, meant in {"≥": ">=", "≤": "<=", "\u2212": "-"}.items():
        text = text.replace(typed, meant)
    text = " ".join(text.split())
    try:
        parse(text)
    except UsageError:
        from finance_crew.text.conditions import as_formula

        text = as_formula(text) or text
    return read_metric(str(parse(text)))


def _compile(node: Node) -> Test:
    match node:
        case Call("each", (condition, _)):
            return EachYear(_compile(condition), node.periods)
        case Call("and" | "or" | "not" as word, arguments):
            parts = [_compile(argument) for argument in arguments]
            # A price costs a request, which the statements may make needless.
            return Logic(word, tuple(sorted(parts, key=_needs_price)))
        case Call(sign, (left, right)) if sign in TESTS:
            if _is_constant(left):
                left, sign, right = right, MIRRORED.get(sign, sign), left
            term = read_metric(str(left))
            if _is_constant(right):
                return Comparison(term, sign, _amount(right, term))
            return Comparison(term, sign, read_metric(str(right)))
    raise UsageError(f'"{node}" is not a condition. Compare it with something: "{node} > 0".')


def _amount(node: Node, term: str) -> Amount:
    try:
        value = evaluate(node, _Constants(), Period(date.today().year))
    except Meaningless as error:
        raise UsageError(f'"{node}" cannot be computed: {error}.') from None
    amount = Amount(value.amount, value.unit.currency if value.unit else None, value.percent)
    unit = METRICS[term].unit if term in METRICS else None
    is_money = unit in ("money", "per_share")
    if unit and (
        (amount.percent and unit not in DIMENSIONLESS) or (amount.currency and not is_money)
    ):
        hint = f' For its growth, write "growth({term})".' if amount.percent else ""
        raise UsageError(f"{term} cannot be compared with {node}: their units differ.{hint}")
    return amount


class _Constants:
    """The scope of a formula that names no metric."""

    def figure(self, name: str, period: Period) -> NoReturn:
        raise Meaningless(f"it uses {name}")

    def exchange_rate(self, base: str, quote: str) -> NoReturn:
        raise Meaningless(f"it mixes {base} and {quote}")


def _is_constant(node: Node) -> bool:
    return next(names(node), None) is None


def _terms(node: Node, years: int = 1) -> Iterator[tuple[str, int]]:
    if isinstance(node, Call) and node.function == "each":
        if years > 1:
            raise UsageError(f'"{node}" is inside another each(). Write the two side by side.')
        yield from _terms(node.arguments[0], node.periods)
    elif isinstance(node, Call) and node.function in _CONNECTIVES:
        for argument in node.arguments:
            yield from _terms(argument, years)
    elif isinstance(node, Call):
        sides = (side for side in node.arguments if not _is_constant(side))
        yield from ((read_metric(str(side)), years) for side in sides)


def _comparisons(test: Test, within: tuple[str, ...]) -> Iterator[Comparison]:
    if isinstance(test, Comparison):
        yield test
    elif test.word in within:
        for part in test.parts:
            yield from _comparisons(part, within)


def _needs_price(test: Test) -> bool:
    return any(needs_price(each.term) for each in _comparisons(test, _CONNECTIVES))


def _comparable(one: str | None, other: str | None) -> bool:
    """The same unit, two pure numbers, or two amounts of money."""
    return (
        one == other
        or (one in DIMENSIONLESS and other in DIMENSIONLESS)
        or (one == _currency(one) and other == _currency(other))
    )
