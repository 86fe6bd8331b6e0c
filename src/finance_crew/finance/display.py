"""Figures as people read them. This is the only place where values are rounded."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext

from finance_crew.finance.catalogue import label
from finance_crew.finance.figures import By, Figure
from finance_crew.finance.units import currency_of

MILLION = Decimal(10**6)
_SCALES = ((10**12, "T"), (10**9, "B"), (10**6, "M"))


def show(figure: Figure, *, short: bool = False) -> str:
    """`$14,997 million`, or `$14,997M` where space is `short`."""
    value, unit = figure.value, figure.unit
    if unit == "percent":
        suffix = (" pp" if short else " percentage points") if figure.in_points else "%"
        # A rate that someone chose is shown as they chose it.
        is_fine = figure.assumed_by and round(value, 4) != round(value, 3)
        return _rounded(value * 100, 2 if is_fine or abs(value) < Decimal("0.001") else 1) + suffix
    if unit == "ratio":
        return _rounded(value, 0 if value == value.to_integral_value() else ratio_places(value))
    if unit == "days":
        return f"{_rounded(value, 1)} days"
    amount = _amount(abs(value), unit, short)
    currency = currency_of(unit)
    prefix = "" if not currency else "$" if currency == "USD" else f"{currency} "
    return f"{'-' if value < 0 else ''}{prefix}{amount}{'' if currency else f' {unit}'}"


def brief(figure: Figure) -> str:
    """`$15.0B`, for a chart, whose caption names any currency but the dollar."""
    if figure.unit in ("percent", "ratio"):
        return show(figure, short=True)
    size = abs(figure.value)
    scale, suffix = next((s for s in _SCALES if size >= s[0] * Decimal("0.9995")), (1, ""))
    if suffix and "/" not in figure.unit:
        size /= scale
        amount = _rounded(size, 2 if size < 10 else 1 if size < 100 else 0) + suffix
    else:
        amount = _rounded(size, 1) if figure.unit == "days" else _amount(size, figure.unit, True)
    return f"{'-' * (figure.value < 0)}{'$' * (currency_of(figure.unit) == 'USD')}{amount}"


def title(figure: Figure) -> str:
    """What a figure measures: `revenue`, or `iPhone revenue`."""
    return " ".join(filter(None, (figure.segment, figure.label or label(figure.metric))))


def standing(figure: Figure) -> str | None:
    """What to tell a reader of a figure that is no fact: `projected`, or `assumed by you`."""
    authors = {"user": "you", "model": "the model", "default": "default"}
    return f"assumed by {authors[figure.assumed_by]}" if figure.assumed_by else figure.kind


def capitalized(text: str) -> str:
    """Start a label with a capital, leaving `iPhone` and formulas as they are."""
    first = text.split(" ", 1)[0]
    plain = first.replace("-", "").replace("'", "").isalpha() and first.islower()
    return text[0].upper() + text[1:] if plain and "/" not in text else text


def first_few(names: Sequence[str], most: int | None) -> str:
    """`A, B and 3 more`, or all of them if there is no `most`."""
    more = f" and {len(names) - most:,} more" if most and len(names) > most else ""
    return ", ".join(names[:most]) + more


def ratio_places(value: Decimal) -> int:
    """How many decimals a ratio is shown to. A small one gets more."""
    size = abs(value)
    return 2 if size >= Decimal("0.1") or not size else 3 if size >= Decimal("0.01") else 4


def _amount(size: Decimal, unit: str, short: bool) -> str:
    if "/" in unit:
        return _rounded(size, 2 if size >= Decimal("0.1") or size == round(size, 2) else 4)
    if size < MILLION:
        return _rounded(size, 0 if size >= 10_000 or size == round(size) else 2)
    # Millions, as filings state them, with at least four significant digits.
    millions = size / MILLION
    places = 0 if millions >= 1000 or size % MILLION == 0 else 1 if millions >= 100 else 2
    return _rounded(millions, places) + ("M" if short else " million")


def _rounded(value: Decimal, places: int) -> str:
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{value:z,.{places}f}"


def part_noun(by: By | None) -> str:
    """What one part of a breakdown is called."""
    nouns = {"geography": "region", "segment": "segment", "channel": "sales channel"}
    return nouns.get(by or "", "product line")
