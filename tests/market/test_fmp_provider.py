"""Bad replies from FMP, made by changing its recordings."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest

from finance_crew.errors import SourceFailure
from finance_crew.finance.catalogue import METRICS
from finance_crew.market.fmp_provider import FmpProvider
from finance_crew.settings import Settings
from finance_crew.sources import fmp as client
from finance_crew.sources.cache import Cache

METRICS_QUOTED = ("price", "day_change", "year_high", "year_low", "market_cap")


def lines(section):
    def read(provider):
        statements = provider.statements("AAPL")
        reply = statements._statement(section, "year")
        period = next(iter(statements.ends("year")))
        return [
            statements.item(metric, period)
            for metric in METRICS.values()
            if metric.section == section and any(getattr(reply.rows[0], f) for _, f in metric.fmp)
        ]

    return read


#: For each endpoint in use: a recording, and what reads it.
CASES = {
    "quote": ("quote_AAPL", lambda p: [p.latest("AAPL", name) for name in METRICS_QUOTED]),
    "profile": ("profile_AAPL", lambda p: p.profile("AAPL")),
    "income-statement": ("income-statement_AAPL", lines("income")),
    "balance-sheet-statement": ("balance-sheet-statement_AAPL", lines("balance")),
    "cash-flow-statement": ("cash-flow-statement_AAPL", lines("cash_flow")),
    "market-capitalization": ("market-capitalization_AAPL", lambda p: p.market_cap("AAPL")),
    "key-metrics": ("key-metrics_AAPL", lambda p: p.past_market_cap("AAPL", date(2024, 9, 28))),
    "historical-price-eod/light": (
        "historical-price-eod-light_AAPL_2024-01-01",
        lambda p: p.closes("AAPL", date(2020, 1, 1), date(2030, 1, 1)),
    ),
    "earnings": ("earnings_AAPL", lambda p: p.announcements("AAPL", lambda: "USD")),
    "news/stock": ("news-stock_AAPL", lambda p: p.stories("AAPL")),
    "stock-peers": ("stock-peers_AAPL", lambda p: p.peers("AAPL")),
    "search-name": ("search-name_Apple_limit2", lambda p: p.search("Apple Inc")),
    "search-symbol": ("search-symbol_AAPL_limit2", lambda p: p.search("AAPL")),
    "available-industries": ("available-industries", lambda p: p.industries()),
    "available-exchanges": ("available-exchanges", lambda p: p._check_exchanges(["NYSE", "LSE"])),
    "company-screener": (
        "company-screener_NASDAQ_limit2",
        lambda p: p.candidates([], [], ["NASDAQ"], []),
    ),
    "revenue-product-segmentation": (
        "revenue-product-segmentation_AAPL",
        lambda p: p.breakdowns("AAPL", "product", "year"),
    ),
    "revenue-geographic-segmentation": (
        "revenue-geographic-segmentation_AAPL",
        lambda p: p.breakdowns("AAPL", "geography", "year"),
    ),
}
BAD_QUOTES = {
    "milliseconds": [{"price": 1, "timestamp": 1775160000000}],
    "number as string": [{"price": "255.9"}],
    "error object": {"Error Message": "Something went wrong"},
    "error in a list": [{"Error Message": "Something went wrong"}],
    "empty row": [{}],
}


def other_types(value):
    if isinstance(value, dict):
        return [dict.fromkeys(value, "12"), [1]]
    if isinstance(value, str):
        return [12.5, [value]]
    return [{"a": 1}] if value is None else [str(value), 1 if isinstance(value, bool) else True]


def stored(home, endpoint):
    with closing(sqlite3.connect(home / "responses.db")) as database:
        sql = "SELECT key, body FROM responses WHERE key GLOB ? ORDER BY key"
        return database.execute(sql, [f"fmp/{endpoint}[?]*"]).fetchall()


def expire(home, endpoint):
    with closing(sqlite3.connect(home / "responses.db")) as database, database:
        database.execute(
            "UPDATE responses SET stored = 1e9 WHERE key GLOB ?", [f"fmp/{endpoint}[?]*"]
        )


def serve(fmp, endpoint, rows):
    fmp.override = lambda request: rows if request.path == f"/stable/{endpoint}" else None


@pytest.mark.parametrize("endpoint", CASES)
def test_a_field_of_another_type_changes_no_result_and_no_good_copy(fmp, shared, home, endpoint):
    recording, read = CASES[endpoint]
    rows = json.loads((shared / "fmp" / f"{recording}.json").read_text())
    settings, cache = Settings.load(), Cache(home)
    settings = replace(settings, fmp_calls_per_minute=9999)
    serve(fmp, endpoint, rows)
    expected = repr(read(FmpProvider(settings, cache)))
    good, refused = stored(home, endpoint), set()
    for field, value in rows[0].items():
        for wrong in other_types(value):
            expire(home, endpoint)
            cache.notices.clear()
            serve(fmp, endpoint, [rows[0] | {field: wrong}, *rows[1:]])
            assert repr(read(FmpProvider(settings, cache))) == expected, field
            if cache.notices:
                refused.add(field)
                assert field in cache.notices[0]
                assert stored(home, endpoint) == good, field
            else:  # Nothing reads this field, so the reply is as good as the recording.
                for key, body in good:
                    cache.store_gzipped(key, body)
    assert refused


@pytest.mark.parametrize("fault", BAD_QUOTES)
def test_a_bad_reply_is_a_clear_failure_and_is_not_kept(fmp, cli, home, fault):
    serve(fmp, "quote", BAD_QUOTES[fault])
    outcome = cli("metrics", "AAPL", "-m", "price")
    assert outcome.code == 1
    assert "Try again later" in outcome.out
    assert stored(home, "quote") == []


def test_an_empty_reply_does_not_replace_a_statement(fmp, cli, home):
    cli("metrics", "AAPL", "-m", "revenue")
    good = stored(home, "income-statement")
    expire(home, "income-statement")
    serve(fmp, "income-statement", [])
    assert "A copy stored on" in cli("metrics", "AAPL", "-m", "revenue").out
    assert stored(home, "income-statement") == good


def test_a_bad_copy_that_was_stored_earlier_is_fetched_again(fmp, home):
    cache = Cache(home)
    cache.store("fmp/quote?symbol=AAPL", b'[{"price": "1"}]')
    offline = client.Fmp(replace(Settings.load(), offline=True), cache)
    with pytest.raises(SourceFailure, match="is damaged"):
        offline.get(client.QUOTE, symbol="AAPL")
    assert FmpProvider(Settings.load(), cache).latest("AAPL", "price").value > 100
