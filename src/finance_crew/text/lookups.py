"""The look-ups that give some metrics for a timeframe, with their change, average or total."""

import re
from dataclasses import dataclass, replace

from finance_crew.finance.catalogue import METRICS, is_balance, read_metric
from finance_crew.finance.formula import MAX_YEARS
from finance_crew.finance.periods import Timeframe
from finance_crew.text.timeframes import TREND

#: The operations that need a period before those that are counted.
CHANGES = ("change", "cagr")


@dataclass(frozen=True)
class Lookup:
    """Metrics or formulas to fetch for one timeframe."""

    metrics: list[str]
    timeframe: Timeframe
    #: Whether a missing one makes the answer partial.
    required: bool = True


def plan_lookups(
    metrics: list[str], timeframe: Timeframe, operation: str | None, required: bool
) -> list[Lookup]:
    """The summary at the timeframe's end, if one is asked for, then the values behind it."""
    if not metrics:
        return []
    if operation in ("cagr", "sequential"):
        metrics = list(dict.fromkeys(map(what_grows, metrics)))
    if operation == "sequential" or (operation == "yearly" and timeframe.count > 1):
        return _stepwise_lookups(metrics, timeframe, operation, required)
    operation = "change" if operation == "yearly" else operation
    if timeframe.count == 1 and operation in ("cagr", "mean") and not timeframe.last:
        timeframe = replace(timeframe, count=TREND[timeframe.kind] + (operation == "cagr"))
    if timeframe.count == 1 and operation == "mean":
        averages = [f"avg({metric})" for metric in metrics if is_balance(metric)]
        return [Lookup(averages + metrics, timeframe, required)]
    behind, steps = _series_and_steps(timeframe, operation)
    series = [Lookup(metrics, own, required) for own in behind]
    formulas = [f for metric in metrics if steps for f in _summaries(metric, operation, steps)]
    # A change can be meaningless, as growth from a loss is, while the values still answer.
    needed = required and operation not in ("change", None)
    summary = Lookup([read_metric(f) for f in formulas], replace(timeframe, count=1), needed)
    return [summary, *series] if formulas else series


def what_grows(metric: str) -> str:
    """`revenue` for `revenue_growth`. Any other metric stands for itself."""
    formula = METRICS[metric].formula if metric in METRICS else metric
    grown = re.fullmatch(r"growth\((\w+)\)", formula or "")
    return grown[1] if grown else metric


def is_amount(metric: str) -> bool:
    return metric in METRICS and METRICS[metric].unit in ("money", "per_share", "shares")


def is_flow(metric: str) -> bool:
    """Whether it builds up over a period, so that several periods have a total."""
    entry = METRICS.get(metric)
    sections = ("income", "cash_flow", "profitability", "cash_conversion")
    return bool(entry and entry.unit == "money" and entry.section in sections)


def _stepwise_lookups(
    metrics: list[str], timeframe: Timeframe, operation: str, required: bool
) -> list[Lookup]:
    amounts = list(filter(is_amount, metrics))
    rates = [read_metric(f"growth({metric})") for metric in amounts]
    if operation == "sequential":
        rates = [*(f"qoq({metric})" for metric in amounts), *rates]
    # Five quarters hold both the one before and the one a year earlier.
    series = replace(timeframe, count=5) if timeframe.count == 1 else timeframe
    return [*[Lookup(rates, timeframe, False)] * bool(rates), Lookup(metrics, series, required)]


def _series_and_steps(timeframe: Timeframe, operation: str | None) -> tuple[list[Timeframe], int]:
    """The periods to show, and how far back the summary reaches."""
    steps, quarterly = timeframe.count - 1, timeframe.kind == "quarter"
    if operation == "change" and not steps:
        if quarterly and timeframe.last:
            return [replace(timeframe, last=timeframe.last.years_back(1)), timeframe], 1
        return [replace(timeframe, count=5 if quarterly else 2)], 1
    if operation in CHANGES and quarterly:
        # Changes are from the same quarter of another year, so that seasons cancel out.
        steps = 0 if steps % 4 else steps // 4
    if not operation and steps:
        # "Over five years" has five steps, and "from 2020 to 2024" has four.
        steps = 0 if timeframe.kind != "year" else steps + (not timeframe.last)
    return [timeframe], steps if steps < MAX_YEARS else 0


def _summaries(metric: str, operation: str | None, steps: int) -> list[str]:
    years = f", {steps}" * (steps > 1)
    if operation == "change" and "growth" not in metric:
        return [f"growth({metric}{years})"] * is_amount(metric) + [f"change({metric}{years})"]
    if operation == "cagr" or (not operation and steps > 1 and what_grows(metric) != metric):
        return [f"cagr({what_grows(metric)}, {steps})"]
    if operation == "mean" or (operation == "sum" and is_flow(metric)):
        return [f"{operation}({metric}, {steps + 1})"]
    return []
