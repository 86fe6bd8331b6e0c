"""The word lists of vocabulary.toml."""

import re
import tomllib
from pathlib import Path

from finance_crew.language.words import is_plain

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _words(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in _LISTS[name].split())


def _signs(plus: frozenset[str], minus: frozenset[str]) -> dict[str, int]:
    return dict.fromkeys(plus, 1) | dict.fromkeys(minus, -1)


def _patterns(table: str) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(rf"(?i)\b(?:{words})\b") for name, words in _LISTS[table].items()}


JUDGEMENTS = _signs(_words("better"), _words("worse"))
COMPARATIVES = _signs(_words("more"), _words("less"))
MOVES = _signs(_words("up", "better"), _words("down", "worse"))
MOVES = {word: sign for word, sign in MOVES.items() if word not in COMPARATIVES}
FLAT = _words("flat")
OUTDOING = _signs(_words("ahead"), _words("behind"))
SUPERLATIVES = _signs(_words("highest"), _words("lowest"))
SIGNS = _signs(_words("positive"), _words("negative"))
FORECAST = _words("forecast")
MODALS = _words("modals")
SUPPOSING = _words("supposing")
REPORTING = _words("reporting")
DENIAL = _words("denial")
NARROWING = _words("narrowing")
RELATING = _words("relating")
CAUSE = _words("cause")
PLACES = _words("places")
PAYMENTS = _words("payments")
BURDENS = _words("burdens")
METRIC_PHRASES = _patterns("metrics")
IDIOMS = _patterns("idioms")
IMPLIED = [
    (re.compile(rf"\b(?:{pattern})\b"), names.split())
    for pattern, names in _LISTS["implied"].items()
]

_ALSO_NAMES = {"target", "gap"}
_NEUTRAL = _words("neutral", "denial", "modals", "supposing").union(
    MOVES, COMPARATIVES, OUTDOING, SUPERLATIVES, SIGNS, CAUSE, (FORECAST | RELATING) - _ALSO_NAMES
)


def is_neutral(word: str) -> bool:
    """Whether a word, in lower case, says nothing about which figure is meant."""
    return not word[0].isalnum() or word.removesuffix("'s") in _NEUTRAL or is_plain(word)
