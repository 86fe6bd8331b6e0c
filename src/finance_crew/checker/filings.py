"""What companies filed, as evidence for `check`: the catalogue's metrics, and every other fact."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, cached_property, partial

from finance_crew.checker.claims import Claim, Name, Subject, Verdict
from finance_crew.checker.comparables import between, said
from finance_crew.checker.judge import judge, mismatch
from finance_crew.checker.references import FilingText, References
from finance_crew.checker.tokens import PLACES, Lexicon, Token
from finance_crew.checker.tolerances import TELLING_STEPS, reconsidered
from finance_crew.documents.formats import read_html
from finance_crew.errors import NoData, Unavailable
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.periods import Kind, Period, Timeframe
from finance_crew.market.company_index import Company, short_name
from finance_crew.market.filed_statements import Report
from finance_crew.market.market import Market
from finance_crew.sources.inline_xbrl import InlineFact
from finance_crew.text.company_names import WELL_KNOWN_RANK, ProseNames
from finance_crew.text.times import DAYS_OFF, When
from finance_crew.text.words import Mention, is_plain, possessive, stems

#: The tags by which a segment's revenue and profit are known.
_METRIC_OF_TAG = {
    "Revenues": "revenue",
    "RevenueFromContractWithCustomerExcludingAssessedTax": "revenue",
    "OperatingIncomeLoss": "operating_income",
}


@dataclass(frozen=True)
class _Line:
    """One tag with its dimensions, over periods of one length, and the words that name it."""

    facts: dict[date, InlineFact]
    months: int
    metric: str | None
    tag: set[str]
    rows: list[set[str]]
    #: The words of each segment, product or other part that it is of.
    parts: list[set[str]]

    @cached_property
    def words(self) -> set[str]:
        return self.tag.union(*self.rows, *self.parts)


class Filings:
    """`Records` that fetch figures from the market as the claims need them."""

    def __init__(self, market: Market, references: References | None = None) -> None:
        self._market, self._references = market, references
        self._names = ProseNames(market.companies, PLACES)
        self._report = cache(self._open_report)
        self._parts = cache(market.parts)
        self._text = cache(self._open_text)
        self._lines: dict[tuple[str, Period], list[_Line]] = {}

    def lexicon(self) -> Lexicon:
        return Lexicon(self._find_companies)

    def find(self, subject: Subject) -> list[Figure]:
        name, measure, days = subject.company, subject.measure, subject.when.days
        assert measure
        if not name or not name.id:
            raise NoData(
                f'no one company is known as "{name.text}"'
                if name
                else "it does not say which company"
            )
        if measure.function:
            return []  # It is derived from the levels, so that their restatements count.
        if not set(measure.metric.split(" / ")) <= METRICS.keys():
            raise NoData(f'no figure is held for "{measure}"')
        company, quotes = self._names.met[name.id], self._market.quotes
        if measure.metric in ("price", "market_cap") and days and days[0] == days[1]:
            day = days[0] - timedelta(subject.when.quarters_back * 365 // 4)
            on_day = quotes.close if measure.metric == "price" else quotes.past_market_cap
            return [on_day(company, day)]
        found, errors = [], []
        figure = partial(self._of_part, subject.segment) if subject.segment else self._figure
        for period in self._periods(name.id, subject.when):
            try:
                found.append(figure(company, measure.metric, period))
            except Unavailable as error:
                errors.append(error)
        if errors and not found:
            raise errors[0]
        return found

    def cited(self, id: str) -> Figure:
        raise NoData(f"{{{id}}} cites evidence that is not at hand")

    def rivals(self, subject: Subject) -> Sequence[Subject]:
        return []

    def name(self, company: str) -> str:
        return short_name(self._names.met[company].name)

    def namesake(self, word: str) -> str | None:
        """The word, if it is also the whole name of a well-known company, as "Target" is."""
        with suppress(Unavailable):
            company = self._market.companies.by_name(word) if word.istitle() else None
            if company and company.rank <= WELL_KNOWN_RANK and short_name(company.name) == word:
                return word
        return None

    def judge_by_label(
        self, claim: Claim, company: str, context: str, *, in_full: bool
    ) -> Verdict | None:
        """Support from any fact of the period's report that has the claim's number and its words.

        `context` is the sentence with its headings. It must name the fact's segment, and `in_full`
        its whole label.
        """
        when, words = claim.subject.when, stems(context)
        if not (report := self._report(company, replace(when, carried=False, fiscal=True))):
            return None
        lines = self._lines_of(report)
        for line in lines:
            if not (claim.keywords or words) & line.words:
                continue
            is_named = all(2 * len(part & words) >= len(part) for part in line.parts)
            is_named = is_named or any(
                row <= words and all(row & p for p in line.parts) for row in line.rows
            )
            labels = [stems(line.metric) if line.metric else line.tag, *line.rows]
            if not is_named or not claim.is_described_by(
                labels, line.parts, words, in_full=in_full
            ):
                continue
            for figure in _figures(claim, line, lines, report):
                with suppress(Unavailable):
                    if not mismatch(claim.unsigned_for(figure), figure):
                        return Verdict("supported", said(figure, self), figure)
        return None

    def judge_by_part(self, claim: Claim, tokens: Sequence[Token]) -> Verdict | None:
        """The verdict on a claim whose unread words are the name of a segment or a product.

        It contradicts only in a sentence, of these `tokens`, with no other word that is not read.
        """
        name, measure = claim.subject.company, claim.subject.measure
        if not (name and name.id and measure and claim.term):
            return None
        own = stems(self.name(name.id))
        unread = claim.keywords - stems(f"{claim.term} {measure.metric}") - own
        names = self._part_names(name.id, claim.subject.when) if unread else {}
        if not (fitting := [words for words in names if unread <= words <= stems(claim.label)]):
            return None
        part = max(fitting, key=len)
        subject = replace(claim.subject, segment=names[part])
        base = claim.base
        if base and (base.company, base.measure) == (subject.company, subject.measure):
            base = replace(base, segment=subject.segment)
        left = {word for token in tokens if not token.measure for word in token.keywords}
        is_read = (
            left <= own.union(*names) and "company" in claim.named and not subject.when.carried
        )
        of_part = replace(claim, subject=subject, base=base, qualifier=None, doubt=None)
        verdict = reconsidered(of_part, judge(of_part, self), self)
        if verdict.outcome == "supported":
            return verdict if is_read or claim.is_telling(TELLING_STEPS) else None
        # Any other note says that it may be measured another way, as before eliminations.
        notes = [n for f in verdict.figure.lineage() for n in f.notes] if verdict.figure else []
        is_short = any(part < words and names[words] != names[part] for words in names)
        is_sure = is_read and not is_short and all(note.startswith("part of") for note in notes)
        return verdict if is_sure and verdict.figure else None

    def _part_names(self, company: str, when: When) -> dict[frozenset[str], str]:
        """The parts in a time's report, by the `stems` of each way to write their names."""
        try:
            period = self._periods(company, when)[-1]
            parts = self._parts(self._names.met[company], Timeframe(period.kind, period))
        except Unavailable:
            return {}
        own = stems(f"{self.name(company)} segment member")
        return {
            frozenset(stems(spelling) - own): part.name
            for part in reversed(parts)
            for spelling in (*part.spellings, part.name.partition("(")[0])
        }

    def _of_part(self, part: str, company: Company, metric: str, period: Period) -> Figure:
        found = self._market.segment(company, part, [metric], Timeframe(period.kind, period))
        if isinstance(found[0], Gap):
            raise NoData(found[0].reason)
        return found[0]

    def judge_by_text(self, claim: Claim, company: str, sentence: str) -> Verdict | None:
        """Support from a sentence of the period's report, for a number that it does not tag."""
        report = self._report(company, replace(claim.subject.when, carried=False, fiscal=True))
        return self._text(report).judge(claim, sentence) if report else None

    def _open_text(self, report: Report) -> FilingText:
        page = self._market.reports(self._names.met[report.company]).document(report)
        name = f"{possessive(self.name(report.company))} report for {report.period}"
        return FilingText(replace(report.source, name=name), read_html(page).pages())

    def _figure(self, company: Company, metric: str, period: Period) -> Figure:
        """The market's figure, or else that of a report which the user gave."""
        try:
            return self._market.financials(company).figure(metric, period)
        except Unavailable:
            if printed := self._references and self._references.figure(company, metric, period):
                return printed
            raise

    def _find_companies(self, text: str) -> Iterator[Mention[Name]]:
        for found in self._names.find(text):
            words, company = text[found.start : found.end], found.value
            is_obscure = not company.has_facts and company.rank > WELL_KNOWN_RANK
            is_clipped = words.endswith("ing") and words != self.name(company.id)
            is_aside = (is_clipped or (is_obscure and words.isupper())) and len(self._names.met) > 1
            if is_aside or (words.islower() and is_plain(words)):
                continue  # "Gaming" starts a company's name, and "ASP" and "net" are tickers.
            yield Mention(found.start, found.end, Name(found.value.id, self.name(found.value.id)))

    def _periods(self, company: str, when: When) -> list[Period]:
        """The periods that the words can mean, the likeliest last."""
        if when.period:
            return [when.shifted(when.period)]
        statements = self._market.financials(self._names.met[company]).statements
        if not when.days:
            latest = statements.latest(when.kind or "year")
            back = (latest.quarter - (when.quarter or latest.quarter)) % 4
            return [when.shifted(latest.back(back))]
        first, last = when.days[0] - timedelta(DAYS_OFF), when.days[1] + timedelta(DAYS_OFF)
        kinds: list[Kind] = [when.kind] if when.kind else ["quarter", "year"]
        found: list[Period] = []
        for kind in kinds:
            with suppress(NoData):
                ends = statements.ends(kind).items()
                found += [replace(p, kind=kind) for p, end in ends if first <= end <= last]
        if not found:
            raise NoData(f"no {when.kind or 'period'} that is at hand ended then ({when})")
        return list(map(when.shifted, found))

    def _open_report(self, company: str, when: When) -> Report | None:
        """The report that has a time's figures: its own, or else a stored one that repeats them."""
        reports = self._market.reports(self._names.met[company])
        with suppress(Unavailable):
            if not (when.partial and when.period):
                return reports.report(self._periods(company, when)[-1])
        return next(
            (r for r in reports.stored() if any(_is_at(when, r, f.end) for f in r.filing.facts)),
            None,
        )

    def _lines_of(self, report: Report) -> list[_Line]:
        if (key := (report.company, report.period)) not in self._lines:
            groups = defaultdict(list)
            for fact in report.filing.facts:
                months = round((fact.end - fact.start).days / 30.4) if fact.start else 0
                groups[fact.tag, _members(fact), months].append(fact)
            self._lines[key] = [
                _Line(
                    {fact.end: fact for fact in reversed(facts)},
                    months,
                    _METRIC_OF_TAG.get(tag),
                    stems(tag),
                    [row for text in {fact.row for fact in facts} if (row := stems(text))],
                    [words for member in members if (words := stems(member))],
                )
                for (tag, members, months), facts in groups.items()
            ]
        return self._lines[key]


