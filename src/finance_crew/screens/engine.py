"""Running a screen: on a watchlist, on a provider's market, or on the stored one."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import NoReturn

from finance_crew.errors import FinanceCrewError, NoData, SourceFailure, Unavailable
from finance_crew.finance.catalogue import label, needs_price
from finance_crew.finance.figures import Gap
from finance_crew.market.company_index import Company, Exchanges, sector_of
from finance_crew.market.market import has_prices
from finance_crew.market.table import Cell, MarketTable, Row
from finance_crew.screens.condition import Unknown
from finance_crew.screens.definition import (
    Profile,
    Screen,
    admits,
    check_names,
    excluded_industries,
)
from finance_crew.screens.results import Progress, Screening, Verdict, overdue, stale, stale_quarter
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache

#: How often the stored market is read again when a sync changes it in mid-screen.
ATTEMPTS = 10
STAND_IN = (
    "With no prices at hand, public float stands in for market cap. It is stated once a year and "
    "leaves out insiders' shares."
)


def run_screen(
    screen: Screen,
    settings: Settings,
    as_of: date | None = None,
    progress: Progress = lambda message: None,
    refresh: Callable[[], list[Gap]] = list,
) -> Screening:
    """Run a screen on the providers' figures if they can be had, or else on the SEC's.

    `refresh` is called before the stored market is read, and returns what went wrong.
    """
    refusal: Unavailable | None = None
    if has_prices(settings, as_of):
        try:
            return _with_warnings(_live(screen, settings, None, progress))
        except Unavailable as error:
            refusal = error
    tested = screen.without_prices()
    if screen.watchlist:
        result = _live(tested, settings, as_of, progress)
    else:
        problems = refresh()
        try:
            result = screen_stored(tested, settings, as_of, progress)
        except NoData as empty:
            causes = [*filter(None, [refusal]), *(gap.reason for gap in problems), empty]
            raise NoData(" ".join(map(str, causes))) from None
        result.problems += problems
    if isinstance(refusal, SourceFailure):
        result.problems.append(Gap.of(refusal))
    if refusal:
        result.notes.append(f"{refusal} The SEC's figures were used, which can differ from FMP's.")
    _explain_missing_prices(screen, result)
    return _with_warnings(result)


def screen_stored(
    screen: Screen, settings: Settings, as_of: date | None, progress: Progress
) -> Screening:
    """Screen every stored company, through the market table."""
    table = MarketTable(settings, as_of)
    if not (companies := table.company_index.with_facts()):
        raise NoData(
            "There are no stored companies to screen. Run `finance-crew data sync`, or "
            "`finance-crew data import PATH`."
        )
    today, columns = as_of or date.today(), [*screen.table_columns.values()]
    filtered = Screening(screen, "the SEC's stored filings")
    if screen.exclude_company:
        from finance_crew.screens.named_companies import without_excluded

        companies = without_excluded(companies, filtered, table.market.companies, settings.home)
    admitted = _filtered(filtered, companies, settings)
    for _ in range(ATTEMPTS):
        rows = table.rows(admitted, columns, progress)
        verdicts = [_verdict(screen, row, today) for row in rows]
        screening = replace(filtered, verdicts=verdicts + filtered.verdicts)
        if _add_figures(screening, table, {row.company.cik: row for row in rows}):
            return screening
    raise FinanceCrewError("The stored market keeps changing. Screen it when the sync has ended.")


def _add_figures(screening: Screening, table: MarketTable, rows: dict[int | None, Row]) -> bool:
    """Give each shown match its figures. False if a sync has changed one since it was judged."""
    for verdict in screening.shown:
        if (figures := table.figures(rows[verdict.company.cik])) is None:
            return False
        for column in screening.screen.table_columns.values():
            if column in figures:
                verdict.add_figure(figures[column], column.years_back)
    return True


def _filtered(result: Screening, companies: list[Company], settings: Settings) -> list[Company]:
    """The companies that the filters let in. Those that cannot be placed get their verdicts."""
    if not (screen := result.screen).needs_profiles:
        return companies
    exchanges = Exchanges(Cache(settings.home)) if screen.exchange else None
    profiles = [
        Profile(sector_of(c.sic), c.industry, c.sic, exchanges.of(c) if exchanges else ())
        for c in companies
    ]
    admission = {profile: admits(screen, profile) for profile in set(profiles)}
    check_names(screen, admission)
    result.notes += excluded_industries(screen, admission)
    admitted = []
    for company, profile in zip(companies, profiles, strict=True):
        if isinstance(outcome := admission[profile], Unknown):
            result.verdicts.append(Verdict.unknown(company, outcome))
        elif outcome:
            admitted.append(company)
    return admitted


def _verdict(screen: Screen, row: Row, today: date) -> Verdict:
    is_yearly, columns = screen.period == "year", screen.table_columns
    if too_old := (
        stale(row.year_end, row.quarter_end, today)
        if is_yearly
        else stale_quarter(row.quarter_end, today)
    ):
        return Verdict.unknown(row.company, too_old)

    def cell(term: str, years_back: int = 0) -> Cell:
        return row.cells[columns[term, years_back]]

    verdict = Verdict.of(row.company, screen, cell, _no_rate)
    verdict.note_gaps(screen.where.terms, cell)
    verdict.overdue = is_yearly and verdict.matches is not None and overdue(row.year_end, today)
    return verdict


def _no_rate(base: str, quote: str) -> NoReturn:
    raise NoData(f"it is in {base}, and the SEC publishes no exchange rate to {quote}")


def _live(screen: Screen, settings: Settings, as_of: date | None, progress: Progress) -> Screening:
    from finance_crew.screens.live import LiveScreen  # A stored screen is quicker without it.

    live = LiveScreen(screen, settings, as_of, progress)
    return live.of_watchlist() if screen.watchlist else live.of_market()


def _explain_missing_prices(asked: Screen, result: Screening) -> None:
    if asked.terms != result.screen.terms:
        result.notes.append(STAND_IN)
        reason = "no prices are at hand, so public float stands in for it"
        result.problems.append(Gap(None, "market_cap", None, reason, incidental=True))
    for term in filter(needs_price, result.screen.where.terms):
        reason = (
            f"{label(term)} needs prices, which need an FMP plan with a screener and no --as-of"
        )
        result.problems.append(Gap(None, term, None, reason))


def _with_warnings(result: Screening) -> Screening:
    result.notes += result.screen.where.warnings()
    if late := [verdict for verdict in result.verdicts if verdict.overdue]:
        matches = ", ".join([verdict.company.id for verdict in late if verdict.matches][:20])
        among = f" Among them, these match: {matches}." if matches else ""
        result.notes.append(
            f"Judged on a year that ended over 16 months ago, as no later annual report is at "
            f"hand: {len(late):,}.{among}"
        )
    return result
