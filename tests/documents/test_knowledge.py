import json
import os
import sqlite3
import subprocess
import sys
from dataclasses import replace

import chromadb
import pytest

from finance_crew.documents import index
from finance_crew.documents.knowledge import has_relevant, preferences, search_knowledge
from finance_crew.errors import FinanceCrewError, SourceFailure
from finance_crew.settings import Settings, packaged_folder
from tests.documents.pdfs import annual_report, pdf

pytestmark = pytest.mark.usefixtures("embedding_model")


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "style.md").write_text("# Style\n\nI never buy cigarette makers.\n")
    (folder / "ford.txt").write_text("Ford depends on pickup trucks for its profit.")
    return folder


@pytest.fixture
def settings(home, folder):
    return Settings(home, home, knowledge=folder, offline=True)


def found(settings, query, **options):
    return [(hit.document, hit.page) for hit in search_knowledge(settings, query, **options).hits]


def stored_vectors(home):
    client = chromadb.PersistentClient(next(home.glob("documents/*/chroma")))
    try:
        return client.get_collection("passages").count()
    finally:
        client.close()


def test_only_what_changed_is_indexed_or_embedded_again(settings, folder):
    def work():
        results = search_knowledge(settings, "trucks")
        return results.indexed, results.embedded

    assert work() == (2, 2)
    assert work() == (0, 0)
    os.utime(folder / "ford.txt", (1, 1))
    assert work() == (0, 0)
    with (folder / "style.md").open("a") as note:
        note.write("\n# Horizon\n\nTen years.\n")
    assert work() == (1, 1)


def test_deleted_files_and_sentences_disappear(settings, folder, home):
    assert found(settings, "pickup trucks")[0] == ("ford.txt", 1)
    (folder / "ford.txt").unlink()
    (folder / "style.md").write_text("I like railways.")
    assert found(settings, "pickup cigarette") == []
    assert stored_vectors(home) == 1


def test_a_note_is_found_in_other_words(settings):
    assert found(settings, "tobacco companies")[0] == ("style.md", 1)


def test_company_period_and_statement_lead_to_the_page(settings, folder):
    for name, company, year in (("a", "Orbit", 2022), ("b", "Orbit", 2023), ("c", "Quarry", 2023)):
        (folder / f"{name}.pdf").write_bytes(annual_report(f"{company} Corp", year))
    assert found(settings, "What were Orbit's FY2022 total assets?")[0] == ("a.pdf", 5)
    assert found(settings, "Why did Orbit's gross margin fall?")[0] == ("b.pdf", 3)
    hits = found(settings, "What was Quarry's inventory turnover in 2023?", top=3)
    assert sorted(hits) == [("c.pdf", 3), ("c.pdf", 4), ("c.pdf", 5)]
    assert not has_relevant(settings, "What were Nike's total assets?")
    (folder / "idea.txt").write_text("Quarry looks cheap to me.")
    hits = search_knowledge(settings, "Quarry", top=20).hits
    assert {hit.document for hit in hits if hit.relevant} == {"c.pdf", "idea.txt"}


def test_a_long_document_is_embedded_only_where_a_search_leads(settings, folder):
    search_knowledge(settings, "trucks")
    lines = (f"Paragraph {n} is about the weather, at some length. " * 6 for n in range(200))
    (folder / "book.txt").write_text("\n\n".join([*lines, "Cobalt is scarce."]))
    results = search_knowledge(settings, "cobalt")
    assert "Cobalt is scarce." in results.hits[0].text
    assert 0 < results.embedded <= 2
    assert search_knowledge(settings, "cobalt").embedded == 0


def test_without_the_model_keywords_serve_and_notes_are_embedded_later(settings, monkeypatch):
    def missing(download):
        raise SourceFailure("The embedding model is not downloaded yet")

    with monkeypatch.context() as patch:
        patch.setattr(index, "load_embedder", missing)
        results = search_knowledge(settings, "truck")
    assert [hit.document for hit in results.hits] == ["ford.txt"]
    assert "keywords alone" in results.notice
    assert found(settings, "tobacco companies")[0] == ("style.md", 1)


