"""A valuation as a financial model: assumptions in input cells, and the rest as live formulas.

Model holds the valuation. What-ifs repeats it in a column for each cell of the sensitivity table
and each case, since Excel's own data tables work in no other program.
"""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from finance_crew.finance.display import MILLION, capitalized
from finance_crew.finance.figures import Figure
from finance_crew.finance.formula import parse
from finance_crew.reports.calculation import Lineage
from finance_crew.reports.content import Content, Prose
from finance_crew.reports.valuation import AUTHORS, bridge_label, origin, ranges_table
from finance_crew.reports.workbook import ASSUMED, MUTED, REPORTED, SheetWriter, add_report
from finance_crew.valuation.assumptions import DEFINITIONS
from finance_crew.valuation.methods import LAGS, PROJECTED, TERMINAL, TOTALS, VALUE
from finance_crew.valuation.result import Valuation
from finance_crew.valuation.what_if import GROWTH_STEPS, RATE_STEPS, shifted_rates

INPUT = {"font_color": REPORTED, "bg_color": ASSUMED, "border": 4, "border_color": "#B8BEC6"}
FORMATS = {"percent": "0.00%", "ratio": "0.00#", "per_share": "#,##0.00"}
KEY = (
    "Blue cells are inputs, and black ones are formulas. A shaded cell is an assumption, and "
    "italics mark what is projected from them. Type over any assumption."
)
SNAPSHOT = "This sheet and Figures are as first computed. They do not follow changes to Model."


def valuation_workbook(valuation: Valuation, content: Content) -> bytes:
    """The bytes of an .xlsx file. `content` is the valuation's report."""
    multiples = [each for each in valuation.ranges if each.multiples]
    shown = [
        *(a.figure for a in valuation.assumptions if a.name not in valuation.sheet.formulas),
        *(f for each in multiples for f in (*each.multiples, each.low, each.middle, each.high)),
    ]
    # What was typed in has no evidence, and its one cell is on Model.
    evidence = replace(
        content,
        banner=SNAPSHOT,
        answer=Prose(content.answer.fill(content.answer.markdown)),
        tables=[ranges_table(multiples, None)] * bool(multiples),
        figures={id: f for id, f in content.figures.items() if f in shown and f.source.url},
    )
    saved = io.BytesIO()
    with Workbook(saved, {"in_memory": True}) as workbook:
        model = _Model(workbook, valuation, Lineage(evidence))
        model.fill(content)
        if valuation.value_per_share:
            model.fill_what_ifs(_WhatIfs(workbook, valuation, model))
        add_report(workbook, evidence)
    return saved.getvalue()


@dataclass(frozen=True, slots=True)
class _Change:
    """An assumption's other value in a what-if, and the formula for it unless it is typed in."""

    value: Decimal
    formula: str | None = None


class _Cells(SheetWriter):
    """A sheet that holds a method's cells. Money and shares are in millions."""

    def __init__(self, book: Workbook, name: str, valuation: Valuation, lineage: Lineage) -> None:
        super().__init__(book, name, lineage)
        self._valuation = valuation
        self._method = valuation.sheet.method
        self._sheet.hide_gridlines(2)

    def _write(
        self, column: int, unit: str, value: Decimal | None, formula: str | None, **style: Any
    ) -> None:
        """A number, or a formula with its result for previews that do not calculate."""
        look = self._format(num_format=FORMATS.get(unit, "#,##0.0"), align="right", **style)
        shown = "n/a" if value is None else float(value if unit in FORMATS else value / MILLION)
        if formula:
            self._sheet.write_formula(self._row, column, formula, look, shown)
        else:
            self._sheet.write_number(self._row, column, shown, look)

    def _translate(self, name: str, cell_of: Callable[[str], str]) -> str:
        """A cell's formula as a spreadsheet writes it."""

        def written(formula: str) -> str:
            text = re.sub(
                r"[a-z_]\w*(\()?",
                lambda word: word[0].upper() if word[1] else cell_of(word[0]),
                str(parse(formula)),
            )
            return text.replace(" ", "")

        if name in DEFINITIONS:
            return written(self._valuation.sheet.formulas[name])
        by_lag = [self._method.cells(lag)[name] for lag in LAGS]
        if len(set(by_lag)) > 1:
            return f"CHOOSE({cell_of('reinvestment_lag')}+1,{','.join(map(written, by_lag))})"
        formula = written(by_lag[0])
        if name == VALUE:
            finite = f"{cell_of(self._method.terminal_rate)}>{cell_of('terminal_growth')}"
            return f'IF({finite},IF({cell_of("equity_value")}>0,{formula},"n/a"),"n/a")'
        return formula


