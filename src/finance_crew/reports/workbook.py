"""A report as a workbook, whose computed figures are live formulas over their inputs.

The sheet Figures holds every number once, and the tables on the sheet Report point at it. A
statement as filed has a sheet of its own.
"""

import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any

from markdown_it import MarkdownIt
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from finance_crew.finance.display import MILLION, ratio_places, standing
from finance_crew.finance.figures import Figure
from finance_crew.finance.units import currency_of
from finance_crew.reports.calculation import SPREADSHEET, Calculation, Lineage
from finance_crew.reports.content import CitedExcerpt, Content, Prose, safe_text, safe_url
from finance_crew.reports.footnotes import describe, unguarded
from finance_crew.reports.tables import Table, heading

if TYPE_CHECKING:
    from finance_crew.evidence import Paragraph

#: The columns of Figures, with their widths.
COLUMNS = {
    **{"Id": 9, "Company": 11, "Metric": 32, "Segment": 18, "Period": 13, "Period end": 12},
    **{"Value": 22, "Unit": 11, "Formula": 42, "Source": 36, "Tag": 36, "Notes": 50},
    "Address": 50,
}
COLUMN = {name: number for number, name in enumerate(COLUMNS)}
#: Excel's limits on a link's length, the links on a sheet, and a formula's length and depth.
MAX_ADDRESS, MAX_LINKS, MAX_FORMULA, MAX_NESTING = 2_000, 65_000, 8192, 64
#: Prose on Report is merged across this many columns, which hold about this many characters.
PROSE_COLUMNS, PROSE_WIDTH = 6, 125
#: The widths of Report's first column and of its others.
FIRST_WIDTH, WIDTH = 40, 20
#: Excel's tallest row, in points, and about how many words of prose it shows.
MAX_HEIGHT, MAX_WORDS = 409, 450
#: As in any financial model, a typed-in number is blue and a formula is black.
PLAIN, REPORTED, MUTED, LINK = "#16202C", "#0000FF", "#5A6676", "#17558F"
ASSUMED = "#FFF8DC"
CHANGES: dict[str, dict[str, Any]] = {
    "kept": {},
    "inserted": {"font_color": "#146C43", "underline": 1},
    "deleted": {"font_color": "#B3261E", "font_strikeout": True},
}


def as_workbook(content: Content) -> bytes:
    """The bytes of an .xlsx file."""
    saved = io.BytesIO()
    with Workbook(saved, {"in_memory": True}) as workbook:
        add_report(workbook, content)
    return saved.getvalue()


def add_report(workbook: Workbook, content: Content) -> None:
    lineage = Lineage(content)
    workbook.set_properties({"author": "Finance Crew"})
    for table in content.tables:
        if table.sheet:
            _StatementSheet(workbook, table.sheet, lineage).fill(table, content.title)
    _ReportSheet(workbook, "Report", lineage).fill(content)
    _FiguresSheet(workbook, "Figures", lineage).fill()


