"""What a figure measures, in one form for `revenue_growth`, `growth(revenue)` and "sales rose"."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from finance_crew.errors import UsageError
from finance_crew.finance.catalogue import METRICS, label
from finance_crew.finance.figures import Figure
from finance_crew.finance.formula import Call, parse

#: FMP's figures that are a catalogue metric under another name.
_ALIASES = {"eps_actual": "eps_diluted", "revenue_actual": "revenue"}
ESTIMATES = {"eps_estimate": "eps_diluted", "revenue_estimate": "revenue"}
MOVEMENTS = ("growth", "change", "cagr")


@dataclass(frozen=True, slots=True)
class Measure:
    """A metric, or its growth, change, CAGR, mean or sum over `span` periods."""

    metric: str
    function: str | None = None
    span: int | None = None

    @property
    def formula(self) -> str:
        span = f", {self.span}" if self.span and self.span > 1 else ""
        return f"{self.function}({self.metric}{span})" if self.function else self.metric

    @property
    def unit(self) -> str | None:
        """As the catalogue names units, where it is known."""
        if self.function in ("growth", "cagr") or self.metric in ("margin", "revenue_share"):
            return "percent"
        return METRICS[self.metric].unit if self.metric in METRICS else None

    def __str__(self) -> str:
        span = f"{self.span}-year " if self.span and self.span > 1 else ""
        return " ".join(filter(None, (span + label(self.metric), self.function)))


@lru_cache(maxsize=4096)
def measure_of(metric: str) -> Measure:
    """The measure of a figure's `metric`."""
    if metric in ("day_change", "price_change"):
        return Measure("price", "growth")
    entry = METRICS.get(metric)
    text = entry.formula if entry and entry.section == "growth" and entry.formula else metric
    if re.match(r"(growth|change|cagr|mean|sum)\(", text) and (call := _call(text)):
        return Measure(_canonical(str(call.arguments[0])), call.function, call.periods)
    return Measure(_canonical(text))


def is_calculation(figure: Figure) -> bool:
    """Whether it is a formula that has no name in words, such as the calculator makes."""
    return not figure.metric.isidentifier() and label(figure.metric) == figure.metric


def _call(text: str) -> Call | None:
    try:
        node = parse(text)
    except UsageError:
        return None
    return node if isinstance(node, Call) and text.startswith(node.function) else None


def _canonical(formula: str) -> str:
    bare = _bare(formula)
    return _ALIASES.get(bare) or ESTIMATES.get(bare) or _by_formula().get(bare, bare)


def _bare(formula: str) -> str:
    return re.sub(r"positive\((\w+)\)", r"\1", formula).removesuffix(" * 100%")


@cache
def _by_formula() -> dict[str, str]:
    return {_bare(m.formula): m.name for m in METRICS.values() if m.formula and "/" in m.formula}
