"""Checking a pasted text or a dropped file, claim by claim."""

import secrets
from pathlib import Path
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import Response

from finance_crew.checker.factcheck import FactCheck
from finance_crew.documents.formats import Document, read_file, reading
from finance_crew.documents.knowledge import files_named
from finance_crew.errors import UsageError
from finance_crew.reports.content import Content
from finance_crew.reports.export import save_check
from finance_crew.reports.marked_text import marked_content
from finance_crew.web.jobs import BackgroundJob
from finance_crew.web.library import own_documents
from finance_crew.web.source import traced
from finance_crew.web.visit import Visit, get, post

PASTED = "Your text"


class Checked(NamedTuple):
    name: str
    check: FactCheck
    content: Content


def show(visit: Visit) -> Response:
    return visit.page("check.html", documents=own_documents(visit), text="", job=None)


def start(visit: Visit) -> Response:
    """What is wrong with the input is said at once, beside the form that still holds it."""
    workspace, files = visit.workspace, own_documents(visit)
    name, sent = next(iter(visit.files("file")), (PASTED, None))
    if sent is None and not visit.text("text"):
        raise UsageError("Paste a text or choose a file first.")
    with reading(name):
        pasted = visit.text("text").encode(errors="replace")
        document = read_file(Path(name), pasted if sent is None else sent)
    against: dict[Path, Document] = {}
    for each in files_named(visit.text("against"), files) if visit.text("against") else ():
        with reading(each):
            against[files[each]] = read_file(files[each])

    def work(progress: object) -> Checked:
        market = workspace.market()
        check = FactCheck.of_document(document, market, name, against)
        return Checked(name, check, marked_content(check, name, market.as_of, None))

    workspace.jobs.start(f"check {(id := secrets.token_hex(4))}", work)
    return visit.go(f"/check/{id}")


def result(visit: Visit) -> Response:
    job = _job(visit)
    is_running = job.is_running
    checked: Checked | None = None if is_running else job.result
    return visit.page(
        "check.html",
        documents=own_documents(visit),
        text=checked.check.text if checked and checked.name == PASTED else "",
        job=job,
        is_running=is_running,
        checked=checked,
        marked=checked and traced(checked.content),
    )


def export(visit: Visit) -> Response:
    if not (checked := _job(visit).result):
        raise HTTPException(404)
    content, document, banner = checked.content, checked.check.to_json(), visit.workspace.banner
    return visit.download("fact-check", lambda path: save_check(path, content, document, banner))


def _job(visit: Visit) -> BackgroundJob:
    if job := visit.workspace.jobs.get(f"check {visit.text('id')}"):
        return job
    raise HTTPException(404, "Only the latest checks are kept, until a restart. Check it again.")


ROUTES = [
    get("/check", show),
    post("/check", start),
    get("/check/{id}", result),
    get("/check/{id}/marked.{extension}", export),
]
