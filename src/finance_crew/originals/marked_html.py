"""A filing or any other HTML document, with a cell or some words marked, and made harmless."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from html import escape
from itertools import groupby, islice
from typing import Any

import nh3
from lxml import etree

from finance_crew.documents.office import Page
from finance_crew.finance.figures import Figure
from finance_crew.originals.matching import PrintedCell, Range
from finance_crew.redaction import redact
from finance_crew.sources.form4 import Form4, Transaction
from finance_crew.tables.layout import COLUMN, Line, html_lines
from finance_crew.tables.slides import with_slide_tables
from finance_crew.tables.visible_html import HIDDEN, UNSEEN

#: Marks what is cited, and the row that it stands in.
CITED, ROW = "data-cited", "data-cited-row"
_UNSEEN = {*UNSEEN, "title"}
_LAYOUT = "style align valign width colspan rowspan bgcolor nowrap cellpadding cellspacing border"
#: Only text and its layout are kept: no script, form, image or link.
_CLEANER = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | {"font", "tfoot", "section"}) - {"a", "img", "area", "map"},
    clean_content_tags=_UNSEEN,
    attributes={"*": {*_LAYOUT.split(), CITED, ROW}, "font": {"size", "face", "color"}},
    link_rel=None,
)
AS_DATA = "A Form 4 is filed as data. These are its lines, without their footnotes."
FORM4_HEADINGS = ["Table", "Security", "Date", "Code", "Shares", "Price", "Held after"]


class MarkedHtml:
    """An HTML document in which a cell or some words can be marked before it is shown."""

    def __init__(self, html: str) -> None:
        self._html = html
        parser: Any = etree.HTMLParser(huge_tree=True, remove_comments=True, remove_pis=True)
        parser.feed(html.strip() or "<p></p>")
        root = parser.close()
        self._root: Any = etree.Element("html") if root is None else root
        etree.strip_attributes(self._root, CITED, ROW)  # A document must not mark itself.

    @classmethod
    def of_pages(cls, pages: Sequence[Page]) -> "MarkedHtml":
        """The paragraphs and tables of a document that has no layout of its own."""

        def block(block: str | Sequence[Sequence[str]]) -> str:
            if isinstance(block, str):
                tag = "h3" if block.startswith("#") else "p"
                return f"<{tag}>{escape(block.lstrip('# '))}</{tag}>"
            rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in block)
            body = "".join(f"<tr>{row}</tr>" for row in rows)
            return f'<table border="1" cellpadding="5" cellspacing="0">{body}</table>'

        # A page's number also keeps an empty page in the count.
        return cls(
            '<hr style="break-before: page">'.join(
                f"<p>Page {number}</p>" * (len(pages) > 1) + "".join(map(block, page))
                for number, page in enumerate(pages, start=1)
            )
        )

    def slide(self, page: int) -> "MarkedHtml | None":
        """A page that is a picture of a table, set out again from the words filed with it."""
        filed = [line for line in self.lines() if line.page == page]
        if (lines := list(with_slide_tables(filed))) == filed:
            return None
        blocks: Page = []
        for is_text, run in groupby(lines, lambda line: line.phrases[0].right == math.inf):
            own = list(run)
            blocks += [line.text for line in own] if is_text else [list(map(_cells, own))]
        return self.of_pages([blocks])

    def lines(self) -> list[Line]:
        return html_lines(self._html)

    def text(self) -> str:
        return "".join(getattr(node, part) for node, part in self._texts())

    def mark_fact(self, anchor: str) -> bool:
        """Mark the number with an `InlineFact`'s anchor. Returns False if it is not displayed."""
        numbers = (n for n in self._root.iter() if n.tag.rpartition(":")[2] == "nonfraction")
        for count, node in enumerate(numbers):
            if (node.get("id") or f"n{count}") == anchor:
                if any(map(_is_unseen, node.iterancestors())):
                    return False
                node.tag = "span"
                self._mark(node)
                return True
        return False

    def mark_cell(self, cell: PrintedCell) -> None:
        line = cell.row.line
        for phrase, number in zip(line.phrases, line.cells, strict=False):
            if phrase.right == cell.amount.place.right:
                self.mark_nth_cell(number)

    def mark_nth_cell(self, number: int) -> None:
        self._mark(next(islice(self._root.iter("td", "th"), number, None)))

    def mark_text(self, ranges: Sequence[Range]) -> None:
        """Mark stretches of `text()`, which are in order and may run across elements."""
        offset = 0
        for node, part in list(self._texts()):
            text = getattr(node, part)
            for start, end in reversed(ranges):
                first, last = max(start - offset, 0), min(end - offset, len(text))
                if first < last and text[first:last].strip():
                    _wrap(node, part, first, last)
            offset += len(text)

    def shown(self) -> str:
        """The body, with no key in it, and nothing that runs or that loads anything."""
        html = etree.tostring(self._root, method="html", encoding="unicode")
        return _CLEANER.clean(redact(html))

    def _mark(self, node: Any) -> None:
        node.set(CITED, "amount")
        for row in islice(node.iterancestors("tr"), 1):
            row.set(ROW, "")

    def _texts(self) -> Iterator[tuple[Any, str]]:
        """Each displayed piece of text, as an element and the name of its attribute."""
        walk: Any = etree.iterwalk(self._root, events=("start", "end"))
        for event, node in walk:
            if event == "start" and _is_unseen(node):
                walk.skip_subtree()
            elif getattr(node, part := "text" if event == "start" else "tail"):
                yield node, part


def _cells(row: Line) -> list[str]:
    return [""] * int(row.phrases[0].left // COLUMN) + [phrase.text for phrase in row.phrases]


def _is_unseen(node: Any) -> bool:
    return node.tag in _UNSEEN or bool(HIDDEN.search(node.get("style", "")))


def _wrap(node: Any, part: str, first: int, last: int) -> None:
    # lxml reads control characters in a document, but refuses to be given them.
    text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", getattr(node, part))
    mark = etree.Element("span", {CITED: "words"})
    mark.text, mark.tail = text[first:last], text[last:]
    setattr(node, part, text[:first])
    if part == "text":
        node.insert(0, mark)
    else:
        parent = node.getparent()
        parent.insert(parent.index(node) + 1, mark)


def marked_form4(form: Form4, cited: Transaction, figure: Figure) -> str:
    """A Form 4, which is filed as data, as a table with one line's shares or price marked."""
    title = f"# Form 4{'/A' * bool(form.amends)}: {form.issuer}"
    owners = [f"{owner.name}, {owner.role}" for owner in form.owners]
    rows = [FORM4_HEADINGS, *map(_form4_row, form.transactions)]
    document = MarkedHtml.of_pages([[title, *owners, f"Signed on {form.signed}", rows]])
    column = FORM4_HEADINGS.index("Shares" if figure.unit == "shares" else "Price")
    document.mark_nth_cell((1 + form.transactions.index(cited)) * len(FORM4_HEADINGS) + column)
    return document.shown()


def _form4_row(line: Transaction) -> list[str]:
    table = "II" if line.is_derivative else "I"
    code = f"{line.code}, {'acquired' if line.is_acquisition else 'disposed of'}"
    amounts = map(_amount, (line.shares, line.price, line.held_after))
    return [table, line.security, str(line.day), code, *amounts]


def _amount(value: Decimal | None) -> str:
    return "" if value is None else f"{value:,f}"
