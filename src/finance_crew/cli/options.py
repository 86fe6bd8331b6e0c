"""Options and output that several commands share."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Offline = Annotated[bool, typer.Option("--offline", help="Use only what is stored.")]
AsOf = Annotated[
    str | None, typer.Option(metavar="DATE", help="Use only what had been filed by this day.")
]
Model = Annotated[str | None, typer.Option(help='The name of a model, or "builtin".')]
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
    from finance_crew.finance.periods import read_day

    return None if text is None else read_day(text, "--as-of")


def print_json(document: dict[str, Any]) -> None:
    import json

    print(json.dumps(document, indent=2))
