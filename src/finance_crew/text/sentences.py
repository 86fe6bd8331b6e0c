"""Splitting text into sentences, and Markdown or plain text into headings, items and table rows."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from finance_crew.finance.dates import MONTH
from finance_crew.text.words import Mention

Role = Literal["heading", "sentence", "item", "header", "row"]

_MARKER = re.compile(r"[ \t>]*(?:(?P<heading>#{1,6})[ \t]+|(?P<item>[-*+•]|\d{1,3}[.)])[ \t]+)?")
RULE = re.compile(r"[ \t|:]*[-=*_]{2,}[-=*_ \t|:]*|[ \t]*\|[-: \t|]*-[-: \t|]*")
_CITED = r"(?:\ ?\(?(?:\{\s*P\d+\s*\}|\[\^?\d{1,3}\])\)?)*"
_END = re.compile(rf"""[.!?]["\u201d\u2019')*_]*{_CITED}(?=\s+(?!\(?\{{\s*P|\[\^?\d)\S)""")
#: A full stop after one of these ends no sentence, and after the next, none before a number.
_TITLE = re.compile(r"(?i)\b(?:vs|approx|excl|incl|mr|mrs|ms|dr|st|e\.g|i\.e)$")
_BEFORE_A_NUMBER = re.compile(rf"(?i)\b(?:nos?|{MONTH})$")
#: These may end a sentence or not, as in "NIKE, Inc. Revenues rose". The next word settles it.
_ABBREVIATION = re.compile(
    r"(?:\b(?:Inc|Corp|Co|Ltd|INC|CORP|[A-Za-z]\.[A-Za-z])|(?<![\w&/$'\u2019-])[A-Z])$"
)
_OPENER = re.compile(
    r"(?:The|Th[ie]se?|That|They|Their|Its?|We|Our|I|In|As|For|But|However|What|Which|How|Why) "
)
_BOLD_TITLE = re.compile(r"\*\*(?:\d{1,2}[.)] )?[^*\d{]+\*\*:?")
_QUOTE_MARK = re.compile('["\u201c\u201d]')


@dataclass(frozen=True, slots=True)
class Piece:
    """`text[start:end]`, without its bullet. Pieces of one paragraph or item share a `block`."""

    start: int
    end: int
    role: Role
    block: int


def pieces(text: str) -> Iterator[Piece]:
    """A document's headings, table rows and sentences, in order."""
    for block, (start, end, role) in enumerate(_blocks(text)):
        if role not in ("sentence", "item"):
            yield Piece(start, end, role, block)
            continue
        for sentence in find_sentences(text[start:end]):
            yield Piece(start + sentence.start, start + sentence.end, role, block)


def find_sentences(text: str, *, typed: bool = False) -> list[Mention[str]]:
    """The sentences of a paragraph. A quotation stays whole.

    In a message that someone `typed`, a sentence may start in lower case, and ends with its line.
    """
    marks = [match.start() for match in _QUOTE_MARK.finditer(text)]
    ends = [match.end() for match in re.finditer("\n", text) if typed]
    is_one_quotation = re.fullmatch(r'(?s)["\u201c][^{]*["\u201d] ?\{\s*P\d+\s*\}\.?', text)
    for stop in () if is_one_quotation else _END.finditer(text):
        passed = bisect_left(marks, stop.end())
        is_quoted = passed % 2 == 1 and passed < len(marks)
        if not is_quoted and _ends_sentence(text, stop, typed):
            ends.append(stop.end())
    sentences = []
    for start, end in pairwise([0, *sorted(ends), len(text)]):
        if words := text[start:end].strip():
            first = text.index(words, start)
            sentences.append(Mention(first, first + len(words), words))
    return sentences


def cells(row: str) -> list[str]:
    """The cells of a table row, which bars or tabs divide."""
    inner = row.strip(" ").removeprefix("|").removesuffix("|")
    return [cell.strip() for cell in re.split(r"(?<!\\)\||\t", inner)]


def unstyled(text: str) -> str:
    """The words on one line, without emphasis, footnote marks or the targets of links."""
    text = re.sub(r"\[([^\[\]]{0,300})\]\([^()\s]*\)", r"\1", text)
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # A chatbot's answer may come from a terminal.
    text = re.sub(r"https?://\S+|\[\^?\d{1,3}\]|</?[a-z]{1,6} ?/?>|[\u200b\u00ad]", "", text)
    text = re.sub(r"(?<! )\*|\*(?! )|`|\b_+|(?<!_)_+\b|\\(?=\W)|\n[ \t]*>", "", text)
    return " ".join(re.sub(r"(?<=\d)[\u202f\u2009](?=\d{3})", ",", text).split())


def _blocks(text: str) -> list[tuple[int, int, Role]]:
    """Where each paragraph, item, heading and row lies.

    A Markdown parser would give no offsets within a line, and would miss what pasted text has:
    tables with tabs or no rule, "•" bullets, and one statement to a line.
    """
    blocks: list[tuple[int, int, Role]] = []
    lines = list(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text))
    last: Role | None = None
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        content = line[1].rstrip()
        if not content or RULE.fullmatch(content):
            last = last if content and last == "header" else None
            continue
        marker = _MARKER.match(content)
        assert marker
        start, end = line.start() + marker.end(), line.start() + len(content)
        role = _role(marker, following[1] if following else "", last)
        if (
            role == "sentence"
            and last in ("sentence", "item")
            and _runs_on(text, blocks[-1], start)
        ):
            blocks[-1] = (blocks[-1][0], end, last)
        elif start < end:
            blocks.append((line.start() if role in ("header", "row") else start, end, role))
            last = role
    return blocks


def _role(marker: re.Match[str], following: str, last: Role | None) -> Role:
    line = marker.string
    if marker["heading"] or marker["item"]:
        return "heading" if marker["heading"] else "item"
    if last in ("header", "row") and len(cells(line)) > 1:
        return "row"
    ruled = "|" in line and RULE.fullmatch(following.rstrip())
    if ruled or line.lstrip().startswith("|") or ("\t" in line.strip() and "\t" in following):
        return "header"
    return "heading" if _BOLD_TITLE.fullmatch(line.strip()) else "sentence"


def _runs_on(text: str, block: tuple[int, int, Role], start: int) -> bool:
    """Whether a line continues a wrapped one. "Revenue: $5M" on a line of its own does not."""
    previous = text[max(block[0], block[1] - 200) : block[1]].rpartition("\n")[2]
    if re.match(r"[A-Z*][^:.\n]{0,40}:", text[start : start + 42]) or previous.endswith(":"):
        return False
    return (
        text[start].islower() or len(previous) > 50 or bool(re.search(r"\b[a-z]{1,4}$", previous))
    )


def _ends_sentence(text: str, stop: re.Match[str], typed: bool) -> bool:
    before = text[max(0, stop.start() - 8) : stop.start()]
    after = text[stop.end() : stop.end() + 40].lstrip()
    if not typed and re.match(r"[a-z]+\b", after):
        return False
    if not stop[0].startswith("."):
        return True
    is_numbering = stop.start() < 5 and re.fullmatch(r"\*\*\d+", before)
    if is_numbering or _TITLE.search(before):
        return False
    if _BEFORE_A_NUMBER.search(before):
        return not after[:1].isdigit()
    return not _ABBREVIATION.search(before) or bool(_OPENER.match(after))
