import pytest

from finance_crew.documents import formats
from finance_crew.documents.formats import Unreadable, read_csv, read_file, read_html, read_pdf
from tests.documents.pdfs import pdf

TEXT = "Nestl\u00e9\u2019s margin is 17% \u2013 about \u20ac15bn."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("suffix", [".txt", ".MD", ".html", ".csv"])
def test_text_is_read_however_it_was_saved(tmp_path, encoding, suffix):
    path = tmp_path / f"note{suffix}"
    path.write_bytes(f"{TEXT}\r\n".encode(encoding))
    assert read_file(path) == [TEXT]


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
    [page] = read_csv(saved.encode())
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
    assert read_html(html) == ["Risks ahead", "Sales $(12)\nTax"]


def test_pdf_sentences_are_unwrapped_and_headings_stay_apart():
    heading = "Item 7. Management Discussion and Analysis of Financial Condition and Results"
    assert read_pdf(pdf("One", f"{heading}\nSales rose as\nprices did.\nBalance Shee t")) == [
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
        ("memo.docx", b"PK", "only PDF"),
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
    assert read_html("<p>Pro\ufb01t $12\u00b9, tax $3<sup>2</sup></p>".encode()) == [
        "Profit $12\u00b9, tax $3 2"
    ]
