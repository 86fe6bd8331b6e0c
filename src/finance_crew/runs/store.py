"""runs.db: each run's question, steps, calls and report, written as they happen."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from finance_crew.database import Database
from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.redaction import scrubbed
from finance_crew.runs.budget import Halted, Meter
from finance_crew.runs.records import (
    Call,
    CheckedDraft,
    Feedback,
    Run,
    RunRequest,
    RunResult,
    Step,
    Usage,
)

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
    """,
    "CREATE TABLE verdicts (run TEXT NOT NULL, sentence TEXT NOT NULL, verdict TEXT NOT NULL)",
]
LAST = "last"
T = TypeVar("T")


class RunStore:
    """All of the stored runs."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.database = Database(home / "runs.db", MIGRATIONS)

    def new(self, request: RunRequest) -> "StoredRun":
        """A run with a fresh id. Nothing is stored until it begins."""
        return StoredRun(self, f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}", request)

    def latest(self, count: int, containing: str = "") -> list["StoredRun"]:
        sql = "SELECT id, commission FROM runs WHERE instr(id, ?) ORDER BY -rowid LIMIT ?"
        rows = self.database.query(sql, containing, count)
        return self._runs(rows)

    def search(self, text: str, count: int, skipped: int = 0) -> list["StoredRun"]:
        """The runs with every one of these words in their question or report, the newest first."""
        sql = (
            "SELECT id, commission FROM runs WHERE NOT EXISTS (SELECT 1 FROM json_each(?) WHERE "
            "NOT instr(lower(json_extract(commission, '$.heading.question') || ' ' || "
            "coalesce(json_extract(ending, '$.markdown'), '')), lower(value))) "
            "ORDER BY -rowid LIMIT ? OFFSET ?"
        )
        rows = self.database.query(sql, _encode(text.split()), count, skipped)
        return self._runs(rows)

    def of_report(self, name: str, count: int) -> list["StoredRun"]:
        """The latest runs of a standard report."""
        sql = "SELECT id, commission FROM runs WHERE json_extract(commission, '$.report.name') = ?"
        rows = self.database.query(f"{sql} ORDER BY -rowid LIMIT ?", name, count)
        return self._runs(rows)

    def in_thread(self, thread: str) -> list["StoredRun"]:
        """A conversation's runs, the oldest first."""
        sql = "SELECT id, commission FROM runs WHERE json_extract(commission, '$.thread') = ?"
        rows = self.database.query(f"{sql} ORDER BY rowid", thread)
        return self._runs(rows)

    def find(self, which: str) -> "StoredRun":
        """By its id, a part of its id that no other has, or `last`."""
        which = which.strip().lower().encode(errors="replace").decode()
        found = self.latest(1) if which == LAST else self.latest(2, which)
        if len(found) != 1:
            problem = f'"{which[:40]}" is in the ids of several runs' if found else "No such run"
            raise UsageError(f"{problem}. `finance-crew runs list` shows their ids.")
        return found[0]

    def _runs(self, rows: list[tuple[str, str]]) -> list["StoredRun"]:
        return [StoredRun(self, id, _decode(text, RunRequest, id)) for id, text in rows]


class RunLocked(UsageError):
    """Another process is working on the run."""


