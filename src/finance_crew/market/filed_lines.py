"""Line items from the statements as filed, for what company facts leave out or leave in doubt.

Company facts have no label, no place on a page, no tag of the company's own and nothing tagged by
segment or class of shares. A printed statement has them all, and shows what each total is made of.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from finance_crew.errors import NoData
from finance_crew.finance.catalogue import METRICS, Metric
from finance_crew.finance.periods import Period
from finance_crew.market import debt
from finance_crew.market.facts import STORED, TAXONOMIES, Fact, Filing, Span
from finance_crew.market.filed_statements import COMPARATIVES, FiledReports, Report
from finance_crew.market.readings import NOTHING, Reading, tags_of, total
from finance_crew.sources.inline_xbrl import InlineFact

SHARES_ON_COVER = "EntityCommonStockSharesOutstanding"
#: A line with one of these tags means what the tag says, whatever its label.
KNOWN_TAGS = {tag for metric in METRICS.values() for tag in tags_of(*metric.sec)}
DEBT_TAGS = {*debt.LONG_TERM_TAGS, *debt.SHORT_TERM_TAGS, debt.BONDS}
DEBT = re.compile(
    r"\b(debt|borrowings?|commercial paper|debentures|credit facilit\w+|lines? of credit"
    r"|(notes?|loans?|bonds|mortgages?) payable|(senior|convertible|secured|unsecured) .*notes"
    r"|term loans?)\b"
)
NOT_DEBT = re.compile(r"^(accrued|interest|accounts payable|derivative)|operating lease")
DIRECT_COST = re.compile(r"^costs? of (?!.*(restructuring|acquisition))")
OVERHEAD = re.compile(
    r"selling|sales and|general|administrative|marketing|advertising|research|development"
    r"|technology|depreciation|amortization|restructuring|impairment|acquisition|interest"
)
CAPEX = re.compile(
    r"capital (expenditures?|spending)"
    r"|^(purchases?|additions?|acquisitions?|payments?|expenditures?) .*(property|plant|equipment)"
)
DEPRECIATION = re.compile(
    r"^(?!.*(accumulated|right of use|lease (asset|cost|expense)))"
    r"(.*depreciation|amortization$|amortization of (\w+ ){0,2}intangible"
    r"|intangible.* amortization)"
)
DEDUCTION = re.compile(r"less|accumulated depreciation|allowance")
INVESTMENTS = re.compile(r"\b(investments?|securities)\b")


class Printed(NamedTuple):
    """A line of a statement in one column."""

    #: In lower case, without punctuation or what stands in brackets.
    label: str
    fact: InlineFact
    reading: Reading
    #: The places of the lines that add up to it.
    parts: list[int]


class Column:
    """One column of a printed statement."""

    def __init__(self, report: Report, section: str, span: Span) -> None:
        self.ticker = report.company
        self.lines: dict[int, Printed] = {}
        statement = next((s for s in report.statements if s.kind == section), None)
        if not statement or (column := statement.column(*span)) is None:
            return
        for place, line in enumerate(statement.lines):
            if fact := line.facts[column]:
                reading = Reading.of(_as_fact(report, fact))
                parts = [part.line for part in line.parts]
                self.lines[place] = Printed(_plain(line.label), fact, reading, parts)

    def tagged(self, tags: Iterable[str]) -> list[Printed]:
        wanted = set(tags)
        return [line for line in self.lines.values() if line.fact.tag in wanted]

    def parts_of(self, *tags: str) -> list[Printed]:
        """The lines that add up to the first subtotal with one of these tags, subtotals opened."""
        subtotals = (line for line in self.tagged(tags) if line.parts)
        return list(self._opened(line)) if (line := next(subtotals, None)) else []

    def is_before_deductions(self, line: Printed) -> bool:
        """Whether a balance is gross: with an allowance or depreciation it adds up to a net one."""
        deductions = {place for place, other in self.lines.items() if DEDUCTION.match(other.label)}
        nets = (other for other in self.lines.values() if deductions.intersection(other.parts))
        return any(line in self._opened(net) for net in nets)

    def _opened(self, subtotal: Printed) -> Iterator[Printed]:
        for line in filter(None, map(self.lines.get, subtotal.parts)):
            is_whole = not line.parts or _is_debt(line)
            yield from [line] if is_whole else self._opened(line)


class FiledLines:
    """A company's line items as its reports print them."""

    def __init__(self, reports: FiledReports) -> None:
        self._reports = reports

    def read(self, metric: Metric, span: Span, quarter: Period, since: date) -> Reading:
        """A line for some days that end with a quarter, from a report filed on or after `since`.

        Empty if no such report is to be had or its statement has no such line.
        """
        for years in range(COMPARATIVES + 1 if quarter.quarter == 4 and span.start else 2):
            try:
                report = self._reports.own_report(quarter.years_back(-years))
            except NoData:
                continue
            is_current = (report.source.filed or date.max) >= since
            if is_current and (column := Column(report, metric.section, span)).lines:
                return READERS.get(metric.name, _read_line)(metric, column)
        return NOTHING

    def shares_by_class(self, quarter: Period) -> Reading:
        """The shares of every class on a report's cover, unless their EPS shows them unequal."""
        report = self._reports.own_report(quarter)
        basic = (f for f in report.facts(report.period) if f.tag == "EarningsPerShareBasic")
        per_share = [abs(fact.value) for fact in basic]
        if per_share and max(per_share) > min(per_share) * Decimal("1.2"):
            return NOTHING
        counts = {str(f.dimensions): f for f in report.filing.facts if f.tag == SHARES_ON_COVER}
        return total(Reading.of(_as_fact(report, f)) for f in counts.values() if f.value)


