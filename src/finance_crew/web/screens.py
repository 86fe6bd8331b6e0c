"""Screens: writing one, running it, who entered and left, and saving it to screens.yaml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.responses import Response

from finance_crew.errors import UsageError
from finance_crew.finance.catalogue import completing
from finance_crew.finance.display import capitalized
from finance_crew.reports.content import screen_content
from finance_crew.reports.export import save_screen
from finance_crew.screens.definition import SELECTING, Screen, choose_screen
from finance_crew.screens.job import MAX_NAMED, Outcome, ScreenJob
from finance_crew.screens.results import History
from finance_crew.screens.saved import as_typed, from_typed, load_screens, store_screen
from finance_crew.web.companies import company_links
from finance_crew.web.source import traced
from finance_crew.web.visit import Visit, address, get, post

#: The keys that the form has. A saved screen keeps its others, such as its schedule.
KEYS = ("description", *sorted(SELECTING), "columns", "sort", "limit")
MAX_OPTIONS, MAX_HISTORY = 7, 10


@dataclass(frozen=True)
class ScreenForm:
    """A saved screen or a new one, with whatever has been typed over it."""

    visit: Visit
    name: str
    typed: Mapping[str, str]
    is_saved: bool

    @classmethod
    def of(cls, visit: Visit) -> "ScreenForm":
        name = visit.text("name")
        saved = _as_saved(visit, name)
        typed = {key: visit.text(key).replace("\r\n", "\n") for key in KEYS}
        typed = typed if visit.text("edited") else saved
        return cls(visit, name, typed, bool(name) and typed == saved)

    def url(self, path: str = "/screens") -> str:
        typed = {} if self.is_saved else {"edited": 1, **self.typed}
        return address(path, name=self.name, **typed)

    @property
    def job_name(self) -> str:
        return f"screen {address('', name=self.name, saved=self.is_saved, **self.typed)}"

    def screen(self) -> Screen:
        """Only a screen that is as it was saved joins the history of its name."""
        config = self.visit.workspace.settings.config
        if not self.typed["where"]:
            raise UsageError("Write a condition, such as `net_margin > 20%`.")
        if self.is_saved:
            return choose_screen(config, self.name, {})
        return choose_screen(config, None, from_typed(self.typed))

    def start(self) -> Response:
        workspace, screen = self.visit.workspace, self.screen()
        job = ScreenJob(workspace.settings, screen.name, scheduled=False, notify=False)
        workspace.jobs.start(
            self.job_name, lambda progress: job.run(screen, workspace.as_of, progress)
        )
        return self.visit.go(self.url())


def _as_saved(visit: Visit, name: str) -> dict[str, str]:
    """The form's fields for a saved screen. With no name, they are empty."""
    config = visit.workspace.settings.config
    if name and name not in load_screens(config):
        raise HTTPException(404, f'There is no saved screen called "{name[:64]}".')
    stored = as_typed(config, name) if name else {}
    return {key: stored.get(key, "").strip() for key in KEYS}


def show(visit: Visit) -> Response:
    form, workspace = ScreenForm.of(visit), visit.workspace
    screen = problem = None
    try:
        screen = form.screen() if form.typed["where"] else None
    except UsageError as error:
        problem = str(error)
    if visit.is_partial:
        return visit.page("screen_reading.html", screen=screen, problem=problem)
    job = workspace.jobs.get(form.job_name)
    # It may end at any moment, and what is shown must be of one moment.
    is_running = bool(job and job.is_running)
    outcome: Outcome | None = job.result if job and not is_running else None
    history = History(workspace.settings.home, screen, workspace.as_of).runs() if screen else []
    matches = None
    if outcome:
        content = screen_content(outcome, most_named=MAX_NAMED)
        urls = company_links(workspace.market(), (each.company for each in outcome.result.shown))
        matches = traced(content, {content.names[c.id]: url for c, url in urls.items()})
    return visit.page(
        "screens.html",
        form=form,
        screen=screen,
        problem=problem,
        job=job,
        is_running=is_running,
        outcome=outcome,
        matches=matches,
        history=history[:MAX_HISTORY],
        saved=load_screens(workspace.settings.config),
    )


def suggest(visit: Visit) -> Response:
    """The metrics for the word that is being typed."""
    word = re.search(r"(?<![\w.$])[A-Za-z]\w+\Z", str(visit.fields.get("typed", ""))[-80:])
    if not word or word[0].lower() in ("and", "or", "not", "in", "of", "the", "asc", "desc"):
        return visit.page("options.html", options=[])
    options = [
        (metric.name, capitalized(metric.label), {"text": metric.name, "replaces": len(word[0])})
        for metric in completing(word[0])[:MAX_OPTIONS]
    ]
    return visit.page("options.html", options=options)


def run(visit: Visit) -> Response:
    return ScreenForm.of(visit).start()


def save(visit: Visit) -> Response:
    form, name = ScreenForm.of(visit), visit.text("save_as")
    form.screen()
    config = visit.workspace.own_folder("config")
    if name != form.name and name in load_screens(config):
        raise UsageError(f'There is a screen called "{name}" already. Choose another name.')
    store_screen(config, name, form.typed)
    return ScreenForm(visit, name, _as_saved(visit, name), True).start()


def export(visit: Visit) -> Response:
    job = visit.workspace.jobs.get(ScreenForm.of(visit).job_name)
    if not (job and (outcome := job.result)):
        raise HTTPException(404, "That result is no longer kept. Run the screen again.")
    return visit.download("screen", lambda path: save_screen(path, outcome, visit.workspace.banner))


ROUTES = [
    get("/screens", show),
    get("/screens/matches.{extension}", export),
    get("/suggestions/metrics", suggest),
    post("/screens", run),
    post("/screens/save", save),
]
