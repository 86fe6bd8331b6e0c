"""Running a screen: on a watchlist, on FMP's market, or on the stored one."""

from collections.abc import Callable
from datetime import date

from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.finance.catalogue import label, needs_price
from finance_crew.finance.figures import Gap
from finance_crew.screens.definition import Screen
from finance_crew.screens.results import Progress, Screening
from finance_crew.screens.stored import screen_stored
from finance_crew.settings import Settings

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
    """`refresh` is called before the stored market is read, and says what went wrong."""
    has_prices = bool(settings.fmp_api_key) and not as_of
    refusal: Unavailable | None = None
    if has_prices:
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
