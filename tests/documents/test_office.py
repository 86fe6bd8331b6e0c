import csv
import io
import random
import subprocess
from contextlib import suppress
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
import xlsxwriter
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from finance_crew.documents import office
from finance_crew.documents.formats import read_file, read_stream
from finance_crew.documents.office import COMPOUND_FILE, displayed
from finance_crew.errors import Unreadable
from tests.documents.office_files import saved, slides, word, workbook

TABLE = [["", "FY2023", "FY2024"], ["Revenue", "$90M", "$95M"]]
ROW = "Revenue; FY2023: $90M; FY2024: $95M"
FORMATS = [
    *("General", "0", "0.00", "#,##0", "0.0%", "0%", '0.0"x"', "0.0\\x", "#,##0.00##"),
    *('"$"#,##0.00', "#,##0_);[Red](#,##0)", '#,##0.0,,"M"', '#,##0,"K"', "[$€-407]#,##0.00"),
    *('_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "+0.0%;-0.0%", '0"E"'),
]


def read(file):
    return read_stream(io.BytesIO(saved(file)))


def lines(file):
    return [line for page in read(file).pages() for line in page.splitlines() if line]


def test_a_word_table_stays_in_its_place():
    memo = word("# Orbit", "Before.", TABLE, "After.")
    assert lines(memo) == ["# Orbit", "Before.", ROW, "After."]


def test_word_headers_footers_and_footnotes_are_read():
    memo = word("Sales were $12", "Next.")
    memo.sections[0].header.paragraphs[0].text = "Draft"
    memo.sections[0].footer.paragraphs[0].text = "Private"
    memo.paragraphs[0].add_run("1").font.superscript = True
    mark = f'<w:r {nsdecls("w")}><w:footnoteReference w:id="2"/></w:r>'
    memo.paragraphs[0]._p.append(parse_xml(mark))
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>Unaudited.</w:t></w:r></w:p></w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), "application/xml", notes, memo.part.package)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes"
    memo.part.relate_to(part, kind)
    assert lines(memo) == ["Draft", "Sales were $12 1", "Footnote: Unaudited.", "Next.", "Private"]


def test_tracked_changes_are_read_as_accepted():
    memo = word("Target: ")
    for tag, text in (("del", "<w:delText>$80</w:delText>"), ("ins", "<w:t>$95</w:t>")):
        change = f"<w:{tag} {nsdecls('w')}><w:r>{text}</w:r></w:{tag}>"
        memo.paragraphs[0]._p.append(parse_xml(change))
    assert lines(memo) == ["Target: $95"]


def test_a_merged_word_cell_keeps_the_columns_in_line():
    memo = word([["Item", "Note", "FY2024"], ["Revenue", "", "$95M"]])
    memo.tables[0].cell(1, 0).merge(memo.tables[0].cell(1, 1))
    assert lines(memo) == ["Item: Revenue; FY2024: $95M"]


def test_each_slide_is_a_page_with_its_notes():
    deck = read(slides(("Orbit", TABLE, "Mention copper."), ("", [], "")))
    assert deck.pages() == [f"# Orbit\n\n{ROW}\n\nNote: Mention copper.", ""]
    assert deck.omission.startswith("page 2 has no text")


def test_cells_are_read_as_displayed_with_their_labels():
    model = workbook(
        Model=[
            ["Orbit, in millions"],
            [None, "Actual", "Estimate"],
            [None, 2024, 2025],
            [],
            ["Revenue", (1234.5, "#,##0"), (-20, "#,##0;(#,##0)")],
            [],
            ["Margin", (0.125, "0.0%"), (0.13, "0.0%")],
            [],
            ["WACC", (0.09, "0%")],
            [],
            ["Peer", "P/E", "Yield"],
            ["Quarry", (14.26, '0.0"x"'), (0.02, "0%")],
        ]
    )
    assert [line for line in lines(model) if line != "Actual 2024; Estimate 2025"] == [
        "# Model",
        "Orbit, in millions",
        "Revenue; Actual 2024: 1,235; Estimate 2025: (20)",
        "Margin; Actual 2024: 12.5%; Estimate 2025: 13.0%",
        "WACC; 9%",
        "Peer: Quarry; P/E: 14.3x; Yield: 2%",
    ]


def test_each_part_of_a_long_row_has_its_label():
    model = workbook(Model=[["", *(f"FY{2000 + n}" for n in range(60))], ["Capex", *[1.5] * 60]])
    parts = lines(model)[1:]
    assert len(parts) > 1
    assert all(part.startswith("Capex; FY") for part in parts)


