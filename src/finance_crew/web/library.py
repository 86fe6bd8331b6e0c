"""The library: past runs, the documents of the knowledge folder, and what is remembered."""

import re
from dataclasses import replace
from pathlib import Path

from starlette.responses import Response

from finance_crew.documents.formats import MAX_BYTES
from finance_crew.documents.knowledge import (
    REMOVED,
    add_document,
    check_query,
    index_knowledge,
    list_files,
    page_url,
    remove_document,
    search_knowledge,
)
from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.evidence import Passage
from finance_crew.memory.store import MemoryStore
from finance_crew.runs.store import RunStore
from finance_crew.sources.http import MEGABYTE
from finance_crew.web.runs import RunView
from finance_crew.web.source import address_of
from finance_crew.web.visit import Visit, address, get, post, redirect

PAGE, MAX_HITS = 25, 8
DOCUMENTS, MEMORY = "/library/documents", "/library/memory"
#: The dots that lead from a printed row's label to its amounts.
_LEADER = re.compile(r"\s*(?:\. ?){4,}\s*")


def runs(visit: Visit) -> Response:
    skipped = int(text[:9]) if (text := visit.text("from")).isdecimal() else 0
    found = RunStore(visit.workspace.settings.home).search(visit.text("q"), PAGE + 1, skipped)
    return visit.page(
        "library_found_runs.html" if visit.is_partial else "library_runs.html",
        runs=[RunView.of(visit, stored) for stored in found[:PAGE]],
        older=found[PAGE:] and address("/library", q=visit.text("q"), **{"from": skipped + PAGE}),
    )


def own_documents(visit: Visit) -> dict[str, Path]:
    folder = visit.workspace.settings.knowledge
    return list_files(folder) if folder and folder.exists() else {}


def documents(visit: Visit) -> Response:
    if visit.part == "hits":
        return _hits(visit)
    if visit.part == "documents":
        return _indexed(visit)
    return visit.page(
        "library_documents.html",
        files=own_documents(visit),
        limit=MAX_BYTES // MEGABYTE,
        REMOVED=REMOVED,
    )


def _indexed(visit: Visit) -> Response:
    """The documents once the index has caught up with the folder, however they came into it."""
    try:
        entries, problem = index_knowledge(visit.workspace.settings, lambda message: None), None
    except FinanceCrewError as error:
        entries, problem = {}, str(error)
    files = own_documents(visit)
    return visit.page("library_files.html", files=files, entries=entries, problem=problem)


def _hits(visit: Visit) -> Response:
    settings, query = visit.workspace.settings, visit.text("q")
    if not any(map(str.isalnum, query)):
        raise UsageError("Type some words to search for.")
    check_query(query)
    results, hits = search_knowledge(settings, query, MAX_HITS), []
    for hit in results.hits:
        url = page_url(settings.knowledge or Path(), hit.document, hit.page)
        passage = Passage.of(hit.text, hit.document, url, f"{hit.document}, page {hit.page}")
        hits.append((replace(hit, text=_LEADER.sub(" … ", hit.text)), address_of(passage)))
    return visit.page("library_hits.html", results=results, hits=hits)


def add(visit: Visit) -> Response:
    if not (files := visit.files("file")):
        raise UsageError("Choose a file first.")
    folder, problems = visit.workspace.own_folder("knowledge"), []
    for name, content in files:
        try:
            add_document(folder, name, content)
        except UsageError as error:
            problems.append(str(error))
    return visit.go(address(DOCUMENTS, refused="\n".join(problems)))


def remove(visit: Visit) -> Response:
    name = str(visit.fields.get("name", ""))
    remove_document(visit.workspace.own_folder("knowledge"), name)
    return redirect(address(DOCUMENTS, removed=name))


def memory(visit: Visit) -> Response:
    return visit.page("library_memory.html", memories=_memories(visit).all())


def remember(visit: Visit) -> Response:
    _memories(visit).add("preference", visit.text("text"))
    return visit.go(MEMORY)


def forget(visit: Visit) -> Response:
    store = _memories(visit)
    if visit.text("everything"):
        store.forget_everything()
    else:
        store.forget([memory for memory in store.all() if str(memory.id) == visit.text("id")])
    return redirect(MEMORY)


def _memories(visit: Visit) -> MemoryStore:
    return MemoryStore(visit.workspace.settings.home)


ROUTES = [
    get("/library", runs),
    get(DOCUMENTS, documents),
    post(DOCUMENTS, add),
    post(f"{DOCUMENTS}/remove", remove),
    get(MEMORY, memory),
    post(MEMORY, remember),
    post(f"{MEMORY}/forget", forget),
]
