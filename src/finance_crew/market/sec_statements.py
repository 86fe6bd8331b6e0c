"""Line items for any period, from a company's XBRL facts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from math import prod
from statistics import median
from typing import TYPE_CHECKING

from finance_crew.errors import NoData, SourceFailure
from finance_crew.finance.catalogue import METRICS, Business, Metric
from finance_crew.finance.figures import Doubt, Figure, Source, combined_source
from finance_crew.finance.periods import Kind, Period
from finance_crew.market.asset_lines import has_room_for_investments
from finance_crew.market.facts import Calendar, Fact, Facts, Filing, Span
from finance_crew.market.income_lines import revenue
from finance_crew.market.line_items import (
    SELDOM_PRINTED,
    UNPROVEN,
    Method,
    checked,
    choose_share_count,
    methods_for,
    signed,
)
from finance_crew.market.readings import Page, Reading, is_round, tags_of

if TYPE_CHECKING:
    from finance_crew.market.filed_lines import FiledLines

#: A difference that comes out below zero for one of these is of two unlike things.
NEVER_NEGATIVE = ("revenue", "capex", "depreciation_amortization", "dividends_paid", "buybacks")
NOT_REPORTED = "not reported in the SEC's structured data"
#: The tags on a report's cover, and the most days that they lie before and after its period's end.
COVER = {
    "public_float": ("EntityPublicFloat", 300, 120),
    "shares_outstanding": ("EntityCommonStockSharesOutstanding", 0, 75),
}
#: The shares outstanding on a balance sheet.
BALANCE_SHARES = """CommonStockSharesOutstanding | NumberOfSharesOutstanding
    | CommonStockSharesIssued - TreasuryStockCommonShares"""
#: The ratios that a stock split can have.
_FORWARD = [*map(Fraction, range(2, 301)), *map(Fraction, ("3/2", "4/3", "5/4", "5/2"))]
RATIOS = [*_FORWARD, *(1 / ratio for ratio in _FORWARD)]

#: What each filing says of some days, oldest first, under a name for those days.
Versions = Callable[[Span, object], list[Figure]]
_REVENUE = methods_for("revenue")[0]
Pairs = list[tuple[float, float]]


class SecStatements:
    """A company's statements from its XBRL facts. A figure is the latest that was filed.

    `filed_lines` gives the statements as filed, or None if none is stored or can be fetched.
    """

    def __init__(
        self,
        company: str,
        facts: Facts,
        filing_url: Callable[[str], str],
        filed_lines: Callable[[], "FiledLines | None"] = lambda: None,
    ) -> None:
        self._company = company
        self._facts = facts
        self._filing_url = filing_url
        self._load_filed_lines = filed_lines
        self.calendar = Calendar(facts)
        self._read: dict[tuple[str, Period], Figure | NoData] = {}

    def ends(self, kind: Kind) -> dict[Period, date]:
        if not (ends := self.calendar.ends(kind)):
            raise NoData(f"the SEC's structured data has no report for a {kind}")
        return ends

    def item(self, metric: Metric, period: Period) -> Figure:
        """A line item from the facts or, where they do not prove it, from the filed statement."""
        try:
            figure = self.tagged_item(metric, period)
        except NoData as error:
            if not (isinstance(error, Doubt) or self._may_be_printed(metric, period)):
                raise
            try:
                if printed := self._printed_item(metric, period):
                    return printed
            except SourceFailure as failure:
                raise type(error)(f"{error}, and its filing could not be read: {failure}") from None
            raise
        if not UNPROVEN.isdisjoint(figure.notes):
            with suppress(SourceFailure):
                return self._printed_item(metric, period) or figure
        return figure

    def tagged_item(self, metric: Metric, period: Period) -> Figure:
        """A reported line item, or one derived from other lines or year-to-date figures."""
        if metric.name == "shares_outstanding":
            return self._shares_outstanding(metric, period)
        try:
            return checked(self._as_read(metric, period), period, self._unchecked)
        except Doubt:
            for figure in self._readings(metric, period, []):
                with suppress(Doubt):
                    return checked(figure, period, self._unchecked)
            raise

    @cached_property
    def business(self) -> Business | None:
        """Whether the latest statements have the shape of a bank's, an insurer's or a REIT's."""
        if not self.calendar.spans:
            return None
        period = max(self.calendar.spans, key=lambda p: (p.kind == "year", p.year, p.quarter))

        def is_much_of(part: str, whole: str) -> bool:
            with suppress(NoData):
                return self._unchecked(part, period) * 4 > self._unchecked(whole, period)
            return False

        if is_much_of("deposits", "total_assets"):
            return "bank"
        if is_much_of("premiums_earned", "revenue"):
            return "insurer"
        return "reit" if is_much_of("real_estate", "total_assets") else None

    @cached_property
    def _filed_lines(self) -> "FiledLines | None":
        return self._load_filed_lines()

    def _may_be_printed(self, metric: Metric, period: Period) -> bool:
        """Whether a line that the facts lack is worth looking for in the filing."""
        if metric.name in SELDOM_PRINTED or metric.formula:
            return False
        if metric.name == "short_term_investments":
            moment = Span(None, self._span(period).end)
            filings = self._facts.filings(tags_of(*METRICS["current_assets"].sec), moment)
            return any(has_room_for_investments(Page(self._facts, f, moment)) for f in filings[:1])
        return True

    def _printed_item(self, metric: Metric, period: Period) -> Figure | None:
        """A line item from the statements as filed. Raises `SourceFailure`."""
        if metric.name == "public_float" or not (lines := self._filed_lines):
            return None
        with suppress(NoData):
            if metric.name == "shares_outstanding":
                return self._shares_by_class(lines, metric, period)
            versions = partial(self._printed_versions, lines, metric)
            return self._from_versions(metric, versions, self._span(period), period)
        return None

    def _printed_versions(
        self, lines: "FiledLines", metric: Metric, span: Span, period: object
    ) -> list[Figure]:
        if not (quarter := self.calendar.quarter_ending(span.end)):
            return []
        # A report from before a restatement would put this line on another basis than the others.
        since = date.min
        sales = latest_version(self._versions(METRICS["revenue"], _REVENUE, span, period))
        if sales and sales.is_restated and metric.section == "income":
            since = _filing_date(sales.superseded[-1]) + timedelta(days=1)
        reading = lines.read(metric, span, quarter, since)
        return [signed(self._figure(metric, reading, str(period)))] if reading else []

    def _shares_by_class(
        self, lines: "FiledLines", metric: Metric, period: Period
    ) -> Figure | None:
        """The classes on the cover added up, if that is near the average count."""
        counts = lines.shares_by_class(period.last_quarter())
        average = self.item(METRICS["shares_diluted"], period)
        if not counts:
            return None
        day = counts.terms[0][1].span.end
        note = f"shares outstanding are the sum of the classes, as of {day}"
        figure = self._figure(metric, counts.noted(note), str(period))
        is_near = abs(figure.value - average.value) * 10 < average.value
        return replace(figure, period_end=self._span(period).end) if is_near else None

    def _unchecked(self, name: str, period: Period) -> Decimal:
        return self._as_read(METRICS[name], period).value

    def _as_read(self, metric: Metric, period: Period) -> Figure:
        """A line item that fits its own statement, read at most once."""
        if (key := (metric.name, period)) not in self._read:
            try:
                self._read[key] = self._first_reading(metric, period)
            except NoData as error:
                self._read[key] = error.with_traceback(None)
        if isinstance(found := self._read[key], NoData):
            raise type(found)(*found.args)
        return found

    def _first_reading(self, metric: Metric, period: Period) -> Figure:
        doubts: list[str] = []
        for figure in self._readings(metric, period, doubts):
            return figure
        if doubts:
            raise Doubt(doubts[0])
        if period.kind == "quarter" and metric.unit in ("per_share", "shares"):
            raise NoData("not reported for the quarter, and per-share figures cannot be subtracted")
        raise NoData(NOT_REPORTED)

    def _readings(self, metric: Metric, period: Period, doubts: list[str]) -> Iterator[Figure]:
        """What each method gives, the best first. Why one gave nothing is added to `doubts`."""
        span = self._span(period)
        if metric.name in COVER:
            yield self._cover(metric, period, span.end)
        for method in methods_for(metric.name):
            versions = partial(self._versions, metric, method)
            try:
                if figure := self._from_versions(metric, versions, span, period):
                    yield figure
            except Doubt as doubt:
                doubts.append(str(doubt))

    def _from_versions(
        self, metric: Metric, versions: Versions, span: Span, period: Period
    ) -> Figure | None:
        if metric.section == "balance":
            return self._balance(versions, Span(None, span.end), period)
        if period.kind == "ttm":
            return self._trailing(metric, versions, period)
        if period.kind == "quarter":
            return self._quarter(metric, versions, span, period)
        return latest_version(versions(span, period))

    def _span(self, period: Period) -> Span:
        if span := self.calendar.span(period.last_quarter() if period.kind == "ttm" else period):
            return span
        raise NoData(f"no report for {period} is in the SEC's structured data")

    @cached_property
    def _splits(self) -> "Splits":
        return Splits(self._facts)

    def _versions(self, metric: Metric, method: Method, span: Span, period: object) -> list[Figure]:
        """What each filing says, oldest first. Raises `Doubt` if none says what fits."""
        read: list[tuple[Page, Reading]] = []
        doubt = None
        for filing in self._facts.filings(method.tags, span):
            page = Page(self._facts, filing, span)
            try:
                if reading := method.read(page):
                    read.append((page, reading))
            except Doubt as error:
                doubt = str(error)
                if read and span.start and _is_recast(read[-1][0], page):
                    read.clear()
        if doubt and not read:
            raise Doubt(doubt)
        return [signed(self._figure(metric, reading, str(period))) for _, reading in read]

    def _year_to_date(self, versions: Versions, period: Period) -> list[Figure]:
        span = self.calendar.year_to_date(period.last_quarter())
        return versions(span, period.year_to_date_label()) if span else []

    def _balance(self, versions: Versions, moment: Span, period: Period) -> Figure | None:
        """A balance, taken from a whole balance sheet so that its lines are on one basis.

        Later reports repeat equity alone, restated, in their statement of its changes.
        """
        found = versions(moment, period)
        whole = {filing.filed for filing in self._facts.stated("Assets", moment)}
        return latest_version(
            [figure for figure in found if figure.source.filed in {*whole, None}] or found
        )

    def _quarter(
        self, metric: Metric, versions: Versions, span: Span, period: Period
    ) -> Figure | None:
        if period.quarter == 1 or metric.unit != "money":
            return latest_version(versions(span, period))
        reported = []
        with suppress(Doubt):  # The year to date may still fit.
            reported = versions(span, period)
        if reported and period.quarter < 4 and metric.section != "cash_flow":
            return latest_version(reported)
        through, before = (self._year_to_date(versions, period.back(n)) for n in (0, 1))
        if period.quarter < 4 and reported and through and before:
            # Cash flows are stated for the year to date, so a quarter's other tag is a note's.
            tag = through[-1].source.tag
            is_apart = tag and tag == before[-1].source.tag and tag != reported[-1].source.tag
            reported = [] if is_apart else reported
        if period.quarter == 4 and any(figure.value for figure in before):
            # Some reports tag the whole year's figure with the last quarter's dates.
            reported = [f for f in reported if all(f.value != whole.value for whole in through)]
        ends = latest_version(through), latest_version(before)
        return latest_version(reported) or (
            ends[0] and ends[1] and quarter_between(period, ends[0], ends[1])
        )

    def _trailing(self, metric: Metric, versions: Versions, period: Period) -> Figure | None:
        if period.quarter == 4:
            year = latest_version(self._year_to_date(versions, period))
            return year and replace(year, period=str(period))
        so_far, year, overlap = (
            latest_version(self._year_to_date(versions, own))
            for own in (period, Period(period.year - 1), period.years_back(1))
        )
        if so_far and metric.unit == "shares":  # An average, so this is the nearest there is.
            note = "the share count is the average for the year to date"
            return replace(so_far, period=str(period), notes=(note,))
        if so_far and year and overlap and metric.unit == "money":
            return twelve_months(period, so_far, year, overlap)
        return None

    def _shares_outstanding(self, metric: Metric, period: Period) -> Figure:
        """The count on the cover or the balance sheet, dated as the period that it is for."""
        end = self._span(period).end
        method = Method(tags_of(BALANCE_SHARES), lambda page: page.first(BALANCE_SHARES))
        balance = self._balance(partial(self._versions, metric, method), Span(None, end), period)
        try:
            cover = self._as_read(metric, period)
        except NoData:
            if not (count := choose_share_count(None, balance, period, self._unchecked)):
                raise
        else:
            count = choose_share_count(cover, balance, period, self._unchecked) or cover
        if count is balance:
            note = "shares outstanding are from the balance sheet"
            return replace(count, notes=(*count.notes, note))
        return replace(count, period_end=end)

    def _cover(self, metric: Metric, period: Period, end: date) -> Figure:
        tag, before, after = COVER[metric.name]
        window = (end - timedelta(days=before), end + timedelta(days=after))
        facts = [
            f for f in self._facts.tagged(tag) if window[0] <= f.span.end <= window[1] and f.value
        ]
        if not facts:
            raise NoData(NOT_REPORTED)
        fact = max(facts, key=lambda fact: (fact.span.end, fact.filing))
        if len({f.value for f in facts if (f.span, f.filing) == (fact.span, fact.filing)}) > 1:
            raise NoData("reported for each class of shares, not in total")
        note = f"{metric.label} is as of {fact.span.end}"
        return self._figure(metric, Reading.of(fact, note), str(period))

    def _figure(self, metric: Metric, reading: Reading, period: str) -> Figure:
        parts = [self._reported(fact, period) for _, fact in reading.terms]
        figure = replace(parts[0], metric=metric.name, notes=tuple(filter(None, [reading.note])))
        if len(parts) > 1 or reading.terms[0][0] < 0:
            formula = _sum_text([(sign, fact.tag) for sign, fact in reading.terms])
            source = combined_source(parts)
            figure = replace(
                figure, value=reading.value, formula=formula, inputs=tuple(parts), source=source
            )
        if metric.unit in ("per_share", "shares"):
            return self.in_todays_shares(figure, reading.terms[0][1].filing.filed)
        return figure

    def _reported(self, fact: Fact, period: str) -> Figure:
        filed, accession, form = fact.filing
        source = fact.source or Source("SEC", self._filing_url(accession), filed, form, fact.tag)
        return Figure(self._company, fact.tag, period, fact.span.end, fact.value, fact.unit, source)

    def in_todays_shares(self, figure: Figure, filed: date) -> Figure:
        """A count of shares or an amount per share, adjusted for the splits since it was filed."""
        if (ratio := self._splits.since(filed)) == 1:
            return figure
        split = f"{ratio.numerator}-for-{ratio.denominator}"
        factor = str(ratio) if ratio.denominator == 1 else f"({ratio})"
        return replace(
            figure,
            value=self._splits.adjust(figure.value, figure.unit, filed),
            formula=f"{figure.metric} {'*' if figure.unit == 'shares' else '/'} {factor}",
            inputs=(figure,),
            notes=(*figure.notes, f"adjusted for later stock splits ({split})"),
        )


