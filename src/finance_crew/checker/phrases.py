"""A sentence cut into phrases, each with at most one value, and what each phrase itself names."""

import re
from collections.abc import Sequence
from itertools import pairwise

from finance_crew.checker.claims import Measure, Subject
from finance_crew.checker.tokens import (
    CAUSE,
    COMPARATIVES,
    MOVES,
    NARROWING,
    OUTDOING,
    PLACES,
    REPORTING,
    SIGNS,
    Token,
)
from finance_crew.finance.catalogue import METRICS
from finance_crew.text.times import When, is_comparison

CLAUSES = frozenset("; while whereas but although though so".split())
AGAINST = frozenset("than compared versus vs against relative".split())
#: Where to cut between two values, best first.
_JOINTS = [
    ("and", "with"),
    ",\u2014\u2013|\u2192\u00b7\u2022/",
    ("to", "from", "on", "or", "("),
    MOVES,
]
_FILLERS = ("", "a", "an", "the", "of", "its", "their", "just", "only", "negative", "record")
#: After one of these, a number is where a figure stands, and not how far it moved.
_LEVEL = frozenset("to from at , reach reaching hit hitting was were is with ; :".split())
_ARRIVING = ("reached", "totalled", "amounted", "then")
_MOVE_NOUN = re.compile(r"(in|de)crease|decline|drop|rise|gain|jump|fall|dip|surge|\w+(ion|ment)")
#: Words that name a metric only where no other is named.
_LOOSE = re.compile(r"(?i)earned|lost|made|loss(es)?|(un)?profit(s|able)?|margins?")
_LINKS = frozenset(
    "in of through via worth total net a negative positive its the our growth".split()
)
_OTHERS = ("supplier", "customer", "partner", "rival", "competitor")
_SCOPING = frozenset("in for from of at within across on per to under".split())


