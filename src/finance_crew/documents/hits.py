"""What a search returns: a passage, its place, and whether it can be trusted to be relevant."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from finance_crew.documents.candidates import Candidate
from finance_crew.documents.cover import Cover
from finance_crew.documents.index import Index

#: What makes a hit worth quoting unasked: this much of the question's words, or of its meaning.
MIN_COVERAGE, MIN_SIMILARITY = 0.5, 0.4
FULL_COVERAGE = 0.9
ABOUT_EQUAL = 0.8


@dataclass(frozen=True, slots=True)
class Hit:
    document: str
    page: int
    section: str | None
    text: str
    #: Whether it is near enough to the question to be offered without a reader's judgement.
    relevant: bool
    #: The passage after it, if it only leads up to that one.
    sequel: str | None = None

    def to_json(self) -> dict[str, Any]:
        name = self.document.rpartition("/")[2]
        return {"document": name, "page": self.page, "text": self.text, "path": self.document}


def as_hits(
    index: Index, ranked: Iterable[Candidate], covers: Mapping[str, Cover], is_named: bool
) -> Iterator[Hit]:
    """`is_named` says that the question is known to be about these reports' company."""
    seen = set()
    for candidate in ranked:
        block, document = index.block(candidate.id), candidate.place.document
        # A file without pages is all page 1, and may be quoted more than once.
        if block.page > 1 and (document, block.page) in seen:
            continue
        seen.add((document, block.page))
        if is_named or not covers[document].form:
            relevant = candidate.similarity >= MIN_SIMILARITY or candidate.coverage >= MIN_COVERAGE
        else:  # Any company's report reads much like the answer to a question about another.
            relevant = candidate.coverage >= FULL_COVERAGE
        following = dict(pairwise(excerpt.text for excerpt in candidate.excerpts))
        for text in _best_passages(candidate):
            sequel = following.get(text) if text.endswith(":") else None
            yield Hit(document, block.page, block.section, text, relevant, sequel)


def _best_passages(candidate: Candidate) -> list[str]:
    """One, except in a spreadsheet, where several rows may answer about equally well."""
    best, *others = candidate.best_first()
    if not candidate.place.document.lower().endswith((".csv", ".tsv")):
        return [best.text]
    bar = ABOUT_EQUAL * candidate.excerpts[best]
    return [best.text, *(row.text for row in others if candidate.excerpts[row] > bar > 0)]
