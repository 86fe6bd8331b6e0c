"""Standard reports as runs, on the fictional market."""

import json
import re
from pathlib import Path

import pytest

import finance_crew
from finance_crew.mcp_server import Toolbox, as_text
from finance_crew.settings import Settings
from tests.support.crew import FETCH, TRUE
from tests.support.model import plan, striking

BRIEF = """\
brief:
  title: "{company} in brief"
  description: Sales and profit on one page.
  asked_by: [one-pager, "brief me on ... please"]
  sections:
    - title: Sales
      brief: Say what {company} sold.
      lookups:
        - {tool: metrics, companies: "{companies}", metrics: revenue, period: "{period}"}
    - title: Profit
      brief: Say what it earned.
      lookups:
        - {tool: metrics, companies: "{companies}", metrics: net_income, period: "{period}"}
    - title: Price
      optional: true
      lookups:
        - {tool: quote, companies: "{companies}"}
"""
PROFIT = "Fizzwick's net income was {E1} in FY2025."
SUMMARY = "Fizzwick had revenue of {E1} and net income of {E2} in FY2025."
SOLD = "'s revenue was $701 million [1] in FY2025."


@pytest.fixture(autouse=True)
def reports(demo_home, monkeypatch):
    """A project whose only file declares one more report."""
    monkeypatch.setenv("FINANCE_CREW_OFFLINE", "1")
    Path("config").mkdir()
    (path := Path("config/reports.yaml")).write_text(BRIEF)
    return path


@pytest.fixture
def writer(model, monkeypatch):
    monkeypatch.delenv("FINANCE_CREW_OFFLINE")
    monkeypatch.setattr("finance_crew.agents.llm.FIRST_WAIT", 0.01)
    model.script(writer=[TRUE, PROFIT, SUMMARY])
    return model


def texts(outcome):
    return {section["title"]: section["text"] for section in outcome.json["sections"]}


def test_with_no_model_a_section_is_a_lead_and_its_table(cli):
    outcome = cli("report", "brief", "Fizzwick", "--json")
    assert list(texts(outcome)) == ["Sales", "Profit", "Price"]
    assert SOLD in texts(outcome)["Sales"].splitlines()[0]
    assert "| $701M [1] |" in texts(outcome)["Sales"]
    assert re.match(r"# Fizzwick.* in brief\n\n## Sales", outcome.json["report"])
    assert [figure["id"] for figure in outcome.json["figures"]] == ["E1", "E2"]


@pytest.mark.parametrize(("optional", "code"), [("true", 0), ("false", 3)])
def test_a_section_says_why_it_is_empty_and_only_an_optional_one_may_be(
    cli, reports, optional, code
):
    reports.write_text(BRIEF.replace("optional: true", f"optional: {optional}"))
    outcome = cli("report", "brief", "FZWK", "--json")
    assert "FMP_API_KEY" in texts(outcome)["Price"]
    assert outcome.code == code


def test_the_period_reaches_every_lookup(cli):
    outcome = cli("report", "brief", "FZWK", "--period", "fiscal 2024", "--json")
    assert [figure["period"] for figure in outcome.json["figures"]] == ["FY2024"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["breif", "FZWK"], 'Did you mean "brief"?'),
        (["brief"], "needs a company"),
        (["brief", "FZWK", "SNDL"], "is of one company"),
        (["brief", "FZWK", "--period", "soon"], '"soon" is not a period'),
        (["brief", "FZWK", "--since", "2025-01-01"], 'no use for "since"'),
    ],
)
def test_wrong_usage_is_refused(cli, arguments, message):
    outcome = cli("report", *arguments)
    assert message in outcome.err
    assert outcome.code == 2


