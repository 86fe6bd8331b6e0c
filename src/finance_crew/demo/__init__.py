"""The real crew on a fictional market, in a temporary home of its own.

market/ holds invented companies in the SEC's own formats. They reach no other store.
"""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from finance_crew.errors import SourceFailure
from finance_crew.market.directory import Directory
from finance_crew.market.importing import Importer
from finance_crew.research import research
from finance_crew.runs.run import Run
from finance_crew.settings import BUILTIN, Settings, packaged_folder
from finance_crew.sources.cache import Cache

MARKET = Path(__file__).parent / "market"
#: The day after the market's last filing, so that its figures never grow stale.
TODAY = date(2026, 3, 2)
BANNER = "Demo: every company, figure and link in this report is fictional."
QUESTIONS = (
    "How is Quillwing Airways doing against its competitors?",
    "What is Marrowfield Devices' best-performing product line?",
    "Find consumer stocks with a market cap under $5 billion and revenue growth over 20%",
)


def run_demo() -> Iterator[Run]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        Importer(Cache(home), Directory(home)).load(MARKET)
        settings = Settings(
            home, packaged_folder("config"), offline=True, sec_base_url="https://fictional.invalid"
        )
        _fetch_embedding_model()
        for question in QUESTIONS:
            yield research(
                question, settings, model=BUILTIN, as_of=TODAY, review=False, banner=BANNER
            )


def _fetch_embedding_model() -> None:
    """The one thing that the demo would download. Without it, each report says so."""
    from finance_crew.documents.embedding import load_embedder

    with suppress(SourceFailure):
        load_embedder(download=not Settings.load().offline)
