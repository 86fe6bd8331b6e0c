"""`init`, `doctor` and `mcp`: starting a project, testing it, and serving its tools."""

from pathlib import Path
from typing import Annotated

import typer

from finance_crew.cli.options import AsOf, Json, Offline, print_json, read_date
from finance_crew.environment import importing_crewai


def init(
    folder: Annotated[Path, typer.Argument(help="It is made if need be.")] = Path(),
    json: Json = False,
) -> None:
    """Write config/, knowledge/ and .env for you to edit. Nothing is overwritten."""
    from finance_crew.project import Project

    project = Project.create(folder)
    if json:
        print_json({"folder": str(folder), "written": project.written, "kept": project.kept})
    else:
        for verb, names in {"wrote": project.written, "kept ": project.kept}.items():
            for name in names:
                typer.echo(f"{verb} {folder / name}")
        there = "" if folder == Path() else f" in {folder}"
        typer.echo(f"\nNext, fill in {folder / '.env'} and run `finance-crew doctor`{there}.")
    for warning in project.warnings():
        typer.echo(f"warning: {warning}", err=True)


def doctor(
    model: Annotated[str | None, typer.Option(help="Try this model in place of yours.")] = None,
    json: Json = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Ask no service and no model.")
    ] = False,
) -> None:
    """Check the settings, the model, the data services and the stores, and say what to fix."""
    from finance_crew.doctor import examine, summary

    checks = []
    for check in examine(model, offline):
        checks.append(check)
        if not json:
            typer.echo(check)
    code = max(check.exit_code for check in checks)
    if json:
        print_json({"ok": not code, "checks": [check.to_json() for check in checks]})
    else:
        typer.echo(f"\n{summary(checks)}")
    raise typer.Exit(code)


def mcp(as_of: AsOf = None, offline: Offline = False) -> None:
    """Serve the tools to an MCP client, over standard input and output."""
    from finance_crew.cli.console import reserve_stdout
    from finance_crew.settings import Settings

    settings, day = Settings.load(offline=offline), read_date(as_of)
    output = reserve_stdout()  # Before CrewAI and its dependencies load, as they may print.

    with importing_crewai():
        from finance_crew.mcp_server import Toolbox, serve

    serve(Toolbox(settings, day), output)
