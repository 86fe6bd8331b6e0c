"""A company's statements over several periods, joined from the reports that print them.

A column comes whole from the latest report that has it, so that its lines share one basis.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import Any

from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.periods import MAX_PERIODS, Period, Timeframe
from finance_crew.market.filed_statements import FiledReports, Report
from finance_crew.market.own_lines import name_of
from finance_crew.market.statement_tables import TITLES, Line, Statement, StatementKind
from finance_crew.sources.inline_xbrl import InlineFact

#: Every report has these. Comprehensive income may be part of the income statement, or absent.
REQUIRED: tuple[StatementKind, ...] = ("income", "balance", "cash_flow")
NOT_RESTATED = "some lines are on an earlier basis than the later years, which were restated"


@dataclass(eq=False)
class JoinedRow:
    """One line through the years, under its latest label. A heading has no figures."""

    label: str
    #: By period, with the sign that the page shows.
    figures: dict[str, Figure] = field(default_factory=dict)
    #: The rows that add up to it in the latest report, each with 1, or -1 if it is subtracted.
    parts: list[tuple["JoinedRow", int]] = field(default_factory=list)


@dataclass
class JoinedStatement:
    kind: StatementKind
    title: str
    #: Each column's period and last day, the oldest first.
    periods: dict[str, date]
    rows: list[JoinedRow]

    @property
    def figures(self) -> list[Figure]:
        return [figure for row in self.rows for figure in row.figures.values()]

    def standalone_figures(self) -> Iterator[Figure]:
        """Its figures, with labels that can be read out of place: `Net sales: Products`."""
        heading = ""
        repeats = Counter(row.label for row in self.rows)
        for row in self.rows:
            heading = heading if row.figures else row.label.rstrip(":")
            label = re.split(r"(?<=.{12})(?:, \$|[;:]| \((?=.*\d))", row.label)[0]
            for figure in row.figures.values():
                # A change in a balance, or one member's part, is printed under a bare name.
                is_bare = repeats[row.label] > 1 or re.search("__|increase_decrease", figure.metric)
                is_under = heading and (is_bare or not label) and not row.parts
                yield replace(figure, label=f"{heading}: {label}" if is_under else label or None)

    def to_json(self, ids: Mapping[Figure, str]) -> dict[str, Any]:
        rows = [
            {
                "label": row.label,
                "figures": [figure.to_json(ids[figure]) for figure in row.figures.values()],
                "parts": [{"row": self.rows.index(part), "sign": sign} for part, sign in row.parts],
            }
            for row in self.rows
        ]
        return {"kind": self.kind, "title": self.title, "periods": list(self.periods), "rows": rows}


def join_statements(
    reports: FiledReports, timeframe: Timeframe | None, kinds: Sequence[StatementKind] = ()
) -> tuple[list[JoinedStatement], list[Gap]]:
    """The statements for a timeframe, and what they lack.

    With no timeframe, they have every year at hand or, with no annual report, the latest's columns.
    """
    if timeframe and timeframe.kind == "ttm":
        raise UsageError("No report prints a trailing year. Ask for a year or a quarter.")
    try:
        periods, sources, gaps = _periods_and_reports(reports, timeframe)
    except Unavailable as error:
        return [], [Gap.of(error, reports.company.id, "statements")]
    statements: list[JoinedStatement] = []
    for kind in kinds or TITLES:
        joiner = _Joiner(kind, periods)
        for report in sources:
            joiner.add(report)
        statements += filter(None, [joiner.joined()])
        if kind in REQUIRED or kinds:
            lacking = [p for p in periods if not joiner.has(p)]
            if not periods and not sources[0].statement(kind):
                lacking = [sources[0].period]
            gaps += [_gap(reports, kind, period) for period in lacking]
    return statements, gaps


def _periods_and_reports(
    reports: FiledReports, timeframe: Timeframe | None
) -> tuple[list[Period], list[Report], list[Gap]]:
    """The periods wanted (none for all), the reports to read, and any newer one that is lacking."""
    if timeframe and timeframe.last:
        periods = timeframe.ending(timeframe.last)
        return periods, _reports_for(reports, periods), []
    latest = reports.latest(timeframe.kind) if timeframe else reports.latest_or_any("year")
    gaps = []
    if error := reports.newer_than(latest):
        gaps = [replace(Gap.of(error, reports.company.id, "statements"), incidental=True)]
    if not timeframe:
        annual = [report for report in reports.stored() if report.period.kind == "year"]
        return [], annual[:MAX_PERIODS] or [latest], gaps
    periods = timeframe.ending(replace(latest.period, kind=timeframe.kind))
    return periods, _reports_for(reports, periods), gaps


def _reports_for(reports: FiledReports, periods: Sequence[Period]) -> list[Report]:
    """Stored reports that may print these periods, and fetched ones for the rest. Newest first."""
    found = reports.around(periods)
    for period in reversed(periods):
        if not all(any(_column(r, kind, period) is not None for r in found) for kind in REQUIRED):
            with suppress(Unavailable):  # `_gap` gives the reason.
                if (report := reports.own_report(period)) not in found:
                    found.append(report)
    return sorted(found, key=lambda report: report.filing.period_end, reverse=True)


def _column(report: Report, kind: StatementKind, period: Period) -> int | None:
    """The place of a period's column. A quarter's cash flows are printed from the year's start."""
    if not (statement := report.statement(kind)):
        return None
    if period.quarter == 4 and report.period.kind != "year":
        return None  # A quarter's report repeats the year's balance sheet, but condensed.
    columns = list(enumerate(statement.columns))
    own = (n for n, column in columns if report.covers(column, period))
    to_date = (n for n, c in columns if report.name(c) == f"{3 * period.quarter}M FY{period.year}")
    return next(chain(own, to_date), None)


