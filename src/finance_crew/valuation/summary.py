"""A valuation in brief: the figures that a run keeps, and the sentences that state them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from finance_crew.finance.figures import Figure, Source
from finance_crew.valuation.assumptions import DEFINITIONS
from finance_crew.valuation.methods import CASH_FLOW, EXCESS_RETURNS, VALUE
from finance_crew.valuation.multiples import MULTIPLES
from finance_crew.valuation.sheet import VALUATION_PERIOD

_PRESENT_VALUES = ("present_value_of_years", "present_terminal_value")
#: The words around each level that a price implies.
_IMPLIED = {
    "growth": ("revenue growth of ", " a year for five years"),
    "target_margin": ("a lasting operating margin of ", ""),
    "return_on_equity": ("a return on equity of ", " for five years"),
}


def shortened(figure: Figure) -> Figure:
    """A figure without the ten years behind it, which would be thousands of nested inputs."""
    if figure.metric in _PRESENT_VALUES:
        assumed = {
            f.metric: f for f in figure.lineage() if f.assumed_by and f.metric in DEFINITIONS
        }
        inputs = tuple(map(_alone, assumed.values()))
        return replace(figure, formula="discounted from the projection", inputs=inputs, steps=None)
    if figure.kind:
        parts = (_alone(part) if part.assumed_by else shortened(part) for part in figure.inputs)
        return replace(figure, inputs=tuple(parts))
    if figure.period == VALUATION_PERIOD:  # A quartile keeps its multiples, and not their workings.
        return replace(figure, inputs=tuple(replace(part, inputs=()) for part in figure.inputs))
    return figure


def _alone(assumed: Figure) -> Figure:
    """An assumption without its working, which is shown once, where it is listed."""
    return replace(assumed, inputs=(), formula=None, source=Source(assumed.source.name, ""))


def conclusions(name: str, figures: Iterable[Figure]) -> Iterator[Sequence[str | Figure]]:
    """What one company's figures conclude, as sentences of words and figures."""
    found = {figure.metric: figure for figure in figures}
    for metric in MULTIPLES:
        if (worth := found.get(f"value_at_{metric}")) and (multiple := found.get(metric)):
            opening = f"At an {multiple.label} of "
            yield opening, multiple, f", a share of {name} would be worth ", worth, "."
    price = found.get("price_per_share") or found.get("price")
    if value := found.get(VALUE):
        is_firm = any(part.metric == "operating_value" for part in value.lineage())
        method = (CASH_FLOW if is_firm else EXCESS_RETURNS).title
        yield (
            f"On the assumptions below, a share of {name} would be worth ",
            value,
            f" by {method}.",
        )
        if (share := found.get("terminal_share")) and share.value > 0:
            yield "The projected terminal value makes up ", share, " of the whole."
        if price and (upside := found.get("upside")):
            yield "From the price of ", price, ", the upside would be ", upside, "."
    implied: list[str | Figure] = []
    for driver, (before, after) in _IMPLIED.items():
        if level := found.get(f"implied_{driver}"):
            implied += [", or " if implied else "All else equal, the price implies ", before]
            implied += [level, after]
    if implied:
        yield *implied, "."
