"""What release 1 stored opens whole, and can be added to."""

import gzip
import pickle
import shlex
import sqlite3
import time
from contextlib import closing
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from tests.release_1 import frozen_sample as sample
from tests.release_1.frozen_sample import AS_OF
from tests.support import crew

pytestmark = pytest.mark.usefixtures("stored")
SHOWN = sample.recorded("shown.json")
RUNS = SHOWN["runs"]
SCREEN = ("screen", "consumer-growth", *AS_OF, "--json")


def query(path, sql, *parameters):
    """For a store that today's code has not opened yet, whose tables are still release 1's."""
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql, parameters).fetchall()


def found(outcome):
    return [(f["company"], f["metric"], f["period"]) for f in outcome.json["figures"]]


@pytest.mark.parametrize("command", SHOWN["commands"])
def test_every_value_is_shown_as_it_was(command, cli):
    then = SHOWN["commands"][command]
    today = sample.leaves(cli(*shlex.split(command), "--json").json)
    assert {path: today.get(path, "missing") for path in then} == then


@pytest.mark.parametrize("name", RUNS)
def test_a_run_replays_as_it_was_written(name, cli):
    written = SHOWN["commands"][f"runs show {RUNS[name]}"][".report"]
    assert cli("runs", "replay", RUNS[name], "--json").json["report"] == written


def test_a_run_exports_with_its_figures(cli):
    cli("runs", "show", RUNS["reviewed"], "--out", "report.html")
    assert "9.7%" in Path("report.html").read_text()


def test_a_stopped_run_resumes_at_its_unfinished_task(cli, model):
    model.script(**crew.USUAL)
    resumed = cli("runs", "resume", RUNS["stopped"], "--json").json
    assert resumed["status"] == "complete"
    assert crew.PRINTED in resumed["report"]
    assert len(model.requests) == 1
    assert cli("runs", "show", RUNS["stopped"], "--json").json["report"] == resumed["report"]


def test_a_follow_up_takes_its_company_and_period_from_the_thread(cli):
    answer = cli("ask", "And its net income?", "--thread", "kitchens", "--json")
    assert ("SNDL", "net_income", "FY2024") in found(answer)
    listed = [run["run"] for run in cli("runs", "list", "--json").json["runs"]]
    assert sorted(listed) == sorted([answer.json["run"], *RUNS.values()])


def test_memories_and_training_reach_the_model(cli, model, embedding_model):
    model.script(**crew.USUAL)
    cli("ask", "How profitable are Fizzwick and Sandlewick?")
    [prompt] = model.prompts("manager")
    assert "I care about free cash flow" in prompt  # A preference.
    assert "Use margins." in prompt  # Feedback on a similar question, found by its vector.
    assert "revenue FY2024 $790 million" in prompt  # A finding.
    assert "Always name the fiscal year." in prompt  # Training.


def test_memories_can_be_added_and_forgotten(cli):
    cli("memory", "add", "I prefer five years of history")
    cli("memory", "forget", "free cash flow")
    listed = cli("memory", "list").out
    assert "I prefer five years of history" in listed
    assert "Use margins." in listed
    assert "free cash flow" not in listed


def test_training_goes_on_from_the_file(cli, model, typing, monkeypatch):
    [train] = entry_points(group="console_scripts", name="train")
    model.script(**crew.USUAL)
    typing(f"{crew.QUESTION}\nBe brief.\n")
    monkeypatch.setattr("sys.argv", ["train", "1", "trained_agents_data.pkl"])
    train.load()()
    learned = pickle.loads(Path("trained_agents_data.pkl").read_bytes())
    assert learned["Research manager"]["suggestions"] == [
        "Always name the fiscal year.",
        "Be brief.",
    ]


def test_a_screen_counts_changes_from_its_last_run(cli):
    screens = Path("config/screens.yaml")
    screens.write_text(screens.read_text().replace("growth > 20%", "growth > 2000%"))
    assert cli(*SCREEN).json["left"] == ["FZWK", "SNDL"]
    assert len(cli(*SCREEN, "--history").json["runs"]) == 2


