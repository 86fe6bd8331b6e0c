import pytest

from finance_crew.errors import UnknownCompany
from finance_crew.market.market import Market
from finance_crew.settings import Settings


@pytest.mark.parametrize(
    ("typed", "id"),
    [
        ("apple", "AAPL"),
        ("Google", "GOOGL"),
        ("GOOG", "GOOG"),
        ("BRK.B", "BRK-B"),
        ("$tsla", "TSLA"),
        ("Procter and Gamble", "PG"),
        ("0000320193", "AAPL"),
        ("CIK 72333", "72333"),
        ("Facebook Inc", "META"),
        ("FLYY", "FLYYQ"),
        ("Spirit Airlines", "FLYYQ"),
        ("Ford", "F"),
        ("ko", "KO"),
        ("Disney", "DIS"),
        ("JP Morgan", "JPM"),
        ("Wal-Mart", "WMT"),
        ("Apple Inc. (NASDAQ: AAPL)", "AAPL"),
    ],
)
def test_what_people_type_is_resolved(market, typed, id):
    assert market.companies.resolve(typed).id == id


def test_a_ticker_that_moved_to_a_new_cik_keeps_its_history(market):
    assert market.companies.resolve("XOM").cik == 34088


@pytest.mark.parametrize(
    ("typed", "hints"),
    [
        ("Spirit", ["Spirit AeroSystems", "Spirit Aviation"]),
        ("United", ["United Airlines", "United Parcel"]),
        ("Tesal", ["Did you mean Tesla"]),
        ("VOD.L", ["FMP_API_KEY"]),
        ("99999999", ["CIK"]),
    ],
)
def test_a_name_is_never_guessed(market, typed, hints):
    with pytest.raises(UnknownCompany) as refusal:
        market.companies.resolve(typed)
    assert all(hint in str(refusal.value) for hint in hints)


def test_fmps_us_listing_beats_its_frankfurt_one(fmp):
    us = {"symbol": "AAPL", "name": "Apple Inc.", "exchange": "NASDAQ"}  # Synthetic.
    fmp.override = lambda r: [*fmp.respond(r), us] if r.path.endswith("search-name") else None
    assert Market(Settings.load()).companies.resolve("Apple").id == "AAPL"


@pytest.mark.parametrize(("typed", "symbol"), [("00700.HK", "0700.HK"), ("vod.l", "VOD.L")])
def test_a_foreign_symbol_is_spelled_as_fmp_spells_it(fmp, typed, symbol):
    listing = [{"symbol": symbol, "name": "Synthetic plc", "exchange": "LSE"}]
    fmp.override = lambda request: listing if request.query.get("query") == symbol else []
    assert Market(Settings.load()).companies.resolve(typed).id == symbol


def test_peers_share_the_industry_and_come_nearest_in_size_first(market):
    peers, basis = market.peers(market.companies.resolve("JetBlue"))
    assert [peer.id for peer in peers] == ["SKYW", "ALGT", "UAL", "DAL", "SNCY"]
    assert "4512" in basis
