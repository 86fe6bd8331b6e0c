"""How one filing's tags give a line item: the rules for choosing among them."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

from finance_crew.finance.catalogue import Tier, tier
from finance_crew.market.facts import Fact

#: Other ways to reach revenue on the same income statement.
REVENUE_CHECKS = tier(
    "GrossProfit + CostOfRevenue | GrossProfit + CostOfGoodsAndServicesSold"
    " | OperatingIncomeLoss + CostsAndExpenses | OperatingIncomeLoss + OperatingExpenses"
    " | InterestIncomeExpenseNet + NoninterestIncome"
)
EARNINGS_CHECKS = tier("EarningsPerShareBasic | WeightedAverageNumberOfSharesOutstandingBasic")

Tagged = Mapping[str, Fact]


class Reading(NamedTuple):
    """Facts of one filing that add up to a line item, each with its sign."""

    terms: tuple[tuple[int, Fact], ...]
    note: str | None = None

    @classmethod
    def of(cls, *facts: Fact | None, note: str | None = None) -> "Reading":
        return cls(tuple((1, fact) for fact in facts if fact), note)

    @property
    def value(self) -> Decimal:
        return sum((sign * fact.value for sign, fact in self.terms), Decimal(0))


def tags_of(*tiers: Tier) -> list[str]:
    return list(dict.fromkeys(tag for t in tiers for recipe in t.recipes for _, tag in recipe))


def largest(choices: Tier, tagged: Tagged) -> Reading | None:
    """Where a filing uses several tags for one thing, the smaller ones are parts of it."""
    return max(_readings(choices, tagged), key=lambda reading: reading.value, default=None)


def revenue(choices: Tier, tagged: Tagged) -> Reading | None:
    """The revenue that the income statement adds up to. A larger one may be before rebates."""
    totals = {check.value for check in _readings(REVENUE_CHECKS, tagged)}
    readings = list(_readings(choices, tagged))
    top = max((reading.value for reading in readings), default=0)
    # A sliver, such as the interest that a non-bank tags, is no candidate however it adds up.
    sizeable = [reading for reading in readings if reading.value * 3 > top] or readings
    return max(
        sizeable,
        key=lambda r: (r.value in totals, not _is_prose(r), r.value),
        default=None,
    )


def _is_prose(reading: Reading) -> bool:
    """Notes speak of "about $23 billion" from contracts, which can even exceed the total."""
    return "Contract" in reading.terms[0][1].tag and is_round(reading.value)


def earnings(choices: Tier, tagged: Tagged) -> Reading | None:
    """Minority interests are deducted from profit unless EPS shows that they were not."""
    reading = largest(choices, tagged)
    checks = [check.value for check in _readings(EARNINGS_CHECKS, tagged)]
    if reading and len(checks) == 2 and any(sign < 0 for sign, _ in reading.terms):
        (per_share, shares), whole = checks, Reading(reading.terms[:1])
        # Half a cent, and half a million shares.
        rounding = shares / 200 + abs(per_share) * 500_000
        implied = per_share * shares
        if abs(whole.value - implied) <= rounding < abs(reading.value - implied):
            return whole
    return reading


def is_round(value: Decimal) -> bool:
    """Whether an amount looks like "$5.5 billion" in a sentence, not a line of a statement."""
    return value != 0 and value % 10**8 == 0 and len(value.normalize().as_tuple().digits) <= 3


def _readings(choices: Tier, tagged: Tagged) -> Iterable[Reading]:
    for recipe in choices.recipes:
        if all(tag in tagged for _, tag in recipe):
            yield Reading(tuple((sign, tagged[tag]) for sign, tag in recipe), choices.note)
