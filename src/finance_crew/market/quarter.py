"""One quarter's results beside the quarter before, a year ago, and what analysts expected."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.catalogue import METRICS, label, read_metric
from finance_crew.finance.evaluation import growth_rate
from finance_crew.finance.figures import Figure, Gap, Result, combined_source
from finance_crew.finance.periods import Period, Timeframe
from finance_crew.market.breakdowns import AXES
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.market.providers import Announcement
from finance_crew.market.release_tables import ADJUSTED_EPS, adjusted_measures, release_segments
from finance_crew.market.releases import ANNOUNCED, CitedRelease

_STATES_PROFIT = re.compile(
    r"(?i)(net (income|loss|earnings)|per (diluted )?share|EPS)[^.]{0,80}\d"
)
_ADJUSTS_EPS = re.compile(
    r"(?i)\b(adjusted|non-GAAP|excluding)\b.{0,120}(\bEPS|per (diluted )?share)"
)


class Comparison(NamedTuple):
    """A quarter's figure, the earlier ones that are at hand, and its change on each."""

    now: Figure
    before: Figure | None
    year_ago: Figure | None
    sequential: Figure | None
    yearly: Figure | None


class Surprise(NamedTuple):
    """A result, the consensus on the same basis, and how far the result is above it."""

    actual: Figure
    estimate: Figure
    difference: Figure


