from pathlib import Path

import pytest

from finance_crew.errors import UsageError
from finance_crew.finance.catalogue import METRICS, label, read_metric
from finance_crew.finance.formula import names, parse
from finance_crew.reports.plain import catalogue_markdown


def test_there_are_at_least_eighty_metrics_and_formulas_use_no_others():
    used = {name for m in METRICS.values() if m.formula for name in names(parse(m.formula))}
    assert len(METRICS) >= 80
    assert used <= METRICS.keys()


def test_every_spelling_leads_to_its_own_metric():
    assert [
        (w, m.name) for m in METRICS.values() for w in m.spellings if read_metric(w) != m.name
    ] == []


@pytest.mark.parametrize(
    ("text", "metric"),
    [
        ("Net Income", "net_income"),
        ("p/e", "price_to_earnings"),
        ("GROWTH( sales )", "revenue_growth"),
        ("fcf/revenue", "free_cash_flow / revenue"),
    ],
)
def test_names_and_formulas_are_read_to_one_spelling(text, metric):
    assert read_metric(text) == metric


@pytest.mark.parametrize("text", ["revenu", "capex / revenu"])
def test_an_unknown_metric_gets_the_nearest_name(text):
    with pytest.raises(UsageError, match='Did you mean "revenue"'):
        read_metric(text)


def test_a_formula_is_labelled_in_words():
    assert label("mean(net_margin, 3)") == "3-year average net margin"


def test_the_docs_list_the_catalogue_as_it_is():
    page = Path(__file__).parents[2] / "docs" / "metrics.md"
    assert catalogue_markdown() in page.read_text(encoding="utf-8")
