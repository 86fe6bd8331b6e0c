"""Any metric or formula for one part of a company, from what its reports tag for that part."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from finance_crew.errors import Meaningless, NoData
from finance_crew.finance.catalogue import METRICS, STATEMENTS, is_balance, label
from finance_crew.finance.evaluation import formula_figure
from finance_crew.finance.figures import By, Figure, combined_source
from finance_crew.finance.periods import Period
from finance_crew.market.breakdowns import AXES, Line, Members, Tree, find_tree, span_of
from finance_crew.market.facts import Span
from finance_crew.market.filed_statements import FiledReports, Report
from finance_crew.market.sec_statements import quarter_between, twelve_months
from finance_crew.market.segment_names import enclosing_names, name_lines, narrowest_first

#: The measure of profit that a company defines for its segments, where it is no catalogue metric.
OWN_PROFIT = "segment_profit"
STANDARD_TAXONOMIES = ("us-gaap", "ifrs-full", "srt", "dei")
_REVENUE_TAG = re.compile(r"(?!.*(Cost|Intersegment)).*(Revenue|Sales)")
_PROFIT_LABEL = re.compile(r"(?i)\b(earnings|profit|ebit\w*|(segment|operating) income)\b")


@dataclass(frozen=True)
class Part:
    """A product line, region, segment or channel. With no members, it is their total."""

    members: Members
    name: str
    by: By

    @property
    def spellings(self) -> list[str]:
        """What it can be asked for by: its name, and its member's."""
        return [self.name, *narrowest_first(self.members, self.by)[:1]]


class FiledSegments:
    """The breakdowns in a company's reports. Each is worked out once."""

    def __init__(self, reports: FiledReports) -> None:
        self.reports = reports
        self._trees: dict[tuple[object, str, str, By], Tree | None] = {}

    def tree(self, report: Report, metric: str, period: Period, by: By) -> Tree | None:
        """A line item's breakdown for a period or, for a fourth quarter, for the year to date."""
        trees = (self._tree(report, metric, when, by) for when in _labels(metric, period))
        return next(filter(None, trees), None)

    def figure(self, part: Part, metric: str, period: Period, report: Report) -> Figure:
        """A metric or formula. Earlier periods come from `report` too, where it repeats them."""
        figure = _PartScope(self, part, report, period).figure(metric, period)
        if part.members and len({(source.url, source.filed) for source in figure.sources()}) > 1:
            note = "uses several reports, which may not define the segment alike"
            return replace(figure, notes=tuple(dict.fromkeys((*figure.notes, note))))
        return figure

    def reported(self, report: Report, part: Part, metric: str, when: str) -> Figure | None:
        """A part's line item, if this report tags it for the period of this name."""
        kinds = [by for by, axes in AXES.items() if axes & dict(part.members).keys()]
        for by in dict.fromkeys((part.by, *kinds)):
            tree = self._tree(report, metric, when, by)
            if tree and (line := _line_of(report, tree, part)):
                figure = _amount(report, tree, line, metric)
                if not part.members:
                    return figure
                notes = tuple(_notes(report, tree, line, metric))
                return replace(figure, segment=part.name, by=part.by, notes=notes)
        return None

    def _tree(self, report: Report, metric: str, when: str, by: By) -> Tree | None:
        key = (report.filing.period_end, metric, when, by)
        if key not in self._trees:
            span = _span_named(report, when, is_balance(metric))
            self._trees[key] = span and self._find_tree(report, metric, span, by)
        return self._trees[key]

    def _find_tree(self, report: Report, metric: str, span: Span, by: By) -> Tree | None:
        if metric == OWN_PROFIT:
            revenue = self._tree(report, "revenue", report.name(span), by)
            tag = revenue and _own_profit_tag(report, revenue)
            return find_tree(report.filing, [tag], span, by) if tag else None
        tree = find_tree(report.filing, _tags(metric), span, by)
        if metric == "revenue" and not (tree and tree.is_complete):
            return _under_own_tag(report, span, by) or tree
        return tree


