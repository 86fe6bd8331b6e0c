from datetime import date
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from finance_crew.finance.figures import Gap
from finance_crew.reports.charts import Scale, choose_charts
from tests.reports.samples import figure, report

AMOUNTS = st.decimals(-(10**13), 10**13, places=4)


def charts(*evidence, **options):
    return choose_charts(report(*evidence, **options).content)


def test_one_number_gets_no_chart():
    assert charts(figure(5), figure(2, "net_income")) == []


def test_bars_start_at_zero_and_a_loss_points_the_other_way():
    [chart] = charts(figure(-100, company="A"), figure(300, company="B"), figure(290, company="C"))
    zero, placed = chart.placed()
    assert zero == 25
    assert [(bar.label, *place) for bar, *place in placed] == [
        ("B", 25, 75),
        ("C", 25, 72.5),
        ("A", 0, 25),
    ]


def test_another_currency_is_left_out_and_named_and_a_gap_keeps_its_place():
    [chart] = charts(
        figure(1, company="A"),
        figure(2, company="B"),
        figure(900, company="C", unit="JPY"),
        Gap("D", "revenue", "FY2025", "not reported"),
    )
    assert [(bar.label, bool(bar.figure)) for bar in chart.bars] == [("B", 1), ("A", 1), ("D", 0)]
    assert "not drawn: C (JPY)" in chart.caption


def test_fiscal_years_that_share_only_a_name_are_told_apart():
    [chart] = charts(figure(2, company="A", month=1), figure(1, company="B"))
    assert chart.caption == "Periods differ"
    assert [bar.detail for bar in chart.bars] == ["FY2025, Jan 2025", "FY2025, Dec 2025"]


def test_a_long_list_says_that_it_is_cut():
    [chart] = charts(*(figure(n, company=f"C{n}") for n in range(30)))
    assert "the first 12 of 30" in chart.caption
    assert chart.bars[0].label == "C11"


def test_a_missing_year_is_a_blank_column_or_a_break_in_the_line():
    [columns] = charts(*(figure(5, year=year) for year in (2021, 2022, 2024)))
    assert [bar.label for bar in columns.bars if not bar.figure] == ["FY2023"]
    [lines] = charts(*(figure(5, year=year) for year in range(2015, 2025) if year != 2018))
    assert [len(run) for run in lines.lines[0].runs()] == [3, 6]


def test_a_quarter_never_shares_an_axis_with_years():
    quarter = figure(1, period="2026Q1", period_end=date(2026, 3, 31))
    [chart] = charts(*(figure(4, year=year) for year in (2023, 2024, 2025)), quarter)
    assert [bar.label for bar in chart.bars] == ["FY2023", "FY2024", "FY2025"]


def test_histories_are_placed_by_date():
    years = (2023, 2024, 2025)
    early = [figure(5, company="A", year=year, month=1) for year in years]
    late = [figure(9, company="B", year=year) for year in years]
    [chart] = charts(*early, *late)
    points, gridlines = chart.placed()
    assert points[early[0]][0] < points[late[0]][0] < points[early[1]][0]
    assert gridlines[0] == ("$0", 0)


def test_an_axis_names_only_dates_that_have_a_figure():
    [even] = charts(*(figure(5, year=year) for year in range(2016, 2026)))
    points, _ = even.placed()
    assert len(even.dates()) == 3
    assert set(even.dates()) <= {(f"{f.period_end:%b %Y}", x) for f, (x, _) in points.items()}
    [gapped] = charts(*(figure(5, year=year) for year in (2016, 2017, 2018, 2024, 2025)))
    assert [label for label, _ in gapped.dates()] == ["Dec 2016", "Dec 2025"]


def test_prices_are_a_line_for_each_company_and_are_never_ranked():
    def prices(company, months):
        days = [date(2025, month, 1) for month in months]
        unit = "USD/share"
        return [
            figure(200 + d.month, "price", company, unit=unit, period=str(d), period_end=d)
            for d in days
        ]

    assert charts(*prices("A", [1]), *prices("B", [1])) == []
    drawn = charts(*prices("A", [1, 2, 9]), *prices("B", [1, 2, 9]))
    assert [(chart.lines[0].label, chart.omits_zero) for chart in drawn] == [("A", 1), ("B", 1)]


def test_a_segment_mix_shows_each_share():
    parts = [
        figure(value, metric, unit=unit, segment=name, by="product")
        for name, size in [("Phones", 75), ("Cases", 25)]
        for metric, value, unit in [
            ("revenue", size, "USD"),
            ("revenue_share", size / 100, "percent"),
        ]
    ]
    [chart] = charts(*parts)
    assert [(bar.label, float(bar.aside.value)) for bar in chart.bars] == [
        ("Phones", 0.75),
        ("Cases", 0.25),
    ]


def test_what_the_answer_cites_is_drawn_first():
    figures = [figure(n, metric, c) for metric in ("revenue", "capex") for n, c in enumerate("AB")]
    first, second = charts(*figures, draft="{E3}")
    assert first.bars[0].figure.metric == "capex" and second.title == "Revenue"


@given(AMOUNTS, AMOUNTS)
def test_gridlines_enclose_the_values(one, other):
    low, high = sorted([Decimal(one), Decimal(other)])
    ticks = Scale(low, high).ticks()
    assert ticks[0] <= low <= high <= ticks[-1] and 2 <= len(ticks) <= 6
