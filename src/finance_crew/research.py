"""Starting, resuming and redoing a run. Every front end comes in through here."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from finance_crew.environment import importing_crewai
from finance_crew.errors import FinanceCrewError, UsageError, unknown
from finance_crew.market.market import Market
from finance_crew.reports.definition import Definition, find_report, load_reports
from finance_crew.runs.budget import Budget
from finance_crew.runs.events import Listener, Reviewer, ignore
from finance_crew.runs.records import Run, RunRequest
from finance_crew.runs.report_requests import in_words, report_request
from finance_crew.runs.store import RunStore, StoredRun
from finance_crew.screens.job import Outcome
from finance_crew.settings import Settings
from finance_crew.watch import WatchJob, watchlist_name


def research(
    question: str,
    settings: Settings,
    *,
    model: str | None = None,
    as_of: date | None = None,
    thread: str | None = None,
    banner: str | None = None,
    budget: Budget | None = None,
    listener: Listener = ignore,
    reviewer: Reviewer | None = None,
) -> Run:
    """Have the crew answer a question. It pauses for review only if it has a `reviewer`."""
    request = RunRequest.of(question, settings, model, as_of, thread, banner)
    stored = RunStore(settings.home).new(request)
    return _run(stored, settings, budget, listener, reviewer)


def write_report(
    name: str,
    companies: Sequence[str],
    settings: Settings,
    *,
    period: str | None = None,
    since: date | None = None,
    watchlist: str | None = None,
    scheduled: bool = False,
    notify: bool = False,
    model: str | None = None,
    as_of: date | None = None,
    budget: Budget | None = None,
    listener: Listener = ignore,
    reviewer: Reviewer | None = None,
) -> Run:
    """Have the crew write a report of reports.yaml."""
    report = find_report(load_reports(settings.config), name)

    def write() -> Run:
        request = request_report(
            report, companies, settings, period, since, watchlist, model=model, as_of=as_of
        )
        stored = RunStore(settings.home).new(request)
        return _run(stored, settings, budget, listener, reviewer)

    if report.spec.uses("watchlist"):
        if companies and watchlist:
            raise UsageError("Name either companies or a watchlist.")
        job = WatchJob(settings, watchlist_name(companies, watchlist), scheduled, notify)
        return job.run(write, since, as_of, listener)
    if watchlist or scheduled or notify:
        raise UsageError(f"The {report.name} report keeps no watch. Use the watch report.")
    return write()


def request_report(
    report: Definition,
    companies: Sequence[str],
    settings: Settings,
    period: str | None = None,
    since: date | None = None,
    watchlist: str | None = None,
    *,
    model: str | None = None,
    as_of: date | None = None,
    banner: str | None = None,
) -> RunRequest:
    """A standard report as a run is asked for it, under its title."""
    market = Market(settings, as_of)
    asked = report_request(report, companies, market, period, since)
    if report.spec.uses("watchlist"):
        asked = replace(asked, watchlist=watchlist_name(companies, watchlist))
    title = in_words(report.spec.title, report, asked, market)
    return replace(RunRequest.of(title, settings, model, as_of, banner=banner), report=asked)


def resume(
    stored: StoredRun,
    settings: Settings,
    *,
    model: str | None = None,
    budget: Budget | None = None,
    listener: Listener = ignore,
    reviewer: Reviewer | None = None,
) -> Run:
    """Do the tasks that a run has not finished, on a fresh budget."""
    stored.request = replace(stored.request, model=model or stored.request.model)
    work = partial(_run, stored, settings, budget, listener, reviewer)
    asked = stored.request.report
    if not asked or asked.watchlist is None or stored.is_done():
        return work()
    job = WatchJob(settings, asked.watchlist)
    return job.run(work, asked.since, stored.request.heading.as_of, listener)


def _run(
    stored: StoredRun,
    settings: Settings,
    budget: Budget | None,
    listener: Listener,
    reviewer: Reviewer | None,
) -> Run:
    with stored.locked():
        if stored.is_done():
            return stored.as_delivered()
        with importing_crewai():  # It takes seconds, which a finished run can do without.
            from finance_crew.agents.context import RunContext
            from finance_crew.agents.runner import execute
            from finance_crew.crew import build_crew

        settings = replace(settings, offline=settings.offline or stored.request.offline)
        context = RunContext.open(
            stored, settings, budget=budget, listener=listener, reviewer=reviewer
        )
        return execute(context, build_crew)


def load_crew() -> None:
    """Import CrewAI ahead of the first run, for a front end that stays open."""
    with importing_crewai():
        import finance_crew.crew  # noqa: F401


def copy_until(stored: StoredRun, task: str, settings: Settings) -> StoredRun:
    """A new run that has another's steps before `task`. Resuming it does the rest again."""
    from finance_crew.agents.config import CrewConfig

    with importing_crewai():
        config = CrewConfig.load(settings.config)
        if asked := stored.request.report:
            report = find_report(load_reports(settings.config), asked.name)
            config = config.for_report(report, settings.config)
    if task not in config.order:
        problem = unknown("task", task, config.order)
        raise UsageError(f"{problem} Name one of tasks.yaml, or RUN:TASK.")
    kept = config.order[: config.order.index(task)]
    if stored.request.orchestration == "delegated" and task in config.specialists:
        kept.remove(config.plan)  # A specialist works only when the manager delegates again.
    heading = replace(stored.request.heading, written=date.today())
    copy = RunStore(settings.home).new(replace(stored.request, heading=heading))
    for step in stored.steps():
        if step.round == 0 and step.task in kept:
            copy.add_step(step)
    for feedback in stored.feedback():
        if feedback.round == 0 and feedback.task in kept:
            copy.add_feedback(feedback)
    return copy


def write_up(outcome: Outcome, settings: Settings, as_of: date | None, listener: Listener) -> None:
    """Add to a screen's outcome a report on each entrant, up to the number that it asks for."""
    for company in outcome.changes.entered[: outcome.result.screen.research]:
        question = f"How is {company} doing financially?"
        try:
            run = research(question, settings, as_of=as_of, listener=listener)
            outcome.research.append({"company": company.id, **run.to_json()})
            if run.report.status == "failed":
                outcome.mishaps.append(f"The write-up of {company.id} found nothing.")
        except FinanceCrewError as error:
            outcome.mishaps.append(f"The write-up of {company.id} failed. {error}")
