"""How a filing splits one amount by product, region, segment or channel, as arithmetic proves it.

A filing tags each part with members, and does not say which parts contain which. So the parts are
the most lines that add up to the total, and a subtotal is a line that some of those add up to.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import accumulate, chain

from finance_crew.finance.figures import By
from finance_crew.market.facts import Span
from finance_crew.sources.inline_xbrl import InlineFact, InlineFiling

AXES: dict[By, frozenset[str]] = {
    "product": frozenset({"ProductOrServiceAxis", "ProductsAndServicesAxis"}),
    "geography": frozenset({"StatementGeographicalAxis", "GeographicalAreasAxis"}),
    "segment": frozenset({"StatementBusinessSegmentsAxis", "SegmentsAxis", "SubsegmentsAxis"}),
    "channel": frozenset({"ContractWithCustomerSalesChannelAxis", "SalesChannelsAxis"}),
}
#: These say whether an amount is a segment's own, or one that reconciles segments to the company.
ROLE_AXES = frozenset({"ConsolidationItemsAxis", "SegmentConsolidationItemsAxis"})
KNOWN_AXES = ROLE_AXES.union(*AXES.values())
_OWN_ROLE = re.compile(r"OperatingSegment|Reportable")
_RECONCILES = re.compile(r"Eliminat|Reconcil|Unallocated|^Corporate(NonSegment)?Member")
REGION = re.compile(
    r"america|europe|asia|africa|china|japan|emea|apac|pacific|canada|international|domestic"
    r"|united ?states|^u\.?s\b",
    re.IGNORECASE,
)
#: The most sets of lines to try in search of one that adds up.
MAX_STEPS = 20_000
#: The most lines that one breakdown is chosen from.
MAX_LINES = 300

#: What a line is about: its axes, each with its member. Empty for the company as a whole.
Members = frozenset[tuple[str, str]]
#: For a reconciling row that has a tag of its own and no member, this stands in for an axis.
OWN_TAG = "tag"


@dataclass(eq=False)
class Line:
    """One part's amount in each period that the filing gives."""

    members: Members
    facts: dict[Span, InlineFact] = field(default_factory=dict)
    #: Every place where the document prints it.
    printings: list[InlineFact] = field(default_factory=list)
    #: -1 for an expense that is printed as a deduction from the parts.
    sign: int = 1
    #: For a segment that is only tagged region by region, say, the lines that it is the sum of.
    pieces: Sequence["Line"] = ()

    def amount(self, span: Span) -> Decimal:
        if self.pieces:
            return _sum(self.pieces, span)
        return self.sign * self.facts[span].value if span in self.facts else Decimal(0)

    @property
    def reconciles(self) -> bool:
        """Whether it is no business of its own, as eliminations and corporate costs are not."""
        return any(
            axis in ROLE_AXES or axis == OWN_TAG or _RECONCILES.search(member)
            for axis, member in self.members
        )

    @property
    def tables(self) -> set[int]:
        return {fact.table for fact in self.printings if fact.table is not None}


@dataclass(frozen=True)
class Tree:
    """One breakdown of one amount."""

    by: By
    span: Span
    #: The company's own amount, if the filing tags it.
    total: Line | None
    #: Lines that do not overlap.
    parts: list[Line]
    #: Whether they add up to the total.
    is_complete: bool
    #: Each subtotal, with all of the parts under it.
    subtotals: dict[Line, frozenset[Line]] = field(default_factory=dict)
    #: Lines of this kind that cut across the parts. They can be asked for by name.
    others: list[Line] = field(default_factory=list)

    @property
    def lines(self) -> list[Line]:
        return [*self.subtotals, *self.parts]

    @property
    def covered(self) -> Decimal:
        return _sum(self.parts, self.span)

    @property
    def has_eliminations(self) -> bool:
        """Whether the parts include sales to each other."""
        eliminations = (p for p in self.parts if any("Eliminat" in m for _, m in p.members))
        return any(part.amount(self.span) for part in eliminations)

    def parent(self, line: Line) -> Line | None:
        """The smallest subtotal that contains a line."""
        own = self.subtotals.get(line, frozenset({line}))
        above = (subtotal for subtotal, parts in self.subtotals.items() if own < parts)
        return min(above, key=lambda subtotal: len(self.subtotals[subtotal]), default=None)