def _gap(reports: FiledReports, kind: StatementKind, period: Period) -> Gap:
    try:
        report = reports.own_report(period)
    except Unavailable as error:
        return Gap.of(error, reports.company.id, TITLES[kind].lower(), str(period))
    form = f"the {report.filing.form} for {report.period}"
    reason = (
        f"{form} prints no column for that period"
        if report.statement(kind)
        else f"no table of {form} is tagged as one; it may be in an exhibit"
    )
    return Gap.of(NoData(reason), reports.company.id, TITLES[kind].lower(), str(period))


@dataclass(eq=False)
class _Track:
    """A row, and what an earlier report's line is held against to tell if it is the same."""

    row: JoinedRow
    #: As the last report read printed it.
    line: Line
    heading: str
    amounts: dict[str, Decimal]
    #: The latest report's fact, whose name the whole row takes.
    fact: InlineFact | None
    #: Whether the last report read prints it with the opposite sign to the latest.
    is_flipped: bool = False
    is_restated: bool = False

    def follow(self, earlier: "_Track") -> None:
        """Take an earlier report's line as this row. The periods that both print show its sign."""
        both = [(self.amounts[p], n) for p, n in earlier.amounts.items() if self.amounts.get(p)]
        self.is_flipped ^= bool(both) and all(later == -amount for later, amount in both)
        self.is_restated |= any(abs(abs(a) - abs(b)) * 100 > abs(a) for a, b in both)
        self.line, self.heading, self.amounts = earlier.line, earlier.heading, earlier.amounts

    def add(self, figure: Figure, is_opening: bool, is_repeat: bool) -> None:
        """Add a period's figure or, if a later report gave that period, note what it first was."""
        assert self.fact
        label, figures = self.row.label, self.row.figures
        notes = [f'"{label}" has the sign that the latest report gives it'] * self.is_flipped
        notes += [NOT_RESTATED] * self.is_restated
        figure = replace(
            figure,
            metric="opening_" * is_opening + name_of(self.fact),
            value=-figure.value if self.is_flipped else figure.value,
            label=label or None,
            notes=tuple(notes),
        )
        if not is_repeat:
            figures[figure.period] = figure
        elif (later := figures.get(figure.period)) and later.value != figure.value:
            figures[figure.period] = replace(later, superseded=(figure, *later.superseded))


