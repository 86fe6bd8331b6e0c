"""The median and the quartiles of one metric across companies, as figures with their formulas."""

from collections.abc import Sequence
from decimal import Decimal
from statistics import quantiles

from finance_crew.finance.figures import Figure, combined_source

MEDIAN = "Median"
#: Each stands where a figure has its company. With it, its function and the fewest values it takes.
STATISTICS = {
    "Upper quartile": ("upper_quartile", 4),
    MEDIAN: ("median", 2),
    "Lower quartile": ("lower_quartile", 4),
}
#: In order of size.
FUNCTIONS = ("lower_quartile", "median", "upper_quartile")


def quartile(function: str, values: Sequence[Decimal]) -> Decimal:
    """Interpolated between the values, as a spreadsheet's QUARTILE is."""
    return quantiles(values, n=4, method="inclusive")[FUNCTIONS.index(function)]


def statistic(name: str, figures: Sequence[Figure], period: str) -> Figure | None:
    """One of `STATISTICS`, or None if the figures are too few or are in different units."""
    function, fewest = STATISTICS[name]
    if len(figures) < fewest or len({figure.unit for figure in figures}) > 1:
        return None
    inputs = " ".join(f"#{number}" for number in range(len(figures)))
    return Figure(
        company=name,
        metric=figures[0].metric,
        period=period,
        period_end=max(figure.period_end for figure in figures),
        value=quartile(function, [figure.value for figure in figures]),
        unit=figures[0].unit,
        source=combined_source(figures),
        formula=f"{function}({', '.join(figure.company for figure in figures)})",
        inputs=tuple(figures),
        in_points=figures[0].in_points,
        steps=f"{inputs} {function}:{len(figures)}",
    )


def is_statistic(figure: Figure) -> bool:
    return figure.company in STATISTICS
