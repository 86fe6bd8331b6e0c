"""Which rows of a printed statement are the catalogue's line items, as its arithmetic proves.

A label proposes a row. The row is believed only if it is a term or the total of a sum that holds
in every column, and is no mere part of a larger line of the same name. Or else its other
columns equal figures that were filed, which needs no label and no sum: see `matched_line`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.catalogue import Metric
from finance_crew.finance.figures import Figure, Source, agrees
from finance_crew.finance.subtotals import find_subtotals
from finance_crew.tables.cells import FACTORS, Cell, PrintedTable
from finance_crew.tables.grid import Row

#: EPS may differ this much from net income over shares, as preferred dividends come between.
EPS_TOLERANCE = Decimal("0.02")
_PROFIT = r"(income|earnings|profit|loss)"
_CASH = r"(net )?cash (flows? )?((provided|generated|used|from|by|in|for) )*"
#: How statements label each line, once `plain_label` has tidied the label.
LABELS = {
    "income": {
        "revenue": r"(net |operating )*(revenues?|sales)( net.*| to customers)?",
        "cost_of_revenue": r"costs? of (net )?(revenues?|sales|(goods|products) sold)",
        "gross_profit": r"gross (profit|margin)",
        "research_development": r"research and development( expenses?)?",
        "selling_general_administrative": r"(selling|sales) general and administrative( \w+)?",
        "sales_marketing": r"(sales|selling) and marketing( expenses?)?",
        "operating_income": rf"operating {_PROFIT}|{_PROFIT} from operations",
        "pretax_income": rf"{_PROFIT} (from continuing operations )?before "
        r"((provision|benefit) (for|from) )?(income )?tax(es)?( expense| provision| on income)?",
        "income_tax": r"(provision|benefit) (for|from) (income )?taxes( on income)?"
        r"|income tax(es)?( expense| provision| benefit)?",
    },
    "balance": {
        "cash": r"cash and (cash )?equivalents",
        "accounts_receivable": r"(trade )?(accounts receivable|receivables)( trade)?"
        r"( net.*| less.*)?",
        "inventory": r"(merchandise )?inventor(y|ies)( net)?",
        "current_assets": r"current assets",
        "property_plant_equipment": r"property (plant )?and equipment net"
        r"|net property (plant )?and equipment",
        "goodwill": r"goodwill",
        "total_assets": r"assets",
        "accounts_payable": r"accounts payable",
        "current_liabilities": r"current liabilities",
        "total_liabilities": r"liabilities",
        "equity": r"(?!liabilities)(.* )?(share|stock)holders equity",
    },
    "cash_flow": {
        "operating_cash_flow": rf"{_CASH}operating activities",
        "investing_cash_flow": rf"{_CASH}investing activities",
        "financing_cash_flow": rf"{_CASH}financing activities",
        "depreciation_amortization": r"depreciation and amortization",
        "stock_based_compensation": r"(stock|share) based compensation( expense)?",
        "capex": r"capital expenditures|(purchases? of|additions to|payments for acquisition of) "
        r"property (plant )?and equipment",
        "dividends_paid": r"(cash )?dividends paid|dividend payments",
        "buybacks": r"(payments related to )?repurchases? of (common )?stock",
    },
}
#: A row that adds into a total with these words is only a part of the line.
_WHOLES = {
    "revenue": r"(?!.*cost).*(revenue|sales)",
    "cost_of_revenue": r"costs? of ",
    "inventory": r".*inventor",
    "accounts_receivable": r".*receivable",
}
#: The catalogue has these as positive amounts, where a statement may print them as deductions.
_OUTLAYS = {
    *("cost_of_revenue", "research_development", "selling_general_administrative"),
    *("sales_marketing", "capex", "dividends_paid", "buybacks"),
}
_MINORITY = re.compile(r"non ?controlling|minority")
#: How many digits must equal filed ones to rule out chance: in the line's own statement or in a
#: row that names it, and in any other row.
DIGITS_IF_LIKELY, DIGITS_ELSEWHERE = 3, 6


class Unproven(Unavailable):
    """A line that a statement may well have, under a label that could not be proved.

    It is no `NoData`, which a formula's `optional()` would count as zero.
    """

    kind = "missing"


class Term(NamedTuple):
    """A row's part in a sum: the total, and whether the row is added to it or taken from it."""

    total: Row
    sign: int


