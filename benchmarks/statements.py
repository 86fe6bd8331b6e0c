"""Whether statements and line items are right, and how many are found, in the shared SEC data.

Run: uv run python -m benchmarks.statements [correctness | coverage]
"""

import gzip
import json
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from benchmarks.shared_data import SHARED, imported_home
from finance_crew.errors import Unavailable
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.filed_statements import Report
from finance_crew.market.financials import Financials
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.market.statement_tables import Line, Statement
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache

CORE = ("revenue", "net_income", "total_assets", "operating_cash_flow")
OTHERS = (
    "operating_income eps_diluted depreciation_amortization cash current_assets "
    "current_liabilities total_liabilities equity total_debt capex"
).split()
TOLERANCE = Decimal("0.005")

#: Filings that were not read while the rules were written.
HELD_OUT = (
    "ATO_10-K GM_10-K JBLU_10-K_2023 JNJ_10-K NFLX_10-Q TSLA_10-Q XOM_10-Q TSBK_10-K wmt-20250131"
).split()
#: What should add up is decided by label and tag, and not by the arithmetic under test.
TOTAL_LABEL = re.compile(r"(?i)total\b|net cash (provided|used|from)")
TOTAL_TAG = re.compile(
    r"(GrossProfit|OperatingIncomeLoss|NetIncomeLoss|ProfitLoss|Assets(Current)?"
    r"|Liabilities(Current|AndStockholdersEquity)?|StockholdersEquity\w*|ComprehensiveIncomeNetOfTax"
    r"|IncomeLossFromContinuingOperationsBeforeIncomeTaxes\w*|\w+PeriodIncreaseDecrease\w*"
    r"|NetCashProvidedByUsedIn(Operating|Investing|Financing)Activities(ContinuingOperations)?)"
)
#: The filing's own line for a catalogue item: the total, or else the first, with such a label.
#: The patterns are model-labelled, and use no tag, since the choice of tag is under test.
OWN_LINES = {
    "income": {
        "revenue": r"(total )?(net |operating )?(revenues?|sales)( and revenue| to customers)?",
        "cost_of_revenue": r"(total )?cost of (revenues?|sales|products sold)",
        "gross_profit": r"gross (profit|margin)",
        "research_development": r"research and development( expenses?)?",
        "operating_income": r"operating (income|loss|earnings)|income from operations",
        "pretax_income": r"(income|earnings|loss) .*before .*tax(es| expense)?( and equity .*)?",
        "income_tax": r"(provision for|benefit from) .*taxes.*"
        r"|income tax(es| expense| provision| benefit)",
        "eps_diluted": r"diluted|diluted (earnings|net income) per .*share.*",
    },
    "balance": {
        "cash": r"cash and (cash )?equivalents",
        "accounts_receivable": r"(accounts receivable|receivables)(, .*)?",
        "inventory": r"inventor(y|ies)(, .*)?",
        "current_assets": r"total current assets",
        "goodwill": r"goodwill",
        "total_assets": r"total assets",
        "accounts_payable": r"accounts payable",
        "current_liabilities": r"total current liabilities",
        "total_liabilities": r"total liabilities",
        "equity": r"total (?!liabilities).*(share|stock)holders. equity",
    },
    "cash_flow": {
        "operating_cash_flow": r"(net )?cash .*(operating activities|operations)",
        "investing_cash_flow": r"(net )?cash .*investing activities",
        "financing_cash_flow": r"(net )?cash .*financing activities",
        "capex": r"capital (expenditures|spending)"
        r"|(purchases?|payments|additions|acquisitions) .*property.*",
        "stock_based_compensation": r"(stock|share)-based compensation( expense)?",
        "dividends_paid": r"(cash )?dividends paid|payments for dividends.*",
    },
}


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
    for company in market.companies.company_index.with_facts():
        financials = market.financials(company)
        ends = financials.statements.ends("year")
        for filed in annual_reports(company.cik or 0):
            ended = [period for period, end in ends.items() if 0 < (filed - end).days < 365]
            year = max(ended, default=None)
            for metric in (*CORE, *OTHERS):
                found = year and _figure(financials, metric, year)
                tallies[metric].count(bool(found), company.id, year or f"filed {filed}")
            if year:
                _identities(financials, year, tallies)
    return tallies


def _identities(financials: Financials, year: Period, tallies: defaultdict[str, Tally]) -> None:
    """Only where each side is reported: a derived one would make the check pass by itself."""
    company = financials.company.id
    assets, liabilities, equity, temporary = (
        _figure(financials, name, year)
        for name in ("total_assets", "total_liabilities", "total_equity", "temporary_equity")
    )
    if assets and equity and liabilities and not liabilities.notes:
        claims = liabilities.value + equity.value + (temporary.value if temporary else 0)
        tallies["assets = liabilities + equity"].count(_close(claims, assets.value), company, year)
    for metric in ("revenue", "net_income", "operating_cash_flow"):
        whole = _figure(financials, metric, year)
        quarters = [_figure(financials, metric, year.last_quarter().back(n)) for n in range(4)]
        if whole and all(quarters):
            total = sum((quarter.value for quarter in quarters if quarter), Decimal(0))
            adds_up = _close(total, whole.value)
            tallies[f"quarters = year, {metric}"].count(adds_up, company, year)
            if not (
                whole.superseded or any(quarter and quarter.superseded for quarter in quarters)
            ):
                tallies[f"quarters = year, {metric}, never restated"].count(adds_up, company, year)


