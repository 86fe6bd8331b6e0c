"""Finding the page: narrow, shortlist by keywords, then rerank by meaning and by structure."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any

from finance_crew.documents.cover import Cover
from finance_crew.documents.embedding import Excerpt, Vector, cosine
from finance_crew.documents.formats import SPREADSHEETS
from finance_crew.documents.index import Index, Library, Match, Place, match_terms, score_texts
from finance_crew.documents.query import MAX_QUERY, Query, read_query
from finance_crew.text.company_names import KnownNames
from finance_crew.text.words import Mention, blanked

FRAGMENT_PENALTY = 0.3
#: By how many years a report follows the one asked about. The next two repeat its figures, and
#: the one before may forecast them.
YEARS_LATER = {0: 1.0, 1: 0.7, 2: 0.55, -1: 0.7}
OTHER_YEAR, OTHER_QUARTER, PART_OF_YEAR, OLDER = 0.4, 0.75, 0.85, 0.85
#: What makes a hit worth quoting unasked: this much of the question's words, or of its meaning.
MIN_COVERAGE, MIN_SIMILARITY = 0.5, 0.4
FULL_COVERAGE = 0.9
ABOUT_EQUAL = 0.8
#: How many passages a search embeds, shared among the pages on its shortlist.
EMBEDDING_BUDGET = 24
NEAREST_NOTES = 10
#: Below this, a passage that has none of the question's words is no hit at all.
FAINT_SIMILARITY = 0.25


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage that a search found, and where it is."""

    document: str
    page: int
    section: str | None
    text: str
    #: Whether it is near enough to the question to be offered without a reader's judgement.
    relevant: bool
    #: The passage after it, if it only leads up to that one.
    sequel: str | None = None
    #: The id of its block in the index.
    block: int = field(default=0, compare=False)

    def to_json(self) -> dict[str, Any]:
        name = self.document.rpartition("/")[2]
        return {"document": name, "page": self.page, "text": self.text, "path": self.document}


@dataclass(frozen=True, slots=True)
class Method:
    """The steps and their weights. benchmarks/retrieval.py turns each off to show its worth."""

    by_company: bool = True
    by_period: bool = True
    line_items: bool = True
    statement: float = 1.0
    section: float = 0.2
    meaning: float = 1.0


@dataclass
class Candidate:
    """A block on the shortlist, with its scores so far."""

    id: int
    place: Place
    score: float
    coverage: float
    similarity: float = 0
    #: Its passages in reading order, each with a score of its own.
    excerpts: dict[Excerpt, float] = field(default_factory=dict)

    def best_first(self) -> list[Excerpt]:
        return sorted(self.excerpts, key=lambda excerpt: -self.excerpts[excerpt])


