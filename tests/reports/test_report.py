import re
from datetime import date

import pytest
from markdown_it import MarkdownIt

from finance_crew.evidence import Ledger, Passage
from finance_crew.finance.figures import Gap
from finance_crew.reports.footnotes import gap_lines
from finance_crew.reports.report import Heading, compose
from tests.reports.samples import figure, hostile, report

MARKUP = "<script>x</script> [click](https://evil.example) ![](https://evil.example/i) {E1}\x1b[2J"


def test_text_from_a_person_or_a_page_stays_text():
    ledger = Ledger()
    ledger.add_passage(Passage.of(MARKUP, MARKUP, "https://news.example/a> <b", MARKUP))
    composed = compose(Heading(MARKUP, date(2026, 1, 1)), "", ledger, 0, ["builtin"])
    html = MarkdownIt().render(composed.markdown)
    assert "news.example" in html
    assert not any(markup in html for markup in ("<script", "<img", 'href="https://evil', "\x1b"))


@pytest.mark.parametrize(
    "quoted",
    [
        MARKUP,
        r"\![x](https://evil.example)",
        r"\<img src=x>",
        "<https://evil.example>",
        "[a]\n\n[a]: https://evil.example",
    ],
)
def test_what_a_draft_quotes_stays_text(quoted):
    ledger = Ledger()
    ledger.add_passage(Passage.of("Words.", "Title", "https://news.example/a", None))
    draft = f"[The story](https://news.example/a) says {quoted.replace('{E1}', '')}\n\n{{P1}}"
    html = MarkdownIt().render(
        compose(Heading("Q", date(2026, 1, 1)), draft, ledger, 0, []).markdown
    )
    assert '<a href="https://news.example/a">The story' in html
    assert not any(markup in html for markup in ("<script", "<img", 'href="https://evil'))


def test_a_typed_number_is_not_printed_twice():
    draft = "Acme's revenue was **$5 million** ({E1}), or {E1}."
    answer = "Acme's revenue was **$5 million** [1], or $5 million [1]."
    assert answer in report(figure(5e6), draft=draft).markdown


def test_the_same_evidence_gives_the_same_report():
    assert hostile(MARKUP) == hostile(MARKUP)


def test_a_gap_names_only_the_periods_that_its_metric_lacks():
    lacking = [("cash", "FY2021"), ("capex", "FY2021"), ("capex", "FY2022")]
    gaps = [Gap("72333", metric, period, "not reported") for metric, period in lacking]
    [line] = gap_lines(gaps)
    assert re.fullmatch(
        r"CIK 72333 cash[\w ]* \(FY2021\); cap[\w ]* \(FY2021, FY2022\): not reported.", line
    )
