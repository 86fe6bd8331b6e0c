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
INITIALS = frozenset(_LISTS["initials"].split())
SENTENCE = re.compile(r"\S.*?(?:(?<!\b[A-Z])(?<!\bvs)(?<!Inc)(?<!Co)(?<!Corp)\.(?=\s|$)|[?!\n]|$)")
#: Stands in for each letter of a company, a period or a metric that has already been read.
READ = "\0"


@dataclass(frozen=True, slots=True)
class Mention(Generic[T_co]):
    """Something that `text[start:end]` names."""

    start: int
    end: int
    value: T_co


def is_plain(word: str) -> bool:
    """Whether a word leaves the meaning of a metric beside it alone."""
    return _listed(word, _PLAIN)


def is_ordinary(word: str) -> bool:
    return _listed(word, _ORDINARY)


def blanked(text: str, *spans: Mention[object] | re.Match[str], fill: str = " ") -> str:
    """The text with these spans filled in, so that every other word keeps its place."""
    letters = list(text)
    for span in spans:
        start, end = (span.start, span.end) if isinstance(span, Mention) else span.span()
        letters[start:end] = fill * (end - start)
    return "".join(letters)


def _listed(word: str, words: frozenset[str]) -> bool:
    word = re.sub(r"(n?['\u2019](s|t|m|d|ve|re|ll)?)$", "", word.lower()) or word
    # "Ups" is nobody's plural of "up".
    stems = (
        word,
        word.removesuffix("s") if len(word) > 3 else word,
        re.sub("(?<=[sxho])es$", "", word),
        re.sub("ies$", "y", word),
    )
    return any(stem in words for stem in stems)
