"""From what a person typed to one company, or to the candidates. Never to a guess."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from finance_crew.errors import NoData, SourceFailure, UnknownCompany
from finance_crew.market.directory import UNRANKED, Company, Directory
from finance_crew.market.names import TRADE_NAMES, name_key, ticker_key
from finance_crew.sources.fmp import Fmp
from finance_crew.sources.sec import Sec

#: A short name means a company this prominent, if every namesake ranks far below it.
HOUSEHOLD_RANK = 400
FAR_BELOW = 5
MAX_CANDIDATES = 6
MAX_NAME = 100
#: US exchanges come first, and venues for shares whose home is elsewhere last.
EXCHANGE_ORDER = {
    **dict.fromkeys("NYSE NASDAQ AMEX".split(), -1),
    **dict.fromkeys("OTC FSX STU MUN DUS BER HAM MEX IOB NEO BUE".split(), 1),
}


class AmbiguousCompany(UnknownCompany):
    def __init__(self, text: str, candidates: Sequence[Company]) -> None:
        self.text = text
        self.candidates = list(candidates)
        shown = "; ".join(map(str, candidates[:MAX_CANDIDATES]))
        more = len(candidates) - MAX_CANDIDATES
        shown += f"; and {more} more" if more > 0 else ""
        super().__init__(f'"{text}" could be {shown}. Use the ticker or the full name.')


class Companies:
    """Looks in the local directory first, and asks FMP for what the SEC does not list."""

    def __init__(self, directory: Directory, sec: Sec, fmp: Fmp | None) -> None:
        self._stored = directory
        self._sec = sec
        self._fmp = fmp
        self._list_failure: SourceFailure | None = None

    @cached_property
    def directory(self) -> Directory:
        """The directory, with the SEC's ticker list added if it is new."""
        try:
            if self._sec.reachable and self._sec.listings_expired():
                self._stored.add_listings(self._sec.listings())
        except SourceFailure as failure:
            self._list_failure = failure
        except NoData:
            pass
        return self._stored

    def resolve(self, text: str) -> Company:
        """Read a name, a ticker or a CIK. Raises `UnknownCompany` with what it might have been."""
        text = text.strip()
        if not 0 < len(text) <= MAX_NAME:
            raise UnknownCompany(f"A company is a name or ticker of 1 to {MAX_NAME} characters.")
        if cik := re.fullmatch(r"(?:CIK\W*)?(\d{1,10})", text, re.IGNORECASE | re.ASCII):
            return self._by_cik(int(cik[1]))
        written = re.fullmatch(r".+\((?:\w+: ?)?([^()]+)\)", text)
        if written and (company := self.by_ticker(written[1])):
            return company
        found = self._by_name_or_ticker(text) or self._by_part_of_name(text) or self._from_fmp(text)
        if not found:
            raise self._unknown(text)
        return found

    def by_ticker(self, text: str) -> Company | None:
        if not (ticker := ticker_key(text)) or not (holders := self.directory.by_ticker(ticker)):
            return None
        company = _continuing(holders) if _one_business(holders) else holders[0]
        # Share classes have their own prices. A former ticker gives way to the present one.
        return replace(company, id=ticker) if self.directory.is_listed(ticker) else company

    def by_name(self, text: str) -> Company | None:
        """The company with this name, this former name, or a name that starts so."""
        key = name_key(text)
        key = TRADE_NAMES.get(key, key)
        named = self.directory.named(key)
        starting = self.directory.starting(key) or self.directory.starting(key.replace(" ", ""))
        if named and not _outranks(starting[:1], named):
            return _one_of(text, named)
        former = self.directory.named(key, former=True)
        candidates = dict.fromkeys(sorted(named + starting + former, key=lambda c: c.rank))
        return _one_of(text, list(candidates)) if candidates else None

    def by_last_name(self, text: str) -> Company | None:
        """A household name known by the end of its name, as Disney and Lilly are."""
        key = name_key(text)
        found = self.directory.containing(key) if key else []
        ending = [
            c for c in found[:1] if name_key(c.name).endswith(key) and c.rank <= HOUSEHOLD_RANK
        ]
        return ending[0] if ending and (len(found) == 1 or _outranks(ending, found[1:])) else None

    def search(self, text: str) -> list[Company]:
        """Companies that the text may mean, the likeliest first."""
        key = name_key(text)
        found = [*filter(None, [self.by_ticker(text)]), *self.directory.named(key)]
        found += [*self.directory.starting(key), *self._search_fmp(text)]
        return list({c.id: c for c in reversed(found or self._similar(key))}.values())[::-1]

    def described(self, company: Company) -> Company:
        """The company with its SIC code, fetched if the directory lacks it."""
        if company.cik and not company.sic:
            with suppress(NoData):
                self.directory.add_registrant(registrant := self._sec.registrant(company.cik))
                return replace(company, sic=registrant.sic, industry=registrant.industry)
        return company

    def _by_cik(self, cik: int) -> Company:
        if not self.directory.by_cik(cik):
            self.described(Company(str(cik), "", cik))
        if company := self.directory.by_cik(cik):
            return company
        raise UnknownCompany(f"No company with CIK {cik} is known. Check the number.")

    def _by_name_or_ticker(self, text: str) -> Company | None:
        """Capitals make it a ticker. Otherwise the more prominent reading wins."""
        holder = self.by_ticker(text)
        listed = holder and self.directory.is_listed(holder.id) and holder.id == ticker_key(text)
        if holder and (text.startswith("$") or (text.isupper() and listed)):
            return holder
        try:
            named = self.by_name(text)
        except AmbiguousCompany as error:
            # "low" starts several small companies' names, and is Lowe's ticker.
            if holder and _outranks([holder], error.candidates):
                return holder
            raise
        return min(filter(None, (named, holder)), key=lambda company: company.rank, default=None)

    def _by_part_of_name(self, text: str) -> Company | None:
        key = name_key(text)
        found = self.directory.containing(key) if len(key) > 3 else []
        if company := self.by_last_name(text):
            return company
        if found and not self._fmp:
            raise AmbiguousCompany(text, found)
        return None

    def _from_fmp(self, text: str) -> Company | None:
        found = self._search_fmp(text)
        if by_symbol := [company for company in found if company.id == ticker_key(text)]:
            return by_symbol[0]
        key = name_key(text)
        by_name = {name_key(company.name): company for company in reversed(found)}
        starting = [c for name, c in reversed(by_name.items()) if name.startswith(f"{key} ")]
        if key not in by_name and len(starting) > 1:
            raise AmbiguousCompany(text, starting)
        return by_name.get(key) or next(iter(starting), None)

    def _search_fmp(self, text: str) -> list[Company]:
        if not self._fmp:
            return []
        ticker = ticker_key(text)
        rows = []
        with suppress(NoData):
            if ticker:
                rows = self._fmp.rows("search-symbol", query=ticker, limit=20)
        with suppress(NoData):
            if not any(row.text("symbol") == ticker for row in rows):
                rows = self._fmp.rows("search-name", query=text, limit=50) + rows
        with suppress(NoData):
            if ticker and not rows:
                rows = self._fmp.rows("profile", symbol=ticker)
        # FMP puts Frankfurt first for "Apple".
        rows.sort(key=lambda row: EXCHANGE_ORDER.get(row.text("exchange") or "", 0))
        return [
            Company(symbol, row.text("name") or row.text("companyName") or symbol)
            for row in rows
            if (symbol := row.text("symbol"))
        ]

    def _similar(self, key: str) -> list[Company]:
        from rapidfuzz import fuzz, process

        near = process.extract(
            key, self.directory.keys(), scorer=fuzz.ratio, score_cutoff=80, limit=3
        )
        return [company for name, _, _ in near for company in self.directory.named(name)[:1]]

    def _unknown(self, text: str) -> UnknownCompany | SourceFailure:
        if self._list_failure and not self._fmp:
            return self._list_failure
        if not self._fmp and not self.directory.count():
            return UnknownCompany(f'"{text}" cannot be looked up yet. {self._sec.how_to_get}')
        if similar := self._similar(name_key(text)):
            hint = f"Did you mean {' or '.join(map(str, similar))}?"
        elif "." in text and ticker_key(text) and not self._fmp:
            hint = "Listings outside the US need FMP_API_KEY."
        else:
            hint = "Check the spelling, or use its ticker or CIK."
        return UnknownCompany(f'No company is known as "{text}". {hint}')


def _one_of(text: str, candidates: Sequence[Company]) -> Company:
    if _one_business(candidates):
        return _continuing(candidates)
    listed = [company for company in candidates if company.rank != UNRANKED or company.has_facts]
    if len(listed) == 1 or _outranks(candidates[:1], candidates[1:]):
        return (listed or candidates)[0]
    raise AmbiguousCompany(text, candidates)


def _outranks(one: Sequence[Company], others: Sequence[Company]) -> bool:
    return (
        bool(one)
        and one[0].rank <= HOUSEHOLD_RANK
        and all(other.rank > max(one[0].rank * FAR_BELOW, HOUSEHOLD_RANK // 2) for other in others)
    )


def _one_business(companies: Sequence[Company]) -> bool:
    """A reorganised company keeps its ticker and most of its name, and gets a new CIK."""
    return len({(c.id, name_key(c.name).replace(" ", "")[:5]) for c in companies}) == 1


def _continuing(companies: Sequence[Company]) -> Company:
    """Of one business's CIKs, the newest that has figures."""
    return max(companies, key=lambda company: (company.has_facts, company.cik))
