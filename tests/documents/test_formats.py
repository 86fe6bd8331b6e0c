import pytest

from finance_crew.documents import formats
from finance_crew.documents.formats import (
    read_csv,
    read_file,
    read_html,
    read_markdown,
    read_pdf,
    visible_markdown,
)
from finance_crew.errors import Unreadable
from tests.documents.pdfs import pdf

TEXT = "Nestl\u00e9\u2019s margin is 17% \u2013 about \u20ac15bn."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("suffix", [".txt", ".MD", ".html", ".csv"])
def test_text_is_read_however_it_was_saved(tmp_path, encoding, suffix):
    path = tmp_path / f"note{suffix}"
    path.write_bytes(f"{TEXT}\r\n".encode(encoding))
    assert read_file(path).pages() == [TEXT]


@pytest.mark.parametrize("text", ["\u20ac", "\u20ac5", "a,b\n\u20ac1,\u20ac2", "\u00a35 \u20ac6"])
def test_short_utf_8_is_not_taken_for_another_encoding(tmp_path, text):
    path = tmp_path / "note.txt"
    path.write_bytes(text.encode())
    assert read_file(path).text == text


@pytest.mark.parametrize(
    "saved",
    [
        'Ticker,Thesis\nNKE,"Brand, then China"\nF,Trucks\n',
        "Ticker;Thesis\r\nNKE;Brand, then China\r\n;\r\nF;Trucks",
        "sep=;\nTicker;Thesis;;\nNKE;Brand, then China;;\nF;Trucks;;\n",
        "Ticker\tThesis\nNKE\tBrand, then China\nF\tTrucks\n",
        'My ideas,\n\nTicker,Thesis\nNKE,"Brand,\nthen China"\nF,Trucks\n',
    ],
)
def test_csv_rows_carry_their_column_names(saved):
    [page] = read_csv(saved.encode()).pages()
    assert page.split("\n\n")[-2:] == [
        "Ticker: NKE; Thesis: Brand, then China",
        "Ticker: F; Thesis: Trucks",
    ]


def test_html_keeps_rows_and_page_breaks_and_drops_what_is_not_shown():
    html = b"""<?xml version="1.0" encoding="ascii"?><html><head><title>x</title></head><body>
    <div style="display: none">hidden <b>facts</b></div><script>code()</script>
    <p>Ri<span>sks</span>
    ahead</p><hr style="page-break-after:always"/>
    <table><tr><td><p>Sales</p></td><td>$</td><td>(12</td><td>)</td></tr><tr><td>Tax</table>"""
    assert read_html(html).pages() == ["Risks ahead", "Sales $(12)\nTax"]


def test_pdf_sentences_are_unwrapped_and_headings_stay_apart():
    heading = "Item 7. Management Discussion and Analysis of Financial Condition and Results"
    assert read_pdf(
        pdf("One", f"{heading}\nSales rose as\nprices did.\nBalance Shee t")
    ).pages() == [
        "One",
        f"{heading}\nSales rose as prices did.\nBalance Sheet",
    ]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("scan.pdf", pdf("", "", scanned=True), "scanned"),
        ("stamped.pdf", pdf("Scanned with ScanApp", scanned=True), "scanned"),
        ("cut.pdf", pdf("Some words")[:60], "damaged"),
        ("empty.pdf", b"", "damaged"),
        ("photo.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\x81\x8d", "not text"),
        ("memo.odt", b"PK", "only PDF"),
        ("huge.csv", b'a,"' + b"x" * 200_000, "not valid CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_says_why(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Unreadable, match=reason):
        read_file(tmp_path / name)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CHARACTERS", "MAX_PAGES"])
def test_limits_are_enforced(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(formats, limit, 1)
    (tmp_path / "long.pdf").write_bytes(pdf("One page", "Another"))
    with pytest.raises(Unreadable, match="Split it"):
        read_file(tmp_path / "long.pdf")


def test_a_footnote_mark_does_not_become_a_digit():
    assert read_html("<p>Pro\ufb01t $12\u00b9, tax $3<sup>2</sup></p>".encode()).pages() == [
        "Profit $12\u00b9, tax $3 2"
    ]


@pytest.mark.parametrize(
    ("saved", "lines"),
    [
        ("Orbit,10,buy\nQuarry,20,sell", ["Orbit; 10; buy", "Quarry; 20; sell"]),
        ("2025-01-02,met\n2025-02-03,sold", ["2025-01-02; met", "2025-02-03; sold"]),
        ("Item,2023,2024\nSales,900,950", ["Item: Sales; 2023: 900; 2024: 950"]),
        ("Name,1M,YTD,1Y\nF,1%,2%,3%", ["Name: F; 1M: 1%; YTD: 2%; 1Y: 3%"]),
    ],
)
def test_a_first_row_is_a_header_only_if_it_is_unlike_the_others(saved, lines):
    assert read_csv(saved.encode()).pages() == ["\n\n".join(lines)]


@pytest.mark.parametrize(
    ("saved", "read"),
    [
        ("Costs <!-- ask\n\nSales doubled.", "Costs <!-- ask\n\nSales doubled."),
        ("<!-- ask\n\nSales doubled.", "<!-- ask\n\nSales doubled."),
        ("A <!-- ask\n\nSales doubled.\n\n<!-- later -->", "A <!-- ask\n\nSales doubled."),
        ("<!-- one\n\ntwo -->\nR&amp;D at AT&T was $5&nbsp;million", "R&D at AT&T was $5 million"),
        ("Nike\n====\n\nWorries\n---\nHoka.", "# Nike\n\n## Nike: Worries\n\nHoka."),
        ("```\n# Setup\n```\n## Risks", "```\nSetup\n```\n## Risks"),
        ("Up ![chart](data:image/png;base64,AAAA) 5%", "Up 5%"),
        ("Up.\n\n![][a]\n\n[a]: <data:image/png;base64,AAAA>", "Up."),
    ],
)
def test_markdown_is_read_as_it_is_shown(saved, read):
    assert read_markdown(saved.encode()).pages() == [read]


def test_what_is_left_out_of_markdown_moves_no_line():
    assert visible_markdown("<!-- a\r\nb -->\r\nOne&#10;two").split("\n") == ["", "", "One two"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (pdf("A cover.\n" * 30, "", "", "More.\n" * 50, "7", scanned=True), "pages 2-3, 5 have no"),
        (pdf("Scanned with ScanApp and fetched from the archive in 2026", scanned=True), "page 1"),
        (pdf("Cover", ""), "page 2 has no text"),
    ],
    ids=["scanned", "stamped", "blank"],
)
def test_pages_with_no_text_are_named(content, named):
    assert read_pdf(content).omission.startswith(named)


def test_a_short_page_that_is_no_picture_is_not_named():
    assert read_pdf(pdf("Cover", "Part II")).omission is None
