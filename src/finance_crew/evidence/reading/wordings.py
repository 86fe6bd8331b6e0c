"""Claims that need no number: "rose", "higher than", "the highest", "a loss"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise, takewhile

from finance_crew.evidence.claims import Claim, Rank, Subject
from finance_crew.evidence.measures import Measure
from finance_crew.evidence.reading.comparisons import implied
from finance_crew.evidence.reading.narrowing import narrowing
from finance_crew.evidence.reading.senses import is_loose
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.topic import Reading
from finance_crew.evidence.reading.vocabulary import (
    BURDENS,
    COMPARATIVES,
    FLAT,
    JUDGEMENTS,
    MOVES,
    OUTDOING,
    SIGNS,
    SUPERLATIVES,
)
from finance_crew.finance.periods import Period
from finance_crew.language.numbers import Quantity
from finance_crew.language.times import When

_PLACES = {"second": 2, "third": 3, "fourth": 4, "fifth": 5}
_PARTS = re.compile(r"(product|segment|region|categor|line|business|market|geograph|source)\w*")
_OWN_PAST = frozenset("its their our since ever history record all-time".split())
_OPEN_FIELD = frozenset("world industry sector market country global nation's world's".split())
_REACH = 7
#: "Flat" allows for two percent either way.
_NO_CHANGE = Quantity(Decimal(0), Decimal("0.04"), "percent")


def worded_claims(reading: Reading, base: Subject | None) -> Iterator[Claim]:
    """Every such claim in a phrase, except the movement that goes with its number."""
    sense, tokens = reading.sense, reading.sense.phrase.tokens
    moved = False
    for index, token in enumerate(tokens):
        previous = tokens[index - 1].word if index else ""
        if place := _place(tokens, index, reading):
            yield from _ranking(reading, index, place)
        elif _is_movement(token, previous, reading):
            if not _compares_growth(reading) and (term := _tied(tokens, index)):
                moved = True
                yield from _each_year(_trend(reading, token, term, base), reading)
        elif token.measure and not sense.phrase.value and (sign := _result(tokens, index)):
            subject = replace(reading.subject, measure=token.measure)
            yield Claim(token.text, subject, sign=sign, obstacle=_obstacle(tokens, token))
    if not sense.phrase.value and not moved:
        yield from list(_between_companies(reading)) or _comparison(reading, base)


def direction_of(word: str, claim: Claim) -> int:
    """A loss that rose is a figure that fell, and so is a debt that improved."""
    direction = (MOVES | COMPARATIVES | OUTDOING)[word]
    if word in JUDGEMENTS:
        return -direction if _is_burden(claim.subject.measure) else direction
    return -direction if re.search("(?i)loss|deficit| used ", claim.term) else direction


def _is_burden(measure: Measure | None) -> bool:
    return bool(measure and BURDENS.intersection(measure.metric.split("_")))


def _tied(tokens: Sequence[Token], index: int) -> Token | None:
    """The metric that the word at `index` describes: just after it, or else before it."""
    for token in tokens[index + 1 : index + 5]:
        if token.measure:
            return token
        if token.word not in ("", "in", "its", "their", "total", "annual") or token.is_value:
            break
    for token in reversed(tokens[max(0, index - _REACH) : index]):
        if token.measure:
            return token
        if token.is_strange or token.word in (",", "and", "with", "to") or token.is_value:
            break
    return None


def _obstacle(tokens: Sequence[Token], term: Token) -> str | None:
    narrowed = narrowing(tokens, term)
    return narrowed and f'no figure is held for "{narrowed}"'


def _trend(reading: Reading, mover: Token, term: Token, base: Subject | None) -> Claim:
    tokens = reading.sense.phrase.tokens
    subject = replace(reading.subject, measure=term.measure, cited=None)
    if term is not reading.sense.term or (reading.sense.phrase.is_base and not base):
        base = None
    words = " ".join(token.text for token in sorted((term, mover), key=lambda t: t.start))
    claim = Claim(words, subject, base=base, term=term.text, obstacle=_obstacle(tokens, term))
    if mover.word in FLAT:
        return replace(claim, quantity=_NO_CHANGE, is_change=True)
    return replace(claim, direction=direction_of(mover.word, claim))


def _is_movement(token: Token, previous: str, reading: Reading) -> bool:
    if token.word in COMPARATIVES:  # "Saw lower revenue", with nothing else to compare with
        return previous in ("saw", "reported", "posted") and not reading.base
    unclaimed = token is not reading.sense.mover and previous not in ("to", *MOVES)
    return token.word in FLAT or (token.word in MOVES and unclaimed)


def _each_year(claim: Claim, reading: Reading) -> Iterator[Claim]:
    """ "Rose every year from 2021 to 2025" is four claims."""
    if not reading.sense.phrase.has("every", "each", "consecutive", "straight"):
        yield claim
        return
    last, first = claim.subject.when.period, claim.base.when.period if claim.base else None
    if not (first and last and first.kind == last.kind == "year"):
        yield replace(claim, obstacle="it does not say over which years")
        return
    for year in range(first.year + 1, last.year + 1):
        yield replace(claim, subject=replace(claim.subject, when=When(Period(year))), base=None)


def _compares_growth(reading: Reading) -> bool:
    phrase = reading.sense.phrase
    pairs = pairwise(token.word for token in phrase.tokens)
    further = any(verb in MOVES and how in ("more", "less") for verb, how in pairs)
    return bool(reading.base) and (further or phrase.has("faster", "slower"))


def _comparing_word(reading: Reading) -> str | None:
    lead = reading.base.sense.phrase.lead if reading.base else ""
    said = [token.word for token in reading.sense.phrase.tokens if token.word in COMPARATIVES]
    return lead if lead in OUTDOING else said[-1] if said else None


def _between_companies(reading: Reading) -> Iterator[Claim]:
    """ "Ford beat Delta on net margin" names its metric last, and "outearned" implies one."""
    word, other = _comparing_word(reading), reading.base and reading.base.sense
    if not (word and other and other.company and other.company != reading.subject.company):
        return
    assert reading.base
    own, theirs = reading.sense.phrase.tokens, other.phrase.tokens
    claim = Claim(
        " ".join(dict.fromkeys([word, theirs[0].word, other.company.text])),
        reading.subject,
        direction=(COMPARATIVES | OUTDOING)[word],
        base=reading.base.subject,
    )
    term = other.term if not other.phrase.value else None
    if reading.sense.term and not reading.sense.is_loose:
        return
    if term and term.measure and theirs[theirs.index(term) - 1].word in ("on", "in", "by", "of"):
        # Who "leads" on debt may have more of it or less.
        if not (_is_burden(term.measure) or _compares_growth(reading) or word == "outgrew"):
            yield replace(claim.measuring(term.measure), obstacle=_obstacle(theirs, term))
    elif not reading.sense.strange:
        yield from filter(None, [implied(claim, own) or implied(claim, theirs)])


def _comparison(reading: Reading, base: Subject | None) -> Iterator[Claim]:
    sense, subject = reading.sense, reading.subject
    if not reading.base or not base or not base.measure or not subject.measure:
        return
    word = _comparing_word(reading)
    named = sense.term or reading.base.sense.term or sense.phrase.has("it", "this", "that")
    possessive = any(token.is_possessive for token in sense.phrase.tokens)
    place = next((i for i, t in enumerate(sense.phrase.tokens) if t.word == word), None)
    if sense.term and place is not None and _tied(sense.phrase.tokens, place) is not sense.term:
        return
    if not word or not (named or possessive) or (sense.term and "able" in sense.term.text):
        return
    if base.company != subject.company and base.measure != subject.measure and not sense.term:
        return  # Its own metric is only an earlier sentence's.
    fell = False
    if _compares_growth(reading) or word == "outgrew":
        fell = any(MOVES.get(token.word) == -1 for token in sense.phrase.tokens)
        subject = replace(subject, measure=replace(subject.measure, function="growth"))
        base = replace(base, measure=replace(base.measure, function="growth"))
    other = takewhile(lambda token: token.word != ".", reading.base.sense.phrase.tokens[:4])
    words = " ".join([word, *(token.text for token in other if token.word != word)])
    claim = Claim(words, subject, base=base, term=sense.term.text if sense.term else "")
    yield replace(claim, direction=direction_of(word, claim) * (-1 if fell else 1))


def _result(tokens: Sequence[Token], index: int) -> int:
    """The sign in "posted a loss", "was profitable" and "negative free cash flow"."""
    words = tokens[index].text.lower().split()
    previous = tokens[index - 1].word if index else ""
    following = [token.word for token in tokens[index + 1 : index + 3]]
    if previous in ("negative", "positive") and not any(
        t.is_strange for t in tokens[index + 1 : index + 2]
    ):
        return SIGNS[previous]
    if following in (["was", "negative"], ["was", "positive"], ["turned", "negative"]):
        return SIGNS[following[1]]
    adjective = words[0].endswith("able") and previous in ("was", "is", "remained", "became")
    turned = previous == "to" and tokens[index - 2].word in ("returned", "swung")
    noun = (
        (turned or previous in ("a", "an"))
        and words[-1] in ("loss", "profit")
        and "of" not in following[:1]
    )
    return SIGNS.get(words[-1], 0) if adjective or noun else 0


def _place(tokens: Sequence[Token], index: int, reading: Reading) -> int:
    """1 for "the highest" and "the higher", -2 for "the second-lowest"."""
    *ordinal, word = tokens[index].word.split("-")
    previous = tokens[index - 1].word if index else ""
    if word in COMPARATIVES and previous == "the" and not reading.base:
        owned = index > 1 and tokens[index - 2].word in ("had", "has", "posted", "reported", "is")
        return COMPARATIVES[word] * owned
    if word in ("leads", "led") and index and tokens[index - 1].company:
        return any(token.word in ("on", "in") for token in tokens[index + 1 : index + 2])
    if word not in SUPERLATIVES or previous == "at" or (word == "most" and previous != "the"):
        return 0
    return SUPERLATIVES[word] * _PLACES.get("".join(ordinal) or previous, 1)


def _ranking(reading: Reading, index: int, place: int) -> Iterator[Claim]:
    phrase, subject = reading.sense.phrase, reading.subject
    tokens = phrase.tokens
    word = tokens[index].word.rpartition("-")[2]
    following = [token.word for token in tokens[index + 1 : index + 3]]
    leads = word in ("leads", "led")
    term = _tied(tokens, index + leads)
    measure = term and term.measure
    vague = term and is_loose(term) and "able" in term.text
    # "The most profitable of the three" ranks companies, and "most profitable route" does not.
    of_companies = following[1:] in ([], ["."], [","], ["of"], ["among"], ["company"])
    if following[:1] == ["recent"] or (vague and not of_companies):
        return
    if leads and (not measure or _is_burden(measure)):
        return
    if subject.segment and not measure and any(_PARTS.fullmatch(w) for w in following):
        measure = Measure("revenue")
    elif not measure and following[:1] in ([], ["."], [","], ["of"], ["among"], ["at"], ["in"]):
        measure = subject.measure
    if word in ("fastest", "slowest") or following[:1] == ["growth"]:
        measure = replace(measure or subject.measure or Measure("revenue"), function="growth")
    if not measure:
        return
    if term and re.search("(?i)loss", term.text):
        place = -place
    if word in ("best", "strongest", "worst", "weakest") and _is_burden(measure):
        place = -place
    in_time = phrase.has(*_OWN_PAST) or any(token.span for token in tokens[index:])
    rivals = tuple(token.company for token in tokens if token.company)
    obstacle = _obstacle(tokens, term) if term else None
    if any(token.word in _OPEN_FIELD for token in tokens[max(0, index - 2) :]):
        obstacle = None if subject.segment else "not every company in that field is compared"
    named = [token.company for token in tokens[:index] if token.company]
    company = named[-1] if named else next(iter(rivals), subject.company)
    claim = Claim(
        " ".join(token.text for token in tokens[index : index + 2]),
        replace(subject, company=company, measure=measure, cited=None),
        rank=Rank(place, rivals, in_time and not subject.segment),
        obstacle=obstacle,
    )
    yield from filter(None, [implied(claim, tokens[index : index + 2]) if vague else claim])
