"""What a screen found."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from finance_crew.finance.figures import Figure, Gap, Status
from finance_crew.market.books import STALE_DAYS
from finance_crew.market.directory import Company
from finance_crew.market.table import Cell
from finance_crew.screens.condition import DOLLARS, Cells, Rates, Unknown
from finance_crew.screens.definition import Screen

Progress = Callable[[str], None]
TWO_YEARS = 731


@dataclass(slots=True)
class Verdict:
    """One company's. Where `matches` is None it could not be judged, and `cause` says why."""

    company: Company
    matches: bool | None
    cause: str | None = None
    gaps: list[Gap] = field(default_factory=list)
    #: The value by which a match is sorted.
    order: Cell | None = None
    figures: list[Figure] = field(default_factory=list)
    #: Whether it was judged on a year that a newer annual report has probably followed.
    overdue: bool = False

    @classmethod
    def unknown(cls, company: Company, why: Unknown, period: str | None = None) -> "Verdict":
        gap = Gap(company.id, why.term, period, why.reason, incidental=True)
        return cls(company, None, why.cause, [gap])

    @classmethod
    def of(cls, company: Company, screen: Screen, cells: Cells, rates: Rates) -> "Verdict":
        outcome = screen.where.judge(cells, rates)
        if isinstance(outcome, Unknown):
            return cls.unknown(company, outcome, cells(outcome.term or "").period)
        if not outcome:
            return cls(company, False)
        verdict = cls(company, True, order=cells(screen.sort.term) if screen.sort else None)
        verdict.note_gaps(screen.terms, cells)
        return verdict

    def note_gaps(self, terms: Sequence[str], cells: Cells) -> None:
        """Record what else the company lacks, though it does not change the verdict."""
        for term in terms:
            if (cell := cells(term)).reason and all(gap.metric != term for gap in self.gaps):
                self.gaps.append(
                    Gap(self.company.id, term, cell.period, cell.reason, incidental=True)
                )


def overdue(end: date | None, today: date) -> bool:
    """Whether a newer annual report should be out by now."""
    return bool(end and (today - end).days > STALE_DAYS["year"])


def stale(year_end: date | None, quarter_end: date | None, today: date) -> Unknown | None:
    """Old figures would pass or fail a company on what it used to be."""
    if not (year_end and overdue(year_end, today)):
        return None
    if (today - year_end).days <= TWO_YEARS and quarter_end and not overdue(quarter_end, today):
        return None
    return Unknown("stale report", f"stale: its last annual report ended {year_end}")


@dataclass
class Screening:
    """`screen` is as it was tested, which without prices is not quite as it was asked."""

    screen: Screen
    #: Where the figures came from, in words.
    source: str
    verdicts: list[Verdict] = field(default_factory=list)
    #: What is missing from the run as a whole.
    problems: list[Gap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: How many candidates are left for the next run.
    remaining: int = 0

    @property
    def matching(self) -> list[Verdict]:
        """Every match, in the screen's order. Other currencies follow dollars, each on its own."""
        found = [verdict for verdict in self.verdicts if verdict.matches]
        sign = -1 if self.screen.sort and self.screen.sort.descending else 1

        def place(verdict: Verdict) -> tuple[object, ...]:
            if not (cell := verdict.order) or cell.value is None:
                return (2,)
            unit = (cell.unit or "").partition("/")[0]
            return (0, "", sign * cell.value) if unit == DOLLARS else (1, unit, sign * cell.value)

        return sorted(found, key=place)

    @property
    def shown(self) -> list[Verdict]:
        return self.matching[: self.screen.limit]

    @property
    def gaps(self) -> list[Gap]:
        return [*self.problems, *(gap for verdict in self.verdicts for gap in verdict.gaps)]

    @property
    def status(self) -> Status:
        if not self.verdicts and any(gap.kind != "missing" for gap in self.problems):
            return "failed"
        unjudged = self.verdicts and all(verdict.matches is None for verdict in self.verdicts)
        return "partial" if unjudged or any(not g.incidental for g in self.problems) else "complete"

    def summary(self) -> str:
        screen, count = self.screen, len(self.matching)
        among = f"{len(self.verdicts):,} {'company' if len(self.verdicts) == 1 else 'companies'}"
        filters = (screen.sector, screen.industry, screen.exchange)
        scope = "; ".join(" or ".join(entries) for entries in filters if entries)
        scope = f" in {scope}" if scope else ""
        return f"{count:,} of {among}{scope} {'meets' if count == 1 else 'meet'} `{screen.where}`."

    def unjudged(self) -> str | None:
        """How many companies neither passed nor failed, and why."""
        causes = Counter(verdict.cause for verdict in self.verdicts if verdict.matches is None)
        why = "; ".join(f"{cause}: {count:,}" for cause, count in causes.most_common())
        return f"{causes.total():,} could not be judged ({why})." if causes else None

    def to_json(self) -> dict[str, Any]:
        ids = (f"E{number}" for number in range(1, 10**9))
        matches = [
            {
                "company": verdict.company.id,
                "cik": verdict.company.cik,
                "name": verdict.company.name,
                "figures": [figure.to_json(next(ids)) for figure in verdict.figures],
            }
            for verdict in self.shown
        ]
        return {
            "screen": self.screen.name,
            "status": self.status,
            "where": self.screen.where.text,
            "source": self.source,
            "matches": matches,
            "matched": len(self.matching),
            "screened": len(self.verdicts),
            "unjudged": sum(verdict.matches is None for verdict in self.verdicts),
            "remaining": self.remaining,
            "gaps": [gap.to_json() for gap in self.gaps],
            "notes": self.notes,
        }
