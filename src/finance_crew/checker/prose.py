"""A whole text as statements with their claims. Headings and earlier sentences give the topic."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from finance_crew.checker.claims import Claim, Measure
from finance_crew.checker.comparisons import direction_of
from finance_crew.checker.reader import Topic, read
from finance_crew.checker.tokens import (
    COMPARATIVES,
    MOVES,
    NARROWING,
    OUTDOING,
    PLACES,
    Lexicon,
    Token,
    tokenize,
)
from finance_crew.evidence import CITATION
from finance_crew.text.numbers import SCALE, stated_units
from finance_crew.text.sentences import Piece, cells, pieces, unstyled
from finance_crew.text.times import When, is_comparison

#: A cell with more words than this is a comment, and labels nothing.
MAX_LABEL = 8
_UNITS = re.compile(r"\((?:[^()]*(?:illions?|thousands)[^()]*|[$€£A-Z ]{0,5}(?:[KMB]|[mb]n?)?)\)")
_SHORT_UNITS = re.compile(rf"(?i)[$€£] ?(?:{SCALE})\b")
_COUNTING = re.compile(r"(?i)#|no\.?|rank|ranking|cik|sic")
_COMPARING = MOVES | COMPARATIVES | OUTDOING
_CHANGE = frozenset("change growth increase decrease chg".split())


class Grid:
    """A table whose cells are claims. Each is read as a sentence of its labels and its value."""

    def __init__(self, text: str, caption: str, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._headings = [unstyled(cell) for cell in cells(text)]
        self._columns = [self._tokens(heading) for heading in self._headings]
        self._units = f"{self._headings[0]} {caption}"

    def header_claims(self, topic: Topic) -> list[Claim]:
        valued = (tokens for tokens in self._columns if any(t.is_value for t in tokens))
        return [claim for tokens in valued for claim in read(tokens, topic)[0]]

    def claims(self, row: str, topic: Topic) -> list[Claim]:
        texts = [unstyled(cell) for cell in cells(row)]
        while len(self._columns) < len(texts):
            self._headings.append("")
            self._columns.append([])
        row_tokens = [self._tokens(text) for text in texts]
        valued = [i for i, tokens in enumerate(row_tokens) if any(t.is_value for t in tokens)]
        dated = all(any(t.when for t in tokens) for tokens in row_tokens[1:])
        if not valued and (dated or texts[0].lower() in ("company", "ticker")):
            # A row of periods or of companies labels the columns below it.
            for column, tokens in zip(self._columns[1:], row_tokens[1:], strict=False):
                column += tokens
            return []
        valued = [index for index in valued if not _COUNTING.fullmatch(self._headings[index])]
        labels = [
            token
            for index, tokens in enumerate(row_tokens)
            if index not in valued and self._is_label(index, tokens, valued)
            for token in tokens
        ]
        # The corner may name what the whole table is about.
        topic = read([token for token in self._columns[0] if not token.is_value], topic)[1]
        claims: list[Claim] = []
        for index in valued:
            words = f"{self._headings[index]} {texts[0] * (index > 0)} {self._units}"
            found = self._cell(index, labels, row_tokens[index], topic, claims)
            claims += [_in_units(claim, self._headings[index], words) for claim in found]
        for index, tokens in enumerate(row_tokens[1:], start=1):
            if index not in valued and any(token.word in _COMPARING for token in tokens):
                claims += _remark(row_tokens[0], tokens, topic, claims)
        return claims

    def _tokens(self, text: str) -> list[Token]:
        return tokenize(_SHORT_UNITS.sub("", _UNITS.sub("", text)), self._lexicon, title=True)

    def _is_label(self, index: int, tokens: Sequence[Token], valued: Sequence[int]) -> bool:
        first = not valued or index < valued[0]
        named = any(token.when or token.company for token in tokens)
        return (first or named) and len(tokens) <= MAX_LABEL and not any(t.is_value for t in tokens)

    def _cell(
        self,
        index: int,
        labels: Sequence[Token],
        cell: Sequence[Token],
        topic: Topic,
        earlier: Sequence[Claim],
    ) -> list[Claim]:
        heading = [token for token in self._columns[index] if not token.is_value]
        if any(token.measure for token in cell) and len(cell) > 3:
            heading = []
        named = [*labels, *heading]
        is_change = any(t.word in _CHANGE or (t.when and is_comparison(t.text)) for t in heading)
        if is_change and earlier and not any(token.measure for token in heading):
            said = [[t.word for t in part if t.word in MOVES] for part in (cell, heading)]
            # "Increase/decrease" leaves the direction to the number's sign.
            falls = said[1] if all(MOVES[word] < 0 for word in said[1]) else []
            moved = next(iter(said[0] or falls), None)
            return [_as_change(token, moved, earlier) for token in cell if token.is_value]
        # Labels come in any order, and "Revenue | iPhone" narrows as "iPhone revenue" does.
        unknown = next((token.text for token in named if token.is_unknown), None)
        known = [token for token in named if token.word not in ("(", ")", "%", "vs", "versus")]
        claims = _read(known, cell, topic)
        return [replace(claim, qualifier=claim.qualifier or unknown) for claim in claims]


def _read(labels: Sequence[Token], cell: Sequence[Token], topic: Topic) -> list[Claim]:
    words = [*labels, Token(":", word=":"), *cell]
    return read([replace(token, start=n) for n, token in enumerate(words)], topic)[0]


def _remark(
    label: Sequence[Token], cell: Sequence[Token], topic: Topic, row: Sequence[Claim]
) -> list[Claim]:
    """A cell such as "down" or "higher than Ford" speaks of the row's latest period."""
    times = [claim.subject.when for claim in row if claim.subject.when.period]
    topic = replace(topic, when=max(times, key=str, default=topic.when))
    return _read([token for token in label if not token.is_value], cell, topic)


