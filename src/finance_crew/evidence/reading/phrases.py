"""A sentence cut into phrases, each with at most one value and the words that go with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.vocabulary import CAUSE, COMPARATIVES, MOVES, OUTDOING

CLAUSES = frozenset("; while whereas but although though".split())
AGAINST = frozenset("than compared versus vs against relative".split())
#: Where to cut between two values, best first.
_JOINTS = [
    ("and", "with"),
    (",", "\u2014", "\u2013", "|", "\u2192", "\u00b7", "\u2022", "/"),
    ("to", "from", "on", "or", "("),
    MOVES,
]
_LISTING = (",", "and", "vs", ".", "versus", "or")
_SPANS = ("and", "to", "\u2013")
_FILLERS = ("", "a", "an", "the", "of", "its", "their", "just", "only", "negative", "record")


@dataclass(frozen=True)
class Phrase:
    tokens: Sequence[Token]

    @cached_property
    def at(self) -> int:
        """Where the value is, or else the end."""
        return next((i for i, t in enumerate(self.tokens) if t.is_value), len(self.tokens))

    @property
    def value(self) -> Token | None:
        return self.tokens[self.at] if self.at < len(self.tokens) else None

    @property
    def before(self) -> Sequence[Token]:
        return self.tokens[: self.at]

    @property
    def after(self) -> Sequence[Token]:
        return self.tokens[self.at + 1 :]

    @cached_property
    def lead(self) -> str:
        return next((t.word for t in self.tokens if t.word not in (",", "(", "and", "as")), "")

    @cached_property
    def is_against(self) -> bool:
        return self.tokens[0].word in AGAINST or _outdoes(self.tokens, 0)

    @cached_property
    def is_base(self) -> bool:
        """Whether it is what another phrase is compared with: "from $5M", "than Ford's"."""
        if self.is_against:
            return True
        nearest = next((t.word for t in reversed(self.before) if t.word not in _FILLERS), "")
        return bool(self.value) and nearest == "from"

    @property
    def is_aside(self) -> bool:
        return self.tokens[0].word == "(" and not self.is_base

    @property
    def is_tag(self) -> bool:
        """Whether its value is in brackets after a company: "Ford ($5M)"."""
        before = self.before
        return bool(self.value and before[1:] and before[-2].company and before[-1].word == "(")

    def has(self, *words: str) -> bool:
        return any(token.word in words for token in self.tokens)


def split(tokens: Sequence[Token]) -> list[Phrase]:
    cuts = {0, len(tokens)}
    for index, token in enumerate(tokens):
        starts = (_outdoes, _starts_reason, _starts_clause)
        if token.word in CLAUSES | AGAINST or any(test(tokens, index) for test in starts):
            cuts.add(index)
    for start, end in pairwise(sorted(cuts)):
        values = [index for index in range(start, end) if tokens[index].is_value]
        cuts.update(_joint(tokens, one + 1, other) for one, other in pairwise(values))
    for start, end in pairwise(sorted(cuts)):
        cuts.add(start + _end_of_aside(tokens[start:end], tokens[end : end + 1]))
        cuts.add(start + _end_of_brackets(tokens[start:end]))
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
        elif token.word in _LISTING:
            link += token.word
        elif token.word not in ("in", "its", "a", "per share"):
            run, link = [], ""
    return runs


def _outdoes(tokens: Sequence[Token], index: int) -> bool:
    """ "Exceeded Ford's" compares two figures, and "exceeded expectations" does not."""
    if tokens[index].word not in OUTDOING:
        return False
    skipped = ("of", "that", "the", "its", "those", *["to"] * tokens[index].word.endswith("ior"))
    following = tokens[index + 1 : index + 7]
    other = next((t for t in following[:4] if t.word not in skipped), None)
    if other and other.quantity:  # "Below the $5M of 2023", but not "above the 5% threshold"
        return following[0].word == "the" and any(t.when or t.company for t in following)
    if tokens[index].word in ("led", "leads"):
        return bool(other and other.company)
    return bool(other and not other.word and not other.span)


def _starts_reason(tokens: Sequence[Token], index: int) -> bool:
    following = tokens[index + 1].word if index + 1 < len(tokens) else ""
    word = tokens[index].word
    return index > 0 and word in CAUSE and (word != "led" or following == "by")


def _starts_clause(tokens: Sequence[Token], index: int) -> bool:
    """ "And" or "as" after a verb of movement: "revenue rose and net income fell"."""
    if tokens[index].word not in ("and", "as"):
        return False
    moved = any(
        t.word in MOVES or t.word in COMPARATIVES for t in tokens[max(0, index - 6) : index]
    )
    subject = next((t for t in tokens[index + 1 : index + 3] if t.word != "its"), None)
    listed = index > 0 and (tokens[index - 1].company or tokens[index - 1].measure)
    return bool(moved and not listed and subject and (subject.measure or subject.company))


def _joint(tokens: Sequence[Token], start: int, end: int) -> int:
    for words in _JOINTS:
        for index in range(start, end):
            between_times = tokens[index - 1].when and tokens[index + 1].when
            dates = tokens[index].word == "(" and _is_a_time(tokens[index + 1 : index + 3])
            following = tokens[index + 1].when  # "$5 on June 3" is one phrase.
            dates |= bool(tokens[index].word == "on" and following and following.days)
            spans = between_times and tokens[index].word in _SPANS
            if tokens[index].word in words and not (spans or dates):
                return index
    return end


def _is_a_time(bracketed: Sequence[Token]) -> bool:
    """In "$5M (2023) to $6M (2024)", each year is of the value before it."""
    return bool(bracketed[0].when) and bracketed[-1].word == ")"


def _end_of_brackets(tokens: Sequence[Token]) -> int:
    """In "$5M ($2 a share) in 2024", the year is not the bracket's alone."""
    closing = next((index for index, token in enumerate(tokens) if token.word == ")"), 0)
    valued = tokens[0].word == "(" and any(token.is_value for token in tokens[:closing])
    return closing + 1 if valued else 0


def _end_of_aside(tokens: Sequence[Token], following: Sequence[Token]) -> int:
    """In "than Ford, at $5M" and "than Ford ($5M vs $4M)", the $5M is not Ford's."""
    phrase = Phrase(tokens)
    if not phrase.is_against:
        return 0
    paired = bool(following) and following[0].word in AGAINST
    stops = (",", ":", "(") if paired else (",", ":")
    for index, token in enumerate(phrase.before[1:], start=1):
        if token.word in stops and not phrase.has("which", "whose"):
            return index
    return 0
