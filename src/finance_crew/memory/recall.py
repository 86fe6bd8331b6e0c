"""Which memories bear on a question. No model is called."""

from collections.abc import Collection
from pathlib import Path

from filelock import FileLock

from finance_crew.documents.embedding import Embedder
from finance_crew.documents.vectors import Excerpt, Vectors, cosine
from finance_crew.memory.store import EMBEDDINGS, Memory

MAX_PREFERENCES = 8
MAX_OTHERS = 3
#: How many of the newest memories are compared with a question.
SEARCHED = 300
#: Cosine similarity below which a memory is about something else.
MIN_SIMILARITY = 0.45


def recall(
    memories: list[Memory],
    question: str,
    companies: Collection[str],
    home: Path,
    embed: Embedder | None,
) -> list[Memory]:
    """Every preference, then findings on these companies and feedback on questions like this."""
    preferences = [memory for memory in memories if memory.kind == "preference"]
    others = [m for m in memories if m.kind != "preference"]
    others = [m for m in others if not (m.company and companies) or m.company in companies]
    others = others[:SEARCHED]
    scores = (
        _similarities(others, question, home, embed) if embed and others else [0.0] * len(others)
    )
    ranked = sorted(zip(scores, others, strict=True), key=lambda pair: pair[0], reverse=True)
    near = [m for score, m in ranked if score >= MIN_SIMILARITY or m.company in companies]
    return preferences[:MAX_PREFERENCES] + near[:MAX_OTHERS]


def _similarities(
    memories: list[Memory], question: str, home: Path, embed: Embedder
) -> list[float]:
    excerpts = [Excerpt("memory", 0, f"{memory.question} {memory.text}") for memory in memories]
    vectors = Vectors(home / EMBEDDINGS / "chroma")
    with FileLock(home / f"{EMBEDDINGS}.lock"):
        try:
            stored = vectors.of(excerpts, embed)
        finally:
            vectors.close()
    [asked] = embed([question])
    return [cosine(asked, vector) for vector in stored]
