"""A fact-checked text as a report: each claim marked with its verdict, and tied to its figure."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from typing import get_args

from finance_crew.checker.claims import Outcome
from finance_crew.checker.factcheck import FactCheck
from finance_crew.evidence import Ledger
from finance_crew.reports.content import NO_MODEL, Cited, Content, Prose
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.report import escape_markup


@dataclass(frozen=True, slots=True)
class Marked(Cited):
    """A claim's number, or the end of its sentence, with its verdict."""

    verdict: str = "unchecked"
    reason: str = "it states no figure"

    def __str__(self) -> str:
        return " ".join(filter(None, [self.text, f"({self.verdict})", self.marks]))


def marked_content(checked: FactCheck, name: str, as_of: date | None, model: str | None) -> Content:
    """The text with its marks. The notes give the reason for each claim that is not supported."""
    text, sources = re.sub("[\ue000\ue001]", " ", checked.text), Sources()
    marks = [(s.end, s.end, Marked("", "")) for s in checked.unchecked]
    for finding in checked.findings:
        start, end, verdict = finding.start, finding.end, finding.verdict
        cited = sources.marks(verdict.figure) if verdict.figure else ""
        reason = f"{finding.words}: {verdict.reason}"
        marks.append(
            (start, end, Marked(text[start:end], cited, verdict.figure, verdict.outcome, reason))
        )
    marks.sort(key=lambda mark: mark[:2])
    markdown, position = "", 0
    for slot, (start, end, mark) in enumerate(marks):
        if start < position:  # Words that another claim has taken are not printed twice.
            marks[slot] = start, end, replace(mark, text="")
        gap = text[position:start]
        # A mark at the end of a table's row goes inside its last cell.
        closing = "|" * (start == end and gap.endswith("|"))
        markdown += gap.removesuffix(closing) + " " * (start == end) + Prose.slot(slot) + closing
        position = max(position, end)
    markdown = re.sub(r"(?m)^#{1,2} ", "### ", escape_markup(markdown + text[position:], Ledger()))
    counts = Counter(finding.verdict.outcome for finding in checked.findings)
    summary = [f"{counts[outcome]} {outcome}" for outcome in get_args(Outcome)]
    figures = dict.fromkeys(f.verdict.figure for f in checked.findings if f.verdict.figure)
    return Content(
        title=f"Fact check: {name}",
        banner=". ".join(filter(None, [", ".join(summary), checked.unchecked_note])),
        answer=Prose(markdown, tuple(mark for _, _, mark in marks)),
        tables=[],
        formulas={},
        notes=[
            f"Line {f.line}, {f.words}, is {f.verdict.outcome}: {f.verdict.reason}."
            for f in checked.findings
            if f.verdict.outcome != "supported"
        ]
        + checked.notes,
        sources=sources,
        missing=[],
        written=date.today(),
        as_of=as_of,
        writer=f"Finance Crew, with claims listed by {model}" if model else NO_MODEL,
        figures={f"E{n}": figure for n, figure in enumerate(figures, start=1)},
        names={},
        gaps=[],
    )
