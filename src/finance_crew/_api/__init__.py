"""The functions that `finance_crew` exports. Each runs the code of the command of its name."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from types import UnionType

import msgspec

from finance_crew._api.results import (
    AskResult,
    CheckResult,
    MetricsResult,
    ScreenResult,
    ValueResult,
    from_json,
)
from finance_crew.errors import UsageError
from finance_crew.finance.periods import read_day
from finance_crew.market.lookup import look_up_metrics
from finance_crew.market.market import Market
from finance_crew.runs.budget import Budget
from finance_crew.runs.events import Event as Event
from finance_crew.runs.events import Listener, ignore
from finance_crew.settings import Settings
from finance_crew.text.arguments import read_period

# What the command line's parser does for flags, done for callers with no type checker.


def require(kind: type | UnionType, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, kind):
            wanted = getattr(kind, "__name__", kind)
            raise UsageError(f"{name} must be {wanted}, not {type(value).__name__}.")


def require_counts(**arguments: int | None) -> None:
    require(int | None, **arguments)
    for name, value in arguments.items():
        if value is not None and value < 1:
            raise UsageError(f"{name} must be 1 or more, not {value}.")


def texts(name: str, value: str | Iterable[str]) -> list[str]:
    """An empty list is refused: as a watchlist, it would come to mean the whole market."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    items: list[object] = list(value) if several else [value]
    if not items:
        raise UsageError(f"{name} is empty. Give at least one.")
    require(str, **{f"{name}[{n}]" if several else name: item for n, item in enumerate(items)})
    return [str(item) for item in items]


def _read_day(day: date | str | None, name: str = "as_of") -> date | None:
    require(date | str | None, **{name: day})
    if isinstance(day, datetime):  # It passes for a date, but cannot be compared with one.
        return day.date()
    return read_day(day, name) if isinstance(day, str) else day


def _budget(
    calls: int | None, tokens: int | None, cost: float | None, seconds: float | None
) -> Budget:
    require(int | None, max_calls=calls, max_tokens=tokens)
    require(int | float | None, max_cost=cost, max_seconds=seconds)
    return Budget(calls, tokens, cost, seconds)


def _listener(on_event: Callable[[Event], object] | None) -> Listener:
    if on_event is not None and not callable(on_event):
        raise UsageError("on_event must be a function that takes an event.")
    return on_event or ignore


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
    on_event: Callable[[Event], object] | None = None,
) -> AskResult:
    """Have the crew research a question. It never pauses for review.

    `model` is any CrewAI model or "builtin". Questions with the same `thread` follow on from
    each other. The limits win over those of crew.yaml, and `max_cost` is in dollars.
    `on_event` is called with each `Event` as the run goes, on the thread that called `ask`.
    """
    from finance_crew.research import research

    require(str, question=question)
    require(str | None, model=model, thread=thread)
    budget, listener = _budget(max_calls, max_tokens, max_cost, max_seconds), _listener(on_event)
    settings, day = Settings.load(offline=offline), _read_day(as_of)
    run = research(
        question, settings, model=model, as_of=day, thread=thread, budget=budget, listener=listener
    )
    return from_json(AskResult, run.to_json())


def report(
    name: str,
    companies: str | Iterable[str] | None = None,
    *,
    period: str | None = None,
    since: date | str | None = None,
    model: str | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    max_seconds: float | None = None,
    as_of: date | str | None = None,
    offline: bool = False,
    on_event: Callable[[Event], object] | None = None,
) -> AskResult:
    """Write a report of reports.yaml, such as "overview" or "comps". It never pauses for review.

    `period` and `since` go to a report that uses them. The other arguments are those of `ask`.
    """
    from finance_crew.research import write_report

    require(str, name=name)
    require(str | None, period=period, model=model)
    run = write_report(
        name,
        [] if companies is None else texts("companies", companies),
        Settings.load(offline=offline),
        period=period,
        since=_read_day(since, "since"),
        model=model,
        as_of=_read_day(as_of),
        budget=_budget(max_calls, max_tokens, max_cost, max_seconds),
        listener=_listener(on_event),
    )
    return from_json(AskResult, run.to_json())


