"""A report as Markdown: the answer first, then tables, notes, sources and what is missing."""

import re
from collections.abc import Sequence

from finance_crew.reports.content import Content, Prose
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.outside import cleaned, link
from finance_crew.reports.tables import Table


def as_markdown(content: Content) -> str:
    defined = [f"{name} = `{formula}`" for name, formula in content.formulas.items()]
    notes = [*map(_text, content.unnamed()), *defined, *map(_text, content.notes)]
    blocks = [
        f"# {_text(content.title)}",
        content.banner and f"> **{content.banner}**",
        prose(content.answer),
        *(_table(table, content.sources) for table in content.tables),
        _section("Changes", [_text(line) for line in content.changes]),
        _section("Passages", [_text(str(each)) for each in content.quotes]),
        _section("Notes", notes),
        _sources(content.sources),
        _section("Not found", [_text(line) for line in content.missing]),
        *map(prose, content.write_ups),
        f"*{_text(content.notice)}*",
    ]
    return cleaned("\n\n".join(filter(None, blocks)))


def prose(answer: Prose) -> str:
    return answer.fill(answer.markdown, lambda cited: _text(str(cited)))


def _table(table: Table, sources: Sources) -> str:
    rule = [":--" if column < table.labels else "--:" for column in range(len(table.header))]
    header, *rows = ([_text(cell) for cell in row] for row in table.worded(sources.cell))
    lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
    return "\n".join([f"**{_text(table.caption)}**\n", *lines] if table.caption else lines)


def _sources(sources: Sources) -> str:
    lines = [f"{number}. {_text(text)}: {_address(url)}" for number, text, url in sources.listed()]
    return "\n".join(["## Sources\n", *lines]) if lines else ""


def _address(url: str) -> str:
    return f"<{address}>" if (address := link(url)) else _text(url)


def _section(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {heading}\n", *(f"- {line}" for line in lines)]) if lines else ""


def _text(text: str) -> str:
    """Text from a person, a page or a service stays text: no link, tag, emphasis or cell."""
    return re.sub(r"[\\|]|<(?=\S)|\*(?! )|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
