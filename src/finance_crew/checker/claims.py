"""The checker's records: claims, their subjects, and the verdicts on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any, Literal

from finance_crew.errors import UsageError
from finance_crew.finance.catalogue import METRICS, label
from finance_crew.finance.figures import Figure
from finance_crew.finance.formula import Call, parse
from finance_crew.text.numbers import Quantity
from finance_crew.text.times import When
from finance_crew.text.words import stems

#: FMP's figures that are a catalogue metric under another name.
_ALIASES = {"eps_actual": "eps_diluted", "revenue_actual": "revenue"}
ESTIMATES = {"eps_estimate": "eps_diluted", "revenue_estimate": "revenue"}
#: A number with one of these words is not a reported one, whatever it measures.
_RESTATING = stems("adjusted non-GAAP organic constant currency neutral comparable pro forma")
MOVEMENTS = ("growth", "change", "cagr")


@dataclass(frozen=True, slots=True)
class Measure:
    """A metric, or its growth, change, CAGR, mean or sum over `span` periods."""

    metric: str
    function: str | None = None
    span: int | None = None

    @property
    def formula(self) -> str:
        span = f", {self.span}" if self.span and self.span > 1 else ""
        return f"{self.function}({self.metric}{span})" if self.function else self.metric

    @property
    def unit(self) -> str | None:
        """Its unit as the catalogue names it, where that is known."""
        if self.function in ("growth", "cagr") or self.metric in ("margin", "revenue_share"):
            return "percent"
        return METRICS[self.metric].unit if self.metric in METRICS else None

    def __str__(self) -> str:
        span = f"{self.span}-year " if self.span and self.span > 1 else ""
        return " ".join(filter(None, (span + label(self.metric), self.function)))


@lru_cache(maxsize=4096)
def measure_of(metric: str) -> Measure:
    """The measure of a figure's `metric`."""
    if metric in ("day_change", "price_change"):
        return Measure("price", "growth")
    entry = METRICS.get(metric)
    text = entry.formula if entry and entry.section == "growth" and entry.formula else metric
    if re.match(r"(growth|change|cagr|mean|sum)\(", text) and (call := _call(text)):
        return Measure(_canonical(str(call.arguments[0])), call.function, call.periods)
    return Measure(_canonical(text))


def is_calculation(figure: Figure) -> bool:
    """Whether it is a formula that has no name in words, such as the calculator makes."""
    return not figure.metric.isidentifier() and label(figure.metric) == figure.metric


def _call(text: str) -> Call | None:
    try:
        node = parse(text)
    except UsageError:
        return None
    return node if isinstance(node, Call) and text.startswith(node.function) else None


def _canonical(formula: str) -> str:
    bare = _bare(formula)
    return _ALIASES.get(bare) or ESTIMATES.get(bare) or _by_formula().get(bare, bare)


def _bare(formula: str) -> str:
    return re.sub(r"positive\((\w+)\)", r"\1", formula).removesuffix(" * 100%")


@cache
def _by_formula() -> dict[str, str]:
    return {_bare(m.formula): m.name for m in METRICS.values() if m.formula and "/" in m.formula}


Outcome = Literal["supported", "contradicted", "unverifiable"]


@dataclass(frozen=True, slots=True)
class Name:
    """A company as a text names it. It has no `id` if the evidence does not know it."""

    id: str | None
    text: str = field(compare=False)


@dataclass(frozen=True, slots=True)
class Subject:
    """Which figure the words are about, and the id of the one that they cite."""

    company: Name | None = None
    measure: Measure | None = None
    segment: str | None = None
    when: When = field(default_factory=When)
    cited: str | None = None


@dataclass(frozen=True, slots=True)
class Rank:
    """A claimed rank, from 1 (first) or -1 (last), among `rivals` or the subject's own past."""

    place: int
    rivals: tuple[Name, ...] = ()
    in_time: bool = False


