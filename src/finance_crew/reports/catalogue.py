"""The metric catalogue as a reference table."""

from itertools import groupby

from finance_crew.finance.catalogue import METRICS, Metric
from finance_crew.finance.formula import parse

TITLES = {
    "income": "Income statement",
    "balance": "Balance sheet",
    "cash_flow": "Cash flow statement",
}


def catalogue_markdown() -> str:
    """What `metrics --list` prints, and docs/metrics.md holds."""
    blocks = []
    for section, metrics in groupby(METRICS.values(), key=lambda metric: metric.section):
        title = TITLES.get(section) or section.replace("_", " ").capitalize()
        header = ["| Name | Also called | Unit | Definition |", "|---|---|---|---|"]
        blocks.append("\n".join([f"### {title}", "", *header, *map(_row, metrics)]))
    return "\n\n".join(blocks)


def _row(metric: Metric) -> str:
    reported = metric.sec or metric.fmp or not metric.formula
    ways = ["as reported"] if reported else []
    ways += [f"`{parse(metric.formula)}`"] if metric.formula else []
    definition = ", else ".join(ways) + "; not for banks or insurers" * metric.not_for_financials
    called = ", ".join(metric.spellings[1:])
    return f"| `{metric.name}` | {called} | {metric.unit.replace('_', ' ')} | {definition} |"
