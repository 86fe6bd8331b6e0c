"""A finished valuation, as every front end gets it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

from finance_crew.finance.figures import Figure, Gap, Status, json_number, status_of
from finance_crew.market.company_index import Company
from finance_crew.valuation.assumptions import DEFINITIONS, Assumption
from finance_crew.valuation.methods import PROJECTED, TERMINAL, TOTALS
from finance_crew.valuation.multiples import Range
from finance_crew.valuation.sheet import Sheet
from finance_crew.valuation.what_if import Sensitivity


@dataclass(frozen=True, slots=True)
class Case:
    """The valuation with some assumptions changed."""

    name: str
    changed: Sequence[Figure]
    value: Figure | None


@dataclass(frozen=True, kw_only=True)
class Valuation:
    company: Company
    sheet: Sheet
    #: The price of one of the shares that the statements count, in their currency.
    price: Figure | None = None
    #: How far the value is above the price.
    upside: Figure | None = None
    #: The level of each driver at which the value equals the price.
    implied: Sequence[Figure] = ()
    sensitivity: Sensitivity | None = None
    #: The value at each multiple that was set.
    at_multiples: Sequence[Figure] = ()
    #: The price over analysts' estimates.
    forward: Sequence[Figure] = ()
    ranges: Sequence[Range] = ()
    cases: Sequence[Case] = ()
    gaps: Sequence[Gap] = ()
    #: Why the value may mislead. They are also the first of the notes.
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    peers: Sequence[Company] = field(default=(), repr=False)
    as_of: date | None = None

    @property
    def value_per_share(self) -> Figure | None:
        return self.sheet.value

    @property
    def status(self) -> Status:
        return status_of(bool(self.value_per_share or self.at_multiples), self.gaps)

    @property
    def assumptions(self) -> list[Assumption]:
        used = self.sheet.assumptions
        return [used[name] for name in DEFINITIONS if name in used]

    @property
    def projections(self) -> dict[str, list[Figure | None]]:
        """Each line for years 1 to 10 and the terminal year, which is not discounted itself."""
        cells, years = self.sheet.cells, range(1, TERMINAL + 1)
        lines = [line for line in PROJECTED if f"{line}_1" in cells and self.sheet.is_projected]
        return {line: [cells.get(f"{line}_{year}") for year in years] for line in lines}

    @cached_property
    def figures(self) -> Mapping[str, Figure]:
        """Every figure by its id, the value first."""
        table = self.sensitivity
        found = [
            self.value_per_share,
            *self.at_multiples,
            *(self.price, self.upside, *self.implied, *self.forward),
            *(self.sheet.cells.get(name) for name in TOTALS),
            *(assumption.figure for assumption in self.assumptions),
            *(figure for line in self.projections.values() for figure in line),
            *(figure for row in (table.values if table else ()) for figure in row),
            *(case.value for case in self.cases),
            *(f for r in self.ranges for f in (*r.multiples, r.low, r.middle, r.high)),
        ]
        return {f"E{n}": f for n, f in enumerate(dict.fromkeys(filter(None, found)), start=1)}

    def to_json(self) -> dict[str, Any]:
        ids = {figure: id for id, figure in self.figures.items()}
        table = self.sensitivity
        return {
            "company": self.company.id,
            "method": self.sheet.method.name,
            "status": self.status,
            "value_per_share": _number(self.value_per_share),
            "figures": [figure.to_json(id, ids) for id, figure in self.figures.items()],
            "assumptions": [each.to_json(ids[each.figure]) for each in self.assumptions],
            "sensitivity": table
            and {
                "rates": list(map(_number, table.rates)),
                "terminal_growths": list(map(_number, table.growths)),
                "values": [list(map(_number, row)) for row in table.values],
            },
            "cases": [
                {
                    "name": case.name,
                    "assumptions": {figure.metric: _number(figure) for figure in case.changed},
                    "value_per_share": _number(case.value),
                }
                for case in self.cases
            ],
            "ranges": [
                {"label": r.label, "multiples": list(map(_number, r.multiples))}
                | {"low": _number(r.low), "middle": _number(r.middle), "high": _number(r.high)}
                for r in self.ranges
            ],
            "gaps": [gap.to_json() for gap in self.gaps],
            "warnings": list(self.warnings),
            "notes": list(self.notes),
        }


def _number(figure: Figure | None) -> float | None:
    return json_number(figure.value) if figure else None
