from datetime import date

import pytest

from finance_crew.documents.filings import Filings
from finance_crew.market.companies import common_name
from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import Submission, filing_key


@pytest.mark.parametrize(
    ("ticker", "name"),
    [
        ("COST", "Costco"),
        ("AMD", "AMD"),
        ("EPC", "Edgewell Personal Care"),
        ("BLMN", "Bloomin\u2019 Brands"),
        ("DAL", "Delta"),
        ("HD", "Home Depot"),
        ("UAL", "United Airlines"),
        ("PG", "Procter & Gamble"),
        ("LMT", "Lockheed Martin"),
    ],
)
def test_a_name_is_shortened_while_it_still_means_the_company(market, ticker, name):
    assert market.with_common_name(market.companies.resolve(ticker)).common_name == name


@pytest.mark.parametrize(("ticker", "name"), [("JBLU", "JetBlue"), ("JPM", "JPMorgan")])
def test_a_filing_says_how_a_name_is_spelled(market, home, ticker, name):
    company, cache = market.companies.resolve(ticker), Cache(home)
    synthetic = f"<p>{name.upper()} {name.upper()}</p><p>About {name}: {name.lower()}.com</p>"
    cache.store(filing_key(company.cik, "2024-12-31"), synthetic.encode())
    assert common_name(company, market.companies, cache) == name


def test_a_filing_is_cited_by_the_name_that_answers_use(home, market):
    company = market.companies.resolve("JBLU")
    own = Market(Settings(home=home, config=home, offline=True))
    own.cache.store(filing_key(company.cik, "2024-12-31"), b"<p>About JetBlue</p>")
    own.companies = market.companies
    filing = Submission(date(2026, 1, 27), "0001158463-26-000001", "8-K")
    assert Filings(own, company).title(filing) == "JetBlue 8-K of 2026-01-27"
    assert own.with_common_name(company).name == "JetBlue Airways Corp"
