"""What a share would be worth at other multiples: the peers', its own past ones, or a given one."""

import statistics
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from finance_crew.errors import Meaningless, NoData, Unavailable
from finance_crew.finance.catalogue import label
from finance_crew.finance.figures import Figure, Gap, combined_source
from finance_crew.finance.periods import Period
from finance_crew.market.company_index import Company
from finance_crew.market.facts import SLACK
from finance_crew.market.financials import Financials
from finance_crew.market.market import Market
from finance_crew.valuation.defaults import Defaults
from finance_crew.valuation.methods import Line
from finance_crew.valuation.sheet import VALUATION_PERIOD, Sheet

_OF_THE_FIRM = "positive(multiple * positive({}) - debt + cash) / shares"
#: Each multiple with the company's metric that it is applied to, and the value of a share at it.
MULTIPLES = {
    "price_to_earnings": ("eps_diluted", "multiple * positive({})"),
    "price_to_sales": ("revenue", "multiple * positive({}) / shares"),
    "price_to_book": ("equity", "multiple * positive({}) / shares"),
    "price_to_free_cash_flow": ("free_cash_flow", "multiple * positive({}) / shares"),
    "price_to_ffo": ("funds_from_operations", "multiple * positive({}) / shares"),
    "ev_to_ebitda": ("ebitda", _OF_THE_FIRM),
    "ev_to_sales": ("revenue", _OF_THE_FIRM),
}
#: Those that are compared, by the kind of business.
COMPARED = {
    "financial": ("price_to_earnings", "price_to_book"),
    "reit": ("price_to_ffo", "ev_to_ebitda"),
    "utility": ("price_to_earnings", "price_to_book", "ev_to_ebitda"),
    "other": ("price_to_earnings", "ev_to_ebitda", "ev_to_sales"),
}
FORWARD = {
    "eps_estimate": ("forward_price_to_earnings", "forward P/E", "price / positive(eps_estimate)"),
    "revenue_estimate": (
        "forward_price_to_sales",
        "forward price to sales",
        "price * shares / positive(revenue_estimate)",
    ),
}
QUARTILES = ("lower quartile", "median", "upper quartile")
#: Quartiles of fewer than this say nothing.
FEWEST = 3
MAX_PEERS, PAST_YEARS = 8, 5


@dataclass(frozen=True, slots=True)
class Range:
    """What one approach says that a share is worth."""

    label: str
    low: Figure
    middle: Figure
    high: Figure
    #: The multiples that gave the three values, if any did.
    multiples: Sequence[Figure] = ()


def value_at(sheet: Sheet, name: str, multiple: Figure) -> Figure:
    """The value of a share at a multiple. Raises `Unavailable`."""
    base, formula = MULTIPLES[name]
    defaults = sheet.defaults
    try:
        own = defaults.financials.figure(base, defaults.period)
    except NoData as error:
        raise NoData(f"needs {label(base)}: {error}") from None
    line = Line(f"Value per share at the {multiple.label}", "per_share")
    formula = formula.format(base).replace("multiple", multiple.metric)
    figures = {multiple.metric: multiple, base: own}
    value = sheet.derive(f"value_at_{multiple.metric}", line, formula, figures)
    return replace(value, is_projected=True)


