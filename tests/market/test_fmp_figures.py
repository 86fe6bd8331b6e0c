"""FMP's traps, on its recordings. Rows that a test writes itself are synthetic."""

import json

import pytest

CORE = ["revenue", "net_income", "total_assets", "operating_cash_flow"]


def figures(cli, *arguments):
    return cli("metrics", *arguments, "--json").json["figures"]


def serve(fmp, **by_endpoint):
    """Answers these endpoints with these rows, and knows any symbol that is searched for."""

    def override(request):
        endpoint = request.path.rpartition("/stable/")[2].replace("-", "_")
        if endpoint == "search_symbol":
            return [{"symbol": request.query["query"], "name": "Synthetic plc"}]
        rows = by_endpoint.get(endpoint)
        return rows(request) if callable(rows) else rows

    fmp.override = override


def statement(**fields):
    return [
        {"date": "2025-12-31", "fiscalYear": "2025", "period": "FY", "reportedCurrency": "TWD"}
        | fields
    ]


@pytest.fixture
def recorded(shared):
    return lambda name: json.loads((shared / "fmp" / f"{name}.json").read_text())


def test_apples_fmp_and_sec_figures_agree(fmp, sec_home, cli, monkeypatch):
    asked = ["AAPL", "-m", *CORE, "--years", "6"]
    from_fmp = figures(cli, *asked)
    monkeypatch.delenv("FMP_API_KEY")
    from_sec = figures(cli, *asked)
    assert [{f["source"]["name"] for f in own} for own in (from_fmp, from_sec)] == [
        {"FMP"},
        {"SEC"},
    ]
    assert len(from_fmp) == 24
    assert [f["value"] for f in from_fmp] == [f["value"] for f in from_sec]


def test_where_the_sources_differ_both_are_shown(fmp, sec_home, cli, recorded):
    serve(fmp, income_statement=[recorded("income-statement_AAPL")[0] | {"revenue": 400e9}])
    out = cli("metrics", "AAPL", "-m", "net_margin", "--period", "FY2024").out
    assert "FMP gives revenue for FY2024 as $400,000 million" in out
    assert "the SEC filing has $391,035 million" in out


def test_fmps_years_take_the_companys_own_names(fmp, sec_home, cli):
    row = statement(date="2025-02-02", reportedCurrency="USD", revenue=159_514e6)
    serve(fmp, income_statement=row)
    [revenue] = figures(cli, "HD", "-m", "revenue", "--period", "FY2024")
    assert (revenue["source"]["name"], revenue["period_end"]) == ("FMP", "2025-02-02")


def test_capex_is_positive_and_debt_leaves_out_leases(fmp, cli):
    found = figures(cli, "AAPL", "-m", "capex", "total_debt", "--period", "FY2024")
    assert [figure["value"] for figure in found] == [9_447_000_000, 106_629_000_000]


def test_zero_is_taken_for_missing(fmp, cli):
    outcome = cli("metrics", "AAPL", "-m", "interest_expense", "--period", "FY2024", "--json")
    assert (outcome.code, outcome.json["figures"]) == (3, [])


def test_quarterly_growth_is_on_last_year_and_returns_are_annual(fmp, sec_home, cli):
    growth, roe = figures(cli, "AAPL", "-m", "revenue_growth", "roe", "--period", "2025Q3")
    assert growth["value"] == pytest.approx(94_036 / 85_777 - 1)
    assert roe["value"] == pytest.approx(99_280 / ((65_830 + 66_708) / 2))


def test_london_prices_are_pence_and_its_market_caps_pounds(fmp, cli, recorded):
    quote = recorded("batch-quote_AAPL-VOD.L-0700.HK")[1]
    serve(fmp, quote=[quote], profile=[{"symbol": "VOD.L", "currency": "GBp"}])
    price, cap = figures(cli, "VOD.L", "-m", "price", "market_cap")
    assert (price["value"], price["unit"]) == (0.987, "GBP/share")
    assert (cap["value"], cap["unit"]) == (quote["marketCap"], "GBP")


def test_a_receipts_multiple_converts_the_currency_and_no_share_count(fmp, cli):
    def quote(request):
        rate = request.query["symbol"] == "TWDUSD"
        return [{"price": 0.03 if rate else 200, "marketCap": 900e9, "timestamp": 1775160000}]

    earnings = statement(netIncome=1500e9, epsDiluted=57.8)
    serve(fmp, quote=quote, profile=[{"isAdr": True}], income_statement=earnings)
    outcome = cli("metrics", "TSM", "-m", "P/E", "price / eps", "--json").json
    assert [figure["value"] for figure in outcome["figures"]] == [20]
    assert outcome["figures"][0]["inputs"][-1]["metric"] == "exchange_rate"
    assert "same share" in outcome["gaps"][0]["reason"]


def test_a_multiple_of_a_loss_is_not_given(fmp, cli):
    loss = statement(reportedCurrency="USD", netIncome=-1e9, epsDiluted=-2)
    serve(fmp, income_statement=loss)
    assert "not meaningful" in cli("metrics", "AAPL", "-m", "P/E").out


def test_a_delisted_symbols_quote_carries_its_age(fmp, cli, recorded):
    serve(fmp, quote=recorded("batch-quote_delisted")[:1])
    outcome = cli("metrics", "MTOR", "-m", "price", "market_cap", "--json").json
    [price] = outcome["figures"]
    assert price["period"] == "2022-08-02"
    assert "days old" in price["notes"][0]
    assert outcome["gaps"][0]["metric"] == "market_cap"


def test_segments_take_their_currency_from_revenue(fmp, cli):
    iphone = cli("segments", "AAPL", "--json").json["figures"][0]
    assert (iphone["segment"], iphone["value"], iphone["unit"]) == ("iPhone", 209_586e6, "USD")


def test_incomplete_segments_are_named(fmp, cli):
    serve(fmp, income_statement=statement(reportedCurrency="EUR", revenue=32_667.3e6))
    assert "cover only 75% of revenue" in cli("segments", "ASML").out


def test_as_of_asks_fmp_for_nothing(fmp, sec_home, cli):
    outcome = cli("metrics", "AAPL", "-m", "revenue", "price", "--as-of", "2024-12-01", "--json")
    assert [figure["source"]["name"] for figure in outcome.json["figures"]] == ["SEC"]
    assert [gap["metric"] for gap in outcome.json["gaps"]] == ["price"]
    assert fmp.requests == []


def test_an_outage_at_the_sec_is_never_taken_for_no_data(fmp, sec, cli):
    sec.override = lambda request: (503, "") if "companyfacts" in request.path else None
    assert "not checked against it" in cli("metrics", "AAPL", "-m", "revenue").out
    assert cli("metrics", "AAPL", "-m", "revenue", "--period", "FY2015").code == 1
