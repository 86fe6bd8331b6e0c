"""Preferences: telling one from a question, and what the built-in planner makes of one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from finance_crew.text.metrics import read_measures
from finance_crew.text.sentences import find_sentences
from finance_crew.text.timeframes import count_periods

_STATED = re.compile(
    r"(?i)(?:please )?remember(?: that|:|,)? (?!what|how|which|when)"
    r"|(?=(?:from now on|in future|i prefer|i (?:always|only|mostly) (?:want|care)|i care about"
    r"|always (?:show|include|give|add))\b)"
)
#: Where a preference ends and a request begins within one sentence.
_THEN = re.compile(r"(?i)[,;] (?:(?:so|now|and) |(?=what|how|which|compare|tell))")
#: "Five years of history" is a wish about reports, and "I sold it two years ago" is not.
_HISTORY = re.compile(r"(?i)\b(years? (of|trend|history|view)|(show|see|give|last|past)\b.*years)")
_NEGATED = re.compile(r"(?i)(\b(not|never|no|ignore|skip|hate|than|over|without)\b|n't)(?! time).*")


@dataclass(frozen=True, slots=True)
class Tastes:
    """What preferences ask for in terms that need no model."""

    metrics: tuple[str, ...] = ()
    years: int = 0
    #: The preferences that these came from.
    sources: tuple[str, ...] = ()


def split_preferences(text: str) -> tuple[list[str], str]:
    """The preferences that a message states, and the question that is left."""
    stated, rest = [], []
    for sentence in (found.value for found in find_sentences(text, typed=True)):
        opening = _STATED.match(sentence)
        preference, *request = _THEN.split(sentence[opening.end() if opening else 0 :], maxsplit=1)
        if opening and not preference.endswith("?"):
            stated.append(preference.rstrip(".!"))
            rest += request
        else:
            rest.append(sentence)
    return stated, " ".join(rest) if stated else text


def read_tastes(preferences: Iterable[str]) -> Tastes:
    """Of several spans of years, the first wins."""
    metrics: list[str] = []
    years, sources = 0, []
    for text in preferences:
        liked = _NEGATED.sub("", text)
        measures, count = (
            read_measures(liked),
            count_periods(liked) if _HISTORY.search(liked) else 0,
        )
        named = [*measures.named, *measures.themed, *(metric for metric, _ in measures.narrowed)]
        if named or count:
            metrics += named
            years = years or count
            sources.append(text)
    return Tastes(tuple(dict.fromkeys(metrics)), years, tuple(sources))
