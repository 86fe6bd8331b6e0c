"""Drafts against a ledger of invented figures."""

import re
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from finance_crew.evidence.checker import check_draft, vouching_citations, without
from finance_crew.evidence.ledger import Ledger, Passage
from finance_crew.finance.figures import Figure, Source
from finance_crew.market.directory import Company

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


SOUND = """
Delta Air Lines's revenue was <sales> in FY2025.
Delta Air Lines' revenue rose from <sales21> in FY2021 to <sales> in FY2025.
Delta's 4-year revenue growth was <growth4> in FY2025.
Delta's 4-year revenue CAGR was <cagr> in FY2025.
Delta's 3-year average net margin was <mean> in FY2025.
Delta's 2-year change in gross margin was <points> in FY2025.
Delta's 3-year total capital expenditure was <total> in FY2025.
Delta's capital expenditure to revenue was <spend> in FY2025.
Delta's capex was <spend> of revenue.
Delta's share price was <price> on 2026-04-02.
Delta's year high was <high> on 2026-04-02. Delta's day change was <day> on 2026-04-02.
Delta's eps estimate was <estimate> on 2026-04-02. Delta's eps actual was <actual> on 2026-04-02.
Delta reported EPS of <actual>, against an estimate of <estimate>.
DAL trades at <price>, below its 52-week high of <high>.
Ford Motor's revenue(F FY2025) - revenue(DAL FY2025) was <gap> in FY2025.
Ford's revenue was <gap> higher than Delta's.
Ford Motor had the highest debt to equity, <ford_leverage> in FY2025.¶¶- Delta: <leverage> in FY2025
Delta's largest product line in FY2025 was Passenger, with revenue of <passenger> and a revenue share of <share>. Cargo had the highest revenue growth, <fast>.
Passenger revenue of <passenger> made up <share> of Delta's total revenue.
Delta's revenue was $63,000 million <sales> and its net income $5.0 billion (<income>).
In FY2025, Delta earned <income> on revenue of <sales>, a margin of <margin>.
Delta earned <income>, or <eps> per share.
Delta's revenue grew <growth> to <sales> in FY2025, up from <sales24> a year earlier.
Delta's revenue grew 5% in FY2025.
Delta's revenue grew <growth4> from FY2021 to FY2025, a compound annual growth rate of <cagr>.
Delta's revenue has more than doubled since 2021.
JetBlue posted a loss of <loss> in FY2025.
JetBlue's net loss narrowed to $602 million in 2025 from $795 million in 2024.
Google's revenue of <google> was higher than Ford's <ford>.
Delta and Ford had revenue of <sales> and <ford>, respectively.
Delta had a higher net margin than Ford (<margin> vs. <ford_margin>).
ASML's revenue was €32.7 billion, and €32.1 billion in its filing.
## Delta¶¶**Profitability:** net margin was <margin>. Meanwhile, it held debt to equity of <leverage>.
| Company | Revenue | Net margin |¶|---|---|---|¶| Delta | <sales> | <margin> |¶| Ford (F) | <ford> | -4.4% |
| Delta, $ millions | FY2024 | FY2025 | Change |¶|---|---|---|---|¶| Revenue | 60,000 | 63,000 | +5.0% |
Delta is the only one with a net margin above 5%.
These companies have a net margin above 5%:
1. The 10-K of 3M, the iPhone 16 and the S&P 500 were in the news on March 3, 2026.
If revenue falls, debt could rise. Delta is a well-run airline.
- "Delta Air Lines will add 40 jets for $3.2 billion. "Demand is strong," its chief said." {P1}
Delta is spending $3.2 billion on 40 jets. {P1}
See [the article](https://news.example/delta) and https://sec.example/filing.htm.
"""
UNSOUND = """
Ford's revenue was <sales> in FY2025. => the sentence is about Ford Motor (see <ford>)
United's revenue was <sales> in FY2025. => the sentence is about United
Target had revenue of <sales>. => the sentence is about Target
Southwest Airlines reported revenue of $63 billion. => no figures for Southwest Airlines
## Microsoft¶¶Revenue was <sales>. => the sentence is about Microsoft
Delta's net income was <sales>. => gives it as Delta Air Lines's net income (see <income>)
Delta's headcount was <sales>. => does not name that metric
Delta's revenue was <sales24> in FY2025. => the sentence is about FY2025 (see <sales>)
Delta's revenue was <passenger>. => (see <sales>)
Delta's loyalty revenue was <sales>. => loyalty revenue
Delta's adjusted EPS was <eps>. => adjusted
Delta expects revenue of <sales>. => a forecast
Delta's EPS was <estimate>. => a result
Ford's revenue was <gap>. => itself
Delta's revenue grew <sales>. => a change in
Delta's revenue grew <growth4> in FY2025. => covers 4 years
Delta's revenue grew <growth> since FY2021. => measured from FY2024
Delta's revenue fell <growth> in FY2025. => not negative
Delta's revenue fell from <sales24> to <sales>. => above $60,000 million
Delta's revenue declined in FY2025. => above $60,000 million
Ford's revenue rose in FY2025. => no figure for Ford Motor's revenue for FY2024
Delta's revenue was $63 million. => not $63 million
Delta's revenue was $64,000 million <sales>. => not $64,000 million
Delta's revenue was $70 billion. => not $70 billion
Delta has 100,000 employees. => names no metric
ASML's revenue was $32.7 billion. => not an amount in USD
Delta posted a loss of <income>. => not negative
JetBlue made a profit of <loss> in FY2025. => which is negative
JetBlue's net income was $602 million in FY2025. => not $602 million
JetBlue was profitable in FY2025. => which is negative
JetBlue's net loss widened in FY2025. => above -$795 million
Delta and Ford had revenue of <ford> and <sales>, respectively. => the sentence is about Delta
Delta's revenue was higher than Ford's. => below Ford Motor's
Delta had the highest debt to equity. => (see <ford_leverage>)
Delta's Passenger segment had the highest revenue growth. => (see <fast>)
Ford has a net margin above 5%. => was -4.4%
| Company | Revenue |¶|---|---|¶| Ford | <sales> | => the sentence is about Ford
Delta's revenue was {E99}. => {E99} is not in the evidence
Delta's revenue was strong [E3]. => [E3] is not a citation
Delta's revenue was {E3, E4}. => is not a citation
Read more at https://news.example/invented. => is not one that this run fetched
Delta is spending $4.2 billion on jets {P1}. => {P1} does not say so
Ford is spending $3.2 billion on jets {P1}. => {P1} does not say so
Delta is spending $3.2 billion on jets. => if it is from {P1}
Its chief said "demand has never been stronger" {P1}. => word for word
It said that it "will add 40 jets for $3.2 billion". => cite {P1} for it
"""


@pytest.mark.parametrize("draft", SOUND.strip().splitlines())
def test_sound_draft_passes(draft, ledger):
    assert reasons(draft.replace("¶", "\n"), ledger) == []


@pytest.mark.parametrize("case", UNSOUND.strip().splitlines())
def test_unsound_draft_is_told_why(case, ledger):
    draft, expected = case.replace("¶", "\n").split(" => ")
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


def test_citation_after_its_own_number_only_vouches():
    draft = "It was $5 million {E1}, **7.2%** ({E2}) and $3 per share {E3}; in 2024 {E4}, or {E5}."
    assert vouching_citations(draft) == {draft.index(f"{{E{n}}}") for n in (1, 2, 3)}