class _PartScope:
    """The scope of a formula whose names all stand for one part's amounts."""

    def __init__(self, segments: FiledSegments, part: Part, report: Report, asked: Period) -> None:
        self._segments, self._part, self._report, self._asked = segments, part, report, asked

    def figure(self, name: str, period: Period) -> Figure:
        metric = METRICS.get(name)
        if not is_line_item(name):
            if metric and not metric.formula:
                raise Meaningless(f"a part of a company has no {metric.label}")
            is_yearly = metric and metric.yearly and period.kind == "quarter"
            figure = self._formula(name, period.twelve_months() if is_yearly else period)
            return replace(figure, period=str(period))
        try:
            return self._line_item(name, period)
        except NoData:
            # A formula with a caveat is an estimate, which a segment's other costs would spoil.
            if metric and metric.formula and not metric.caveat:
                with suppress(NoData):
                    return self._formula(name, period)
            raise

    def exchange_rate(self, base: str, quote: str) -> Figure:
        raise NoData(f"its amounts are in both {base} and {quote}")

    def _formula(self, name: str, period: Period) -> Figure:
        metric, part = METRICS.get(name), self._part
        formula = metric.formula if metric and metric.formula else name
        figure = formula_figure(name, formula, self, self._report.company, period)
        if name.endswith("_margin") and figure.value > 1:
            raise Meaningless(f"{part.name} earns more than the revenue that is tagged for it")
        return replace(figure, segment=part.name, by=part.by)

    def _line_item(self, name: str, period: Period) -> Figure:
        """As reported, or else from amounts for the year to date."""
        if reported := self._reported(name, period, _labels(name, period)[0]):
            return replace(reported, period=str(period))
        derived = None
        is_flow = not is_balance(name) and period.kind != "year"
        if is_flow and (so_far := self._year_to_date(name, period)):
            if period.kind == "quarter":
                before = self._year_to_date(name, period.back(1))
                derived = before and quarter_between(period, so_far, before)
            else:
                year = self._year_to_date(name, Period(period.year - 1))
                overlap = self._year_to_date(name, period.years_back(1))
                derived = year and overlap and twelve_months(period, so_far, year, overlap)
        if not derived:
            when = "" if period == self._asked else f" in {period}"
            raise NoData(f"no {label(name)} for {self._part.name}{when} was found in the filing")
        return derived

    def _year_to_date(self, name: str, period: Period) -> Figure | None:
        return self._reported(name, period, _year_to_date_label(period))

    def _reported(self, name: str, period: Period, when: str) -> Figure | None:
        """From the report in hand, whose comparatives are on its own basis, or the period's own."""
        segments = self._segments
        if figure := segments.reported(self._report, self._part, name, when):
            return figure
        if period.last_quarter() == self._report.period.last_quarter():
            return None
        return segments.reported(segments.reports.report(period), self._part, name, when)


def is_line_item(metric: str) -> bool:
    """Whether a filing can tag it, and it need not be computed."""
    return metric == OWN_PROFIT or (metric in METRICS and METRICS[metric].section in STATEMENTS)


def largest_total(report: Report, metric: str, period: Period) -> list[Figure]:
    """The largest amount that a report tags as the company's line item, if it tags one."""
    tags = _tags(metric)
    facts = [fact for fact in report.facts(period) if fact.tag in tags and not fact.dimensions]
    return [report.figure(fact, metric) for fact in sorted(facts, key=lambda f: f.value)[-1:]]


def _labels(metric: str, period: Period) -> list[str]:
    """What a report may call the days that a line item covers, the period itself first."""
    if is_balance(metric):
        return [str(period.of_report())]
    own = period.twelve_months() if period.kind == "ttm" else period
    return list(dict.fromkeys((str(own), _year_to_date_label(period))))


def _year_to_date_label(period: Period) -> str:
    return str(period.last_quarter()) if period.quarter == 1 else period.year_to_date_label()


