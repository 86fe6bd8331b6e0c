"""A closer look at the blocks that keywords shortlisted, passage by passage."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from finance_crew.documents.index import Place
from finance_crew.documents.keywords import score_texts
from finance_crew.documents.library import Library
from finance_crew.documents.query import Query
from finance_crew.documents.vectors import Excerpt, Vector, cosine

FRAGMENT_PENALTY = 0.3


@dataclass
class Candidate:
    id: int
    place: Place
    score: float
    coverage: float
    similarity: float = 0
    #: Its passages in reading order, each with a score of its own.
    excerpts: dict[Excerpt, float] = field(default_factory=dict)

    def best_first(self) -> list[Excerpt]:
        return sorted(self.excerpts, key=lambda excerpt: -self.excerpts[excerpt])


def score_passages(library: Library, query: Query, shortlist: Sequence[Candidate]) -> None:
    """Score each candidate's passages by keywords."""
    owned = [(c, e) for c in shortlist for e in library.excerpts(c.place.document, c.id)]
    scores = score_texts(query.terms, [excerpt.text for _, excerpt in owned])
    for (candidate, excerpt), score in zip(owned, scores, strict=True):
        is_fragment = excerpt.text[:2].islower()  # The end of a sentence from the page before.
        candidate.excerpts[excerpt] = score - FRAGMENT_PENALTY * is_fragment


def compare_meaning(
    library: Library,
    meaning: Vector,
    shortlist: Sequence[Candidate],
    depth: int,
    embedded: Collection[int],
) -> None:
    """Add the likeness in meaning of each one's `depth` likeliest passages, or all if embedded."""
    owned = [
        (c, excerpt)
        for c in shortlist
        for excerpt in c.best_first()[: None if c.id in embedded else depth]
    ]
    if not owned or not library.embedder:
        return
    vectors = library.vectors.of([excerpt for _, excerpt in owned], library.embedder)
    for (candidate, excerpt), vector in zip(owned, vectors, strict=True):
        similarity = cosine(meaning, vector)
        candidate.excerpts[excerpt] += similarity
        candidate.similarity = max(candidate.similarity, similarity)