def _figure(financials: Financials, metric: str, period: Period) -> Figure | None:
    try:
        return financials.figure(metric, period)
    except Unavailable:
        return None


def _close(one: Decimal, other: Decimal) -> bool:
    return abs(one - other) <= abs(other) * TOLERANCE


def filed_reports() -> dict[str, Report]:
    """Every shared filing by its file's name, each read from a home that holds nothing else."""
    reports = {}
    for path in sorted(SHARED.glob("sec*/filings/*.htm.gz")):
        with imported_home(str(path)) as home:
            market = Market(Settings(home, home, offline=True))
            cik = market.cache.keys("sec/filing/")[0].split("/")[2]
            [reports[path.name]] = market.reports(market.companies.resolve(cik)).stored()
    return reports


def correctness(reports: dict[str, Report], facts_home: Path) -> dict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for name, report in reports.items():
        group = "held out" if name.startswith(tuple(HELD_OUT)) else "tuned"
        for kind in OWN_LINES:
            tallies[f"statements found, {group}"].count(bool(report.statement(kind)), name, kind)
        for statement in report.statements:
            for line in _subtotals(statement):
                tally = tallies[f"subtotals that add up, {group}"]
                tally.count(_adds_up(line, statement), name, line.label)
        for metric, printed, figure in _line_items(report, facts_home):
            tallies[f"line items found, {group}"].count(bool(figure), name, metric)
            if figure:
                is_equal = abs(figure.value) == abs(printed)
                miss = f"{metric} {figure.value:,f} against {printed:,f}"
                tallies[f"line items equal to the filing's, {group}"].count(is_equal, name, miss)
    return dict(sorted(tallies.items()))


def _subtotals(statement: Statement) -> list[Line]:
    """Its first line sums nothing, nor does the profit with which the cash flows start."""
    lines = [line for line in statement.lines if line.fact][1:]
    return [
        line
        for line in lines
        if TOTAL_LABEL.match(line.label) or TOTAL_TAG.fullmatch(line.tag)
        if statement.kind == "income" or line.tag not in ("NetIncomeLoss", "ProfitLoss")
    ]


def _adds_up(line: Line, statement: Statement) -> bool:
    """Redo the sum in every column. Each amount may be off by half of its last digit."""
    for column, total in enumerate(line.facts):
        parts = [(statement.lines[number].facts[column], sign) for number, sign in line.parts]
        ours = sum(sign * fact.printed for fact, sign in parts if fact)
        if total and abs(ours - total.printed) > total.step * (len(parts) + 1) / 2:
            return False
    return bool(line.parts)


def _line_items(report: Report, facts_home: Path) -> Iterator[tuple[str, Decimal, Figure | None]]:
    """Each item that the filing prints, and what company facts gave a month after its signing."""
    day = report.filing.signed + timedelta(days=30)
    market = Market(Settings(facts_home, facts_home, offline=True), day)
    company = market.companies.company_index.by_cik(report.filing.cik)
    if not company or not company.has_facts:
        return
    for kind, patterns in OWN_LINES.items():
        lines = report.lines(kind, report.period)
        for metric, pattern in patterns.items():
            own = [f for line, f in lines if re.fullmatch(pattern, _bare(line.label))]
            own.sort(key=lambda fact: not TOTAL_LABEL.match(fact.row))
            if own := [fact for fact in own if not fact.dimensions and fact.unit != "shares"]:
                figure = _figure(market.financials(company), metric, report.period)
                yield metric, own[0].printed, figure


def _bare(label: str) -> str:
    return " ".join(re.sub(r"/?\(.*?\)/?", " ", label.lower()).split())


def print_correctness() -> None:
    reports = filed_reports()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for cik in {report.filing.cik for report in reports.values()}:
            for path in SHARED.glob(f"sec*/*/CIK{cik:010d}.json.gz"):
                Importer(Cache(home), CompanyIndex(home)).load(path)
        tallies = correctness(reports, home)
    for name, tally in tallies.items():
        print(f"{name}: {tally.rate:.1%} of {tally.tried}")
        for filing, misses in tally.misses.items():
            print(f"    {filing}: {'; '.join(misses)}")


def print_coverage() -> None:
    with imported_home() as home:
        tallies = sweep(Market(Settings(home, home, offline=True)))
    for name, tally in tallies.items():
        print(f"{name}: {tally.rate:.1%} of {tally.tried}")
        if name in CORE or "never" in name or "assets =" in name:
            for company, periods in tally.misses.items():
                print(f"    {company}: {', '.join(periods)}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("correctness", "coverage"):
        {"correctness": print_correctness, "coverage": print_coverage}[part]()
