"""A written number against one figure: its value, scale, sign and currency."""

from decimal import Decimal

from finance_crew.errors import NoData
from finance_crew.evidence.claims import Claim
from finance_crew.finance.figures import Figure
from finance_crew.finance.units import currency_of
from finance_crew.language.numbers import Quantity

#: "Over $391 million" is true of $391 billion, and is still a slip.
FAR_FROM_BOUND = 100


def mismatch(claim: Claim, figure: Figure) -> str | None:
    """How the claim differs, if it does. Raises `NoData` if it measures another kind of thing."""
    quantity = claim.quantity
    sign = claim.direction if claim.is_change else claim.sign
    if quantity:
        _require_alike(quantity, figure)
    if sign * figure.value < 0 or (claim.is_change and sign and not figure.value):
        return f"which is {'negative' if figure.value < 0 else 'not negative'}"
    if not quantity:
        return None
    currency = currency_of(figure.unit)
    if quantity.currency and quantity.currency != currency:
        return f"not an amount in {quantity.currency}"
    # "A loss of $5M" and "fell 5%" carry their sign in the words.
    flip = -1 if sign < 0 and quantity.value > 0 else 1
    actual = figure.value * flip
    admitted = quantity.admits(actual) or quantity.admits(_from_rounded(figure) * flip)
    if not admitted or (sign > 0 > quantity.value):
        return f"not {claim.words}"
    if quantity.hedge in ("above", "below") and currency and _is_far(quantity.value, actual):
        raise NoData(f'"{claim.words}" is too far from the figure to be about it')
    return None


def _from_rounded(figure: Figure) -> Decimal:
    """Companies give a margin's change as the difference of the two margins that they print."""
    if figure.unit == "percent" and figure.metric.startswith("change(") and len(figure.inputs) == 2:
        now, then = figure.inputs
        return round(now.value, 3) - round(then.value, 3)
    return figure.value


def _is_far(bound: Decimal, actual: Decimal) -> bool:
    small, large = sorted((abs(bound), abs(actual)))
    return bool(small) and large > small * FAR_FROM_BOUND


def _require_alike(quantity: Quantity, figure: Figure) -> None:
    units = {
        "percent": ("percent", "ratio"),
        "points": ("percent",),
        "multiple": ("ratio",),
        "days": ("days",),
    }
    if quantity.kind == "money":
        alike = bool(currency_of(figure.unit))
    elif quantity.kind == "plain":
        alike = figure.unit != "percent"
    else:
        alike = figure.unit in units[quantity.kind]
    if not alike:
        raise NoData(f"the number is not in the unit of the metric named, which is {figure.unit}")
