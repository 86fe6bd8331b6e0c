"""Finding the company that a name, ticker or CIK means. Doubt is an error, never a guess."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from finance_crew.errors import NoData, SourceFailure, Unavailable, UnknownCompany
from finance_crew.market.company_index import (
    TRADE_NAMES,
    UNRANKED,
    Company,
    CompanyIndex,
    name_key,
    short_name,
    ticker_key,
)
from finance_crew.market.providers import ProfileProvider
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import Sec, filing_key

#: A short name means a company this prominent, if every namesake ranks far below it.
HOUSEHOLD_RANK = 400
FAR_BELOW = 5
MAX_CANDIDATES = 6
MAX_NAME = 100
#: Last words that say a company's trade, and that people leave off its name.
_TRADES = frozenset(
    "air airlines airways lines brands communications enterprises entertainment industries "
    "international laboratories motor pharmaceuticals platforms systems technologies technology "
    "travel wholesale".split()
)


class AmbiguousCompany(UnknownCompany):
    """A name that fits several companies."""

    def __init__(self, text: str, candidates: Sequence[Company]) -> None:
        self.text = text
        self.candidates = list(candidates)
        shown = "; ".join(map(str, candidates[:MAX_CANDIDATES]))
        more = len(candidates) - MAX_CANDIDATES
        shown += f"; and {more} more" if more > 0 else ""
        super().__init__(f'"{text}" could be {shown}. Use the ticker or the full name.')


class Companies:
    """Finds companies in the local index, and asks a provider for those the SEC does not list."""

    def __init__(
        self, company_index: CompanyIndex, sec: Sec, provider: ProfileProvider | None
    ) -> None:
        self._stored = company_index
        self._sec = sec
        self._provider = provider
        self._list_failure: SourceFailure | None = None

    @cached_property
    def company_index(self) -> CompanyIndex:
        """The index, with the SEC's ticker list added if it is new."""
        try:
            if self._sec.reachable and (self._sec.listings_expired() or not self._stored.edition()):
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
        found = (
            self._by_name_or_ticker(text)
            or self._by_part_of_name(text)
            or self._from_provider(text)
        )
        if not found:
            raise self._unknown(text)
        return found

    def by_ticker(self, text: str) -> Company | None:
        if not (ticker := ticker_key(text)) or not (
            holders := self.company_index.by_ticker(ticker)
        ):
            return None
        company = _successor(holders) if _are_one_business(holders) else holders[0]
        # Share classes have their own prices. A former ticker gives way to the present one.
        return replace(company, id=ticker) if self.company_index.is_listed(ticker) else company

    def by_name(self, text: str) -> Company | None:
        """The company with this name, this former name, or a name that starts so."""
        key = name_key(text)
        key = TRADE_NAMES.get(key, key)
        named = self.company_index.named(key)
        starting = self.company_index.starting(key) or self.company_index.starting(
            key.replace(" ", "")
        )
        if named and not _outranks(starting[:1], named):
            return _choose(text, named)
        former = self.company_index.named(key, former=True)
        candidates = dict.fromkeys(sorted(named + starting + former, key=lambda c: c.rank))
        return _choose(text, list(candidates)) if candidates else None

    def by_last_name(self, text: str) -> Company | None:
        """A household name known by the end of its name, as Disney and Lilly are."""
        key = name_key(text)
        found = self.company_index.containing(key) if key else []
        ending = [
            c for c in found[:1] if name_key(c.name).endswith(key) and c.rank <= HOUSEHOLD_RANK
        ]
        return ending[0] if ending and (len(found) == 1 or _outranks(ending, found[1:])) else None

    def search(self, text: str) -> list[Company]:
        """Companies that the text may mean, the likeliest first."""
        key = name_key(text)
        found = [*filter(None, [self.by_ticker(text)]), *self.company_index.named(key)]
        found += [*self.company_index.starting(key), *self._search_provider(text)]
        return list({c.id: c for c in reversed(found or self._similar(key))}.values())[::-1]

    def complete(self, text: str) -> list[Company]:
        """What the start of a name or a ticker may become. It asks no provider."""
        if not (key := name_key(text := text[:MAX_NAME])):
            return []
        index = self.company_index
        found = [*filter(None, [self.by_ticker(text)]), *index.named(TRADE_NAMES.get(key, key))]
        found += index.completing(text, MAX_CANDIDATES)
        return list(dict.fromkeys(found or self._similar(key)))[:MAX_CANDIDATES]

    def lasting_id(self, company: Company) -> str:
        """Its ticker or, if that has passed to another company, its CIK."""
        return company.id if self.by_ticker(company.id) in (company, None) else str(company.cik)

    def described(self, company: Company) -> Company:
        """The company with its SIC code, fetched if the index lacks it."""
        if company.cik and not company.sic:
            with suppress(NoData):
                self.company_index.add_registrant(registrant := self._sec.registrant(company.cik))
                return replace(company, sic=registrant.sic, industry=registrant.industry)
        return company

    def _by_cik(self, cik: int) -> Company:
        if not self.company_index.by_cik(cik):
            self.described(Company(str(cik), "", cik))
        if company := self.company_index.by_cik(cik):
            return company
        raise UnknownCompany(f"No company with CIK {cik} is known. Check the number.")

    def _by_name_or_ticker(self, text: str) -> Company | None:
        """Read capitals as a ticker, and other text as whichever company is more prominent."""
        holder = self.by_ticker(text)
        listed = (
            holder and self.company_index.is_listed(holder.id) and holder.id == ticker_key(text)
        )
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
        found = self.company_index.containing(key) if len(key) > 3 else []
        if company := self.by_last_name(text):
            return company
        if found and not self._provider:
            raise AmbiguousCompany(text, found)
        return None

    def _from_provider(self, text: str) -> Company | None:
        found = self._search_provider(text)
        if by_symbol := [company for company in found if company.id == ticker_key(text)]:
            return by_symbol[0]
        key = name_key(text)
        by_name = {name_key(company.name): company for company in reversed(found)}
        starting = [c for name, c in reversed(by_name.items()) if name.startswith(f"{key} ")]
        if key not in by_name and len(starting) > 1:
            raise AmbiguousCompany(text, starting)
        return by_name.get(key) or next(iter(starting), None)

    def _search_provider(self, text: str) -> list[Company]:
        return self._provider.search(text) if self._provider else []

    def _similar(self, key: str) -> list[Company]:
        from rapidfuzz import fuzz, process

        near = process.extract(
            key, self.company_index.keys(), scorer=fuzz.ratio, score_cutoff=80, limit=3
        )
        return [company for name, _, _ in near for company in self.company_index.named(name)[:1]]

    def _unknown(self, text: str) -> UnknownCompany | SourceFailure:
        if self._list_failure and not self._provider:
            return self._list_failure
        if not self._provider and not self.company_index.count():
            return UnknownCompany(f'"{text}" cannot be looked up yet. {self._sec.how_to_get}')
        if similar := self._similar(name_key(text)):
            hint = f"Did you mean {' or '.join(map(str, similar))}?"
        elif "." in text and ticker_key(text) and not self._provider:
            hint = "Listings outside the US need FMP_API_KEY."
        else:
            hint = "Check the spelling, or use its ticker or CIK."
        return UnknownCompany(f'No company is known as "{text}". {hint}')


