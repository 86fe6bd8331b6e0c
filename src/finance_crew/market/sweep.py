"""The market's own rules, arranged for passing over thousands of companies."""

from datetime import date

from finance_crew.market.books import Books
from finance_crew.market.directory import Company
from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.company_facts import CompanyFacts
from finance_crew.sources.sec import Sec


class Sweep(Market):
    """A market that keeps no books open, since each company's take megabytes."""

    def __init__(self, settings: Settings, as_of: date | None = None) -> None:
        super().__init__(settings, as_of)
        #: Facts that have been decoded already. Each is used once, in place of the stored ones.
        self.in_hand: dict[int, CompanyFacts] = {}
        self.sec = _Sec(settings, self.cache, self.in_hand)

    def books(self, company: Company) -> Books:
        return self.open_books(company)


class _Sec(Sec):
    def __init__(self, settings: Settings, cache: Cache, in_hand: dict[int, CompanyFacts]) -> None:
        super().__init__(settings, cache)
        self._in_hand = in_hand

    def facts(self, cik: int) -> CompanyFacts:
        return self._in_hand.pop(cik, None) or super().facts(cik)