class Phrase:
    """The words that go with one value. The reader fills in `subject`, `label` and `base`."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        at = next((index for index, token in enumerate(tokens) if token.is_value), len(tokens))
        self.value = tokens[at] if at < len(tokens) else None
        self.before, self.after = tokens[:at], tokens[at + 1 :]
        self.lead = next((t.word for t in tokens if t.word not in (",", "(", "and", "as")), "")
        self.is_against = tokens[0].word in AGAINST or _outdoes(tokens, 0)
        nearest = next((t.word for t in reversed(self.before) if t.word not in _FILLERS), "")
        #: Whether it is what another phrase is compared with: "from $5M", "than Ford's".
        self.is_base = self.is_against or bool(self.value and nearest == "from")
        self.is_aside = tokens[0].word == "(" and not self.is_base
        #: Whether its value is in brackets after a name: "Ford ($5M)".
        self.is_tag = bool(self.value and self.before[1:]) and self.before[-1].word == "("
        #: Whether its value is how far two figures lie apart: "topped Ford's by $5M".
        self.is_gap = bool(self.value) and tokens[0].word == "by"
        self.company = named.company if (named := self._nearest("company")) else None
        self.segment = named.segment if (named := self._nearest("segment")) else None
        #: The token that names the metric, and what it is a share of, as in "12% of revenue".
        self.term, self.over = self._metric()
        self.when, self.base_when = self._times()
        #: The word that says which way it moved, and whether the value is how far.
        self.mover, self.is_change = self._movement()
        self.subject = Subject()
        #: The phrase that says what is measured: this one, or an earlier one.
        self.label = self
        self.base: Phrase | None = None
        #: Whether it took a name from a list, as in "Apple and Ford had $1M and $2M".
        self.is_paired = False

    def has(self, *words: str) -> bool:
        return any(token.word in words for token in self.tokens)

    @property
    def sign(self) -> int:
        """-1 where the words speak of a loss, and 1 where they speak of a profit."""
        if self.term and " used " in self.term.text:
            return -1
        for token in [*self.after[:1], *reversed(self.before[-4:]), *filter(None, [self.term])]:
            words = token.text.lower().split()
            signs = [SIGNS[word] for word in words if word in SIGNS]
            is_label = signs == [1] and ("margin" in words or (words[1:] and words[0] != "net"))
            if signs and not is_label and (token.word or token is self.term or is_loose(token)):
                return signs[0]
        return 0

    @property
    def has_own_verb(self) -> bool:
        """Whether it says what else the company did, and of no metric: "and spent $5M"."""
        goes_on = self.lead in (*MOVES, *REPORTING, *_LEVEL, *_FILLERS, *_SCOPING, *_ARRIVING)
        return self.tokens[0].word == "and" and not (self.term or self.company or goes_on)

    def qualifier(self, term: Token | None) -> str | None:
        """The words that make a metric another one: "adjusted EPS", "sales in China"."""
        for token in self.tokens:
            if token.word in NARROWING or token.word in PLACES - {"us", "world", "american"}:
                return token.text
        for kind, basis in pairwise(self.tokens):
            if basis.word == "basis" and kind.is_unknown:
                return f"{kind.text} {basis.text}"
        if not term or term not in self.tokens:
            return _scope(self.after)
        index = self.tokens.index(term)
        near = [t for t in self.tokens[:index][-3:] if t.word not in ("net", "total")]
        for owner, owned in pairwise(self.tokens[: max(0, index - 1)]):
            is_first = owner is next((t for t in self.tokens if t.company), None)
            if (
                is_first
                and owner.is_possessive
                and (owned.is_unknown or owned.word in _OTHERS)
                and not any(t.company for t in near if t is not owner)
            ):
                return f"{owner.text} {owned.text}"
        if (
            self.tokens[index + 1 :]
            and re.fullmatch("(in|out)flows?|deficit", self.tokens[index + 1].word)
            and "flow" not in term.text
        ):
            return f"{term.text} {self.tokens[index + 1].text}"
        if [token.word for token in near[-2:]] in (["cost", "of"], ["costs", "of"]):
            return f"cost of {term.text}"
        if flow := _flow_of(term, self.tokens[:index]):
            return f"{flow} {term.text}"
        is_unknown = near and (near[-1].is_unknown or near[-1].word in ("other", "new"))
        if is_unknown and not re.fullmatch(r"\w+(ed|ly)", near[-1].word):
            return f"{near[-1].text} {term.text}"
        scope = _scope(self.tokens[index + 1 :])
        return f"{term.text} {scope}" if scope else _scope(self.after)

    @property
    def unknown(self) -> str | None:
        """A word that is not understood, between the start of the subject and the value."""
        tokens, end = self.tokens, len(self.before) + 2
        start = tokens.index(self.term) if self.term in tokens else 0
        if not self.value:
            end = tokens.index(self.mover) if self.mover else start + 2
        elif start >= len(self.before):
            start, end = 0, start + 2
        # What stands before the company, or in commas after it, describes the company.
        named = max((i for i, t in enumerate(self.before[: start or end]) if t.company), default=0)
        comma = max((i for i, t in enumerate(tokens[:start]) if t.word == ","), default=0)
        is_object = named and re.fullmatch(
            r"brought|gave|\w+ed|of|in|for|by", tokens[named - 1].word
        )
        first = 0 if is_object or tokens[0].word in _SCOPING else max(named, comma)
        if self.term in self.after:
            joined = tokens[end - 1 : end]  # "$5M of goodwill and other assets"
            if joined and joined[0].word in ("and", "is", "are"):
                return joined[0].word
        elif self.term in self.before and re.match(
            ", and [a-z]", " ".join(t.word for t in tokens[start + 1 :][:3])
        ):
            return "and"  # "Cash, investments, and long-term securities were $5M"
        elif not self.term and [token.word for token in self.after[:1]] in (["in"], ["of"], ["on"]):
            noun = next((token for token in self.after[1:4] if token.word != "the"), None)
            if noun and noun.word.isalpha() and noun.word not in ("its", "fiscal", "that"):
                return noun.text  # "$5M in liquidity" names a metric of its own.
        return next((token.text for token in tokens[first:end] if token.is_unknown), None)

    def _nearest(self, meaning: str) -> Token | None:
        """ "$5M for Ford" is Ford's. Otherwise it is the last one named before the value."""
        after = [token for token in self.after[:7] if not token.when and token.word != "in"]
        for link, token in pairwise(after[:3]):
            if getattr(token, meaning) and link.word in ("for", "at", "(", "from"):
                return token
        if named := [token for token in self.before if getattr(token, meaning)]:
            return named[-1] if self.value else named[0]
        reach = after[:3] if any(token.measure for token in self.before) else after
        return next((token for token in reach if getattr(token, meaning)), None)

    def _metric(self) -> tuple[Token | None, Measure | None]:
        """ "$5M in revenue" names it after the value. Otherwise it is the last one before."""
        earlier = [token for token in self.before if token.measure]
        firm = [t for t in earlier if not is_loose(t) or t.text.startswith("margin")]
        term = (firm or earlier)[-1 if self.value else 0] if earlier else None
        if not term and self.is_tag:
            return next((token for token in self.after if token.measure), None), None
        links = {*_LINKS, *MOVES, *COMPARATIVES, *(() if firm else ("on", "was", "is", *",()"))}
        over, is_share = None, False
        for token in self.after[:7]:
            if token.measure and is_share and token.measure.unit == "money":
                over, is_share = token.measure, False
                if firm:
                    break
            elif token.measure:
                is_weaker = is_loose(token) and firm and token.measure.metric != "margin"
                return term if is_weaker else token, over
            elif token.word == "of" and token is self.after[0]:
                is_share = bool(self.value and self.value.percent)
            elif token.word and token.word not in links:
                break
        return term, over

    def _times(self) -> tuple[When | None, When | None]:
        """The time of the value, and the time that it is compared with."""
        own: list[When] = []
        base: list[When] = []
        implied = None
        for index, token in enumerate(self.tokens):
            if token.when and is_comparison(token.text):
                implied = token.when
            elif token.when:
                follows = self.is_against or (self.is_base and index > len(self.before))
                (base if follows or _is_start(self.tokens, index) else own).append(token.when)
        when = _merged(own)
        moved = any(token.word in MOVES for token in self.before)
        if when and when.quarters_back > 0 and moved and any(t.when for t in self.after):
            return None, when  # "Up 2% on the prior year" is this year's change.
        return when, _merged(base) or implied

    def _movement(self) -> tuple[Token | None, bool]:
        if not self.value:
            return next((token for token in self.tokens if token.word in MOVES), None), False
        after = [token for token in self.after[:4] if token.word not in ("", "per share")]
        if after and (after[0].word in COMPARATIVES or is_move_noun(after[0])):
            return after[0], True
        passed: list[Token] = []
        for token in reversed(self.before):
            if token.word in ("growth", "cagr", "fastest", "slowest"):
                break
            if token.word not in MOVES:
                passed.append(token)
                continue
            link = passed[passed.index(self.term) + 1 :] if self.term in passed else []
            if any(t.measure or t.word not in (*_FILLERS, "in") for t in link):
                break  # In "as sales fell, margin was 5%", it was not the margin that fell.
            if is_move_noun(token) and [t.word for t in passed[-1:]] in (["on"], ["over"]):
                break  # "An improvement on the $5M" is not one to $5M, nor one of $5M.
            # The "to" of "from 2021 to 2025" leads to no level.
            words = [t.word for i, t in enumerate(passed) if not (i and passed[i - 1].when)]
            is_level = _LEVEL.intersection(words) or any(t.word == "," for t in passed)
            is_bound = re.match("(?i)above|below|past|under", self.value.text)
            is_named = any(t.measure for t in passed) and words[0] == "of"
            return token, not (is_level or is_bound or (is_named and not is_move_noun(token)))
        trailing = [token for token in self.after if not token.when and not token.span][:4]
        movers = (token for token in trailing if token.word in MOVES)
        return None if any(token.measure for token in trailing) else next(movers, None), False


