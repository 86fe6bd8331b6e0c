"""Screening companies one by one, from the same books that `metrics` opens."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import msgspec

from finance_crew.database import Database
from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.finance.catalogue import QUOTED
from finance_crew.finance.figures import Figure, Gap, Result
from finance_crew.finance.periods import Timeframe
from finance_crew.market.directory import Company
from finance_crew.market.exchanges import exchanges_of
from finance_crew.market.portfolio import Portfolio
from finance_crew.market.sectors import sector_of
from finance_crew.market.sweep import Sweep
from finance_crew.market.table import Cell
from finance_crew.screens.candidates import Candidates
from finance_crew.screens.condition import Unknown
from finance_crew.screens.definition import PORTFOLIO, Screen
from finance_crew.screens.filters import Profile, admits
from finance_crew.screens.results import Progress, Screening, Verdict, overdue, stale
from finance_crew.settings import Settings

THREADS = 8
#: One symbol that FMP cannot serve must not stop the others.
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
    """Verdicts are stored as they come, so a run that stops is continued by the next."""

    def __init__(
        self, screen: Screen, settings: Settings, as_of: date | None, progress: Progress
    ) -> None:
        self._screen = screen
        self._progress = progress
        self._home = settings.home
        self._market = Sweep(settings, as_of)
        self._fmp = None if as_of else self._market.fmp
        if self._fmp:
            self._fmp.allowance.budget, self._fmp.patience = screen.max_calls, PATIENCE
        self._result = Screening(screen, "FMP" if self._fmp else "the SEC's filings")
        self._database = Database(settings.home / "unfinished.db", MIGRATIONS)
        sources = (as_of, bool(self._fmp), settings.offline)
        self._key = repr((screen.fingerprint, screen.terms, screen.sort, sources))

    def of_market(self) -> Screening:
        """Raises `Unavailable` if FMP's screener cannot be used."""
        assert self._fmp
        candidates = Candidates(self._screen, self._fmp)
        if candidates.cut_off:
            reason = "FMP cut its list of candidates short. Add a sector or a bound on market_cap"
            self._result.problems.append(Gap(None, None, None, reason))
        companies: dict[int | str, Company] = {}
        for symbol, row in candidates.rows.items():
            known = self._market.companies.by_ticker(symbol)
            # A ticker that the SEC knows under a newer one now belongs to someone else.
            company = known if known and known.id == symbol else None
            company = company or Company(symbol, row.text("companyName") or symbol)
            companies.setdefault(company.cik or symbol, company)  # One class of its shares.
        return self._run(list(companies.values()))

    def of_watchlist(self) -> Screening:
        companies: dict[str, Company] = {}
        for name in self._watched():
            try:
                company = self._market.companies.resolve(name)
                companies[company.id] = company
            except Unavailable as error:
                # A portfolio's funds and bonds are no companies, and never will be.
                held = name not in self._screen.watchlist and error.kind == "unknown"
                self._result.problems.append(replace(Gap.of(error, name), incidental=held))
        return self._run([company for company in companies.values() if self._admits(company)])

    def _watched(self) -> Iterator[str]:
        for name in self._screen.watchlist:
            if name.lower() == PORTFOLIO:
                yield from (f"${holding.ticker}" for holding in Portfolio(self._home).holdings())
            else:
                yield name

    def _run(self, companies: list[Company]) -> Screening:
        result, verdicts = self._result, self._resumed(companies)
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
        if result.remaining and self._fmp and self._fmp.outage:
            reason = f"{untested}, and the next run continues with them. {self._fmp.outage}"
            result.problems.append(Gap(None, None, None, reason))
        else:
            # A company that always fails must not hold the others at an old run's figures.
            self._database.query("DELETE FROM verdicts WHERE screen = ?", self._key)
            result.problems += self._market.failures()
            if result.remaining:
                result.problems.append(Gap(None, None, None, f"{untested}. A source failed."))
        result.notes += self._market.notices()[:MAX_NOTICES]
        return result

    def _resumed(self, companies: list[Company]) -> dict[str, Verdict]:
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
        """None if a source failed, so that the company is tested again."""
        if self._fmp and self._fmp.outage:
            return None
        trial = _Trial(self._market, company)
        verdict = trial.verdict(self._screen)
        failures = [r for r in trial.results.values() if isinstance(r, Gap) and r.kind == "failed"]
        if self._fmp and self._fmp.outage and not trial.all_from_fmp():
            return None  # Whatever stood in for FMP, `metrics` will not show it tomorrow.
        if failures:
            self._result.problems.append(failures[0])
            return None
        row = (self._key, company.id, time.time(), msgspec.msgpack.encode(verdict))
        self._database.query("REPLACE INTO verdicts VALUES (?, ?, ?, ?)", *row)
        return verdict

    def _admits(self, company: Company) -> bool:
        if not self._screen.needs_profiles:
            return True
        if isinstance(outcome := admits(self._screen, self._profile(company)), Unknown):
            self._result.verdicts.append(Verdict.unknown(company, outcome))
        return outcome is True

    def _profile(self, company: Company) -> Profile:
        with suppress(SourceFailure):
            company = self._market.companies.described(company)
        with suppress(Unavailable):
            row = self._market.quotes.profile(company)
            listed = frozenset(filter(None, [(row.text("exchange") or "").upper()]))
            return Profile(row.text("sector"), row.text("industry"), company.sic, listed)
        listed = exchanges_of([company], self._market.cache)[company]
        return Profile(sector_of(company.sic), company.industry, company.sic, listed)


class _Trial:
    """Fetches only the figures that it takes to judge one company."""

    def __init__(self, market: Sweep, company: Company) -> None:
        self._books = market.books(company)
        self._today = market.as_of or date.today()
        self.results: dict[str, Result] = {}

    def verdict(self, screen: Screen) -> Verdict:
        company = self._books.company
        verdict = Verdict.of(company, screen, self._cell, self._rate)
        reads_statements = any(term not in QUOTED for term in screen.where.terms)
        year_end = self._books.statements.latest_end("year") if reads_statements else None
        if overdue(year_end, self._today):  # Only then are the quarters worth a request.
            if too_old := stale(
                year_end, self._books.statements.latest_end("quarter"), self._today
            ):
                return Verdict.unknown(company, too_old)
            verdict.overdue = verdict.matches is not None
        if verdict.matches:
            shown = (self.results[term] for term in dict.fromkeys([*screen.terms, *self.results]))
            verdict.figures = [result for result in shown if isinstance(result, Figure)]
        return verdict

    def all_from_fmp(self) -> bool:
        return all(isinstance(r, Figure) and r.source.name == "FMP" for r in self.results.values())

    def _cell(self, term: str) -> Cell:
        if term not in self.results:
            [self.results[term]] = self._books.results(term, Timeframe())
        return Cell.of(self.results[term])

    def _rate(self, base: str, quote: str) -> Decimal:
        try:
            self.results[f"{base}/{quote}"] = rate = self._books.exchange_rate(base, quote)
        except SourceFailure as failure:
            self.results[f"{base}/{quote}"] = Gap.of(failure, self._books.company.id)
            raise NoData(str(failure)) from None
        return rate.value
