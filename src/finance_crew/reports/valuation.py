"""A valuation as a report."""

from collections.abc import Iterator, Sequence
from datetime import date

from finance_crew.finance.display import capitalized, show, title
from finance_crew.finance.figures import Figure
from finance_crew.reports.charts import RANGE_HEADER
from finance_crew.reports.content import Cited, Content, Prose
from finance_crew.reports.footnotes import LEGEND, Sources, caveats, gap_lines
from finance_crew.reports.tables import MAX_COLUMNS, Cell, Table
from finance_crew.valuation.assumptions import DEFINITIONS, Assumption
from finance_crew.valuation.methods import PROJECTED, TOTALS
from finance_crew.valuation.multiples import Range
from finance_crew.valuation.result import Valuation
from finance_crew.valuation.summary import conclusions

AUTHORS = {"user": "You", "model": "The model", "default": "Default"}


def valuation_content(valuation: Valuation) -> Content:
    sources = Sources()
    tables = [table for table in _tables(valuation, sources) if table.rows]
    sources.number_tables(tables)
    inputs = [each.figure for each in valuation.assumptions if not each.figure.kind]
    notes = [note for note in valuation.notes if note not in valuation.warnings]
    return Content(
        title=f"Valuation of {valuation.company.label}",
        answer=_answer(valuation, sources),
        tables=tables,
        formulas={},
        notes=[LEGEND, *notes, *caveats(inputs, sources)],
        sources=sources,
        missing=gap_lines(valuation.gaps),
        written=date.today(),
        as_of=valuation.as_of,
        figures=valuation.figures,
        names={company.id: company.label for company in (valuation.company, *valuation.peers)},
        gaps=valuation.gaps,
    )


def origin(assumption: Assumption, sources: Sources | None) -> str:
    """Where a default comes from, with the numbers of its documents."""
    if assumption.by != "default":
        return ""
    figure = assumption.figure
    if DEFINITIONS[assumption.name].formula or not figure.source.url:
        return capitalized(assumption.rule)
    when = "" if figure.kind else f" ({figure.period})"
    documents = f" {sources.documents(figure)}" if sources else ""
    return capitalized(assumption.rule) + when + documents


def bridge_label(sign: str, name: str) -> str:
    words = {"+": "plus ", "-": "less ", "/": "divided by "}
    return capitalized(words.get(sign, "") + (TOTALS.get(name) or DEFINITIONS[name]).label)


def assumptions_table(valuation: Valuation, sources: Sources | None = None) -> Table:
    rows: list[list[Cell]] = [
        [each.name, AUTHORS[each.by], origin(each, sources), each.figure]
        for each in valuation.assumptions
    ]
    header = ["Name", "Whose", "Where it comes from", "Value"]
    return Table(
        f"Assumptions for {valuation.company.label}", header, rows, labels=3, has_records=True
    )


def ranges_table(ranges: Sequence[Range], price: Figure | None) -> Table:
    rows: list[list[Cell]] = []
    for each in ranges:
        at = f" ({', '.join(map(show, each.multiples))})" if each.multiples else ""
        rows.append([each.label + at, each.low, each.middle, each.high])
    if rows and price:
        rows.append(["Price", "", price, ""])
    return Table("Ranges of the value per share", list(RANGE_HEADER), rows)


def _answer(valuation: Valuation, sources: Sources) -> Prose:
    cited: list[Cited] = []

    def slot(figure: Figure) -> str:
        cited.append(Cited(show(figure), sources.marks(figure), figure))
        return Prose.slot(len(cited) - 1)

    lines = (
        "".join(part if isinstance(part, str) else slot(part) for part in sentence)
        for sentence in conclusions(valuation.company.common_name, valuation.figures.values())
    )
    said = [*lines, *valuation.warnings]
    if not valuation.value_per_share:
        lacking = f'There is no value by {valuation.sheet.method.title}; "Not found" says why.'
        said.insert(len(valuation.at_multiples), lacking)
    return Prose(" ".join(said), tuple(cited))


def _tables(valuation: Valuation, sources: Sources) -> Iterator[Table]:
    cells, method = valuation.sheet.cells, valuation.sheet.method
    rows: list[list[Cell]]
    yield assumptions_table(valuation, sources)
    if lines := valuation.projections:
        years = [figure.period for figure in next(iter(lines.values())) if figure]
        rows = [
            [capitalized(PROJECTED[line].label), *(figure or "" for figure in figures)]
            for line, figures in lines.items()
        ]
        yield from Table("Projection", ["", *years], rows).split(MAX_COLUMNS)
        steps = [(sign, name) for sign, name in method.bridge if name in cells]
        rows = [[bridge_label(sign, name), cells[name]] for sign, name in steps]
        totals = frozenset(number for number, (sign, _) in enumerate(steps) if sign == "=")
        yield Table("From present values to a share", ["", "Amount"], rows, totals=totals)
    if table := valuation.sensitivity:
        rows = [
            [show(rate), *(value or "n/a" for value in row)]
            for rate, row in zip(table.rates, table.values, strict=True)
        ]
        rate_name = method.rate.replace("_", " ")
        caption = f"Value per share, by {rate_name} (down) and terminal growth (across)"
        yield Table(caption, ["", *map(show, table.growths)], rows)
    rows = []
    for case in valuation.cases:
        changed = ", ".join(f"{figure.metric} {show(figure)}" for figure in case.changed)
        rows.append([capitalized(case.name), changed, case.value or "n/a"])
    yield Table("Cases", ["", "What differs", "Value per share"], rows, labels=2)
    yield ranges_table(valuation.ranges, valuation.price)
    rows = [[capitalized(title(figure)), figure.period, figure] for figure in valuation.forward]
    yield Table("Forward multiples", ["", "Year", "Multiple"], rows, labels=2)
