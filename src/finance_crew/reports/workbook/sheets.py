"""The two sheets. Figures holds every number once, and the tables on Report point at it."""

import io
from decimal import Decimal
from itertools import accumulate
from typing import cast

from markdown_it import MarkdownIt
from openpyxl import Workbook
from openpyxl.cell.cell import Cell
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from finance_crew.finance.figures import Figure
from finance_crew.reports.content import Content, Prose
from finance_crew.reports.footnotes import describe, unguarded
from finance_crew.reports.lineage import Lineage
from finance_crew.reports.tables import Table, heading
from finance_crew.reports.workbook.cells import BOLD, MUTED, PLAIN, font, number_format, put_text
from finance_crew.reports.workbook.results import with_results
from finance_crew.reports.working import SPREADSHEET, Working

#: The columns of Figures, with their widths.
COLUMNS = {
    **{"Id": 9, "Company": 11, "Metric": 32, "Segment": 18, "Period": 13, "Period end": 12},
    **{"Value": 22, "Unit": 11, "Formula": 42, "Source": 36, "Tag": 36, "Notes": 50},
    "Address": 50,
}
VALUE = get_column_letter(list(COLUMNS).index("Value") + 1)
#: Excel's limits on a formula's length and depth.
MAX_FORMULA, MAX_NESTING = 8192, 64
#: Prose on Report is merged across this many columns, which hold about this many characters.
PROSE_COLUMNS, PROSE_WIDTH = 6, 125
#: As in any financial model, a typed-in number is blue and a formula is black.
REPORTED = font("0000FF")
RULED = Border(bottom=Side(style="thin"))


def as_workbook(content: Content) -> bytes:
    workbook, lineage = Workbook(), Lineage(content)
    workbook.remove(workbook.worksheets[0])
    report = _ReportSheet(workbook.create_sheet("Report"), lineage)
    report.fill(content)
    figures = _FiguresSheet(workbook.create_sheet("Figures"), lineage)
    figures.fill()
    workbook.properties.creator = "Finance Crew"
    workbook.save(saved := io.BytesIO())
    return with_results(saved.getvalue(), [report.results, figures.results])


class _Sheet:
    def __init__(self, sheet: Worksheet, lineage: Lineage) -> None:
        self._sheet = sheet
        self._lineage = lineage
        self._row = 0
        self.results: dict[str, Decimal] = {}
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.page_setup.fitToPage = True

    def _next_row(self, width: int) -> list[Cell]:
        self._row += 1
        return [cast(Cell, self._sheet.cell(self._row, n)) for n in range(1, width + 1)]

    def _header(self, names: list[str], right: range) -> None:
        for column, (cell, name) in enumerate(zip(self._next_row(len(names)), names, strict=True)):
            put_text(cell, name, BOLD)
            cell.border = RULED
            cell.alignment = Alignment("right" if column in right else "left", wrap_text=True)

    def _formula(self, cell: Cell, formula: str, figure: Figure) -> None:
        cell.value, cell.font = f"={formula}", PLAIN
        self.results[cell.coordinate] = figure.value

    def _address(self, figure: Figure) -> str:
        """Of its value on Figures."""
        return f"{VALUE}{self._lineage.index(figure) + 2}"


