"""`ask`, `chat` and `demo`: the crew at work."""

from typing import Annotated

import typer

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
from finance_crew.cli.runs import deliver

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
    from finance_crew.research import research
    from finance_crew.runs.budget import Budget
    from finance_crew.settings import Settings

    run = research(
        question,
        Settings.load(offline=offline),
        model=model,
        as_of=read_date(as_of),
        review=review,
        thread=thread,
        budget=Budget(max_calls, max_tokens, max_cost, max_seconds),
    )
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

    from finance_crew.conversation import converse
    from finance_crew.research import research
    from finance_crew.runs.budget import Budget
    from finance_crew.settings import Settings

    settings = Settings.load(offline=offline)
    budget = Budget(max_calls, max_tokens, max_cost, max_seconds)
    answer = partial(
        research,
        settings=settings,
        model=model,
        as_of=read_date(as_of),
        review=review,
        budget=budget,
    )
    converse(answer, settings, thread)


def demo(json: Json = False) -> None:
    """Run the crew on a small fictional market, with no key and no data service."""
    from finance_crew.demo import run_demo
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.reports.terminal import print_report

    runs = []
    for run in run_demo():
        runs.append(run)
        if not json:
            print_report(run.report)
            print("\n", flush=True)
        typer.echo(f"{run.usage}\n", err=True)
    if json:
        print_json({"runs": [run.to_json() for run in runs]})
    raise typer.Exit(max(EXIT_CODES[run.report.status] for run in runs))
