"""The functions that `finance_crew` exports. Each runs the code of the command of its name."""

from collections.abc import Iterable
from datetime import date

import msgspec

from finance_crew._api import arguments
from finance_crew._api.results import AskResult, CheckResult, MetricsResult, ScreenResult, from_json
from finance_crew.errors import UsageError
from finance_crew.market.lookup import look_up_metrics
from finance_crew.market.market import Market
from finance_crew.settings import Settings


def ask(
    question: str,
    *,
    model: str | None = None,
    thread: str | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    max_seconds: float | None = None,
    as_of: date | str | None = None,
    offline: bool = False,
) -> AskResult:
    """Have the crew research a question. It never pauses for review.

    `model` is any CrewAI model or "builtin". Questions with the same `thread` follow on from
    each other. The limits win over those of crew.yaml, and `max_cost` is in dollars.
    """
    from finance_crew.research import research
    from finance_crew.runs.budget import Budget

    arguments.require(str, question=question)
    arguments.require(str | None, model=model, thread=thread)
    arguments.require(int | None, max_calls=max_calls, max_tokens=max_tokens)
    arguments.require(int | float | None, max_cost=max_cost, max_seconds=max_seconds)
    settings, day = Settings.load(offline=offline), arguments.day(as_of)
    budget = Budget(max_calls, max_tokens, max_cost, max_seconds)
    run = research(
        question, settings, model=model, as_of=day, review=False, thread=thread, budget=budget
    )
    return from_json(AskResult, run.to_json())


def metrics(
    companies: str | Iterable[str],
    metrics: str | Iterable[str],
    *,
    period: str | None = None,
    years: int | None = None,
    as_of: date | str | None = None,
    offline: bool = False,
) -> MetricsResult:
    """Look up metrics or formulas for companies, given by name, ticker or CIK.

    `period` is "FY2024", "2024Q3", "TTM", "quarter" or "FY2020-FY2024", and by default the latest
    fiscal year. `years` is how many years to give, up to that period.
    """
    arguments.require(str | None, period=period)
    arguments.require_counts(years=years)
    who, what = arguments.texts("companies", companies), arguments.texts("metrics", metrics)
    found = look_up_metrics(_market(as_of, offline), who, what, period, years)
    return from_json(MetricsResult, found.to_json())


def screen(
    name: str | None = None,
    *,
    where: str | Iterable[str] | None = None,
    sector: str | Iterable[str] | None = None,
    industry: str | Iterable[str] | None = None,
    exchange: str | Iterable[str] | None = None,
    watchlist: str | Iterable[str] | None = None,
    columns: str | Iterable[str] | None = None,
    sort: str | None = None,
    limit: int | None = None,
    max_calls: int | None = None,
    as_of: date | str | None = None,
    offline: bool = False,
) -> ScreenResult:
    """Find the companies that meet a condition, such as `where="net_margin > 20%"`.

    `name` is a screen in screens.yaml, whose keys the other arguments replace. The run joins the
    screen's history. It calls no model and sends no notification.
    """
    from finance_crew.screens.choice import choose_screen
    from finance_crew.screens.routine import Routine

    arguments.require(str | None, name=name, sort=sort)
    arguments.require_counts(limit=limit, max_calls=max_calls)
    if not name and where is None:
        raise UsageError('Name a screen in screens.yaml, or give where="net_margin > 20%".')
    lists = {"where": where, "sector": sector, "industry": industry, "exchange": exchange}
    lists |= {"watchlist": watchlist, "columns": columns}
    given: dict[str, object] = {"sort": sort, "limit": limit, "max_calls": max_calls}
    given |= {key: arguments.texts(key, value) for key, value in lists.items() if value is not None}
    settings, day = Settings.load(offline=offline), arguments.day(as_of)
    routine = Routine(settings, name, scheduled=False, notify=False)
    outcome = routine.run(choose_screen(settings.config, name, given), day, lambda progress: None)
    return from_json(ScreenResult, msgspec.json.decode(outcome.to_json()))


def check(text: str, *, as_of: date | str | None = None, offline: bool = False) -> CheckResult:
    """Fact-check the figures in plain text or Markdown against the filings."""
    from finance_crew.evidence.factcheck import FactCheck

    arguments.require(str, text=text)
    return from_json(CheckResult, FactCheck.of(text, _market(as_of, offline)).to_json())


def _market(as_of: date | str | None, offline: bool) -> Market:
    day = arguments.day(as_of)
    return Market(Settings.load(offline=offline), day)