def metrics(
    companies: str | Iterable[str],
    metrics: str | Iterable[str],
    *,
    period: str | None = None,
    years: int | None = None,
    segment: str | None = None,
    as_of: date | str | None = None,
    offline: bool = False,
) -> MetricsResult:
    """Look up metrics or formulas for companies, given by name, ticker or CIK.

    `period` is "FY2024", "2024Q3", "TTM", "quarter" or "FY2020-FY2024", and by default the latest
    fiscal year. `years` is how many years to give, up to that period. `segment` names one product,
    region, reportable segment or channel, as the filing does.
    """
    require(str | None, period=period, segment=segment)
    require_counts(years=years)
    who, what = texts("companies", companies), texts("metrics", metrics)
    market = _market(as_of, offline)
    found = look_up_metrics(market, who, what, read_period(period, market, who, years), segment)
    return from_json(MetricsResult, found.to_json())


def screen(
    name: str | None = None,
    *,
    where: str | Iterable[str] | None = None,
    sector: str | Iterable[str] | None = None,
    industry: str | Iterable[str] | None = None,
    exchange: str | Iterable[str] | None = None,
    watchlist: str | Iterable[str] | None = None,
    exclude_sector: str | Iterable[str] | None = None,
    exclude_industry: str | Iterable[str] | None = None,
    exclude_company: str | Iterable[str] | None = None,
    period: str | None = None,
    columns: str | Iterable[str] | None = None,
    sort: str | None = None,
    limit: int | None = None,
    max_calls: int | None = None,
    as_of: date | str | None = None,
    offline: bool = False,
) -> ScreenResult:
    """Find the companies that meet a condition, such as `where="net_margin > 20%"`.

    A condition may end with "in each of the last 5 years". `period` is "year" or "ttm".
    `name` is a screen in screens.yaml, whose keys the other arguments replace. The run joins the
    screen's history. It calls no model and sends no notification.
    """
    from finance_crew.screens.definition import choose_screen
    from finance_crew.screens.job import ScreenJob

    require(str | None, name=name, sort=sort, period=period)
    require_counts(limit=limit, max_calls=max_calls)
    if not name and where is None:
        raise UsageError('Name a screen in screens.yaml, or give where="net_margin > 20%".')
    lists = {"where": where, "sector": sector, "industry": industry, "exchange": exchange}
    lists |= {"watchlist": watchlist, "columns": columns, "exclude_sector": exclude_sector}
    lists |= {"exclude_industry": exclude_industry, "exclude_company": exclude_company}
    given: dict[str, object] = {"sort": sort, "limit": limit, "max_calls": max_calls}
    given |= {"period": period}
    given |= {key: texts(key, value) for key, value in lists.items() if value is not None}
    settings, day = Settings.load(offline=offline), _read_day(as_of)
    job = ScreenJob(settings, name, scheduled=False, notify=False)
    outcome = job.run(choose_screen(settings.config, name, given), day, lambda progress: None)
    return from_json(ScreenResult, msgspec.json.decode(outcome.to_json()))


def check(text: str, *, as_of: date | str | None = None, offline: bool = False) -> CheckResult:
    """Fact-check the figures in plain text or Markdown against the filings."""
    from finance_crew.checker.factcheck import FactCheck

    require(str, text=text)
    return from_json(CheckResult, FactCheck.of(text, _market(as_of, offline)).to_json())


def value(
    company: str,
    assumptions: Mapping[str, str | float | Decimal] | None = None,
    *,
    price: str | float | Decimal | None = None,
    cases: Mapping[str, Mapping[str, str | float | Decimal]] | None = None,
    peers: str | Iterable[str] | None = None,
    as_of: date | str | None = None,
    offline: bool = False,
) -> ValueResult:
    """Value a company. `assumptions` replace defaults, as in `{"growth": "8%", "beta": 1.2}`.

    Each of `cases` changes them further. `price` is the share price, in place of a quote.
    """
    from finance_crew.valuation.assumptions import BASE, read_overrides
    from finance_crew.valuation.valuer import Valuer

    require(str, company=company)
    require(Mapping | None, assumptions=assumptions, cases=cases)
    require(Mapping, **{f"cases[{name!r}]": own for name, own in (cases or {}).items()})
    others = {str(name): read_overrides(own) for name, own in (cases or {}).items()}
    given = {**(assumptions or {}), **({} if price is None else {"price": price})}
    overrides = others.pop(BASE, {}) | read_overrides(given)
    market = _market(as_of, offline)
    named = () if peers is None else texts("peers", peers)
    valuer = Valuer(market, market.companies.resolve(company), named)
    return from_json(ValueResult, valuer.value(overrides, others).to_json())


def _market(as_of: date | str | None, offline: bool) -> Market:
    day = _read_day(as_of)
    return Market(Settings.load(offline=offline), day)
