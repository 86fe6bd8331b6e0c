"""Word, Excel and PowerPoint files, read as pages of paragraphs and tables."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any
from zipfile import ZipFile

from finance_crew.errors import Unreadable
from finance_crew.sources.http import MEGABYTE

#: How a file starts: a current one is a zip archive, and an old or encrypted one is not.
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
#: Limits on a file once it is unpacked: all of it, and the XML that holds its text.
MAX_UNPACKED, MAX_XML = 300 * MEGABYTE, 50 * MEGABYTE
MAX_CELLS, MAX_CELL_TEXT = 1_000_000, 20_000_000
#: Word's own limit on the columns of a table.
MAX_SPAN = 63
NO_RESULT = "(no stored result)"
DAMAGED = "it is damaged, or is not a Word, Excel or PowerPoint file. Save it again"

Rows = list[list[str]]
#: Paragraphs and tables in reading order. A heading starts with `#`, as in Markdown.
Page = list[str | Rows]

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
#: Text that was deleted or moved away, and the second copy that Word keeps of a text box.
_NOT_SHOWN = (f"{_W}del", f"{_W}moveFrom", f"{_MC}Fallback")
_CHARACTERS = {f"{_W}{tag}": " " for tag in ("tab", "ptab", "br", "cr")} | {
    f"{_W}noBreakHyphen": "-"
}
#: One token of an Excel number format. Colours, padding and fill characters show nothing.
_FORMAT_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^]-]*)[^]]*\]|\[[^]]*\]|[_*].'
    r"|(?P<digits>General|[#0?.][#0?,.]*(?:E[+-]0+)?)|(?P<sign>.)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class OfficeFile:
    """A Word file is one page. Each sheet or slide is a page."""

    pages: list[Page]
    #: The cells that hold a formula and not its result, as `Model!B4`.
    uncalculated: tuple[str, ...] = ()


def read_office(data: bytes) -> OfficeFile:
    """Read a file as what it is, whatever its extension says."""
    if data.startswith(COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("it needs a password. Save a copy without one")
        raise Unreadable("it is in Office's old format. Save it as .docx, .xlsx or .pptx")
    try:
        folders = {name.partition("/")[0] for name in _checked_names(data)}
        if "word" in folders:
            return _WordReader(data).read()
        return _read_workbook(data) if "xl" in folders else _read_slides(data)
    except Unreadable:
        raise
    except Exception:  # For a bad file the libraries raise anything from KeyError to zlib.error.
        raise Unreadable(DAMAGED) from None


def _checked_names(data: bytes) -> list[str]:
    """The names in an archive that is whole, and small enough to unpack."""
    with ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        if xml > MAX_XML or sum(part.file_size for part in parts) > MAX_UNPACKED:
            raise Unreadable(
                f"it unpacks to more than {MAX_XML // MEGABYTE} MB of text or "
                f"{MAX_UNPACKED // MEGABYTE} MB in all. Split it"
            )
        if archive.testzip():  # It also stops at a part that is larger than it claims.
            raise Unreadable(DAMAGED)
        return archive.namelist()


class _WordReader:
    """Walks python-docx's tree, whose `.text` leaves out insertions, text boxes and footnotes."""

    def __init__(self, data: bytes) -> None:
        import docx
        from docx.oxml import parse_xml

        self._document: Any = docx.Document(io.BytesIO(data))
        self._styles = {style.style_id: style.name or "" for style in self._document.styles}
        self._parts: dict[str, list[Any]] = {}
        for relation in self._document.part.rels.values():
            kind = relation.reltype.rpartition("/")[2]
            if kind in ("header", "footer", "footnotes", "endnotes"):
                self._parts.setdefault(kind, []).append(parse_xml(relation.target_part.blob))
        self._notes = {
            (f"{note.tag}Reference", note.get(f"{_W}id")): note
            for part in self._parts.get("footnotes", []) + self._parts.get("endnotes", [])
            for note in part
        }

    def read(self) -> OfficeFile:
        body = self._blocks(self._document.element.body)
        return OfficeFile([[*self._margin("header"), *body, *self._margin("footer")]])

    def _margin(self, kind: str) -> list[str]:
        """The text of the headers or footers, each once."""
        return list(dict.fromkeys(map(self._flat_text, self._parts.get(kind, []))))

    def _blocks(self, parent: Any) -> Iterator[str | Rows]:
        """Paragraphs and tables, each followed by the footnotes that it refers to."""
        for block in _outermost(parent, "p", "tbl"):
            if block.tag == f"{_W}tbl":
                yield [self._row(row) for row in _outermost(block, "tr")]
            else:
                yield self._heading_marks(block) + _paragraph_text(block)
                for box in _outermost(block, "txbxContent"):
                    yield from self._blocks(box)
            for mark in _outermost(block, "footnoteReference", "endnoteReference"):
                if (note := self._notes.pop((mark.tag, mark.get(f"{_W}id")), None)) is not None:
                    yield f"Footnote: {self._flat_text(note)}"

    def _row(self, row: Any) -> list[str]:
        """A row's cells, with blanks under a merged one so that the columns stay in line."""
        cells = [""] * min(row.grid_before, MAX_SPAN)
        for cell in _outermost(row, "tc"):
            cells += [self._flat_text(cell), *[""] * (min(cell.grid_span, MAX_SPAN) - 1)]
        return cells

    def _heading_marks(self, paragraph: Any) -> str:
        level = re.fullmatch(r"(?i)heading ([1-6])|title", self._styles.get(paragraph.style, ""))
        return "#" * int(level[1] or 1) + " " if level and _paragraph_text(paragraph) else ""

    def _flat_text(self, parent: Any) -> str:
        """All the text in an element, on one line."""
        texts = []
        for paragraph in _outermost(parent, "p"):
            texts.append(_paragraph_text(paragraph))
            texts += map(self._flat_text, _outermost(paragraph, "txbxContent"))
        return " ".join(filter(None, texts))


