"""The page in a real browser."""

import pytest
from playwright.sync_api import expect

from finance_crew.finance.figures import Gap
from finance_crew.reports.export import save_report, save_screen
from tests.reports.samples import NOTICE, Financials, figure, hostile, report, screen

MARKUP = (
    '<img src="http://127.0.0.1:9/i" onerror="window.attacked=1"></title></script>'
    "<script>window.attacked=1</script> ![i](http://127.0.0.1:9/i) [go](http://127.0.0.1:9/a) "
    '" onfocus="window.attacked=1'
)
CASH = Financials(operating_cash_flow=[50e6], capex=[20e6]).compute(
    "operating_cash_flow - capex", "fcf"
)
MARGIN = Financials(fcf=[CASH], revenue=[120e6]).compute("fcf / revenue * 100%", "fcf_margin")
HISTORY = [figure(100e6 + 7e6 * n, year=2018 + n) for n in range(8)]
PEERS = [figure(n * 1e9, "net_income", company) for n, company in enumerate(["ACME", "BOLT"], 1)]
REPORT = report(MARGIN, *HISTORY, *PEERS, draft="Its margin was {E1}.")


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report or a screen. No page may make a request or log an error."""
    path, events = tmp_path / "page.html", []

    def open_page(result, **options):
        if hasattr(result, "markdown"):
            save_report(path, result, {})
        else:
            save_screen(path, result)
        page = browser.new_page(**options)
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", events.append)
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert set(events) == {path.as_uri()}


def test_a_click_on_a_number_shows_its_formula_inputs_and_filing(visit):
    page = visit(REPORT)
    panel = page.get_by_role("dialog")
    expect(panel).to_be_hidden()
    page.locator("#answer").get_by_role("link", name="25.0%").click()
    for text in ("fcf / revenue", "$30M ÷ $120M", "operating_cash_flow - capex", "20,000,000"):
        expect(panel).to_contain_text(text)
    filing = panel.get_by_role("link", name="SEC: ACME 10-K, filed 2026-02-01").first
    expect(filing).to_have_attribute("href", "https://sec.example/ACME/2025")


def test_every_number_in_a_table_or_a_chart_opens_its_own_figure(visit):
    for result in (REPORT, report(*HISTORY[:4]), report(*PEERS)):
        page = visit(result)
        values = page.locator("dialog > div > .trace > h3 b")
        shown = {"#figures td a": [], "#charts :is(.bar, .point)": []}
        for selector, seen in shown.items():
            for number in page.locator(selector).all():
                number.click()
                seen.append(values.inner_text())
        in_tables, in_charts = shown.values()
        assert in_tables == page.locator("#figures td a").all_inner_texts()
        assert len(set(in_charts)) == len(in_charts) > 1 and set(in_charts) <= set(in_tables)


def test_a_number_that_the_model_typed_out_is_selectable_too(visit):
    draft = "Acme's revenue was about $149 million in FY2025, up 4.9%."
    page = visit(report(*HISTORY, draft=draft))
    expect(page.locator("#answer")).to_have_text(draft)
    page.locator("#answer").get_by_role("link", name="4.9%").click()
    expect(page.get_by_role("dialog")).to_contain_text("$149M ÷ $142M")


def test_the_keyboard_opens_a_source_and_comes_back(visit):
    page = visit(REPORT)
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog").get_by_role("link").first).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator("#answer a")).to_be_focused()


def test_a_viewer_that_runs_no_script_still_shows_a_source(visit):
    page = visit(REPORT, java_script_enabled=False)
    page.locator("#answer a").click()
    expect(page.get_by_text("$30M ÷ $120M")).to_be_visible()


def test_a_screen_sorts_by_value_within_each_currency_and_shows_its_changes(visit):
    amounts = [("NINE", 9e6, "USD"), ("YEN", 5e9, "JPY"), ("BIG", 1e9, "USD"), ("TEN", 1e7, "USD")]
    figures = [figure(value, company=id, unit=unit) for id, value, unit in amounts]
    page = visit(screen(*figures, entered=["TEN"], left=["GONE"]))

    def order():
        return [name.split()[0] for name in page.locator("tbody th").all_inner_texts()]

    page.get_by_role("button", name="Revenue").click()
    assert order() == ["BIG", "TEN", "NINE", "YEN", "NONE"]
    page.keyboard.press("Enter")
    assert order() == ["NINE", "TEN", "BIG", "YEN", "NONE"]
    page.get_by_role("button", name="Company").click()
    assert order() == sorted(order())
    expect(page.locator("th:has(mark)")).to_have_text("TEN Inc. (TEN) new")
    expect(page.locator("#changes")).to_contain_text("Left since 2026-01-01 07:00: GONE.")


def test_gaps_beyond_the_first_few_are_folded_and_counted(visit):
    page = visit(
        report(figure(1), *(Gap(None, None, None, f"Gap {n}") for n in range(40)), draft="{E1}")
    )
    expect(page.get_by_text("Gap 39")).to_be_hidden()
    page.get_by_text("10 more").click()
    expect(page.get_by_text("Gap 39")).to_be_visible()


def test_markup_stays_text_and_only_evidence_is_linked(visit):
    for result in (screen(figure(1), name=MARKUP), hostile(MARKUP)):
        page = visit(result)
        page.locator("td a").last.click()
        expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
        assert page.evaluate("window.attacked") is None
        assert page.locator("img, [onfocus], [onerror]").count() == 0
        assert page.locator("script").count() == 1
        links = page.eval_on_selector_all("a[href]", "all => all.map(a => a.getAttribute('href'))")
        assert all(link.startswith(("#", "https://sec.", "https://news.")) for link in links)
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("#answer")).to_contain_text("<script>window.attacked=1</script>")


def test_a_phone_never_scrolls_sideways(visit):
    for result in (REPORT, hostile("x" * 90), screen(*HISTORY[:1], name="y" * 90)):
        page = visit(result, viewport={"width": 320, "height": 640})
        page.locator("td a").first.press("Enter")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_source_mark_stays_on_the_line_of_its_number(visit):
    page = visit(REPORT)
    page.add_style_tag(content="#answer p { width: 0; overflow-wrap: normal; }")
    number, mark = (page.locator(f"#answer {part}").bounding_box() for part in ("a.n", "sup"))
    assert mark["x"] >= number["x"] + number["width"]


def test_paper_gets_the_source_numbers_and_addresses(visit):
    page = visit(REPORT)
    page.locator("#answer a").click()
    page.emulate_media(media="print")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("td sup").first).to_be_visible()
    expect(page.locator("#sources").get_by_text("https://sec.example/ACME/2025")).to_be_visible()
    expect(page.locator("footer")).to_have_text(NOTICE)


def test_a_wide_table_is_printed_whole(visit):
    metrics = ["revenue", "net_income", "cash", "capex", "equity", "total_debt", "inventory"]
    figures = [figure(123456e6, m, year=2014 + n) for m in metrics for n in range(12)]
    page = visit(report(*figures), viewport={"width": 718, "height": 1000})  # A4 less its margins.
    page.emulate_media(media="print")
    cells = page.locator("td[data-value]:visible")
    assert cells.count() == len(figures)
    assert max(cells.evaluate_all("all => all.map(td => td.getBoundingClientRect().right)")) <= 718
