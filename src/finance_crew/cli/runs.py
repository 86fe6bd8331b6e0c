"""`runs`: what was recorded."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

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

    from finance_crew.runs.recording import Recordings
    from finance_crew.runs.run import Run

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

    recordings = _recordings().latest(limit)
    if jsonl:
        _print_lines(map(views.summary, recordings))
    elif json:
        print_json({"runs": [views.summary(recording) for recording in recordings]})
    else:
        print(views.listing(recordings))


@app.command()
def show(
    which: Which = "last",
    out: Out = None,
    json: Json = False,
    jsonl: Lines = False,
    offline: Offline = False,
) -> None:
    """Show a run's report, plan, feedback and calls. JSON has every message in full."""
    from finance_crew.reports.terminal import print_report
    from finance_crew.runs import views

    recording = _recordings().find(which)
    if out:
        _save(recording.as_delivered(), out)
    if jsonl:
        _print_lines(views.lines(recording))
    elif json:
        print_json(views.document(recording))
    elif not out:
        if recording.ending():
            print_report(recording.as_delivered().report)
        print(f"\n{views.account(recording)}")


@app.command()
def replay(
    which: Which = "last", out: Out = None, json: Json = False, offline: Offline = False
) -> None:
    """Build a run's report again from its recording, with no network and no model."""
    run, is_reproduced = _recordings().find(which).replay()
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
    from finance_crew.runs.budget import Budget
    from finance_crew.settings import Settings

    settings, recording = Settings.load(offline=offline), _recordings().find(which)
    budget = Budget(max_calls, max_tokens, max_cost, max_seconds)
    run = research.resume(recording, settings, model=model, review=review, budget=budget)
    deliver(run, json, out)


@app.command()
def diff(
    first: Which, second: Which = "last", json: Json = False, offline: Offline = False
) -> None:
    """Compare two runs' plans, figures and cost."""
    from finance_crew.runs.difference import Difference

    recordings = _recordings()
    difference = Difference(recordings.find(first), recordings.find(second))
    if json:
        print_json(difference.to_json())
    else:
        print(difference)


def deliver(run: "Run", json: bool, out: Path | None) -> NoReturn:
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.reports.dialogue import say
    from finance_crew.reports.terminal import print_report

    if json:
        print_json(run.to_json())
    else:
        print_report(run.report)
    if out:
        _save(run, out)
    say(run.closing())
    raise typer.Exit(EXIT_CODES[run.report.status])


def _save(run: "Run", out: Path) -> None:
    from finance_crew.reports.dialogue import say
    from finance_crew.reports.export import save_report

    save_report(out, run.report, run.to_json())
    say(f"Saved {out}")


def _recordings() -> "Recordings":
    from finance_crew.runs.recording import Recordings
    from finance_crew.settings import Settings

    return Recordings(Settings.load().home)


def _print_lines(documents: "Iterable[object]") -> None:
    import json

    for document in documents:
        print(json.dumps(document))
