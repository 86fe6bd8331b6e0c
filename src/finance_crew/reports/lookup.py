"""What `metrics` or `segments` found: as the content of a report, and as plain text."""

from datetime import date

from finance_crew.market.lookup import Lookup
from finance_crew.redaction import printable
from finance_crew.reports.content import Content, Prose
from finance_crew.reports.footnotes import Sources, caveats, formulas, gap_lines
from finance_crew.reports.plain import aligned, indented
from finance_crew.reports.tables import Tables


def lookup_content(found: Lookup) -> Content:
    sources, names = Sources(), {id: str(company) for id, company in found.companies.items()}
    sources.meet(tables := Tables(lambda id: names.get(id, id), found.gaps).arrange(found.figures))
    return Content(
        title=", ".join(names.values() if len(names) == 1 else names) or "Figures",
        answer=Prose(""),
        tables=tables,
        formulas=formulas(found.figures),
        notes=[*caveats(found.figures, sources), *found.notes],
        sources=sources,
        missing=gap_lines(found.gaps),
        written=date.today(),
        as_of=found.as_of,
        figures={f"E{number}": figure for number, figure in enumerate(found.figures, start=1)},
        names=names,
        gaps=found.gaps,
    )


def as_plain(content: Content) -> str:
    tables = (aligned(table, content.sources) for table in content.tables)
    return printable("\n\n".join([*tables, *indented(content.sections()), content.notice]))