def _is_recast(earlier: Page, later: Page) -> bool:
    """Whether a later filing puts a period on another basis than an earlier one did."""
    before, after = revenue(earlier), revenue(later)
    return bool(before and after) and abs((after - before).value) * 100 > abs(before.value)


def latest_version(versions: Sequence[Figure]) -> Figure | None:
    """The last version that is more than a mention in passing, with the values it replaced."""
    kept: list[Figure] = []
    for version in versions:
        if not (kept and _is_echo(version, kept[-1])):
            kept.append(version)
    if not kept:
        return None
    earlier = {version.value: version for version in kept if version.value != kept[-1].value}
    return replace(kept[-1], superseded=tuple(earlier.values()))


def quarter_between(period: Period, through: Figure, before: Figure) -> Figure | None:
    """A quarter, as one year-to-date figure less the one before it.

    A restated year less nine months that never were would put the whole change into one quarter.
    """
    pair = [through, before]
    if through.superseded and (
        not before.superseded or _filing_date(through.superseded[-1]) >= _filing_date(before)
    ):
        pair[0] = through.superseded[-1]
    elif (
        before.superseded
        and not through.superseded
        and _filing_date(through) < _filing_date(before)
    ):
        pair[1] = before.superseded[-1]
    figure = signed_sum(period, [(1, pair[0]), (-1, pair[1])])
    if figure and pair != [through, before]:
        note = "derived from figures as they stood before a restatement that only one of them has"
        return replace(figure, notes=(*figure.notes, note))
    return figure


