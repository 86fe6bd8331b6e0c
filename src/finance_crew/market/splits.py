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
            changed = [(old, new) for old, new in restated if old.value != new.value]
            # A split changes every figure that is filed again, and leaves the profit as it was.
            if len(changed) * 2 <= len(restated) or _profit_changed(facts, changed):
                changed = []
            if ratio := _split(*self._pairs(changed)):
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
            if new.value and old.unit == new.unit:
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
    # With no share counts to confirm it, only a plain split is believed. 100 is dollars for cents.
    plain = ratio.denominator == 1 and ratio < 100
    return ratio if plain and all(abs(old / ratio - new) <= 0.01 for old, new in earnings) else None


def _profit_changed(facts: Facts, restated: Iterable[tuple[Fact, Fact]]) -> bool:
    for old, new in restated:
        profits = facts.by_filing(["NetIncomeLoss"], new.span)
        if old.filing in profits and new.filing in profits:
            before, after = (profits[f.filing]["NetIncomeLoss"].value for f in (old, new))
            if abs(after - before) * 10 > abs(before):
                return True
    return False
