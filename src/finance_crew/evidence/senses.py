"""What one phrase says by itself, before the rest of the sentence fills in what it leaves out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from finance_crew.evidence.claims import Name
from finance_crew.evidence.measures import Measure
from finance_crew.evidence.phrases import Phrase
from finance_crew.evidence.tokens import Token
from finance_crew.evidence.vocabulary import COMPARATIVES, MOVES, NARROWING, PLACES, SIGNS
from finance_crew.language.times import When, is_comparison

#: "Lost" means net income only where no other metric is named.
_LOOSE = re.compile(r"(?i)earned|lost|made|loss(es)?|(un)?profit(s|able)?|margins?")
_LINKS = frozenset(
    "in of through via worth total net a negative positive its the company's".split()
)
_LEVEL = frozenset("to from at , reach reaching hit hitting was were is with ; :".split())
_SCOPING = frozenset("in for from of at within across on per to under".split())
_ARTICLES = frozenset("the its our their a an".split())
_NOUNS = re.compile(
    r"(in|de)crease|decline|drop|rise|gain|jump|fall|dip|surge|\w+(ion|ment)|uptick"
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
    _read_times(sense)
    if phrase.value:
        _read_movement(sense)
    sense.narrowed = narrowing(phrase.tokens, sense.term) or _scope_after_value(phrase)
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
    if odd and not re.search("(ed|ly)$", before[-1].word):
        return f"{before[-1].text} {term.text}"
    if len(before) > 1 and before[-1].word == "of" and before[-2].word in ("cost", "costs"):
        return f"cost of {term.text}"
    scope = _scope(tokens[index + 1 :])
    return scope and f"{term.text} {scope}"


def _scope(tokens: Sequence[Token]) -> str | None:
    """ "From services", if the tokens begin so."""
    words = [
        token for token in tokens[:4] if token.word not in (*_ARTICLES, "attributable", "total")
    ]
    if len(words) > 1 and words[0].word in _SCOPING and words[1].is_strange:
        return f"{words[0].text} {words[1].text}"
    return None


def _scope_after_value(phrase: Phrase) -> str | None:
    return _scope(
        [t for t in phrase.after if not (t.when or t.word == "per share" or _is_moving(t))]
    )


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
        fronted |= token.word == "(" and not link and not earlier
        if token.word and not (token.word in _LINKS or moves or fronted):
            return
        link.append(token.word)


def _read_times(sense: Sense) -> None:
    phrase, tokens = sense.phrase, sense.phrase.tokens
    own: list[When] = []
    base: list[When] = []
    for index, token in enumerate(tokens):
        if not token.when:
            continue
        if is_comparison(token.text):
            sense.base_when = token.when
        elif phrase.is_against or (phrase.is_base and index > phrase.at):
            base.append(token.when)
        else:
            (base if _is_start(tokens, index) else own).append(token.when)
    sense.when, sense.base_when = _merged(own), _merged(base) or sense.base_when
    if sense.when and sense.when.quarters_back > 0 and _is_compared_with_before(sense):
        sense.when, sense.base_when = None, sense.when


def _is_compared_with_before(sense: Sense) -> bool:
    """ "Up 2% on the prior year" is this year's change."""
    moved = any(token.word in MOVES for token in sense.phrase.before)
    return moved and any(t.when and t.when.quarters_back for t in sense.phrase.after)


def _is_start(tokens: Sequence[Token], index: int) -> bool:
    """Whether a time is where a change starts: "since 2021", "2021 to 2025"."""
    when = tokens[index].when
    assert when
    skipped = ("the", "that", "end", "of", "year-end", "fiscal", "ended", "in")
    earlier = (t for t in reversed(tokens[max(0, index - 6) : index]) if t.word not in skipped)
    previous = next((t.word for t in earlier if not (t.when and not t.when.anchored)), "")
    following = tokens[index + 1 : index + 3]
    spanning = len(following) == 2 and following[0].word in ("to", "through", "-", "\u2013")
    if spanning and following[1].when:
        return True
    return previous in ("from", "since", "between") or (previous == "over" and when.anchored)


