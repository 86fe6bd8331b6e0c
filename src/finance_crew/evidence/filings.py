"""The market as the checker asks it: figures are fetched as the claims need them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from finance_crew.errors import NoData, Unavailable
from finance_crew.evidence.claims import Name, Subject
from finance_crew.evidence.naming import Naming
from finance_crew.evidence.reading.tokens import Lexicon
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Kind, Period
from finance_crew.language.times import DAYS_OFF, When
from finance_crew.language.words import Mention
from finance_crew.market.books import Books
from finance_crew.market.market import Market
from finance_crew.market.names import short_name


class Filings:
    """The `Records` of anyone's text."""

    def __init__(self, market: Market) -> None:
        self._market = market
        self._naming = Naming(market.companies)

    def lexicon(self) -> Lexicon:
        return Lexicon(self._find_companies)

    def find(self, subject: Subject) -> list[Figure]:
        name, measure = subject.company, subject.measure
        assert measure
        if not name:
            raise NoData("it does not say which company")
        if not name.id:
            raise NoData(f'no one company is known as "{name.text}"')
        if measure.function:
            return []  # It is derived from the levels, so that their restatements count.
        if not set(measure.metric.split(" / ")) <= METRICS.keys():
            raise NoData(f'no figure is held for "{measure}"')
        books = self._market.books(self._naming.met[name.id])
        found, errors = [], []
        for period in _periods(subject.when, books):
            try:
                found.append(books.figure(measure.metric, subject.when.shifted(period)))
            except Unavailable as error:
                errors.append(error)
        if errors and not found:
            raise errors[0]
        return found

    def cited(self, id: str) -> Figure:
        raise NoData(f"{{{id}}} cites evidence that is not at hand")

    def rivals(self, subject: Subject) -> Sequence[Subject]:
        return []

    def name(self, company: str) -> str:
        return short_name(self._naming.met[company].name)

    def _find_companies(self, text: str) -> Iterator[Mention[Name]]:
        for found in self._naming.mentions(text):
            yield Mention(found.start, found.end, Name(found.value.id, self.name(found.value.id)))


def _periods(when: When, books: Books) -> list[Period]:
    """The periods that the words can mean, the likeliest last."""
    if when.period:
        return [when.period]
    if not when.days:
        latest = books.statements.latest(when.kind or "year")
        return [latest.back((latest.quarter - (when.quarter or latest.quarter)) % 4)]
    first, last = when.days[0] - timedelta(DAYS_OFF), when.days[1] + timedelta(DAYS_OFF)
    kinds: list[Kind] = [when.kind] if when.kind else ["quarter", "year"]
    found: list[Period] = []
    for kind in kinds:
        with suppress(NoData):
            ends = books.statements.ends(kind).items()
            found += [replace(p, kind=kind) for p, end in ends if first <= end <= last]
    if not found:
        raise NoData(f"no {when.kind or 'period'} that is at hand ended then ({when})")
    return found
