"""Tables and sections as aligned plain text."""

from collections.abc import Mapping, Sequence

from finance_crew.reports.footnotes import Sources
from finance_crew.reports.tables import Table


def indented(sections: Mapping[str, Sequence[str]]) -> list[str]:
    """Each heading that has lines, with those under it."""
    return ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]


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
