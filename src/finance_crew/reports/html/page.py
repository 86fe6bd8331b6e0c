"""Fills the templates beside it. They escape every value, and the page may load nothing."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from finance_crew.finance.display import brief, capitalized, show, title
from finance_crew.finance.figures import Figure
from finance_crew.reports.charts.choice import choose_charts
from finance_crew.reports.content import Content
from finance_crew.reports.footnotes import describe, unguarded
from finance_crew.reports.html.prose import prose_html
from finance_crew.reports.lineage import Lineage
from finance_crew.reports.outside import cleaned, link
from finance_crew.reports.working import READABLE, Working

FOLDER = Path(__file__).parent
#: Paper cannot scroll, so a table with more columns of values is printed in parts.
PAPER_COLUMNS = 6


def as_html(content: Content) -> str:
    clean = cache(cleaned)
    templates = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: clean(value) if type(value) is str else value,
    )
    lineage = Lineage(content)
    templates.filters |= {
        "brief": brief,
        "show": show,
        "subject": lambda figure: capitalized(title(figure)),
        "exact": lambda figure: f"{figure.value:,f}",
        "unguarded": unguarded,
        "working": _working,
        "documents": _documents,
        "link": link,
        "anchor": lambda figure: f"f{lineage.index(figure)}",
    }
    templates.tests["figure"] = lambda cell: isinstance(cell, Figure)
    templates.globals |= {"content": content, "prose": prose_html, "PAPER_COLUMNS": PAPER_COLUMNS}
    style, script = (Markup((FOLDER / name).read_text("utf-8")) for name in ("page.css", "page.js"))
    return templates.get_template("page.html").render(
        charts=choose_charts(content),
        lineage=lineage,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _working(figure: Figure) -> str | None:
    """`$93,736M ÷ $391,035M`."""
    working, inputs = Working.of(figure), [show(part, short=True) for part in figure.inputs]
    return working.written(inputs, READABLE) if working else None


def _documents(figure: Figure) -> Iterable[tuple[str, str]]:
    """The address and description of each document behind a figure."""
    reported = (part for part in figure.lineage() if not part.inputs)
    return {part.source.url: describe(part.company, part.source) for part in reported}.items()
