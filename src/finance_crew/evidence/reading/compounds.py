"""Tokens that only mean something together, and names that are not what a sentence is about."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from finance_crew.evidence.measures import Measure, measure_of
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.vocabulary import MOVES

_OVER = ("as a percentage of", "as a percent of", "as a % of", "as % of", "% of", "as a share of")
_AS_MUCH_AS = "of that the its as much large high big".split()
_PARTS = ("segment", "segments", "division", "region", "product", "geography")
_BYSTANDER = ("unlike", "like", "alongside", "by", "after", "including")
_STATED = re.compile(r"(?:report|post|record|earn|generat|book|achiev|deliver|disclos)ed|held|made")
_OFFICER = re.compile(r"(?:CEO|CFO|Chief|Chair\w*|President)\b")
_PREPOSITIONS = ("to", "in", "on", "from", "with", "under", "the", "our", "its", "a", "of")


def simplified(tokens: Sequence[Token]) -> list[Token]:
    """Ratios and "growth in revenue" become one token, and bystanders become mere words."""
    joined: list[Token] = []
    for index in range(len(tokens)):
        token = _plainer(tokens, index)
        if not _join(joined, token):
            joined.append(token)
        if _multiplies(token, tokens[index + 1 : index + 6]):
            joined.append(Token("", token.start + 1, "against"))
    return joined


def _plainer(tokens: Sequence[Token], index: int) -> Token:
    token, previous = tokens[index], tokens[index - 1].word if index else ""
    if token.company and not token.company.id and _OFFICER.match(token.text):
        return Token(token.text, token.start, "company")
    if token.company and _is_bystander(tokens, index):
        return Token(token.text, token.start, "company" if token.company.id else token.text.lower())
    if token.word in ("on", "over") and previous in ("improvement", "increase", "up", "down"):
        following = [t for t in tokens[index + 1 : index + 3] if t.word != "the"]
        return replace(token, word="from") if following and following[0].is_value else token
    if token.word == "reflecting" and _is_only_a_change(tokens[index + 1 :]):
        return replace(token, word="representing")
    if token.word in _PARTS and (previous == "by" or any(t.segment for t in tokens)):
        return replace(token, word="business")
    if token.quantity and token.percent and _is_of_another(tokens, index):
        return replace(token, quantity=replace(token.quantity, kind="multiple"), percent=False)
    return token


def _is_only_a_change(tokens: Sequence[Token]) -> bool:
    """ "Reflecting a rise of 2%" gives no reason, where "reflecting a 2% rise in prices" does."""
    clause = list(takewhile(lambda token: token.word not in (",", ";", "."), tokens))
    links = ("a", "an", "the", "of", "from", "over", "growth")
    return all(t.is_value or t.when or t.word in MOVES or t.word in links for t in clause)


def _is_of_another(tokens: Sequence[Token], index: int) -> bool:
    """ "A third of Ford's" is a multiple, where "a third of revenue" is a margin."""
    after = tokens[index + 1 : index + 5]
    other = next((token for token in after if token.word not in _AS_MUCH_AS), None)
    named = {token.company for token in tokens[:index] if token.company}
    if not other or not other.company or after[0].word not in ("of", "that", "the", "as"):
        return False
    return bool(named) and other.company not in named


def _multiplies(token: Token, following: Sequence[Token]) -> bool:
    """Whether what follows is what a number is a multiple of: "twice Ford's"."""
    multiple = token.quantity and token.quantity.kind == "multiple"
    other = next((t for t in following if t.word not in _AS_MUCH_AS), None)
    if not multiple or token.text.endswith(("ed", "fold")) or not other:
        return False
    return not other.word and not (other.measure and other.measure.unit == "ratio")


def _join(joined: list[Token], token: Token) -> bool:
    """Fold a token into the ones before it, if they make a compound."""
    start = next((i for i in range(len(joined) - 1, -1, -1) if not joined[i].word), -1)
    head = joined[start].measure if start >= 0 else None
    link = " ".join(t.word for t in joined[max(start + 1, len(joined) - 6) :] if t.word not in "(,")
    if head and not head.function and token.measure and link in (*_OVER, "/", "- to -"):
        measure = measure_of(f"{head.metric} / {token.measure.metric}")
    elif (
        head and not head.function and token.measure == Measure("revenue_share") and link == "as a"
    ):
        measure = measure_of(f"{head.metric} / revenue")
    elif head and not head.function and not link and token.word in ("growth", "cagr"):
        measure = replace(head, function=token.word)
    elif token.measure and not token.measure.function and link.endswith(("growth in", "growth of")):
        start, measure = len(joined) - 2, replace(token.measure, function="growth")
    else:
        return False
    text = " ".join(t.text for t in [*joined[start:], token])
    joined[start:] = [Token(text, joined[start].start, measure=measure)]
    return True


def _is_bystander(tokens: Sequence[Token], index: int) -> bool:
    """Microsoft is one in "Apple, which competes with Microsoft, had revenue of"."""
    token, before = tokens[index], tokens[max(0, index - 12) : index]
    assert token.company
    previous = before[-1].word if before else ""
    compared = any(
        t.word in ("compared", "relative", "than", "ahead", "followed") for t in before[-2:]
    )
    agent = previous == "by" and len(before) > 1 and _STATED.fullmatch(before[-2].text)
    if token.is_possessive or compared or (agent and token.company.id):
        return False
    if previous in _BYSTANDER or (not token.company.id and previous in _PREPOSITIONS[:-1]):
        return True
    if previous == "(" and len(before) > 1 and before[-2].company:
        return not token.company.id  # A ticker that the lexicon lacks.
    return _is_in_an_aside(before) and any(t.word in (",", ")") for t in tokens[index : index + 6])


def _is_in_an_aside(before: Sequence[Token]) -> bool:
    """Whether these tokens end inside a description such as "Meta, the owner of ..."."""
    for index in range(len(before) - 2, 0, -1):
        if before[index].is_value or before[index].measure:
            return False
        if before[index].word in (",", "("):
            opens = before[index + 1].word in ("the", "a", "an", "which", "whose", "once", "now")
            return bool(opens and before[index - 1].company)
    return False
