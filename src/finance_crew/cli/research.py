"""`ask` and `demo`: the crew at work."""

from typing import Annotated

import typer

from finance_crew.cli.options import AsOf, Json, Offline, print_json, read_date


def ask(
    question: Annotated[str, typer.Argument(help="The question, in quotes.")],
    model: Annotated[str | None, typer.Option(help='Any CrewAI model, or "builtin".')] = None,
    as_of: AsOf = None,
    review: Annotated[
        bool | None, typer.Option(help="Pause for feedback at each task. Default: at a terminal.")
    ] = None,
    thread: Annotated[
        str | None, typer.Option(metavar="NAME", help="Follow on from this thread's questions.")
    ] = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Have the crew research a question and write a report."""
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.reports.terminal import print_markdown
    from finance_crew.research import research
    from finance_crew.settings import Settings

    settings = Settings.load(offline=offline)
    run = research(
        question, settings, model=model, as_of=read_date(as_of), review=review, thread=thread
    )
    if json:
        print_json(run.to_json())
    else:
        print_markdown(run.report.markdown)
    raise typer.Exit(EXIT_CODES[run.report.status])


def demo(json: Json = False) -> None:
    """Run the crew on a small fictional market, with no key and no data service."""
    from finance_crew.demo import run_demo
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.reports.terminal import print_markdown

    runs = []
    for run in run_demo():
        runs.append(run)
        if not json:
            print_markdown(f"{run.report.markdown}\n\n")
    if json:
        print_json({"runs": [run.to_json() for run in runs]})
    raise typer.Exit(max(EXIT_CODES[run.report.status] for run in runs))
