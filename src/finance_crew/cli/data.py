"""`data`: what is stored on this computer."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from finance_crew.cli.options import Json, Offline, print_json
from finance_crew.errors import UsageError
from finance_crew.redaction import printable

if TYPE_CHECKING:
    from finance_crew.market.importing import ImportReport

#: Where progress goes to a log, a line comes this many seconds after the one before.
LOG_INTERVAL = 5

app = typer.Typer(help="Load and inspect stored data.", no_args_is_help=True, rich_markup_mode=None)


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A folder, a file, or a bulk zip from the SEC.")],
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Load SEC responses, plain or gzipped, so that questions need no network."""
    from finance_crew.market.importing import ImportReport, files_at, import_files
    from finance_crew.market.sync import Sync
    from finance_crew.market.table import MarketTable
    from finance_crew.market.workers import collect_rarely
    from finance_crew.settings import Settings

    collect_rarely()
    settings, report, count = Settings.load(offline=offline), ImportReport(), 0
    started = time.time()
    with showing_progress() as progress:
        for names, batch in import_files(settings, files_at(path)):
            report.add(batch)
            progress(f"Importing: {(count := count + len(names)):,} files read")
        if report.loaded:
            Sync(settings, progress).distrust_since(started)
            MarketTable(settings).refresh(progress)
    for name, reason in report.damaged.items():
        typer.echo(printable(f"Skipped {name}: {reason}. Download it again."), err=True)
    if not report.loaded:
        raise UsageError(
            f"{path} has no readable company facts, submissions, ticker list or filing of the SEC."
        )
    _finish(report, json, f"Imported {_counts(report)}. Other files ignored: {report.ignored:,}.")


@app.command()
def sync(json: Json = False, offline: Offline = False) -> None:
    """Download the whole market from the SEC, and after that only what has changed."""
    from finance_crew.market.sync import Sync
    from finance_crew.settings import Settings

    with showing_progress() as progress:
        report = Sync(Settings.load(offline=offline), progress).run()
    for name, reason in report.damaged.items():
        typer.echo(
            printable(f"Skipped {name}: {reason}. What was stored before is kept."), err=True
        )
    _finish(report, json, f"Updated {_counts(report)}." if report.loaded else "Nothing is new.")


@app.command()
def repair(json: Json = False, offline: Offline = False) -> None:
    """Remove damaged responses, and rebuild the index of companies from the rest."""
    from finance_crew.market.sync import Sync
    from finance_crew.settings import Settings

    with showing_progress() as progress:
        removed, restored = Sync(Settings.load(offline=offline), progress).repair()
    if json:
        print_json({"removed": removed, "companies_restored": restored})
        return
    for key in removed:
        typer.echo(printable(f"Removed {key}. It is downloaded when next needed, or import it."))
    typer.echo(f"Damaged responses removed: {len(removed):,}. Companies restored: {restored:,}.")


@app.command()
def status(json: Json = False, offline: Offline = False) -> None:
    """Say what is stored, and where."""
    from finance_crew.market.sync import Sync
    from finance_crew.market.table import MarketTable
    from finance_crew.settings import Settings
    from finance_crew.sources.cache import Cache

    settings = Settings.load(offline=offline)
    cache, table, synced = Cache(settings.home), MarketTable(settings), Sync(settings).last()
    facts = {
        "home": str(settings.home),
        "companies_listed": table.company_index.count(),
        "companies_with_facts": cache.count("sec/facts/"),
        "companies_in_market_table": table.count(),
        "filings": cache.count("sec/filing/"),
        "fmp_responses": cache.count("fmp/"),
        "last_sync": synced and synced.isoformat(" ", "minutes"),
    }
    if json:
        print_json(facts)
    else:
        for name, value in facts.items():
            typer.echo(f"{name.replace('_', ' ')}: {'never' if value is None else value}")


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """One line that changes at a terminal, and otherwise a line for each stage and now and then."""
    last_stage, last_time = "", 0.0
    live = sys.stderr.isatty()

    def show(message: str) -> None:
        nonlocal last_stage, last_time
        stage = message.partition(":")[0]
        if live or stage != last_stage or time.monotonic() - last_time > LOG_INTERVAL:
            typer.echo(f"\r\x1b[K{message}" if live else message, err=True, nl=not live)
            last_stage, last_time = stage, time.monotonic()

    try:
        yield show
    finally:
        if live and last_stage:
            show("")


def _counts(report: "ImportReport") -> str:
    return ", ".join(f"{kind}: {count:,}" for kind, count in sorted(report.loaded.items()))


def _finish(report: "ImportReport", json: bool, summary: str) -> NoReturn:
    if json:
        print_json({"loaded": report.loaded, "ignored": report.ignored, "damaged": report.damaged})
    else:
        typer.echo(summary)
    raise typer.Exit(3 if report.damaged else 0)
