import gzip
import json
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.market.quarter import Quarter
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from tests.tables.printed import INCOME, as_html

FOURTH, FIRST = "AAPL_2024-09-28_ex99-1.htm.gz", "AAPL_2024-12-28_ex99-1.htm.gz"
#: Apple announced its first quarter of 2025 on this day, and filed its 10-Q on the next.
ANNOUNCED = date(2025, 1, 30)


def load(home, *paths):
    importer = Importer(Cache(home), CompanyIndex(home))
    return [importer.load(path) for path in paths][-1]


@pytest.fixture
def releases(shared):
    return shared / "sec-more" / "releases"


@pytest.fixture
def apple(shared, releases, home):
    facts = shared / "sec" / "companyfacts" / "CIK0000320193.json.gz"
    load(
        home, shared / "sec" / "company_tickers.json.gz", facts, releases / FOURTH, releases / FIRST
    )


def result(metric, period, as_of=None, company="AAPL", offline=True):
    market = Market(Settings.load(offline=offline), as_of)
    [found] = market.results(market.companies.resolve(company), [metric], Timeframe.parse(period))
    return found


def test_metrics_gives_fourth_quarter_eps_from_an_imported_release(apple, cli):
    outcome = cli("metrics", "AAPL", "-m", "eps", "--period", "2024Q4", "--json", "--offline")
    [figure] = outcome.json["figures"]
    assert figure["value"] == 0.97
    assert figure["source"]["form"] == "earnings release"
    assert figure["source"]["filed"] == "2024-10-31"
    assert figure["notes"] == ["read from a table on page 3 of the earnings release"]


def test_ask_with_no_model_gives_it_too(apple, cli):
    outcome = cli("ask", "What was Apple's diluted EPS in Q4 2024?", "--offline")
    assert "was $0.97 [1] in Q4 FY2024" in outcome.out
    assert outcome.code == 0


def test_the_next_years_release_gives_it_as_a_comparative(apple):
    assert result("eps_diluted", "2023Q4").value == Decimal("1.46")


def test_without_a_release_the_gap_says_so(apple):
    assert "earnings release is not at hand" in result("eps_diluted", "2021Q4").reason


def test_a_quarter_is_there_from_the_day_of_its_release(apple):
    latest = result("revenue", "quarter", ANNOUNCED)
    assert (latest.period, latest.value) == ("2025Q1", 124_300e6)
    assert latest.source.form == "earnings release"


def test_a_release_is_unseen_the_day_before(apple):
    assert result("revenue", "quarter", date(2025, 1, 29)).period == "2024Q4"
    assert isinstance(result("eps_diluted", "2024Q4", date(2024, 10, 30)), Gap)


def test_the_filed_report_takes_over(apple):
    assert result("revenue", "2025Q1").source.form == "10-Q"


@pytest.mark.parametrize(
    ("metric", "period", "announced"),
    [
        ("gross_margin", "2025Q1", ANNOUNCED),
        ("total_assets", "2025Q1", ANNOUNCED),
        ("net_income", "TTM 2025Q1", ANNOUNCED),
        ("revenue", "FY2024", date(2024, 10, 31)),
        ("free_cash_flow", "2024Q4", date(2024, 10, 31)),
    ],
)
def test_a_releases_figure_is_what_was_filed_later(apple, metric, period, announced):
    assert result(metric, period, announced).value == result(metric, period).value


def test_an_unproven_line_is_never_counted_as_zero(apple):
    assert "does not prove" in result("cash_and_investments", "2025Q1", ANNOUNCED).reason


def test_a_release_that_disagrees_with_the_filings_is_another_companys(apple, home):
    opening = "<p>Exhibit 99.1</p><p>Pear (NASDAQ: AAPL) reports its fourth quarter</p>"
    table = INCOME.replace("Dec 31, 2024", "Sep 24, 2022").replace("Dec 31, 2023", "Sep 25, 2021")
    Path("pear.htm").write_text(opening + as_html(table))
    assert load(home, Path("pear.htm")).loaded == {"earnings releases": 1}
    assert isinstance(result("eps_diluted", "2022Q4"), Gap)


def test_a_release_that_names_no_company_is_reported(home):
    Path("news.htm").write_text("<p>Exhibit 99.1 Fourth quarter</p>" + as_html(INCOME))
    assert "neither a ticker nor a legal name" in load(home, Path("news.htm")).damaged["news.htm"]


def test_another_exhibit_is_passed_over(home):
    Path("news.htm").write_text("<p>Exhibit 99.1</p><p>We have a new director.</p>")
    assert load(home, Path("news.htm")).ignored == 1


def test_a_release_is_fetched_through_its_8ks_index(sec, releases):
    # The only recorded index is of the next quarter's 8-K.
    accession = "0001045810-26-000051"
    listed = {"form": ["8-K"], "filingDate": ["2026-02-25"], "accessionNumber": [accession]}
    filings = {"recent": listed | {"items": ["2.02,9.01"]}}
    pages = {"-index.htm": "NVDA_2026-04-26_8-K-index", "q1fy27pr.htm": "NVDA_2026-01-25_ex99-1"}

    def archive(request):
        if request.path.startswith("/submissions"):  # Synthetic, as the recording is older.
            return json.dumps({"cik": "1045810", "name": "NVIDIA CORP", "filings": filings})
        names = [name for end, name in pages.items() if request.path.endswith(end)]
        return gzip.decompress((releases / f"{names[0]}.htm.gz").read_bytes()) if names else None

    sec.override = archive
    latest = result("eps_diluted", "2026Q4", company="NVDA", offline=False)
    assert latest.value == Decimal("1.76")
    assert "/000104581026000051/q1fy27pr.htm#page=" in latest.source.url


def test_the_latest_quarter_is_not_hidden_by_a_list_from_an_hour_ago(sec, releases, home):
    pages = {"-index.htm": "NVDA_2026-04-26_8-K-index", "q1fy27pr.htm": "NVDA_2026-04-26_ex99-1"}
    listed = {"form": [], "filingDate": [], "accessionNumber": [], "items": []}

    def archive(request):
        if request.path.startswith("/submissions"):
            return {"cik": "1045810", "name": "NVIDIA CORP", "filings": {"recent": listed}}
        names = [name for end, name in pages.items() if request.path.endswith(end)]
        return gzip.decompress((releases / f"{names[0]}.htm.gz").read_bytes()) if names else None

    def latest_release():
        market = Market(Settings.load())
        return Quarter(market, market.companies.resolve("NVDA")).release

    sec.override = archive
    assert latest_release() is None
    filed = ("8-K", "2026-05-20", "0001045810-26-000051", "2.02")
    listed |= {key: [value] for key, value in zip(listed, filed, strict=True)}
    with closing(sqlite3.connect(home / "responses.db")) as database, database:
        database.execute("UPDATE responses SET stored = stored - 3600")
    assert latest_release().source.url.endswith("q1fy27pr.htm")
