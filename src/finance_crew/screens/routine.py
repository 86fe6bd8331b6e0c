"""A screen's whole run: refresh, test, compare, store and tell."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.finance.figures import Gap, Status
from finance_crew.redaction import redact
from finance_crew.screens.definition import Screen
from finance_crew.screens.engine import run_screen
from finance_crew.screens.history import Changes, History
from finance_crew.screens.notification import change_message, send
from finance_crew.screens.results import Progress, Screening
from finance_crew.settings import Settings

#: The SEC rebuilds its archives every night.
FRESH = timedelta(hours=20)


@dataclass
class Outcome:
    result: Screening
    changes: Changes
    #: What went wrong after the screen itself had run.
    mishaps: list[str] = field(default_factory=list)
    #: The crew's write-ups of new entrants, as `ask --json` gives them.
    research: list[dict[str, Any]] = field(default_factory=list)
    as_of: date | None = None

    @property
    def status(self) -> Status:
        return "partial" if self.mishaps and self.result.status != "failed" else self.result.status

    def to_json(self) -> bytes:
        document = self.result.to_json()
        document |= {
            "status": self.status,
            "entered": [company.id for company in self.changes.entered],
            "left": self.changes.left,
            "as_of": self.as_of,
            "since": self.changes.since,
            "research": self.research,
        }
        document["gaps"] += [Gap(None, None, None, mishap).to_json() for mishap in self.mishaps]
        return redact(msgspec.json.format(msgspec.json.encode(document)).decode()).encode()


class Routine:
    """A `scheduled` run also refreshes stale data, refuses to overlap itself, and notifies."""

    def __init__(self, settings: Settings, name: str | None, scheduled: bool, notify: bool) -> None:
        if notify and not settings.notify:
            raise UsageError("--notify needs FINANCE_CREW_NOTIFY: one or more apprise URLs.")
        self._settings = settings
        self._name = name or "screen"
        self._scheduled = scheduled
        self._addresses = settings.notify if scheduled or notify else ()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Around everything that can fail, screens.yaml included: nobody may be watching."""
        try:
            with self._alone() if self._scheduled else nullcontext():
                yield
        except FinanceCrewError as error:
            error.args = (" ".join([str(error), *self._tell("failed", str(error))]),)
            raise
        except Exception as error:
            self._tell("failed", f"An unexpected {type(error).__name__}. See cron.log.")
            raise

    def run(self, screen: Screen, as_of: date | None, progress: Progress) -> Outcome:
        history = History(self._settings.home, screen, as_of)
        try:
            result = run_screen(
                screen, self._settings, as_of, progress, lambda: self._sync(progress)
            )
        except FinanceCrewError as error:
            history.record_failure(str(error))
            raise
        changes = history.record(result, announcing=bool(self._addresses))
        outcome = Outcome(result, changes, as_of=as_of)
        if self._addresses:
            news = history.unannounced(result)
            if message := change_message(result, news):
                outcome.mishaps += self._tell(*message)
            if not outcome.mishaps:
                history.mark_announced(news)
        return outcome

    def save(self, outcome: Outcome, text: str) -> Path:
        """Write the dated result, as JSON and as text. Each file is whole or absent."""
        folder = self._settings.home / "screens" / self._name
        stem = f"{datetime.now():%Y-%m-%d-%H%M%S}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for suffix, content in {"txt": f"{text}\n".encode(), "json": outcome.to_json()}.items():
                (scratch := folder / ".writing").write_bytes(content)
                path = scratch.replace(folder / f"{stem}.{suffix}")
        except OSError as error:
            raise FinanceCrewError(f"Cannot write to {folder}: {error.strerror}.") from None
        return path

    def _sync(self, progress: Progress) -> list[Gap]:
        if not self._scheduled:
            return []
        from finance_crew.market.sync import Sync

        sync = Sync(self._settings, progress)
        last = sync.last()
        if not sync.possible or (last and datetime.now() - last < FRESH):
            return []
        try:
            damaged = sync.run().damaged
        except FinanceCrewError as error:
            return [Gap(None, None, None, f"The stored data is not fresh. {error}", "failed")]
        reasons = (f"{name} was not refreshed: {reason}" for name, reason in damaged.items())
        return [Gap(None, None, None, reason, incidental=True) for reason in reasons]

    def _tell(self, title: str, body: str) -> list[str]:
        return send(self._addresses, f"{self._name}: {title}", body) if self._addresses else []

    @contextmanager
    def _alone(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self._settings.home / "locks" / f"{os.fsencode(self._name).hex()[:200]}")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise FinanceCrewError(
                f"{self._name} is still running, so this run is skipped."
            ) from None
        except OSError as error:
            raise FinanceCrewError(f"Cannot use {self._settings.home}: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()