def test_an_unknown_company_fails_once(cli):
    outcome = cli("report", "brief", "Nonesuch", "--json")
    assert outcome.json["report"].count('"Nonesuch"') == 1
    assert outcome.code == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tool: quote", "tool: qoute", ':17: unknown tool "qoute". Did you mean "quote"?'),
        ("metrics: net_income", "metric: net_income", ':13: metrics: unknown argument "metric"'),
        ("metrics: net_income, ", "", ':13: metrics: "metrics" is wrong'),
    ],
)
def test_a_wrong_lookup_stops_the_run_at_its_line(cli, reports, old, new, message):
    reports.write_text(BRIEF.replace(old, new))
    outcome = cli("report", "brief", "FZWK")
    assert f"reports.yaml{message}" in outcome.err
    assert outcome.code == 2


def test_every_format_has_the_sections(cli):
    cli("report", "brief", "FZWK", "--out", "r.html")
    page = Path("r.html").read_text()
    assert '<a href="#section-2">Profit</a>' in page
    assert page.index('id="section-2"') < page.index("FMP_API_KEY")
    for name in ("r.md", "r.csv", "r.xlsx", "r.json"):
        assert cli("runs", "replay", "last", "--out", name).code == 0
    assert "## Profit" in Path("r.md").read_text()
    assert ",net_income," in Path("r.csv").read_text()
    assert len(json.loads(Path("r.json").read_text())["sections"]) == 3


def test_a_model_writes_each_section_from_its_own_evidence_and_then_a_summary(cli, writer):
    outcome = cli("report", "brief", "FZWK", "--json")
    sales, profit, summary = writer.prompts("writer")
    assert "Say what Fizzwick" in sales
    assert "FZWK net income" not in sales
    assert "FZWK revenue" not in profit
    assert "Fizzwick's net income was {E2}" in summary
    assert "had revenue of $701 million" in outcome.json["report"].partition("## Sales")[0]
    assert "'s net income was $68 million" in texts(outcome)["Profit"]
    assert outcome.code == 0
    assert cli("runs", "replay", "last").out.strip() == outcome.json["report"]


def test_a_section_may_not_state_another_sections_figure(cli, writer):
    writer.script(writer=[TRUE, f"{PROFIT} Its revenue was $701 million.", PROFIT, SUMMARY])
    assert "$701" not in texts(cli("report", "brief", "FZWK", "--json"))["Profit"]
    assert "Correct or drop these claims" in writer.prompts("writer")[2]


def test_the_audit_strikes_a_sections_sentence(cli, writer):
    baseless = f"{TRUE} It won a large contract."
    writer.script(writer=[baseless, baseless, PROFIT, SUMMARY], auditor=[striking("contract")])
    outcome = cli("report", "brief", "FZWK", "--json")
    assert "contract" not in outcome.json["report"]
    assert outcome.code == 3


def test_out_of_budget_code_writes_the_rest_and_resuming_pays_only_for_that(cli, writer):
    outcome = cli("report", "brief", "FZWK", "--max-calls", "1", "--json")
    assert "'s net income was $68 million" in texts(outcome)["Profit"]
    assert "--max-calls 1" in outcome.json["report"]
    assert (outcome.code, outcome.json["resumable"]) == (3, True)
    assert cli("runs", "resume", "last").code == 0
    assert len(writer.prompts("writer")) == 3


def test_a_model_that_keeps_failing_is_not_asked_for_every_section(cli, writer, reports):
    more = BRIEF[BRIEF.index("    - title: Sales") :]
    reports.write_text(BRIEF + more)
    writer.script(writer=[(400, {"error": {"message": "No."}})])
    outcome = cli("report", "brief", "FZWK", "--json")
    assert outcome.json["report"].count(SOLD) == 2
    assert len(writer.prompts("writer")) == 2
    assert (outcome.code, outcome.json["resumable"]) == (3, True)


def test_the_plans_pause_changes_the_company_and_the_period(cli, typing):
    typing("add Sandlewick\nuse Sandlewick instead\nuse FY2024\n\n")
    outcome = cli("report", "brief", "FZWK", "--review", "--json")
    assert outcome.err.count("The report cannot do that") == 1
    assert {(f["company"], f["period"]) for f in outcome.json["figures"]} == {("SNDL", "FY2024")}
    assert re.match("# Sandlewick.* in brief", outcome.json["report"])


