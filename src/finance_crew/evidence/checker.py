"""The check between a model's draft and the reader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from finance_crew.evidence.ledger import CITATION, Ledger
from finance_crew.language.periods import find_periods
from finance_crew.language.words import blanked

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s+[A-Z])|$)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Fault:
    """`draft[start:end]` must not reach the reader. `reason` tells the writer why."""

    start: int
    end: int
    reason: str


def check_draft(draft: str, ledger: Ledger, question: str) -> list[Fault]:
    """Every claim in a draft that the ledger does not support, in order."""
    known = ledger.figures.keys() | ledger.passages.keys()
    faults = []
    for sentence in _SENTENCE.finditer(draft):
        text = sentence[0]
        prose = blanked(text, *CITATION.finditer(text), *find_periods(text))
        if invented := set(CITATION.findall(text)) - known:
            faults.append(Fault(*sentence.span(), f"{min(invented)} is not in the evidence"))
        elif re.search(r"\$\d|\d%|\d [mb]illion", prose) and "{P" not in text:
            faults.append(Fault(*sentence.span(), "cite the figure's id in place of a number"))
    return faults


def without(draft: str, faults: Sequence[Fault]) -> str:
    """The draft with its faulty claims cut out."""
    for fault in sorted(faults, key=lambda fault: fault.start, reverse=True):
        draft = draft[: fault.start] + draft[fault.end :].lstrip(" ")
    return draft.strip()
