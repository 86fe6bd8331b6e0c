import os
import sqlite3

import pytest

from finance_crew.market import fmp_provider
from finance_crew.sources import fmp as fmp_source
from tests.screens.synthetic import Filer, matches

QUESTION = "Find consumer stocks with a market cap under $5 billion and revenue growth over 20%"
MARKET = [
    Filer(1, "FAST"),
    Filer(2, "SLOW", growth=0.05),
    Filer(3, "BIG", public_float=6e9),
    Filer(4, "TECH", sic="7372", exchange="NASDAQ"),
    Filer(5, "OLD", age=800),
]
MANY = [Filer(n, f"T{n}", growth=0.3 * (n % 2), public_float=4e9 - n) for n in range(1, 31)]
GROWING = [filer.ticker for filer in MANY if filer.growth]


def test_fmp_filters_what_it_can_and_the_rest_is_fetched(fmp_of, cli):
    server = fmp_of(*MARKET)
    outcome = cli("screen", "consumer-growth", "--json")
    assert (outcome.code, matches(outcome), outcome.json["unjudged"]) == (0, ["FAST"], 1)
    assert {q["marketCapLowerThan"] for q in server.asked("company-screener")} == {"5000000000"}
    assert {q["symbol"] for q in server.asked("income-statement")} == {"FAST", "SLOW", "OLD"}
    assert "SLOW" not in {q["symbol"] for q in server.asked("quote")}
    asked = cli("metrics", "FAST", "-m", "market_cap", "revenue_growth", "--json")
    assert outcome.json["matches"][0]["figures"][:2] == asked.json["figures"]


@pytest.mark.parametrize("source", ["FMP", "SEC"])
def test_the_consumer_question_is_answered_through_ask(fmp_of, store, cli, source):
    (fmp_of if source == "FMP" else store)(*MARKET)
    outcome = cli("ask", QUESTION, "--json")
    figures = outcome.json["figures"]
    assert {(f["company"], f["source"]["name"]) for f in figures} == {("FAST", source)}
    assert (outcome.code, len(outcome.json["gaps"]) <= 2) == (0, True)
    assert "< $5 billion and revenue_growth > 20%" in outcome.json["report"]


def test_only_bounds_that_every_match_must_meet_are_pushed_down(fmp_of, cli):
    fmp_of(*MARKET)
    either = cli("screen", "--where", "market_cap > 5B or revenue_growth < 10%", "--json")
    assert matches(either) == ["BIG", "SLOW"]
    assert matches(cli("screen", "--where", "market_cap >= 6B", "--json")) == ["BIG"]
    software = cli("screen", "--where", "revenue > 0", "--industry", "software", "--json")
    assert (matches(software), software.json["screened"]) == (["TECH"], 1)


def test_candidates_are_paged_to_the_end(fmp_of, cli):
    fmp_of(*MANY).page_size = 7
    outcome = cli("screen", "consumer-growth", "--json")
    assert (outcome.code, matches(outcome), outcome.json["screened"]) == (0, GROWING, 30)


def test_a_list_that_is_cut_off_makes_the_run_partial(fmp_of, cli, monkeypatch):
    server = fmp_of(*MANY)
    server.page_size = 7
    server.override = lambda request: request.query.update(page="0")
    monkeypatch.setattr(fmp_provider, "CAPS", (7,))
    outcome = cli("screen", "consumer-growth", "--json")
    assert (outcome.code, outcome.json["screened"]) == (3, 7)


def test_a_run_that_hits_the_quota_is_continued_the_next_day(fmp_of, cli, home):
    server = fmp_of(*MANY)
    server.quota = 35
    first = cli("screen", "consumer-growth", "--json")
    remaining = first.json["remaining"]
    assert (first.code, first.json["screened"] + remaining) == (3, 30)
    assert 0 < remaining < 30
    assert f"{remaining} of 30 companies remain" in first.out
    with sqlite3.connect(home / "responses.db") as cache:
        cache.execute("UPDATE responses SET stored = stored - 90000")
    server.quota, server.requests = 1000, []
    second = cli("screen", "consumer-growth", "--json")
    assert (second.code, matches(second)) == (0, GROWING)
    assert len(server.asked("income-statement")) == remaining


def test_the_call_budget_is_kept_and_runs_add_up(fmp_of, cli):
    server, codes = fmp_of(*MANY), []
    while 0 not in codes and len(codes) < 9:
        server.requests.clear()
        codes.append(
            (outcome := cli("screen", "consumer-growth", "--max-calls", 20, "--json")).code
        )
        assert len(server.requests) <= 20
    assert (set(codes[:-1]), matches(outcome)) == ({3}, GROWING)


def test_calls_wait_for_the_plans_minute(fmp_of, cli, monkeypatch):
    server, waits = fmp_of(*MARKET), []
    os.environ["FMP_CALLS_PER_MINUTE"] = "8"
    monkeypatch.setattr(fmp_source.time, "sleep", lambda s: waits.append(len(server.requests)))
    assert cli("screen", "consumer-growth").code == 0
    assert len(waits) == len(server.requests) - 8 > 0


def test_one_broken_symbol_does_not_stop_the_others(fmp_of, cli):
    server = fmp_of(*MANY)
    server.override = lambda request: (500, "") if request.query.get("symbol") == "T2" else None
    outcome = cli("screen", "consumer-growth", "--json")
    assert (outcome.code, matches(outcome), outcome.json["remaining"]) == (3, GROWING, 1)


def test_another_currency_is_converted_and_the_rate_is_shown(fmp_of, cli):
    fmp_of(Filer(1, "EURO", currency="EUR"), Filer(2, "US"))
    [match] = cli("screen", "--where", "revenue > 150M", "--json").json["matches"]
    assert [(f["company"], f["unit"]) for f in match["figures"]] == [
        ("EURO", "EUR"),
        ("EURUSD", "USD/EUR"),
    ]


@pytest.mark.parametrize(
    ("answer", "code"), [((402, "Restricted Endpoint"), 0), ((401, "Invalid API KEY"), 3)]
)
def test_without_fmps_screener_the_stored_market_is_used(fmp_of, store, cli, answer, code):
    fmp_of().override = lambda request: answer
    nothing = cli("screen", "consumer-growth")
    assert (nothing.code, "FMP" in nothing.err, "data sync" in nothing.err) == (1, True, True)
    store(*MARKET)
    outcome = cli("screen", "consumer-growth", "--json")
    assert (outcome.code, matches(outcome)) == (code, ["FAST"])
    assert "The SEC's figures were used" in outcome.out
    assert os.environ["FMP_API_KEY"] not in outcome.out + outcome.err


def test_a_misspelt_exchange_is_an_error_and_not_an_empty_market(fmp, cli):
    outcome = cli("screen", "--where", "price > 1", "--exchange", "nasdq")
    assert (outcome.code, 'Did you mean "nasdaq"' in outcome.err) == (2, True)


def test_funds_in_a_recorded_answer_are_no_candidates(fmp, cli):
    outcome = cli("screen", "--where", "price > 1", "--json")
    assert "company-screener" in fmp.paths()
    assert (outcome.code, outcome.json["screened"]) == (0, 0)
