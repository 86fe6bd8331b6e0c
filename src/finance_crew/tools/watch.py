"""A tool for what is new at the companies that someone watches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import takewhile
from typing import Literal

from pydantic import BaseModel, Field

from finance_crew.documents.filings import Filings
from finance_crew.documents.redline import compare
from finance_crew.documents.structure import RISKS
from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.evidence import Excerpt, Note, Paragraph, Passage, RecordTable
from finance_crew.finance.display import show
from finance_crew.finance.figures import Gap
from finance_crew.finance.periods import period_label
from finance_crew.market.company_index import Company
from finance_crew.market.insiders import Trade, total_shares
from finance_crew.market.market import Market
from finance_crew.market.quarter import Quarter
from finance_crew.market.restatements import compare_statements
from finance_crew.screens.named_companies import named_companies
from finance_crew.sources.sec import ANNUAL, Submission
from finance_crew.tools.annual_reports import AnnualReport
from finance_crew.tools.insiders import OPEN_MARKET, trade_findings
from finance_crew.tools.tool import Finding, Names, ResearchTool
from finance_crew.watch import Item, WatchStore, load_watchlist, watchlist_name

Part = Literal["filings", "results", "trades", "changes"]
#: How many quarters' results one look goes back over.
MAX_QUARTERS = 8
_EDITS = ("added", "removed", "reworded")


class WatchArguments(BaseModel):
    companies: Names | None = Field(None, description="Default: the watchlist's")
    watchlist: str | None = Field(None, description="Default: the portfolio")
    since: date | None = Field(None, description="Default: the last look")
    part: Part = "filings"


@dataclass
class _Remarks:
    problems: list[Gap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Look:
    """A look at one company: where it starts, what to leave out, and what it has found."""

    market: Market
    company: Company
    since: date
    told: set[str] = field(default_factory=set)
    items: list[Item] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.company.common_name

    def is_new(self, key: str) -> bool:
        return key not in self.told

    def add(self, key: str, day: date, headline: str | None) -> None:
        self.items.append(
            Item(key, day, headline and period_label(f"{self.company.id}: {headline}"))
        )

    def listed(self, filings: Filings) -> list[Submission]:
        return list(takewhile(lambda filing: filing.filed >= self.since, filings.listed()))


class WhatIsNew(ResearchTool):
    name: str = "whats_new"
    description: str = "New filings, results, insider trades or changes to risk factors."
    args_schema: type[BaseModel] = WatchArguments

    def find(
        self, companies: list[str] | None, watchlist: str | None, since: date | None, part: Part
    ) -> Iterator[Finding]:
        context = self.tool_context
        home, market = context.settings.home, context.market
        watchlist = watchlist_name(companies, watchlist)
        names = companies or load_watchlist(context.settings.config, watchlist).companies
        remarks = _Remarks()
        named = named_companies(names, remarks, market.companies, home)
        watched = list({company.cik or company.id: company for company in named}.values())
        store = WatchStore(home, watchlist, market.as_of)
        looks: list[_Look] = []
        found: list[Finding] = []
        for company in watched:
            if not company.cik:
                found.append(
                    Gap(company.id, part, None, "it is not among the SEC's filers at hand")
                )
                continue
            look = _Look(
                market, market.with_common_name(company), since or store.since(company.cik)
            )
            look.told = set() if since else store.told(company.cik)
            try:
                own = [*_refresh(market, company), *_PARTS[part][1](look)]
                looks.append(look)
            except Unavailable as error:
                own, look.items = [Gap.of(error, company.id, part)], []
            found += own
            if context.call_log:
                store.found(context.call_log.stored.id, company.cik, look.items, _has_gap(own))
        yield from watched
        if part == "filings" or not watched:  # Once in a report is enough.
            yield from remarks.problems
            yield from map(Note, remarks.notes)
        if looks:
            yield Note(_lead(_PARTS[part][0], looks, not _has_gap(found)), is_answer=True)
        yield from _joined(found)


def _has_gap(findings: Iterable[Finding]) -> bool:
    return any(isinstance(found, Gap) and not found.incidental for found in findings)


def _refresh(market: Market, company: Company) -> Iterator[Gap]:
    """Fetch the list of filings. An old copy may stand in for it, and must not pass for no news."""
    if market.sec.reachable and company.cik and not market.sec.refresh_submissions(company.cik):
        reason = "the SEC's list of filings could not be fetched, so an older copy was read"
        yield Gap.of(SourceFailure(reason), company.id)


def _lead(what: str, looks: Sequence[_Look], is_whole: bool) -> str:
    """Who has news, and since when."""
    starts = {look.since for look in looks}
    is_first = len(starts) == 1 and not any(look.told for look in looks)
    when = f"since {min(starts)}" if is_first else "since the last look"
    if names := [look.name for look in looks if any(item.headline for item in look.items)]:
        return f"New {what} {when}: {', '.join(names)}."
    is_whole = is_whole and looks[0].market.sec.reachable
    return f"No new {what} {when}{'' if is_whole else ', in what could be read'}."


def _joined(findings: Iterable[Finding]) -> list[Finding]:
    """The findings, with the companies' tables of one caption made one."""
    tables: dict[str, RecordTable] = {}
    others = []
    for found in findings:
        if not isinstance(found, RecordTable):
            others.append(found)
        elif first := tables.get(found.caption):
            rows, passages = first.rows + found.rows, first.passages + found.passages
            tables[found.caption] = replace(first, rows=rows, passages=passages)
        else:
            tables[found.caption] = found
    return [*tables.values(), *others]


