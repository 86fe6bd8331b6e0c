"""Finding metrics by words, in the catalogue and among a company's own lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from finance_crew.errors import Unavailable, UsageError
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.market.own_lines import OwnLine

MAX_QUERY = 200
CATALOGUE = "catalogue"
_FILLER = frozenset("a an and at by for from in of on or the to".split())
#: A word of at least this length also finds longer ones that start with it.
MIN_PREFIX = 4


@dataclass(frozen=True, slots=True)
class Match:
    """A metric that some words may mean. `name` fetches it, alone or in a formula."""

    name: str
    label: str
    where: str
    figure: Figure | None = None

    def to_json(self, ids: Mapping[Figure, str]) -> dict[str, Any]:
        figure = self.figure and ids[self.figure]
        return {"name": self.name, "label": self.label, "where": self.where, "figure": figure}


def find(
    market: Market, company: Company | None, words: str, timeframe: Timeframe, most: int
) -> tuple[list[Match], list[Gap]]:
    """The closest matches, each with its figure for the last period, and what went unsearched."""
    gaps = []
    lines: list[OwnLine] = []
    if company:
        own = market.own_lines(company)
        try:
            period = timeframe.last or own.latest(timeframe.kind)
            lines = own.all(period)
            timeframe = Timeframe(period.kind, period)
        except Unavailable as error:
            gaps.append(Gap.of(error, company.id, "its own lines"))
    by_name = {line.name: line for line in lines}
    matches = []
    for match in search(words, lines)[:most]:
        if line := by_name.get(match.name):
            match = replace(match, figure=line.figure)
        elif company:
            [result] = market.results(company, [match.name], replace(timeframe, count=1))
            match = replace(match, figure=result if isinstance(result, Figure) else None)
        matches.append(match)
    if not matches:
        gaps.append(
            Gap(
                company.id if company else None, None, None, f'No metric or line matches "{words}".'
            )
        )
    return matches, gaps


def search(words: str, lines: Sequence[OwnLine]) -> list[Match]:
    """What has the most of the words, the closest first. It must have more than half of them."""
    if len(words) > MAX_QUERY or not (wanted := _stems(words)):
        raise UsageError('Give a few words to find, such as "deferred revenue".')
    scored = [*_in_catalogue(wanted), *_in_lines(wanted, lines)]
    most = max(found for (found, _), _ in scored)
    scored.sort(key=lambda entry: entry[0], reverse=True)
    return [match for (found, _), match in scored if found == most and found * 2 > len(wanted)]


#: How many of the words it has, and how close it is.
_Score = tuple[int, float]


def _in_catalogue(wanted: set[str]) -> Iterator[tuple[_Score, Match]]:
    for metric in METRICS.values():
        score = max(
            (_count(wanted, own), 0.5 + 1.5 * _overlap(wanted, own))
            for own in map(_stems, metric.spellings)
        )
        yield score, Match(metric.name, metric.label, CATALOGUE)


def _in_lines(wanted: set[str], lines: Sequence[OwnLine]) -> Iterator[tuple[_Score, Match]]:
    for line in lines:
        fact = line.fact
        printed, named = _stems(fact.row if fact.cell else ""), _stems(line.name)
        around = _stems(f"{fact.row} {line.heading} {fact.column} {line.where}")
        label = fact.row if fact.cell and fact.row else line.figure.label or ""
        closeness = (
            max(_overlap(wanted, printed), _overlap(wanted, named))
            + 0.6 * _count(wanted, printed | named) / len(wanted)
            + 0.2 * line.is_in_statement
            - 0.1 * len(fact.dimensions)
        )
        yield (
            (_count(wanted, named | around), closeness),
            Match(line.name, label, line.where),
        )


def _stems(text: str) -> set[str]:
    """Words without their plural endings. One with a hyphen counts as one word: `non-trade`."""
    words = re.findall(
        r"[^\W_]+(?:&[^\W_]+)?", re.sub(r"\b(non|pre)[- _]|['\u2019]", r"\1", text.lower())
    )
    return {re.sub(r"(?<=...)(ies|y|es|e|s)$", "", word) for word in words if word not in _FILLER}


def _count(wanted: set[str], words: set[str]) -> int:
    return sum(
        stem in words or (len(stem) >= MIN_PREFIX and any(w.startswith(stem) for w in words))
        for stem in wanted
    )


def _overlap(wanted: set[str], words: set[str]) -> float:
    """1 for the same words, and less for each that either side has alone."""
    shared = _count(wanted, words)
    return shared / max(len(wanted) + len(words) - shared, len(wanted))
