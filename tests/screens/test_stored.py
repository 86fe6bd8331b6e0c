import csv
import gzip
import io
import subprocess
import sys
from datetime import date, timedelta

import orjson
import pytest

from finance_crew.market import table
from finance_crew.market.market import BulkMarket
from tests.screens.synthetic import Filer, matches

CONSUMER = ("--sector", "consumer", "--where", "market_cap < $5bn and revenue_growth > 20%")
FAST, SLOW = Filer(1, "FAST"), Filer(2, "SLOW", growth=0.05)


def gaps(outcome):
    return {gap["company"]: gap["reason"] for gap in outcome.json["gaps"]}


def test_the_consumer_screen_uses_public_float_and_says_so(store, cli):
    store(FAST, SLOW, Filer(3, "BIG", public_float=6e9), Filer(4, "TECH", sic="7372"))
    outcome = cli("screen", "consumer-growth", "--json")
    assert (outcome.code, matches(outcome), outcome.json["screened"]) == (0, ["FAST"], 3)
    figures = {figure["metric"]: figure for figure in outcome.json["matches"][0]["figures"]}
    assert (figures["public_float"]["value"], figures["revenue_growth"]["value"]) == (1e9, 0.3)
    assert figures["revenue_growth"]["source"]["url"].startswith("https://www.sec.gov/")
    assert "public float stands in for market cap" in cli("screen", *CONSUMER).out


def test_every_shipped_screen_runs(demo_home, cli):
    names = [screen["name"] for screen in cli("screen", "--list", "--json").json["screens"]]
    assert (len(names), names[0]) == (4, "consumer-growth")
    results = [cli("screen", name, "--as-of", "2026-03-02", "--json").json for name in names]
    assert all(result["screened"] for result in results)
    assert results[0]["matches"]


def test_a_company_that_cannot_be_judged_is_counted_and_listed(store, cli):
    store(
        FAST,
        Filer(2, "BARE", public_float=None),
        Filer(3, "OLD", age=800),
        Filer(4, "ODD", sic=None),
        Filer(5, "DULL", growth=0, public_float=None),
    )
    outcome = cli("screen", *CONSUMER, "--json")
    assert (outcome.code, matches(outcome), outcome.json["unjudged"]) == (0, ["FAST"], 3)
    assert gaps(outcome).keys() == {None, "BARE", "OLD", "ODD", "DULL"}
    assert "stale" in gaps(outcome)["OLD"]
    assert "3 could not be judged" in (text := cli("screen", *CONSUMER).out)
    assert "BARE" not in text
    assert "BARE" in cli("screen", *CONSUMER, "--gaps").out


def test_a_year_that_is_overdue_is_used_only_with_a_warning_and_recent_quarters(store, cli):
    store(Filer(1, "LATE", age=550, quarters=3), Filer(2, "GONE", age=550))
    outcome = cli("screen", *CONSUMER, "--json")
    assert (matches(outcome), "stale" in gaps(outcome)["GONE"]) == (["LATE"], True)
    assert "these match: LATE" in outcome.json["notes"][-1]


def test_not_does_not_turn_a_gap_into_a_match(store, cli):
    store(FAST, Filer(2, "BARE", public_float=None))
    assert matches(cli("screen", "--where", "not public_float > 5B", "--json")) == ["FAST"]
    either = "public_float > 5B or revenue_growth > 0"
    assert matches(cli("screen", "--where", either, "--json")) == ["FAST", "BARE"]


def test_amounts_in_other_currencies_are_never_compared(store, cli):
    store(
        Filer(1, "YEN", growth=9, currency="JPY"), Filer(2, "EURO", currency="EUR"), Filer(3, "US")
    )
    outcome = cli("screen", "--where", "revenue > 50M", "--json")
    assert (matches(outcome), gaps(outcome).keys()) == (["US"], {"YEN", "EURO"})
    assert matches(cli("screen", "--where", "revenue > €50M", "--json")) == ["EURO"]
    assert matches(cli("screen", "--where", "public_float > revenue", "--json")) == ["US"]
    ranked = cli("screen", "--where", "revenue > 0", "--sort", "revenue", "--json")
    assert matches(ranked) == ["US", "EURO", "YEN"]


def test_a_bound_is_exact(store, cli):
    store(Filer(1, "EDGE", growth=0.2))
    assert matches(cli("screen", "--where", "revenue_growth > 20%", "--json")) == []
    assert matches(cli("screen", "--where", "20% <= revenue_growth", "--json")) == ["EDGE"]


