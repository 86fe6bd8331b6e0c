"""The text of documents, in SQLite with a full-text index."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from finance_crew.database import Database
from finance_crew.documents.cover import Cover, title_of
from finance_crew.documents.keywords import TOKENIZER, quoted
from finance_crew.documents.structure import Block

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
    """
]


class Entry(NamedTuple):
    """A document. `stamp` changes whenever it may have changed, and `digest` when it has."""

    stamp: str
    digest: str
    cover: Cover = Cover()
    problem: str | None = None
    awaits_vectors: bool = False


class Place(NamedTuple):
    """Where a block is, without its text."""

    document: str
    section: str | None
    statements: list[str]


class Index:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, MIGRATIONS)

    def entries(self) -> dict[str, Entry]:
        rows = self._database.query("SELECT * FROM documents ORDER BY name")
        return {
            name: Entry(stamp, digest, msgspec.json.decode(cover, type=Cover), problem, awaits)
            for name, stamp, digest, cover, problem, awaits in rows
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
        row = (*entry[:2], msgspec.json.encode(entry.cover).decode(), *entry[3:])
        self._database.query("REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?)", name, *row)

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

    def lookup(self, phrase: str) -> dict[int, float]:
        """The BM25 score of each block that has a phrase in its text or its file's name."""
        return dict(self._database.query("SELECT rowid, -rank FROM words(?)", quoted(phrase)))
