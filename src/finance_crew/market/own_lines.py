"""Any line that a company reports, by name: in its statements, its notes or their text.

A line's name is its tag in snake case, then each of its members after two underscores:
`nontrade_receivables_current`, `operating_income_loss__europe_segment`.
"""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.catalogue import METRICS, catalogue_name
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Kind, Period
from finance_crew.market.filed_statements import FiledReports, Report
from finance_crew.market.financials import Financials
from finance_crew.market.readings import tags_of
from finance_crew.market.statement_tables import TITLES
from finance_crew.sources.inline_xbrl import InlineFact, Table

#: Put before a name that the catalogue has too, with a definition of its own.
FILED = "filed_"
MAX_LABEL = 90


@dataclass(frozen=True, slots=True)
class OwnLine:
    """A line of one report, for one period."""

    fact: InlineFact
    #: With its tag's sign, and its printed label, plus more where that would not say what it is.
    figure: Figure
    #: Which statement or note prints it.
    where: str
    #: The heading that it stands under.
    heading: str
    is_in_statement: bool

    @property
    def name(self) -> str:
        return self.figure.metric


class OwnLines:
    """The lines of a company's reports. Where several give a period, the latest is taken."""

    def __init__(self, reports: FiledReports) -> None:
        self._reports = reports
        self._lines: dict[Period, dict[str, OwnLine]] = {}

    def latest(self, kind: Kind) -> Period:
        """The latest period with a report. That is a quarter, if no annual report is at hand."""
        period = self._reports.latest_or_any(kind).period
        return period if kind == "year" else replace(period, kind=kind)

    def all(self, period: Period) -> list[OwnLine]:
        """Every line with an amount for a period. Raises `Unavailable` with no report for it."""
        return list(self._by_key(period).values())

    def name(self, text: str, period: Period) -> str | None:
        """The name of the line that a name, a tag or an unambiguous printed label means."""
        with suppress(Unavailable):
            if line := self._by_key(period).get(_key(text)):
                return line.name
            labelled = [line for line in self.all(period) if _key(line.fact.row) == _key(text)]
            if len(labelled) == 1 and labelled[0].fact.cell and _key(text):
                return labelled[0].name
        # A line may be reported for other periods only, or only from the year's start.
        names = (name_of(fact) for report in self._reports.stored() for fact in report.filing.facts)
        return next((name for name in names if _key(name) == _key(text)), None)

    def figure(self, name: str, period: Period) -> Figure:
        """A line's amount for a period. Raises `Unavailable` with the reason."""
        if line := self._by_key(period).get(_key(name)):
            return line.figure
        report = self._reports.report(period)
        given = sorted({report.name(f) for f in report.filing.facts if name_of(f) == name})
        other = f", only for {', '.join(given[-4:])}" if given else ""
        raise NoData(f"the {report.filing.form} for {report.period} has none for {period}{other}")

    def _by_key(self, period: Period) -> dict[str, OwnLine]:
        if period not in self._lines:
            reports = [r for r in self._reports.around([period]) if r.facts(period)]
            with suppress(Unavailable):  # A later report does not repeat all of its notes.
                if (own := self._reports.own_report(period)) not in reports:
                    reports.append(own)
            lines = (
                line
                for report in reversed(reports or [self._reports.report(period)])
                for line in _read_lines(report, period)
            )
            self._lines[period] = {_key(line.name): line for line in lines}
        return self._lines[period]


def as_catalogue_metric(figure: Figure, financials: Financials) -> Figure:
    """A line under the catalogue's name and sign, if it has that metric's tag and amount.

    So a writer may call "Total net sales" revenue, and the checker knows that it is.
    """
    period = Period.parse(figure.period)
    if not period or figure.metric in METRICS or "__" in figure.metric:
        return figure
    for metric in METRICS.values():
        if figure.source.tag in tags_of(*metric.sec):
            with suppress(Unavailable):
                value = financials.figure(metric.name, period).value
                if abs(value) == abs(figure.value):
                    # Some print "Gross margin" over an amount, which is the gross profit.
                    means = catalogue_name(figure.label or "") or metric.name
                    label = figure.label if means == metric.name else None
                    return replace(figure, metric=metric.name, value=value, label=label)
    return figure


def name_of(fact: InlineFact) -> str:
    """The name by which formulas know a fact's line."""
    members = (member.removesuffix("Member") for _, member in sorted(fact.dimensions.items()))
    name = "__".join(words_of(part).replace(" ", "_") for part in (fact.tag, *members))
    return FILED + name if catalogue_name(name) else name


@cache
def words_of(tag: str) -> str:
    """`ProceedsFromIPO` as `proceeds from ipo`, and `IPhone` as `iphone`."""
    return " ".join(re.findall(r"^[A-Z]{2}[a-z]+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", tag)).lower()


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def _read_lines(report: Report, period: Period) -> Iterator[OwnLine]:
    titles = {
        fact.table: TITLES[statement.kind].lower()
        for statement in report.statements
        for line in statement.lines
        if (fact := line.fact)
    }
    facts = report.facts(period)
    units = Counter(fact.unit for fact in facts)
    repeats: defaultdict[str, list[InlineFact]] = defaultdict(list)
    for fact in facts:
        repeats[name_of(fact)].append(fact)
    # Not a translation into another currency, nor its repeat in a note or in prose.
    best = {
        name: min(same, key=lambda f: (-units[f.unit], f.table not in titles, not f.cell, f.step))
        for name, same in repeats.items()
    }
    printed = Counter(_key(fact.row) for fact in best.values() if fact.table in titles)
    for name, fact in best.items():
        table = None if fact.table is None else report.filing.tables[fact.table]
        where = titles.get(fact.table) or _subject(table)
        label = _label(fact, is_clear=printed[_key(fact.row)] == 1 and fact.table in titles)
        flipped = f'the filing prints "{label}" with the opposite sign'
        notes = () if fact.printed == fact.value else (flipped,)
        figure = replace(report.figure(fact, name), period=str(period), label=label, notes=notes)
        yield OwnLine(fact, figure, where, _heading(fact, table), fact.table in titles)


def _label(fact: InlineFact, is_clear: bool) -> str:
    """A row's label says what a number is only in a statement, and only if no other row has it."""
    row = fact.row if fact.cell and len(fact.row) <= MAX_LABEL else ""
    if row and is_clear and not fact.dimensions:
        return row
    members = (member.removesuffix("Member") for member in fact.dimensions.values())
    unsaid = ", ".join(
        words_of(part) for part in (fact.tag, *members) if _key(part) not in _key(row)
    )
    return f"{row} ({unsaid})" if row and unsaid else row or unsaid


def _subject(table: Table | None) -> str:
    if not table:
        return "the text"
    subject = re.sub(
        r"^(schedule|disclosure) of |( table)?( text block| explanatory)$",
        "",
        words_of(table.note or ""),
    )
    return textwrap.shorten(f"note on {subject}" if subject else "a table", 60, placeholder="...")


def _heading(fact: InlineFact, table: Table | None) -> str:
    """The nearest heading above its row, unless a total has closed that section."""
    for row in reversed(table.rows[: fact.row_number] if table else ()):
        if not row.facts:
            return row.label
        if row.label.lower().startswith("total"):
            break
    return ""
