"""What the reader is told of a question: how it was read, and what its evidence leaves out."""

import re
from collections.abc import Iterator, Sequence

from finance_crew.evidence import Ledger, Note
from finance_crew.finance.catalogue import OVERVIEW, label
from finance_crew.finance.display import first_few, part_noun
from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe, period_label
from finance_crew.finance.units import currency_of
from finance_crew.planner.calls import MAX_READ, ToolCall
from finance_crew.text.intents import BARE_COMPS
from finance_crew.text.question import Request
from finance_crew.text.words import stems

MAX_LISTED = 5
_OPERATIONS = {
    "cagr": "compound growth",
    "mean": "the average",
    "sum": "the total",
    "sequential": "against the quarter before",
    "yearly": "against a year earlier",
    "change": "the change",
}
_PLACES = {"documents": "your documents", "news": "the news", "web": "the web"}


def describe_reading(request: Request, table_calls: Sequence[ToolCall] = ()) -> str:
    """`Read as: NKE; revenue; the last 5 fiscal years.`, and then the words that were not used."""
    parts = [", ".join(company.id for company in request.companies), *_asked_for(request)]
    parts += [f"printed tables: {', '.join(arguments['rows'])}" for _, arguments in table_calls]
    is_acted_on = request.is_acted_on or table_calls
    read = "; ".join(dict.fromkeys(filter(None, parts))) if is_acted_on else ""
    unused = _quoted(request.not_understood)
    return f"Read as: {read}." + f" Not used: {unused}." * bool(unused) if read else ""


def explain_unused(request: Request) -> str:
    """The words that were not understood, and how else to ask."""
    unused = _quoted(request.not_understood)
    said = f"The built-in planner did not understand {unused}."
    if request.is_acted_on:
        return f"{said} Set MODEL for open questions."
    if len(request.companies) != 1:
        return f"{said} Name a company and a metric, or set MODEL for open questions."
    [company] = request.companies
    search = f"What does {company.id} say about"
    if company.is_retailer and BARE_COMPS.search(unused):
        return (
            f'{said} For same-store sales, ask "{search} comparable sales?". '
            "For comparable companies, ask for a comps table."
        )
    return f'{said} To search its filings, ask "{search} ...?". Set MODEL for open questions.'


def note_shortfalls(question: str, request: Request, ledger: Ledger) -> None:
    """Add to the ledger what the question asked for and the evidence does not give."""
    currencies = {currency_of(figure.unit) for figure in ledger.figures.values()} - {None}
    if len(currencies) > 1:
        ledger.add_note(Note("Amounts in different currencies are neither converted nor ranked."))
    reasons = [*_unmet_themes(request, ledger), *_unmet_reading(request, ledger)]
    if currencies - {"USD"} and re.search(r"(?i)\bin (us )?(dollars|usd)", question):
        reasons.append("Amounts are in the currency of the filings, and were not converted.")
    for reason in reasons:
        ledger.add_gap(unanswered(reason))


def unanswered(reason: str) -> Gap:
    """A gap for a part of the question itself, and not for one company's figure."""
    return Gap.general(reason, "unknown")


def _quoted(phrases: Sequence[str]) -> str:
    return ", ".join(f'"{phrase.rstrip(".")}"' for phrase in dict.fromkeys(phrases))


def _asked_for(request: Request) -> Iterator[str]:
    if request.portfolio:
        yield "your portfolio"
    if request.conditions:
        yield f"a screen for {' and '.join(request.conditions)}"
        yield ", ".join(filter(None, [*request.sectors, request.industry]))
    if request.valuation is not None:
        yield "a valuation" + ", on the assumptions marked as yours" * bool(request.valuation)
    yield "with peers" * request.peers
    yield ", ".join(request.parts)
    metrics = [*map(label, request.metrics or request.segment_metrics)]
    yield "an overview" if request.metrics == OVERVIEW else first_few(metrics, MAX_LISTED)
    yield from (f"by {part_noun(by)}" for by in request.segments)
    if request.lookups or request.segments:
        yield " and ".join(map(_describe_timeframe, request.timeframes))
        yield _OPERATIONS.get(request.operation or "", "")
    yield from (tool.replace("_", " ") for tool in request.tools)
    yield from (f"a search of {_PLACES.get(where, f'its {where}')}" for where, _ in request.reading)


def _describe_timeframe(timeframe: Timeframe) -> str:
    if timeframe.last:
        return period_label(str(timeframe)).replace("-", " to ")
    unit = {"year": "fiscal year", "ttm": "twelve months"}.get(timeframe.kind, timeframe.kind)
    return f"the last {timeframe.count} {unit}s" if timeframe.count > 1 else f"the latest {unit}"


def _unmet_themes(request: Request, ledger: Ledger) -> Iterator[str]:
    """One metric of a broad word may be missing. With all of them missing, the word is unmet."""
    found = {(figure.company, figure.metric) for figure in ledger.figures.values()}
    missing = {(gap.company, gap.metric) for gap in ledger.gaps if gap.incidental}
    for word, metrics in request.themes.items():
        for company in request.companies:
            own = {(company.id, metric) for metric in metrics if metric in request.metrics}
            if own & missing and not own & found:
                yield f'No figure was found for "{word}" of {company.id}.'


def _unmet_reading(request: Request, ledger: Ledger) -> Iterator[str]:
    """Passages answer only a question that asks what a text says, and only on its topic."""
    passages = ledger.passages.values()
    if not passages:
        if any(where == "documents" for where, _ in request.reading):
            yield "Your documents say nothing about this."
        elif request.reading and not any(not gap.incidental for gap in ledger.gaps):
            yield "No passage was found."
        return
    for clause in request.unexplained:
        yield (
            f'The passages share words with "{clause}", and may not answer it. '
            "Set MODEL to have them read."
        )
    places = {where for where, _ in request.reading}
    periods = sum(timeframe.count for timeframe in request.timeframes)
    if "filings" in places and periods > 1 and not request.unexplained:
        yield "The filings of only one period were searched."
    if places - {"documents"} and len(request.companies) > MAX_READ:
        yield f"Passages were sought for only the first {MAX_READ} companies."
    mentioned = stems(" ".join(f"{passage.title} {passage.text}" for passage in passages))
    absent = [word for word in request.topic if not stems(word) <= mentioned]
    if absent and not request.unexplained:
        yield f'The passages do not mention "{" ".join(absent)}".'
