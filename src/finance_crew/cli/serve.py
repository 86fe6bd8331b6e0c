"""`serve` and `demo --serve`: the workspace in the browser."""

from typing import TYPE_CHECKING, Annotated

import typer

from finance_crew.cli.console import say
from finance_crew.cli.options import Offline

if TYPE_CHECKING:
    from finance_crew.web.workspace import Workspace

Port = Annotated[
    int | None,
    typer.Option(metavar="N", min=0, max=65535, help="The port. 0 picks a free one."),
]
Open = Annotated[bool, typer.Option(help="Open the address in your browser.")]


def serve(port: Port = None, open: Open = True, offline: Offline = False) -> None:
    """Open the workspace in your browser. Only this computer can reach it."""
    from finance_crew.settings import Settings
    from finance_crew.web.workspace import Workspace

    _serve(Workspace(Settings.load(offline=offline)), port, open)


def serve_demo(port: int | None, open: bool) -> None:
    from finance_crew.web.workspace import demo_workspace

    with demo_workspace() as workspace:
        _serve(workspace, 0 if port is None else port, open)


def _serve(workspace: "Workspace", port: int | None, open: bool) -> None:
    import webbrowser

    from finance_crew.runs.budget import in_background
    from finance_crew.web.server import PORT, Server

    server = Server(workspace, PORT if port is None else port)
    print(server.address, flush=True)
    say("The workspace is at that address, which is yours alone. Ctrl-C closes it.")
    if open:
        in_background(lambda: webbrowser.open(server.address))  # Some browsers do not return.
    server.run()
