from datetime import date

from markdown_it import MarkdownIt

from finance_crew.evidence.ledger import Ledger, Passage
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


def test_a_typed_number_is_not_printed_twice():
    draft = "Acme's revenue was **$5 million** ({E1}), or {E1}."
    answer = "Acme's revenue was **$5 million** [1], or $5 million [1]."
    assert answer in report(figure(5e6), draft=draft).markdown


def test_the_same_evidence_gives_the_same_report():
    assert hostile(MARKUP) == hostile(MARKUP)
