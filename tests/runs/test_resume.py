import subprocess
import threading
import time

import pytest

from finance_crew.runs.store import RunStore
from tests.support.crew import BOTH, COMMAND, FETCH, QUESTION, TRUE, give_the_researcher_figures
from tests.support.model import call

TASKS = {
    "manager": "plan",
    "analyst": "financial_research",
    "researcher": "web_research",
    "writer": "write_report",
}


def stored(home, earlier):
    latest = RunStore(home).latest(1)[0]
    return set() if latest.id == earlier else {step.task for step in latest.steps()}


@pytest.mark.parametrize(
    "finished",
    [
        ["manager"],
        ["manager", "analyst"],
        ["manager", "researcher"],
        ["manager", "analyst", "researcher"],
        list(TASKS),
    ],
    ids="+".join,
)
def test_a_run_killed_after_each_task_resumes_to_the_same_report(
    ask, cli, model, config, home, finished
):
    give_the_researcher_figures(config)
    alone, killed = ask(**BOTH).json, threading.Event()
    hang = [lambda request: killed.wait(200) and ""]
    model.script(**{agent: BOTH[agent] if agent in finished else hang for agent in TASKS})
    flags = ["--review"] * ("writer" in finished)  # Its last pause is where it waits for the kill.
    with subprocess.Popen([*COMMAND, "ask", QUESTION, *flags], stdin=subprocess.PIPE) as process:
        process.stdin.write(b"\n" * 4)
        process.stdin.flush()
        while stored(home, alone["run"]) != {TASKS[agent] for agent in finished}:
            assert process.poll() is None
            time.sleep(0.05)
        assert "still going" in cli("runs", "resume").err
        process.kill()
    killed.set()
    assert cli("runs", "list", "--json").json["runs"][0]["status"] == "unfinished"
    assert "runs resume" in cli("runs", "replay").err

    model.script(**BOTH)
    model.requests.clear()
    resumed = cli("runs", "resume", "--json")
    assert resumed.code == 0
    assert (resumed.json["report"], resumed.json["figures"]) == (alone["report"], alone["figures"])
    assert [agent for agent in TASKS if not model.prompts(agent)] == finished


def test_a_run_resumes_within_a_sending_back(ask, cli, model):
    more = [call("metrics", companies=["FZWK"], metrics=["net_margin"])]
    writer = [f"{TRUE}\nNEED: margins", (401, {"error": {}}), "Its net margin was {E3} in FY2025."]
    failed = ask(analyst=[*FETCH, more, "Done."], writer=writer)
    assert (failed.code, "$701 million" in failed.json["report"]) == (3, True)
    model.requests.clear()
    assert "net margin was 9.7%" in cli("runs", "resume", "--json").json["report"]
    assert len(model.requests) == 1


def test_a_run_can_be_finished_by_another_model(ask, cli):
    ask(writer=[(401, {"error": {}})])
    resumed = cli("runs", "resume", "--model", "builtin", "--json")
    assert (resumed.code, "highest revenue" in resumed.json["report"]) == (0, True)
    assert "no language model was used" not in resumed.json["report"]


def test_resuming_a_finished_run_costs_nothing(ask, cli, model):
    first = ask().json
    assert (cli("runs", "resume", "--json").json, len(model.requests)) == (first, 4)


def test_a_resumed_follow_up_keeps_its_place_in_the_thread(cli, demo_home, typing):
    cli("ask", "What is Fizzwick's revenue?", "--thread", "t")
    typing("stop\n")
    stopped = cli("ask", "And its net income?", "--thread", "t", "--review", "--json").json
    cli("ask", "What is PLMW's revenue?", "--thread", "t")
    [figure] = cli("runs", "resume", stopped["run"], "--json").json["figures"]
    assert (figure["company"], figure["metric"]) == ("FZWK", "net_income")


def test_a_run_keeps_its_orchestration_and_all_of_its_feedback(ask, cli, model, config):
    give_the_researcher_figures(config)
    ask(typed="\n\nKeep it short.\n", **BOTH | {"researcher": [(401, {"error": {}})]})
    (config / "crew.yaml").write_text("orchestration: delegated")
    model.script(**BOTH)
    assert cli("runs", "resume").code == 0
    assert "since said:\n- Keep it short." in model.prompts("writer")[-1]
