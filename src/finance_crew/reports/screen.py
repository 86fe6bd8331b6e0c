"""A screen's result as plain text and as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal

from finance_crew.finance.catalogue import label
from finance_crew.finance.display import capitalized
from finance_crew.finance.figures import Figure
from finance_crew.reports.footnotes import Sources, caveats, gap_lines
from finance_crew.reports.plain import printable
from finance_crew.screens.history import Changes
from finance_crew.screens.results import Screening, Verdict
from finance_crew.screens.routine import Outcome

MAX_NAMED = 30


def as_text(outcome: Outcome, list_gaps: bool = False) -> str:
    result, sources = outcome.result, Sources()
    shown = result.shown
    cut = f" The first {len(shown):,} are shown." if len(shown) < len(result.matching) else ""
    blocks = [f"{result.summary()}{cut}", _table(shown, result.screen.terms, sources)]
    figures = [figure for verdict in shown for figure in verdict.figures]
    notes = [f"The figures are from {result.source}.", *result.notes, *caveats(figures, sources)]
    sections = {
        "Changes": _changes(outcome.changes, result),
        "Not found": [*missing(result, list_gaps), *outcome.mishaps],
        "Notes": notes,
        "Sources": [f"[{number}] {text}  {url}" for number, text, url in sources.listed()],
    }
    blocks += ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    blocks += [run["report"] for run in outcome.research]
    return printable("\n\n".join(filter(None, blocks)))


def as_csv(result: Screening) -> str:
    """A row for each match. Values are exact and in whole units, and percentages are fractions."""
    terms, text = result.screen.terms, io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    parts = ("", "_unit", "_period", "_source")
    writer.writerow(_inert(["company", "name", *(term + part for term in terms for part in parts)]))
    for verdict in result.shown:
        cells: list[str | Decimal] = [verdict.company.id, verdict.company.name]
        for f in _columns(verdict, terms):
            cells += [f.value, f.unit, f.period, f.source.url] if f else [""] * len(parts)
        writer.writerow(_inert(cells))
    return text.getvalue()


def missing(result: Screening, list_gaps: bool) -> list[str]:
    """What the run as a whole lacks, and a count or a list of what its companies lack."""
    lines = gap_lines(gap for gap in result.problems if gap.metric != "market_cap")
    lines += filter(None, [result.unjudged()])
    if others := sum(bool(v.gaps) and v.matches is not None for v in result.verdicts):
        lines.append(f"Judged in spite of a missing metric: {others:,}.")
    gaps = [gap for verdict in result.verdicts for gap in verdict.gaps]
    return lines + (gap_lines(gaps) if list_gaps else ["--gaps lists them."] * bool(gaps))


def _table(matches: Sequence[Verdict], terms: Sequence[str], sources: Sources) -> str:
    grid = [["Company", "Year", *(capitalized(label(term)) for term in terms)]]
    for verdict in matches:
        figures = _columns(verdict, terms)
        year = next((f.period for f in figures if f and f.period.startswith("FY")), "")
        cells = (sources.cell(figure) if figure else "n/a" for figure in figures)
        grid.append([" ".join(str(verdict.company).split()), year, *cells])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    layout = "  ".join(f"{{:{'<' if n < 2 else '>'}{width}}}" for n, width in enumerate(widths))
    return "\n".join(layout.format(*row) for row in grid) if matches else ""


def _columns(verdict: Verdict, terms: Sequence[str]) -> list[Figure | None]:
    by_metric = {figure.metric: figure for figure in verdict.figures}
    return [by_metric.get(term) for term in terms]


def _changes(changes: Changes, result: Screening) -> list[str]:
    if not changes.since:
        return ["There is no earlier complete run to compare with."]
    groups = {
        f"Entered since {changes.since}": [company.id for company in changes.entered],
        f"Left since {changes.since}": changes.left,
        "Matched before, and cannot be judged now": changes.unjudged,
    }
    lines = [f"{heading}: {_named(ids)}." for heading, ids in groups.items() if ids]
    if result.status != "complete":
        lines.append("This run is not complete, so it cannot say who has left.")
    if changes.redefined:
        lines.append("The screen or its source has changed since then.")
    return lines or [f"None since {changes.since}."]


def _named(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - MAX_NAMED:,} more" if len(ids) > MAX_NAMED else ""
    return ", ".join(ids[:MAX_NAMED]) + more


def _inert(cells: Iterable[str | Decimal]) -> list[str]:
    """A spreadsheet runs text that starts like a formula, unless a quote comes first."""
    return [f"{cell:f}" if isinstance(cell, Decimal) else _as_text(cell) for cell in cells]


def _as_text(cell: str) -> str:
    text = printable(cell).strip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