class ProvenLine(NamedTuple):
    """A cell that is a catalogue metric, once multiplied by `sign`."""

    metric: str
    cell: Cell
    sign: int = 1

    @property
    def period(self) -> str:
        return self.cell.period.label if self.cell.period else ""

    def figure(self, company: str, source: Source) -> Figure:
        figure = self.cell.figure(company, self.metric, source)
        return replace(figure, value=figure.value * self.sign + 0)


def proven_lines(table: PrintedTable) -> list[ProvenLine]:
    """The line items of a primary statement, in each of its columns that is only a period."""
    if not table.statement:
        return []
    cells = [c for c in table.cells if c.period and not c.column and not c.is_adjusted]
    columns, printed = sorted({cell.position for cell in cells}), table.grid.rows
    # Across a balance sheet's two sides, any line of equity would be the assets less the others.
    side = next((n + 1 for n, row in enumerate(printed) if plain_label(row.label) == "assets"), 0)
    terms = find_sums(printed[:side], columns) | find_sums(printed[side:], columns)
    summed = [r for r in printed if r in terms or any(t.total is r for t in terms.values())]
    rows = {
        metric: row
        for metric, label in LABELS[table.statement].items()
        if (row := _whole_line(metric, label, summed, terms))
    }
    if table.statement == "income" and (row := _net_income(summed)):
        rows["net_income"] = row
    if table.statement == "balance" and any(_MINORITY.search(plain_label(r.label)) for r in summed):
        rows.pop("equity", None)
        if row := _parents_equity(summed):
            rows["equity"] = row
    lines = [
        ProvenLine(metric, cell, _sign(metric, cell, terms))
        for metric, row in rows.items()
        for cell in cells
        if cell.row is row
    ]
    profits = [line.cell for line in lines if line.metric == "net_income"]
    return lines + [line for profit in profits for line in _per_share_lines(profit, cells)]


def find_sums(rows: Sequence[Row], columns: Sequence[int]) -> dict[Row, Term]:
    """For each row that goes into a total below it, that total. A total then stands for them."""
    rows = [row for row in rows if any(n in row.amounts for n in columns)]
    printed = [[row.amounts.get(n) for n in columns] for row in rows]
    places = Counter(
        amount.decimals for line in printed for amount in line if amount and amount.value
    )
    decimals = places.most_common(1)[0][0] if places else 0
    lines = [[round(a.value.scaleb(decimals)) if a else None for a in line] for line in printed]
    return {
        rows[part.line]: Term(rows[total], part.sign)
        for total, parts in find_subtotals(lines, adjacent_only=True).items()
        for part in parts
    }


def _whole_line(
    metric: str, label: str, summed: Sequence[Row], terms: dict[Row, Term]
) -> Row | None:
    """The one row with this label that is not a part of a larger line like it."""

    def is_part(row: Row) -> bool:
        total = plain_label(terms[row].total.label) if row in terms else None
        is_unnamed_sum = total == "" and metric == "revenue" and _all_added(terms, terms[row].total)
        return is_unnamed_sum or bool(total and re.match(_WHOLES.get(metric, f"({label})$"), total))

    found = [
        row for row in summed if re.fullmatch(label, plain_label(row.label)) and not is_part(row)
    ]
    if metric in ("cost_of_revenue", "depreciation_amortization") and found:
        # A second such line beside it, as for services or for intangibles, makes it a part.
        alike = r"costs? of " if metric == "cost_of_revenue" else r"amortization of (?!debt)"
        total = terms[found[0]].total if found[0] in terms else None
        beside = (row for row, term in terms.items() if term.total is total and row not in found)
        if any(re.search(alike, plain_label(row.label)) for row in beside):
            return None
    # A breakdown under the statement may end with the same total again.
    values = {tuple(amount.value for amount in row.amounts.values()) for row in found}
    return found[0] if len(values) == 1 else None


def _all_added(terms: dict[Row, Term], total: Row) -> bool:
    parts = [(row, term.sign) for row, term in terms.items() if term.total is total]
    return all(sign * a.value >= 0 for row, sign in parts for a in row.amounts.values())


def _net_income(summed: Sequence[Row]) -> Row | None:
    """The parent's share of the profit, which is all of it unless a minority has a line."""
    labels = {row: plain_label(row.label) for row in summed}
    has_minority = any(_MINORITY.search(label) for label in labels.values())
    wanted = rf"net {_PROFIT}" + (r" attributable to .*" if has_minority else "")
    own = (row for row, label in labels.items() if not _MINORITY.search(label))
    return next((row for row in own if re.fullmatch(wanted, labels[row])), None)


