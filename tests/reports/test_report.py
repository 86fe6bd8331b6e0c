from datetime import date

from markdown_it import MarkdownIt

from finance_crew.evidence.ledger import Ledger, Passage
from finance_crew.reports.report import Heading, compose

MARKUP = "<script>x</script> [click](https://evil.example) ![](https://evil.example/i) {E1}\x1b[2J"


def test_text_from_a_person_or_a_page_stays_text():
    ledger = Ledger()
    ledger.add_passage(Passage.of(MARKUP, MARKUP, "https://news.example/a> <b", MARKUP))
    report = compose(Heading(MARKUP, date(2026, 1, 1)), "", ledger, 0, ["builtin"])
    html = MarkdownIt().render(report.markdown)
    assert "news.example" in html
    assert not any(markup in html for markup in ("<script", "<img", 'href="https://evil', "\x1b"))
