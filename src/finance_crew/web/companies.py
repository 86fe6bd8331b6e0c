"""Finding a company, and its page: figures, statements, segments, peers, filings and reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, cast, get_args
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import Response

from finance_crew.documents.filings import Filings
from finance_crew.environment import importing_crewai
from finance_crew.errors import Unavailable, UnknownCompany, UsageError, unknown
from finance_crew.finance.figures import By
from finance_crew.finance.periods import Timeframe, read_day
from finance_crew.market.companies import AmbiguousCompany
from finance_crew.market.company_index import Company
from finance_crew.market.lookup import Lookup, look_up_segments, look_up_statements, look_up_summary
from finance_crew.market.market import Market
from finance_crew.reports.content import Content, lookup_content
from finance_crew.reports.definition import load_reports
from finance_crew.reports.export import save_figures
from finance_crew.screens.definition import read_field
from finance_crew.text.arguments import read_period
from finance_crew.web.source import traced
from finance_crew.web.visit import Visit, get, post, redirect

MAX_LISTED, MAX_FILINGS, MAX_CHANGES = 24, 15, 5
#: The periods that each tab offers. The first is shown unless another is asked for.
PERIODS = {
    "overview": {
        "last 5 years": "5 years",
        "last 10 years": "10 years",
        "last 8 quarters": "Quarters",
    },
    "statements": {
        "last 2 years": "2 years",
        "last 5 years": "5 years",
        "quarter": "Latest quarter",
    },
    "segments": {"last 3 years": "3 years", "year": "Latest year", "quarter": "Latest quarter"},
}


@dataclass(frozen=True)
class CompanyView:
    """The company that an address names, in the market of that request."""

    market: Market
    company: Company
    id: str

    @classmethod
    def named(cls, visit: Visit) -> "CompanyView":
        market = visit.workspace.market()
        try:
            company = market.companies.resolve(visit.text("company"))
        except UnknownCompany as error:
            raise HTTPException(404, str(error)) from None
        return cls(market, market.with_common_name(company), market.companies.lasting_id(company))

    @property
    def url(self) -> str:
        return _url(self.id)

    def page(self, visit: Visit, tab: str) -> Response:
        """The page's frame. The script then asks for the tab, which may have to be fetched."""
        reports = load_reports(visit.workspace.settings.config).values()
        own = [report for report in reports if report.spec.companies != "any"]
        return visit.page("company.html", view=self, tab=tab, reports=own)


def company_links(market: Market, companies: Iterable[Company]) -> dict[Company, str]:
    return {company: _url(market.companies.lasting_id(company)) for company in companies}


def _url(id: str) -> str:
    return f"/companies/{quote(id, safe='')}"


def find(visit: Visit) -> Response:
    market, text, problem = visit.workspace.market(), visit.text("q"), None
    companies = market.companies
    if not text:
        found = companies.company_index.with_facts()
    else:
        try:
            return redirect(_url(companies.lasting_id(companies.resolve(text))))
        except AmbiguousCompany as error:
            found = error.candidates
        except Unavailable as error:
            found = companies.complete(text)
            problem = None if found else str(error)
    listed = company_links(market, found[:MAX_LISTED])
    return visit.page("companies.html", listed=listed, count=len(found), problem=problem)


def suggest(visit: Visit) -> Response:
    market = visit.workspace.market()
    found = company_links(market, market.companies.complete(visit.text("typed")))
    options = [(c.name, c.symbol or f"CIK {c.cik}", {"href": url}) for c, url in found.items()]
    return visit.page("options.html", options=options)


def show(visit: Visit) -> Response:
    if (tab := _tab(visit)) not in TABS:
        raise HTTPException(404)
    view = CompanyView.named(visit)
    return TABS[tab](visit, view) if visit.is_partial else view.page(visit, tab)


def export(visit: Visit) -> Response:
    if (tab := _tab(visit)) not in PERIODS:
        raise HTTPException(404)
    view = CompanyView.named(visit)
    return visit.download(
        f"{quote(view.id, safe='')}-{tab}",
        lambda path: save_figures(path, _look_up(visit, view), visit.workspace.banner),
    )


def report(visit: Visit) -> Response:
    since = read_day(visit.text("since"), "The date") if visit.text("since") else None
    companies, watchlist = visit.text("company").split(), visit.text("watchlist") or None
    return redirect(visit.workspace.start_report(visit.text("report"), companies, since, watchlist))


def _tab(visit: Visit) -> str:
    return str(visit.request.path_params.get("tab", "overview"))


def _period(visit: Visit) -> str:
    return visit.text("period") or next(iter(PERIODS[_tab(visit)]))


def _look_up(visit: Visit, view: CompanyView) -> Lookup:
    timeframe = read_period(_period(visit), view.market, [view.id])
    match _tab(visit):
        case "statements":
            return look_up_statements(view.market, view.id, timeframe)
        case "segments":
            return _segments(view, visit.text("by"), timeframe)
    return look_up_summary(view.market, view.id, timeframe)


def _segments(view: CompanyView, by: str, timeframe: Timeframe) -> Lookup:
    """With no breakdown asked for, the first that the company reports."""
    if by and by not in get_args(By):
        raise UsageError(unknown("breakdown", by[:40], get_args(By)))
    tried = []
    for each in [by] if by else ["segment", "product", "geography"]:
        tried.append(found := look_up_segments(view.market, view.id, cast(By, each), timeframe))
        if found.figures:
            return found
    return tried[0]


def _figures(visit: Visit, view: CompanyView) -> Response:
    found, tab = _look_up(visit, view), _tab(visit)
    return visit.page(
        "company_figures.html",
        view=view,
        tab=tab,
        periods=PERIODS[tab],
        period=_period(visit),
        by=visit.text("by") or next((figure.by for figure in found.figures if figure.by), None),
        figures=traced(lookup_content(found)),
    )


def _peers(visit: Visit, view: CompanyView) -> Response:
    others = read_field("watchlist", visit.text("with") or [])
    content = _from_tool(visit, view, "comps", [view.id, *others])
    links = {label: _url(id) for id, label in content.labels.items()}
    return visit.page("company_peers.html", view=view, figures=traced(content, links))


def _filings(visit: Visit, view: CompanyView) -> Response:
    if visit.part == "redline":
        content = _from_tool(visit, view, "filing_changes", [view.id], top=MAX_CHANGES)
        return visit.page("company_changes.html", view=view, figures=traced(content))
    filings = Filings(view.market, view.company)
    listed = list(islice(filings.listed(), MAX_FILINGS))
    return visit.page("company_filings.html", filings=filings, listed=listed)


def _from_tool(
    visit: Visit, view: CompanyView, name: str, companies: list[str], **arguments: Any
) -> Content:
    with importing_crewai():
        from finance_crew.tools import TOOLS
        from finance_crew.tools.tool import ToolContext

    tool = TOOLS[name](tool_context=ToolContext(visit.workspace.settings, view.market))
    return tool.look_up(companies=companies, **arguments)


TABS: dict[str, Callable[[Visit, CompanyView], Response]] = {
    **dict.fromkeys(PERIODS, _figures),
    "peers": _peers,
    "filings": _filings,
}
ROUTES = [
    get("/companies", find),
    get("/suggestions/companies", suggest),
    get("/companies/{company}", show),
    get("/companies/{company}/{tab}.{extension}", export),
    get("/companies/{company}/{tab}", show),
    post("/reports", report),
]
