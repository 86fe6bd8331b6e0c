"""The crew's memory of earlier questions, in Chroma, at no extra model call."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import chromadb
from chromadb.api.models.Collection import Collection
from crewai.memory.types import MemoryMatch, MemoryRecord
from crewai.memory.unified_memory import Memory
from filelock import FileLock

from finance_crew.documents.embedding import load_embedder
from finance_crew.errors import FinanceCrewError
from finance_crew.settings import Settings

FORMAT = 1
#: Cosine similarity below which a memory is about something else.
MIN_SIMILARITY = 0.45
MAX_RECALLED = 3


class ChromaStorage:
    """The part of CrewAI's storage protocol that a read-only memory with shallow recall uses."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def save(self, records: list[MemoryRecord]) -> None:
        with self._collection() as collection:
            for record in records:
                created = {"created": record.created_at.isoformat()}
                collection.upsert(record.id, record.embedding, created, record.content)

    def search(self, query_embedding: list[float], **_: Any) -> list[tuple[MemoryRecord, float]]:
        with self._collection() as collection:
            found: Any = collection.query(query_embedding, n_results=MAX_RECALLED)
        columns = (found[name][0] for name in ("ids", "documents", "metadatas", "distances"))
        return [
            (
                MemoryRecord(
                    id=id, content=text, created_at=datetime.fromisoformat(meta["created"])
                ),
                1 - distance,
            )
            for id, text, meta, distance in zip(*columns, strict=True)
            if 1 - distance >= MIN_SIMILARITY
        ]

    def reset(self, scope_prefix: str | None = None) -> None:
        with self._collection() as collection:
            if ids := collection.get()["ids"]:
                collection.delete(ids)

    @contextmanager
    def _collection(self) -> Iterator[Collection]:
        """Chroma admits one process at a time, so it is opened for each use, under a lock."""
        with FileLock(self._folder / "lock"):
            client: Any = chromadb.PersistentClient(self._folder)
            try:
                metadata = {"hnsw:space": "cosine", "format": FORMAT}
                collection = client.get_or_create_collection(
                    "memory", metadata=metadata, embedding_function=None
                )
                if collection.metadata["format"] > FORMAT:
                    raise FinanceCrewError(f"{self._folder} was written by a newer Finance Crew")
                yield collection
            finally:
                client.close()


class CrewMemory(Memory):
    """Agents only read it. Code writes to it, so that a web page cannot plant text there."""

    #: CrewAI recalls by a task's whole description. The question is what matters in it.
    question: str = ""

    @classmethod
    def open(cls, settings: Settings, question: str) -> "CrewMemory":
        """Raises `FinanceCrewError` if there is no embedding model."""
        storage: Any = ChromaStorage(settings.home / "memory")
        embedder = load_embedder(download=not settings.offline)
        return cls(storage=storage, embedder=embedder, read_only=True, question=question)

    def recall(self, query: str, *_: Any, **__: Any) -> list[MemoryMatch]:
        return super().recall(self.question or query, depth="shallow")

    def extract_memories(self, content: str) -> list[str]:
        return []

    def keep(self, text: str) -> None:
        """Remember what came of this question. Asking it again replaces the memory."""
        storage: Any = self.storage
        [embedding] = self.embedder([self.question])
        storage.save([MemoryRecord(id=self.question, content=text, embedding=embedding)])
