"""Every number opens its source: the document, at the very cell or sentence.

The address holds the figure or the passage itself, so any page can link to it, and it lasts.
"""

import base64
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace

import msgspec
from starlette.responses import Response

from finance_crew.errors import Unavailable, UsageError
from finance_crew.evidence import Passage
from finance_crew.finance.figures import Figure
from finance_crew.originals.locating import Originals, has_original
from finance_crew.redaction import scrubbed
from finance_crew.reports.content import Content
from finance_crew.reports.footnotes import describe
from finance_crew.reports.html import Rendering
from finance_crew.web.visit import FLAGS, Visit, get


@dataclass(frozen=True)
class _Cited:
    figure: Figure | None = None
    passage: Passage | None = None


def traced(content: Content, links: Mapping[str, str] = {}) -> Rendering:
    """A report's parts for any page, with numbers that open their formulas and their documents."""
    return Rendering(content, f"f{secrets.token_hex(3)}-", address_of, links, FLAGS)


def address_of(cited: Figure | Passage) -> str | None:
    """Where it is shown in its document, for a link with `data-original`."""
    if not has_original(cited):
        return None
    if isinstance(cited, Figure):
        record = _Cited(figure=replace(cited, notes=(), superseded=(), disputed_by=None))
    else:
        record = _Cited(passage=cited)
    text = msgspec.json.encode(scrubbed(_filled(msgspec.to_builtins(record))))
    return f"/source?cited={base64.urlsafe_b64encode(text).decode()}"


def show(visit: Visit) -> Response:
    cited, workspace = _read(visit.text("cited")), visit.workspace
    page = visit.text("page")
    original = lack = None
    try:
        originals = Originals(workspace.settings, workspace.market())
        original = originals.of(cited, int(page[:6]) if page.isdecimal() else None)
    except Unavailable as error:
        lack = str(error)
    if isinstance(cited, Figure):
        source = (original and original.stand_in) or cited.source
        name, url = describe(cited.company, source), source.url
    else:
        name, url = cited.publisher, cited.url
    return visit.page(
        "original.html" if visit.is_partial else "source.html",
        cited=cited,
        name=name,
        url=url,
        original=original,
        lack=lack,
        base64=lambda data: base64.b64encode(data).decode(),
    )


def _filled(record: dict[str, object]) -> dict[str, object]:
    """Without the fields that are at their defaults, since a page may hold a thousand links."""
    return {
        name: _filled(value) if isinstance(value, dict) else value
        for name, value in record.items()
        if value not in (None, (), False)
    }


def _read(text: str) -> Figure | Passage:
    try:
        record = msgspec.json.decode(base64.urlsafe_b64decode(text), type=_Cited)
        if cited := record.figure or record.passage:
            return cited
    except (ValueError, RecursionError):
        pass
    raise UsageError("This link to a source is not whole. Open it again from its report.")


ROUTES = [get("/source", show)]
