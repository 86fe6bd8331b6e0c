"""A set of documents that can be searched: their text in SQLite, their vectors in Chroma."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock

from finance_crew.documents.cover import Cover
from finance_crew.documents.index import Entry, Index
from finance_crew.documents.passages import split_passages
from finance_crew.documents.structure import split_blocks
from finance_crew.documents.vectors import Excerpt, Vectors
from finance_crew.errors import SourceFailure

if TYPE_CHECKING:
    from finance_crew.documents.embedding import Embedder

#: A note up to this many characters is embedded whole, and so is found in other words too.
#: Longer documents have only the passages that keywords shortlist embedded.
MAX_NOTE = 20_000


class Library:
    """Use it in a `with` block, during which other threads and processes wait their turn."""

    def __init__(self, folder: Path, download: bool) -> None:
        self.index = Index(folder / "text.db")
        self.vectors = Vectors(folder / "chroma")
        #: Why the search goes by keywords alone, if it does.
        self.notice: str | None = None
        self._download = download
        self._lock = FileLock(folder / "library.lock")

    def __enter__(self) -> Self:
        self._lock.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.vectors.close()
        finally:
            self._lock.release()

    @cached_property
    def embedder(self) -> "Embedder | None":
        from finance_crew.documents.embedding import load_embedder

        try:
            return load_embedder(self._download)
        except SourceFailure as failure:
            self.notice = f"{failure}, so documents were searched by keywords alone."
            return None

    def add(self, name: str, entry: Entry, pages: Sequence[str]) -> None:
        """Add a document, or replace the one of that name."""
        blocks = list(split_blocks(pages, entry.cover.is_filing))
        is_note = entry.cover == Cover() and 0 < sum(len(b.text) for b in blocks) <= MAX_NOTE
        if self.index.places([name]):
            kept = [Excerpt(name, 0, t) for b in blocks if is_note for t in split_passages(b.text)]
            self.vectors.forget(name, but=kept)
        self.index.store(name, entry._replace(awaits_vectors=is_note), blocks)

    def remove(self, name: str) -> None:
        self.vectors.forget(name)
        self.index.remove(name)

    def embed_notes(self) -> None:
        """Also those that were added while there was no embedding model."""
        for name, entry in self.index.entries().items():
            if entry.awaits_vectors and self.embedder:
                excerpts = [e for id in self.index.places([name]) for e in self.excerpts(name, id)]
                self.vectors.pin(excerpts, self.embedder)
                self.index.describe(name, entry._replace(awaits_vectors=False))

    def excerpts(self, name: str, block: int) -> list[Excerpt]:
        return [Excerpt(name, block, text) for text in split_passages(self.index.block(block).text)]
