"""Writing, running and saving a screen."""

from pathlib import Path

from playwright.sync_api import expect

from finance_crew.settings import packaged_folder
from tests.web.conftest import PHONE, is_as_narrow_as_its_window


def test_a_screen_is_completed_run_saved_and_compared(serve, open_tab, demo_home):
    packaged = (packaged_folder("config") / "screens.yaml").read_text()
    page = open_tab(serve(), "/screens", **PHONE)
    conditions, rows = page.get_by_label("Conditions"), page.locator(".scroll tbody tr")
    expect(conditions).to_be_focused()
    page.keyboard.type("net_mar")
    expect(page.get_by_role("option").first).to_contain_text("net_margin")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    page.keyboard.type(" > 10% and revenu > 0")
    expect(page.get_by_role("alert")).to_contain_text('Did you mean "revenue"?')

    conditions.fill("net_margin > 10%")
    page.get_by_label("Save as").fill("quality")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text('called "quality" already')
    page.get_by_label("Save as").fill("mine")
    page.keyboard.press("Enter")
    expect(page.locator("#changes")).to_contain_text("no earlier complete run")
    before = rows.count()

    conditions.fill("net_margin > 1%")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#changes")).to_contain_text("Entered since")
    assert rows.locator("mark").count() == rows.count() - before > 0
    assert (
        Path("config/screens.yaml").read_text() == f"{packaged}\nmine:\n  where: net_margin > 1%\n"
    )
    assert (packaged_folder("config") / "screens.yaml").read_text() == packaged
    assert is_as_narrow_as_its_window(page)

    page.get_by_role("button", name="Net margin").click()
    margins = [float(cell.get_attribute("data-value")) for cell in rows.locator(".value").all()]
    assert margins == sorted(margins, reverse=True)
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "net_margin" in download.value.path().read_text()
    name = rows.locator("th a").first.inner_text()
    rows.locator("th a").first.click()
    expect(page.locator("h1")).to_contain_text(name.split()[0])


def test_a_past_period_is_referred_to_the_command_and_to_no_field(demo_home, serve, connect):
    typed = {"edited": 1, "where": "revenue > 0", "period": "FY2020"}
    page = connect(serve()).get("/screens", params=typed).text
    assert "<code>finance-crew screen --as-of DATE</code>" in page