def split(tokens: Sequence[Token]) -> list[Phrase]:
    """Cut at each clause, comparison and reason, and between any two values."""
    cuts = {0, len(tokens), *(index for index in range(len(tokens)) if _starts(tokens, index))}
    for start, end in pairwise(sorted(cuts)):
        cuts.add(start + _start_of_gap(tokens[start:end]))
    for start, end in pairwise(sorted(cuts)):
        values = [index for index in range(start, end) if tokens[index].is_value]
        cuts.update(_joint(tokens, one + 1, other) for one, other in pairwise(values))
    for start, end in pairwise(sorted(cuts)):
        cuts.add(start + _end_of_aside(tokens[start:end], tokens[end : end + 1]))
    return [Phrase(tokens[start:end]) for start, end in pairwise(sorted(cuts))]


def lists(tokens: Sequence[Token], meaning: str) -> list[list[Token]]:
    """Runs such as "Apple, Ford and GM" of tokens that have the attribute `meaning`."""
    runs: list[list[Token]] = []
    run: list[Token] = []
    link = ""
    for token in tokens:
        if getattr(token, meaning):
            run = [*run, token] if link else [token]
            # "A, and B" joins two clauses, where "A, B, and C" is a list.
            if len(run) > 1 + link.startswith(",") and link != ",":
                runs[len(runs) - bool(runs and runs[-1][0] is run[0]) :] = [run]
            link = ""
        elif token.word in (",", "and", "vs", ".", "versus", "or"):
            link += token.word
        elif token.word not in ("in", "its", "a", "per share"):
            run, link = [], ""
    return runs