class SheetWriter:
    """Writes a sheet from the top down. A `style` holds XlsxWriter's format properties."""

    def __init__(self, workbook: Workbook, name: str, lineage: Lineage) -> None:
        self._workbook = workbook
        self._lineage = lineage
        self._row = 0
        self._formats: dict[frozenset[tuple[str, Any]], Any] = {}
        self._sheet = workbook.add_worksheet(name)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)

    def _format(self, **style: Any) -> Any:
        if (key := frozenset(style.items())) not in self._formats:
            self._formats[key] = self._workbook.add_format({"font_color": PLAIN} | style)
        return self._formats[key]

    def _text(self, column: int, text: str | None, url: str | None = None, **style: Any) -> None:
        if not (text := safe_text(text or "")):
            return
        if text.lstrip().startswith(("=", "+", "-", "@")):
            style["quote_prefix"] = True  # So that editing the cell does not make it a formula.
        address = safe_url(url or "")
        if address and len(address) <= MAX_ADDRESS and self._row < MAX_LINKS:
            # XlsxWriter turns a `file:` address into a Windows path, unless it is in capitals.
            self._sheet.write_url(self._row, column, re.sub("^file:", "FILE:", address))
            style["font_color"] = LINK
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "  # XlsxWriter would take it for its own rich text, and not escape it.
        self._sheet.write_string(self._row, column, text, self._format(**style))

    def _formula(
        self, column: int, formula: str, figure: Figure, *, short: bool = False, bold: bool = False
    ) -> None:
        """Write a formula with its result, for previews that do not calculate."""
        look = {"bold": bold, "valign": "top", **_look(figure)}
        style = self._format(num_format=_number_format(figure, short), **look)
        self._sheet.write_formula(self._row, column, formula, style, float(figure.value))

    def _header(self, names: Sequence[str], numeric: Sequence[int]) -> None:
        for column, name in enumerate(names):
            side = "right" if column in numeric else "left"
            self._sheet.write_blank(self._row, column, None, self._format(bottom=1))
            self._text(column, name, bold=True, bottom=1, align=side, text_wrap=True)
        self._row += 1

    def _value_cell(self, figure: Figure) -> str:
        """The cell of Figures that holds a figure's value."""
        return str(xl_rowcol_to_cell(self._lineage.index(figure) + 1, COLUMN["Value"]))


class _ReportSheet(SheetWriter):
    def fill(self, content: Content) -> None:
        self._paragraph(content.title, font_size=16, bold=True)
        self._paragraph(content.notice, font_color=MUTED)
        self._paragraph(content.banner, bold=True)
        self._body(content)
        for section in content.sections:
            self._row += 1
            self._paragraph(section.title, font_size=13, bold=True)
            self._body(section)
            for quote in section.quotes:
                self._paragraph(str(quote))
            for line in section.remarks():
                self._paragraph(line, font_color=MUTED)
        addresses = [url for _, _, url in content.sources.listed()]
        for name, lines in content.back_matter().items():
            self._row += 1
            self._paragraph(name, bold=True)
            for index, line in enumerate(lines):
                self._paragraph(line, addresses[index] if name == "Sources" else None)
        for write_up in content.write_ups:
            self._prose(write_up)
        tables = (table for part in [content, *content.sections] for table in part.tables)
        width = max([PROSE_COLUMNS, *(len(table.header) for table in tables)])
        self._sheet.set_column(0, 0, FIRST_WIDTH)
        self._sheet.set_column(1, width - 1, WIDTH)
        self._sheet.hide_gridlines(2)

    def _body(self, content: Content) -> None:
        self._prose(content.answer)
        for table in content.tables:
            if not table.sheet:
                self._table(table)
        for excerpt in content.excerpts:
            self._excerpt(excerpt)

    def _prose(self, prose: Prose) -> None:
        self._row += 1
        for paragraph in _paragraphs(prose.markdown):
            self._paragraph(prose.fill(paragraph))

    def _paragraph(
        self, text: str | None, url: str | None = None, *, is_merged: bool = False, **style: Any
    ) -> None:
        if not text:
            return
        size = style.get("font_size", 11)
        lines = int(len(text) * size / 11) // PROSE_WIDTH + 1
        if is_merged or (lines > 1 and not url):  # A link need not be read to its end.
            self._sheet.merge_range(self._row, 0, self._row, PROSE_COLUMNS - 1, "")
            self._sheet.set_row(self._row, min(lines * size * 1.4, MAX_HEIGHT))
            style |= {"valign": "top", "text_wrap": True}
        self._text(0, text, url, **style)
        self._row += 1

    def _excerpt(self, excerpt: CitedExcerpt) -> None:
        self._row += 1
        self._paragraph(f"{excerpt.caption} {excerpt.marks}", bold=True)
        for paragraph in excerpt.paragraphs:
            style: dict[str, Any] = {"italic": paragraph.kind == "heading"}
            for parts in _cellfuls(paragraph):
                row, text = self._row, " ".join(words for words, _ in parts)
                self._paragraph(text, is_merged=True, **style, **CHANGES[parts[0][1]])
                pieces = []
                for words, change in parts:
                    look = self._format(**style, **CHANGES[change])
                    pieces += [look, words, self._format(**style), " "]
                if len(parts) > 1:
                    wrapped = self._format(valign="top", text_wrap=True)
                    self._sheet.write_rich_string(row, 0, *pieces[:-2], wrapped)

    def _table(self, table: Table) -> None:
        self._row += 1
        self._paragraph(table.caption, bold=True)
        spans = _spans(table)
        starts = [0, *accumulate(spans)]
        names = dict(zip(starts, table.header, strict=False))
        columns = range(starts[-1])
        self._header([names.get(n, "") for n in columns], columns[starts[table.labels] :])
        for number, row in enumerate(table.rows):
            bold, lines = number in table.totals, 1
            for cell, column, span in zip(row, starts, spans, strict=False):
                if isinstance(cell, Figure):
                    formula = f"Figures!{self._value_cell(cell)}"
                    self._formula(column, formula, cell, short=True, bold=bold)
                    continue
                if span > 1:
                    self._sheet.merge_range(self._row, column, self._row, column + span - 1, "")
                side = "left" if column < starts[table.labels] else "right"
                self._text(column, cell, align=side, valign="top", text_wrap=True, bold=bold)
                width = WIDTH * span + (FIRST_WIDTH - WIDTH) * (column == 0)
                lines = max(lines, len(textwrap.wrap(cell, width)))
            if lines > 1:  # Not every reader fits a row to its text, and none fits a merged cell.
                self._sheet.set_row(self._row, min(lines * 15, MAX_HEIGHT))
            self._row += 1


