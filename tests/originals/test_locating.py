"""Finding a figure's cell and a passage's words in their documents."""

import io
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import lxml.html
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from finance_crew.errors import Unavailable
from finance_crew.evidence import Passage
from finance_crew.finance.figures import Source
from finance_crew.finance.periods import Period, Timeframe
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.insiders import Insiders
from finance_crew.market.market import Market
from finance_crew.originals.locating import Originals, has_original
from finance_crew.originals.matching import find_words
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import filing_key
from tests.documents.office_files import saved, workbook
from tests.documents.pdfs import pdf
from tests.reports.samples import figure
from tests.tables.printed import INCOME, as_html, as_pdf, tables


def marks(original):
    marked = lxml.html.fromstring(original.shown).xpath("//*[@data-cited]")
    return [mark.text_content().strip("$ \xa0") for mark in marked]


def reported(market, company, metric, period):
    company, period = market.companies.resolve(company), Period.parse(period)
    return market.results(company, [metric], Timeframe(period.kind, period))[0]


@pytest.fixture
def filed(market, home):
    return Originals(Settings(home, home), market)


@pytest.fixture
def document(home):
    """Writes a file into the knowledge folder, and returns its address and a way to open it."""
    (folder := Path("knowledge").absolute()).mkdir()
    settings = Settings(home, home, folder, offline=True)

    def write(name, data):
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return (folder / name).as_uri(), Originals(settings, Market(settings))

    return write


@pytest.mark.parametrize(
    ("company", "metric", "period", "printed", "place"),
    [
        ("AAPL", "revenue", "FY2025", "416,161", "Total net sales Years ended September 27, 2025"),
        ("AAPL", "net_income", "2025Q3", "23,434", "Net income Three Months Ended June 28, 2025"),
        ("AAPL", "capex", "FY2024", "9,447", "Payments for acquisition of property"),
        ("NVDA", "shares_outstanding", "FY2026", "24.3", ""),
    ],
)
def test_a_company_fact_is_marked_where_its_report_prints_it(
    market, filed, company, metric, period, printed, place
):
    original = filed.of(reported(market, company, metric, period))
    assert marks(original) == [printed]
    assert " ".join(original.place).startswith(place)
    assert original.caveat is None


def test_a_value_that_the_filing_does_not_print_marks_nothing(market, filed):
    revenue = reported(market, "AAPL", "revenue", "FY2025")
    original = filed.of(replace(revenue, value=revenue.value + 1))
    assert marks(original) == []
    assert "Nothing is marked" in original.caveat


def test_another_report_stands_in_only_with_a_caveat(market, filed):
    original = filed.of(reported(market, "NKE", "revenue", "FY2025"))
    assert marks(original) == ["46,309"]
    assert "The cited report is not at hand" in original.caveat
    assert original.stand_in.filed.year == 2025
    with pytest.raises(Unavailable, match="not stored"):
        filed.of(reported(market, "NKE", "revenue", "FY2015"))


def test_a_providers_number_opens_the_same_amount_in_the_filing(market, filed):
    source = Source("FMP", "https://fmp.example/income", date(2025, 10, 31), tag="revenue")
    given = replace(reported(market, "AAPL", "revenue", "FY2025"), source=source)
    original = filed.of(given)
    assert marks(original) == ["416,161"]
    assert original.caveat.startswith("FMP supplies this number as data")
    with pytest.raises(Unavailable, match="No report at hand"):
        filed.of(replace(given, value=Decimal(416 * 10**9)))
    assert not has_original(replace(given, source=replace(source, filed=None)))


def test_a_report_that_is_not_stored_is_fetched(sec):
    settings = Settings.load()
    revenue = reported(Market(settings), "AAPL", "revenue", "FY2025")
    Cache(settings.home).remove(filing_key(320193, "2025-09-27"))
    sec.requests.clear()
    assert marks(Originals(settings, Market(settings)).of(revenue)) == ["416,161"]
    assert sec.paths()[-1].endswith("aapl-20250927.htm")


def test_a_report_from_before_inline_xbrl_is_searched_by_amount(demo_home):
    settings = Settings.load(offline=True)
    revenue = reported(Market(settings), "FZWK", "revenue", "FY2023")
    table = f"(In millions)\n| 2023 | 2022\nRevenue | {revenue.value // 10**6} | 300"
    Cache(demo_home).store(filing_key(9900005, "2023-12-31"), f"<p>{as_html(table)}".encode())
    original = Originals(settings, Market(settings)).of(revenue)
    assert original.place == ("Revenue", "2023")
    assert "by its amount alone" in original.caveat


def test_imported_releases_and_forms_4_open_at_their_cells(shared, home):
    importer = Importer(Cache(home), CompanyIndex(home))
    for name in ("releases/AAPL_2025-12-27_ex99-1.htm.gz", "form4/AAPL_2024-10-01_Cook.xml.gz"):
        importer.load(shared / "sec-more" / name)
    market = Market(settings := Settings.load(offline=True))
    originals, apple = Originals(settings, market), market.companies.resolve("AAPL")
    sales = market.releases(apple).latest().figure("AAPL", "revenue", "2026Q1")
    original = originals.of(sales)
    assert (marks(original), original.caveat) == (["143,756"], None)

    trades = Insiders(apple, market.sec, None).trades().trades
    sale = next(trade for trade in trades if trade.kind == "sale")
    assert marks(originals.of(sale.shares)) == [f"{sale.shares.value:,f}"]
    assert marks(originals.of(sale.price)) == [f"{sale.price.value:,f}"]


