import os
from pathlib import Path

import pytest

from tests.documents.office_files import saved, workbook
from tests.documents.pdfs import pdf

pytestmark = pytest.mark.usefixtures("embedding_model")


@pytest.fixture(autouse=True)
def folder(home):
    (folder := Path("knowledge", "Old notes")).mkdir(parents=True)
    (folder / "R\u00e9sum\u00e9 (final).PDF").write_bytes(pdf("Cover", "Lithium prices will fall."))
    (folder.parent / "ideas.csv").write_text("Ticker;Idea\nALB;lithium miner\n")
    return folder.parent


def test_hits_name_the_file_and_page(cli):
    outcome = cli("search", "lithium prices", "--json", "--top", 1)
    [hit] = outcome.json["hits"]
    assert (outcome.code, hit["document"], hit["page"]) == (0, "R\u00e9sum\u00e9 (final).PDF", 2)
    assert hit["text"] == "Lithium prices will fall."
    again = cli("search", "lithium miner")
    assert again.out.startswith("1. ideas.csv, page 1\n   Ticker: ALB; Idea: lithium miner")
    assert again.err == ""


@pytest.mark.parametrize("name", ["ideas.csv", "IDEAS", "knowledge/ideas.csv", "idea"])
def test_one_document(cli, name):
    hits = cli("search", "lithium", "--document", name, "--json").json["hits"]
    assert [hit["document"] for hit in hits] == ["ideas.csv"]


def test_unreadable_files_are_named_and_skipped(cli, folder):
    (folder / "scan.pdf").write_bytes(pdf("", scanned=True))
    (folder / "gone.txt").symlink_to("nowhere")
    (folder / "loop").symlink_to(folder.resolve())
    for litter in ("._ideas.csv", "~$memo.docx", "logo.png"):
        (folder / litter).write_bytes(b"\0\1")
    for _ in range(2):
        outcome = cli("search", "lithium", "--json")
        assert (outcome.code, len(outcome.json["hits"])) == (0, 2)
        assert [entry["document"] for entry in outcome.json["skipped"]] == ["gone.txt", "scan.pdf"]
        assert "scan.pdf was skipped: it has no text, so it is probably scanned" in outcome.err
    assert cli("search", "lithium", "--document", "scan.pdf").code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" ?"], "Give words"),
        (["word " * 500], "Shorten it"),
        (["lithium", "--document", "idaes.csv"], 'Did you mean "ideas.csv"?'),
        (["lithium", "--document", "~$ideas.xlsx"], "lock file"),
        (["lithium", "--top", "0"], "--top"),
    ],
)
def test_wrong_usage(cli, arguments, message):
    outcome = cli("search", *arguments)
    assert outcome.code == 2
    assert message in outcome.err


def test_a_missing_folder_is_named(cli):
    os.environ["FINANCE_CREW_KNOWLEDGE"] = "elsewhere"
    outcome = cli("search", "lithium")
    assert outcome.code == 2
    assert "elsewhere is not a folder" in outcome.err


def test_pages_with_no_text_are_named_at_every_search(cli, folder):
    (folder / "mixed.pdf").write_bytes(pdf("Lithium review", "", ""))
    cli("search", "lithium")
    outcome = cli("search", "lithium", "--json")
    assert "mixed.pdf was read in part: pages 2-3 have no text" in outcome.err
    assert [entry["document"] for entry in outcome.json["incomplete"]] == ["mixed.pdf"]


def test_a_cell_is_found_by_its_labels(cli, folder):
    rows = [["", "FY2024", "FY2025"], ["Sales", 8, 9], ["Churn", (0.125, "0.0%"), (0.1, "0.0%")]]
    (folder / "Q3 earnings.xlsx").write_bytes(saved(workbook(Cover=[["Draft"]], Model=rows)))
    hit = cli("search", "churn", "--json").json["hits"][0]
    assert (hit["page"], hit["text"]) == (2, "Model ... Churn; FY2024: 12.5%; FY2025: 10.0%")
