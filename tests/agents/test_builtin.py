"""Real questions on the real filings, with no model."""

import json
import re

import pytest


@pytest.fixture
def ask(sec_home, cli):
    def run(question, *flags):
        result = cli("ask", question, "--json", *flags).json
        assert "removed" not in result["report"], "the planner's own draft failed the checker"
        result["answer"] = re.split(r"\n(\*\*|\||##)", result["report"])[0]
        return result

    return run


def test_a_trend_has_the_filed_figures_and_their_sources(ask):
    result = ask("What was Tesla's net income over the last five years?")
    values = {figure["period"]: figure["value"] for figure in result["figures"]}
    assert (result["status"], len(values)) == ("complete", 5)
    assert (values["FY2023"], values["FY2024"]) == (14_997_000_000, 7_091_000_000)
    assert "https://www.sec.gov/Archives/edgar/data/1318605/" in result["report"]
    assert "no language model was used" in result["report"]
    assert [result["usage"][key] for key in ("model_calls", "tokens", "cost_usd")] == [0, 0, 0]


def test_a_comparison_shows_when_each_year_ended(ask):
    result = ask("Compare the operating margins of Nike and Under Armour")
    assert re.search(
        r"Nike had the highest operating margin, 8\.0%.*Under Armour: -3\.6%",
        result["answer"],
        re.DOTALL,
    )
    assert all(end in result["report"] for end in ("2025-05-31", "2025-03-31"))


def test_the_best_product_line(ask):
    result = ask("What is Apple's best-performing product line?")
    assert "FY2025 was iPhone, with revenue of $209,586 million" in result["answer"]
    assert "| Services | $109,158M [1] | 26.2% [1] | 13.5% [1] |" in result["report"]


def test_a_company_against_its_competitors(ask):
    result = ask("How is JetBlue's financial situation compared to its competitors?")
    found = {(figure["company"], figure["metric"]) for figure in result["figures"]}
    metrics = ("revenue_growth", "operating_margin", "debt_to_equity", "current_ratio")
    assert found >= {(airline, m) for airline in ("JBLU", "DAL", "UAL") for m in metrics}
    lead = result["answer"].split("\n\n")[1]
    assert re.fullmatch(
        r"Among its peers in FY2025, .* lowest revenue growth .* highest debt to .*", lead
    )
    assert result["status"] == "complete"


def test_a_company_without_facts_is_named_and_never_swapped(ask):
    result = ask("How is Spirit Airlines' financial situation compared to its competitors?")
    assert (result["status"], result["figures"]) == ("partial", [])
    assert "Spirit Aviation Holdings" in result["report"]
    assert "not stored" in result["report"]
    assert "AeroSystems" not in result["report"]


def test_a_ranking_names_the_debt_that_is_not_reported(ask):
    result = ask("Which of Tesla, Ford and GM has the highest debt to equity?")
    assert "General Motors had the highest debt to equity" in result["answer"]
    assert [(gap["company"], "total debt" in gap["reason"]) for gap in result["gaps"]] == [
        ("F", True)
    ]
    assert result["status"] == "partial"


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("How much did Microsoft's revenue grow between 2020 and 2024?", "71.4%"),
        ("How did Nvidia's gross margin change from FY2023 to FY2025?", "18.1 percentage points"),
        ("What was Tesla's average net margin from 2022 to 2024?", "12.7%"),
        ("What were Apple's sales in Greater China in 2025?", "$64,377 million"),
        ("How much money did Uber lose in 2022?", "-$9,141 million"),
        ("What is Apple's TTM revenue?", "$451,442 million"),
        ("Who had lower revenue in 2023, Walmart or Costco?", "Costco had the lowest"),
        (
            "Who had the biggest net loss in 2025, Ford, JetBlue or Kraft Heinz?",
            "Ford had the",
        ),
        ("In which year did Tesla have its highest operating margin?", "highest in FY2022"),
        ("What was Apple's average inventory in FY2024?", "$6,809 million"),
        ("Compare the revenue of Toyota and Ford", "JPY"),
        ("Compare the net income of Nike and Starbucks over the last 3 years", "from"),
    ],
)
def test_values_changes_averages_and_rankings(ask, question, said):
    result = ask(question)
    assert (said in result["answer"], result["status"]) == (True, "complete")


def test_the_published_answers_to_wordy_questions(ask, shared):
    lines = (shared / "financebench" / "questions.jsonl").read_text().splitlines()
    cases = [
        case
        for case in map(json.loads, lines)
        if re.search("AMD|Lockheed|Netflix", case["question"])
    ]
    assert len(cases) == 6
    for case in cases:
        published = case["answer"].removesuffix(".00")
        lead = ask(case["question"])["answer"].split("\n\n")[1]
        assert f"was {published}" in lead.replace(",", "")


def test_what_is_not_understood_is_named(ask):
    result = ask("What was Tesla's revenue in 2024? Should I buy it?")
    assert "$97,690 million" in result["answer"]
    assert (result["status"], "Should I buy it?" in result["gaps"][0]["reason"]) == (
        "partial",
        True,
    )


def test_as_of_answers_from_what_was_filed_by_then(ask):
    assert "$10,999 million" in ask("Kraft Heinz's net income?", "--as-of", "2018-06-01")["answer"]


def test_a_quarter_is_set_against_a_year_earlier_and_the_reading_is_shown(ask):
    question = "Is Starbucks' operating margin improving year over year in the latest quarter?"
    result = ask(question)
    title, answer, reading = re.sub(r" \[[\d,]+\]", "", result["answer"]).strip().split("\n\n")
    assert title == "# Starbucks: operating margin, Q2 FY2025 to Q2 FY2026"
    assert answer.startswith("Starbucks' operating margin rose from 6.9% in Q2 FY2025 to 8.7% in")
    assert "Read as: SBUX; operating margin; the latest quarter; against a year earlier." in reading
    assert (result["question"], result["figures"][0]["period"]) == (question, "2026Q2")
    assert result["status"] == "complete"


def test_sequential_growth_is_on_the_quarter_before(ask):
    before, after = 68_127, 81_615
    result = ask("Nvidia's sequential revenue growth")
    assert result["figures"][0]["value"] == pytest.approx(after / before - 1)
    assert "sequential revenue growth was 19.8%" in result["answer"]


def test_how_a_company_did_is_one_sentence(ask):
    result = ask("How did Starbucks do last fiscal year?")
    assert "In FY2025, Starbucks had revenue of $37,184 million" in result["answer"]
    assert result["status"] == "complete"


@pytest.mark.parametrize(
    ("question", "status"),
    [
        ("What does Apple say about tariffs?", "complete"),
        ("What does Apple say about tariffs on avocados?", "partial"),
        ("Why did Apple's gross margin rise?", "partial"),
    ],
)
def test_passages_answer_only_what_a_filing_says(ask, question, status):
    result = ask(question)
    assert result["passages"]
    assert result["status"] == status


def test_a_theme_with_no_figure_makes_the_run_partial(ask):
    result = ask("Apple's margins and valuation")
    assert result["status"] == "partial"
    assert '"valuation"' in result["gaps"][-1]["reason"]
