"""What a report says, before any format lays it out."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING
from urllib.parse import quote

from finance_crew.finance.display import first_few
from finance_crew.finance.figures import Figure, Gap
from finance_crew.market.lookup import FindLookup, Lookup, StatementsLookup
from finance_crew.redaction import printable, redact
from finance_crew.reports.footnotes import Sources, caveats, formulas, gap_lines
from finance_crew.reports.tables import Cell, Table, Tables, heading, matches_table, statement_table

if TYPE_CHECKING:  # `metrics` needs none of these, and they are slow to import.
    from finance_crew.evidence import Paragraph, Passage
    from finance_crew.market.company_index import Company
    from finance_crew.screens.definition import Screen
    from finance_crew.screens.job import Outcome
    from finance_crew.screens.results import Changes, Screening, Verdict

NO_MODEL = "Finance Crew; no language model was used"
UNCHECKED = " [unchecked]"
#: Private-use characters, which Markdown and HTML both leave alone.
_SLOT = re.compile("\ue000([0-9]{1,9})\ue001")


@dataclass(frozen=True, slots=True)
class Cited:
    """A cited number with its figure, or a publisher's name. `marks` are its sources: `[1,2]`."""

    text: str
    marks: str
    figure: Figure | None = None
    passage: "Passage | None" = field(default=None, kw_only=True)

    def __str__(self) -> str:
        words = f"{self.text} {self.marks}".strip()
        return words if self.figure else f"({words})"


@dataclass(frozen=True, slots=True)
class Prose:
    """Markdown with a slot for each thing that it cites, which a format fills in its own way."""

    markdown: str
    cited: tuple[Cited, ...] = ()

    @staticmethod
    def slot(index: int) -> str:
        return f"\ue000{index}\ue001"

    def fill(self, text: str, word: Callable[[Cited], str] = str) -> str:
        """Fill each slot in `text`, which is the Markdown or something rendered from it."""
        cited = {str(index): each for index, each in enumerate(self.cited)}
        return _SLOT.sub(lambda slot: word(cited[slot[1]]) if slot[1] in cited else "", text)


@dataclass(frozen=True, slots=True)
class Quote:
    passage: "Passage"
    attribution: Cited

    def __str__(self) -> str:
        return f'"{self.passage.words}" {self.attribution}'


@dataclass(frozen=True, slots=True)
class CitedExcerpt:
    """A quotation, a list or a redline, with the numbers of its sources."""

    caption: str
    paragraphs: Sequence["Paragraph"]
    sources: Sequence[int]
    #: For each of those, the passage with which it begins there.
    passages: Sequence["Passage"]

    @property
    def marks(self) -> str:
        return f"[{','.join(map(str, self.sources))}]"


@dataclass(frozen=True, slots=True, kw_only=True)
class Content:
    """A report's parts, in reading order. Only `answer` and `write_ups` are Markdown."""

    title: str
    #: What a run was asked, as it was typed.
    question: str = ""
    banner: str | None = None
    answer: Prose
    #: The answer's sentences that are marked as unchecked.
    unchecked: Sequence[str] = ()
    #: Who entered and left a screen, in words, and the names of those who entered.
    changes: Sequence[str] = ()
    entered: frozenset[str] = frozenset()
    tables: Sequence[Table]
    excerpts: Sequence[CitedExcerpt] = ()
    quotes: Sequence[Quote] = ()
    #: A standard report's. Each shows its own answer, tables, quotes, notes and what it lacks.
    sections: Sequence["Content"] = ()
    formulas: Mapping[str, str]
    notes: Sequence[str]
    sources: Sources
    missing: Sequence[str]
    write_ups: Sequence[Prose] = ()
    written: date
    as_of: date | None = None
    writer: str = NO_MODEL
    #: What all that was made from: evidence and companies' names by id, and gaps.
    figures: Mapping[str, Figure]
    passages: Mapping[str, "Passage"] = field(default_factory=dict)
    names: Mapping[str, str]
    #: What tables and charts call a company, where that is not its legal name.
    labels: Mapping[str, str] = field(default_factory=dict)
    gaps: Sequence[Gap]

    @property
    def notice(self) -> str:
        """The date, the writer and the disclaimer, which every format carries."""
        cutoff = f", from what had been filed by {self.as_of}," if self.as_of else ""
        return f"Written on {self.written}{cutoff} by {self.writer}. This is not investment advice."

    def company_note(self) -> list[str]:
        """A note that names the companies that no table does, to show how names were read."""
        tables = [table for part in [self, *self.sections] for table in part.tables]
        named = {str(row[0]) for table in tables for row in table.rows}
        captions = " ".join(table.caption for table in tables)
        others = [
            name for name in self.names.values() if name not in named and name not in captions
        ]
        return [f"Companies: {'; '.join(others)}."] if others else []

    def latest(self) -> list[Figure]:
        """Each metric's figure for the newest period, where it has one."""
        newest = max((figure.period_end for figure in self.figures.values()), default=None)
        return [figure for figure in self.figures.values() if figure.period_end == newest]

    def remarks(self) -> list[str]:
        """What a section says under its tables: its notes, and what it lacks."""
        return [*self.notes, *(f"Not found: {line}" for line in self.missing)]

    def back_matter(self) -> dict[str, list[str]]:
        """What follows the tables, as lines under headings."""
        defined = [f"{name} = {formula}" for name, formula in self.formulas.items()]
        sections = {
            "Changes": list(self.changes),
            "Passages": list(map(str, self.quotes)),
            "Notes": [*self.company_note(), *defined, *self.notes],
            "Sources": self.sources.lines(),
            "Not found": list(self.missing),
        }
        return {heading: lines for heading, lines in sections.items() if lines}


