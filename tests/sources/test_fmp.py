"""How FMP fails. The error bodies are synthetic, in the words that its users report."""

import os
import time

import pytest

from finance_crew.sources.http import ATTEMPTS

SYMBOL = (
    402,
    "Premium Query Parameter: 'Special Endpoint : This value set for 'symbol' is not available",
)
FAILURES = {
    "rejected the key": ((401, {"Error Message": "Invalid API KEY. Feel free to create"}), 1),
    "quota is spent": (
        (429, {"Error Message": "Limit Reach . Please upgrade your plan"}),
        ATTEMPTS,
    ),
    "server error": ((503, "Service Unavailable"), ATTEMPTS),
    "HTML page in place of JSON": ((200, "<html>Sign in to the network</html>"), 1),
    "with an error": ((200, {"Error Message": "Something else"}), 1),
    "End FMP_BASE_URL with /stable": ((403, {"Error Message": "Legacy Endpoint : Due to"}), 1),
}


@pytest.mark.parametrize("message", FAILURES)
def test_each_failure_has_its_own_message_and_bounded_retries(fmp, cli, message):
    answer, attempts = FAILURES[message]
    fmp.override = lambda request: answer
    outcome = cli("metrics", "AAPL", "-m", "revenue", "cash")
    assert (outcome.code, len(fmp.requests)) == (1, attempts)
    assert message in outcome.err


def test_a_timeout_names_the_setting(fmp, cli):
    os.environ["FINANCE_CREW_HTTP_TIMEOUT"] = "0.05"
    fmp.override = lambda request: time.sleep(0.3)
    assert "FINANCE_CREW_HTTP_TIMEOUT" in cli("metrics", "AAPL", "-m", "revenue").err


def test_a_passing_server_error_is_not_noticed(fmp, cli):
    fmp.override = lambda request: (500, "") if len(fmp.requests) == 1 else None
    assert cli("metrics", "AAPL", "-m", "revenue").code == 0


def test_an_unknown_symbol_is_no_failure_of_the_service(fmp, cli):
    outcome = cli("metrics", "ZZZZZ", "-m", "revenue")
    assert outcome.code == 2
    assert 'No company is known as "ZZZZZ"' in outcome.err


def test_a_refused_symbol_is_answered_from_the_sec(fmp, sec_home, cli):
    fmp.override = lambda request: SYMBOL
    outcome = cli("metrics", "AVGO", "-m", "revenue", "--json")
    assert (outcome.code, outcome.json["figures"][0]["source"]["name"]) == (0, "SEC")
    assert "plan does not cover AVGO" in outcome.err


def test_a_bad_key_makes_the_secs_answer_partial(fmp, sec_home, cli):
    os.environ["FMP_API_KEY"] = "wrong"
    outcome = cli("metrics", "AAPL", "-m", "revenue", "--json")
    assert (outcome.code, outcome.json["figures"][0]["source"]["name"]) == (3, "SEC")
    assert "FMP_API_KEY" in outcome.json["gaps"][0]["reason"]


def test_a_refused_quote_is_taken_from_the_profile(fmp, cli):
    fmp.override = lambda request: SYMBOL if request.path.endswith("quote") else None
    [price] = cli("metrics", "AAPL", "-m", "price", "--json").json["figures"]
    assert "/profile?" in price["source"]["url"]


def test_a_refused_endpoint_is_asked_once(fmp, sec_home, cli):
    fmp.override = lambda request: (402, "Restricted Endpoint: This endpoint is not available")
    assert cli("metrics", "AAPL", "MSFT", "-m", "revenue").code == 0
    assert fmp.paths() == ["income-statement"]


def test_a_refused_limit_is_retried_at_the_stated_ceiling(fmp, cli):
    refusal = (402, "Special Parameters : The values for 'limit' must be between 0 and 5")
    fmp.override = lambda r: (
        refusal if "statement" in r.path and int(r.query["limit"]) > 5 else None
    )
    assert (
        len(cli("metrics", "AAPL", "-m", "revenue", "--years", "5", "--json").json["figures"]) == 5
    )


def test_responses_are_cached_and_offline_asks_for_nothing(fmp, cli, home):
    first = cli("metrics", "AAPL", "-m", "revenue")
    asked = len(fmp.requests)
    assert cli("metrics", "AAPL", "-m", "revenue").out == first.out
    offline = cli("metrics", "AAPL", "-m", "revenue", "cash", "--offline")
    assert (offline.code, len(fmp.requests)) == (3, asked)
    assert "not stored" in offline.out
    assert not any(fmp.KEY.encode() in file.read_bytes() for file in home.iterdir())
    assert not any(fmp.KEY in str(request.query) for request in fmp.requests)
