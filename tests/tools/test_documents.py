import gzip
import os
from datetime import date
from pathlib import Path

import pytest

from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.tools import TOOLS
from finance_crew.tools.tool import ToolContext
from tests.documents.pdfs import pdf

pytestmark = pytest.mark.usefixtures("embedding_model")

#: Synthetic, in the shape of a filing's index page.
INDEX = """<table class="tableFile"><tr><th>Seq</th><th>Description</th><th>Document</th></tr>
<tr><td scope="row">1</td><td scope="row">8-K</td>
<td scope="row"><a href="/ix?doc=/Archives/a/main.htm">main.htm</a></td><td>8-K</td></tr>
<tr><td scope="row">2</td><td scope="row">Press release</td>
<td scope="row"><a href="/Archives/a/news.htm">news.htm</a></td><td scope="row">EX-99.1</td></tr>
</table>"""


def use(tool, as_of=None, **arguments):
    settings = Settings.load()
    tool_context = ToolContext(settings, Market(settings, as_of))
    return TOOLS[tool](tool_context=tool_context).run(**arguments), tool_context.ledger


def test_filings_are_listed_newest_first_as_of_a_day(sec_home):
    _, ledger = use("filings", date(2025, 6, 1), company="Apple", form="10k")
    first, second, *_ = ledger.passages.values()
    assert first.text == "Apple 10-K for FY2024, filed 2024-11-01"
    assert first.url.endswith("/320193/000032019324000123/aapl-20240928.htm")
    assert second.text.startswith("Apple 10-K for FY2023")
    assert "Apple 8-K of 2026-01-29, on results" in use("filings", company="AAPL", form="8-K")[0]


def test_a_foreign_filers_annual_report_is_its_20f(sec_home):
    assert "20-F for FY2024" in use("filings", company="TSM", form="10-K")[0]


def test_an_imported_filing_is_quoted_by_section_with_a_link(sec_home):
    _, ledger = use(
        "search_filings", date(2025, 6, 1), company="NVDA", query="export controls", section="risks"
    )
    assert len(ledger.passages) == 3
    for passage in ledger.passages.values():
        assert passage.publisher == "Nvidia 10-K for FY2025, Risk Factors"
        assert "export control" in passage.text.lower()
        assert "/1045810/000104581025000023/" in passage.url
        assert passage.published == "2025-02-26"


def test_the_latest_stored_report_stands_in_and_says_so(sec_home):
    answer, ledger = use("search_filings", company="Nike", query="Why did gross margin fall?")
    assert "Gross margin decreased 190 basis points" in ledger.passages["P1"].text
    assert "higher discounts" in ledger.passages["P2"].text
    assert "Nike 10-K for FY2025 was read" in answer


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"query": "tariffs", "period": "FY2019"}, "is not stored"),
        ({"query": "tariffs in fiscal 2019"}, "is not stored"),
        ({"query": "tariffs", "period": "FY2040"}, "no report for FY2040"),
        ({"query": "llamas", "period": "2025Q3"}, "nothing about that"),
    ],
)
def test_another_period_never_stands_in_for_one_that_was_named(sec_home, arguments, reason):
    _, ledger = use("search_filings", company="AAPL", **arguments)
    [gap] = ledger.gaps
    assert reason in gap.reason
    assert not ledger.passages


def test_a_filing_is_downloaded_once(sec):
    for _ in range(2):
        _, ledger = use(
            "search_filings", company="AAPL", query="iPhone sales, why?", period="2025Q3"
        )
        assert ledger.passages["P1"].publisher == "Apple 10-Q for 2025Q3, MD&A"
    assert sum(path.endswith("aapl-20250628.htm") for path in sec.paths()) == 1


def test_an_8k_is_searched_with_its_press_release(sec, shared):
    release = gzip.decompress((shared / "web/buckle-earnings-release.html.gz").read_bytes())

    def archive(request):
        if request.path.endswith("-index.htm"):
            return INDEX
        if request.path.startswith("/Archives"):
            return release if request.path.endswith("news.htm") else "<p>Item 2.02 Results</p>"
        return None

    sec.override = archive
    _, ledger = use("search_filings", company="AAPL", query="online sales", form="8-K")
    best = ledger.passages["P1"]
    assert "Online sales" in best.text
    assert "EX-99.1" in best.publisher and "/news.htm#" in best.url


def test_an_unknown_form_goes_back_to_the_model(sec_home):
    answer, ledger = use("filings", company="AAPL", form="S-1")
    assert "Use 10-K, 10-Q, 8-K or 20-F" in answer
    assert not ledger.gaps


def test_the_users_documents_are_cited_by_file_and_page():
    Path("notes").mkdir()
    Path("notes/my notes.pdf").write_bytes(pdf("Cover", "Contents", "I would sell Ford at $15."))
    Path("notes/scan.pdf").write_bytes(pdf("", scanned=True))
    os.environ["FINANCE_CREW_KNOWLEDGE"] = "notes"
    answer, ledger = use("search_documents", query="When would I sell Ford?")
    [passage] = ledger.passages.values()
    assert passage.publisher == "my notes.pdf, page 3"
    assert passage.url == f"{Path.cwd().as_uri()}/notes/my%20notes.pdf#page=3"
    assert "scan.pdf was skipped" in answer
    answer, ledger = use("search_documents", query="Is copper getting scarce?")
    assert "say nothing" in answer
    assert not ledger.passages and not ledger.gaps


def test_an_error_page_that_was_indexed_as_a_filing_is_replaced(sec, monkeypatch):
    question = {"company": "AAPL", "query": "iPhone sales", "period": "2025Q3"}
    with monkeypatch.context() as unchecked:
        unchecked.setattr("finance_crew.documents.filings.CHECKED", "")
        unchecked.setattr(
            "finance_crew.sources.sec.Sec.report", lambda *_: b"<p>Please sign in.</p>"
        )
        assert not use("search_filings", **question)[1].passages
    assert "iPhone" in use("search_filings", **question)[1].passages["P1"].text