def search(
    library: Library,
    text: str,
    top: int,
    documents: Collection[str] | None = None,
    section: str | None = None,
    method: Method = Method(),
) -> list[Hit]:
    """Return the `top` best passages, no two from one printed page."""
    entries = library.index.entries()
    covers = {name: entries[name].cover for name in documents or entries}
    text = text[:MAX_QUERY].encode(errors="replace").decode()
    named = find_reporters(text, covers.values()) if method.by_company else []
    covers = without_other_companies(covers, named)
    places = library.index.places(covers)
    places = {id: place for id, place in places.items() if section in (None, place.section)}
    if not places:
        return []
    # Within a company's own reports its name tells no page from another. In a note it does.
    query = read_query(blanked(text, *named))
    matches = _keyword_matches(library, query, places, method)
    is_named = bool(named or documents)
    if is_named and not query.terms:  # It names only a company, a form or a section.
        matches = {id: Match(coverage=1) for id in places if covers[places[id].document].names}
    if named and (notes := {i: p for i, p in places.items() if not covers[p.document].names}):
        _favour_mentions(library, {text[m.start : m.end] for m in named}, notes, matches)

    weights = _period_weights(covers, query, method)
    best = max((found.score for found in matches.values()), default=0) or 1

    def candidate(id: int) -> Candidate:
        found = matches.get(id, Match())
        score = found.score / best + _structure_bonus(places[id], query, method)
        return Candidate(id, places[id], score, found.coverage)

    def rank(candidate: Candidate) -> tuple[float, int]:
        score = candidate.score + method.meaning * candidate.similarity
        return -score * weights[candidate.place.document], candidate.id

    size = 2 * max(top, 3) + 2
    shortlist = sorted(map(candidate, matches), key=rank)[:size]
    if embed := library.embedder if method.meaning else None:
        [meaning] = embed([query.question.strip() or text])
        near = set(library.vectors.nearest(meaning, _notes(covers), NEAREST_NOTES)) & places.keys()
        shortlist += map(candidate, sorted(near - {c.id for c in shortlist}))
        _score_passages(library, query, shortlist)
        _add_similarity(library, meaning, shortlist, max(2, EMBEDDING_BUDGET // size), near)
    else:
        _score_passages(library, query, shortlist)
    found = [
        c for c in shortlist if c.excerpts and (c.id in matches or c.similarity >= FAINT_SIMILARITY)
    ]
    return list(islice(_as_hits(library.index, sorted(found, key=rank), covers, is_named), top))


def find_reporters(text: str, covers: Iterable[Cover]) -> list[Mention[Cover]]:
    """Where a text names the company of each of these reports."""
    unique = set(covers)
    names = ((name, cover) for cover in unique for name in cover.names)
    tickers = ((ticker, cover) for cover in unique for ticker in cover.tickers)
    return list(KnownNames(names, tickers).find(text))


def without_other_companies(
    covers: Mapping[str, Cover], named: Iterable[Mention[Cover]]
) -> dict[str, Cover]:
    """Drop the reports of companies not named. A note may be about any company, so it stays."""
    names = {name for mention in named for name in mention.value.names}
    return {
        document: cover
        for document, cover in covers.items()
        if not names or not cover.names or names.intersection(cover.names)
    }


def _keyword_matches(
    library: Library, query: Query, places: Mapping[int, Place], method: Method
) -> dict[int, Match]:
    def lookup(phrase: str) -> dict[int, float]:
        return {id: score for id, score in library.index.lookup(phrase).items() if id in places}

    matches = match_terms(query.terms if method.line_items else query.words, lookup, len(places))
    for id, place in places.items():
        if query.statements.keys() & place.statements:
            matches.setdefault(id, Match())
    return matches


def _favour_mentions(
    library: Library, names: Iterable[str], notes: Collection[int], matches: dict[int, Match]
) -> None:
    """Raise the notes that name the company, and halve the scores of those that do not."""
    naming = {id for name in names for id in library.index.lookup(name.replace("'s", ""))}
    for id in notes:
        if id in naming:
            found = matches.setdefault(id, Match())
            found.coverage = (1 + found.coverage) / 2
        elif id in matches:
            matches[id] = Match(matches[id].score / 2, matches[id].coverage / 2)


def _period_weights(covers: Mapping[str, Cover], query: Query, method: Method) -> dict[str, float]:
    latest = max((cover.year or 0 for cover in covers.values()), default=0)
    return {
        name: _period_weight(cover, query, latest) if method.by_period else 1
        for name, cover in covers.items()
    }


def _period_weight(cover: Cover, query: Query, latest: int) -> float:
    """How well a report's period fits the question, from 0 to 1. No period is ruled out."""
    if not cover.year:
        return 1
    if not (period := query.period):
        return 1 if cover.year == latest else OLDER
    if query.looks_ahead and cover.year == period.year - 1 and (cover.quarter or 4) == 4:
        return 1
    fit = YEARS_LATER.get(cover.year - period.year, OTHER_YEAR)
    if period.kind == "quarter":
        return fit if (cover.quarter or 4) == period.quarter else fit * OTHER_QUARTER
    return fit if (cover.quarter or 4) == 4 else fit * PART_OF_YEAR


def _structure_bonus(place: Place, query: Query, method: Method) -> float:
    statement = max((query.statements.get(name, 0) for name in place.statements), default=0)
    in_section = query.section is not None and place.section == query.section
    return method.statement * statement + method.section * in_section


def _notes(covers: Mapping[str, Cover]) -> list[str]:
    return [name for name, cover in covers.items() if not cover.form]


def _score_passages(library: Library, query: Query, shortlist: Sequence[Candidate]) -> None:
    """Score each candidate's passages by keywords."""
    owned = [(c, e) for c in shortlist for e in library.excerpts(c.place.document, c.id)]
    scores = score_texts(query.terms, [excerpt.text for _, excerpt in owned])
    for (candidate, excerpt), score in zip(owned, scores, strict=True):
        is_fragment = excerpt.text[:2].islower()  # The end of a sentence from the page before.
        candidate.excerpts[excerpt] = score - FRAGMENT_PENALTY * is_fragment


def _add_similarity(
    library: Library,
    meaning: Vector,
    shortlist: Sequence[Candidate],
    depth: int,
    embedded: Collection[int],
) -> None:
    """Score by meaning each block's `depth` best passages, or all if the block is `embedded`."""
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


def _as_hits(
    index: Index, ranked: Iterable[Candidate], covers: Mapping[str, Cover], is_named: bool
) -> Iterator[Hit]:
    """The candidates' best passages. `is_named` says that the question names their company."""
    seen = set()
    for candidate in ranked:
        block, document = index.block(candidate.id), candidate.place.document
        # A file without pages is all page 1. It may be quoted more than once, as may a sheet.
        is_printed = block.page > 1 and not document.lower().endswith(SPREADSHEETS)
        if is_printed and (document, block.page) in seen:
            continue
        seen.add((document, block.page))
        if is_named or not covers[document].form:
            relevant = candidate.similarity >= MIN_SIMILARITY or candidate.coverage >= MIN_COVERAGE
        else:  # Any company's report reads much like the answer to a question about another.
            relevant = candidate.coverage >= FULL_COVERAGE
        following = dict(pairwise(excerpt.text for excerpt in candidate.excerpts))
        for text in _best_passages(candidate):
            sequel = following.get(text) if text.endswith(":") else None
            yield Hit(document, block.page, block.section, text, relevant, sequel, candidate.id)


def _best_passages(candidate: Candidate) -> list[str]:
    """One, except in a spreadsheet, where several rows may answer about equally well."""
    best, *others = candidate.best_first()
    if not candidate.place.document.lower().endswith(SPREADSHEETS):
        return [best.text]
    bar = ABOUT_EQUAL * candidate.excerpts[best]
    return [best.text, *(row.text for row in others if candidate.excerpts[row] > bar > 0)]
