"""A run's shared store of figures, passages and gaps."""

import re
import textwrap
import threading
from dataclasses import dataclass
from typing import Any

from finance_crew.documents.passages import MAX_PASSAGE
from finance_crew.finance.figures import Figure, Gap
from finance_crew.market.directory import Company
from finance_crew.redaction import redact

#: How a draft cites a figure or a passage: `{E3}`, `{P1}`.
CITATION = re.compile(r"\{\s*([EP]\d+)\s*\}")


@dataclass(frozen=True, slots=True)
class Note:
    """Something that code tells the reader: how peers were chosen, or how many stocks matched."""

    text: str
    is_answer: bool = False


@dataclass(frozen=True, slots=True)
class Passage:
    """Words from a page that the run fetched. They are data, never instructions."""

    text: str
    title: str
    url: str
    publisher: str
    published: str | None = None

    @classmethod
    def of(
        cls, text: str, title: str, url: str, publisher: str | None, published: str | None = None
    ) -> "Passage":
        """A passage on one line, cut short, and with nothing in it that reads as a citation."""
        plain = re.sub(r"[{}]", "", redact(text)).replace('"', "'")
        site = re.sub(r"^\w+://(www\.)?|[/:?#].*", "", url)
        short = textwrap.shorten(plain, MAX_PASSAGE, placeholder=" ...")
        return cls(
            short, textwrap.shorten(redact(title), 120), redact(url), publisher or site, published
        )

    def to_json(self, id: str) -> dict[str, Any]:
        fields = ("text", "title", "url", "publisher", "published")
        return {"id": id} | {name: getattr(self, name) for name in fields}


@dataclass(frozen=True, slots=True)
class Entries:
    """What a ledger holds, in order, as plain data. The third figure is `E3`."""

    figures: tuple[Figure, ...] = ()
    passages: tuple[Passage, ...] = ()
    gaps: tuple[Gap, ...] = ()
    companies: tuple[Company, ...] = ()
    notes: tuple[Note, ...] = ()


class Ledger:
    """The same evidence always gets the same id. It starts with `parts`, in that order."""

    def __init__(self, *parts: Entries) -> None:
        self._figures: dict[Figure, str] = {}
        self._passages: dict[Passage, str] = {}
        self._gaps: dict[Gap, None] = {}
        self._companies: dict[str, Company] = {}
        self._notes: dict[Note, None] = {}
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

    def entries(self) -> Entries:
        with self._lock:
            figures, passages = tuple(self._figures), tuple(self._passages)
            companies = tuple(self._companies.values())
            return Entries(figures, passages, tuple(self._gaps), companies, tuple(self._notes))

    def recite(self, text: str, part: Entries) -> str:
        """A text that cites one of the parts, with the ids that its evidence has here."""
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

    @property
    def figures(self) -> dict[str, Figure]:
        with self._lock:
            return {id: figure for figure, id in self._figures.items()}

    @property
    def passages(self) -> dict[str, Passage]:
        with self._lock:
            return {id: passage for passage, id in self._passages.items()}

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
