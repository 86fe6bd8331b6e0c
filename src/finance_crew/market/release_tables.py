"""What an earnings release prints besides its statements: its segments and adjusted measures."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from finance_crew.errors import NoData
from finance_crew.finance.display import capitalized
from finance_crew.finance.figures import By, Figure, Role
from finance_crew.market.breakdowns import REGION
from finance_crew.market.releases import CitedRelease
from finance_crew.tables.cells import FACTORS, Cell, PrintedTable
from finance_crew.tables.grid import Row
from finance_crew.tables.proven_lines import LABELS, find_sums, plain_label

ADJUSTED_EPS = "adjusted diluted EPS"
#: The company's own headline measures: the end of each one's unit, and its label less its basis.
_ADJUSTED = {
    "adjusted gross margin": ("percent", r"gross (profit )?margin( percent\w*)?"),
    "adjusted operating income": ("", LABELS["income"]["operating_income"]),
    "adjusted operating margin": ("percent", r"operating (income )?margin( percent\w*)?"),
    "adjusted EBITDA": ("", r"ebitda"),
    "adjusted net income": ("", r"net (income|earnings|loss)"),
    ADJUSTED_EPS: (
        "/share",
        r"(diluted )?(eps|(net )?(earnings|income|loss) per (diluted |common )*share)( diluted)?",
    ),
    "company-defined free cash flow": ("", r"free cash flow"),
}
_BASIS = re.compile(r"\b(non gaap|(as )?adjusted|attributable to .*?(?= per | diluted|$))")
_RECONCILES = re.compile(r"(?i)eliminat|reconcil|unallocated|intersegment|corporate|hedging")


def adjusted_measures(release: CitedRelease, company: str) -> list[Figure]:
    """The headline non-GAAP measures, in each period. One that is printed two ways is left out."""
    found: dict[tuple[str, str], dict[Decimal, Figure]] = {}
    for cell in (cell for table in release.tables for cell in table.cells if cell.is_adjusted):
        # In a reconciliation, a row may be only "Non-GAAP", under the measure's name.
        own = _without_basis(cell.label)
        label = own if own not in ("", "diluted") else f"{_section(cell.row)} {own}".strip()
        if _without_basis(cell.column):
            continue
        for name, (unit, pattern) in _ADJUSTED.items():
            with suppress(NoData):
                if re.fullmatch(pattern, label):
                    figure = cell.figure(company, name, release.source)
                    if figure.unit.endswith(unit) if unit else figure.unit.isupper():
                        found.setdefault((name, figure.period), {}).setdefault(figure.value, figure)
    single = (next(iter(values.values())) for values in found.values() if len(values) == 1)
    return sorted(single, key=lambda figure: list(_ADJUSTED).index(figure.metric))


def _without_basis(text: str) -> str:
    return " ".join(_BASIS.sub("", plain_label(text)).split())


def _section(row: Row) -> str:
    return _without_basis("".join(row.sections[-1:]))


def release_segments(
    release: CitedRelease, revenue: Figure, profit: Figure | None = None
) -> list[Figure]:
    """Revenue by segment, product and region, in each period, and the segments' operating income.

    A breakdown is any run of rows that adds up to the company's own figure. Of two of one kind,
    the finer is kept.
    """
    kinds: dict[By | None, list[Figure]] = {}
    for parts in _breakdowns(release, revenue):
        kept = kinds.setdefault(parts[0].by, parts)
        if _names(parts) == _names(kept):  # The same again, beside another quarter.
            periods = {figure.period for figure in kept}
            kept += [figure for figure in parts if figure.period not in periods]
        elif len(_names(parts)) > len(_names(kept)):
            kinds[parts[0].by] = parts
    # An income statement adds up to the profit too, but not from rows that have revenue.
    for parts in _breakdowns(release, profit) if profit else ():
        by = min(kinds, key=lambda by: len(_names(kinds[by]) ^ _names(parts)), default=None)
        if by and len(shared := _names(kinds[by]) & _names(parts)) > 1:
            return [
                *(figure for own in kinds.values() for figure in own),
                *(
                    replace(f, by=by, role=f.role if f.segment in shared else "reconciling")
                    for f in parts
                ),
            ]
    return [figure for own in kinds.values() for figure in own]


def _names(parts: Sequence[Figure]) -> set[str | None]:
    return {figure.segment for figure in parts}


def _breakdowns(release: CitedRelease, whole: Figure) -> Iterator[list[Figure]]:
    """Each run of rows that adds up to a figure. That also proves their scale and currency."""
    for table in release.tables:
        rows = table.reported
        columns = sorted({cell.position for cells in rows.values() for cell in cells.values()})
        totals = {row: f for row in rows if (f := _factor(rows[row].get(whole.period), whole))}
        start = 0
        for total, factor in totals.items():
            # From the total before, or else a last part would pass for it less the other parts.
            end = table.grid.rows.index(total) + 1
            terms = find_sums(table.grid.rows[start:end], columns)
            tree = dict(_under(total, {row: term.total for row, term in terms.items()}))
            start = end if tree else start
            if not tree or any(terms[row].sign < 0 or row not in rows for row in tree):
                continue
            by, names = _kind(table, list(tree)), _distinct_names(tree)
            yield [
                replace(
                    cell.scaled(factor, whole.unit).figure(
                        whole.company, whole.metric, release.source
                    ),
                    by=by,
                    segment=names[row],
                    role=_role(row, tree),
                    part_of=names.get(tree[row]),
                    notes=(),
                )
                for row in sorted(tree, key=table.grid.rows.index)
                for cell in rows[row].values()
            ]


def _factor(cell: Cell | None, whole: Figure) -> int | None:
    """What makes a printed amount equal to a figure, if anything does."""
    amounts = ((factor, cell.amount.value * factor) for factor in FACTORS if cell and whole.value)
    return next((f for f, v in amounts if abs(v - whole.value) <= abs(whole.value) / 10_000), None)


def _under(total: Row, totals: dict[Row, Row]) -> Iterator[tuple[Row, Row]]:
    """Every row that goes into a total, with the subtotal that it is directly under."""
    for row in (row for row in totals if totals[row] is total):
        yield row, total
        yield from _under(row, totals)


def _distinct_names(tree: dict[Row, Row]) -> dict[Row, str]:
    """Each row's name. "Other" may stand under each of two subtotals."""
    names = {
        row: capitalized(re.sub(r"(?i)^total | (total|segment)$", "", row.label)) for row in tree
    }
    counts = Counter(names.values())
    return {
        row: f"{name} ({names[tree[row]]})" if counts[name] > 1 and tree[row] in names else name
        for row, name in names.items()
    }


def _role(row: Row, tree: dict[Row, Row]) -> Role | None:
    if row in tree.values():
        return "subtotal"
    return "reconciling" if _RECONCILES.search(row.label) else None


def _kind(table: PrintedTable, rows: Sequence[Row]) -> By:
    if sum(bool(REGION.search(row.label)) for row in rows) * 2 > len(rows):
        return "geography"
    around = " ".join((table.title, *table.grid.stub, *rows[0].sections, rows[0].label))
    return "segment" if re.search(r"(?i)\bsegments?\b", around) else "product"
