"""What a small model does wrong, and how the crew still answers at least as well as with none."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.agents import prompts
from finance_crew.agents.config import CrewConfig
from finance_crew.agents.plan import read_plan
from finance_crew.settings import packaged_folder
from tests.support.crew import FETCH, PRINTED, QUESTION, TRUE, USUAL
from tests.support.model import call, completion

FALSE = "Fizzwick's revenue was $9 billion in FY2025."


@pytest.fixture(scope="module")
def crew():
    return CrewConfig.load(packaged_folder("config"))


@pytest.mark.parametrize(
    ("reply", "brief"),
    [
        ('{"tasks": {"financial_research": "Go.", "web_research": null}, "question": null}', "Go."),
        ('Sure!\n```json\n{"tasks": {"financial_research": "Go."}}\n```\nDone.', "Go."),
        ("{'tasks': {'financial_research': 'Go.',}", "Go."),
        ('{"financial_research": "Go.", "web_research": "none"}', "Go."),
        ('{"tasks": {"Financial data analyst": "Go."}}', "Go."),
        ('{"tasks": [{"name": "financial_research", "brief": "Go."}]}', "brief: Go."),
        ('{"tasks": ["financial_research"]}', "Research the question."),
        (
            '{"tasks": {"financial_research": {"companies": ["Nike", "UAA"], "years": 2}}}',
            "companies: Nike, UAA; years: 2",
        ),
        (json.dumps({"tasks": {"financial_research": "Go."}, "question": QUESTION}), "Go."),
    ],
)
def test_a_near_miss_of_a_plan_is_read(crew, reply, brief):
    plan = read_plan(reply, crew, QUESTION)
    assert plan.briefs == {"financial_research": brief}
    assert plan.question is None


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "Go.", "web_research"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["tasks", "question", "web_research", "x"]), inner)
    ),
    max_leaves=8,
)


@given(JSON.map(json.dumps) | st.text())
def test_any_reply_is_a_plan_of_known_tasks_or_is_refused(crew, reply):
    try:
        briefs = read_plan(reply, crew, QUESTION).briefs
    except ValueError as refusal:
        assert str(refusal).startswith("The plan")
    else:
        assert briefs.keys() <= set(crew.specialists)


def test_only_the_plan_is_asked_for_by_schema(ask, model):
    ask()
    formats = [request.json.get("response_format") for request in model.requests]
    fields = formats[0]["json_schema"]["schema"]["properties"]
    assert fields["tasks"]["required"] == ["financial_research", "web_research"]
    assert "overview" in fields["report"]["anyOf"][0]["enum"]
    assert formats[1:3] == [None, None]


@pytest.mark.parametrize("agent", ["manager", "analyst", "writer"])
def test_a_reply_that_runs_on_until_the_server_cuts_it_is_stood_in_for(ask, model, agent):
    def cut(request):
        body = completion(request, "Revenue, and again " * 100)
        body["choices"][0]["finish_reason"] = "length"
        return 200, body

    outcome = ask(**{agent: [cut]})
    assert "$701 million" in outcome.json["report"]
    assert "all that its server allows" in outcome.err
    assert "max_tokens" not in model.requests[0].json


@pytest.mark.parametrize(("value", "calls"), [("$701M", 1), ("$107M", 2)])
def test_a_value_within_a_citation_is_checked_as_typed(ask, model, value, calls):
    outcome = ask(writer=[f"Fizzwick's revenue was {{E1: {value}}} in FY2025.", TRUE])
    assert len(model.prompts("writer")) == calls
    assert "$107M" not in outcome.json["report"]
    assert "P1" not in model.prompts("writer")[0]


def test_a_draft_that_loses_its_opening_is_led_by_the_built_in_answer(ask):
    false = "Fizzwick's revenue was $9 billion in FY2025."
    assert "opening was removed" in ask(writer=[f"{false} {TRUE}"]).json["report"]
    assert "opening was removed" not in ask(writer=[f"{TRUE} {false}"]).json["report"]


def test_a_plan_that_sends_nobody_is_stood_in_for(ask):
    nobody = '{"tasks": {"financial_research": null, "web_research": null}, "question": null}'
    assert PRINTED in ask(manager=[nobody]).json["report"]


def test_a_past_period_that_nobody_asked_for_comes_with_the_latest(ask):
    stale = [call("metrics", companies=["FZWK"], metrics=["revenue"], period="FY2023")]
    result = ask(analyst=[stale, "Done."], writer=[TRUE.replace("E1", "E2")]).json
    assert [figure["period"] for figure in result["figures"]] == ["FY2023", "FY2025"]


def test_a_period_that_the_question_names_is_left_alone(demo_home, model, cli):
    named = [call("metrics", companies=["FZWK"], metrics=["revenue"], period="FY2023")]
    model.script(**USUAL | {"analyst": [named, "Done."], "writer": [TRUE.replace("25", "23")]})
    result = cli("ask", "What was Fizzwick's revenue in 2023?", "--json").json
    assert [figure["period"] for figure in result["figures"]] == ["FY2023"]


def test_a_call_repeated_to_the_end_is_answered_once_and_is_no_failure(ask, model):
    outcome = ask(analyst=[FETCH[0]])
    assert outcome.err.count("metrics: FZWK, SNDL") == 1
    assert model.prompts("analyst")[-1].count("$701M") == 1
    assert outcome.code == 0
    assert PRINTED in outcome.json["report"]


def test_what_a_plain_question_needs_is_fetched_though_the_model_missed_it(ask):
    beside_the_point = [call("metrics", companies=["FZWK"], metrics=["net_income"])]
    outcome = ask(analyst=[beside_the_point, "Done."], writer=[TRUE.replace("E1", "E2")])
    assert PRINTED in outcome.json["report"]
    assert "added look-ups that financial_research had missed" in outcome.json["report"]


@pytest.mark.parametrize(
    ("drafts", "requests"), [([FALSE], 2), ([FALSE, f"Well. {FALSE}", FALSE], 3)]
)
def test_only_a_draft_that_changes_is_sent_back_again(ask, model, drafts, requests):
    ask(writer=drafts)
    assert len(model.prompts("writer")) == requests


def test_a_draft_that_only_sends_for_more_leaves_the_answer_to_the_builtin_writer(ask):
    report = ask(writer=["NEED: stock compensation"]).json["report"]
    assert "Sandlewick Kitchens had the highest revenue" in report
    assert "the built-in writer wrote the answer" in report
    assert "NEED" not in report


@pytest.mark.parametrize(
    ("output", "need"),
    [
        ("It rose.\nNEED: margins", "margins"),
        ("It rose. NEED: margins", "margins"),
        ("It rose.\n\n**NEED:** margins", "margins"),
        ("It rose. (NEED: margins)", "margins"),
        ("- Need: margins\nIt rose.", "margins"),
        ("It rose.\nNEED:\n- margins\n- debt", "margins - debt"),
        ("It rose.\nNEED: none.", None),
        ("It rose.\nNEED: <what>", None),
    ],
)
def test_a_need_is_found_wherever_it_stands(output, need):
    assert prompts.read_need(output) == need
    assert prompts.without_need(output) == "It rose."


def test_prose_about_a_need_is_kept():
    assert prompts.without_need("It has one need: cash.") == "It has one need: cash."


@pytest.mark.parametrize(
    "mistake",
    [
        call("income_statement", companies=["FZWK"], year=2025),
        call("metrics", companies=["Zzyzx Industries"], metrics=["revenue"]),
    ],
)
def test_a_mistake_that_the_model_then_corrects_is_not_reported(ask, mistake):
    assert ask(analyst=[[mistake], *FETCH]).json["gaps"] == []


def test_a_company_that_the_person_named_stays_a_gap(demo_home, model, cli):
    unknown = [call("metrics", companies=["Zzyzx Industries"], metrics=["revenue"])]
    model.script(**USUAL | {"analyst": [unknown, *FETCH]})
    result = cli("ask", "Compare the revenue of Fizzwick and Zzyzx", "--json").json
    assert "Zzyzx" in result["gaps"][0]["reason"]


def test_memory_is_given_with_no_word_of_a_tool_for_it(ask, model, cli):
    cli("memory", "add", "I prefer short answers")
    ask()
    [prompt] = model.prompts("manager")
    assert "I prefer short answers" in prompt
    assert "memory tool" not in prompt.lower()
