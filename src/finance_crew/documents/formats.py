"""Reading a file's text, for `search` and for `check`."""

import csv
import html
import io
import re
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, BinaryIO

from markdown_it import MarkdownIt

from finance_crew.documents.grids import HeadedRows, split_tables
from finance_crew.documents.office import COMPOUND_FILE, ZIP, Page, Rows, read_office
from finance_crew.errors import Unreadable, UsageError
from finance_crew.finance.display import first_few
from finance_crew.sources.http import MEGABYTE
from finance_crew.tables.visible_html import BLOCKS, UNSEEN, Element, VisibleHtml

MAX_BYTES = 100 * MEGABYTE
MAX_CHARACTERS = 20_000_000
MAX_PAGES = 3000
#: A scan may carry text: a page number, or under a picture of the whole page, a scanner's stamp.
MAX_PAGE_NUMBER, MAX_STAMP = 50, 200
#: How many pages or cells a warning names.
MAX_NAMED = 12
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]

LOCK_FILE = "it is the lock file that Office keeps beside an open file. Use that file"
OTHER_FORMAT = (
    "only PDF, Word, Excel, PowerPoint, Markdown, text, HTML and CSV are read. Save it as one of "
    "them"
)
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
SLIDES = (".pptx", ".pptm", ".ppt")
SPREADSHEETS = (".csv", ".tsv", *WORKBOOKS)
#: Kinds of document that a user may expect to be read, and that are not.
UNSUPPORTED = frozenset(".xlsb .odt .ods .odp .rtf .epub .pages .numbers".split())

#: PDFium must not be called from two threads at once.
PDFIUM = threading.Lock()
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\xad\u200b\ufeff\ue000-\uf8ff\ufffe]")
#: PDFium can part a heading from its last letter: "Balance Shee t".
_LOOSE_LETTER = re.compile(r"(?<=[a-z]{3}) (?=[b-z]\.?$)", re.MULTILINE)
#: An image kept in the text itself: as a Markdown reference, inline, in a tag, or bare.
_DATA = r"data:[\w/+.;=-]{0,80};base64,[\w+/=%]*"
_EMBEDDED_IMAGE = re.compile(
    rf"^ *\[[^\]\n]{{0,200}}\]: *<?{_DATA}.*|!\[[^\]\n]{{0,500}}\]\(<?{_DATA}[^)\n]{{0,200}}\)"
    rf"|<img [^<>]{{0,500}}{_DATA}[^<>]{{0,500}}>|{_DATA}",
    re.MULTILINE,
)
_MARKDOWN_BLOCKS = MarkdownIt("commonmark").disable("inline")


@dataclass(frozen=True, slots=True)
class Document:
    """A file's text, in the two forms that its readers need."""

    #: All of it as Markdown, for `check`. A text file keeps its own lines.
    text: str
    #: Makes the pages for `search`, with a paragraph or a table's row on each line.
    pages: Callable[[], list[str]]
    #: What was not read, though the rest was, and what would help.
    omission: str | None = None


def read_file(path: Path, content: bytes | None = None) -> Document:
    """Read a file, or the `content` of one that was sent. Raises `Unreadable` or `OSError`."""
    if path.name.startswith("~$"):
        raise Unreadable(LOCK_FILE)
    if path.suffix.lower() in UNSUPPORTED:
        raise Unreadable(OTHER_FORMAT)
    with path.open("rb") if content is None else io.BytesIO(content) as stream:
        return read_stream(stream, path.suffix.lower())


@contextmanager
def reading(name: str) -> Iterator[None]:
    """For a file that a person has named: a failure to read it is then theirs to mend."""
    try:
        yield
    except Unreadable as problem:
        raise UsageError(f"{name} cannot be read: {problem}.") from None
    except OSError as error:
        raise UsageError(f"{name} cannot be read: {error.strerror}. Check the path.") from None


def read_stream(stream: BinaryIO, suffix: str = "") -> Document:
    """Read a file by how it starts, or else by its suffix, or else as Markdown."""
    if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES // MEGABYTE} MB. Split it")
    if data.startswith(b"%PDF"):
        document = read_pdf(data)
    elif data.startswith((ZIP, COMPOUND_FILE)):
        document = _read_office(data)
    else:
        document = READERS.get(suffix, read_markdown)(data)
    if len(document.text) > MAX_CHARACTERS:
        raise Unreadable(f"it has more than {MAX_CHARACTERS:,} characters. Split it")
    return document


def read_pdf(data: bytes) -> Document:
    import pypdfium2

    try:
        with PDFIUM, pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Unreadable(f"it has more than {MAX_PAGES:,} pages. Split it")
            texts = [page.get_textpage().get_text_bounded() for page in pdf]
            textless = [n + 1 for n, text in enumerate(texts) if _lacks_text(pdf, n, text)]
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise Unreadable("it needs a password. Save a copy without one") from None
        raise Unreadable("it is damaged, or is not a PDF") from None
    if len(textless) == len(texts) and all(len(text) < MAX_PAGE_NUMBER for text in texts):
        raise Unreadable("it has no text, so it is probably scanned. Run OCR on it")
    pages = [_unwrapped(_LOOSE_LETTER.sub("", tidy(text))) for text in texts]
    return Document("\n\n".join(pages), lambda: pages, _textless_warning(textless))


