"""Setting up: what works already, the SEC's contact, `doctor`'s findings and `data sync`."""

from dataclasses import dataclass
from datetime import datetime

from starlette.exceptions import HTTPException
from starlette.responses import Response

from finance_crew.environment import variable
from finance_crew.errors import UsageError
from finance_crew.market.sync import Sync
from finance_crew.models.providers import default_model
from finance_crew.project import save_contact
from finance_crew.settings import BUILTIN, Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import facts_key
from finance_crew.web.jobs import Progress
from finance_crew.web.visit import Visit, get, post, redirect
from finance_crew.web.workspace import Workspace

#: The jobs that this page shows, each in a template of its name.
JOBS = ("checks", "sync")


@dataclass(frozen=True)
class Readiness:
    """What is set up. Of a key, it knows only that there is one."""

    contact: str | None
    can_sync: bool
    stored: int
    synced: datetime | None
    has_fmp: bool
    has_tiingo: bool
    model: str

    @classmethod
    def of(cls, workspace: Workspace) -> "Readiness":
        settings, sync = workspace.settings, Sync(workspace.settings)
        return cls(
            contact=settings.sec_user_agent,
            can_sync=sync.possible,
            stored=Cache(settings.home).count(facts_key("")),
            synced=sync.last(),
            has_fmp=bool(settings.fmp_api_key),
            has_tiingo=bool(settings.tiingo_api_key),
            model=default_model(settings),
        )

    @property
    def has_model(self) -> bool:
        return self.model.lower() != BUILTIN

    @property
    def has_data(self) -> bool:
        return bool(self.contact or self.can_sync or self.stored or self.has_fmp)


def show(visit: Visit, problem: str | None = None) -> Response:
    workspace = visit.workspace
    if not workspace.is_demo and not workspace.jobs.get("checks"):
        workspace.jobs.start("checks", lambda progress: _examine(progress, offline=True))
    # Looked at first, so that a job which ends while the page is drawn has its part drawn again.
    running = list(filter(workspace.jobs.is_running, JOBS))
    ready, status = Readiness.of(workspace), 400 if problem else 200
    return visit.page("setup.html", status, ready=ready, running=running, problem=problem)


def contact(visit: Visit) -> Response:
    workspace, name, email = _own(visit), visit.text("name"), visit.text("email")
    try:
        save_contact(name, email)
    except UsageError as error:
        return show(visit, str(error))
    workspace.settings = Settings.load(offline=workspace.settings.offline)
    workspace.jobs.forget("checks")
    if (variable("SEC_USER_AGENT") or "").split() != f"{name} {email}".split():
        return show(
            visit,
            "It is saved in `.env`, but `SEC_USER_AGENT` is also set in the environment, which "
            "wins. Unset it there, and restart.",
        )
    return redirect("/setup")


def check(visit: Visit) -> Response:
    workspace = _own(visit)
    workspace.jobs.start("checks", lambda progress: _examine(progress, workspace.settings.offline))
    return redirect("/setup#checks")


def sync(visit: Visit) -> Response:
    workspace = _own(visit)
    workspace.jobs.start("sync", lambda progress: Sync(workspace.settings, progress).run())
    return redirect("/setup#sync")


def part(visit: Visit) -> Response:
    """A job's part of the page, as it stands."""
    return visit.page(f"setup_{_job_name(visit)}.html", ready=Readiness.of(visit.workspace))


def events(visit: Visit) -> Response:
    name, jobs = _job_name(visit), visit.workspace.jobs
    return visit.stream(
        lambda: jobs.is_running(name), lambda: visit.render(f"setup_{name}.html", ready=None)
    )


def _job_name(visit: Visit) -> str:
    if (name := visit.text("job")) not in JOBS:
        raise HTTPException(404)
    return name


def _own(visit: Visit) -> Workspace:
    if visit.workspace.is_demo:
        raise UsageError("The demo has no settings. Run `finance-crew serve` to use your own.")
    return visit.workspace


def _examine(progress: Progress, offline: bool) -> None:
    from finance_crew.doctor import examine  # It loads every store's module.

    checks = []
    for found in examine(None, offline):
        checks.append(found)
        progress(list(checks))


ROUTES = [
    get("/setup", show),
    post("/setup", contact),
    post("/setup/checks", check),
    post("/setup/sync", sync),
    get("/setup/{job}", part),
    get("/setup/{job}/events", events),
]
