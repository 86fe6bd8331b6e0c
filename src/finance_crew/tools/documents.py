"""Tools for searching filings and the user's own documents."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from pydantic import BaseModel

from finance_crew.documents.filings import Filings, Source, read_forms
from finance_crew.documents.hits import Hit
from finance_crew.documents.knowledge import search_knowledge
from finance_crew.documents.library import Library
from finance_crew.documents.query import Query, read_query
from finance_crew.documents.search import search
from finance_crew.documents.structure import section_asked
from finance_crew.errors import NoData, Unavailable
from finance_crew.evidence.ledger import Note, Passage
from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.directory import Company
from finance_crew.sources.cache import NotStored
from finance_crew.sources.filings import FORMS, Submission
from finance_crew.tools.tool import ResearchTool
from finance_crew.tools.workspace import Finding

#: As many as fit one answer to the model.
MAX_PASSAGES, MAX_LISTED = 3, 7
NOTHING = "The user's documents say nothing about this."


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


class ListFilings(ResearchTool):
    name: str = "filings"
    description: str = "Lists a company's latest 10-K, 10-Q, 8-K and 20-F filings."
    args_schema: type[BaseModel] = FilingsArguments

    def find(self, company: str, form: str | None) -> Iterable[Finding]:
        forms = read_forms(form) if form else FORMS
        return self.workspace.for_each([company], self.name, lambda c: self._listed(c, forms))

    def _listed(self, company: Company, forms: tuple[str, ...]) -> Iterator[Finding]:
        filings = Filings(self.workspace.market, company)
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
        timeframe = Timeframe.parse(period)
        settings = self.workspace.settings

        def quote(company: Company) -> Iterator[Finding]:
            filings = Filings(self.workspace.market, company)
            dated = [] if period else _of_its_period(asked, filings, forms)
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
                    yield from _quotes(library, sources, query, section or asked.named_section)

        return self.workspace.for_each([company], self.name, quote)


class SearchDocuments(ResearchTool):
    name: str = "search_documents"
    description: str = "Quotes the user's own notes and documents."
    args_schema: type[BaseModel] = QueryArguments

    def find(self, query: str) -> Iterator[Finding]:
        if not (folder := self.workspace.settings.knowledge):
            yield NOTHING
            return
        results = search_knowledge(self.workspace.settings, query, progress=self.workspace.progress)
        hits = [hit for hit in results.hits if hit.relevant]
        for hit, text in _texts(hits):
            url = f"{(folder / hit.document).absolute().as_uri()}#page={hit.page}"
            yield Passage.of(text, hit.document, url, f"{hit.document}, page {hit.page}")
        if not hits:
            yield NOTHING
        for name, problem in islice(results.skipped.items(), MAX_LISTED):
            yield Note(f"Your document {name} was skipped: {problem}.")
        if results.notice:
            yield Note(results.notice)


def _of_its_period(
    query: Query, filings: Filings, forms: tuple[str, ...] | None
) -> list[Submission]:
    """A year in a query may be one that is only forecast, so it need not have a filing."""
    with suppress(NoData):
        if query.period:
            return filings.chosen(forms, Timeframe(query.period.kind, query.period))
    return []


def _quotes(
    library: Library, sources: dict[str, Source], query: str, asked: str | None
) -> Iterator[Finding]:
    section = section_asked(asked) if asked else None
    present = {place.section for place in library.index.places(sources).values()}
    if asked and (not section or section not in present):
        yield f'No section "{asked[:40]}" was found, so the whole filing was searched.'
        section = None
    if not (hits := search(library, query, MAX_PASSAGES, sources, section)):
        titles = "; ".join(source.title for source in sources.values())
        raise NoData(f"nothing about that was found in {titles}")
    if not (relevant := [hit for hit in hits if hit.relevant]):
        yield Note("The filing has no close match for the question, so the nearest is quoted.")
    for hit, text in _texts(relevant or hits[:1]):
        source = sources[hit.document]
        publisher = f"{source.title}, {hit.section}" if hit.section else source.title
        yield Passage.of(
            text, source.description, source.link_to(text), publisher, str(source.filed)
        )
    if library.notice:
        yield Note(library.notice)


def _texts(hits: list[Hit]) -> list[tuple[Hit, str]]:
    return [(hit, text) for hit in hits for text in (hit.text, hit.sequel) if text][:MAX_PASSAGES]
