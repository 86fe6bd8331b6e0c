"""The memories themselves, in SQLite. Chroma holds their embeddings and none of their words."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from finance_crew.database import Database
from finance_crew.errors import UsageError
from finance_crew.redaction import one_line
from finance_crew.text.question import Context

Kind = Literal["preference", "feedback", "finding"]
MAX_TEXT = 500
#: The folder of the embeddings, which are made again whenever they are missing.
EMBEDDINGS = "memory-embeddings"

MIGRATIONS = [
    """
    CREATE TABLE memories (
        id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, text TEXT NOT NULL,
        day TEXT NOT NULL, question TEXT NOT NULL, company TEXT NOT NULL,
        UNIQUE (kind, text, company)
    );
    CREATE TABLE turns (thread TEXT NOT NULL, question TEXT NOT NULL, context TEXT NOT NULL)
    """
]


@dataclass(frozen=True, slots=True)
class Memory:
    id: int
    kind: Kind
    text: str
    day: str
    #: The question that it came of, and for a finding the company. Either may be empty.
    question: str
    company: str

    def __str__(self) -> str:
        if self.kind == "preference":
            return f"The user's preference: {self.text}"
        if self.kind == "feedback":
            return f'Feedback on "{self.question}": {self.text}'
        return f"Found on {self.day}, and to be fetched again before use: {self.text}"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class MemoryStore:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._database = Database(home / "memory.db", MIGRATIONS)
        self._database.query("PRAGMA secure_delete = ON")

    def add(self, kind: Kind, text: str, question: str = "", company: str = "") -> Memory:
        """A finding replaces the one that the same question gave before."""
        text = one_line(text)
        if not 0 < len(text) <= MAX_TEXT:
            raise UsageError(f"A memory has 1 to {MAX_TEXT} characters. This has {len(text):,}.")
        with self._database.transaction():
            self._database.query(
                "DELETE FROM memories WHERE kind = 'finding' AND question = ? AND company = ?",
                *(question, company),
            )
            [row] = self._database.query(
                "REPLACE INTO memories VALUES (NULL, ?, ?, ?, ?, ?) RETURNING *",
                *(kind, text, str(date.today()), question, company),
            )
        return Memory(*row)

    def all(self) -> list[Memory]:
        """The newest first."""
        return [Memory(*row) for row in self._database.query("SELECT * FROM memories ORDER BY -id")]

    def find(self, which: str) -> list[Memory]:
        """The memory with this number, or the one with these words."""
        words = " ".join(which.lower().split())
        memories = self.all()
        found = [m for m in memories if words in (str(m.id), m.text.lower())]
        if not found and words and not words.isdigit():
            found = [memory for memory in memories if words in memory.text.lower()]
            if len(found) > 1:
                numbers = ", ".join(str(memory.id) for memory in found)
                raise UsageError(f'"{which}" is in memories {numbers}. Name them by number.')
        if not found:
            raise UsageError(f'No memory matches "{which}". `finance-crew memory list` shows them.')
        return found

    def forget(self, memories: Sequence[Memory]) -> None:
        with self._database.transaction():
            for memory in memories:
                self._database.query("DELETE FROM memories WHERE id = ?", memory.id)
        self._drop_embeddings()

    def forget_everything(self) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM memories")
            self._database.query("DELETE FROM turns")
        self._drop_embeddings()

    def add_turn(self, thread: str, question: str, context: Context) -> None:
        stored = json.dumps(asdict(context))
        self._database.query("INSERT INTO turns VALUES (?, ?, ?)", thread, question, stored)

    def turns(self, thread: str) -> list[tuple[str, Context]]:
        """A thread's questions in order, each with what it was about."""
        sql = "SELECT question, context FROM turns WHERE thread = ? ORDER BY rowid"
        return [
            (q, Context(**json.loads(stored))) for q, stored in self._database.query(sql, thread)
        ]

    def _drop_embeddings(self) -> None:
        with FileLock(self._home / f"{EMBEDDINGS}.lock"):
            shutil.rmtree(self._home / EMBEDDINGS, ignore_errors=True)
