"""The real data that benchmarks run on. It lies beside the project, in ../shared/data."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.sources.cache import Cache

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@contextmanager
def imported_home(*parts: str) -> Iterator[Path]:
    """A temporary home with the SEC data in it, or with only these files of it."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for part in parts or ("",):
            Importer(Cache(home), CompanyIndex(home)).load(SHARED / "sec" / part)
        yield home