class _Joiner:
    """Builds one statement from reports, which are added from the newest to the oldest."""

    def __init__(self, kind: StatementKind, periods: Sequence[Period]) -> None:
        self._kind = kind
        self._wanted = periods
        self._title = TITLES[kind]
        self._found: set[Period] = set()
        self._ends: dict[str, date] = {}
        self._tracks: list[_Track] = []

    def has(self, period: Period) -> bool:
        return period in self._found

    def add(self, report: Report) -> None:
        statement = report.statement(self._kind)
        if not statement or not (columns := self._columns(report, statement)):
            return
        is_first = not self._tracks
        own = list(_tracks(report, statement))
        same = _same_lines(own, self._tracks, [report.name(c) for c in statement.columns])
        place = 0
        for track, below in zip(own, [*own[1:], None], strict=True):
            if known := same.get(track):
                place = self._tracks.index(known) + 1
                known.follow(track)
            elif is_first or track.fact or below not in same:  # A reworded heading is left out.
                self._tracks.insert(place, track)
                place += 1
            for period, number in columns.items():
                if fact := track.line.facts[number]:
                    is_opening = not fact.start and fact.end < statement.columns[number].end
                    figure = replace(report.figure(fact, "", as_printed=True), period=period)
                    (known or track).add(figure, is_opening, is_repeat=period in self._ends)
        for track in own:
            if track not in same:
                parts = ((own[line], sign) for line, sign in track.line.parts)
                track.row.parts = [(same.get(part, part).row, sign) for part, sign in parts]
        self._title = statement.title if is_first else self._title
        self._ends = {p: statement.columns[n].end for p, n in columns.items()} | self._ends

    def joined(self) -> JoinedStatement | None:
        periods = dict(sorted(self._ends.items(), key=lambda item: item[::-1]))
        rows = [track.row for track in self._tracks if track.row.figures or not track.fact]
        for row in rows:
            row.figures = {p: row.figures[p] for p in periods if p in row.figures}
            row.parts = [(part, sign) for part, sign in row.parts if part.figures]
        return JoinedStatement(self._kind, self._title, periods, rows) if periods else None

    def _columns(self, report: Report, statement: Statement) -> dict[str, int]:
        """The places of the wanted columns, by their periods."""
        if not self._wanted:
            return {report.name(column): n for n, column in enumerate(statement.columns)}
        columns = {}
        for period in self._wanted:
            if (number := _column(report, self._kind, period)) is not None:
                column = statement.columns[number]
                columns[report.name(column) if column.start else str(period)] = number
                self._found.add(period)
        return columns


def _tracks(report: Report, statement: Statement) -> Iterator[_Track]:
    heading = ""
    for line in statement.lines:
        heading = heading if line.fact else _plain(line.label)
        facts = zip(statement.columns, line.facts, strict=True)
        amounts = {report.name(column): fact.printed for column, fact in facts if fact}
        yield _Track(JoinedRow(line.label), line, heading, amounts, line.fact)


def _same_lines(
    earlier: Sequence[_Track], later: Sequence[_Track], periods: Iterable[str]
) -> dict[_Track, _Track]:
    """Which of an earlier report's lines are rows already, by the strongest evidence first."""
    shared = [period for period in periods if any(period in track.amounts for track in later)]

    def tag(track: _Track) -> Hashable:
        return (fact := track.line.fact) and name_of(fact)

    def amounts(track: _Track) -> Hashable:
        own = tuple(abs(track.amounts.get(period, 0)) for period in shared)
        return any(own) and track.fact and (own, track.fact.unit)

    def label(track: _Track) -> Hashable:
        return _plain(track.line.label), track.fact and track.fact.unit

    tests: list[Callable[[_Track], Hashable]] = [
        lambda track: (tag(track), label(track)),
        lambda track: tag(track) and amounts(track) and (tag(track), amounts(track)),
        amounts,
        lambda track: (label(track), track.heading),
        tag,
    ]
    same: dict[_Track, _Track] = {}
    for test in tests:
        free: dict[Hashable, list[_Track]] = {}
        taken = set(same.values())
        for track in later:
            if track not in taken and (key := test(track)):
                free.setdefault(key, []).append(track)
        for track in earlier:
            if track not in same and (candidates := free.get(test(track))):
                same[track] = candidates.pop(0)
    return same


def _plain(label: str) -> str:
    """A label without what changes from year to year: its numbers, brackets and punctuation."""
    return re.sub(r"\(.*?\)|[\W\d]", "", label.lower())