def _spans(table: Table) -> list[int]:
    """How many columns each takes. The one with sentences in it gets those that are spare."""
    spans = [1] * len(table.header)
    longest = [
        max(len(c) if isinstance(c, str) else 0 for c in own)
        for own in zip(*table.rows, strict=True)
    ]
    if table.has_records and max(longest[1:], default=0) > FIRST_WIDTH:
        longest[0] = 0  # The first is wide already.
        spans[longest.index(max(longest))] += max(PROSE_COLUMNS - len(spans), 0)
    return spans


def _cellfuls(paragraph: "Paragraph") -> Iterator[list[tuple[str, str]]]:
    """A paragraph's words with their changes, in parts that the tallest row can show."""
    bullet = [("\N{BULLET}", "kept")] * (paragraph.kind == "item")
    words = bullet + [(w, p.change) for p in paragraph.parts for w in safe_text(p.text).split()]
    for start in range(0, len(words), MAX_WORDS):
        runs = groupby(words[start : start + MAX_WORDS], lambda word: word[1])
        yield [(" ".join(word for word, _ in run), change) for change, run in runs]


class _StatementSheet(SheetWriter):
    """A statement with its periods across. Subtotals are as reported, and not computed again."""

    def fill(self, table: Table, company: str) -> None:
        self._text(0, f"{company}: {table.caption}", bold=True)
        self._row += 1
        self._header(table.header, range(1, len(table.header)))
        for number, (label, *cells) in enumerate(table.rows):
            style: dict[str, Any] = {"bold": True, "top": 1} if number in table.totals else {}
            self._text(0, str(label), text_wrap=True, italic=not any(cells), **style)
            for column, cell in enumerate(cells, start=1):
                if isinstance(cell, Figure):
                    look = {"num_format": _number_format(cell, True), "font_color": REPORTED}
                    self._sheet.write_number(
                        self._row, column, cell.value, self._format(**look, **style)
                    )
                else:
                    self._text(column, cell, align="right", font_color=MUTED)
            self._row += 1
        self._sheet.set_column(0, 0, 64)
        self._sheet.set_column(1, len(table.header) - 1, 16)
        self._sheet.freeze_panes(2, 1)
        self._sheet.hide_gridlines(2)


