"""Keeping watch on companies: the watchlists, the news that was reported, and the job."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from finance_crew.database import Database
from finance_crew.errors import NoData, UsageError, unknown
from finance_crew.finance.figures import Gap, Status
from finance_crew.portfolio.holdings import Portfolio
from finance_crew.reports.footnotes import gap_lines
from finance_crew.runs.events import Listener, Notice
from finance_crew.runs.records import Run
from finance_crew.screens.definition import PORTFOLIO, read_field
from finance_crew.screens.job import MAX_NAMED, Job
from finance_crew.screens.saved import NAME, Texts
from finance_crew.screens.schedule import read_schedule
from finance_crew.settings import Settings
from finance_crew.yaml_file import YamlFile

FILE = "watchlists.yaml"
MAX_WATCHED = 500
MIGRATIONS = [
    """
    CREATE TABLE watched (
        series TEXT NOT NULL, cik INTEGER NOT NULL, since TEXT NOT NULL, last_run_with_gap TEXT,
        PRIMARY KEY (series, cik)
    );
    CREATE TABLE news (
        series TEXT NOT NULL, cik INTEGER NOT NULL, key TEXT NOT NULL, day TEXT NOT NULL,
        headline TEXT, run TEXT NOT NULL, told TEXT, is_sent INTEGER NOT NULL,
        PRIMARY KEY (series, cik, key, run)
    )
    """
]
#: How far back the first look at a company goes.
FIRST_LOOK = timedelta(days=30)
#: Later looks go back this far before its latest news, so that whatever comes late is still found:
#: results whose release could not be read come with the report, which is due within this time.
OVERLAP = timedelta(days=60)


class Watchlist(BaseModel):
    """Companies for `finance-crew report watch --watchlist NAME`."""

    companies: Texts = Field(
        min_length=1, max_length=MAX_WATCHED, description="Names or tickers, or portfolio."
    )
    schedule: str | None = Field(None, description="Five cron fields in quotes, or @daily.")


def load_watchlists(config: Path) -> dict[str, Watchlist]:
    """The watchlists by name, in lower case. The portfolio is one even if the file has none."""
    watchlists = {PORTFOLIO: Watchlist(companies=[PORTFOLIO], schedule=None)}
    if not (config / FILE).exists() or (file := YamlFile(config / FILE)).is_empty:
        return watchlists
    for name, entry in file.entries(Watchlist).items():
        if not NAME.fullmatch(name):
            raise file.error(
                [name], "name a watchlist with at most 64 letters, digits and hyphens."
            )
        key = "companies"
        try:
            entry.companies = list(read_field("watchlist", entry.companies))
            key = "schedule"
            entry.schedule = entry.schedule and read_schedule(entry.schedule)
        except UsageError as error:
            raise file.error([name, key], str(error)) from None
        watchlists[name.lower()] = entry
    return watchlists


def load_watchlist(config: Path, name: str) -> Watchlist:
    watchlists = load_watchlists(config)
    if name.lower() not in watchlists:
        raise UsageError(
            f"{unknown('watchlist', name[:64], watchlists)} Add it to {config / FILE}."
        )
    return watchlists[name.lower()]


def watchlist_name(companies: Sequence[str] | None, watchlist: str | None) -> str:
    """The name that a watch's news is kept under. Named companies share the empty one."""
    return "" if companies else (watchlist or PORTFOLIO).lower()


class Item(NamedTuple):
    """One piece of news. Its key is the same whenever it is found."""

    key: str
    day: date
    #: What a notification says of it, unless another item's headline covers it.
    headline: str | None


