"""What one phrase says by itself, before the rest of the sentence fills in what it leaves out."""

import re
from dataclasses import dataclass
from itertools import pairwise

from finance_crew.evidence.claims import Name
from finance_crew.evidence.measures import Measure
from finance_crew.evidence.reading.movements import movement
from finance_crew.evidence.reading.narrowing import narrowed, scope_of
from finance_crew.evidence.reading.phrases import Phrase
from finance_crew.evidence.reading.timing import times_of
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.vocabulary import COMPARATIVES, MOVES, SIGNS
from finance_crew.language.times import When

#: "Lost" means net income only where no other metric is named.
_LOOSE = re.compile(r"(?i)earned|lost|made|loss(es)?|(un)?profit(s|able)?|margins?")
_LINKS = frozenset(
    "in of through via worth total net a negative positive its the company's".split()
)


@dataclass
class Sense:
    phrase: Phrase
    company: Name | None = None
    segment: str | None = None
    #: The token that names the metric.
    term: Token | None = None
    #: "12% of revenue" is over revenue.
    over: Measure | None = None
    when: When | None = None
    base_when: When | None = None
    #: The word that says which way the value moved.
    mover: Token | None = None
    is_change: bool = False
    #: Words that make it another measure than the reported one.
    narrowed: str | None = None
    #: A word that is not understood, where it could matter.
    strange: str | None = None

    @property
    def is_loose(self) -> bool:
        return bool(self.term and is_loose(self.term))


def sense_of(phrase: Phrase) -> Sense:
    sense = Sense(phrase)
    company = _nearest(phrase, "company")
    segment = _nearest(phrase, "segment")
    sense.company = company.company if company else None
    sense.segment = segment.segment if segment else None
    _read_metric(sense)
    sense.when, sense.base_when = times_of(phrase)
    sense.mover, sense.is_change = movement(phrase, sense.term)
    sense.narrowed = narrowed(phrase, sense.term)
    sense.strange = next((t.text for t in _telling(sense) if t.is_strange), None)
    return sense


def is_loose(term: Token) -> bool:
    return bool(_LOOSE.fullmatch(term.text))


def sign_of(sense: Sense) -> int:
    """-1 where the words speak of a loss, and 1 where they speak of a profit."""
    phrase = sense.phrase
    if sense.term and " used " in sense.term.text:
        return -1
    near = [*phrase.before[-4:], *phrase.after[:1]]
    for token in [*reversed(near), *filter(None, [sense.term])]:
        words = token.text.lower().split()
        signs = [SIGNS[word] for word in words if word in SIGNS]
        plain_label = token.measure and len(words) > 1 and signs == [1] and words[0] != "net"
        if signs and not plain_label and (token.word or token is sense.term or is_loose(token)):
            return 0 if "margin" in words and signs == [1] else signs[0]
    return 0


def _nearest(phrase: Phrase, meaning: str) -> Token | None:
    """ "$5M for Ford" is Ford's. Otherwise the last one named before the value."""
    after = [token for token in phrase.after[:7] if not token.when and token.word != "in"]
    for link, token in pairwise(after[:3]):
        if getattr(token, meaning) and link.word in ("for", "at", "(", "from"):
            return token
    named = [token for token in phrase.before if getattr(token, meaning)]
    if named:
        return named[-1] if phrase.value else named[0]
    reach = after[:3] if any(token.measure for token in phrase.before) else after
    return next((token for token in reach if getattr(token, meaning)), None)


def _read_metric(sense: Sense) -> None:
    phrase = sense.phrase
    earlier = [token for token in phrase.before if token.measure]
    firm = [token for token in earlier if not is_loose(token) or token.text.startswith("margin")]
    sense.term = (firm or earlier)[-1 if phrase.value else 0] if earlier else None
    if phrase.is_tag and not earlier:
        sense.term = next((token for token in phrase.after if token.measure), None)
        return
    spent = phrase.has("spent", "spends", "spend", "spending", "invested") or not earlier
    link: list[str] = []
    for token in phrase.after[:6]:
        if token.measure:
            assert phrase.value
            if phrase.value.percent and link[:1] == ["of"] and token.measure.unit == "money":
                sense.over, link, spent = token.measure, [], spent and not firm
                if spent:
                    continue
            elif not (is_loose(token) and firm) or token.measure.metric == "margin":
                sense.term = token
            return
        moves = token.word in MOVES or token.word in COMPARATIVES or token.word == "growth"
        fronted = (token.word == "on" and spent) or (token.word in ("was", "is") and not earlier)
        fronted |= not link and not earlier and token.word == ("," if phrase.lead == "at" else "(")
        if token.word and not (token.word in _LINKS or moves or fronted):
            return
        link.append(token.word)


def _telling(sense: Sense) -> list[Token]:
    """The words that would change the reading if they meant something."""
    phrase = sense.phrase
    start = next((index for index, token in enumerate(phrase.tokens) if token.measure), 0)
    start = start if sense.term else 0
    if start > phrase.at:
        named = max((i for i, token in enumerate(phrase.before) if token.company), default=0)
        if named and re.fullmatch(r"brought|gave|\w+ed", phrase.before[named - 1].text):
            named = 0  # "Services brought Apple $5M in revenue"
        return [*phrase.before[named:], *phrase.tokens[start + 1 : start + 2]]
    if not phrase.value and phrase.is_against:
        return list(phrase.tokens[:4])
    scoped = any(scope_of(phrase.before[index : index + 4]) for index in range(start))
    scoped |= any(t.is_possessive and u.is_strange for t, u in pairwise(phrase.before[:start]))
    if sense.mover and sense.term and sense.mover.start < sense.term.start:
        # In "lower costs raised the margin 1%", 1% is only their part of its change.
        scoped = True
    if not phrase.value:
        said = [i for i, t in enumerate(phrase.tokens) if t.word in MOVES or t.word in COMPARATIVES]
        end = next((index for index in said if index > start), start + 2)
        return list(phrase.tokens[0 if scoped else max(0, start - 1) : end])
    return [*phrase.before[0 if scoped else max(0, start - 1) :], *phrase.after[:1]]
