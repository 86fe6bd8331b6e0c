"""Screening companies one by one, on the same figures that `metrics` gives."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import msgspec

from finance_crew.database import Database
from finance_crew.errors import NoData, SourceFailure, Unavailable, UsageError
from finance_crew.finance.catalogue import QUOTED
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company, Exchanges, sector_of
from finance_crew.market.market import BulkMarket
from finance_crew.market.providers import Bound, ScreenerProvider, required
from finance_crew.market.table import Cell, Column
from finance_crew.screens.condition import DOLLARS, Amount, Unknown
from finance_crew.screens.definition import (
    Profile,
    Screen,
    admits,
    excluded_industries,
    industries_named,
)
from finance_crew.screens.named_companies import named_companies, without_excluded
from finance_crew.screens.results import Progress, Screening, Verdict, overdue, stale, stale_quarter
from finance_crew.settings import Settings

THREADS = 8
#: One symbol that the provider cannot serve must not stop the others.
PATIENCE = 2 * THREADS
MAX_NOTICES = 8
#: How long the verdicts of an unfinished run are kept for the next one.
RESUMABLE = timedelta(days=30)
MIGRATIONS = [
    """
    CREATE TABLE verdicts (
        screen TEXT, company TEXT, stored REAL NOT NULL, packed BLOB NOT NULL,
        PRIMARY KEY (screen, company)
    )
    """
]


class LiveScreen:
    """One run of a screen. Verdicts are stored as they come, so the next run can continue it."""

    def __init__(
        self, screen: Screen, settings: Settings, as_of: date | None, progress: Progress
    ) -> None:
        self._screen = screen
        self._progress = progress
        self._home = settings.home
        self._market = BulkMarket(settings, as_of)
        self._exchanges = Exchanges(self._market.cache)
        self._screener = self._market.screener
        if self._screener:
            self._screener.limit_calls(screen.max_calls, PATIENCE)
        source = self._screener.name if self._screener else "the SEC's filings"
        self._result = Screening(screen, source)
        self._database = Database(settings.home / "unfinished.db", MIGRATIONS)
        sources = (as_of, bool(self._screener), settings.offline)
        self._key = repr((screen.fingerprint, screen.terms, screen.sort, sources))

    def of_market(self) -> Screening:
        """Screen what the provider's screener lets through. Raises `Unavailable` without one."""
        screen, screener = self._screen, required(self._screener)
        _industries(screen.exclude_industry, screener)  # A misspelt one would exclude nothing.
        candidates = screener.candidates(
            screen.sector, _industries(screen.industry, screener), screen.exchange, _bounds(screen)
        )
        if candidates.cut_off:
            reason = (
                f"{screener.name} cut its list of candidates short. Add a sector or a bound on "
                "market_cap"
            )
            self._result.problems.append(Gap.general(reason))
        companies: dict[int | str, tuple[Company, Profile]] = {}
        for listed in candidates.companies:
            known = self._market.companies.by_ticker(listed.id)
            # A ticker that the SEC knows under a newer one now belongs to someone else.
            company = known if known and known.id == listed.id else listed
            profile = Profile(*candidates.classes[listed.id], sic=None, exchanges=())
            companies.setdefault(company.cik or listed.id, (company, profile))  # One share class.
        # The provider has applied the other filters.
        exclusions = replace(screen, sector=(), industry=(), exchange=())
        return self._run(self._admitted(exclusions, dict(companies.values())))

    def of_watchlist(self) -> Screening:
        screen = self._screen
        named = named_companies(screen.watchlist, self._result, self._market.companies, self._home)
        companies = {company.id: company for company in named}.values()
        unread = Profile(None, None, None, ())
        profiles = {c: self._profile(c) if screen.needs_profiles else unread for c in companies}
        return self._run(self._admitted(screen, profiles))

    @property
    def _outage(self) -> str | None:
        return self._screener.outage if self._screener else None

    def _run(self, companies: list[Company]) -> Screening:
        result, verdicts = self._result, self._stored_verdicts(companies)
        due = [company for company in companies if company.id not in verdicts]
        pool = ThreadPoolExecutor(THREADS)
        try:
            for done, verdict in enumerate(pool.map(self._test, due), start=1):
                self._progress(f"Testing companies: {done:,} of {len(due):,}")
                if verdict:
                    verdicts[verdict.company.id] = verdict
        finally:
            pool.shutdown(cancel_futures=True)
        result.verdicts += [verdicts[c.id] for c in companies if c.id in verdicts]
        result.remaining = len(companies) - len(verdicts)
        untested = f"{result.remaining:,} of {len(companies):,} companies remain untested"
        if result.remaining and self._outage:
            reason = f"{untested}, and the next run continues with them. {self._outage}"
            result.problems.append(Gap.general(reason))
        else:
            # A company that always fails must not hold the others at an old run's figures.
            self._database.query("DELETE FROM verdicts WHERE screen = ?", self._key)
            result.problems += self._market.failures()
            if result.remaining:
                result.problems.append(Gap.general(f"{untested}. A source failed."))
        result.notes += self._market.notices()[:MAX_NOTICES]
        return result

    def _stored_verdicts(self, companies: list[Company]) -> dict[str, Verdict]:
        oldest = time.time() - RESUMABLE.total_seconds()
        self._database.query("DELETE FROM verdicts WHERE stored < ?", oldest)
        sql = "SELECT company, stored, packed FROM verdicts WHERE screen = ? ORDER BY stored"
        wanted = {company.id for company in companies}
        rows = [row for row in self._database.query(sql, self._key) if row[0] in wanted]
        try:
            verdicts = {id: msgspec.msgpack.decode(packed, type=Verdict) for id, _, packed in rows}
        except msgspec.DecodeError:  # Another version wrote them, and they can be had again.
            return {}
        if rows:
            began = date.fromtimestamp(rows[0][1])
            self._result.notes.append(f"{len(rows):,} were tested by an unfinished run of {began}.")
        return verdicts

    def _test(self, company: Company) -> Verdict | None:
        """Judge one company. None if a source failed, so that the next run tests it again."""
        if self._outage:
            return None
        test = _CompanyTest(self._market, company, self._screen)
        verdict = test.verdict()
        failures = [r for r in test.results.values() if isinstance(r, Gap) and r.kind == "failed"]
        if self._outage and not test.is_all_from(self._result.source):
            return None  # Whatever stood in for the provider, `metrics` will not show it tomorrow.
        if failures:
            self._result.problems.append(failures[0])
            return None
        row = (self._key, company.id, time.time(), msgspec.msgpack.encode(verdict))
        self._database.query("REPLACE INTO verdicts VALUES (?, ?, ?, ?)", *row)
        return verdict

    def _admitted(self, filters: Screen, profiles: dict[Company, Profile]) -> list[Company]:
        result, admitted = self._result, []
        result.notes += excluded_industries(filters, profiles.values())
        for company in without_excluded([*profiles], result, self._market.companies, self._home):
            if isinstance(outcome := admits(filters, profiles[company]), Unknown):
                result.verdicts.append(Verdict.unknown(company, outcome))
            elif outcome:
                admitted.append(company)
        return admitted

    def _profile(self, company: Company) -> Profile:
        with suppress(SourceFailure):
            company = self._market.companies.described(company)
        with suppress(Unavailable):
            profile = self._market.profile(company)
            listed = frozenset([profile.exchange.upper()] if profile.exchange else [])
            return Profile(profile.sector, profile.industry, company.sic, listed)
        listed = self._exchanges.of(company)
        return Profile(sector_of(company.sic), company.industry, company.sic, listed)


