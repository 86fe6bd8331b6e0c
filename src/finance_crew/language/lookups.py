"""The figures that answer a question: its values over time, and what sums them up."""

import re
from dataclasses import dataclass, replace

from finance_crew.finance.catalogue import METRICS, read_metric
from finance_crew.finance.formula import MAX_YEARS
from finance_crew.finance.periods import Timeframe
from finance_crew.language.timeframes import TREND
from finance_crew.language.topics import words

#: The first that a question has is the one it asks for.
OPERATIONS = {
    "cagr": words(r"cagr|compound\w*( annual)?( growth)?|annuali[sz]ed growth"),
    "mean": words(r"average|avg|mean(?= \0)"),
    "sum": words(r"cumulative\w*|combined|in total|sum|altogether"),
    "change": words(
        r"chang\w+|grow\w*|grew|(in|de)creas\w+|declin\w+|improv\w+|worsen\w*|ris(e|en|ing)|rose",
        r"fall\w*|fell|drop\w*|shr[aiu]nk\w*|expand\w*|climb\w*|jump\w*|move[ds]?",
        r"yoy|year[ -]o(ver|n)[ -]year|(go|went|gone) (up|down)",
    ),
}


@dataclass(frozen=True)
class Lookup:
    metrics: list[str]
    timeframe: Timeframe
    #: Whether a missing one makes the answer partial.
    required: bool = True


def read_operation(text: str) -> str | None:
    return next((name for name, pattern in OPERATIONS.items() if pattern.search(text)), None)


def lookups(
    metrics: list[str], timeframe: Timeframe, operation: str | None, required: bool
) -> list[Lookup]:
    """The summary at the timeframe's end, if one is asked for, then the values behind it."""
    if not metrics:
        return []
    if operation == "cagr":
        metrics = [re.sub(r"^(revenue|net_income)_growth$", r"\1", metric) for metric in metrics]
    if timeframe.count == 1 and operation in ("cagr", "mean") and not timeframe.last:
        timeframe = replace(timeframe, count=TREND[timeframe.kind] + (operation == "cagr"))
    if timeframe.count == 1 and operation == "mean":
        balances = [m for m in metrics if m in METRICS and METRICS[m].section == "balance"]
        averages = [f"avg({metric})" for metric in balances]
        return [Lookup(averages + metrics, timeframe, required)]
    behind, steps = _behind(timeframe, operation)
    series = [Lookup(metrics, own, required) for own in behind]
    formulas = [f for metric in metrics if steps for f in _summaries(metric, operation, steps)]
    # A change can be meaningless, as growth from a loss is, while the values still answer.
    needed = required and operation != "change"
    summary = Lookup([read_metric(f) for f in formulas], replace(timeframe, count=1), needed)
    return [summary, *series] if formulas else series


def _behind(timeframe: Timeframe, operation: str | None) -> tuple[list[Timeframe], int]:
    """The periods to show, and how far back the summary reaches."""
    steps, quarterly = timeframe.count - 1, timeframe.kind == "quarter"
    if operation == "change" and not steps:
        if quarterly and timeframe.last:
            return [replace(timeframe, last=timeframe.last.years_back(1)), timeframe], 1
        return [replace(timeframe, count=5 if quarterly else 2)], 1
    if operation in ("change", "cagr") and quarterly:
        # Changes are from the same quarter of another year, so that seasons cancel out.
        steps = 0 if steps % 4 else steps // 4
    return [timeframe], steps if steps < MAX_YEARS else 0


def _summaries(metric: str, operation: str | None, steps: int) -> list[str]:
    is_amount = metric in METRICS and METRICS[metric].unit in ("money", "per_share", "shares")
    years = f", {steps}" * (steps > 1)
    if operation == "change" and "growth" not in metric:
        return [f"growth({metric}{years})"] * is_amount + [f"change({metric}{years})"]
    if operation == "cagr":
        return [f"cagr({metric}, {steps})"]
    if operation == "mean" or (operation == "sum" and is_amount):
        return [f"{operation}({metric}, {steps + 1})"]
    return []
