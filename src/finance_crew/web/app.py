"""The workspace's pages, its files, and what is shown when a page fails."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from finance_crew.errors import FinanceCrewError
from finance_crew.reports import html
from finance_crew.web import (
    ask,
    check,
    companies,
    library,
    portfolio,
    progress,
    runs,
    screens,
    setup,
    source,
    valuation,
)
from finance_crew.web.jobs import explain
from finance_crew.web.visit import Visit
from finance_crew.web.workspace import Workspace

#: Each has `ROUTES`, and the first that fits an address gets it.
#: templates/base.html lists those that are in the navigation.
PAGES = ask, runs, valuation, companies, screens, check, library, portfolio, source, setup, progress


def create_app(workspace: Workspace) -> Starlette:
    app = Starlette(
        routes=[
            *(route for page in PAGES for route in page.ROUTES),
            Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
            Mount("/report", StaticFiles(directory=html.FOLDER)),
        ],
        exception_handlers=dict.fromkeys((FinanceCrewError, HTTPException, Exception), _failed),
    )
    app.state.workspace = workspace
    return app


def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, problem = error.status_code, error.detail
        problem = "There is no page at this address." if problem == "Not Found" else problem
    else:
        is_input = isinstance(error, FinanceCrewError) and error.exit_code == 2
        status, problem = 400 if is_input else 500, explain(error)
    visit = Visit(request, request.query_params)
    return visit.page(
        "problem.html" if visit.is_partial else "failed.html", status, problem=problem
    )
