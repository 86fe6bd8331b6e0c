"""Results as text for a pipe or a file: Markdown, or aligned columns."""

import re
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, get_args

from finance_crew.finance.catalogue import METRICS, Metric
from finance_crew.finance.formula import parse
from finance_crew.redaction import printable
from finance_crew.reports.content import (
    CitedExcerpt,
    Content,
    Prose,
    safe_text,
    safe_url,
    screen_content,
)
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.tables import Table

if TYPE_CHECKING:  # `metrics` needs none of these, and they are slow to import.
    from finance_crew.checker.claims import Finding
    from finance_crew.checker.factcheck import FactCheck
    from finance_crew.documents.search import Hit
    from finance_crew.screens.job import Outcome

WIDTH = 100
LABEL_WIDTH = 56
TITLES = {
    "income": "Income statement",
    "balance": "Balance sheet",
    "cash_flow": "Cash flow statement",
    "reits": "REITs",
}
#: How many companies plain text names as having entered or left a screen.
MAX_NAMED = 30
#: How Markdown shows a change to some words, and each kind of paragraph in an excerpt.
_CHANGES = {"kept": "{}", "inserted": "**{}**", "deleted": "~~{}~~"}
_PARAGRAPHS = {"text": "{}", "heading": "_{}_", "item": "- {}"}


def as_markdown(content: Content) -> str:
    """A report as Markdown: the answer, then tables, notes, sources and what is missing."""
    defined = [f"{name} = `{formula}`" for name, formula in content.formulas.items()]
    notes = [*map(_escaped, content.company_note()), *defined, *map(_escaped, content.notes)]
    blocks = [
        f"# {_escaped(content.title)}",
        content.banner and f"> **{content.banner}**",
        prose_markdown(content.answer),
        *(_markdown_table(table, content.sources) for table in content.tables),
        *map(_markdown_excerpt, content.excerpts),
        *(f"## {_escaped(each.title)}\n\n{section_markdown(each)}" for each in content.sections),
        _markdown_section("Changes", [_escaped(line) for line in content.changes]),
        _markdown_section("Passages", [_escaped(str(each)) for each in content.quotes]),
        _markdown_section("Notes", notes),
        _markdown_sources(content.sources),
        _markdown_section("Not found", [_escaped(line) for line in content.missing]),
        *map(prose_markdown, content.write_ups),
        f"*{_escaped(content.notice)}*",
    ]
    return safe_text("\n\n".join(filter(None, blocks)))


def section_markdown(section: Content) -> str:
    """One section of a standard report, without its heading."""
    blocks = [
        prose_markdown(section.answer),
        *(_markdown_table(table, section.sources) for table in section.tables),
        *map(_markdown_excerpt, section.excerpts),
        *(f"> {_escaped(str(quote))}" for quote in section.quotes),
        "\n".join(f"- {_escaped(line)}" for line in section.remarks()),
    ]
    return safe_text("\n\n".join(filter(None, blocks)))


def prose_markdown(answer: Prose) -> str:
    return answer.fill(answer.markdown, lambda cited: _escaped(str(cited)))


def _markdown_table(table: Table, sources: Sources) -> str:
    rule = [":--" if column < table.labels else "--:" for column in range(len(table.header))]
    header, *rows = ([_escaped(cell) for cell in row] for row in table.as_strings(sources.cell))
    for number in table.totals:
        rows[number][0] = rows[number][0] and f"**{rows[number][0]}**"
    lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
    return "\n".join([f"**{_escaped(table.caption)}**\n", *lines] if table.caption else lines)


def _markdown_excerpt(excerpt: CitedExcerpt) -> str:
    lines = [f"**{_escaped(excerpt.caption)}** {excerpt.marks}"]
    before = None
    for paragraph in excerpt.paragraphs:
        text = " ".join(_CHANGES[w.change].format(_quoted(w.text)) for w in paragraph.parts)
        if not (before == paragraph.kind == "item"):
            lines.append(">" if before else "")
        lines.append(f"> {_PARAGRAPHS[paragraph.kind].format(text)}")
        before = paragraph.kind
    return "\n".join(lines)


def _quoted(text: str) -> str:
    """Escape a document's words, in which no mark may pass for a change or start a block."""
    marks = r"[\\*_~`<\[]|&(?=#?\w+;)|^[#>+=-]"
    return re.sub(marks, r"\\\g<0>", " ".join(text.split()))


def _markdown_sources(sources: Sources) -> str:
    lines = [
        f"{number}. {_escaped(text)}: {_markdown_link(url)}"
        for number, text, url in sources.listed()
    ]
    return "\n".join(["## Sources\n", *lines]) if lines else ""


def _markdown_link(url: str) -> str:
    return f"<{address}>" if (address := safe_url(url)) else _escaped(url)


