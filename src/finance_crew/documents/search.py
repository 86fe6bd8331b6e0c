"""Finding the page: narrow, shortlist by keywords, then rerank by meaning and by structure."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

from finance_crew.documents.candidates import Candidate, compare_meaning, score_passages
from finance_crew.documents.cover import Cover
from finance_crew.documents.hits import Hit, as_hits
from finance_crew.documents.index import Place
from finance_crew.documents.keywords import Match, match
from finance_crew.documents.library import Library
from finance_crew.documents.narrowing import find_reporters, of_companies, timeliness
from finance_crew.documents.query import MAX_QUERY, Query, read_query
from finance_crew.language.words import blanked

#: How many passages a search embeds, shared among the pages on its shortlist.
EMBEDDING_BUDGET = 24
NEAREST_NOTES = 10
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
    text = text[:MAX_QUERY].encode(errors="replace").decode()
    named = find_reporters(text, covers.values()) if method.by_company else []
    covers = of_companies(covers, (mention.value for mention in named))
    places = library.index.places(covers)
    places = {id: place for id, place in places.items() if section in (None, place.section)}
    if not places:
        return []
    # Within a company's own reports its name tells no page from another. In a note it does.
    query = read_query(blanked(text, *named))
    matches = _matches(library, query, places, method)
    is_named = bool(named or documents)
    if is_named and not query.terms:  # It names only a company, a form or a section.
        matches = {id: Match(coverage=1) for id in places if covers[places[id].document].names}
    if named and (notes := {i: p for i, p in places.items() if not covers[p.document].names}):
        _favour_mentions(library, {text[m.start : m.end] for m in named}, notes, matches)

    fit = _fit(covers, query, method)
    best = max((found.score for found in matches.values()), default=0) or 1

    def candidate(id: int) -> Candidate:
        found = matches.get(id, Match())
        score = found.score / best + _structure(places[id], query, method)
        return Candidate(id, places[id], score, found.coverage)

    def merit(candidate: Candidate) -> tuple[float, int]:
        score = candidate.score + method.meaning * candidate.similarity
        return -score * fit[candidate.place.document], candidate.id

    size = 2 * max(top, 3) + 2
    shortlist = sorted(map(candidate, matches), key=merit)[:size]
    if embed := library.embedder if method.meaning else None:
        [meaning] = embed([query.question.strip() or text])
        near = set(library.vectors.nearest(meaning, _notes(covers), NEAREST_NOTES)) & places.keys()
        shortlist += map(candidate, sorted(near - {c.id for c in shortlist}))
        score_passages(library, query, shortlist)
        compare_meaning(library, meaning, shortlist, max(2, EMBEDDING_BUDGET // size), near)
    else:
        score_passages(library, query, shortlist)
    found = [
        c for c in shortlist if c.excerpts and (c.id in matches or c.similarity >= FAINT_SIMILARITY)
    ]
    return list(islice(as_hits(library.index, sorted(found, key=merit), covers, is_named), top))


def _matches(
    library: Library, query: Query, places: Mapping[int, Place], method: Method
) -> dict[int, Match]:
    def lookup(phrase: str) -> dict[int, float]:
        return {id: score for id, score in library.index.lookup(phrase).items() if id in places}

    matches = match(query.terms if method.line_items else query.words, lookup, len(places))
    for id, place in places.items():
        if query.statements.keys() & place.statements:
            matches.setdefault(id, Match())
    return matches


def _favour_mentions(
    library: Library, names: Iterable[str], notes: Collection[int], matches: dict[int, Match]
) -> None:
    """A note that names the company is relevant. One that does not counts for half."""
    naming = {id for name in names for id in library.index.lookup(name.replace("'s", ""))}
    for id in notes:
        if id in naming:
            found = matches.setdefault(id, Match())
            found.coverage = (1 + found.coverage) / 2
        elif id in matches:
            matches[id] = Match(matches[id].score / 2, matches[id].coverage / 2)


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