def test_a_section_is_revised_at_its_pause(cli, writer, typing):
    writer.script(writer=[TRUE, "In FY2025, Fizzwick had revenue of {E1}.", PROFIT, SUMMARY])
    typing("\nStart with the year.\nall\n")
    outcome = cli("report", "brief", "FZWK", "--review", "--json")
    assert texts(outcome)["Sales"].startswith("In FY2025, Fizzwick had revenue of $701 million")


def test_a_question_asks_for_a_users_report(cli):
    outcome = cli("ask", "Could I have a one-pager on Fizzwick for FY2024?", "--json")
    assert list(texts(outcome)) == ["Sales", "Profit", "Price"]
    assert outcome.json["figures"][0]["period"] == "FY2024"
    assert outcome.json["question"] == "Could I have a one-pager on Fizzwick for FY2024?"
    assert outcome.code == 0


def test_words_that_the_report_does_not_use_make_it_partial(cli):
    outcome = cli("ask", "A one-pager on Fizzwick, with its union contracts", "--json")
    assert '"union contracts"' in outcome.json["report"]
    assert outcome.code == 3


def test_a_question_with_a_tool_of_its_own_stays_with_the_planner(cli):
    outcome = cli("ask", "When is Fizzwick's next earnings report?", "--json")
    assert "earnings: FZWK" in outcome.err
    assert "Read as the earnings report" not in outcome.json["report"]


def test_a_follow_up_keeps_the_company(cli):
    cli("ask", "What was Sandlewick's revenue?", "--thread", "t")
    outcome = cli("ask", "And the one-pager?", "--thread", "t", "--json")
    assert re.match("# Sandlewick.* in brief", outcome.json["report"])


def test_the_manager_may_choose_a_report(cli, writer):
    chosen = json.dumps({"tasks": {}, "report": "brief"})
    writer.script(manager=[chosen], writer=[TRUE, PROFIT, SUMMARY])
    outcome = cli("ask", "Tell me about Fizzwick", "--json")
    assert "- brief: Sales and profit on one page." in writer.prompts("manager")[0]
    assert list(texts(outcome)) == ["Sales", "Profit", "Price"]
    assert (outcome.code, len(writer.prompts("writer"))) == (0, 3)


def test_a_report_that_cannot_answer_is_not_offered_and_goes_back(cli, writer):
    replies = [json.dumps({"report": "brief"}), plan(financial_research="Revenue.")]
    writer.script(manager=replies, analyst=FETCH, writer=[TRUE])
    outcome = cli("ask", "What was Fizzwick's revenue?", "--json")
    assert "- brief:" not in writer.prompts("manager")[0]
    assert (outcome.code, outcome.json["sections"]) == (0, [])


def test_python_gets_the_sections():
    result = finance_crew.report("brief", "Fizzwick", period="FY2025")
    assert SOLD in result.sections[0].text
    assert result.status == "complete"


def test_an_mcp_client_gets_the_sections_with_their_sources():
    toolbox = Toolbox(Settings.load(), None)
    text = as_text(toolbox.call("report", {"name": "brief", "companies": "FZWK"}))
    assert SOLD in text
    assert "[1] SEC: FZWK 10-K" in text
    with pytest.raises(finance_crew.UsageError, match='unknown argument "company"'):
        toolbox.call("report", {"name": "brief", "company": "FZWK"})


def test_a_models_typed_numbers_stand_once_they_are_checked(cli, writer):
    typed = "Fizzwick had revenue of $701 million in FY2025."
    writer.script(writer=[typed, PROFIT, f"In short, {typed}"])
    outcome = cli("report", "brief", "Fizzwick", "--json")
    assert texts(outcome)["Sales"].startswith(typed)
    assert f"In short, {typed}" in outcome.json["report"]
