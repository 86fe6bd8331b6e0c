"""What a sentence asserts, and what the figures make of it."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from finance_crew.evidence.measures import Measure
from finance_crew.finance.figures import Figure
from finance_crew.language.numbers import Quantity
from finance_crew.language.times import When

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
    """First is 1 and last is -1, among `rivals` or, if `in_time`, among the subject's own past."""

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
    #: Who else it may be about, where it names no company.
    former: Name | None = None
    #: Why it cannot be about a figure that is held.
    obstacle: str | None = None
    #: Why it may have been misread, so that a mismatch proves nothing.
    doubt: str | None = None

    @property
    def is_worded(self) -> bool:
        """Whether it has no number, typed or cited."""
        return not (self.quantity or self.subject.cited)

    def measuring(self, measure: Measure) -> "Claim":
        """The same claim about another measure, on both sides of its comparison."""
        base = self.base
        if base and base.company and (self.is_worded or base.measure == self.subject.measure):
            base = replace(base, measure=measure)
        return replace(self, subject=replace(self.subject, measure=measure), base=base)


@dataclass(frozen=True, slots=True)
class Verdict:
    """`figure` is the right one, where it is known."""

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
