"""Finding the financial statements among a filing's tables, and reading their lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import msgspec

from finance_crew.finance.subtotals import Part, find_subtotals
from finance_crew.sources.inline_xbrl import InlineFact, InlineFiling, Table

StatementKind = Literal["income", "comprehensive_income", "balance", "cash_flow"]
#: In the order in which they are shown, each with the title for one that prints none.
TITLES: dict[StatementKind, str] = {
    "income": "Income statement",
    "comprehensive_income": "Comprehensive income",
    "balance": "Balance sheet",
    "cash_flow": "Cash flow statement",
}
_TITLE = re.compile(
    r"(?i)\bstatements? of\b|\b(income|earnings|flows?) statements?\b|\bbalance sheets?\b"
)
MAX_TITLE = 140
#: What stands beside a title: its scale, a note's number, or that it is a second page.
_ASIDES = re.compile(
    r"(?i)\([^()]*(\d|\bin\b)[^()]*\)|\W*\b(continued|cont\Wd|concluded|unaudited)\b\W*"
)
_TOTAL = re.compile(r"(?i)total|net cash")
#: The tags, of US GAAP and of IFRS, by which a statement is known.
_CASH_FLOW = re.compile(r"(NetCashProvidedBy|CashFlowsFrom)UsedIn\w+Activities")
_BALANCE_END = {"LiabilitiesAndStockholdersEquity", "EquityAndLiabilities"}
_BALANCE = {"Assets", "Liabilities", "NetAssetsLiabilities", *_BALANCE_END}
_PROFIT = re.compile(r"NetIncomeLoss|ProfitLoss|IncomeLossFromContinuingOperations")
_MINORITY = re.compile(r"(?<!Portion)AttributableTo\w*NoncontrollingInterests?$")
_EQUITY_AXES = {"StatementEquityComponentsAxis", "ComponentsOfEquityAxis"}
#: The first and last of a table's columns that a cell spans.
Cell = tuple[int, int] | None


class Column(msgspec.Struct, frozen=True, array_like=True):
    """The days that a column covers. A balance sheet's has no start."""

    start: date | None
    end: date


class Line(msgspec.Struct, gc=False, array_like=True):
    """A printed line of a statement. A heading has a label and no facts."""

    label: str
    #: One for each of the statement's columns. None where the cell is blank.
    facts: list[InlineFact | None]
    #: The lines whose printed amounts add up to this one, if it is a subtotal.
    parts: list[Part] = []

    @property
    def fact(self) -> InlineFact | None:
        """The first of its facts, which stands for the line's tag, unit and dimensions."""
        return next((fact for fact in self.facts if fact), None)

    @property
    def tag(self) -> str | None:
        return self.fact.tag if self.fact else None


class Statement(msgspec.Struct, gc=False):
    """One statement as one filing prints it, with its pages put together."""

    kind: StatementKind
    title: str
    columns: list[Column]
    lines: list[Line]

    def column(self, start: date | None, end: date, slack: int = 7) -> int | None:
        """The place of the column for these days. A balance sheet's is known by its end alone."""
        for number, column in enumerate(self.columns):
            starts_near = not column.start or (start and abs((column.start - start).days) <= slack)
            if starts_near and abs((column.end - end).days) <= slack:
                return number
        return None


@dataclass
class _Pages:
    """Tables in a row that make up one statement."""

    kind: StatementKind | None
    title: str | None
    tables: list[Table] = field(default_factory=list)
    facts: list[InlineFact] = field(default_factory=list)


def read_statements(filing: InlineFiling) -> list[Statement]:
    """The income statement, comprehensive income, balance sheet and cash flows, where printed."""
    candidates = list(_candidates(filing))
    statements = []
    for kind, title in TITLES.items():
        if found := [pages for pages in candidates if pages.kind == kind]:
            best = max(found, key=_standing)
            statements.append(_statement(kind, best.title or title, best, filing))
    return statements