def _filings(look: _Look) -> Iterator[Finding]:
    filings, sec = Filings(look.market, look.company), look.market.sec
    if not sec.reachable:
        reason = f"only what is stored was read, and there may be more. {sec.how_to_get}"
        yield Gap(look.company.id, "filings", None, reason)
    for filing in (filing for filing in look.listed(filings) if look.is_new(filing.accession)):
        title, filed = filings.title(filing), str(filing.filed)
        about = "; ".join(filing.events) or title.partition(" for ")[2]
        look.add(
            filing.accession, filing.filed, f"{filing.form} of {filed}" + f": {about}" * bool(about)
        )
        text = f"{title}, filed {filed}" + f", on {about}" * bool(filing.events)
        passage = Passage.of(text, title, filings.url(filing), "SEC", filed)
        row = (look.name, filed, filing.form, about[:1].upper() + about[1:])
        yield RecordTable(
            "New filings", ("Company", "Filed", "Form", "About"), (row,), 4, (passage,)
        )


def _results(look: _Look) -> Iterator[Finding]:
    try:
        latest = Quarter(look.market, look.company)
    except NoData as error:  # A foreign company may never report a quarter.
        yield replace(
            Gap.of(error, look.company.id, "results"), incidental=look.market.sec.reachable
        )
        return
    for back in range(MAX_QUARTERS):
        quarter = Quarter(look.market, look.company, latest.period.back(back)) if back else latest
        if not (day := quarter.announced) or day < look.since:
            return
        if look.is_new(key := f"results {quarter.period}"):
            yield from _quarter_row(look, quarter, key, day)


def _quarter_row(look: _Look, quarter: Quarter, key: str, day: date) -> Iterator[Finding]:
    """With no figure to show, the quarter stays new until its report is filed."""
    compared = [quarter.compared(metric) for metric in ("revenue", "net_income", "eps_diluted")]
    yield from (replace(gaps[0], incidental=True) for row, gaps in compared if not row)
    if not any(row for row, _ in compared):
        return
    cells = [
        cell or "n/a"
        for row, _ in compared
        for cell in ((row.now, row.yearly) if row else (None, None))
    ]
    header = (
        "Company",
        "Quarter",
        "Filed",
        "Revenue",
        "Y/Y",
        "Net income",
        "Y/Y",
        "Diluted EPS",
        "Y/Y",
    )
    yield RecordTable(
        "New results", header, ((look.name, str(quarter.period), str(day), *cells),), 3
    )
    said = (
        f"{name} {show(row.now)}" + (f" ({show(row.yearly)} on a year ago)" if row.yearly else "")
        for name, (row, _) in zip(("revenue", "net income", "EPS"), compared, strict=True)
        if row
    )
    look.add(key, day, f"{quarter.period} results: {', '.join(said)}")