def _parents_equity(summed: Sequence[Row]) -> Row | None:
    """The last total of equity above the minority's share, which alone leaves that out."""
    labels = [plain_label(row.label) for row in summed]
    minority = max((n for n, label in enumerate(labels) if _MINORITY.match(label)), default=0)
    totals = [n for n in range(minority) if re.fullmatch(LABELS["balance"]["equity"], labels[n])]
    return summed[totals[-1]] if totals else None


def _sign(metric: str, cell: Cell, terms: dict[Row, Term]) -> int:
    if metric == "income_tax":  # An expense if it is taken away, and a benefit if it is added.
        return -terms[cell.row].sign if cell.row in terms else 1
    return -1 if metric in _OUTLAYS and cell.amount.value < 0 else 1


def _per_share_lines(profit: Cell, cells: Sequence[Cell]) -> Iterator[ProvenLine]:
    """EPS and the count of shares, where the one times the other is the net income."""
    measured = {}
    for cell in (cell for cell in cells if cell.position == profit.position):
        with suppress(NoData):
            measured[cell] = cell.measured()
    for basis in ("basic", "diluted") if profit in measured else ():
        own = {cell: m for cell, m in measured.items() if basis in _basis(cell.row)}
        counts = [cell for cell, m in own.items() if m.unit == "shares" and m.value > 0]
        each = [c for c, m in own.items() if m.unit.endswith("/share") and _is_all_profit(c.row)]
        if len(counts) == len(each) == 1:
            exact = measured[profit].value / own[counts[0]].value
            if abs(own[each[0]].value - exact) <= Decimal("0.006") + abs(exact) * EPS_TOLERANCE:
                yield ProvenLine(f"eps_{basis}", each[0])
                yield ProvenLine(f"shares_{basis}", counts[0])


def _basis(row: Row) -> list[str]:
    """`basic`, `diluted` or both, from a row's label or else from its section."""
    texts = (text.lower() for text in (row.label, *reversed(row.sections)))
    return next(filter(None, (re.findall(r"basic|diluted", text) for text in texts)), [])


def _is_all_profit(row: Row) -> bool:
    pattern = r"(?i)continu|dividend"
    return not re.search(pattern, row.label) and not (
        len(row.label.split()) == 1 and re.search(pattern, "".join(row.sections[-1:]))
    )


def plain_label(label: str) -> str:
    """A label in lower case, without its asides, its punctuation or a leading "total"."""
    label = re.sub(r"\([^()]*\)|['\u2019]", "", label.lower()).replace("&", " and ")
    return " ".join(re.findall(r"[a-z]+", label)).removeprefix("total ")


def matched_line(
    tables: Iterable[PrintedTable],
    metric: Metric,
    period: str,
    filed: Callable[[str], Figure | None],
) -> ProvenLine | None:
    """A metric's cell for a period. Rows that fit equally and differ are not chosen between."""
    if metric.section == "balance" and metric.name not in (*LABELS["balance"], "loans", "deposits"):
        return None  # Debt and the like may be in one row this year, and in two the next.
    signs = (1, -1) if metric.section == "cash_flow" else (1,)
    factors = (1,) if metric.unit == "per_share" else FACTORS
    names = [plain_label(spelling) for spelling in metric.spellings]
    found: dict[Decimal, ProvenLine] = {}
    for table in (table for table in tables if table.statement in (None, metric.section)):
        for row, cells in (item for item in table.reported.items() if period in item[1]):
            is_named = any(name in plain_label(row.label) for name in names)
            least = DIGITS_IF_LIKELY if table.statement or is_named else DIGITS_ELSEWHERE
            others = (label for label in cells if label != period)
            known = {cells[label]: figure for label in others if (figure := filed(label))}
            for sign, factor in product(signs, factors):
                if _equal_digits(known, sign * factor) >= least:
                    own = cells[period].scaled(factor, next(iter(known.values())).unit)
                    found.setdefault(
                        sign * own.measured().value, ProvenLine(metric.name, own, sign)
                    )
    # Rows that differ only in an earlier period are the same line, before and after some trifle.
    return next(iter(found.values()), None) if len(found) == 1 or filed(period) else None


def _equal_digits(known: Mapping[Cell, Figure], factor: int) -> int:
    """How many digits of a row equal filed ones, less those that differ, as recast ones may."""
    digits = 0
    for cell, filed in known.items():
        value, size = factor * cell.amount.value, len(cell.amount.value.as_tuple().digits)
        if value and value == filed.value:
            digits += size
        # A fourth quarter is worked out from rounded amounts.
        elif not agrees(value, filed.value):
            digits -= size
    return digits
