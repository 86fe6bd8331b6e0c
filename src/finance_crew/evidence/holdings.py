"""The ledger as the checker asks it: by company, measure and time, and by name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from finance_crew.errors import NoData
from finance_crew.evidence.claims import Name, Subject
from finance_crew.evidence.ledger import Ledger
from finance_crew.evidence.measures import ESTIMATES, measure_of
from finance_crew.evidence.reading.tokens import Lexicon
from finance_crew.evidence.reading.vocabulary import PLACES
from finance_crew.finance.catalogue import METRICS, label
from finance_crew.finance.figures import Figure
from finance_crew.language.words import INITIALS, Mention, is_ordinary, is_plain
from finance_crew.market.names import TRADE_NAMES, name_key, short_name

_NAME_WORD = re.compile(r"\$?\w+(?:[.&-]\w+)*(?:['\u2019]s\b)?|&")
_MAX_WORDS = 8


class Holdings:
    """The `Records` of a run. Inputs of computed figures count as held."""

    def __init__(self, ledger: Ledger) -> None:
        self._cited = ledger.figures
        self._ids = {figure: id for id, figure in self._cited.items()}
        self._held: defaultdict[tuple[str, str | None], dict[Figure, None]] = defaultdict(dict)
        for cited in self._cited.values():
            for figure in cited.lineage():
                if figure.metric not in ESTIMATES and not _is_a_term_of(cited, figure):
                    self._held[measure_of(figure.metric).metric, figure.segment][figure] = None
        self._names = {figure.company: figure.company for figure in self._ids}
        self._names |= {id: short_name(company.name) for id, company in ledger.companies.items()}
        self._aliases = _aliases(self._names)

    def lexicon(self) -> Lexicon:
        unlisted = (f for f in self._ids if f.metric not in METRICS)
        return Lexicon(
            self.find_companies,
            {figure.segment for figure in self._ids if figure.segment},
            {label(figure.metric): figure.metric for figure in unlisted},
            {id for id, figure in self._cited.items() if figure.unit == "percent"},
        )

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
        if id not in self._cited:
            raise NoData(f"{{{id}}} is not in the evidence")
        return self._cited[id]

    def id_of(self, figure: Figure) -> str | None:
        return self._ids.get(figure)

    def rivals(self, subject: Subject) -> Sequence[Subject]:
        if not subject.segment:
            others = (Name(id, name) for id, name in self._names.items())
            return [replace(subject, company=name) for name in others if name != subject.company]
        company = subject.company and subject.company.id
        parts = {
            figure.segment: figure.notes
            for (metric, _), held in self._held.items()
            for figure in held
            if metric == "revenue" == figure.metric and figure.segment
            if company in (None, figure.company)
        }
        own = subject.segment
        return [
            replace(subject, segment=other)
            for other, notes in parts.items()
            if other != own and _is_place(other) == _is_place(own)
            if f"part of {own}" not in notes and f"part of {other}" not in parts.get(own, ())
        ]

    def name(self, company: str) -> str:
        return self._names.get(company, company)

    def find_companies(self, text: str) -> Iterator[Mention[Name]]:
        """The ledger's companies, by ticker or by any name that only one of them has."""
        words = list(_NAME_WORD.finditer(text))
        for index, first in enumerate(words):
            ticker = re.sub(r"^\$|['\u2019]s$", "", first[0]).replace(".", "-")
            if ticker in self._names and (ticker not in INITIALS or first[0][0] == "$"):
                yield Mention(*first.span(), Name(ticker, self._names[ticker]))
            if first[0].islower() and (
                is_ordinary(first[0]) or name_key(first[0]) not in self._aliases
            ):
                continue
            for last in words[index : index + _MAX_WORDS]:
                written = text[first.start() : last.end()]
                if re.search(r"[^\w\s.,&'\u2019!/-]", written):
                    break
                keys = (name_key(written), name_key(re.sub(r"['\u2019]s$", "", written)))
                id = next((self._aliases[key] for key in keys if key in self._aliases), None)
                if id and (last is first or not last[0][0].islower()):
                    yield Mention(first.start(), last.end(), Name(id, self._names[id]))


def _is_a_term_of(whole: Figure, part: Figure) -> bool:
    """A line item that is a sum of tags has them as inputs, under its own name and period."""
    same = (part.company, part.metric, part.period, part.segment)
    return part is not whole and same == (whole.company, whole.metric, whole.period, whole.segment)


def _is_place(segment: str) -> bool:
    return bool(PLACES.intersection(segment.lower().split()))


def _aliases(names: dict[str, str]) -> dict[str, str]:
    """ "Delta", "Delta Air" and "Disney", where they fit one company, and trade names."""
    claimed: defaultdict[str, set[str]] = defaultdict(set)
    whole = {name_key(name): id for id, name in names.items() if name != id}
    for key, id in whole.items():
        words = key.split()
        for count in range(1, len(words)):
            if count > 1 or not is_plain(words[0]):
                claimed[" ".join(words[:count])].add(id)
        if words and not is_ordinary(words[-1]):
            claimed[words[-1]].add(id)
        claimed["".join(words)].add(id)
    generic = ("general", "american", "national", "international", "bank", "home")
    partial = {k: min(ids) for k, ids in claimed.items() if len(ids) == 1 and k not in generic}
    known = partial | whole
    return known | {trade: known[key] for trade, key in TRADE_NAMES.items() if key in known}
