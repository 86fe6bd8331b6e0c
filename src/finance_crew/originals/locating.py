"""From a figure or a passage to its document, and to its place there.

A place is marked only once the document is seen to print that amount or those words. Anything
short of the cited place in the cited document is said in a caveat.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urldefrag

from finance_crew.documents.filings import Filings
from finance_crew.documents.formats import READERS, decode, read_html, read_pages
from finance_crew.documents.knowledge import list_files
from finance_crew.errors import NoData, Unavailable, Unreadable
from finance_crew.evidence import Passage
from finance_crew.finance.figures import Figure, Source
from finance_crew.finance.periods import Period
from finance_crew.market.facts import SLACK
from finance_crew.market.insiders import Insiders
from finance_crew.market.market import Market
from finance_crew.originals.marked_html import AS_DATA, MarkedHtml, marked_form4
from finance_crew.originals.marked_pdf import MarkedPdf, Picture
from finance_crew.originals.matching import cells_printing, find_words
from finance_crew.settings import Settings
from finance_crew.sources.inline_xbrl import InlineFact, InlineFiling, read_filing

Document = MarkedHtml | MarkedPdf
#: A filing's index, or one of its documents.
_FILED = re.compile(r"/Archives/edgar/data/(\d{1,10})/(\d{10})(\d\d)(\d{6})/([^/?]+)$")
#: The list that stands for an imported earnings release, whose accession number is not known.
_RELEASE = re.compile(r"[?&]CIK=(\d{1,10})&type=8-K&")
AS_SLIDE = "This page is a picture. Its table is set out from the words that were filed with it."
_PLACE = re.compile(r"(\d{1,10})/(\d{4}-\d\d-\d\d)#(.+)")


@dataclass(frozen=True, slots=True)
class Original:
    """A document as harmless HTML, or a picture of a PDF's page."""

    shown: str | Picture
    #: The row and the column of what is marked, as the document prints them.
    place: tuple[str, ...] = ()
    caveat: str | None = None
    #: Where it is from, if it stands in for the document that was cited.
    stand_in: Source | None = None


class _Accession(NamedTuple):
    cik: int
    number: str
    document: str


def has_original(cited: Figure | Passage) -> bool:
    """Whether it comes from a document at all. A price or a search result does not."""
    if isinstance(cited, Passage):
        url = urldefrag(cited.url).url
        return url.startswith("file:") or bool(_FILED.search(url) or _RELEASE.search(url))
    source = cited.source
    is_placed = source.place or source.page or source.filed or _is_form4(cited)
    return not cited.inputs and bool(is_placed or _is_file(cited))


