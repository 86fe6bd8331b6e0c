"""A filing's main document, read into its tagged numbers and the tables that print them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import msgspec
from lxml import etree

from finance_crew.errors import NoData

#: How many paragraphs above a table are kept, for its title and scale.
CAPTION_LINES = 6
MAX_TEXT = 400
#: The widest cell that HTML allows.
MAX_SPAN = 1000
#: How many characters the signatures take up, at most.
SIGNATURES = 3000
_DATE = re.compile(r"([A-Z][a-z]+) (\d\d?) ?, (\d{4})")
_BLOCKS = ("{*}div", "{*}p", "{*}table", "{*}tr", "{*}td")
_FOOTNOTE_MARKS = re.compile(r"(\s*\((\d{1,2}|[a-z])\),?)+$|\s*[*†‡]+$")
_Node = etree._Element


class InlineFact(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """One tagged number, and where the document prints it."""

    #: Without its prefix, which is `taxonomy`: `us-gaap`, `ifrs-full`, or the company's own.
    tag: str
    taxonomy: str
    #: A balance has no start.
    start: date | None
    end: date
    #: In whole units, with the sign that the tag defines: capital spending is positive.
    value: Decimal
    #: `USD`, `USD/share`, `shares`, `percent`, `ratio`, or the company's own word.
    unit: str
    #: Axis to member, both without their prefixes.
    dimensions: dict[str, str]
    #: What one step of its last printed digit is worth.
    step: Decimal
    #: Whether it is printed in brackets or after a minus sign.
    is_bracketed: bool
    #: Its element's id or, if it has none, `n` and its number among the `ix:nonFraction`s from 0.
    anchor: str
    #: Its place in `InlineFiling.tables`, and in that table's rows. None for a number in prose.
    table: int | None = None
    row_number: int | None = None
    #: The printed label of its row, and the headings above its column.
    row: str = ""
    column: str = ""
    #: The first and last of the table's columns that its cell spans. None inside a label.
    cell: tuple[int, int] | None = None

    @property
    def printed(self) -> Decimal:
        """In whole units, with the sign that the page shows: capital spending is negative."""
        return -abs(self.value) if self.is_bracketed else abs(self.value)


class Row(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """A row of a table that has a label or tagged numbers. One with no numbers is a heading."""

    label: str
    #: Places in `InlineFiling.facts`, from left to right.
    facts: list[int]


class Table(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """A printed table with tagged numbers in it."""

    #: The paragraphs just above it, then the text of its rows down to the first number.
    caption: list[str]
    #: The tag of the innermost note that holds it. The statements themselves stand in none.
    note: str | None
    rows: list[Row]


class InlineFiling(msgspec.Struct, frozen=True, gc=False):
    """What a filing's main document says of itself, and every number that it tags."""

    cik: int
    period_end: date
    #: The cover's tagged text, such as `DocumentType`, `TradingSymbol` and `EntityRegistrantName`.
    cover: dict[str, str]
    facts: list[InlineFact]
    tables: list[Table]
    #: The day under its signatures, which is the day of filing or just before it.
    signed: date | None = None

    @property
    def form(self) -> str:
        return self.cover["DocumentType"]


def read_filing(body: bytes) -> InlineFiling:
    """Read a document as `sec.read_document` returns it. Raises `NoData` if it cannot be read."""
    document = _Document(body)
    cik, period_end = document.identity()
    facts, tables = document.facts_and_tables()
    return InlineFiling(cik, period_end, document.cover(), facts, tables, document.signed())


def identify(body: bytes) -> tuple[int, date, dict[str, str]]:
    """A filing's CIK, the end of its period and its cover, without reading its numbers."""
    document = _Document(body)
    return *document.identity(), document.cover()


@lru_cache(maxsize=1)  # A filing is checked as it is fetched, and then read.
def parse_filing(body: bytes) -> _Node:
    """Raises `ValueError` unless it is well-formed XML whose dates and scales can be read."""
    parser = etree.XMLParser(huge_tree=True, resolve_entities=False, remove_comments=True)
    try:
        root = etree.fromstring(body.lstrip(), parser)
    except etree.XMLSyntaxError:
        raise ValueError("it is not well-formed inline XBRL") from None
    for node in root.iter("{*}startDate", "{*}endDate", "{*}instant"):
        date.fromisoformat((node.text or "").strip()[:10])
    for node in root.iter("{*}nonFraction"):
        if not re.fullmatch(r"\s*[-+]?\d{1,2}\s*", node.get("scale", "0")):
            raise ValueError("a number has no readable scale")
    return root


class _Context(NamedTuple):
    entity: str
    start: date | None
    end: date
    dimensions: dict[str, str]


class _Cell(NamedTuple):
    first: int
    last: int
    text: str
    numbers: list[_Node]