def _trades(look: _Look) -> Iterator[Finding]:
    found = look.market.insider_trades(look.company, look.since)
    trades = [trade for trade in found.trades if look.is_new(_trade_key(trade))]
    groups: dict[tuple[str, str] | None, list[Trade]] = {}
    for trade in trades:
        groups.setdefault((trade.insider, trade.kind) if trade.is_open_market else None, []).append(
            trade
        )
    for own in groups.values():
        for trade in own:
            look.add(
                _trade_key(trade), trade.filed, _trade_headline(own) if trade is own[0] else None
            )
    if not trades:
        yield from found.gaps
        return
    days = [trade.filed for trade in trades]
    shown = trade_findings(
        look.company, found._replace(trades=trades, since=min(days), until=max(days))
    )
    yield from (each for each in shown if not (isinstance(each, Note) and each.is_answer))


def _trade_key(trade: Trade) -> str:
    """A line of a form, which may be imported once and downloaded later."""
    shares, price = trade.shares, trade.price and trade.price.value
    return f"{trade.insider} {trade.day} {trade.kind} {shares.value} {price} {shares.source.tag}"


def _trade_headline(trades: Sequence[Trade]) -> str:
    if not (first := trades[0]).is_open_market:
        return f"insiders' grants, exercises and the like: {len(trades)}"
    shares = show(total_shares(trades, "shares"))
    return f"{first.insider} ({first.role}) {OPEN_MARKET[first.kind]} {shares}"


def _changes(look: _Look) -> Iterator[Finding]:
    """What the newest annual report changed, if it is new."""
    listed = look.listed(Filings(look.market, look.company))
    filing = next((filing for filing in listed if filing.form in ANNUAL), None)
    if not filing or not look.is_new(key := f"changes {filing.accession}"):
        return
    reports = look.market.reports(look.company)
    new = AnnualReport(reports, reports.latest())
    if error := reports.newer_than(new.report):
        raise error
    try:
        old = AnnualReport(reports, reports.own_report(new.report.period.back(1)))
        risks = compare(old.outline.topics(RISKS), new.outline.topics(RISKS), years_apart=1)
        restated = compare_statements(old.report, new.report).changed
    except NoData as error:
        # A first report has nothing before it, and a later look would find no more.
        is_final = look.market.sec.reachable
        if is_final:
            look.add(key, filing.filed, None)
        yield replace(Gap.of(error, look.company.id, "changes"), incidental=is_final)
        return
    counts = {kind: sum(risk.kind == kind for risk in risks) for kind in _EDITS}
    edits = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    said = f"against the year before, risk factors: {edits}; amounts restated: {restated}"
    look.add(key, filing.filed, f"{new.name} {said}")
    header = ("Company", "Report", *(f"Risk factors {kind}" for kind in counts), "Amounts restated")
    row = (look.name, new.name, *map(str, (*counts.values(), restated)))
    passage = new.passage(f"{new.title} {said}")
    yield RecordTable("Against the year before", header, (row,), 2, (passage,))
    if added := [risk.heading.after for risk in risks if risk.kind == "added"]:
        items = tuple(Paragraph.of(heading, "item") for heading in added)
        yield Excerpt(f"{new.title}: risk factors added", items, tuple(map(new.passage, added)))
    yield Note("`finance-crew report changes COMPANY` has the redline.")


#: What each part is called, and what finds it.
_PARTS: dict[Part, tuple[str, Callable[[_Look], Iterable[Finding]]]] = {
    "filings": ("filings", _filings),
    "results": ("results", _results),
    "trades": ("insider trades", _trades),
    "changes": ("annual reports to compare", _changes),
}
