"""Keeping the stored market in step with the SEC's nightly archives."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from filelock import FileLock, Timeout

from finance_crew.database import Database
from finance_crew.errors import FinanceCrewError, SourceFailure, UsageError
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import File, ImportReport, import_files, restore_index
from finance_crew.market.table import MarketTable
from finance_crew.settings import Settings
from finance_crew.sources import bulk, sec
from finance_crew.sources.bulk import BulkFile
from finance_crew.sources.cache import Cache

MIGRATIONS = [
    """
    CREATE TABLE archives (name TEXT PRIMARY KEY, version TEXT NOT NULL, synced REAL NOT NULL);
    CREATE TABLE members (
        archive TEXT, name TEXT, checksum INTEGER NOT NULL, PRIMARY KEY (archive, name)
    ) WITHOUT ROWID
    """,
    # Whether a file left a response in the cache. Some hold nothing worth keeping.
    "ALTER TABLE members ADD COLUMN is_stored INTEGER NOT NULL DEFAULT 1",
]
#: At the SEC's rate limit, more changed files than this take longer than the whole archive.
MAX_PARTS = 2500


class Sync:
    """Downloads the files of the SEC's archives whose checksums have changed since last time."""

    def __init__(self, settings: Settings, progress: Callable[[str], None] = print) -> None:
        self._settings = settings
        self._progress = progress
        self._database = Database(settings.home / "sync.db", MIGRATIONS)
        self._cache = Cache(settings.home)
        self._report = ImportReport()

    @property
    def possible(self) -> bool:
        settings = self._settings
        return bool(settings.sec_user_agent or settings.sec_base_url) and not settings.offline

    def last(self) -> datetime | None:
        """When the company facts were last found to be in step."""
        rows = self._database.query("SELECT synced FROM archives WHERE name = 'companyfacts.zip'")
        return datetime.fromtimestamp(rows[0][0]) if rows else None

    def run(self) -> ImportReport:
        """Sync. Each company is replaced whole or not at all, so it may be stopped at any time."""
        if self._settings.offline:
            raise UsageError("A sync needs the network. Run it without --offline.")
        if not self.possible:
            raise UsageError('The SEC asks who you are. Set SEC_USER_AGENT="Name you@example.com".')
        with self._locked(), ExitStack() as open_archives:
            self._report.loaded += Counter({"companies restored": self._restore()})
            remote = partial(BulkFile, self._settings)
            facts, profiles = remote(bulk.FACTS), remote(bulk.SUBMISSIONS)
            archive, changed = self._changes(facts, None, open_archives)
            known = self._checksums(facts).keys()
            new = {member.filename for member in changed} - known
            # Tickers and industries come first, since the market table's rows depend on them.
            with self._optional("company_tickers_exchange.json"):
                self._tickers(remote(bulk.TICKERS))
            with self._optional(profiles.name), ExitStack() as stack:
                if new:
                    self._database.query("DELETE FROM archives WHERE name = ?", profiles.name)
                self._import(profiles, *self._changes(profiles, known | new, stack))
            self._import(facts, archive, changed)
            MarketTable(self._settings).refresh(self._progress)
        return self._report

    def distrust_since(self, moment: float) -> None:
        """Have the next sync fetch again the facts that an import has stored since then."""
        stored = sec.facts_stored(self._cache)
        sql = "UPDATE members SET checksum = -1 WHERE archive = 'companyfacts.zip' AND name = ?"
        with self._database.transaction():
            for cik in (cik for cik, when in stored.items() if when >= moment):
                self._database.query(sql, f"CIK{cik:010d}.json")
            self._database.query("UPDATE archives SET version = '' WHERE name = 'companyfacts.zip'")

    def repair(self) -> tuple[list[str], int]:
        """Remove damaged responses and refill the company index, with no network.

        Returns the keys of the responses removed, and how many companies were restored.
        """
        with self._locked():
            damaged = [key for key, body in self._cache.gzipped() if not sec.is_sound(key, body)]
            for key in damaged:
                self._cache.remove(key)
            return damaged, self._restore()

    def _restore(self) -> int:
        """Refill the company index, and mark as changed each file whose stored copy is gone."""
        restored = restore_index(self._cache, CompanyIndex(self._settings.home))
        stored = self._cache.stored_times("")
        members = self._database.query("SELECT archive, name FROM members WHERE is_stored")
        lost = [member for member in members if _cache_key(*member) not in stored]
        outdated = {archive for archive, _ in lost}
        if sec.EXCHANGES_KEY not in stored:
            outdated.add(Path(bulk.TICKERS).name)
        with self._database.transaction():
            for member in lost:
                sql = "UPDATE members SET checksum = -1 WHERE archive = ? AND name = ?"
                self._database.query(sql, *member)
            for archive in outdated:
                self._database.query("UPDATE archives SET version = '' WHERE name = ?", archive)
        return restored

    def _tickers(self, file: BulkFile) -> None:
        file.probe()
        if not self._is_current(file):
            with self._scratch(file) as scratch:
                file.download(scratch, self._progress)
                listing = File(file.name, scratch.read_bytes())
            for _, report in import_files(self._settings, [listing]):
                self._report.add(report)
                if not (report.loaded or report.damaged):
                    self._report.damaged[file.name] = "it is not a ticker list"
        self._finish(file)

    def _changes(
        self, file: BulkFile, wanted: Collection[str] | None, stack: ExitStack
    ) -> tuple[ZipFile | None, list[ZipInfo]]:
        """The archive, and those of its `wanted` files that differ from what was last stored."""
        file.probe()
        if self._is_current(file):
            return None, []
        stored = self._checksums(file)

        def changed(archive: ZipFile) -> list[ZipInfo]:
            members = (m for m in archive.infolist() if wanted is None or m.filename in wanted)
            return [member for member in members if stored.get(member.filename) != member.CRC]

        if stored and (archive := file.in_parts()):
            if len(members := changed(archive)) <= MAX_PARTS:
                return stack.enter_context(archive), members
            del archive, members  # The list of a million submissions must not be held twice.
        archive = file.whole(stack.enter_context(self._scratch(file)), self._progress)
        return stack.enter_context(archive), changed(archive)

    def _import(self, file: BulkFile, archive: ZipFile | None, changed: list[ZipInfo]) -> None:
        members = {f"{file.name}:{member.filename}": member for member in changed}
        files: Iterable[File] = (
            File.read(name, partial(archive.open, member))
            for name, member in members.items()
            if archive
        )
        done = 0
        for names, report in import_files(self._settings, files):
            self._report.add(report)
            with self._database.transaction():
                for member in (members[name] for name in names if name not in report.damaged):
                    is_stored = self._cache.has(_cache_key(file.name, member.filename), sec.DAY)
                    row = (file.name, member.filename, member.CRC, is_stored)
                    self._database.query("REPLACE INTO members VALUES (?, ?, ?, ?)", *row)
            self._progress(
                f"Reading {file.name}: {(done := done + len(names)):,} of {len(members):,}"
            )
        self._finish(file)

    def _finish(self, file: BulkFile) -> None:
        """A version with a damaged file is not recorded, so the next sync looks at it again."""
        whole = not any(name.startswith(file.name) for name in self._report.damaged)
        row = (file.name, file.version if whole else "", time.time())
        self._database.query("REPLACE INTO archives VALUES (?, ?, ?)", *row)

    def _is_current(self, file: BulkFile) -> bool:
        sql = "SELECT 1 FROM archives WHERE name = ? AND version = ? AND version != ''"
        return bool(self._database.query(sql, file.name, file.version))

    def _checksums(self, file: BulkFile) -> dict[str, int]:
        sql = "SELECT name, checksum FROM members WHERE archive = ?"
        return dict(self._database.query(sql, file.name))

    @contextmanager
    def _optional(self, name: str) -> Iterator[None]:
        """New facts are worth having even with the tickers and industries of the last sync."""
        try:
            yield
        except SourceFailure as failure:
            self._report.damaged[name] = str(failure).rstrip(".")

    @contextmanager
    def _scratch(self, file: BulkFile) -> Iterator[Path]:
        # One name for each archive, so that a killed sync's leftovers go with the next one.
        path = self._settings.home / f"{file.name}.part"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        lock = FileLock(self._settings.home / "syncing.lock")
        try:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                self._progress("Waiting for another sync to finish")
                lock.acquire()
            yield
        except OSError as error:
            raise FinanceCrewError(
                f"Cannot write to {self._settings.home}: {error.strerror}. A sync needs about "
                "6 GB there. Free some space, or set FINANCE_CREW_HOME to another folder."
            ) from None
        finally:
            lock.release()


def _cache_key(archive: str, member: str) -> str:
    """Where the cache keeps an archive's file, such as CIK0000320193.json."""
    cik = Path(member).stem.removeprefix("CIK").lstrip("0")
    return sec.facts_key(cik) if archive == "companyfacts.zip" else sec.submissions_key(cik)
