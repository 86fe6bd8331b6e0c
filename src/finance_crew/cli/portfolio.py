"""`portfolio`: the holdings that questions and screens can refer to."""

from pathlib import Path
from typing import Annotated

import typer

from finance_crew.cli.options import Json, Offline, print_json

app = typer.Typer(help="Load and show your holdings.", no_args_is_help=True)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A CSV of tickers, with or without quantities.")],
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Replace the stored portfolio with a broker's or a spreadsheet's CSV."""
    from finance_crew.market.portfolio import Portfolio
    from finance_crew.market.portfolio_csv import read_export
    from finance_crew.settings import Settings

    export = read_export(file)
    Portfolio(Settings.load().home).replace(export.holdings)
    for line, text in export.skipped.items():
        typer.echo(f"{file}:{line}: skipped {text!r}, which is no ticker.", err=True)
    show(json)


@app.command()
def show(json: Json = False, offline: Offline = False) -> None:
    """List the stored holdings."""
    from finance_crew.finance.figures import json_number
    from finance_crew.market.portfolio import Portfolio
    from finance_crew.settings import Settings

    holdings = {h.ticker: h.quantity for h in Portfolio(Settings.load().home).holdings()}
    numbers = {ticker: None if n is None else json_number(n) for ticker, n in holdings.items()}
    if json:
        print_json({"holdings": [{"company": t, "quantity": n} for t, n in numbers.items()]})
    else:
        print("\n".join(t if n is None else f"{t:<10}{n:>14,}" for t, n in numbers.items()))