def _standing(pages: _Pages) -> tuple[bool, bool, int]:
    """Notes, summaries and subsidiaries repeat a statement's tags. The statement has the most."""
    own = sum(not fact.dimensions for fact in pages.facts)
    return own * 3 > len(pages.facts), bool(pages.title), own


def _candidates(filing: InlineFiling) -> Iterator[_Pages]:
    """The runs of tables that stand in no note."""
    pages = _Pages(None, None)
    for table in filing.tables:
        facts = [f for row in table.rows for n in row.facts if (f := filing.facts[n]).cell]
        if not facts:
            continue
        title = _title(table)
        if table.note or not _continues(pages, title, facts):
            yield pages
            pages = _Pages(None, title)
        if not table.note:
            pages.tables.append(table)
            pages.facts += facts
            pages.kind = _kind(pages.facts)
    yield pages


def _title(table: Table) -> str | None:
    for printed in reversed(table.caption):
        text = " ".join(_ASIDES.sub(" ", printed).split())
        is_sentence = len(text) > MAX_TITLE or re.search(r"(?i)[.:]$|\bnotes\b", text)
        if _TITLE.search(text) and not is_sentence:
            return text
    return None


def _continues(pages: _Pages, title: str | None, facts: Sequence[InlineFact]) -> bool:
    """Whether a table is the next page of a statement."""
    if not pages.facts:
        return False
    tags, earlier = ({fact.tag for fact in own} for own in (facts, pages.facts))
    if pages.kind == "balance":
        is_whole = "Assets" in earlier and _BALANCE_END & earlier
        follows = not is_whole and not any(fact.start for fact in facts)
    elif title:
        follows = title.lower() == (pages.title or "").lower()
    else:
        follows = _kind(facts) in (None, pages.kind) and not _is_by_component(facts)
    periods = {(fact.start, fact.end) for fact in pages.facts}
    is_for_same_days = all((fact.start, fact.end) in periods for fact in facts if fact.start)
    # A subsidiary's statement repeats the lines above it, and a next page does not.
    return follows and is_for_same_days and len(tags & earlier) * 2 <= len(tags)


def _is_by_component(facts: Sequence[InlineFact]) -> bool:
    return sum(bool(_EQUITY_AXES & fact.dimensions.keys()) for fact in facts) * 2 > len(facts)


def _kind(facts: Sequence[InlineFact]) -> StatementKind | None:
    tags = list(dict.fromkeys(fact.tag for fact in facts))
    balances = sum(not fact.start for fact in facts)
    if any(map(_CASH_FLOW.match, tags)):
        return "cash_flow"
    if balances * 2 > len(facts):
        return "balance" if _BALANCE.intersection(tags) else None
    if not facts[0].start or _is_by_component(facts):
        return None  # The statement of equity starts from a balance.
    if not _PROFIT.match(tags[0]) and any(map(_PROFIT.match, tags)):
        return "income"
    return "comprehensive_income" if any("ComprehensiveIncome" in tag for tag in tags) else None


def _statement(kind: StatementKind, title: str, pages: _Pages, filing: InlineFiling) -> Statement:
    # A translation "for convenience" covers one year, so the real currency has more facts.
    currencies = Counter(fact.unit[:3] for fact in pages.facts if fact.unit[:3].isupper())
    translations = {currency for currency, _ in currencies.most_common()[1:]}
    periods = Counter(
        Column(fact.start, fact.end)
        for fact in pages.facts
        if bool(fact.start) != (kind == "balance") and fact.unit[:3] not in translations
    )
    # A line may be tagged with days of its own, such as those since an acquisition.
    columns = [column for column, count in periods.items() if count * 4 > max(periods.values())]
    lines = []
    for table in pages.tables:
        rows = [
            [f for n in row.facts if (f := filing.facts[n]).cell and f.unit[:3] not in translations]
            for row in table.rows
        ]
        rows = _consolidated(rows)
        printed_at = {
            fact.cell: columns.index(column)
            for facts in rows
            for fact in facts
            if (column := Column(fact.start, fact.end)) in columns
        }
        for row, facts in zip(table.rows, rows, strict=True):
            is_caption = row.label in table.caption and not facts and _is_caption(row.label)
            if not is_caption and (facts or row.label):
                lines.append(Line(row.label, _in_columns(facts, columns, printed_at)))
    _add_subtotals(lines)
    _link_repeats(lines)
    return Statement(kind, title, columns, lines)