def _lacks_text(pdf: Any, index: int, text: str) -> bool:
    """Whether a page is blank, or a picture with at most a page number or a stamp."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    if not text.strip() or len(text) >= MAX_STAMP:
        return not text.strip()
    page = pdf[index]
    bounds = [image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    is_picture = covered > page.get_width() * page.get_height() / 2
    return bool(is_picture or (bounds and len(text) < MAX_PAGE_NUMBER))


def _textless_warning(pages: Sequence[int]) -> str | None:
    """`pages 2-6, 9 have no text...`"""
    if not pages:
        return None
    runs = [[n for _, n in run] for _, run in groupby(enumerate(pages), lambda p: p[1] - p[0])]
    named = first_few(
        [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs], MAX_NAMED
    )
    subject = f"page {named} has" if len(pages) == 1 else f"pages {named} have"
    return f"{subject} no text, or only a line or two on a picture. Run OCR on what is scanned"


def read_text(data: bytes) -> Document:
    """Form feeds, as pdftotext writes them, divide pages."""
    text = without_images(decode(data))
    pages = text.split("\f")
    textless = [number for number, page in enumerate(pages[:-1], start=1) if not page.strip()]
    return Document(text, lambda: [_unwrapped(tidy(p)) for p in pages], _textless_warning(textless))


def read_markdown(data: bytes) -> Document:
    text = without_images(decode(data))
    return Document(text, lambda: [_markdown_page(text)])


def without_images(markdown: str) -> str:
    """Markdown without the images that are embedded in it, on the same lines."""
    return _EMBEDDED_IMAGE.sub("", markdown)


def visible_markdown(markdown: str) -> str:
    """Markdown on the same lines, without comments or images and with its entities decoded."""
    lines = re.split(r"\r\n?|\n", markdown)
    for token in _MARKDOWN_BLOCKS.parse(markdown):
        if token.map and token.type in ("inline", "html_block"):
            block = slice(*token.map)
            lines[block] = map(
                _visible_line, _without_comments("\n".join(lines[block])).split("\n")
            )
    return "\n".join(lines)


def _without_comments(block: str) -> str:
    """A comment that is never closed is text, so that nothing after it is lost."""
    closed, end, rest = block.rpartition("-->")
    return re.sub(r"(?s)<!--.*?-->", lambda m: "\n" * m[0].count("\n"), closed + end) + rest


def _visible_line(line: str) -> str:
    line = re.sub(r"!\[[^\]]{0,500}\](\([^()]*\)|\[[^\[\]]*\])", "", line)
    return re.sub(r"&#?\w+;", lambda m: re.sub(r"\s", " ", html.unescape(m[0])), line)


def _markdown_page(markdown: str) -> str:
    markdown = visible_markdown(markdown)
    # Only a heading may start with its marks: in a block of code they start a comment.
    lines = [re.sub(r"^\s*#+ ", "", line) for line in markdown.split("\n")]
    for token, inline in pairwise(_MARKDOWN_BLOCKS.parse(markdown)):
        if token.map and token.type == "heading_open":
            start, end = token.map
            heading = " ".join(["#" * int(token.tag[1]), *inline.content.split()])
            lines[start:end] = [heading, *[""] * (end - start - 1)]
    return _with_full_headings(_unwrapped(tidy("\n".join(lines))))


def _with_full_headings(text: str) -> str:
    """Each heading gains those above it: `## Nike: Worries`."""
    above: dict[str, str] = {}

    def in_full(heading: re.Match[str]) -> str:
        nonlocal above
        above = {marks: text for marks, text in above.items() if marks < heading[1]}
        above[heading[1]] = heading[2]
        return f"{heading[1]} {': '.join(above.values())}"

    return re.sub(r"(?m)^(#{1,6}) (.+)", in_full, text)


def read_html(data: bytes) -> Document:
    """The visible text. Filings mark their printed pages with styles; other files are one page."""
    reader = _HtmlText()
    reader.walk(decode(data))
    text = "".join(reader.parts)
    blocks: Page = []
    # Only rows with equal numbers of cells are sure to line up under one header.
    lines = filter(str.strip, text.splitlines())
    for cells, run in groupby(lines, lambda line: line.count("\t")):
        rows = [[" ".join(cell.split()) for cell in line.split("\t")] for line in run]
        blocks += [rows] if cells > 1 else [" ".join(row).strip() for row in rows]
    return Document(_from_pages([blocks]).text, lambda: _html_pages(text))


def _html_pages(text: str) -> list[str]:
    text = re.sub(r"\n[ \n]*", "\n", text.replace("\t", " "))
    # Filings give currency signs, brackets and percent signs cells of their own.
    text = re.sub(r"(?<=[$(]) +(?=[\d(])|(?<=[\d)]) +(?=[)%])", "", text)
    return [tidy(page) for page in re.split(r"\f\s*", text.strip())]


class _HtmlText(VisibleHtml):
    """Collects text, without menus. A tab ends a cell, a form feed a page."""

    unseen = UNSEEN | {"nav"}

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def enter(self, element: Element) -> None:
        self.parts.append("\f" if "before" in element.page_breaks else self._edge(element))

    def write(self, text: str) -> None:
        self.parts.append(re.sub(r"\s+", " ", text))

    def leave(self, element: Element) -> None:
        edge = "\t" if element.is_cell else self._edge(element)
        self.parts.append("\f" if "after" in element.page_breaks else edge)

    def _edge(self, element: Element) -> str:
        if element.tag in BLOCKS or element.tag == "br":
            return " " if self.cells_open and element.tag != "tr" else "\n"
        return " " if element.is_cell or element.tag == "sup" else ""


def read_csv(data: bytes) -> Document:
    return _from_pages([[_csv_grid(data)]])


def read_pages(data: bytes, suffix: str) -> list[Page]:
    """The paragraphs and the tables of an Office file, a CSV file or Markdown."""
    if data.startswith((ZIP, COMPOUND_FILE)):
        return read_office(data).pages
    if suffix in SPREADSHEETS:
        return [[_csv_grid(data)]]
    page: Page = []
    lines = visible_markdown(decode(data)).replace("**", "").splitlines()
    for is_table, run in groupby(lines, lambda line: "|" in line):
        rows = [line.strip() for line in run if re.search(r"\w", line)]
        page += [[row.removeprefix("|").split("|") for row in rows]] if is_table else rows
    return [page]


def _csv_grid(data: bytes) -> Rows:
    text = re.sub(r"(?i)\Asep=.\s*", "", decode(data))
    try:
        readings = [_csv_rows(text, delimiter) for delimiter in ",;\t|"]
    except csv.Error as error:
        raise Unreadable(f"it is not valid CSV ({error}). Check its quotation marks") from None
    return max(readings, key=_regularity)


def _csv_rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = ([" ".join(cell.split()) for cell in row] for row in reader)
    return [row for row in rows if any(row)]


def _regularity(rows: Rows) -> tuple[int, int]:
    """The right delimiter cuts the most rows into the same number of cells."""
    widths = [len(row) for row in rows[:100] if len(row) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))


def _read_office(data: bytes) -> Document:
    file = read_office(data)
    textless = [number for number, page in enumerate(file.pages, start=1) if not any(page)]
    if len(textless) == len(file.pages):
        raise Unreadable("it has no text. If it holds pictures of text, run OCR on them")
    if file.uncalculated:
        cells = first_few(file.uncalculated, MAX_NAMED)
        omission = f"no result is stored for the formulas in {cells}. Open it in Excel and save it"
        return _from_pages(file.pages, omission)
    return _from_pages(file.pages, _textless_warning(textless))


def _from_pages(pages: Sequence[Page], omission: str | None = None) -> Document:
    """A document from paragraphs and tables."""
    laid_out = [[part for block in page for part in split_tables(block)] for page in pages]
    markdown = (part if isinstance(part, str) else part.markdown() for p in laid_out for part in p)

    def searchable(page: list[str | HeadedRows]) -> str:
        lines = (part if isinstance(part, str) else "\n\n".join(part.lines()) for part in page)
        return _with_full_headings(tidy("\n\n".join(lines)))

    text = _INVISIBLE.sub("", "\n\n".join(filter(None, markdown)))
    return Document(text, lambda: list(map(searchable, laid_out)), omission)


def decode(data: bytes) -> str:
    """A user's file as text: by its byte order mark, or else the first of `ENCODINGS` that fits."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup
    if text is None or "\0" in text:
        raise Unreadable("it is not text. Save it as UTF-8")
    return text


