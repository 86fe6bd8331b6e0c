"""A company by product, region, reportable segment or channel: from its filings, or a provider."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.catalogue import METRICS, ingredients, label
from finance_crew.finance.display import part_noun
from finance_crew.finance.figures import By, Figure, Gap, Result, Role, agrees, combined_source
from finance_crew.finance.formula import names, parse
from finance_crew.finance.periods import Period, Timeframe
from finance_crew.market.breakdowns import AXES, Line, Members, Tree, kind_of
from finance_crew.market.filed_segments import (
    OWN_PROFIT,
    FiledSegments,
    Part,
    is_line_item,
    largest_total,
)
from finance_crew.market.filed_statements import FiledReports, Report
from finance_crew.market.financials import Financials
from finance_crew.market.providers import Breakdown, Fallbacks, StatementProvider
from finance_crew.market.segment_names import best_matches, name_lines, name_words

#: A breakdown shows the first of these that the filing tags for its parts, with its margin.
PROFITS = {
    "operating_income": ["operating_margin"],
    "pretax_income": ["pretax_margin"],
    OWN_PROFIT: [],
    "gross_profit": ["gross_margin"],
    "net_income": ["net_margin"],
}
#: What a provider has, and by which breakdowns.
PROVIDED = ("revenue", "revenue_growth")
PROVIDED_BY: tuple[By, ...] = ("product", "geography")
#: Parts that miss revenue by more than this fraction are only a partial answer.
NEARLY_ALL = Decimal("0.05")
#: How many names an error lists.
MAX_NAMES = 40

#: One period's answer. Raises `Unavailable`.
Reader = Callable[[Period], list[Result]]


class Segments:
    """A company's breakdowns. A provider's stand in where the filing is not at hand or has none."""

    def __init__(
        self,
        financials: Financials,
        reports: FiledReports,
        provider: StatementProvider | None,
        fallbacks: Fallbacks,
    ) -> None:
        self._financials = financials
        self._company = financials.company.id
        self._reports = reports
        self._filed = FiledSegments(reports)
        self._provider = provider
        self._fallbacks = fallbacks

    def breakdown(self, by: By, timeframe: Timeframe, metrics: Sequence[str] = ()) -> list[Result]:
        """These metrics for every part, the largest first.

        With none named: `revenue`, `revenue_share`, `revenue_growth`, and a profit and its margin.
        """
        asked = [] if set(metrics) <= set(PROVIDED) else metrics
        can_provide = self._provider and by in PROVIDED_BY and not asked
        return self._over_time(
            timeframe,
            [_by(metric, by) for metric in asked or ["revenue"]],
            partial(self._filed_breakdown, by, asked),
            partial(self._provided_breakdown, by) if can_provide else None,
        )

    def named(self, name: str, metrics: Sequence[str], timeframe: Timeframe) -> list[Result]:
        """Metrics for the one part that a name means."""
        found: list[Part] = []
        notes: list[str] = []

        def from_filing(period: Period) -> list[Result]:
            report = self._reports.report(period)
            # The newest report says what the name means, so that a series is of one thing.
            if not found:
                items = ["revenue", *(item for m in metrics for item in _line_items(m))]
                parts = self._parts(items, report, period)
                found.extend(self._parts_named(name, parts, report, period))
                notes.extend(_namesakes(found, parts))
            return [self._first_result(found, metric, period, report) for metric in metrics]

        can_provide = self._provider and set(metrics) & set(PROVIDED)
        provided = partial(self._provided_part, name, metrics) if can_provide else None
        return [
            replace(result, segment=name[:80])
            if isinstance(result, Gap)
            else replace(result, notes=(*result.notes, *notes))
            for result in self._over_time(timeframe, metrics, from_filing, provided)
        ]

    def parts(self, timeframe: Timeframe) -> list[Part]:
        """Everything that a filing splits revenue into, for the timeframe's last period."""
        period = self._last_periods(timeframe)[1]
        parts = self._parts(["revenue"], self._reports.report(period), period)
        return [part for part in parts if not Line(part.members).reconciles]

    def _over_time(
        self, timeframe: Timeframe, metrics: Sequence[str], filed: Reader, provided: Reader | None
    ) -> list[Result]:
        """Each period's answer, the newest first. An older report stands in for the latest."""

        def gaps(error: Unavailable, period: Period | None) -> list[Result]:
            return [Gap.of(error, self._company, m, str(period or "") or None) for m in metrics]

        def answer(period: Period) -> list[Result]:
            try:
                return self._first_answer(filed, provided, period)
            except Unavailable as error:
                return gaps(error, period)

        try:
            last, at_hand = self._last_periods(timeframe)
        except Unavailable as error:
            return gaps(error, None)
        results = answer(last)
        if at_hand < last and not any(isinstance(result, Figure) for result in results):
            older, last = answer(at_hand), at_hand
            if any(isinstance(result, Figure) for result in older):
                instead = f" {at_hand} is shown in its place."
                older = [
                    *(replace(gap, reason=gap.reason + instead) for gap in _gaps(results)),
                    *older,
                ]
            results = older
        for period in reversed(timeframe.ending(last)[:-1]):
            results += answer(period)
        return results

    def _first_answer(self, filed: Reader, provided: Reader | None, period: Period) -> list[Result]:
        try:
            return filed(period)
        except Unavailable as error:
            if not provided or isinstance(error, AmbiguousSegment):
                raise
            failure = error

        def no_filing() -> list[Result]:
            raise failure

        return self._fallbacks.first_answer(partial(provided, period), no_filing)

    def _last_periods(self, timeframe: Timeframe) -> tuple[Period, Period]:
        """The period to end with, and the newest up to it whose report can be had."""
        if timeframe.last:
            return timeframe.last, timeframe.last
        try:
            filed = replace(self._reports.latest(timeframe.kind).period, kind=timeframe.kind)
        except Unavailable:
            latest = self._financials.statements.latest(timeframe.kind)
            return latest, latest
        with suppress(Unavailable):
            return max(filed, self._financials.statements.latest(timeframe.kind)), filed
        return filed, filed

    # A whole breakdown, from the filing.

    def _filed_breakdown(self, by: By, metrics: Sequence[str], period: Period) -> list[Result]:
        report = self._reports.report(period)
        if metrics:
            return [r for metric in metrics for r in self._by_part(metric, by, period, report)]
        revenue = self._by_part("revenue", by, period, report)
        if not (parts := _figures(revenue)):
            raise NoData(_gaps(revenue)[0].reason)
        others = self._by_part("revenue_growth", by, period, report)
        others += self._profit(by, period, report)
        others = [replace(r, incidental=True) if isinstance(r, Gap) else r for r in others]
        columns: list[Result] = [*parts, *others]
        with suppress(Unavailable):
            total = self._total("revenue", by, period, report)
            columns[len(parts) : len(parts)] = [
                _share(part, total) for part in parts if total.value
            ]
        place = {part.segment: number for number, part in enumerate(parts)}
        figures = sorted(_figures(columns), key=lambda f: place.get(f.segment, len(place)))
        subtotals = {part.segment for part in parts if part.role == "subtotal"}
        figures = [replace(f, role="subtotal") if f.segment in subtotals else f for f in figures]
        return [*_gaps(revenue), *figures, *_gaps(others)]

    def _profit(self, by: By, period: Period, report: Report) -> list[Result]:
        """The first kind of profit that is tagged for the same parts as revenue."""
        revenue = self._filed.tree(report, "revenue", period, by)
        for profit, margins in PROFITS.items():
            tree = self._tree_for(profit, by, period, report)
            if revenue and tree and tree.by == revenue.by and _share_a_line(tree, revenue):
                own = [r for m in (profit, *margins) for r in self._by_part(m, by, period, report)]
                if len(_figures(own)) > len(margins) + 1:
                    return own
        return []

    def _by_part(self, metric: str, by: By, period: Period, report: Report) -> list[Result]:
        """One metric for each line of a breakdown, the largest first, and what is missing."""
        missing = partial(Gap, self._company, _by(metric, by), str(period))
        if not (tree := self._tree_for(metric, by, period, report)):
            return [missing(f"the filing tags no {label(metric)} by {by}")]
        line_names = self._names(tree, by, period, report)
        figures: dict[Line, Figure] = {}
        errors: dict[Line, Unavailable] = {}
        for line in tree.lines:
            if is_line_item(metric) or not line.reconciles:
                part = Part(line.members, line_names[line], tree.by)
                try:
                    figures[line] = self._filed.figure(part, metric, period, report)
                except Unavailable as error:
                    errors[line] = error
        if not figures:
            return [missing(str(error)) for error in list(errors.values())[:1]]
        placed = [_placed(f, line, tree, line_names, figures) for line, f in figures.items()]
        results: list[Result] = [
            figure
            for figure in sorted(placed, key=lambda figure: figure.value, reverse=True)
            if figure.value or figure.role != "reconciling"
        ]
        answered = {part for line in figures for part in tree.subtotals.get(line, ())}
        if lacking := [line_names[line] for line in errors if line not in answered]:
            reason = f"it cannot be worked out from the filing for {', '.join(lacking)}"
            results.append(missing(reason, incidental=True))
        if is_line_item(metric) and self._filed.tree(report, metric, period, by) is tree:
            results += self._shortfall(placed, tree, period, report)
        return results

    def _tree_for(self, metric: str, by: By, period: Period, report: Report) -> Tree | None:
        """A metric's own breakdown or, if it is computed, that of what it is computed from."""
        trees = (self._filed.tree(report, item, period, by) for item in _line_items(metric))
        return max(filter(None, trees), key=lambda tree: tree.by == by, default=None)

    def _names(self, tree: Tree, by: By, period: Period, report: Report) -> dict[Line, str]:
        """A part keeps the name that it has in the breakdown of revenue."""
        own = name_lines(report.filing, [*tree.lines, *tree.others], tree.by)
        revenue = self._filed.tree(report, "revenue", period, by)
        if not revenue or revenue is tree:
            return own
        known = {line.members: n for line, n in self._names(revenue, by, period, report).items()}
        # One member may stand for "Other revenues" in one table, and "Financing" in another.
        return {
            line: n if line.reconciles else known.get(line.members, n) for line, n in own.items()
        }

    def _total(self, metric: str, by: By, period: Period, report: Report) -> Figure:
        """The company's amount. A filing's breakdown may be of less, such as a bank's fees."""
        totals = []
        with suppress(Unavailable):
            total = Part(frozenset(), "the company", by)
            totals.append(self._filed.figure(total, metric, period, report))
        if metric == "revenue" or not totals:
            try:
                totals.append(self._financials.figure(metric, period))
            except Unavailable:
                totals += largest_total(report, metric, period)
        if not totals:
            raise NoData(f"the filing tags no total of {label(metric)}")
        own, company = totals[0], totals[-1]
        versions = filter(None, (company, company.disputed_by, *company.superseded))
        is_the_same = any(agrees(own.value, version.value) for version in versions)
        return own if is_the_same or own.value > company.value else company

    def _shortfall(
        self, figures: Sequence[Figure], tree: Tree, period: Period, report: Report
    ) -> Iterator[Gap]:
        """A gap if the parts do not come to the company's amount."""
        metric = figures[0].metric
        if metric == OWN_PROFIT:
            return
        gap = partial(Gap, self._company, _by(metric, tree.by), str(period))
        try:
            total = self._total(metric, tree.by, period, report).value
        except NoData as error:
            yield gap(f"{error}, so the parts are not proved complete")
            return
        covered = sum((f.value for f in figures if f.role != "subtotal"), Decimal(0))
        is_proved = tree.is_complete and tree.total and tree.total.amount(tree.span) == total
        if is_proved or covered == total or (tree.is_complete and agrees(covered, total)):
            return
        size = f"come to {covered / total:.1%} of" if covered * total > 0 else "do not add up to"
        reason = f"the parts {size} the company's {label(metric)}"
        yield gap(reason, incidental=abs(covered - total) <= abs(total) * NEARLY_ALL)

    # One part, from the filing.

    def _parts_named(
        self, name: str, parts: Sequence[Part], report: Report, period: Period
    ) -> list[Part]:
        """The part that a name means. Several are the same business, tagged in several ways."""
        if not parts:
            raise NoData("the filing tags nothing by segment, product, region or channel")
        found = best_matches(name, {part: part.spellings for part in parts})
        found = _enclosing_segment(found) or found
        by_revenue: dict[object, Part] = {}
        for part in found:
            result = self._first_result([part], "revenue", period, report)
            by_revenue.setdefault(result.value if isinstance(result, Figure) else result, part)
        if len(by_revenue) != 1:
            raise _not_one_part(name, list(by_revenue.values()), parts)
        return found

    def _parts(self, items: Sequence[str], report: Report, period: Period) -> list[Part]:
        """The parts that a report tags any of these line items for, reportable segments first."""
        parts: dict[Members, Part] = {}
        for item in dict.fromkeys(items):
            for by in sorted(AXES, key=lambda by: by != "segment"):
                if tree := self._filed.tree(report, item, period, by):
                    for line, name in self._names(tree, by, period, report).items():
                        part = Part(line.members, name, kind_of(line.members, tree.by))
                        parts.setdefault(line.members, part)
        return list(parts.values())

    def _first_result(
        self, parts: Sequence[Part], metric: str, period: Period, report: Report
    ) -> Result:
        errors = []
        for part in parts:
            try:
                return self._filed.figure(part, metric, period, report)
            except Unavailable as error:
                errors.append(error)
        return Gap.of(errors[0], self._company, metric, str(period))

    # From the provider, which has revenue alone.

    def _provided_breakdown(self, by: By, period: Period) -> list[Result]:
        provider = self._provider
        assert provider
        if period.kind == "ttm":
            raise NoData(f"{provider.name} has segments by year or quarter, not for twelve months")
        if not (by_period := provider.breakdowns(self._company, by, period.kind)):
            raise NoData(f"{provider.name} has no such breakdown")
        ahead = self._financials.statements.provider_years_ahead
        # A provider's currency for segments can be null or wrong, so it is taken from revenue.
        total = self._financials.figure("revenue", period)
        parts, before = (
            self._provided_parts(by_period.get(p.years_back(-ahead)), p, total.unit, by)
            for p in (period, period.years_back(1))
        )
        covered = sum((part.value for part in parts), Decimal(0)) / (total.value or 1)
        if not parts or covered > 1 + NEARLY_ALL:
            raise NoData(
                f"{provider.name} has no breakdown for {period} whose parts add up to revenue"
            )
        results: list[Result] = []
        missing = partial(Gap, self._company, incidental=True)
        if covered < Decimal("0.99"):
            reason = f"{provider.name}'s parts cover only {covered:.0%} of revenue"
            results.append(missing(_by("revenue", by), str(period), reason))
        earlier = {figure.segment: figure for figure in before}
        for part in sorted(parts, key=lambda part: part.value, reverse=True):
            results += [part, _share(part, total)]
            if (base := earlier.get(part.segment)) and min(base.value, part.value) > 0:
                growth = _ratio(part, "revenue_growth", "growth(revenue)", base)
                results.append(replace(growth, value=growth.value - 1, steps="#0 #1 / 1 -"))
            else:
                reason = f"{part.segment} has no positive figure a year earlier to grow from"
                results.append(missing("revenue_growth", part.period, reason))
        return results

    def _provided_parts(
        self, found: Breakdown | None, period: Period, unit: str, by: By
    ) -> list[Figure]:
        if not found:
            return []
        revenue = partial(Figure, self._company, "revenue", str(period), found.period_end, by=by)
        return [revenue(n, unit, found.source, segment=name) for name, n in found.amounts.items()]

    def _provided_part(self, name: str, metrics: Sequence[str], period: Period) -> list[Result]:
        figures: list[Figure] = []
        errors = []
        for by in PROVIDED_BY:
            try:
                figures += _figures(self._provided_breakdown(by, period))
            except NoData as error:
                errors.append(error)
        if not figures:
            raise errors[0]
        parts = {Part(frozenset(), f.segment or "", f.by or "product"): None for f in figures}
        if len(found := best_matches(name, {part: [part.name] for part in parts})) != 1:
            raise _not_one_part(name, found, list(parts))
        own = {f.metric: f for f in figures if (f.segment, f.by) == (found[0].name, found[0].by)}
        reason = f"the provider does not have it for {found[0].name}, and no filing at hand does"
        return [own.get(m) or Gap(self._company, m, str(period), reason) for m in metrics]


