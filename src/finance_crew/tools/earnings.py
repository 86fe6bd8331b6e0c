"""A tool for reading one quarter, from the morning of its earnings release."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel

from finance_crew.documents.release_text import MAX_OUTLOOK, MAX_QUOTED, Quotation, ReleaseText
from finance_crew.errors import NoData, UsageError
from finance_crew.evidence import Excerpt, Note, Paragraph, Passage, RecordTable
from finance_crew.finance.catalogue import label, read_metric, suited_to
from finance_crew.finance.display import capitalized, part_noun, show
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.periods import period_label
from finance_crew.market.company_index import Company
from finance_crew.market.quarter import Comparison, Quarter, Surprise
from finance_crew.market.releases import CitedRelease
from finance_crew.reports.tables import grouped
from finance_crew.text.arguments import read_period
from finance_crew.tools.tool import Finding, Names, PeriodArguments, ResearchTool, lenient

Part = Literal["results", "trend", "adjusted", "estimates", "segments", "outlook", "reasons"]
HEADLINE = ("revenue", "operating_income", "pretax_income", "net_income", "eps_diluted")
#: How many quarters a trend shows: back to the same one two years ago.
TREND = 9
MAX_QUOTATION = 3000
#: Pre-tax income of so many times operating income is flattered by gains.
FLATTERED = Decimal("1.2")
#: What a gap calls a part, where its name will not do.
TOPICS = {"adjusted": "adjusted results", "reasons": "management's reasons"}


class QuarterArguments(PeriodArguments):
    part: Part = "results"
    metrics: Names | None = None


class ReviewQuarter(ResearchTool):
    name: str = "quarter"
    description: str = (
        "One quarter against the one before and a year ago, by default the latest announced, "
        "or another part of its earnings release."
    )
    args_schema: type[BaseModel] = QuarterArguments

    def find(
        self, companies: list[str], period: str | None, part: Part, metrics: list[str] | None
    ) -> Iterable[Finding]:
        market = self.tool_context.market
        timeframe = read_period(period, market, companies)
        if timeframe.count > 1:
            raise UsageError("Name one quarter, such as 2025Q3.")
        names = [read_metric(metric) for metric in metrics or HEADLINE]

        def review(company: Company) -> Iterable[Finding]:
            quarter = Quarter(market, market.with_common_name(company), timeframe.last)
            suited = suited_to(market.business(company), names)
            if part == "results":
                return _results(quarter, suited)
            if part == "trend":
                return _trend(quarter, suited)
            return _PARTS[part](quarter)

        return self.tool_context.for_each(companies, TOPICS.get(part, part), review)


def _results(quarter: Quarter, metrics: Sequence[str]) -> list[Finding]:
    compared = [quarter.compared(metric) for metric in metrics]
    rows = [row for row, _ in compared if row]
    found = lenient([*(row.now for row in rows), *(gap for _, gaps in compared for gap in gaps)])
    if not rows:
        return found
    return [*_table(quarter, f"quarter ended {quarter.end}", rows), *_gains(rows), *found]


def _gains(rows: Sequence[Comparison]) -> Iterator[Note]:
    """A warning, where net income and EPS are no measure of the business."""
    values = {row.now.metric: row.now.value for row in rows}
    operating, pretax = values.get("operating_income"), values.get("pretax_income")
    if operating is not None and pretax and pretax > max(operating * FLATTERED, Decimal(0)):
        said = "Pre-tax income is well above operating income, so net income and EPS owe much to"
        yield Note(f"{said} income from outside operations.")


def _trend(quarter: Quarter, metrics: Sequence[str]) -> list[Finding]:
    return lenient(result for metric in metrics for result in quarter.history(metric, TREND))


def _adjusted(quarter: Quarter) -> Iterator[Finding]:
    _release(quarter)
    if rows := quarter.adjusted():
        yield Note("These are the company's own measures, as this release defines them.", True)
        yield from _table(quarter, "non-GAAP measures", rows)
    else:
        yield Note("No non-GAAP measure of profit was found in the release's tables.", True)


def _estimates(quarter: Quarter) -> Iterator[Finding]:
    surprises = []
    for measure in ("revenue", "eps"):
        try:
            surprises.append(quarter.surprise(measure))
        except NoData as error:
            yield Gap.of(error, quarter.company.id, f"{measure}_estimate", str(quarter.period))
    if surprises:
        yield Note(" ".join(map(_verdict, surprises)), is_answer=True)
        rows = tuple((_measure(each.actual), *each) for each in surprises)
        header = ("", "Actual", "Consensus", "Difference")
        yield RecordTable(_caption(quarter, "against the consensus"), header, rows)


def _verdict(surprise: Surprise) -> str:
    if not (value := surprise.difference.value):
        return f"{_measure(surprise.actual)} met the consensus."
    size = show(surprise.difference).removeprefix("-")
    return (
        f"{_measure(surprise.actual)} {'beat' if value > 0 else 'missed'} the consensus by {size}."
    )


def _measure(actual: Figure) -> str:
    if actual.metric.endswith("_actual"):
        return f"{'EPS' if 'eps' in actual.metric else 'Revenue'} on the analysts' basis"
    return "GAAP diluted EPS" if actual.metric == "eps_diluted" else capitalized(actual.metric)


def _segments(quarter: Quarter) -> Iterator[Finding]:
    rows = {row.now: row for row in quarter.segments()}
    for (by, metric), parts in grouped(rows, lambda figure: (figure.by, figure.metric)).items():
        own = [rows[part] for part in parts]
        yield from _table(quarter, f"{label(metric)} by {part_noun(by)}", own)
        if metric == "revenue" and (leaders := _leaders(own)):
            yield Note(leaders, is_answer=True)
    if rows:
        return
    release, revenue = _release(quarter), quarter.compared("revenue")[0]
    quoted = ReleaseText(release.printed).on_parts(revenue.now.value) if revenue else []
    yield from _excerpt(quarter, release, "on its lines of business", quoted)
    reason = "no table of the release adds up to revenue, and no report at hand divides it"
    yield Gap(quarter.company.id, "segments", str(quarter.period), reason, incidental=True)


def _leaders(rows: Sequence[Comparison]) -> str | None:
    """The largest part, and the one that added the most revenue in a year."""
    parts = [row for row in rows if not row.now.role]
    if len(parts) < 2:
        return None
    largest = max(parts, key=lambda row: row.now.value).now
    added = {row.now.segment: row.now.value - row.year_ago.value for row in parts if row.year_ago}
    said = f"The largest {part_noun(largest.by)} was {largest.segment}"
    if len(added) < len(parts) or max(added.values()) <= 0:
        return f"{said}."
    most = max(added, key=added.__getitem__)
    who = "which also" if most == largest.segment else f"and {most}"
    return f"{said}, {who} added the most revenue on a year ago."


def _outlook(quarter: Quarter) -> Iterator[Finding]:
    release, previous = _release(quarter), quarter.previous_release
    if not (outlook := ReleaseText(release.printed).outlook()):
        yield Note("No outlook was found in the release. One may be given on the call.", True)
    yield from _excerpt(quarter, release, "outlook now", outlook, MAX_OUTLOOK)
    if not previous:
        reason = "the previous quarter's release is not at hand"
        before = str(quarter.period.back(1))
        yield Gap(quarter.company.id, "outlook", before, reason, incidental=not outlook)
    elif earlier := ReleaseText(previous.printed).outlook():
        yield from _excerpt(quarter, previous, "outlook a quarter earlier", earlier, MAX_OUTLOOK)
    else:
        yield Note("None was found in the previous quarter's release.", is_answer=True)


def _reasons(quarter: Quarter) -> Iterator[Finding]:
    text = ReleaseText((release := _release(quarter)).printed)
    reasons, remarks = text.reasons(), text.remarks()
    if not (reasons or remarks):
        yield Note("No reason for the results was found in the release.", is_answer=True)
    yield from _excerpt(quarter, release, "on what drove the results", reasons)
    yield from _excerpt(quarter, release, "in its officers' words", remarks)


_PARTS = {
    "adjusted": _adjusted,
    "estimates": _estimates,
    "segments": _segments,
    "outlook": _outlook,
    "reasons": _reasons,
}


def _release(quarter: Quarter) -> CitedRelease:
    if not quarter.release:
        raise NoData(f"the earnings release for {quarter.period} is not at hand")
    return quarter.release


def _caption(quarter: Quarter, what: str) -> str:
    return f"{quarter.company.common_name}, {what}"


def _table(quarter: Quarter, what: str, rows: Sequence[Comparison]) -> Iterator[RecordTable]:
    """The quarters and then the changes, without any column that is empty."""
    periods = (str(quarter.period.back(n)) for n in (0, 1, 4))
    columns = {n: h for n, h in enumerate((*periods, "Q/Q", "Y/Y")) if any(r[n] for r in rows)}
    depths: dict[str | None, int] = {None: -1}
    cells = []
    for row in _subtotals_first(rows):
        name = row.now.segment or capitalized(label(row.now.metric))
        depths[name] = depths.get(row.now.part_of, -1) + 1
        cells.append(("· " * depths[name] + name, *(row[n] or "n/a" for n in columns)))
    yield RecordTable(_caption(quarter, what), ("", *columns.values()), tuple(cells))


def _subtotals_first(rows: Sequence[Comparison], under: str | None = None) -> Iterator[Comparison]:
    names = {row.now.segment for row in rows}
    for row in rows:
        if (row.now.part_of if row.now.part_of in names else None) == under:
            yield row
            yield from _subtotals_first(rows, row.now.segment) if row.now.segment else ()


def _excerpt(
    quarter: Quarter,
    release: CitedRelease,
    what: str,
    quotations: Sequence[Quotation],
    limit: int = MAX_QUOTED,
) -> Iterator[Excerpt | Note]:
    """Each quotation under the heading that it has in the release, which says what it is about."""
    source, name = release.source, quarter.company.common_name
    title, published = period_label(f"earnings release for {release.quarter}"), source.filed
    paragraphs, passages, heading = [], [], ""
    for quotation in quotations:
        if quotation.heading != heading and quotation.heading.lower() != "outlook":
            paragraphs.append(Paragraph.of((heading := quotation.heading) or name, "heading"))
        passage = Passage.of(
            quotation.text,
            title,
            f"{source.url}#page={quotation.page}",
            # A model sees no more than this, and "revenue" under a heading is not the company's.
            f"{name}, {heading}" if heading not in ("", name) else name,
            str(published) if published else None,
            MAX_QUOTATION,
        )
        paragraphs.append(Paragraph.of(passage.text))
        passages.append(passage)
    if passages:
        dated = f", release of {published}" if published else ""
        yield Excerpt(f"{name}, {what}{dated}", tuple(paragraphs), tuple(passages))
    if len(quotations) == limit:
        yield Note("These are only the first such passages. The release may have more.")