def test_a_screen_that_needs_prices_is_partial_without_them(store, cli):
    store(FAST, SLOW)
    outcome = cli("screen", "--where", "price_to_sales < 2 and revenue_growth > 20%", "--json")
    assert (outcome.code, matches(outcome)) == (3, [])
    assert "needs prices" in gaps(outcome)[None]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--industry", "eating"], ["FOOD"]),
        (["--industry", "7372"], ["TECH"]),
        (["--exchange", "nasdaq"], ["TECH"]),
        (["--sector", "tech,consumer_staples"], ["FAST", "TECH"]),
        (["--watchlist", "Food, Inc., fast"], ["FOOD", "FAST"]),
        (["--watchlist", "FOOD,TECH", "--sector", "tech"], ["TECH"]),
        (["--sort", "revenue_growth", "--limit", "2"], ["TECH", "FOOD"]),
        (["--sort", "revenue asc"], ["FAST", "FOOD", "TECH"]),
    ],
)
def test_filters_and_order(store, cli, flags, expected):
    store(
        FAST,
        Filer(2, "FOOD", 0.4, sic="5812"),
        Filer(3, "TECH", 0.5, sic="7372", exchange="Nasdaq"),
    )
    assert matches(cli("screen", "--where", "revenue > 0", *flags, "--json")) == expected


