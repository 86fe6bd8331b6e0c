"""Whether a sentence asserts a value at all, or expects, supposes or denies it."""

from collections.abc import Iterator, Sequence

from finance_crew.evidence.phrases import CLAUSES, Phrase
from finance_crew.evidence.tokens import Token
from finance_crew.evidence.vocabulary import DENIAL, FORECAST, MODALS, REPORTING, SUPPOSING


def is_forecast(phrase: Phrase, tokens: Sequence[Token]) -> bool:
    """ "Expects revenue of $5M" is one. "May look cheap, but revenue was $5M" is not."""
    reported = False
    for token in _leading(phrase, tokens):
        word = token.word if token.text.islower() or token is tokens[0] else ""
        if word in SUPPOSING or (word in FORECAST | MODALS and not reported):
            return True
        reported |= bool(phrase.value) and word in REPORTING
    after = [token.word for token in phrase.after[:3] if token.word not in ("per share", "(")]
    return any(word in FORECAST for word in after[: 2 if "analysts" in after else 1])


def denial(phrase: Phrase, tokens: Sequence[Token]) -> Token | None:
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