class _CompanyTest:
    """Fetches only the figures that it takes to judge one company."""

    def __init__(self, market: BulkMarket, company: Company, screen: Screen) -> None:
        self._screen = screen
        self._financials = market.financials(company)
        self._today = market.as_of or date.today()
        self.results: dict[Column, Result] = {}

    def verdict(self) -> Verdict:
        screen, company = self._screen, self._financials.company
        latest_end = self._financials.statements.latest_end
        verdict = Verdict.of(company, screen, self._cell, self._rate)
        if any(term not in QUOTED for term in screen.where.terms):
            too_old = None
            if screen.period == "ttm":
                too_old = stale_quarter(latest_end("quarter"), self._today)
            elif overdue(
                latest_end("year"), self._today
            ):  # Only then are quarters worth a request.
                too_old = stale(latest_end("year"), latest_end("quarter"), self._today)
                verdict.overdue = verdict.matches is not None
            if too_old:
                return Verdict.unknown(company, too_old)
        if verdict.matches:
            for column in dict.fromkeys([*screen.table_columns.values(), *self.results]):
                if isinstance(figure := self.results.get(column), Figure):
                    verdict.add_figure(figure, column.years_back)
        return verdict

    def is_all_from(self, source: str) -> bool:
        return all(isinstance(r, Figure) and r.source.name == source for r in self.results.values())

    def _cell(self, term: str, years_back: int = 0) -> Cell:
        column = self._screen.table_columns[term, years_back]
        if column not in self.results:
            self.results[column] = (
                column.result(self._financials)
                if years_back
                else self._financials.results(term, Timeframe(column.kind))[0]
            )
        return Cell.of(self.results[column])

    def _rate(self, base: str, quote: str) -> Decimal:
        try:
            self.results[Column(f"{base}/{quote}")] = rate = self._financials.exchange_rate(
                base, quote
            )
        except SourceFailure as failure:
            self.results[Column(f"{base}/{quote}")] = Gap.of(failure, self._financials.company.id)
            raise NoData(str(failure)) from None
        return rate.value


def _industries(entries: Sequence[str], screener: ScreenerProvider) -> list[str]:
    """The provider's names for some industries."""
    if any(entry.isdigit() for entry in entries):
        raise UsageError(
            f"{screener.name} has no SIC codes. Name the industry in words, such as airlines."
        )
    return industries_named(entries, screener.industries()) if entries else []


def _bounds(screen: Screen) -> list[Bound]:
    """The comparisons with amounts of dollars that every match must meet."""
    return [
        Bound(term, sign, amount.value)
        for term, sign, amount in screen.where.requirements()
        if isinstance(amount, Amount) and amount.currency in (None, DOLLARS)
    ]
