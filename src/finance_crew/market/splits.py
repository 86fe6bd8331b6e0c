"""Stock splits, found where a filing restates the share counts of earlier periods."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import prod
from statistics import median

from finance_crew.finance.catalogue import METRICS
from finance_crew.market.facts import Fact, Facts, Filing, Span
from finance_crew.market.readings import tags_of

_FORWARD = [*map(Fraction, range(2, 301)), *map(Fraction, ("3/2", "4/3", "5/4", "5/2"))]
RATIOS = [*_FORWARD, *(1 / ratio for ratio in _FORWARD)]

Pairs = list[tuple[float, float]]


class Splits:
    """New shares for each old one, by the date of the first filing that shows the split."""

    def __init__(self, facts: Facts) -> None:
        self._splits: dict[date, Fraction] = {}
        by_filing: defaultdict[Filing, dict[tuple[str, Span], Fact]] = defaultdict(dict)
        for name in ("shares_basic", "shares_diluted", "eps_basic", "eps_diluted"):
            for tag in tags_of(*METRICS[name].sec):
                for fact in facts.tagged(tag):
                    by_filing[fact.filing][name, fact.span] = fact
        earlier: dict[tuple[str, Span], Fact] = {}
        for filing, stated in sorted(by_filing.items()):
            restated = [(earlier[key], fact) for key, fact in stated.items() if key in earlier]
            if ratio := _split(*self._pairs(restated)):
                self._splits[filing.filed] = ratio
            earlier |= {key: fact for key, fact in stated.items() if fact.value}

    def since(self, filed: date) -> Fraction:
        """How many of today's shares one share in a filing of that date has become."""
        return prod((r for day, r in self._splits.items() if day > filed), start=Fraction(1))

    def adjust(self, value: Decimal, unit: str, filed: date) -> Decimal:
        """A share count or a per-share amount in today's shares."""
        ratio = self.since(filed) if unit == "shares" else 1 / self.since(filed)
        return value * ratio.numerator / ratio.denominator

    def _pairs(self, restated: Iterable[tuple[Fact, Fact]]) -> tuple[Pairs, Pairs]:
        shares: Pairs = []
        earnings: Pairs = []
        for old, new in restated:
            if new.value not in (0, old.value) and old.unit == new.unit:
                before = float(self.adjust(old.value, old.unit, old.filing.filed))
                (shares if new.unit == "shares" else earnings).append((before, float(new.value)))
        return shares, earnings


def _split(shares: Pairs, earnings: Pairs) -> Fraction | None:
    if not earnings:
        return None
    by_earnings = sum(abs(old) for old, _ in earnings) / sum(abs(new) for _, new in earnings)
    if 0.85 < by_earnings < 1.15:
        return None  # Share counts that jump alone were tagged at the wrong scale.
    seen = median(new / old for old, new in shares) if shares else by_earnings
    ratio = min(RATIOS, key=lambda ratio: abs(ratio - seen))
    if shares:
        return ratio if abs(seen / ratio - 1) < 0.01 and 0.6 < by_earnings / ratio < 1.6 else None
    cent = 0.01 * max(1.0, 1 / float(ratio))
    return ratio if all(abs(old / ratio - new) <= cent for old, new in earnings) else None