def twelve_months(period: Period, so_far: Figure, year: Figure, overlap: Figure) -> Figure | None:
    """Trailing twelve months: this year so far, plus last year less the same months of it."""
    if overlap.is_restated and not year.superseded and _filing_date(year) < _filing_date(overlap):
        return None  # After a spin-off, say, the year is not restated until the next annual report.
    return signed_sum(period, [(1, so_far), (1, year), (-1, overlap)])


def _sum_text(terms: Sequence[tuple[int, str]]) -> str:
    return " ".join(f"{'+' if sign > 0 else '-'} {name}" for sign, name in terms).removeprefix("+ ")


def signed_sum(period: Period, terms: Sequence[tuple[int, Figure]]) -> Figure | None:
    """A line over several periods, added and subtracted. None if they prove to be unlike."""
    inputs = [figure for _, figure in terms]
    value = sum((sign * figure.value for sign, figure in terms), Decimal(0))
    if len({f.unit for f in inputs}) > 1 or (value < 0 and inputs[0].metric in NEVER_NEGATIVE):
        return None
    return replace(
        inputs[0],
        period=str(period),
        value=value,
        source=combined_source(inputs),
        formula=_sum_text([(sign, figure.period) for sign, figure in terms]),
        inputs=tuple(inputs),
        notes=tuple(dict.fromkeys(note for figure in inputs for note in figure.notes)),
        superseded=(),
    )


def _is_echo(later: Figure, earlier: Figure) -> bool:
    """Whether a later figure only repeats an earlier one, rounded or with a stray minus."""
    near = abs(later.value - earlier.value) <= 5 * 10**7
    rounded = near and is_round(later.value) and not is_round(earlier.value)
    return rounded or (later.value == -earlier.value and later.value < 0)


def _filing_date(figure: Figure) -> date:
    return figure.source.filed or date.max  # Only a filing newer than company facts has none.


class Splits:
    """A company's stock splits, found where a filing restates earlier share counts."""

    def __init__(self, facts: Facts) -> None:
        #: New shares for each old one, by the date of the first filing that shows the split.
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
            if ratio := _split_ratio(*self._pairs(changed)):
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


def _split_ratio(shares: Pairs, earnings: Pairs) -> Fraction | None:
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
        profits = facts.stated("NetIncomeLoss", new.span)
        if old.filing in profits and new.filing in profits:
            before, after = (profits[f.filing].value for f in (old, new))
            if abs(after - before) * 10 > abs(before):
                return True
    return False
