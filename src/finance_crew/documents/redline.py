"""What changed between two years' versions of an item: topics, then sentences, then words.

A sentence that only moved is no change. Nor is one of punctuation or letter case, or a date that
rolled forward with the report.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, pairwise, product
from typing import Literal, NamedTuple, TypeVar

from finance_crew.documents.outline import Topic
from finance_crew.finance.dates import MONTH
from finance_crew.text.sentences import find_sentences

T = TypeVar("T")
Edit = Literal["kept", "inserted", "deleted"]
#: The share of their pairs of words that makes two topics one, or else of their headings' words.
SAME_TOPIC, SAME_HEADING = 0.3, 0.6
#: The share of their words that makes two sentences one, within a topic and across topics.
SAME_SENTENCE, MOVED_SENTENCE = 0.5, 0.7
#: Between two changes, so few kept words read better as part of one change.
MAX_ISLAND = 1
_YEAR = re.compile(r"(?<![\d$.,])(?:19|20)\d\d(?![\d%]|[.,]\d)")
_DAY = re.compile(rf"\b({MONTH}) \d\d?\b")


class Piece(NamedTuple):
    """Words in a row that were all kept, inserted or deleted."""

    text: str
    edit: Edit


class Revision(NamedTuple):
    """A sentence before and after, one of which may be empty, and the two as one redline."""

    before: str
    after: str
    pieces: tuple[Piece, ...]
    #: Which paragraph it is printed in, and whether that is a list's item.
    paragraph: tuple[int, bool] = (0, False)

    def words(self, *edits: Edit) -> int:
        return sum(len(piece.text.split()) for piece in self.pieces if piece.edit in edits)

    @property
    def size(self) -> int:
        return self.words("inserted", "deleted")


@dataclass(frozen=True)
class Change:
    """A topic that was added, removed or reworded. `body` has its unchanged sentences too."""

    kind: Literal["added", "removed", "reworded"]
    heading: Revision
    body: list[Revision]
    #: How many of an added or removed topic's words stand under another in the other report.
    moved: int = 0

    def words(self, *edits: Edit) -> int:
        return sum(sentence.words(*edits) for sentence in [self.heading, *self.body])

    @property
    def size(self) -> int:
        return self.words("inserted", "deleted")


@dataclass(eq=False)
class _Sentence:
    text: str
    paragraph: tuple[int, bool]
    #: The same sentence in the other report.
    other: "_Sentence | None" = field(default=None, repr=False)

    @cached_property
    def keys(self) -> list[str]:
        return _keys(self.text)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.keys)


def compare(old: Sequence[Topic], new: Sequence[Topic], years_apart: int) -> list[Change]:
    """The topics that differ, the one with the most words inserted and deleted first."""
    was, now = _sentences(old), _sentences(new)
    pairs = _pair_topics(old, new)
    for before, after in pairs.items():
        _link(was[before], now[after], SAME_SENTENCE)
    _link([s for own in was for s in own], [s for own in now for s in own], MOVED_SENTENCE)
    earlier = {after: before for before, after in pairs.items()}
    changes = []
    for number, topic in enumerate(new):
        before_number = earlier.get(number)
        if before_number is None:
            body = list(_merged([], now[number], years_apart))
            changes.append(Change("added", revise("", topic.heading), body, _moved(now[number])))
        else:
            heading = revise(old[before_number].heading, topic.heading, years_apart)
            body = list(_merged(was[before_number], now[number], years_apart))
            changes.append(Change("reworded", heading, body))
    for number, topic in enumerate(old):
        if number not in pairs:
            body = list(_merged(was[number], [], years_apart))
            changes.append(Change("removed", revise(topic.heading, ""), body, _moved(was[number])))
    return sorted((change for change in changes if change.size), key=lambda change: -change.size)


def revise(before: str, after: str, years_apart: int = 0) -> Revision:
    """A redline of two sentences. Words that count as unchanged are given as they now stand."""
    old, new = before.split(), after.split()
    matcher = SequenceMatcher(None, list(map(_key, old)), list(map(_key, new)), autojunk=False)
    spans: list[tuple[bool, list[str], list[str]]] = []
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        was, now = old[start:end], new[new_start:new_end]
        lead = old[max(0, start - 1) : start]  # It may be the month of a day.
        is_same = "".join(map(_key, was)) == "".join(map(_key, now))
        if not is_same and _YEAR.search(" ".join(was)):
            is_same = _undated([*lead, *was], years_apart) == _undated([*lead, *now], 0)
        if spans and spans[-1][0] == is_same:
            _, earlier_was, earlier_now = spans.pop()
            was, now = earlier_was + was, earlier_now + now
        elif not is_same and len(spans) > 1 and len(spans[-1][2]) <= MAX_ISLAND:
            island, change = spans.pop(), spans.pop()
            was, now = change[1] + island[1] + was, change[2] + island[2] + now
        spans.append((is_same, was, now))
    pieces: list[Piece] = []
    for is_same, was, now in spans:
        edits: dict[Edit, list[str]] = (
            {"kept": now} if is_same else {"deleted": was, "inserted": now}
        )
        pieces += [Piece(" ".join(words), edit) for edit, words in edits.items() if words]
    return Revision(before, after, tuple(pieces))


def _key(word: str) -> str:
    """A word without what is only spelling: its case, and punctuation that is not a number's."""
    return re.sub(r"[^\w%$.]|\.(?!\d)", "", word.lower())


