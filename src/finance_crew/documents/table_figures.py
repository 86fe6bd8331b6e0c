"""Figures from the tables of the user's documents and of companies' earnings releases."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path

from finance_crew.documents.cover import Cover, registrant_name, title_of
from finance_crew.documents.formats import PDFIUM, READERS, decode, read_pages
from finance_crew.documents.index import Library
from finance_crew.documents.knowledge import (
    Progress,
    files_named,
    list_files,
    open_library,
    read_covers,
    refresh,
)
from finance_crew.documents.search import find_reporters
from finance_crew.errors import Meaningless, NoData, Unavailable, UsageError
from finance_crew.finance.catalogue import METRICS, STATEMENTS, label, read_metric
from finance_crew.finance.evaluation import formula_figure
from finance_crew.finance.figures import Figure, Gap, Result, Source
from finance_crew.finance.periods import MAX_PERIODS, Kind, Period, Timeframe
from finance_crew.market.company_index import Company, short_name
from finance_crew.market.market import Market
from finance_crew.market.releases import ANNOUNCED, CitedRelease
from finance_crew.settings import Settings
from finance_crew.sources.sec import ANNUAL
from finance_crew.tables.cells import Cell, PrintedTable, Setting, read_tables
from finance_crew.tables.headings import FiscalCalendar, reporting_dollar, statement_titled
from finance_crew.tables.layout import Line, grid_lines, html_lines, paragraph, pdf_lines
from finance_crew.tables.matching import (
    IMPLIED,
    Wanted,
    name_of,
    named_cells,
    nearest,
    offered,
    the_one,
    words_of,
)
from finance_crew.tables.proven_lines import ProvenLine, Unproven, proven_lines
from finance_crew.text.words import Mention

#: How many documents one cell is sought in, and how many pages of each are laid out for it.
MAX_DOCUMENTS, MAX_PAGES = 4, 40
#: How many pages are added that have most of the words, and no row made of them.
MAX_NEAR = 5
#: A set of statements lies within this many pages.
STATEMENT_PAGES = 10
NAME_THE_ROWS = "Name the rows by their printed labels instead, and calculate from those"


class Undecided(NoData):
    """No one cell is named. The message offers those that may be meant."""


class TableDocument:
    """A document's tables. Only the pages that have a row's words are laid out."""

    def __init__(
        self,
        company: Company,
        source: Source,
        page_texts: dict[int, str],
        tables_on: Callable[[int], list[PrintedTable]],
    ) -> None:
        self.company, self.source = company, source
        self._texts = page_texts
        self._tables_on = tables_on
        self._tables: dict[int, list[PrintedTable]] = {}
        self._rows: dict[int, list[frozenset[str]]] = {}

    @classmethod
    def of_release(cls, company: Company, release: CitedRelease) -> "TableDocument":
        texts: dict[int, str] = {}
        for table in release.tables:
            page = table.grid.rows[0].page
            around = (table.title, *table.lead, *map(" ".join, table.grid.columns))
            rows = (f"{' '.join(row.sections)}\n{row.label} 0" for row in table.grid.rows)
            texts[page] = "\n".join((texts.get(page, ""), *around, *rows))

        def tables_on(page: int) -> list[PrintedTable]:
            return [table for table in release.tables if table.grid.rows[0].page == page]

        return cls(company, release.source, texts, tables_on)

    @classmethod
    def of_file(
        cls,
        company: Company,
        name: str,
        path: Path,
        cover: Cover,
        texts: dict[int, str],
        as_of: date | None,
    ) -> "TableDocument | None":
        """A file with its pages' texts. None if it may have been published after `as_of`."""
        text = "".join(texts.values())
        is_annual = cover.form in ANNUAL or bool(re.search(r"(?i)annual report", title_of(name)))
        calendar = FiscalCalendar.of_report(text, is_annual)
        is_report = bool(cover.form)
        end = max(calendar.ends.values(), default=None) if is_report else None
        if as_of and is_report and (not end or end + ANNOUNCED > as_of):
            return None
        is_yearly = is_annual or not is_report
        setting = Setting(calendar, is_yearly, is_report, reporting_dollar(text), end)
        pages = _LaidOutPages(path)
        return cls(
            company,
            Source(name, path.absolute().as_uri()),
            texts,
            lambda page: list(read_tables(pages.lines(page), setting)),
        )

    def __str__(self) -> str:
        filed = f" of {self.source.filed}" if self.source.filed else ""
        return f"the {self.source.form}{filed}" if self.source.form else self.source.name

    def cells(self, words: frozenset[str], year: int | None = None) -> list[Cell]:
        """The cells of the statements, and of the pages that have these words around a row."""
        shared = {n: len(words & own) for n, own in self._words.items()}
        in_row = {
            n: max((len(words & own) / len(own) for own in self._rows_on(n) if own), default=0)
            for n in shared
            if shared[n] * 2 >= len(words)
        }
        ranked = sorted(
            in_row, key=lambda n: (-shared[n], f"\n{year} " not in self._texts[n], -in_row[n])
        )
        whole = [n for n in ranked if self._words[n] >= words - IMPLIED and in_row[n] >= 0.5]
        # A row of a year, or one whose label is on two lines, shows few of the words in its line.
        likely = whole[:MAX_PAGES] + [n for n in ranked if self._rows_on(n)][:MAX_NEAR]
        return self._cells_on(sorted({*likely, *self._statement_pages}))

    @cached_property
    def lines(self) -> list[ProvenLine]:
        """The catalogue's line items that its statements prove."""
        tables = (table for page in self._statement_pages for table in self._on(page))
        return [line for table in tables for line in proven_lines(table)]

    def figures(self, row: str, column: str, page: int | None = None) -> list[Figure]:
        """The named cell, or with no period named, each period's. Raises `Unavailable`.

        A statement's own row comes first, then a catalogue metric, then any other table's row.
        """
        wanted = Wanted.read(row, column)
        cells = self._cells_on([page] if page else self._statement_pages)
        named = [c for c in named_cells(cells, wanted) if page or c.table.statement]
        metric = _metric_named(row) if wanted.words == words_of(row) else None
        if metric and (not named or row in METRICS):
            try:
                return self._metric_figures(metric, wanted)
            except Unavailable as error:
                if "_" in row and isinstance(error, Unproven):
                    raise Unproven(f"{error}. {NAME_THE_ROWS}") from None
                if "_" in row:
                    raise
            if METRICS[metric].section == "balance":  # A row of flows is the change in it.
                named = [cell for cell in named if cell.table.statement != "cash_flow"]
        if not named:
            cells = cells if page else self.cells(wanted.words, wanted.timing.year)
            named = named_cells(cells, wanted)
        if named:
            proven = [cell for cell in named if any(cell == line.cell for line in self.lines)]
            return self._one_a_period(proven or named, wanted)
        if near := nearest(cells, wanted):
            raise Undecided(f"no cell in {self} is named just so. The nearest: {offered(near)}")
        raise NoData(f"no table in {self} has such a row for that period")

    def _one_a_period(self, cells: Sequence[Cell], wanted: Wanted) -> list[Figure]:
        by_period: dict[str | None, list[Cell]] = {}
        for cell in cells:
            key = None if wanted.timing.year or not cell.period else cell.period.label
            by_period.setdefault(key, []).append(cell)
        chosen = []
        for same in by_period.values():
            if not (one := the_one(same)):
                raise Undecided(f"several cells in {self} fit. Name one: {offered(same)}")
            chosen.append(one)
        return list(map(self.figure_of, chosen))

    def figure_of(self, cell: Cell) -> Figure:
        """A cell under the catalogue's name if it is proved to be that line, or else its own."""
        try:
            for line in self.lines:
                if line.cell == cell:
                    return line.figure(self.company.id, self.source)
            return cell.figure(self.company.id, name_of(cell), self.source)
        except NoData as doubt:
            raise NoData(f"it is on page {cell.row.page} of {self}, but {doubt}") from None

    def figure(self, name: str, period: Period) -> Figure:
        """A catalogue metric or a formula, from proven lines alone. This makes it a `Scope`."""
        metric = METRICS.get(name)
        labels = [str(period)]
        if metric and metric.section == "balance" and period.quarter == 4:
            labels.append(str(period.twelve_months()))
        cells = [line.cell for line in self.lines if line.metric == name and line.period in labels]
        if cell := the_one(cells):
            return replace(self.figure_of(cell), period=str(period))
        is_line = metric and metric.section in (*STATEMENTS, "market")
        if metric and (not metric.formula or (is_line and (metric.caveat or cells))):
            raise Unproven(f"the statements in {self} do not prove {label(name)} for {period}")
        if metric and metric.yearly and period.kind == "quarter":
            raise Meaningless(f"{metric.label} needs a whole year's figures")
        formula = metric.formula if metric and metric.formula else name
        return formula_figure(name, formula, self, self.company.id, period)

    def exchange_rate(self, base: str, quote: str) -> Figure:
        raise NoData(f"{self} gives amounts in both {base} and {quote}")

    def _metric_figures(self, metric: str, wanted: Wanted) -> list[Figure]:
        """A metric for the period that is wanted, or else for the latest in the statements."""
        dated = {
            line.cell.period
            for line in self.lines
            if line.cell.period and wanted.fits_period(line.cell)
        }
        flows = {one for one in dated if one.months} or dated
        last = max((one.end for one in flows), default=None)
        periods = {Period.parse(one.label) for one in flows if one.end == last} - {None}
        if not periods:
            raise NoData(f"the statements in {self} do not have that period")
        return [self.figure(metric, period) for period in sorted(filter(None, periods))]

    def _on(self, page: int) -> list[PrintedTable]:
        if page not in self._tables:
            self._tables[page] = self._tables_on(page) if page in self._texts else []
        return self._tables[page]

    @cached_property
    def _words(self) -> dict[int, frozenset[str]]:
        # Each distinct word is reduced once, since a report repeats a few thousand of them.
        return {n: words_of(" ".join(set(text.split()))) for n, text in self._texts.items()}

    def _rows_on(self, page: int) -> list[frozenset[str]]:
        """The words before the numbers of each line that ends with one."""
        if page not in self._rows:
            lines = re.findall(r"(?m)^.{0,300}[\d\u2014][ )%|]*$", self._texts[page])
            self._rows[page] = [words_of(re.sub(r"[\d,.]+", " ", line)) for line in lines]
        return self._rows[page]

    def _cells_on(self, pages: Iterable[int]) -> list[Cell]:
        return [cell for page in pages for table in self._on(page) for cell in table.cells]

    @cached_property
    def _statement_pages(self) -> list[int]:
        """The pages of the first whole set of statements that add up.

        An earlier set is a summary of some lines, and a later one a subsidiary's.
        """
        titled = {
            page: kinds
            for page, text in sorted(self._texts.items())
            if (kinds := {statement_titled(line) for line in text.splitlines()} - {None})
        }
        pages = [page for page in list(titled)[:MAX_PAGES] if self._has_statement(page)]
        sets = ([n for n in pages if first <= n < first + STATEMENT_PAGES] for first in pages)
        whole = [s for s in sets if len({kind for n in s for kind in titled[n]}) == len(STATEMENTS)]
        return max(whole, key=self._statements_proved, default=pages)

    def _has_statement(self, page: int) -> bool:
        return any(table.statement for table in self._on(page))

    def _statements_proved(self, pages: Iterable[int]) -> int:
        tables = (table for page in pages for table in self._on(page))
        return len({table.statement for table in tables if any(proven_lines(table))})


