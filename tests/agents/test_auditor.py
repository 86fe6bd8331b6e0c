import json
from pathlib import Path

import pytest

from tests.support.crew import PRINTED, QUESTION, TRUE
from tests.support.model import striking

EVENT = "Its founder resigned."
CAUSE = "Sandlewick's revenue was {E2} in FY2025 because of a recall."
VIEW = "That looks healthy."


def without_auditor(config):
    agents = config / "agents.yaml"
    agents.write_text(agents.read_text().partition("\nauditor:")[0])


def without_guardrail(config):
    tasks = config / "tasks.yaml"
    tasks.write_text(tasks.read_text().replace("  guardrail: check_claims\n", ""))


def test_a_draft_of_verified_figures_needs_no_audit(ask, model):
    assert ask().code == 0
    assert model.prompts("auditor") == []


def test_a_cause_hung_on_a_true_figure_goes_back(ask, model):
    outcome = ask(writer=[f"{TRUE} {CAUSE}", TRUE], auditor=[striking("recall")])
    assert outcome.code == 0
    assert "does not say all of this" in model.prompts("writer")[1]
    assert "recall" not in outcome.json["report"]


def test_the_auditor_sees_a_sentence_beside_its_own_evidence_alone(ask, model):
    ask(writer=[f"{TRUE} {CAUSE}"])
    [prompt] = model.prompts("auditor")
    assert "because of a recall" in prompt
    assert "revenue: FY2025 $" in prompt
    assert prompt.count("Fizzwick") == 1  # In the question.


def test_a_struck_sentence_that_comes_again_is_removed_without_a_second_audit(ask, model):
    outcome = ask(writer=[f"{TRUE} {EVENT} {VIEW}"], auditor=[striking("resigned")])
    assert f"{PRINTED} {VIEW}" in outcome.json["report"]
    assert outcome.code == 3
    assert len(model.prompts("auditor")) == 1


def test_a_draft_that_code_sends_back_is_not_audited(ask, model):
    ask(writer=[f"Fizzwick's revenue was $9 billion in FY2025. {EVENT}", TRUE])
    assert model.prompts("auditor") == []


def test_no_verdict_supports_a_fact_that_has_no_evidence(ask):
    outcome = ask(writer=[EVENT], auditor=['{"1": "supported"}'])
    assert "resigned" not in outcome.json["report"]


def test_the_builtin_writer_answers_if_every_sentence_is_struck(ask):
    report = ask(writer=[f"{CAUSE} {EVENT}"], auditor=[striking("")]).json["report"]
    assert "the built-in writer wrote the answer" in report
    assert "recall" not in report


@pytest.mark.parametrize("edit", [without_auditor, without_guardrail])
def test_nobody_reviews_an_unaudited_draft_whatever_the_yaml(ask, config, edit):
    edit(config)
    outcome = ask(writer=[f"{TRUE} {EVENT}"], auditor=[striking("resigned")], typed="\n" * 5)
    assert "the checked draft" in outcome.err
    assert "resigned" not in outcome.err + outcome.out


def test_the_prompt_is_the_yamls(ask, config, model):
    agents = config / "agents.yaml"
    agents.write_text(agents.read_text().replace("Judge each", "Weigh each"))
    ask(writer=[f"{TRUE} {VIEW}"])
    assert "Weigh each" in model.prompts("auditor")[0]


@pytest.mark.parametrize("reply", [(401, {}), "Looks fine to me.", '{"2": "opinion"}', '{"1": 1}'])
def test_without_a_verdict_a_sentence_is_marked_unchecked(ask, reply):
    outcome = ask(writer=[f"{TRUE} {EVENT}"], auditor=[reply])
    assert outcome.code == 3
    assert f"{PRINTED} Its founder resigned [unchecked]." in outcome.json["report"]
    assert outcome.json["unchecked"] == [EVENT]


def test_a_spent_budget_leaves_it_unchecked_and_resuming_audits_it(ask, cli, model):
    draft = f"{TRUE} {EVENT}"
    first = ask("--max-calls", 4, writer=[draft], auditor=[striking("resigned")])
    assert first.json["unchecked"] == [EVENT]
    assert "--max-calls 4" in first.json["report"]
    assert "resigned" not in cli("runs", "resume", "last").out
    assert len(model.prompts("writer")) == 1


def test_resuming_asks_only_about_what_has_no_verdict(ask, cli, model):
    ask(writer=[f"{TRUE} {VIEW} {EVENT}"], auditor=[json.dumps({"1": "opinion"})])
    assert cli("runs", "resume", "last").code == 0
    assert VIEW not in model.prompts("auditor")[1]


def test_every_format_says_unchecked(ask, cli):
    ask(writer=[f"{TRUE} {EVENT}"], auditor=["No."])
    for name in ("r.md", "r.html", "r.csv"):
        cli("ask", QUESTION, "--out", name)
    assert "resigned [unchecked]" in Path("r.md").read_text()
    assert "resigned [unchecked]" in Path("r.html").read_text()
    assert f"unchecked,,,,,,,,,,,,{EVENT}" in Path("r.csv").read_text()
