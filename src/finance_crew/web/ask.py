"""The first page, on which a question is asked."""

from starlette.responses import Response

from finance_crew import demo
from finance_crew.errors import UsageError
from finance_crew.finance.periods import read_day
from finance_crew.runs.records import tidied
from finance_crew.runs.store import RunStore
from finance_crew.web.runs import RunView
from finance_crew.web.setup import Readiness
from finance_crew.web.visit import Visit, get, post, redirect

RECENT = 8
EXAMPLES = (
    "What was Apple's best-performing product line last year?",
    "Compare the operating margins of Nike and Walmart over three years",
    "What does Nvidia say about export controls in its latest 10-K?",
)


def home(visit: Visit, problem: str | None = None) -> Response:
    workspace = visit.workspace
    recent = RunStore(workspace.settings.home).latest(RECENT)
    return visit.page(
        "ask.html",
        400 if problem else 200,
        problem=problem,
        ready=Readiness.of(workspace),
        examples=demo.QUESTIONS if workspace.is_demo else EXAMPLES,
        recent=[RunView.of(visit, stored) for stored in recent],
    )


def start(visit: Visit) -> Response:
    workspace = visit.workspace
    try:
        day = read_day(visit.text("as_of"), "The date") if visit.text("as_of") else None
        model, thread = (tidied(visit.text(name)) or None for name in ("model", "thread"))
        request = workspace.request(visit.text("question"), model, day, thread)
    except UsageError as error:
        return home(visit, str(error) if visit.text("question") else "Type a question first.")
    return redirect(workspace.runs.start(request, workspace.settings, bool(visit.text("review"))))


ROUTES = [get("/", home), post("/runs", start)]
