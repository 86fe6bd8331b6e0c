"""Drafts against a ledger of invented figures."""

import re
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.checker.drafts import check_draft, vouching_citations, without
from finance_crew.evidence import Ledger, Passage
from finance_crew.finance.figures import Figure, Source
from finance_crew.market.company_index import Company
from finance_crew.reports.report import Heading, compose

SOURCE = Source("SEC", "https://sec.example/filing.htm")
PAGE = Passage(
    'Delta Air Lines will add 40 jets for $3.2 billion. "Demand is strong," its chief said. '
    "Bookings rose 7.5% in March.",
    "Delta orders jets",
    "https://news.example/delta",
    "Example News",
)


def figure(company, metric, year, value, unit="USD", *inputs, **more):
    amount = Decimal(value) * (10**6 if unit in ("USD", "EUR") else 1)
    end = date(year, 12, 31)
    return Figure(company, metric, f"FY{year}", end, amount, unit, SOURCE, inputs=inputs, **more)


def quote(metric, value, unit):
    day = date(2026, 4, 2)
    return Figure("DAL", metric, str(day), day, Decimal(value), unit, SOURCE)


SALES = {year: figure("DAL", "revenue", year, v) for year, v in [(2021, 30000), (2024, 60000)]}
NOW, FORD = figure("DAL", "revenue", 2025, 63000), figure("F", "revenue", 2025, 187267)
FIGURES = {
    "sales21": SALES[2021],
    "sales24": SALES[2024],
    "sales": NOW,
    "growth": figure("DAL", "revenue_growth", 2025, "0.05", "percent", NOW, SALES[2024]),
    "growth4": figure("DAL", "growth(revenue, 4)", 2025, "1.1", "percent", NOW, SALES[2021]),
    "cagr": figure("DAL", "cagr(revenue, 4)", 2025, "0.2038", "percent", NOW, SALES[2021]),
    "income": figure("DAL", "net_income", 2025, 5005),
    "eps": figure("DAL", "eps_diluted", 2025, "7.66", "USD/share"),
    "margin": figure("DAL", "net_margin", 2025, "0.0794", "percent"),
    "mean": figure("DAL", "mean(net_margin, 3)", 2025, "0.071", "percent"),
    "points": figure("DAL", "change(gross_margin, 2)", 2025, "-0.015", "percent"),
    "spend": figure("DAL", "capex / revenue * 100%", 2025, "0.071", "percent"),
    "total": figure("DAL", "sum(capex, 3)", 2025, 14000),
    "leverage": figure("DAL", "debt_to_equity", 2025, "0.68", "ratio"),
    "turns": figure("DAL", "inventory_turnover", 2025, "31.5", "ratio"),
    "dividends": figure("DAL", "dividends_paid", 2025, 440),
    "buybacks": figure("DAL", "buybacks", 2025, 3500),
    "fcf": figure("DAL", "free_cash_flow", 2025, 3800),
    "cargo_profit": figure("DAL", "segment_profit", 2025, 90, segment="Cargo"),
    "price": quote("price", "66.76", "USD/share"),
    "high": quote("year_high", "76.39", "USD/share"),
    "day": quote("day_change", "-0.012", "percent"),
    "estimate": quote("eps_estimate", "1.53", "USD/share"),
    "actual": quote("eps_actual", "1.55", "USD/share"),
    "passenger": figure("DAL", "revenue", 2025, 51000, segment="Passenger"),
    "share": figure("DAL", "revenue_share", 2025, "0.81", "percent", segment="Passenger"),
    "slow": figure("DAL", "revenue_growth", 2025, "0.02", "percent", segment="Passenger"),
    "cargo": figure("DAL", "revenue", 2025, 900, segment="Cargo"),
    "fast": figure("DAL", "revenue_growth", 2025, "0.09", "percent", segment="Cargo"),
    "ford": FORD,
    "ford_margin": figure("F", "net_margin", 2025, "-0.044", "percent"),
    "ford_leverage": figure("F", "debt_to_equity", 2025, "4.54", "ratio"),
    "gap": figure("F", "revenue(F FY2025) - revenue(DAL FY2025)", 2025, 124267, "USD", FORD, NOW),
    "loss24": figure("JBLU", "net_income", 2024, -795),
    "loss": figure("JBLU", "net_income", 2025, -602),
    "google": figure("GOOGL", "revenue", 2025, 402836),
    "asml": replace(
        figure("ASML", "revenue", 2025, 32667, "EUR"),
        disputed_by=figure("ASML", "revenue", 2025, 32100, "EUR"),
    ),
}
NAMES = {
    "DAL": "Delta Air Lines, Inc.",
    "F": "Ford Motor Co",
    "JBLU": "JetBlue Airways Corp",
    "GOOGL": "Alphabet Inc.",
    "ASML": "ASML Holding NV",
}
QUESTION = "Which have a net margin above 5%? Was revenue $70 billion?"


