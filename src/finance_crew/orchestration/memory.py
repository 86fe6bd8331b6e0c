"""Our memory in the shape that a CrewAI crew takes."""

from typing import Any

from crewai.memory.types import MemoryMatch, MemoryRecord
from crewai.memory.unified_memory import Memory
from pydantic import Field, SkipValidation

from finance_crew.memory.store import MemoryStore


class CrewMemory(Memory):
    """Agents only read it. Code writes to the store, so that a page cannot plant text there.

    CrewAI's own calls a model to recall and to save, dozens of times for one question.
    """

    #: What was recalled for the question, once for all of its tasks.
    recalled: list[str] = Field(default_factory=list)
    storage: SkipValidation[Any] = None
    read_only: bool = True

    def recall(self, *_: Any, **__: Any) -> list[MemoryMatch]:
        return [MemoryMatch(record=MemoryRecord(content=text), score=1) for text in self.recalled]

    def extract_memories(self, content: str) -> list[str]:
        return []

    def reset_all(self) -> None:
        """What `crewai reset-memories` calls."""
        store: MemoryStore = self.storage
        store.forget_everything()
