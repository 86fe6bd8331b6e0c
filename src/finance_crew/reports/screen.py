"""A screen's result: as the content of a report, as plain text and as CSV."""

from collections.abc import Iterator, Sequence
from datetime import date

from finance_crew.finance.figures import Figure
from finance_crew.market.directory import Company
from finance_crew.reports.content import NO_MODEL, Content, Prose
from finance_crew.reports.delimited import Field, as_delimited
from finance_crew.reports.footnotes import Sources, caveats, formulas, gap_lines
from finance_crew.reports.outside import cleaned
from finance_crew.reports.plain import aligned, indented
from finance_crew.reports.tables import Cell, Table, heading
from finance_crew.screens.history import Changes
from finance_crew.screens.results import Screening, Verdict
from finance_crew.screens.routine import Outcome

#: At a terminal. A file names them all.
MAX_NAMED = 30


def screen_content(outcome: Outcome, list_gaps: bool = True) -> Content:
    result, changes, sources = outcome.result, outcome.changes, Sources()
    screen, shown = result.screen, result.shown
    cut = f" The first {len(shown):,} are shown." if len(shown) < len(result.matching) else ""
    figures = [figure for verdict in shown for figure in verdict.figures]
    sources.meet(tables := [_table(shown, screen.terms)] if shown else [])
    writer = "Finance Crew, with no language model but any that a write-up names"
    return Content(
        title=screen.description or f"Stock screen: {screen.name or screen.where}",
        answer=Prose(f"{result.summary()}{cut}"),
        changes=_changes(changes, result, None),
        entered=frozenset(_name(company) for company in changes.entered if changes.since),
        tables=tables,
        formulas=formulas(figures),
        notes=[f"The figures are from {result.source}.", *result.notes, *caveats(figures, sources)],
        sources=sources,
        missing=[*missing(result, list_gaps), *outcome.mishaps],
        write_ups=[Prose(run["report"]) for run in outcome.research],
        written=date.today(),
        as_of=outcome.as_of,
        writer=writer if outcome.research else NO_MODEL,
        figures={f"E{number}": figure for number, figure in enumerate(figures, start=1)},
        gaps=result.gaps,
        names={verdict.company.id: _name(verdict.company) for verdict in shown},
    )


def as_text(outcome: Outcome, list_gaps: bool = False) -> str:
    content = screen_content(outcome, list_gaps)
    sections = {
        "Changes": _changes(outcome.changes, outcome.result, MAX_NAMED),
        "Not found": content.missing,
        "Notes": content.notes,
        "Sources": content.sources.lines(),
    }
    tables = (aligned(table, content.sources) for table in content.tables)
    write_ups = (write_up.markdown for write_up in content.write_ups)
    blocks = [content.answer.markdown, *tables, *indented(sections), *write_ups]
    return cleaned("\n\n".join([*blocks, content.notice]))


def as_csv(result: Screening) -> str:
    """A row for each match."""
    return as_delimited(_rows(result))


def as_csv_file(result: Screening, notice: str) -> str:
    """The same, with the notice in a last column, where sorting and filtering cannot lose it."""
    header, *rows = _rows(result)
    return as_delimited([[*header, "notice"], *([*row, notice] for row in rows)])


def missing(result: Screening, list_gaps: bool) -> list[str]:
    """What the run as a whole lacks, and a count or a list of what its companies lack."""
    lines = gap_lines(gap for gap in result.problems if gap.metric != "market_cap")
    lines += filter(None, [result.unjudged()])
    if others := sum(bool(v.gaps) and v.matches is not None for v in result.verdicts):
        lines.append(f"Judged in spite of a missing metric: {others:,}.")
    gaps = [gap for verdict in result.verdicts for gap in verdict.gaps]
    return lines + (gap_lines(gaps) if list_gaps else ["--gaps lists them."] * bool(gaps))


def _rows(result: Screening) -> Iterator[list[Field]]:
    terms, parts = result.screen.terms, ("", "_unit", "_period", "_source")
    yield ["company", "name", *(term + part for term in terms for part in parts)]
    for verdict in result.shown:
        row: list[Field] = [verdict.company.id, verdict.company.name]
        for f in _columns(verdict, terms):
            row += [f.value, f.unit, f.period, f.source.url] if f else [None] * len(parts)
        yield row


def _table(matches: Sequence[Verdict], terms: Sequence[str]) -> Table:
    rows: list[list[Cell]] = []
    for verdict in matches:
        figures = _columns(verdict, terms)
        year = next((f.period for f in figures if f and f.period.startswith("FY")), "")
        rows.append([_name(verdict.company), year, *(figure or "n/a" for figure in figures)])
    return Table("", ["Company", "Year", *map(heading, terms)], rows, labels=2)


def _name(company: Company) -> str:
    return " ".join(str(company).split())


def _columns(verdict: Verdict, terms: Sequence[str]) -> list[Figure | None]:
    by_metric = {figure.metric: figure for figure in verdict.figures}
    return [by_metric.get(term) for term in terms]


def _changes(changes: Changes, result: Screening, most: int | None) -> list[str]:
    if not changes.since:
        return ["There is no earlier complete run to compare with."]
    groups = {
        f"Entered since {changes.since}": [company.id for company in changes.entered],
        f"Left since {changes.since}": changes.left,
        "Matched before, and cannot be judged now": changes.unjudged,
    }
    lines = [f"{what}: {_named(ids, most)}." for what, ids in groups.items() if ids]
    if result.status != "complete":
        lines.append("This run is not complete, so it cannot say who has left.")
    if changes.redefined:
        lines.append("The screen or its source has changed since then.")
    return lines or [f"None since {changes.since}."]


def _named(ids: Sequence[str], most: int | None) -> str:
    more = f" and {len(ids) - most:,} more" if most and len(ids) > most else ""
    return ", ".join(ids[:most]) + more
