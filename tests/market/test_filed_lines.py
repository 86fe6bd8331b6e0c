"""Lines that a filed statement settles, and metrics from a filing alone."""

import gzip
import json
from datetime import date
from decimal import Decimal

import pytest

from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.market import BulkMarket, Market
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache

APPLE_FACTS = "sec/companyfacts/CIK0000320193.json.gz"


def load(home, *paths):
    for path in paths:
        Importer(Cache(home), CompanyIndex(home)).load(path)
    return Settings(home, home, offline=True)


def one(market, company, metric, period=None):
    [result] = market.results(market.companies.resolve(company), [metric], Timeframe.parse(period))
    return result


@pytest.fixture(scope="module")
def stored(shared, tmp_path_factory):
    """Four filings. Travelers alone has no company facts."""
    names = ("F_10-Q_2023-06-30", "V_10-K_2024-09-30", "DIS_10-Q_2023-07-01", "TRV_10-Q_2023-09-30")
    return load(
        tmp_path_factory.mktemp("filed"),
        *(shared / f"sec/companyfacts/CIK{cik:010d}.json.gz" for cik in (37996, 1403161, 1744489)),
        *(shared / f"sec-more/filings/{name}.htm.gz" for name in names),
    )


@pytest.fixture(scope="module")
def filed(stored):
    return Market(stored)


SETTLED = {
    "debt tagged by segment": ("37996", "total_debt", "2023Q2", 143_236e6),
    "its current part": ("37996", "short_term_debt", "2023Q2", 49_341e6),
    "shares counted by class": ("37996", "shares_outstanding", "2023Q2", 4_002_225_602),
    "EPS for each class": ("1403161", "eps_diluted", "FY2024", 9.73),
    "shares as if converted": ("1403161", "shares_diluted", "FY2024", 2_029e6),
    "investments under a vague tag": ("1403161", "cash_and_investments", "FY2024", 15_175e6),
    "costs of services and of products": ("1744489", "cost_of_revenue", "2023Q3", 14_471e6),
}


@pytest.mark.parametrize("case", SETTLED)
def test_the_statement_settles_a_line(filed, case):
    *asked, value = SETTLED[case]
    assert float(one(filed, *asked).value) == value


def test_a_class_is_named_with_its_eps(filed):
    assert "class A" in one(filed, "1403161", "eps_diluted", "FY2024").notes[0]


@pytest.mark.parametrize("metric", ["shares_outstanding", "shares_basic"])
def test_unequal_classes_are_not_added_up(filed, metric):
    assert one(filed, "1403161", metric, "FY2024").kind == "missing"


def test_a_settled_figure_names_its_cells(filed):
    debt = one(filed, "37996", "total_debt", "2023Q2")
    assert len({part.source.place for part in debt.inputs}) == 4


def test_a_screen_uses_company_facts_alone(stored):
    assert one(BulkMarket(stored), "37996", "total_debt", "2023Q2").kind == "missing"


def test_as_of_leaves_out_a_later_filing(stored):
    assert one(Market(stored, date(2023, 7, 15)), "37996", "total_debt", "2023Q2").kind == "missing"


def test_metrics_come_from_a_filing_with_no_company_facts(filed):
    assert round(one(filed, "TRV", "combined_ratio", "2023Q3").value, 3) == Decimal("1.036")


def test_no_filing_date_is_invented(filed):
    assert one(filed, "TRV", "revenue", "2023Q3").source.filed is None


def test_an_insurer_is_known_by_its_statements(filed):
    assert filed.business(filed.companies.resolve("TRV")) == "insurer"


def test_a_stored_filing_carries_on_where_company_facts_lag(shared, tmp_path):
    facts = json.loads(gzip.decompress((shared / APPLE_FACTS).read_bytes()))
    for tag in (tag for taxonomy in facts["facts"].values() for tag in taxonomy.values()):
        for rows in tag["units"].values():
            rows[:] = [row for row in rows if row["filed"] < "2025-10-01"]
    (lagging := tmp_path / "CIK0000320193.json").write_text(json.dumps(facts))
    market = Market(load(tmp_path / "home", lagging, shared / "sec/filings/aapl-20250927.htm.gz"))
    assert one(market, "320193", "revenue").value == 416_161_000_000
    assert one(market, "320193", "revenue", "2025Q4").value == 102_466_000_000


def filings_fetched(sec):
    return [request.path for request in sec.requests if "/Archives/" in request.path]


def test_what_company_facts_prove_fetches_no_filing(cli, sec):
    metrics = ["revenue", "gross_margin", "ebitda", "net_debt", "total_liabilities", "capex"]
    assert cli("metrics", "AAPL", *(f"-m{metric}" for metric in metrics)).code == 0
    assert filings_fetched(sec) == []


def test_a_doubtful_line_fetches_the_filing(cli, sec):
    outcome = cli("metrics", "TSLA", "-m", "D&A", "--period", "FY2024", "--json")
    assert outcome.json["figures"][0]["value"] == 5_368_000_000