def _span_named(report: Report, when: str, is_moment: bool) -> Span | None:
    used = Counter(span_of(f) for f in report.filing.facts if (f.start is None) == is_moment)
    return next((span for span, _ in used.most_common() if report.name(span) == when), None)


def _tags(metric: str) -> list[str]:
    """The tags that stand for a line item by themselves."""
    recipes = (recipe for tier in METRICS[metric].sec for recipe in tier.recipes)
    return [recipe[0][1] for recipe in recipes if len(recipe) == 1]


def _under_own_tag(report: Report, span: Span, by: By) -> Tree | None:
    """Revenue that a company splits under a tag of its own, if the parts add up to its revenue."""
    standard = _tags("revenue")
    own = (f.tag for f in report.filing.facts if f.taxonomy not in STANDARD_TAXONOMIES)
    for tag in filter(_REVENUE_TAG.match, dict.fromkeys(own)):
        tree = find_tree(report.filing, [tag, *standard], span, by)
        if tree and tree.is_complete and tree.total and tree.total.facts[span].tag in standard:
            reconciling = (abs(part.amount(span)) for part in tree.parts if part.reconciles)
            if sum(reconciling, Decimal(0)) * 4 < tree.covered:
                return tree
    return None


def _own_profit_tag(report: Report, revenue: Tree) -> str | None:
    """The company's own tag on the last line of profit that its table gives for every segment."""
    parts = [part for part in revenue.parts if not part.reconciles]
    tables = set().union(*(part.tables for part in parts))
    counts = Counter(
        fact.tag
        for fact in report.filing.facts
        if fact.taxonomy not in STANDARD_TAXONOMIES and fact.table in tables
        if span_of(fact) == revenue.span and fact.dimensions.keys() & AXES["segment"]
        if _PROFIT_LABEL.search(fact.row) and fact.unit == parts[0].facts[revenue.span].unit
    )
    return next((tag for tag in reversed(counts) if counts[tag] >= len(parts)), None)


def _line_of(report: Report, tree: Tree, part: Part) -> Line | None:
    """A part's line: by its members or, as those change from report to report, by its name."""
    if not part.members:
        return tree.total
    lines = [*tree.lines, *tree.others]
    if same := next((line for line in lines if line.members == part.members), None):
        return same
    axes = dict(part.members).keys()
    alike: Sequence[Line] = [line for line in lines if dict(line.members).keys() == axes]
    names = name_lines(report.filing, alike, tree.by)
    return next((line for line in alike if names[line].casefold() == part.name.casefold()), None)


def _amount(report: Report, tree: Tree, line: Line, metric: str) -> Figure:
    """A line as a figure: the cell that prints it, or the sum of its pieces."""
    if not line.pieces:
        return replace(report.figure(line.facts[tree.span], metric), value=line.amount(tree.span))
    names = name_lines(report.filing, tree.lines, tree.by)
    inputs = [replace(_amount(report, tree, p, metric), segment=names[p]) for p in line.pieces]
    return replace(
        inputs[0],
        value=line.amount(tree.span),
        source=combined_source(inputs),
        formula=" + ".join(names[piece] for piece in line.pieces),
        inputs=tuple(inputs),
        steps="#0 " + " ".join(f"#{n} +" for n in range(1, len(inputs))),
    )


def _notes(report: Report, tree: Tree, line: Line, metric: str) -> Iterator[str]:
    fact = (line.pieces or [line])[0].facts[tree.span]
    if metric == "revenue" and tree.has_eliminations and not line.reconciles:
        yield "revenue is before the elimination of sales between segments"
    if metric == OWN_PROFIT:
        if not line.reconciles:
            yield f'segment profit is the company\'s own measure, "{fact.row}"'
        return
    for tier in METRICS[metric].sec:
        if tier.note and ((1, fact.tag),) in tier.recipes:
            yield tier.note
    if parent := tree.parent(line):
        if metric == "revenue":
            yield f"part of {name_lines(report.filing, [parent], tree.by)[parent]}"
    elif not line.reconciles:
        yield from (f"part of {name}" for name in enclosing_names(report.filing, line, tree.by))
