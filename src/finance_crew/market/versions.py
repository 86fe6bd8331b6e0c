"""Choosing among what successive filings said of a figure, and combining figures on one basis."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from finance_crew.finance.figures import Figure, combined_source
from finance_crew.finance.periods import Period
from finance_crew.market.readings import is_round

#: A difference that comes out below zero for one of these is of two unlike things.
NEVER_NEGATIVE = ("revenue", "capex", "depreciation_amortization", "dividends_paid", "buybacks")


def latest(versions: Sequence[Figure]) -> Figure | None:
    """The last version that is more than a mention in passing, with the values it replaced."""
    kept: list[Figure] = []
    for version in versions:
        if not (kept and _echoes(version, kept[-1])):
            kept.append(version)
    if not kept:
        return None
    earlier = {version.value: version for version in kept if version.value != kept[-1].value}
    return replace(kept[-1], superseded=tuple(earlier.values()))


def quarter_between(period: Period, through: Figure, before: Figure) -> Figure | None:
    """One year-to-date figure less the one before it.

    A restated year less nine months that never were would put the whole change into one quarter.
    """
    pair = [through, before]
    if through.superseded and (
        not before.superseded or _filed(through.superseded[-1]) >= _filed(before)
    ):
        pair[0] = through.superseded[-1]
    elif before.superseded and not through.superseded and _filed(through) < _filed(before):
        pair[1] = before.superseded[-1]
    figure = _combined(period, [(1, pair[0]), (-1, pair[1])])
    if figure and pair != [through, before]:
        note = "derived from figures as they stood before a restatement that only one of them has"
        return replace(figure, notes=(*figure.notes, note))
    return figure


def twelve_months(period: Period, so_far: Figure, year: Figure, overlap: Figure) -> Figure | None:
    """This year so far, and last year less the same months of it."""
    if overlap.is_restated and not year.superseded and _filed(year) < _filed(overlap):
        return None  # After a spin-off, say, the year is not restated until the next annual report.
    return _combined(period, [(1, so_far), (1, year), (-1, overlap)])


def sum_text(terms: Sequence[tuple[int, str]]) -> str:
    return " ".join(f"{'+' if sign > 0 else '-'} {name}" for sign, name in terms).removeprefix("+ ")


def _combined(period: Period, terms: Sequence[tuple[int, Figure]]) -> Figure | None:
    inputs = [figure for _, figure in terms]
    value = sum((sign * figure.value for sign, figure in terms), Decimal(0))
    if len({f.unit for f in inputs}) > 1 or (value < 0 and inputs[0].metric in NEVER_NEGATIVE):
        return None
    return replace(
        inputs[0],
        period=str(period),
        value=value,
        source=combined_source(inputs),
        formula=sum_text([(sign, figure.period) for sign, figure in terms]),
        inputs=tuple(inputs),
        notes=tuple(dict.fromkeys(note for figure in inputs for note in figure.notes)),
        superseded=(),
    )


def _echoes(later: Figure, earlier: Figure) -> bool:
    """A later report says "$5.5 billion" for 5,471 million, or repeats it with a stray minus."""
    near = abs(later.value - earlier.value) <= 5 * 10**7
    rounded = near and is_round(later.value) and not is_round(earlier.value)
    return rounded or (later.value == -earlier.value and later.value < 0)


def _filed(figure: Figure) -> date:
    return figure.source.filed or date.min