class _Model(_Cells):
    def __init__(self, book: Workbook, valuation: Valuation, lineage: Lineage) -> None:
        super().__init__(book, "Model", valuation, lineage)
        self.lineage = lineage
        self._places: dict[str, tuple[int, int]] = {}
        #: Formulas wait until every cell has its place: where, whose, and in what style.
        self._waiting: list[tuple[int, int, str, dict[str, Any]]] = []

    def cell(self, name: str) -> str:
        fixed = name in DEFINITIONS
        return str(xl_rowcol_to_cell(*self._places[name], row_abs=fixed, col_abs=fixed))

    def fill(self, content: Content) -> None:
        sheet = self._valuation.sheet
        self._line(f"{content.title}, by {self._method.title}", font_size=16, bold=True)
        self._line(
            f"Amounts are in millions of {sheet.defaults.currency}, but for those of a share."
        )
        if content.banner:
            self._line(content.banner, bold=True)
        self._line(KEY, font_color=MUTED)
        self._line(content.notice, font_color=MUTED)
        self._row += 1
        if sheet.value:
            self._named("Value per share", VALUE, bold=True, font_size=13)
        else:
            self._line('There is no value. "Not found" on the sheet Report says why.', bold=True)
        self._assumptions(content)
        if sheet.is_projected:
            self._projection()
            self._bridge()
        end = self._row
        for row, column, name, style in self._waiting:
            self._row = row
            is_own = self._places[name] == (self._row, column)
            formula = self._translate(name, self.cell) if is_own else self.cell(name)
            figure = sheet.cells.get(name)
            self._write(column, _unit(name), _amount(figure), formula, **style)
        self._row = end
        self._sheet.set_column(0, 0, 44)
        self._sheet.set_column(1, TERMINAL, 13)

    def fill_what_ifs(self, what_ifs: "_WhatIfs") -> None:
        sheet, table = self._valuation.sheet, self._valuation.sensitivity
        assert table
        rate, growth = self.cell(self._method.rate), self.cell("terminal_growth")
        rate_name = self._method.rate.replace("_", " ")
        self._heading(f"Value per share, by {rate_name} (down) and terminal growth (across)")
        top = self._row
        for column, (step, figure) in enumerate(zip(GROWTH_STEPS, table.growths, strict=True), 2):
            self._write(column, "percent", figure.value, f"{growth}{step:+}", bold=True, bottom=1)
        for step, figure, values in zip(RATE_STEPS, table.rates, table.values, strict=True):
            self._row += 1
            self._write(1, "percent", figure.value, f"{rate}{step:+}", bold=True, right=1)
            shift = f"Model!{xl_rowcol_to_cell(self._row, 1)}-Model!{rate}"
            for column, (other, value) in enumerate(zip(table.growths, values, strict=True), 2):
                changes = {
                    name: _Change(
                        sheet.cells[name].value + step, f"Model!{self.cell(name)}+{shift}"
                    )
                    for name in (*shifted_rates(sheet), self._method.terminal_rate)
                }
                axis = f"Model!{xl_rowcol_to_cell(top, column)}"
                changes["terminal_growth"] = _Change(other.value, axis)
                result = what_ifs.add(
                    f"{step * 100:+.0f}, {GROWTH_STEPS[column - 2] * 100:+.1f}", changes
                )
                is_base = not step and other.value == sheet.cells["terminal_growth"].value
                self._write(column, "per_share", _amount(value), result, italic=True, bold=is_base)
        self._row += 1
        if self._valuation.cases:
            self._heading("Cases, whose own assumptions are on the sheet What-ifs")
        for case in self._valuation.cases:
            result = what_ifs.add(case.name, {f.metric: _Change(f.value) for f in case.changed})
            self._text(0, capitalized(case.name))
            self._write(1, "per_share", _amount(case.value), result, italic=True)
            self._row += 1

    def _assumptions(self, content: Content) -> None:
        self._row += 1
        self._header(["Assumption", "Value", "  Whose", "Name", "", "Source"], [1])
        for each in self._valuation.assumptions:
            self._places[each.name] = (self._row, 1)
            self._text(0, capitalized(each.label))
            style = INPUT if each.figure.kind else {"font_color": REPORTED}
            if each.name in self._valuation.sheet.formulas:
                shaded = {key: value for key, value in INPUT.items() if key != "font_color"}
                self._waiting.append((self._row, 1, each.name, shaded))
            else:
                self._write(1, _unit(each.name), each.figure.value, None, **style)
            self._text(2, AUTHORS[each.by] if each.figure.kind else "Reported", indent=1)
            self._text(3, each.name, font_color=MUTED)
            self._text(5, origin(each, content.sources), font_color=MUTED)
            self._row += 1

    def _projection(self) -> None:
        self._row += 1
        years = [f"Year {year}" for year in range(1, TERMINAL)]
        self._header(["Projection", *years, "Terminal"], range(1, TERMINAL + 1))
        for line, figures in self._valuation.projections.items():
            is_flow = line in ("free_cash_flow", "excess_return")
            self._text(0, capitalized(PROJECTED[line].label), bold=is_flow)
            for year in (n for n, figure in enumerate(figures, start=1) if figure):
                self._places[name := f"{line}_{year}"] = (self._row, year)
                self._waiting.append((self._row, year, name, {"italic": True, "bold": is_flow}))
            self._row += 1

    def _bridge(self) -> None:
        self._heading("From present values to a share")
        self._named("Terminal value, before discounting", "terminal_value")
        for sign, name in self._method.bridge:
            self._named(
                bridge_label(sign, name), name, **{"bold": True, "top": 1} if sign == "=" else {}
            )
        self._named(capitalized(TOTALS["terminal_share"].label), "terminal_share")
        price, upside = self._valuation.price, self._valuation.upside
        if price and upside:
            paid = price.formula if price.metric == "price_per_share" and price.formula else "price"
            paid = re.sub(r"\w+", lambda name: self.cell(name[0]), paid)
            self._text(0, "Upside or downside")
            formula = f'IFERROR({self.cell(VALUE)}/({paid})-1,"n/a")'
            self._write(1, "percent", upside.value, formula, italic=True)
            self._row += 1

    def _named(self, label: str, name: str, **style: Any) -> None:
        """A line for one cell. Of two lines for the same one, the later has its formula."""
        if name not in DEFINITIONS:
            self._places[name] = (self._row, 1)
        self._waiting.append((self._row, 1, name, style | {"italic": name not in DEFINITIONS}))
        self._line(label, **style)

    def _heading(self, text: str) -> None:
        self._row += 1
        self._line(text, bold=True)

    def _line(self, text: str, **style: Any) -> None:
        self._text(0, text, **style)
        self._row += 1


