"""Figures and gaps as aligned plain text, for commands that need no model."""

import re
from collections.abc import Mapping, Sequence

from finance_crew.finance.figures import Figure, Gap
from finance_crew.market.directory import Company
from finance_crew.reports.footnotes import Sources, caveats, formulas, gap_lines
from finance_crew.reports.tables import Table, Tables


def render(
    figures: Sequence[Figure],
    gaps: Sequence[Gap],
    companies: Mapping[str, Company],
    notices: Sequence[str] = (),
) -> str:
    sources = Sources()
    tables = Tables(lambda id: str(companies[id]), gaps).arrange(figures)
    blocks = [aligned(table, sources) for table in tables]
    unnamed = [str(c) for c in companies.values() if not any(str(c) in block for block in blocks)]
    defined = [f"{name} = {formula}" for name, formula in formulas(figures).items()]
    sections = {
        "Companies": unnamed,
        "Notes": [*defined, *caveats(figures, sources), *notices],
        "Sources": sources.lines(),
        "Not found": gap_lines(gaps),
    }
    return printable("\n\n".join([*blocks, *indented(sections)]))


def indented(sections: Mapping[str, Sequence[str]]) -> list[str]:
    """Each heading that has lines, with those under it."""
    return ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]


def printable(text: str) -> str:
    """Text from a service cannot move the cursor or retitle the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def aligned(table: Table, sources: Sources) -> str:
    grid = table.worded(sources.cell)
    widths = [max(len(row[column]) for row in grid) for column in range(len(table.header))]
    grid.insert(1, ["-" * width for width in widths])
    lines = [
        "  ".join(
            cell.ljust(width) if column < table.labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in grid
    ]
    return "\n".join(filter(None, [table.caption, *lines]))
