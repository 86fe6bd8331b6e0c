"""The stored portfolio, from its import to the answers that use it."""

import sqlite3
from contextlib import closing

import pytest

HOLDINGS = [{"company": "FZWK", "quantity": 1200.5}, {"company": "BRK-B", "quantity": 3}]
HOW = "How is my portfolio doing?"
GROWING = ("screen", "--watchlist", "portfolio", "--where", "revenue_growth > 10%", "--json")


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
def test_tickers_are_imported_with_no_list_of_companies(load, text):
    assert load(text).json["holdings"] == HOLDINGS


def test_quantities_are_optional(load):
    assert load("fzwk\nSNDL\n").json["holdings"][1] == {"company": "SNDL", "quantity": None}


def test_names_need_the_list_of_companies(load):
    assert "cannot be looked up yet" in load("Stock,Shares\nFord,30\n").err


def test_a_refusal_leaves_the_old_portfolio(load, cli):
    load("FZWK,1200.5\nBRK.B,3\n")
    assert load("Ticker,Shares\nFZWK,1,200\n", encoding="utf-16").code == 2
    assert cli("portfolio", "show", "--json").json["holdings"] == HOLDINGS


def test_a_dry_run_shows_the_file_and_stores_nothing(load, cli):
    load("FZWK,1200.5\nBRK.B,3\n")
    assert load("SNDL,1\n", "--dry-run").json["holdings"] == [{"company": "SNDL", "quantity": 1}]
    assert cli("portfolio", "show", "--json").json["holdings"] == HOLDINGS


def test_show_gives_companies_shorts_and_what_was_left_out(listed_home, load, cli):
    load("Stock,Shares\nFord,1200\nNike,-5\nMy pension,7\nTotal,1202\n")
    shown = cli("portfolio", "show")
    assert shown.out.splitlines() == [
        "F                  1,200  Ford Motor Co",
        "NKE                   -5  Nike, Inc. (short)",
    ]
    assert shown.err.startswith("holdings.csv:4: skipped 'My pension'. No company is known")
    assert "Total" not in shown.err


def test_a_portfolio_in_format_1_opens_whole(home, cli):
    home.mkdir()
    with closing(sqlite3.connect(home / "portfolio.db")) as database:
        database.executescript(
            """
            CREATE TABLE holdings (
                ticker TEXT PRIMARY KEY, quantity TEXT, file TEXT NOT NULL, day TEXT NOT NULL
            );
            INSERT INTO holdings VALUES ('FZWK', '1200.5', '/p.csv', '2026-01-02');
            INSERT INTO holdings VALUES ('BRK-B', '3', '/p.csv', '2026-01-02');
            PRAGMA user_version = 1
            """
        )
    assert cli("doctor", "--offline").code == 0
    assert cli("portfolio", "show", "--json").json["holdings"] == HOLDINGS


def test_the_crew_reports_on_the_portfolio_and_names_what_it_lacks(demo_home, load, cli):
    load("Stock,Shares\nFZWK,10\nSNDL,-5\nZZZZ,1\nMy pension,2\nFZWK270115C30,1\n")
    outcome = cli("ask", HOW)
    assert outcome.code == 3
    assert "Fizzwick Beverage had the highest revenue growth (30.3%" in outcome.out
    for text in ("ZZZZ", "position value", "10 shares", "short SNDL", "My pension", "FZWK270115"):
        assert text in outcome.out
    assert "removed" not in outcome.out


def test_positions_are_valued_at_the_latest_prices(fmp, load, cli):
    load("AAPL,100\n")
    assert "add up to $25,592 at the latest prices" in cli("ask", HOW).out


def test_a_short_lowers_the_total_and_has_a_negative_weight(demo_home, fmp, load, cli):
    def quote(request):
        if request.path.endswith(("/quote", "/profile")):  # Synthetic.
            return [{"symbol": request.query["symbol"], "price": 10, "currency": "USD"}]
        return None

    fmp.override = quote
    load("Stock,Side,Shares\nFZWK,Long,30\nSNDL,Short,10\nMy pension,Long,1\n")
    report = cli("ask", HOW).out
    assert "2 of your 3 holdings add up to $200 at the latest prices" in report
    assert "$300 long and -$100 short" in report
    assert "gross value of $400: FZWK 75.0%, SNDL -25.0%" in report


def test_a_listing_abroad_never_gets_the_us_companys_figures(demo_home, load, cli):
    load("Symbol,Exchange,Quantity\nFZWK,TSX,10\nQLWG,NYSE,5\n")
    asked = cli("ask", HOW, "--json").json
    assert {figure["company"] for figure in asked["figures"]} == {"QLWG"}
    assert any("FZWK.TO" in gap["reason"] for gap in asked["gaps"])
    screened = cli(*GROWING)
    assert screened.json["matches"] == []
    assert screened.code == 3


def test_a_listing_abroad_is_valued_in_its_own_currency(demo_home, fmp, load, cli):
    listing = {"symbol": "FZWK.TO", "name": "Fuzzwork Ltd", "price": 7, "currency": "CAD"}
    paths = ("/search-symbol", "/quote", "/profile")
    fmp.override = lambda request: [listing] if request.path.endswith(paths) else None
    imported = load("Symbol,Exchange,Quantity\nFZWK,TSX,10\n").json["holdings"]
    assert imported == [{"company": "FZWK.TO", "quantity": 10, "name": "Fuzzwork Ltd"}]
    assert "add up to CAD 70" in cli("ask", HOW).out


def test_the_files_name_is_checked_once_the_companies_are_known(load, cli, request):
    load("Symbol,Name,Quantity\nFZWK,Telus Corp,10\nQLWG,,1\n")
    request.getfixturevalue("demo_home")
    screened = cli(*GROWING)
    assert screened.json["matches"] == []
    assert "Your file calls FZWK" in screened.out


def test_a_funds_ticker_is_not_taken_for_the_start_of_a_name(listed_home, load, cli):
    load("Symbol,Quantity\nJETS,10\n")
    screened = cli(*GROWING).out
    assert "No company is known to trade as JETS" in screened
    assert "JETR" not in screened


def test_a_screen_can_be_confined_to_the_portfolio(demo_home, load, cli):
    load("FZWK\nQLWG\n")
    assert [match["company"] for match in cli(*GROWING).json["matches"]] == ["FZWK"]
    asked = cli("ask", "Which of my stocks have revenue growth over 10%?", "--json")
    assert {figure["company"] for figure in asked.json["figures"]} == {"FZWK"}


def test_a_screen_names_shorts_and_holdings_that_it_could_not_test(demo_home, load, cli):
    load("Stock,Shares\nFZWK,-10\nMy pension,2\n")
    screened = cli(*GROWING)
    assert screened.code == 3
    assert "You are short FZWK" in screened.out
    assert "My pension" in screened.out


def test_with_no_portfolio_the_command_is_named(demo_home, cli):
    assert "portfolio import" in cli("ask", HOW).out
