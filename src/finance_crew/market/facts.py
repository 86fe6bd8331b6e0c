"""A company's XBRL facts, cut down to its financial reports and its own currency."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from finance_crew.finance.figures import exact

ANNUAL_FORMS = {f"{form}{end}" for form in ("10-K", "10-KT", "20-F", "40-F") for end in ("", "/A")}
# Proxy statements and 8-Ks repeat figures too, sometimes rounded or at the wrong scale.
FORMS = ANNUAL_FORMS | {f"{form}{end}" for form in ("10-Q", "10-QT", "6-K") for end in ("", "/A")}
TAXONOMIES = ("us-gaap", "ifrs-full", "dei")

#: Tags that nearly every report has, from which its periods and currency are read.
ANCHORS = (
    "NetIncomeLoss",
    "ProfitLoss",
    "NetIncomeLossAvailableToCommonStockholdersBasic",
    "NetCashProvidedByUsedInOperatingActivities",
    "CashFlowsFromUsedInOperatingActivities",
    "IncomeTaxExpenseBenefit",
    "Revenues",
)
#: How many days apart two filings may put the same period's start or end.
SLACK = 7


class Span(NamedTuple):
    """A stretch of days, or with no start, the moment of a balance sheet."""

    start: date | None
    end: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days if self.start else 0


class Filing(NamedTuple):
    """Sorts by date."""

    filed: date
    accession: str
    form: str


class Fact(NamedTuple):
    tag: str
    span: Span
    value: Decimal
    unit: str
    filing: Filing
    #: The `fy` field, which describes the filing and not the fact.
    filing_year: int | None


class Facts:
    """Tags are read on first use: a file has hundreds, and a question needs a few."""

    def __init__(self, taxonomies: dict[str, Any], as_of: date | None = None) -> None:
        self._taxonomies = [taxonomies.get(name) or {} for name in TAXONOMIES]
        self._cutoff = (as_of or date.max).isoformat()
        self._by_tag: dict[str, list[Fact]] = {}
        # A translation "for convenience" covers one year, so the real currency has more facts.
        units: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for tag in ANCHORS:
            for unit, row in self._rows(tag):
                units[row["accn"]][unit] += 1
        self._currencies = {accn: count.most_common(1)[0][0] for accn, count in units.items()}

    def tagged(self, tag: str) -> list[Fact]:
        if tag not in self._by_tag:
            self._by_tag[tag] = [
                _fact(tag, unit, row)
                for unit, row in self._rows(tag)
                if unit == "shares"
                or tag == "EntityPublicFloat"
                or unit.startswith(self._currencies.get(row["accn"], ""))
            ]
        return self._by_tag[tag]

    def by_filing(self, tags: Iterable[str], span: Span) -> dict[Filing, dict[str, Fact]]:
        """What each filing says of one span, oldest filing first."""
        found: defaultdict[Filing, dict[str, Fact]] = defaultdict(dict)
        for tag in tags:
            for fact in self.tagged(tag):
                if fact.span == span:
                    found[fact.filing][tag] = fact
                elif _nearly(fact.span, span):
                    found[fact.filing].setdefault(tag, fact)
        return dict(sorted(found.items()))

    def _rows(self, tag: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for taxonomy in self._taxonomies:
            for unit, rows in taxonomy.get(tag, {}).get("units", {}).items():
                for row in rows:
                    if row["form"] in FORMS and row["filed"] <= self._cutoff:
                        yield unit, row


def _fact(tag: str, unit: str, row: dict[str, Any]) -> Fact:
    start = date.fromisoformat(row["start"]) if "start" in row else None
    return Fact(
        tag,
        Span(start, date.fromisoformat(row["end"])),
        exact(row["val"]),
        unit.replace("/shares", "/share"),
        Filing(date.fromisoformat(row["filed"]), row["accn"], row["form"]),
        row.get("fy"),
    )


def _nearly(one: Span, other: Span) -> bool:
    # Never for balances: the day after a year's end holds figures under new accounting rules.
    if one.start is None or other.start is None or abs((one.end - other.end).days) > SLACK:
        return False
    return abs((one.start - other.start).days) <= SLACK
