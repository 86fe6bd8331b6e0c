import csv
import json
import os
from datetime import date
from pathlib import Path

import pytest

import finance_crew
from finance_crew import doctor
from finance_crew.market.market import Market
from finance_crew.settings import Settings


def figure(outcome, metric):
    return next(each for each in outcome.json["figures"] if each["metric"] == metric)


def assumption(outcome, name):
    return next(each for each in outcome.json["assumptions"] if each["name"] == name)


@pytest.fixture
def value(cli, sec_home):
    return lambda *arguments: cli("value", *arguments, "--json")


def test_the_published_case_from_flags_and_from_python(value, published):
    flags = [word for pair in published.items() for word in ("--set", "{}={}".format(*pair))]
    outcome = value("AAPL", *flags, "--offline")
    assert (outcome.code, round(figure(outcome, "value_per_share")["value"], 2)) == (0, 103.79)
    assert {each["by"] for each in outcome.json["assumptions"]} == {"user"}
    assert finance_crew.value("AAPL", published, offline=True).to_json() == outcome.json


def test_a_file_holds_cases_and_set_wins_over_it(value):
    text = "WACC: 9%\ncases:\n  Bull: {growth: 0.1}\n  base: {growth: 5%}\n  bear: {growth: -2%}\n"
    Path("mine.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    outcome = value("AAPL", "--assumptions", "mine.yaml", "--set", "growth=6%")
    cases = {case["name"]: case["value_per_share"] for case in outcome.json["cases"]}
    assert list(cases) == ["bear", "base", "bull"]
    assert assumption(outcome, "growth")["value"] == 0.06
    alone = value("AAPL", "--set", "wacc=9%", "--set", "growth=10%")
    assert cases["bull"] == alone.json["value_per_share"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--set", "grwth=5%"], 'Did you mean "growth"?'),
        (["--set", "growth=12"], "For a percentage, write 12%"),
        (["--set", "growth=1"], "For a percentage, write 1%"),
        (["--set", "margin=150%"], "must be at most 99%."),
        (["--assumptions", "twice.yaml"], 'twice.yaml:3: the case "bear" is given twice'),
        (["--assumptions", "list.yaml"], '"cases" needs lines such as "bear: {growth: 2%}"'),
        (["--set", "growth=fast"], "not a number"),
        (["--set", "shares=1/0"], "not a number"),
        (["--set", "growth"], "is not NAME=VALUE"),
        (["--set", "reinvestment_lag=1.5"], "0, 1, 2 or 3"),
        (["--price", "-4"], "price is -4, and must be at least"),
        (["--assumptions", "absent.yaml"], "There is no file"),
        (["--assumptions", "bad.yaml"], 'bad.yaml:3: unknown assumption "marjin"'),
    ],
)
def test_bad_input_is_named(cli, arguments, said):
    Path("bad.yaml").write_text("growth: 5%\nbear:\n  marjin: 5%\n")
    Path("twice.yaml").write_text("cases:\n  bear: {growth: 2%}\n  Bear: {growth: 4%}\n")
    Path("list.yaml").write_text("cases:\n  - growth: 2%\n")
    outcome = cli("value", "AAPL", "--offline", *arguments)
    assert outcome.code == 2
    assert said in outcome.err


def test_named_peers_are_never_dropped_in_silence(cli, value):
    assert cli("value", "AAPL", "--offline", "--peer", "ZZZZ").code == 2
    outcome = value("AAPL", "--offline", "--peer", "MSFT", "--price", "250")
    assert outcome.code == 3
    assert "their multiples need prices" in outcome.out


def test_a_warning_stands_beside_the_value_and_only_there(cli, sec_home):
    out = cli("value", "HSBC", "--offline").out
    assert "one ordinary share" in out.partition("Assumptions for")[0]
    assert out.count("one ordinary share") == 1


def test_the_treasurys_yield_is_used_and_kept(value, treasury):
    for flags in ([], ["--offline"]):
        rate = assumption(value("AAPL", *flags), "risk_free_rate")
        assert (rate["value"], rate["kind"]) == (0.042, "reported")
    assert len(treasury.requests) == 1
    assert assumption(value("AAPL", "--as-of", "2025-09-25"), "risk_free_rate")["value"] == 0.0418


