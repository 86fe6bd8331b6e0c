"""From the tokens of one sentence to its claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from finance_crew.evidence.claims import Claim, Subject
from finance_crew.evidence.measures import Measure
from finance_crew.evidence.reading.comparisons import unread_comparisons
from finance_crew.evidence.reading.compounds import simplified
from finance_crew.evidence.reading.moods import qualified
from finance_crew.evidence.reading.phrases import lists, split
from finance_crew.evidence.reading.senses import sense_of, sign_of
from finance_crew.evidence.reading.subjects import readings
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.topic import Reading, Topic
from finance_crew.evidence.reading.vocabulary import (
    COMPARATIVES,
    OUTDOING,
    PAYMENTS,
    RELATING,
)
from finance_crew.evidence.reading.wordings import direction_of, worded_claims
from finance_crew.language.times import When

#: Reading a sentence takes time that grows with the square of its tokens.
MAX_TOKENS = 400
_BEING = frozenset("was were is are much far slightly sharply significantly".split())


def read(tokens: Sequence[Token], topic: Topic) -> tuple[list[Claim], Topic]:
    """A sentence's claims in order, and the topic that it leaves for the next."""
    if len(tokens) > MAX_TOKENS:
        why = "the sentence is too long to read"
        return [
            Claim(t.text, Subject(), t.quantity, obstacle=why) for t in tokens if t.is_value
        ], topic
    if not (tokens := simplified(tokens)):
        return [], topic
    found = readings(tokens, [sense_of(phrase) for phrase in split(tokens)], topic)
    claims: list[Claim] = []
    previous: Claim | None = None
    for reading in found:
        own = [*worded_claims(reading, _base(reading))]
        said = previous.subject if previous else topic.subject
        if reading.sense.phrase.value:
            previous = _against_unsaid(_numeric(reading, previous), reading, said)
            own.insert(0, previous)
        elif not (own or reading.base or reading.sense.strange) and reading.subject.measure:
            own = _bare_comparative(reading, said)
        for claim in own:
            claims += _for_each_listed(qualified(claim, reading, tokens, topic), reading)
    if not any(claim.base or claim.rank for claim in claims):
        claims += [qualified(c, found[0], tokens, topic) for c in unread_comparisons(tokens, found)]
    return claims, _topic_after(found, topic)


def _numeric(reading: Reading, previous: Claim | None) -> Claim:
    sense, value = reading.sense, reading.sense.phrase.value
    assert value
    measure = reading.subject.measure
    sign = 0 if measure and measure.metric in PAYMENTS else sign_of(sense)
    diluted = any("diluted" in token.text.lower() for token in sense.phrase.tokens)
    is_eps = measure == Measure("eps_diluted")
    claim = Claim(
        value.text,
        reading.subject,
        value.quantity,
        sense.is_change,
        base=_base(reading),
        sign=sign,
        relates=sense.phrase.has(*RELATING),
        term=reading.term,
        alternatives=(Measure("eps_basic"),) if is_eps and not diluted else (),
    )
    if previous and _echoes(reading, previous):
        direction, base = previous.direction, claim.base or previous.base
        same_time = reading.subject.when == previous.subject.when
        return replace(claim, is_change=True, direction=direction, base=base if same_time else None)
    if previous and not sense.term and not sign and re.search("(?i)loss|lost", previous.term):
        # "A loss of $5M, against $3M" is two losses.
        claim = replace(claim, sign=-1)
    if word := _direction_word(reading):
        claim = replace(claim, direction=direction_of(word, claim))
    return _over_time(claim, reading)


def _bare_comparative(reading: Reading, said: Subject) -> list[Claim]:
    """ "Ford's was higher" and "revenue was lower in 2024", with no number and no "than"."""
    sense = reading.sense
    words = " ".join(token.text for token in sense.phrase.tokens if token.word != ".")
    claim = _against_unsaid(Claim(words, reading.subject, term=reading.term), reading, said)
    owned = any(token.is_possessive for token in sense.phrase.tokens)
    named = not sense.is_loose if sense.term else owned
    if not (claim.direction and named and (claim.base or sense.when)) or sense.phrase.is_base:
        return []
    return [claim]


def _against_unsaid(claim: Claim, reading: Reading, said: Subject) -> Claim:
    """ "Was lower, at $5M" is lower than the figure just given, or else than a year before."""
    pairs = pairwise(token.word for token in reading.sense.phrase.before)
    word = next((how for verb, how in pairs if verb in _BEING and how in COMPARATIVES), None)
    subject = claim.subject
    if not word or word in ("more", "less") or claim.direction or claim.is_change:
        return claim
    claim = replace(claim, direction=direction_of(word, claim))
    if claim.base or reading.sense.phrase.is_base:
        return claim
    differs = (said.company, said.when.period) != (subject.company, subject.when.period)
    base = replace(said, cited=None) if said.measure == subject.measure and differs else None
    return replace(claim, base=base, doubt=f'it does not say what it is "{word}" than')


def _echoes(reading: Reading, previous: Claim) -> bool:
    """Whether a value is one more change, as in "rose $8M, or 2%" and "and Ford's 5%"."""
    sense, phrase = reading.sense, reading.sense.phrase
    assert phrase.value
    level = any(token.word in ("to", "from", "at", "was", "were") for token in phrase.before)
    if not previous.is_change or sense.mover or (level and not phrase.is_against):
        return False
    measure = reading.subject.measure
    is_rate = phrase.value.percent and measure and measure.unit != "percent"
    listed = reading.paired and phrase.tokens[0].word in (",", "and")
    return bool(is_rate or listed or (phrase.lead == "or" and not sense.term))


