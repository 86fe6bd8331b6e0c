"""Words that make a metric another measure than the one reported for the whole company."""

import re
from collections.abc import Sequence
from itertools import pairwise

from finance_crew.evidence.reading.movements import is_moving
from finance_crew.evidence.reading.phrases import Phrase
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.vocabulary import NARROWING, PLACES

_SCOPING = frozenset("in for from of at within across on per to under".split())
_ARTICLES = frozenset("the its our their a an".split())
_OTHERS = frozenset("supplier customer partner rival competitor peer".split())
_PARTS = frozenset("unit units business businesses arm brand line operations stores".split())


def narrowed(phrase: Phrase, term: Token | None) -> str | None:
    """The words that narrow a phrase's value, by its metric, its company or what follows it."""
    by_metric = narrowing(phrase.tokens, term)
    return by_metric or _scope_after_value(phrase) or _part_of_company(phrase.before)


def narrowing(tokens: Sequence[Token], term: Token | None) -> str | None:
    """The words that narrow a metric: "adjusted EPS", "cloud revenue", "sales in China"."""
    has_segment = any(token.segment for token in tokens)
    for token in tokens:
        if token.word in PLACES - {"us", "world", "american", "states"} or (
            token.word in NARROWING and not (has_segment and token.word.startswith(("seg", "reg")))
        ):
            return token.text
    if not term:
        return None
    index = tokens.index(term)
    near = tokens[max(0, index - 3) : index]
    before = [t for t in near if t.word not in ("net", "total") and not t.measure]
    odd = before and (before[-1].is_strange or before[-1].word in ("other", "new", "business"))
    if odd and not re.fullmatch(r"\w+(ed|ly)", before[-1].word):
        return f"{before[-1].text} {term.text}"
    if len(before) > 1 and before[-1].word == "of" and before[-2].word in ("cost", "costs"):
        return f"cost of {term.text}"
    following = tokens[index + 1].word if index + 1 < len(tokens) else ""
    if term.text.lower().endswith("cash") and re.fullmatch("(in|out)flows?|burn", following):
        return f"cash {following}"
    scope = scope_of(tokens[index + 1 :])
    return scope and f"{term.text} {scope}"


def scope_of(tokens: Sequence[Token]) -> str | None:
    """ "From services", if the tokens begin so."""
    words = [
        token for token in tokens[:4] if token.word not in (*_ARTICLES, "attributable", "total")
    ]
    if len(words) > 1 and words[0].word in _SCOPING and words[1].is_strange:
        return f"{words[0].text} {words[1].text}"
    return None


def _part_of_company(tokens: Sequence[Token]) -> str | None:
    """ "Alphabet's YouTube", "Apple's wearables unit"."""
    for index, (owner, owned) in enumerate(pairwise(tokens)):
        unnamed = not any(token.company for token in tokens[index + 1 :])
        if owner.is_possessive and unnamed and owned.word.removesuffix("s") in _OTHERS:
            return f"{owner.text} {owned.text}"
        if owner.company and owned.is_strange:
            unit = any(token.word in _PARTS for token in tokens[index + 2 : index + 4])
            named = not owned.text.islower() and owner.is_possessive
            if unit or named:
                return f"{owner.text} {owned.text}"
    return None


def _scope_after_value(phrase: Phrase) -> str | None:
    rate = " ".join(token.word for token in phrase.after[:2])
    if re.fullmatch("(a|per|every|each) (second|minute|hour|day|week|month)", rate):
        return rate
    return scope_of(
        [t for t in phrase.after if not (t.when or t.word == "per share" or is_moving(t))]
    )