@dataclass
class TableReader:
    """Reads cells from the documents that a name means: files, or a company's releases too."""

    settings: Settings
    market: Market
    progress: Progress = lambda message: None
    _opened: dict[str, TableDocument | None] = field(default_factory=dict, init=False)

    def read(
        self, name: str, rows: Sequence[str], columns: Sequence[str], page: int | None = None
    ) -> Iterator[Result | Company]:
        """Each row in each column, as a figure or a gap, after the company that they are of."""
        columns = [single for column in columns for single in _single_periods(column)] or [""]
        asked = [Wanted.read(row, column).timing for row in rows for column in columns]
        files = self.documents(name, max((timing.year or 0 for timing in asked), default=0))
        company = None if _is_file_name(name) else self._company(name, files)
        for row in rows:
            for column in columns:
                documents = self._in_turn(files, company, Wanted.read(row, column))
                yield from _first_answer(name, documents, row, column, page)

    def reporter_in(self, question: str) -> Mention[Cover] | None:
        """Where a question names the one company of which it names a report in the folder."""
        covers = read_covers(self.settings, self._files(), self.progress)
        named = find_reporters(question, covers.values())
        return named[0] if len({(one.start, one.end) for one in named}) == 1 else None

    def latest(self, name: str, kind: Kind) -> Period:
        """The latest year or quarter in the statements of the files that a name means."""
        lines = (line for document in self.documents(name) for line in document.lines)
        periods = filter(None, (Period.parse(line.period) for line in lines))
        if not (of_kind := [period for period in periods if period.kind == kind]):
            raise NoData(f'the documents of "{name}" have no statements for a {kind}')
        return max(of_kind)

    def documents(self, name: str, year: int = 0) -> list[TableDocument]:
        """The files with this name or of this company. Those of a year, or after it, come first."""
        if not (files := self._files()):
            return []
        chosen = []
        with suppress(UsageError):
            chosen = files_named(name, files)
        with open_library(self.settings) as library:
            is_file = bool(chosen) and _is_file_name(name)
            refresh(library, files, chosen if is_file else None, self.progress)
            entries = library.index.entries()
            if chosen and all(problems := [entries[file].problem for file in chosen]):
                raise NoData(f"{chosen[0]} cannot be read: {problems[0]}")
            covers = {file: entry.cover for file, entry in entries.items() if not entry.problem}
            names = " ".join((name, *self._listed_names(name)))
            named = {mention.value for mention in find_reporters(names, covers.values())}
            chosen = [f for f in covers if f in chosen or (covers[f] in named and not is_file)]
            chosen.sort(key=lambda file: _distance(covers[file], year))
            for file in chosen[:MAX_DOCUMENTS]:
                if file not in self._opened:
                    self._opened[file] = self._open(file, files[file], covers[file], library)
            return [document for f in chosen[:MAX_DOCUMENTS] if (document := self._opened[f])]

    def _files(self) -> dict[str, Path]:
        return list_files(self.settings.knowledge) if self.settings.knowledge else {}

    def _listed_names(self, name: str) -> list[str]:
        with suppress(Unavailable):
            if listed := self.market.companies.by_ticker(name):
                return [short_name(listed.name)]
        return []

    def _company(self, name: str, files: Sequence[TableDocument]) -> Company | None:
        try:
            return self.market.companies.resolve(name)
        except Unavailable:
            return files[0].company if files and files[0].company.cik else None

    def _in_turn(
        self, files: Sequence[TableDocument], company: Company | None, wanted: Wanted
    ) -> Iterator[TableDocument]:
        """The files, and then the releases that may have the period."""
        yield from files
        if not company:
            return
        releases, timing = self.market.releases(company), wanted.timing
        quarter = releases.calendar.quarter_ending(timing.end) if timing.end else None
        if timing.year and not timing.end:
            part = timing.months // 3 if timing.months in (6, 9) else 4
            quarter = Period(timing.year, timing.quarter or part, "quarter")
        later = (quarter, quarter.back(-4), quarter.back(-1), quarter.back(1)) if quarter else ()
        found = map(releases.of_quarter, later) if quarter else iter([releases.latest()])
        yield from (TableDocument.of_release(company, release) for release in found if release)

    def _open(self, name: str, path: Path, cover: Cover, library: Library) -> TableDocument | None:
        texts: dict[int, str] = {}
        for block in map(library.index.block, library.index.places([name])):
            texts[block.page] = f"{texts.get(block.page, '')}{block.text}\n"
        company = _reporter(name, cover, "".join(texts.values()), self.market)
        return TableDocument.of_file(company, name, path, cover, texts, self.market.as_of)


