import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.documents.cover import Cover, read_cover
from finance_crew.documents.formats import read_html, read_pdf, tidy
from finance_crew.documents.index import score_texts
from finance_crew.documents.query import read_query
from finance_crew.documents.search import find_reporters
from finance_crew.documents.structure import (
    MAX_PASSAGE,
    section_asked,
    split_blocks,
    split_passages,
)
from tests.documents.pdfs import annual_report


@pytest.mark.parametrize(
    ("name", "statements"),
    [("aapl-20250927", [31, 33, 35]), ("nke-20250531", [59, 61, 62]), ("aapl-20250628", [3, 5, 7])],
)
def test_real_filings_yield_their_sections_and_statements(shared, name, statements):
    pages = read_html(gzip.decompress((shared / f"sec/filings/{name}.htm.gz").read_bytes())).pages()
    blocks = list(split_blocks(pages, is_filing=True))
    found = [(block.page, *block.statements) for block in blocks if block.statements]
    assert found == list(zip(statements, ["income", "balance", "cash_flow"], strict=True))
    for section, opening in (("Risk Factors", "item 1a. risk"), ("MD&A", "discussion")):
        first = next(block for block in blocks if block.section == section)
        assert first.page > 3, "the table of contents starts no section"
        assert opening in first.text.splitlines()[0].lower()


def test_a_20f_numbers_the_same_sections_differently():
    pages = [
        "ITEM 3. KEY INFORMATION\nText.\nD. Risk Factors\nEarthquakes.",
        "Item 5.\nOperating and Financial Review and Prospects\nSee Item 3 above.\nWafers sold.",
    ]
    sections = [block.section for block in split_blocks(pages, is_filing=True)]
    assert sections == ["Item 3", "Risk Factors", "MD&A"]


@pytest.mark.parametrize(
    ("typed", "section"),
    [("risks", "Risk Factors"), ("Item 1A", "Risk Factors"), ("mda", "MD&A"), ("xyz", None)],
)
def test_sections_go_by_several_names(typed, section):
    assert section_asked(typed) == section


def test_a_report_is_known_by_its_cover_whatever_its_name():
    cover = read_cover(
        "download (3).pdf", read_pdf(annual_report("Orbit Valve Works, Inc.", 2023)).pages()
    )
    assert (cover.form, cover.year) == ("10-K", 2023)
    for question in ("orbit valve's sales", "Is OVW growing?", "Sales of OrbitValveWorks"):
        assert find_reporters(question, [cover])
    assert not find_reporters("How do valves work?", [cover])


def test_a_note_that_mentions_a_report_is_not_one():
    assert read_cover("ideas.md", ["I read their Form 10-K for 2023."]) == Cover()
    assert read_cover("earnings season thoughts.md", ["Banks go first."]) == Cover()


def test_an_ordinary_word_names_a_company_only_when_written_as_a_name():
    cover = Cover("10-K", ("target",), ("TGT",))
    assert not find_reporters("what is the margin target", [cover])
    assert find_reporters("what is target's margin", [cover])


def test_a_metric_is_looked_for_by_its_line_items_in_their_statements():
    query = read_query("Assume you are a banker. What was FY2022 inventory turnover?")
    assert query.question == "What was FY2022 inventory turnover?"
    assert str(query.period) == "FY2022"
    assert set(query.statements) == {"income", "balance"}
    assert score_texts(query.terms, ["Cost of goods sold 12", "Goodwill 3"]) == [1, 0]


def test_a_question_of_why_is_not_sent_to_the_statements():
    query = read_query("Why did gross margin fall?")
    assert (query.section, query.statements) == ("MD&A", {})


def test_passages_carry_their_heading_or_their_tables_years():
    prose = "Demand for shoes held up well in every channel that we serve in the region. "
    rows = "\n".join(f"Some line of the table {n} 1,234 5,678" for n in range(15))
    first, second = split_passages(f"Greater China\n{(prose * 7).strip()}")
    assert first.startswith("Greater China ... Demand") and second.startswith("Greater China ...")
    assert split_passages(f"2024 2023\n{rows}")[1].startswith("2024 2023 ... Some line")


@given(st.lists(st.sampled_from(["Word", "word.", "x" * 450, "\n", "# ", "2024", "\n\n"])))
def test_no_passage_is_empty_or_too_long(words):
    assert all(0 < len(text) <= MAX_PASSAGE for text in split_passages(tidy(" ".join(words))))


@given(st.text())
def test_no_question_is_read_as_search_syntax(text):
    scores = score_texts(read_query(f'{text} zebra AND "NEAR(* -').terms, ["zebra", ""])
    assert scores == [1, 0]


def test_a_row_that_starts_with_a_number_sign_is_no_heading():
    assert [block.text for block in split_blocks(["#: 1; Idea: Ford"], False)] == [
        "#: 1; Idea: Ford"
    ]
