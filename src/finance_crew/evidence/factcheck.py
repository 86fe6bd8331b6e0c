"""Anyone's text against the filings."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from finance_crew.errors import UsageError
from finance_crew.evidence.claims import Claim, Finding, Verdict
from finance_crew.evidence.filings import Filings
from finance_crew.evidence.judging.judge import judge
from finance_crew.evidence.reading.statements import statements
from finance_crew.market.market import Market

#: A number this many steps from zero, such as 15.2 or 391, seldom fits a figure by chance.
TELLING_STEPS = 100
MAX_BYTES = 1_000_000


@dataclass(frozen=True, slots=True)
class FactCheck:
    """What `check` answers, on the command line, in Python and over MCP."""

    findings: list[Finding]
    notes: list[str]

    @classmethod
    def of(cls, text: str, market: Market, name: str = "The text") -> "FactCheck":
        if len(text.encode(errors="replace")) > MAX_BYTES:
            raise UsageError(f"{name} is over {MAX_BYTES:,} bytes. Check it in parts.")
        text = text.removeprefix("\ufeff")
        if text.startswith("%PDF") or re.search(r"[\0\ud800-\udfff]", text):
            raise UsageError(
                f"{name} is not UTF-8 text. Save it as plain text or Markdown in UTF-8."
            )
        if not text.strip():
            raise UsageError(f"{name} is empty. Give a text with claims about companies.")
        return cls(check_text(text, market), market.notices())

    @property
    def is_contradicted(self) -> bool:
        return any(finding.verdict.outcome == "contradicted" for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        claims = [finding.to_json(f"E{n}") for n, finding in enumerate(self.findings, start=1)]
        return {"claims": claims, "notes": self.notes}


def check_text(text: str, market: Market) -> list[Finding]:
    """A verdict on every claim, in order."""
    filings = Filings(market)
    breaks = [match.end() for match in re.finditer(r"\r\n?|\n", text)]
    findings = []
    for statement in statements(text, filings.lexicon()):
        line = bisect_right(breaks, statement.piece.start) + 1
        for claim in statement.claims:
            if not (claim.is_worded and claim.forecast):
                verdict = _unless_by_chance(claim, judge(claim, filings))
                findings.append(Finding(statement.text, claim.words, line, verdict))
    return findings


def _unless_by_chance(claim: Claim, verdict: Verdict) -> Verdict:
    """Only an exact number can settle a doubt about what the words mean."""
    quantity = claim.quantity
    telling = (
        quantity and not quantity.hedge and abs(quantity.value) >= quantity.step * TELLING_STEPS
    )
    if verdict.outcome == "supported" and claim.doubt and not telling:
        return Verdict("unverifiable", f"{verdict.reason}; but {claim.doubt}", verdict.figure)
    return verdict
