"""A table's cells, each with the value, unit and period that its headings give it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from finance_crew.errors import NoData
from finance_crew.finance.figures import Figure, Source
from finance_crew.tables.grid import Amount, Grid, Row, find_grids
from finance_crew.tables.headings import (
    DOLLAR,
    DRIFT,
    PER_SHARE,
    Dated,
    FiscalCalendar,
    Scale,
    Timing,
    is_adjusted,
    read_currency,
    read_scale,
    read_timing,
    statement_titled,
    without_scale,
)
from finance_crew.tables.layout import Line

#: A longer line above a table is a sentence, and not its title.
MAX_TITLE = 90
#: What a printed amount may have to be multiplied by.
FACTORS = (1, 10**3, 10**6, 10**9)
OWN_MEASURE = "is the company's own measure, not a GAAP figure"
_SHARES = re.compile(
    r"(?i)^(?!.*\b(cost|value|price|repurchases? of|issuance|proceeds|paid|par)\b)"
    r"(?=.*\b(shares|share count)\b)"
)
_PERCENT = re.compile(r"(?i)(?<![\d.])(?<!\d )%|\bpercent(age)?\b")
_RATES = re.compile(r"(?i)%|\b(percent\w*|change|growth|rates?|mix)\b")
_THINGS = re.compile(r"(?i)\b(number of|count|stores|units|employees|deliveries)\b")
_COUNT = re.compile(
    r"(?i)^(total )?number of|\b(ratio|headcount|employees|stores|units|(?<!\d )days)\)?$"
)
_CHANGE = re.compile(r"(?i)\b(change|increase|decrease|growth|y/y|yoy)\b")


@dataclass(frozen=True)
class Setting:
    """What a document as a whole says about its tables."""

    calendar: FiscalCalendar
    #: Whether a year with no length is a whole year, as it may not be in a quarter's report.
    is_yearly: bool
    #: Whether a company printed it. Such a report always has a scale, and a note may have none.
    is_report: bool = True
    dollar: str = "USD"
    #: The end of the period that it reports. A later period's number is an estimate.
    period_end: date | None = None


class Measured(NamedTuple):
    value: Decimal
    unit: str
    in_points: bool = False
    caveat: str | None = None


class PrintedTable:
    """A grid, with what its title and caption say of all of it."""

    def __init__(self, grid: Grid, setting: Setting) -> None:
        self.grid, self.setting = grid, setting
        titles = [n for n, line in enumerate(grid.lead) if statement_titled(line)]
        # Only the last sentence above a table is about it.
        ends = [n + 1 for n, line in enumerate(grid.lead[:-1]) if re.search(r"\w{4}\.$", line)]
        self.lead = grid.lead[max([0, *ends]) :]
        is_statement = titles and titles[-1] >= len(grid.lead) - len(self.lead)
        #: The catalogue's section, if it is one of the three primary statements.
        self.statement = statement_titled(grid.lead[titles[-1]]) if is_statement else None
        short = (without_scale(line) for line in self.lead if _is_title(line))
        self.titles = [line for line in short if read_timing(line)[1]]
        self.title = grid.lead[titles[-1]] if is_statement else "".join(self.titles[-1:])
        self.sentence = re.split(r"(?<=\w{4}\.) (?=[A-Z])", " ".join(self.lead))[-1]
        self._captions = [" ".join(grid.stub), " ".join(grid.rows[0].sections), self.sentence]
        self.scale = next(filter(None, map(read_scale, self._captions)), None)

    @cached_property
    def cells(self) -> list["Cell"]:
        return [Cell(self, row, n) for row in self.grid.rows if row.label for n in row.amounts]

    @cached_property
    def reported(self) -> dict[Row, dict[str, "Cell"]]:
        """Each row's amounts by period, without adjusted ones, rates and columns of changes."""
        rows: dict[Row, dict[str, Cell]] = {}
        for cell in self.cells:
            if cell.period and not (cell.column or cell.amount.suffix or cell.is_adjusted):
                rows.setdefault(cell.row, {}).setdefault(cell.period.label, cell)
        return rows

    @cached_property
    def marks_adjusted(self) -> bool:
        """Whether it is a reconciliation, whose adjusted rows or columns say that they are."""
        names = (*(row.label for row in self.grid.rows), *(words for _, words in self.headings))
        return any(re.match(r"(?i).*\b(non.?gaap|adjusted)\b", name) for name in names) and bool(
            re.search(r"(?i)reconcil|financial measures", " ".join((*self.grid.stub, *self.lead)))
        )

    def column(self, position: int) -> list[Amount]:
        return [row.amounts[position] for row in self.grid.rows if position in row.amounts]

    def is_signed(self, position: int) -> bool:
        """Whether a column has a currency sign in any row."""
        return any(amount.prefix for amount in self.column(position))

    @cached_property
    def headings(self) -> list[tuple[Timing, str]]:
        """Each column's period, and its other words."""
        read = [read_timing(without_scale(" ".join(texts))) for texts in self.grid.columns]
        run: list[Timing] = []
        is_closed = False
        for position, (timing, words) in enumerate(read):
            if timing.year or timing.mixed:
                run, is_closed = [timing] if is_closed else [*run, timing], False
                continue
            is_closed = True
            # A change stands after the two periods that it compares, and is the later's.
            is_pair = len(run) == 2 and run[0][2:] == run[1][2:] and not run[0].mixed
            if is_pair and _CHANGE.search(words):
                later = max(run, key=lambda period: (period.year, period.day or (0, 0)))
                read[position] = timing.within(later), words
        return read

    @cached_property
    def timing(self) -> Timing:
        """What the stub, or else the text above, says of every column's period."""
        above = read_timing(self.sentence)[0]
        labels = (read_timing(row.label) for row in self.grid.rows)
        if any(timing.end or (timing.year and not rest) for timing, rest in labels):
            above = above._replace(year=None)  # Its rows run from one date to another.
        return read_timing(without_scale(" ".join(self.grid.stub)))[0].within(above)

    @cached_property
    def currency(self) -> str | None:
        signs = (a.prefix for row in self.grid.rows for a in row.amounts.values())
        named = [code for text in self._captions[:2] if (code := read_currency(text))]
        named += [c for line in self.lead if read_scale(line) and (c := read_currency(line))]
        codes = {*named[:1], *filter(None, map(read_currency, set(signs)))}
        return _only(codes - {DOLLAR} or codes)

    @cached_property
    def decimals(self) -> int:
        """To how many places it gives its scaled amounts."""
        plain = (
            amount.decimals
            for row in self.grid.rows
            if not PER_SHARE.search(" ".join((*row.sections, row.label)))
            for amount in row.amounts.values()
            if amount.prefix and not amount.is_dash
        )
        every = (a.decimals for r in self.grid.rows for a in r.amounts.values() if not a.suffix)
        places = Counter(plain) or Counter(every)
        return min(places, key=lambda n: (-places[n], n), default=0)


