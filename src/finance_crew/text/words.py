"""Words with their places in a text, and which of them are ordinary English."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

T_co = TypeVar("T_co", covariant=True)

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_PLAIN = frozenset(_LISTS["plain"].split())
_ORDINARY = _PLAIN | frozenset(_LISTS["other"].split())
_NEUTRAL = frozenset(_LISTS["neutral"].split())
INITIALS = frozenset(_LISTS["initials"].split())
_FUNCTION_WORDS = frozenset(_LISTS["function_words"].split())
_SYNONYMS: dict[str, str] = _LISTS["synonyms"]
#: Stands in for each letter of a company, a period or a metric that has already been read.
READ = "\0"


@dataclass(frozen=True, slots=True)
class Mention(Generic[T_co]):
    """Something that `text[start:end]` names."""

    start: int
    end: int
    value: T_co


Span = Mention[object] | re.Match[str]


def any_of(*patterns: str) -> re.Pattern[str]:
    """A pattern that matches any of these, as whole words in any case."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?!\w)", re.IGNORECASE)


def is_plain(word: str) -> bool:
    """Whether a word leaves the meaning of a metric beside it alone."""
    return _is_listed(word, _PLAIN)


def is_ordinary(word: str) -> bool:
    """Whether a word is everyday English, and so not by itself a name."""
    return _is_listed(word, _ORDINARY)


def unused_words(text: str) -> list[Mention[str]]:
    """The words, numbers and signs that are left in a question, and may bear on its answer."""
    words = re.finditer(
        r"['\u2019]s\b|[$\u20ac\u00a3]?[^\W_]+(?:[.&'\u2019][^\W_]+)*%?|[<>+*]", text
    )
    return [Mention(*word.span(), word[0]) for word in words if not _is_neutral(word[0])]


def stems(text: str) -> set[str]:
    """The words of a label or an XBRL tag that carry its meaning, cut so that their forms agree."""
    words = re.findall(
        r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+|\d+", re.sub(r"\b(\w)\.(\w)\.", r"\1\2", text)
    )
    kept = (word.lower() for word in words if word.lower() not in _FUNCTION_WORDS)
    return {
        _SYNONYMS.get(stem := re.sub(r"(?<=...)(ies|ing|ed|es|[sey])$", "", word)[:6], stem)
        for word in kept
    }


def possessive(name: str) -> str:
    if name.endswith(("'s", "\u2019s")):
        return name
    return f"{name}'" if name.endswith("s") else f"{name}'s"


def blanked(text: str, *spans: Span, fill: str = " ") -> str:
    """The text with these spans filled in, so that every other word keeps its place."""
    letters = list(text)
    for span in spans:
        start, end = (span.start, span.end) if isinstance(span, Mention) else span.span()
        letters[start:end] = fill * (end - start)
    return "".join(letters)


def _is_neutral(word: str) -> bool:
    stem = re.sub(r"['\u2019](s|m|d|ve|re)$", "", word.lower())
    return (not stem or stem in _NEUTRAL) and word not in ("US", "IT")


def _is_listed(word: str, words: frozenset[str]) -> bool:
    word = re.sub(r"(n?['\u2019](s|t|m|d|ve|re|ll)?)$", "", word.lower()) or word
    # "Ups" is nobody's plural of "up".
    stems = (
        word,
        word.removesuffix("s") if len(word) > 3 else word,
        re.sub("(?<=[sxho])es$", "", word),
        re.sub("ies$", "y", word),
    )
    return any(stem in words for stem in stems)
