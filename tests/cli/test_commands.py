import os
import pty
import select
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from finance_crew.runs.records import MAX_QUESTION

ROOT = Path(__file__).parents[2]
REVENUE = "What is Fizzwick's revenue?"


def test_the_demo_answers_three_questions_and_stores_nothing(cli, home):
    os.environ |= {"FINANCE_CREW_OFFLINE": "1", "MODEL": "unused", "FMP_API_KEY": "unused"}
    outcome = cli("demo")
    assert outcome.code == 0
    assert outcome.out.count("is fictional") == 3
    assert all(word in outcome.out for word in ("Tannenbrook", "Handsets", "Sandlewick"))
    assert not home.exists()
    assert cli("ask", REVENUE, "--model", "builtin", "--json").json["figures"] == []


def test_without_the_embedding_model_the_crew_runs_and_says_so(demo_home, tmp_path):
    environment = os.environ | {
        "HF_HOME": str(tmp_path / "empty"),
        "HF_HUB_CACHE": str(tmp_path / "empty"),
    }
    command = [sys.executable, "-m", "finance_crew", "ask", REVENUE]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "without recall" in done.stdout
    assert "$701 million" in done.stdout


def test_a_figure_has_the_documented_json(demo_home, cli):
    [margin] = cli("metrics", "FZWK", "-m", "net_margin", "--json").json["figures"]
    assert {key: margin[key] for key in ("id", "company", "period", "period_end", "unit")} == {
        "id": "E1",
        "company": "FZWK",
        "period": "FY2025",
        "period_end": "2025-12-31",
        "unit": "percent",
    }
    assert margin["value"] == pytest.approx(68 / 701)
    assert margin["source"]["filed"] == "2026-02-20"
    assert [part["metric"] for part in margin["inputs"]] == ["net_income", "revenue"]


@pytest.mark.parametrize("metrics", [["-m", "revenue", "cash"], ["-m", "revenue", "-m", "cash"]])
def test_metrics_takes_several_of_everything(demo_home, cli, metrics):
    outcome = cli("metrics", "FZWK", "Sandlewick", "Nosuch", *metrics, "--years", "2", "--json")
    assert (outcome.code, len(outcome.json["figures"]), len(outcome.json["gaps"])) == (3, 8, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "  "], "empty"),
        (["ask", "x" * (MAX_QUESTION + 1)], "Shorten"),
        (["ask", REVENUE, "--model", "gpt-4.1"], "OPENAI_API_KEY"),
        (["ask", REVENUE, "--model", "nosuch/model"], 'the extra "litellm"'),
        (["metrics", "FZWK"], "-m revenue"),
        (["metrics", "FZWK", "-m", "revenue +"], "formula"),
        (["metrics", "FZWK", "-m", "revenue", "--as-of", "01/02/2024"], "2024-06-30"),
        (["segments", "Nosuch"], "No company"),
    ],
)
def test_wrong_usage_exits_2_with_the_fix(demo_home, cli, arguments, message):
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_store_from_a_newer_release_is_left_alone(demo_home, cli):
    with sqlite3.connect(demo_home / "companies.db") as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer Finance Crew" in cli("metrics", "FZWK", "-m", "revenue").err


def test_commands_that_need_no_model_do_not_import_crewai(demo_home):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "finance_crew",
        "metrics",
        "FZWK",
        "-m",
        "cash",
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "finance_crew.market" in imports
    assert not any(name in imports for name in ("crewai", "chromadb", "httpx"))


def test_crewai_run_takes_the_question_from_query(demo_home):
    environment = os.environ | {"QUERY": REVENUE, "UV_NO_SYNC": "1"}
    command = [Path(sys.executable).with_name("crewai"), "run"]
    done = subprocess.run(
        command, cwd=ROOT, env=environment, input="", capture_output=True, text=True, check=True
    )
    assert "$701 million" in done.stdout


def test_run_crew_takes_the_question_from_standard_input(demo_home):
    command = [Path(sys.executable).with_name("run_crew")]
    assert b"$701 million" in subprocess.check_output(command, input=REVENUE.encode())


def test_at_a_terminal_it_asks_for_the_question_and_pauses_at_each_task(demo_home):
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("run_crew")]
    with subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE) as process:
        os.write(ours, f"{REVENUE}\n\n\n\n\n".encode())
        report = process.communicate(timeout=120)[0]
    screen = b""
    while select.select([ours], [], [], 0)[0]:
        screen += os.read(ours, 4096)
    assert b"What would you like to know?" in screen
    assert screen.count(b"Enter accepts") == 4
    assert b"$701 million" in report
