"""Evidence as a model reads it: compact, with ids, and cut to fit a small window."""

from collections.abc import Mapping, Sequence

from finance_crew.evidence.ledger import Passage
from finance_crew.finance.display import show, title
from finance_crew.finance.figures import Figure, Gap
from finance_crew.market.directory import Company
from finance_crew.reports.footnotes import gap_lines


def digest(
    limit: int,
    companies: Sequence[Company] = (),
    figures: Mapping[str, Figure] | None = None,
    passages: Mapping[str, Passage] | None = None,
    gaps: Sequence[Gap] = (),
    notes: Sequence[str] = (),
) -> str:
    """At most `limit` characters. Each kind gets a fair share, so none crowds out the gaps."""
    rows: dict[str, list[str]] = {}
    for id, figure in (figures or {}).items():
        row = rows.setdefault(f"{figure.company} {title(figure)}", [])
        row.append(f"{figure.period} {show(figure, short=True)} {{{id}}}")
    sections = [
        ["Companies: " + "; ".join(map(str, companies))] if companies else [],
        [f"{name}: {'; '.join(cells)}" for name, cells in rows.items()],
        [
            f'{{{id}}} {p.publisher} ({p.url}) says: "{p.text}"'
            for id, p in (passages or {}).items()
        ],
        list(notes),
        [f"Not found: {line}" for line in gap_lines(gaps)],
    ]
    fitted: dict[int, str] = {}
    for index in sorted(range(len(sections)), key=lambda i: sum(map(len, sections[i]))):
        fitted[index] = _cut(sections[index], limit // (len(sections) - len(fitted)) - 1)
        limit -= len(fitted[index]) + 1
    return "\n".join(text for _, text in sorted(fitted.items()) if text)


def _cut(lines: Sequence[str], limit: int) -> str:
    text = "\n".join(lines)
    if len(text) <= limit:
        return text
    more = "\n(More is in the report's tables.)"
    kept = text[: max(0, limit - len(more))]
    # Never within a line or a cell, which could leave a number without its unit.
    return (kept.rpartition("\n")[0] or kept.rpartition(";")[0]) + more
