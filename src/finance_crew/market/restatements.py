"""Lines of the statements that a later report gives otherwise than an earlier one did."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from finance_crew.errors import NoData
from finance_crew.finance.figures import Figure, combined_source
from finance_crew.market.filed_statements import Report
from finance_crew.market.statement_tables import TITLES, Statement
from finance_crew.sources.inline_xbrl import InlineFact


class Restatement(NamedTuple):
    """A line's amount for one period in each of two reports, with its printed sign.

    One is None where the line was split out of another, or folded into one.
    """

    statement: str
    label: str
    period: str
    before: Figure | None
    after: Figure | None

    @property
    def change(self) -> Figure | None:
        if not (self.before and self.after) or self.before.unit != self.after.unit:
            return None
        inputs = self.after, self.before
        return replace(
            self.after,
            value=self.after.value - self.before.value,
            source=combined_source(inputs),
            formula="later - earlier",
            inputs=inputs,
            steps="#0 #1 -",
            label="Restatement",
        )


class Comparison(NamedTuple):
    #: How many amounts both reports print.
    compared: int
    #: In printed order.
    restated: list[Restatement]
    #: The titles of the statements that have no period in common.
    skipped: list[str]

    @property
    def changed(self) -> int:
        """How many of the amounts that both reports print differ."""
        return sum(bool(each.before and each.after) for each in self.restated)


class _Line(NamedTuple):
    """A printed line, with its amounts for the periods that both reports have."""

    label: str
    facts: tuple[InlineFact | None, ...]

    def name(self) -> object:
        return self.label.lower()

    def tag(self) -> object:
        return next((fact.tag, fact.dimensions) for fact in self.facts if fact)

    def amounts(self) -> object:
        return [abs(fact.value) if fact else 0 for fact in self.facts]


#: A line's label, and its earlier and its later amount for one period.
_Amounts = tuple[str, InlineFact | None, InlineFact | None]


def compare_statements(old: Report, new: Report) -> Comparison:
    """Compare the periods that both reports print. Rounding is no restatement."""
    compared, restated, skipped = 0, [], []
    for kind, title in TITLES.items():
        before, after = old.statement(kind), new.statement(kind)
        pairs = _paired(*_shared_lines(before, after)) if before and after else []
        skipped += [title] * (bool(before or after) and not pairs)
        for pair in pairs:
            compared += sum(bool(was and now) for _, was, now in _amounts(*pair))
            for label, was, now in _changed_amounts(*pair):
                figures = _figure(old, was, f"{label}, as filed earlier"), _figure(new, now, label)
                period = next(figure.period for figure in reversed(figures) if figure)
                restated.append(Restatement(title, label, period, *figures))
    if not compared:
        raise NoData(f"the statements for {old.period} and {new.period} have no period in common")
    return Comparison(compared, restated, skipped)


def _shared_lines(old: Statement, new: Statement) -> tuple[list[_Line], list[_Line]]:
    places = ((old.column(c.start, c.end), number) for number, c in enumerate(new.columns))
    shared = [(before, after) for before, after in places if before is not None]

    def lines(statement: Statement, columns: Sequence[int]) -> list[_Line]:
        cut = (_Line(line.label, tuple(line.facts[n] for n in columns)) for line in statement.lines)
        return [line for line in cut if any(line.facts)]

    return lines(old, [pair[0] for pair in shared]), lines(new, [pair[1] for pair in shared])


def _paired(old: list[_Line], new: list[_Line]) -> list[tuple[_Line | None, _Line | None]]:
    """Each line with its earlier self, then the lines that are gone.

    Labels and tags both change, and a tag can pass to another line, so the surest signs go first.
    """
    name, tag, amounts = _Line.name, _Line.tag, _Line.amounts
    signs: list[list[Callable[[_Line], object]]]
    signs = [[tag, amounts], [name, tag], [amounts], [name], [tag]]
    left, earlier = list(old), dict[int, _Line]()
    for keys in signs:
        for number, line in enumerate(new):
            same = (each for each in left if all(key(each) == key(line) for key in keys))
            if number not in earlier and (found := next(same, None)):
                left.remove(earlier.setdefault(number, found))
    return [*((earlier.get(n), line) for n, line in enumerate(new)), *((x, None) for x in left)]


def _changed_amounts(old: _Line | None, new: _Line | None) -> list[_Amounts]:
    # "Payments (refunds)" renamed "proceeds (payments)" turns every sign, and restates nothing.
    if old and new and old.name() != new.name() and old.amounts() == new.amounts():
        return []
    return [(label, was, now) for label, was, now in _amounts(old, new) if _differ(was, now)]


def _amounts(old: _Line | None, new: _Line | None) -> Iterator[_Amounts]:
    line = new or old
    assert line
    is_renamed = old and old.name() != line.name()
    label = f"{line.label} (was: {old.label})" if old and is_renamed else line.label
    for column in range(len(line.facts)):
        yield label, old.facts[column] if old else None, new.facts[column] if new else None


def _differ(was: InlineFact | None, now: InlineFact | None) -> bool:
    if not (was and now):
        return any(fact and fact.value for fact in (was, now))
    # Filers change the sign that they print, and mend the sign that they tagged.
    apart = min(abs(now.value - was.value), abs(now.printed - was.printed))
    return apart * 2 > max(was.step, now.step)


def _figure(report: Report, fact: InlineFact | None, label: str) -> Figure | None:
    return replace(report.figure(fact, fact.tag, as_printed=True), label=label) if fact else None