class StoredRun:
    """One run in runs.db. Keys are blanked out of all that is written to it."""

    def __init__(self, store: RunStore, id: str, request: RunRequest) -> None:
        self.id = id
        self.request = request
        self._lock_file = store.home / "locks" / f"run-{id}"
        self._query = store.database.query

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep any other process from working on the run meanwhile."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._lock_file, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise RunLocked(f"Run {self.id} is still going in another process.") from None
        try:
            yield
        finally:
            lock.release()
            if self.request.turns is None or self.is_done():  # Nobody will want it again.
                self._lock_file.unlink(missing_ok=True)

    def begin(self, request: RunRequest) -> None:
        sql = (
            "INSERT INTO runs VALUES (?1, ?2, NULL) ON CONFLICT (id) DO UPDATE SET commission = ?2"
        )
        self._query(sql, self.id, _encode(request))
        self.request = request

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

    def add_verdict(self, sentence: str, verdict: str) -> None:
        self._query("INSERT INTO verdicts VALUES (?, ?, ?)", self.id, scrubbed(sentence), verdict)

    def verdicts(self) -> dict[str, str]:
        """What the audit has said, by the sentence with its evidence."""
        return dict(self._query("SELECT sentence, verdict FROM verdicts WHERE run = ?", self.id))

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

    def end(self, draft: CheckedDraft, resumable: bool, seconds: float) -> Run:
        """Store the report. The reader gets what was stored, so a replay cannot differ from it."""
        draft = _decode(_encode(draft), CheckedDraft, self.id)
        report = draft.report(self.request.heading)
        seconds += earlier.seconds if (earlier := self.result()) else 0
        result = RunResult(draft, report.markdown, report.status, resumable, seconds)
        self._query("UPDATE runs SET ending = ? WHERE id = ?", _encode(result), self.id)
        return Run(self.id, report, self.usage(), resumable, draft.models)

    def result(self) -> RunResult | None:
        """How it ended, or None if it is still going or was killed."""
        rows = self._query("SELECT ending FROM runs WHERE id = ? AND ending NOT NULL", self.id)
        return _decode(rows[0][0], RunResult, self.id) if rows else None

    def last_answer(self) -> CheckedDraft | None:
        """The answer to the question before this one in its thread."""
        sql = (
            "SELECT id, ending FROM runs WHERE json_extract(commission, '$.thread') = ? "
            "AND json_extract(commission, '$.turns') = ? AND ending NOT NULL "
            "ORDER BY -rowid LIMIT 1"
        )
        thread, turns = self.request.thread, self.request.turns
        rows = self._query(sql, thread, turns - 1) if thread and turns else []
        return _decode(rows[0][1], RunResult, rows[0][0]).manuscript if rows else None

    def is_done(self) -> bool:
        return bool((result := self.result()) and not result.resumable)

    def usage(self) -> Usage:
        result = self.result()
        return Usage.of(self.calls(), result.seconds if result else 0)

    def replay(self) -> tuple[Run, bool]:
        """The run as delivered, and whether its stored draft and ledger still give that text."""
        if not (result := self.result()):
            raise FinanceCrewError(
                f"Run {self.id} has no report yet. `finance-crew runs resume {self.id}` ends it."
            )
        report = result.manuscript.report(self.request.heading)
        delivered = replace(report, markdown=result.markdown)
        usage, models = Usage.of(self.calls(), result.seconds), result.manuscript.models
        run = Run(self.id, delivered, usage, result.resumable, models)
        return run, report.markdown == result.markdown

    def as_delivered(self) -> Run:
        """The run with the very text that its reader got, however it would be laid out today."""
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


@dataclass
class CallLog:
    """One task's calls of models and tools: each is held to the budget, timed and stored."""

    stored: StoredRun
    meter: Meter
    task: str
    #: How many requests the task has made to its model.
    model_calls: int = 0

    @contextmanager
    def call(
        self, kind: Literal["model", "tool"], name: str, request: dict[str, Any]
    ) -> Iterator[Call]:
        """The block fills in the reply."""
        self.model_calls += kind == "model"
        now = datetime.now().astimezone().isoformat(timespec="milliseconds")
        call, started = Call(kind, self.task, name, request, now), time.monotonic()
        with self.stored.calling(call):
            try:
                yield call
            except Halted:
                raise
            except Exception as error:
                call.status = "refused" if isinstance(error, UsageError) else "failed"
                call.reply = call.reply or str(error)
                raise
            finally:
                call.seconds = round(time.monotonic() - started, 3)

    def tool(
        self, name: str, arguments: dict[str, Any], work: Callable[[], tuple[str, bool]]
    ) -> str:
        """`work` gives the answer, and whether it went well."""
        self.meter.check()
        with self.call("tool", name, arguments) as call:
            answer, succeeded = self.meter.in_time(work)
            call.reply, call.status = answer, "ok" if succeeded else "failed"
        return answer