def tidy(text: str) -> str:
    """No ligatures, control characters, rules, runs of spaces or runs of empty lines."""
    # Ligatures alone: all of NFKC would turn a footnote's raised 1 into a digit of its figure.
    text = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    # PDFium marks a hyphen at the end of a line with \x02.
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFC", text).replace("\x02", "-"))
    lines = (" ".join(line.split()) for line in re.sub(r"_{4,}", "\n", plain).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _unwrapped(text: str) -> str:
    """Join the lines of a sentence, and leave headings and the rows of tables apart."""
    lines = text.splitlines()
    parts = lines[:1]
    for before, line in pairwise(lines):
        runs_on = len(before) > 60 and re.search(r"( [a-z]+|,)$", before) and line[:1].isalnum()
        is_prose = before and not before.startswith("#") and (runs_on or line[:1].islower())
        parts.append(f" {line}" if is_prose else f"\n{line}")
    return "".join(parts)


READERS: dict[str, Callable[[bytes], Document]] = {
    ".pdf": read_pdf,
    ".txt": read_text,
    **dict.fromkeys((".md", ".markdown"), read_markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), read_html),
    **dict.fromkeys((".csv", ".tsv"), read_csv),
    **dict.fromkeys((".docx", ".docm", ".doc", *WORKBOOKS, *SLIDES), _read_office),
}
