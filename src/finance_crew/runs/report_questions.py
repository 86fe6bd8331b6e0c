"""Reading a question that asks for a standard report, and feedback on what a report is to cover."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.reports.definition import Definition
from finance_crew.runs.records import ReportRequest
from finance_crew.runs.report_requests import wrong_count
from finance_crew.text.company_names import find_companies, subjects_among
from finance_crew.text.conditions import EXCLUDES
from finance_crew.text.feedback import amended
from finance_crew.text.intents import BARE_COMPS, MANNERS, PORTFOLIO
from finance_crew.text.lookups import Lookup
from finance_crew.text.metrics import find_metrics
from finance_crew.text.question import Context, Request
from finance_crew.text.timeframes import find_since, read_timeframes, time_words
from finance_crew.text.times import find_calendar_years, find_periods
from finance_crew.text.words import READ, Mention, Span, any_of, blanked, unused_words

#: In a phrase of `asked_by`, this stands for any words of the same sentence.
_GAP = re.compile(r"\.\.\.|\u2026|\{\w+\}(?:['\u2019]s)?")
#: What people say when they ask for any report. Each is of the latest, unless it is told.
_ASKING = any_of(
    r"build|create|prepare|write( up)?|draft|make|run|put together|a (note|memo)",
    r"any(thing)?|latest|(most )?recent|current|basis",
    r"(vs|versus|from|since|against) the (prior|previous)(?= \0| 10-K| annual report)|vs|versus",
)
#: Words of exclusion, and the names that follow, once those are blanked.
_EXCLUSION = re.compile(
    rf"(?i)(?:{EXCLUDES.pattern}|\b(?:without|minus|not))[ -]{READ}+"
    rf"(?:(?:,|,? (?:and|n?or)) {READ}+)*"
)
_WORD = re.compile(r"[^\W_][\w&/'\u2019-]*")


def report_asked_for(
    question: str, reports: Mapping[str, Definition], market: Market, before: Context | None
) -> ReportRequest | None:
    """The report whose phrases a question has, unless it goes on to ask for figures of its own."""
    covered = {
        name: sum(words.end - words.start for words in _find_phrases(question, report))
        for name, report in reports.items()
    }
    for name in sorted(filter(covered.get, covered), key=lambda name: -covered[name]):
        if request := read_report_question(question, reports[name], market, before):
            return request
    return None


def read_report_question(
    question: str, report: Definition, market: Market, before: Context | None
) -> ReportRequest | None:
    """What a question gives a report, with a gap for any words that the report has no use for.

    None if the report cannot answer it: the question names metrics, or too few or many companies.
    """
    phrases = _find_phrases(question, report)
    named = find_companies(blanked(question, *phrases, fill=READ), market.companies)
    named = subjects_among(question, named)
    exclusions = list(_EXCLUSION.finditer(blanked(question, *named, fill=READ)))
    unwanted = [m for m in named if any(e.start() <= m.start < e.end() for e in exclusions)]
    named = [mention for mention in named if mention not in unwanted]
    excluded = _companies(unwanted)
    companies = _companies(named)
    gaps = [Gap.of(m.value) for m in named if isinstance(m.value, Unavailable)]
    portfolio = list(PORTFOLIO.finditer(question)) if report.spec.companies == "any" else []
    if before and not (named or portfolio):
        companies = _resolved(before.companies, market)
    companies = [company for company in companies if company not in excluded]
    if wrong_count(report, len(companies) or len(gaps)):
        return None
    if BARE_COMPS.search(question) and any(company.is_retailer for company in companies):
        return None
    text = blanked(question, *named, fill=READ)
    since = period = None
    used: list[Span] = [*phrases, *portfolio]
    if report.spec.uses("excluded") and all(isinstance(m.value, Company) for m in unwanted):
        used += exclusions
    else:
        excluded = []  # The words are left over, and so are named.
    if report.spec.uses("since") and (start := find_since(text, market.as_of or date.today())):
        since, text = start.value, blanked(text, start, fill=READ)
    if report.spec.uses("period"):
        try:
            period, words = _read_period(text, companies, market)
        except NoData:
            return None  # The planner says which words are no period.
        used += words
    text = blanked(text, *used, fill=READ)
    if find_metrics(text):
        return None
    if unused := _unused_phrases(text, report):
        reason = f"The {report.name} report did not use these words of the question: {unused}."
        gaps.append(Gap.general(reason, "unknown"))
    is_void = bool(named and not companies)
    request = ReportRequest(report.name, tuple(companies), period, since, tuple(gaps), is_void)
    return replace(request, excluded=tuple(excluded))


def amended_request(
    request: ReportRequest, report: Definition, feedback: str, market: Market
) -> ReportRequest | None:
    """A request after "add Costco" or "use FY2023", or None if the report cannot do as it says."""
    # As a question about one metric, which is how feedback is read.
    metrics, latest = ["revenue"], Timeframe()
    lookups = [Lookup(metrics, latest)]
    before = Request(list(request.companies), [], lookups, timeframes=[latest], metrics=metrics)
    if not (after := amended(before, feedback, market)):
        return None
    is_dated = after.timeframes != before.timeframes
    if after.unresolved or after.metrics != metrics or after.segments or after.timeframes[1:]:
        return None
    if wrong_count(report, len(after.companies)) or (is_dated and not report.spec.uses("period")):
        return None
    period = str(after.timeframes[0]) if is_dated else request.period
    return replace(request, companies=tuple(after.companies), period=period, is_void=False)


def _companies(named: Iterable[Mention[object]]) -> list[Company]:
    return list(dict.fromkeys(m.value for m in named if isinstance(m.value, Company)))


def _find_phrases(question: str, report: Definition) -> list[Mention[None]]:
    """The words of a question that belong to any of a report's phrases."""
    found: dict[Mention[None], None] = {}
    for phrase in report.spec.asked_by:
        parts = filter(None, (_WORD.findall(part) for part in _GAP.split(phrase)))
        spelled = (r"[\W_]+".join(map(re.escape, words)) for words in parts)
        pattern = r"[^?!;]{0,120}?".join(rf"(?<!\w)({words})(?!\w)" for words in spelled)
        if pattern and (match := re.search(pattern, question.replace("\u2019", "'"), re.I)):
            groups = range(1, len(match.groups()) + 1)
            found |= {Mention(*match.span(group), None): None for group in groups}
    return list(found)


