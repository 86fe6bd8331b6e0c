"""From a number to its formula, and on to its place in the document, in a real browser."""

from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect

from finance_crew.evidence import Passage
from finance_crew.finance.figures import Source
from finance_crew.web.source import address_of
from tests.reports.samples import figure
from tests.support.servers import Server
from tests.tables.printed import INCOME, as_pdf
from tests.web.conftest import PHONE, ask, is_as_narrow_as_its_window


def test_two_clicks_lead_from_a_ratio_to_a_cell_of_the_filing(serve, open_tab):
    page = open_tab(serve(demo=True), viewport={"width": 1280, "height": 600})
    ask(page, "What was Quillwing's free cash flow?")
    number = page.locator("#answer a.n").first
    number.press("Enter")
    formula = page.get_by_role("dialog")
    expect(formula).to_contain_text("$148M \N{MINUS SIGN} $605M")
    formula.get_by_role("link", name="Show it in the document").last.press("Enter")

    pane = page.get_by_role("complementary")
    cell = pane.frame_locator("iframe").locator("[data-cited]")
    expect(cell).to_have_text("605")
    expect(cell).to_be_in_viewport()
    expect(pane).to_contain_text("Year ended December 31, 2025")
    expect(number).to_be_in_viewport()
    navigation = page.get_by_role("navigation", name="Workspace")
    assert navigation.evaluate("nav => nav.scrollWidth <= nav.clientWidth")
    own_page = pane.get_by_role("link", name="Open in a tab").get_attribute("href")

    page.keyboard.press("Escape")
    expect(pane).to_be_hidden()
    expect(formula).to_be_visible()
    page.keyboard.press("Escape")
    expect(number).to_be_focused()

    page.set_viewport_size(PHONE["viewport"])
    page.goto(own_page)
    expect(page.frame_locator("iframe").locator("[data-cited]")).to_be_in_viewport()
    assert is_as_narrow_as_its_window(page)


def test_a_document_that_is_not_at_hand_is_said_to_be_so(demo_home, serve, open_tab):
    page = open_tab(serve())
    ask(page, "What was Fizzwick's revenue?")
    page.locator("#answer a.n").first.click()
    page.get_by_role("link", name="Show it in the document").click()
    pane = page.get_by_role("complementary")
    expect(pane).to_contain_text("The document is not at hand")
    expect(pane).to_contain_text("The filing for 2025-12-31 is not stored")
    expect(pane.get_by_role("link", name="Give the SEC a contact")).to_be_visible()
    assert page.goto("/source?cited=e30").status == 400


def test_a_pdf_shows_its_page_and_a_hostile_document_stays_text(serve, open_tab):
    Path("knowledge").mkdir()
    report, note = Path("knowledge/report.pdf").absolute(), Path("knowledge/note.html").absolute()
    report.write_bytes(as_pdf(INCOME))
    source = Source(report.name, f"{report.as_uri()}#page=1", page=1, tag="Net sales | 2024")
    page = open_tab(serve(), address_of(replace(figure(11e9), source=source)), **PHONE)
    expect(page.locator(".sheet mark")).to_be_in_viewport()
    assert page.get_by_alt_text("Page 1 of").evaluate("image => image.naturalWidth") > 1000

    with Server(lambda request: "") as other:
        note.write_text(f"""<meta http-equiv="refresh" content="0;{other.url}">
            <link rel="stylesheet" href="{other.url}"><base href="{other.url}">
            <script>top.attacked = 1</script><img src="{other.url}" onerror="top.attacked = 1">
            <form action="/runs" method="post"><button>Go</button></form><iframe src="/"></iframe>
            <p data-cited onclick="top.attacked = 1">Not this. "></iframe></p>
            <p>Margins <a href="javascript:top.attacked=1">fell sharply</a> &lt;b&gt;in May.""")
        passage = Passage.of("Margins fell sharply <b>in May.", "", note.as_uri(), "<i>Note</i>")
        page.goto(address_of(passage))
        document = page.frame_locator("iframe.document")
        marks = document.locator("[data-cited]")
        expect(marks).to_have_text(["Margins", "fell sharply", "<b>in May"])
        marks.nth(1).click()
        document.get_by_text("Not this").click()
        expect(document.locator("script, img, form, iframe, a, link, base")).to_have_count(0)
        expect(page.locator("iframe.document")).to_have_attribute("sandbox", "allow-same-origin")
        expect(page.locator(".whence")).to_contain_text("<i>Note</i>")
        assert page.locator("html").evaluate("() => window.attacked") is None
        assert other.requests == []
