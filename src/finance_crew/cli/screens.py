"""`screen` and `schedule`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from finance_crew.cli.data import showing_progress
from finance_crew.cli.options import AsOf, Json, Offline, Out, print_json, read_date
from finance_crew.errors import UsageError

if TYPE_CHECKING:
    from datetime import date

    from finance_crew.screens.definition import Screen
    from finance_crew.screens.job import Outcome
    from finance_crew.screens.schedule import Crontab
    from finance_crew.settings import Settings

WHERE = 'As in "net_margin > 20%", or "net_margin > 20% in each of the last 5 years".'

app = typer.Typer()
schedule = typer.Typer(
    help="Run screens and watches from cron.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(schedule, name="schedule")


def _texts(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def _count(least: int, help: str) -> Any:
    return typer.Option(min=least, metavar="N", help=help)


@app.command()
def screen(
    name: Annotated[str | None, typer.Argument(help="A screen in screens.yaml.")] = None,
    where: Annotated[list[str] | None, _texts("FORMULA", WHERE)] = None,
    period: Annotated[str | None, _texts("year|ttm", "The latest year, or twelve months.")] = None,
    sector: Annotated[list[str] | None, _texts("S", "Such as consumer or tech.")] = None,
    industry: Annotated[list[str] | None, _texts("WORDS", "Words of its name.")] = None,
    exchange: Annotated[list[str] | None, _texts("E", "Such as NYSE or NASDAQ.")] = None,
    watchlist: Annotated[list[str] | None, _texts("A,B", "Only these companies.")] = None,
    exclude_sector: Annotated[list[str] | None, _texts("S", "Leave out a sector.")] = None,
    exclude_industry: Annotated[list[str] | None, _texts("WORDS", "Leave out an industry.")] = None,
    exclude_company: Annotated[list[str] | None, _texts("A,B", "Leave out companies.")] = None,
    columns: Annotated[list[str] | None, _texts("A,B", "More metrics to show.")] = None,
    sort: Annotated[str | None, _texts("METRIC", "Highest first, unless asc follows.")] = None,
    limit: Annotated[int | None, _count(1, "Show at most this many matches.")] = None,
    max_calls: Annotated[int | None, _count(1, "Stop after this many calls to FMP.")] = None,
    research: Annotated[int | None, _count(0, "Have the crew write up new entrants.")] = None,
    as_of: AsOf = None,
    gaps: Annotated[bool, typer.Option("--gaps", help="List what each company lacks.")] = False,
    notify: Annotated[bool, typer.Option("--notify", help="Send changes and failures.")] = False,
    scheduled: Annotated[bool, typer.Option("--scheduled", help="Run as cron does.")] = False,
    history: Annotated[bool, typer.Option("--history", help="List its earlier runs.")] = False,
    list_screens: Annotated[bool, typer.Option("--list", help="List the screens.")] = False,
    out: Out = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Find the companies that meet a condition, and say who has entered and left."""
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.market.workers import collect_rarely
    from finance_crew.screens.definition import choose_screen
    from finance_crew.screens.job import ScreenJob
    from finance_crew.settings import Settings

    if csv and json:
        raise UsageError("Choose one of --csv and --json.")
    if out and (list_screens or history):
        raise UsageError("--out saves a screen's result. Leave out --list and --history.")
    given: dict[str, object] = {"where": where, "sector": sector, "industry": industry}
    given |= {"exchange": exchange, "watchlist": watchlist, "columns": columns, "sort": sort}
    given |= {"limit": limit, "max_calls": max_calls, "research": research, "period": period}
    given |= {"exclude_sector": exclude_sector, "exclude_industry": exclude_industry}
    given |= {"exclude_company": exclude_company}
    settings, day = Settings.load(offline=offline), read_date(as_of)
    if list_screens:
        return _list(settings, json)
    if history:
        return _history(choose_screen(settings.config, name, given), settings, day, json)
    collect_rarely()
    job = ScreenJob(settings, name, scheduled, notify)
    with job.guarded():
        with showing_progress() as progress:
            outcome = job.run(choose_screen(settings.config, name, given), day, progress)
        if outcome.result.screen.research:
            from finance_crew.cli.interaction import show_progress
            from finance_crew.research import write_up

            write_up(outcome, settings, day, show_progress)
        if scheduled:
            from finance_crew.reports.export import archive_screen

            path = archive_screen(job.folder, outcome)
            typer.echo(f"{path}: {' '.join([outcome.status + '.', *outcome.mishaps])}", err=True)
    if json:
        typer.echo(outcome.to_json())
    elif csv or not scheduled:
        _print(outcome, csv, gaps)
    if out:
        from finance_crew.reports.export import save_screen

        save_screen(out, outcome)
        typer.echo(f"Saved {out}", err=True)
    raise typer.Exit(EXIT_CODES[outcome.status])


