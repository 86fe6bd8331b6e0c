"""Figures that someone asked for by name, with what was missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from finance_crew.errors import Unavailable
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.figures import By, Figure, Gap, Result, Status, status_of
from finance_crew.finance.periods import Timeframe
from finance_crew.market.directory import Company
from finance_crew.market.market import Market


@dataclass(frozen=True, slots=True)
class Lookup:
    """What `metrics` and `segments` answer."""

    figures: list[Figure]
    gaps: list[Gap]
    companies: dict[str, Company]
    notes: list[str]
    as_of: date | None = None

    @classmethod
    def of(
        cls, results: Sequence[Result], companies: dict[str, Company], market: Market
    ) -> "Lookup":
        figures = list(dict.fromkeys(result for result in results if isinstance(result, Figure)))
        gaps = [result for result in results if isinstance(result, Gap)] + market.failures()
        return cls(figures, gaps, companies, market.notices(), market.as_of)

    @property
    def status(self) -> Status:
        return status_of(bool(self.figures), self.gaps)

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "figures": [figure.to_json(f"E{n}") for n, figure in enumerate(self.figures, start=1)],
            "gaps": [gap.to_json() for gap in self.gaps],
            "notes": self.notes,
        }


def look_up_metrics(
    market: Market,
    companies: Sequence[str],
    metrics: Sequence[str],
    period: str | None,
    years: int | None,
) -> Lookup:
    """A name that fits no company is a gap, unless none of them fits."""
    names = list(dict.fromkeys(map(read_metric, metrics)))
    timeframe = Timeframe.parse(period, years)
    found: dict[str, Company] = {}
    errors: list[Unavailable] = []
    results: list[Result] = []
    for text in companies:
        try:
            company = market.companies.resolve(text)
        except Unavailable as error:
            errors.append(error)
            results.append(Gap.of(error, text))
        else:
            if found.setdefault(company.id, company) is company:
                results += market.results(company, names, timeframe)
    if not found:
        raise errors[0]
    return Lookup.of(results, found, market)


def look_up_segments(market: Market, company: str, by: By, period: str | None) -> Lookup:
    timeframe = Timeframe.parse(period)
    found = market.companies.resolve(company)
    return Lookup.of(market.segments(found, by, timeframe), {found.id: found}, market)
