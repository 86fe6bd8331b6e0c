import gc
from datetime import date
from decimal import Decimal

from finance_crew.errors import NoData
from finance_crew.finance.figures import Figure, Source
from finance_crew.finance.periods import Timeframe
from finance_crew.market import market as market_module
from finance_crew.market.financials import Financials
from finance_crew.market.lookup import look_up_metrics
from finance_crew.market.market import Market
from finance_crew.market.providers import Providers
from finance_crew.settings import Settings

TICKERS = ["AAPL", "MSFT", "TSLA", "HD"]


class NoPrices:
    def latest(self, symbol, metric):
        raise NoData("not covered")


class FixedPrice:
    def latest(self, symbol, metric):
        day, source = date.today(), Source("Fixed", "http://127.0.0.1/")
        return Figure(symbol, metric, str(day), day, Decimal(10), "USD/share", source)


def offline(home, **options):
    return Market(Settings(home=home, config=home, offline=True), **options)


def financials_in_memory():
    gc.collect()
    return sum(isinstance(each, Financials) for each in gc.get_objects())


def test_providers_of_prices_alone_are_asked_in_turn(imported):
    market = offline(imported, providers=Providers(prices=[NoPrices(), FixedPrice()]))
    results = market.results(market.companies.resolve("AAPL"), ["price", "revenue"], Timeframe())
    assert [figure.source.name for figure in results] == ["Fixed", "SEC"]


def test_a_lookup_keeps_no_company_in_memory(imported):
    market, before = offline(imported), financials_in_memory()
    assert len(look_up_metrics(market, TICKERS, ["revenue"], Timeframe()).figures) == len(TICKERS)
    assert financials_in_memory() == before


def test_a_market_keeps_only_the_companies_used_last(imported, monkeypatch):
    monkeypatch.setattr(market_module, "MAX_OPEN", 2)
    market, before = offline(imported), financials_in_memory()
    for ticker in TICKERS:
        market.results(market.companies.resolve(ticker), ["revenue"], Timeframe())
    assert financials_in_memory() == before + 2


def test_the_public_floats_day_is_not_called_the_years_end(sec_home, cli):
    outcome = cli("metrics", "KSS", "-m", "public_float", "--period", "FY2024", "--offline")
    assert "FY2024 (as of 2024-08-02)" in outcome.out


def test_a_word_that_starts_several_metrics_gets_them_all_as_hints(sec_home, cli):
    outcome = cli("metrics", "JPM", "-m", "provision", "--offline")
    assert '"provision_for_credit_losses" or "provision_to_loans"' in outcome.out + outcome.err
