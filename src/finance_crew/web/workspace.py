"""What all of the pages share: the settings, and the work that goes on in the background."""

import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Literal

from finance_crew import demo
from finance_crew.market.market import Market
from finance_crew.portfolio.broker_files import Export
from finance_crew.project import with_own_folder
from finance_crew.reports.definition import find_report, load_reports
from finance_crew.research import request_report
from finance_crew.runs.records import RunRequest, new_thread
from finance_crew.settings import BUILTIN, Settings
from finance_crew.web.jobs import KEPT_RESULTS, Jobs
from finance_crew.web.live_runs import LiveRuns


@dataclass
class Workspace:
    settings: Settings
    is_demo: bool = False
    runs: LiveRuns = field(default_factory=LiveRuns)
    jobs: Jobs = field(default_factory=Jobs)
    #: Whether the server is shutting down, which ends the streams of events.
    is_closing: Callable[[], bool] = lambda: False
    #: The files of holdings that were last looked at, each with an id by which to import it.
    previews: deque[tuple[str, Export]] = field(default_factory=lambda: deque(maxlen=KEPT_RESULTS))

    @property
    def as_of(self) -> date | None:
        """The day on which the market stands still, if it does."""
        return demo.TODAY if self.is_demo else None

    @property
    def banner(self) -> str | None:
        """The warning that every report and download carries, if there is one."""
        return demo.BANNER if self.is_demo else None

    def own_folder(self, name: Literal["config", "knowledge"]) -> Path:
        """The folder to write to, which is never one inside the package."""
        self.settings = with_own_folder(self.settings, name)
        folder: Path = getattr(self.settings, name)
        return folder

    def start_report(
        self,
        name: str,
        companies: Sequence[str],
        since: date | None = None,
        watchlist: str | None = None,
    ) -> str:
        """Start a standard report, and return the address of its page."""
        settings, report = self.settings, find_report(load_reports(self.settings.config), name)
        request = request_report(
            report,
            companies,
            settings,
            since=since,
            watchlist=watchlist,
            model=BUILTIN if self.is_demo else None,
            as_of=self.as_of,
            banner=self.banner,
        )
        return self.runs.start(request, settings)

    def market(self) -> Market:
        """A market for one request. It remembers outages, so none is kept for longer."""
        return Market(self.settings, self.as_of)

    def request(
        self,
        question: str,
        model: str | None = None,
        as_of: date | None = None,
        thread: str | None = None,
    ) -> RunRequest:
        """A question as this workspace asks it: in a thread, so that others can follow it."""
        model = BUILTIN if self.is_demo else model
        return RunRequest.of(
            question, self.settings, model, as_of or self.as_of, thread or new_thread(), self.banner
        )


@contextmanager
def demo_workspace() -> Iterator[Workspace]:
    """The fictional market. Nothing that is done in it is kept."""
    with demo.demo_settings() as settings:
        demo.add_annual_reports(settings.home)
        (knowledge := settings.home / "knowledge").mkdir()
        config = shutil.copytree(settings.config, settings.home / "config")
        yield Workspace(replace(settings, config=config, knowledge=knowledge), is_demo=True)
