"""Cutting statements out of Markdown so that what is left is still well formed."""

import re
from collections.abc import Sequence

from finance_crew.language.layout import RULE

_CUT = "\0"
_NOTHING_LEFT = re.compile(r"[\s>*_#]*(?:[-+•]|\d+[.)])?[\s*_\0]*")
_LISTED = re.compile(r"\s*(?:[-*+•] |\d+[.)] |\|)")


def excised(text: str, spans: Sequence[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        # Emphasis that opens in one sentence may close in the next.
        unpaired = "**" * (text.count("**", start, end) % 2)
        kept += [text[position:start].replace(_CUT, ""), _CUT, unpaired]
        position = max(position, end)
    lines = ("".join(kept) + text[position:].replace(_CUT, "")).splitlines()
    remaining = _without_orphans(_without_empty_tables([_mended(line) for line in lines]))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(remaining)).strip()


def _mended(line: str) -> str:
    """The line closed up around its cuts, or a lone cut if nothing is left of it."""
    if _CUT not in line:
        return line
    if _NOTHING_LEFT.fullmatch(line):
        return _CUT
    return re.sub(r" \*\*$", "**", re.sub(r"\0(\*\*)? *", r"\1", line).rstrip())


def _without_empty_tables(lines: Sequence[str]) -> list[str]:
    """A table that lost its header, or every row, goes whole."""
    kept = list(lines)
    for index, line in enumerate(lines):
        if index and "|" in line and RULE.fullmatch(line):
            end = index + 1
            while end < len(lines) and (lines[end] == _CUT or "|" in lines[end]):
                end += 1
            if lines[index - 1] == _CUT or set(lines[index + 1 : end]) == {_CUT}:
                kept[index - 1 : end] = _CUT * (end - index + 1)
    return kept


def _without_orphans(lines: Sequence[str]) -> list[str]:
    """Drop a heading or a lead-in whose whole content was cut."""
    kept: list[str] = []
    cut, following = False, ""
    for line in reversed(lines):
        if line == _CUT:
            cut = True
        elif not line.strip():
            kept.append(line)
        elif not (cut and _is_orphan(line, following)):
            kept.append(line)
            cut, following = False, line
    return kept[::-1]


def _is_orphan(line: str, following: str) -> bool:
    if depth := _depth(line):
        return not following or 0 < _depth(following) <= depth
    one_sentence = not re.search(r"[.!?] ", line)
    return line.rstrip("* ").endswith(":") and one_sentence and not _LISTED.match(following)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip("#"))
