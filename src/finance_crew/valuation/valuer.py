"""From a company and some overrides to a `Valuation`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from finance_crew.errors import Meaningless, Unavailable
from finance_crew.finance.display import capitalized
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.valuation.assumptions import BASE, Overrides
from finance_crew.valuation.defaults import Defaults
from finance_crew.valuation.methods import CASH_FLOW, EXCESS_RETURNS, Line, Method
from finance_crew.valuation.multiples import MULTIPLES, Comparables, Range, value_at
from finance_crew.valuation.notes import notes_on, warnings_on
from finance_crew.valuation.price import price_of_a_share
from finance_crew.valuation.result import Case, Valuation
from finance_crew.valuation.sheet import Sheet
from finance_crew.valuation.what_if import Sensitivity, implied, sensitivity


class Valuer:
    """Values one company. It keeps what it looks up, so valuing again takes no request."""

    def __init__(self, market: Market, company: Company, peers: Sequence[str] = ()) -> None:
        self._market = market
        self._company = company
        self._defaults = Defaults(market, company)
        self._comparables = Comparables(market, self._defaults, peers)

    def value(
        self, overrides: Overrides | None = None, cases: Mapping[str, Overrides] | None = None
    ) -> Valuation:
        """The price is an override like any other. A case changes `overrides` further.

        Raises `UsageError` if an amount was evidently typed without its scale.
        """
        overrides, cases = overrides or {}, cases or {}
        method = self._method({*overrides, *chain(*cases.values())})
        sheet = Sheet(method, self._defaults, overrides).project()
        priced = price_of_a_share(sheet, overrides, self._quote)
        price = priced if isinstance(priced, Figure) else None
        drivers = method.drivers if sheet.is_projected else ()
        solved = [implied(sheet, name, price) for name in drivers] if price else []
        at_multiples = list(self._at_multiples(sheet, overrides))
        table = sensitivity(sheet) if sheet.value else None
        tried, case_gaps = self._cases(sheet, overrides, cases)
        ranges, range_gaps = self._compared_ranges(sheet)
        results = [priced, *solved, *at_multiples]
        gaps = [*sheet.gaps, *(r for r in results if isinstance(r, Gap)), *case_gaps, *range_gaps]
        gaps += [*self._unused(sheet, overrides), *self._market.failures()]
        values = [result for result in at_multiples if isinstance(result, Figure)]
        warnings = [*warnings_on(sheet, values, price)]
        notes = [*warnings, *notes_on(sheet, self._market.as_of), *self._comparables.notes]
        return Valuation(
            company=self._company,
            sheet=sheet,
            price=price,
            upside=_upside(sheet, price),
            implied=[result for result in solved if isinstance(result, Figure)],
            sensitivity=table,
            at_multiples=values,
            ranges=[*self._own_ranges(sheet, table, tried), *ranges],
            forward=self._comparables.forward(sheet, price) if price else (),
            cases=tried,
            gaps=list(dict.fromkeys(gaps)),
            warnings=warnings,
            notes=[*notes, *self._market.notices()],
            peers=self._comparables.companies,
            as_of=self._market.as_of,
        )

    def at_multiples(self, overrides: Overrides) -> Valuation:
        """The value at each multiple among the overrides, with no projection."""
        sheet = Sheet(self._method(set()), self._defaults, overrides)
        results = [*self._at_multiples(sheet, overrides)]
        values = [result for result in results if isinstance(result, Figure)]
        warnings = [*warnings_on(sheet, values)]
        return Valuation(
            company=self._company,
            sheet=sheet,
            at_multiples=values,
            warnings=warnings,
            notes=warnings,
            gaps=[*sheet.gaps, *(result for result in results if isinstance(result, Gap))],
        )

    def _method(self, overridden: set[str]) -> Method:
        """A utility is valued like a bank, unless something is set that only a DCF takes."""
        if self._defaults.business == "utility":
            only_in_dcf = {*CASH_FLOW.uses({})} - {*EXCESS_RETURNS.uses({})}
            return CASH_FLOW if overridden & only_in_dcf else EXCESS_RETURNS
        return EXCESS_RETURNS if self._defaults.business == "financial" else CASH_FLOW

    @cached_property
    def _quote(self) -> Figure | Unavailable:
        try:
            return self._market.quotes.live(self._company, "price")
        except Unavailable as error:
            return error

    def _at_multiples(self, sheet: Sheet, overrides: Overrides) -> Iterator[Result]:
        for name in filter(overrides.__contains__, MULTIPLES):
            multiple = sheet.cell(name)
            try:
                if name.startswith("ev_") and self._defaults.business == "financial":
                    raise Meaningless("not meaningful for a bank or an insurer")
                yield value_at(sheet, name, multiple)
            except Unavailable as error:
                yield Gap.of(error, self._company.id, f"value_at_{name}")

    def _cases(
        self, base: Sheet, overrides: Overrides, cases: Mapping[str, Overrides]
    ) -> tuple[list[Case], list[Gap]]:
        """Each case beside the base one, the lowest value first."""
        tried, gaps = [Case(BASE, (), base.value)] * bool(cases), []
        for name, own in cases.items():
            sheet = Sheet(base.method, self._defaults, {**overrides, **own}).project()
            changed = [sheet.cells[each] for each in own if each in sheet.cells]
            label = f"value per share, {name} case"
            value = sheet.value and sheet.what_if(label, sheet.value.value, *changed)
            tried.append(Case(name, changed, value))
            gaps += [
                replace(gap, reason=f"in the {name} case, {gap.reason}")
                for gap in [*sheet.gaps, *self._unused(sheet, own)]
                if gap not in base.gaps
            ]
        return sorted(tried, key=lambda case: case.value.value if case.value else 0), gaps

    def _compared_ranges(self, sheet: Sheet) -> tuple[list[Range], list[Gap]]:
        if isinstance(self._quote, Figure):
            return self._comparables.ranges(sheet) if "shares" in sheet.cells else ([], [])
        reason = f"they are not compared, as their multiples need prices: {self._quote}"
        gap = Gap(self._company.id, "peers", None, reason, self._quote.kind)
        return [], [gap] if self._comparables.named_peers else []

    def _own_ranges(
        self, sheet: Sheet, table: Sensitivity | None, cases: Sequence[Case]
    ) -> Iterator[Range]:
        near = [value for row in table.values[1:-1] for value in row[1:-1]] if table else []
        spreads = {
            f"{capitalized(sheet.method.title)}, rate ±1 point and growth ±0.5": near,
            "Cases": [case.value for case in cases],
        }
        for label, values in spreads.items():
            ordered = sorted(filter(None, values), key=lambda figure: figure.value)
            if sheet.value and len(ordered) > 1:
                yield Range(label, ordered[0], sheet.value, ordered[-1])

    def _unused(self, sheet: Sheet, overrides: Overrides) -> Iterator[Gap]:
        """What was set and changes nothing, which whoever set it would not expect."""
        for name in overrides:
            if name in sheet.assumptions:
                continue
            if name in sheet.method.uses({}):
                why = "what follows from it is set too"
            elif name in (*CASH_FLOW.uses({}), *EXCESS_RETURNS.uses({})):
                takes = ", ".join([sheet.method.rate, *sheet.method.drivers])
                why = f"it is valued by {sheet.method.title}, which takes {takes} and others"
            else:
                why = "it applies only to the base case, or needs a price"
            yield Gap(self._company.id, None, None, f"{name} was not used: {why}", "meaningless")


def _upside(sheet: Sheet, price: Figure | None) -> Figure | None:
    if not (price and sheet.value):
        return None
    line = Line("upside or downside", "percent")
    return sheet.derive("upside", line, "value_per_share / price - 1", {"price": price})
