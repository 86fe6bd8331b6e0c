"""Judging one claim against the figures. When unsure, the verdict is "unverifiable"."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from finance_crew.checker.claims import (
    Claim,
    Subject,
    Verdict,
)
from finance_crew.checker.comparables import (
    Records,
    as_filed,
    between,
    described,
    earlier,
    figures,
    said,
)
from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.finance.units import currency_of
from finance_crew.market.market import NEAR_DAYS
from finance_crew.text.numbers import Quantity
from finance_crew.text.times import When
from finance_crew.text.words import possessive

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


def _ranked(claim: Claim, records: Records) -> Verdict:
    """A rank within one period. Fiscal years line up by their names, or else by their ends."""
    subject, rank = claim.subject, claim.rank
    assert rank
    own = figures(subject, records)[-1]
    if rank.in_time:
        past = records.find(replace(subject, when=When()))
        alike = [f for f in past if f.period[:2] == own.period[:2] and f != own]
        return _placed(own, alike if own in past else [], rank.place, records)
    named = [replace(subject, company=name) for name in rank.rivals if name != subject.company]
    fields = []
    for rival in named or records.rivals(subject):
        try:
            fields.append(_contemporaries(own, rival, records))
        except Unavailable:
            if named:
                raise
    verdicts = [_placed(own, [held[n] for held in fields], rank.place, records) for n in (0, -1)]
    return _best(verdicts)


def _contemporaries(own: Figure, other: Subject, records: Records) -> list[Figure]:
    """Another subject's figures for the period of the same name, and for one that ends near it."""
    held: list[Figure] = []
    for when in (other.when, When(Period.parse(own.period)), When()):
        with suppress(Unavailable):
            held += figures(replace(other, when=when), records)
    alike = [figure for figure in held if figure.period[:2] == own.period[:2]]
    reach = timedelta(NEAR_DAYS["year" if own.period.startswith("FY") else "quarter"])
    near = [figure for figure in alike if abs(figure.period_end - own.period_end) <= reach]
    if found := [figure for figure in alike if figure.period == own.period] + near:
        return found
    raise NoData(f"no figure for {described(other)} for {own.period} is at hand")


def _placed(own: Figure, others: Sequence[Figure], place: int, records: Records) -> Verdict:
    if not others:
        raise NoData("the figures to rank it among are not at hand")
    if any(other.unit != own.unit for other in others):
        raise NoData("the figures to rank it among are in different units")
    ranked = sorted([own, *others], key=lambda figure: figure.value, reverse=place > 0)
    holder = ranked[min(abs(place), len(ranked)) - 1]
    if holder.value == own.value:
        return Verdict("supported", f"{said(own, records)}, ranked among {len(ranked)}", own)
    return Verdict("contradicted", f"{said(own, records)}, and {said(holder, records)}", holder)


def judge(claim: Claim, records: Records) -> Verdict:
    """The verdict on a claim as it was read. `tolerances` says if that reading is safe."""
    meanings = [claim, *map(claim.measuring, claim.alternatives)]
    return _best(_attempt(meaning, records) for meaning in meanings)


def _best(verdicts: Iterable[Verdict]) -> Verdict:
    """The first verdict that supports, or else the first."""
    found = []
    for verdict in verdicts:
        if verdict.outcome == "supported":
            return verdict
        found.append(verdict)
    return found[0]


def _attempt(claim: Claim, records: Records) -> Verdict:
    subject = claim.subject
    obstacles = {
        claim.obstacle: True,
        f'no figure is held for "{claim.qualifier}"': claim.qualifier,
        "a forecast, an estimate or a supposition is not a reported figure": claim.forecast,
        "it is a sum, a gap or a ratio of figures, and none such is held": claim.relates
        and not (claim.is_change or claim.base),
        "figures are held for fiscal years and quarters only": subject.when.partial,
    }
    try:
        if why := next((why for why, holds in obstacles.items() if why and holds), None):
            raise NoData(why)
        if claim.rank:
            return _ranked(claim, records)
        found = figures(subject, records)[0 if claim.quantity else -1 :]
        return _best(_of_figure(claim, figure, records) for figure in reversed(found))
    except Unavailable as error:
        return Verdict("unverifiable", str(error).rstrip("."))


