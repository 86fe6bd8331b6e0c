"""Memory as a user meets it, on the fictional market."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from finance_crew.memory.preferences import read_tastes, split_preferences
from tests.support.model import plan

pytestmark = pytest.mark.usefixtures("demo_home")
QUESTION = "What is Fizzwick's revenue?"


@pytest.fixture
def shown(cli):
    """What a question's report shows, as "company metric period"."""

    def ask(question, *flags):
        figures = cli("ask", question, "--json", *flags).json["figures"]
        return {f"{figure['company']} {figure['metric']} {figure['period']}" for figure in figures}

    return ask


def test_follow_ups_inherit_what_they_leave_out(shown):
    def ask(question):
        return shown(question, "--thread", "drinks")

    ask("What was Fizzwick's revenue in 2024?")
    assert ask("And its net margin?") == {"FZWK net_margin FY2024"}
    assert ask("What about Sandlewick?") == {"SNDL net_margin FY2024"}
    assert ask("And in 2025?") == {"SNDL net_margin FY2025"}
    assert ask("Compare it with Fizzwick") == {"SNDL net_margin FY2025", "FZWK net_margin FY2025"}
    assert ask("And the year before?") == {"SNDL net_margin FY2024", "FZWK net_margin FY2024"}
    assert ask("Which of those have net margin over 6%?") == {"FZWK net_margin FY2025"}
    assert shown("And its net margin?", "--thread", "another") == set()


def test_a_model_is_shown_the_thread(cli, model):
    cli("ask", QUESTION, "--thread", "t", "--model", "builtin")
    model.script(manager=[plan()], writer=["Nothing."])
    cli("ask", "And its margins?", "--thread", "t")
    assert f'"{QUESTION}" (about FZWK)' in model.prompts("manager")[0]


def test_a_preference_from_another_process_holds_until_it_is_forgotten(shown, cli):
    add = [sys.executable, "-m", "finance_crew", "memory", "add", "I care about free cash flow"]
    subprocess.run(add, check=True)
    assert "FZWK free_cash_flow FY2025" in shown(QUESTION)
    assert cli("memory", "forget", "I care about").code == 0
    assert shown(QUESTION) == {"FZWK revenue FY2025"}


def test_a_preference_can_be_stated_in_a_question(shown, cli, model):
    assert cli("ask", "Remember that I always want three years of history.").code == 0
    assert model.requests == []
    assert len(shown(QUESTION, "--model", "builtin")) == 3
    model.script(manager=[plan()], analyst=["Done."], writer=["Nothing."])
    cli("ask", QUESTION)
    assert "preference: I always want three years of history" in model.prompts("writer")[0]


def test_the_note_of_preferences_shapes_answers_too(shown):
    Path("knowledge").mkdir()
    Path("knowledge/preferences.md").write_text("- I care about the current ratio.\n")
    assert "FZWK current_ratio FY2025" in shown(QUESTION)


def test_only_statements_are_taken_for_preferences():
    assert split_preferences("I prefer ROE. How is Acme?") == (["I prefer ROE"], "How is Acme?")
    assert split_preferences("Remember what Acme earned?") == ([], "Remember what Acme earned?")
    assert split_preferences("I prefer U.S. banks, so compare A and B.") == (
        ["I prefer U.S. banks"],
        "compare A and B.",
    )
    assert read_tastes(["I sold Acme 2 years ago", "I prefer five years of history"]).years == 5
    assert read_tastes(["I prefer ROE over EPS", "Never show EBITDA"]).metrics == (
        "return_on_equity",
    )


def test_feedback_comes_back_for_a_similar_question_only(embedding_model, cli, model, monkeypatch):
    model.script(manager=[plan()], writer=["Nothing."])
    monkeypatch.setattr("sys.stdin", io.StringIO("Mention the seasons.\n"))
    cli("ask", "How much revenue do drink makers have?", "--review")
    cli("ask", "What are the sales of beverage makers?")
    cli("ask", "Who is suing whom over patents?")
    *_, similar, unlike = model.prompts("manager")
    assert ("Mention the seasons." in similar, "seasons" in unlike) == (True, False)


@pytest.mark.parametrize(
    "arguments", [["add", " "], ["add", "x" * 501], ["forget"], ["forget", "7"]]
)
def test_a_bad_request_changes_nothing(cli, arguments):
    cli("memory", "add", "I like dividends")
    assert cli("memory", *arguments).code == 2
    assert len(cli("memory", "list", "--json").json["memories"]) == 1


def test_crewai_reset_memories_forgets_everything(cli):
    cli("memory", "add", "I like dividends")
    command = [Path(sys.executable).with_name("crewai"), "reset-memories", "--memory"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    assert cli("memory", "list", "--json").json == {"memories": []}


def test_two_processes_share_memory(embedding_model, cli, home):
    script = f"""
import sys
from pathlib import Path
from finance_crew.documents.embedding import load_embedder
from finance_crew.memory.recall import relevant_memories
from finance_crew.memory.store import MemoryStore
home = Path({os.fspath(home)!r})
for n in range(6):
    store = MemoryStore(home)
    store.add("feedback", f"{{sys.argv[1]}} {{n}}", "How is revenue?")
    assert relevant_memories(store.all(), "How is revenue?", [], home, load_embedder(False))
"""
    processes = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "ab"]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(cli("memory", "list", "--json").json["memories"]) == 12
