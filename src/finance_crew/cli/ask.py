"""`ask`, `report`, `chat` and `demo`: the commands that run the crew."""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from finance_crew.cli.console import print_report, read_line, say
from finance_crew.cli.options import (
    AsOf,
    Json,
    MaxCalls,
    MaxCost,
    MaxSeconds,
    MaxTokens,
    Model,
    Offline,
    Out,
    Review,
    print_json,
    read_date,
)
from finance_crew.cli.serve import Open, Port, serve_demo
from finance_crew.errors import UsageError

if TYPE_CHECKING:
    from finance_crew.runs.records import Run
    from finance_crew.settings import Settings

Thread = Annotated[
    str | None, typer.Option(metavar="NAME", help="Follow on from this thread's questions.")
]


def ask(
    question: Annotated[str, typer.Argument(help="The question, in quotes.")],
    model: Model = None,
    as_of: AsOf = None,
    review: Review = None,
    thread: Thread = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_seconds: MaxSeconds = None,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Have the crew research a question and write a report."""
    from finance_crew.cli.interaction import at_terminal, deliver
    from finance_crew.research import research
    from finance_crew.runs.budget import Budget
    from finance_crew.settings import Settings

    run = at_terminal(
        research,
        question,
        Settings.load(offline=offline),
        model=model,
        as_of=read_date(as_of),
        review=review,
        thread=thread,
        budget=Budget(max_calls, max_tokens, max_cost, max_seconds),
    )
    deliver(run, json, out)


def report(
    name: Annotated[str, typer.Argument(help="A report of reports.yaml, such as overview.")],
    companies: Annotated[list[str] | None, typer.Argument(help="Names or tickers.")] = None,
    period: Annotated[str | None, typer.Option(help="FY2024, 2024Q3, TTM or a range.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="For a report of what is new.")
    ] = None,
    watchlist: Annotated[
        str | None, typer.Option(metavar="NAME", help="For watch: one of watchlists.yaml.")
    ] = None,
    notify: Annotated[bool, typer.Option("--notify", help="For watch: send the news.")] = False,
    scheduled: Annotated[bool, typer.Option("--scheduled", help="Watch as cron does.")] = False,
    model: Model = None,
    as_of: AsOf = None,
    review: Review = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_seconds: MaxSeconds = None,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Write a standard report, such as overview, earnings, comps, changes or watch."""
    from finance_crew.cli.interaction import at_terminal, deliver
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.finance.periods import read_day
    from finance_crew.research import write_report
    from finance_crew.runs.budget import Budget
    from finance_crew.settings import Settings

    run = at_terminal(
        write_report,
        name,
        companies or [],
        Settings.load(offline=offline),
        period=period,
        since=None if since is None else read_day(since, "--since"),
        watchlist=watchlist,
        scheduled=scheduled,
        notify=notify,
        model=model,
        as_of=read_date(as_of),
        review=False if scheduled else review,
        budget=Budget(max_calls, max_tokens, max_cost, max_seconds),
    )
    if scheduled and not (json or out):  # The report is stored, and would only fill cron.log.
        say(f"{run.report.status}. {run.closing()}")
        raise typer.Exit(EXIT_CODES[run.report.status])
    deliver(run, json, out)


def chat(
    thread: Thread = None,
    model: Model = None,
    as_of: AsOf = None,
    review: Annotated[bool, typer.Option(help="Pause for feedback at each task.")] = False,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_seconds: MaxSeconds = None,
    offline: Offline = False,
) -> None:
    """Ask questions one after another. Each may follow on from the last."""
    from functools import partial

    from finance_crew.cli.interaction import at_terminal
    from finance_crew.research import research
    from finance_crew.runs.budget import Budget
    from finance_crew.settings import Settings

    settings = Settings.load(offline=offline)
    budget = Budget(max_calls, max_tokens, max_cost, max_seconds)
    answer = partial(
        at_terminal,
        research,
        settings=settings,
        model=model,
        as_of=read_date(as_of),
        review=review,
        budget=budget,
    )
    converse(answer, settings, thread)


def demo(
    json: Json = False,
    serve: Annotated[bool, typer.Option("--serve", help="Open it in the browser.")] = False,
    port: Port = None,
    open: Open = True,
) -> None:
    """Run the crew on a small fictional market, with no key and no data service."""
    if serve:
        return serve_demo(port, open)
    from finance_crew.cli.interaction import show_progress
    from finance_crew.demo import run_demo
    from finance_crew.finance.figures import EXIT_CODES

    runs = []
    for run in run_demo(show_progress):
        runs.append(run)
        if not json:
            print_report(run.report)
            print("\n", flush=True)
        typer.echo(f"{run.usage}\n", err=True)
    if json:
        print_json({"runs": [run.to_json() for run in runs]})
    raise typer.Exit(max(EXIT_CODES[run.report.status] for run in runs))


ENDINGS = ("exit", "quit", "q", "bye", "stop")
TURNS_SHOWN = 5


def converse(answer: Callable[..., "Run"], settings: "Settings", thread: str | None) -> None:
    """Ctrl-C gives up the question being worked on, and at the prompt ends the conversation."""
    from finance_crew.memory.store import MemoryStore
    from finance_crew.runs.records import new_thread, read_question, tidied

    thread = tidied(thread or "") or new_thread()
    say(f'Thread "{thread}". `chat --thread` with that name reopens it. "exit" or Ctrl-D ends.')
    for question, _ in MemoryStore(settings.home).turns(thread)[-TURNS_SHOWN:]:
        say(f"  Earlier: {question}")
    while (line := read_line("> ")) is not None:
        if tidied(line).lower().strip("/.!") in ENDINGS:
            break
        if not tidied(line):
            continue
        try:
            question = read_question(line)
        except UsageError as error:
            say(str(error))
            continue
        try:
            run = answer(question, thread=thread)
        except KeyboardInterrupt:
            continue
        print_report(run.report)
        say(f"{run.closing()}\n")
        gc.collect()  # A run's stores stay open until then, and a command collects rarely.
