"""The text of PDF, HTML, CSV, Markdown and plain files, page by page."""

import csv
import io
import re
import threading
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from finance_crew.errors import NoData
from finance_crew.sources.http import MEGABYTE

MAX_BYTES = 100 * MEGABYTE
MAX_CHARACTERS = 20_000_000
MAX_PAGES = 3000
MAX_STAMP = 50

#: PDFium must not be called from two threads at once.
_PDFIUM = threading.Lock()
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\xad\u200b\ufeff\ue000-\uf8ff\ufffe]")
#: PDFium can part a heading from its last letter: "Balance Shee t".
_LOOSE_LETTER = re.compile(r"(?<=[a-z]{3}) (?=[b-z]\.?$)", re.MULTILINE)


class Unreadable(NoData):
    """A document that yields no text. The message says why, and what would help."""


def read_file(path: Path) -> list[str]:
    """One text for each page, with a paragraph or a table's row on each line."""
    if not (reader := READERS.get(path.suffix.lower())):
        raise Unreadable("only PDF, Markdown, text, HTML and CSV are read. Save it as one of them")
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES // MEGABYTE} MB. Split it")
    pages = reader(path.read_bytes())
    if sum(map(len, pages)) > MAX_CHARACTERS:
        raise Unreadable(f"it has more than {MAX_CHARACTERS:,} characters. Split it")
    return pages


def read_pdf(data: bytes) -> list[str]:
    import pypdfium2

    try:
        with _PDFIUM, pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Unreadable(f"it has more than {MAX_PAGES:,} pages. Split it")
            pages = [page.get_textpage().get_text_bounded() for page in pdf]
            # A scan may still carry a page number or the scanner's stamp as text.
            is_scan = all(len(page) < MAX_STAMP for page in pages) and all(
                not text.strip() or any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
                for text, page in zip(pages, pdf, strict=True)
            )
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise Unreadable("it needs a password. Save a copy without one") from None
        raise Unreadable("it is damaged, or is not a PDF") from None
    if is_scan:
        raise Unreadable("it has no text, so it is probably scanned. Run OCR on it")
    return [_unwrapped(_LOOSE_LETTER.sub("", tidy(page))) for page in pages]


def read_html(data: bytes) -> list[str]:
    from finance_crew.documents.markup import html_pages

    return [tidy(page) for page in html_pages(decode(data))]


def read_text(data: bytes) -> list[str]:
    """Form feeds, as pdftotext writes them, divide pages."""
    return [_unwrapped(tidy(page)) for page in decode(data).split("\f")]


def read_markdown(data: bytes) -> list[str]:
    """Without its comments. Each heading gains those above it: `## Nike: Worries`."""
    above: dict[str, str] = {}

    def in_full(heading: re.Match[str]) -> str:
        nonlocal above
        above = {marks: text for marks, text in above.items() if marks < heading[1]}
        above[heading[1]] = heading[2]
        return f"{heading[1]} {': '.join(above.values())}"

    text = _unwrapped(tidy(re.sub(r"(?s)<!--.*?(-->|\Z)", "", decode(data))))
    return [re.sub(r"(?m)^(#{1,6}) (.+)", in_full, text)]


def read_csv(data: bytes) -> list[str]:
    """Each row with its columns' names, so that it makes sense when quoted alone."""
    text = re.sub(r"(?i)\Asep=.\s*", "", decode(data))
    try:
        tables = [_rows(text, delimiter) for delimiter in ",;\t|"]
    except csv.Error as error:
        raise Unreadable(f"it is not valid CSV ({error}). Check its quotation marks") from None
    rows = max(tables, key=_regularity)
    widths = [sum(map(bool, row)) for row in rows[:20]]
    # Titles stand above the header, and are narrower than the table.
    start = next((n for n, width in enumerate(widths) if width > max(widths) / 2), 0)
    if len(rows) <= start + 1 or max(widths) == 1:
        start = len(rows)
    lines = [" ".join(row) for row in rows[:start]]
    for row in rows[start + 1 :]:
        names = rows[start] + [""] * len(row)
        cells = (f"{n}: {cell}" if n else cell for n, cell in zip(names, row, strict=False) if cell)
        lines.append("; ".join(cells))
    return [tidy("\n\n".join(lines))]


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    text = from_bytes(data, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or "\0" in str(text):
        raise Unreadable("it is not text. Save it as UTF-8")
    return str(text)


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


def _rows(text: str, delimiter: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = ([" ".join(cell.split()) for cell in row] for row in reader)
    return [row for row in rows if any(row)]


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """The right delimiter cuts the most rows into the same number of cells."""
    widths = [len(row) for row in rows[:100] if len(row) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))


READERS: dict[str, Callable[[bytes], list[str]]] = {
    ".pdf": read_pdf,
    ".txt": read_text,
    **dict.fromkeys((".md", ".markdown"), read_markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), read_html),
    **dict.fromkeys((".csv", ".tsv"), read_csv),
}
