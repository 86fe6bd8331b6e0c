"""What stands under the tables: sources, formulas, caveats and gaps."""

import re
from collections.abc import Iterable, Sequence

from finance_crew.finance.catalogue import METRICS, label
from finance_crew.finance.display import show, title
from finance_crew.finance.figures import Figure, Gap, Source
from finance_crew.finance.formula import parse
from finance_crew.reports.tables import Table, grouped, heading


class Sources:
    """Documents, numbered in the order in which the reader meets them."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[int, str]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sources) and self._entries == other._entries

    def number(self, url: str, description: str) -> int:
        return self._entries.setdefault(url, (len(self._entries) + 1, description))[0]

    def marks(self, figure: Figure) -> str:
        """`[1]`, or `[1,2]` for a figure computed from two documents."""
        reported = (f for f in figure.lineage() if not f.inputs)
        numbers = {self.number(f.source.url, describe(f.company, f.source)) for f in reported}
        return f"[{','.join(map(str, sorted(numbers)))}]"

    def meet(self, tables: Iterable[Table]) -> None:
        """Number the sources of these tables, before those of the notes under them."""
        for table in tables:
            table.worded(self.marks)

    def cell(self, figure: Figure) -> str:
        return f"{show(figure, short=True)} {self.marks(figure)}"

    def listed(self) -> list[tuple[int, str, str]]:
        """Each one's number, description and link."""
        return [(number, text, url) for url, (number, text) in self._entries.items()]

    def lines(self) -> list[str]:
        return [f"[{number}] {text}  {url}" for number, text, url in self.listed()]


def formulas(figures: Sequence[Figure]) -> dict[str, str]:
    """The formula of each computed catalogue metric, by its label, less its guards."""
    return {
        heading(figure.metric): unguarded(figure.formula)
        for figure in figures
        if figure.formula and not figure.segment and _is_definition(figure)
    }


def unguarded(formula: str) -> str:
    """A formula without `positive()`, which changes no value."""
    return re.sub(r"\bpositive\((\w+)\)", r"\1", formula)


def caveats(figures: Sequence[Figure], sources: Sources) -> list[str]:
    """Notes on the figures or their inputs, each said once for each company."""
    lines: list[str] = []
    for company, own in grouped(figures, lambda figure: figure.company).items():
        periods: dict[str, dict[str, None]] = {}
        for figure in own:
            for note in _notes(figure, sources):
                periods.setdefault(note, {})[figure.period] = None
        parts = (f for f in own if f.segment and f.notes and "(" not in f.segment)
        for notes, same in grouped(parts, lambda figure: figure.notes).items():
            names = "; ".join(dict.fromkeys(figure.segment or "" for figure in same))
            periods[f"{', '.join(notes)}: {names}"] = dict.fromkeys(f.period for f in same)
        lines += [f"{company} {_joined(when)}: {note}." for note, when in periods.items()]
    return lines


def gap_lines(gaps: Iterable[Gap]) -> list[str]:
    """One line for each reason, with all that it applies to."""
    groups: dict[tuple[str | None, str], list[Gap]] = {}
    for gap in gaps:
        groups.setdefault((gap.company, gap.reason), []).append(gap)
    companies: dict[tuple[str, str], list[str]] = {}
    for (company, reason), same in groups.items():
        ids = [f"CIK {company}" if company.isdigit() else company] if company else []
        companies.setdefault((_lacking(same), reason.rstrip(".")), []).extend(ids)
    subjects = {key: f"{_joined(ids)} {key[0].strip()}".strip() for key, ids in companies.items()}
    return [
        f"{subject}: {why}." if subject else f"{why}." for (_, why), subject in subjects.items()
    ]


def _lacking(gaps: Sequence[Gap]) -> str:
    """Metrics share their periods only if they lack the same ones."""
    metrics: dict[str, list[str]] = {}
    for metric in dict.fromkeys(gap.metric for gap in gaps):
        periods = _joined(gap.period for gap in gaps if gap.metric == metric and gap.period)
        metrics.setdefault(periods, []).extend([label(metric)] if metric else [])
    parts = (f"{_joined(own)} ({when})" if when else _joined(own) for when, own in metrics.items())
    return "; ".join(filter(None, parts))


def _notes(figure: Figure, sources: Sources) -> Iterable[str]:
    for part in figure.lineage():
        if not part.segment:
            yield from part.notes
        if other := part.disputed_by:
            yield (
                f"{part.source.name} gives {title(part)} for {part.period} as {show(part)}, "
                f"but the SEC filing has {show(other)} {sources.marks(other)}"
            )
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
    """`SEC: AAPL 10-K, filed 2024-11-01`."""
    filed = f", filed {source.filed}" if source.filed else ""
    if source.form:
        return f"{source.name}: {company} {source.form}{filed}"
    endpoint = source.url.partition("?")[0].rpartition("/stable/")[2]
    return f"{source.name}: {company} {endpoint}"


def _joined(words: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(words))
