"""Routed, delegated and sequential crews."""

import os
import time

import pytest

from finance_crew.demo import QUESTIONS
from tests.support.crew import BOTH, PRINTED, TRUE, give_the_researcher_figures, once
from tests.support.model import call

ALL = ("routed", "delegated", "sequential")


@pytest.fixture
def use(config):
    give_the_researcher_figures(config)
    return lambda name: (config / "crew.yaml").write_text(f"orchestration: {name}\n")


def late(agent):
    return BOTH | {agent: [lambda request: time.sleep(0.3) or BOTH[agent][0](request)]}


def test_all_give_the_same_report_whichever_specialist_is_first(ask, use):
    results, calls = [], {}
    for name in ALL:
        use(name)
        for slow in ("analyst", "researcher"):
            result = ask(**late(slow)).json
            results.append({key: result[key] for key in ("status", "report", "figures", "gaps")})
            calls[name] = result["usage"]["model_calls"]
    assert all(result == results[0] for result in results)
    assert (results[0]["status"], PRINTED in results[0]["report"]) == ("complete", True)
    assert [figure["company"] for figure in results[0]["figures"]] == ["FZWK", "SNDL", "PLMW"]
    assert calls == {"routed": 6, "delegated": 7, "sequential": 5}


@pytest.mark.parametrize("question", [*QUESTIONS, "Compare Fizzwick and Zzyzx Corp's revenue"])
def test_all_give_the_same_report_on_the_builtin_planner(cli, demo_home, use, question):
    results = []
    for name in ALL:
        use(name)
        results.append(cli("ask", question, "--json", "--offline", "--as-of", "2026-03-02").json)
    assert len({result["report"] for result in results}) == 1
    assert results[0]["figures"] == results[1]["figures"] == results[2]["figures"] != []


@pytest.mark.parametrize("name", ALL)
def test_the_checker_holds(ask, use, name):
    use(name)
    outcome = ask(**BOTH | {"writer": [f"{TRUE} Sandlewick's revenue was $3 billion in FY2025."]})
    assert (outcome.code, "$3 billion" in outcome.out, PRINTED in outcome.out) == (3, False, True)


@pytest.mark.parametrize("name", ALL)
def test_the_budget_holds_and_the_run_resumes(ask, use, cli, model, name):
    use(name)
    whole = ask(**BOTH).json["report"]
    model.requests.clear()
    outcome = ask("--max-calls", 3, **BOTH)
    assert (outcome.code, len(model.requests)) == (3, 3)
    assert cli("runs", "resume", "--json").json["report"] == whole


@pytest.mark.parametrize("name", ALL)
def test_a_failed_specialist_is_a_gap_and_alone_is_done_again(ask, use, cli, model, name):
    use(name)
    outcome = ask(**BOTH | {"researcher": [(401, {"error": {}})], "writer": [TRUE]})
    assert (outcome.code, "Web researcher failed" in outcome.json["report"]) == (3, True)
    model.script(**BOTH)
    resumed = cli("runs", "resume", "--json")
    assert (resumed.code, "PLMW had net income" in resumed.json["report"]) == (0, True)
    assert len(model.prompts("analyst")) == 2


@pytest.mark.parametrize(
    "manager",
    [
        ["Fizzwick's revenue was $9 billion."],
        once(call("delegate_work_to_coworker", coworker="Intern", task="Go.", context="")),
    ],
)
def test_a_manager_who_delegates_to_nobody_is_stood_in_for(ask, use, manager):
    use("delegated")
    report = ask(manager=manager).json["report"]
    assert (PRINTED in report, "no usable plan" in report, "$9 b" in report) == (True, True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("orchestration: paralel", "crew.yaml:1: \"orchestration\" should be 'routed'"),
        ("\nmax_call: 3", 'crew.yaml:2: unknown key "max_call". Did you mean "max_calls"?'),
        ("max_calls: -1", '"max_calls" should be greater than or equal to 0'),
        ("max_cost: 0,50", '"max_cost" should be a valid number'),
        ("max_cost: no", '"max_cost" should be a valid number'),
        ("prices:\n  m: {input: 1}", 'crew.yaml:2: "m" needs a "output"'),
        ("- routed", "expected keys"),
    ],
)
def test_a_mistake_in_crew_yaml_stops_the_run_before_it_starts(ask, cli, config, text, message):
    (config / "crew.yaml").write_text(text)
    outcome = ask()
    assert (outcome.code, message in outcome.err) == (2, True)
    assert cli("runs", "list", "--json").json == {"runs": []}


@pytest.mark.parametrize("text", ["", "# Nothing.", "orchestration: Routed\nmax_tokens: 1,000,000"])
def test_crew_yaml_as_people_leave_it(ask, config, text):
    (config / "crew.yaml").write_text(text)
    assert ask().code == 0


@pytest.mark.parametrize("name", ALL)
def test_a_cap_on_one_specialists_unpriced_model_is_refused_at_once(ask, use, config, model, name):
    use(name)
    os.environ["MODEL"] = "gpt-4.1-mini"
    agents = config / "agents.yaml"
    agents.write_text(agents.read_text().replace("web_researcher:", "web_researcher:\n  llm: mine"))
    assert (ask("--max-cost", 1).code, model.requests) == (2, [])
