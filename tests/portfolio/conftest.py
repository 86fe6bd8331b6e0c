from pathlib import Path

import pytest

from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.sources.sec import Listing

#: Real tickers and names under synthetic CIKs, the largest first.
LISTED = {
    "AAPL": "Apple Inc.",
    "MSFT": "MICROSOFT CORP",
    "GOOGL": "Alphabet Inc.",
    "BRK-B": "BERKSHIRE HATHAWAY INC",
    "BRK-A": "BERKSHIRE HATHAWAY INC",
    "TSLA": "Tesla, Inc.",
    "BAC": "BANK OF AMERICA CORP /DE/",
    "BAC-PL": "BANK OF AMERICA CORP /DE/",
    "KO": "COCA COLA CO",
    "IBM": "INTERNATIONAL BUSINESS MACHINES CORP",
    "T": "AT&T INC.",
    "NKE": "NIKE, Inc.",
    "BP": "BP PLC",
    "F": "FORD MOTOR CO",
    "DAL": "DELTA AIR LINES, INC.",
    "TGT": "TARGET CORP",
    **{f"ZZ{n}": f"Filler {n}" for n in range(1000)},
    "CASH": "PATHWARD FINANCIAL, INC.",
    "FORD": "Forward Industries, Inc.",
    "VGES": "Vanguard Green Investment Ltd",
    "JETR": "Jets Rental Corp",
}


def list_companies(home):
    ciks = {name: number for number, name in enumerate(LISTED.values(), start=1)}
    CompanyIndex(home).add_listings(
        [Listing(cik=ciks[name], ticker=ticker, name=name) for ticker, name in LISTED.items()]
    )


@pytest.fixture(scope="session")
def companies(tmp_path_factory):
    list_companies(home := tmp_path_factory.mktemp("listed"))
    return Market(Settings(home=home, config=home, offline=True)).companies


@pytest.fixture
def listed_home(home):
    list_companies(home)


@pytest.fixture
def load(cli):
    """Runs `portfolio import --json` on a text."""

    def run(text, *flags, encoding="utf-8"):
        Path("holdings.csv").write_text(text, encoding=encoding, newline="")
        return cli("portfolio", "import", "holdings.csv", "--json", *flags)

    return run
