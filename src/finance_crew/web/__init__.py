"""The workspace in the browser: a front end with no logic of its own.

A page is a module with `ROUTES`, a template in templates/ that extends `base.html`, and an entry
in `app.py`. Its handlers are plain functions from a `Visit` to a response:

    def show(visit: Visit) -> Response:
        found = lookup_content(...)
        return visit.page("company.html", figures=traced(found))

    ROUTES = [get("/companies/{company}", show)]

In the template, `figures.body()`, `.table(table)` and `.number(figure)` print what the HTML report
prints, and `figures.traces()`, once, lets each number open its formula and its document.
Whatever changes anything is a `post`. A `FinanceCrewError` becomes the failed page.
templates/parts.html has the shared pieces, and static/workspace.js the few behaviours.
"""
