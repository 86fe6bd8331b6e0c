"""`runs`: what was recorded."""

from typing import TYPE_CHECKING, Annotated

import typer

from finance_crew.cli.options import (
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
)

if TYPE_CHECKING:
    from collections.abc import Iterable

    from finance_crew.runs.store import RunStore

app = typer.Typer(
    help="List, show, compare, replay and resume runs.", no_args_is_help=True, rich_markup_mode=None
)
Which = Annotated[str, typer.Argument(metavar="RUN", help='An id, a part of one, or "last".')]
Lines = Annotated[bool, typer.Option("--jsonl", help="Print JSON Lines.")]


@app.command("list")
def list_runs(
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="How many.")] = 20,
    json: Json = False,
    jsonl: Lines = False,
    offline: Offline = False,
) -> None:
    """List the latest runs, the newest first."""
    from finance_crew.runs import views

    stored_runs = _run_store().latest(limit)
    if jsonl:
        _print_lines(map(views.summary, stored_runs))
    elif json:
        print_json({"runs": [views.summary(stored) for stored in stored_runs]})
    else:
        print(views.listing(stored_runs))


@app.command()
def show(
    which: Which = "last",
    out: Out = None,
    json: Json = False,
    jsonl: Lines = False,
    offline: Offline = False,
) -> None:
    """Show a run's report, plan, feedback and calls. JSON has every message in full."""
    from finance_crew.cli.console import print_report
    from finance_crew.cli.interaction import save
    from finance_crew.runs import views

    stored = _run_store().find(which)
    if out:
        save(stored.as_delivered(), out)
    if jsonl:
        _print_lines(views.lines(stored))
    elif json:
        print_json(views.document(stored))
    elif not out:
        if stored.result():
            print_report(stored.as_delivered().report)
        print(f"\n{views.account(stored)}")


@app.command()
def replay(
    which: Which = "last", out: Out = None, json: Json = False, offline: Offline = False
) -> None:
    """Build a run's report again from its recording, with no network and no model."""
    from finance_crew.cli.interaction import deliver

    run, is_reproduced = _run_store().find(which).replay()
    if not is_reproduced:
        typer.echo(
            "This release would lay the report out otherwise. Here it is as written.", err=True
        )
    deliver(run, json, out)


@app.command()
def resume(
    which: Which = "last",
    model: Model = None,
    review: Review = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_seconds: MaxSeconds = None,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Go on from a run's last finished task, on a fresh budget."""
    from finance_crew import research
    from finance_crew.cli.interaction import at_terminal, deliver
    from finance_crew.runs.budget import Budget
    from finance_crew.settings import Settings

    settings, stored = Settings.load(offline=offline), _run_store().find(which)
    budget = Budget(max_calls, max_tokens, max_cost, max_seconds)
    run = at_terminal(research.resume, stored, settings, model=model, review=review, budget=budget)
    deliver(run, json, out)


@app.command()
def diff(
    first: Which, second: Which = "last", json: Json = False, offline: Offline = False
) -> None:
    """Compare two runs' plans, figures and cost."""
    from finance_crew.runs.views import Difference

    stored_runs = _run_store()
    difference = Difference(stored_runs.find(first), stored_runs.find(second))
    if json:
        print_json(difference.to_json())
    else:
        print(difference)


def _run_store() -> "RunStore":
    from finance_crew.runs.store import RunStore
    from finance_crew.settings import Settings

    return RunStore(Settings.load().home)


def _print_lines(documents: "Iterable[object]") -> None:
    import json

    for document in documents:
        print(json.dumps(document))
