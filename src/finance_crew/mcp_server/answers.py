"""A tool's findings as JSON that stands on its own and fits a model's window."""

import json
from collections.abc import Iterable
from typing import Any

from finance_crew.evidence.factcheck import FactCheck
from finance_crew.evidence.ledger import Ledger, Note, Passage
from finance_crew.finance.figures import Figure, Gap, status_of
from finance_crew.market.directory import Company
from finance_crew.redaction import scrubbed
from finance_crew.tools.workspace import Finding

#: About 15,000 tokens.
MAX_CHARACTERS = 45_000
#: More figures than this cannot fit, so they get no id and push no others out of the ledger.
MAX_FIGURES = 300

Answer = dict[str, Any]


def of_findings(findings: Iterable[Finding], ledger: Ledger) -> Answer:
    found = list(dict.fromkeys(findings))
    companies = [item for item in found if isinstance(item, Company)]
    figures = [item for item in found if isinstance(item, Figure)]
    passages = [item for item in found if isinstance(item, Passage)]
    gaps = [item for item in found if isinstance(item, Gap)]
    notes = [Note(item, is_answer=True) if isinstance(item, str) else item for item in found]
    remarks = [note for note in notes if isinstance(note, Note)]
    answered = bool(figures or passages or any(note.is_answer for note in remarks))
    if not answered and not gaps:
        gaps = [Gap(None, None, None, "Nothing was found.")]
    for company in companies:
        ledger.add_company(company)  # The calculator looks up their earlier years.
    answer = {
        "status": status_of(answered, gaps),
        "companies": [{"company": c.id, "cik": c.cik, "name": c.name} for c in companies],
        "figures": [f.to_json(ledger.add_figure(f)) for f in figures[:MAX_FIGURES]],
        "passages": [passage.to_json(f"P{n}") for n, passage in enumerate(passages, start=1)],
        "gaps": [gap.to_json() for gap in gaps],
        "notes": [note.text for note in remarks],
    }
    return _fitted(answer, {"figures": len(figures)})


def of_check(checked: FactCheck, ledger: Ledger) -> Answer:
    claims = [
        finding.to_json(ledger.add_figure(figure) if (figure := finding.verdict.figure) else "")
        for finding in checked.findings[:MAX_FIGURES]
    ]
    answer = {"status": "complete", "claims": claims, "notes": checked.notes}
    return _fitted(answer, {"claims": len(checked.findings)})


def _fitted(answer: Answer, totals: dict[str, int]) -> Answer:
    """First the inputs of computed figures go, then the end of whichever list is longest."""
    answer = dict(scrubbed(answer))
    lists = {key: items for key, items in answer.items() if isinstance(items, list)}
    totals = {key: len(items) for key, items in lists.items()} | totals
    cuts = []
    if _size(answer) > MAX_CHARACTERS:
        figures = answer.get("figures") or [claim["figure"] for claim in answer.get("claims", ())]
        if [figure.pop("inputs") for figure in figures if figure and "inputs" in figure]:
            cuts.append("the inputs of computed figures")
    sizes = {key: _size(items) for key, items in lists.items()}
    while sum(sizes.values()) > MAX_CHARACTERS:
        longest = max(sizes, key=lambda key: sizes[key])
        sizes[longest] -= _size(lists[longest].pop()) + len(", ")
    for key, items in lists.items():
        if omitted := totals[key] - len(items):
            cuts.append(f"the last {omitted:,} of {totals[key]:,} {key}")
            answer["status"] = "failed" if answer["status"] == "failed" else "partial"
    if cuts:
        answer["notes"].append(f"Left out for size: {'; '.join(cuts)}. Ask for less at a time.")
    return answer


def _size(value: object) -> int:
    return len(json.dumps(value))