class Originals:
    """Opens the document behind a citation. Raises `Unavailable` if it is not at hand."""

    def __init__(self, settings: Settings, market: Market) -> None:
        self._knowledge = settings.knowledge
        self._market = market

    def of(self, cited: Figure | Passage, page: int | None = None) -> Original:
        """`page` turns a PDF to another page than the cited one, on which nothing is marked."""
        url = cited.url if isinstance(cited, Passage) else cited.source.url
        if page and page != _page_in(url):
            return Original(self._open(url, page).shown())
        if isinstance(cited, Passage):
            return _with_words(self._open(url, _page_in(url)), cited)
        if _is_form4(cited):
            company = self._market.companies.resolve(cited.company)
            form, line = Insiders(company, self._market.sec, None).line_of(cited)
            return Original(marked_form4(form, line, cited), (cited.source.tag or "",), AS_DATA)
        if cited.source.page or _is_file(cited):
            return _with_cell(self._open(url, _page_in(url)), cited, cited.source.page)
        return self._tagged(cited)

    # Opening a document

    def _open(self, address: str, page: int | None) -> Document:
        url = urldefrag(address).url
        if url.startswith("file:"):
            return self._file(url, page)
        if release := _RELEASE.search(url):
            releases = self._market.releases(self._market.companies.resolve(release[1]))
            return _document(releases.imported_document(url), page)
        return _document(self._filed(_accession(url)), page)

    def _file(self, url: str, page: int | None) -> Document:
        """Only a document of the knowledge folder is opened, whatever an address names."""
        folder = self._knowledge
        files = list_files(folder).values() if folder and folder.is_dir() else ()
        if not (path := next((f for f in files if f.absolute().as_uri() == url), None)):
            raise NoData(
                f"{Path(unquote(url)).name} is not in the knowledge folder, and only documents "
                "there can be shown. It may have been moved or renamed."
            )
        try:
            data, suffix = path.read_bytes(), path.suffix.lower()
        except OSError as error:
            raise Unreadable(f"{path.name} cannot be read: {error.strerror}.") from None
        if data.startswith(b"%PDF"):
            return MarkedPdf(data, page or 1)
        if READERS.get(suffix) is read_html:
            return MarkedHtml(decode(data))
        return MarkedHtml.of_pages(read_pages(data, suffix))

    def _filed(self, accession: _Accession) -> bytes:
        """A filing's document, which is fetched if need be. Its index stands for the main one."""
        cik, number, name = accession
        filings = Filings(self._market, self._market.companies.resolve(str(cik)))
        filing = None
        with suppress(NoData):
            filing = next((each for each in filings.listed() if each.accession == number), None)
        is_index = name.endswith("-index.htm")
        if filing and (is_index or name == filing.document):
            return filings.main_document(filing)
        if is_index:
            raise NoData(f"That filing is not stored. {self._market.sec.how_to_get}")
        return self._market.sec.document(cik, number, name)

    # A number that a report tags

    def _tagged(self, figure: Figure) -> Original:
        """In the cited report or, with that not at hand, in another that repeats it."""
        try:
            body, anchor = self._cited_report(figure)
        except Unavailable as lack:
            if stand_in := self._in_another_report(figure):
                return stand_in
            if figure.source.name == "SEC":
                raise
            raise NoData(
                f"{figure.source.name} supplies this number as data, with no document. No report "
                "at hand from the SEC prints the same amount for that period."
            ) from lack
        filing = _tags_in(body)
        for fact in _facts_like(figure, filing, anchor) if filing else ():
            if original := _with_fact(body, fact):
                return original
        unmarked = None
        for document in self._with_exhibits(figure, body):
            if (original := _with_cell(document, figure, None)).place:
                return original
            unmarked = unmarked or original
        assert unmarked
        return unmarked

    def _cited_report(self, figure: Figure) -> tuple[bytes, str | None]:
        if place := _PLACE.fullmatch(figure.source.place or ""):
            url = figure.source.url  # An imported report's has no accession number.
            number = _accession(url).number if _FILED.search(url) else ""
            body = self._market.sec.report(int(place[1]), number, date.fromisoformat(place[2]))
            return body, place[3]
        return self._filed(_accession(figure.source.url)), None

    def _with_exhibits(self, figure: Figure, main: bytes) -> Iterator[Document]:
        """Some reports keep their statements in an exhibit."""
        yield _document(main, None)
        with suppress(Unavailable):
            sec, (cik, number, _) = self._market.sec, _accession(figure.source.url)
            for name in sec.exhibits(cik, number):
                yield _document(sec.document(cik, number, name), None)

    def _in_another_report(self, figure: Figure) -> Original | None:
        with suppress(Unavailable):
            company = self._market.companies.resolve(figure.company)
            reports, source = self._market.reports(company), figure.source
            if source.name != "SEC" and (period := Period.parse(figure.period)):
                with suppress(Unavailable):
                    reports.report(period)  # Fetches it.
            for report in reports.stored():
                for fact in _facts_like(figure, report.filing, None)[:1]:
                    body = self._market.sec.report(report.filing.cik, "", report.filing.period_end)
                    if original := _with_fact(body, fact):
                        lack = (
                            "The cited report is not at hand."
                            if source.name == "SEC"
                            else f"{source.name} supplies this number as data, with no document."
                        )
                        caveat = f"{lack} This report prints the same amount for the same period."
                        return replace(original, caveat=caveat, stand_in=report.source)
        return None


def _is_file(figure: Figure) -> bool:
    return figure.source.url.startswith("file:")


def _is_form4(figure: Figure) -> bool:
    return (figure.source.form or "").startswith("Form 4")


