"""The real crew, on a scripted model and the fictional market."""

import os
import threading
import time

import pytest

from finance_crew.agents.llm import USUAL_WINDOW
from tests.support.crew import FETCH, PRINTED, TRUE
from tests.support.model import call, plan

pytestmark = pytest.mark.usefixtures("demo_home")


def test_a_specialist_that_is_not_needed_costs_nothing(ask, model):
    outcome = ask()
    result = outcome.json
    assert (outcome.code, result["status"], result["usage"]["model_calls"]) == (0, "complete", 4)
    assert len(model.requests) == 4
    assert PRINTED in result["report"]
    assert "brief: Revenue." in model.prompts("analyst")[0]
    assert "Financial data analyst" in outcome.err


def test_specialists_work_at_the_same_time(ask):
    both = threading.Barrier(2, timeout=20)

    def meet(reply):
        return lambda request: (both.wait(), reply)[1]

    manager = [plan(financial_research="Revenue.", web_research="News.")]
    outcome = ask(manager=manager, analyst=[meet(FETCH[0]), "Fetched."], researcher=[meet("None.")])
    assert (outcome.code, both.broken) == (0, False)


def test_no_request_outgrows_the_window(ask, model):
    everything = {"companies": ["QLWG", "TNBR", "OSPL", "MRWF", "PLMW"], "period": "last 3 years"}
    tools = ("income_statement", "balance_sheet", "cash_flow", "ratios")
    ask(analyst=[*([call(name, **everything)] for name in tools), "Fetched."], writer=["Done."])
    assert max(len(request.body) for request in model.requests) < 3 * USUAL_WINDOW / 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (
            (401, {"error": {"message": "Incorrect key: sk-model-key-not-to-be-seen"}}),
            "rejected the key",
        ),
        ((404, {"error": {"message": "No such model"}}), "no such model"),
        ((400, {"error": {"message": "Bad: sk-model-key-not-to-be-seen"}}), "unusable"),
        ((200, "<html>Sign in</html>"), "unusable"),
        ("", "returned nothing"),
    ],
)
def test_a_specialist_that_fails_is_never_a_success(ask, answer, message):
    outcome = ask(analyst=[answer])
    assert (outcome.code, outcome.json["status"]) == (1, "failed")
    assert message in outcome.json["report"]
    assert "not-to-be-seen" not in outcome.out + outcome.err


@pytest.mark.parametrize(("status", "message"), [(429, "quota"), (500, "server error")])
def test_retries_of_a_failing_model_are_bounded(ask, model, status, message):
    outcome = ask(manager=[(status, {"error": {"message": "No"}}, {"retry-after-ms": 1})])
    assert (outcome.code, message in outcome.json["report"]) == (1, True)
    assert len(model.requests) == outcome.json["usage"]["model_calls"] == 4


def test_a_model_that_hangs_times_out(ask):
    os.environ["FINANCE_CREW_MODEL_TIMEOUT"] = "0.1"
    assert "timed out" in ask(manager=[lambda request: time.sleep(1) or "{}"]).json["report"]


def test_one_failed_specialist_of_two_makes_the_run_partial(ask):
    manager = [plan(financial_research="Revenue.", web_research="News.")]
    outcome = ask(manager=manager, researcher=[(401, {"error": {"message": "No"}})])
    assert outcome.code == 3
    assert PRINTED in outcome.json["report"]
    assert "Web researcher failed" in outcome.json["gaps"][0]["reason"]


def test_a_misspelled_task_in_the_plan_is_sent_back(ask, model):
    assert ask(manager=[plan(financial="Go."), plan(financial_research="Go.")]).code == 0
    assert 'Did you mean "financial_research"' in model.prompts("manager")[1]


def test_a_model_that_cannot_plan_or_call_tools_still_gets_evidence(ask):
    report = ask(manager=["Sure!"], analyst=["It is $5 billion."]).json["report"]
    assert PRINTED in report
    assert "no usable plan" in report
    assert "called no tool" in report


def test_the_managers_question_reaches_the_reader(ask):
    outcome = ask(manager=['{"question": "Which year do you mean?"}'])
    assert (outcome.code, "Which year do you mean?" in outcome.json["report"]) == (1, True)


