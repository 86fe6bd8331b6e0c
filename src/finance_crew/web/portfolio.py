"""The portfolio: its holdings, a look at a file before it replaces them, and its watch."""

import secrets
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from starlette.responses import Response

from finance_crew.errors import NoData, UsageError
from finance_crew.portfolio.broker_files import Export, read_export
from finance_crew.portfolio.holdings import Portfolio
from finance_crew.runs.store import RunStore
from finance_crew.watch import load_watchlists
from finance_crew.web.runs import RunView
from finance_crew.web.visit import Visit, get, post, redirect

PATH = "/library/portfolio"
MAX_DIGESTS = 5


def show(visit: Visit) -> Response:
    settings = visit.workspace.settings
    portfolio, held = Portfolio(settings.home), Export()
    with suppress(NoData):
        held = Export(portfolio.holdings(), portfolio.left_out())
    digests = RunStore(settings.home).of_report("watch", MAX_DIGESTS)
    return visit.page(
        "library_portfolio.html",
        held=held,
        watchlists=[
            name
            for name in load_watchlists(settings.config)
            if name != "portfolio" or held.holdings
        ],
        digests=[RunView.of(visit, stored) for stored in digests],
    )


def preview(visit: Visit) -> Response:
    """The file is read from memory, and nothing is stored until `replace`."""
    if not (files := visit.files("file")):
        raise UsageError("Choose a CSV or .xlsx file first.")
    (name, sent), workspace = files[0], visit.workspace
    path, sheet = Path(PureWindowsPath(name).name), visit.text("sheet") or None
    export = read_export(path, workspace.market().companies, sheet, sent)
    workspace.previews.append((id := secrets.token_hex(4), export))
    return visit.page("library_preview.html", export=export, id=id)


def replace(visit: Visit) -> Response:
    if not (export := dict(visit.workspace.previews).get(visit.text("id"))):
        raise UsageError("That preview is no longer kept. Choose the file again.")
    Portfolio(visit.workspace.settings.home).replace(export.holdings, export.left_out)
    return redirect(PATH)


ROUTES = [get(PATH, show), post(f"{PATH}/preview", preview), post(PATH, replace)]
