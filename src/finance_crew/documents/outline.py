"""An annual report's items, and within them its business description and its risk factors.

Headings are known by their type, which differs from that of the text around them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from finance_crew.documents.structure import BUSINESS, ITEM, RISKS, section_named
from finance_crew.documents.typography import Font, Run, Typeset, main_font, read_typeset
from finance_crew.errors import NoData

#: A business description is quoted in whole paragraphs, up to about so many characters.
OPENING = 1800
#: An item with fewer characters is a line of the contents, or points elsewhere.
MIN_ITEM = 300
#: A longer line is a sentence, and not a title.
MAX_TITLE = 100
#: With fewer headings than this, what was found is not a list of risk factors.
MIN_RISKS = 3
#: Colours whose red, green and blue are each this close look the same.
SHADE = 64


class Emphasis(NamedTuple):
    """How some type differs from that of the text around it."""

    is_bold: bool = False
    is_italic: bool = False
    is_underlined: bool = False
    is_larger: bool = False
    is_coloured: bool = False

    @classmethod
    def of(cls, font: Font, body: Font) -> "Emphasis":
        return cls(
            font.is_bold and not body.is_bold,
            font.is_italic and not body.is_italic,
            font.is_underlined,
            font.size > body.size,
            max(abs(a - b) for a, b in zip(font.colour, body.colour, strict=True)) > SHADE,
        )


class Line(NamedTuple):
    """A paragraph of an item. A heading that runs into its paragraph is a line of its own."""

    text: str
    kind: Literal["text", "heading", "item", "row"] = "text"
    emphasis: Emphasis = Emphasis()


@dataclass(frozen=True, slots=True)
class Topic:
    """A heading with the text under it, such as one risk factor."""

    heading: str
    #: The heading of the group that it stands in, such as "Risks Related to Our Debt".
    category: str | None = None
    body: list[Line] = field(default_factory=list)


class Outline:
    """One annual report."""

    def __init__(self, document: bytes) -> None:
        self._paragraphs = read_typeset(document)

    def item(self, name: str) -> list[Line]:
        """The item with one of the names in `structure.SECTIONS`, without its own heading."""
        found = max(self._numbered(name), key=_length, default=[])
        if _length(found) < MIN_ITEM:
            found = max(self._unnumbered(name), key=_length, default=[])
        if _length(found) < MIN_ITEM:
            raise NoData(f'its main document has no "{name}" item with text of its own')
        body = main_font([run for paragraph in found for run in paragraph.runs])
        return [line for paragraph in found for line in _lines(paragraph, body)]

    def business(self) -> list[Line]:
        """The opening of the business description, up to its first table."""
        opening: list[Line] = []
        for line, following in pairwise([*self.item(BUSINESS), Line("")]):
            length = sum(len(each.text) for each in opening)
            is_led_into = line.kind == "item" or (opening and opening[-1].text.endswith(":"))
            is_over = length + len(line.text) / 2 > OPENING * (2 if is_led_into else 1)
            if length > OPENING / 3 and (is_over or following.kind == "row"):
                break
            if line.kind != "row" and (opening or line.kind != "heading"):
                opening.append(line)
        while opening and (opening[-1].kind == "heading" or opening[-1].text.endswith(":")):
            opening.pop()
        if not opening:
            raise NoData("its business description has no text that could be quoted")
        return opening

    def topics(self, name: str) -> list[Topic]:
        """An item, cut at its headings. Tables are left out."""
        lines = [line for line in self.item(name) if line.kind != "row"]
        if name == RISKS:
            return _risk_factors(lines)
        topics = [Topic(name)]
        for line in lines:
            if line.kind == "heading":
                topics.append(Topic(line.text))
            else:
                topics[-1].body.append(line)
        return [topic for topic in topics if topic.body]

    def _numbered(self, name: str) -> Iterator[list[Typeset]]:
        """What follows each `Item 1A. Risk Factors`, up to the heading of another item."""
        starts: list[tuple[int, str, str | None]] = []
        for number, paragraph in enumerate(self._paragraphs):
            if (item := ITEM.fullmatch(paragraph.text)) and not _is_reference(item[2]):
                title = item[2] or "".join(
                    p.text for p in self._paragraphs[number + 1 : number + 2]
                )
                starts.append((number + (not item[2]), item[1].upper(), section_named(title)))
        for index, (start, own, named) in enumerate(starts):
            if named == name:
                ends = (end for end, other, _ in starts[index:] if other != own)
                found = self._paragraphs[start + 1 : next(ends, None)]
                yield [p for p in found if not ITEM.fullmatch(p.text) and not _is_part(p)]

    def _unnumbered(self, name: str) -> Iterator[list[Typeset]]:
        """What follows each title without a number, up to the next that is set as it is."""
        for number, title in enumerate(self._paragraphs):
            words = re.sub(r"^[A-D]\. ", "", title.text)
            if len(words.split()) <= 4 and section_named(words) == name:
                look, rest = _look(title), self._paragraphs[number + 1 :]
                yield rest[: next((n for n, p in enumerate(rest) if _look(p) == look), 0)]


def _look(paragraph: Typeset) -> tuple[Font, bool, bool]:
    text = paragraph.text
    return main_font(paragraph.runs), text.isupper(), len(text) < MAX_TITLE


def _is_reference(title: str | None) -> bool:
    """Whether what follows an item's number is a sentence that refers to the item."""
    return bool(title and title.endswith(".") and len(title.split()) > 16)


