"""An index of a run's figures by company, measure and time, for checking its drafts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from finance_crew.checker.claims import ESTIMATES, Name, Subject, measure_of
from finance_crew.checker.reader import Topic
from finance_crew.checker.tokens import Lexicon
from finance_crew.errors import NoData
from finance_crew.evidence import Ledger
from finance_crew.finance.catalogue import METRICS, catalogue_name, label
from finance_crew.finance.figures import Figure
from finance_crew.market.company_index import short_name
from finance_crew.text.company_names import KnownNames, unique_aliases
from finance_crew.text.words import Mention


class LedgerIndex:
    """The `Records` of a run. Inputs of computed figures count as held."""

    def __init__(self, ledger: Ledger) -> None:
        self.figures = ledger.figures
        self._ids = {figure: id for id, figure in self.figures.items()}
        self._held: defaultdict[tuple[str, str | None], dict[Figure, None]] = defaultdict(dict)
        for cited in self.figures.values():
            for figure in cited.lineage():
                if not (figure.kind or figure.metric in ESTIMATES) and not _is_a_term_of(
                    cited, figure
                ):
                    self._held[measure_of(figure.metric).metric, figure.segment][figure] = None
        self._names = {figure.company: figure.company for figure in self._ids}
        self._names |= {id: short_name(company.name) for id, company in ledger.companies.items()}
        self._known = KnownNames(unique_aliases(self._names), ((id, id) for id in self._names))

    def _printed_labels(self) -> dict[str, str]:
        """The metric of each label of several words that only one of a company's own lines has."""
        metrics: defaultdict[str, set[str]] = defaultdict(set)
        for figure in self._ids:
            words = (figure.label or "").partition(" (")[0].rpartition(": ")[2]
            if " " in words and not (figure.kind or catalogue_name(words)):
                metrics[words.lower()].add(figure.metric)
        return {words: own.pop() for words, own in metrics.items() if len(own) == 1}

    def lexicon(self) -> Lexicon:
        unlisted = (f for f in self._ids if f.metric not in METRICS and not f.kind)
        return Lexicon(
            self.find_companies,
            {figure.segment for figure in self._ids if figure.segment},
            {label(figure.metric): figure.metric for figure in unlisted} | self._printed_labels(),
            {id for id, figure in self.figures.items() if figure.unit == "percent"},
        )

    def topic_of(self, question: str) -> Topic:
        """An answer is about the question's company, if it names only one."""
        named = {mention.value for mention in self.find_companies(question)}
        return Topic(named.pop() if len(named) == 1 else None)

    def find(self, subject: Subject) -> list[Figure]:
        measure, company = subject.measure, subject.company
        if not measure:
            return []
        if company and not company.id:
            raise NoData(f"the evidence has no figures for {company.text}")
        found = [
            figure
            for figure in self._held.get((measure.metric, subject.segment), ())
            if (not company or figure.company == company.id)
            and (held := measure_of(figure.metric)).function == measure.function
            and (held.span or 1) == (measure.span or (1 if held.function != "cagr" else held.span))
            and subject.when.covers(figure)
        ]
        if len({figure.company for figure in found}) > 1:
            raise NoData("it does not say which company")
        return sorted(found, key=lambda figure: figure.period_end)

    def cited(self, id: str) -> Figure:
        if id not in self.figures:
            raise NoData(f"{{{id}}} is not in the evidence")
        return self.figures[id]

    def id_of(self, figure: Figure) -> str | None:
        return self._ids.get(figure)

    def rivals(self, subject: Subject) -> Sequence[Subject]:
        if not subject.segment:
            others = (Name(id, name) for id, name in self._names.items())
            return [replace(subject, company=name) for name in others if name != subject.company]
        company = subject.company and subject.company.id
        held = (f for f in self._ids if f.segment and company in (None, f.company))
        parts = {figure.segment: figure for figure in held if figure.metric == "revenue"}
        if not (own := parts.get(subject.segment)):
            return []
        return [
            replace(subject, segment=name)
            for name, other in parts.items()
            if other is not own and other.by == own.by and not other.role
            if f"part of {own.segment}" not in other.notes and f"part of {name}" not in own.notes
        ]

    def name(self, company: str) -> str:
        return self._names.get(company, company)

    def find_companies(self, text: str) -> Iterator[Mention[Name]]:
        """The ledger's companies, by ticker or by any name that only one of them has."""
        for found in self._known.find(text):
            yield Mention(found.start, found.end, Name(found.value, self._names[found.value]))


def _is_a_term_of(whole: Figure, part: Figure) -> bool:
    """Whether `part` is one of the tags that a line item sums, which carry its name and period."""
    same = (part.company, part.metric, part.period, part.segment)
    return part is not whole and same == (whole.company, whole.metric, whole.period, whole.segment)