def test_an_unknown_name_on_a_watchlist_makes_the_run_partial(store, cli):
    store(FAST)
    outcome = cli("screen", "--where", "revenue > 0", "--watchlist", "FAST,Nosuch", "--json")
    assert (outcome.code, matches(outcome), list(gaps(outcome))) == (3, ["FAST"], ["Nosuch"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name a screen"),
        (["consumer-groth"], 'Did you mean "consumer-growth"'),
        (["--where", "revenu > 1"], 'Did you mean "revenue"'),
        (["--where", "revenue"], "is not a condition"),
        (["--where", "revenue > 20%"], "growth(revenue)"),
        (["--where", "revenue > growth(0)"], "cannot be computed"),
        (["--where", "revenue > 1 / 0"], "divide by zero"),
        (["--where", "revenue > 0", "--sector", "consumr"], 'Did you mean "consumer"'),
        (["--where", "revenue > 0", "--industry", "bevrages"], 'Did you mean "beverages"'),
        (["--where", "revenue > 0", "--exchange", "LSE"], "The exchanges are: NYSE"),
        (["--where", "revenue > 0", "--sort", "-revenue"], '"revenue desc"'),
        (["--where", "revenue > 0", "--watchlist", " "], "is blank"),
        (["--where", "revenue > 0", "--notify"], "FINANCE_CREW_NOTIFY"),
    ],
)
def test_a_mistake_is_named(store, cli, arguments, message):
    store(FAST)
    outcome = cli("screen", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_an_empty_store_is_a_failure_and_not_a_screen_without_matches(cli):
    outcome = cli("screen", "consumer-growth")
    assert outcome.code == 1
    assert "data sync" in outcome.err


def test_as_of_sees_only_what_had_been_filed(store, cli):
    store(FAST, Filer(2, "THEN", age=800))
    outcome = cli("screen", *CONSUMER, "--as-of", date.today() - timedelta(days=700), "--json")
    assert (matches(outcome), outcome.json["unjudged"]) == (["THEN"], 1)
    assert matches(cli("screen", *CONSUMER, "--json")) == ["FAST"]


def test_csv_is_exact_and_holds_no_formula(store, cli):
    store(Filer(1, "EVIL", growth=-0.25, name='=HYPERLINK("x"), Inc.'))
    outcome = cli("screen", "--where", "-revenue < 0", "--columns", "revenue_growth", "--csv")
    [row] = csv.DictReader(io.StringIO(outcome.out))
    assert row["name"].startswith("'=")
    assert (row["'-revenue"], row["revenue_growth"]) == ("-75000000", "-0.25")


def test_rows_are_computed_again_only_when_the_facts_or_the_rules_change(store, cli, monkeypatch):
    store(FAST, SLOW)
    opened, financials = [], BulkMarket.financials
    monkeypatch.setattr(
        BulkMarket, "financials", lambda m, c: opened.append(c.id) or financials(m, c)
    )
    assert (matches(cli("screen", *CONSUMER, "--json")), opened) == (["FAST"], [])
    for _ in range(2):
        assert matches(cli("screen", "--where", "change(revenue) > 6M", "--json")) == ["FAST"]
    assert opened == []
    store(Filer(2, "SLOW", growth=0.5))
    assert matches(cli("screen", "--where", "change(revenue) > 6M", "--json")) == ["FAST", "SLOW"]
    opened.clear()
    monkeypatch.setattr(table, "_rules_checksum", lambda *_: "another catalogue")
    assert (matches(cli("screen", *CONSUMER, "--json")), opened) == (["FAST", "SLOW"],) * 2


@pytest.mark.parametrize(
    "rule", ["market/a.py", "market/deep/er/a.py", "finance/deep/a.py", "finance/deep/a.toml"]
)
def test_a_changed_rule_in_any_folder_refreshes_the_table(store, cli, monkeypatch, tmp_path, rule):
    path = tmp_path / "package" / rule
    path.parent.mkdir(parents=True)
    path.write_text("limit = 1")
    monkeypatch.setattr(table, "PACKAGE", tmp_path / "package")
    store(FAST)
    opened, financials = [], BulkMarket.financials
    monkeypatch.setattr(
        BulkMarket, "financials", lambda m, c: opened.append(c.id) or financials(m, c)
    )
    cli("screen", *CONSUMER)
    assert opened == []
    path.write_text("limit = 2")
    table._rules_checksum.cache_clear()  # As in a new process.
    cli("screen", *CONSUMER)
    assert opened == ["FAST"]


def test_a_match_that_a_sync_replaces_in_mid_screen_is_judged_again(store, cli, monkeypatch):
    store(FAST)
    figures = table.MarketTable.figures

    def after_a_sync(self, row):
        store(Filer(1, "FAST", growth=0))
        return figures(self, row)

    monkeypatch.setattr(table.MarketTable, "figures", after_a_sync)
    assert matches(cli("screen", *CONSUMER, "--json")) == []


def test_a_screen_given_by_flags_loads_no_pydantic_or_yaml(store):
    store(FAST)
    command = [sys.executable, "-X", "importtime", "-m", "finance_crew", "screen", "--where"]
    done = subprocess.run([*command, "revenue > 0"], capture_output=True, text=True, check=True)
    assert not {"pydantic", "yaml"} & set(done.stderr.split())


def test_a_screen_does_not_import_crewai(store):
    store(FAST)
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "finance_crew",
        "screen",
        "consumer-growth",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "FAST" in done.stdout
    assert "crewai" not in done.stderr


def plain_years(facts, tag, cutoff):
    """A tag's full years by their last day, each as it was last filed."""
    rows = facts.get("us-gaap", {}).get(tag, {}).get("units", {}).get("USD", [])
    return {
        row["end"]: row["val"]
        for row in sorted(rows, key=lambda row: row["filed"])
        if row["form"].startswith("10-K") and row["filed"] <= cutoff and "start" in row
        if 350 <= (date.fromisoformat(row["end"]) - date.fromisoformat(row["start"])).days <= 380
    }


def plainly_matches(facts, cutoff, growth):
    tags = ["SalesRevenueNet", "Revenues"]
    tags += [f"RevenueFromContractWithCustomer{x}AssessedTax" for x in ("Including", "Excluding")]
    revenue = {}
    for tag in tags:
        for end, value in plain_years(facts, tag, cutoff).items():
            revenue[end] = max(value, revenue.get(end, 0))
    fees = plain_years(facts, "NoninterestIncome", cutoff)
    for end, interest in plain_years(facts, "InterestIncomeExpenseNet", cutoff).items():
        revenue |= {end: interest + fees[end]} if end in fees else {}  # A bank's.
    floats = facts.get("dei", {}).get("EntityPublicFloat", {}).get("units", {}).get("USD", [])
    floats = sorted((row["end"], row["val"]) for row in floats if row["filed"] <= cutoff)
    if len(revenue) < 2 or not floats:
        return False
    (_, before), (end, now) = sorted(revenue.items())[-2:]
    incomes = facts["us-gaap"].get("NetIncomeLoss", {}).get("units", {}).get("USD", [])
    last_report = max([end, *(row["end"] for row in incomes if row["filed"] <= cutoff)])
    age = {
        day: (date.fromisoformat(cutoff) - date.fromisoformat(day)).days
        for day in (end, last_report, floats[-1][0])
    }
    is_recent = age[last_report] <= 485 and age[end] <= 731 and age[floats[-1][0]] <= age[end] + 300
    return is_recent and 0 < floats[-1][1] < 5e9 and now > before * (1 + growth / 100)


def test_real_matches_equal_a_plain_computation_and_agree_with_metrics(sec_home, shared, cli):
    cutoff = "2026-05-31"
    files = (shared / "sec" / "companyfacts").glob("*.gz")
    expected = {0: set(), 5: set(), 20: set()}
    for data in (orjson.loads(gzip.decompress(file.read_bytes())) for file in files):
        for growth, ciks in expected.items():
            ciks |= {int(data["cik"])} if plainly_matches(data["facts"], cutoff, growth) else set()
    for growth, ciks in reversed(expected.items()):
        where = f"market_cap < 5B and revenue_growth > {growth}%"
        found = cli("screen", "--where", where, "--as-of", cutoff, "--json").json["matches"]
        assert {match["cik"] for match in found} == ciks != set()
    companies = [match["company"] for match in found]
    asked = ("-m", "public_float", "revenue_growth", "--as-of", cutoff, "--json")
    screened = [figure for match in found for figure in match["figures"]]
    shown = cli("metrics", *companies, *asked).json["figures"]
    assert [f | {"notes": None} for f in screened] == [f | {"notes": None} for f in shown]


def test_the_table_can_be_deleted(store, cli, home):
    store(FAST, SLOW)
    for file in home.glob("market.db*"):
        file.unlink()
    assert matches(cli("screen", *CONSUMER, "--json")) == ["FAST"]
