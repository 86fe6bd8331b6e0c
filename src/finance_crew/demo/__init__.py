"""The real crew on a fictional market, in a temporary home of its own.

market/ holds invented companies in the SEC's own formats. They reach no other store.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from finance_crew.errors import SourceFailure
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.research import research
from finance_crew.runs.events import Listener
from finance_crew.runs.records import Run
from finance_crew.settings import BUILTIN, Settings, packaged_folder
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import filing_key

MARKET = Path(__file__).parent / "market"
#: The day after the market's last filing, so that its figures never grow stale.
TODAY = date(2026, 3, 2)
BANNER = "Demo: every company, figure and link in this report is fictional."
QUESTIONS = (
    "How is Quillwing Airways doing against its competitors?",
    "What is Marrowfield Devices' best-performing product line?",
    "Find consumer stocks with a market cap under $5 billion and revenue growth over 20%",
)


@contextmanager
def demo_settings() -> Iterator[Settings]:
    """The settings of a temporary home that holds the fictional market."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        Importer(Cache(home), CompanyIndex(home)).load(MARKET)
        _fetch_embedding_model()
        yield Settings(
            home, packaged_folder("config"), offline=True, sec_base_url="https://fictional.invalid"
        )


def add_annual_reports(home: Path) -> None:
    """Give every number a document to open. Only the workspace has a use for them."""
    from finance_crew.demo.annual_reports import annual_reports

    cache = Cache(home)
    for cik, period_end, report in annual_reports(MARKET):
        cache.store(filing_key(cik, period_end), report)


def run_demo(listener: Listener) -> Iterator[Run]:
    with demo_settings() as settings:
        for question in QUESTIONS:
            yield research(
                question, settings, model=BUILTIN, as_of=TODAY, banner=BANNER, listener=listener
            )


def _fetch_embedding_model() -> None:
    """The one thing that the demo would download. Without it, each report says so."""
    from finance_crew.documents.embedding import load_embedder

    with suppress(SourceFailure):
        load_embedder(download=not Settings.load().offline)
