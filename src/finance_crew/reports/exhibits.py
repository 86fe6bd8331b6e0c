"""The tables and excerpts that tools laid out themselves, with their sources numbered."""

from finance_crew.evidence import Excerpt, Passage, RecordTable
from finance_crew.finance.statistics import STATISTICS
from finance_crew.reports.content import CitedExcerpt
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.tables import Table


def record_table(records: RecordTable, sources: Sources) -> Table:
    """Where each row has a passage, a last column names its source."""
    header, rows = list(records.header), [list(row) for row in records.rows]
    if records.passages:
        header.append("Source")
        for row, passage in zip(rows, records.passages, strict=True):
            row.append(f"[{sources.number_passage(passage)}]")
    totals = frozenset(number for number, row in enumerate(rows) if row[0] in STATISTICS)
    table = Table(records.caption, header, rows, records.labels, totals=totals, has_records=True)
    sources.number_tables([table])
    return table


def cited_excerpt(excerpt: Excerpt, sources: Sources) -> CitedExcerpt:
    first: dict[int, Passage] = {}
    for passage in excerpt.passages:
        first.setdefault(sources.number_passage(passage), passage)
    numbers = sorted(first)
    return CitedExcerpt(excerpt.caption, excerpt.paragraphs, numbers, [first[n] for n in numbers])