class _Document:
    """The XML of one filing, while it is being read."""

    def __init__(self, body: bytes) -> None:
        try:
            self._root = parse_filing(body)
        except ValueError as error:
            raise NoData(f"The filing cannot be read: {error}.") from None
        self._contexts = {
            node.get("id"): context
            for node in self._root.iter("{*}context")
            if (context := _context(node))
        }
        self._texts = list(self._root.iter("{*}nonNumeric"))

    def identity(self) -> tuple[int, date]:
        for node in self._texts:
            context = self._contexts.get(node.get("contextRef"))
            if node.get("name") == "dei:DocumentType" and context and context.entity.isdecimal():
                return int(context.entity), context.end
        raise NoData("The filing does not say which report it is.")

    def cover(self) -> dict[str, str]:
        """Of a repeated tag, the first: the parent's name, and its common stock's ticker."""
        cover = [node for node in self._texts if node.get("name", "").startswith("dei:")]
        return {_local(node.get("name")): _words(node)[:MAX_TEXT] for node in reversed(cover)}

    def signed(self) -> date | None:
        """The latest date just after the words with which every form is signed."""
        text = " ".join(" ".join(map(str, self._root.itertext())).split())
        _, found, rest = text.rpartition("duly caused")
        days = []
        for month, day, year in _DATE.findall(rest[:SIGNATURES] if found else ""):
            with suppress(ValueError):
                days.append(datetime.strptime(f"{month} {day} {year}", "%B %d %Y").date())
        latest = max(days, default=None)
        return latest if latest and latest > self.identity()[1] else None

    def facts_and_tables(self) -> tuple[list[InlineFact], list[Table]]:
        units = {node.get("id"): _unit(node) for node in self._root.iter("{*}unit")}
        facts: list[InlineFact] = []
        by_table: dict[_Node, dict[_Node, int]] = {}
        for count, node in enumerate(self._root.iter("{*}nonFraction")):
            context = self._contexts.get(node.get("contextRef"))
            if context and (fact := _fact(node, context, units.get(node.get("unitRef")), count)):
                if (table := next(node.iterancestors("{*}table"), None)) is not None:
                    by_table.setdefault(table, {})[node] = len(facts)
                facts.append(fact)
        notes = self._notes()
        tables = []
        for number, (table, places) in enumerate(by_table.items()):
            top, rows = _read_table(table, number, places, facts)
            above = list(islice(_paragraphs_before(table), CAPTION_LINES))[::-1]
            note = next((notes[node] for node in table.iterancestors() if node in notes), None)
            tables.append(Table(above + top, note, rows))
        return facts, tables

    def _notes(self) -> dict[_Node, str]:
        """The tag of each block of text, and of each piece that continues it on a later page."""
        pieces = {node.get("id"): node for node in self._root.iter("{*}continuation")}
        notes = {}
        for first in self._texts:
            node: _Node | None = first
            while node is not None:
                notes[node] = _local(first.get("name"))
                node = pieces.pop(node.get("continuedAt", ""), None)
        return notes


def _context(node: _Node) -> _Context | None:
    start, end = _text(node, "startDate"), _text(node, "endDate") or _text(node, "instant")
    if not end:
        return None
    members = node.iter("{*}explicitMember", "{*}typedMember")
    return _Context(
        _text(node, "identifier"),
        date.fromisoformat(start[:10]) if start else None,
        date.fromisoformat(end[:10]),
        {_local(member.get("dimension")): _local(_words(member)) for member in members},
    )


def _unit(node: _Node) -> str:
    name = "/".join(_local(measure.text) for measure in node.iter("{*}measure"))
    return name.replace("/shares", "/share")


def _fact(node: _Node, context: _Context, unit: str | None, count: int) -> InlineFact | None:
    style = node.get("format", "").replace("-", "")
    scale = int(node.get("scale", "0"))
    point = "," if style.endswith(("commadecimal", "comma")) else "."
    text = _words(node)
    digits = re.sub(rf"[^\d{point}]", "", text).replace(",", ".")
    if "zero" in style or "dash" in style:
        digits = "0"
    elif "word" in style:
        digits = _NUMBER_WORDS.get(text.lower(), "")
    if not re.fullmatch(r"\d{1,30}\.?\d{0,30}|\.\d{1,30}", digits):
        return None
    value = Decimal(digits) * Decimal(10) ** scale
    if unit in ("pure", None):
        unit = "percent" if scale < 0 else "ratio"
    taxonomy, _, tag = node.get("name", "").rpartition(":")
    return InlineFact(
        tag,
        taxonomy,
        context.start,
        context.end,
        -value if node.get("sign") == "-" else value,
        unit or "ratio",
        context.dimensions,
        Decimal(10) ** (scale - len(digits.partition(".")[2])),
        node.get("sign") == "-",
        node.get("id") or f"n{count}",
    )


_NUMBER_WORDS = {"no": "0", "none": "0", "nil": "0"} | {
    word: str(number)
    for number, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve".split()
    )
}