def _members(fact: InlineFact) -> tuple[str, ...]:
    """The parts that a fact is of. "Operating segments" is no part, but a kind of column."""
    return tuple(sorted(set(fact.dimensions.values()) - {"OperatingSegmentsMember"}))


def _is_at(when: When, report: Report, end: date) -> bool:
    """Whether a period that ends on this day can be the one meant."""
    if when.days:
        end += timedelta(when.quarters_back * 365 // 4)
        return when.days[0] - timedelta(DAYS_OFF) <= end <= when.days[1] + timedelta(DAYS_OFF)
    named, quarter = when.shifted(when.period or report.period), report.quarter_ending(end)
    if when.partial and quarter and named.kind == "year":
        return (quarter.year, quarter.quarter) == (named.year, report.period.quarter)
    return quarter == named.last_quarter()


def _figures(claim: Claim, line: _Line, lines: Sequence[_Line], report: Report) -> Iterator[Figure]:
    """What a claim may state of a line: its value, its share of revenue, or a change in either."""
    when = claim.subject.when
    kind = when.period.kind if when.period else when.kind
    lengths: tuple[int, ...] = {"quarter": (3,), None: (3, 6, 9, 12)}.get(kind, (12,))
    if when.partial:
        lengths = (3, 6, 9) if when.kind == "quarter" else (6, 9)
    end = next((end for end in line.facts if _is_at(when, report, end)), None)
    if not line.rows and when.carried:  # A fact in prose is often dated by its own event.
        end, lengths = end or max(line.facts), (line.months,)
    if not end or line.months not in (0, *lengths):
        return
    base = claim.base.when if claim.base and claim.base.when != when else when.back(4)
    start = next(
        (
            day
            for day in line.facts
            if day < end and _is_at(replace(base, partial=when.partial), report, day)
        ),
        None,
    )

    def figure(line: _Line, day: date) -> Figure:
        fact = line.facts[day]
        part = ", ".join(
            _spaced(re.sub("(Segment)?Member$", "", member)) for member in _members(fact)
        )
        row = stems(fact.row or "")  # One word, such as "Diluted", leans on its heading.
        name = fact.row if not part and len(row) > 1 and row & line.tag else _spaced(fact.tag)
        name = _METRIC_OF_TAG.get(fact.tag, name.lower())
        return replace(report.figure(fact, name), segment=part or None)

    days = [day for day in (end, start) if day]
    series = [[figure(line, day) for day in days]]
    if claim.quantity and claim.quantity.kind in ("percent", "points") and line.months:
        for whole in lines:
            is_revenue = whole.metric == "revenue" and whole is not line
            if (
                is_revenue
                and whole.months == line.months
                and whole.parts in ([], line.parts)
                and claim.is_share
            ):
                with suppress(Unavailable, KeyError):
                    shares = (between(figure(line, d), figure(whole, d), "share") for d in days)
                    series.append(
                        [replace(f, metric=f"{f.inputs[0].metric} to revenue") for f in shares]
                    )
    for now, *before in series:
        if not claim.is_change:
            if not before or claim.direction * (abs(now.value) - abs(before[0].value)) >= 0:
                yield now
            continue
        is_rate = claim.quantity and claim.quantity.kind == "percent"
        for then in before:
            with suppress(Unavailable):
                yield between(now, then, "growth" if is_rate else "change")


def _spaced(name: str) -> str:
    """An XBRL name in words: `GreaterChina` is "Greater China", and `IPhone` is "iPhone"."""
    return re.sub(r"^I(?=[A-Z][a-z])", "i", re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name))