def _markdown_section(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {heading}\n", *(f"- {line}" for line in lines)]) if lines else ""


def _escaped(text: str) -> str:
    """Escape text from a person, a page or a service, so that it is not read as Markdown."""
    return re.sub(r"[\\|]|<(?=\S)|\*(?! )|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))


def as_plain(content: Content) -> str:
    """A report's tables and sections as aligned text."""
    tables = (_aligned(table, content.sources) for table in content.tables)
    return printable("\n\n".join([*tables, *indented(content.back_matter()), content.notice]))


def screen_text(outcome: "Outcome", list_gaps: bool = False) -> str:
    """A screen's result as aligned text."""
    content = screen_content(outcome, list_gaps, MAX_NAMED)
    sections = {
        "Changes": content.changes,
        "Not found": content.missing,
        "Notes": content.notes,
        "Sources": content.sources.lines(),
    }
    tables = (_aligned(table, content.sources) for table in content.tables)
    write_ups = (write_up.markdown for write_up in content.write_ups)
    blocks = [content.answer.markdown, *tables, *indented(sections), *write_ups]
    return safe_text("\n\n".join([*blocks, content.notice]))


def indented(sections: Mapping[str, Sequence[str]]) -> list[str]:
    """Each section that has lines, as its heading with the lines indented below."""
    return ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]


def _aligned(table: Table, sources: Sources) -> str:
    grid = table.as_strings(sources.cell)
    if table.wraps:
        grid = [line for row in grid for line in _with_label_wrapped(row)]
    widths = [max(len(row[column]) for row in grid) for column in range(len(table.header))]
    grid.insert(1, ["-" * width for width in widths])
    lines = [
        "  ".join(
            cell.ljust(width) if column < table.labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in grid
    ]
    return "\n".join(filter(None, [table.caption, *lines]))


def _with_label_wrapped(row: list[str]) -> list[list[str]]:
    """A row as lines of text, with its values on the last."""
    lines = textwrap.wrap(row[0], LABEL_WIDTH, subsequent_indent="  ", break_long_words=False)
    *above, last = lines or [""]
    return [*([line, *[""] * len(row[1:])] for line in above), [last, *row[1:]]]


def verdicts_text(checked: "FactCheck") -> str:
    """The verdicts of `check`, each under its sentence."""
    from finance_crew.checker import claims

    if not (findings := checked.findings):
        return "No claim about a figure was found, so nothing in the text was checked."
    sources = Sources()
    blocks = [
        "\n".join([f"{line}: {text}", *(_verdict(finding, sources) for finding in group)])
        for (line, text), group in groupby(findings, lambda finding: (finding.line, finding.text))
    ]
    if listed := sources.lines():
        blocks.append("\n  ".join(["Sources", *listed]))
    blocks += filter(None, [checked.unchecked_note])
    counts = Counter(finding.verdict.outcome for finding in findings)
    blocks.append(", ".join(f"{counts[outcome]} {outcome}" for outcome in get_args(claims.Outcome)))
    return printable("\n\n".join(blocks))


def _verdict(finding: "Finding", sources: Sources) -> str:
    verdict = finding.verdict
    outcome = verdict.outcome.upper() if verdict.outcome == "contradicted" else verdict.outcome
    marks = f" {sources.marks(verdict.figure)}" if verdict.figure else ""
    return f"  {outcome:12}  {finding.words}: {verdict.reason}{marks}"


def hits_text(hits: Sequence["Hit"]) -> str:
    """Each hit's file, page and section, and its passage below."""
    entries = []
    for number, hit in enumerate(hits, start=1):
        section = f" ({hit.section})" if hit.section else ""
        passage = textwrap.fill(hit.text, WIDTH, initial_indent="   ", subsequent_indent="   ")
        entries.append(f"{number}. {hit.document}, page {hit.page}{section}\n{passage}")
    return printable("\n\n".join(entries)) or "Nothing was found."


def catalogue_markdown() -> str:
    """What `metrics --list` prints, and docs/metrics.md holds."""
    blocks = []
    for section, metrics in groupby(METRICS.values(), key=lambda metric: metric.section):
        title = TITLES.get(section) or section.replace("_", " ").capitalize()
        header = ["| Name | Also called | Unit | Definition |", "|---|---|---|---|"]
        blocks.append("\n".join([f"### {title}", "", *header, *map(_catalogue_row, metrics)]))
    return "\n\n".join(blocks)


def _catalogue_row(metric: Metric) -> str:
    reported = metric.sec or metric.fmp or not metric.formula
    ways = ["as reported"] if reported else []
    ways += [f"`{parse(metric.formula)}`"] if metric.formula else []
    definition = ", else ".join(ways) + "; not for banks or insurers" * metric.not_for_financials
    called = ", ".join(metric.spellings[1:])
    return f"| `{metric.name}` | {called} | {metric.unit.replace('_', ' ')} | {definition} |"