def consolidated_facts(report: Report) -> list[Fact]:
    """What company facts would hold of a report: standard tags, for the whole company."""
    facts = [f for f in report.filing.facts if f.taxonomy in TAXONOMIES and not f.dimensions]
    currencies = Counter(f.unit for f in facts if re.fullmatch("[A-Z]{3}", f.unit))
    own = max(currencies, key=lambda unit: currencies[unit], default="")
    # Prose repeats a statement's amounts rounded, so the most exact comes last and is kept.
    kept = {
        (f.tag, f.start, f.end): f
        for f in sorted(facts, key=lambda fact: -fact.step)
        if f.unit.startswith(own) or f.unit == "shares" or f.taxonomy == "dei"
    }
    return [_as_fact(report, fact) for fact in kept.values()]


def _as_fact(report: Report, fact: InlineFact) -> Fact:
    end = report.filing.period_end
    # A document does not say when it was filed. For its place among others, any later day will do.
    filing = Filing(report.source.filed or end + timedelta(1), f"{STORED}{end}", report.filing.form)
    source = report.figure(fact, fact.tag).source
    span = Span(fact.start, fact.end)
    return Fact(fact.tag, span, fact.value, fact.unit, filing, report.period.year, source)


def _plain(label: str) -> str:
    words = re.sub(r"\(.*?\)|['\u2019]", "", label.lower()).replace("&", " and ")
    return " ".join(re.findall(r"[a-z]+", words))


def _summed(lines: Iterable[Printed], note: str) -> Reading:
    """Costs or balances added up, whichever sign they are printed or tagged with."""
    readings = [abs(line.reading) for line in lines]
    return total(readings).noted(note) if len(readings) > 1 else total(readings)


def _read_line(metric: Metric, column: Column) -> Reading:
    """The one line that has the metric's tag, or else its name, for the whole company."""
    whole = [line for line in column.lines.values() if not line.fact.dimensions]
    tags = [r[0][1] for t in metric.sec if not t.note for r in t.recipes if len(r) == 1]
    names = {_bare(_plain(name)) for name in metric.spellings}
    by_tag = [line for line in whole if line.fact.tag in tags]
    by_name = [
        line
        for line in whole
        if _bare(line.label) in names
        and line.fact.tag not in KNOWN_TAGS
        and not ("Gross" in line.fact.tag or column.is_before_deductions(line))
        and _has_unit(metric, line)
        # An asset is net of its allowance, but an expense that is net has income taken from it.
        and (metric.section == "balance" or not line.label.endswith(" net"))
    ]
    for lines in (by_tag, by_name):
        parts = {place for line in lines for place in line.parts}
        tops = [line for line in lines if all(column.lines.get(p) is not line for p in parts)]
        # A line among the parts of a larger one of the same name is not the whole.
        if len({line.fact.value for line in tops}) == 1:
            return tops[0].reading
    return NOTHING


def _read_revenue(metric: Metric, column: Column) -> Reading:
    """The total of revenues, or the first line if it is the only one of revenue."""
    totals = [
        line
        for line in column.lines.values()
        if line.parts and re.fullmatch(r"total (\w+ ){0,2}(revenues?|sales)", line.label)
    ]
    if totals:
        return max(totals, key=lambda line: line.fact.value).reading
    first = next(iter(column.lines.values()))
    lines = [x for x in column.lines.values() if re.search("^(?!cost).*(revenue|sales)", x.label)]
    return first.reading if lines == [first] and not first.fact.dimensions else NOTHING


def _bare(label: str) -> str:
    return re.sub(r"^total |^net (?=propert|inventor|account)| net( of .*)?$|s\b", "", label)


def _has_unit(metric: Metric, line: Printed) -> bool:
    return metric.unit != "money" or bool(re.fullmatch("[A-Z]{3}", line.fact.unit))


def _read_per_share(metric: Metric, column: Column) -> Reading:
    """EPS, or where it is given for each class of shares, that of the class that trades."""
    if whole := _read_line(metric, column):
        return whole
    lines = _by_class(metric.name, column)
    counts = _by_class("shares_basic", column)
    if letter := re.search(r"[.-]([A-C])$", column.ticker):
        traded = next((name for name in lines if f"Class{letter[1]}" in name), "")
    else:
        traded = max(counts, key=lambda name: counts[name].fact.value, default="")
    if traded not in lines:
        return NOTHING
    return lines[traded].reading.noted(f"{metric.label} is that of {_class_name(traded)}")