def _merged(times: Sequence[When]) -> When | None:
    """ "The quarter ended June 28, 2025" is one time. Of two periods the later named counts."""
    if not times:
        return None
    periods = [when for when in times if when.period]
    merged = periods[-1] if periods else next((w for w in times if w.anchored), times[0])
    for when in times:
        if when is not merged and not when.anchored:
            keeps_quarter = when.kind == "year" and merged.period and merged.period.kind != "year"
            merged = merged if keeps_quarter else when.within(merged)
    return merged


def _read_movement(sense: Sense) -> None:
    """ "Rose 2%" and "a 2% rise" give a change. "Rose to $5M" gives a level."""
    phrase, value = sense.phrase, sense.phrase.value
    assert value
    after = [t for t in phrase.after[:4] if t.word not in ("", "per share") or t.is_value]
    if after and after[0].word not in ("up", "down") and _is_moving(after[0]):
        sense.mover, sense.is_change = after[0], True
        return
    passed: list[Token] = []
    for token in reversed(phrase.before):
        if token.word in MOVES:
            if _is_another_metrics(sense, token, passed):
                break
            bound = re.match("(?i)above|below|past|under", value.text)
            level = any(t.word in _LEVEL for t in _without_times(passed)) or bound
            named = any(t.measure for t in passed) and passed[0].word == "of"
            sense.mover = token
            sense.is_change = not level and not (named and not _NOUNS.fullmatch(token.word))
            return
        passed.append(token)
    trailing = [t for t in phrase.after if not t.when and not t.span][:4]
    if not any(token.measure for token in trailing):
        sense.mover = next((token for token in trailing if token.word in MOVES), None)


def _is_moving(token: Token) -> bool:
    return token.word in COMPARATIVES or bool(token.word in MOVES and _NOUNS.fullmatch(token.word))


def _is_another_metrics(sense: Sense, mover: Token, passed: Sequence[Token]) -> bool:
    """In "as sales fell, margin was 5%", it was not the margin that fell."""
    if any(token.word in ("growth", "cagr", "fastest", "slowest") for token in passed):
        return True
    term = sense.term
    if not term or term.start < mover.start or term not in passed:
        return False
    between = passed[passed.index(term) + 1 :]
    return any(t.measure or t.word not in ("", "in", "its", "their", "of", "the") for t in between)


def _without_times(passed: Sequence[Token]) -> list[Token]:
    """The tokens, nearest first, less "from 2021 to 2025", whose "to" leads to no level."""
    return [t for i, t in enumerate(passed) if not (i and passed[i - 1].when and t.word != ",")]


def _telling(sense: Sense) -> list[Token]:
    """The words that would change the reading if they meant something."""
    phrase = sense.phrase
    start = next((index for index, token in enumerate(phrase.tokens) if token.measure), 0)
    start = start if sense.term else 0
    if start > phrase.at:
        named = max((i for i, token in enumerate(phrase.before) if token.company), default=0)
        return [*phrase.before[named:], *phrase.tokens[start + 1 : start + 2]]
    if not phrase.value and phrase.is_against:
        return list(phrase.tokens[:4])
    scoped = any(_scope(phrase.before[index : index + 4]) for index in range(start))
    if sense.mover and sense.term and sense.mover.start < sense.term.start:
        # In "lower costs raised the margin 1%", 1% is only their part of its change.
        scoped |= not any(token.company for token in phrase.before)
    if not phrase.value:
        said = [i for i, t in enumerate(phrase.tokens) if t.word in MOVES or t.word in COMPARATIVES]
        end = next((index for index in said if index > start), start + 2)
        return list(phrase.tokens[0 if scoped else max(0, start - 1) : end])
    return [*phrase.before[0 if scoped else max(0, start - 1) :], *phrase.after[:1]]
