"""`data`: what is stored on this computer."""

from pathlib import Path
from typing import Annotated

import typer

from finance_crew.cli.options import Json, print_json
from finance_crew.errors import UsageError

app = typer.Typer(help="Load and inspect stored data.", no_args_is_help=True, rich_markup_mode=None)


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A folder, a file, or a bulk zip from the SEC.")],
    json: Json = False,
) -> None:
    """Load SEC responses, plain or gzipped, so that questions need no network."""
    from rich.console import Console
    from rich.text import Text

    from finance_crew.market.directory import Directory
    from finance_crew.market.importing import Importer
    from finance_crew.settings import Settings
    from finance_crew.sources.cache import Cache

    home = Settings.load().home
    with Console(stderr=True).status("Importing") as status:
        importer = Importer(Cache(home), Directory(home))
        report = importer.load(path, lambda name: status.update(Text(name)))
    for name, reason in report.damaged.items():
        typer.echo(f"Skipped {name}: {reason}. Download it again.", err=True)
    if not report.loaded:
        raise UsageError(
            f"{path} has no readable company facts, submissions, ticker list or filing from the SEC."
        )
    if json:
        print_json({"loaded": report.loaded, "ignored": report.ignored, "damaged": report.damaged})
    else:
        counts = ", ".join(f"{kind}: {count:,}" for kind, count in sorted(report.loaded.items()))
        print(f"Imported {counts}. Other files ignored: {report.ignored:,}.")
    raise typer.Exit(3 if report.damaged else 0)


@app.command()
def status(json: Json = False) -> None:
    """Say what is stored, and where."""
    from finance_crew.market.directory import Directory
    from finance_crew.settings import Settings
    from finance_crew.sources.cache import Cache

    home = Settings.load().home
    cache = Cache(home)
    facts = {
        "home": str(home),
        "companies_listed": Directory(home).count(),
        "companies_with_facts": cache.count("sec/facts/"),
        "filings": cache.count("sec/filing/"),
        "fmp_responses": cache.count("fmp/"),
    }
    if json:
        print_json(facts)
    else:
        print("\n".join(f"{name.replace('_', ' ')}: {value}" for name, value in facts.items()))