class _WhatIfs(_Cells):
    def __init__(self, book: Workbook, valuation: Valuation, model: _Model) -> None:
        super().__init__(book, "What-ifs", valuation, model.lineage)
        self._model = model
        self._column = 0
        self._rows = {name: row for row, name in enumerate(self._names(), start=1)}
        self._text(0, "Points added to the rate and to growth, or a case", bold=True, bottom=1)
        for name, row in self._rows.items():
            self._row = row
            self._text(0, name)
        self._sheet.set_column(0, 0, 46)
        self._sheet.set_column(1, 40, 13)
        self._sheet.freeze_panes(1, 1)

    def add(self, title: str, changes: Mapping[str, _Change]) -> str:
        """Add a column, and return the reference to its value per share."""
        sheet = self._valuation.sheet
        self._row, self._column = 0, self._column + 1
        self._text(self._column, title, bold=True, bottom=1, align="right")
        amount = self._method.amounts(sheet.given | {n: c.value for n, c in changes.items()})
        for name, row in self._rows.items():
            self._row = row
            formula: str | None
            if name in changes:
                formula = changes[name].formula
            elif name not in DEFINITIONS:
                formula = self._translate(name, self._cell)
            elif (formula := f"Model!{self._model.cell(name)}") and name in sheet.formulas:
                own = self._translate(name, self._cell)  # Unless someone has typed over it.
                formula = f"IF(_xlfn.ISFORMULA({formula}),{own},{formula})"
            try:
                value = amount(name)
            except ArithmeticError:
                value = None
            style = {"italic": name not in DEFINITIONS} if formula else INPUT
            self._write(self._column, _unit(name), value, formula, **style)
        return f"'What-ifs'!{self._cell(VALUE)}"

    def _names(self) -> Iterator[str]:
        yield VALUE
        yield from self._method.uses(self._valuation.sheet.given)
        cells = self._method.cells(0)
        for line in PROJECTED:
            yield from (name for n in range(1, TERMINAL + 1) if (name := f"{line}_{n}") in cells)
        yield from (name for name in TOTALS if name in cells and name != VALUE)

    def _cell(self, name: str) -> str:
        return str(xl_rowcol_to_cell(self._rows[name], self._column))


def _unit(name: str) -> str:
    return (DEFINITIONS.get(name) or TOTALS.get(name) or PROJECTED[name.rpartition("_")[0]]).unit


def _amount(figure: Figure | None) -> Decimal | None:
    return figure.value if figure else None
