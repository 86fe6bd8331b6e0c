"""What an earnings release says in words: its outlook, and management's reasons."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from finance_crew.tables.grid import read_amount
from finance_crew.tables.headings import statement_titled
from finance_crew.tables.layout import Line
from finance_crew.text.numbers import find_numbers
from finance_crew.text.sentences import find_sentences

MAX_HEADING = 70
#: The most quotations of one kind, and of an outlook.
MAX_QUOTED, MAX_OUTLOOK = 8, 16
_OUTLOOK = re.compile(r"(?i)\b(outlook|guidance)\b")
_EXPECTS = re.compile(
    r"(?i)\b(expects?|anticipates?|forecasts|(is|are) (now )?(expected|anticipated|projected))\b"
    r"|\b(rais|lower|reaffirm|reiterat|maintain|updat)\w+ .{0,40}\b(outlook|guidance)\b"
)
_BECAUSE = re.compile(
    r"(?i)\b((driven|led|impacted|offset|helped|hurt) (\w+ly )?by|due (\w+ly )?to|reflect(ing|ed|s)"
    r"|(as a|the) result of|attributable to (?!common|share|stock|non)|benefit+(ed|ing) from)"
)
_RESULT = re.compile(
    r"(?i)\b(revenues?|sales|income|earnings|profits?|margins?|expenses?|costs?|cash)\b"
)
_SPEAKS = re.compile(r"(?i)\b(said|commented|stated|added|noted|continued|concluded)\b")
_LEGAL = re.compile(
    r"(?i)forward.looking|safe harbor|risks and uncertainties|not a substitute"
    r"|useful (information )?to"
)
_FIGURES_IN_A_ROW = re.compile(r"(?: [$(-]*\d[\d,.]*[%)]?){4}")
_SPACED_TITLE = re.compile(r"((?:[A-Z&] ){4,})(.+)")
_BULLET = re.compile(r"^[\u2022\u25aa\u25cf\u25e6\u25a0\u00b7\u2013\uf0b7\s]+|^n (?=[A-Z$])")
_WHOLE_YEAR = re.compile(
    r"(?i)\b(full.year|for (fiscal|the (fiscal )?year)|year.to.date|(six|nine) months)\b"
)
_TITLE = re.compile(r"(?i)\b(reports|announces|exhibit)\b")


class Quotation(NamedTuple):
    text: str
    page: int
    #: The heading that it stands under.
    heading: str
    #: Whether it is the rows of a table.
    is_table: bool = False


class ReleaseText:
    """The paragraphs before a release's statements, without its legal notices."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._paragraphs = [p for p in _paragraphs(lines) if not _LEGAL.search(p.text + p.heading)]

    def outlook(self) -> list[Quotation]:
        """All that stands under a heading of outlook, and any other expectation with a number."""
        headed = [p for p in self._paragraphs if _OUTLOOK.search(p.heading)]
        others = (s for s in self._sentences() if not _OUTLOOK.search(s.heading))
        return [*headed, *filter(_is_expectation, others)][:MAX_OUTLOOK]

    def reasons(self) -> list[Quotation]:
        """The sentences that give a cause for a result, with the one that states the result."""
        found = []
        for before, sentence in pairwise([Quotation("", 0, ""), *self._on_the_quarter()]):
            is_ahead = _OUTLOOK.search(sentence.heading) or _is_expectation(sentence)
            if is_ahead or not _BECAUSE.search(sentence.text):
                continue
            joined = f"{before.text} {sentence.text}"
            if not _amounts(sentence) and any(joined in p.text for p in self._paragraphs):
                sentence = sentence._replace(text=joined)
            if _amounts(sentence) and _RESULT.search(sentence.text):
                found.append(sentence)
        return found[:MAX_QUOTED]

    def remarks(self) -> list[Quotation]:
        """What its officers are quoted as saying."""
        return [speech._replace(heading="") for speech in self._speeches()][:MAX_QUOTED]

    def on_parts(self, revenue: Decimal) -> list[Quotation]:
        """The sentences on how some revenue changed, other than the whole company's."""
        return [
            sentence
            for sentence in self._on_the_quarter()
            if re.search(
                r"(?i)\b(revenues?|sales) (was|were|increased|decreased)\b.*%", sentence.text
            )
            and (amounts := [n for n in find_numbers(sentence.text) if n.value.currency])
            and not any(n.value.admits(revenue) or n.value.value > revenue for n in amounts)
        ][:MAX_QUOTED]

    def _speeches(self) -> Iterator[Quotation]:
        """Paragraphs that name a speaker, and those in which the speech goes on."""
        is_open = is_speech = False
        for paragraph in (p for p in self._paragraphs if not p.is_table):
            text = paragraph.text
            has_speech = re.search(r'["\u201c][^"\u201d]{40}', text)
            goes_on = is_open or (is_speech and text.startswith(("\u201c", '"')))
            if is_speech := bool(goes_on or (has_speech and _SPEAKS.search(text))):
                yield paragraph
            opened, closed = text.rfind("\u201c"), text.rfind("\u201d")
            is_open = is_speech and (opened > closed or (is_open and closed < 0))

    def _sentences(self) -> Iterator[Quotation]:
        return (sentence for paragraph in self._paragraphs for sentence in _sentences(paragraph))

    def _on_the_quarter(self) -> Iterator[Quotation]:
        """The company's own sentences, less those that follow a turn to the whole year."""
        spoken = set(self._speeches())
        for paragraph in (paragraph for paragraph in self._paragraphs if paragraph not in spoken):
            is_yearly = _is_yearly(paragraph.heading, False)
            for sentence in _sentences(paragraph):
                is_yearly = _is_yearly(sentence.text, is_yearly)
                if not is_yearly:
                    yield sentence


