"""What a job last said of itself, for a page that waits for it."""

from starlette.responses import Response

from finance_crew.web.visit import Visit, get


def events(visit: Visit) -> Response:
    job = visit.workspace.jobs.get(visit.text("job"))
    return visit.stream(
        lambda: bool(job and job.is_running),
        lambda: visit.render("progress.html", text=(job and job.progress) or visit.text("text")),
    )


ROUTES = [get("/progress", events)]
