"""A report laid out for a terminal of any width. A number is never cut or wrapped."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from rich import box
from rich.console import Console, JustifyMethod, RenderableType
from rich.markdown import Markdown
from rich.style import Style
from rich.table import Table as Grid
from rich.text import Text

from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure
from finance_crew.reports.content import Content, Prose
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.markdown import prose
from finance_crew.reports.outside import cleaned, link
from finance_crew.reports.series import series
from finance_crew.reports.tables import Cell, Table

#: Prose is hard to follow in longer lines.
MAX_PROSE = 100
#: A row's name is wrapped down to this before a table is split.
MIN_LABEL = 16
GUTTER = 2
LEVELS = "▁▂▃▄▅▆▇█"


def draw(content: Content, console: Console) -> None:
    width = min(console.width, MAX_PROSE)
    console.print(_text(content.title, "bold"), width=width)
    console.print(Text("─" * width, "dim") if _has_blocks(console) else "")
    if content.banner:
        console.print(_text(content.banner, "yellow"), "", sep="\n", width=width)
    if content.answer.markdown:
        console.print(_prose(content.answer, console, width))
    for table in content.tables:
        for grid in _grids(table, content.sources, console):
            console.print()
            if table.caption not in ("", content.title):
                console.print(_text(table.caption, "bold"))
            console.print(grid)
    for heading, lines in content.sections().items():
        console.print()
        console.print(Text(heading, "bold yellow" if heading == "Not found" else "bold"))
        if heading == "Sources":
            _print_sources(content.sources, console)
        else:
            console.print(_listed(lines), width=width)
    for write_up in content.write_ups:
        console.print()
        console.print(_prose(write_up, console, width))
    console.print()
    console.print(_text(content.notice, "dim"), width=width)


def sparkline(cells: Sequence[Cell]) -> str:
    """From the lowest value to the highest, with a blank for a missing period."""
    slots = series([cell for cell in cells if isinstance(cell, Figure)])
    values = [figure.value for figure in slots if figure]
    low, high = min(values, default=Decimal(0)), max(values, default=Decimal(0))
    step = (high - low) / (len(LEVELS) - 1) or 1
    return "".join(LEVELS[round((f.value - low) / step)] if f else " " for f in slots)


def _prose(words: Prose, console: Console, width: int) -> Text:
    # A hidden link could lead anywhere, so its address is printed.
    markdown = Markdown(cleaned(prose(words)), hyperlinks=False)
    lines = [
        Text.assemble(*((piece.text, piece.style or "") for piece in line))
        for line in console.render_lines(markdown, console.options.update_width(width), pad=False)
    ]
    for line in lines:
        line.rstrip()
        line.highlight_regex(r"\[\d+(,\d+)*\]", "dim")
    return Text("\n").join(lines if not lines or lines[0] else lines[1:])


def _grids(table: Table, sources: Sources, console: Console) -> Iterator[Grid]:
    """As many as it takes to fit the width, each with the names of the rows."""
    header, cells = table.header, list(zip(*table.rows, strict=True))
    columns = [_column(own, sources) for own in cells]
    trends = _has_blocks(console)
    if trends and any(down := [sparkline(own) for own in cells]):
        for column, line in zip(columns, ["Trend", *down[1:]], strict=True):
            column.append(Text(line, "cyan"))
    elif trends and any(across := [sparkline(row) for row in table.rows]):
        header, columns = [*header, "Trend"], [*columns, [Text(line, "cyan") for line in across]]
    widths = [
        max(*(cell.cell_len for cell in column), *map(len, name.split()), 1)
        for name, column in zip(header, columns, strict=True)
    ]
    room = console.width - sum(widths[1:]) - GUTTER * len(widths[1:])
    widths[0] = min(widths[0], max(room, min(MIN_LABEL, console.width // 3)))
    for batch in _batches(widths, console.width):
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        spare = console.width - sum(widths[n] + GUTTER for n in batch) + GUTTER
        for n in batch:
            # A heading stays on one line if there is room for that.
            extra = max(0, min(len(header[n]) - widths[n], spare))
            spare -= extra
            side: JustifyMethod = "left" if n < table.labels else "right"
            grid.add_column(
                _text(header[n]), justify=side, width=widths[n] + extra, overflow="fold"
            )
        for row in zip(*(columns[n] for n in batch), strict=True):
            grid.add_row(*row)
        yield grid


def _column(cells: Sequence[Cell], sources: Sources) -> list[Text]:
    """Marks are padded to one width, so that the numbers before them line up."""
    marks = [f" {sources.marks(cell)}" if isinstance(cell, Figure) else "" for cell in cells]
    width = max(map(len, marks))
    return [
        _text(show(cell, short=True) if isinstance(cell, Figure) else cell).append(
            mark.rjust(width), "dim"
        )
        for cell, mark in zip(cells, marks, strict=True)
    ]


def _batches(widths: Sequence[int], room: int) -> list[list[int]]:
    """Columns that fit side by side. Each batch starts with the first."""
    batches = [[0]]
    for column in range(1, len(widths)):
        used = sum(widths[n] + GUTTER for n in batches[-1])
        if len(batches[-1]) > 1 and used + widths[column] > room:
            batches.append([0])
        batches[-1].append(column)
    return batches


def _listed(lines: Sequence[str]) -> RenderableType:
    grid = Grid.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row(Text(" -", "dim"), _text(line))
    return grid


def _print_sources(sources: Sources, console: Console) -> None:
    for number, text, url in sources.listed():
        console.print(Text(f" [{number}] ", "dim") + _text(text))
        # An address that is broken across lines can be neither clicked nor copied.
        address = _text(url, Style(dim=True, link=link(url)))
        console.print(Text("     ") + address, soft_wrap=True)


def _text(text: str, style: str | Style = "") -> Text:
    """Never a plain string, in which rich would read `[red]` as markup."""
    return Text.assemble((" ".join(cleaned(text).split()), style))


def _has_blocks(console: Console) -> bool:
    return not console.options.ascii_only
