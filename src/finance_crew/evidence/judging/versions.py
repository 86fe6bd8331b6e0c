"""The other values that a figure has had: as first filed, before a split, or at another source."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

from finance_crew.errors import FinanceCrewError, NoData
from finance_crew.finance.catalogue import METRICS, STATEMENTS
from finance_crew.finance.evaluation import evaluate
from finance_crew.finance.figures import Figure
from finance_crew.finance.formula import parse
from finance_crew.finance.periods import Period


def as_filed(figure: Figure) -> list[Figure]:
    """What earlier filings said, or what the same formula made of what they said."""
    return [*_restated(figure), *_before_splits(figure)]


def pairs_as_filed(now: Figure, then: Figure) -> list[tuple[Figure, Figure]]:
    """Earlier versions of two figures. One from before a split never meets one from after it."""
    pairs = [
        *product([*_restated(now), now], [*_restated(then), then]),
        *product(_before_splits(now), _before_splits(then)),
    ]
    return [pair for pair in pairs if pair != (now, then)]


def _restated(figure: Figure) -> list[Figure]:
    first = _recomputed(figure)
    return list(figure.superseded) or [first] * (first.value != figure.value)


def _before_splits(figure: Figure) -> list[Figure]:
    versions = (version for version in (*figure.superseded, figure) if len(version.inputs) == 1)
    return [v.inputs[0] for v in versions if any("split" in note for note in v.notes)]


def _recomputed(figure: Figure) -> Figure:
    if figure.superseded:
        return figure.superseded[0]
    metric, period = METRICS.get(figure.metric), Period.parse(figure.period)
    restated = any(part.superseded for part in figure.lineage())
    if restated and period and metric and metric.formula and metric.section not in STATEMENTS:
        with suppress(FinanceCrewError):
            value = evaluate(parse(metric.formula), _FirstFiled(figure), period)
            return replace(figure, value=value.amount, inputs=value.inputs)
    return figure


class _FirstFiled:
    """The `Scope` of one figure's inputs."""

    def __init__(self, figure: Figure) -> None:
        self._inputs = {(part.metric, part.period): part for part in figure.inputs}

    def figure(self, name: str, period: Period) -> Figure:
        if not (part := self._inputs.get((name, str(period)))):
            raise NoData(f"{name} is not an input")
        return _recomputed(part)

    def exchange_rate(self, base: str, quote: str) -> Figure:
        raise NoData("no past exchange rate is held")
