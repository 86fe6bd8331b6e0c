"""One thing through time, with a blank for each period that is missing."""

from collections.abc import Sequence
from itertools import pairwise

from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period

#: Two points are a change, and not yet a trend.
FEWEST = 3
_DAYS = {"year": 365, "ttm": 365, "quarter": 91}


def basis(figure: Figure) -> tuple[str, bool, str]:
    """Figures can share an axis only if this is the same: their unit and their kind of period."""
    period = Period.parse(figure.period)
    kind = period.kind if period else "ttm" if figure.period == "TTM" else "day"
    return figure.unit, figure.in_points, kind


def series(figures: Sequence[Figure]) -> list[Figure | None]:
    """Oldest first. Empty unless they are enough, and all measure one thing on one basis."""
    ordered = sorted({f.period_end: f for f in figures}.values(), key=lambda f: f.period_end)
    subjects = {(f.company, f.segment, f.metric, basis(f)) for f in figures}
    if len(ordered) < FEWEST or len(subjects) > 1:
        return []
    step = _DAYS.get(basis(ordered[0])[2])
    slots: list[Figure | None] = [ordered[0]]
    for before, figure in pairwise(ordered):
        # Some retailers have one quarter of 16 weeks, which is not two.
        skipped = round((figure.period_end - before.period_end).days / step) - 1 if step else 0
        slots += [*[None] * skipped, figure]
    return slots