def _read_share_count(metric: Metric, column: Column) -> Reading:
    """The count that, with EPS, gives net income: one class's as if converted, or all classes'."""
    if whole := _read_line(metric, column):
        return whole
    per_share = _read_per_share(METRICS[metric.name.replace("shares", "eps")], column).value
    profit = _read_line(METRICS["net_income"], column) or total(
        line.reading for line in column.tagged(["ProfitLoss"])[:1]
    )
    classes = _by_class(metric.name, column)
    counts = [
        *(
            line.reading.noted(f"{metric.label} are counted as {_class_name(name)}")
            for name, line in classes.items()
        ),
        _summed(classes.values(), f"{metric.label} are the sum of the classes"),
    ]
    margin = abs(profit.value) * Decimal("0.03")
    return next((c for c in counts if abs(c.value * per_share - profit.value) < margin), NOTHING)


def _by_class(metric: str, column: Column) -> dict[str, Printed]:
    lines = column.tagged(tags_of(METRICS[metric].sec[0]))
    return {" ".join(line.fact.dimensions.values()): line for line in lines if line.fact.dimensions}


def _class_name(member: str) -> str:
    letter = re.search(r"Class([A-Z]\d?)", member)
    return f"class {letter[1]} shares" if letter else "the largest class of shares"


def _read_debt(metric: Metric, column: Column) -> Reading:
    """The lines of borrowings among those that add up to the liabilities."""
    liabilities = column.parts_of("Liabilities") or column.parts_of(
        "LiabilitiesAndStockholdersEquity", "EquityAndLiabilities"
    )
    current = column.parts_of("LiabilitiesCurrent", "CurrentLiabilities")
    lines = {
        "total_debt": liabilities,
        "short_term_debt": current,
        "long_term_debt": [line for line in liabilities if line not in current] if current else [],
    }[metric.name]
    return _summed(filter(_is_debt, lines), "debt is the sum of the balance sheet's lines")


def _is_debt(line: Printed) -> bool:
    if line.fact.tag in DEBT_TAGS:
        return True
    return bool(DEBT.search(line.label)) and not NOT_DEBT.search(line.label)


def _read_cost_of_revenue(metric: Metric, column: Column) -> Reading:
    """The lines of direct costs, if all else that adds up with them is overheads."""
    costs = column.parts_of("CostsAndExpenses", "OperatingExpenses")
    direct = [line for line in costs if DIRECT_COST.search(line.label)]
    unknown = [line for line in costs if line not in direct and not OVERHEAD.search(line.label)]
    cost = _summed(direct, "cost of revenue is the sum of the statement's lines of direct costs")
    return cost if _summed(unknown, "").value * 10 < cost.value else NOTHING


def _read_investments(metric: Metric, column: Column) -> Reading:
    lines = [
        line
        for line in column.parts_of("AssetsCurrent", "CurrentAssets")
        if INVESTMENTS.search(line.label)
        and not re.search("cash|restricted|receivable|lease|other assets", line.label)
    ]
    return _summed(lines, "short-term investments are the sum of the balance sheet's lines")


def _read_capex(metric: Metric, column: Column) -> Reading:
    investing = column.parts_of(*tags_of(*METRICS["investing_cash_flow"].sec))
    lines = [line for line in investing if line.fact.printed < 0 and CAPEX.search(line.label)]
    return _summed(lines, "capital expenditure is the sum of the cash flow statement's lines")


def _read_depreciation(metric: Metric, column: Column) -> Reading:
    operating = column.parts_of(*tags_of(*METRICS["operating_cash_flow"].sec))
    lines = [line for line in operating if DEPRECIATION.search(line.label)]
    if not any("depreciation" in line.label for line in lines):
        return NOTHING
    found = _summed(lines, "D&A is the sum of the cash flow statement's lines")
    if len(lines) == 1 and re.search("other|impairment", lines[0].label):
        return found.noted(f'D&A is the cash flow statement\'s line "{lines[0].fact.row}"')
    # Amortization may lie in a line for other items, where the notes give it apart.
    return found if any("amortization" in line.label for line in lines) else NOTHING


READERS: dict[str, Callable[[Metric, Column], Reading]] = {
    "revenue": _read_revenue,
    "cost_of_revenue": _read_cost_of_revenue,
    "eps_basic": _read_per_share,
    "eps_diluted": _read_per_share,
    "shares_basic": _read_share_count,
    "shares_diluted": _read_share_count,
    "short_term_investments": _read_investments,
    "short_term_debt": _read_debt,
    "long_term_debt": _read_debt,
    "total_debt": _read_debt,
    "capex": _read_capex,
    "depreciation_amortization": _read_depreciation,
}
