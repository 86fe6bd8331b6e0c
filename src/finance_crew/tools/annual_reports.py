"""Tools for an annual report's own words, and for what changed since an earlier one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal

from pydantic import BaseModel, Field

from finance_crew.documents.outline import Outline
from finance_crew.documents.redline import Change, Revision, compare
from finance_crew.documents.structure import BUSINESS, MAX_PASSAGE, RISKS, packed
from finance_crew.errors import NoData, Unavailable
from finance_crew.evidence import Excerpt, Note, Paragraph, Passage, RecordTable, Words
from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.filed_statements import FiledReports, Report
from finance_crew.market.restatements import compare_statements
from finance_crew.text.arguments import read_period
from finance_crew.tools.tool import Finding, PeriodArguments, ResearchTool

#: Each item's name, and what one of its topics is called.
ITEMS = {"business": (BUSINESS, "topic"), "risk_factors": (RISKS, "risk factor")}
#: Of each change, a draft may cite the heading and so many sentences, the most changed first.
MAX_CITABLE = 3
ABSENT = "not printed"
LEGEND = (
    "Deleted words are struck through, and inserted ones stand out. Left out are unchanged "
    "sentences (…), sentences that only moved, punctuation, tables, and dates that only rolled "
    "forward."
)


class ItemArguments(PeriodArguments):
    item: Literal["business", "risk_factors"] = "business"


class ChangesArguments(PeriodArguments):
    item: Literal["risk_factors", "business", "statements"] = "risk_factors"
    top: int | None = Field(None, ge=1, description="how many changes of wording")


class AnnualReport:
    """One report, as its words are read and cited."""

    def __init__(self, reports: FiledReports, report: Report) -> None:
        self._reports = reports
        self.report = report
        self.name = f"{report.filing.form} for {report.period}"
        self.title = f"{reports.company.common_name} {self.name}"

    @cached_property
    def outline(self) -> Outline:
        return Outline(self._reports.document(self.report))

    def passage(self, text: str, about: str = "") -> Passage:
        source, publisher = self.report.source, ", ".join(filter(None, [self.title, about]))
        description = f"{self._reports.company.name} annual report"
        filed = str(source.filed) if source.filed else None
        return Passage.of(text, description, source.url, publisher, filed)


class QuoteItem(ResearchTool):
    name: str = "annual_report"
    description: str = "A 10-K's opening words on the business, or its risk factors' headings."
    args_schema: type[BaseModel] = ItemArguments

    def find(self, companies: list[str], period: str | None, item: str) -> Iterable[Finding]:
        market = self.tool_context.market
        timeframe = read_period(period, market, companies)

        def quote(company: Company) -> Iterator[Finding]:
            reports = market.reports(market.with_common_name(company))
            annual = AnnualReport(reports, _last_report(reports, timeframe))
            yield from _superseded(reports, annual, timeframe)
            yield from _business(annual) if item == "business" else _risk_headings(annual)

        return self.tool_context.for_each(companies, item, quote)


class CompareReports(ResearchTool):
    name: str = "filing_changes"
    description: str = "What changed between two 10-Ks, by default the latest, largest first."
    args_schema: type[BaseModel] = ChangesArguments

    def find(
        self, companies: list[str], period: str | None, item: str, top: int | None
    ) -> Iterable[Finding]:
        market = self.tool_context.market
        timeframe = read_period(period, market, companies)

        def changes(company: Company) -> Iterator[Finding]:
            reports = market.reports(market.with_common_name(company))
            new = AnnualReport(reports, _last_report(reports, timeframe))
            yield from _superseded(reports, new, timeframe)
            first = new.report.period.back(max(timeframe.count - 1, 1))
            try:
                old = AnnualReport(reports, reports.own_report(first))
            except Unavailable as error:
                raise type(error)(
                    f"the {new.name} has nothing to be compared with. {error}"
                ) from None
            yield from (
                _restated(old, new) if item == "statements" else _redline(old, new, item, top)
            )

        return self.tool_context.for_each(companies, item, changes)


def _last_report(reports: FiledReports, timeframe: Timeframe) -> Report:
    if timeframe.kind != "year":
        raise NoData("only annual reports are read for this. Name a fiscal year, such as FY2024")
    return reports.own_report(timeframe.last) if timeframe.last else reports.latest()


def _superseded(reports: FiledReports, annual: AnnualReport, timeframe: Timeframe) -> Iterator[Gap]:
    """Says so if the latest report was wanted, and only an earlier one could be had."""
    if not timeframe.last and (error := reports.newer_than(annual.report)):
        reason = f"the {annual.name} is not the latest. {error}"
        yield Gap(reports.company.id, None, None, reason, error.kind)


def _business(annual: AnnualReport) -> Iterator[Finding]:
    lines = annual.outline.business()
    paragraphs = (
        Paragraph.of(line.text, "text" if line.kind == "row" else line.kind) for line in lines
    )
    texts = packed((line.text for line in lines if line.kind != "heading"), MAX_PASSAGE)
    passages = (annual.passage(text) for text in texts if text)
    yield Excerpt(
        f"{annual.title}: the opening of its business description",
        tuple(paragraphs),
        tuple(passages),
    )


def _risk_headings(annual: AnnualReport) -> Iterator[Finding]:
    risks = annual.outline.topics(RISKS)
    paragraphs = []
    for category, own in groupby(risks, lambda risk: risk.category):
        paragraphs += [Paragraph.of(category, "heading")] if category else []
        paragraphs += [Paragraph.of(risk.heading, "item") for risk in own]
    yield Note(f"The {annual.name} has {len(risks)} risk factors.", is_answer=True)
    passages = tuple(annual.passage(risk.heading) for risk in risks)
    yield Excerpt(f"{annual.title}: the risk factors' headings", tuple(paragraphs), passages)


def _redline(old: AnnualReport, new: AnnualReport, item: str, top: int | None) -> Iterator[Finding]:
    name, noun = ITEMS[item]
    before, after = old.outline.topics(name), new.outline.topics(name)
    changes = compare(before, after, new.report.period.year - old.report.period.year)
    count = Counter(change.kind for change in changes)
    same = len(after) - count["added"] - count["reworded"]
    yield Note(
        f"The {new.name} has {len(after)} {noun}s, and the {old.name} had {len(before)}: "
        f"{count['added']} added, {count['removed']} removed, {count['reworded']} reworded and "
        f"{same} unchanged.",
        is_answer=True,
    )
    if not changes:
        return
    yield Note(LEGEND, is_answer=True)
    rows = tuple(
        (
            f"{number}. {change.kind.capitalize()}",
            change.heading.after or change.heading.before,
            *(f"{change.words(edit):,}" for edit in ("inserted", "deleted")),
        )
        for number, change in enumerate(changes[:top], start=1)
    )
    header = ("Change", noun.capitalize(), "Words inserted", "Words deleted")
    yield RecordTable(f"{new.title} against {old.report.period}, largest first", header, rows, 2)
    for number, change in enumerate(changes[:top], start=1):
        yield _excerpt(number, change, noun, old, new)
    if top and len(changes) > top:
        yield Note(f"Only the {top} largest of {len(changes)} changes are shown.")


def _excerpt(
    number: int, change: Change, noun: str, old: AnnualReport, new: AnnualReport
) -> Excerpt:
    caption = f"{number}. {change.kind.capitalize()}"
    if change.moved:
        were = "stood" if change.kind == "added" else "now stand"
        caption += f", though {change.moved:,} of its words {were} under other {noun}s"
    paragraphs = [Paragraph(_words([change.heading]), "heading")]
    for (_, is_item), group in groupby(change.body, lambda sentence: sentence.paragraph):
        sentences = list(group)
        if change.kind == "added" or any(sentence.size for sentence in sentences):
            words = _words(sentences, is_whole=change.kind == "added")
            paragraphs.append(Paragraph(words, "item" if is_item else "text"))
    largest = sorted((s for s in change.body if s.size), key=lambda sentence: -sentence.size)
    passages = []
    for sentence in [change.heading, *largest[:MAX_CITABLE]]:
        if sentence.before:
            about = (
                "" if not sentence.size else "since reworded" if sentence.after else "since deleted"
            )
            passages.append(old.passage(sentence.before, about))
        if sentence.after:
            about = "" if not sentence.size else "as reworded" if sentence.before else "new text"
            passages.append(new.passage(sentence.after, about))
    return Excerpt(caption, tuple(paragraphs), tuple(passages))


def _words(sentences: Sequence[Revision], is_whole: bool = True) -> tuple[Words, ...]:
    """Sentences as one redline. Unless it `is_whole`, an ellipsis stands for unchanged ones."""
    pieces: list[Words] = []
    for is_shown, own in groupby(sentences, lambda sentence: is_whole or bool(sentence.size)):
        pieces += [Words(*p) for s in own for p in s.pieces] if is_shown else [Words("…")]
    runs = groupby(pieces, lambda words: words.change)
    return tuple(Words(" ".join(words.text for words in run), edit) for edit, run in runs)


def _restated(old: AnnualReport, new: AnnualReport) -> Iterator[Finding]:
    found = compare_statements(old.report, new.report)
    lead = (
        f"The statements in the {new.name} repeat {found.compared} amounts from the {old.name}, "
        f"and change {found.changed or 'none'} of them."
    )
    if moved := len({(r.statement, r.label) for r in found.restated if not (r.before and r.after)}):
        lines = "1 line is" if moved == 1 else f"{moved} lines are"
        lead += f" {lines} printed in only one of the two, as when a line is split or merged."
    yield Note(lead, is_answer=True)
    for title in found.skipped:
        reason = f"the two reports have no column of this statement in common: {title}"
        yield Gap(new.report.company, None, None, reason, incidental=True)
    rows = tuple(
        (r.label, r.statement, r.period, r.before or ABSENT, r.after or ABSENT, r.change or "")
        for r in sorted(found.restated, key=lambda r: not r.change)
    )
    header = ("Line", "Statement", "Period", f"In {old.name}", f"In {new.name}", "Change")
    if rows:
        yield RecordTable(f"{new.title}: restated or reclassified", header, rows, labels=3)
    yield Note("The notes to the statements, where segments are recast, are not compared.")
