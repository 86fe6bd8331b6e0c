import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from finance_crew.demo import QUESTIONS
from tests.support.crew import FETCH, QUESTION, TRUE
from tests.support.model import call, plan
from tests.support.servers import Server


def test_every_call_is_recorded_as_it_was_sent(ask, cli, model):
    wrong = [call("metrics", company="FZWK"), call("oracle")]
    result = ask(analyst=[wrong, *FETCH], writer=[(500, {"error": {}}), TRUE]).json
    run, *rest = map(json.loads, cli("runs", "show", result["run"], "--jsonl").out.splitlines())
    assert (run["kind"], run["question"], run["report"]) == ("run", QUESTION, result["report"])
    asked = [line for line in rest if line["kind"] == "model"]
    assert [line["status"] for line in asked] == ["ok"] * 4 + ["failed", "ok"]
    for line, request in zip(asked, model.requests, strict=True):
        sent = request.json
        contents = [[m["content"] for m in body["messages"]] for body in (line["request"], sent)]
        assert contents[0] == contents[1]
        assert len(line["request"]["tools"]) == len(sent.get("tools", ()))
        assert line["seconds"] > 0
    assert (asked[-1]["reply"], asked[2]["reply"][0]["name"]) == (TRUE, "metrics")
    assert sum(line["tokens"] for line in asked) == result["usage"]["tokens"] > 0
    used = [(line["name"], line["status"]) for line in rest if line["kind"] == "tool"]
    assert used == [("oracle", "refused"), ("metrics", "refused"), ("metrics", "ok")]
    text = cli("runs", "show").out
    assert "financial_research: Revenue." in text
    assert "tool  metrics(companies=['FZWK', 'SNDL']" in text


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_replay_is_the_same_with_nothing_but_the_recording(cli, demo_home, tmp_path, question):
    asked = cli("ask", question, "--as-of", "2026-03-02", "--json")
    (tmp_path / "elsewhere").mkdir()
    for file in demo_home.glob("runs.db*"):
        shutil.copy(file, tmp_path / "elsewhere")
    os.environ |= {"FINANCE_CREW_HOME": str(tmp_path / "elsewhere"), "MODEL": "unusable"}
    replayed = cli("runs", "replay", asked.json["run"], "--json")
    assert (replayed.out, replayed.code) == (asked.out, asked.code)
    assert "otherwise" not in replayed.err
    assert cli("runs", "replay").out == asked.json["report"] + "\n"


def test_a_replay_notices_a_report_that_its_recording_would_not_give(ask, cli, home):
    ask()
    with sqlite3.connect(home / "runs.db") as database:
        database.execute("UPDATE runs SET ending = replace(ending, '## Sources', '## References')")
    replayed = cli("runs", "replay")
    assert ("## References" in replayed.out, "otherwise" in replayed.err) == (True, True)


@pytest.mark.parametrize("name", ["r.html", "r.MD", "r.json", "r.csv"])
def test_a_past_run_exports_as_it_did_at_the_time(ask, cli, name):
    assert ask("--out", f"first-{name}").code == cli("runs", "show", "--out", name).code == 0
    assert "701" in Path(name).read_text()
    assert Path(name).read_bytes() == Path(f"first-{name}").read_bytes()


def test_a_file_that_cannot_be_written_is_refused_before_anything_is_paid(ask, model):
    assert (ask("--out", "report.docx").code, model.requests) == (2, [])


def test_a_diff_names_what_changed(cli, sec_home):
    first = cli("ask", "Revenue of Apple and Nike in FY2024", "--model=builtin", "--json").json
    cli("ask", "Revenue of Apple and Costco in FY2024", "--model=builtin")
    text = cli("runs", "diff", first["run"]).out
    assert "- NKE revenue FY2024: $51,362 million" in text
    assert "+ COST revenue FY2024: $254,453 million" in text
    assert "+ financial_research: Use metrics: AAPL, COST" in text
    assert "The same in both: 1." in text


def test_a_diff_shows_a_restatement(cli, sec_home):
    question = ("ask", "What was Nvidia's diluted EPS in FY2024?", "--json", "--offline")
    first = cli(*question, "--as-of", "2024-03-01").json
    cli(*question)
    difference = cli("runs", "diff", first["run"], "last", "--json").json
    [change] = difference["figures"]["changed"]
    assert (change["was"]["value"], change["now"]["value"]) == (11.93, 1.19)
    assert difference["plan"] == {"removed": [], "added": []}


def test_runs_are_listed_newest_first_and_found_by_a_part_of_their_id(ask, cli):
    assert (cli("runs", "list").out, cli("runs", "show").code) == ("No runs yet.\n", 2)
    ids = [ask().json["run"], ask("--max-calls", 1).json["run"]]
    listed = cli("runs", "list", "--json").json["runs"]
    assert [(run["run"], run["resumable"]) for run in listed] == [(ids[1], True), (ids[0], False)]
    assert "partial*" in cli("runs", "list").out
    assert cli("runs", "replay", ids[0][9:], "--json").json["run"] == ids[0]
    assert "several runs" in cli("runs", "show", ids[0][:4]).err


def test_no_key_is_stored_or_shown(ask, cli, home, model, tmp_path):
    keys = {name: f"fake-{name}-0123456789" for name in ("FMP_API_KEY", "SERPER_API_KEY")}
    every = " ".join([*keys.values(), os.environ["OPENAI_API_KEY"]])
    with Server(lambda request: (500, {"Error Message": every, "message": every})) as service:
        os.environ |= keys | {"FMP_BASE_URL": service.url, "SERPER_BASE_URL": service.url}
        outcomes = [
            ask(
                *("--thread", "t"),
                typed=f"Use {every}\n",
                manager=[plan(financial_research=every, web_research="Search.")],
                analyst=[[call("quote", companies=[every, "FZWK"])], *FETCH],
                researcher=[[call("web_search", query="x")], (400, {"error": {"message": every}})],
                writer=[f"{TRUE} Keys are like this: {every}"],
            ),
            cli("ask", f"Is {every} my key?", "--model", "builtin"),
        ]
    assert service.requests
    first = outcomes[0].json["run"]
    for arguments in (["show", first], ["show", first, "--jsonl"], ["replay", first], ["list"]):
        outcomes.append(cli("runs", *arguments))
    places = {path.name: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert any(b"[FMP_API_KEY]" in content for content in places.values())
    places |= {f"output {n}": (o.out + o.err).encode() for n, o in enumerate(outcomes)}
    places |= {f"request {n}": request.body for n, request in enumerate(model.requests)}
    leaks = [name for name in places for key in every.split() if key.encode() in places[name]]
    assert leaks == []
