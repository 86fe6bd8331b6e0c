"""Cutting text into passages that are short enough to quote, and make sense when quoted."""

import re
import textwrap
from collections.abc import Iterable, Iterator

#: The ledger cuts a longer passage short.
MAX_PASSAGE = 400
#: A longer line is prose, and not a heading or the head of a table.
SHORT_LINE = 100

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\bInc\.)(?<!\bCo\.)(?<!\bCorp\.)(?<!\bNo\.)(?<!\bMr\.)"
    r"(?<!\bvs\.) (?=[A-Z\u201c\u2022])"
)
_HEADING = re.compile(r"#+ .*\w.*|[a-z]?[A-Z][^\W\d]*(,? ([A-Z][^\W\d]*|and|of|by|the|&)){0,6}")
_YEAR = re.compile(r"\b20\d\d\b")
_ROW = re.compile(r"[\d\u2014][)%]* [$(]* ?[\d.,\u2014]+ ?[)%]*$")


def split_passages(text: str) -> list[str]:
    """Whole sentences and rows, each passage led by its heading or by its table's years."""
    passages: list[str] = []
    heading = years = ""
    # Whether the last passage can take more, and whether the last heading has no text yet.
    is_open = is_bare = False
    lines = [line for line in text.splitlines() if line.lower() != "table of contents"]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_short = len(line) <= SHORT_LINE
        if is_short and _HEADING.fullmatch(line) and (line[0] == "#" or _leads(following)):
            title = line.lstrip("# ")
            heading = f"{heading}: {title}" if is_bare and not title.startswith(heading) else title
            years, is_open, is_bare = "", False, True
            continue
        if is_short and len(_YEAR.findall(line)) > 1 and line[-1] != ".":
            years = line
        # A paragraph starts a passage, unless what is before it is too short to stand alone.
        if is_open and not is_short and passages[-1][-1] in ".!?%)":
            is_open = len(passages[-1]) <= SHORT_LINE
        elif is_open and not line:
            is_open = passages[-1].endswith(":")
        lead = years if years and years != line and _ROW.search(line) else heading
        for sentence in _sentences(line):
            if is_open and len(passages[-1]) + len(sentence) < MAX_PASSAGE:
                passages[-1] += f" {sentence}"
            else:
                led = f"{lead} ... {sentence}"
                is_led = not sentence.startswith(lead) and len(led) <= MAX_PASSAGE
                passages.append(led if is_led else sentence)
            is_open, is_bare = True, False
    return [*passages, heading[:MAX_PASSAGE]] if is_bare else passages


def packed(lines: Iterable[str], limit: int) -> Iterator[str]:
    """Lines joined into texts of at most `limit` characters."""
    text = ""
    for line in lines:
        for part in [line] if len(line) <= limit else _sentences(line):
            if text and len(text) + len(part) >= limit:
                yield text.strip()
                text = ""
            text += f"{part}\n"
    yield text.strip()


def _leads(following: str) -> bool:
    """Whether a line can follow a heading. A list of names is no run of headings."""
    return len(following) > SHORT_LINE / 2 and not _ROW.search(_YEAR.sub("", following))


def _sentences(line: str) -> Iterator[str]:
    for sentence in filter(None, _SENTENCE_END.split(line)):
        is_long = len(sentence) > MAX_PASSAGE
        yield from textwrap.wrap(sentence, MAX_PASSAGE) if is_long else [sentence]