def _outermost(parent: Any, *names: str) -> Iterator[Any]:
    """The elements with these names, through wrappers such as links and content controls."""
    for child in parent.iterchildren("{*}*"):
        if child.tag.removeprefix(_W) in names:
            yield child
        elif child.tag not in _NOT_SHOWN:
            yield from _outermost(child, *names)


def _paragraph_text(paragraph: Any) -> str:
    text = ""
    for run in _outermost(paragraph, "r"):
        if run.rPr is not None and run.rPr.superscript:
            text += " "  # So that a raised 1 does not become a digit of the number before it.
        for part in run:
            text += (part.text or "") if part.tag == f"{_W}t" else _CHARACTERS.get(part.tag, "")
    return " ".join(text.split())


def _read_slides(data: bytes) -> OfficeFile:
    from pptx import Presentation

    pages = []
    for slide in Presentation(io.BytesIO(data)).slides:
        title = slide.shapes.title
        heading = " ".join(_frame_lines(title.text_frame)).strip() if title else ""
        page: Page = [f"# {heading}"] if heading else []
        page += _shape_blocks([shape for shape in slide.shapes if shape != title])
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            page += [f"Note: {line}" for line in _frame_lines(notes) if line]
        pages.append(page)
    return OfficeFile(pages)


def _shape_blocks(shapes: Any) -> Iterator[str | Rows]:
    """The text and tables of shapes, from the top of the slide down."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _shape_blocks(shape.shapes)
        elif shape.has_text_frame:
            yield from _frame_lines(shape.text_frame)
        elif getattr(shape, "has_table", False):
            rows = shape.table.rows
            yield [[" ".join(_frame_lines(cell.text_frame)) for cell in row.cells] for row in rows]


def _frame_lines(frame: Any) -> list[str]:
    """The paragraphs of a slide's text box."""
    lines = []
    for paragraph in frame.paragraphs:
        for run in paragraph.runs:
            if run.font._rPr.get("baseline", "0") != "0":  # Raised, as a footnote's mark is.
                run.text = f" {run.text}"
        lines.append(" ".join(paragraph.text.split()))
    return lines