@dataclass(frozen=True, slots=True)
class Claim:
    """One number, movement, comparison or ranking. `words` are those that state it."""

    words: str
    subject: Subject
    quantity: Quantity | None = None
    #: Whether the number is how far the subject lies from `base`, and not its level.
    is_change: bool = False
    #: 1 if the subject is said to be above `base`, and -1 if below.
    direction: int = 0
    #: What it is compared with. Without one, the year before.
    base: Subject | None = None
    #: -1 for "a loss", 1 for "a profit".
    sign: int = 0
    rank: Rank | None = None
    forecast: bool = False
    #: Whether its words speak of a sum, a gap or a ratio of figures.
    relates: bool = False
    #: The words that named the metric.
    term: str = ""
    #: What else they may mean, as "EPS" may mean basic EPS.
    alternatives: tuple[Measure, ...] = ()
    #: All the words that say what is measured, understood or not.
    label: str = ""
    #: The `stems` of those among them that could tell one line of a filing from another.
    keywords: frozenset[str] = frozenset()
    #: Which fields of `subject` its own phrase names. The others come from nearby.
    named: frozenset[str] = frozenset()
    #: Whether it is what something is compared with, or follows such a comparison.
    is_compared: bool = False
    #: Words that make it another measure than the metric's own: "adjusted", "cloud revenue".
    qualifier: str | None = None
    #: Why it cannot be about a figure that is held.
    obstacle: str | None = None
    #: Why it may have been misread, so that a mismatch proves nothing.
    doubt: str | None = None

    @property
    def is_worded(self) -> bool:
        """Whether it has no number, typed or cited."""
        return not (self.quantity or self.subject.cited)

    @property
    def is_unnumbered(self) -> bool:
        """Whether its size is only a word, such as "twice", "a third" or "flat"."""
        is_ratio = self.quantity and self.quantity.kind in ("multiple", "percent")
        return bool(is_ratio) and not re.search(r"\d|per ?cent", self.words)

    @property
    def says_minus(self) -> bool:
        """Whether its words give the value a minus sign, as "fell" and "a loss of" do."""
        if self.is_change:
            return self.direction < 0
        is_amount = self.subject.measure and self.subject.measure.unit != "percent"
        return self.sign < 0 or bool(is_amount and "loss" in self.term.lower())

    @property
    def is_share(self) -> bool:
        """Whether its words speak of a part of revenue."""
        return bool(
            re.search(r"(?i)margin|(percent\w*|%|share) of|\bof\b.*(revenue|sales)", self.label)
        )

    def is_telling(self, steps: int) -> bool:
        """Whether its number is exact to one part in so many, and so seldom fits by chance."""
        number = self.quantity
        is_bound = number and (number.hedge in ("above", "below") or number.upto)
        return bool(number and not is_bound and abs(number.value) >= number.step * steps)

    def is_described_by(
        self,
        labels: Sequence[set[str]],
        parts: Sequence[set[str]],
        context: set[str],
        *,
        in_full: bool = False,
    ) -> bool:
        """Whether a fact with one of these labels, as `stems`, can be what it speaks of.

        The fact must have any word that narrows the metric. The rounder the number is, the more of
        the claim's keywords it must have. `context` has the stems of the whole sentence.
        """
        known, term = set[str]().union(*labels, *parts), stems(self.term)
        narrowing = stems(self.qualifier or "") - term
        is_narrower = narrowing and not narrowing & known and (term or narrowing & _RESTATING)
        if is_narrower or not self.quantity or self.quantity.upto:
            return False
        if in_full:
            return any(term <= label <= context for label in labels)
        own, shared = self.keywords, self.keywords & known
        if own and own <= known | ({"margin", "gross", "revenu"} if self.is_share else set()):
            is_named = any(2 * len(label & context) >= min(len(label), 6) for label in labels)
            if shared and is_named:
                return self.quantity.hedge not in ("above", "below")
        is_half = len(shared) > 1 and 2 * len(shared) >= len(own)
        if self.quantity.kind in ("percent", "points"):
            return is_half and self.is_telling(100)
        if self.is_telling(100):
            return is_half or (bool(context & known) and 2 * len(term & known) >= len(term))
        return is_half or (
            self.is_telling(20) and len(context & known) > 1 and not own - known & term
        )

    def unsigned_for(self, figure: Figure) -> "Claim":
        """The claim without a sign that its words give, where a tag's own sign is a convention."""
        is_profit = re.search("IncomeLoss|ProfitLoss|Earnings", figure.source.tag or "")
        if self.is_change or not self.quantity or self.quantity.signed or is_profit:
            return self
        size = abs(self.quantity.value).copy_sign(figure.value)
        return replace(self, sign=0, quantity=replace(self.quantity, value=size))

    def measuring(self, measure: Measure) -> "Claim":
        """The same claim about another measure, on both sides of its comparison."""
        base = self.base
        if base and base != Subject() and (self.is_worded or base.measure == self.subject.measure):
            base = replace(base, measure=measure)
        return replace(self, subject=replace(self.subject, measure=measure), base=base)


@dataclass(frozen=True, slots=True)
class ListedClaim:
    """A claim as a model lists it. `span` and `value` are copied from the text."""

    span: str
    company: str = ""
    metric: str = ""
    period: str = ""
    value: str = ""
    kind: Literal["level", "increase", "decrease", "forecast"] = "level"

    def find_in(self, text: str) -> tuple[int, int] | None:
        """Where its number stands within its words, or its words if it has no number."""
        pattern = r"[\s*_]+".join(map(re.escape, self.span.split()))
        if not (words := pattern and re.search(pattern, text)) or not self.value:
            return words.span() if words else None
        # The number must be whole: "$5" does not stand in "$5.4" or in "$5 billion".
        whole = re.compile(rf"(?<![\w.,$-]){re.escape(self.value)}(?![\w%]|[.,]\d| \w+illion)")
        number = whole.search(text, words.start())
        return number.span() if number and number.end() <= words.end() else None

    @property
    def sentence(self) -> str:
        """The claim in the one plain form that the reader cannot mistake."""
        verb = {"level": "was", "increase": "rose by", "decrease": "fell by"}.get(
            self.kind, "will be"
        )
        return f"{self.company}'s {self.metric} {verb} {self.value} in {self.period or 'all'}."


@dataclass(frozen=True, slots=True)
class Verdict:
    """The outcome of checking a claim. `figure` is the right one, where it is known."""

    outcome: Outcome
    reason: str
    figure: Figure | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    """A verdict on the claim that `words` make in the sentence `text`."""

    text: str
    words: str
    line: int
    verdict: Verdict
    #: Where the words stand in the whole text. Without a number, both are the sentence's end.
    start: int = 0
    end: int = 0
    claim: Claim | None = None

    def to_json(self, id: str) -> dict[str, Any]:
        figure = self.verdict.figure
        return {
            "text": self.text,
            "stated": self.words,
            "line": self.line,
            "verdict": self.verdict.outcome,
            "reason": self.verdict.reason,
            "figure": figure and figure.to_json(id),
        }