def test_numbers_are_displayed_as_libreoffice_displays_them(program, tmp_path):
    chance = random.Random(1)
    values = [0, 0.125, 2.5, *(round(chance.uniform(-9, 9), 3) * 10**n for n in range(10))]
    cells = [(value, style) for style in FORMATS for value in values]
    workbook(Sheet=[["x", cell] for cell in cells]).save(tmp_path / "cells.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true"
    command = [program("soffice", "libreoffice"), profile, "--headless", "--convert-to", as_shown]
    subprocess.run([*command, "cells.xlsx"], cwd=tmp_path, check=True, capture_output=True)
    shown = csv.reader((tmp_path / "cells.csv").read_text("utf-8").splitlines())
    ours = [(cell, displayed(*cell).replace(" ", "")) for cell in cells]
    assert ours == [(cell, row[1].replace(" ", "")) for cell, row in zip(cells, shown, strict=True)]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (date(2024, 9, 28), "m/d/yy", "2024-09-28"),
        (date(2024, 9, 28), "mmm\\-yy", "Sep-2024"),
        (date(2024, 9, 28), '"FY"yyyy', "FY2024"),
        (1500, '[>999]0.0,"K";0', "1500"),
        (0.5, "# ?/?", "0.5"),
        (12, ";;;", "12"),
    ],
)
def test_dates_are_unambiguous_and_rare_formats_give_the_plain_value(value, style, shown):
    assert displayed(value, style) == shown


def test_a_formula_with_no_stored_result_is_named():
    model = read(workbook(Model=[["Sales", 5], ["Double", "=B1*2"]]))
    assert "Double; (no stored result)" in model.pages()[0]
    assert "formulas in Model!B2." in model.omission


@pytest.mark.parametrize(("result", "shown"), [(10, "10"), (0, "(no stored result)")])
def test_a_stored_result_is_read_unless_it_is_a_placeholder(result, shown):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        book.add_worksheet("Model").write_formula("A1", "=5*2", None, result)
    assert read_stream(io.BytesIO(stream.getvalue())).pages() == [f"# Model\n\n{shown}"]


def zipped(name, content):
    with ZipFile(stream := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        *((f"old.{kind}", lambda: COMPOUND_FILE, "old format") for kind in ("doc", "xls", "ppt")),
        ("locked.xlsx", lambda: COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("cut.docx", lambda: saved(word("Words"))[:2000], "damaged"),
        ("empty.pptx", lambda: b"", "damaged"),
        ("broken.xlsx", lambda: zipped("xl/workbook.xml", "<"), "damaged"),
        ("blank.docx", lambda: saved(word()), "no text"),
        ("~$memo.docx", lambda: b"\x05Owner", "lock file"),
        ("bomb.docx", lambda: zipped("word/document.xml", bytes(office.MAX_XML + 1)), "unpacks"),
    ],
)
def test_an_unreadable_office_file_says_why(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content())
    with pytest.raises(Unreadable, match=reason):
        read_file(tmp_path / name)


def test_a_sheet_that_spans_too_many_cells_is_refused(monkeypatch):
    monkeypatch.setattr(office, "MAX_CELLS", 1000)
    model = workbook(Model=[["Sales", 5]])
    model["Model"]["XFD9"] = 1
    with pytest.raises(Unreadable, match="Split it"):
        read(model)


def test_a_changed_byte_gives_the_same_text_or_a_refusal():
    whole, chance = saved(workbook(Model=TABLE)), random.Random(1)
    for _ in range(100):
        changed = bytearray(whole)
        changed[chance.randrange(4, len(whole))] ^= 0xFF
        with suppress(Unreadable):
            assert read_stream(io.BytesIO(changed)).pages() == [f"# Model\n\n{ROW}"]


def test_a_text_box_is_read_once_though_word_keeps_two_copies():
    memo = word("Before.")
    box = "<w:txbxContent><w:p><w:r><w:t>Target: $95</w:t></w:r></w:p></w:txbxContent>"
    copies = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    mc = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    run = f"<w:r {nsdecls('w')} {mc}><mc:AlternateContent>{copies}</mc:AlternateContent></w:r>"
    memo.paragraphs[0]._p.append(parse_xml(run))
    assert lines(memo) == ["Before.", "Target: $95"]
