"""The companies that a screen names: its watchlist, and those that it excludes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from finance_crew.errors import Unavailable
from finance_crew.finance.figures import Gap
from finance_crew.market.companies import Companies
from finance_crew.market.company_index import Company
from finance_crew.portfolio.holdings import Portfolio
from finance_crew.screens.definition import PORTFOLIO
from finance_crew.screens.results import Screening


class Remarks(Protocol):
    """What a reader is told of the names: a screen's result has these, and so does a watch."""

    problems: list[Gap]
    notes: list[str]


def named_companies(
    names: Sequence[str], result: Remarks, companies: Companies, home: Path
) -> Iterator[Company]:
    """The companies with these names. A name that fits none is added to the result's problems."""
    for name in names:
        if name.lower() == PORTFOLIO:
            yield from _held(Portfolio(home), result, companies)
            continue
        try:
            yield companies.resolve(name)
        except Unavailable as error:
            result.problems.append(Gap.of(error, name))


def without_excluded(
    candidates: list[Company], result: Screening, companies: Companies, home: Path
) -> list[Company]:
    """The candidates that the screen does not exclude by name, under any class of their shares."""
    named = named_companies(result.screen.exclude_company, result, companies, home)
    excluded = {company.cik or company.id: company for company in named}
    if excluded:
        listed = ", ".join(company.id for company in excluded.values())
        result.notes.append(f"The companies left out are: {listed}.")
    return [company for company in candidates if (company.cik or company.id) not in excluded]


def _held(portfolio: Portfolio, result: Remarks, companies: Companies) -> Iterator[Company]:
    result.notes += portfolio.notes()
    result.problems += portfolio.gaps()
    for holding in portfolio.holdings():
        try:
            yield holding.company(companies)
        except Unavailable as error:
            # A portfolio's funds are no companies, and never will be.
            is_fund = error.kind == "unknown" and "." not in holding.ticker
            result.problems.append(replace(Gap.of(error, f"${holding.ticker}"), incidental=is_fund))
