"""Finding the page: narrow, shortlist by keywords, then rerank by meaning and by structure."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from finance_crew.documents.cover import Cover
from finance_crew.documents.index import Place
from finance_crew.documents.keywords import Match, match, score_texts
from finance_crew.documents.library import Library
from finance_crew.documents.narrowing import find_reporters, of_companies, timeliness
from finance_crew.documents.query import MAX_QUERY, Query, read_query
from finance_crew.documents.vectors import Excerpt, Vector
from finance_crew.language.words import blanked

SHORTLIST = 20
EMBEDDED_PER_BLOCK = 3
NEAREST_NOTES = 10
FRAGMENT_PENALTY = 0.3
ABOUT_EQUAL = 0.8
#: What makes a hit worth quoting unasked: this much of the question's words, or of its meaning.
MIN_COVERAGE, MIN_SIMILARITY = 0.5, 0.4
FULL_COVERAGE = 0.9
#: Below this, a passage that has none of the question's words is no hit at all.
FAINT_SIMILARITY = 0.25


@dataclass(frozen=True, slots=True)
class Method:
    """The steps and their weights. benchmarks/retrieval.py turns each off to show its worth."""

    by_company: bool = True
    by_period: bool = True
    line_items: bool = True
    statement: float = 1.0
    section: float = 0.2
    meaning: float = 1.0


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


@dataclass
class _Candidate:
    id: int
    place: Place
    score: float
    coverage: float
    similarity: float = 0
    #: Its passages, each with a score of its own.
    excerpts: dict[Excerpt, float] = field(default_factory=dict)


def search(
    library: Library,
    text: str,
    top: int,
    documents: Collection[str] | None = None,
    section: str | None = None,
    method: Method = Method(),
) -> list[Hit]:
    """The best passages, no two from one printed page."""
    entries = library.index.entries()
    covers = {name: entries[name].cover for name in documents or entries}
    text = text[:MAX_QUERY]
    named = find_reporters(text, covers.values()) if method.by_company else []
    covers = of_companies(covers, (mention.value for mention in named))
    places = library.index.places(covers)
    places = {id: place for id, place in places.items() if section in (None, place.section)}
    if not places:
        return []
    # Within a company's own reports its name tells no page from another. In a note it does.
    query = read_query(blanked(text, *named))
    matches = _matches(library, query, places, method)
    if named and (notes := {i: p for i, p in places.items() if not covers[p.document].names}):
        _favour_mentions(library, {text[m.start : m.end] for m in named}, notes, matches)

    fit = _fit(covers, query, method)
    best = max((found.score for found in matches.values()), default=0) or 1

    def candidate(id: int) -> _Candidate:
        found = matches.get(id, Match())
        score = found.score / best + _structure(places[id], query, method)
        return _Candidate(id, places[id], score, found.coverage)

    def merit(candidate: _Candidate) -> tuple[float, int]:
        score = candidate.score + method.meaning * candidate.similarity
        return -score * fit[candidate.place.document], candidate.id

    shortlist = sorted(map(candidate, matches), key=merit)[: max(SHORTLIST, 2 * top)]
    if embed := library.embedder if method.meaning else None:
        [meaning] = embed([query.question.strip() or text])
        near = set(library.vectors.nearest(meaning, _notes(covers), NEAREST_NOTES)) & places.keys()
        shortlist += map(candidate, sorted(near - {c.id for c in shortlist}))
        _read(library, query, shortlist)
        _compare(library, meaning, shortlist, near)
    else:
        _read(library, query, shortlist)
    found = [
        c for c in shortlist if c.excerpts and (c.id in matches or c.similarity >= FAINT_SIMILARITY)
    ]
    return _hits(library, sorted(found, key=merit), covers, is_named=bool(named or documents))[:top]


def _matches(
    library: Library, query: Query, places: Mapping[int, Place], method: Method
) -> dict[int, Match]:
    def lookup(phrase: str) -> dict[int, float]:
        return {id: score for id, score in library.index.lookup(phrase).items() if id in places}

    matches = match(query.terms if method.line_items else query.words, lookup, len(places))
    for id, place in places.items():
        if not query.terms:  # It named only a company, a form or a section.
            matches[id] = Match(coverage=1)
        elif query.statements.keys() & place.statements:
            matches.setdefault(id, Match())
    return matches


def _favour_mentions(
    library: Library, names: Iterable[str], notes: Collection[int], matches: dict[int, Match]
) -> None:
    """A note that names the company is a candidate. One that does not counts for half."""
    naming = {id for name in names for id in library.index.lookup(name.replace("'s", ""))}
    for id in notes:
        if id in naming:
            matches.setdefault(id, Match())
        elif id in matches:
            matches[id].score /= 2


def _notes(covers: Mapping[str, Cover]) -> list[str]:
    return [name for name, cover in covers.items() if not cover.form]


def _fit(covers: Mapping[str, Cover], query: Query, method: Method) -> dict[str, float]:
    latest = max((cover.year or 0 for cover in covers.values()), default=0)
    return {
        name: timeliness(cover, query, latest) if method.by_period else 1
        for name, cover in covers.items()
    }


def _structure(place: Place, query: Query, method: Method) -> float:
    statement = max((query.statements.get(name, 0) for name in place.statements), default=0)
    in_section = query.section is not None and place.section == query.section
    return method.statement * statement + method.section * in_section


def _read(library: Library, query: Query, shortlist: Sequence[_Candidate]) -> None:
    """Score each candidate's passages by keywords."""
    owned = [(c, e) for c in shortlist for e in library.excerpts(c.place.document, c.id)]
    scores = score_texts(query.terms, [excerpt.text for _, excerpt in owned])
    for (candidate, excerpt), score in zip(owned, scores, strict=True):
        is_fragment = excerpt.text[:2].islower()  # The end of a sentence from the page before.
        candidate.excerpts[excerpt] = score - FRAGMENT_PENALTY * is_fragment


