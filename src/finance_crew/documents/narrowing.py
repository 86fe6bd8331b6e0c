"""Which documents a question is about: by company first, then by period."""

import re
from collections.abc import Iterable, Mapping

from finance_crew.documents.cover import Cover, squashed
from finance_crew.documents.query import Query
from finance_crew.language.words import INITIALS, Mention, is_ordinary

MAX_NAME_WORDS = 5
#: By how many years a report follows the one asked about. The next two repeat its figures, and
#: the one before may forecast them.
YEARS_LATER = {0: 1.0, 1: 0.7, 2: 0.55, -1: 0.7}
OTHER_YEAR, OTHER_QUARTER, PART_OF_YEAR, OLDER = 0.4, 0.75, 0.85, 0.85


def find_reporters(text: str, covers: Iterable[Cover]) -> list[Mention[Cover]]:
    """Where a text names the company of each of these reports."""
    words = list(re.finditer(r"\w+(?:[&.-]\w+)*(?:['\u2019]s\b)?", text))
    spans = [
        (first.start(), last.end(), text[first.start() : last.end()])
        for n, first in enumerate(words)
        for last in words[n : n + MAX_NAME_WORDS]
    ]
    spellings: dict[str, list[tuple[int, int]]] = {}
    for start, end, phrase in spans:
        bare = re.sub(r"['\u2019]s$", "", phrase)
        # "target" and "cost" are no companies, but "Target", "target's" and "COST" are.
        if not (phrase.islower() and bare == phrase and is_ordinary(bare)):
            for name in {squashed(phrase), squashed(bare)}:
                spellings.setdefault(name, []).append((start, end))
        if bare.upper() not in INITIALS and (bare.isupper() or not is_ordinary(bare)):
            spellings.setdefault(bare.upper(), []).append((start, end))
    return [
        Mention(start, end, cover)
        for cover in set(covers)
        for name in (*cover.names, *cover.tickers)
        for start, end in spellings.get(name, ())
    ]


def of_companies(covers: Mapping[str, Cover], named: Iterable[Cover]) -> dict[str, Cover]:
    """Without the reports of other companies. A note may be about any company, so it stays."""
    names = {name for cover in named for name in cover.names}
    return {
        document: cover
        for document, cover in covers.items()
        if not names or not cover.names or names.intersection(cover.names)
    }


def timeliness(cover: Cover, query: Query, latest: int) -> float:
    """From 0 to 1. Other periods count for less, and are not ruled out."""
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
