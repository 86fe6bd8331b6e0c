"""What one filing tags for one period, and the sums that can be read from it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import combinations

from finance_crew.finance.catalogue import METRICS, Tier, tier
from finance_crew.market.facts import Fact, Facts, Filing, Span

ZERO = Decimal(0)
#: Tags as the catalogue writes them, `A | B + C`, or as it has read them.
Tags = str | Tier


@dataclass(frozen=True, slots=True)
class Reading:
    """Facts of one filing that add up to a line item, each with its sign. False if empty."""

    terms: tuple[tuple[int, Fact], ...] = ()
    note: str | None = None

    @classmethod
    def of(cls, fact: Fact, note: str | None = None) -> "Reading":
        return cls(((1, fact),), note)

    @property
    def value(self) -> Decimal:
        return sum((sign * fact.value for sign, fact in self.terms), ZERO)

    @property
    def tag(self) -> str:
        """The tag of the first fact."""
        return self.terms[0][1].tag

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Reading") -> "Reading":
        return Reading(self.terms + other.terms, self.note or other.note)

    def __neg__(self) -> "Reading":
        return Reading(tuple((-sign, fact) for sign, fact in self.terms), self.note)

    def __sub__(self, other: "Reading") -> "Reading":
        return self + -other

    def __abs__(self) -> "Reading":
        return -self if self.value < 0 else self

    def noted(self, note: str | None) -> "Reading":
        return replace(self, note=note)

    def equals(self, other: "Reading") -> bool:
        """Whether two sums are the same, but for the rounding of their lines."""
        if not (self and other):
            return False
        values = [fact.value for _, fact in self.terms + other.terms]
        unit = next((u for u in (10**6, 10**5, 10**3) if all(v % u == 0 for v in values)), 1)
        return abs(self.value - other.value) <= unit * ((len(values) - 1) // 2)


NOTHING = Reading()


class Page:
    """What one filing tags for one span of days. A tag is looked up only when it is asked for."""

    def __init__(self, facts: Facts, filing: Filing, span: Span) -> None:
        self.filing = filing
        self._facts = facts
        self._span = span

    def all(self, tags: Tags) -> Iterator[Reading]:
        """Each of the choices whose tags are all there."""
        choices = _parsed(tags) if isinstance(tags, str) else tags
        for recipe in choices.recipes:
            terms = []
            for sign, tag in recipe:
                if not (fact := self._facts.stated(tag, self._span).get(self.filing)):
                    break
                terms.append((sign, fact))
            else:
                yield Reading(tuple(terms), choices.note)

    def first(self, tags: Tags) -> Reading:
        return next(self.all(tags), NOTHING)

    def largest(self, tags: Tags) -> Reading:
        """Of several tags for one thing, the smaller ones are parts of it."""
        return largest(self.all(tags))

    def each(self, kinds: Iterable[Tags]) -> list[Reading]:
        """The first choice for each kind of line, where it is there and is not zero."""
        return [reading for kind in kinds if (reading := self.first(kind)).value]

    def line(self, metric: str) -> Reading:
        """A line item as the catalogue's tags give it, unproven."""
        return next(filter(None, map(self.largest, METRICS[metric].sec)), NOTHING)


def largest(readings: Iterable[Reading]) -> Reading:
    return max(filter(None, readings), key=lambda reading: reading.value, default=NOTHING)


def total(readings: Iterable[Reading]) -> Reading:
    return sum(readings, NOTHING)


def sums_of(readings: list[Reading], most: int) -> Iterator[Reading]:
    """The sums of none, one, and up to `most` of some lines, the shortest first."""
    for count in range(most + 1):
        yield from map(total, combinations(readings, count))


def tags_of(*choices: Tags) -> list[str]:
    tiers = (_parsed(tags) if isinstance(tags, str) else tags for tags in choices)
    return list(dict.fromkeys(tag for t in tiers for recipe in t.recipes for _, tag in recipe))


def is_round(value: Decimal) -> bool:
    """Whether an amount looks like "$5.5 billion" in a sentence, not a line of a statement."""
    return value != 0 and value % 10**8 == 0 and len(value.normalize().as_tuple().digits) <= 3


_parsed = cache(tier)