class AmbiguousSegment(NoData):
    """A name that fits several parts of a company."""


def _enclosing_segment(found: Sequence[Part]) -> list[Part]:
    """A segment and its namesakes, if the others only add to its name, as "Energy leasing" does."""
    words = {part: name_words(part.name) for part in found}
    for own in (words[part] for part in found if part.by == "segment"):
        if all(other[: len(own)] == own for other in words.values()):
            return [part for part in found if words[part] == own]
    return []


def _not_one_part(name: str, found: Sequence[Part], parts: Sequence[Part]) -> NoData:
    def listed(own: Sequence[Part]) -> str:
        shown = list(dict.fromkeys(part.name for part in own))
        return "; ".join(shown[:MAX_NAMES]) + "; ..." * (len(shown) > MAX_NAMES)

    if not found:
        return NoData(f'no segment is named "{name[:80]}". The names are: {listed(parts)}')
    if len({part.name for part in found}) < len(found):
        found = [replace(part, name=f"{part.spellings[-1]} ({part.by})") for part in found]
    return AmbiguousSegment(f'"{name[:80]}" fits several segments. Name one of: {listed(found)}')


def _namesakes(found: Sequence[Part], parts: Sequence[Part]) -> Iterator[str]:
    """A warning where a segment "Cars" is not the same thing as the line "Cars revenue"."""
    own = found[0]
    for other in parts:
        if other not in found and name_words(other.name) == [*name_words(own.name), "revenue"]:
            yield f'this is the {part_noun(own.by)}, and not the line "{other.name}"'


