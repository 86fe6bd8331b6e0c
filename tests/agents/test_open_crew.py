"""`FinanceCrew().crew()` honours an edit or a callback, or refuses it."""

import threading

import pytest
from crewai import LLM, Task
from crewai.tools import tool

from finance_crew import UsageError
from finance_crew.crew import FinanceCrew
from tests.support.crew import PRINTED, QUESTION, USUAL
from tests.support.model import call, plan

INPUTS = {"question": QUESTION}


@pytest.fixture
def crew(demo_home, model):
    model.script(**USUAL)
    return FinanceCrew().crew()


def task(crew, name):
    return next(task for task in crew.tasks if task.name == name)


def test_callbacks_are_called_on_the_callers_thread(crew):
    tasks, own, steps, threads = [], [], [], set()
    crew.task_callback = lambda output: tasks.append(output.name)
    task(crew, "write_report").callback = lambda output: own.append(output.name)
    crew.step_callback = lambda step: (steps.append(step), threads.add(threading.get_ident()))
    crew.kickoff(INPUTS)
    assert tasks == ["plan", "financial_research", "write_report"]
    assert own == ["write_report"]
    assert steps
    assert threads == {threading.get_ident()}


def test_kickoff_callbacks_change_the_inputs_and_the_output(crew):
    crew.before_kickoff_callbacks.append(lambda inputs: {"question": inputs["topic"]})
    crew.after_kickoff_callbacks.append(lambda output: output.raw.upper())
    assert PRINTED.upper() in crew.kickoff({"topic": QUESTION})


def test_an_error_in_a_callback_reaches_the_caller_and_the_run_resumes(crew, cli):
    crew.task_callback = lambda output: 1 / 0
    with pytest.raises(ZeroDivisionError):
        crew.kickoff(INPUTS)
    assert PRINTED in cli("runs", "resume").out


def test_edited_prompts_and_models_are_used(crew, model):
    writing = task(crew, "write_report")
    writing.description += " Write for a child who asks: {question}"
    writing.agent.backstory = "You once taught school."
    writing.agent.llm = "another-model"
    assert PRINTED in crew.kickoff(INPUTS).raw
    assert f"Write for a child who asks: {QUESTION}" in model.prompts("writer")[0]
    assert "You once taught school." in model.prompts("writer")[0]
    assert "another-model" in [request.json["model"] for request in model.requests]


def test_an_added_tool_gives_passages(crew, model):
    @tool("desk_view")
    def desk_view(ticker: str) -> str:
        """Our desk's view."""
        return f"The desk rates {ticker} a hold."

    task(crew, "web_research").agent.tools.append(desk_view)
    model.script(
        manager=[plan(web_research="The desk.")],
        researcher=[[call("desk_view", ticker="FZWK")], "Done."],
        writer=['"The desk rates FZWK a hold." {P1}'],
    )
    assert '"The desk rates FZWK a hold." (desk_view [1])' in crew.kickoff(INPUTS).raw


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda crew: crew.tasks.append(Task(description="d", expected_output="e")), "`tasks`"),
        (lambda crew: crew.agents.pop(), "`agents`"),
        (lambda crew: setattr(crew, "planning", True), "`planning`"),
        (lambda crew: setattr(crew.tasks[-1], "output_file", "out.md"), "`output_file`"),
        (lambda crew: setattr(crew.tasks[-1], "guardrail", None), "`guardrail`"),
        (lambda crew: setattr(crew.agents[0], "max_iter", 0), "max_iter"),
        (lambda crew: setattr(crew.agents[0], "llm", LLM(model="gpt-4o")), "as a name"),
    ],
)
def test_an_edit_that_cannot_be_honoured_is_refused_before_any_call(crew, model, edit, message):
    edit(crew)
    with pytest.raises(UsageError, match=message):
        crew.kickoff(INPUTS)
    assert model.requests == []
