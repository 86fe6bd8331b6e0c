"""Answering a question from a printed table, where nothing else can and the row is plain."""

import re
from contextlib import suppress

from finance_crew.documents.cover import Cover
from finance_crew.documents.table_figures import TableReader
from finance_crew.errors import FinanceCrewError, Unavailable
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.planner.calls import ToolCall
from finance_crew.tables.headings import ODD, is_adjusted, read_timing
from finance_crew.text.company_names import Named, find_companies
from finance_crew.text.question import Request, read_request_about
from finance_crew.text.words import Mention, blanked

TOOL = "read_table"
#: How a question asks for one number. Any other word must be in the table.
_ASKING = re.compile(
    r"(?i)\b(what|how much|how many|was|were|is|are|did|does|do|has|have|its|during|tell me"
    r"|please|report(ed)?)\b|['\u2019]s\b|[?.]\s*$"
)


def table_calls(question: str, request: Request, reader: TableReader) -> list[ToolCall]:
    """The look-ups that answer the whole question from one company's tables, or none."""
    is_other = request.conditions or request.portfolio or request.reading or request.tools
    if is_other or request.peers or len(request.companies) + len(request.unresolved) > 1:
        return []
    is_read = request.lookups and not request.not_understood
    if is_read and any(_has_statements(reader.market, company) for company in request.companies):
        return []
    with suppress(FinanceCrewError):
        if reporter := reader.reporter_in(question):
            return _document_calls(question, request, reporter, reader)
        if request.companies and is_adjusted([question]):
            rest = blanked(question, *find_companies(question, reader.market.companies))
            return _cell_calls(request.companies[0].id, rest, reader)
    return []


def _document_calls(
    question: str, request: Request, reporter: Mention[Cover], reader: TableReader
) -> list[ToolCall]:
    """Metrics from a company's reports if the market lacks them, or else one of their cells."""
    market = reader.market
    listed = (m for m in find_companies(question, market.companies) if isinstance(m.value, Company))
    if any(other.end <= reporter.start or other.start >= reporter.end for other in listed):
        return []
    name = re.sub(r"['\u2019]s?$", "", question[reporter.start : reporter.end])
    if not any(_has_statements(market, company) for company in request.companies):
        company: Mention[Named] = Mention(reporter.start, reporter.end, Company(name, name))
        if calls := _metric_calls(name, read_request_about(question, company, market), reader):
            return calls
    return _cell_calls(name, blanked(question, reporter), reader)


def _has_statements(market: Market, company: Company) -> bool:
    """Whether the market has a company's figures, or would but for an outage."""
    try:
        return bool(market.financials(company).statements.ends("year"))
    except Unavailable as error:
        return error.kind == "failed"


def _metric_calls(name: str, request: Request, reader: TableReader) -> list[ToolCall]:
    """The request's metrics, if the statements in the documents give any that it names."""
    if request.not_understood or request.parts or request.segments:
        return []
    calls: list[ToolCall] = []
    has_answer = False
    for lookup in request.lookups:
        columns = [_column(lookup.timeframe, name, reader)]
        found = [f for f in reader.read(name, lookup.metrics, columns) if isinstance(f, Figure)]
        has_answer = has_answer or bool(found)
        rows = lookup.metrics if lookup.required else list(dict.fromkeys(f.metric for f in found))
        calls += [(TOOL, {"document": name, "rows": rows, "columns": columns})] * bool(rows)
    return calls if has_answer else []


def _column(timeframe: Timeframe, name: str, reader: TableReader) -> str:
    """A timeframe with its periods named, since "the latest" is the documents' latest."""
    last = timeframe.last or reader.latest(name, timeframe.kind)
    return str(Timeframe(timeframe.kind, last, timeframe.count))


def _cell_calls(name: str, question: str, reader: TableReader) -> list[ToolCall]:
    """One row in one period, if every word of the question belongs to exactly one cell."""
    timing, words = read_timing(question)
    row = " ".join(re.sub(r"(\s+(in|for|of|the))+\s*$", "", _ASKING.sub(" ", words)).split())
    if timing.mixed or not timing.year or timing.months == ODD or not row:
        return []
    column = str(timing)
    if not any(isinstance(found, Figure) for found in reader.read(name, [row], [column])):
        return []
    return [(TOOL, {"document": name, "rows": [row], "columns": [column]})]
