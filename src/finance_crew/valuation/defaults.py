"""Each assumption's default for one company, looked up when it is first needed and then kept."""

import statistics
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from finance_crew.errors import Meaningless, NoData, Unavailable
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Author, Figure, Gap, Source, combined_source, exact
from finance_crew.finance.periods import Period
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.valuation.assumptions import DEFINITIONS, Assumption, Definition

#: The period of every assumption.
ASSUMED = "Assumed"
NO_DATA = "an assumption that rests on no data"
INDEX = Company("SPY", "SPDR S&P 500 ETF")
#: A beta is taken over two years, and from no fewer weeks than this.
BETA_DAYS, BETA_WEEKS = 731, 50
#: These come from one balance sheet, so that a loan is never counted as cash and not as debt.
_OF_ONE_PERIOD = ("revenue", "margin", "debt", "cash", "book_value", "shares")
#: The SIC codes of electric, gas and water utilities.
UTILITIES = ("4911", "4923", "4924", "4931", "4932", "4941")
_AUTHORS = {"user": "Your assumption", "model": "The model's assumption", "default": "A default"}


class Default(NamedTuple):
    """An assumption, a gap in its place, or both where a stated value stands in for data."""

    assumption: Assumption | None
    gap: Gap | None = None


class Defaults:
    """A company with no statements at hand has only the stated defaults, and is in dollars."""

    def __init__(self, market: Market, company: Company) -> None:
        self._market = market
        self.company = company
        self.financials = market.financials(company)
        self._known: dict[str, Default] = {}
        self._rates: dict[str, Figure | None] = {}
        self.day, self.currency = market.as_of or date.today(), "USD"
        with suppress(NoData):
            self.day = self.financials.statements.end(self.period)
            size = "first(revenue, total_assets, equity, net_income)"
            self.currency = self.financials.figure(size, self.period).unit

    @property
    def year(self) -> Period:
        """The latest fiscal year. Like `period`, it raises `Unavailable` if there is none."""
        return self.financials.statements.latest("year")

    @cached_property
    def period(self) -> Period:
        """The latest twelve months, unless the latest year has more of what is needed."""
        return max((self.financials.latest_period(), self.year), key=self._count_found)

    @cached_property
    def business(self) -> Literal["financial", "reit", "utility", "other"]:
        """Other lenders, brokers and insurers count as financial, like banks."""
        if (business := self._market.business(self.company)) == "reit":
            return "reit"
        if business or self.financials.is_financial():
            return "financial"
        with suppress(Unavailable):
            if self._market.companies.described(self.company).sic in UTILITIES:
                return "utility"
        return "other"

    def unit(self, kind: str) -> str:
        return {"money": self.currency, "per_share": f"{self.currency}/share"}.get(kind, kind)

    def chosen(self, name: str, value: Decimal, by: Author) -> Figure:
        """A value that rests on no data."""
        definition, source = DEFINITIONS[name], Source(_AUTHORS[by], "")
        unit = self.unit(definition.unit)
        figure = Figure(self.company.id, name, ASSUMED, self.day, value, unit, source)
        return replace(figure, label=definition.label, assumed_by=by)

    def derived(self, name: str, working: Figure) -> Figure:
        """A default that was worked out, with its formula and inputs."""
        return replace(
            self.chosen(name, working.value, "default"),
            source=working.source,
            formula=working.formula,
            inputs=working.inputs,
            steps=working.steps,
        )

    def of(self, name: str) -> Default:
        if name not in self._known:
            self._known[name] = self._find(DEFINITIONS[name])
        return self._known[name]

    def exchange_rate(self, base: str) -> Figure | None:
        """How much of the statements' currency one unit of `base` buys, if a provider says."""
        if base not in self._rates:
            self._rates[base] = None
            with suppress(Unavailable):
                self._rates[base] = self._market.quotes.exchange_rate(base, self.currency)
        return self._rates[base]

    def _find(self, definition: Definition) -> Default:
        name, gap = definition.name, None
        if definition.rule:
            try:
                return Default(self._from_data(definition))
            except Unavailable as error:
                reason = str(error).rstrip(".")
                if definition.value is None or isinstance(error, _NoStandIn):
                    return Default(None, Gap(self.company.id, name, None, reason, error.kind))
                reason += ". The default is an assumption"
                gap = Gap(self.company.id, name, None, reason, error.kind, incidental=True)
        assert definition.value is not None
        figure = self.chosen(name, exact(definition.value), "default")
        return Default(Assumption(name, figure, "default", NO_DATA), gap)

    def _from_data(self, definition: Definition) -> Assumption:
        name, rule = definition.name, definition.rule
        if name == "target_margin" and self.business == "reit":
            raise Meaningless(
                "a REIT's margin is after depreciation that its buildings may not suffer, so it is "
                "better valued by a price_to_ffo than by this default"
            )
        if name == "risk_free_rate":
            return Assumption(name, self._risk_free_rate(), "default", rule)
        figure = self._beta() if name == "beta" else self._history(definition, self.period)
        if name == "non_operating_assets" and self._margin_is_from_pretax_income():
            raise Meaningless("the margin is from pre-tax income, which has what investments earn")
        if definition.within:
            rule += ", kept within {} and {}".format(*definition.within)
        if definition.unit in ("money", "shares"):  # These are facts.
            if figure.metric not in METRICS:
                figure = replace(figure, metric=name, label=definition.label)
            return Assumption(name, figure, "default", rule)
        if figure.metric in METRICS:
            figure = replace(figure, formula=figure.metric, inputs=(figure,), steps="#0")
        return Assumption(name, self.derived(name, figure), "default", rule)

    def _history(self, definition: Definition, period: Period) -> Figure:
        errors = []
        for formula in definition.history:
            if definition.within:
                formula = "min(max({}, {}), {})".format(formula, *definition.within)
            try:
                figure = self.financials.figure(formula, self.year if definition.yearly else period)
            except Unavailable as error:
                errors.append(error)
            else:
                is_one_line = len(figure.inputs) == 1 and figure.inputs[0].value == figure.value
                return figure.inputs[0] if is_one_line else figure
        raise errors[-1] if definition.yearly else errors[0]

    def _margin_is_from_pretax_income(self) -> bool:
        margin = self.of("margin").assumption
        return bool(margin and any(f.metric == "pretax_income" for f in margin.figure.inputs))

    def _count_found(self, period: Period) -> int:
        found = 0
        for name in _OF_ONE_PERIOD:
            with suppress(Unavailable):
                found += bool(self._history(DEFINITIONS[name], period))
        return found

    def _risk_free_rate(self) -> Figure:
        if self.currency != "USD":
            reports = f"it reports in {self.currency}"
            raise _NoStandIn(f"the Treasury's yield is for dollars, and {reports}")
        return self._market.quotes.ten_year_yield()

    def _beta(self) -> Figure:
        today = date.today()
        own, index = (
            self._market.quotes.closes(company, today - timedelta(days=BETA_DAYS), today)
            for company in (self.company, INDEX)
        )
        levels = {close.period_end: close for close in index}
        weeks = {c.period_end.isocalendar()[:2]: c for c in own if c.period_end in levels}
        if len(weeks) <= BETA_WEEKS:
            raise NoData(f"fewer than {BETA_WEEKS} weeks of prices are at hand")
        series = ([levels[c.period_end] for c in weeks.values()], list(weeks.values()))
        returns = ([float(b.value / a.value) - 1 for a, b in pairwise(each)] for each in series)
        try:
            slope = statistics.linear_regression(*returns).slope
        except statistics.StatisticsError:
            raise Meaningless("the index's prices never change") from None
        least, most = map(Decimal, DEFINITIONS["beta"].within or ())
        value = min(max(exact(round((2 * slope + 1) / 3, 2)), least), most)
        formula = f"(2 * {slope:.3f} + 1) / 3, from the slope of {len(weeks) - 1} weekly returns"
        ends = (own[-1], index[-1])
        source = combined_source(ends)
        return replace(
            own[-1], metric="beta", value=value, formula=formula, inputs=ends, source=source
        )


class _NoStandIn(Meaningless):
    """Data is lacking, and the stated default would be as wrong."""
