"""How surely a sentence asserts a claim: it may expect it, deny it, narrow it or be misread."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from finance_crew.evidence.claims import Claim
from finance_crew.evidence.reading.phrases import CLAUSES, Phrase
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.topic import Reading, Topic
from finance_crew.evidence.reading.vocabulary import (
    CAUSE,
    DENIAL,
    FORECAST,
    MODALS,
    MOVES,
    NARROWING,
    REPORTING,
    SUPPOSING,
)


def qualified(claim: Claim, reading: Reading, tokens: Sequence[Token], topic: Topic) -> Claim:
    """The claim with what keeps it from being checked, and what makes its reading unsure."""
    phrase = reading.sense.phrase
    named = any(token.company for token in tokens if token.start <= phrase.tokens[-1].start)
    return replace(
        claim,
        forecast=_is_forecast(phrase, tokens) or claim.term.endswith("estimate"),
        obstacle=_obstacle(claim, reading, tokens) or claim.obstacle,
        doubt=_doubt(reading, tokens) or (None if named else topic.doubt) or claim.doubt,
        former=None if named else topic.former,
    )


def _obstacle(claim: Claim, reading: Reading, tokens: Sequence[Token]) -> str | None:
    if tokens[-1].word == "?":
        return "it is a question"
    if denied := _denial(reading.sense.phrase, tokens):
        return f'a statement with "{denied.text}" is not checked'
    for verb, link in pairwise(reading.sense.phrase.before[-2:]):
        if claim.subject.measure and link.word == "to" and verb.is_strange:
            return f'it is not known which way "{verb.text}" says that it moved'
    narrowed = reading.narrowed if claim.subject.measure == reading.subject.measure else None
    # "Excluding fuel, ..." holds for the whole sentence.
    opening = list(takewhile(lambda token: token.word != ",", tokens))
    if tokens[0].word in ("on", "in", "excluding", "at") and len(opening) < len(tokens):
        narrowed = next((token.text for token in opening if token.word in NARROWING), narrowed)
    return narrowed and f'no figure is held for "{narrowed}"'


def _doubt(reading: Reading, tokens: Sequence[Token]) -> str | None:
    sense, phrase = reading.sense, reading.sense.phrase
    end = phrase.value.start if phrase.value else phrase.tokens[-1].start
    odd = [token for token in tokens if token.start > end and token.word in ("may", "might", "not")]
    if not reading.term:  # Its metric is an earlier sentence's.
        odd += [token for token in phrase.after[:4] if token.is_strange]
    for term, link in pairwise(phrase.after):
        odd += [link] * (term is sense.term and link.word == "and")
    if strange := reading.strange or next((token.text for token in odd), None):
        return f'"{strange}" may make it another measure'
    if not sense.company and _is_in_a_reason(phrase, tokens):
        return "a reason often speaks of a part of the figure"
    if any(one.is_value and other.is_value for one, other in pairwise(tokens)):
        return "it is one of a row of numbers with no headings"
    if any(token.word == "respectively" for token in tokens) and not reading.paired:
        return 'it is not clear what "respectively" pairs'
    return None


def _is_in_a_reason(phrase: Phrase, tokens: Sequence[Token]) -> bool:
    leading = _leading(phrase, tokens)
    return any(token.word in CAUSE and token is not tokens[0] for token in leading)


def _is_forecast(phrase: Phrase, tokens: Sequence[Token]) -> bool:
    """ "Expects revenue of $5M" is one. "May look cheap, but revenue was $5M" is not."""
    reported, following = False, ""
    for token in _leading(phrase, tokens):
        word = token.word if token.text.islower() or token is tokens[0] else ""
        if word in SUPPOSING or (word in FORECAST | MODALS and not reported):
            return True
        if word in MODALS and following == "have":
            return True
        following = word
        past = word in REPORTING or (word in MOVES and word.endswith("ed"))
        reported |= bool(phrase.value) and past
    after = [token.word for token in phrase.after[:3] if token.word not in ("per share", "(")]
    return any(word in FORECAST for word in after[: 2 if "analysts" in after else 1])


def _denial(phrase: Phrase, tokens: Sequence[Token]) -> Token | None:
    for token in _leading(phrase, tokens):
        if token.word in DENIAL:
            return token
        if token.word in (",", "and") or token.is_value:
            break
    return None


def _leading(phrase: Phrase, tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens of the same clause before the phrase's value, nearest first."""
    end = phrase.value.start if phrase.value else phrase.tokens[-1].start + 1
    following = ""
    for token in reversed([token for token in tokens if token.start < end]):
        if token.word in CLAUSES or (token.word == "," and following in ("with", "its", "their")):
            return
        if (token.word, following) == ("note", "that"):
            return
        yield token
        following = token.word