class _FiguresSheet(_Sheet):
    def fill(self) -> None:
        value = list(COLUMNS).index("Value")
        self._header(list(COLUMNS), range(value, value + 1))
        for figure in self._lineage:
            self._figure(dict(zip(COLUMNS, self._next_row(len(COLUMNS)), strict=True)), figure)
        for column, width in enumerate(COLUMNS.values(), start=1):
            self._sheet.column_dimensions[get_column_letter(column)].width = width
        self._sheet.freeze_panes = "D2"

    def _figure(self, row: dict[str, Cell], figure: Figure) -> None:
        notes = list(figure.notes)
        if formula := self._live(figure):
            self._formula(row["Value"], formula, figure)
        else:
            row["Value"].value, row["Value"].font = figure.value, REPORTED
            notes += ["computed, but not as a live formula"] * bool(figure.inputs)
        row["Value"].number_format = number_format(figure)
        row["Period end"].value = figure.period_end
        texts = {
            "Id": self._lineage.id(figure),
            "Company": figure.company,
            "Metric": heading(figure.metric),
            "Segment": figure.segment,
            "Period": figure.period,
            "Unit": figure.unit,
            "Formula": figure.formula and unguarded(figure.formula),
            "Tag": None if figure.inputs else figure.source.tag,
            "Notes": "; ".join(notes),
            "Address": figure.source.url,
        }
        for column, text in texts.items():
            put_text(row[column], text)
        put_text(row["Source"], describe(figure.company, figure.source), url=figure.source.url)

    def _live(self, figure: Figure) -> str | None:
        if not (working := Working.of(figure)):
            return None
        formula = working.written([self._address(part) for part in figure.inputs], SPREADSHEET)
        depths = accumulate((letter == "(") - (letter == ")") for letter in formula)
        return formula if len(formula) < MAX_FORMULA and max(depths) <= MAX_NESTING else None


class _ReportSheet(_Sheet):
    def fill(self, content: Content) -> None:
        self._paragraph(content.title, font(size=16, bold=True))
        self._paragraph(content.notice, MUTED)
        self._paragraph(content.banner, BOLD)
        self._prose(content.answer)
        for table in content.tables:
            self._table(table)
        addresses = [url for _, _, url in content.sources.listed()]
        for name, lines in content.sections().items():
            self._row += 1
            self._paragraph(name, BOLD)
            for index, line in enumerate(lines):
                self._paragraph(line, url=addresses[index] if name == "Sources" else None)
        for write_up in content.write_ups:
            self._prose(write_up)
        self._sheet.sheet_view.showGridLines = False
        for column in range(1, max(self._sheet.max_column, PROSE_COLUMNS) + 1):
            self._sheet.column_dimensions[get_column_letter(column)].width = 20
        self._sheet.column_dimensions["A"].width = 40

    def _prose(self, prose: Prose) -> None:
        """A row for each paragraph, list item or table row, without Markdown's marks."""
        self._row += 1
        cells: list[str] = []
        for token in (
            MarkdownIt("commonmark", {"html": False}).enable("table").parse(prose.markdown)
        ):
            if token.type in ("inline", "fence", "code_block"):
                parts = token.children or [token]
                cells.append("".join(" " if "break" in p.type else p.content for p in parts))
            if token.type in (
                "paragraph_close",
                "heading_close",
                "tr_close",
                "fence",
                "code_block",
            ):
                self._paragraph(prose.fill(" | ".join(cells)))
                cells = []

    def _paragraph(self, text: str | None, style: Font = PLAIN, url: str | None = None) -> None:
        if not text:
            return
        [cell] = self._next_row(1)
        put_text(cell, text, style, url)
        size = style.sz or 11
        # A link need not be read to its end, and merging thousands of rows is slow.
        if (lines := int(len(text) * size / 11) // PROSE_WIDTH + 1) > 1 and not url:
            self._sheet.merge_cells(f"A{self._row}:{get_column_letter(PROSE_COLUMNS)}{self._row}")
            cell.alignment = Alignment(vertical="top", wrap_text=True)
            self._sheet.row_dimensions[self._row].height = min(lines * size * 1.4, 409)

    def _table(self, table: Table) -> None:
        self._row += 1
        self._paragraph(table.caption, BOLD)
        self._header(table.header, range(table.labels, len(table.header)))
        for row in table.rows:
            for column, (cell, held) in enumerate(zip(self._next_row(len(row)), row, strict=True)):
                if isinstance(held, Figure):
                    self._formula(cell, f"Figures!{self._address(held)}", held)
                    cell.number_format = number_format(held, short=True)
                else:
                    put_text(cell, held)
                    side = "left" if column < table.labels else "right"
                    cell.alignment = Alignment(side, wrap_text=True)
