"""Checking a text, and the library's runs, documents, portfolio and memory."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from finance_crew.documents.knowledge import add_document, remove_document
from finance_crew.errors import UsageError
from tests.web.conftest import PHONE, is_as_narrow_as_its_window, open_source_of

SCRIPT = "<script>document.title = 'ran'</script>"
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def drop(page, name, text):
    page.wait_for_load_state()
    page.evaluate(DROP, [name, text])


def test_a_text_is_marked_claim_by_claim(serve, open_tab):
    page = open_tab(serve(demo=True), "/check", **PHONE)
    drop(page, "note.odt", "x")
    expect(page.get_by_role("alert")).to_contain_text("note.odt cannot be read")
    text = f"Quillwing's capital expenditure was $605 million in FY2025. It is {SCRIPT}."
    page.get_by_label("The text to check").fill(text)
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#answer")).to_contain_text(SCRIPT)
    assert is_as_narrow_as_its_window(page)
    expect(open_source_of(page, page.locator(".supported a.n").first)).to_have_text("605")

    drop(page, "note.md", text.replace("605", "905"))
    expect(page.locator("h1")).to_have_text("Fact check: note.md")
    expect(page.locator(".claims")).to_contain_text("Contradicted")
    assert not Path("knowledge").exists()


def test_the_library_keeps_documents_holdings_runs_and_memory(serve, open_tab, demo_home):
    page = open_tab(serve(), "/library/documents", **PHONE)
    drop(page, "engines.html", f"{SCRIPT}<p>Quillwing leases its engines from one supplier.</p>")
    remove = page.get_by_role("button", name="Remove engines.html")
    expect(remove).to_be_visible()
    expect(page.locator("p.waiting")).to_have_count(0)
    page.get_by_label("Search the documents").fill("engines supplier")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="engines.html, page 1").click()
    expect(page.frame_locator("iframe").locator("[data-cited]").first).to_contain_text("leases")
    page.keyboard.press("Escape")
    remove.click()
    expect(remove).to_have_count(0)
    assert [path.parts[1] for path in Path("knowledge").rglob("*.html")] == [".removed"]
    expect(page.locator("p.waiting")).to_have_count(0)

    page.goto("/library/portfolio")
    drop(page, "broker.csv", "Symbol,Quantity\nQLWG,12\nCash,300\n")
    expect(page.locator("#preview")).to_contain_text("It is cash.")
    expect(page.get_by_text("No portfolio is stored")).to_be_visible()
    assert is_as_narrow_as_its_window(page)
    page.get_by_role("button", name="Make this my portfolio").click()
    page.get_by_label("everything since").fill("2026-01-01")
    page.get_by_role("button", name="What is new?").click()
    expect(page.get_by_role("cell", name="10-K")).to_be_visible()

    page.goto("/library")
    page.get_by_label("Search the runs").fill("nothing%like_it")
    expect(page.locator("#found")).to_contain_text("No question or report")
    page.get_by_label("Search the runs").fill("QUILLWING new")
    expect(page.locator("#found")).to_contain_text("What is new: portfolio")

    page.goto("/library/memory")
    page.get_by_label("A preference").fill(SCRIPT)
    page.keyboard.press("Enter")
    page.get_by_role("button", name=f"Forget: {SCRIPT}").click()
    expect(page.get_by_text("Nothing is remembered")).to_be_visible()


def test_a_document_that_cannot_be_read_is_marked_however_it_came(serve, open_tab):
    Path("knowledge").mkdir()
    Path("knowledge/torn.pdf").write_bytes(b"%PDF-1.7 and no more")
    page = open_tab(serve(), "/library/documents")
    expect(page.get_by_role("listitem").filter(has_text="torn.pdf")).to_contain_text("Not read")


@pytest.mark.parametrize("name", ["../../note.md", "/elsewhere/note.md", r"C:\Users\me\note.md"])
def test_an_upload_stays_inside_the_folder(name):
    (folder := Path("a/knowledge")).mkdir(parents=True)
    add_document(folder, name, b"Words.")
    assert list(Path().rglob("note.md")) == [folder / "note.md"]


@pytest.mark.parametrize(
    "name", ["note.md", "link.md", ".env", "..", "/", "a.exe", "a\0.md", "x" * 300 + ".md"]
)
def test_an_upload_replaces_nothing_and_is_a_document(name):
    (folder := Path("knowledge")).mkdir()
    (folder / "note.md").write_text("Mine.")
    (folder / "link.md").symlink_to("../outside.md")
    with pytest.raises(UsageError):
        add_document(folder, name, b"Words.")
    assert (folder / "note.md").read_text() == "Mine."
    assert sorted(path.name for path in folder.iterdir()) == ["link.md", "note.md"]
    assert not Path("outside.md").exists()


@pytest.mark.parametrize("name", ["../shared/note.md", "linked/note.md"])
def test_nothing_outside_the_folder_is_removed(name):
    (folder := Path("knowledge")).mkdir()
    (outside := Path("shared")).mkdir()
    (outside / "note.md").write_text("Ours.")
    (folder / "linked").symlink_to(outside.absolute())
    with pytest.raises(UsageError):
        remove_document(folder, name)
    assert (outside / "note.md").exists()


def test_a_found_row_is_shown_without_its_leader_dots(serve, open_tab):
    Path("knowledge").mkdir()
    Path("knowledge/results.txt").write_text(f"Total revenue{'.' * 60} 4,795.5")
    page = open_tab(serve(), "/library/documents")
    page.get_by_label("Search the documents").fill("total revenue")
    page.keyboard.press("Enter")
    expect(page.locator(".hit blockquote")).to_have_text("Total revenue … 4,795.5")