def _is_yearly(text: str, was_yearly: bool) -> bool:
    return "quarter" not in text.lower() and (was_yearly or bool(_WHOLE_YEAR.search(text)))


def _sentences(paragraph: Quotation) -> Iterator[Quotation]:
    # Without its marks, a long quotation comes apart too.
    unquoted = "" if paragraph.is_table else re.sub('["\u201c\u201d]', " ", paragraph.text)
    for found in find_sentences(unquoted):
        if not _FIGURES_IN_A_ROW.search(found.value):
            yield paragraph._replace(text=paragraph.text[found.start : found.end])


def _is_expectation(sentence: Quotation) -> bool:
    return bool(_EXPECTS.search(sentence.text) and _amounts(sentence))


def _amounts(sentence: Quotation) -> bool:
    return bool(re.search(r"[$\u20ac\u00a3] ?\d|\d ?(%|percent\b)", sentence.text))


def _paragraphs(lines: Sequence[Line]) -> list[Quotation]:
    found: list[Quotation] = []
    heading, counts = "", Counter(line.text for line in lines)
    for line in lines:
        text = _BULLET.sub("", line.text)
        if statement_titled(text):
            break
        if not text or text.isdigit():
            continue
        cells = [phrase for phrase in line.phrases if _BULLET.sub("", phrase.text)]
        is_row = len(cells) > 1 and (len(text) < 200 or any(map(read_amount, cells)))
        last = found[-1] if found and found[-1].heading == heading else None
        if slide := _SPACED_TITLE.fullmatch(text):
            found.append(Quotation(slide[2], line.page, slide[1].replace(" ", "").title()))
        elif is_row and last and last.is_table:
            found[-1] = last._replace(text=f"{last.text} | {text}")
        elif last and text[0].islower() and last.text[-1].isalpha() and last.page < line.page:
            found[-1] = last._replace(text=f"{last.text} {text}")  # It runs over the page.
        elif not is_row and text == line.text and _is_heading(text):
            # One that is on every page, or over every segment, says nothing of what is under it.
            if counts[text] == 1 or _OUTLOOK.search(text + heading):
                heading = "" if _TITLE.search(text) else text.rstrip(":")
        else:
            found.append(Quotation(text, line.page, heading, is_row))
    return found


def _is_heading(text: str) -> bool:
    is_lead_in = text.endswith(":") and len(text.split()) > 5
    return len(text) <= MAX_HEADING and not (is_lead_in or re.search(r"[.;,]$|[$%]|^\(", text))
