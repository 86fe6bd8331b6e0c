"""The `finance-crew` command. Each command imports what it needs when it runs."""

import typer

from finance_crew.cli import (
    check,
    data,
    documents,
    figures,
    mcp,
    memory,
    portfolio,
    research,
    runs,
    screens,
    setup,
)
from finance_crew.process import command

app = typer.Typer(
    help="Investment research in which every number traces to its source.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(research.ask)
app.command()(research.chat)
app.command()(research.demo)
app.command(cls=figures.SeveralMetrics)(figures.metrics)
app.command()(figures.segments)
app.command()(check.check)
app.add_typer(screens.app)
app.add_typer(documents.app)
app.add_typer(runs.app, name="runs")
app.add_typer(data.app, name="data")
app.add_typer(memory.app, name="memory")
app.add_typer(portfolio.app, name="portfolio")
app.command()(setup.init)
app.command()(setup.doctor)
app.command()(mcp.mcp)


def main() -> None:
    with command():
        app()