def _read_table(
    table: _Node, number: int, places: dict[_Node, int], facts: list[InlineFact]
) -> tuple[list[str], list[Row]]:
    """A table's text above its first number, and its rows. Its facts are given their labels."""
    top: list[str] = []
    rows: list[Row] = []
    headings: list[_Cell] = []
    has_numbers = follows_numbers = False
    grid = list(_grid(table, places))
    amounts = (cell for cells in grid for cell in cells if cell.numbers and not _has_words(cell))
    first_amount = min((cell.first for cell in amounts), default=MAX_SPAN)
    for cells in grid:
        label = cells[0] if _is_label(cells[0], first_amount) else None
        text = _FOOTNOTE_MARKS.sub("", label.text[:MAX_TEXT]) if label else ""
        values = cells[1:] if label else cells
        tagged = [(cell, node) for cell in cells for node in cell.numbers]
        if not tagged and not has_numbers:
            top += [cell.text[:MAX_TEXT] for cell in cells]
        if not tagged and _are_headings(values):
            # Headings below numbers start another part of the table, such as an earlier year.
            headings = values if follows_numbers else headings + values
            follows_numbers = False
            if not has_numbers:
                rows.clear()  # What stands above the columns' headings is the title.
        for cell, node in tagged:
            above = (h.text for h in headings if h.first <= cell.last and cell.first <= h.last)
            fact = facts[places[node]]
            facts[places[node]] = msgspec.structs.replace(
                fact,
                table=number,
                row_number=len(rows),
                row=text,
                column="" if cell is label else " ".join(above)[:MAX_TEXT],
                cell=None if cell is label else (cell.first, cell.last),
                is_bracketed=fact.is_bracketed if cell is label else _is_negative(cell, cells),
            )
        if tagged:
            has_numbers = follows_numbers = True
        if tagged or label:
            rows.append(Row(text, [places[node] for _, node in tagged]))
    while rows and not rows[-1].facts:  # Footnotes.
        rows.pop()
    return top, rows


def _grid(table: _Node, places: dict[_Node, int]) -> Iterator[list[_Cell]]:
    """The cells of each row that have anything in them, with the columns that they span."""
    taken_until: dict[int, int] = {}
    rows = (row for row in table.iter("{*}tr") if next(row.iterancestors("{*}table")) is table)
    for count, row in enumerate(rows):
        cells, column = [], 0
        for node in row.iterchildren("{*}td", "{*}th"):
            while taken_until.get(column, 0) > count:
                column += 1
            width, height = _span(node, "colspan"), _span(node, "rowspan")
            if height > 1:
                taken_until |= dict.fromkeys(range(column, column + width), count + height)
            if len(node) or node.text:
                numbers = [n for n in node.iter("{*}nonFraction") if n in places]
                if (text := _words(node)) or numbers:
                    cells.append(_Cell(column, column + width - 1, text, numbers))
            column += width
        if cells:
            yield cells


def _span(cell: _Node, attribute: str) -> int:
    text = cell.get(attribute, "1").strip()
    return min(max(int(text[:5]), 1), MAX_SPAN) if text.isdecimal() else 1


def _is_label(cell: _Cell, first_amount: int) -> bool:
    """Whether a row's first cell names the row: it stands left of the table's amounts."""
    is_left = cell.last < first_amount or cell.first == 0 < first_amount
    return is_left and any(map(str.isalnum, cell.text))


def _has_words(cell: _Cell) -> bool:
    return bool(re.search(r"[^\W\d]{4}", cell.text))


def _are_headings(cells: list[_Cell]) -> bool:
    """Whether untagged cells are words or years, and not amounts."""
    return any(re.search(r"[^\W\d]{2}|^(19|20)\d\d\b", cell.text) for cell in cells)


def _is_negative(cell: _Cell, row: list[_Cell]) -> bool:
    before = "".join(other.text for other in row if other.last == cell.first - 1)
    return before.endswith("(") or bool(
        re.match(r"[^\d(]{0,5}[(\-\u2212\u2013]\D{0,5}\d", cell.text)
    )


def _paragraphs_before(table: _Node) -> Iterator[str]:
    """The text above a table, nearest first, as far as another table of numbers."""
    for start in (table, *table.iterancestors()):
        stack = list(islice(start.itersiblings(preceding=True), 8 * CAPTION_LINES))[::-1]
        while stack:
            node = stack.pop()
            if not isinstance(node.tag, str) or _local_tag(node) in ("head", "header"):
                continue
            if _local_tag(node) == "table" and node.find(".//{*}nonFraction") is not None:
                return
            if next(node.iterdescendants(*_BLOCKS), None) is not None:
                stack += list(node)
            elif text := _words(node):
                yield text[-MAX_TEXT:]


def _words(node: _Node) -> str:
    """An element's text on one line, with a space where the page breaks the line."""
    if not len(node):
        return " ".join((node.text or "").split())
    pieces = []
    for event, inner in etree.iterwalk(node, events=("start", "end")):
        if not isinstance(inner.tag, str):
            pieces.append(inner.tail or "" if event == "end" else "")
        elif event == "start":
            pieces += [" " * (_local_tag(inner) in ("br", "div", "p")), inner.text or ""]
        elif inner is not node:
            pieces.append(inner.tail or "")
    return " ".join("".join(pieces).replace("\u200b", "").split())


def _local_tag(node: _Node) -> str:
    return node.tag.rpartition("}")[2]


def _local(name: str | None) -> str:
    return (name or "").strip().rpartition(":")[2]


def _text(node: _Node, child: str) -> str:
    return (node.findtext(f".//{{*}}{child}") or "").strip()
