"""A real server on a free port, with Chromium or a plain client in front of it."""

import threading
from contextlib import ExitStack

import httpx
import pytest

from finance_crew.settings import Settings
from finance_crew.web.server import Server
from finance_crew.web.workspace import Workspace, demo_workspace

PHONE = {"viewport": {"width": 390, "height": 800}}


def ask(page, question, review=False):
    page.goto("/")
    page.get_by_label("Review each step").set_checked(review)
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")


def open_source_of(page, number):
    """The two clicks from a number to its place in a document."""
    number.click()
    page.get_by_role("dialog").get_by_role("link", name="Show it in the document").first.click()
    return page.frame_locator("iframe").locator("[data-cited]")


def is_as_narrow_as_its_window(page):
    return page.locator("html").evaluate("html => html.scrollWidth <= html.clientWidth")


@pytest.fixture
def serve():
    """Starts a server on this test's settings, or with `demo=True` on the fictional market."""
    with ExitStack() as stack:

        def start(demo=False):
            own = stack.enter_context(demo_workspace()) if demo else Workspace(Settings.load())
            server = Server(own, 0)
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def connect():
    """Makes an HTTP client that has opened a server's address."""
    with ExitStack() as stack:

        def open_client(server):
            options = {"follow_redirects": True, "trust_env": False, "timeout": 60}
            client = stack.enter_context(httpx.Client(base_url=server.origin, **options))
            client.get(server.address)
            return client

        yield open_client


@pytest.fixture
def open_tab(browser, serve):
    """Opens a server's address. No page may ask another host for anything, or raise an error."""
    contexts, faults = [], []

    def open_page(server, path=None, **options):
        contexts.append(context := browser.new_context(base_url=server.origin, **options))
        own = (server.origin, "data:")
        context.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
        context.on("weberror", lambda error: faults.append(error.error))
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto(server.address)
        if path:
            page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(autouse=True, scope="module")
def patience():
    """The first run waits for CrewAI to be imported."""
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    yield
    expect.set_options(timeout=5_000)
