"""The pauses, with answers piped in. test_terminal.py types them at a terminal."""

import time

import pytest

from tests.support.crew import BOTH, FETCH, PRINTED, QUESTION, TRUE, give_the_researcher_figures
from tests.support.model import call, plan

PAUSE = "Enter accepts"
TITLES = ("the plan", "findings", "about to write", "the checked draft")
SECOND = "Sandlewick's revenue was {E2} in FY2025."


def headings(err):
    return [line.partition(": ")[2] for line in err.splitlines() if line.endswith(TITLES)]


def test_an_unattended_run_never_pauses(ask):
    assert PAUSE not in ask().err


@pytest.mark.parametrize("yes", ["", "ok", "YES", " y ", "Looks good, thanks!", "\ufeffok\r"])
def test_the_person_sees_the_plan_the_findings_and_the_draft(ask, model, yes):
    outcome = ask(typed=f"{yes}\n" * 4)
    assert headings(outcome.err) == list(TITLES)
    assert "- financial_research: Revenue." in outcome.err
    assert "FZWK revenue: FY2025 $701M" in outcome.err
    assert "Fizzwick's revenue was $701 million in FY2025." in outcome.err
    assert (outcome.code, len(model.requests)) == (0, 4)


@pytest.mark.parametrize(("typed", "pauses"), [("", 1), ("\nall\nignored\n", 2)])
def test_the_rest_is_accepted_at_a_word_or_at_the_end_of_input(ask, model, typed, pauses):
    outcome = ask(typed=typed)
    assert (outcome.code, outcome.err.count(PAUSE), len(model.requests)) == (0, pauses, 4)


def test_a_task_pauses_only_if_its_yaml_says_so(ask, config):
    tasks = config / "tasks.yaml"
    tasks.write_text(tasks.read_text().replace("human_input: true", "human_input: false", 2))
    assert headings(ask(typed="\n" * 4).err) == ["about to write", "the checked draft"]


def test_nobody_is_shown_an_unchecked_number(ask):
    analyst = [FETCH[0], "Fizzwick's revenue was $44 billion in FY2025."]
    writer = [f"{TRUE} Its net income was $55 billion."]
    manager = [plan(financial_research="Fizzwick's revenue was $33 billion. Confirm it.")]
    outcome = ask(typed="\n" * 4, manager=manager, analyst=analyst, writer=writer)
    assert "billion" not in outcome.err
    assert outcome.err.count("held back as unsupported: 1") == 3
    assert outcome.err.count(PAUSE) == 4  # None for the drafts that the checker sent back.


def test_a_revised_draft_is_checked_again_and_keeps_the_feedback(ask, model):
    false = "Sandlewick's revenue was $5 billion in FY2025."
    outcome = ask(typed="\n\n\nMention Sandlewick.\n", writer=[TRUE, false, SECOND])
    _, revising, correcting = model.prompts("writer")
    assert "Mention Sandlewick." in revising
    assert "Mention Sandlewick." in correcting
    assert "$5 billion" not in outcome.err
    assert "Sandlewick's revenue was $968 million" in outcome.json["report"]


def test_feedback_before_the_writing_costs_no_extra_call(ask, model):
    ask(typed="\n\nKeep it to one line.\n")
    assert ["Keep it to one line." in prompt for prompt in model.prompts("writer")] == [True]


def test_feedback_on_the_draft_can_send_for_more_evidence(ask, monkeypatch):
    monkeypatch.setenv("FINANCE_CREW_SEND_BACKS", "0")
    more = [call("metrics", companies=["FZWK"], metrics=["net_margin"])]
    writer = [TRUE, "NEED: margins", "Fizzwick's net margin was {E3} in FY2025."]
    outcome = ask(typed="\n\n\nAnd margins?\n\n", analyst=[*FETCH, more, "Done."], writer=writer)
    assert "net margin was 9.7%" in outcome.json["report"]
    assert headings(outcome.err) == [*TITLES, "the checked draft"]


def test_a_bare_no_and_an_essay_are_asked_about_and_not_sent(ask, model):
    outcome = ask(typed=f"no\n{'x' * 2001}\n")
    assert "What should change?" in outcome.err
    assert "over 2,000 characters" in outcome.err
    assert len(model.requests) == 4


def test_parallel_tasks_ask_in_the_order_of_the_yaml(ask, model, config):
    give_the_researcher_figures(config)
    slow = [lambda request: time.sleep(0.3) or BOTH["analyst"][0](request)]
    ask(typed="\nFor the analyst.\n\nFor the researcher.\n", **BOTH | {"analyst": slow})
    assert "For the analyst." in model.prompts("analyst")[-1]
    assert "For the researcher." in model.prompts("researcher")[-1]
    assert "For the researcher." not in model.prompts("analyst")[-1]


