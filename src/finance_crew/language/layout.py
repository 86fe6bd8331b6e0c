"""A text cut into the pieces that can stand or fall alone: sentences, headings and table rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Role = Literal["heading", "sentence", "item", "header", "row"]

_MARKER = re.compile(r"[ \t>]*(?:(?P<heading>#{1,6})[ \t]+|(?P<item>[-*+•]|\d{1,3}[.)])[ \t]+)?")
RULE = re.compile(r"[ \t|:]*[-=*_]{2,}[-=*_ \t|:]*|[ \t]*\|[-: \t|]*-[-: \t|]*")
_CITED = r"(?:\ ?\(?(?:\{\s*P\d+\s*\}|\[\^?\d{1,3}\])\)?)*"
_END = re.compile(rf"""[.!?]["\u201d\u2019')*_]*{_CITED}(?=\s+(?![a-z]+\b|\(?\{{\s*P|\[\^?\d)\S)""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:vs|approx|mr|mrs|ms|dr|st|no|jan|feb|aug|sept?|oct|nov|dec|[a-z]\.[a-z])"
    r"|(?-i:(?<![\w&/$'\u2019-])[A-Z]))$",
    re.IGNORECASE,
)
_BOLD_TITLE = re.compile(r"\*\*(?:\d{1,2}[.)] )?[^*\d{]+\*\*:?")
_LEGAL_FORM = re.compile(r"\b(?:Inc|Corp|Co|Ltd)$")
_QUOTE_MARK = re.compile('["\u201c\u201d]')


@dataclass(frozen=True, slots=True)
class Piece:
    """`text[start:end]`, without its bullet. Pieces of one paragraph or item share a `block`."""

    start: int
    end: int
    role: Role
    block: int


def pieces(text: str) -> Iterator[Piece]:
    for block, (start, end, role) in enumerate(_blocks(text)):
        spans = _sentences(text[start:end]) if role in ("sentence", "item") else [(0, end - start)]
        yield from (Piece(start + first, start + last, role, block) for first, last in spans)


def cells(row: str) -> list[str]:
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


def _sentences(text: str) -> list[tuple[int, int]]:
    marks = [match.start() for match in _QUOTE_MARK.finditer(text)]
    if re.fullmatch(r'(?s)["\u201c][^{]*["\u201d] ?\{\s*P\d+\s*\}\.?', text):
        return [(0, len(text))]  # One quotation, whatever marks it holds.
    spans, start, passed = [], 0, 0
    for end in _END.finditer(text):
        while passed < len(marks) and marks[passed] < end.end():
            passed += 1
        quoting = passed % 2 == 1 and passed < len(marks)
        before = text[max(0, end.start() - 8) : end.start()]
        ticker_next = _LEGAL_FORM.search(before) and text[end.end() : end.end() + 2] == " ("
        numbering = end.start() < 5 and re.fullmatch(r"\*\*\d+", before)
        if not (quoting or ticker_next or numbering or _ABBREVIATION.search(before)):
            spans.append((start, end.end()))
            start = end.end()
            while text[start].isspace():
                start += 1
    return [*spans, (start, len(text))]