def _is_part(paragraph: Typeset) -> bool:
    return bool(re.fullmatch(r"(?i)part [iv]+\W*", paragraph.text))


def _length(paragraphs: Sequence[Typeset]) -> int:
    return sum(len(run.text) for paragraph in paragraphs for run in paragraph.runs)


def _lines(paragraph: Typeset, body: Font) -> list[Line]:
    """A paragraph as a heading, as text, or as a heading and the text that it runs into."""
    if paragraph.item:
        return [Line(paragraph.item, "item")]
    if paragraph.is_row and not paragraph.text.endswith("."):  # A sentence may have a number.
        return [Line(paragraph.text, "row")]
    lead = tuple(takewhile(lambda run: any(Emphasis.of(run.font, body)), paragraph.runs))
    title, rest = _text(lead), _text(paragraph.runs[len(lead) :])
    emphasis = Emphasis.of(main_font(paragraph.runs), body)
    # One word of a heading may be in other type, as a name in italics is set upright.
    if (
        any(emphasis) and len(rest) < len(title) / 2 and not re.search(r"[.:]$", title)
    ) or not rest:
        return [Line(paragraph.text, "heading", emphasis)]
    if re.search(r"[.:\u2013\u2014]$", title):
        return [Line(title, "heading", Emphasis.of(main_font(lead), body)), Line(rest)]
    return [Line(paragraph.text, "row" if paragraph.is_row else "text")]


def _text(runs: tuple[Run, ...]) -> str:
    return Typeset(runs, 0).text


def _risk_factors(lines: Sequence[Line]) -> list[Topic]:
    """A heading in a type that stands directly over a risk factor's starts a group of them."""
    starts = _risk_headings(lines)
    if len(starts) < MIN_RISKS:
        raise NoData("its risk factors have no headings that their type sets apart")
    above = (lines[n - 1] for n in starts if n and n - 1 not in starts)
    group_types = {line.emphasis for line in above if line.kind == "heading"}
    risks: list[Topic] = []
    category, is_open = None, False
    for number, line in enumerate(lines):
        if number in starts:
            risks.append(Topic(line.text, category))
            is_open = True
        elif line.kind == "heading" and line.emphasis in group_types:
            category, is_open = line.text, False
        elif line.emphasis.is_larger > lines[min(starts)].emphasis.is_larger:
            is_open = False
        elif is_open:
            risks[-1].body.append(line)
    return risks


def _risk_headings(lines: Sequence[Line]) -> set[int]:
    """The places of the headings that are in the type which has the most letters."""
    letters: Counter[Emphasis] = Counter()
    for line in lines:
        letters[line.emphasis] += len(line.text) * (line.kind == "heading")
    usual = max(letters, key=letters.__getitem__, default=None)
    alike = {n for n, line in enumerate(lines) if line.kind == "heading" and line.emphasis == usual}
    unstopped = {n for n in alike if not re.search(r"[.?]\W?$", lines[n].text)}
    titles = {n for n in unstopped if n + 1 in alike}
    if len(unstopped) < len(alike) / 2:
        # Among sentences, one may lack its full stop. A title ends in a colon or a capital's word.
        titles |= {n for n in unstopped if not re.search(r"\b[a-z]+$", lines[n].text)}
    return alike - titles
