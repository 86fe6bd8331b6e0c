"""Scoring texts by the words they share with a question, on SQLite's full-text search."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

TOKENIZER = "porter unicode61 remove_diacritics 2"

#: For a phrase, the BM25 score of each text that has it.
Lookup = Callable[[str], Mapping[int, float]]


@dataclass(frozen=True, slots=True)
class Term:
    """One thing to look for, under any of its spellings."""

    spellings: tuple[str, ...]
    weight: float = 1


@dataclass(slots=True)
class Match:
    score: float = 0
    #: How much of the question the text has, from 0 to 1, with rare words counting for more.
    coverage: float = 0


def quoted(phrase: str) -> str:
    """A phrase that FTS5 will not read as its own syntax."""
    return '"{}"'.format(phrase.replace('"', " "))


def match(terms: Sequence[Term], lookup: Lookup, total: int) -> dict[int, Match]:
    """BM25, with a term's rarity judged among the `total` texts searched, not the whole index."""
    matches: defaultdict[int, Match] = defaultdict(Match)
    possible = 0.0
    for term in terms:
        strengths: dict[int, float] = {}
        for spelling in term.spellings:
            scores = lookup(spelling)
            best = max(scores.values(), default=1)
            for id, score in scores.items():
                strengths[id] = max(strengths.get(id, 0), score / best)
        worth = term.weight * math.log(1 + (total - len(strengths) + 0.5) / (len(strengths) + 0.5))
        possible += worth
        for id, strength in strengths.items():
            matches[id].score += worth * strength
            matches[id].coverage += worth
    for found in matches.values():
        found.coverage /= possible or 1
    return dict(matches)


def score_texts(terms: Sequence[Term], texts: Sequence[str]) -> list[float]:
    """Each text's score from 0 to 1, for texts that are in no index."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='{TOKENIZER}')")
        database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        sql = "SELECT rowid, -rank FROM texts(?)"
        matches = match(terms, lambda p: dict(database.execute(sql, [quoted(p)])), len(texts))
    best = max((found.score for found in matches.values()), default=0) or 1
    return [matches[n].score / best if n in matches else 0 for n in range(len(texts))]
