"""Claims that need no number: "rose", "higher than", "the highest", "a loss"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from finance_crew.checker.claims import Claim, Measure, Name, Rank, Subject, measure_of
from finance_crew.checker.phrases import Phrase, is_loose
from finance_crew.checker.tokens import (
    BURDENS,
    COMPARATIVES,
    FLAT,
    IMPLIED,
    JUDGEMENTS,
    MOVES,
    OUTDOING,
    SIGNS,
    SUPERLATIVES,
    Token,
)
from finance_crew.finance.periods import Period
from finance_crew.text.numbers import Quantity
from finance_crew.text.times import When

_ORDINALS = {"second": 2, "third": 3, "fourth": 4, "fifth": 5}
_PART = re.compile(r"(product|segment|region|categor|line|business|market|geograph|source)\w*")
_OWN_PAST = "its their our since ever history record all-time".split()
_OPEN_FIELD = "world industry sector market country global nation's world's".split()
#: "Flat" allows for two percent either way.
_NO_CHANGE = Quantity(Decimal(0), Decimal("0.04"), "percent")


def worded_claims(phrase: Phrase, base: Subject | None, before: Name | None) -> Iterator[Claim]:
    """Every such claim in a phrase. `before` is the company that the text was about until now."""
    tokens = phrase.tokens
    is_race = phrase.has("faster", "slower") or any(
        verb.word in MOVES and how.word in ("more", "less") for verb, how in pairwise(tokens)
    )
    for index, token in enumerate(tokens):
        previous = tokens[index - 1].word if index else ""
        is_seen = token.word in COMPARATIVES and previous in ("saw", "reported", "posted")
        is_free = not (phrase.value and token is phrase.mover) and previous not in ("to", *MOVES)
        if place := _place(phrase, index):
            yield from _ranking(phrase, index, place)
        elif token.word in FLAT or (token.word in MOVES and is_free) or (is_seen and not base):
            if not is_race and (term := _described(tokens, index)):
                yield from _trend(phrase, token, term, base)
        elif token.measure and not phrase.value and (sign := _profit_or_loss(tokens, index)):
            subject = replace(phrase.subject, measure=token.measure)
            yield Claim(token.text, subject, sign=sign, qualifier=phrase.qualifier(token))
    if not phrase.value and (is_race or not phrase.mover):
        yield from _comparison(phrase, base, before, is_race)


def direction_of(word: str, claim: Claim) -> int:
    """The sign of the move that a word means: a loss that rose is a figure that fell."""
    direction = (MOVES | COMPARATIVES | OUTDOING)[word]
    if word in JUDGEMENTS:
        return -direction if is_burden(claim.subject.measure) else direction
    return -direction if re.search("(?i)loss|deficit| used ", claim.term) else direction


def is_burden(measure: Measure | None) -> bool:
    """Whether less of it is better, as of debt."""
    return bool(measure and BURDENS.intersection(measure.metric.split("_")))


def _described(tokens: Sequence[Token], index: int) -> Token | None:
    """The metric that the word at `index` describes: just after it, or else before it."""
    for token in tokens[index + 1 : index + 5]:
        if token.measure:
            return token
        if token.word not in ("", "in", "on", "its", "their", "total", "annual") or token.is_value:
            break
    for token in reversed(tokens[max(0, index - 7) : index]):
        if token.measure:
            return token
        if token.is_unknown or token.word in (",", "and", "with", "to") or token.is_value:
            break
    return None


def _implied(claim: Claim, tokens: Sequence[Token]) -> Iterator[Claim]:
    """The claim about what "outearned" or "more profitable" means. Any one meaning may back it."""
    words = " ".join(token.text for token in tokens).lower()
    for metrics in [names for pattern, names in IMPLIED if pattern.search(words)][:1]:
        measure, *others = map(measure_of, metrics)
        yield replace(claim.measuring(measure), alternatives=tuple(others))


def _trend(phrase: Phrase, mover: Token, term: Token, base: Subject | None) -> Iterator[Claim]:
    """ "Revenue rose". With "every year", it is a claim for each year."""
    subject = replace(phrase.subject, measure=term.measure, cited=None)
    words = " ".join(token.text for token in sorted((term, mover), key=lambda t: t.start))
    claim = Claim(words, subject, term=term.text, qualifier=phrase.qualifier(term))
    if mover.word in FLAT:
        claim = replace(claim, quantity=_NO_CHANGE, is_change=True)
    else:
        claim = replace(claim, direction=direction_of(mover.word, claim))
    last, first = subject.when.period, base and base.when.period
    if first and last and phrase.has("every", "each", "consecutive", "straight"):
        for year in range(first.year + 1, last.year + 1):
            yield replace(claim, subject=replace(subject, when=When(Period(year))))
    else:
        yield replace(claim, base=base if term is phrase.term else None)


def _comparison(
    phrase: Phrase, base: Subject | None, before: Name | None, is_race: bool
) -> Iterator[Claim]:
    """ "Higher than Ford's", "beat Ford on margin", "grew faster than Japan", "was lower"."""
    tokens, subject, other = phrase.tokens, phrase.subject, phrase.base
    said = [
        i for i, t in enumerate(tokens) if t.word in COMPARATIVES and tokens[i - 1].word != "the"
    ]
    word = other.lead if other and other.lead in OUTDOING else said and tokens[said[-1]].word
    is_owned = any(token.is_possessive for token in tokens)
    if word and not other and tokens[said[-1] - 1].word in ("was", "were", "is") and is_owned:
        if not phrase.term and before not in (None, subject.company):
            base = replace(subject, company=before)  # "Ford's was higher"
    elif not other:
        return
    if not word or base == Subject() or (base and not other and phrase.unknown):
        return
    theirs = other.tokens if other else []
    words = dict.fromkeys([word, *(token.text for token in theirs[:4] if token.word != ".")])
    claim = Claim(" ".join(words), subject, base=base, term=phrase.term.text if phrase.term else "")
    term = phrase.term if not said else _described(tokens, said[-1])
    if other and other.term and theirs[theirs.index(other.term) - 1].word in ("on", "in", "by"):
        term = other.term  # Who "leads" on debt may have more of it or less.
        if not term.measure or is_burden(term.measure):
            return
        claim = claim.measuring(term.measure)
    is_parts = bool(phrase.segment and other and other.segment)
    if is_parts and not (term or phrase.term):
        claim = claim.measuring(Measure("revenue"))
    if is_race or word == "outgrew":
        measure = claim.subject.measure if term or phrase.term or is_owned else None
        claim = claim.measuring(replace(measure or Measure("revenue"), function="growth"))
        fell = bool(phrase.mover and MOVES[phrase.mover.word] < 0)
        yield replace(claim, direction=direction_of(word, claim) * (-1 if fell else 1))
    elif (term and "able" not in term.text) or (is_owned and not phrase.term) or is_parts:
        qualifier = phrase.qualifier(term)
        yield replace(claim, direction=direction_of(word, claim), qualifier=qualifier)
    elif other and other.company:
        claim = replace(claim, direction=(COMPARATIVES | OUTDOING)[word])
        yield from list(_implied(claim, tokens)) or _implied(claim, theirs)


def _profit_or_loss(tokens: Sequence[Token], index: int) -> int:
    """The sign in "posted a loss", "was profitable" and "negative free cash flow"."""
    before, term, after = (
        " ".join(token.text.lower() for token in part)
        for part in (tokens[max(0, index - 2) : index], [tokens[index]], tokens[index + 1 :][:2])
    )
    said = (
        re.search(r"\b(negative|positive)$", before)
        or re.fullmatch("(?:was|turned) (negative|positive)", after)
        or re.search(r"\b(?:was|is|remained|became) ((?:un)?profitable)$", f"{before} {term}")
        or re.search(r"\b(?:an?|swung to|returned to) (?:\w+ )?(loss|profit)$", f"{before} {term}")
    )
    return SIGNS[said[1]] if said and not after.startswith("of") else 0


def _place(phrase: Phrase, index: int) -> int:
    """1 for "the highest", "the higher" and "leads on", and -2 for "the second-lowest"."""
    *ordinal, word = phrase.tokens[index].word.split("-")
    before = " ".join(token.word for token in phrase.tokens[max(0, index - 2) : index])
    if word in COMPARATIVES and re.fullmatch("(had|has|posted|reported|is) the", before):
        return 0 if phrase.base else COMPARATIVES[word]
    if word in ("leads", "led") and index and phrase.tokens[index - 1].company:
        return any(token.word in ("on", "in") for token in phrase.tokens[index + 1 : index + 2])
    previous = before.rpartition(" ")[2]
    if word not in SUPERLATIVES or previous == "at" or (word == "most" and previous != "the"):
        return 0
    return SUPERLATIVES[word] * _ORDINALS.get("".join(ordinal) or previous, 1)


def _ranking(phrase: Phrase, index: int, place: int) -> Iterator[Claim]:
    """A rank by the metric that follows the word, or among segments by their revenue."""
    tokens, subject = phrase.tokens, phrase.subject
    word = tokens[index].word.rpartition("-")[2]
    following = tokens[index + 1].word if tokens[index + 1 :] else "."
    term = _described(tokens, index)
    measure = term and term.measure
    segments = [token.segment for token in tokens if token.segment]
    if segments and not measure and _PART.fullmatch(following) and word.endswith("est"):
        measure = Measure("revenue") if word in ("largest", "biggest", "smallest") else None
    if word in ("fastest", "slowest") or following == "growth":
        measure = replace(measure or subject.measure or Measure("revenue"), function="growth")
    if not measure or following == "recent" or (word[:2] == "le" and is_burden(measure)):
        return
    if (term and "loss" in term.text) or (
        re.match("best|strong|worst|weak", word) and is_burden(measure)
    ):
        place = -place
    rivals = tuple(token.company for token in tokens if token.company)
    named = [token.company for token in tokens[:index] if token.company] or rivals[:1]
    subject = replace(
        subject, company=named[-1] if named else subject.company, measure=measure, cited=None
    )
    in_time = phrase.has(*_OWN_PAST) or any(token.span for token in tokens[index:])
    is_open = phrase.has(*_OPEN_FIELD) and not segments
    claim = Claim(
        " ".join(token.text for token in tokens[index : index + 2]),
        replace(subject, segment=segments[0] if segments else subject.segment),
        rank=Rank(place, rivals, in_time and not subject.segment),
        qualifier=None if segments or not term else phrase.qualifier(term),
        obstacle="not every company in that field is compared" if is_open else None,
    )
    if not (term and is_loose(term) and "able" in term.text):
        yield claim
    elif not any(token.is_unknown for token in tokens[index + 2 : index + 3]):
        yield from _implied(claim, tokens[index : index + 2])
