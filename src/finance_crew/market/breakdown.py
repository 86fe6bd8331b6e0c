"""Revenue by product or by region, picked out of a filing's overlapping tagged amounts."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from finance_crew.finance.figures import By
from finance_crew.sources.inline_xbrl import InlineFact

AXES: dict[By, tuple[str, ...]] = {
    "product": ("ProductOrServiceAxis", "ProductsAndServicesAxis"),
    "geography": ("StatementGeographicalAxis", "GeographicalAreasAxis"),
}
SEGMENT_AXES = ("StatementBusinessSegmentsAxis", "SegmentsAxis", "SubsegmentsAxis")
ROLE_AXES = ("ConsolidationItemsAxis", "SegmentConsolidationItemsAxis")
RECONCILING = "MaterialReconcilingItemsMember"
#: Members of the standard taxonomies whose names do not read well.
STANDARD_LABELS = {
    "NonUsMember": "Outside the US",
    "ProductAndServiceOtherMember": "Other",
    "CorporateNonSegmentMember": "Corporate",
    "IntersegmentEliminationMember": "Eliminations",
    RECONCILING: "Reconciling items",
}
REGION = re.compile(
    r"america|europe|asia|africa|china|japan|emea|apac|pacific|canada|international|domestic"
    r"|united ?states|^u\.?s\b",
    re.IGNORECASE,
)
MAX_STEPS = 200_000


class Part(NamedTuple):
    name: str
    fact: InlineFact
    #: The subtotal that the filing groups it under.
    within: str | None = None


def breakdown(facts: Sequence[InlineFact], by: By) -> tuple[list[Part], InlineFact] | None:
    """The finest set of parts that adds up to revenue, and that revenue.

    `facts` are one period's. A subtotal cannot be in the set, since it would be counted twice.
    """
    totals = {(fact.tag, fact.value): fact for fact in facts if not fact.dimensions}
    for attempt in _attempts(facts, by):
        found = []
        for total in totals.values():
            for candidates in attempt:
                same = [f for f in candidates if f.currency == total.currency]
                parts = _distinct([f for f in same if f.tag == total.tag], facts)
                if chosen := _adding_to(total.value, parts) or _adding_to(
                    total.value, parts := _distinct(same, facts)
                ):
                    found.append((_grouped(chosen, parts), total))
        if found:
            return max(found, key=lambda option: (len(option[0]), option[1].value))
    return None


def _attempts(facts: Sequence[InlineFact], by: By) -> list[list[list[InlineFact]]]:
    """Groups of facts to choose parts from, the most direct first."""

    def on(*axes: str) -> list[InlineFact]:
        return [f for f in facts if f.dimensions and set(f.dimensions) <= set(axes)]

    segments = on(*SEGMENT_AXES, *ROLE_AXES)
    names = {m for f in segments for axis, m in f.dimensions.items() if axis in SEGMENT_AXES}
    regional = sum(bool(REGION.search(name)) for name in names) * 2 > len(names)
    crossed = on(*AXES[by], *SEGMENT_AXES, *ROLE_AXES)
    # Within segments too, as when each of them has product lines of its own.
    nested = [crossed] if any(set(f.dimensions) & set(AXES[by]) for f in crossed) else []
    if by == "geography":
        return [[on(*AXES[by]), segments if regional else []], nested]
    return [[on(*AXES[by])], nested, [] if regional else [segments]]


def _distinct(candidates: Sequence[InlineFact], facts: Sequence[InlineFact]) -> list[Part]:
    """One part for each set of members, however often the filing repeats it."""
    parts: dict[tuple[str, ...], Part] = {}
    for fact in candidates:
        named = sorted(fact.dimensions.items(), key=lambda item: item[0] in SEGMENT_AXES[:2])
        members = [m for axis, m in named if axis not in ROLE_AXES] or list(
            fact.dimensions.values()
        )
        if fact.value and members != ["OperatingSegmentsMember"]:
            if RECONCILING in fact.dimensions.values() and members != [RECONCILING]:
                members.insert(0, "Other")
            first, *rest = (_label(member, facts) for member in members)
            name = f"{first} ({', '.join(rest)})" if rest else first
            parts.setdefault((*members, str(fact.value)), Part(name, fact))
    return list(parts.values())


def _label(member: str, facts: Sequence[InlineFact]) -> str:
    """The filing's own wording, where a table row has it."""
    stem = re.sub(r"(Segment)?Member$", "", member)
    rows = [f.row for f in facts if member in f.dimensions.values() and len(f.dimensions) <= 2]
    for row in rows:
        letters = re.sub(r"\W|segment$", "", row.lower().replace("&", "and"))
        is_country = len(stem) == 2 and not re.search(r"(?i)revenue|sales|total|\d", row)
        if row and (letters.rstrip("s") == stem.lower().rstrip("s") or is_country):
            return row
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])", " ", stem)
    return STANDARD_LABELS.get(member) or re.sub(r" (And|Of) ", lambda m: m[0].lower(), words)


def _adding_to(target: Decimal, parts: Sequence[Part]) -> list[Part]:
    """The most parts that add up to the target, give or take their rounding."""
    ordered = sorted(parts, key=lambda part: part.fact.value, reverse=True)
    values = [part.fact.value for part in ordered]
    step = min((_last_digit(value) for value in values), default=Decimal(0))
    most = [sum(v for v in values[i:] if v > 0) for i in range(len(values) + 1)]
    least = sum(value for value in values if value < 0)
    for slack in (Decimal(0), 2 * step):
        best: tuple[int, ...] = ()
        stack: list[tuple[int, Decimal, tuple[int, ...]]] = [(0, target, ())]
        for _ in range(MAX_STEPS):
            if not stack:
                break
            index, left, chosen = stack.pop()
            if (
                abs(left) <= slack
                and len(chosen) > max(len(best), 1)
                and _disjoint(ordered, chosen)
            ):
                best = chosen
            if index < len(values) and least - slack <= left <= most[index] + slack:
                stack.append((index + 1, left, chosen))
                stack.append((index + 1, left - values[index], (*chosen, index)))
        if best:
            return [ordered[index] for index in best]
    return []


def _disjoint(parts: Sequence[Part], chosen: Sequence[int]) -> bool:
    """Guards against a sum that works by chance: no segment stands beside its own pieces."""
    members = [
        {item for item in parts[index].fact.dimensions.items() if item[0] not in ROLE_AXES}
        for index in chosen
        if RECONCILING not in parts[index].fact.dimensions.values()
    ]
    return not any(a and a <= b for a in members for b in members if a is not b)


def _grouped(chosen: Sequence[Part], parts: Sequence[Part]) -> list[Part]:
    within: dict[str, str] = {}
    subtotals = [part for part in parts if part not in chosen]
    for subtotal in sorted(subtotals, key=lambda part: part.fact.value, reverse=True):
        pieces = _adding_to(subtotal.fact.value, chosen)
        if sum(piece.fact.value for piece in pieces) == subtotal.fact.value:
            within |= {piece.name: subtotal.name for piece in pieces}
    return [part._replace(within=within.get(part.name)) for part in chosen]


def _last_digit(value: Decimal) -> Decimal:
    exponent = value.normalize().as_tuple().exponent
    return Decimal(10) ** min(int(exponent), 6)