def find_tree(filing: InlineFiling, tags: Sequence[str], span: Span, by: By) -> Tree | None:
    """The breakdown of the amount that these tags stand for, or None if the filing has none.

    A company that tags no product lines is shown by its segments, and segments that are named
    after places count as regions.
    """
    own = _best_tree(filing, tags, span, by)
    if by not in ("product", "geography") or (by == "product" and own and own.is_complete):
        return own
    segments = _best_tree(filing, tags, span, "segment")
    if not segments or _is_regional(segments) != (by == "geography"):
        return own
    best = max(filter(None, (own, segments)), key=_merit)
    if best is own:
        return own
    others = [*segments.others, *(own.lines + own.others if own else ())]
    return replace(segments, by="geography" if by == "geography" else "segment", others=others)


def kind_of(members: Members, by: By) -> By:
    """What a line of a breakdown is itself: a list of products may end with whole segments."""
    axes = {axis for axis, _ in members}
    return "segment" if by != "geography" and axes & AXES["segment"] and not axes & AXES[by] else by


def members_of(fact: InlineFact) -> Members:
    """A fact's members, less one that only says that the amount is a segment's own."""
    return frozenset(
        (axis, member)
        for axis, member in fact.dimensions.items()
        if not (axis in ROLE_AXES and _OWN_ROLE.match(member))
    )


def span_of(fact: InlineFact) -> Span:
    return Span(fact.start, fact.end)


def _best_tree(filing: InlineFiling, tags: Sequence[str], span: Span, by: By) -> Tree | None:
    facts = [fact for fact in filing.facts if fact.tag in tags]
    current = [fact for fact in facts if span_of(fact) == span]
    if not (split := [fact for fact in current if fact.dimensions.keys() & AXES[by]]):
        return None
    facts = [fact for fact in facts if fact.unit == split[0].unit]
    totals = _totals(facts, span)
    # A segment may be tagged twice: with sales to other segments, and without.
    roles = sorted({bool(fact.dimensions.keys() & ROLE_AXES) for fact in split})
    readings = [(tag, role) for tag in tags if any(f.tag == tag for f in split) for role in roles]
    trees = (
        _Search(filing, _lines(facts, span, totals, *reading), totals, span, by).tree()
        for reading in readings
    )
    found = sorted(filter(None, trees), key=_merit, reverse=True)
    # A segment earns its profit on sales to other segments too, so a margin needs them.
    alike = (tree for tree in found if _merit(tree)[:2] == _merit(found[0])[:2])
    gross = (tree for tree in alike if by == "segment" and tree.has_eliminations)
    return next(chain(gross, found), None)


def _merit(tree: Tree) -> tuple[bool, int, int]:
    """A breakdown that adds up comes first, then the finer one, then the plainer."""
    reconciling = sum(part.reconciles for part in tree.parts)
    return tree.is_complete, len(tree.parts) - reconciling, -reconciling


def _is_regional(tree: Tree) -> bool:
    parts = [part for part in tree.parts if not part.reconciles]
    segments = ([m for axis, m in part.members if axis in AXES["segment"]] for part in parts)
    places = sum(any(map(REGION.search, members)) for members in segments)
    return places * 2 > len(parts)


def _totals(facts: Sequence[InlineFact], span: Span) -> list[Line]:
    """The company's own amount under each tag, the largest first."""
    by_tag: defaultdict[str, list[InlineFact]] = defaultdict(list)
    for fact in facts:
        if not fact.dimensions:
            by_tag[fact.tag].append(fact)
    totals = [_line(frozenset(), own) for own in by_tag.values()]
    return sorted((t for t in totals if span in t.facts), key=lambda t: -t.amount(span))


def _lines(
    facts: Sequence[InlineFact], span: Span, totals: Sequence[Line], tag: str, with_role: bool
) -> list[Line]:
    """A line for each set of members, in printed order. Facts with this tag and role come first."""
    # A member that has the whole amount, such as "all segments", narrows nothing.
    amounts = {total.amount(span) for total in totals} - {0}
    current = [(members_of(fact), fact.value) for fact in facts if span_of(fact) == span]
    wholes = {
        (axis, member)
        for members, value in current
        if len(members) == 1 and value in amounts
        for axis, member in members
        if axis in AXES["segment"]
    }
    variants: defaultdict[Members, dict[tuple[bool, bool, str], list[InlineFact]]]
    variants = defaultdict(dict)
    for fact in facts:
        if members := members_of(fact) - wholes:
            has_role = bool(fact.dimensions.keys() & ROLE_AXES)
            rank = (fact.tag != tag, has_role != with_role, fact.tag)
            variants[members].setdefault(rank, []).append(fact)
    lines = []
    for members, ranked in variants.items():
        found = (_line(members, ranked[rank]) for rank in sorted(ranked))
        if line := next((line for line in found if span in line.facts), None):
            line.printings = list(chain(*ranked.values()))
            lines.append(line)
    return lines


