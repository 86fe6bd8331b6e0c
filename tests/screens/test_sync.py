import os
import subprocess
import sys
import threading

import pytest

from tests.screens.synthetic import Filer, matches

SCREEN = ("screen", "--sector", "consumer", "--where", "revenue_growth > 20%", "--json")
ONE, TWO = Filer(1, "ONE"), Filer(2, "TWO", growth=0)


def test_a_first_sync_makes_the_market(sec_of, cli, home):
    server = sec_of(ONE, TWO, Filer(3, "NDQ", exchange="Nasdaq"))
    outcome = cli("data", "sync")
    assert (outcome.code, "Downloading companyfacts.zip" in outcome.err) == (0, True)
    assert {r.headers["user-agent"] for r in server.requests} == {os.environ["SEC_USER_AGENT"]}
    assert matches(cli(*SCREEN, "--exchange", "NYSE")) == ["ONE"]
    status = cli("data", "status", "--json").json
    assert (status["companies_in_market_table"], bool(status["last_sync"])) == (3, True)
    assert not list(home.glob("*.part"))


@pytest.mark.parametrize("ranges", [True, False])
def test_a_later_sync_reads_only_what_changed(sec_of, cli, ranges):
    server, bulk = sec_of(ranges=ranges), {"filler.txt": bytes(3_000_000)}
    server.publish(ONE, TWO, extra=bulk)
    cli("data", "sync")
    server.requests.clear()
    assert (cli("data", "sync", "--json").json["loaded"], len(server.requests)) == ({}, 3)
    server.publish(ONE, Filer(2, "TWO"), extra=bulk)
    server.sent = 0
    assert cli("data", "sync", "--json").json["loaded"] == {"company facts": 1}
    assert (server.sent < 600_000) == ranges
    assert matches(cli(*SCREEN)) == ["ONE", "TWO"]


@pytest.mark.parametrize("claimed", [{}, {"Content-Length": 10**6}])
def test_a_download_that_is_cut_short_is_named_and_changes_nothing(sec_of, cli, claimed):
    server = sec_of(ONE, TWO, ranges=False)
    cli("data", "sync")
    server.publish(Filer(1, "ONE", growth=0), TWO)
    half = (200, server.files["companyfacts.zip"][:-40], claimed)
    server.override = lambda request: half if "facts" in request.path else None
    outcome = cli("data", "sync")
    assert (outcome.code, "companyfacts.zip" in outcome.err.splitlines()[-1]) == (1, True)
    assert matches(cli(*SCREEN)) == ["ONE"]


def test_a_corrupt_file_is_named_kept_as_it_was_and_tried_again(sec_of, cli):
    server = sec_of(ONE, TWO)
    cli("data", "sync")
    server.publish(ONE, Filer(2, "TWO"), extra={ONE.file: ONE.facts()[:-9]})
    for _ in range(2):
        outcome = cli("data", "sync")
        assert (outcome.code, f"companyfacts.zip:{ONE.file}" in outcome.err) == (3, True)
    assert matches(cli(*SCREEN)) == ["ONE", "TWO"]


def test_a_sync_repairs_what_an_import_of_older_files_replaced(sec_of, cli, tmp_path):
    sec_of(ONE, TWO)
    cli("data", "sync")
    (older := tmp_path / ONE.file).write_bytes(Filer(1, "ONE", growth=0).facts())
    cli("data", "import", older)
    assert matches(cli(*SCREEN)) == []
    assert cli("data", "sync", "--json").json["loaded"] == {"company facts": 1}
    assert matches(cli(*SCREEN)) == ["ONE"]


def test_a_sync_needs_a_contact_and_the_network(sec_of, cli):
    assert "SEC_USER_AGENT" in cli("data", "sync").err
    server = sec_of(ONE)
    assert (cli("data", "sync", "--offline").code, server.requests) == (2, [])


def test_a_sync_that_is_killed_loses_nothing_and_a_screen_runs_beside_it(sec_of, cli):
    filers = [Filer(n, f"T{n}") for n in range(1, 21)]
    server = sec_of(*filers)
    cli("data", "sync")
    # Padding puts each file beyond the read-ahead, so the sync can be held between two of them.
    changed = {f.file: Filer(f.cik, f.ticker, 0.5).facts() + b" " * 300_000 for f in filers}
    server.publish(*filers, extra=changed)
    held, release = threading.Event(), threading.Event()

    def hold(request):
        start = int(request.headers.get("range", "=0-").partition("=")[2].partition("-")[0])
        if 5_000_000 < start < 5_600_000:
            held.set()
            release.wait(60)

    server.override = hold
    with subprocess.Popen([sys.executable, "-m", "finance_crew", "data", "sync"]) as sync:
        assert held.wait(60)
        assert len(matches(cli(*SCREEN))) == 20
        sync.kill()
    release.set()
    assert len(matches(cli(*SCREEN))) == 20
    assert cli("data", "sync").code == 0
    assert len(matches(cli("screen", "--where", "revenue_growth > 40%", "--json"))) == 20