class Comparables:
    """The multiples of a company's peers and of its own past, looked up once."""

    def __init__(self, market: Market, defaults: Defaults, peers: Sequence[str]) -> None:
        self._market = market
        self._defaults = defaults
        self.named_peers = list(dict.fromkeys(map(market.companies.resolve, peers)))
        self.companies: list[Company] = []
        self.notes: list[str] = []
        self._gaps: list[Gap] = []

    def ranges(self, sheet: Sheet) -> tuple[list[Range], list[Gap]]:
        ranges, gaps = [], []
        for (whose, name), multiples in self._quartiles.items():
            try:
                low, middle, high = (value_at(sheet, name, multiple) for multiple in multiples)
            except Unavailable as error:
                gaps.append(self._gap(f"value at {whose} {label(name)}", error))
            else:
                title = f"{whose.capitalize()} {label(name)}"
                ranges.append(Range(title, low, middle, high, multiples))
        return ranges, self._gaps + gaps

    def forward(self, sheet: Sheet, price: Figure) -> list[Figure]:
        """The price over analysts' estimates for the next two fiscal years."""
        found = []
        # For a depositary receipt, an estimate of EPS may be for the receipt or for a share.
        for estimate in self._estimates if price.metric == "price" else ():
            metric, name, formula = FORWARD[estimate.metric]
            with suppress(Unavailable):
                figures = {"price": price, estimate.metric: estimate}
                multiple = sheet.derive(metric, Line(name, "ratio"), formula, figures)
                year = f"Year to {estimate.period}"
                found.append(replace(multiple, period=year, is_projected=True))
        return found

    @cached_property
    def _estimates(self) -> list[Figure]:
        try:
            estimates = self._market.estimates(self._defaults.company, self._defaults.currency)
        except Unavailable:
            return []
        ahead = [(f, (f.period_end - self._defaults.day).days) for f in estimates]
        return [figure for figure, days in ahead if SLACK < days <= 2 * 366 + SLACK]

    @cached_property
    def _quartiles(self) -> dict[tuple[str, str], list[Figure]]:
        groups: dict[str, list[tuple[Financials, Period]]] = {}
        for peer in map(self._market.financials, self._peers()):
            with suppress(Unavailable):
                groups.setdefault("peers'", []).append((peer, peer.latest_period()))
        with suppress(Unavailable):
            # The latest year is left out, since its multiple is at today's price.
            years = (self._defaults.year.years_back(n + 1) for n in range(PAST_YEARS))
            groups["its past"] = [(self._defaults.financials, year) for year in years]
        found = {}
        for whose, members in groups.items():
            for name in COMPARED[self._defaults.business]:
                multiples, why = [], ""
                for member, period in members:
                    try:
                        multiples.append(member.figure(name, period))
                    except Unavailable as error:
                        why = f" ({str(error).rstrip('.')})"
                if len(multiples := [m for m in multiples if m.value > 0]) >= FEWEST:
                    found[whose, name] = self._quartiles_of(whose, name, multiples)
                else:
                    lack = Meaningless(f"fewer than {FEWEST} multiples are at hand{why}")
                    self._gaps.append(self._gap(f"value at {whose} {label(name)}", lack))
        return found

    def _peers(self) -> list[Company]:
        if self.named_peers:
            self.companies, how = self.named_peers, "as named"
        else:
            try:
                peers, how = self._market.peers(self._defaults.company)
            except Unavailable as error:
                self._gaps.append(self._gap("peers", error))
                return []
            self.companies = peers[:MAX_PEERS]
        self.notes.append(f"The peers are {', '.join(p.id for p in self.companies)}: {how}.")
        return self.companies

    def _quartiles_of(self, whose: str, name: str, multiples: Sequence[Figure]) -> list[Figure]:
        inputs = tuple(sorted(multiples, key=lambda multiple: multiple.value))
        values = statistics.quantiles([m.value for m in inputs], method="inclusive")
        group = "peer" if whose == "peers'" else "past"
        day, source = self._defaults.day, combined_source(inputs)
        quartiles = []
        for number, (which, value) in enumerate(zip(QUARTILES, values, strict=True), start=1):
            below, quarters = divmod((len(inputs) - 1) * number, 4)
            metric = f"{group}_{which.replace(' ', '_')}_{name}"
            figure = Figure(
                self._defaults.company.id, metric, VALUATION_PERIOD, day, value, "ratio", source
            )
            quartiles.append(
                replace(
                    figure,
                    label=f"{which} of {whose} {label(name)}",
                    formula=f"the {which} of {len(inputs)} multiples",
                    inputs=inputs,
                    steps=f"#{below} #{below + 1} #{below} - {quarters / 4} * +",
                )
            )
        return quartiles

    def _gap(self, what: str, error: Unavailable) -> Gap:
        return replace(Gap.of(error, self._defaults.company.id, what), incidental=True)
