"""Cutting text into passages that are short enough to quote."""

import re
import textwrap
from collections.abc import Iterable, Iterator

#: As much of a passage as the ledger keeps.
MAX_PASSAGE = 400
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\bInc\.)(?<!\bCo\.)(?<!\bCorp\.)(?<!\bNo\.)(?<!\bMr\.)"
    r"(?<!\bvs\.) (?=[A-Z\u201c\u2022])"
)
_YEARS = re.compile(r"\b20\d\d\b")
_ROW = re.compile(r"\d[)%]* [$(]* ?[\d.,]+ ?[)%]*$")
_MAX_HEADS = 100


def split_passages(text: str) -> list[str]:
    """Whole sentences and rows. Rows that are cut off from their table's years get them back."""
    passages: list[str] = []
    heads = ""
    start_anew = True
    for line in text.splitlines():
        if len(line) <= _MAX_HEADS and len(_YEARS.findall(line)) > 1 and line[-1] != ".":
            heads = line
        elif len(line) > 2 * _MAX_HEADS:
            heads = ""
        # A paragraph starts a passage, unless all that is before it is its heading.
        if not line or (passages and len(line) > _MAX_HEADS and passages[-1][-1] in ".!?"):
            start_anew = start_anew or len(passages[-1]) > _MAX_HEADS
        for sentence in _sentences(line):
            if not start_anew and len(passages[-1]) + len(sentence) < MAX_PASSAGE:
                passages[-1] += f" {sentence}"
            elif heads and heads != line and _ROW.search(line) and len(line) < 2 * _MAX_HEADS:
                passages.append(f"{heads} ... {sentence}")
            else:
                passages.append(sentence)
            start_anew = False
    return passages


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


def _sentences(line: str) -> Iterator[str]:
    for sentence in filter(None, _SENTENCE_END.split(line)):
        yield from (
            textwrap.wrap(sentence, MAX_PASSAGE) if len(sentence) > MAX_PASSAGE else [sentence]
        )