def _as_change(value: Token, moved: str | None, earlier: Sequence[Claim]) -> Claim:
    """A "Change" column is the change between the row's two latest periods."""
    levels = [claim for claim in earlier if not claim.is_change] or list(earlier)
    if value.percent:
        levels = [c for c in levels if c.subject.measure != Measure("revenue_share")] or levels
    levels = [claim for claim in levels if claim.subject.measure == levels[-1].subject.measure]
    dated = sorted((c for c in levels if c.subject.when.period), key=lambda c: str(c.subject.when))
    now = (dated or levels)[-1]
    base = replace(dated[-2].subject, cited=None) if len(dated) > 1 else None
    several = len(dated) > 2 or len({claim.subject.company for claim in levels}) > 1
    return replace(
        now,
        words=value.text,
        subject=replace(now.subject, cited=value.cited),
        quantity=value.quantity,
        is_change=True,
        direction=direction_of(moved, now) if moved else 0,
        base=base,
        sign=0,
        doubt="it is not clear which columns it compares" if several else now.doubt,
    )


def _in_units(claim: Claim, heading: str, words: str) -> Claim:
    """Apply "in millions", "USD" or "%" from the labels to a bare number."""
    quantity, measure = claim.quantity, claim.subject.measure
    if not quantity or quantity.kind not in ("plain", "money") or not measure:
        return claim
    if quantity.kind == "plain" and "%" in (words if measure.unit == "percent" else heading):
        return replace(claim, quantity=replace(quantity.times(Decimal("0.01")), kind="percent"))
    scale, currency = stated_units(words)
    if measure.unit in ("money", "shares", None) and quantity.scale == 1:
        quantity = replace(quantity.times(scale), scale=scale)
    if measure.unit in ("money", "per_share") and currency and not quantity.currency:
        quantity = replace(quantity, kind="money", currency=currency)
    return replace(claim, quantity=quantity)


#: How deep a bold title and a lead-in lie, below Markdown's six levels of heading.
_BOLD, _LEAD_IN = 7, 8
_NUMBERING = re.compile(r"^\d{1,2}[.)] ")
_WE = re.compile(r"(?i)\b(?:we|our|the company)\b")
_PRONOUN = re.compile(r"(?i)(?:in \w+ ?\w*,? )?(?:its|it (?!is|was)|the company)\b")


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, heading or table row, with what it claims."""

    piece: Piece
    text: str
    claims: Sequence[Claim]
    tokens: Sequence[Token] = ()
    #: The labels that it stands under, the nearest last.
    headings: Sequence[str] = ()

    def located(self, text: str) -> Iterator[tuple[int, int, Claim]]:
        """Where in the whole text each claim's citation or typed number stands."""
        position = self.piece.start
        for claim in self.claims:
            words = re.escape(claim.words).replace("\\ ", r"\s+")
            alone = re.compile(rf"(?<![\w{{])(?<!\d[.,]){words}(?![\w}}]|[.,]\d)")
            if not claim.is_worded and (found := alone.search(text, position, self.piece.end)):
                position = found.end()
                yield found.start(), found.end(), claim


def statements(text: str, lexicon: Lexicon, topic: Topic | None = None) -> Iterator[Statement]:
    """A text's sentences, headings and table rows, in order."""
    return _Walk(text, lexicon, topic or Topic()).statements()