def _page_in(url: str) -> int | None:
    page = re.search(r"#page=([1-9]\d{0,5})$", url)
    return int(page[1]) if page else None


def _accession(url: str) -> _Accession:
    if not (filed := _FILED.search(url)):
        raise NoData("Its source is not a document that is kept on this computer.")
    return _Accession(int(filed[1]), "-".join(filed.group(2, 3, 4)), unquote(filed[5]))


def _document(body: bytes, page: int | None) -> Document:
    """Before 2001 filings were plain text, and a few exhibits are PDF."""
    if body.startswith(b"%PDF"):
        return MarkedPdf(body, page or 1)
    if re.search(rb"(?i)<(html|div|p)\b", body):
        return MarkedHtml(decode(body))
    return MarkedHtml.of_pages([[*decode(body).splitlines()]])


@lru_cache(maxsize=2)  # One number of a report is opened after another.
def _tags_in(body: bytes) -> InlineFiling | None:
    with suppress(NoData):
        return read_filing(body) if b"inlineXBRL" in body else None
    return None


def _facts_like(figure: Figure, filing: InlineFiling, anchor: str | None) -> list[InlineFact]:
    """The places that tag a figure: its own first, then the statements, the notes and the text."""
    same = [fact for fact in filing.facts if abs(fact.value) == abs(figure.value)]
    if own := [f for f in same if f.anchor == anchor and f.tag == figure.source.tag]:
        return own
    # A provider's field is no tag, so only its amount can be matched, and a zero says nothing.
    tag = figure.source.tag if figure.source.name == "SEC" else None
    facts = [
        fact
        for fact in same
        if fact.tag == tag or (not tag and fact.value)
        if not fact.dimensions
        # The cover counts shares on a day of its own.
        if abs((fact.end - figure.period_end).days) <= SLACK or (tag and fact.taxonomy == "dei")
    ]

    def rank(fact: InlineFact) -> tuple[int, bool, bool]:
        months = round((fact.end - fact.start).days / 30.4) if fact.start else _months(figure)
        in_note = fact.table is not None and filing.tables[fact.table].note is not None
        return abs(months - _months(figure)), fact.table is None, in_note

    return sorted(facts, key=rank)


def _months(figure: Figure) -> int:
    """How long its period is: `FY2024`, `9M FY2024` or `2024Q3`."""
    if part := re.match(r"(\d\d?)M ", figure.period):
        return int(part[1])
    return 3 if re.fullmatch(r"\d{4}Q\d", figure.period) else 12


def _with_fact(body: bytes, fact: InlineFact) -> Original | None:
    document = MarkedHtml(decode(body))
    if not document.mark_fact(fact.anchor):
        return None
    return Original(document.shown(), tuple(filter(None, (fact.row, fact.column))))


def _with_cell(document: Document, figure: Figure, page: int | None) -> Original:
    if not (cells := cells_printing(figure, document.lines(), page)):
        if page and isinstance(document, MarkedHtml) and (slide := document.slide(page)):
            original = _with_cell(slide, figure, None)
            return replace(original, caveat=f"{AS_SLIDE} {original.caveat or ''}".strip())
        caveat = "Nothing is marked, since no table here was found to print this amount."
        return Original(document.shown(), caveat=caveat)
    document.mark_cell(cell := cells[0])
    place = tuple(filter(None, cell.place.split(" | ")))
    if cell.place == figure.source.tag:
        return Original(document.shown(), place)
    which = f"one of {len(cells)} cells that print" if cells[1:] else "the cell that prints"
    caveat = f"It was found by its amount alone, and this is {which} it. Check its row and column."
    return Original(document.shown(), place, caveat)


def _with_words(document: Document, passage: Passage) -> Original:
    if not (found := find_words(document.text(), passage.text, passage.span)):
        caveat = "Nothing is marked, since these words were not found here as they stand."
        return Original(document.shown(), caveat=caveat)
    document.mark_text(found.ranges)
    partly = None if found.is_whole else "Only a part of the passage could be marked."
    return Original(document.shown(), caveat=partly)
