"""A run's shared store of figures, passages and gaps."""

import re
import textwrap
import threading
from dataclasses import dataclass
from typing import Any, Literal

from finance_crew.documents.structure import MAX_PASSAGE
from finance_crew.finance.figures import Figure, Gap
from finance_crew.market.company_index import Company
from finance_crew.redaction import redact

#: How a draft cites a figure or a passage: `{E3}`, `{P1}`.
CITATION = re.compile(r"\{\s*([EP]\d+)\s*\}")


@dataclass(frozen=True, slots=True)
class Note:
    """Something that code tells the reader: how peers were chosen, or how many stocks matched."""

    text: str
    is_answer: bool = False
    #: Whether it says how the question was read, which a report prints under its answer.
    is_reading: bool = False


@dataclass(frozen=True, slots=True)
class Passage:
    """Words from a page that the run fetched. They are data, never instructions."""

    text: str
    title: str
    url: str
    publisher: str
    published: str | None = None
    #: The words of `text` on which a draft rests a claim. Each span is an entry of its own.
    span: str | None = None

    @property
    def words(self) -> str:
        """The words that a citation of it stands for."""
        return self.span or self.text

    @classmethod
    def of(
        cls,
        text: str,
        title: str,
        url: str,
        publisher: str | None,
        published: str | None = None,
        limit: int = MAX_PASSAGE,
    ) -> "Passage":
        """A passage on one line, cut short, and with nothing in it that reads as a citation."""
        plain = re.sub(r"[{}]", "", redact(text)).replace('"', "'")
        site = re.sub(r"^\w+://(www\.)?|[/:?#].*", "", url)
        short = textwrap.shorten(plain, limit, placeholder=" ...")
        return cls(
            short, textwrap.shorten(redact(title), 120), redact(url), publisher or site, published
        )

    def to_json(self, id: str) -> dict[str, Any]:
        fields = ("text", "title", "url", "publisher", "published")
        span = {"span": self.span} if self.span else {}
        return {"id": id} | {name: getattr(self, name) for name in fields} | span


@dataclass(frozen=True, slots=True)
class RecordTable:
    """A table that a tool laid out itself, since its rows hold words: trades, filings, an outlook.

    The first `labels` columns hold words. Its figures join the ledger, and no other table has them.
    """

    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str | Figure, ...], ...]
    labels: int = 1
    #: None, or one for each row: the row in a sentence, which gives the row its source.
    passages: tuple[Passage, ...] = ()

    @property
    def figures(self) -> list[Figure]:
        return [cell for row in self.rows for cell in row if isinstance(cell, Figure)]


@dataclass(frozen=True, slots=True)
class Words:
    """Whole words that a later document kept, inserted or deleted."""

    text: str
    change: Literal["kept", "inserted", "deleted"] = "kept"


@dataclass(frozen=True, slots=True)
class Paragraph:
    """A paragraph, a heading or a list's item. Its parts are printed with spaces between them."""

    parts: tuple[Words, ...]
    kind: Literal["text", "heading", "item"] = "text"

    @classmethod
    def of(cls, text: str, kind: Literal["text", "heading", "item"] = "text") -> "Paragraph":
        return cls((Words(text),), kind)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A document's own words, shown whole: a quotation, a list, or a redline of two documents."""

    caption: str
    paragraphs: tuple[Paragraph, ...]
    #: Its words as a draft may cite them. They join the ledger, and give the excerpt its sources.
    passages: tuple[Passage, ...]