def _keys(text: str) -> list[str]:
    return list(filter(None, map(_key, text.split())))


def _undated(words: Sequence[str], years_on: int) -> str:
    """Words as they would stand so many years on. A fiscal year's last day drifts by a few."""
    text = _YEAR.sub(lambda year: str(int(year[0]) + years_on), " ".join(words))
    return _DAY.sub(r"\1", " ".join(_keys(text)))


def _sentences(topics: Sequence[Topic]) -> list[list[_Sentence]]:
    return [
        [
            _Sentence(sentence.value, (place, line.kind == "item"))
            for place, line in enumerate(topic.body)
            for sentence in find_sentences(line.text)
        ]
        for topic in topics
    ]


def _overlap(one: frozenset[T], other: frozenset[T]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _best_pairs(
    old: Sequence[T], new: Sequence[T], likeness: Callable[[T, T], float], least: float
) -> Iterator[tuple[T, T]]:
    """Pairs that are alike enough, the most alike first, with nothing in two of them."""
    scored = ((likeness(a, b), a, b) for a, b in product(old, new))
    taken: tuple[set[T], set[T]] = set(), set()
    for _, a, b in sorted((s for s in scored if s[0] >= least), key=lambda s: -s[0]):
        if a not in taken[0] and b not in taken[1]:
            taken[0].add(a)
            taken[1].add(b)
            yield a, b


def _pair_topics(old: Sequence[Topic], new: Sequence[Topic]) -> dict[int, int]:
    """The place in the new report of each old topic that is still there."""

    def wording(topic: Topic) -> tuple[frozenset[tuple[str, str]], frozenset[tuple[str, str]]]:
        heading, body = _keys(topic.heading), _keys(" ".join(line.text for line in topic.body))
        return frozenset(pairwise(["", *heading])), frozenset(pairwise(heading + body))

    was, now = list(map(wording, old)), list(map(wording, new))

    def likeness(before: int, after: int) -> float:
        heading, whole = map(_overlap, was[before], now[after])
        return heading + whole if heading >= SAME_HEADING or whole >= SAME_TOPIC else 0

    return dict(_best_pairs(range(len(old)), range(len(new)), likeness, SAME_TOPIC))


def _link(old: Sequence[_Sentence], new: Sequence[_Sentence], least: float) -> None:
    """Link the sentences that are one another's versions, of those not yet linked."""

    def likeness(one: _Sentence, other: _Sentence) -> float:
        if _overlap(one.vocabulary, other.vocabulary) < least - 0.1:
            return 0
        return SequenceMatcher(None, one.keys, other.keys, autojunk=False).ratio()

    free = ([sentence for sentence in own if not sentence.other] for own in (old, new))
    for before, after in _best_pairs(next(free), next(free), likeness, least):
        before.other, after.other = after, before


def _merged(
    old: Sequence[_Sentence], new: Sequence[_Sentence], years_apart: int
) -> Iterator[Revision]:
    """A topic's sentences in their new order, with each deleted one after the one it followed."""
    deleted: dict[_Sentence | None, list[_Sentence]] = {}
    anchor = None
    for sentence in old:
        if not sentence.other:
            deleted.setdefault(anchor, []).append(sentence)
        elif sentence.other in new:
            anchor = sentence.other
    for kept in [None, *new]:
        if kept:
            before = kept.other.text if kept.other else ""
            yield revise(before, kept.text, years_apart)._replace(paragraph=kept.paragraph)
        for (place, is_item), gone in groupby(deleted.get(kept, []), lambda s: s.paragraph):
            is_within = kept and kept.other and kept.other.paragraph[0] == place
            paragraph = kept.paragraph if kept and is_within else (-1 - place, is_item)
            yield from (revise(s.text, "")._replace(paragraph=paragraph) for s in gone)


def _moved(sentences: Sequence[_Sentence]) -> int:
    return sum(len(sentence.text.split()) for sentence in sentences if sentence.other)
