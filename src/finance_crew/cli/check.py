"""`check`: anyone's text against the filings."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from finance_crew.cli.options import AsOf, Json, Offline, print_json, read_date
from finance_crew.errors import UsageError

MAX_BYTES = 1_000_000


def check(
    file: Annotated[str, typer.Argument(help="A text or Markdown file, or - for standard input.")],
    as_of: AsOf = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Fact-check a text's figures against the filings."""
    from finance_crew.evidence.factcheck import check_text
    from finance_crew.market.market import Market
    from finance_crew.reports.findings import render
    from finance_crew.settings import Settings

    text = _read(file)
    market = Market(Settings.load(offline=offline), read_date(as_of))
    findings = check_text(text, market)
    if json:
        print_json({"claims": [f.to_json(f"E{n}") for n, f in enumerate(findings, start=1)]})
    else:
        print(render(findings))
    for notice in market.notices():
        typer.echo(notice, err=True)
    raise typer.Exit(3 if any(f.verdict.outcome == "contradicted" for f in findings) else 0)


def _read(file: str) -> str:
    name = "Standard input" if file == "-" else file
    try:
        if file == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with Path(file).open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UsageError(f"{name} is over {MAX_BYTES:,} bytes. Check it in parts.")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or text.startswith("%PDF"):
        raise UsageError(f"{name} is not UTF-8 text. Save it as plain text or Markdown in UTF-8.")
    if not text.strip():
        raise UsageError(f"{name} is empty. Give a text with claims about companies.")
    return text