@pytest.fixture(scope="module")
def ledger():
    ledger = Ledger()
    for id, name in NAMES.items():
        ledger.add_company(Company(id, name))
    for held in FIGURES.values():
        ledger.add_figure(held)
    ledger.add_passage(PAGE)
    return ledger


def cited(draft):
    ids = {name: f"{{E{number}}}" for number, name in enumerate(FIGURES, start=1)}
    return re.sub(r"<(\w+)>", lambda match: ids[match[1]], draft)


def reasons(draft, ledger):
    return [fault.reason for fault in check_draft(cited(draft), ledger, QUESTION)]


def cases(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]


@pytest.mark.parametrize("draft", cases("sound_drafts.txt"))
def test_sound_draft_passes(draft, ledger):
    assert reasons(draft.replace("¶", "\n"), ledger) == []


@pytest.mark.parametrize(
    "draft",
    [
        "Ford's revenue rose in FY2025.",
        "Delta's revenue rose every year from 2021 to 2025.",
        "Ford is cheaper than Delta.",
        "Ford's revenue was in line with Delta's.",
    ],
)
def test_words_that_the_ledger_cannot_refute_are_left_to_the_audit(draft, ledger):
    assert reasons(draft, ledger) == []


@pytest.mark.parametrize("case", cases("unsound_drafts.txt"))
def test_unsound_draft_is_told_why(case, ledger):
    draft, _, expected = case.replace("¶", "\n").partition(" => ")
    (reason,) = reasons(draft, ledger)
    assert cited(expected) in reason


@pytest.mark.parametrize(
    ("draft", "left"),
    [
        ("One. Ford's revenue was $1. Two.", "One. Two."),
        ("- One\n- Ford's revenue was $1.\n- Two", "- One\n- Two"),
        ("## A\n\nFord's revenue was $1.\n\n## B\n\nTwo.", "## B\n\nTwo."),
        ("One.\n\nThe figures:\n\n1. Ford's revenue was $1.\n\nTwo.", "One.\n\nTwo."),
        ("One.\n\n| Company | Revenue |\n|---|---|\n| Ford | $1 |\n\nTwo.", "One.\n\nTwo."),
        (
            "| Company | Revenue |\n|---|---|\n| Ford | $1 |\n| Delta | $63B |",
            "| Company | Revenue |\n|---|---|\n| Delta | $63B |",
        ),
        ("**Ford's revenue was $1. Two.**", "**Two.**"),
    ],
)
def test_removal_leaves_clean_markdown(draft, left, ledger):
    assert without(draft, check_draft(draft, ledger, QUESTION)) == left


def test_a_figure_does_not_move_from_a_later_period(ledger):
    draft = "Delta's revenue was $60 billion in FY2024, a decline from $63 billion in FY2025."
    assert "from a later period" in reasons(draft, ledger)[0]
    assert reasons(draft.replace("a decline from", "lower than"), ledger) == []


def test_citation_after_its_own_number_only_vouches():
    draft = "It was $5 million {E1}, **7.2%** ({E2}) and $3 per share {E3}; in 2024 {E4}, or {E5}."
    assert vouching_citations(draft) == {draft.index(f"{{E{n}}}") for n in (1, 2, 3)}


WORDS = """
Delta Ford's Cargo Apple revenue margin loss growth CAGR rose fell from to and , . ( )
than higher highest the of in FY2025 2021 Q3 a year earlier respectively doubled 0% 5% $0 $5B 2x
{E1} {E4} {E15} {E28} {E99} {P1} " | - # ¶ average 3-year vs every flat""".split()


@given(st.lists(st.sampled_from(WORDS), max_size=30))
def test_faults_of_any_draft_are_ordered_and_apart(ledger, words):
    draft = " ".join(words).replace("¶", "\n")
    faults = check_draft(draft, ledger, QUESTION)
    edges = [edge for fault in faults for edge in (fault.start, fault.end)]
    assert edges == sorted(edges)
    assert "{E99}" not in without(draft, faults)


@pytest.mark.parametrize(
    ("draft", "printed"),
    [
        ("Delta's stock fell <day>.", "Delta's stock fell 1.2%."),
        ("Delta's day change was <day>.", "Delta's day change was -1.2%."),
        ("JetBlue had a loss of <loss>.", "JetBlue had a loss of $602 million."),
        ("JetBlue's net income was <loss>.", "JetBlue's net income was -$602 million."),
        (
            "JetBlue's loss narrowed from <loss24> to <loss>.",
            "JetBlue's loss narrowed from $795 million to $602 million.",
        ),
        ("Ford's net margin fell to <ford_margin>.", "Ford's net margin fell to -4.4%."),
        (
            "Delta saw a **<points>** drop in gross margin.",
            "Delta saw a **1.5%** drop in gross margin.",
        ),
    ],
)
def test_printed_value_fits_its_sentence(draft, printed, ledger):
    answer = compose(
        Heading(QUESTION, date(2026, 4, 2)), cited(draft), ledger, 0, []
    ).content.answer
    assert answer.fill(answer.markdown, lambda value: value.text) == printed
