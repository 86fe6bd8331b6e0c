"""Synthetic exports, in the shapes that brokers and spreadsheets write."""

from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from finance_crew.market.portfolio_csv import read_export

HOLDINGS = [{"company": "FZWK", "quantity": 1200.5}, {"company": "BRK-B", "quantity": 3}]


@pytest.fixture
def load(cli):
    def run(text, encoding="utf-8"):
        Path("holdings.csv").write_text(text, encoding=encoding, newline="")
        return cli("portfolio", "import", "holdings.csv", "--json")

    return run


@pytest.mark.parametrize(
    "text",
    [
        "ticker,quantity\nFZWK,1200.5\nBRK.B,3\n",
        '\ufeff"Symbol","Qty (Quantity)"\r\n"fzwk","1,200.5"\r\n\r\n"BRK/B","3"\r\n',
        "Depot 2026;\n\nName;Ticker Symbol;Shares\nFizz, Inc;FZWK;1.200,5\nBerk;BRK B;3\n",
        "FZWK\t1200.5\nNYSE:BRK.B\t3\n",
        "Account,Symbol,Quantity\nA,FZWK,1000\nA,SPAXX**,9\nA,Cash & Cash Investments,--\n"
        "Symbol,Price,Quantity\nFZWK,7,200.5\nBRK-B,9,3\nTSE:FZWK,1,1\n"
        "Account Total\n\nNot advice.\n",
    ],
)
def test_every_shape_gives_the_same_holdings(load, text):
    assert load(text).json["holdings"] == HOLDINGS


def test_quantities_are_optional(load):
    assert load("fzwk\nSNDL\n").json["holdings"][1] == {"company": "SNDL", "quantity": None}


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("Ticker;Shares\nFZWK;1.200\n", "utf-8", 'holdings.csv:2: "1.200" could have'),
        ("Ticker,Shares\nFZWK,lots\n", "utf-8", 'holdings.csv:2: "lots" is not a quantity'),
        ("Name,Cost,Gain\nFizzwick Co,1,2\n", "utf-8", "no column of tickers"),
        ("Ticker\n", "utf-8", "0 tickers"),
        ("Ticker,Shares\nFZWK,1,200\n", "utf-16", "holdings.csv:2: it has more cells"),
    ],
)
def test_a_bad_file_is_explained_and_the_old_portfolio_stays(load, cli, text, encoding, message):
    load("FZWK,1200.5\nBRK.B,3\n")
    outcome = load(text, encoding)
    assert (outcome.code, message in outcome.err) == (2, True)
    assert cli("portfolio", "show", "--json").json["holdings"] == HOLDINGS


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(-(10**11), 10**11), st.booleans())
def test_a_quantity_survives_either_way_of_writing_numbers(tmp_path, hundredths, european):
    quantity = Decimal(hundredths) / 100
    written = f"{quantity:,.2f}".translate(str.maketrans(",.", ".,") if european else {})
    (file := tmp_path / "p.csv").write_text(f"Ticker;Quantity\nFZWK;{written}\n")
    assert read_export(file).holdings[0].quantity == quantity


def test_the_crew_reports_on_the_portfolio_and_names_what_it_lacks(demo_home, load, cli):
    load("FZWK,10\nSNDL,5\nZZZZ,1\n")
    outcome = cli("ask", "How is my portfolio doing?")
    assert outcome.code == 3
    assert "Fizzwick Beverage had the highest revenue growth, 30.3%" in outcome.out
    assert all(text in outcome.out for text in ("ZZZZ", "position value", "10 shares"))
    assert "removed" not in outcome.out


def test_positions_are_valued_at_the_latest_prices(fmp, load, cli):
    load("AAPL,100\n")
    assert "add up to $25,592 at the latest prices" in cli("ask", "How are my holdings doing?").out


def test_a_screen_can_be_confined_to_the_portfolio(demo_home, load, cli):
    load("FZWK\nQLWG\n")
    found = cli("screen", "--watchlist", "portfolio", "--where", "revenue_growth > 10%", "--json")
    assert [match["company"] for match in found.json["matches"]] == ["FZWK"]
    asked = cli("ask", "Which of my stocks have revenue growth over 10%?", "--json")
    assert {figure["company"] for figure in asked.json["figures"]} == {"FZWK"}


def test_with_no_portfolio_the_command_is_named(demo_home, cli):
    assert "portfolio import" in cli("ask", "How is my portfolio doing?").out
