"""`metrics --find`, and a company's own lines as metrics."""

from decimal import Decimal

import pytest

from finance_crew.errors import UsageError
from finance_crew.finance.periods import Timeframe
from finance_crew.market.lookup import find_metrics, look_up_metrics

FY2025 = Timeframe.parse("FY2025")


@pytest.mark.parametrize(
    ("company", "words", "name"),
    [
        ("AAPL", "vendor non-trade receivables", "nontrade_receivables_current"),
        ("AAPL", "commercial paper", "commercial_paper"),
        ("AAPL", "gross margin", "gross_margin"),
        ("NKE", "demand creation", "marketing_and_advertising_expense"),
        ("NKE", "prepaid advertising", "prepaid_advertising"),
        (None, "free cash flow", "free_cash_flow"),
    ],
)
def test_words_find_a_line(market, company, words, name):
    assert find_metrics(market, company, words, FY2025).matches[0].name == name


@pytest.mark.parametrize("words", ["tax", "iphone", "debt", "lease payments", "cash"])
def test_what_is_found_can_be_fetched_by_its_name(market, words):
    found = find_metrics(market, "AAPL", words, FY2025).figures
    fetched = look_up_metrics(market, ["AAPL"], [f.metric for f in found], FY2025)
    assert [f.value for f in fetched.figures] == [f.value for f in found]


def test_words_that_find_nothing_are_a_gap(market):
    assert find_metrics(market, "AAPL", "zeppelin", FY2025).status == "partial"


def test_no_words_are_refused(market):
    with pytest.raises(UsageError, match="a few words"):
        find_metrics(market, "AAPL", " - ", FY2025)


@pytest.mark.parametrize("name", ["NontradeReceivablesCurrent", "nontrade_receivables_current"])
def test_a_line_is_fetched_across_reports(market, name):
    found = look_up_metrics(market, ["AAPL"], [name], Timeframe.parse("FY2023-FY2025"))
    assert [figure.value // 10**6 for figure in found.figures] == [31_477, 32_833, 33_180]


def test_an_unambiguous_printed_label_names_its_line(market):
    [figure] = look_up_metrics(market, ["AAPL"], ["iPhone"], FY2025).figures
    assert figure.value == 209_586_000_000


def test_a_label_that_several_lines_have_is_not_guessed(market):
    [gap] = look_up_metrics(market, ["AAPL"], ["revenue", "Term debt"], FY2025).gaps
    assert "long_term_debt_current" in gap.reason


def test_a_formula_mixes_lines_and_metrics_and_takes_a_caption(market):
    text = "Vendor share: nontrade_receivables_current / revenue as percent"
    [figure] = look_up_metrics(market, ["AAPL"], [text], FY2025).figures
    assert (figure.label, figure.unit) == ("Vendor share", "percent")
    assert figure.value == Decimal(33_180) / 416_161


def test_money_cannot_be_shown_as_a_percentage(market):
    [gap] = look_up_metrics(market, ["AAPL"], ["revenue as percent"], FY2025).gaps
    assert gap.reason == "it is in USD, so it cannot be shown as percent"


def test_an_unknown_name_beside_a_known_one_is_a_gap(market):
    found = look_up_metrics(market, ["AAPL"], ["revenue", "net_incom"], FY2025)
    assert [figure.metric for figure in found.figures] == ["revenue"]
    assert 'Did you mean "net_income"' in found.gaps[0].reason


def test_a_call_with_no_known_name_is_refused(market):
    with pytest.raises(UsageError, match='Did you mean "net_income"'):
        look_up_metrics(market, ["AAPL"], ["net_incom"], FY2025)


def test_find_takes_several_words_without_quotes(sec_home, cli):
    outcome = cli("metrics", "NKE", "--find", "demand", "creation", "--offline")
    assert "$4,689M" in outcome.out


def test_a_line_that_prose_repeats_is_found_by_its_printed_label(cli, shared):
    cli("data", "import", shared / "sec-more/filings/TSBK_10-K_2023-09-30.htm.gz")
    outcome = cli("metrics", "TSBK", "--find", "escrow fees", "--offline", "--json")
    assert outcome.json["figures"][0]["value"] == 109_000
