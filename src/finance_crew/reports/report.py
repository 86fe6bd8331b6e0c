"""The report, in Markdown: the answer first, then tables, notes, sources and what is missing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from urllib.parse import quote

from finance_crew.evidence.checker import vouching_citations
from finance_crew.evidence.ledger import CITATION, Ledger, Passage
from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure, Gap, Status, status_of
from finance_crew.reports.footnotes import Sources, caveats, formulas, gap_lines
from finance_crew.reports.plain import printable
from finance_crew.reports.tables import Table, Tables
from finance_crew.settings import BUILTIN, redact

#: Beyond this many figures, the tables keep only the metrics that the answer cites.
ALL_SHOWN = 250
NO_DRAFT = "No answer could be written that passed the checks. The figures found are below."


@dataclass(frozen=True, slots=True)
class Heading:
    question: str
    written: date
    as_of: date | None = None
    #: A warning to stand above the answer.
    banner: str | None = None


@dataclass(frozen=True, slots=True)
class Report:
    markdown: str
    status: Status
    #: The evidence that it shows, by id.
    figures: dict[str, Figure]
    passages: dict[str, Passage]
    gaps: list[Gap]


def compose(
    heading: Heading, draft: str, ledger: Ledger, removed: int, models: Sequence[str]
) -> Report:
    """`draft` has been checked, and `removed` claims were cut from it."""
    if removed and not re.search(r"\d", draft):
        draft = ""  # With its every claim gone, what is left is padding.
    cited = set(CITATION.findall(draft))
    figures = _shown(ledger.figures, cited)
    passages = {id: passage for id, passage in ledger.passages.items() if id in cited or not cited}
    stated = [note.text for note in ledger.notes if note.is_answer]
    has_evidence = bool(figures or ledger.passages or stated)
    unwritten = not draft and bool(figures or ledger.passages)
    gaps = _still_missing(ledger) + _checker_gaps(removed, unwritten)
    if not has_evidence:
        # With nothing to cite, a model's words could only be its own recollection.
        gaps = gaps or [
            Gap(None, None, None, "No source was consulted. Name a company.", "unknown")
        ]
        draft = "No answer was found."
    sources = Sources()
    answer = NO_DRAFT if unwritten else _with_values(draft, ledger, sources)
    shown = list(figures.values())
    names = {id: str(company) for id, company in ledger.companies.items()}
    tables = Tables(sources.cell, lambda id: names.get(id, id), gaps).arrange(shown)
    quotes = [
        f'"{_text(p.text)}" {_attribution(p, sources)}'
        for id, p in passages.items()
        if id not in cited
    ]
    defined = [f"{name} = `{formula}`" for name, formula in formulas(shown).items()]
    notes = [*caveats(shown, sources), *(n.text for n in ledger.notes if not n.is_answer)]
    blocks = [
        f"# {_text(heading.question)}",
        heading.banner and f"> **{heading.banner}**",
        *stated,
        answer,
        *map(_table, tables),
        _section("Passages", quotes),
        _section("Notes", [*_companies(names, tables), *defined, *map(_text, notes)]),
        _sources(sources),
        _section("Not found", [_text(line) for line in gap_lines(gaps)]),
        _footer(heading, models),
    ]
    markdown = redact(printable("\n\n".join(filter(None, blocks))))
    return Report(markdown, status_of(has_evidence, gaps), figures, passages, gaps)


def _shown(figures: dict[str, Figure], cited: set[str]) -> dict[str, Figure]:
    metrics = {figures[id].metric for id in cited & figures.keys()}
    if len(figures) <= ALL_SHOWN or not metrics:
        return figures
    return {id: figure for id, figure in figures.items() if figure.metric in metrics}


def _still_missing(ledger: Ledger) -> list[Gap]:
    """A later call can find what an earlier one did not."""
    whole = [figure for figure in ledger.figures.values() if not figure.segment]
    found = {(f.company, f.metric, period) for f in whole for period in (f.period, None)}
    return [gap for gap in ledger.gaps if (gap.company, gap.metric, gap.period) not in found]


def _checker_gaps(removed: int, unwritten: bool) -> list[Gap]:
    reasons = []
    if removed:
        claims = "1 claim was" if removed == 1 else f"{removed} claims were"
        reasons.append(f"{claims} removed from the answer for lack of evidence.")
    if unwritten:
        reasons.append("The summarizer left no usable answer.")
    return [Gap(None, None, None, reason) for reason in reasons]


def _with_values(draft: str, ledger: Ledger, sources: Sources) -> str:
    figures, passages = ledger.figures, ledger.passages

    # A draft's headings rank below the report's own, and its HTML and images stay text.
    draft = re.sub(r"(?m)^#{1,2} ", "### ", draft)
    draft = re.sub(r"<(?=[a-zA-Z/!?])(?!https?:)|!(?=\[)", r"\\\g<0>", draft)
    draft = re.sub(r"\$(?=\{\s*E)|(?<=\d\})%", "", draft)  # A printed value has its own sign.
    typed_already = vouching_citations(draft)

    def printed(citation: re.Match[str]) -> str:
        if not (figure := figures.get(citation[1])):
            return _attribution(passages[citation[1]], sources)
        marks = sources.marks(figure)
        return marks if citation.start() in typed_already else f"{show(figure)} {marks}"

    return re.sub(r"\((\[[\d,]+\])\)", r"\1", CITATION.sub(printed, draft))


def _attribution(passage: Passage, sources: Sources) -> str:
    dated = f", {passage.published}" if passage.published else ""
    number = sources.number(passage.url, f"{passage.publisher}: {passage.title}{dated}")
    return f"({_text(passage.publisher)} [{number}])"


def _companies(names: dict[str, str], tables: Sequence[Table]) -> list[str]:
    """The reader must be able to see which company each name was taken for."""
    named = " ".join(" ".join([table.caption, *(row[0] for row in table.rows)]) for table in tables)
    others = [_text(name) for name in names.values() if name not in named]
    return [f"Companies: {'; '.join(others)}."] if others else []


def _table(table: Table) -> str:
    rule = [":--" if column < table.labels else "--:" for column in range(len(table.header))]
    header, *rows = ([_text(cell) for cell in row] for row in [table.header, *table.rows])
    lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
    return "\n".join([f"**{_text(table.caption)}**\n", *lines] if table.caption else lines)


def _sources(sources: Sources) -> str:
    lines = [
        f"{number}. {_text(text)}: <{quote(url, safe=':/?&=%#+,;@')}>"
        for number, text, url in sources.listed()
    ]
    return "\n".join(["## Sources\n", *lines]) if lines else ""


def _section(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {heading}\n", *(f"- {line}" for line in lines)]) if lines else ""


def _footer(heading: Heading, models: Sequence[str]) -> str:
    writer = ", ".join(models)
    if writer == BUILTIN:
        writer = "the built-in planner; no language model was used"
    cutoff = f", from what had been filed by {heading.as_of}," if heading.as_of else ""
    return (
        f"*Written on {heading.written}{cutoff} by {_text(writer)}. This is not investment advice.*"
    )


def _text(text: str) -> str:
    """Text from a person, a page or a service stays text: no link, tag, emphasis or cell."""
    return re.sub(r"[\\|]|<(?=\S)|\*(?! )|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
