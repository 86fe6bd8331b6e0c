"""Coverage and accounting identities, over every company in the shared SEC data.

Run: uv run python -m benchmarks.statements
"""

import gzip
import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from benchmarks.shared_data import SHARED, imported_home
from finance_crew.errors import Unavailable
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.market.books import Books
from finance_crew.market.market import Market
from finance_crew.settings import Settings

CORE = ("revenue", "net_income", "total_assets", "operating_cash_flow")
OTHERS = (
    "operating_income eps_diluted depreciation_amortization cash current_assets "
    "current_liabilities total_liabilities equity total_debt capex"
).split()
TOLERANCE = Decimal("0.005")


@dataclass
class Tally:
    tried: int = 0
    misses: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def count(self, passed: bool, company: str, period: object) -> None:
        self.tried += 1
        if not passed:
            self.misses[company].append(str(period))

    @property
    def rate(self) -> float:
        return 1 - sum(map(len, self.misses.values())) / self.tried


def annual_reports(cik: int) -> list[date]:
    """When each annual report since 2015 was filed, read from the raw file and not by us."""
    raw = json.loads(
        gzip.decompress((SHARED / f"sec/companyfacts/CIK{cik:010d}.json.gz").read_bytes())
    )
    filed = {
        row["filed"]
        for tags in raw["facts"].values()
        for tag in tags.values()
        for rows in tag["units"].values()
        for row in rows
        if row["form"] in ("10-K", "20-F", "40-F") and row["filed"] >= "2015"
    }
    return sorted(map(date.fromisoformat, filed))


def sweep(market: Market) -> dict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for company in market.companies.directory.with_facts():
        books = market.books(company)
        ends = books.statements.ends("year")
        for filed in annual_reports(company.cik or 0):
            ended = [period for period, end in ends.items() if 0 < (filed - end).days < 365]
            year = max(ended, default=None)
            for metric in (*CORE, *OTHERS):
                found = year and _figure(books, metric, year)
                tallies[metric].count(bool(found), company.id, year or f"filed {filed}")
            if year:
                _identities(books, year, tallies)
    return tallies


def _identities(books: Books, year: Period, tallies: defaultdict[str, Tally]) -> None:
    """Only where each side is reported: a derived one would make the check pass by itself."""
    company = books.company.id
    assets, liabilities, equity, temporary = (
        _figure(books, name, year)
        for name in ("total_assets", "total_liabilities", "total_equity", "temporary_equity")
    )
    if assets and equity and liabilities and not liabilities.notes:
        claims = liabilities.value + equity.value + (temporary.value if temporary else 0)
        tallies["assets = liabilities + equity"].count(_close(claims, assets.value), company, year)
    for metric in ("revenue", "net_income", "operating_cash_flow"):
        whole = _figure(books, metric, year)
        quarters = [_figure(books, metric, year.last_quarter().back(n)) for n in range(4)]
        if whole and all(quarters):
            total = sum((quarter.value for quarter in quarters if quarter), Decimal(0))
            adds_up = _close(total, whole.value)
            tallies[f"quarters = year, {metric}"].count(adds_up, company, year)
            if not (
                whole.superseded or any(quarter and quarter.superseded for quarter in quarters)
            ):
                tallies[f"quarters = year, {metric}, never restated"].count(adds_up, company, year)


def _figure(books: Books, metric: str, period: Period) -> Figure | None:
    try:
        return books.figure(metric, period)
    except Unavailable:
        return None


def _close(one: Decimal, other: Decimal) -> bool:
    return abs(one - other) <= abs(other) * TOLERANCE


def main() -> None:
    with imported_home() as home:
        tallies = sweep(Market(Settings(home, home, offline=True)))
    for name, tally in tallies.items():
        print(f"{name}: {tally.rate:.1%} of {tally.tried}")
        if name in CORE or "never" in name or "assets =" in name:
            for company, periods in tally.misses.items():
                print(f"    {company}: {', '.join(periods)}")


if __name__ == "__main__":
    main()
