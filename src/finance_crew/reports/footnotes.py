"""What stands under the tables: sources, formulas, caveats and gaps."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from finance_crew.finance.catalogue import METRICS, label
from finance_crew.finance.display import show, standing, title
from finance_crew.finance.figures import Figure, Gap, Source
from finance_crew.finance.formula import parse
from finance_crew.finance.statistics import is_statistic
from finance_crew.reports.tables import Table, grouped, heading

if TYPE_CHECKING:  # `metrics` has no need of it, and it is slow to import.
    from finance_crew.evidence import Passage

_SERIES = {"Tiingo": "daily prices", "US Treasury": "yield curve"}
LEGEND = "[A] marks an assumption, and [P] a projection that rests on one. Neither is a fact."

#: More sources in a row than this are written as a range.
MAX_RUN = 4


class Sources:
    """Documents, numbered in the order in which the reader meets them."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[int, str]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sources) and self._entries == other._entries

    def number(self, url: str, description: str) -> int:
        return self._entries.setdefault(url, (len(self._entries) + 1, description))[0]

    def number_passage(self, passage: "Passage") -> int:
        dated = f", {passage.published}" if passage.published else ""
        return self.number(passage.url, f"{passage.publisher}: {passage.title}{dated}")

    def marks(self, figure: Figure, short: bool = False) -> str:
        """What follows a figure: its documents or, if it is no fact, what it is."""
        if is_statistic(figure):
            return ""  # The figures that it sums up stand above it, with theirs.
        documents = self.documents(figure)
        if figure.kind:
            return f"[{figure.kind[0].upper() if short else standing(figure)}]"
        return documents

    def documents(self, figure: Figure) -> str:
        """`[1]`, or `[1,2]` for a figure computed from two documents, or `[3-40]` from many."""
        reported = (f for f in figure.lineage() if not f.inputs and f.source.url)
        numbers = {self.number(f.source.url, describe(f.company, f.source)) for f in reported}
        runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
        named = ([str(number) for _, number in run] for _, run in runs)
        parts = (f"{run[0]}-{run[-1]}" if len(run) > MAX_RUN else ",".join(run) for run in named)
        return f"[{','.join(parts)}]"

    def number_tables(self, tables: Iterable[Table]) -> None:
        """Number the sources of these tables, before those of the notes under them."""
        for table in tables:
            table.as_strings(self.marks)

    def cell(self, figure: Figure) -> str:
        return f"{show(figure, short=True)} {self.marks(figure, short=True)}".rstrip()

    def listed(self) -> list[tuple[int, str, str]]:
        """Each one's number, description and link."""
        return [(number, text, url) for url, (number, text) in self._entries.items()]

    def lines(self) -> list[str]:
        return [f"[{number}] {text}  {url}" for number, text, url in self.listed()]


def formulas(figures: Sequence[Figure]) -> dict[str, str]:
    """The formula of each computed catalogue metric or labelled figure, less its guards.

    Labels that differ only in whose they are, as `Ann Lee: shares sold` does, share a line.
    """
    named = {
        figure.label or heading(figure.metric): unguarded(figure.formula)
        for figure in figures
        if figure.formula and not figure.segment and (figure.label or _is_definition(figure))
        if not (figure.kind and (figure.formula.isidentifier() or not figure.steps))
    }
    short = {name: name.rpartition(": ")[2] for name in named}
    uses = Counter((short[name], formula) for name, formula in named.items())
    return {short[name] if uses[short[name], f] > 1 else name: f for name, f in named.items()}


def unguarded(formula: str) -> str:
    """A formula without `positive()`, which changes no value."""
    return re.sub(r"\bpositive\((\w+)\)", r"\1", formula)


def caveats(figures: Sequence[Figure], sources: Sources) -> list[str]:
    """Notes on the figures or their inputs, each said once for each company."""
    lines: list[str] = []
    of_companies = (figure for figure in figures if not is_statistic(figure))
    for company, own in grouped(of_companies, lambda figure: figure.company).items():
        periods: dict[str, dict[str, None]] = {}
        for figure in own:
            for note in _notes(figure, sources):
                periods.setdefault(note, {})["" if figure.assumed_by else figure.period] = None
        for note, same in _segment_notes(own).items():
            names = "; ".join(dict.fromkeys(figure.segment or "" for figure in same))
            periods[f"{note}: {names}"] = dict.fromkeys(f.period for f in same)
        for note, when in periods.items():
            lines.append(f"{company} {_joined(filter(None, when))}".rstrip() + f": {note}.")
    return [LEGEND] * any(figure.kind for figure in figures) + lines


