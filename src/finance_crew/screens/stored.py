"""Screening the stored market, through the market table."""

from datetime import date
from typing import NoReturn

from finance_crew.errors import FinanceCrewError, NoData
from finance_crew.market.directory import Company
from finance_crew.market.exchanges import exchanges_of
from finance_crew.market.sectors import sector_of
from finance_crew.market.table import MarketTable, Row
from finance_crew.screens.condition import Unknown
from finance_crew.screens.definition import Screen
from finance_crew.screens.filters import Profile, admits, check_names
from finance_crew.screens.results import Progress, Screening, Verdict, overdue, stale
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache

ATTEMPTS = 10


def screen_stored(
    screen: Screen, settings: Settings, as_of: date | None, progress: Progress
) -> Screening:
    table = MarketTable(settings, as_of)
    if not (companies := table.directory.with_facts()):
        raise NoData(
            "There are no stored companies to screen. Run `finance-crew data sync`, or "
            "`finance-crew data import PATH`."
        )
    admitted, unplaced = _filtered(screen, companies, settings)
    today = as_of or date.today()
    for _ in range(ATTEMPTS):
        rows = table.rows(admitted, screen.terms, progress)
        verdicts = [_verdict(screen, row, today) for row in rows]
        screening = Screening(screen, "the SEC's stored filings", verdicts + unplaced)
        if _add_figures(screening, table, {row.company.cik: row for row in rows}):
            return screening
    raise FinanceCrewError("The stored market keeps changing. Screen it when the sync has ended.")


def _add_figures(screening: Screening, table: MarketTable, rows: dict[int | None, Row]) -> bool:
    """False if a match is no longer as it was judged."""
    terms = screening.screen.terms
    for verdict in screening.shown:
        if (figures := table.figures(rows[verdict.company.cik])) is None:
            return False
        verdict.figures = [figures[term] for term in terms if term in figures]
    return True


def _filtered(
    screen: Screen, companies: list[Company], settings: Settings
) -> tuple[list[Company], list[Verdict]]:
    """Those that the filters let in, and those of which too little is known to say."""
    if not screen.needs_profiles:
        return companies, []
    listed = exchanges_of(companies, Cache(settings.home)) if screen.exchange else {}
    profiles = [
        Profile(sector_of(c.sic), c.industry, c.sic, listed[c] if listed else ()) for c in companies
    ]
    admission = {profile: admits(screen, profile) for profile in set(profiles)}
    check_names(screen, admission)
    admitted, unplaced = [], []
    for company, profile in zip(companies, profiles, strict=True):
        if isinstance(outcome := admission[profile], Unknown):
            unplaced.append(Verdict.unknown(company, outcome))
        elif outcome:
            admitted.append(company)
    return admitted, unplaced


def _verdict(screen: Screen, row: Row, today: date) -> Verdict:
    if too_old := stale(row.year_end, row.quarter_end, today):
        return Verdict.unknown(row.company, too_old)
    verdict = Verdict.of(row.company, screen, row.cells.__getitem__, _no_rate)
    verdict.note_gaps(screen.where.terms, row.cells.__getitem__)
    verdict.overdue = verdict.matches is not None and overdue(row.year_end, today)
    return verdict


def _no_rate(base: str, quote: str) -> NoReturn:
    raise NoData(f"it is in {base}, and the SEC publishes no exchange rate to {quote}")