def _of_figure(claim: Claim, now: Figure, records: Records) -> Verdict:
    quantity = claim.quantity
    if not quantity or not (claim.is_change or _is_multiple(claim, now)):
        return as_stated(claim, now, records)
    then = _base(claim, now, records)
    functions = {"multiple": ["multiple"], "percent": ["growth"]}.get(quantity.kind, ["change"])
    if quantity.kind == "percent" and (now.unit == "percent" or " / " in now.metric):
        functions = ["change", "growth"]  # "Rose 2%" is said of points too.
    if quantity.kind == "multiple" and now.unit == "ratio" and not re.search("[a-w]", claim.words):
        functions = ["change"]
    if functions == ["multiple"]:
        claim = replace(claim, direction=0, sign=0)
    return _best(as_stated(claim, between(now, then, name), records) for name in functions)


def _is_multiple(claim: Claim, figure: Figure) -> bool:
    """ "Doubled" and "three times Ford's" relate two figures, where a ratio of "3.4x" is one."""
    assert claim.quantity
    spelled = not re.search(r"\d", claim.words) or bool(claim.base and claim.words[-1] != "x")
    return claim.quantity.kind == "multiple" and (spelled or figure.unit != "ratio")


def as_stated(claim: Claim, figure: Figure, records: Records) -> Verdict:
    """Check the number, its sign and its direction against the one figure that it is about."""
    fact = said(figure, records)
    if problem := mismatch(claim, figure):
        for version in (*as_filed(figure), *filter(None, [figure.disputed_by])):
            if not mismatch(claim, version):
                return Verdict("supported", _other_version(figure, version, records), figure)
        return Verdict("contradicted", f"{fact}, {problem}", figure)
    if claim.direction and not claim.is_change:
        return _moved(claim, figure, records)
    return Verdict("supported", fact, figure)


def _other_version(figure: Figure, version: Figure, records: Records) -> str:
    if version is figure.disputed_by:
        return f"{said(version, records)} in the SEC filing, and {show(figure)} at FMP"
    return f"{said(version, records)} as first filed, and was later restated to {show(figure)}"


def _moved(claim: Claim, now: Figure, records: Records) -> Verdict:
    """Whether a figure lies on the stated side of what it is compared with."""
    then = _base(claim, now, records)
    if now.unit != then.unit:
        raise NoData(f"one figure is in {now.unit} and the other in {then.unit}")
    side = "above" if now.value > then.value else "below" if now.value < then.value else "equal to"
    whose = f"{possessive(records.name(then.company))} " * (then.company != now.company)
    whose += f"{then.segment} " if then.segment and then.segment != now.segment else ""
    reason = f"{said(now, records)}, {side} {whose}{show(then)} for {then.period}"
    holds = (now.value - then.value) * claim.direction > 0
    return Verdict("supported" if holds else "contradicted", reason, now)


def _base(claim: Claim, now: Figure, records: Records) -> Figure:
    """The figure that the claim compares with. Another subject's is for the same period."""
    base, subject = claim.base, claim.subject
    if not base:
        return earlier(now, subject, 4, records)
    if base == Subject():
        raise NoData("what it is compared with is not a figure that is held")
    is_same = replace(base, when=subject.when, cited=subject.cited) == subject
    back = base.when.quarters_back - subject.when.quarters_back
    if is_same and back > 0 and not base.cited:
        return earlier(now, subject, back, records)
    if base.when == subject.when and not base.cited:
        return _contemporaries(now, base, records)[0]
    return min(figures(base, records), key=lambda figure: abs(figure.period_end - now.period_end))
