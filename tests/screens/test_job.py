import json
import os
from datetime import date

import pytest

from finance_crew.screens.job import ScreenJob
from finance_crew.settings import Settings
from tests.screens.synthetic import Filer

RUN = ("screen", "consumer-growth", "--json")
ONE, TWO = Filer(1, "ONE"), Filer(2, "TWO", growth=0)
SWAPPED = Filer(1, "ONE", growth=0), Filer(2, "TWO")


def changes(outcome):
    return outcome.json["entered"], outcome.json["left"]


def test_each_run_says_who_entered_and_left(store, cli):
    store(ONE, TWO)
    assert changes(cli(*RUN)) == (["ONE"], [])
    assert changes(cli(*RUN)) == ([], [])
    store(*SWAPPED)
    assert changes(cli(*RUN)) == (["TWO"], ["ONE"])
    assert [run["status"] for run in cli(*RUN, "--history").json["runs"]] == ["complete"] * 3


def test_a_partial_run_reports_nobody_as_having_left_and_is_no_baseline(fmp_of, store, cli):
    store(ONE, TWO)
    cli(*RUN)
    store(*SWAPPED)
    fmp_of().override = lambda request: (500, "")
    partial = cli(*RUN)
    assert (partial.code, changes(partial)) == (3, (["TWO"], []))
    del os.environ["FMP_API_KEY"]
    assert changes(cli(*RUN)) == (["TWO"], ["ONE"])


def test_a_match_that_cannot_be_judged_has_not_left(store, cli):
    store(ONE, TWO)
    cli(*RUN)
    store(Filer(1, "ONE", public_float=None))
    assert "cannot be judged now: ONE" in cli(*RUN[:2]).out
    store(ONE)
    assert changes(cli(*RUN)) == ([], [])


@pytest.mark.parametrize(
    "flags",
    [["--limit", 1], ["--as-of", "2001-01-01"], ["--as-of", date.today()], ["--sector", "tech"]],
)
def test_another_view_of_a_screen_leaves_its_history_alone(store, cli, flags):
    store(ONE, Filer(2, "TWO"))
    cli(*RUN)
    assert cli(*RUN, *flags).json["left"] == []
    assert changes(cli(*RUN)) == ([], [])


def test_a_scheduled_run_syncs_when_due_and_writes_a_dated_result(sec_of, cli, home):
    server = sec_of(ONE, TWO)
    assert cli("screen", "consumer-growth", "--scheduled").code == 0
    [result] = (home / "screens" / "consumer-growth").glob(f"{date.today()}*.json")
    assert json.loads(result.read_text())["entered"] == ["ONE"]
    assert "ONE" in result.with_suffix(".txt").read_text()
    server.requests.clear()
    assert (cli(*RUN, "--scheduled").code, server.requests) == (0, [])


def test_a_scheduled_run_whose_sync_fails_is_partial(sec_of, store, cli, webhook):
    store(ONE)
    sec_of().override = lambda request: (503, "")
    assert cli(*RUN, "--scheduled").code == 3
    assert "not fresh" in webhook.requests[0].json["message"]


def test_a_scheduled_run_does_not_overlap_itself(store, cli):
    store(ONE)
    with ScreenJob(Settings.load(), "consumer-growth", scheduled=True, notify=False).guarded():
        second = cli(*RUN, "--scheduled")
    assert (second.code, "still running" in second.err) == (1, True)
    assert cli(*RUN, "--scheduled").code == 0


def test_a_change_is_announced_once_even_if_a_run_by_hand_saw_it_first(store, cli, webhook):
    store(ONE, TWO)
    cli(*RUN)
    cli(*RUN, "--scheduled")
    store(*SWAPPED)
    cli(*RUN)
    assert webhook.requests == []
    for _ in range(2):
        cli(*RUN, "--scheduled")
    [request] = webhook.requests
    assert request.json["title"] == "consumer-growth: 1 entered, 1 left"
    assert "Entered: Two Inc. (TWO)\nLeft: ONE" in request.json["message"]


def test_a_lost_notification_is_sent_again_and_its_address_is_never_shown(
    store, cli, webhook, home, caplog
):
    store(ONE)
    webhook.override = lambda request: (400, "no")
    os.environ["FINANCE_CREW_NOTIFY"] += " nosuch://secret-path"
    lost = cli(*RUN, "--scheduled")
    assert (lost.code, "Address 1" in lost.err, "Address 2" in lost.err) == (3, True, True)
    assert "secret-path" not in lost.out + lost.err + caplog.text
    assert not any(b"secret-path" in f.read_bytes() for f in home.rglob("*") if f.is_file())
    webhook.override = lambda request: None
    cli(*RUN, "--scheduled")
    assert [request.json["title"] for request in webhook.requests] == [
        "consumer-growth: 1 entered, 0 left"
    ] * 2


def test_a_failure_is_announced_and_keeps_its_exit_code(cli, configure, webhook):
    assert cli(*RUN, "--scheduled").code == 1
    assert cli(*RUN, "--history").json["runs"][0]["status"] == "failed"
    configure("consumer-growth: [")
    assert cli(*RUN, "--scheduled").code == 2
    assert [r.json["title"] for r in webhook.requests] == ["consumer-growth: failed"] * 2


def test_the_crew_writes_up_the_top_new_entrants(store, cli):
    store(Filer(1, "OLD", growth=0.9))
    cli(*RUN)
    store(Filer(2, "GOOD", growth=0.4), Filer(3, "BEST", growth=0.5, name="Zorvale Inc."))
    outcome = cli(*RUN, "--research", 1)
    [run] = outcome.json["research"]
    assert (outcome.code, {figure["company"] for figure in run["figures"]}) == (0, {"BEST"})
