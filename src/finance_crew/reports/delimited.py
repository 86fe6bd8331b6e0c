"""Figures as CSV. Values are exact and in whole units, and percentages are fractions."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from finance_crew.reports.content import Content
from finance_crew.reports.outside import cleaned

COLUMNS = "kind id company name metric segment period period_end value unit formula source text"

Field = str | Decimal | None


def as_rows(content: Content) -> str:
    """A row for each figure, passage, note and gap, and one for the notice."""
    columns = COLUMNS.split()
    return as_delimited([columns, *([*map(row.get, columns)] for row in _records(content))])


def as_delimited(rows: Iterable[Sequence[Field]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _records(content: Content) -> Iterator[dict[str, Field]]:
    for id, figure in content.figures.items():
        yield {
            "kind": "figure",
            "id": id,
            "company": figure.company,
            "name": content.names.get(figure.company, "").rpartition(" (")[0],
            "metric": figure.metric,
            "segment": figure.segment,
            "period": figure.period,
            "period_end": str(figure.period_end),
            "value": figure.value,
            "unit": figure.unit,
            "formula": figure.formula,
            "source": " ".join(dict.fromkeys(source.url for source in figure.sources())),
            "text": "; ".join([*["in percentage points"] * figure.in_points, *figure.notes]),
        }
    for id, passage in content.passages.items():
        yield {"kind": "passage", "id": id, "source": passage.url, "text": passage.text}
    for note in filter(None, [content.banner, *content.notes]):
        yield {"kind": "note", "text": note}
    for gap in content.gaps:
        yield {"kind": "gap", "text": gap.reason, **gap.to_json()}
    yield {"kind": "notice", "text": content.notice}


def _inert(field: Field) -> str:
    """A spreadsheet runs text that starts like a formula, unless a quote comes first."""
    if isinstance(field, Decimal):
        return f"{field:f}"
    text = " ".join(cleaned(field or "").split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
