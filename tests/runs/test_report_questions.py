"""Which of the shipped reports a question asks for, and with what."""

from datetime import date
from pathlib import Path

import pytest

from finance_crew.reports.definition import load_reports
from finance_crew.runs.report_questions import report_asked_for
from finance_crew.text.timeframes import find_since


@pytest.fixture(scope="module")
def read(market):
    reports = load_reports(Path("absent"))
    return lambda question: report_asked_for(question, reports, market, None)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Build me a comps table for JetBlue and SkyWest", "comps JBLU SKYW"),
        ("COMPS for AAPL, MSFT on calendar 2024, with medians please", "comps AAPL MSFT CY2024"),
        ("Pull trading comps for JetBlue for the last fiscal year", "comps JBLU last 1 year"),
        ("What does Nike actually do and how does it make money?", "overview NKE"),
        ("Get me up to speed on JPMorgan", "overview JPM"),
        ("How was Nvidia's latest quarter?", "earnings NVDA last 1 quarter"),
        ("Earnings recap for Apple, Q3 2024", "earnings AAPL 2024Q3"),
        (
            "What changed in Nvidia's risk factors between FY2025 and FY2026?",
            "changes NVDA FY2025-FY2026",
        ),
        ("Have any of my stocks filed anything new since May?", "watch"),
        ("What changed in Disney's risk factors versus the prior 10-K?", "changes DIS"),
        ("A comps table for Walmart and Target", "comps WMT TGT"),
        ("Redline JetBlue\u2019s latest 10-K", "changes JBLU"),
    ],
)
def test_a_question_gives_a_report_its_companies_and_period(read, question, expected):
    asked = read(question)
    words = [asked.name, *(company.id for company in asked.companies), asked.period or ""]
    assert " ".join(words).strip() == expected
    assert asked.gaps == ()


@pytest.mark.parametrize(
    "question",
    [
        "What was Apple's revenue?",
        "Give me an overview of Apple's free cash flow",
        "An overview of Apple and Microsoft",
        "What is a comps table?",
        "What were Walmart's comps last quarter?",
        "What were comps for Starbucks last quarter?",
        "Comps for Apple for the first half of 2024",
    ],
)
def test_what_no_report_can_answer_is_left_to_the_planner(read, question):
    assert read(question) is None


@pytest.mark.parametrize(
    ("question", "unused"),
    [
        ("An overview of JetBlue without SkyWest", '"without SkyWest"'),
        ("Comps for JetBlue and SkyWest, in euros", '"euros"'),
        ("An overview of Nike in FY2019", '"FY2019"'),
        ("What does Nike do in Vietnam?", '"Vietnam"'),
    ],
)
def test_words_that_a_report_cannot_use_are_named(read, question, unused):
    [gap] = read(question).gaps
    assert unused in gap.reason
    assert not gap.incidental


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("since May", "2026-05-01"),
        ("since last November", "2025-11-01"),
        ("since June 3rd", "2026-06-03"),
        ("since 20 June", "2025-06-20"),
        ("since March 2024", "2024-03-01"),
        ("since 2026-01-15", "2026-01-15"),
        ("since the start of 2026", "2026-01-01"),
        ("since Monday", "2026-06-08"),
        ("since yesterday", "2026-06-09"),
        ("this month", "2026-06-01"),
        ("in the last two weeks", "2026-05-27"),
        ("since February 30", "None"),
        ("since the merger", "None"),
    ],
)
def test_since_is_the_latest_such_day(words, day):
    found = find_since(f"Anything new {words}?", date(2026, 6, 10))
    assert str(found and found.value) == day


@pytest.mark.parametrize(
    ("question", "companies", "excluded"),
    [
        ("Comps for JetBlue excluding Delta", "JBLU", "DAL"),
        ("Comps for JetBlue, without SkyWest, UAL or Delta", "JBLU", "SKYW UAL DAL"),
        ("Comps for JetBlue, SkyWest and Delta, but not Delta", "JBLU SKYW", "DAL"),
    ],
)
def test_an_excluded_company_is_no_subject(read, question, companies, excluded):
    asked = read(question)
    assert [company.id for company in asked.companies] == companies.split()
    assert [company.id for company in asked.excluded] == excluded.split()
    assert asked.gaps == ()