def test_yes_is_an_answer_to_the_managers_question(ask, model):
    manager = ['{"question": "Do you mean the latest year?"}', plan(financial_research="Go.")]
    outcome = ask(typed="yes\n", manager=manager)
    assert "Do you mean the latest year?" in outcome.err
    assert "feedback: yes" in model.prompts("manager")[1]
    assert (outcome.code, PRINTED in outcome.json["report"]) == (0, True)


@pytest.mark.parametrize("pause", range(4))
def test_stopping_at_any_pause_loses_no_paid_work(ask, cli, model, pause):
    stopped = ask(typed="\n" * pause + "stop\n")
    assert (stopped.code, stopped.json["resumable"]) == (3, True)
    assert "You stopped the run" in stopped.json["report"]
    resumed = cli("runs", "resume", "--json")
    assert (resumed.code, PRINTED in resumed.json["report"]) == (0, True)
    assert len(model.requests) == resumed.json["usage"]["model_calls"] == 4


def test_a_resumed_run_shows_the_pause_that_it_stopped_at(ask, cli, typing):
    ask(typed="\n\n\nstop\n", writer=[TRUE, SECOND])
    typing("Mention Sandlewick.\n")
    resumed = cli("runs", "resume", "--review", "--json")
    assert headings(resumed.err) == ["the checked draft"] * 2
    assert "$968 million" in resumed.json["report"]


def test_feedback_that_was_never_acted_on_is_on_resuming(ask, cli, model):
    ask("--max-calls", 4, typed="\n\n\nMention Sandlewick.\n", writer=[TRUE, SECOND])
    assert "$968 million" in cli("runs", "resume", "--json").json["report"]
    assert "Mention Sandlewick." in model.prompts("writer")[-1]


@pytest.mark.parametrize("orchestration", ["routed", "delegated", "sequential"])
@pytest.mark.parametrize("pause", range(3))
def test_the_builtin_planner_acts_on_feedback_at_any_pause(
    cli, demo_home, config, typing, orchestration, pause
):
    (config / "crew.yaml").write_text(f"orchestration: {orchestration}")
    typing("\n" * pause + "replace Sandlewick with PLMW\n")
    result = cli("ask", QUESTION, "--review", "--json").json
    assert [figure["company"] for figure in result["figures"]] == ["FZWK", "PLMW"]
    assert (result["status"], "changed by your feedback" in result["report"]) == ("complete", True)


def test_the_builtin_planner_redoes_the_work_for_feedback_on_its_draft(cli, demo_home, typing):
    typing("\n\n\nuse FY2024\nonly net income\n")
    result = cli("ask", QUESTION, "--review", "--json").json
    assert {(f["metric"], f["period"]) for f in result["figures"]} == {("net_income", "FY2024")}


def test_the_last_word_wins_whichever_agent_got_it(cli, demo_home, config, typing):
    (config / "crew.yaml").write_text("orchestration: delegated")
    typing("use FY2023\n\nuse FY2024\n")
    result = cli("ask", QUESTION, "--review", "--json").json
    assert {figure["period"] for figure in result["figures"]} == {"FY2024"}


def test_the_builtin_planner_says_what_it_did_not_understand(cli, demo_home, typing):
    typing("Make it rhyme\n")
    outcome = cli("ask", QUESTION, "--review", "--json")
    assert 'did not understand the feedback "Make it rhyme"' in outcome.err
    assert 'did not understand the feedback "Make it rhyme"' in outcome.json["report"]
    assert outcome.code == 0


@pytest.mark.parametrize(
    ("answer", "orchestration"),
    [
        ("UPS", "routed"),
        ("United Parcel Service", "delegated"),
        ("{number}", "routed"),
        ("{number} please", "sequential"),
    ],
)
def test_the_person_is_asked_which_company_is_meant(
    cli, sec_home, config, typing, answer, orchestration
):
    (config / "crew.yaml").write_text(f"orchestration: {orchestration}")
    typing("")
    unanswered = cli("ask", "What is United's revenue?", "--review", "--offline", "--json")
    assert (unanswered.code, "could be" in unanswered.json["report"]) == (1, True)
    number = next(line.split(".")[0] for line in unanswered.err.splitlines() if "(UPS)" in line)
    typing(answer.format(number=number) + "\n")
    outcome = cli("ask", "What is United's revenue?", "--review", "--offline", "--json")
    assert (outcome.code, [f["company"] for f in outcome.json["figures"]]) == (0, ["UPS"])
