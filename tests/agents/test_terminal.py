"""The real command in a pseudo-terminal."""

import threading

import pexpect
import pytest

from tests.support.crew import BOTH, COMMAND, FETCH, PRINTED, QUESTION, TRUE, USUAL
from tests.support.model import call, plan

pytestmark = pytest.mark.usefixtures("demo_home")
PROMPT = "Or type feedback: "


def start(*arguments):
    words = [*COMMAND[1:], *arguments]
    return pexpect.spawn(
        COMMAND[0], words, encoding="utf-8", timeout=120, use_poll=True, dimensions=(40, 200)
    )


def answer(terminal, shown, typed):
    terminal.expect_exact(PROMPT)
    assert shown in terminal.before
    terminal.sendline(typed)


def finish(terminal):
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert "Traceback" not in terminal.before
    return terminal.exitstatus


def obeying(feedback, then, otherwise):
    return lambda request: then if feedback in request.body.decode() else otherwise


def test_feedback_at_each_task_changes_the_report(model, cli):
    def analyse(request):
        last = request.json["messages"][-1]["content"]
        if "Add PLMW" in last:
            return [call("metrics", companies=["PLMW"], metrics=["revenue"])]
        if "brief: Margins." in last:
            return [call("metrics", companies=["FZWK"], metrics=["net_margin"])]
        return "Fetched."

    margin = "Fizzwick's net margin was {E1} in FY2025."
    briefed = plan(financial_research="Margins."), plan(financial_research="Revenue.")
    brief = obeying("Be brief", f"In brief: {margin}", margin)
    closing = obeying("Sign off", f"In brief: {margin} That is all.", None)
    model.script(
        manager=[obeying("Margins matter", *briefed)],
        analyst=[analyse],
        writer=[lambda request: closing(request) or brief(request)],
    )
    terminal = start("ask", QUESTION)
    answer(terminal, "financial_research: Revenue.", "Margins matter more")
    answer(terminal, "financial_research: Margins.", "")
    answer(terminal, "FZWK net margin", "Add PMW\x1b[D\x1b[DL")  # With the arrow keys.
    answer(terminal, "PLMW revenue", "ok")
    answer(terminal, "about to write", "Be brief")
    answer(terminal, "In brief: Fizzwick's net margin was 9.7%", "Sign off")
    answer(terminal, "That is all.", "yes")
    assert finish(terminal) == 0
    result = cli("runs", "replay", "--json").json
    assert (
        "In brief: Fizzwick's net margin was 9.7% [1] in FY2025. That is all." in result["report"]
    )
    assert [figure["company"] for figure in result["figures"]] == ["FZWK", "PLMW"]


def test_progress_waits_for_the_prompt_and_a_stopped_run_resumes(model, cli):
    prompted, worked = threading.Event(), threading.Event()

    def research(request):
        if request.json["messages"][-1]["role"] == "user" and len(request.json["messages"]) == 2:
            prompted.wait(60)
            return [call("filings", company="FZWK")]
        worked.set()
        return "Done."

    model.script(**BOTH | {"researcher": [research], "writer": [TRUE]})
    terminal = start("ask", QUESTION)
    answer(terminal, "the plan", "")
    terminal.expect_exact(PROMPT)
    prompted.set()
    assert worked.wait(60)  # The other specialist goes on, and yet nothing is printed.
    assert terminal.expect([".", pexpect.TIMEOUT], timeout=0.3) == 1
    terminal.sendline("")
    answer(terminal, "  filings: FZWK", "stop")
    assert finish(terminal) == 3
    assert "runs resume" in terminal.before
    assert PRINTED in cli("runs", "resume", "--json").json["report"]
    assert len(model.requests) == 6


def test_ctrl_c_does_not_wait_for_the_model_and_the_run_resumes(model, cli):
    asked, released = threading.Event(), threading.Event()
    model.script(**USUAL | {"writer": [lambda request: (asked.set(), released.wait(200)), TRUE]})
    terminal = start("ask", QUESTION, "--no-review")
    assert asked.wait(120)
    terminal.sendintr()
    assert finish(terminal) == 130
    released.set()
    assert "runs resume" in terminal.before
    assert PRINTED in cli("runs", "resume", "--json").json["report"]
    assert len(model.prompts("analyst")) == len(FETCH)


def test_ctrl_c_at_a_pause_in_a_chat_gives_up_that_question_alone():
    terminal = start("chat", "--review")
    terminal.expect_exact("> ")
    terminal.sendline(QUESTION)
    terminal.expect_exact(PROMPT)
    terminal.sendintr()
    # readline misses a signal that comes just as it has printed its prompt.
    while terminal.expect_exact(["interrupted", pexpect.TIMEOUT], timeout=20):
        terminal.sendintr()
    terminal.expect_exact("\n> ")
    terminal.sendline("What is PLMW's revenue?")
    answer(terminal, "PLMW", "all")
    terminal.expect_exact("0 model calls")
    terminal.expect_exact("\n> ")
    terminal.sendeof()
    assert finish(terminal) == 0
