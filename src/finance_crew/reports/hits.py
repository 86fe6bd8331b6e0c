"""The results of a search, for a terminal."""

import textwrap
from collections.abc import Sequence

from finance_crew.documents.hits import Hit
from finance_crew.redaction import printable

WIDTH = 100


def hits_text(hits: Sequence[Hit]) -> str:
    """Each hit's file, page and section, and its passage below."""
    entries = []
    for number, hit in enumerate(hits, start=1):
        section = f" ({hit.section})" if hit.section else ""
        passage = textwrap.fill(hit.text, WIDTH, initial_indent="   ", subsequent_indent="   ")
        entries.append(f"{number}. {hit.document}, page {hit.page}{section}\n{passage}")
    return printable("\n\n".join(entries)) or "Nothing was found."
