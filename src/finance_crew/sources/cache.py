"""Responses kept on disk, under keys that hold no secret."""

import gzip
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from finance_crew.database import Database
from finance_crew.errors import NoData, SourceFailure

MIGRATIONS = [
    "CREATE TABLE responses (key TEXT PRIMARY KEY, stored REAL NOT NULL, body BLOB NOT NULL)"
]


class NotStored(NoData):
    """The service may not be asked, and nothing is on disk."""


class Stored(NamedTuple):
    body: bytes
    day: date


class Cache:
    """Fresh responses save a request. Expired ones stand in when the service fails."""

    def __init__(self, home: Path) -> None:
        self._database = Database(home / "responses.db", MIGRATIONS)
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        #: What a reader should know about expired copies that were used.
        self.notices: list[str] = []

    def through(
        self, key: str, lifetime: timedelta, download: Callable[[], bytes] | None, absent: str
    ) -> Stored:
        """The response for `key`. With no way to `download`, a miss says `absent`."""
        with self._locks[key]:
            rows = self._database.query("SELECT stored, body FROM responses WHERE key = ?", key)
            stored, packed = rows[0] if rows else (0.0, None)
            if download and time.time() - stored >= lifetime.total_seconds():
                try:
                    self.store(key, body := download())
                    return Stored(body, date.today())
                except SourceFailure as failure:
                    if packed is None:
                        raise
                    day = date.fromtimestamp(stored)
                    self.notices.append(f"{failure} A copy stored on {day} was used.")
            if packed is None:
                raise NotStored(absent)
            return Stored(zlib.decompress(packed, wbits=31), date.fromtimestamp(stored))

    def store(self, key: str, body: bytes) -> None:
        self.store_gzipped(key, compressed(body))

    def store_gzipped(self, key: str, gzipped: bytes) -> float:
        """Store a response that is compressed already, and say when that was."""
        sql = "REPLACE INTO responses VALUES (?, ?, ?)"
        self._database.query(sql, key, now := time.time(), gzipped)
        return now

    def stored_times(self, prefix: str) -> dict[str, float]:
        """When each response under a prefix was stored, by the rest of its key."""
        sql = "SELECT key, stored FROM responses WHERE key GLOB ?"
        rows = self._database.query(sql, f"{prefix}*")
        return {key.removeprefix(prefix): stored for key, stored in rows}

    def count(self, prefix: str) -> int:
        sql = "SELECT count(*) FROM responses WHERE key GLOB ?"
        return int(self._database.query(sql, f"{prefix}*")[0][0])

    def has(self, key: str, within: timedelta) -> bool:
        sql = "SELECT 1 FROM responses WHERE key = ? AND stored > ?"
        return bool(self._database.query(sql, key, time.time() - within.total_seconds()))


def compressed(body: bytes) -> bytes:
    return gzip.compress(body, compresslevel=1)
