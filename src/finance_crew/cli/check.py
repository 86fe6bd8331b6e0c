"""`check`: anyone's text against the filings."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from finance_crew.cli.options import AsOf, Json, Offline, print_json, read_date
from finance_crew.errors import UsageError


def check(
    file: Annotated[str, typer.Argument(help="A text or Markdown file, or - for standard input.")],
    as_of: AsOf = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Fact-check a text's figures against the filings."""
    from finance_crew.evidence.factcheck import FactCheck
    from finance_crew.market.market import Market
    from finance_crew.reports.findings import render
    from finance_crew.settings import Settings

    name = "Standard input" if file == "-" else file
    text = _read(file, name)
    checked = FactCheck.of(text, Market(Settings.load(offline=offline), read_date(as_of)), name)
    if json:
        print_json(checked.to_json())
    else:
        print(render(checked.findings))
    for note in checked.notes:
        typer.echo(note, err=True)
    raise typer.Exit(3 if checked.is_contradicted else 0)


def _read(file: str, name: str) -> str:
    """No more than shows that it is too long. Bytes that are not UTF-8 become lone surrogates."""
    from finance_crew.evidence.factcheck import MAX_BYTES

    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as stream:
            return stream.read(MAX_BYTES + 1).decode(errors="surrogateescape")
    except OSError as error:
        raise UsageError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