def test_a_treasury_that_answers_badly_is_named(value, treasury):
    treasury.override = lambda request: "<html>Sign in</html>"
    outcome = value("AAPL")
    assert (outcome.code, assumption(outcome, "risk_free_rate")["kind"]) == (3, "assumed")
    assert "Check TREASURY_BASE_URL" in outcome.out


def test_tiingo_gives_the_price_a_beta_and_ranges_of_multiples(value, tiingo, treasury):
    outcome = value("AAPL", "--peer", "MSFT", "--peer", "GOOGL", "--peer", "META")
    assert (outcome.code, assumption(outcome, "price")["value"]) == (0, 250)
    assert assumption(outcome, "beta")["value"] == pytest.approx((2 * 1.6 + 1) / 3, abs=0.01)
    ranges = {each["label"]: each for each in outcome.json["ranges"]}
    peers = finance_crew.metrics(["MSFT", "GOOGL", "META"], "pe", period="TTM").figures
    median = sorted(float(peer.value) for peer in peers)[1]
    assert ranges["Peers' P/E"]["multiples"][1] == pytest.approx(median)
    assert ranges["Its past EV to EBITDA"]["low"] < ranges["Its past EV to EBITDA"]["high"]
    assert len(tiingo.requests) == 5
    assert tiingo.KEY not in outcome.out


def test_market_cap_is_price_times_shares_but_not_for_a_receipt(cli, sec_home, tiingo):
    outcome = cli("metrics", "AAPL", "HSBC", "-m", "market_cap", "--json")
    [cap] = outcome.json["figures"]
    price, shares = cap["inputs"]
    assert (price["source"]["name"], shares["metric"]) == ("Tiingo", "shares_outstanding")
    assert cap["value"] == 250 * shares["value"]
    assert "depositary receipt" in outcome.json["gaps"][0]["reason"]


def test_tiingo_stands_in_where_fmps_plan_refuses(cli, sec_home, fmp, tiingo):
    fmp.override = lambda request: (402, "Premium Query Parameter")
    assert figure(cli("metrics", "MSFT", "-m", "price", "--json"), "price")["value"] == 480


def test_tiingos_recording_is_read_and_a_later_split_restates_it(sec_home, tiingo, shared):
    rows = json.loads((shared / "markets/tiingo_prices_range.json").read_text())
    split = rows[1] | {"date": "2022-07-18T00:00:00+00:00", "close": 109.03, "splitFactor": 20}
    tiingo.override = lambda request: [*rows, split]
    market = Market(Settings.load())
    closes = market.quotes.closes(market.companies.resolve("GOOGL"), date(2015, 1, 1), date.today())
    assert [float(close.value) for close in closes] == [529.55 / 20, 25.973, 109.03]


def test_a_rejected_key_is_named_by_value_and_by_doctor(value, tiingo):
    os.environ["TIINGO_API_KEY"] = "another-key-not-to-be-seen"
    assert "Tiingo rejected the key" in value("AAPL").out
    [check] = doctor.guarded("Tiingo", doctor.check_tiingo, Settings.load())
    assert "Tiingo rejected the key" in check.detail


def test_estimates_give_forward_multiples(value, fmp):
    estimate = {"symbol": "AAPL", "date": "2027-03-27", "epsAvg": 10, "revenueAvg": 5e11}
    fmp.override = lambda request: [estimate] if "estimates" in request.path else None
    forward = figure(value("AAPL", "--price", "250"), "forward_price_to_earnings")
    assert (forward["value"], forward["kind"]) == (25, "projected")


def test_what_is_no_fact_is_marked_in_every_format(cli, sec_home):
    for name in ("a.md", "a.html", "a.csv"):
        outcome = cli("value", "AAPL", "--set", "growth=7%", "--price", "250", "--out", name)
    for text in (outcome.out, Path("a.md").read_text()):
        assert "7.0% [A]" in text
        assert "[projected] by discounted cash flow" in text
    page = Path("a.html").read_text()
    assert 'class="n assumed"' in page
    assert 'class="chart ranges-chart"' in page
    assert "Reported as 0.07" not in page
    rows = csv.DictReader(Path("a.csv").read_text().splitlines())
    kinds = {row["metric"]: row["kind"] for row in rows}
    assert [kinds[m] for m in ("total_debt", "growth", "value_per_share")] == [
        *("figure", "assumed", "projected")
    ]