@schedule.command()
def show(json: Json = False, offline: Offline = False) -> None:
    """Print the crontab lines for the screens and watchlists that have a schedule."""
    block = _block()[1]
    if json:
        print_json({"lines": block})
    elif block:
        typer.echo("\n".join(block))


@schedule.command()
def install() -> None:
    """Put those lines in your crontab, in place of this project's earlier ones."""
    crontab, block, watches = _block()
    changed = crontab.replace(block)
    counts = (
        f"Scheduled screens: {len(block[1:-1]) - watches}."
        + f" Watchlists: {watches}." * bool(watches)
    )
    typer.echo(counts + " The crontab is unchanged." * (not changed))


@schedule.command()
def remove() -> None:
    """Take this project's lines out of your crontab."""
    from finance_crew.screens.schedule import Crontab
    from finance_crew.settings import Settings

    removed = Crontab(Settings.load(), Path.cwd()).replace([])
    typer.echo(f"{'Removed the' if removed else 'The crontab has no'} screens of {Path.cwd()}.")


def _block() -> tuple["Crontab", list[str], int]:
    """The crontab, this project's lines for it, and how many of those are watches."""
    from finance_crew.screens.saved import load_screens
    from finance_crew.screens.schedule import Crontab
    from finance_crew.settings import Settings
    from finance_crew.watch import load_watchlists

    settings = Settings.load()
    crontab = Crontab(settings, Path.cwd())
    screens, watchlists = load_screens(settings.config), load_watchlists(settings.config)
    jobs = [(s.schedule, ["screen", name]) for name, s in screens.items() if s.schedule]
    watches = [
        (w.schedule, ["report", "watch", "--watchlist", name])
        for name, w in watchlists.items()
        if w.schedule
    ]
    if not (block := crontab.block([*jobs, *watches])):
        typer.echo('No screen has a schedule. Add `schedule: "0 7 * * 1-5"` to one.', err=True)
    elif unseen := crontab.unseen_settings():
        typer.echo(f"Cron will not see {', '.join(unseen)}. Put them in .env.", err=True)
    return crontab, block, len(watches)


def _print(outcome: "Outcome", csv: bool, list_gaps: bool) -> None:
    from finance_crew.cli.console import print_content
    from finance_crew.redaction import printable
    from finance_crew.reports.content import screen_content, screen_gaps
    from finance_crew.reports.export import screen_csv
    from finance_crew.reports.plain import screen_text

    if not csv:
        return print_content(
            lambda: screen_content(outcome, list_gaps), lambda: screen_text(outcome, list_gaps)
        )
    result = outcome.result
    typer.echo(screen_csv(result), nl=False)
    asides = [result.summary(), *result.notes, *screen_gaps(result, list_gaps), *outcome.mishaps]
    asides += [run["report"] for run in outcome.research]
    return typer.echo(printable("\n".join(asides)), err=True)


def _list(settings: "Settings", json: bool) -> None:
    from finance_crew.screens.saved import load_screens

    screens = [
        {
            "name": s.name,
            "description": s.description,
            "where": str(s.where),
            "schedule": s.schedule,
        }
        for s in load_screens(settings.config).values()
    ]
    if json:
        print_json({"screens": screens})
    else:
        typer.echo("\n\n".join("\n  ".join(filter(None, screen.values())) for screen in screens))


def _history(screen: "Screen", settings: "Settings", as_of: "date | None", json: bool) -> None:
    from finance_crew.screens.results import History

    runs = History(settings.home, screen, as_of).runs()
    if json:
        print_json(
            {"runs": [dict(zip(("ran", "status", "summary"), r, strict=True)) for r in runs]}
        )
    else:
        typer.echo(
            "\n".join(f"{ran}  {status:8}  {text}" for ran, status, text in runs) or "No runs yet."
        )
