"""`portfolio`: the holdings that questions and screens can refer to."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from finance_crew.cli.console import say
from finance_crew.cli.options import Json, Offline, print_json

if TYPE_CHECKING:
    from finance_crew.portfolio.holdings import Holding, LeftOut

app = typer.Typer(help="Load and show your holdings.", no_args_is_help=True)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A CSV or .xlsx file of positions or trades.")],
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read only this sheet of a workbook.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the file is read, and store nothing.")
    ] = False,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Replace the stored portfolio with a broker's export or a spreadsheet."""
    from finance_crew.market.market import Market
    from finance_crew.portfolio.broker_files import read_export
    from finance_crew.portfolio.holdings import Portfolio
    from finance_crew.settings import Settings

    settings = Settings.load(offline=offline)
    export = read_export(file, Market(settings).companies, sheet)
    if not dry_run:
        Portfolio(settings.home).replace(export.holdings, export.left_out)
    _print(export.holdings, export.left_out, json, from_history=export.from_history)
    for warning in export.warnings():
        say(warning)
    if dry_run:
        say("The stored portfolio is unchanged, as this was a dry run.")


@app.command()
def show(json: Json = False, offline: Offline = False) -> None:
    """List the stored holdings, and what else their file held."""
    from finance_crew.portfolio.holdings import Portfolio
    from finance_crew.settings import Settings

    portfolio = Portfolio(Settings.load().home)
    _print(portfolio.holdings(), portfolio.left_out(), json)


def _print(
    holdings: Sequence["Holding"], left_out: Sequence["LeftOut"], json: bool, **more: bool
) -> None:
    if json:
        skipped = [{"line": row.line, "text": row.text, "reason": row.reason} for row in left_out]
        print_json({"holdings": list(map(_as_json, holdings)), "skipped": skipped} | more)
    else:
        print("\n".join(map(_as_line, holdings)))
    for row in left_out:
        say(str(row))


def _as_json(holding: "Holding") -> dict[str, Any]:
    from finance_crew.finance.figures import json_number

    quantity = None if holding.quantity is None else json_number(holding.quantity)
    name = {"name": holding.name} if holding.name else {}
    return {"company": holding.ticker, "quantity": quantity} | name


def _as_line(holding: "Holding") -> str:
    quantity = "" if holding.quantity is None else f"{holding.quantity.normalize():,f}"
    name = "".join(filter(str.isprintable, holding.name or holding.description))
    return f"{holding.ticker:<10}{quantity:>14}  {name}{' (short)' * holding.is_short}".rstrip()
