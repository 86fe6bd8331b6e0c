"""Evidence as a model reads it: compact, with ids, and cut to fit its window."""

from collections.abc import Mapping, Sequence

from finance_crew.evidence import Passage, RecordTable
from finance_crew.finance.display import show, title
from finance_crew.finance.figures import Figure, Gap
from finance_crew.market.company_index import Company, short_name
from finance_crew.reports.footnotes import gap_lines


def digest(
    limit: int,
    companies: Sequence[Company] = (),
    figures: Mapping[str, Figure] | None = None,
    passages: Mapping[str, Passage] | None = None,
    gaps: Sequence[Gap] = (),
    notes: Sequence[str] = (),
    tables: Sequence[RecordTable] = (),
    with_links: bool = False,
) -> str:
    """The evidence in at most `limit` characters, shared so that no kind crowds out the gaps."""
    ids = {figure: id for id, figure in (figures or {}).items()}
    tabled = {figure for table in tables for figure in table.figures}
    sections = [
        ["Companies: " + "; ".join(map(str, companies))] if companies else [],
        figure_rows({id: figure for figure, id in ids.items() if figure not in tabled}),
        [line for table in tables if table.figures for line in _table_lines(table, ids)],
        [_passage_line(id, p, with_links) for id, p in (passages or {}).items()],
        list(notes),
        [f"Not found: {line}" for line in gap_lines(gaps)],
    ]
    fitted: dict[int, str] = {}
    for index in sorted(range(len(sections)), key=lambda i: sum(map(len, sections[i]))):
        fitted[index] = _cut(sections[index], limit // (len(sections) - len(fitted)) - 1)
        limit -= len(fitted[index]) + 1
    return "\n".join(text for _, text in sorted(fitted.items()) if text)


def figure_rows(
    figures: Mapping[str, Figure], companies: Mapping[str, Company] | None = None
) -> list[str]:
    """A line for each company's metric. One that is in `companies` goes by its name."""
    names = {id: short_name(company.name) for id, company in (companies or {}).items()}
    rows: dict[str, list[str]] = {}
    for id, figure in figures.items():
        role = f" ({figure.role or figure.kind})" if figure.role or figure.kind else ""
        row = rows.setdefault(
            f"{names.get(figure.company, figure.company)} {title(figure)}{role}", []
        )
        row.append(f"{figure.period} {show(figure, short=True)} {{{id}}}")
    return [f"{name}: {'; '.join(cells)}" for name, cells in rows.items()]


def _table_lines(table: RecordTable, ids: Mapping[Figure, str]) -> list[str]:
    def word(cell: str | Figure) -> str:
        if isinstance(cell, str):
            return cell
        return f"{show(cell, short=True)} {{{ids[cell]}}}" + f" {cell.kind}" * bool(cell.kind)

    rows = (" | ".join(map(word, row)) for row in table.rows)
    return [f"{table.caption}: {' | '.join(table.header)}", *rows]


def _passage_line(id: str, passage: Passage, with_link: bool) -> str:
    """A web page's address lets a researcher read it. A document's names only what is named."""
    is_document = passage.url.startswith("file:") or "/Archives/edgar/" in passage.url
    about = passage.url if with_link and not is_document else passage.published
    return f'{{{id}}} {passage.publisher}{f" ({about})" * bool(about)} says: "{passage.text}"'


def _cut(lines: Sequence[str], limit: int) -> str:
    text = "\n".join(lines)
    if len(text) <= limit:
        return text
    more = "\n(More was found than fits here.)"
    kept, left = [], limit - len(more)
    for line in lines:  # One long line must not cost all that follow it.
        if len(line) < left:
            kept.append(line)
            left -= len(line) + 1
    # Never within a cell, which could leave a number without its unit.
    return ("\n".join(kept) or text[: max(0, left)].rpartition(";")[0]) + more
