"""Services' responses, kept on disk under keys that hold no secret."""

import gzip
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from finance_crew.database import Database
from finance_crew.errors import NoData, SourceFailure, Unavailable

MIGRATIONS = [
    "CREATE TABLE responses (key TEXT PRIMARY KEY, stored REAL NOT NULL, body BLOB NOT NULL)"
]
#: In place of its time, this marks a copy that was found damaged, for a sync to fetch again.
DAMAGED = 0
T = TypeVar("T")


class NotStored(NoData):
    """The service may not be asked, and nothing is on disk."""


class Stored(NamedTuple, Generic[T]):
    """A response, and the day on which the service sent it."""

    body: T
    day: date


class Cache:
    """Fresh responses save a request. Expired ones stand in when the service fails."""

    def __init__(self, home: Path) -> None:
        self._database = Database(home / "responses.db", MIGRATIONS)
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        #: What a reader should know about expired copies that were used.
        self.notices: list[str] = []

    def parsed(
        self,
        key: str,
        lifetime: timedelta,
        download: Callable[[], bytes] | None,
        absent: str,
        parse: Callable[[bytes], T],
    ) -> Stored[T]:
        """The response for `key`, as `parse` reads it. With no `download`, a miss says `absent`.

        `parse` refuses a body by raising `SourceFailure`. A refused reply is never stored, and a
        refused copy on disk is downloaded again.
        """
        with self._locks[key]:
            is_fresh = not download or self.has(key, within=lifetime)
            if is_fresh and (copy := self._read(key, parse)):
                return copy
            if not download:
                if self._database.query("SELECT 1 FROM responses WHERE key = ?", key):
                    raise SourceFailure(
                        f"The stored copy of {key} is damaged. Run `finance-crew data repair`, "
                        "then download or import it again."
                    )
                raise NotStored(absent)
            body = None
            try:
                value = parse(body := download())
            except Unavailable as failure:
                # A service that says it has no such thing is believed.
                is_answer = body is None and not isinstance(failure, SourceFailure)
                if is_answer or not (copy := self._read(key, parse)):
                    raise
                self.notices.append(f"{failure} A copy stored on {copy.day} was used.")
                return copy
            self.store(key, body)
            return Stored(value, date.today())

    def stored(self, key: str, parse: Callable[[bytes], T], absent: str = "") -> T:
        """The copy on disk, however old, as `parse` reads it. A miss raises `NotStored(absent)`."""
        return self.parsed(key, timedelta.max, None, absent, parse).body

    def store(self, key: str, body: bytes) -> None:
        self.store_gzipped(key, compressed(body))

    def store_gzipped(self, key: str, gzipped: bytes) -> float:
        """Store a response that is compressed already, and return the time of storing."""
        sql = "REPLACE INTO responses VALUES (?, ?, ?)"
        self._database.query(sql, key, now := time.time(), gzipped)
        return now

    def remove(self, key: str) -> None:
        self._database.query("DELETE FROM responses WHERE key = ?", key)

    def keys(self, prefix: str = "") -> list[str]:
        sql = "SELECT key FROM responses WHERE key GLOB ? ORDER BY key"
        return [key for (key,) in self._database.query(sql, f"{prefix}*")]

    def gzipped(self) -> Iterator[tuple[str, bytes]]:
        """Every key with its compressed response, one at a time."""
        for key in self.keys():
            yield from self._database.query("SELECT key, body FROM responses WHERE key = ?", key)

    def count(self, prefix: str) -> int:
        return len(self.keys(prefix))

    def stored_times(self, prefix: str) -> dict[str, float]:
        """When each usable response under a prefix was stored, by the rest of its key."""
        sql = "SELECT key, stored FROM responses WHERE key GLOB ? AND stored != ?"
        rows = self._database.query(sql, f"{prefix}*", DAMAGED)
        return {key.removeprefix(prefix): stored for key, stored in rows}

    def has(self, key: str, within: timedelta) -> bool:
        """Whether a copy was stored that recently. A time in the future is not believed."""
        sql = "SELECT 1 FROM responses WHERE key = ? AND stored > ? AND stored <= ?"
        now = time.time()
        return bool(self._database.query(sql, key, now - within.total_seconds(), now))

    def _read(self, key: str, parse: Callable[[bytes], T]) -> Stored[T] | None:
        """The stored copy, or None if it is absent or damaged."""
        rows = self._database.query("SELECT stored, body FROM responses WHERE key = ?", key)
        if not rows:
            return None
        [(stored, gzipped)] = rows
        try:
            value = parse(decompressed(gzipped))
        except (SourceFailure, ValueError):
            sql = "UPDATE responses SET stored = ? WHERE key = ? AND stored = ?"
            self._database.query(sql, DAMAGED, key, stored)
            return None
        return Stored(value, date.fromtimestamp(min(stored, time.time())))


def compressed(body: bytes) -> bytes:
    return gzip.compress(body, compresslevel=1)


def decompressed(gzipped: bytes) -> bytes:
    """Raises `ValueError` if the bytes have changed since they were compressed."""
    try:
        return zlib.decompress(gzipped, wbits=31)
    except (zlib.error, TypeError) as error:
        raise ValueError(str(error)) from None
