"""From the search box to a company's tabs, its reports and its valuation."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from finance_crew.errors import UsageError
from finance_crew.market.company_index import Company, CompanyIndex
from finance_crew.sources.sec import Listing
from finance_crew.valuation.assumptions import read_overrides
from finance_crew.valuation.saved_cases import SavedCases
from tests.web.conftest import PHONE, is_as_narrow_as_its_window, open_source_of


def test_a_company_is_found_by_keyboard_and_each_tab_fits_a_phone(serve, open_tab):
    page = open_tab(serve(demo=True), "/companies", **PHONE)
    expect(page.get_by_label("Find a company")).to_be_focused()
    page.keyboard.type("quil")
    expect(page.get_by_role("option")).to_contain_text("Quillwing")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".chart")).to_have_count(6)
    expect(open_source_of(page, page.locator(".headline a.n").first)).to_be_in_viewport()
    page.reload()

    tabs = page.get_by_role("navigation", name="This company")
    shown = {
        "Statements": "Net income",
        "Segments": "Segment",
        "Filings": "10-K",
        "Peers": "Median",
    }
    for name, words in shown.items():
        tabs.get_by_role("link", name=name).click()
        expect(page.locator("#tab")).to_contain_text(words)
        expect(page.locator("p.waiting")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert is_as_narrow_as_its_window(page)

    caption = page.locator(".scroll caption").first.bounding_box()
    assert caption["x"] + caption["width"] <= PHONE["viewport"]["width"]
    peer = page.locator("tbody th a").nth(1)
    name = peer.inner_text().split()[0]
    peer.click()
    expect(page.locator("h1")).to_contain_text(name)
    page.get_by_role("button", name="Comps").click()
    expect(page.locator("h1")).to_contain_text(f"Comparable companies: {name}")
    expect(page.locator(".toolbar")).to_contain_text("Complete")


def test_a_valuation_follows_the_keys_and_its_case_is_the_commands(serve, open_tab, demo_home, cli):
    page = open_tab(serve(), "/companies/Marrowfield/valuation")
    value, growth = page.locator(".headline b").first, page.get_by_label("Revenue growth")
    expect(growth).to_have_attribute("placeholder", re.compile(r"\d%"))
    default = value.inner_text()

    growth.fill("30")
    expect(page.get_by_role("alert")).to_contain_text("For a percentage, write 30%.")
    growth.fill("30%")
    expect(page.get_by_text("Not saved")).to_be_visible()
    bull = value.inner_text()
    assert bull != default
    page.reload()
    expect(value).to_have_text(bull)

    page.get_by_label("Save as the case").fill("Bull")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Base").click()
    expect(page.get_by_role("row", name="Bull growth 30")).to_contain_text(bull)
    expect(value).to_have_text(default)
    value.get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text("Value per share")
    traces = page.locator("dialog .trace")
    shown = traces.count()
    page.locator("dialog .inputs a[href^='#']").first.press("Enter")
    assert shown < traces.count() < 100

    [file] = Path("config/valuations").iterdir()
    cases = json.loads(cli("value", "Marrowfield", "--assumptions", str(file), "--json").out)[
        "cases"
    ]
    assert [f"${case['value_per_share']:,.2f}" for case in cases] == [default, bull]

    page.goto("/companies/Marrowfield/valuation?case=bull")
    page.get_by_role("button", name="Delete this case").click()
    expect(value).to_have_text(default)
    assert "bull" not in file.read_text()


def test_a_case_is_saved_into_a_file_as_a_person_wrote_it():
    written = "WACC: 9%  # House view.\nBear:\n  revenue growth: 2%  # A recession.\n  beta: 1.5\n"
    (file := Path("valuations/X.yaml")).parent.mkdir()
    file.write_text(written)
    cases = SavedCases(Path(), Company("X", "X"))
    cases.save("bear", read_overrides({"cost_of_capital": "9%", "growth": "1%"}))
    assert file.read_text() == written.replace("2%", "1%").removesuffix("  beta: 1.5\n")
    with pytest.raises(UsageError, match="cost_of_capital is set for every case"):
        cases.save("base", {})


def test_what_is_not_there_is_said(serve, connect):
    client = connect(serve(demo=True))
    assert "No company is known as" in client.get("/companies?q=<b>zzz").text
    assert "<b>zzz" not in client.get("/companies?q=<b>zzz").text
    assert client.get("/companies/zzz").status_code == 404
    assert client.get("/companies/Quillwing/nothing").status_code == 404
    part = {"X-Partial": "tab"}
    assert client.get("/companies/Quillwing?period=soon", headers=part).status_code == 400
    assert client.get("/companies/Quillwing/segments?by=colour", headers=part).status_code == 400
    assert "revenue" in client.get("/companies/Quillwing/overview.csv").text
    assert client.get("/companies/Quillwing/valuation.xlsx").content.startswith(b"PK")
    assert "No company is stored yet" in connect(serve()).get("/companies").text


def test_a_message_names_a_field_where_the_command_names_a_flag(serve, connect):
    client = connect(serve(demo=True))
    valuation = client.get("/companies/Quillwing/valuation", headers={"X-Partial": "worth"}).text
    assert "With “Share price”, the value is compared" in valuation
    assert "--price" not in valuation
    assert "no saved screen called" in client.get("/screens?name=gone").text


def test_a_company_that_goes_by_its_ticker_is_headed_by_its_name(demo_home, serve, connect):
    CompanyIndex(demo_home).add_listings([Listing(9900009, "QRW", "Quince Rail Wagons Inc.")])
    assert "<h1>Quince Rail Wagons Inc.</h1>" in connect(serve()).get("/companies/QRW").text
