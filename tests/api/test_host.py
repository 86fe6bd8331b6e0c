"""`ask` inside someone else's program: its events, and what it leaves alone."""

import logging
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import finance_crew
from tests.support.crew import FETCH, PRINTED, QUESTION, TRUE, USUAL, once

pytestmark = pytest.mark.usefixtures("demo_home")


def test_the_listener_hears_typed_events_in_order_on_its_own_thread(model):
    model.script(**USUAL | {"writer": ["Fizzwick's revenue was $9 billion in FY2025.", TRUE]})
    events, threads = [], set()
    result = finance_crew.ask(
        QUESTION, on_event=lambda event: (events.append(event), threads.add(threading.get_ident()))
    )
    assert [(event.kind, event.task) for event in events] == [
        ("run_started", None),
        ("task_started", "plan"),
        ("task_started", "financial_research"),
        ("tool_called", "financial_research"),
        ("task_started", "write_report"),
        ("draft_checked", "write_report"),
        ("draft_checked", "write_report"),
        ("run_finished", None),
    ]
    assert all(isinstance(event, finance_crew.Event) for event in events)
    assert events[0].run == result.run
    assert events[3].arguments["companies"] == ["FZWK", "SNDL"]
    assert [event.sent_back for event in events[5:7]] == [True, False]
    assert threads == {threading.get_ident()}


def test_the_hosts_logs_and_output_get_through_and_the_run_adds_none(model, caplog, capsys):
    def host_at_work(request):
        logging.getLogger("host").warning("logged meanwhile")
        print("printed meanwhile")
        return 401, {"error": {"message": "No"}}

    model.script(**USUAL | {"writer": [host_at_work]})
    finance_crew.ask(QUESTION)
    assert caplog.messages == ["logged meanwhile"]
    assert tuple(capsys.readouterr()) == ("printed meanwhile\n", "")


def test_the_builtin_planner_logs_nothing(caplog):
    finance_crew.ask(QUESTION)
    assert caplog.messages == []


def test_two_runs_go_at_once(model):
    both = threading.Barrier(2, timeout=60)
    manager = [lambda request: (both.wait(), USUAL["manager"][0])[1]]
    model.script(**USUAL | {"manager": manager, "analyst": once(*FETCH[0])})
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(finance_crew.ask, [QUESTION, QUESTION]))
    assert not both.broken
    assert all(PRINTED in result.report for result in results)
    assert results[0].run != results[1].run


def test_dotenv_is_read_and_the_environment_is_left_as_it_was(model):
    model.script(**USUAL)
    names = ("MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY")
    Path(".env").write_text("".join(f"{name}={os.environ.pop(name)}\n" for name in names))
    os.environ.pop("TOKENIZERS_PARALLELISM", None)
    script = f"""
import os, finance_crew
os.environ["CREWAI_STORAGE_DIR"] = os.getcwd()
before = dict(os.environ)
print(finance_crew.ask({QUESTION!r}).usage.model_calls, dict(os.environ) == before)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "4 True\n", done.stderr
    assert model.requests[0].headers["authorization"] == "Bearer sk-model-key-not-to-be-seen"
