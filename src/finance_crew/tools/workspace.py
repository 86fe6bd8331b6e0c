"""What one task's tools share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from finance_crew.errors import Unavailable
from finance_crew.evidence.ledger import Ledger, Note, Passage
from finance_crew.finance.figures import Figure, Gap
from finance_crew.market.directory import Company
from finance_crew.market.market import Market
from finance_crew.reports.dialogue import say
from finance_crew.reports.digest import digest
from finance_crew.runs.recorder import Recorder
from finance_crew.settings import Settings

#: About 800 tokens, so that several answers and every tool's schema fit a window of 8,000.
MAX_ANSWER = 2000


#: A plain string is for the model alone.
Finding = Figure | Gap | Passage | Company | Note | str


@dataclass
class Workspace:
    settings: Settings
    market: Market
    ledger: Ledger = field(default_factory=Ledger)
    progress: Callable[[str], None] = say
    recorder: Recorder | None = None

    def record(self, findings: Iterable[Finding]) -> str:
        """Put findings in the ledger, and word them for the model."""
        found = list(dict.fromkeys(findings))
        companies = [item for item in found if isinstance(item, Company)]
        gaps = [item for item in found if isinstance(item, Gap)]
        notes = [item for item in found if isinstance(item, Note)]
        for company in companies:
            self.ledger.add_company(company)
        for gap in gaps:
            self.ledger.add_gap(gap)
        for note in notes:
            self.ledger.add_note(note)
        figures = {self.ledger.add_figure(f): f for f in found if isinstance(f, Figure)}
        passages = {self.ledger.add_passage(p): p for p in found if isinstance(p, Passage)}
        remarks = [note.text for note in notes] + [item for item in found if isinstance(item, str)]
        return (
            digest(MAX_ANSWER, companies, figures, passages, gaps, remarks) or "Nothing was found."
        )

    def resolve(self, names: Sequence[str]) -> tuple[list[Company], list[Gap]]:
        companies: dict[str, Company] = {}
        gaps = []
        for name in names:
            try:
                company = self.market.companies.resolve(name)
                companies[company.id] = company
            except Unavailable as error:
                gaps.append(Gap.of(error))
        return list(companies.values()), gaps

    def for_each(
        self, names: Sequence[str], what: str, fetch: Callable[[Company], Iterable[Finding]]
    ) -> list[Finding]:
        """Fetch for each company. One that fails leaves a gap, and the others go on."""
        companies, gaps = self.resolve(names)
        findings: list[Finding] = [*companies, *gaps]
        for company in companies:
            try:
                findings.extend(fetch(company))
            except Unavailable as error:
                findings.append(Gap.of(error, company.id, what))
        return findings


def lenient(findings: Iterable[Finding]) -> list[Finding]:
    """For a bundle of metrics: where some came, the missing ones were not asked for by name."""
    found = list(findings)
    answered = {item.company for item in found if isinstance(item, Figure)}
    return [
        replace(item, incidental=True)
        if isinstance(item, Gap) and item.company in answered
        else item
        for item in found
    ]
