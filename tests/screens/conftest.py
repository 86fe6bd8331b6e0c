import os
from contextlib import ExitStack
from itertools import count

import pytest

from finance_crew.sources import sec
from finance_crew.sources.http import RateLimit
from tests.screens.synthetic import BulkSec, SyntheticFmp, write
from tests.support.servers import Server


@pytest.fixture
def store(cli, tmp_path):
    """Imports synthetic filers."""
    numbers = count()

    def load(*filers):
        assert cli("data", "import", write(tmp_path / f"sec{next(numbers)}", *filers)).code == 0

    return load


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def fmp_of(servers):
    def start(*filers):
        server = servers(SyntheticFmp(*filers))
        os.environ |= {
            "FMP_API_KEY": "fmp-key-not-to-be-seen",
            "FMP_BASE_URL": f"{server.url}/stable",
        }
        return server

    return start


@pytest.fixture
def sec_of(servers, monkeypatch):
    monkeypatch.setattr(sec, "RATE", RateLimit(1000))

    def start(*filers, ranges=True):
        server = servers(BulkSec(*filers, ranges=ranges))
        os.environ |= {"SEC_USER_AGENT": "Tests tests@example.com", "SEC_BASE_URL": server.url}
        return server

    return start


@pytest.fixture
def webhook(servers):
    server = servers(Server(lambda request: {}))
    os.environ["FINANCE_CREW_NOTIFY"] = server.url.replace("http", "json") + "/secret-path"
    return server


@pytest.fixture
def configure(tmp_path):
    def save(text):
        (tmp_path / "config").mkdir(exist_ok=True)
        (tmp_path / "config" / "screens.yaml").write_text(text)

    return save
