"""Tables and excerpts that tools lay out, in every format."""

import io

import msgspec
import openpyxl
import pytest
from lxml import html
from markdown_it import MarkdownIt
from rich.console import Console

from finance_crew.agents.prompts import evidence
from finance_crew.evidence import Entries, Excerpt, Ledger, Paragraph, Passage, RecordTable, Words
from finance_crew.reports.html import as_html
from finance_crew.reports.terminal import draw
from finance_crew.reports.workbook import as_workbook
from tests.reports.samples import figure, report

OLD = Passage.of("Fuel is cheap.", "Acme 10-K for FY2024", "https://sec.example/old", "SEC")
NEW = Passage.of("Fuel is dear.", "Acme 10-K for FY2025", "https://sec.example/new", "SEC")
SALES = [figure(100 * year, "sold", year=year) for year in (2023, 2024, 2025)]
TRADES = RecordTable(
    "Trades", ("Insider", "Role", "Value"), tuple(("Ann Lee", "CFO", s) for s in SALES), 2
)
FILINGS = RecordTable("Filings", ("Form",), (("10-K",), ("8-K",)), passages=(NEW, OLD))


def redline(deleted="cheap.", inserted="dear."):
    words = Words("Fuel is"), Words(deleted, "deleted"), Words(inserted, "inserted")
    paragraphs = Paragraph.of("Costs", "heading"), Paragraph(words), Paragraph.of("One", "item")
    return Excerpt("Reworded", paragraphs, (OLD, NEW))


def test_markdown_marks_changes_and_names_both_sources():
    markdown = report(redline(), draft="It changed.").markdown
    assert (
        "**Reworded** [1,2]\n\n> _Costs_\n>\n> Fuel is ~~cheap.~~ **dear.**\n>\n> - One" in markdown
    )
    assert "## Passages" not in markdown


@pytest.mark.parametrize("text", ["a ~~b~~ *c* _d_", "<b>x</b> &amp; `y`", "[a](http://b) \\"])
def test_a_documents_marks_stay_text(text):
    made = report(redline(text, text), draft="It changed.")
    rendered = MarkdownIt("commonmark").enable("strikethrough").render(made.markdown)
    for page, tags in ((rendered, ("s", "strong")), (as_html(made.content), ("del", "ins"))):
        quoted = html.fromstring(page).find(".//blockquote")
        assert [quoted.find(f".//{tag}").text for tag in tags] == [text, text]


def test_a_terminal_without_colour_still_shows_changes():
    console = Console(file=io.StringIO(), width=60)
    draw(report(redline(), TRADES, draft="It changed.").content, console)
    assert "Fuel is [-cheap.-] {+dear.+}" in console.file.getvalue()
    assert "Trend" not in console.file.getvalue()


def test_a_workbook_strikes_deletions_and_underlines_insertions():
    saved = io.BytesIO(as_workbook(report(redline(), draft="It changed.").content))
    cells = [cell.value for cell in openpyxl.load_workbook(saved, rich_text=True)["Report"]["A"]]
    [rich] = [value for value in cells if str(value) == "Fuel is cheap. dear."]
    assert [run.text for run in rich if run.font.strike] == ["cheap."]
    assert [run.text for run in rich if run.font.u] == ["dear."]


def test_a_workbook_has_room_for_long_words():
    table = RecordTable("Risks", ("Change", "Risk", "Words"), (("Added", "fuel " * 60, "9"),), 2)
    made = report(table, redline(inserted="dear " * 1000), draft="It changed.")
    sheet = openpyxl.load_workbook(io.BytesIO(as_workbook(made.content)))["Report"]
    [row] = [cell.row for cell in sheet["A"] if cell.value == "Added"]
    assert f"B{row}:E{row}" in sheet.merged_cells
    assert sheet.row_dimensions[row].height == 60
    assert [str(c.value).count("dear") for c in sheet["A"] if "dear" in str(c.value)] == [
        447,
        450,
        103,
    ]


def test_a_tables_figures_are_evidence_and_are_shown_once():
    made = report(TRADES, draft="Ann Lee sold.")
    assert list(made.figures.values()) == SALES
    assert [table.caption for table in made.content.tables] == ["Trades"]
    assert "| Ann Lee | CFO | $202,500 [3] |" in made.markdown
    assert 'class="chart' not in as_html(made.content)


def test_rows_of_words_name_their_sources():
    made = report(FILINGS, draft="It filed.")
    assert "| 10-K | [1] |\n| 8-K | [2] |" in made.markdown
    assert "2. SEC: Acme 10-K for FY2024" in made.markdown


def test_a_model_reads_each_figure_beside_its_rows_words():
    assert "Ann Lee | CFO | $202,300 {E1}" in evidence(Ledger(Entries(tables=(TRADES,))), 2000)


def test_they_survive_storage():
    entries = Ledger(Entries(tables=(TRADES, FILINGS), excerpts=(redline(),))).entries()
    assert msgspec.json.decode(msgspec.json.encode(entries), type=Entries) == entries
