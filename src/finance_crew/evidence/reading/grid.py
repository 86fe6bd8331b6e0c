"""A table's cells as claims: each is read as a sentence made of its labels and its value."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from finance_crew.evidence.claims import Claim
from finance_crew.evidence.measures import Measure
from finance_crew.evidence.reading.reader import read
from finance_crew.evidence.reading.tokens import Lexicon, Token, tokenize
from finance_crew.evidence.reading.topic import Topic
from finance_crew.evidence.reading.vocabulary import COMPARATIVES, MOVES, OUTDOING
from finance_crew.evidence.reading.wordings import direction_of
from finance_crew.language.layout import cells, unstyled
from finance_crew.language.numbers import stated_units
from finance_crew.language.times import is_comparison

#: A cell with more words than this is a comment, and labels nothing.
MAX_LABEL = 8
_UNITS = re.compile(r"\((?:[^()]*(?:illions?|thousands)[^()]*|[$€£A-Z ]{0,5}(?:[KMB]|[mb]n?)?)\)")
_SHORT_UNITS = re.compile(r"(?i)[$€£] ?(?:[kmb]|mm|bn)\b")
_COUNTING = re.compile(r"(?i)#|no\.?|rank|ranking|cik|sic")
_COMPARING = MOVES | COMPARATIVES | OUTDOING
_CHANGE = frozenset("change growth increase decrease chg".split())


class Grid:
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
        strange = next((token for token in named if token.is_strange), None)
        known = [token for token in named if token.word not in ("(", ")", "%", "vs", "versus")]
        claims = _read(known, cell, topic)
        obstacle = f'no figure is held for "{strange.text}"' if strange else None
        return [replace(claim, obstacle=claim.obstacle or obstacle) for claim in claims]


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
