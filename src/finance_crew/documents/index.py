"""Stored documents: their text in SQLite, scored by keywords, and their vectors in Chroma."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from filelock import FileLock

from finance_crew.database import Database
from finance_crew.documents.cover import Cover, title_of
from finance_crew.documents.embedding import Embedder, Excerpt, Vectors, load_embedder
from finance_crew.documents.structure import Block, split_blocks, split_passages
from finance_crew.errors import SourceFailure

TOKENIZER = "porter unicode61 remove_diacritics 2"
#: For a phrase, the BM25 score of each text that has it.
PhraseScores = Callable[[str], Mapping[int, float]]
MIGRATIONS = [
    f"""
    CREATE TABLE documents (
        name TEXT PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL, cover TEXT NOT NULL,
        problem TEXT, awaits_vectors INTEGER NOT NULL
    );
    CREATE TABLE blocks (
        id INTEGER PRIMARY KEY, document TEXT NOT NULL, page INTEGER NOT NULL, section TEXT,
        statements TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL
    );
    CREATE INDEX blocks_by_document ON blocks (document, section, statements);
    CREATE VIRTUAL TABLE words USING fts5(
        title, text, content=blocks, content_rowid=id, tokenize='{TOKENIZER}'
    );
    CREATE TRIGGER block_added AFTER INSERT ON blocks BEGIN
        INSERT INTO words (rowid, title, text) VALUES (new.id, new.title, new.text);
    END;
    CREATE TRIGGER block_removed AFTER DELETE ON blocks BEGIN
        INSERT INTO words (words, rowid, title, text)
        VALUES ('delete', old.id, old.title, old.text);
    END
    """,
    # Without its stamp and digest, each file is read again when it is next searched.
    """
    ALTER TABLE documents ADD COLUMN omission TEXT;
    UPDATE documents SET stamp = '', digest = ''
    """,
]
#: A note up to this many characters is embedded whole, and so is found in other words too.
#: Longer documents have only the passages that keywords shortlist embedded.
MAX_NOTE = 20_000


class Entry(NamedTuple):
    """A document's record. `stamp` changes when its file may have, and `digest` when it has."""

    stamp: str
    digest: str
    cover: Cover = Cover()
    #: Why none of it was read.
    problem: str | None = None
    awaits_vectors: bool = False
    #: What part of it was not read.
    omission: str | None = None


class Place(NamedTuple):
    """Where a block is, without its text."""

    document: str
    section: str | None
    statements: list[str]


class Library:
    """A set of searchable documents. Use it in a `with` block, which locks out other users."""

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
    def embedder(self) -> Embedder | None:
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
        """Embed each short note that has no vectors yet, if the model is available."""
        for name, entry in self.index.entries().items():
            if entry.awaits_vectors and self.embedder:
                excerpts = [e for id in self.index.places([name]) for e in self.excerpts(name, id)]
                self.vectors.pin(excerpts, self.embedder)
                self.index.describe(name, entry._replace(awaits_vectors=False))

    def excerpts(self, name: str, block: int) -> list[Excerpt]:
        return [Excerpt(name, block, text) for text in split_passages(self.index.block(block).text)]


class Index:
    """The text of documents, in blocks, with SQLite's full-text index over it."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, MIGRATIONS)

    def entries(self) -> dict[str, Entry]:
        rows = self._database.query("SELECT * FROM documents ORDER BY name")
        return {
            name: Entry(stamp, digest, msgspec.json.decode(cover, type=Cover), *rest)
            for name, stamp, digest, cover, *rest in rows
        }

    def store(self, name: str, entry: Entry, blocks: Iterable[Block]) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM blocks WHERE document = ?", name)
            self.describe(name, entry)
            title = title_of(name)
            for block in blocks:
                self._database.query(
                    "INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                    *(name, block.page, block.section, " ".join(block.statements)),
                    *(title, block.text),
                )

    def describe(self, name: str, entry: Entry) -> None:
        """Store a document's record, and leave its text as it is."""
        row = (*entry[:2], msgspec.json.encode(entry.cover).decode(), *entry[3:])
        self._database.query("REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?, ?)", name, *row)

    def remove(self, name: str) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM blocks WHERE document = ?", name)
            self._database.query("DELETE FROM documents WHERE name = ?", name)

    def places(self, documents: Collection[str]) -> dict[int, Place]:
        """The blocks of these documents, by id."""
        rows = self._database.query(
            "SELECT id, document, section, statements FROM blocks "
            "WHERE document IN (SELECT value FROM json_each(?)) ORDER BY id",
            msgspec.json.encode(list(documents)).decode(),
        )
        return {id: Place(name, section, kinds.split()) for id, name, section, kinds in rows}

    def block(self, id: int) -> Block:
        sql = "SELECT page, text, section, statements FROM blocks WHERE id = ?"
        [(page, text, section, statements)] = self._database.query(sql, id)
        return Block(page, text, section, tuple(statements.split()))

    def blocks_from(self, id: int, count: int) -> list[Block]:
        """A block and those after it in its document, `count` at most."""
        sql = (
            "SELECT id FROM blocks WHERE id >= ?1 "
            "AND document = (SELECT document FROM blocks WHERE id = ?1) ORDER BY id LIMIT ?2"
        )
        return [self.block(own) for (own,) in self._database.query(sql, id, count)]

    def lookup(self, phrase: str) -> dict[int, float]:
        """The BM25 score of each block that has a phrase in its text or its file's name."""
        return dict(self._database.query("SELECT rowid, -rank FROM words(?)", _fts_phrase(phrase)))


@dataclass(frozen=True, slots=True)
class Term:
    """One thing to look for, under any of its spellings."""

    spellings: tuple[str, ...]
    weight: float = 1


@dataclass(slots=True)
class Match:
    score: float = 0
    #: How much of the question the text has, from 0 to 1, with rare words counting for more.
    coverage: float = 0


def match_terms(terms: Sequence[Term], lookup: PhraseScores, total: int) -> dict[int, Match]:
    """BM25, with a term's rarity judged among the `total` texts searched, not the whole index."""
    matches: defaultdict[int, Match] = defaultdict(Match)
    possible = 0.0
    for term in terms:
        strengths: dict[int, float] = {}
        for spelling in term.spellings:
            scores = lookup(spelling)
            best = max(scores.values(), default=1)
            for id, score in scores.items():
                strengths[id] = max(strengths.get(id, 0), score / best)
        worth = term.weight * math.log(1 + (total - len(strengths) + 0.5) / (len(strengths) + 0.5))
        possible += worth
        for id, strength in strengths.items():
            matches[id].score += worth * strength
            matches[id].coverage += worth
    for found in matches.values():
        found.coverage /= possible or 1
    return dict(matches)


def score_texts(terms: Sequence[Term], texts: Sequence[str]) -> list[float]:
    """Each text's score from 0 to 1, for texts that are in no index."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='{TOKENIZER}')")
        database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        sql = "SELECT rowid, -rank FROM texts(?)"
        matches = match_terms(
            terms, lambda p: dict(database.execute(sql, [_fts_phrase(p)])), len(texts)
        )
    best = max((found.score for found in matches.values()), default=0) or 1
    return [matches[n].score / best if n in matches else 0 for n in range(len(texts))]


def _fts_phrase(phrase: str) -> str:
    """Quote a phrase, so that FTS5 does not read it as its own syntax."""
    return '"{}"'.format(phrase.replace('"', " "))