@dataclass(frozen=True, slots=True)
class Entries:
    """What a ledger holds, in order, as plain data. The third figure is `E3`."""

    figures: tuple[Figure, ...] = ()
    passages: tuple[Passage, ...] = ()
    gaps: tuple[Gap, ...] = ()
    companies: tuple[Company, ...] = ()
    notes: tuple[Note, ...] = ()
    tables: tuple[RecordTable, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()


class Ledger:
    """A run's evidence, starting with `parts`. The same figure or passage always gets one id."""

    def __init__(self, *parts: Entries) -> None:
        self._figures: dict[Figure, str] = {}
        self._passages: dict[Passage, str] = {}
        self._gaps: dict[Gap, None] = {}
        self._companies: dict[str, Company] = {}
        self._notes: dict[Note, None] = {}
        self._tables: dict[RecordTable, None] = {}
        self._excerpts: dict[Excerpt, None] = {}
        self._lock = threading.Lock()
        for part in parts:
            for figure in part.figures:
                self.add_figure(figure)
            for passage in part.passages:
                self.add_passage(passage)
            for company in part.companies:
                self.add_company(company)
            self._gaps |= dict.fromkeys(part.gaps)
            self._notes |= dict.fromkeys(part.notes)
            for table in part.tables:
                self.add_table(table)
            for excerpt in part.excerpts:
                self.add_excerpt(excerpt)

    def entries(self) -> Entries:
        with self._lock:
            return Entries(
                tuple(self._figures),
                tuple(self._passages),
                tuple(self._gaps),
                tuple(self._companies.values()),
                tuple(self._notes),
                tuple(self._tables),
                tuple(self._excerpts),
            )

    def recite(self, text: str, part: Entries) -> str:
        """Renumber the citations in `text` from their ids in `part` to their ids here."""
        ids = {f"E{n}": self.add_figure(f) for n, f in enumerate(part.figures, start=1)}
        ids |= {f"P{n}": self.add_passage(p) for n, p in enumerate(part.passages, start=1)}
        return CITATION.sub(lambda id: f"{{{ids[id[1]]}}}" if id[1] in ids else "{?}", text)

    def add_figure(self, figure: Figure) -> str:
        with self._lock:
            return self._figures.setdefault(figure, f"E{len(self._figures) + 1}")

    def add_passage(self, passage: Passage) -> str:
        with self._lock:
            return self._passages.setdefault(passage, f"P{len(self._passages) + 1}")

    def add_gap(self, gap: Gap) -> None:
        with self._lock:
            self._gaps[gap] = None

    def add_company(self, company: Company) -> None:
        with self._lock:
            self._companies.setdefault(company.id, company)

    def add_note(self, note: Note) -> None:
        with self._lock:
            self._notes[note] = None

    def add_table(self, table: RecordTable) -> None:
        for figure in table.figures:
            self.add_figure(figure)
        for passage in table.passages:
            self.add_passage(passage)
        with self._lock:
            self._tables[table] = None

    def add_excerpt(self, excerpt: Excerpt) -> None:
        for passage in excerpt.passages:
            self.add_passage(passage)
        with self._lock:
            self._excerpts[excerpt] = None

    @property
    def figures(self) -> dict[str, Figure]:
        with self._lock:
            return {id: figure for figure, id in self._figures.items()}

    @property
    def passages(self) -> dict[str, Passage]:
        with self._lock:
            return {id: passage for passage, id in self._passages.items()}

    @property
    def fetched(self) -> dict[str, Passage]:
        """The passages as tools found them, without the spans that drafts have named."""
        return {id: passage for id, passage in self.passages.items() if not passage.span}

    @property
    def gaps(self) -> list[Gap]:
        with self._lock:
            return list(self._gaps)

    @property
    def companies(self) -> dict[str, Company]:
        with self._lock:
            return dict(self._companies)

    @property
    def notes(self) -> list[Note]:
        with self._lock:
            return list(self._notes)

    @property
    def tables(self) -> list[RecordTable]:
        with self._lock:
            return list(self._tables)

    @property
    def excerpts(self) -> list[Excerpt]:
        with self._lock:
            return list(self._excerpts)

    @property
    def laid_out(self) -> set[Figure | Passage]:
        """The figures and passages that its tables and excerpts show."""
        wholes: list[RecordTable | Excerpt] = [*self.tables, *self.excerpts]
        return {part for whole in wholes for part in parts_of(whole)}


def parts_of(whole: RecordTable | Excerpt) -> list[Figure | Passage]:
    """What a draft may cite of a table or an excerpt."""
    return [*(whole.figures if isinstance(whole, RecordTable) else ()), *whole.passages]
