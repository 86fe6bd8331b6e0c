"""Metrics as people and models ask for them: from the catalogue, or a company's own lines."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.finance.captions import Caption, split_caption
from finance_crew.finance.catalogue import METRICS, label, read_metric, with_catalogue_names
from finance_crew.finance.evaluation import evaluate
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.finance.formula import Call, Name, Node, names, parse
from finance_crew.finance.periods import Period, Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.financials import Financials
from finance_crew.market.market import Market

if TYPE_CHECKING:  # It loads lxml, which the catalogue's metrics do not need.
    from finance_crew.market.own_lines import OwnLines

#: How many of a company's lines are offered in place of an unknown name.
MAX_OFFERED = 3


@dataclass(frozen=True, slots=True)
class MetricRequest:
    """One name or formula that was asked for."""

    #: As `read_metric` returns it or, if that refused it, as it was written.
    metric: str
    caption: Caption
    #: Why the catalogue cannot answer it. A company's own lines still may.
    refusal: str | None = None

    @classmethod
    def read(cls, text: str) -> "MetricRequest":
        caption = Caption()
        try:
            text, caption = split_caption(text)
            return cls(read_metric(text), caption)
        except UsageError as error:
            return cls(text.strip(), caption, str(error))


class MetricRequests:
    """The metrics of one call. A name that is not known is a gap, and the others go on."""

    def __init__(self, market: Market, texts: Sequence[str]) -> None:
        self._market = market
        self.requests = list(dict.fromkeys(map(MetricRequest.read, texts)))
        self._knows_one = not all(request.refusal for request in self.requests)

    def results(
        self,
        financials: Financials,
        timeframe: Timeframe,
        only: Sequence[MetricRequest] | None = None,
    ) -> list[Result]:
        """A figure or a gap for each metric in each period."""
        results: list[Result] = []
        for request in self.requests if only is None else only:
            found = (
                self._from_own_lines(request, financials, timeframe)
                if request.refusal
                else financials.results(request.metric, timeframe)
            )
            results += map(request.caption.applied, found)
        return results

    def for_segment(self, company: Company, segment: str, timeframe: Timeframe) -> list[Result]:
        """The same for one product, region or segment, of the catalogue's metrics alone."""
        captions = {r.metric: r.caption for r in self.requests if not r.refusal}
        found = self._market.segment(company, segment, [*captions], timeframe) if captions else []
        results = [captions.get(result.metric or "", Caption()).applied(result) for result in found]
        return results + [
            Gap(company.id, request.metric, None, request.refusal, "unknown")
            for request in self.requests
            if request.refusal
        ]

    def require_one_known(self) -> None:
        """Raises `UsageError` if no name was known to the catalogue or to any company so far."""
        if not self._knows_one:
            raise UsageError(self.requests[0].refusal)

    def _from_own_lines(
        self, request: MetricRequest, financials: Financials, timeframe: Timeframe
    ) -> Iterator[Result]:
        company, lines = financials.company.id, self._market.own_lines(financials.company)
        try:
            last = timeframe.last or lines.latest(timeframe.kind)
            if not (formula := _with_own_names(request.metric, lines, last)):
                reason = f"{request.refusal}{_offered(request.metric, lines, last)}"
        except Unavailable as error:
            formula, reason = None, f"{request.refusal} Its own lines were not searched: {error}"
        if not formula:
            yield Gap(company, request.metric, None, reason, "unknown")
            return
        self._knows_one = True
        for period in timeframe.ending(last):
            try:
                yield _Inputs(financials, lines).result(formula, period)
            except Unavailable as error:
                yield Gap.of(error, company, str(formula), str(period))


def _with_own_names(text: str, lines: "OwnLines", period: Period) -> Node | None:
    """A line's name or label, or a formula over lines and metrics. None if it is neither."""
    if name := lines.name(text, period):
        return Name(name)
    with suppress(UsageError):
        formula = with_catalogue_names(parse(text))
        own = {name: lines.name(name, period) for name in names(formula) if name not in METRICS}
        if own and all(own.values()):
            return _renamed(formula, own)
    return None


def _renamed(node: Node, own: dict[str, str | None]) -> Node:
    if isinstance(node, Call):
        return Call(node.function, tuple(_renamed(part, own) for part in node.arguments))
    return Name(own.get(node.name) or node.name) if isinstance(node, Name) else node


def _offered(text: str, lines: "OwnLines", period: Period) -> str:
    """The company's lines that have the words of an unknown name."""
    from finance_crew.market.finding import CATALOGUE, search

    found = []
    with suppress(UsageError):
        found = [m.name for m in search(text, lines.all(period)) if m.where != CATALOGUE]
    return f" Its filing has {', '.join(found[:MAX_OFFERED])}." if found else ""


class _Inputs:
    """The scope of a formula over a company's own lines and the catalogue's metrics."""

    def __init__(self, financials: Financials, lines: "OwnLines") -> None:
        self._financials = financials
        self._lines = lines
        self.exchange_rate = financials.exchange_rate

    def result(self, formula: Node, period: Period) -> Figure:
        if isinstance(formula, Name):
            return self._lines.figure(formula.name, period)
        value = evaluate(formula, self, period)
        figure = value.as_figure(self._financials.company.id, str(formula), str(period), formula)
        ends = [part.period_end for part in value.inputs if part.period == str(period)]
        return replace(figure, period_end=max(ends, default=figure.period_end))

    def figure(self, name: str, period: Period) -> Figure:
        try:
            return (self._financials if name in METRICS else self._lines).figure(name, period)
        except NoData as error:
            raise NoData(f"needs {label(name)} for {period}: {error}") from None
