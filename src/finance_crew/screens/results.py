"""What a screen found, and who has entered and left since its earlier runs."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any

from finance_crew.database import Database
from finance_crew.finance.figures import Figure, Gap, Status
from finance_crew.market.company_index import Company
from finance_crew.market.financials import STALE_DAYS
from finance_crew.market.table import Cell
from finance_crew.screens.condition import DOLLARS, Cells, Rates, Unknown
from finance_crew.screens.definition import EXCLUSIONS, Screen

Progress = Callable[[str], None]
TWO_YEARS = 731
MIGRATIONS = [
    """
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY, series TEXT NOT NULL, ran TEXT NOT NULL, as_of TEXT,
        status TEXT NOT NULL, basis TEXT, members TEXT, summary TEXT NOT NULL
    );
    CREATE INDEX runs_by_series ON runs (series, id);
    CREATE TABLE announced (series TEXT PRIMARY KEY, members TEXT NOT NULL)
    """
]

#: Tickers by CIK, so that a company that changes its ticker neither leaves nor enters.
Members = Mapping[str, str]


@dataclass(slots=True)
class Verdict:
    """A screen's verdict on one company. If `matches` is None, `cause` says why."""

    company: Company
    matches: bool | None
    cause: str | None = None
    gaps: list[Gap] = field(default_factory=list)
    #: The value by which a match is sorted.
    order: Cell | None = None
    figures: list[Figure] = field(default_factory=list)
    #: Whether it was judged on a year that a newer annual report has probably followed.
    overdue: bool = False
    #: A match's figures for the earlier years that it was tested on, by how many years back.
    earlier: dict[int, list[Figure]] = field(default_factory=dict)

    @property
    def all_figures(self) -> list[Figure]:
        return [*self.figures, *(figure for year in self.earlier.values() for figure in year)]

    def add_figure(self, figure: Figure, years_back: int) -> None:
        (self.earlier.setdefault(years_back, []) if years_back else self.figures).append(figure)

    @classmethod
    def unknown(cls, company: Company, why: Unknown) -> "Verdict":
        gap = Gap(company.id, why.term, why.period, why.reason, incidental=True)
        return cls(company, None, why.cause, [gap])

    @classmethod
    def of(cls, company: Company, screen: Screen, cells: Cells, rates: Rates) -> "Verdict":
        outcome = screen.where.judge(cells, rates)
        if isinstance(outcome, Unknown):
            return cls.unknown(company, outcome)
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
    """Why a company's figures are too old to judge it by, or None if they are not."""
    if not (year_end and overdue(year_end, today)):
        return None
    if (today - year_end).days <= TWO_YEARS and quarter_end and not overdue(quarter_end, today):
        return None
    return Unknown("stale report", f"stale: its last annual report ended {year_end}")


def stale_quarter(quarter_end: date | None, today: date) -> Unknown | None:
    """The same, for a screen of trailing twelve months."""
    reason = f"stale: its last quarter ended {quarter_end}"
    return Unknown("stale report", reason) if overdue(quarter_end, today) else None


@dataclass
class Screening:
    """The result of a screen. `screen` is as tested, which without prices is not as asked."""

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
        if excluded := [entry for key in EXCLUSIONS for entry in getattr(screen, key)]:
            scope += f" (excluding {'; '.join(excluded)})"
        period = " on trailing twelve months" * (screen.period == "ttm")
        meet = "meets" if count == 1 else "meet"
        return f"{count:,} of {among}{scope} {meet} `{screen.where}`{period}."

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
                "figures": [figure.to_json(next(ids)) for figure in verdict.all_figures],
            }
            for verdict in self.shown
        ]
        return {
            "screen": self.screen.name,
            "status": self.status,
            "where": self.screen.where.text,
            "period": self.screen.period,
            "excluded": {
                key.removeprefix("exclude_"): getattr(self.screen, key) for key in EXCLUSIONS
            },
            "source": self.source,
            "matches": matches,
            "matched": len(self.matching),
            "screened": len(self.verdicts),
            "unjudged": sum(verdict.matches is None for verdict in self.verdicts),
            "remaining": self.remaining,
            "gaps": [gap.to_json() for gap in self.gaps],
            "notes": self.notes,
        }