class WatchStore:
    """The news that one watchlist's reports have told, item by item.

    An item counts as told only once a run has delivered it, so a failed run loses nothing. Runs
    with `--as-of` are kept apart, and each of them sees only what was told as of earlier days.
    """

    def __init__(self, home: Path, watchlist: str, as_of: date | None = None) -> None:
        self._database = Database(home / "watch.db", MIGRATIONS)
        self._series = watchlist + " (as of)" * bool(as_of)
        self._as_of = as_of
        self._today = as_of or date.today()
        #: What was told before this day is known.
        self._before = str(as_of or date.max)

    def since(self, cik: int) -> date:
        """The first day to look at. The first look fixes it, even if that look then fails."""
        first = self._today - FIRST_LOOK
        query = self._database.query
        query("INSERT OR IGNORE INTO watched VALUES (?, ?, ?, NULL)", self._series, cik, str(first))
        [(since,)] = query(
            "SELECT since FROM watched WHERE series = ? AND cik = ?", self._series, cik
        )
        return min(date.fromisoformat(since), first) if self._as_of else date.fromisoformat(since)

    def told(self, cik: int) -> set[str]:
        sql = "SELECT key FROM news WHERE series = ? AND cik = ? AND told < ?"
        return {key for (key,) in self._database.query(sql, self._series, cik, self._before)}

    def found(self, run: str, cik: int, items: Iterable[Item], has_gap: bool) -> None:
        """Note what a run has found, and whether it may have missed more. It is not told yet."""
        with self._database.transaction():
            if has_gap:
                sql = "UPDATE watched SET last_run_with_gap = ? WHERE series = ? AND cik = ?"
                self._database.query(sql, run, self._series, cik)
            for key, day, headline in items:
                row = (self._series, cik, key, str(day), headline, run)
                self._database.query("REPLACE INTO news VALUES (?, ?, ?, ?, ?, ?, NULL, 0)", *row)

    def unsent(self, run: str) -> list[str]:
        """A run's headlines, and those that only a run by hand has shown."""
        rows = self._database.query(
            "SELECT headline FROM news WHERE series = ? AND headline NOT NULL AND NOT is_sent "
            "AND (run = ? OR told < ?) GROUP BY cik, key ORDER BY min(rowid)",
            *(self._series, run, self._before),
        )
        return [headline for (headline,) in rows]

    def mark_told(self, run: str, is_sent: bool) -> None:
        """Count a run's news as told. Where it missed nothing, old news is forgotten."""
        query = self._database.query
        with self._database.transaction():
            query("UPDATE news SET told = ? WHERE run = ?", str(self._today), run)
            query("DELETE FROM news WHERE series = ? AND told IS NULL", self._series)
            if is_sent:
                query("UPDATE news SET is_sent = 1 WHERE series = ?", self._series)
            latest = query(
                "SELECT cik, max(day) FROM news JOIN watched USING (series, cik) "
                "WHERE run = ? AND last_run_with_gap IS NOT run GROUP BY cik",
                run,
            )
            for cik, day in () if self._as_of else latest:
                since, own = str(date.fromisoformat(day) - OVERLAP), (self._series, cik)
                query(
                    "UPDATE watched SET since = max(since, ?) WHERE series = ? AND cik = ?",
                    since,
                    *own,
                )
                query("DELETE FROM news WHERE day < ? AND series = ? AND cik = ?", since, *own)


class WatchJob(Job):
    """Runs one watch: writes the report, notifies, and only then counts its news as told."""

    def __init__(
        self, settings: Settings, watchlist: str, scheduled: bool = False, notify: bool = False
    ) -> None:
        self._watchlist = watchlist
        super().__init__(settings, f"watch {watchlist}".strip(), scheduled, notify, alone=True)

    def run(
        self, write: Callable[[], Run], since: date | None, as_of: date | None, listener: Listener
    ) -> Run:
        """The run that `write` makes. A look `since` a day leaves what was told as it is."""
        with self.guarded():
            if self._watchlist:
                self._check_watchlist()
            store = WatchStore(self._settings.home, self._watchlist, as_of)
            run = write()
            message = _news_message(run, store.unsent(run.id))
            mishaps = self.notify(*message) if message else []
            # A run that was cut short may have found what its report does not show.
            if not (since or mishaps or run.resumable):
                store.mark_told(run.id, is_sent=bool(self._addresses))
        if not mishaps:
            return run
        listener(Notice(None, " ".join(mishaps)))
        gaps = [*run.report.gaps, *(Gap.general(mishap) for mishap in mishaps)]
        status: Status = "failed" if run.report.status == "failed" else "partial"
        return replace(run, report=replace(run.report, status=status, gaps=gaps))

    def _check_watchlist(self) -> None:
        names = load_watchlist(self._settings.config, self._watchlist).companies
        if [name.lower() for name in names] == [PORTFOLIO]:
            try:
                Portfolio(self._settings.home).holdings()
            except NoData as error:
                raise UsageError(f"{error} Or name the companies to watch.") from None


def _news_message(run: Run, headlines: list[str]) -> tuple[str, str] | None:
    """A notification's title and body, or None where there is nothing to tell."""
    status = run.report.status
    if not headlines and status == "complete":
        return None
    problems = gap_lines(
        gap for gap in run.report.gaps if not gap.incidental or gap.kind == "failed"
    )
    more = [f"And {len(headlines) - MAX_NAMED:,} more."] * (len(headlines) > MAX_NAMED)
    lines = [
        *headlines[:MAX_NAMED],
        *more,
        *problems[:MAX_NAMED],
        f"finance-crew runs show {run.id}",
    ]
    title = f"{len(headlines)} new" + f" ({status} run)" * (status != "complete")
    return title, "\n".join(lines)
