"""What CrewAI's own commands call. Each is given the arguments that CrewAI passes."""

import os
import shutil
import sys
from pathlib import Path

import pexpect
import pytest

from finance_crew import main
from tests.support.crew import BOTH, PRINTED, QUESTION, TRUE, USUAL
from tests.support.model import completion

pytestmark = pytest.mark.usefixtures("demo_home")


@pytest.fixture
def script(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        try:
            getattr(main, name)()
        except SystemExit as stopped:
            return stopped.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    os.environ["QUERY"] = QUESTION
    return run


def test_training_gives_an_agent_its_feedback_in_every_later_run(script, model, typing, ask):
    model.script(**USUAL | {"analyst": BOTH["analyst"]})
    typing("\n\n\nAlways name the year.\n")
    code, out, _ = script("train", "2", "trained_agents_data.pkl")
    assert (code, out.count(PRINTED)) == (0, 2)
    del os.environ["CREWAI_TRAINED_AGENTS_FILE"]
    ask()
    assert "instructions: \n - Always name the year." in model.prompts("writer")[-1]
    assert "MUST follow these instructions" not in model.prompts("manager")[-1]


def test_testing_tabulates_each_run_with_a_score(script, model):
    model.script(**USUAL | {"analyst": BOTH["analyst"]})
    model.override = lambda r: completion(r, "8") if r.json["model"] == "judge" else None
    code, out, _ = script("test", "2", "judge")
    assert (code, out.count("| complete | 2 | 0 | 4 model calls"), out.count("| 8 |")) == (0, 2, 2)
    assert "the same figures" in out


def test_testing_needs_no_key(script):
    code, out, _ = script("test", "1", "gpt-4.1-mini")
    assert (code, "| complete |" in out, "Not scored" in out) == (0, True, True)


def test_replaying_from_a_task_pays_for_no_earlier_one(script, ask, model, cli):
    first = ask(writer=[TRUE, "Sandlewick's revenue was {E2} in FY2025."]).json
    code, out, _ = script("replay", f"{first['run']}:write_report")
    assert (code, "$968 million" in out, len(model.requests)) == (0, True, 5)
    assert cli("runs", "replay", first["run"], "--json").json == first
    code, _, err = script("replay", "write")
    assert (code, 'Did you mean "write_report"' in err) == (2, True)


@pytest.mark.parametrize("arguments", [("train",), ("test", "0", "m"), ("train", "1", "no/f.pkl")])
def test_wrong_arguments_are_explained(script, arguments):
    code, _, err = script(*arguments)
    assert (code, err.startswith("error: ")) == (2, True)


def test_crewai_chat_answers_with_the_checked_report():
    shutil.copy(Path(__file__).parents[1] / "pyproject.toml", ".")
    # It flushes the terminal before each question, so it needs one.
    chat = pexpect.spawn(str(Path(sys.executable).with_name("crewai")), ["chat"], timeout=120)
    for question, answer in (("Fizzwick's revenue?", "701 million"), ("Its net margin?", "9.7%")):
        chat.expect("when you're done")
        chat.sendline(f"{question}\n")
        chat.expect(answer)
    chat.close(force=True)