@dataclass
class Changes:
    """Who has entered and left a screen since the run made at `since`, if there was one."""

    since: str | None = None
    entered: list[Company] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    #: Earlier matches that cannot be judged now. They stay members until they can.
    unjudged: list[str] = field(default_factory=list)
    #: Whether the screen or its source is not what it was.
    redefined: bool = False
    members: Members = field(default_factory=dict)


class History:
    """The stored runs of one screen. A named screen keeps its history when it is edited."""

    def __init__(self, home: Path, screen: Screen, as_of: date | None = None) -> None:
        self._database = Database(home / "screens.db", MIGRATIONS)
        self._as_of = as_of and str(as_of)
        #: Whether the run just recorded had the same source as the last complete one.
        self._same_source = True
        # A look at the past must not become the baseline for today.
        self._series = (screen.name or screen.fingerprint) + " (as of)" * bool(as_of)

    def record(self, result: Screening, announcing: bool = False) -> Changes:
        """Store a run, and compare it with the last complete one."""
        basis = f"{result.screen.fingerprint} {result.source}"
        with self._database.transaction():
            last = self._database.query(
                "SELECT coalesce(as_of, ran), basis, members FROM runs "
                "WHERE series = ? AND status = 'complete' ORDER BY id DESC LIMIT 1",
                self._series,
            )
            since, old_basis, members = last[0] if last else (None, basis, "{}")
            self._same_source = old_basis.partition(" ")[2] == result.source
            changes = _compare(json.loads(members), result, self._same_source)
            changes.since, changes.redefined = since, old_basis != basis
            self._add(result.status, result.summary(), basis, json.dumps(changes.members))
            if announcing:
                sql = "INSERT OR IGNORE INTO announced VALUES (?, ?)"
                self._database.query(sql, self._series, members)
        return changes

    def record_failure(self, reason: str) -> None:
        self._add("failed", reason)

    def unannounced(self, result: Screening) -> Changes:
        """What has changed since the last notification that arrived."""
        sql = "SELECT members FROM announced WHERE series = ?"
        [(members,)] = self._database.query(sql, self._series)
        return _compare(json.loads(members), result, self._same_source)

    def mark_announced(self, changes: Changes) -> None:
        row = (self._series, json.dumps(changes.members))
        self._database.query("REPLACE INTO announced VALUES (?, ?)", *row)

    def runs(self) -> list[tuple[str, str, str]]:
        """When each run was made, its status and its summary, the latest first."""
        sql = "SELECT ran, status, summary FROM runs WHERE series = ? ORDER BY id DESC"
        return self._database.query(sql, self._series)

    def _add(
        self, status: str, summary: str, basis: str | None = None, members: str | None = None
    ) -> None:
        ran = datetime.now().isoformat(" ", "minutes")
        row = (self._series, ran, self._as_of, status, basis, members, summary)
        self._database.query("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *row)


def _compare(before: Members, result: Screening, same_source: bool) -> Changes:
    matches = [verdict.company for verdict in result.matching]
    members = {_key(company): company.id for company in matches}
    # By ticker too: a company that FMP alone knew gets its CIK with the SEC's ticker list.
    tickers_before, tickers = set(before.values()), set(members.values())
    entered = [c for c in matches if _key(c) not in before and c.id not in tickers_before]
    absent = {key: id for key, id in before.items() if key not in members and id not in tickers}
    if result.status != "complete":
        return Changes(entered=entered, members=absent | members)
    unjudged = {_key(verdict.company) for verdict in result.verdicts if verdict.matches is None}
    if not same_source:  # It may simply not have them.
        unjudged |= absent.keys() - {_key(verdict.company) for verdict in result.verdicts}
    kept = {key: id for key, id in absent.items() if key in unjudged}
    left = [id for key, id in absent.items() if key not in kept]
    return Changes(None, entered, left, list(kept.values()), members=kept | members)


def _key(company: Company) -> str:
    return str(company.cik or company.id)
