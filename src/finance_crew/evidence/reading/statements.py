"""A whole text as statements with their claims. Headings and earlier sentences give the topic."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from finance_crew.evidence.claims import Claim, Name
from finance_crew.evidence.reading.grid import Grid
from finance_crew.evidence.reading.reader import read
from finance_crew.evidence.reading.tokens import Lexicon, Token, tokenize
from finance_crew.evidence.reading.topic import Topic
from finance_crew.evidence.reading.vocabulary import NARROWING, PLACES
from finance_crew.language.layout import Piece, pieces, unstyled
from finance_crew.language.times import When

_REFERRING = ("it", "its", "this", "that", "they", "their")
_NUMBERING = re.compile(r"^\d{1,2}[.)] ")
_WE = re.compile(r"(?i)\b(?:we|our)\b")
_RIVAL = re.compile(r"(?i)(?:its )?(?:rival|competitor|peer)\b")
_THE_COMPANY = re.compile(
    r"(?i)\bthe (?:[\w-]+ )?(?:company|firm|group|retailer|maker|giant|carrier|bank)\b"
)


@dataclass(frozen=True, slots=True)
class Statement:
    piece: Piece
    text: str
    claims: Sequence[Claim]
    companies: Sequence[Name]


def statements(text: str, lexicon: Lexicon, topic: Topic | None = None) -> Iterator[Statement]:
    return _Walk(text, lexicon, topic or Topic()).statements()


class _Walk:
    def __init__(self, text: str, lexicon: Lexicon, topic: Topic) -> None:
        self._text = text
        self._lexicon = lexicon
        self._topic = topic
        #: The topic that a heading set for its section, and a lead sentence for its list.
        self._section = self._lead = topic
        #: The first company named, who "we" are, and the last, who "the company" is.
        self._author = self._known = topic.company
        #: Set while the text is in a section on a segment or a region.
        self._part: str | None = None
        self._grid: Grid | None = None
        self._previous: Statement | None = None

    def statements(self) -> Iterator[Statement]:
        for piece in pieces(self._text):
            text = unstyled(self._text[piece.start : piece.end])
            if piece.role == "header":
                caption = self._previous.text if self._previous else ""
                self._topic = replace(self._lead, company=self._topic.company)
                self._grid = Grid(text=self._raw(piece), caption=caption, lexicon=self._lexicon)
                yield Statement(piece, text, self._grid.header_claims(self._topic), ())
            elif piece.role == "row" and self._grid:
                yield Statement(piece, text, self._grid.claims(self._raw(piece), self._topic), ())
            else:
                self._previous = self._prose(piece, text)
                yield self._previous

    def _raw(self, piece: Piece) -> str:
        return self._text[piece.start : piece.end]

    def _prose(self, piece: Piece, text: str) -> Statement:
        tokens = tokenize(_NUMBERING.sub("", text), self._lexicon, title=piece.role == "heading")
        is_label = piece.role == "heading" or (
            len(tokens) < 8 and text[-1:] not in ".!?" and not any(t.is_value for t in tokens)
        )
        claims, topic = read(tokens, self._opening(piece, text, tokens))
        if is_label:
            topic = self._labelled(topic, tokens)
        if is_label or piece.role != "item":
            self._lead = topic
        if piece.role == "heading":
            self._section = topic
        self._topic = topic
        if topic.company and topic.company.id and not _RIVAL.match(text):
            self._author, self._known = self._author or topic.company, topic.company
        return Statement(piece, text, claims, [t.company for t in tokens if t.company])

    def _opening(self, piece: Piece, text: str, tokens: Sequence[Token]) -> Topic:
        """The part of the topic that still holds when this piece begins."""
        topic, previous = self._topic, self._previous
        fresh = not previous or previous.piece.block != piece.block
        if piece.role == "heading":
            topic = Topic(topic.company, when=self._section.when, former=topic.former)
        elif fresh and piece.role == "item":
            when = self._lead.when if self._lead.when != When() else topic.when
            topic = replace(self._lead, company=topic.company, when=when)
        elif fresh and not (previous and previous.text[-1:] in ":?"):
            topic = replace(topic, measure=self._section.measure, narrowed=self._section.narrowed)
        refers = bool(tokens) and tokens[0].word in _REFERRING
        if not (refers or (fresh and piece.role == "item")):
            topic = replace(
                topic, segment=self._section.segment if piece.role != "heading" else None
            )
        if self._author and _WE.search(text):
            topic = replace(topic, company=self._author)
        elif self._known and _THE_COMPANY.search(text):
            topic = replace(topic, company=self._known)
        return replace(topic, doubt=topic.doubt or self._part)

    def _labelled(self, topic: Topic, tokens: Sequence[Token]) -> Topic:
        """Under "Cloud" or "Walmart U.S.", revenue may not be the whole company's."""
        odd = next((t for t in tokens if t.is_strange or t.word in PLACES | NARROWING), None)
        label = " ".join(token.text for token in tokens)
        doubt = f'it stands under "{label}"' if odd else topic.doubt
        if any(token.word in PLACES | NARROWING for token in tokens):
            self._part = doubt
        elif (
            any(token.company and token.company.id for token in tokens)
            or "consolidated" in label.lower()
        ):
            self._part = None
        return replace(topic, doubt=doubt)