def _read_workbook(data: bytes) -> OfficeFile:
    from openpyxl import load_workbook

    sheets: dict[str, Rows] = {}
    formulas: list[tuple[str, Any]] = []
    cells = characters = 0
    # openpyxl gives either a formula or its result, and warns of features that it cannot save.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as results,
        closing(load_workbook(io.BytesIO(data), read_only=True)) as typed,
    ):
        for name in (sheet.title for sheet in results.worksheets):
            sheets[name] = []
            for row, typed_row in zip(_rows(results[name]), _rows(typed[name]), strict=True):
                sheets[name].append(shown := [displayed(c.value, c.number_format) for c in row])
                pairs = zip(row, typed_row, strict=True)
                formulas += [(name, cell) for cell, source in pairs if source.data_type == "f"]
                cells, characters = cells + max(len(row), 1), characters + sum(map(len, shown))
                if cells > MAX_CELLS or characters > MAX_CELL_TEXT:
                    raise Unreadable(
                        f"it spans more than {MAX_CELLS:,} cells or {MAX_CELL_TEXT:,} characters. "
                        "Split it, or delete its empty rows and columns"
                    )
        awaits_calculation = bool(typed.calculation and typed.calculation.fullCalcOnLoad)
    # A program that cannot calculate stores no result, or else a zero for every formula.
    are_placeholders = awaits_calculation and not any(cell.value for _, cell in formulas)
    uncalculated = []
    for name, cell in formulas:
        is_empty = cell.value is None and cell.data_type == "n"
        if is_empty or (are_placeholders and cell.value == 0):
            sheets[name][cell.row - 1][cell.column - 1] = NO_RESULT
            uncalculated.append(f"{name}!{cell.coordinate}")
    pages: list[Page] = [[f"# {name}", rows] for name, rows in sheets.items()]
    return OfficeFile(pages, tuple(uncalculated))


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs state a sheet's size wrongly, which would hide rows.
    return sheet.iter_rows()


def displayed(value: object, number_format: str | None) -> str:
    """A cell's value as Excel shows it: 0.125 in the format `0.0%` is `12.5%`."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _displayed_number(Decimal(f"{value:.15g}"), number_format or "General")
    if isinstance(value, date):
        return _displayed_date(value, number_format or "d")
    return "" if value is None else " ".join(str(value).split())


def _displayed_number(number: Decimal, number_format: str) -> str:
    """Conditions, fractions and exponents are not applied: such a cell gives its plain value."""
    sections: list[list[tuple[str | None, str]]] = [[]]
    for token in _FORMAT_TOKEN.finditer(number_format):
        if token["sign"] == ";":
            sections.append([])
        elif token.lastgroup:
            sections[-1].append((token.lastgroup, token[token.lastgroup]))
    # The sections are for positive numbers, negative numbers and zero.
    wanted = 1 if number < 0 else 2 if number == 0 else 0
    section = sections[wanted if wanted < len(sections) else 0]
    patterns = [text for kind, text in section if kind == "digits"]
    is_plain = len(patterns) > 1 or (number and not patterns) or ("sign", "@") in section
    if is_plain or re.search(r"\[[<>=]|[Ee][+-]0", number_format):
        return f"{number:f}"
    size = abs(number) * 100 ** section.count(("sign", "%"))
    shown = "".join(_digits(size, text) if kind == "digits" else text for kind, text in section)
    needs_sign = number < 0 and len(sections) == 1 and re.search("[1-9]", shown)
    return ("-" if needs_sign else "") + shown.strip()


def _digits(size: Decimal, pattern: str) -> str:
    """A number in a pattern such as `#,##0.0,,`, whose last commas each divide by a thousand."""
    if pattern.lower() == "general":
        return f"{size.normalize():f}"
    whole, _, decimals = pattern.partition(".")
    thousands = len(whole) - len(whole.rstrip(",")) + decimals.count(",")
    step = Decimal(1).scaleb(-len(decimals.replace(",", "")))
    size = size.scaleb(-3 * thousands).quantize(step, ROUND_HALF_UP, Context(prec=400))
    if not size and "0" not in pattern:
        return ""
    before, _, after = format(size, ",f" if "," in whole.rstrip(",") else "f").partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _displayed_date(day: date, number_format: str) -> str:
    """A day is `2024-09-28` in any country's format. A month or a year keeps its own: `FY2024`."""
    tokens = _FORMAT_TOKEN.finditer(number_format.partition(";")[0])
    parts = [(token.lastgroup, token[token.lastgroup]) for token in tokens if token.lastgroup]
    codes = "".join(text for kind, text in parts if kind == "sign").lower()
    if "d" in codes or "y" not in codes:
        has_time = "h" in codes and isinstance(day, datetime) and day.time() != time()
        return f"{day:%Y-%m-%d %H:%M}" if has_time else f"{day:%Y-%m-%d}"
    # Literal text is put in braces, so that its letters are not taken for codes.
    pattern = "".join(text.lower() if kind == "sign" else f"{{{text}}}" for kind, text in parts)
    names = {"y": "%Y", "m": "%b"}
    return re.sub(
        r"\{(.*?)\}|([ym])\2*", lambda m: format(day, names[m[2]]) if m[2] else m[1], pattern
    )
