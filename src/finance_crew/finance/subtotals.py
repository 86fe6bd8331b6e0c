"""Which lines of a printed statement add up to which, found by arithmetic alone."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

#: A line's amounts in steps of the last printed digit, one for each column. None is a blank.
Amounts = Sequence[int | None]
#: The most lines that are searched. No statement has as many.
MAX_LINES = 250
#: The most lines whose signs are tried in every combination.
MAX_MIXED = 9
#: A sum that skips lines takes at most this many, from among so many lines above it.
MAX_SCATTERED, LOOK_BACK = 3, 24
#: The most lines that are tried as the parts of a total printed above them.
MAX_BELOW = 4
#: A sum that needed a search counts only if chance would give it less often than once in this many.
ODDS = 1000
#: The same for the lines just above, simply added, with nothing lost to rounding.
PLAIN_ODDS = 50


class Part(NamedTuple):
    """A line of a subtotal, by its place in the statement. `sign` is -1 if it is subtracted."""

    line: int
    sign: int


def find_subtotals(
    lines: Sequence[Amounts],
    named: Collection[int] = (),
    never: Collection[int] = (),
    headed: Collection[int] = (),
    *,
    adjacent_only: bool = False,
) -> dict[int, list[Part]]:
    """The parts of each line that is a sum of others in every column, give or take rounding.

    Reading down, a subtotal takes the place of the lines just above it that it adds up. `named`
    are the lines that call themselves totals: for them, one line or small amounts are proof enough.
    Those in `never` are no totals, though each part of a whole is the whole less the other parts.
    A sum starts by preference at one of `headed`, the lines that stand just under a heading.
    Unless `adjacent_only`, the other totals are then sought among lines that lie apart or below.
    """
    lines = lines[:MAX_LINES]
    totals = {n: _Total(lines, n, n in named) for n in range(len(lines)) if n not in never}
    found: dict[int, list[Part]] = {}
    unused: list[int] = []
    for number in range(len(lines)):
        if number in totals and (parts := totals[number].run_above(unused, headed)):
            found[number] = parts
            unused = unused[: -len(parts)]
        unused.append(number)
    if adjacent_only:
        return found
    for number, total in totals.items():
        if number not in found and (
            parts := total.scattered_above(found) or total.run_below(found)
        ):
            found[number] = parts
    return found


class _Total:
    """The search for one line's parts."""

    def __init__(self, lines: Sequence[Amounts], number: int, is_named: bool) -> None:
        self._lines = lines
        self._number = number
        self._is_named = is_named
        self._wanted = [(n, amount) for n, amount in enumerate(lines[number]) if amount is not None]
        self._tries = 0

    def run_above(self, unused: list[int], headed: Collection[int]) -> list[Part]:
        """The nearest run of lines that are not yet in a subtotal. The plainest reading wins."""
        runs = [unused[-count:] for count in range(2, len(unused) + 1)]
        if self._is_named and unused:
            runs.append(unused[-1:])
        runs.sort(key=lambda run: run[0] not in headed)
        for signings in (_plain_signs, _mixed_signs):
            for rounded in (False, True):
                sums = ((run, signs) for run in runs for signs in signings(len(run)))
                if parts := self._first(sums, rounded):
                    return parts
        return []

    def scattered_above(self, found: dict[int, list[Part]]) -> list[Part]:
        """The line above and a few others, as comprehensive income takes up net income again."""
        above = range(self._number - 2, max(self._number - LOOK_BACK, -1), -1)
        groups = ({part.line for part in parts} for parts in found.values())
        siblings = set().union(*(group for group in groups if self._number in group))
        runs = (
            [*reversed(others), self._number - 1]
            for count in range(1, MAX_SCATTERED)
            for others in combinations(above, count)
        )
        return self._first(
            (run, signs)
            for run in runs
            if all(any(self._lines[line]) for line in run)
            # A subtotal less some of its parts only gives another of them.
            and siblings.isdisjoint(run)
            and not any(part.line in run for line in run for part in found.get(line, ()))
            for signs in _plain_signs(len(run))
        )

    def run_below(self, found: dict[int, list[Part]]) -> list[Part]:
        """The lines just below a total that split it, as under "attributable to"."""
        below = range(self._number + 1, len(self._lines))[:MAX_BELOW]
        runs = (below[:count] for count in range(2, len(below) + 1))
        # Lines that already add up to a later total split that one.
        taken = {*found, *(part.line for parts in found.values() for part in parts)}
        return self._first((run, [1] * len(run)) for run in runs if taken.isdisjoint(run))

    def _first(
        self, sums: Iterable[tuple[Sequence[int], Sequence[int]]], rounded: bool = False
    ) -> list[Part]:
        if not self._is_named and not any(self._lines[self._number]):
            return []
        for run, signs in sums:
            self._tries += 1
            if self._adds_up(run, signs, slack=(len(run) + 1) // 2 if rounded else 0):
                return [Part(line, sign) for line, sign in zip(run, signs, strict=True)]
        return []

    def _adds_up(self, run: Sequence[int], signs: Sequence[int], slack: int) -> bool:
        odds = 1.0
        for column, wanted in self._wanted:
            amounts = [(self._lines[n][column] or 0) * s for n, s in zip(run, signs, strict=True)]
            if abs(sum(amounts) - wanted) > slack:
                return False
            odds *= max((2 * max(map(abs, amounts)) + 1) / (2 * slack + 1), 1)
        if not slack and min(signs) > 0:
            return self._is_named or odds >= PLAIN_ODDS
        return odds >= ODDS * self._tries


def _plain_signs(count: int) -> list[tuple[int, ...]]:
    """All added, or the first less all the others."""
    return [(1,) * count, (1,) + (-1,) * (count - 1)]


@cache
def _mixed_signs(count: int) -> list[tuple[int, ...]]:
    """Every choice, those that subtract the fewest lines first."""
    choices = product((1, -1), repeat=count) if 1 < count <= MAX_MIXED else ()
    return sorted(choices, key=sum, reverse=True)
