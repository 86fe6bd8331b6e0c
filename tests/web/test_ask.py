"""Asking, reviewing and following up."""

import io
import json
import os
import re
import signal
import subprocess
import threading
from contextlib import contextmanager
from datetime import date
from types import SimpleNamespace

import openpyxl
from playwright.sync_api import expect

from finance_crew.market.company_index import CompanyIndex
from finance_crew.reports.report import Heading
from finance_crew.runs.records import RunRequest
from finance_crew.runs.store import RunStore
from finance_crew.sources.sec import Listing
from finance_crew.web.source import address_of
from tests.reports.samples import figure
from tests.support import crew
from tests.web.conftest import PHONE, ask, is_as_narrow_as_its_window


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def pause_on(page, heading):
    expect(page.locator(".pause h3")).to_contain_text(heading)


def test_a_question_gets_a_report_a_follow_up_and_every_export(serve, open_tab):
    page = open_tab(serve(demo=True), **PHONE)
    expect(page.get_by_text("Your questions will be listed here")).to_be_visible()
    assert "token" not in page.url
    ask(page, "What was Fizzwick's revenue?")
    expect(page.locator("#answer")).to_contain_text("$701 million")
    first = page.url

    page.get_by_label("A follow-up question").fill("And its net income?")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_contain_text("$68 million")
    expect(page.locator(".thread a")).to_have_count(2)
    assert is_as_narrow_as_its_window(page)

    page.goto(first)
    files = {}
    for link in page.get_by_role("group", name="Download").get_by_role("link").all():
        with page.expect_download() as started:
            link.click()
        files[started.value.suggested_filename.rpartition(".")[2]] = started.value.path()
    assert json.loads(files["json"].read_text())["figures"][0]["value"] == 701_000_000
    assert openpyxl.load_workbook(io.BytesIO(files["xlsx"].read_bytes())).sheetnames
    for kind in ("html", "md", "csv"):
        assert "701" in files[kind].read_text()
    assert "/source?" not in files["html"].read_text()


def test_a_reviewed_run_shows_its_work_and_outlasts_its_tab(model, demo_home, serve, open_tab):
    may_answer = threading.Event()
    analyst = [crew.FETCH[0], lambda request: may_answer.wait(60) and "Fetched."]
    writer = [crew.TRUE, "Sandlewick's revenue was {E2} in FY2025."]
    model.script(**crew.USUAL | {"analyst": analyst, "writer": writer})
    server = serve()
    page = open_tab(server)
    ask(page, crew.QUESTION, review=True)
    pause_on(page, "Research manager")
    run, stale, late = page.url, open_tab(server, page.url), open_tab(server, page.url)
    expect(page.get_by_role("button", name="Accept", exact=True)).to_be_focused()
    page.keyboard.press("Enter")

    progress = page.get_by_role("region", name="Progress")
    expect(progress).to_contain_text("metrics: FZWK, SNDL; revenue")
    expect(progress.locator(".working .brief")).to_have_text("Revenue.")
    expect(progress).to_contain_text("So far: 3 model calls")
    page.close()
    press(late, "Accept")
    expect(late.get_by_role("alert")).to_contain_text("That pause is over")
    sent = []
    late.on("request", lambda request: sent.append(request.method))

    # Another question is answered meanwhile, and the old page cannot answer a later pause.
    page = open_tab(server)
    page.get_by_text("Options").click()
    page.get_by_label("Model").fill("builtin")
    page.get_by_label("Your question").fill("What was Plumwhistle's revenue?")
    press(page, "Ask")
    expect(page.locator("#answer")).to_contain_text("$7,925 million")
    may_answer.set()
    page.goto(run)
    pause_on(page, "Financial data analyst")
    pause_on(late, "Financial data analyst")
    assert "POST" not in sent
    press(stale, "Stop")
    expect(stale.get_by_role("alert")).to_contain_text("That pause is over")

    page.locator("#figures").get_by_role("link", name="$968M").click()
    expect(page.get_by_role("dialog")).to_contain_text("968,000,000")
    page.keyboard.press("Escape")
    press(page, "Accept")
    pause_on(page, "about to write")
    press(page, "Accept")
    expect(page.locator(".draft")).to_contain_text("$701 million")
    page.get_by_label("Your feedback").fill("Lead with <b>Sandlewick</b>")
    page.keyboard.press("Enter")
    expect(page.locator(".draft")).to_contain_text("$968 million")
    expect(page.locator(".said")).to_have_text("You: Lead with <b>Sandlewick</b>")
    assert "Lead with <b>Sandlewick</b>" in model.prompts("writer")[-1]
    press(page, "Accept")
    expect(page.locator("#answer")).to_contain_text("Sandlewick's revenue was $968 million")