def is_loose(term: Token) -> bool:
    return bool(_LOOSE.fullmatch(term.text))


def is_move_noun(token: Token) -> bool:
    return token.word in MOVES and bool(_MOVE_NOUN.fullmatch(token.word))


def _starts(tokens: Sequence[Token], index: int) -> bool:
    """Whether a clause, a comparison or a reason starts here."""
    word, following = tokens[index].word, tokens[index + 1 : index + 3]
    if word in ("and", "as") and index:  # "Revenue rose and net income fell"
        said = tokens[max(0, index - 6) : index]
        is_said = any(t.word in MOVES or t.word in COMPARATIVES or t.is_value for t in said)
        subject = next((token for token in following if token.word != "its"), None)
        is_listed = said[-1].company or said[-1].measure or said[-1].segment
        return bool(is_said and not is_listed and subject and (subject.measure or subject.company))
    is_reason = word in CAUSE and (word != "led" or [t.word for t in following[:1]] == ["by"])
    return is_reason or word in CLAUSES | AGAINST or _outdoes(tokens, index)


def _outdoes(tokens: Sequence[Token], index: int) -> bool:
    """Whether a verb compares two figures: "exceeded Ford's", but not "exceeded expectations"."""
    if tokens[index].word not in OUTDOING:
        return False
    following = tokens[index + 1 : index + 7]
    other = next(
        (t for t in following if t.word not in ("of", "that", "the", "its", "those")), None
    )
    if other and other.quantity:  # "Below the $5M of 2023", but not "above the 5% threshold"
        return following[0].word == "the" and any(t.when or t.company for t in following)
    return bool(other and (other.company if tokens[index].word[:2] == "le" else not other.word))


def _joint(tokens: Sequence[Token], start: int, end: int) -> int:
    """Where to cut between two values. A date stays with its value, and a span stays whole."""
    for words in _JOINTS:
        for index in range(start, end):
            word, time = tokens[index].word, tokens[index + 1].when
            is_span = tokens[index - 1].when and word in ("and", "to", "\u2013")
            is_date = word == "on" or (word == "(" and tokens[index + 2].word == ")") if time else 0
            if word and word in words and not (time and (is_span or is_date)):
                return index
    words = [token.word for token in tokens[start:end]]
    return start + words.index("at") if "at" in words else end


