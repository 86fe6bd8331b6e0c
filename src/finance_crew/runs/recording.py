"""runs.db: each run's question, steps, calls and report, written as they happen."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

import msgspec

from finance_crew.database import Database
from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.redaction import scrubbed
from finance_crew.runs.records import Call, Commission, Ending, Feedback, Manuscript, Step
from finance_crew.runs.run import Run, Usage

MIGRATIONS = [
    """
    CREATE TABLE runs (id TEXT PRIMARY KEY, commission TEXT NOT NULL, ending TEXT);
    CREATE TABLE steps (
        run TEXT NOT NULL, round INTEGER NOT NULL, task TEXT NOT NULL, turn INTEGER NOT NULL,
        step TEXT NOT NULL, UNIQUE (run, round, task, turn)
    );
    CREATE TABLE feedback (run TEXT NOT NULL, feedback TEXT NOT NULL);
    CREATE TABLE calls (number INTEGER PRIMARY KEY, run TEXT NOT NULL, call TEXT NOT NULL);
    CREATE INDEX calls_of_a_run ON calls (run)
    """
]
LAST = "last"
T = TypeVar("T")


class Recordings:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.database = Database(home / "runs.db", MIGRATIONS)

    def new(self, commission: Commission) -> "Recording":
        """Nothing is stored until it begins."""
        return Recording(self, f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}", commission)

    def latest(self, count: int, containing: str = "") -> list["Recording"]:
        sql = "SELECT id, commission FROM runs WHERE instr(id, ?) ORDER BY -rowid LIMIT ?"
        rows = self.database.query(sql, containing, count)
        return [Recording(self, id, _decode(text, Commission, id)) for id, text in rows]

    def find(self, which: str) -> "Recording":
        """By its id, a part of its id that no other has, or `last`."""
        which = which.strip().lower().encode(errors="replace").decode()
        found = self.latest(1) if which == LAST else self.latest(2, which)
        if len(found) != 1:
            problem = f'"{which[:40]}" is in the ids of several runs' if found else "No such run"
            raise UsageError(f"{problem}. `finance-crew runs list` shows their ids.")
        return found[0]


class Recording:
    """Nothing is written to it with a key in it."""

    def __init__(self, store: Recordings, id: str, commission: Commission) -> None:
        self.id = id
        self.commission = commission
        self._lock_file = store.home / "locks" / f"run-{id}"
        self._query = store.database.query

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep any other process from working on the run meanwhile."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._lock_file, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise UsageError(f"Run {self.id} is still going in another process.") from None
        try:
            yield
        finally:
            lock.release()
            if self.commission.turns is None or self.is_done():  # Nobody will want it again.
                self._lock_file.unlink(missing_ok=True)

    def begin(self, commission: Commission) -> None:
        sql = (
            "INSERT INTO runs VALUES (?1, ?2, NULL) ON CONFLICT (id) DO UPDATE SET commission = ?2"
        )
        self._query(sql, self.id, _encode(commission))
        self.commission = commission

    def add_feedback(self, feedback: Feedback) -> None:
        self._query("INSERT INTO feedback VALUES (?, ?)", self.id, _encode(feedback))

    def feedback(self) -> list[Feedback]:
        """In the order given."""
        rows = self._query("SELECT feedback FROM feedback WHERE run = ? ORDER BY rowid", self.id)
        return [_decode(text, Feedback, self.id) for (text,) in rows]

    def add_step(self, step: Step) -> None:
        self._query("REPLACE INTO steps VALUES (?, ?, ?, ?, ?)", self.id, *step.key, _encode(step))

    def steps(self) -> list[Step]:
        """In the order in which they were finished."""
        rows = self._query("SELECT step FROM steps WHERE run = ? ORDER BY rowid", self.id)
        return [_decode(text, Step, self.id) for (text,) in rows]

    @contextmanager
    def calling(self, call: Call) -> Iterator[None]:
        """Store a call before it is made, so that a kill leaves a trace, and again after."""
        sql = "REPLACE INTO calls VALUES (?, ?, ?) RETURNING number"
        [(number,)] = self._query(sql, None, self.id, _encode(call))
        try:
            yield
        finally:
            self._query(sql, number, self.id, _encode(call))

    def calls(self) -> list[Call]:
        rows = self._query("SELECT call FROM calls WHERE run = ? ORDER BY number", self.id)
        return [_decode(text, Call, self.id) for (text,) in rows]

    def end(self, manuscript: Manuscript, resumable: bool, seconds: float) -> Run:
        """The reader gets what was stored, so a replay cannot differ from it."""
        manuscript = _decode(_encode(manuscript), Manuscript, self.id)
        report = manuscript.report(self.commission.heading)
        seconds += earlier.seconds if (earlier := self.ending()) else 0
        ending = Ending(manuscript, report.markdown, report.status, resumable, seconds)
        self._query("UPDATE runs SET ending = ? WHERE id = ?", _encode(ending), self.id)
        return Run(self.id, report, self.usage(), resumable, manuscript.models)

    def ending(self) -> Ending | None:
        """None if it is still going, or was killed."""
        rows = self._query("SELECT ending FROM runs WHERE id = ? AND ending NOT NULL", self.id)
        return _decode(rows[0][0], Ending, self.id) if rows else None

    def is_done(self) -> bool:
        return bool((ending := self.ending()) and not ending.resumable)

    def usage(self) -> Usage:
        ending = self.ending()
        return Usage.of(self.calls(), ending.seconds if ending else 0)

    def replay(self) -> tuple[Run, bool]:
        """The run as delivered, and whether its stored draft and ledger still give that text."""
        if not (ending := self.ending()):
            raise FinanceCrewError(
                f"Run {self.id} has no report yet. `finance-crew runs resume {self.id}` ends it."
            )
        report = ending.manuscript.report(self.commission.heading)
        delivered = replace(report, markdown=ending.markdown)
        usage, models = Usage.of(self.calls(), ending.seconds), ending.manuscript.models
        run = Run(self.id, delivered, usage, ending.resumable, models)
        return run, report.markdown == ending.markdown

    def as_delivered(self) -> Run:
        """With the very text that the reader got, however a later release would lay it out."""
        return self.replay()[0]


def _encode(record: object) -> str:
    plain = msgspec.to_builtins(record, builtin_types=(Decimal, date), enc_hook=str)
    return msgspec.json.encode(scrubbed(plain)).decode()


def _decode(text: str, kind: type[T], run: str) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.MsgspecError as error:
        raise FinanceCrewError(
            f"Run {run} is damaged in runs.db ({error}). Ask its question again."
        ) from None
