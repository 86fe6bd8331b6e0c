"""The catalogue's metrics, wherever a text names them."""

import re
from functools import cache

from finance_crew.finance.catalogue import METRICS
from finance_crew.language.words import Mention, blanked

_WORD = re.compile(r"[a-z0-9]+(?:['\u2019]s?)?|[&/.;:?!()|]", re.IGNORECASE)
_SPOKEN = {"&": "and", "/": "to", "cashflow": "cash flow", "cashflows": "cash flows"}
#: Phrases that contain a metric's words and name no metric.
NOT_METRICS = re.compile(
    r"""\b(?:(?:cash\ ?flows?|income|earnings|p&l|profit\ (?:and|&)\ loss)\ statements?
    |statements?\ of\ (?:cash\ ?flows?|income|earnings|operations|financial\ position)
    |(?:equity|equities)\ (?:research|analyst)|private\ equity|p&l
    |earnings\ (?:calls?|releases?|dates?|surprises?|season)
    |(?:target|selling|oil|fuel)\ prices?|price\ target)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def find_metrics(text: str) -> list[Mention[str]]:
    """Catalogue names in order of appearance. The longest phrase wins: `gross profit margin`."""
    words = list(_WORD.finditer(blanked(text, *NOT_METRICS.finditer(text))))
    spoken = [_spoken(word[0]) for word in words]
    found: list[Mention[str]] = []
    start = 0
    while start < len(words):
        for end in range(min(len(words), start + 8), start, -1):
            if name := _phrases().get(" ".join(spoken[start:end])):
                found.append(Mention(words[start].start(), words[end - 1].end(), name))
                start = end - 1
                break
        start += 1
    return found


def _spoken(word: str) -> str:
    word = re.sub(r"['\u2019]", "", word.lower())
    return _SPOKEN.get(word, word)


@cache
def _phrases() -> dict[str, str]:
    written: dict[str, str] = {}
    variants: dict[str, str] = {}
    for metric in METRICS.values():
        for spelling in metric.spellings:
            phrase = " ".join(_spoken(word) for word in _WORD.findall(spelling))
            written[phrase] = variants[f"{phrase}s"] = metric.name
            if " " in phrase and len(phrase.rpartition(" ")[2]) > 4:
                variants[phrase.removesuffix("s")] = metric.name
            if metric.unit == "ratio":
                variants[f"{phrase} ratio"] = variants[f"{phrase} ratios"] = metric.name
    return variants | written
