"""The verdicts of `check` as plain text."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import get_args

from finance_crew.evidence.claims import Finding, Outcome
from finance_crew.redaction import printable
from finance_crew.reports.footnotes import Sources


def render(findings: Sequence[Finding]) -> str:
    if not findings:
        return "No claim about a figure was found."
    sources = Sources()
    blocks = [
        "\n".join([f"{line}: {text}", *(_verdict(finding, sources) for finding in group)])
        for (line, text), group in groupby(findings, lambda finding: (finding.line, finding.text))
    ]
    if listed := sources.lines():
        blocks.append("\n  ".join(["Sources", *listed]))
    counts = Counter(finding.verdict.outcome for finding in findings)
    blocks.append(", ".join(f"{counts[outcome]} {outcome}" for outcome in get_args(Outcome)))
    return printable("\n\n".join(blocks))


def _verdict(finding: Finding, sources: Sources) -> str:
    verdict = finding.verdict
    outcome = verdict.outcome.upper() if verdict.outcome == "contradicted" else verdict.outcome
    marks = f" {sources.marks(verdict.figure)}" if verdict.figure else ""
    return f"  {outcome:12}  {finding.words}: {verdict.reason}{marks}"