def test_a_table_on_a_slide_is_set_out_from_its_words(document):
    words = "In millions Q1-2025 Q2-2025 Q3-2025 Sales 10 20 30 Costs 7 20 9"
    url, originals = document("deck.html", f'<img src="slide.jpg"><div>{words}</div>')
    source = Source("deck.html", f"{url}#page=1", tag="Costs | Q2-2025", page=1)
    original = originals.of(replace(figure(20e6), source=source))
    assert (marks(original), original.place) == (["20"], ("Costs", "Q2-2025"))
    assert original.caveat.startswith("This page is a picture")


def test_a_passage_is_marked_in_its_filing_and_a_span_within_it(market, filed):
    url = reported(market, "AAPL", "revenue", "FY2025").source.url
    words = "The Company's fiscal year is the 52- or 53-week period that ends on the last Saturday"
    passage = Passage.of(words, "", f"{url}#:~:text=fiscal", None)
    assert "".join(marks(filed.of(passage))) == words.replace("'", "\u2019")
    assert marks(filed.of(replace(passage, span="the last Saturday"))) == ["the last Saturday"]


def cell_of(form, row, column, url):
    [table] = tables(INCOME, form)
    cell = next(c for c in table.cells if (c.row.label, c.position) == (row, column))
    return cell.figure("ACME", "cell", Source("report", url))


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_pdfs_box_holds_the_very_cell_among_equal_amounts(document, rotation):
    with pypdfium2.PdfDocument(as_pdf(INCOME)) as file:
        file[0].set_rotation(rotation)
        file.save(data := io.BytesIO())
    url, originals = document("my report.pdf", data.getvalue())
    shown = [originals.of(cell_of("pdf", "Restructuring", n, url)).shown for n in (1, 3)]
    assert shown[0].boxes != shown[1].boxes
    for picture in shown:
        [box], (width, height) = picture.boxes, picture.size
        sides = (box.left, box.top), (box.left + box.width, box.top + box.height)
        pixels = [
            round(side * size / 100)
            for xy in sides
            for side, size in zip(xy, picture.size, strict=True)
        ]
        assert Image.open(io.BytesIO(picture.png)).convert("L").crop(pixels).getextrema()[0] < 99
        page = pypdfium2.PdfDocument(data.getvalue())[0]
        to_page = pypdfium2.PdfPosConv(page, (0, 0, width, height, 0)).to_page
        xs, ys = map(sorted, zip(to_page(*pixels[:2]), to_page(*pixels[2:]), strict=True))
        assert page.get_textpage().get_text_bounded(xs[0], ys[0], xs[1], ys[1]).strip() == "(950)"


def test_a_sentence_is_boxed_on_its_page_of_a_pdf(document):
    url, originals = document("10k.pdf", pdf("Cover", "Sales rose.\nMargins fell on markdowns."))
    passage = Passage.of("Margins fell on markdowns.", "", f"{url}#page=2", None)
    picture = originals.of(passage).shown
    assert (picture.page, picture.pages, len(picture.boxes)) == (2, 2, 1)
    assert originals.of(passage, page=1).shown.boxes == []
    with pytest.raises(Unavailable, match="no page 3"):
        originals.of(passage, page=3)


def test_a_cell_is_marked_in_html_and_in_a_workbook(document):
    url, originals = document("report.html", as_html(INCOME))
    original = originals.of(cell_of("html", "Restructuring", 3, url))
    row = lxml.html.fromstring(original.shown).xpath("//*[@data-cited-row]/td")
    assert [cell.get("data-cited") for cell in row] == [None, None, None, None, "amount"]

    sheets = workbook(Notes=[["Nothing"]], Sales=[["", "FY2025"], ["Shoes", 7], ["Hats", 7]])
    url, originals = document("sales.xlsx", saved(sheets))
    source = Source("sales.xlsx", f"{url}#page=2", tag="Hats | FY2025", page=2)
    original = originals.of(replace(figure(7), source=source))
    assert (original.place, original.caveat) == (("Hats", "FY2025"), None)


def test_no_file_outside_the_knowledge_folder_is_opened(document):
    url, originals = document("note.md", "A note.")
    (secret := Path("secret.md").absolute()).write_text("The secret words.")
    for outside in (secret.as_uri(), url.replace("note.md", "../secret.md")):
        with pytest.raises(Unavailable, match="not in the knowledge folder"):
            originals.of(Passage.of("The secret words.", "", outside, None))


WORDS = st.lists(st.text("abcdé12", min_size=1, max_size=6), min_size=1, max_size=30)


@given(WORDS, WORDS, st.sampled_from([" ", "\n  ", "-", "\u2019 "]))
def test_words_are_found_whatever_stands_between_them(before, words, gap):
    text = f"{' '.join(before)} X{gap.join(words)}Y and more"
    [(start, end)], is_whole = find_words(text, f"X{' '.join(words)}Y")
    assert (text[start:end], is_whole) == (f"X{gap.join(words)}Y", True)


def test_a_passage_in_pieces_is_marked_where_they_stand_together():
    text = (
        f"Total revenue 12,345. {'Other words. ' * 900} In millions of euros. Total revenue 12,345"
    )
    found = find_words(text, "In millions of euros ... Total revenue 12,345")
    assert found.ranges[-1][1] == len(text)
    assert find_words(text, "Words that are nowhere in it. Other words.") is None