class Quarter:
    """A company's quarter: the latest that it has announced, unless one is named."""

    def __init__(self, market: Market, company: Company, period: Period | None = None) -> None:
        self._market = market
        self.company = company
        if company.cik and not (period or market.as_of):
            with suppress(NoData):  # Yesterday's list would not have this morning's release.
                market.sec.refresh_submissions(company.cik)
        self._releases = market.releases(company)
        self._filed = market.financials(company)
        self.period = period.last_quarter() if period else self._latest()
        self.release = self._releases.of_quarter(self.period)
        self._financials = self._filed
        if self.release and self.period not in self._releases.calendar.ends:
            self._financials = market.open_financials(company)
            self._financials.statements.preferred = self.release

    @cached_property
    def previous_release(self) -> CitedRelease | None:
        return self._releases.of_quarter(self.period.back(1))

    @property
    def end(self) -> date:
        return self.release.end if self.release else self._filed.statements.end(self.period)

    @property
    def announced(self) -> date | None:
        """The day of its release or, without one, of its report."""
        if self.release and self.release.source.filed:
            return self.release.source.filed
        with suppress(NoData):
            if report := self._filed.statements.sec.calendar.report(self.period):
                return report.filed
        return None

    def compared(self, metric: str) -> tuple[Comparison | None, list[Gap]]:
        """A metric in the three quarters, and what is missing of them."""
        now, before, year_ago = (self._result(metric, self.period.back(n)) for n in (0, 1, 4))
        if isinstance(now, Gap):
            return None, [now]
        if isinstance(before, Figure) and self._is_recast(year_ago) and not self._is_own(before):
            reason = "the release recasts a year ago, so the quarter before may not be comparable"
            before = Gap(now.company, metric, before.period, reason)
        figures = [now, *(f for f in (before, year_ago) if isinstance(f, Figure))]
        gaps = [replace(g, incidental=True) for g in (before, year_ago) if isinstance(g, Gap)]
        return comparisons(figures, self.period)[0], gaps

    def history(self, metric: str, count: int) -> list[Result]:
        """A metric in so many quarters, which end with this one."""
        return self._financials.results(metric, Timeframe("quarter", self.period, count))

    def adjusted(self) -> list[Comparison]:
        """The company's own measures, all from one release, since it may redefine them."""
        return comparisons(self._adjusted(self.release), self.period)

    def segments(self) -> list[Comparison]:
        """The breakdowns that the release prints, or else those of the report. May be empty."""
        parts = self._printed_segments(self.release, self.period)
        before = self.period.back(1)
        earlier = self._printed_segments(self.previous_release, before) if parts else []
        for table in dict.fromkeys((part.by, part.metric) for part in parts):
            own, others = ([f for f in fs if (f.by, f.metric) == table] for fs in (parts, earlier))
            # With other names, the business was divided in another way then.
            if {f.segment for f in own} == {f.segment for f in others}:
                parts += [figure for figure in others if figure.period == str(before)]
        return comparisons(parts or self._filed_segments(), self.period)

    def surprise(self, measure: str) -> Surprise:
        """`revenue` or `eps` against the consensus: the one in percent, the other in money."""
        announcements = self._market.earnings(self.company)
        announced = self._announcement(announcements, self.period)
        if not announced or not (estimate := _listed(announced, f"{measure}_estimate")):
            raise NoData("no estimate is listed for the quarter")
        estimate = replace(estimate, period=str(self.period), period_end=self.end)
        previous = self._announcement(announcements, self.period.back(1))
        actual = self._like_consensus(measure, announced, previous)
        if actual.unit != estimate.unit:
            raise NoData("the estimate is in another currency")
        difference = _computed(f"{measure}_surprise", actual, estimate, measure == "eps")
        formula = "actual - estimate" if measure == "eps" else "actual / estimate - 1"
        return Surprise(actual, estimate, replace(difference, formula=formula))

    def _like_consensus(
        self, measure: str, announced: Announcement, previous: Announcement | None
    ) -> Figure:
        """The result on the consensus's basis, which only the provider's own actuals show."""
        ours = self._reported(measure, self.period)
        if theirs := _listed(announced, f"{measure}_actual"):
            note = (
                f"{announced.provider}'s actual is on its analysts' basis, and is not as reported"
            )
            fallback = replace(theirs, period=str(self.period), period_end=self.end, notes=(note,))
            return next((own for own in ours if own.confirms(theirs)), fallback)
        theirs = previous and _listed(previous, f"{measure}_actual")
        before = self._reported(measure, self.period.back(1))
        # Where there is an adjusted figure, a GAAP one that fitted last time proves nothing.
        printed = self.release.printed if self.release and measure == "eps" else ()
        if len(ours) == 1 and any(_ADJUSTS_EPS.search(line.text) for line in printed):
            ours = []
        if (
            ours
            and theirs
            and any(f.metric == ours[-1].metric and f.confirms(theirs) for f in before)
        ):
            return ours[-1]
        raise NoData(
            f"{announced.provider} has no actual yet, so it is not known whether the consensus is "
            "on a GAAP or an adjusted basis"
        )

    def _reported(self, measure: str, period: Period) -> list[Figure]:
        """The GAAP figure, and then any adjusted one."""
        found = [self._result("eps_diluted" if measure == "eps" else measure, period)]
        if measure == "eps":
            release = self.release if period == self.period else self.previous_release
            adjusted = self._adjusted(release or self.release)
            found += [f for f in adjusted if (f.metric, f.period) == (ADJUSTED_EPS, str(period))]
        return [figure for figure in found if isinstance(figure, Figure)]

    def _announcement(self, listed: Sequence[Announcement], period: Period) -> Announcement | None:
        end = self.end if period == self.period else self._releases.calendar.end_of(period)
        after = (one for one in listed if end and end < one.day <= end + ANNOUNCED)
        return min(after, key=lambda one: one.day, default=None)

    def _latest(self) -> Period:
        """A release counts even if no figure can be read from it, unless it is of sales alone."""
        release = self._releases.latest()
        has_profit = release and any(_STATES_PROFIT.search(line.text) for line in release.printed)
        announced = release.quarter if release and has_profit else None
        try:
            reported = self._filed.statements.latest("quarter")
        except NoData:
            if not announced:
                raise
            return announced
        return max(reported, announced or reported)

    def _result(self, metric: str, period: Period) -> Result:
        [result] = self._financials.results(metric, Timeframe("quarter", period))
        is_unread = self.release and period not in self._releases.ends("quarter")
        is_own = period == self.period and period not in self._releases.calendar.ends
        if isinstance(result, Gap) and is_own and is_unread:
            reason = "no report is filed yet, and the release has no table that proves it"
            return replace(result, reason=reason)
        return result

    def _is_own(self, figure: Figure) -> bool:
        """Whether the release itself prints all that a figure rests on."""
        url = self.release.source.url if self.release else None
        return all(source.url.partition("#")[0] == url for source in figure.sources())

    def _is_recast(self, year_ago: Result) -> bool:
        """Whether the release differs from what was filed, as after a split or a disposal."""
        with suppress(Unavailable):
            if isinstance(year_ago, Figure) and self._is_own(year_ago):
                filed = self._filed.figure(year_ago.metric, self.period.back(4))
                return abs(year_ago.value - filed.value) * 100 > abs(filed.value)
        return False

    def _adjusted(self, release: CitedRelease | None) -> list[Figure]:
        if not release:
            return []
        measures = adjusted_measures(release, self.company.id)
        return [self._releases.in_todays_shares(figure, release) for figure in measures]

    def _printed_segments(self, release: CitedRelease | None, period: Period) -> list[Figure]:
        revenue, profit = (self._result(name, period) for name in ("revenue", "operating_income"))
        if not release or isinstance(revenue, Gap):
            return []
        return release_segments(release, revenue, profit if isinstance(profit, Figure) else None)

    def _filed_segments(self) -> list[Figure]:
        found: list[Result] = []
        for by in AXES:
            for quarters in (0, 1, 4):
                timeframe = Timeframe("quarter", self.period.back(quarters))
                found += self._market.segments(self.company, by, timeframe, ["revenue"])
        return [f for f in found if isinstance(f, Figure) and f.metric == "revenue"]


