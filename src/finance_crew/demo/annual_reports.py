"""The fictional companies' annual reports, printed from their facts, for the workspace to open."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import chain
from pathlib import Path

from jinja2 import Template

from finance_crew.sources.sec import CompanyFacts, Profile

Amounts = dict[str, Decimal]
#: Lines that company facts lack, each as one tag less others, so that the statements add up.
REMAINDERS = {
    "CostsAndExpenses": "Revenues OperatingIncomeLoss",
    "InterestAndTaxes": "OperatingIncomeLoss NetIncomeLoss",
    "OtherAssetsCurrent": "AssetsCurrent CashAndCashEquivalentsAtCarryingValue",
    "OtherAssetsNoncurrent": "Assets AssetsCurrent",
    "OtherLiabilitiesCurrent": "LiabilitiesCurrent LongTermDebtCurrent",
    "OtherLiabilitiesNoncurrent": "Assets LiabilitiesCurrent LongTermDebtNoncurrent "
    "StockholdersEquity",
    "LiabilitiesAndStockholdersEquity": "Assets",
    "NoncashItems": "NetCashProvidedByUsedInOperatingActivities NetIncomeLoss",
    "NetCashProvidedByUsedInInvestingActivities": "Nothing "
    "PaymentsToAcquirePropertyPlantAndEquipment",
}


def annual_reports(market: Path) -> Iterator[tuple[int, date, bytes]]:
    """Each company's CIK, the end of each of its years, and that year's 10-K in inline XBRL."""
    text = Path(__file__).with_name("annual_report.xhtml").read_text("utf-8")
    template = Template(text, autoescape=True, trim_blocks=True)
    for path in sorted(market.glob("companyfacts/*.json")):
        facts = CompanyFacts.read(path.read_bytes())
        company = Profile.read((market / "submissions" / path.name).read_bytes()).registrant()
        years = _by_year(facts)
        floats = facts.units("dei", "EntityPublicFloat")["USD"]
        for year in years:
            written = market / f"{company.tickers[0].lower()}-{year}1231.htm"
            report = template.render(
                company=company,
                years={each: years[each] for each in sorted(years, reverse=True) if each <= year},
                public_float=next((row for row in floats if row.end.year == year), None),
                note=_body(written) if written.exists() else "",
            )
            yield company.cik, date(year, 12, 31), report.encode()


def _by_year(facts: CompanyFacts) -> dict[int, Amounts]:
    years: dict[int, Amounts] = {}
    for tag in facts.facts["us-gaap"]:
        for row in chain.from_iterable(facts.units("us-gaap", tag).values()):
            years.setdefault(row.end.year, {"Nothing": Decimal(0)})[tag] = row.val
    for amounts in years.values():
        for tag, terms in REMAINDERS.items():
            first, *others = (amounts[term] for term in terms.split())
            amounts[tag] = first - sum(others)
    return years


def _body(path: Path) -> str:
    return path.read_text("utf-8").partition("<body>")[2].partition("</body>")[0]
