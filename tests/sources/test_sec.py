import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from finance_crew.errors import NoData
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import Sec


def test_figures_are_downloaded_once_with_the_users_contact(sec, cli):
    for _ in range(2):
        [revenue] = cli("metrics", "Tesla", "-m", "revenue", "--period", "2024", "--json").json[
            "figures"
        ]
    assert revenue["value"] == 97_690_000_000
    assert sec.paths() == [
        "/files/company_tickers.json",
        "/api/xbrl/companyfacts/CIK0001318605.json",
    ]
    assert {request.headers["user-agent"] for request in sec.requests} == {
        os.environ["SEC_USER_AGENT"]
    }


def test_with_no_contact_and_no_data_the_fix_is_named(cli):
    outcome = cli("metrics", "Tesla", "-m", "revenue")
    assert outcome.code == 2
    assert "SEC_USER_AGENT" in outcome.err
    assert "data import" in outcome.err


@pytest.mark.parametrize(
    ("status", "page", "message"),
    [
        (403, "undeclared_automated_tool", "SEC_USER_AGENT"),
        (429, "rate_threshold_exceeded", "ten minutes"),
        (403, "rate_threshold_exceeded", "ten minutes"),
        (200, "undeclared_automated_tool", "HTML page in place of JSON"),
    ],
)
def test_each_refusal_has_its_own_message(sec, cli, shared, status, page, message):
    body = (shared / "sec" / "errors" / f"{page}.html").read_bytes()
    sec.override = lambda request: (status, body) if "companyfacts" in request.path else None
    outcome = cli("metrics", "TSLA", "-m", "revenue")
    assert (outcome.code, len(sec.requests)) == (1, 2)
    assert message in outcome.out


def test_no_data_is_not_a_failure(sec, cli):
    outcome = cli("metrics", "Spirit Airlines", "-m", "revenue")
    assert outcome.code == 3
    assert "The SEC does not have" in outcome.out


def test_an_expired_copy_stands_in_for_an_outage_with_its_date(sec, cli, home):
    cli("metrics", "TSLA", "-m", "revenue")
    with sqlite3.connect(home / "responses.db") as database:
        database.execute("UPDATE responses SET stored = 1750000000")
    sec.override = lambda request: (503, "")
    out = cli("metrics", "TSLA", "-m", "revenue").out
    assert "$94,827M" in out
    assert "A copy stored on 2025-06-1" in out


def test_the_rate_limit_holds_across_threads_and_clients(sec, home):
    def ask(cik):
        with pytest.raises(NoData):
            Sec(Settings.load(), Cache(home)).facts(cik)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, range(1, 15)))
    arrivals = sorted(request.at for request in sec.requests)
    assert len(arrivals) == 14
    assert arrivals[-1] - arrivals[0] > 1