def comparisons(figures: Sequence[Figure], quarter: Period) -> list[Comparison]:
    """One for whatever has a figure for the quarter."""
    series: dict[tuple[object, ...], dict[str, Figure]] = {}
    for figure in figures:
        own = series.setdefault((figure.by, figure.segment, figure.metric), {})
        own.setdefault(figure.period, figure)
    found = []
    for own in series.values():
        now, before, year_ago = (own.get(str(quarter.back(n))) for n in (0, 1, 4))
        if now:
            changes = _change(now, before, "sequential "), _change(now, year_ago)
            found.append(Comparison(now, before, year_ago, *changes))
    return found


def _change(now: Figure, then: Figure | None, prefix: str = "") -> Figure | None:
    """Growth or, for a percentage, the difference in points. A loss has no rate of growth."""
    in_points = now.unit == "percent"
    if not then or now.unit != then.unit or not (in_points or (now.value >= 0 < then.value)):
        return None
    function = "change" if in_points else "growth"
    name = f"{prefix}{label(now.metric)} {function}"
    if now.metric in METRICS and not (prefix and in_points):  # The formula language has a name.
        name = read_metric(f"{'qoq' if prefix else function}({now.metric})")
    change = replace(_computed(name, now, then, in_points), in_points=in_points)
    return replace(change, formula=METRICS[name].formula) if name in METRICS else change


def _computed(metric: str, now: Figure, then: Figure, is_difference: bool) -> Figure:
    return Figure(
        *(now.company, metric, now.period, now.period_end),
        value=now.value - then.value if is_difference else growth_rate(now.value, then.value),
        unit=now.unit if is_difference else "percent",
        source=combined_source([now, then]),
        formula=f"{now.period} - {then.period}"
        if is_difference
        else f"{now.period} / {then.period} - 1",
        inputs=(now, then),
        steps="#0 #1 -" if is_difference else "#0 #1 / 1 -",
        segment=now.segment,
        by=now.by,
        role=now.role,
        part_of=now.part_of,
    )


def _listed(announcement: Announcement, metric: str) -> Figure | None:
    return next((figure for figure in announcement.figures if figure.metric == metric), None)
