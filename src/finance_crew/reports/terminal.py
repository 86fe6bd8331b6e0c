"""A report laid out for a terminal of any width. A number is never cut or wrapped."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from rich import box
from rich.console import Console, JustifyMethod, RenderableType
from rich.markdown import Markdown
from rich.padding import Padding
from rich.style import Style
from rich.table import Table as Grid
from rich.text import Text

from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure
from finance_crew.reports.content import (
    CitedExcerpt,
    Content,
    Prose,
    safe_text,
    safe_url,
)
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.plain import prose_markdown
from finance_crew.reports.tables import Cell, Table, series

#: Prose is hard to follow in longer lines.
MAX_PROSE = 100
#: A row's name is wrapped down to this before a table is split.
MIN_LABEL = 16
GUTTER = 2
#: Changes are marked as `git diff --word-diff` does.
WORD_DIFF = {"kept": "{}", "inserted": "{{+{}+}}", "deleted": "[-{}-]"}
CHANGES = {"kept": "", "inserted": "green", "deleted": "red strike"}
LEVELS = "▁▂▃▄▅▆▇█"


def draw(content: Content, console: Console) -> None:
    width = min(console.width, MAX_PROSE)
    console.print(_text(content.title, "bold"), width=width)
    console.print(Text("─" * width, "dim") if _has_blocks(console) else "")
    if content.banner:
        console.print(_text(content.banner, "yellow"), "", sep="\n", width=width)
    _draw_body(content, console, width)
    for section in content.sections:
        console.print()
        console.print(_text(section.title, "bold underline"), width=width)
        _draw_body(section, console, width)
        if lines := [*map(str, section.quotes), *section.remarks()]:
            console.print(_listed(lines), width=width)
    for heading, lines in content.back_matter().items():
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


def _draw_body(content: Content, console: Console, width: int) -> None:
    """The answer, tables and excerpts, of a report or of one of its sections."""
    if content.answer.markdown:
        console.print(_prose(content.answer, console, width))
    for table in content.tables:
        for grid in _grids(table, content.sources, console):
            console.print()
            if table.caption not in ("", content.title):
                console.print(_text(table.caption, "bold"))
            console.print(grid)
    for excerpt in content.excerpts:
        _print_excerpt(excerpt, console, width)


def sparkline(cells: Sequence[Cell]) -> str:
    """A trend line from the lowest value to the highest, with a blank for a missing period."""
    slots = series([cell for cell in cells if isinstance(cell, Figure)])
    values = [figure.value for figure in slots if figure]
    low, high = min(values, default=Decimal(0)), max(values, default=Decimal(0))
    step = (high - low) / (len(LEVELS) - 1) or 1
    return "".join(LEVELS[round((f.value - low) / step)] if f else " " for f in slots)


def _prose(words: Prose, console: Console, width: int) -> Text:
    # A hidden link could lead anywhere, so its address is printed.
    markdown = Markdown(safe_text(prose_markdown(words)), hyperlinks=False)
    lines = [
        Text.assemble(*((piece.text, piece.style or "") for piece in line))
        for line in console.render_lines(markdown, console.options.update_width(width), pad=False)
    ]
    for line in lines:
        line.rstrip()
        line.highlight_regex(r"\[\d+(,\d+)*\]", "dim")
    return Text("\n").join(lines if not lines or lines[0] else lines[1:])


def _grids(table: Table, sources: Sources, console: Console) -> Iterator[Grid]:
    """Split a table into as many as fit the width, each with the names of the rows."""
    header, cells = table.header, list(zip(*table.rows, strict=True))
    columns = [_column(own, sources) for own in cells]
    trends = _has_blocks(console) and not table.has_records
    if trends and any(down := [sparkline(own) for own in cells]):
        for column, line in zip(columns, ["Trend", *down[1:]], strict=True):
            column.append(Text(line, "cyan"))
    elif trends and any(across := [sparkline(row) for row in table.rows]):
        header, columns = [*header, "Trend"], [*columns, [Text(line, "cyan") for line in across]]
    widths = [
        max(*(cell.cell_len for cell in column), *map(len, name.split()), 1)
        for name, column in zip(header, columns, strict=True)
    ]
    if table.has_records:
        _wrap_words(widths, cells, console.width)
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
        for number, row in enumerate(zip(*(columns[n] for n in batch), strict=True)):
            grid.add_row(*row, style="bold" if number in table.totals else None)
        yield grid


def _wrap_words(widths: list[int], columns: Sequence[Sequence[Cell]], room: int) -> None:
    """Narrow the widest columns of words until the table fits, or none can be narrower."""
    worded = [n for n, own in enumerate(columns) if all(isinstance(cell, str) for cell in own)]
    while worded and sum(widths) + GUTTER * (len(widths) - 1) > room:
        if widths[widest := max(worded, key=widths.__getitem__)] <= MIN_LABEL:
            return
        widths[widest] -= 1


def _column(cells: Sequence[Cell], sources: Sources) -> list[Text]:
    """A column's cells, with source marks padded to one width so that the numbers line up."""
    marks = [f" {sources.marks(cell, True)}" if isinstance(cell, Figure) else "" for cell in cells]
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


def _print_excerpt(excerpt: CitedExcerpt, console: Console, width: int) -> None:
    """Changes have brackets as well as colours, since not every terminal or reader has those."""
    console.print()
    console.print(_text(excerpt.caption, "bold").append(f" {excerpt.marks}", "dim"), width=width)
    for paragraph in excerpt.paragraphs:
        text = Text(" ").join(
            _text(WORD_DIFF[words.change].format(words.text), CHANGES[words.change])
            for words in paragraph.parts
        )
        if paragraph.kind == "heading":
            text.stylize("italic")
        is_item = paragraph.kind == "item"
        console.print(_listed([text]) if is_item else Padding(text, (1, 0, 0, 1)), width=width)


def _listed(lines: Sequence[str | Text]) -> RenderableType:
    grid = Grid.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row(Text(" -", "dim"), _text(line) if isinstance(line, str) else line)
    return grid


def _print_sources(sources: Sources, console: Console) -> None:
    for number, text, url in sources.listed():
        console.print(Text(f" [{number}] ", "dim") + _text(text))
        # An address that is broken across lines can be neither clicked nor copied.
        address = _text(url, Style(dim=True, link=safe_url(url)))
        console.print(Text("     ") + address, soft_wrap=True)


def _text(text: str, style: str | Style = "") -> Text:
    """Text for rich, which would read `[red]` in a plain string as markup."""
    return Text.assemble((" ".join(safe_text(text).split()), style))


def _has_blocks(console: Console) -> bool:
    return not console.options.ascii_only