def _read_period(
    text: str, companies: Sequence[Company], market: Market
) -> tuple[str | None, Sequence[Span]]:
    """The period that a question names, as `--period` takes it, and its words. Two are a range."""
    if years := find_calendar_years(text):
        return f"CY{years[0].value}", years[:1]
    financials = [market.financials(company) for company in companies]
    timeframes = read_timeframes(text, financials, changes=len(find_periods(text)) > 1)
    if len(timeframes) > 1:
        raise NoData("periods of different kinds")
    is_named = timeframes != [Timeframe()] or re.search(r"(?i)\b(year|annual)", text)
    return str(timeframes[0]) if is_named else None, time_words(text, timeframes)


def _unused_phrases(text: str, report: Definition) -> str:
    """The runs of words that are neither manners nor the report's own, each in quotes."""
    spec = report.spec
    own = [spec.title, spec.description or "", *spec.asked_by, *(s.title for s in spec.sections)]
    known = {word.value.lower().rstrip("'s") for word in unused_words(" ".join(own))}
    text = blanked(text, *MANNERS.finditer(text), *_ASKING.finditer(text), fill=READ)
    phrases = []
    for run in text.split(READ):
        if left := [w for w in unused_words(run) if w.value.lower().rstrip("'s") not in known]:
            phrases.append(f'"{run[left[0].start : left[-1].end]}"')
    return ", ".join(phrases)


def _resolved(ids: Iterable[str], market: Market) -> list[Company]:
    try:
        return [market.companies.resolve(id) for id in ids]
    except Unavailable:
        return []
