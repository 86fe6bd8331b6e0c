"""Which way a value is said to have moved, and whether it is the change or the new level."""

import re
from collections.abc import Sequence

from finance_crew.evidence.reading.phrases import Phrase
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.vocabulary import COMPARATIVES, MOVES

_LEVEL = frozenset("to from at , reach reaching hit hitting was were is with ; :".split())


_NOUNS = re.compile(
    r"(in|de)crease|decline|drop|rise|gain|jump|fall|dip|surge|\w+(ion|ment)|uptick|slide|slump"
    r"|tumble|plunge|climb|bump"
)


def movement(phrase: Phrase, term: Token | None) -> tuple[Token | None, bool]:
    """The word of movement, and whether the value is a change: "rose 2%", not "rose to $5M"."""
    if not (value := phrase.value):
        return None, False
    after = [t for t in phrase.after[:4] if t.word not in ("", "per share") or t.is_value]
    if after and after[0].word not in ("up", "down") and is_moving(after[0]):
        return after[0], True
    passed: list[Token] = []
    for token in reversed(phrase.before):
        if token.word in MOVES:
            if _is_another_metrics(term, token, passed):
                break
            bound = re.match("(?i)above|below|past|under", value.text)
            level = any(t.word in _LEVEL for t in _without_times(passed)) or bound
            named = any(t.measure for t in passed) and passed[0].word == "of"
            return token, not level and not (named and not _NOUNS.fullmatch(token.word))
        passed.append(token)
    trailing = [t for t in phrase.after if not t.when and not t.span][:4]
    if any(token.measure for token in trailing):
        return None, False
    return next((token for token in trailing if token.word in MOVES), None), False


def is_moving(token: Token) -> bool:
    return token.word in COMPARATIVES or bool(token.word in MOVES and _NOUNS.fullmatch(token.word))


def _is_another_metrics(term: Token | None, mover: Token, passed: Sequence[Token]) -> bool:
    """In "as sales fell, margin was 5%", it was not the margin that fell."""
    if any(token.word in ("growth", "cagr", "fastest", "slowest") for token in passed):
        return True
    if not term or term.start < mover.start or term not in passed:
        return False
    between = passed[passed.index(term) + 1 :]
    return any(t.measure or t.word not in ("", "in", "its", "their", "of", "the") for t in between)


def _without_times(passed: Sequence[Token]) -> list[Token]:
    """The tokens, nearest first, less "from 2021 to 2025", whose "to" leads to no level."""
    return [t for i, t in enumerate(passed) if not (i and passed[i - 1].when and t.word != ",")]