def lookup_content(found: Lookup) -> Content:
    """What `metrics`, `segments` or `statements` found, as a report."""
    sources, names = Sources(), {id: str(company) for id, company in found.companies.items()}
    if isinstance(found, StatementsLookup):
        tables = list(map(statement_table, found.statements))
    elif isinstance(found, FindLookup):
        tables = [matches_table(found.matches)] if found.matches else []
    else:
        tables = Tables(lambda id: names.get(id, id), found.gaps).arrange(found.figures)
    sources.number_tables(tables)
    return Content(
        title=", ".join(names.values() if len(names) == 1 else names) or "Figures",
        answer=Prose(""),
        tables=tables,
        formulas=formulas(found.figures),
        notes=[*caveats(found.figures, sources), *found.notes],
        sources=sources,
        missing=gap_lines(found.gaps),
        written=date.today(),
        as_of=found.as_of,
        figures={f"E{number}": figure for number, figure in enumerate(found.figures, start=1)},
        names=names,
        gaps=found.gaps,
    )


def screen_content(
    outcome: "Outcome", list_gaps: bool = True, most_named: int | None = None
) -> Content:
    """A screen's result as a report. `most_named` limits the lists of who entered and left."""
    result, changes, sources = outcome.result, outcome.changes, Sources()
    screen, shown = result.screen, result.shown
    cut = f" The first {len(shown):,} are shown." if len(shown) < len(result.matching) else ""
    figures = [figure for verdict in shown for figure in verdict.all_figures]
    sources.number_tables(tables := [_screen_table(shown, screen)] if shown else [])
    writer = "Finance Crew, with no language model but any that a write-up names"
    return Content(
        title=screen.description or f"Stock screen: {screen.name or screen.where}",
        answer=Prose(f"{result.summary()}{cut}"),
        changes=_change_lines(changes, result, most_named),
        entered=frozenset(_company_name(company) for company in changes.entered if changes.since),
        tables=tables,
        formulas=formulas(figures),
        notes=[f"The figures are from {result.source}.", *result.notes, *caveats(figures, sources)],
        sources=sources,
        missing=[*screen_gaps(result, list_gaps), *outcome.mishaps],
        write_ups=[Prose(run["report"]) for run in outcome.research],
        written=date.today(),
        as_of=outcome.as_of,
        writer=writer if outcome.research else NO_MODEL,
        figures={f"E{number}": figure for number, figure in enumerate(figures, start=1)},
        gaps=result.gaps,
        names={verdict.company.id: _company_name(verdict.company) for verdict in shown},
    )


def screen_gaps(result: "Screening", list_gaps: bool) -> list[str]:
    """What the run as a whole lacks, and a count or a list of what its companies lack."""
    lines = gap_lines(gap for gap in result.problems if gap.metric != "market_cap")
    lines += filter(None, [result.unjudged()])
    if others := sum(bool(v.gaps) and v.matches is not None for v in result.verdicts):
        lines.append(f"Judged in spite of a missing metric: {others:,}.")
    gaps = [gap for verdict in result.verdicts for gap in verdict.gaps]
    return lines + (gap_lines(gaps) if list_gaps else ["--gaps lists them."] * bool(gaps))


def screen_columns(verdict: "Verdict", screen: "Screen") -> list[Figure | None]:
    """A company's figure for each of a screen's columns."""
    years = {0: verdict.figures, **verdict.earlier}
    found = {(f.metric, back): f for back, figures in years.items() for f in figures}
    return [found.get(column) for column in screen.table_columns]


def _screen_table(matches: Sequence["Verdict"], screen: "Screen") -> Table:
    label, prefix = ("Year", "FY") if screen.period == "year" else ("Period", "TTM")
    rows: list[list[Cell]] = []
    for verdict in matches:
        figures = screen_columns(verdict, screen)
        period = next((f.period for f in verdict.figures if f.period.startswith(prefix)), "")
        rows.append(
            [_company_name(verdict.company), period, *(figure or "n/a" for figure in figures)]
        )
    headings = [
        f"{back} year{'s' * (back > 1)} before" if back else heading(term)
        for term, back in screen.table_columns
    ]
    return Table("", ["Company", label, *headings], rows, labels=2)


def _change_lines(changes: "Changes", result: "Screening", most: int | None) -> list[str]:
    if not changes.since:
        return ["There is no earlier complete run to compare with."]
    groups = {
        f"Entered since {changes.since}": [company.id for company in changes.entered],
        f"Left since {changes.since}": changes.left,
        "Matched before, and cannot be judged now": changes.unjudged,
    }
    lines = [f"{what}: {first_few(ids, most)}." for what, ids in groups.items() if ids]
    if result.status != "complete":
        lines.append("This run is not complete, so it cannot say who has left.")
    if changes.redefined:
        lines.append("The screen or its source has changed since then.")
    return lines or [f"None since {changes.since}."]


def _company_name(company: "Company") -> str:
    return " ".join(str(company).split())


def safe_text(text: str) -> str:
    """Text without keys, or characters that a terminal obeys or that XML or UTF-8 refuses."""
    return redact(re.sub("[\ud800-\udfff\ufffe\uffff]", "", printable(text)))


def safe_url(url: str) -> str | None:
    """A web or file address, quoted. None for any other kind, which could run something."""
    if not re.match(r"(?i)https?://|file:///(?![/\\])", url):
        return None
    return quote(safe_text(url), safe=":/?&=%#+,;@")
