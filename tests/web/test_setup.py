"""A first visit, with nothing set up."""

import os
from pathlib import Path

import pytest
from dotenv import dotenv_values
from playwright.sync_api import expect

from finance_crew.errors import UsageError
from finance_crew.project import save_contact
from tests.screens.synthetic import BulkSec, Filer
from tests.web.conftest import PHONE, is_as_narrow_as_its_window

KEY = "sk-a-key-not-to-be-seen"


def test_a_first_visit_takes_a_contact_shows_the_checks_and_syncs(serve, open_tab):
    Path(".env").write_text(f"# Mine\nSERPER_API_KEY={KEY}\nFMP_KEY={KEY}")
    page = open_tab(serve(), **PHONE)
    welcome = page.get_by_role("region", name="Welcome")
    expect(welcome).to_contain_text("your own documents work already")

    with BulkSec(Filer(1, "ONE"), Filer(2, "TWO")) as sec:
        os.environ["SEC_BASE_URL"] = sec.url
        welcome.get_by_label("Your name").fill("Zoë O'Neil")
        welcome.get_by_label("Your email").fill("zoe@fund.example")
        page.keyboard.press("Enter")
        checks = page.get_by_role("region", name="Checks")
        expect(checks).to_contain_text('Did you mean "FMP_API_KEY"?')
        expect(checks.get_by_role("button")).to_be_visible()
        assert sec.requests == []

        page.get_by_role("button", name="Download the market").click()
        expect(page.locator("#sync")).to_contain_text("Companies stored: 2.")
        assert {r.headers["user-agent"] for r in sec.requests} == {"Zoe O'Neil zoe@fund.example"}
    expect(checks.get_by_role("button")).to_be_visible()
    assert KEY not in page.content()
    assert is_as_narrow_as_its_window(page)
    assert Path(".env").read_text().startswith(f"# Mine\nSERPER_API_KEY={KEY}\nFMP_KEY={KEY}\n")
    page.goto("/")
    expect(welcome).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "email", "saved"),
    [
        ("Ann\nMODEL=x", "ann@fund.example", "Ann MODEL=x ann@fund.example"),
        ("Ann", "ann@fund.example\nMODEL=x", None),
        ("", "ann@fund.example", None),
        ("Ann", "ann", None),
    ],
)
def test_a_contact_stays_on_its_one_line_or_is_refused(name, email, saved):
    if saved:
        save_contact(name, email)
        assert dotenv_values(".env") == {"SEC_USER_AGENT": saved}
        assert Path(".env").stat().st_mode & 0o077 == 0
    else:
        with pytest.raises(UsageError, match="Give"):
            save_contact(name, email)
        assert not Path(".env").exists()


def test_the_demo_changes_no_setting(serve, connect):
    refused = connect(serve(demo=True)).post("/setup", data={"name": "A", "email": "a@b.example"})
    assert refused.status_code == 400
    assert not Path(".env").exists()


def test_a_contact_that_the_environment_overrides_is_not_passed_off_as_set(
    serve, connect, monkeypatch
):
    monkeypatch.setenv("SEC_USER_AGENT", "Old old@fund.example")
    saved = connect(serve()).post("/setup", data={"name": "New", "email": "new@fund.example"})
    assert "is also set in the environment" in saved.text