def _line(members: Members, facts: Sequence[InlineFact]) -> Line:
    """Where an amount is given twice, a table's exact one beats a sentence's rounded one."""
    line = Line(members, printings=list(facts))
    for fact in sorted(facts, key=lambda fact: (fact.table is None, fact.step)):
        line.facts.setdefault(span_of(fact), fact)
    return line


class _Search:
    """The search for one breakdown among one reading's lines."""

    def __init__(
        self, filing: InlineFiling, lines: list[Line], totals: list[Line], span: Span, by: By
    ) -> None:
        self._filing, self._totals, self._span, self._by = filing, totals, span, by
        self._lines = lines
        broadest = self._broadest_lines()
        #: Members that one line stands for, and those that are only tagged in several pieces.
        self._whole = self._in_order(own[0] for own in broadest if len(own) == 1)
        self._pieces = self._in_order(chain(*(own for own in broadest if len(own) > 1)))
        self._reconciling = [line for line in lines if self._reconciles_segments(line)]

    def tree(self) -> Tree | None:
        own = [*self._whole, *self._pieces]
        # Some segments have product lines of their own, and the others stand beside those.
        axes = set().union(*map(_axes, own)) - AXES[self._by]
        axes -= KNOWN_AXES - AXES["segment"]
        beside = [line for line in self._lines if line.members and _axes(line) <= axes]
        for pool in (self._whole, own + beside):
            pool = self._in_order([*pool, *self._reconciling])
            if found := [tree for total in self._totals if (tree := self._complete(total, pool))]:
                return self._with_subtotals(max(found, key=_merit), [*pool, *beside])
        partial = self._partial()
        return partial and self._with_subtotals(partial, self._whole)

    def _broadest_lines(self) -> list[list[Line]]:
        """For each member of the axis, its widest lines: a product, not its sales in Japan."""
        by_member: defaultdict[tuple[str, str], list[Line]] = defaultdict(list)
        for line in self._lines:
            for axis, member in line.members:
                if axis in AXES[self._by] and not _axes(line) & ROLE_AXES:
                    by_member[axis, member].append(line)
        broadest = []
        for own in by_member.values():
            own = [line for line in own if _axes(line) <= KNOWN_AXES] or own
            own = [line for line in own if _axes(line) <= AXES[self._by]] or own
            broadest.append([a for a in own if not any(b.members < a.members for b in own)])
        return broadest

    def _reconciles_segments(self, line: Line) -> bool:
        other_kinds = KNOWN_AXES - ROLE_AXES - AXES["segment"]
        is_plain = _axes(line) & ROLE_AXES or _axes(line) <= AXES["segment"]
        return line.reconciles and bool(is_plain) and not _axes(line) & other_kinds

    def _in_order(self, lines: Iterable[Line]) -> list[Line]:
        wanted = set(lines)
        return [line for line in self._lines if line in wanted][:MAX_LINES]

    def _complete(self, total: Line, pool: list[Line]) -> Tree | None:
        """The most lines that add up to the total, with the rows that reconcile them to it."""
        finest = self._without_subtotals(pool)
        options = [*self._runs(total, pool), *self._runs(total, finest)]
        options += self._subsets(total, finest)
        if not options:
            options = list(self._reconciled(total, finest))
        trees = (
            Tree(self._by, self._span, total, parts, is_complete=True)
            for parts in options
            if self._is_of_this_kind(parts)
        )
        return max(trees, key=_merit, default=None)

    def _is_of_this_kind(self, parts: Sequence[Line]) -> bool:
        """Whether the axis tells the parts apart. One product in four regions is no product mix."""
        own = [{m for m in part.members if m[0] in AXES[self._by]} for part in parts]
        is_tagged = any(m and not part.reconciles for m, part in zip(own, parts, strict=True))
        return is_tagged and any(members != own[0] for members in own)

    def _partial(self) -> Tree | None:
        """Where nothing adds up, the table of parts that comes nearest to the total."""
        pool = [line for line in self._whole if _axes(line) <= KNOWN_AXES]
        if self._by == "segment":
            pool = self._in_order(pool + self._reconciling)
        finest = self._without_subtotals(pool)
        outermost = [a for a in finest if not any(b.members < a.members for b in finest)]
        total = next(iter(self._totals), None)
        groups = self._by_table(outermost) or [outermost]
        groups = [group for group in groups if not all(line.reconciles for line in group)]
        wanted = total.amount(self._span) if total else Decimal(0)
        parts = min(groups, key=lambda g: abs(_sum(g, self._span) - wanted), default=None)
        return Tree(self._by, self._span, total, parts, is_complete=False) if parts else None

    def _with_subtotals(self, tree: Tree, pool: Sequence[Line]) -> Tree:
        subtotals: dict[Line, frozenset[Line]] = {}
        for line in self._in_order(set(pool) - set(tree.parts)):
            inside = [part for part in tree.parts if line.members < part.members]
            options: Iterable[list[Line]] = []
            if len(inside) > 1 and self._adds_up(line, inside):
                options = [inside]
            elif _axes(line) & AXES[self._by]:
                options = chain(self._runs(line, tree.parts), self._subsets(line, tree.parts))
            elif inside:  # One of its parts may have been tagged with another member.
                options = self._runs(line, tree.parts)
            for own in map(frozenset, options):
                nests = all(own < o or o < own or not own & o for o in subtotals.values())
                if nests and len(own) < len(tree.parts) and not line.reconciles:
                    subtotals[line] = own
                    break
        if self._by == "segment" and tree.is_complete and not subtotals:
            subtotals = _whole_segments(tree.parts)
        allowed = AXES["segment"] if self._by == "segment" else KNOWN_AXES
        others = [
            line
            for line in self._whole
            if line not in tree.parts and line not in subtotals
            if _axes(line) <= allowed and not line.reconciles
        ]
        return replace(tree, subtotals=subtotals, others=others)

    def _without_subtotals(self, pool: Sequence[Line]) -> list[Line]:
        """The lines, less those that are the sum of their own pieces or of their neighbours."""
        left = list(pool)
        while subtotal := next((line for line in left if self._is_subtotal(line, left)), None):
            left.remove(subtotal)
        return left

    def _is_subtotal(self, line: Line, lines: list[Line]) -> bool:
        inside = [other for other in lines if line.members < other.members]
        if len(inside) > 1 and self._adds_up(line, inside):
            return True
        place = lines.index(line)
        for side in (lines[:place][::-1], lines[place + 1 :]):
            sums = accumulate(other.amount(self._span) for other in side)
            for count, so_far in enumerate(sums, start=1):
                is_near = self._is_near(line, so_far, count, self._span)
                if count > 1 and is_near and self._is_proved(line, side[:count], in_a_row=True):
                    return True
        return False

    def _runs(self, whole: Line, lines: Sequence[Line]) -> Iterator[list[Line]]:
        """Lines printed one after another that add up to the whole."""
        for start in range(len(lines)):
            sums = accumulate(line.amount(self._span) for line in lines[start:])
            for count, so_far in enumerate(sums, start=1):
                if count > 1 and self._is_near(whole, so_far, count, self._span):
                    run = list(lines[start : start + count])
                    if self._is_proved(whole, run, in_a_row=True) and _are_disjoint(run):
                        yield run

    def _subsets(self, whole: Line, lines: Sequence[Line]) -> Iterator[list[Line]]:
        """Any lines that add up to the whole, in printed order."""
        ordered = sorted(lines, key=lambda line: -abs(line.amount(self._span)))
        amounts = [line.amount(self._span) for line in ordered]
        most = [sum(a for a in amounts[n:] if a > 0) for n in range(len(amounts) + 1)]
        least = [sum(a for a in amounts[n:] if a < 0) for n in range(len(amounts) + 1)]
        slack = _slack(whole, len(lines), self._span)
        stack: list[tuple[int, Decimal, tuple[Line, ...]]] = [(0, whole.amount(self._span), ())]
        for _ in range(MAX_STEPS):
            if not stack:
                return
            place, left, chosen = stack.pop()
            if not least[place] - slack <= left <= most[place] + slack:
                continue
            if place < len(ordered):
                stack.append((place + 1, left, chosen))
                stack.append((place + 1, left - amounts[place], (*chosen, ordered[place])))
            elif len(chosen) > 1 and self._is_proved(whole, chosen) and _are_disjoint(chosen):
                yield [line for line in lines if line in chosen]

    def _reconciled(self, total: Line, pool: list[Line]) -> Iterator[list[Line]]:
        """A table's parts with rows of other tags that it prints to reach the total: hedging."""
        for parts in self._by_table(pool):
            own_tags = {fact.tag for line in (*parts, total) for fact in line.printings}
            # A table of its own may start from the sum of the parts.
            starts = {parts[-1].amount(self._span), _sum(parts, self._span)}
            facts = (fact for fact in self._filing.facts if fact.tag in own_tags)
            tables = {fact.table for fact in facts if fact.value in starts} - {None}
            by_tag: defaultdict[str, list[InlineFact]] = defaultdict(list)
            for fact in self._filing.facts:
                if fact.table in tables and fact.tag not in own_tags:
                    is_unallocated = fact.dimensions.keys() <= ROLE_AXES
                    if is_unallocated and fact.unit == total.printings[0].unit:
                        by_tag[fact.tag].append(fact)
            rows = [_line(frozenset({(OWN_TAG, tag)}), own) for tag, own in by_tag.items()]
            rows = [_as_printed(row, self._span) for row in rows if self._span in row.facts]
            for start in range(len(rows)):
                for end in range(start + 1, len(rows) + 1):
                    lines = parts + rows[start:end]
                    if self._adds_up(total, lines) and any(self._in_other_periods(total, lines)):
                        yield lines

    def _by_table(self, lines: Sequence[Line]) -> list[list[Line]]:
        tables = sorted(set().union(*(line.tables for line in lines)))
        return [[line for line in lines if table in line.tables] for table in tables]

    def _is_proved(self, whole: Line, parts: Sequence[Line], in_a_row: bool = False) -> bool:
        """Whether the sum is no accident.

        Lines picked from anywhere must add up in every period. Those printed in a row need not, as
        a part that has since been sold is missing from them.
        """
        if not self._adds_up(whole, parts):
            return False
        is_exact = _sum(parts, self._span) == whole.amount(self._span)
        if not (others := self._in_other_periods(whole, parts)):
            return in_a_row or is_exact
        return is_exact or any(others) if in_a_row else all(others)

    def _in_other_periods(self, whole: Line, parts: Sequence[Line]) -> list[bool]:
        """Whether the parts add up, for each other period that the filing splits."""
        spans = (s for s in whole.facts if s != self._span and any(s in p.facts for p in parts))
        return [self._is_near(whole, _sum(parts, span), len(parts), span) for span in spans]

    def _adds_up(self, whole: Line, parts: Sequence[Line]) -> bool:
        return self._is_near(whole, _sum(parts, self._span), len(parts), self._span)

    @staticmethod
    def _is_near(whole: Line, amount: Decimal, count: int, span: Span) -> bool:
        return abs(whole.amount(span) - amount) <= _slack(whole, count, span)


