"""`Job`, which locks and notifies, and `ScreenJob`, which runs a screen and keeps its history."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from finance_crew.errors import FinanceCrewError, SourceFailure, UsageError
from finance_crew.finance.figures import Gap, Status
from finance_crew.redaction import redact
from finance_crew.screens.definition import Screen
from finance_crew.screens.engine import run_screen
from finance_crew.screens.results import Changes, History, Progress, Screening
from finance_crew.settings import Settings
from finance_crew.sources.http import Deadline

#: The most companies that a notification lists.
MAX_NAMED = 40
#: The SEC rebuilds its archives every night.
FRESH = timedelta(hours=20)


@dataclass
class Outcome:
    """A finished screen, with what changed and what happened afterwards."""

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
        document["gaps"] += [Gap.general(mishap).to_json() for mishap in self.mishaps]
        return redact(msgspec.json.format(msgspec.json.encode(document)).decode()).encode()


class Job:
    """Work that cron may start. If `scheduled`, it notifies and never overlaps itself."""

    def __init__(
        self, settings: Settings, name: str, scheduled: bool, notify: bool, alone: bool = False
    ) -> None:
        if notify and not settings.notify:
            raise UsageError("--notify needs FINANCE_CREW_NOTIFY: one or more apprise URLs.")
        self._settings = settings
        self._name = name
        self._scheduled = scheduled
        self._runs_alone = alone or scheduled
        self._addresses = settings.notify if scheduled or notify else ()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Notify of any failure in the block, and keep a scheduled run from overlapping itself."""
        try:
            with self._alone() if self._runs_alone else nullcontext():
                yield
        except FinanceCrewError as error:
            error.args = (" ".join([str(error), *self.notify("failed", str(error))]),)
            raise
        except Exception as error:
            self.notify("failed", f"An unexpected {type(error).__name__}. See cron.log.")
            raise

    def notify(self, title: str, body: str) -> list[str]:
        """Send a message, if this job notifies, and return what went wrong."""
        title, timeout = f"{self._name}: {title}", self._settings.http_timeout
        return send(self._addresses, title, body, timeout) if self._addresses else []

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


class ScreenJob(Job):
    """Runs one screen. If `scheduled`, it also refreshes stale data."""

    def __init__(self, settings: Settings, name: str | None, scheduled: bool, notify: bool) -> None:
        super().__init__(settings, name or "screen", scheduled, notify)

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
                outcome.mishaps += self.notify(*message)
            if not outcome.mishaps:
                history.mark_announced(news)
        return outcome

    @property
    def folder(self) -> Path:
        """Where this screen's dated results are kept."""
        return self._settings.home / "screens" / self._name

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
            return [Gap.general(f"The stored data is not fresh. {error}", "failed")]
        reasons = (f"{name} was not refreshed: {reason}" for name, reason in damaged.items())
        return [Gap.general(reason, incidental=True) for reason in reasons]


def change_message(result: Screening, changes: Changes) -> tuple[str, str] | None:
    """A notification's title and body, or None where there is nothing to tell."""
    if not (changes.entered or changes.left) and result.status == "complete":
        return None
    title = f"{len(changes.entered)} entered, {len(changes.left)} left"
    lines = [
        _listed("Entered", [str(company) for company in changes.entered]),
        _listed("Left", changes.left),
        result.summary(),
        result.unjudged(),
        *result.notes,
        *(gap.reason for gap in result.problems[:MAX_NAMED] if not gap.incidental),
    ]
    status = "" if result.status == "complete" else f" ({result.status} run)"
    return title + status, "\n".join(filter(None, lines))


def send(addresses: Sequence[str], title: str, body: str, timeout: float) -> list[str]:
    """Notify through apprise, and return what went wrong. Addresses are secrets: none is named."""
    import apprise

    logging.getLogger("apprise").disabled = True  # Its messages quote addresses.
    problems = []
    for number, address in enumerate(addresses, start=1):
        which = f"Address {number} of FINANCE_CREW_NOTIFY"
        notifier = apprise.Apprise()
        if not notifier.add(address):
            problems.append(f"{which} is not an apprise URL. Write one like json://host/path.")
            continue
        notify = partial(
            notifier.notify, redact(body), title, body_format=apprise.NotifyFormat.TEXT
        )
        try:
            if not Deadline(which, timeout).run(notify):
                problems.append(
                    f"{which} did not take the message. Check it; the next run tries again."
                )
        except SourceFailure as failure:
            problems.append(str(failure))
    return problems


def _listed(heading: str, names: Sequence[str]) -> str | None:
    more = f", and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return f"{heading}: {', '.join(names[:MAX_NAMED])}{more}" if names else None