def _compare(
    library: Library, meaning: Vector, shortlist: Sequence[_Candidate], embedded: Collection[int]
) -> None:
    """Add the likeness in meaning of each candidate's likeliest passages."""
    owned = [
        (c, excerpt)
        for c in shortlist
        for excerpt in sorted(c.excerpts, key=lambda e: -c.excerpts[e])[
            : None if c.id in embedded else EMBEDDED_PER_BLOCK
        ]
    ]
    if not owned or not library.embedder:
        return
    vectors = library.vectors.of([excerpt for _, excerpt in owned], library.embedder)
    for (candidate, excerpt), vector in zip(owned, vectors, strict=True):
        similarity = float(sum(a * b for a, b in zip(meaning, vector, strict=True)))
        candidate.excerpts[excerpt] += similarity
        candidate.similarity = max(candidate.similarity, similarity)


def _hits(
    library: Library, ranked: Iterable[_Candidate], covers: Mapping[str, Cover], is_named: bool
) -> list[Hit]:
    hits = []
    seen: defaultdict[str, set[int]] = defaultdict(set)
    for candidate in ranked:
        block, document = library.index.block(candidate.id), candidate.place.document
        # A file without pages is all page 1, and may be quoted more than once.
        if block.page > 1 and block.page in seen[document]:
            continue
        seen[document].add(block.page)
        if is_named or not covers[document].form:
            relevant = candidate.similarity >= MIN_SIMILARITY or candidate.coverage >= MIN_COVERAGE
        else:  # Any company's report reads much like the answer to a question about another.
            relevant = candidate.coverage >= FULL_COVERAGE
        for text in _best_passages(candidate, several=document.lower().endswith(".csv")):
            texts = [excerpt.text for excerpt in candidate.excerpts]
            sequel = dict(pairwise(texts)).get(text) if text.endswith(":") else None
            hits.append(Hit(document, block.page, block.section, text, relevant, sequel))
    return hits


def _best_passages(candidate: _Candidate, several: bool) -> list[str]:
    """In a spreadsheet, several rows may answer about equally well."""
    ranked = sorted(candidate.excerpts.items(), key=lambda pair: -pair[1])
    equals = [
        e.text for e, score in ranked[1:] if several and score > ABOUT_EQUAL * ranked[0][1] > 0
    ]
    return [ranked[0][0].text, *equals]