def _consolidated(rows: list[list[InlineFact]]) -> list[list[InlineFact]]:
    """Where divisions or subsidiaries have columns of their own, only the whole company's."""
    whole = {fact.cell for facts in rows for fact in facts if not fact.dimensions}
    periods = {(f.start, f.end) for facts in rows for f in facts if not f.dimensions}

    def is_kept(fact: InlineFact) -> bool:
        # Every fact of a predecessor's year has a dimension.
        return (fact.start, fact.end) not in periods or any(_overlap(fact.cell, c) for c in whole)

    return [list(filter(is_kept, facts)) for facts in rows]


def _overlap(one: Cell, other: Cell) -> bool:
    return bool(one and other and one[0] <= other[1] and other[0] <= one[1])


def _is_caption(text: str) -> bool:
    """Whether text above the first number is the title, scale or dates, and no heading of lines."""
    return bool(_TITLE.search(text) or re.search(r"(?i)^\(|\d|\b(thousands|[mb]illions)\b", text))


def _in_columns(
    facts: Sequence[InlineFact],
    columns: list[Column],
    printed_at: dict[Cell, int],
) -> list[InlineFact | None]:
    """A row's facts by column. Opening and closing cash go where they are printed."""
    placed: list[InlineFact | None] = [None] * len(columns)
    for fact in sorted(facts, key=lambda fact: len(fact.dimensions)):
        column = Column(fact.start, fact.end)
        number = columns.index(column) if column in columns else _printed_under(fact, printed_at)
        if not printed_at:  # A page of balances alone, such as what closing cash consists of.
            number = next((n for n, c in enumerate(columns) if c.end == fact.end), None)
        if number is not None and not placed[number]:
            placed[number] = fact
    return placed


def _printed_under(fact: InlineFact, printed_at: dict[Cell, int]) -> int | None:
    return next((number for cell, number in printed_at.items() if _overlap(cell, fact.cell)), None)


def _add_subtotals(lines: Sequence[Line]) -> None:
    """Look for sums among lines of one unit, and on one side of a balance sheet.

    Across its sides, any line of equity would be the assets less all the others.
    """
    assets = max((n for n, line in enumerate(lines) if line.tag == "Assets"), default=len(lines))
    groups: defaultdict[tuple[str, bool], list[int]] = defaultdict(list)
    for number, line in enumerate(lines):
        if line.fact:
            groups[line.fact.unit, number > assets].append(number)
    for (unit, _), places in groups.items():
        rows = [lines[place].facts for place in places]
        steps = Counter(fact.step for facts in rows for fact in facts if fact and fact.value)
        step = steps.most_common(1)[0][0] if steps else 1
        amounts = [[round(f.printed / step) if f else None for f in facts] for facts in rows]
        named = [n for n, place in enumerate(places) if _TOTAL.match(lines[place].label)]
        never = [n for n, place in enumerate(places) if _MINORITY.search(lines[place].tag or "")]
        headed = [n for n, place in enumerate(places) if not lines[place - 1].fact]
        for total, parts in find_subtotals(amounts, named, {*never} - {*named}, headed).items():
            # Basic and diluted amounts for each class of shares differ alike, and are no sum.
            if "share" not in unit or all(part.sign > 0 for part in parts):
                lines[places[total]].parts = [Part(places[line], sign) for line, sign in parts]


def _link_repeats(lines: Sequence[Line]) -> None:
    """A subtotal printed again, as net income is above other comprehensive income, is its part."""
    subtotals: dict[tuple[object, ...], int] = {}
    for number, line in enumerate(lines):
        amounts = (line.tag, *(fact and fact.printed for fact in line.facts))
        if line.parts:
            subtotals.setdefault(amounts, number)
        elif amounts in subtotals:
            line.parts = [Part(subtotals[amounts], 1)]
