"""A valuation by code, for which a model may only propose assumptions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from finance_crew.evidence import Note, RecordTable
from finance_crew.finance.display import capitalized, title
from finance_crew.finance.figures import Figure
from finance_crew.market.company_index import Company
from finance_crew.reports.tables import Cell, Table
from finance_crew.reports.valuation import assumptions_table, ranges_table
from finance_crew.text.valuation import find_assumptions
from finance_crew.tools.tool import Finding, ResearchTool
from finance_crew.valuation.assumptions import Overrides, read_pairs
from finance_crew.valuation.multiples import MULTIPLES
from finance_crew.valuation.summary import shortened
from finance_crew.valuation.valuer import Valuer


class ValuationArguments(BaseModel):
    company: str
    assumptions: str = Field(
        "", description="As in: growth=8%, target_margin=30%, wacc=9%, terminal_growth=3%, pe=25"
    )


class Valuation(ResearchTool):
    name: str = "valuation"
    description: str = (
        "What a share is worth by DCF or at a multiple. Every assumption has a default."
    )
    args_schema: type[BaseModel] = ValuationArguments

    def read_arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Models also send the assumptions as a list or as a mapping."""
        pairs = given.get("assumptions") or ""
        if isinstance(pairs, dict):
            pairs = [f"{name}={value}" for name, value in pairs.items()]
        text = ", ".join(map(str, pairs)) if isinstance(pairs, list) else pairs
        return super().read_arguments({**given, "assumptions": text})

    def find(self, company: str, assumptions: str) -> Iterable[Finding]:
        overrides = self._attributed(assumptions)
        return self.tool_context.for_each([company], self.name, lambda c: self._value(c, overrides))

    def _attributed(self, assumptions: str) -> Overrides:
        """What a model sends is its own, unless the person's words state that very assumption."""
        pairs = filter(str.strip, re.split(r"[;\n]|,(?=\s*[A-Za-z]|\s*$)", assumptions))
        if not self.tool_context.is_models:
            return read_pairs(pairs)
        stated = {each.value for each in find_assumptions(self.tool_context.asked)}
        return {
            name: replace(override, by="user") if (name, override.value) in stated else override
            for name, override in read_pairs(pairs, "model").items()
        }

    def _value(self, company: Company, overrides: Overrides) -> Iterator[Finding]:
        valuer = Valuer(self.tool_context.market, company)
        is_multiples = overrides and overrides.keys() <= MULTIPLES.keys()
        valuation = valuer.at_multiples(overrides) if is_multiples else valuer.value(overrides)
        share = valuation.value_per_share and valuation.sheet.cells["terminal_share"]
        results = [valuation.value_per_share, share, *valuation.at_multiples, valuation.upside]
        rows: list[list[Cell]] = [
            [capitalized(title(f)), f] for f in (*results, *valuation.implied) if f
        ]
        rows += [
            [f"{capitalized(title(f))}, {f.period}", f]
            for f in (*valuation.forward, *(worth.inputs[1] for worth in valuation.at_multiples))
        ]
        if valuation.price and valuation.price.metric != "price":
            rows.append([capitalized(title(valuation.price)), valuation.price])
        tables = [
            Table(f"Valuation of {company.label}", ["", "Value"], rows),
            assumptions_table(valuation),
            ranges_table(valuation.ranges, valuation.price),
        ]
        yield from (_as_record(table) for table in tables if table.rows)
        yield from valuation.gaps
        yield from map(Note, valuation.notes)
        if valuation.value_per_share:
            yield Note(
                f"`finance-crew value {company.id}` shows each year, and saves an Excel model."
            )


def _as_record(table: Table) -> RecordTable:
    rows = tuple(
        tuple(shortened(cell) if isinstance(cell, Figure) else cell for cell in row)
        for row in table.rows
    )
    return RecordTable(table.caption, tuple(table.header), rows, table.labels)
