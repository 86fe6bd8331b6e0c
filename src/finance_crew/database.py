"""SQLite files that carry a format version and that threads and processes can share."""

import errno
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from finance_crew.errors import FinanceCrewError

RESTORE = "Restore it from a backup, or move it aside to start without what it holds."
#: What to do about a damaged store, where more is needed than to move it aside.
RECOVERY = {
    "companies.db": "Move it aside, then run `finance-crew data repair`.",
    "responses.db": "Move it aside, then run `finance-crew data sync` or `data import` again.",
}


class Database:
    """One store. `migrations[n]` takes it from format version n to n + 1."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self._path = path
        self._lock = threading.RLock()
        with self._guarded():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path, timeout=60, check_same_thread=False, isolation_level=None
            )
        self.query("PRAGMA synchronous = NORMAL")  # Safe with WAL, and spares a sync per row.
        if self._version() != len(migrations):
            self._migrate(migrations)

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement and return its rows."""
        with self._guarded():
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Store all of the block's statements, or none."""
        with self._guarded(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def _version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    def _migrate(self, migrations: Sequence[str]) -> None:
        from filelock import FileLock  # Slow to import, and needed once in a store's life.

        # Switching to WAL does not wait for other connections, so they must take turns.
        with self._guarded(), FileLock(self._path.with_suffix(".lock")):
            if (version := self._version()) > len(migrations):
                raise FinanceCrewError(
                    f"{self._path} was written by a newer Finance Crew (format {version}). "
                    "Upgrade to open it."
                )
            self.query("PRAGMA journal_mode = WAL")
            for number, script in enumerate(migrations[version:], start=version + 1):
                self._connection.executescript(
                    f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT"
                )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            advice = _advice(self._path, error)
            raise FinanceCrewError(f"Cannot use {self._path}: {error}. {advice}") from None


def _advice(path: Path, error: sqlite3.Error | OSError) -> str:
    """What would mend it. Only damage is a reason to give up a store."""
    kind = getattr(error, "sqlite_errorcode", 0) & 0xFF  # Without the extended code.
    if kind == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, and try again. What is stored is kept."
    if kind == sqlite3.SQLITE_IOERR:
        return "The disk may be full, or over your quota. Free some space, and try again."
    if kind in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "Wait for the command that is using it, and try again."
    if kind in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such table" in str(error):
        return f"It is damaged. {RECOVERY.get(path.name, RESTORE)}"
    return "Check that FINANCE_CREW_HOME is a folder that you can write to, on a disk with room."
