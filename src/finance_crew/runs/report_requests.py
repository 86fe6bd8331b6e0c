"""What a standard report is asked for: its companies, its period and its dates."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from finance_crew.errors import Unavailable, UsageError
from finance_crew.finance.figures import Gap
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.reports.definition import Definition, fill_text
from finance_crew.reports.labels import listed
from finance_crew.runs.records import ReportRequest
from finance_crew.screens.definition import PORTFOLIO
from finance_crew.text.arguments import read_calendar_year, read_period

MAX_COMPANIES = 20
#: A title names no more companies than this.
MAX_NAMED = 4


def report_request(
    report: Definition,
    names: Sequence[str],
    market: Market,
    period: str | None = None,
    since: date | None = None,
) -> ReportRequest:
    """Check what a report is given. A name that fits no company becomes a gap."""
    if problem := wrong_count(report, len(names)):
        raise UsageError(problem)
    for option, value in {"period": period, "since": since}.items():
        if value and not report.spec.uses(option):
            raise UsageError(f'The {report.name} report has no use for "{option}". Leave it out.')
    companies: dict[Company, None] = {}
    gaps = []
    for name in names:
        try:
            companies[market.companies.resolve(name)] = None
        except Unavailable as error:
            gaps.append(Gap.of(error))
    if period and read_calendar_year(period) is None:
        read_period(period, market, [company.id for company in companies])
    is_void = bool(gaps and not companies)
    return ReportRequest(report.name, tuple(companies), period, since, tuple(gaps), is_void)


def wrong_count(report: Definition, count: int) -> str | None:
    """Why a report cannot be made for so many companies, if it cannot."""
    takes, subject = report.spec.companies, f"The {report.name} report"
    if not count and takes != "any":
        return f"{subject} needs a company. Try: finance-crew report {report.name} AAPL"
    if count > 1 and takes == "one":
        return f"{subject} is of one company. Put a name of several words in quotes."
    if count > MAX_COMPANIES:
        return f"{subject} takes at most {MAX_COMPANIES} companies."
    return None


def describe_request(request: ReportRequest) -> str:
    """`the comps report of JBLU, DAL for CY2024`."""
    parts = {
        "of": ", ".join(company.id for company in request.companies),
        "without": ", ".join(company.id for company in request.excluded),
        "for": request.period and request.period.replace("last 1 ", "the latest "),
        "since": request.since,
    }
    said = (f" {link} {words}" for link, words in parts.items() if words)
    return f"the {request.name} report{''.join(said)}"


def argument_values(report: Definition, request: ReportRequest, market: Market) -> dict[str, Any]:
    """What each placeholder stands for in a look-up."""
    ids = list(map(market.companies.lasting_id, request.companies))
    excluded = list(map(market.companies.lasting_id, request.excluded))
    named = {"company": next(iter(ids), None), "companies": ids, "excluded": excluded}
    return _dates(report, request, market) | named


def in_words(template: str, report: Definition, request: ReportRequest, market: Market) -> str:
    """A title or a brief, with the companies under the names that people write."""
    names = [market.with_common_name(company).common_name for company in request.companies]
    if len(names) > MAX_NAMED:
        names = [*names[: MAX_NAMED - 1], f"{len(names) - MAX_NAMED + 1} others"]
    words = {name: value or "" for name, value in _dates(report, request, market).items()}
    words |= {"company": next(iter(names), ""), "companies": listed(names)}
    words["excluded"] = listed([company.common_name for company in request.excluded])
    return fill_text(template, words).strip(" :,") or report.name


def _dates(report: Definition, request: ReportRequest, market: Market) -> dict[str, str | None]:
    return {
        "period": request.period or report.spec.period,
        "since": str(request.since) if request.since else None,
        "watchlist": None if request.companies else request.watchlist or PORTFOLIO,
        "today": str(market.as_of or date.today()),
    }
