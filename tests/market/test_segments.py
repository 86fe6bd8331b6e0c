import pytest

from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Timeframe


def split(market, company, by, period, metric="revenue"):
    results = market.segments(market.companies.resolve(company), by, Timeframe.parse(period))
    return {r.segment: r for r in results if isinstance(r, Figure) and r.metric == metric}


@pytest.mark.parametrize("by", ["product", "geography"])
@pytest.mark.parametrize(
    ("company", "period"),
    [
        ("AAPL", "FY2025"),
        ("AAPL", "2025Q3"),
        ("AAPL", "FY2023"),
        ("NKE", "FY2025"),
        ("NVDA", "FY2026"),
        ("TSLA", "FY2024"),
        ("WMT", "FY2025"),
    ],
)
def test_the_parts_add_up_to_revenue_with_no_subtotal_among_them(market, company, period, by):
    parts = split(market, company, by, period)
    [revenue] = market.results(
        market.companies.resolve(company), ["revenue"], Timeframe.parse(period)
    )
    # Walmart's product lines leave out membership fees, 1% of its revenue.
    assert float(sum(part.value for part in parts.values()) / revenue.value) == pytest.approx(
        1, abs=0.01
    )
    assert not parts.keys() & {"Products", "Data Center", "NIKE Brand", "Automotive Revenues"}


def test_apples_product_lines_have_their_share_and_growth(market):
    revenue, share, growth = (
        split(market, "AAPL", "product", None, metric)["iPhone"].value
        for metric in ("revenue", "revenue_share", "revenue_growth")
    )
    assert revenue == 209_586_000_000
    assert (float(share), float(growth)) == pytest.approx(
        (209_586 / 416_161, 209_586 / 201_183 - 1)
    )


def test_an_older_filing_stands_in_for_one_not_stored_and_says_so(market):
    gap, first, *_ = market.segments(market.companies.resolve("TSLA"), "product", Timeframe())
    assert (gap.period, first.period) == ("FY2025", "FY2024")


def test_the_filing_is_downloaded_through_the_list_of_submissions(sec, cli):
    outcome = cli("segments", "AAPL", "--json")
    assert (outcome.code, outcome.json["figures"][0]["segment"]) == (0, "iPhone")
    assert sec.paths()[-1].endswith("/000032019325000079/aapl-20250927.htm")