def _line_items(metric: str) -> list[str]:
    """The line items behind a metric: itself if it is one, then revenue, then the others."""
    used = {metric} if metric == OWN_PROFIT else ingredients(metric)
    if (entry := METRICS.get(metric)) and entry.formula and not entry.caveat:
        used |= set(names(parse(entry.formula)))  # Gross profit, where only its terms are tagged.
    return sorted(filter(is_line_item, used), key=lambda n: (n != metric, n != "revenue", n))


def _placed(
    figure: Figure, line: Line, tree: Tree, named: dict[Line, str], shown: dict[Line, Figure]
) -> Figure:
    """A figure with its place in the tree. It is a subtotal where its parts stand beside it."""
    role: Role | None = "reconciling" if line.reconciles else None
    if not shown.keys().isdisjoint(tree.subtotals.get(line, ())):
        role = "subtotal"
    parent = tree.parent(line)
    part_of = named[parent] if parent else None
    return replace(figure, role=role, part_of=part_of)


def _share_a_line(one: Tree, other: Tree) -> bool:
    members = {line.members for line in one.lines if not line.reconciles}
    return any(line.members in members for line in other.lines)


def _share(part: Figure, total: Figure) -> Figure:
    return _ratio(part, "revenue_share", "segment / revenue", total)


def _ratio(part: Figure, metric: str, formula: str, base: Figure) -> Figure:
    return replace(
        part,
        metric=metric,
        value=part.value / base.value,
        unit="percent",
        source=combined_source([part, base]),
        formula=formula,
        inputs=(part, base),
        notes=(),
        steps="#0 #1 /",
    )


def _by(metric: str, by: By) -> str:
    """What a gap calls a breakdown."""
    return f"{metric}_by_{by}" if metric.isidentifier() else f"{label(metric)} by {by}"


def _figures(results: Sequence[Result]) -> list[Figure]:
    return [result for result in results if isinstance(result, Figure)]


def _gaps(results: Sequence[Result]) -> list[Gap]:
    return [result for result in results if isinstance(result, Gap)]