def _reporter(name: str, cover: Cover, text: str, market: Market) -> Company:
    """The company whose report it is. Any other document stands for itself."""
    companies, legal = market.companies, registrant_name(text)
    with suppress(Unavailable):
        listed = companies.by_name(legal) if legal else None
        if found := listed or next(filter(None, map(companies.by_ticker, cover.tickers)), None):
            return found
    title = short_name(legal.title() if legal.isupper() else legal) if legal else Path(name).stem
    return Company(next(iter(cover.tickers), title.upper()), title)


class _LaidOutPages:
    """A file's pages as lines with positions."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def lines(self, page: int) -> list[Line]:
        if not self._data.startswith(b"%PDF"):
            return [line for line in self._all_lines if line.page == page]
        import pypdfium2

        with PDFIUM, pypdfium2.PdfDocument(io.BytesIO(self._data)) as pdf:
            return pdf_lines(page, pdf[page - 1])

    @cached_property
    def _data(self) -> bytes:
        return self._path.read_bytes()

    @cached_property
    def _all_lines(self) -> list[Line]:
        suffix = self._path.suffix.lower()
        if suffix in (".html", ".htm", ".xhtml"):
            return html_lines(decode(self._data))
        lines: list[Line] = []
        for number, page in enumerate(read_pages(self._data, suffix), start=1):
            for block in page:
                if not isinstance(block, str):
                    lines += grid_lines(number, block)
                elif text := block.strip("# \n"):
                    lines.append(paragraph(number, text))
        return lines


def _first_answer(
    name: str, documents: Iterable[TableDocument], row: str, column: str, page: int | None
) -> Sequence[Result | Company]:
    """The figures of the first document that has the cell, or else the first one's reason."""
    failures: list[tuple[str, Unavailable]] = []
    for document in documents:
        try:
            return [document.company, *document.figures(row, column, page)]
        except Unavailable as error:
            failures.append((document.company.id, error))
    if not failures:
        reason = f'no document or earnings release is at hand for "{name}"'
        return [Gap(None, row, column or None, reason)]
    company, failure = min(failures, key=lambda failure: not isinstance(failure[1], Undecided))
    return [Gap.of(failure, company, row, column or None)]


def _is_file_name(name: str) -> bool:
    return Path(name).suffix.lower() in READERS or "_" in name


def _single_periods(column: str) -> list[str]:
    """`FY2015-FY2017` as its three years. Any other column is itself."""
    with suppress(UsageError):
        timeframe = Timeframe.parse(column.replace(" ", ""))
        if timeframe.last and timeframe.count <= MAX_PERIODS:
            return list(map(str, timeframe.ending(timeframe.last)))
    return [column]


def _metric_named(row: str) -> str | None:
    with suppress(UsageError):
        return read_metric(row)
    return None


def _distance(cover: Cover, year: int) -> tuple[bool, int, int]:
    """Sorts a year's own report first, then later ones, which repeat it, then earlier ones."""
    later = (cover.year or 0) - (year or 9999)
    return later < 0, abs(later), -(cover.quarter or 5)