def _choose(text: str, candidates: Sequence[Company]) -> Company:
    """The one candidate that is plainly meant. Raises `AmbiguousCompany` otherwise."""
    if _are_one_business(candidates):
        return _successor(candidates)
    listed = [company for company in candidates if company.rank != UNRANKED or company.has_facts]
    if len(listed) == 1 or _outranks(candidates[:1], candidates[1:]):
        return (listed or candidates)[0]
    raise AmbiguousCompany(text, candidates)


def _outranks(one: Sequence[Company], others: Sequence[Company]) -> bool:
    """Whether the first of `one` is a household name, far more prominent than the others."""
    return (
        bool(one)
        and one[0].rank <= HOUSEHOLD_RANK
        and all(other.rank > max(one[0].rank * FAR_BELOW, HOUSEHOLD_RANK // 2) for other in others)
    )


def _are_one_business(companies: Sequence[Company]) -> bool:
    """Whether these are one company under several CIKs, as a reorganisation leaves it."""
    return len({(c.id, name_key(c.name).replace(" ", "")[:5]) for c in companies}) == 1


def _successor(companies: Sequence[Company]) -> Company:
    """Of one business's CIKs, the newest that has figures."""
    return max(companies, key=lambda company: (company.has_facts, company.cik))


def common_name(company: Company, companies: Companies, cache: Cache) -> str:
    """Its name without legal form or trade, in the letter case of its own latest stored filing."""
    words = short_name(company.name).split()
    if company.cik and (keys := cache.keys(filing_key(company.cik, ""))):
        with suppress(Unavailable):
            text = cache.stored(keys[-1], bytes)
            words = [_as_written(word, text) for word in words]
    shortest = len(words)
    while shortest > 1 and words[shortest - 1].lower() in _TRADES:
        if words[shortest - 2].endswith(("'", "\u2019")):
            break  # "Bloomin'" cannot stand alone.
        shortest -= 1
    initials = "".join(word[0] for word in words)
    if shortest > 2 and initials == company.id and company.rank <= HOUSEHOLD_RANK:
        return company.id  # AMD, UPS
    if re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]", words[0]) and not words[0].startswith("Mc"):
        shortest = 1  # A coined word, such as JPMorgan, is a name by itself.
    names = (" ".join(words[:count]) for count in range(shortest, len(words)))
    return next((name for name in names if _means(name, company, companies)), " ".join(words))


def _as_written(word: str, text: bytes) -> str:
    """The word's most frequent spelling that is neither all capitals nor without any."""
    lowered, sought = text.lower(), word.lower().encode()
    places = (found.start() for found in re.finditer(re.escape(sought), lowered))
    spellings = Counter(text[at : at + len(sought)] for at in places)
    mixed = (s for s, _ in spellings.most_common() if not (s.isupper() or s.islower()))
    return word if word.isupper() else next(mixed, word.encode()).decode()


def _means(name: str, company: Company, companies: Companies) -> bool:
    """Whether a shorter name still means this company alone, as "United" does not."""
    try:
        found = companies.by_name(name)
    except Unavailable:
        return False
    return bool(found and found.cik == company.cik)