def test_a_faulty_draft_goes_back_with_its_faults_and_evidence(ask, model):
    outcome = ask(writer=["Fizzwick's revenue was $710 million in FY2025.", TRUE])
    assert (outcome.code, PRINTED in outcome.json["report"]) == (0, True)
    assert "$710 million" in model.prompts("writer")[1]
    assert "FZWK revenue: FY2025 $701M {E1}" in model.prompts("writer")[1]


@pytest.mark.parametrize(
    ("claim", "trace"),
    [
        ("Sandlewick's revenue was $1,234 million in FY2025.", "1,234"),
        ("Sandlewick's net income was {E77} in FY2025.", "net income"),
        ("Read more at https://invented.example/story.", "invented.example"),
        ("See [the story](https://invented.example/story).", "invented.example"),
        ("Sandlewick's revenue was {E1} in FY2025.", "Sandlewick's revenue was"),
        ("Fizzwick had higher revenue than Sandlewick in FY2025.", "higher revenue"),
    ],
)
def test_what_is_never_corrected_is_removed_and_counted(ask, claim, trace):
    outcome = ask(writer=[f"{TRUE} {claim}"])
    report = outcome.json["report"]
    assert outcome.code == 3
    assert trace not in report
    assert PRINTED in report
    assert "1 claim was removed" in report


@pytest.mark.parametrize(
    "draft", ["Sure! Fizzwick's revenue was $9 billion.", (400, {"error": {}})]
)
def test_with_no_usable_draft_the_builtin_writer_answers(ask, draft):
    outcome = ask(writer=[draft])
    assert outcome.code == 3
    assert "Sandlewick Kitchens had the highest revenue, $968 million" in outcome.json["report"]
    assert "the built-in writer wrote the answer" in outcome.json["report"]
    assert not any(text in outcome.json["report"] for text in ("$9 billion", "Sure"))


@pytest.mark.parametrize("typed", ["$701 million {E1}", "$701 million ({E1})", "${E1}"])
def test_what_is_typed_beside_a_citation_is_printed_once(ask, typed):
    assert PRINTED in ask(writer=[TRUE.replace("{E1}", typed)]).json["report"]


def test_the_summarizer_can_send_for_more_evidence_once(ask, model):
    more = [call("metrics", companies=["FZWK"], metrics=["net_margin"])]
    second = "Fizzwick's net margin was {E3} in FY2025.\nNEED: even more"
    outcome = ask(analyst=[*FETCH, more, "Fetched."], writer=[f"{TRUE}\nNEED: margins", second])
    assert len(model.prompts("manager")) == 2
    assert "margins" in model.prompts("manager")[1]
    assert "net margin was 9.7%" in outcome.json["report"]
    assert "NEED" not in outcome.json["report"]


def test_an_earlier_finding_is_recalled_with_its_date_at_no_extra_call(embedding_model, ask, model):
    ask()
    ask()
    first, second = model.prompts("manager")
    assert "701" not in first
    assert "to be fetched again before use: Fizzwick Beverage Co. (FZWK): revenue FY2025" in second
    assert len(model.requests) == 8


def test_a_remembered_figure_that_was_not_fetched_again_is_removed(ask):
    ask()
    other = [[call("metrics", companies=["SNDL"], metrics=["revenue"])], "Fetched."]
    outcome = ask(analyst=other, writer=["Fizzwick's revenue was $701 million in FY2025."])
    assert (outcome.code, "701" in outcome.json["report"]) == (3, False)


def test_a_wrong_call_that_is_never_corrected_is_a_gap(ask):
    wrong = [call("metrics", companies=["FZWK"], metrics=["footfall"])]
    assert ask(analyst=[wrong, *FETCH]).code == 0
    outcome = ask(analyst=[FETCH[0], wrong, "Done."])
    assert (outcome.code, "footfall" in outcome.json["gaps"][0]["reason"]) == (3, True)


def test_evidence_that_was_sent_for_and_not_found_is_a_gap(ask):
    assert ask(writer=[f"{TRUE}\nNEED: the future", TRUE]).code == 3
