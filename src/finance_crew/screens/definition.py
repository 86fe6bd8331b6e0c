"""What a screen asks for, and which companies its sectors, industries and exchanges let in."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from finance_crew.errors import UsageError, unknown
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.periods import Kind
from finance_crew.market.company_index import read_sectors
from finance_crew.market.table import Column
from finance_crew.screens.condition import Condition, Unknown, with_public_float

#: Ten minutes' worth on FMP's smallest plan that has a screener.
MAX_CALLS = 3000
MAX_TERMS = 60
#: In a watchlist, this word stands for the holdings that the user has imported.
PORTFOLIO = "portfolio"
EXCLUSIONS = ("exclude_sector", "exclude_industry", "exclude_company")
PERIODS: dict[str, Kind] = {
    **dict.fromkeys(("year", "annual", "fy", "fiscal year"), "year"),
    **dict.fromkeys(("ttm", "ltm", "trailing twelve months", "trailing 12 months"), "ttm"),
}
#: Fields that change which companies match. With one, a named screen's history is left alone.
SELECTING = {"where", "sector", "industry", "exchange", "watchlist", "period", *EXCLUSIONS}


class Order(NamedTuple):
    term: str
    descending: bool = True


@dataclass(frozen=True)
class Screen:
    """A screen. A company must pass every filter, and within one any entry will do."""

    where: Condition
    name: str | None = None
    description: str | None = None
    sector: tuple[str, ...] = ()
    industry: tuple[str, ...] = ()
    exchange: tuple[str, ...] = ()
    watchlist: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    sort: Order | None = None
    limit: int | None = None
    max_calls: int = MAX_CALLS
    schedule: str | None = None
    research: int = 0
    exclude_sector: tuple[str, ...] = ()
    exclude_industry: tuple[str, ...] = ()
    exclude_company: tuple[str, ...] = ()
    period: Kind = "year"

    def __post_init__(self) -> None:
        if len(self.terms) > MAX_TERMS:
            raise UsageError(f"A screen may use {MAX_TERMS} metrics and formulas. Leave some out.")
        if self.sector and set(self.sector) <= set(self.exclude_sector):
            raise UsageError("Every sector of the screen is also excluded. Leave one of them out.")

    @cached_property
    def terms(self) -> list[str]:
        """The metrics and formulas that are shown for each match."""
        ordered_by = [self.sort.term] if self.sort else []
        return list(dict.fromkeys([*self.where.terms, *ordered_by, *self.columns]))

    @cached_property
    def table_columns(self) -> dict[tuple[str, int], Column]:
        """The column for each term and each count of years back that it is tested for."""
        return {
            # Public float is stated once a year, so most twelve months have none.
            (term, back): Column(term, "year" if term == "public_float" else self.period, back)
            for term in self.terms
            for back in range(self.where.years.get(term, 1))
        }

    @property
    def needs_profiles(self) -> bool:
        """Whether it goes by a company's sector, industry or exchange."""
        excludes = self.exclude_sector or self.exclude_industry
        return bool(self.sector or self.industry or self.exchange or excludes)

    @property
    def fingerprint(self) -> str:
        """The same for two screens that select the same companies."""
        filters = (self.sector, self.industry, self.exchange, self.watchlist)
        text = repr((self.where.text, [sorted(entries) for entries in filters]))
        # Only where they are used, so that a screen without them keeps its history.
        text += "".join(f"{k}{sorted(getattr(self, k))}" for k in EXCLUSIONS if getattr(self, k))
        text += "ttm" * (self.period == "ttm")
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def without_prices(self) -> "Screen":
        """The screen with public float, the only market value the SEC has, for market cap."""
        return replace(
            self,
            where=Condition(with_public_float(self.where.text)),
            columns=tuple(map(with_public_float, self.columns)),
            sort=self.sort and self.sort._replace(term=with_public_float(self.sort.term)),
        )


def choose_screen(config: Path, name: str | None, given: Mapping[str, object]) -> Screen:
    """The screen that a caller means: a named one, one of `given` fields, or a mix."""
    fields = {k: read_field(k, value) for k, value in given.items() if value not in (None, [])}
    if name:
        from finance_crew.screens.saved import load_screen  # It loads pydantic and YAML.

        named = load_screen(config, name)
        return replace(named, name=None if SELECTING & fields.keys() else name, **fields)
    if "where" not in fields:
        raise UsageError('Name a screen (--list shows them), or give --where "net_margin > 20%".')
    return Screen(**fields)


def read_field(key: str, value: Any) -> Any:
    """One field of a `Screen`, from the way that a person writes it in YAML or in a flag."""
    return _READERS[key](value) if key in _READERS else value


def _entries(texts: str | Sequence[str], separator: str = "[,;]") -> tuple[str, ...]:
    texts = [texts] if isinstance(texts, str) else texts
    parts = (" ".join(part.split()) for text in texts for part in re.split(separator, text))
    if not (entries := tuple(dict.fromkeys(filter(None, parts)))) and texts:
        raise UsageError("A filter or a column is blank. Name one, or leave it out.")
    return entries


def _sectors(texts: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(s for text in _entries(texts) for s in read_sectors(text)))


def _industries(texts: str | Sequence[str]) -> tuple[str, ...]:
    return _entries(texts, ";")


