"""Tools for searching filings and the user's own documents, and for reading their tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from pydantic import BaseModel, Field

from finance_crew.documents.filings import Filings, Source, read_forms
from finance_crew.documents.index import Library
from finance_crew.documents.knowledge import open_library, page_url, search_knowledge
from finance_crew.documents.query import Query, read_query
from finance_crew.documents.search import Hit, search
from finance_crew.documents.structure import (
    MAX_PASSAGE,
    Block,
    is_list_or_table,
    packed,
    section_asked,
)
from finance_crew.documents.table_figures import TableReader
from finance_crew.errors import NoData, Unavailable
from finance_crew.evidence import Note, Passage
from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.sources.cache import NotStored
from finance_crew.sources.sec import FORMS, Submission
from finance_crew.text.arguments import read_period
from finance_crew.tools.tool import Finding, Names, ResearchTool, ToolContext

#: As many as fit the smallest answer to a model.
MAX_PASSAGES, MAX_LISTED = 3, 7
#: An answer has a passage for each so many characters, which leaves room for whole tables.
ROOM_PER_PASSAGE, MOST_PASSAGES = 1600, 8
#: How many pages past a passage can be read.
MAX_READ_ON = 6
NOTHING = "The user's documents say nothing about this."
#: Makes a passage of a text in a block of a document.
Quote = Callable[[str, Block, str], Passage]


class FilingsArguments(BaseModel):
    company: str
    form: str | None = None


class QueryArguments(BaseModel):
    query: str


class FilingSearchArguments(BaseModel):
    company: str
    query: str
    form: str | None = None
    period: str | None = None
    section: str | None = None


class TableArguments(BaseModel):
    document: str
    rows: Names
    columns: Names = Field([""], description='as ["FY2023", "2024Q3 Europe"]')
    page: int | None = None


class ReadOnArguments(BaseModel):
    passage: str


class ListFilings(ResearchTool):
    name: str = "filings"
    description: str = "Lists a company's latest 10-K, 10-Q, 8-K and 20-F filings."
    args_schema: type[BaseModel] = FilingsArguments

    def find(self, company: str, form: str | None) -> Iterable[Finding]:
        forms = read_forms(form) if form else FORMS
        return self.tool_context.for_each([company], self.name, lambda c: self._listed(c, forms))

    def _listed(self, company: Company, forms: tuple[str, ...]) -> Iterator[Finding]:
        filings = Filings(self.tool_context.market, company)
        if not (listed := list(islice(filings.listed(forms), MAX_LISTED))):
            raise NoData("no such filing is listed")
        for filing in listed:
            title, filed = filings.title(filing), str(filing.filed)
            about = f", on {' and '.join(filing.events)}" if filing.events else ""
            text = f"{title}{about}" if title.endswith(filed) else f"{title}, filed {filed}"
            yield Passage.of(text, title, filings.url(filing), "SEC", filed)


class SearchFilings(ResearchTool):
    name: str = "search_filings"
    description: str = (
        "Quotes a company's SEC filings, by default its latest annual report. "
        "form: 10-K, 10-Q or 8-K. section: risk factors, MD&A, business, legal..."
    )
    args_schema: type[BaseModel] = FilingSearchArguments

    def find(
        self, company: str, query: str, form: str | None, period: str | None, section: str | None
    ) -> Iterable[Finding]:
        asked = read_query(query)
        forms = read_forms(named) if (named := form or asked.form) else None
        timeframe = read_period(period, self.tool_context.market, [company])
        settings = self.tool_context.settings

        def quote(company: Company) -> Iterator[Finding]:
            filings = Filings(self.tool_context.market, company)
            dated = [] if period else _filings_of_period(asked, filings, forms)
            chosen = dated or filings.chosen(forms, timeframe)
            any_will_do = not (dated or timeframe.last) and len(chosen) == 1
            folder = settings.home / "documents" / f"filings-{company.cik}"
            with Library(folder, download=not settings.offline) as library:
                sources: dict[str, Source] = {}
                for filing in chosen:
                    try:
                        sources |= filings.add(filing, library)
                    except Unavailable as error:
                        if any_will_do and isinstance(error, NotStored):
                            sources = filings.add_earlier(filing, library)
                        if any_will_do and sources:
                            read = next(iter(sources.values())).title
                            reason = f"{filings.title(filing)} is not stored. {read} was read."
                            yield Gap(company.id, self.name, None, reason)
                        else:
                            yield Gap.of(error, company.id, self.name)
                if sources:
                    within = section or asked.named_section
                    yield from _quotes(self.tool_context, library, sources, query, within)

        return self.tool_context.for_each([company], self.name, quote)


class SearchDocuments(ResearchTool):
    name: str = "search_documents"
    description: str = "Quotes the user's own notes and documents."
    args_schema: type[BaseModel] = QueryArguments

    def find(self, query: str) -> Iterator[Finding]:
        if not (folder := self.tool_context.settings.knowledge):
            yield NOTHING
            return
        context = self.tool_context
        results = search_knowledge(
            context.settings, query, top=max(5, _count(context)), progress=context.progress
        )
        hits = [hit for hit in results.hits if hit.relevant]

        def quote(document: str, block: Block, text: str) -> Passage:
            url = page_url(folder, document, block.page)
            publisher = f"{document}, page {block.page}"
            return Passage.of(text, document, url, publisher, limit=context.max_answer)

        with open_library(context.settings) as library:
            yield from _passages(context, library, hits, quote)
        if not hits:
            yield NOTHING
        warnings = results.warnings()
        yield from (Note(f"Your document {warning}") for warning in warnings[:MAX_LISTED])
        if more := len(warnings[MAX_LISTED:]):
            yield Note(f"{more:,} more were not read whole. `finance-crew search` names them.")
        if results.notice:
            yield Note(results.notice)


class ReadTable(ResearchTool):
    name: str = "read_table"
    description: str = (
        "Figures from tables in the user's documents or a company's earnings release, such as "
        "adjusted EPS. document: a file or a company. rows: printed labels, or metrics."
    )
    args_schema: type[BaseModel] = TableArguments

    def find(
        self, document: str, rows: list[str], columns: list[str], page: int | None
    ) -> Iterable[Finding]:
        context = self.tool_context
        reader = TableReader(context.settings, context.market, context.progress)
        return reader.read(document, rows, columns, page)


class ReadOn(ResearchTool):
    name: str = "read_on"
    description: str = "What follows a passage, such as P3, in its filing or document."
    args_schema: type[BaseModel] = ReadOnArguments

    def find(self, passage: str) -> Iterator[Finding]:
        context = self.tool_context
        start = context.ledger.passages.get(passage.strip("{} ").upper())
        if not start or start not in context.sequels:
            yield "Give the id of a passage that your own search of filings or documents found."
        elif following := next(context.sequels[start], None):
            context.sequels[following] = context.sequels[start]
            yield following
        else:
            yield "No more can be read from here. Search for what you need."


def _filings_of_period(
    query: Query, filings: Filings, forms: tuple[str, ...] | None
) -> list[Submission]:
    """The filings of the period that a query names. One that is only forecast has none."""
    with suppress(NoData):
        if query.period:
            return filings.chosen(forms, Timeframe(query.period.kind, query.period))
    return []


def _quotes(
    context: ToolContext,
    library: Library,
    sources: dict[str, Source],
    query: str,
    asked: str | None,
) -> Iterator[Finding]:
    section = section_asked(asked) if asked else None
    present = {place.section for place in library.index.places(sources).values()}
    if asked and (not section or section not in present):
        yield f'No section "{asked[:40]}" was found, so the whole filing was searched.'
        section = None
    if not (hits := search(library, query, _count(context), sources, section)):
        titles = "; ".join(source.title for source in sources.values())
        raise NoData(f"nothing about that was found in {titles}")
    if not (relevant := [hit for hit in hits if hit.relevant]):
        yield Note("The filing has no close match for the question, so the nearest is quoted.")

    def quote(document: str, block: Block, text: str) -> Passage:
        source = sources[document]
        publisher = f"{source.title}, {block.section}" if block.section else source.title
        url, filed = source.link_to(text.partition(" | ")[0]), str(source.filed)
        return Passage.of(text, source.description, url, publisher, filed, context.max_answer)

    yield from _passages(context, library, relevant or hits[:1], quote)
    if library.notice:
        yield Note(library.notice)


def _count(context: ToolContext) -> int:
    return min(max(MAX_PASSAGES, context.max_answer // ROOM_PER_PASSAGE), MOST_PASSAGES)


def _passages(
    context: ToolContext, library: Library, hits: list[Hit], quote: Quote
) -> list[Passage]:
    """The hits as passages that can be read on. Lists and tables come whole while there is room."""
    passages: list[Passage] = []
    room = context.max_answer - _count(context) * (MAX_PASSAGE + 100)
    for hit in hits:
        if not (blocks := library.index.blocks_from(hit.block, MAX_READ_ON)):
            continue  # The file was indexed again meanwhile.
        page, texts = blocks[0], [text for text in (hit.text, hit.sequel) if text]
        whole = _on_one_line(page.text)
        if context.is_models and len(whole) <= room and is_list_or_table(hit.text, page.text):
            texts, blocks, room = [whole], blocks[1:], room - len(whole)
        sequel = _reading(blocks, partial(quote, hit.document), texts[-1], context.max_answer)
        for text in texts:
            passages.append(quote(hit.document, page, text))
            context.sequels[passages[-1]] = sequel
    return passages[: _count(context)]


def _reading(
    blocks: list[Block], quote: Callable[[Block, str], Passage], after: str, max_answer: int
) -> Iterator[Passage]:
    """These blocks in parts that fit an answer, from the line in which the text `after` ends."""
    for index, block in enumerate(blocks):
        lines = block.text.splitlines()
        ending = (
            n
            for n, line in enumerate(lines)
            if line and (after[-40:] in line or after.endswith(line))
        )
        start = 0 if index else next(ending, 0)
        for part in filter(None, packed(lines[start:], max_answer // 2)):
            yield quote(block, _on_one_line(part))


def _on_one_line(text: str) -> str:
    return " | ".join(filter(None, text.splitlines()))