class _Walk:
    """Reads a text from top to bottom, and keeps what its headings and sentences have named."""

    def __init__(self, text: str, lexicon: Lexicon, topic: Topic) -> None:
        self._text = text
        self._lexicon = lexicon
        self._topic = topic
        #: The topic that a heading set for its section, and a lead sentence for its list.
        self._section = self._lead = topic
        #: What the layout alone says, by the depth of the heading or the lead-in that says it.
        self._frames = {0: Topic()}
        self._headings: list[str] = []
        #: The first company named, who "we" are, and the last that is known.
        self._author = self._known = topic.company
        #: Set while the text is in a section on a segment or a region.
        self._part: str | None = None
        self._previous: Statement | None = None

    def statements(self) -> Iterator[Statement]:
        grid = None
        for piece in pieces(self._text):
            raw = self._text[piece.start : piece.end]
            text = unstyled(raw)
            if piece.role == "header":
                self._topic = replace(self._lead, company=self._topic.company)
                grid = Grid(raw, self._previous.text if self._previous else "", self._lexicon)
                yield Statement(piece, text, grid.header_claims(self._topic))
            elif piece.role == "row" and grid:
                claims = grid.claims(
                    raw, self._framed(piece, text) if CITATION.search(raw) else self._topic
                )
                yield Statement(piece, text, claims, (), self._headings[-3:])
            else:
                self._previous = self._sentence(piece, text)
                yield self._previous

    def _sentence(self, piece: Piece, text: str) -> Statement:
        tokens = tokenize(_NUMBERING.sub("", text), self._lexicon, title=piece.role == "heading")
        is_label = piece.role == "heading" or (
            len(tokens) < 8 and text[-1:] not in ".!?" and not any(t.is_value for t in tokens)
        )
        claims, topic = read(tokens, self._carried(piece, text))
        frame = self._framed(piece, text)
        if any(token.cited for token in tokens):
            # A citation names its own subject, so none is carried to it from another sentence.
            claims = read(tokens, frame)[0]
        statement = Statement(piece, text, claims, tokens, self._headings[-3:])
        is_bold = not claims and re.fullmatch(r"\*\*[^*]+\*\*", self._text[piece.start : piece.end])
        if is_label or is_bold or text.endswith((":", "?")):
            line = self._text[self._text.rfind("\n", 0, piece.start) + 1 : piece.start]
            depth = line.count("#") or (_BOLD if is_bold or piece.role == "heading" else _LEAD_IN)
            outer = {level: frame for level, frame in self._frames.items() if level < depth}
            frame = read(tokens, outer[max(outer)])[1]
            frame = replace(frame, company=None, doubt=None) if frame.doubt else frame
            self._frames = outer | {depth: frame}
            self._headings = [*self._headings[-2:], text]
        if is_label:
            topic = self._labelled(topic, tokens, text)
        if is_label or piece.role != "item":
            self._lead = topic
        if piece.role == "heading":
            self._section = topic
        self._topic = topic
        if topic.company and topic.company.id:
            self._author, self._known = self._author or topic.company, topic.company
        return statement

    def _carried(self, piece: Piece, text: str) -> Topic:
        """The part of the topic that still holds when this piece begins."""
        topic, previous, section = self._topic, self._previous, self._section
        is_new_block = not previous or previous.piece.block != piece.block
        if piece.role == "heading":
            topic = Topic(topic.company, when=section.when)
        elif is_new_block and piece.role == "item":
            when = self._lead.when if self._lead.when != When() else topic.when
            topic = replace(self._lead, company=topic.company, when=when)
        elif is_new_block and not (previous and previous.text[-1:] in ":?"):
            topic = replace(topic, measure=section.measure, qualifier=section.qualifier)
        if piece.role == "sentence" and not _PRONOUN.match(text):
            topic = replace(topic, segment=section.segment)
        if self._known and topic.company and not topic.company.id and not _PRONOUN.match(text):
            # An unknown name is as often a product or a segment as another company.
            topic = replace(
                topic, company=self._known, doubt=f"it may be about {topic.company.text}"
            )
        is_lost = not (topic.company and topic.company.id) or re.search(r"(?i)\b(we|our)\b", text)
        if self._author and is_lost and _WE.search(text):
            topic = replace(topic, company=self._author, doubt=None)
        return replace(topic, doubt=topic.doubt or self._part)

    def _framed(self, piece: Piece, text: str) -> Topic:
        """What the layout says of this piece, and who "its" is if only one company was named."""
        frame, previous = self._frames[max(self._frames)], self._previous
        if piece.role == "sentence" and not (previous and previous.text[-1:] in ":?"):
            self._frames.pop(_LEAD_IN, None)
            frame = self._frames[max(self._frames)]
            frame = Topic(frame.company, when=frame.when)
        elif piece.role == "heading":
            frame = Topic()
        if previous and previous.piece.block == piece.block and _PRONOUN.match(text):
            named = {token.company for token in previous.tokens if token.company}
            frame = replace(frame, company=named.pop()) if len(named) == 1 else frame
        return frame

    def _labelled(self, topic: Topic, tokens: Sequence[Token], label: str) -> Topic:
        """Under "Cloud" or "Walmart U.S.", revenue may not be the whole company's."""
        is_part = any(token.word in PLACES | NARROWING for token in tokens)
        is_odd = is_part or any(token.is_unknown for token in tokens)
        doubt = f'it stands under "{label}"' if is_odd else topic.doubt
        if is_part:
            self._part = doubt
        elif any(t.word == "consolidated" or (t.company and t.company.id) for t in tokens):
            self._part = None
        return replace(topic, doubt=doubt)
