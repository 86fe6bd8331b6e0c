"""A company's XBRL facts, cut down to its financial reports and its own currency."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from finance_crew.sources.company_facts import CompanyFacts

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
    """With `as_of`, what was filed later does not exist."""

    def __init__(self, file: CompanyFacts, as_of: date | None = None) -> None:
        self._file = file
        self._cutoff = as_of or date.max
        anchors = {tag: self._read(tag) for tag in ANCHORS}
        # A translation "for convenience" covers one year, so the real currency has more facts.
        units: defaultdict[Filing, Counter[str]] = defaultdict(Counter)
        for fact in chain(*anchors.values()):
            units[fact.filing][fact.unit] += 1
        self._currencies = {filing: count.most_common(1)[0][0] for filing, count in units.items()}
        self._by_tag = {tag: self._in_own_currency(facts) for tag, facts in anchors.items()}

    def tagged(self, tag: str) -> list[Fact]:
        if tag not in self._by_tag:
            self._by_tag[tag] = self._in_own_currency(self._read(tag))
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

    def _read(self, tag: str) -> list[Fact]:
        return [
            Fact(
                tag,
                Span(row.start, row.end),
                row.val,
                unit.replace("/shares", "/share"),
                Filing(row.filed, row.accn, row.form),
                row.fy,
            )
            for taxonomy in TAXONOMIES
            for unit, rows in self._file.units(taxonomy, tag).items()
            for row in rows
            if row.form in FORMS and row.filed <= self._cutoff
        ]

    def _in_own_currency(self, facts: list[Fact]) -> list[Fact]:
        return [
            fact
            for fact in facts
            if fact.unit.startswith(self._currencies.get(fact.filing, ""))
            or fact.unit == "shares"
            or fact.tag == "EntityPublicFloat"
        ]


def _nearly(one: Span, other: Span) -> bool:
    # Never for balances: the day after a year's end holds figures under new accounting rules.
    if one.start is None or other.start is None or abs((one.end - other.end).days) > SLACK:
        return False
    return abs((one.start - other.start).days) <= SLACK
