"""Every run of every screen, and who has entered and left."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from finance_crew.database import Database
from finance_crew.market.directory import Company
from finance_crew.screens.definition import Screen
from finance_crew.screens.results import Screening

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


@dataclass
class Changes:
    """`since` is when the run that they are counted from was made, if there was one."""

    since: str | None = None
    entered: list[Company] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    #: Earlier matches that cannot be judged now. They stay members until they can.
    unjudged: list[str] = field(default_factory=list)
    #: Whether the screen or its source is not what it was.
    redefined: bool = False
    members: Members = field(default_factory=dict)


class History:
    """One screen's. A named screen keeps its history when it is edited."""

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