def gap_lines(gaps: Iterable[Gap]) -> list[str]:
    """One line for each reason, with all that it applies to."""
    groups: dict[tuple[str | None, str], list[Gap]] = {}
    for gap in gaps:
        groups.setdefault((gap.company, gap.reason), []).append(gap)
    companies: dict[tuple[str, str], list[str]] = {}
    for (company, reason), same in groups.items():
        ids = [f"CIK {company}" if company.isdigit() else company] if company else []
        companies.setdefault((_missing_metrics(same), reason.rstrip(".")), []).extend(ids)
    subjects = {key: f"{_joined(ids)} {key[0].strip()}".strip() for key, ids in companies.items()}
    return [
        f"{subject}: {why}." if subject else f"{why}." for (_, why), subject in subjects.items()
    ]


def _missing_metrics(gaps: Sequence[Gap]) -> str:
    """Name the missing metrics, grouping those that lack the same periods."""
    metrics: dict[str, list[str]] = {}
    for metric in dict.fromkeys(gap.metric for gap in gaps):
        periods = _joined(gap.period for gap in gaps if gap.metric == metric and gap.period)
        metrics.setdefault(periods, []).extend([label(metric)] if metric else [])
    parts = (f"{_joined(own)} ({when})" if when else _joined(own) for when, own in metrics.items())
    return "; ".join(filter(None, parts))


def _segment_notes(figures: Sequence[Figure]) -> dict[str, list[Figure]]:
    """The segments that each note is about. A table's tree already shows what is part of what."""
    shown = {f"part of {figure.segment}" for figure in figures}
    noted: dict[str, list[Figure]] = {}
    for figure in figures:
        for note in (note for part in figure.lineage() if part.segment for note in part.notes):
            if figure.segment and note not in shown:
                noted.setdefault(note, []).append(figure)
    return noted


def _notes(figure: Figure, sources: Sources) -> Iterable[str]:
    for part in [figure] if figure.is_projected else figure.lineage():
        if not part.segment:
            yield from part.notes
        if other := part.disputed_by:
            yield (
                f"{part.source.name} gives {title(part)} for {part.period} as {show(part)}, "
                f"but the SEC filing has {show(other)} {sources.marks(other)}"
            )
    if figure.kind:
        return
    if figure.label and figure.metric in METRICS and not (figure.formula or figure.source.place):
        yield f"{figure.label} is {label(figure.metric)}"
    is_said = figure.segment or figure.notes or _is_definition(figure)
    if figure.formula and figure.metric in METRICS and not is_said:
        yield f"{title(figure)} is {figure.formula}"
    if figure.is_restated and show(first := figure.superseded[0]) != show(figure):
        yield f"{title(figure)} is restated from {show(first)} {sources.marks(first)}"


def _is_definition(figure: Figure) -> bool:
    """Whether it was computed by the catalogue's formula, and not from tags or other periods."""
    formula = METRICS[figure.metric].formula if figure.metric in METRICS else None
    return bool(formula) and figure.formula == str(parse(formula))


def describe(company: str, source: Source) -> str:
    """Describe a source: `SEC: AAPL 10-K, filed 2024-11-01`."""
    filed = f", filed {source.filed}" if source.filed else ""
    if source.page and not source.form:
        return f"{source.name}, table on page {source.page}"
    if source.form:
        filed += f", table on page {source.page}" * bool(source.page)
        return f"{source.name}: {company} {source.form}{filed}"
    if source.url.startswith("file:") or not source.url:
        return source.name
    if source.name in _SERIES:
        return f"{source.name}: {company} {_SERIES[source.name]}"
    endpoint = source.url.partition("?")[0].rpartition("/stable/")[2]
    return f"{source.name}: {company} {endpoint}"


def _joined(words: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(words))
