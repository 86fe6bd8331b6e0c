"""A request as a page's handler meets it, and the kinds of response that it can give."""

from collections.abc import AsyncIterator, Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from finance_crew.reports.export import EXTENSIONS
from finance_crew.reports.html import environment
from finance_crew.runs.budget import DEFAULT_BUDGET
from finance_crew.web.workspace import Workspace

TEMPLATES = Path(__file__).parent / "templates"
#: The core's messages name a command's flags. This is what stands for each in the workspace.
FLAGS = {
    "--as-of": "“As of”",
    "--model": "“Model”",
    "--price": "“Share price”",
    "--sheet": "“Sheet”",
    **{f"--{limit.replace('_', '-')}": f"crew.yaml's {limit}" for limit in asdict(DEFAULT_BUDGET)},
}
#: In seconds: how often a stream looks whether its work has ended, and how often it redraws.
TICK, REDRAW = 0.02, 0.25


@dataclass(frozen=True)
class Visit:
    request: Request
    #: A post's form, with any files, or else the query.
    fields: ImmutableMultiDict[str, Any]

    @property
    def workspace(self) -> Workspace:
        workspace: Workspace = self.request.app.state.workspace
        return workspace

    @property
    def is_partial(self) -> bool:
        """Whether the script is asking, for a part to put into the page that is open."""
        return "x-partial" in self.request.headers

    @property
    def part(self) -> str:
        """The id of the element that the script will fill. It is empty for a whole page."""
        return self.request.headers.get("x-partial", "")

    def files(self, name: str) -> list[tuple[str, bytes]]:
        """The name and content of each file that was sent. The guard has bounded their size."""
        sent = (each for each in self.fields.getlist(name) if isinstance(each, UploadFile))
        return [(each.filename, each.file.read()) for each in sent if each.filename]

    def text(self, name: str) -> str:
        """A part of the path or a field, without the space around it. It is empty if absent."""
        value = self.request.path_params.get(name, self.fields.get(name))
        return value.strip() if isinstance(value, str) else ""

    def render(self, template: str, **values: Any) -> str:
        templates = environment(TEMPLATES, flags=FLAGS)
        templates.globals |= {"visit": self, "workspace": self.workspace, "EXTENSIONS": EXTENSIONS}
        templates.globals["address"] = address
        return templates.get_template(template).render(values)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return HTMLResponse(self.render(template, **values), status)

    def go(self, path: str) -> Response:
        """Leave the page, even from a form with `data-into`, which stays only to show a problem."""
        return Response(None, 204, {"X-Go": path}) if self.is_partial else redirect(path)

    def download(self, name: str, save: Callable[[Path], None]) -> Response:
        """What `save` writes, in the format that the address names. `name` is never typed."""
        if (extension := f".{self.text('extension')}") not in EXTENSIONS:
            raise HTTPException(404)
        with TemporaryDirectory() as folder:
            save(path := Path(folder, name + extension))
            headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
            return Response(path.read_bytes(), 200, headers, "application/octet-stream")

    def stream(self, is_running: Callable[[], bool], render: Callable[[], str]) -> Response:
        """Server-sent events for `data-live`: each new rendering, and then `done`."""

        async def events() -> AsyncIterator[str]:
            shown, due = None, 0.0
            while is_running():
                if self.workspace.is_closing():
                    return
                if anyio.current_time() >= due:
                    html, due = await run_in_threadpool(render), anyio.current_time() + REDRAW
                    if html != shown:
                        shown = html
                        yield "".join(f"data: {line}\n" for line in html.splitlines()) + "\n"
                await anyio.sleep(TICK)
            yield "event: done\ndata:\n\n"

        return StreamingResponse(events(), media_type="text/event-stream")


Handler = Callable[[Visit], Response]


def get(path: str, handler: Handler) -> Route:
    """A page that only reads. Handlers run on threads, so they may wait for a service."""
    return Route(path, lambda request: handler(Visit(request, request.query_params)))


def post(path: str, handler: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        async with request.form(max_files=20) as form:
            return await run_in_threadpool(handler, Visit(request, form))

    return Route(path, endpoint, methods=["POST"])


def address(path: str, **query: object) -> str:
    """A path with those of the fields that have a value."""
    return f"{path}?{urlencode({k: v for k, v in query.items() if v})}".removesuffix("?")


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)