def test_a_screen_does_not_announce_its_matches_again(cli):
    with sample.webhook() as webhook:
        result = cli(*SCREEN, "--notify").json
    assert [match["company"] for match in result["matches"]] == ["FZWK", "SNDL"]
    assert result["entered"] == []
    assert webhook.requests == []


def test_an_unfinished_screen_goes_on_with_the_untested(cli, stored):
    query(stored / "unfinished.db", "UPDATE verdicts SET stored = ?", time.time())
    query(stored / "responses.db", "DELETE FROM responses WHERE key GLOB 'fmp/*'")
    tested = {
        company for (company,) in query(stored / "unfinished.db", "SELECT company FROM verdicts")
    }
    with sample.fmp_prices() as fmp:
        result = cli(*sample.PRICE_SCREEN).json
    everyone = {"FZWK", "MRWF", "SNDL"}
    assert {match["company"] for match in result["matches"]} == everyone
    assert {request.query["symbol"] for request in fmp.requests} == everyone - tested


def test_the_stored_market_is_all_there(cli):
    status = cli("data", "status", "--json").json
    counts = ("companies_listed", "companies_with_facts", "companies_in_market_table", "filings")
    assert [status[name] for name in counts] == [3, 3, 3, 1]
    assert status["fmp_responses"] == 4
    assert status["last_sync"].startswith("2026-12-26")


def test_the_market_table_takes_a_new_column(cli):
    where = "revenue / 2 > $340M and revenue < $900M"
    [match] = cli("screen", "--where", where, *AS_OF, "--json").json["matches"]
    assert match["company"] == "FZWK"


def test_a_stored_filing_gives_its_segments(cli):
    parts = cli("segments", "MRWF", *AS_OF, "--json")
    assert parts.code == 0
    assert any(figure.get("segment") for figure in parts.json["figures"])


def test_a_sync_fetches_only_what_has_changed_since(cli, stored):
    rows = query(
        stored / "responses.db", "SELECT key, body FROM responses WHERE key GLOB '*facts*'"
    )
    facts = {f"CIK000{key[-7:]}.json": gzip.decompress(body) for key, body in rows}
    facts["CIK0009900005.json"] = facts["CIK0009900005.json"].replace(b"701000000", b"702000000")
    tickers = Path("tickers/company_tickers_exchange.json")
    files = {"companyfacts.zip": facts, "submissions.zip": {}, tickers.name: tickers.read_text()}
    with sample.sec_archives(files, "second"):
        assert cli("data", "sync", "--json").json["loaded"]["company facts"] == 1
    [revenue] = cli("metrics", "FZWK", "-m", "revenue", *AS_OF, "--json").json["figures"]
    assert revenue["value"] == 702_000_000


def test_the_portfolio_is_screened_and_replaced(cli):
    screen = ("screen", "--watchlist", "portfolio", "--where", "revenue > 1", *AS_OF, "--json")
    assert {match["company"] for match in cli(*screen).json["matches"]} == {"FZWK", "SNDL"}
    Path("new.csv").write_text("Symbol,Quantity\nMRWF,3\n")
    cli("portfolio", "import", "new.csv")
    assert {match["company"] for match in cli(*screen).json["matches"]} == {"MRWF"}


def test_notes_are_found_by_their_stored_vectors(cli, embedding_model):
    result = cli("search", "an entrepreneur stepping down without heir", "--json").json
    assert result["hits"][0]["document"] == "sandlewick.md"
    assert result["embedded"] == 0


def test_stored_notes_are_read_again_once_and_then_only_a_new_one(cli):
    assert cli("search", "factory", "--json").json["indexed"] == 3
    Path("knowledge/marrowfield.md").write_text("Marrowfield is moving its factory to Lisbon.")
    result = cli("search", "factory", "--json").json
    assert result["hits"][0]["document"] == "marrowfield.md"
    assert result["indexed"] == 1


def test_a_filing_is_quoted_from_its_index(cli, stored, embedding_model):
    query(stored / "responses.db", "DELETE FROM responses WHERE key GLOB 'sec/filing/*'")
    quoted = cli("ask", sample.ABOUT_A_FILING, *AS_OF, "--json").json["passages"]
    assert (
        quoted[0]["text"] == SHOWN["commands"][f"runs show {RUNS['filing']}"][".passages[0].text"]
    )
