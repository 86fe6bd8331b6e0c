import shutil
from pathlib import Path

import pytest

from finance_crew.settings import packaged_folder
from tests.support.model import call, plan


@pytest.fixture
def edit():
    """Changes a copy of the shipped YAML, and returns the line of the change."""
    shutil.copytree(packaged_folder("config"), "config")

    def change(name, old, new):
        file = Path("config", name)
        before, found, after = (
            file.read_text().partition(old) if old else (file.read_text(), "-", "")
        )
        assert found
        file.write_text(before + new + after)
        return (before + new.rstrip()).count("\n") + 1

    return change


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("agents.yaml", "- quote", "- qoute", 'unknown tool "qoute". Did you mean "quote"?'),
        ("agents.yaml", "max_iter: 4", "max_iters: 4", 'Did you mean "max_iter"?'),
        ("agents.yaml", "max_iter: 4", "max_iter: lots", '"max_iter" should be a valid integer'),
        ("agents.yaml", "max_iter: 4", "max_iter: 4\n  max_iter: 5", 'duplicate key "max_iter"'),
        ("agents.yaml", "  # temperature: 0", "  tools: [quote]", "the manager takes no tools"),
        ("agents.yaml", "  # temperature: 0", "\ttemperature: 0", "Indent with spaces"),
        ("tasks.yaml", "agent: summarizer", "agent: summariser", 'Did you mean "summarizer"?'),
        (
            "tasks.yaml",
            "screens. Question: {question}",
            "screens. {qestion}",
            'Did you mean "question"?',
        ),
        (
            "tasks.yaml",
            "guardrail: check_claims",
            "guardrail: check",
            'Did you mean "check_claims"?',
        ),
        (
            "tasks.yaml",
            "async_execution: true",
            "context: [web_reserch]",
            'Did you mean "web_research"?',
        ),
        ("tasks.yaml", "async_execution: true", "context: [financial_research]", "a cycle"),
        ("tasks.yaml", "web_research:", "financial_research:", "duplicate key"),
    ],
)
def test_a_mistake_stops_the_run_with_its_file_and_line(edit, model, cli, file, old, new, message):
    line = edit(file, old, new)
    outcome = cli("ask", "What is Apple's revenue?")
    assert (outcome.code, model.requests) == (2, [])
    assert f"config/{file}:{line}: " in outcome.err
    assert message in outcome.err


def test_aliases_that_multiply_are_refused(edit, cli):
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(12)]
    edit("tasks.yaml", "", "\n".join(["l0: &l0 [x]", *levels]))
    assert "aliases repeat" in cli("ask", "Apple's revenue?").err


def test_a_file_saved_on_windows_is_read(edit, demo_home, cli):
    for file in Path("config").glob("*.yaml"):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert cli("ask", "What is Fizzwick's revenue?").code == 0


def test_edits_to_an_agent_reach_the_model(edit, model, cli):
    edit(
        "agents.yaml",
        "waste nobody's time.",
        "love haiku.\n  temperature: 0.7\n  llm: other",
    )
    model.script(manager=[plan()], writer=["Nothing."])
    cli("ask", "Is {today} a {placeholder}?")
    first, last = (model.requests[index].json for index in (0, -1))
    assert (first["model"], first["temperature"], last["model"]) == ("other", 0.7, "scripted")
    assert "love haiku" in model.prompts("manager")[0]
    assert "Is {today} a {placeholder}?" in model.prompts("manager")[0]


def test_an_added_task_is_planned_and_can_be_checked(edit, demo_home, model, cli):
    edit("agents.yaml", "", "skeptic:\n  role: Skeptic\n  goal: Doubt.\n  backstory: You doubt.\n")
    task = ["worries:", "agent: skeptic", "context: [financial_research]", "async_execution: true"]
    task += ["description: List the worries.", "expected_output: Some.", "guardrail: check_claims"]
    edit("tasks.yaml", "", "\n  ".join(task))
    model.script(
        manager=[plan(financial_research="Revenue.", worries="Worry.")],
        analyst=[[call("metrics", companies=["FZWK"], metrics=["revenue"])], "Fetched."],
        Skeptic=["Tastes change. Fizzwick's revenue was $999 million in FY2025."],
        writer=["Fizzwick's revenue was {E1} in FY2025."],
    )
    assert cli("ask", "Is Fizzwick safe?").code == 0
    assert "worries: List the worries." in model.prompts("manager")[0]
    assert "$701M" in model.prompts("Skeptic")[0]
    assert "Tastes change." in model.prompts("writer")[0]
    assert "$999" not in model.prompts("writer")[0]


def test_a_specialist_can_be_removed(edit, demo_home, cli):
    for name, start, end in [
        ("agents", "web_researcher:", "summarizer:"),
        ("tasks", "web_research:", "write_report:"),
    ]:
        text = Path("config", f"{name}.yaml").read_text()
        edit(f"{name}.yaml", text[text.index(start) : text.index(end)], "")
    outcome = cli("ask", "What is Fizzwick's revenue? Any news?")
    assert outcome.code == 3
    assert "$701 million" in outcome.out
    assert 'the "web_search" tool' in outcome.out


@pytest.mark.parametrize(
    "line",
    ["allow_delegation: false", "memory: false", "max_rpm: 600", "cache: true", "verbose: true"],
)
def test_a_harmless_key_of_crewais_is_taken(edit, ask, line):
    edit("agents.yaml", "max_iter: 4", f"max_iter: 4\n  {line}")
    outcome = ask()
    assert outcome.code == 0
    assert ("FZWK revenue: FY2025 $701M" in outcome.err) == ("verbose" in line)


def test_a_key_that_passes_through_has_its_effect(edit, ask, model):
    edit("agents.yaml", "max_iter: 4", "max_iter: 4\n  inject_date: true\n  date_format: Year %Y")
    edit("agents.yaml", "  # temperature: 0", "  allow_delegation: true #")
    ask()
    assert "Year 20" in model.prompts("analyst")[0]


@pytest.mark.parametrize(
    ("file", "old", "line", "reason"),
    [
        ("agents.yaml", "max_iter: 4", "allow_code_execution: true", "calculator"),
        ("agents.yaml", "max_iter: 4", "allow_delegation: true", "only the manager"),
        ("tasks.yaml", "guardrail: check_claims", "output_file: report.md", "--out"),
    ],
)
def test_any_other_key_of_crewais_says_why_it_is_not(edit, ask, file, old, line, reason):
    number = edit(file, old, f"{old}\n  {line}")
    outcome = ask()
    assert outcome.code == 2
    assert f'{file}:{number}: "{line.partition(":")[0]}" is not supported' in outcome.err
    assert reason in outcome.err