def _whole_segments(parts: Sequence[Line]) -> dict[Line, frozenset[Line]]:
    """A subtotal for each segment that the filing gives only in pieces."""
    by_segment: defaultdict[Members, list[Line]] = defaultdict(list)
    for part in parts:
        if not part.reconciles:
            by_segment[frozenset(m for m in part.members if m[0] in AXES["segment"])].append(part)
    return {
        Line(members, printings=own[0].printings, pieces=own): frozenset(own)
        for members, own in by_segment.items()
        if len(own) > 1
    }


def _slack(whole: Line, count: int, span: Span) -> Decimal:
    """How far rounding may put a sum of so many lines from its total. It rarely passes 3 steps."""
    return whole.facts[span].step * min((count + 1) // 2, 3)


def _sum(lines: Iterable[Line], span: Span) -> Decimal:
    return sum((line.amount(span) for line in lines), Decimal(0))


def _axes(line: Line) -> set[str]:
    return {axis for axis, _ in line.members}


def _as_printed(row: Line, span: Span) -> Line:
    fact = row.facts[span]
    return replace(row, sign=1 if fact.printed == fact.value else -1)


def _are_disjoint(lines: Sequence[Line]) -> bool:
    """Whether no line stands beside its own pieces, which a sum that works by chance may do."""
    own = [line.members for line in lines if not line.reconciles]
    return not any(a < b for a in own for b in own)