def _direction_word(reading: Reading) -> str | None:
    """A movement in a base is its main phrase's: "$5M, up from $4M"."""
    sense, base = reading.sense, reading.base
    if sense.phrase.is_base and not sense.is_change:
        return None
    if base and base.sense.phrase.lead in OUTDOING:
        return base.sense.phrase.lead
    if sense.mover:
        return sense.mover.word
    if base and base.sense.phrase.is_against:
        return next((t.word for t in reversed(sense.phrase.tokens) if t.word in COMPARATIVES), None)
    return base.sense.mover.word if base and base.sense.mover and not base.sense.is_change else None


def _base(reading: Reading) -> Subject | None:
    sense, subject, base = reading.sense, reading.subject, reading.base
    if base and not (sense.is_change and _is_rate(base)):
        named = base.sense.company or base.sense.term or base.sense.segment or base.sense.base_when
        clear = base.sense.phrase.value or (named and not base.sense.strange)
        return base.subject if clear else Subject()
    if sense.base_when and not sense.phrase.is_base:
        return replace(subject, when=sense.base_when.within(subject.when), cited=None)
    if span := next((token.span for token in sense.phrase.tokens if token.span), None):
        return replace(subject, when=replace(subject.when.back(4 * span), carried=True), cited=None)
    return None


def _is_rate(base: Reading) -> bool:
    value, measure = base.sense.phrase.value, base.subject.measure
    return bool(value and value.percent and measure and measure.unit != "percent")


def _over_time(claim: Claim, reading: Reading) -> Claim:
    """Settle what "a year", a plus sign and "from 2021 to 2025" make of a number."""
    measure, quantity, phrase = claim.subject.measure, claim.quantity, reading.sense.phrase
    if not measure or not phrase.value:
        return claim
    years = _years(claim) if not reading.base or not reading.base.sense.phrase.value else None
    after = " ".join(token.text for token in phrase.after[:2])
    if phrase.value.percent and (years or 0) > 1 and re.match("(a|per) year|annual", after):
        measure = replace(measure, function="cagr")
    if measure.function == "cagr":
        span = measure.span or _years(claim)
        subject = replace(claim.subject, measure=replace(measure, span=span))
        sign = claim.direction if claim.is_change else 0
        return replace(claim, subject=subject, is_change=False, direction=0, sign=sign, base=None)
    if measure.function and not measure.span and years and not claim.direction:
        counted = measure.function in ("mean", "sum") and not any(t.span for t in phrase.tokens)
        subject = replace(claim.subject, measure=replace(measure, span=years + counted))
        return replace(claim, subject=subject, base=None)
    if measure.function == "growth" and (years or 0) > 1 and not claim.direction:
        return replace(claim, subject=replace(claim.subject, measure=replace(measure, span=years)))
    beyond = reading.base and reading.base.sense.phrase.lead in ("above", "below")
    compared = (reading.sense.base_when and not phrase.is_base) or (beyond and not phrase.after)
    if phrase.value.percent and measure.unit != "percent" and not measure.function:
        rate = measure.unit != "ratio" and (compared or (quantity and quantity.signed))
        return replace(claim, is_change=claim.is_change or bool(rate))
    if quantity and quantity.kind == "points" and not measure.function:
        return replace(claim, is_change=True)
    return claim


def _years(claim: Claim) -> int | None:
    if not claim.base or claim.base.company != claim.subject.company:
        return None
    now, then = claim.subject.when, claim.base.when
    if now.period and then.period:
        return now.shifted(now.period).year - then.shifted(then.period).year
    return None if then.anchored and not then.carried else then.quarters_back // 4


def _for_each_listed(claim: Claim, reading: Reading) -> Iterator[Claim]:
    """ "Apple and Ford both grew" is a claim about each."""
    phrase = reading.sense.phrase
    for meaning in (
        () if reading.paired or claim.rank or claim.relates else ("company", "measure", "when")
    ):
        for run in lists(phrase.before, meaning):
            members = list(dict.fromkeys(getattr(token, meaning) for token in run))
            spans = meaning == "when" and reading.sense.base_when
            if len(members) > 1 and getattr(claim.subject, meaning) in members and not spans:
                shared = phrase.has("both", "each", "all") or not phrase.value
                doubt = claim.doubt or (None if shared else "the number may be of all together")
                for member in members:
                    own = claim.measuring(member) if meaning == "measure" else claim
                    subject = replace(own.subject, **{meaning: member})
                    yield replace(own, subject=subject, doubt=doubt)
                return
    yield claim


def _topic_after(found: Sequence[Reading], topic: Topic) -> Topic:
    mains = [reading for reading in found if not reading.sense.phrase.is_against] or found
    named = list(
        dict.fromkeys(t.company for r in mains for t in r.sense.phrase.tokens if t.company)
    )
    measured = next((r for r in mains if r.sense.term), None)
    dated = [r.subject.when for r in mains if r.sense.when or not r.subject.when.carried]
    when: When = max(dated, key=_recency, default=topic.when)
    doubt = topic.doubt
    if named:
        doubt = f"it may not be about {named[0].text}" if len(named) > 1 else None
    return Topic(
        named[0] if named else topic.company,
        next((r.sense.segment for r in mains if r.sense.segment), None),
        measured.subject.measure if measured else topic.measure,
        when,
        measured.narrowed if measured else topic.narrowed,
        topic.company if named and named[0] != topic.company else topic.former,
        doubt,
    )


def _recency(when: When) -> tuple[int, int]:
    return (when.period.year if when.period else 0, -when.quarters_back)
