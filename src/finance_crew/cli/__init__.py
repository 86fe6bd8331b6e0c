"""The `finance-crew` command. Each command imports what it needs when it runs."""

import sys
from copy import copy
from typing import Annotated

import typer

from finance_crew.cli import ask, data, lookups, memory, portfolio, runs, screens, serve, setup
from finance_crew.cli.console import command

app = typer.Typer(
    help="Investment research in which every number traces to its source.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(ask.ask)
app.command()(ask.report)
app.command()(ask.chat)
app.command()(ask.demo)
app.command()(serve.serve)
app.command(cls=lookups.SeveralMetrics)(lookups.metrics)
app.command(cls=lookups.SeveralMetrics)(lookups.segments)
app.command()(lookups.statements)
app.command()(lookups.value)
app.command()(lookups.check)
app.command()(lookups.search)
app.add_typer(screens.app)
app.add_typer(runs.app, name="runs")
app.add_typer(data.app, name="data")
app.add_typer(memory.app, name="memory")
app.add_typer(portfolio.app, name="portfolio")
app.command()(setup.init)
app.command()(setup.doctor)
app.command()(setup.mcp)


@app.callback(invoke_without_command=True)
def options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        from importlib import metadata

        print(metadata.version("finance_crew"))
        raise typer.Exit


def main() -> None:
    with command():
        _narrowed(sys.argv[1:2])()


def _narrowed(asked: list[str]) -> typer.Typer:
    """Typer builds every command's parser at each start, so a quick one would pay for them all."""
    own = [c for c in app.registered_commands if c.callback and c.callback.__name__ in asked]
    if not own:
        return app
    narrowed = copy(app)
    narrowed.registered_commands, narrowed.registered_groups = own, []
    return narrowed