def test_an_ambiguous_company_is_a_choice_and_a_pause_can_stop(demo_home, serve, open_tab):
    CompanyIndex(demo_home).add_listings([Listing(9900009, "FZB", "Fizzwick Bottling Inc.")])
    page = open_tab(serve())
    ask(page, "What was Fizzwick's revenue?")
    pause_on(page, 'Which company is "Fizzwick"?')
    page.get_by_role("button", name="Fizzwick Beverage").click()
    expect(page.locator("#answer")).to_contain_text("$701 million")

    ask(page, "What was Sandlewick's revenue?", review=True)
    pause_on(page, "Research manager")
    press(page, "Stop")
    expect(page.locator("#missing")).to_contain_text("You stopped the run")
    press(page, "Resume")
    press(page, "Accept the rest")
    expect(page.locator("#answer")).to_contain_text("$968 million")


def test_a_working_run_can_be_stopped(model, demo_home, serve, connect):
    is_asked, may_answer = threading.Event(), threading.Event()

    def manager(request):
        is_asked.set()
        return may_answer.wait(60) and crew.USUAL["manager"][0]

    model.script(**crew.USUAL | {"manager": [manager]})
    client = connect(serve())
    run = client.post("/runs", data={"question": crew.QUESTION}).url.path
    is_asked.wait(60)
    client.post(f"{run}/stop")
    may_answer.set()
    assert client.get(f"{run}/events").text.endswith("event: done\ndata:\n\n")
    assert "Resume" in client.get(run).text
    assert model.prompts("writer") == []


def test_hidden_tabs_of_a_working_run_leave_connections_free(model, demo_home, serve, open_tab):
    may_answer = threading.Event()
    manager = [lambda request: may_answer.wait(120) and crew.USUAL["manager"][0]]
    model.script(**crew.USUAL | {"manager": manager})
    page = open_tab(serve())
    page.context.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")
    ask(page, crew.QUESTION, review=True)
    page.wait_for_url("**/runs/*")
    try:
        for _ in range(7):
            page.context.new_page().goto(page.url)
    finally:
        may_answer.set()
    expect(page).to_have_title(re.compile("Waiting for you"))


def test_a_run_of_another_process_is_neither_stopped_nor_failed(demo_home, serve, connect):
    request = RunRequest(Heading("What was Fizzwick's revenue?", date(2026, 1, 15)))
    stored, client = RunStore(demo_home).new(request), connect(serve())
    stored.begin(request)
    run = f"/runs/{stored.id}"
    with stored.locked():
        assert "still going in another process" in client.get(run).text
        client.post(f"{run}/resume")
        client.get(f"{run}/events")
        page = client.get(run).text
    assert ">Unfinished<" in page
    assert "another process was working on it" in page


def test_what_cannot_be_asked_or_found_says_why(demo_home, serve, connect):
    client = connect(serve())
    for form, problem in [
        ({"question": " "}, "Type a question"),
        ({"question": "Why? " * 500}, "Shorten it"),
        ({"question": "Revenue?", "as_of": "soon"}, "soon"),
    ]:
        refused = client.post("/runs", data=form)
        assert refused.status_code == 400
        assert problem in refused.text
        assert form["question"].strip() in refused.text
    for path in ("/runs/none", "/nowhere", "/runs/none/report.html"):
        assert client.get(path).status_code == 404

    run = client.post("/runs", data={"question": "Revenue?", "model": "anthropic/x"}).url.path
    client.get(f"{run}/events")
    assert "ANTHROPIC_API_KEY" in client.get(run).text


@contextmanager
def served_by_command():
    command = [*crew.COMMAND, "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ) as process:
        try:
            address = process.stdout.readline().strip()
            yield SimpleNamespace(address=address, origin=address.partition("/?")[0])
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(30) in (0, 130)


def test_a_run_outlasts_the_server_and_pays_for_no_step_twice(model, demo_home, serve, open_tab):
    model.script(**crew.USUAL)
    with served_by_command() as server:
        page = open_tab(server, address_of(figure(1)))  # A link from before it was started.
        expect(page.get_by_text("The document is not at hand")).to_be_visible()
        ask(page, crew.QUESTION, review=True)
        press(page, "Accept")
        pause_on(page, "Financial data analyst")

    page = open_tab(serve())
    expect(page.locator(".rows .chip")).to_have_text("Unfinished")
    page.get_by_role("link", name=crew.QUESTION).click()
    expect(page.get_by_role("region", name="Progress")).to_contain_text("metrics: FZWK, SNDL")
    press(page, "Resume")
    pause_on(page, "Financial data analyst")
    press(page, "Accept the rest")
    expect(page.locator("#answer")).to_contain_text("$701 million")
    assert [len(model.prompts(agent)) for agent in ("manager", "analyst")] == [1, 2]
