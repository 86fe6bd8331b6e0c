"""What a screen asks for."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from finance_crew.errors import UsageError
from finance_crew.finance.catalogue import read_metric
from finance_crew.market.sectors import read_sectors
from finance_crew.screens.condition import Condition, with_public_float

#: Ten minutes' worth on FMP's smallest plan that has a screener.
MAX_CALLS = 3000
#: Each is one join in the market table, and SQLite allows 64.
MAX_TERMS = 60


class Order(NamedTuple):
    term: str
    descending: bool = True


#: In a watchlist, this word stands for the holdings that the user has imported.
PORTFOLIO = "portfolio"


@dataclass(frozen=True)
class Screen:
    """Within a filter any entry will do, and a company must pass every filter."""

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

    def __post_init__(self) -> None:
        if len(self.terms) > MAX_TERMS:
            raise UsageError(f"A screen may use {MAX_TERMS} metrics and formulas. Leave some out.")

    @cached_property
    def terms(self) -> list[str]:
        """The metrics and formulas that are shown for each match."""
        ordered_by = [self.sort.term] if self.sort else []
        return list(dict.fromkeys([*self.where.terms, *ordered_by, *self.columns]))

    @property
    def needs_profiles(self) -> bool:
        """Whether it goes by a company's sector, industry or exchange."""
        return bool(self.sector or self.industry or self.exchange)

    @property
    def fingerprint(self) -> str:
        """The same for two screens that select the same companies."""
        filters = (self.sector, self.industry, self.exchange, self.watchlist)
        text = repr((self.where.text, [sorted(entries) for entries in filters]))
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def without_prices(self) -> "Screen":
        """Public float is the only market value that the SEC publishes."""
        return replace(
            self,
            where=Condition(with_public_float(self.where.text)),
            columns=tuple(map(with_public_float, self.columns)),
            sort=self.sort and self.sort._replace(term=with_public_float(self.sort.term)),
        )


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
    "industry": lambda texts: _entries(texts, ";"),
    "exchange": lambda texts: tuple(entry.upper() for entry in _entries(texts)),
    "watchlist": _watchlist,
    "columns": _columns,
    "sort": _order,
}
