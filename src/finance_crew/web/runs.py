"""A run's page: its progress, its pauses, its report and its exports."""

from dataclasses import dataclass
from typing import Literal

from starlette.exceptions import HTTPException
from starlette.responses import Response

from finance_crew.errors import UsageError
from finance_crew.reports.export import save_report
from finance_crew.reports.html import Rendering
from finance_crew.reports.report import compose
from finance_crew.runs.events import Decision, Notice
from finance_crew.runs.records import MAX_QUESTION, tidied
from finance_crew.runs.state import joined_ledger
from finance_crew.runs.store import RunStore, StoredRun
from finance_crew.runs.views import TaskActivity, activity
from finance_crew.web.live_runs import LiveRun
from finance_crew.web.source import traced
from finance_crew.web.visit import Visit, get, post, redirect

State = Literal["working", "waiting", "unfinished", "complete", "partial", "failed"]


@dataclass(frozen=True)
class RunView:
    """A stored run, with what this process knows of it besides."""

    stored: StoredRun
    live: LiveRun | None

    @classmethod
    def of(cls, visit: Visit, stored: StoredRun) -> "RunView":
        return cls(stored, visit.workspace.runs.get(stored.id))

    @classmethod
    def named(cls, visit: Visit) -> "RunView":
        """The run that the address names. One that has just been started is not stored yet."""
        if live := visit.workspace.runs.get(visit.text("run")):
            return cls(live.stored, live)
        try:
            return cls.of(visit, RunStore(visit.workspace.settings.home).find(visit.text("run")))
        except UsageError:
            raise HTTPException(404, "There is no such run.") from None

    @property
    def url(self) -> str:
        return f"/runs/{self.stored.id}"

    @property
    def question(self) -> str:
        return self.stored.request.heading.question

    @property
    def state(self) -> State:
        if self.live and self.live.job.is_running:
            return "waiting" if self.live.pause else "working"
        if result := self.stored.result():
            return result.status
        return "failed" if self.live and self.live.job.problem else "unfinished"

    @property
    def is_reviewed(self) -> bool:
        """Whether the person was reviewing it, and so would want to again."""
        if self.live:
            return self.live.review
        return any(step.state in ("waiting", "revising") for step in self.stored.steps())

    @property
    def tasks(self) -> list[TaskActivity]:
        return activity(self.stored, list(self.live.events) if self.live else [])

    @property
    def notices(self) -> list[str]:
        """What the run said of itself as a whole. Of one that was stopped, its report says it."""
        events = list(self.live.events) if self.live and not self.live.is_stopping else []
        return [event.text for event in events if isinstance(event, Notice) and not event.task]


def show(visit: Visit, problem: str | None = None) -> Response:
    run = RunView.named(visit)
    pause = run.live and run.live.pause
    state, request = run.state, run.stored.request
    is_over = state not in ("working", "waiting") and run.stored.result()
    delivered = run.stored.as_delivered() if is_over else None
    store = RunStore(visit.workspace.settings.home)
    thread = store.in_thread(request.thread) if request.thread else []
    return visit.page(
        "run.html",
        400 if problem else 200,
        run=run,
        # It may have paused between the two looks. The stream then has the page drawn again.
        state="working" if state == "waiting" and not pause else state,
        pause=pause,
        evidence=_evidence(run.stored) if state == "waiting" else None,
        problem=problem or (run.live and run.live.job.problem),
        delivered=delivered,
        report=delivered and traced(delivered.report.content),
        thread=[RunView.of(visit, stored) for stored in thread],
    )


def _evidence(stored: StoredRun) -> Rendering:
    """What has been found so far, so that a reviewer can follow a number before accepting it."""
    ledger = joined_ledger(stored.steps())
    return traced(compose(stored.request.heading, "", ledger, 0, ()).content)


def events(visit: Visit) -> Response:
    run = RunView.named(visit)
    return visit.stream(
        lambda: bool(run.live and run.live.is_working),
        lambda: visit.render("activity.html", run=run, state="working"),
    )


def review(visit: Visit) -> Response:
    run, feedback = RunView.named(visit), tidied(visit.text("choice") or visit.text("feedback"))
    match visit.text("action") or "revise":
        case "revise" if not 0 < len(feedback) <= MAX_QUESTION:
            return show(visit, f"Say what should change, in at most {MAX_QUESTION:,} characters.")
        case "revise":
            decision = Decision("revise", feedback)
        case "accept" | "accept_all" if feedback:
            return show(visit, "You have typed feedback. Send it, or clear it to accept.")
        case "accept" | "accept_all" | "stop" as action:
            decision = Decision(action)
        case _:
            raise UsageError("A pause is answered with accept, accept_all, revise or stop.")
    if not (run.live and run.live.decide(visit.text("pause"), decision)):
        unsent = f' Your feedback was not sent: "{feedback}"' if visit.text("feedback") else ""
        return show(visit, f"That pause is over. This is the run as it stands now.{unsent}")
    return redirect(run.url)


def stop(visit: Visit) -> Response:
    if (run := RunView.named(visit)).live:
        run.live.stop()
    return redirect(run.url)


def resume(visit: Visit) -> Response:
    workspace, run = visit.workspace, RunView.named(visit)
    review = bool(visit.text("review"))
    return redirect(workspace.runs.resume(run.stored, workspace.settings, review))


def export(visit: Visit) -> Response:
    run = RunView.named(visit).stored.as_delivered()
    return visit.download(
        f"report-{run.id}", lambda path: save_report(path, run.report, run.to_json())
    )


ROUTES = [
    get("/runs/{run}", show),
    get("/runs/{run}/events", events),
    get("/runs/{run}/report.{extension}", export),
    post("/runs/{run}", review),
    post("/runs/{run}/stop", stop),
    post("/runs/{run}/resume", resume),
]
