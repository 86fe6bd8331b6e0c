"""Exclusions, trailing twelve months, and conditions over several years."""

import csv
import io

import pytest

import finance_crew
from finance_crew.screens.condition import Condition
from finance_crew.screens.definition import Screen
from finance_crew.text.question import read_request
from tests.screens.synthetic import Filer, matches

FILERS = (Filer(1, "FAST"), Filer(2, "FOOD", sic="5812"), Filer(3, "TECH", sic="7372"))
ANY = ("screen", "--where", "revenue > 0", "--json")
EXCLUSIONS = [
    (["--exclude-sector", "tech"], {"FAST", "FOOD"}),
    (["--exclude-industry", "eating"], {"FAST", "TECH"}),
    (["--exclude-company", "fast, TECH"], {"FOOD"}),
    (["--sector", "consumer", "--exclude-industry", "beverages"], {"FOOD"}),
]


@pytest.mark.parametrize(("flags", "expected"), EXCLUSIONS)
def test_the_stored_market_and_a_watchlist_take_exclusions(store, cli, flags, expected):
    store(*FILERS)
    assert set(matches(cli(*ANY, *flags))) == expected
    assert set(matches(cli(*ANY, *flags, "--watchlist", "FAST,FOOD,TECH"))) == expected


@pytest.mark.parametrize(("flags", "expected"), EXCLUSIONS)
def test_fmp_is_not_asked_for_the_statements_of_the_excluded(fmp_of, cli, flags, expected):
    server = fmp_of(*FILERS)
    assert set(matches(cli(*ANY, *flags))) == expected
    assert {query["symbol"] for query in server.asked("income-statement")} == expected


def test_a_company_of_no_known_sector_cannot_pass_an_exclusion(store, cli):
    store(FILERS[0], Filer(4, "ODD", sic=None))
    outcome = cli(*ANY, "--exclude-sector", "tech")
    assert matches(outcome) == ["FAST"]
    assert outcome.json["unjudged"] == 1


def test_an_exclusion_that_fits_nothing_is_never_silent(store, cli):
    store(*FILERS)
    assert 'Did you mean "beverages"' in cli(*ANY, "--exclude-industry", "bevrages").err
    assert cli(*ANY, "--exclude-company", "Nosuch").code == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--period", "FY2020"], '"year" or "ttm"'),
        (["--sector", "tech", "--exclude-sector", "technology"], "also excluded"),
        (["--where", "each(revenue, 3)"], "is not a condition"),
        (["--where", "revenue > 0 in each of the last 50 years"], "from 1 to 30"),
        (["--where", "each(each(revenue > 0, 2), 2)"], "inside another"),
    ],
)
def test_a_mistake_is_named(cli, flags, message):
    outcome = cli(*ANY, *flags)
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.parametrize("source", ["store", "fmp_of"])
def test_a_condition_holds_in_each_year(request, source, cli):
    request.getfixturevalue(source)(Filer(1, "UP"), Filer(2, "DOWN", growth=-0.5))

    def screen(where):
        return cli("screen", "--where", where, "--json")

    outcome = screen("revenue above $90M in each of the last two years")
    assert matches(outcome) == ["UP"]
    assert [f["value"] for f in outcome.json["matches"][0]["figures"]] == [130e6, 100e6]
    assert matches(screen("each(revenue > 110M, 2)")) == []
    for where in ("each(revenue > 90M, 3)", "not each(revenue > 90M, 3)"):
        outcome = screen(where)
        assert (matches(outcome), outcome.json["unjudged"]) == ([], 2)


def test_a_lacking_year_is_counted_and_every_year_is_shown(store, cli):
    store(FILERS[0])
    text = cli("screen", "--where", "each(revenue > 0, 3)").out
    assert "no revenue in one of the last 3 years: 1" in text
    assert "1 year before" in cli("screen", "--where", "each(revenue > 0, 2)").out
    [row] = csv.DictReader(
        io.StringIO(cli("screen", "--where", "each(revenue > 0, 2)", "--csv").out)
    )
    assert (row["revenue"], row["revenue_prior_1"]) == ("130000000", "100000000")


def test_more_columns_than_sqlite_can_join(store, cli):
    store(FILERS[0])
    where = "each(revenue > 0 and revenue / 2 > 0 and revenue / 3 > 0, 25) or revenue / 4 > 0"
    for _ in range(2):
        assert matches(cli("screen", "--where", where, "--json")) == ["FAST"]


@pytest.mark.parametrize(
    ("words", "formula"),
    [
        ("ROE over 15% for 3 years in a row", "each(return_on_equity > 15%, 3)"),
        ("cash / revenue < 5% in each of the last 4 years", "each(cash / revenue < 5%, 4)"),
        (
            "market cap under $5B and positive net income every year for the past five years",
            "market_cap < $5b and each(net_income > 0, 5)",
        ),
    ],
)
def test_years_in_plain_words(words, formula):
    assert Condition(words).text == formula


def test_each_option_has_a_history_of_its_own():
    where = Condition("revenue > 0")
    options = [{}, {"period": "ttm"}, {"exclude_company": ("A",)}, {"exclude_industry": ("A",)}]
    assert len({Screen(where, **option).fingerprint for option in options}) == len(options)


def test_yaml_and_python_take_the_same_options(store, configure, cli):
    store(*FILERS)
    configure("mine:\n  where: revenue > 0\n  exclude_sector: Tech\n  exclude_company: [FOOD]\n")
    assert matches(cli("screen", "mine", "--json")) == ["FAST"]
    result = finance_crew.screen(where="revenue > 0", exclude_industry=["eating", "7372"])
    assert [match.company for match in result.matches] == ["FAST"]


@pytest.mark.parametrize(
    "words",
    [
        "over the last 5 years",
        "in any of the last 5 years",
        "in each of the last 4 quarters",
        "excluding those with negative free cash flow",
        "excluding banks with revenue under $1B",
    ],
)
def test_a_question_that_would_be_another_screen_is_declined(market, words):
    request = read_request(f"Companies with a net margin over 20% {words}", market)
    assert request.not_understood
    assert not request.conditions


def test_a_plain_question_takes_all_three(sec_home, cli):
    question = (
        "Find companies with TTM net margin above 25% in each of the last 2 years, "
        "excluding financials, software and Nvidia"
    )
    day = ("--as-of", "2026-05-31", "--json")
    flags = ["--exclude-sector", "financials", "--exclude-industry", "software", "--period", "ttm"]
    screened = cli("screen", "--where", "each(net_margin > 25%, 2)", *flags, *day)
    answer = cli("ask", question, *day)
    assert answer.code == 0
    assert "NVDA" in matches(screened)
    assert {f["company"] for f in answer.json["figures"]} == set(matches(screened)) - {"NVDA"}
    assert all(f["period"].startswith("TTM") for f in answer.json["figures"])
