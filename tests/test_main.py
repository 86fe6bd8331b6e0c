"""What CrewAI's own commands call. Each is given the arguments that CrewAI passes."""

import asyncio
import os
import pickle
import shutil
import signal
import sys
from pathlib import Path

import pexpect
import pytest

from finance_crew import main
from finance_crew.crew import FinanceCrew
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
    assert "You were taught:\n- Always name the year." in model.prompts("writer")[-1]
    assert "You were taught" not in model.prompts("manager")[-1]


def test_a_training_file_cannot_run_code(ask):
    class Planted:
        def __reduce__(self):
            return os.mkdir, ("planted",)

    Path("trained_agents_data.pkl").write_bytes(pickle.dumps(Planted()))
    outcome = ask()
    assert (outcome.code, "not a crew's training" in outcome.err) == (2, True)
    assert not Path("planted").exists()


def test_every_way_to_kick_off_the_crew_is_a_checked_run(cli):
    crew, inputs = FinanceCrew().crew(), {"question": QUESTION}
    outputs = [crew.kickoff(inputs), asyncio.run(crew.akickoff(inputs))]
    outputs += crew.kickoff_for_each([inputs])
    assert all("## Sources" in output.raw for output in outputs)
    assert len(cli("runs", "list", "--json").json["runs"]) == 3


def test_a_delegated_specialist_can_be_replayed(script, config):
    (config / "crew.yaml").write_text("orchestration: delegated")
    first = script("run")
    assert script("replay", "financial_research")[:2] == first[:2]


def test_testing_tabulates_each_run_with_a_score(script, model):
    model.script(**USUAL | {"analyst": BOTH["analyst"]})
    model.override = lambda r: completion(r, "8") if r.json["model"] == "judge" else None
    code, out, _ = script("test", "2", "judge")
    assert (code, " ".join(out.split()).count("complete 2 0 8 4 model calls")) == (0, 2)
    assert "the same figures" in out


def test_a_judge_that_fails_shows_no_key(script, model, caplog):
    os.environ["MODEL"] = "builtin"
    model.override = lambda request: (401, {"error": {"message": os.environ["OPENAI_API_KEY"]}})
    _, out, err = script("test", "1", "judge")
    assert ("rejected the key" in out, "not-to-be-seen" in out + err + caplog.text) == (True, False)


def test_testing_needs_no_key(script):
    code, out, _ = script("test", "1", "gpt-4.1-mini")
    assert (code, "complete" in out, "Not scored" in out) == (0, True, True)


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
    chat = pexpect.spawn(
        str(Path(sys.executable).with_name("crewai")), ["chat"], timeout=120, use_poll=True
    )
    for question, answer in (("Fizzwick's revenue?", "701 million"), ("Its net margin?", "9.7%")):
        chat.expect("when you're done")
        chat.sendline(f"{question}\n")
        chat.expect(answer)
    chat.kill(signal.SIGKILL)
    chat.wait()