def _start_of_gap(tokens: Sequence[Token]) -> int:
    """Where "by $5M" starts in "than Ford's by $5M". Otherwise 0."""
    if tokens[0].word != "than" and not _outdoes(tokens, 0):
        return 0
    for index, token in enumerate(tokens):
        if token.word in MOVES or token.word in (",", "and", "which"):
            break  # In "than Ford's, which fell by 2%", it is Ford's own change.
        following = (t for t in tokens[index + 1 :] if t.is_value or t.word not in _FILLERS)
        if token.word == "by" and next(following, token).is_value:
            return index
    return 0


def _end_of_aside(tokens: Sequence[Token], following: Sequence[Token]) -> int:
    """Where "($2 a share)" ends, or "than Ford" in "than Ford, at $5M". Otherwise 0."""
    words = [token.word for token in tokens]
    at = next((index for index, token in enumerate(tokens) if token.is_value), len(tokens))
    if words[0] == "(" and ")" in words[at:] and ")" not in words[:at]:
        return words.index(")") + 1
    if not (words[0] in AGAINST or _outdoes(tokens, 0)) or {"which", "whose"} & set(words):
        return 0
    stops = (",", ":", "(") if following and following[0].word in AGAINST else (",", ":")
    return next((index for index in range(1, at) if words[index] in stops), 0)


def _flow_of(term: Token, before: Sequence[Token]) -> str | None:
    """ "Depreciation on", if such words make a balance only what another metric arises from."""
    metric = METRICS.get(term.measure.metric) if term.measure else None
    words = [t for t in before if t.word not in ("net", "total", "its", "the", "our", "their")][-3:]
    if metric and metric.section == "balance" and words and words[-1].word in ("on", "of"):
        return next((f"{t.text} {words[-1].text}" for t in words if t.measure), None)
    return None


def _scope(tokens: Sequence[Token]) -> str | None:
    """ "From services" or "per day", if the tokens begin so."""
    skipped = ("the", "its", "our", "their", "an", "attributable", "total", "per share", *MOVES)
    words = [token for token in tokens[:7] if token.word not in skipped]
    while any(token.when for token in words[:2]):
        words = words[1:] if words[0].when else words[2:]  # "In 2024" narrows nothing.
    phrase = " ".join(token.text for token in words[:2])
    is_scope = len(words) > 1 and words[0].word in _SCOPING and words[1].is_unknown
    return phrase if is_scope or re.fullmatch("(a|per) (hour|day|week|month)", phrase) else None


def _is_start(tokens: Sequence[Token], index: int) -> bool:
    """Whether a time is where a change starts: "since 2021", "2021 to 2025", "up 2% on 2023"."""
    when = tokens[index].when
    assert when
    skipped = ("the", "that", "end", "of", "year-end", "fiscal", "ended", "in")
    earlier = (t for t in reversed(tokens[max(0, index - 6) : index]) if t.word not in skipped)
    previous = next((t.word for t in earlier if not (t.when and not t.when.anchored)), "")
    following = tokens[index + 1 : index + 3]
    if (
        following[1:]
        and following[0].word in ("to", "through", "-", "\u2013")
        and following[1].when
    ):
        return True
    if previous == "on" and (when.period or when.quarter):
        return any(token.is_value for token in tokens[:index])
    return previous in ("from", "since", "between") or (previous == "over" and when.anchored)


def _merged(times: Sequence[When]) -> When | None:
    """ "The quarter ended June 28, 2025" is one time. Of two periods the later named counts."""
    if not times:
        return None
    periods = [when for when in times if when.period]
    merged = periods[-1] if periods else next((w for w in times if w.anchored), times[0])
    for when in times:
        keeps_quarter = when.kind == "year" and merged.period and merged.period.kind != "year"
        if when is not merged and not when.anchored and not keeps_quarter:
            merged = when.within(merged)
    return merged