@dataclass(frozen=True)
class Cell:
    """One number of a table. Reading it raises `NoData` where its headings leave a doubt."""

    table: PrintedTable
    row: Row
    position: int
    #: Its value and unit, where other figures have proved what its headings leave open.
    proven: Measured | None = None

    def scaled(self, factor: int, unit: str) -> "Cell":
        return replace(self, proven=Measured(self.amount.value * factor, unit))

    @property
    def amount(self) -> Amount:
        return self.row.amounts[self.position]

    @property
    def heading(self) -> str:
        """Its column's headings, as printed."""
        return " ".join(self.table.grid.columns[self.position])

    @property
    def column(self) -> str:
        """What its column's headings say besides the period."""
        return self.table.headings[self.position][1]

    @cached_property
    def label(self) -> str:
        """What its row's label says besides the scale, and besides the period if it gives that."""
        label = without_scale(self.row.label)
        return read_timing(label)[1] if self._row_timing else label

    @property
    def is_adjusted(self) -> bool:
        table = self.table
        # A table that marks its adjusted rows or columns sets them beside reported ones.
        titles = () if table.marks_adjusted else (*table.grid.stub, *reversed(table.titles))
        further = (*reversed(self.row.sections), *titles)
        return is_adjusted([self.column]) or is_adjusted((self.row.label, self.column, *further))

    @cached_property
    def period(self) -> Dated | None:
        """Its period: by its column, then by its row, its sections and the table's caption."""
        table = self.table
        timing = table.headings[self.position][0].within(self._row_timing or Timing())
        for section in reversed(self.row.sections):
            named, rest = read_timing(without_scale(section))
            timing = timing if rest else timing.within(named)
        if not timing.year and any(other.year for other, _ in table.headings):
            return None  # Other columns have their years, so the caption's is not this one's.
        timing = timing.within(self._caption_timing(timing))
        if not (timing.months or timing.quarter):
            has_lengths = any(other.months or other.quarter for other, _ in table.headings)
            if table.statement in ("income", "cash_flow") or has_lengths or not timing.day:
                if not (table.setting.is_yearly or re.search(r"FY|(?i:fiscal) \d+$", self.heading)):
                    return None
                timing = timing._replace(months=12)
        return table.setting.calendar.dated(timing)

    def _caption_timing(self, own: Timing) -> Timing:
        """As much of what the caption says of periods as can be meant for this cell."""
        caption = self.table.timing
        if own.year and not own.day:
            is_another_day = caption.year not in (None, own.year) and not caption.months
            if self._row_timing or own.quarter or is_another_day:
                return Timing()  # The caption dates the table, and not each year or quarter in it.
            caption = caption._replace(mixed=caption.mixed - {"day"})
        if self.table.statement == "balance" or (self._row_timing and self._row_timing.day):
            return Timing(caption.year, caption.day, mixed=caption.mixed - {"months", "quarter"})
        return caption

    def measured(self) -> Measured:
        """The value in whole units, or as a fraction, with its unit."""
        if self.proven:
            return self.proven
        amount, kind = self.amount, self._kind()
        if kind == "percent":
            in_points = amount.suffix not in ("", "%")
            return Measured(
                amount.value.scaleb(-4 if "bp" in amount.suffix else -2), kind, in_points
            )
        own = self._own_scale()
        if kind == "count":
            return Measured(amount.value.scaleb((own and own.money) or 0), "ratio")
        if kind == "per_share":
            if re.search(r"(?i)\bcents\b|\bpence\b", self._words):
                raise NoData("it is given in cents or pence")
            return Measured(amount.value, f"{self._currency()}/share")
        scale = own or self.table.scale
        if not scale and not self.table.setting.is_report:
            unit = "shares" if kind == "shares" else self.table.currency and self._currency()
            return Measured(amount.value, unit or "ratio", caveat="its table states no scale")
        if kind == "shares":
            if not scale or scale.shares is None:
                raise NoData("its table does not say in what scale shares are counted")
            return Measured(amount.value.scaleb(scale.shares), kind)
        if not scale or scale.money is None:
            raise NoData("its table does not state a scale")
        is_apart = read_scale(self.row.label) or (own and self.table.scale)
        if is_apart and not (amount.prefix or read_currency(self._words)):
            raise NoData("it has a scale of its own, and may not be money")
        if not own and self._may_be_unscaled(scale):
            raise NoData("the table's scale may not apply to it")
        return Measured(amount.value.scaleb(scale.money), self._currency())

    def figure(self, company: str, metric: str, source: Source) -> Figure:
        """The cell as a figure. `source` is its document, to which the page and place are added."""
        if not (period := self.period):
            raise NoData("its headings do not say which period it is for")
        value, unit, in_points, caveat = self.measured()
        page, where = self.row.page, source.form or source.name
        notes = [f"read from a table on page {page} of {'the ' * bool(source.form)}{where}", caveat]
        if self.is_adjusted:
            notes.append(f'"{metric}" {OWN_MEASURE}')
        reported = self.table.setting.period_end
        if reported and (period.end - reported).days > DRIFT:
            notes.append(f"it is what the company expected when it reported to {reported}")
        if period.is_end_assumed:
            notes.append("the period's last day is not printed, so the calendar's is shown")
        place = self.table.grid.place(self.row, self.position)
        source = replace(source, url=f"{source.url}#page={page}", tag=place, page=page)
        return Figure(
            *(company, metric, period.label, period.end, value + 0, unit, source),
            notes=tuple(filter(None, notes)),
            in_points=in_points,
        )

    @cached_property
    def _row_timing(self) -> Timing | None:
        """The period of a row such as `2024` or `Balance at June 30, 2024`."""
        timing, rest = read_timing(self.row.label)
        own = self.table.headings[self.position][0]
        if not timing.is_stated or (own.year and (rest or timing.year)):
            return None
        return timing if not rest or timing.mixed or timing.end else None

    @property
    def _words(self) -> str:
        return " ".join((*self.row.sections[-1:], self.row.label, self.heading))

    def _own_scale(self) -> Scale | None:
        texts = (self.row.label, self.heading, *reversed(self.row.sections))
        scale = next(filter(None, map(read_scale, texts)), None)
        if scale and scale != self.table.scale:
            power = scale.shares if scale.money is None else scale.money
            return Scale(power, power if scale.shares is None else scale.shares)
        return None

    def _kind(self) -> str:
        """What it measures: by its own signs, else its row's words, its column's, its section's."""
        amount, table = self.amount, self.table
        if amount.suffix:
            return "count" if amount.suffix == "x" else "percent"
        if not amount.prefix:
            if _PERCENT.search(self.heading) or self._follows_a_percent():
                return "percent"
            if re.search(r"(?i)\bshares$", self.column):
                return "shares"
        for text in (self.row.label, self.column, *reversed(self.row.sections)):
            if kind := self._kind_named(text, is_own=text in (self.row.label, self.column)):
                return kind
        is_plain = not (table.currency or table.scale or self._own_scale())
        around = " ".join((*table.grid.stub, table.sentence, self._words))
        return "count" if is_plain and _THINGS.search(around) else "money"

    def _kind_named(self, text: str, is_own: bool) -> str | None:
        amount, statement = self.amount, self.table.statement
        if not amount.prefix and _SHARES.search(text) and statement not in ("cash_flow", "balance"):
            return "per_share" if PER_SHARE.search(text) and amount.decimals == 2 else "shares"
        if PER_SHARE.search(text) and statement != "balance":
            if amount.decimals >= 2 or amount.is_dash:
                return "per_share"
            if is_own:
                raise NoData("it is not clear whether it is an amount per share")
        if amount.prefix or not is_own:
            return None
        if _PERCENT.search(text):
            return "percent"
        return "count" if _COUNT.search(without_scale(text)) and not statement else None

    def _follows_a_percent(self) -> bool:
        """A run of percentages may print the sign in its first and last rows alone."""
        table, amount = self.table, self.amount
        column = table.column(self.position)
        signed = [a for a in column[: column.index(amount)] if a.prefix or a.suffix]
        if (
            not signed
            or signed[-1].suffix != "%"
            or (table.scale and table.is_signed(self.position))
        ):
            return False
        is_alike = amount.is_dash or signed[-1].is_dash or amount.decimals == signed[-1].decimals
        around = (*table.grid.stub, table.sentence, *self.row.sections, self.heading)
        return is_alike and bool(_RATES.search(" ".join(around)))

    def _may_be_unscaled(self, scale: Scale) -> bool:
        """Whether it is unlike the table's amounts, as a price, a rate or a count would be."""
        amount, table = self.amount, self.table
        is_precise = amount.decimals != table.decimals or (amount.decimals > 1 and scale.money != 9)
        if is_precise and not amount.is_dash and table.setting.is_report:
            return True
        if table.statement == "balance" and not self.column:
            # A line of stock mentions its shares and is money. Under the totals come true counts.
            return bool(re.match(r"(?i)(\w+ )?shares (issued|outstanding|auth)", self.row.label))
        if re.search(r"(?i)\b(per|average \w* ?price)\b", f"{self.row.label} {self.column}"):
            return True
        if amount.prefix or (table.statement and not self.column):
            return False
        # Some print the sign in the first column alone, and the others differ only in period.
        signed = {words for n, (_, words) in enumerate(table.headings) if table.is_signed(n)}
        has_shares = any(_SHARES.search(row.label) for row in table.grid.rows)
        is_mixed = scale.has_exceptions or (has_shares and not self._is_between_signs())
        return is_mixed or bool(signed and self.column not in signed)

    def _is_between_signs(self) -> bool:
        """Whether it stands in a run of amounts that opens and closes with a currency sign."""
        rows = self.table.grid.rows
        here = rows.index(self.row)

        def meets_a_sign(others: Sequence[Row]) -> bool:
            for row in others:
                amount = row.amounts.get(self.position)
                if _SHARES.search(row.label) or (amount and amount.prefix):
                    return bool(amount and amount.prefix and amount.decimals < 2)
            return False

        return meets_a_sign(rows[:here][::-1]) and meets_a_sign(rows[here + 1 :])

    def _currency(self) -> str:
        own = read_currency(self.amount.prefix), read_currency(self.heading), self.table.currency
        if not (codes := [code for code in own if code]):
            raise NoData("its table does not name a currency")
        if codes[0] == DOLLAR:
            dollars = (code for code in codes if code.endswith("D"))
            return next(dollars, self.table.setting.dollar)
        return codes[0]


def read_tables(lines: Sequence[Line], setting: Setting) -> Iterator[PrintedTable]:
    """The tables among some lines. One that only goes on from the last has that one's scale."""
    before = None
    for grid in (grid for grid in find_grids(lines) if grid.columns):
        table = PrintedTable(grid, setting)
        if before and not table.scale and before.grid.rows[-1].page == grid.rows[0].page:
            is_alike = [words for _, words in before.headings] == [w for _, w in table.headings]
            if is_alike and not grid.lead and table.currency == before.currency:
                table.scale = before.scale
        yield (before := table)


def _is_title(line: str) -> bool:
    is_heading = len(line) <= MAX_TITLE and line[0].isupper() and not line.endswith((".", ":"))
    return (
        is_heading and not re.match(r"(?i)table of contents", line) and not re.match(r"\W*\$", line)
    )


def _only(codes: set[str]) -> str | None:
    return next(iter(codes)) if len(codes) == 1 else None