class _FiguresSheet(SheetWriter):
    def fill(self) -> None:
        self._header(list(COLUMNS), [COLUMN["Value"]])
        for figure in self._lineage:
            self._figure(figure)
            self._row += 1
        for column, width in enumerate(COLUMNS.values()):
            self._sheet.set_column(column, column, width)
        self._sheet.freeze_panes("D2")

    def _figure(self, figure: Figure) -> None:
        notes = list(filter(None, [standing(figure), *figure.notes]))
        if formula := self._live_formula(figure):
            self._formula(COLUMN["Value"], formula, figure)
        else:
            style = self._format(
                num_format=_number_format(figure), font_color=REPORTED, **_look(figure)
            )
            self._sheet.write_number(self._row, COLUMN["Value"], figure.value, style)
            if figure.inputs:
                notes.append("computed, but not as a live formula")
        day = self._format(num_format="yyyy-mm-dd")
        self._sheet.write_datetime(self._row, COLUMN["Period end"], figure.period_end, day)
        texts = {
            "Id": self._lineage.id(figure),
            "Company": figure.company,
            "Metric": figure.label or heading(figure.metric),
            "Segment": figure.segment,
            "Period": figure.period,
            "Unit": figure.unit,
            "Formula": figure.formula and unguarded(figure.formula),
            "Tag": None if figure.inputs else figure.source.tag,
            "Notes": "; ".join(notes),
            "Address": figure.source.url,
        }
        for name, text in texts.items():
            self._text(COLUMN[name], text)
        self._text(COLUMN["Source"], describe(figure.company, figure.source), figure.source.url)

    def _live_formula(self, figure: Figure) -> str | None:
        """The figure's calculation over its inputs' cells, if Excel can hold it."""
        if not (calculation := Calculation.of(figure)):
            return None
        formula = calculation.format(list(map(self._value_cell, figure.inputs)), SPREADSHEET)
        depths = accumulate((letter == "(") - (letter == ")") for letter in formula)
        return formula if len(formula) < MAX_FORMULA and max(depths) <= MAX_NESTING else None


def _look(figure: Figure) -> dict[str, Any]:
    """An assumption is shaded, and a projection is in italics."""
    return {"bg_color": ASSUMED} if figure.assumed_by else {"italic": figure.is_projected}


def _number_format(figure: Figure, short: bool = False) -> str:
    """Excel's format for a figure. Where space is `short`, large amounts show in millions."""
    if figure.unit == "percent":
        return '0.0%" points"' if figure.in_points else "0.0%"
    if figure.unit == "ratio":
        return "#,##0." + "0" * ratio_places(figure.value)
    if figure.unit == "days":
        return '#,##0.0" days"'
    digits = "#,##0.00##" if "/" in figure.unit else "#,##0"
    if short and "/" not in figure.unit and abs(figure.value) >= MILLION:
        digits = '#,##0.0,,"M"'
    currency = currency_of(figure.unit) or ""
    # A unit is a service's text, and a quotation mark in it would end the literal.
    prefix = '"$"' if currency == "USD" else f'"{currency} "' if currency.isalpha() else ""
    return f"{prefix}{digits};-{prefix}{digits}"


def _paragraphs(markdown: str) -> Iterator[str]:
    """Each paragraph, list item or table row, without Markdown's marks."""
    cells: list[str] = []
    for token in MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown):
        if token.type in ("inline", "fence", "code_block"):
            parts = token.children or [token]
            cells.append("".join(" " if "break" in p.type else p.content for p in parts))
        if token.type in ("paragraph_close", "heading_close", "tr_close", "fence", "code_block"):
            yield " | ".join(cells)
            cells = []
