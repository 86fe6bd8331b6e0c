"""What FMP and the SEC say today. A cached answer would prove nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from finance_crew.doctor.checks import Remark
from finance_crew.errors import SourceFailure
from finance_crew.market.fmp_statements import ENDPOINTS, LIMITS
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.fmp import Fmp, PlanRefusal
from finance_crew.sources.sec import Sec

CONTACT = 'Set SEC_USER_AGENT="Your Name you@example.com", with your own.'
#: Every plan covers Apple, so a refusal of it is a refusal of the endpoint.
APPLE = {"symbol": "AAPL"}
STATEMENT = ENDPOINTS["income"]


def _probes() -> dict[str, tuple[str, dict[str, object]]]:
    """One request for each thing that plans differ in."""
    last_week = {"from": date.today() - timedelta(days=7), "to": date.today()}
    return {
        "quotes": ("quote", {**APPLE}),
        "annual statements": (STATEMENT, {**APPLE, "period": "annual", "limit": LIMITS["annual"]}),
        "quarterly statements": (STATEMENT, {**APPLE, "period": "quarter", "limit": 1}),
        "segments": ("revenue-product-segmentation", {**APPLE, "period": "annual"}),
        "price history": ("historical-price-eod/light", {**APPLE, **last_week}),
        "earnings": ("earnings", {**APPLE, "limit": 1}),
        "news": ("news/stock", {"symbols": "AAPL", "limit": 1}),
        "the screener": ("company-screener", {"limit": 1}),
        "every US symbol": ("quote", {"symbol": "AVGO"}),
        "London listings": ("quote", {"symbol": "VOD.L"}),
    }


def check_fmp(settings: Settings) -> Iterator[Remark]:
    if not settings.fmp_api_key:
        yield "skipped", "Set FMP_API_KEY for prices, valuation, news and non-US listings."
    elif settings.offline:
        yield "skipped", "FMP_API_KEY is set, and was not tried."
    else:
        with _empty_cache() as cache:
            yield from _plan(Fmp(settings, cache))


def _plan(fmp: Fmp) -> Iterator[Remark]:
    allowed, refused, failures = [], [], []
    for what, (endpoint, parameters) in _probes().items():
        try:
            rows = fmp.rows(endpoint, **parameters)
        except PlanRefusal:
            refused.append(f"{what} ({endpoint} {parameters.get('symbol', '')}".rstrip() + ")")
        except SourceFailure as failure:
            failures.append(SourceFailure(f"Asking for {what}: {failure}"))
            break  # The rest would fail alike, or spend what quota is left.
        else:
            allowed.append(f"{what} ({len(rows)} years)" if what.startswith("annual") else what)
    if allowed:
        yield "ok", f"Your plan allows {', '.join(allowed)}."
    if refused:
        fix = "The SEC's figures stand in where they can; the rest needs a larger plan."
        yield "warning", f"Your plan refuses {', '.join(refused)}. {fix}"
    yield from failures


def check_sec(settings: Settings) -> Iterator[Remark]:
    contact = settings.sec_user_agent
    if not contact and not settings.sec_base_url:
        yield "skipped", f"With no contact, only imported filings are read. {CONTACT}"
        return
    if contact and ("you@example.com" in contact or not re.search(r"\S\s+\S+@\S+\.\w", contact)):
        yield "warning", f"The SEC may refuse a contact that is no real name and address. {CONTACT}"
    if settings.offline:
        yield "skipped", "The SEC was not asked."
        return
    with _empty_cache() as cache:
        yield "ok", f"It answered with {len(Sec(settings, cache).listings()):,} tickers."


@contextmanager
def _empty_cache() -> Iterator[Cache]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Cache(Path(folder))