def _period(text: str) -> Kind:
    if kind := PERIODS.get(" ".join(text.lower().replace("-", " ").split())):
        return kind
    raise UsageError(
        f'A screen\'s period is "year" or "ttm", not "{text[:40]}". For several years, end a '
        'condition with "in each of the last 5 years". For the past, run '
        "`finance-crew screen --as-of DATE`."
    )


def _watchlist(texts: str | Sequence[str]) -> tuple[str, ...]:
    # The comma in "Tesla, Inc." separates nothing.
    return _entries(texts, r"(?i);|,(?!\s*(?:inc|corp|ltd|llc|plc|l\.p)\b)")


def _columns(texts: str | Sequence[str]) -> tuple[str, ...]:
    # Nor does the one in "cagr(revenue, 3)", though YAML splits an unquoted list there.
    joined = texts if isinstance(texts, str) else ", ".join(texts)
    return tuple(map(read_metric, _entries(joined or [], r",(?![^()]*\))")))


def _order(text: str) -> Order:
    written = re.fullmatch(r"(?is)\s*(.*?)(?:[\s:]+(asc|desc)(?:ending)?)?\s*", text)
    assert written
    if written[1].startswith("-"):
        name = written[1].lstrip("- ")
        raise UsageError(f'Say which way to sort: "{name} desc" or "{name} asc".')
    return Order(read_metric(written[1]), (written[2] or "desc").lower() == "desc")


def _where(texts: str | Sequence[str]) -> Condition:
    parts = [Condition(text) for text in ([texts] if isinstance(texts, str) else texts)]
    return Condition(" and ".join(f"({part})" for part in parts))


_READERS: dict[str, Callable[[Any], object]] = {
    "where": _where,
    "sector": _sectors,
    "industry": _industries,
    "exchange": lambda texts: tuple(entry.upper() for entry in _entries(texts)),
    "watchlist": _watchlist,
    "columns": _columns,
    "sort": _order,
    "exclude_sector": _sectors,
    "exclude_industry": _industries,
    "exclude_company": _watchlist,
    "period": _period,
}


class Profile(NamedTuple):
    """What is known of a company. Exchanges are in capitals."""

    sector: str | None
    industry: str | None
    sic: str | None
    exchanges: Collection[str]


def admits(screen: Screen, profile: Profile) -> bool | Unknown:
    """Whether a company passes the screen's filters, or which fact is lacking to say."""
    missing = None
    if screen.exchange and not profile.exchanges:
        missing = "exchange"
    elif screen.exchange and not any(name in profile.exchanges for name in screen.exchange):
        return False
    if (screen.industry or screen.exclude_industry) and not (profile.industry or profile.sic):
        missing = "industry"
    elif not _passes(
        screen.industry, screen.exclude_industry, partial(_in_industry, profile=profile)
    ):
        return False
    if (screen.sector or screen.exclude_sector) and not profile.sector:
        missing = "sector"
    elif not _passes(screen.sector, screen.exclude_sector, lambda name: name == profile.sector):
        return False
    return Unknown(f"unknown {missing}", f"its {missing} is not known") if missing else True


def excluded_industries(screen: Screen, profiles: Iterable[Profile]) -> list[str]:
    """A note that names the industries which the screen's words left out, if they left out any."""
    found = {
        profile.industry or f"SIC code {profile.sic}"
        for profile in profiles
        if any(_in_industry(words, profile) for words in screen.exclude_industry)
    }
    return [f"The industries left out are: {'; '.join(sorted(found))}."] if found else []


def check_names(screen: Screen, profiles: Collection[Profile]) -> None:
    """Refuse a misspelt industry or exchange, which would look like a screen with no matches."""
    for words in (*screen.industry, *screen.exclude_industry):
        if not any(_in_industry(words, profile) for profile in profiles):
            known = {profile.industry.lower() for profile in profiles if profile.industry}
            raise UsageError(f"{unknown('industry', words, known)} A SIC code also works.")
    for name in screen.exchange:
        if name not in (known := {each for profile in profiles for each in profile.exchanges}):
            listed = ", ".join(sorted(known)) or "none yet: run `finance-crew data sync`"
            raise UsageError(f'No stored company is on "{name}". The exchanges are: {listed}.')


def industries_named(entries: Sequence[str], known: Iterable[str]) -> list[str]:
    """Of a source's industries, those that have the words of an entry."""
    known = list(known)
    found: list[str] = []
    for words in entries:
        if not (fitting := [name for name in known if _has_words(words, name)]):
            raise UsageError(unknown("industry", words, map(str.lower, known)))
        found += fitting
    return list(dict.fromkeys(found))


def _passes(wanted: Sequence[str], excluded: Sequence[str], fits: Callable[[str], bool]) -> bool:
    return (not wanted or any(map(fits, wanted))) and not any(map(fits, excluded))


def _in_industry(words: str, profile: Profile) -> bool:
    if words.isdigit():
        return words.lstrip("0") == (profile.sic or "").lstrip("0")
    return _has_words(words, profile.industry or "")


def _has_words(words: str, name: str) -> bool:
    """Whether a name has these words, from a word's start: `air` is not in `Dairy`."""
    return f" {_spaced(words)}" in f" {_spaced(name)}"


def _spaced(text: str) -> str:
    return " ".join("".join(c if c.isalnum() else " " for c in text.lower()).split())
