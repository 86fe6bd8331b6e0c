"""Serving the workspace on a port of this computer."""

import gc
import secrets
import socket

import uvicorn

from finance_crew.errors import UsageError
from finance_crew.research import load_crew
from finance_crew.runs.budget import in_background
from finance_crew.web.app import create_app
from finance_crew.web.guard import Guard
from finance_crew.web.workspace import Workspace

HOST, PORT = "127.0.0.1", 8642


class Server:
    """It listens from the moment that it is made, so `address` can be opened at once."""

    def __init__(self, workspace: Workspace, port: int) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise UsageError(
                f"Port {port} cannot be used: {str(error.strerror).partition(' (')[0]}. "
                "Choose another with --port, or a free one with --port 0."
            ) from None
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(32)
        self.origin = f"http://{HOST}:{port}"
        self.address = f"{self.origin}/?token={token}"
        config = uvicorn.Config(
            Guard(create_app(workspace), token, port),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # It would hold the token.
            proxy_headers=False,
            timeout_graceful_shutdown=2,
            callback_notify=_close_unused_stores,
            timeout_notify=3,
        )
        self._uvicorn = uvicorn.Server(config)
        workspace.is_closing = lambda: self._uvicorn.should_exit

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        in_background(_warm_up)  # While the first question is being typed.
        self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


def _warm_up() -> None:
    load_crew()
    gc.freeze()  # CrewAI's million objects then cost no collection any time.


async def _close_unused_stores() -> None:
    """A request's stores stay open until they are collected, which a command does rarely."""
    gc.collect()
