"""Options and output that several commands share."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

from finance_crew.errors import UsageError

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Offline = Annotated[bool, typer.Option("--offline", help="Use only what is stored.")]
AsOf = Annotated[
    str | None, typer.Option(metavar="DATE", help="Use only what had been filed by this day.")
]
Model = Annotated[str | None, typer.Option(help='Any CrewAI model, or "builtin".')]
Review = Annotated[
    bool | None, typer.Option(help="Pause for feedback at each task. Default: at a terminal.")
]
MaxCalls = Annotated[int | None, typer.Option(metavar="N", help="The budget of model calls.")]
MaxTokens = Annotated[int | None, typer.Option(metavar="N", help="The budget of tokens.")]
MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="The budget of dollars.")]
MaxSeconds = Annotated[float | None, typer.Option(metavar="S", help="The budget of time.")]


def _writable(path: Path | None) -> Path | None:
    if path:
        from finance_crew.reports.export import check_destination

        check_destination(path)
    return path


Out = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", callback=_writable, help="Also save as .html, .md, .json, .csv or .xlsx."
    ),
]


def read_date(text: str | None) -> date | None:
    """Year first only: 01/02/2024 is two different days."""
    if text is None:
        return None
    try:
        year, month, day = re.split(r"[-/.]", text.strip())
        if len(year) == 4:
            return date(int(year), int(month), int(day))
    except (ValueError, OverflowError):
        pass
    raise UsageError(f'--as-of "{text[:40]}" is not a date. Write it as 2024-06-30.')


def print_json(document: dict[str, Any]) -> None:
    import json

    print(json.dumps(document, indent=2))
