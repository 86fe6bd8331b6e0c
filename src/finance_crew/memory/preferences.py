"""Preferences: telling one from a question, and what the built-in planner makes of one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from finance_crew.language.measures import read_measures
from finance_crew.language.timeframes import read_count

_STATED = re.compile(
    r"(?:^|(?<=[.?!] ))(?:(?:please )?remember(?: that|:|,)? (?P<told>[^?]+?)"
    r"|(?P<whole>(?:from now on|in future|i prefer|i (?:always|only|mostly) (?:want|care)"
    r"|i care about|always (?:show|include|give|add))\b[^?]+?))(?:[.!](?= |$)|$)",
    re.IGNORECASE,
)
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
    stated = [match["told"] or match["whole"] for match in _STATED.finditer(text)]
    return stated, " ".join(_STATED.sub("", text).split())


def read_tastes(preferences: Iterable[str]) -> Tastes:
    """Of several spans of years, the first wins."""
    metrics: list[str] = []
    years, sources = 0, []
    for text in preferences:
        liked = _NEGATED.sub("", text)
        measures, count = read_measures(liked), read_count(liked) * ("quarter" not in liked)
        named = [*measures.named, *measures.themed, *(metric for metric, _ in measures.narrowed)]
        if named or count:
            metrics += named
            years = years or count
            sources.append(text)
    return Tastes(tuple(dict.fromkeys(metrics)), years, tuple(sources))