def test_relevance(settings):
    assert has_relevant(settings, "How profitable is Ford?")
    assert not has_relevant(settings, "What was Apple's revenue in 2024?")
    assert not has_relevant(settings, "What is it? \udcff")
    assert not has_relevant(replace(settings, knowledge=None), "How profitable is Ford?")


def test_the_shipped_note_says_nothing_until_it_is_edited(settings, folder):
    shipped = replace(settings, knowledge=packaged_folder("knowledge"))
    assert found(shipped, "investor preferences on tobacco and free cash flow") == []
    assert preferences(shipped) == []
    note = (shipped.knowledge / "preferences.md").read_text()
    (folder / "preferences.md").write_text(f"{note}\n- I want dividends.\n- No airlines.\n")
    assert preferences(settings) == ["I want dividends.", "No airlines."]


def test_two_folders_keep_their_own_indexes(settings, tmp_path):
    search_knowledge(settings, "trucks")
    (tmp_path / "other").mkdir()
    assert found(replace(settings, knowledge=tmp_path / "other"), "trucks") == []
    assert search_knowledge(settings, "trucks").indexed == 0


def test_an_index_from_a_newer_version_is_refused(settings, home):
    search_knowledge(settings, "trucks")
    database = sqlite3.connect(next(home.glob("documents/*/text.db")))
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(FinanceCrewError, match="newer Finance Crew"):
        search_knowledge(settings, "trucks")


def test_two_processes_share_the_index(settings, folder, home):
    for number in range(12):
        (folder / f"{number}.txt").write_text(f"Idea number {number} is about shipping.")
    command = [sys.executable, "-m", "finance_crew", "search", "trucks", "--json", "--offline"]
    environment = os.environ | {"FINANCE_CREW_KNOWLEDGE": str(folder)}
    both = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    one, other = (json.loads(process.communicate()[0]) for process in both)
    assert one["hits"] == other["hits"]
    assert one["hits"][0]["document"] == "ford.txt"
    assert one["embedded"] + other["embedded"] == stored_vectors(home) == 14


def test_a_paragraph_is_known_by_the_headings_above_it(settings, folder):
    note = "# Nike\n\nBought.\n\n## Worries\n\nHoka.\n\n# Visa\n\n## Worries\n\nFees.\n"
    (folder / "ideas.md").write_text(note)
    assert search_knowledge(settings, "Nike worries").hits[0].text == "Nike: Worries ... Hoka."


def test_each_matching_row_of_a_spreadsheet_is_a_hit(settings, folder):
    (folder / "ideas.csv").write_text("Name,Trade\nDelta,airline\nVisa,cards\nUnited,airline\n")
    hits = search_knowledge(settings, "airlines", document="ideas.csv").hits
    assert {hit.text for hit in hits} == {f"Name: {n}; Trade: airline" for n in ("Delta", "United")}


def test_an_index_of_the_first_format_opens_and_its_files_are_read_again(settings, folder, home):
    search_knowledge(settings, "trucks")
    database = sqlite3.connect(next(home.glob("documents/*/text.db")))
    database.executescript(
        """
        ALTER TABLE documents DROP COLUMN omission;
        DELETE FROM blocks WHERE document = 'ford.txt';
        UPDATE documents SET problem = 'it was misread' WHERE name = 'ford.txt';
        PRAGMA user_version = 1
        """
    )
    database.close()
    results = search_knowledge(settings, "trucks")
    assert results.hits[0].document == "ford.txt"
    assert results.skipped == {}
    assert results.embedded == 0


def test_a_run_that_searches_the_documents_notes_pages_with_no_text(settings, folder):
    from finance_crew.market.market import Market
    from finance_crew.tools.reading import SearchDocuments
    from finance_crew.tools.tool import ToolContext

    (folder / "review.pdf").write_bytes(pdf("Trucks", ""))
    context = ToolContext(settings, Market(settings))
    SearchDocuments(tool_context=context).run(query="trucks")
    [note] = context.ledger.notes
    assert note.text.startswith("Your document review.pdf was read in part: page 2 has no text")
