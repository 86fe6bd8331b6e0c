from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finance_crew.errors import NoData
from finance_crew.tables.grid import read_amount
from finance_crew.tables.headings import FiscalCalendar, Scale, read_scale, read_timing
from finance_crew.tables.layout import Phrase
from finance_crew.tables.matching import Wanted, name_of, named_cells, the_one
from tests.tables.printed import INCOME, tables

both_forms = pytest.mark.parametrize("form", ["pdf", "html"])


def named(table, row, column, form="html", is_yearly=True):
    cells = [cell for one in tables(table, form, is_yearly) for cell in one.cells]
    return the_one(named_cells(cells, Wanted.read(row, column)))


def read(*arguments, **options):
    cell = named(*arguments, **options)
    return cell.period.label, *cell.measured()[:2]


@both_forms
@pytest.mark.parametrize(
    ("row", "column", "period", "value", "unit"),
    [
        ("Net sales", "FY2024", "FY2024", "11000e6", "USD"),
        ("Net sales", "Q4 2024", "2024Q4", "3000e6", "USD"),
        ("net sales", "three months ended December 31, 2023", "2023Q4", "2500e6", "USD"),
        ("Operating income", "2023Q4", "2023Q4", "-300e6", "USD"),
        ("Restructuring", "2024", "FY2024", "0", "USD"),
        ("diluted EPS", "2023Q4", "2023Q4", "-1.20", "USD/share"),
        ("diluted weighted average shares", "2024Q4", "2024Q4", "205e6", "shares"),
    ],
)
def test_a_cell_has_its_headings_period_scale_and_sign(form, row, column, period, value, unit):
    assert read(INCOME, row, column, form) == (period, Decimal(value), unit)


@both_forms
@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("Diluted", "FY2024"),
        ("Net sales", "December 31, 2024"),
        ("Net sales", "FY2022"),
        ("sales", "FY2024"),
        ("adjusted net sales", "FY2024"),
        ("Net sales", "FY2024 Europe"),
    ],
)
def test_a_name_that_fits_no_cell_or_several_gives_none(form, row, column):
    assert named(INCOME, row, column, form) is None


@both_forms
def test_years_may_be_the_rows(form):
    table = """
(dollars in thousands)
Year | Pensions | Health
2025 | $ 2,049 | $ 906
2026 | 1,648 | 883
Thereafter | 5,097 | 4,139
"""
    assert read(table, "2026", "Health", form) == ("FY2026", 883_000, "USD")
    assert read(table, "Pensions", "2025", form) == ("FY2025", 2_049_000, "USD")
    assert named(table, "Thereafter", "Health", form) is None


@both_forms
def test_percentages_are_fractions_and_a_change_belongs_to_the_later_year(form):
    table = """
(EUR in millions)
| 2024 | 2023 | % Change
Europe (1) | 1,100 | 1,000 | 10.0 %
Asia | 450 | 500 | (10.0)
"""
    assert read(table, "Asia", "2024 % change", form) == ("FY2024", Decimal("-0.1"), "percent")
    assert read(table, "Europe", "2023", form) == ("FY2023", 1_000_000_000, "EUR")


def test_a_raised_footnote_mark_is_no_digit():
    table = "(in millions)\n| 2024 | 2023\nBacklog<sup>2</sup> | $ 57<sup>1</sup> | $ 50"
    assert read(table, "Backlog", "2024") == ("FY2024", 57_000_000, "USD")


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("Orders\n| 2024 | 2023\nItem | $ 57 | $ 50", "does not state a scale"),
        ("(in millions)\n| 2024 | 2023\nItem | 57 | 50", "does not name a currency"),
        ("(in millions)\n| 2024 | 2023\nSales | $ 57 | $ 50\nItem | 1.25 | 1.10", "may not apply"),
        (
            "($ in millions, except store data)\n| 2024 | 2023\nSales | $ 57 | $ 5\nItem | 9 | 8",
            "may not apply",
        ),
        ("($ in millions)\n| 2024 | 2023\nItem (barrels, in thousands) | 9 | 8", "not be money"),
    ],
)
def test_a_cell_of_doubtful_scale_is_refused(table, reason):
    with pytest.raises(NoData, match=reason):
        tables(table)[0].cells[-1].measured()


def test_a_bare_year_in_a_quarters_report_is_no_period():
    assert (
        named("($ in millions)\n| 2024 | 2023\nSales | 5 | 4", "Sales", "", is_yearly=False) is None
    )


def test_a_noncurrent_section_does_not_make_a_row_current():
    table = "($ in millions)\n| 2024 | 2023\nNon-current liabilities:\nTotal liabilities | 9 | 8"
    assert named(table, "Total current liabilities", "2024") is None


@both_forms
def test_a_label_may_end_on_the_line_below_its_numbers(form):
    table = """
($ in millions)
| 2024 | 2023
Sales | $ 900 | $ 800
Comparable Currency | 5 | 4
Growth %
Volume % | 2 | 1
"""
    growth = read(table, "Comparable currency growth %", "2024", form)
    assert growth == ("FY2024", Decimal("0.05"), "percent")


NON_GAAP = "Non-GAAP\n($ in millions)\n| FY24 | FY23\nNet income | $ 900 | $ 700"


def test_an_adjusted_table_does_not_answer_for_the_reported_figure():
    assert named(NON_GAAP, "Net income", "FY2024") is None


def test_an_adjusted_cell_is_named_as_one():
    assert name_of(named(NON_GAAP, "adjusted net income", "FY2024")) == "Non-GAAP Net income"


def test_a_reconciliation_keeps_its_reported_rows_apart():
    table = """
Non-GAAP Financial Measures
($ in millions)
| 2024 | 2023
Net income | $ 800 | $ 600
Non-GAAP net income | $ 900 | $ 700
"""
    assert read(table, "adjusted net income", "2024")[1] == 900_000_000
    assert read(table, "net income", "2024")[1] == 800_000_000


def test_a_label_outside_the_statements_never_takes_a_catalogue_name():
    table = "Retail Segment\n($ in millions)\n| 2024 | 2023\nRevenue | $ 90 | $ 70"
    assert name_of(named(table, "Revenue", "2024")) == "Revenue (Retail Segment)"


@pytest.mark.parametrize(
    ("caption", "scale"),
    [
        ("(In thousands, except per share data)", Scale(3, 3)),
        ("(in thousands, except share and per share data)", Scale(3, 0)),
        ("$ and shares in millions, except per share amounts", Scale(6, 6)),
        ("(Dollars in millions)", Scale(6, None)),
        ("(In millions, except number of shares, which are in thousands)", Scale(6, 3)),
        ("($000)", Scale(3, None)),
        ("Sales rose by $5 million.", None),
    ],
)
def test_captions(caption, scale):
    assert read_scale(caption) == scale


@pytest.mark.parametrize(
    ("text", "is_annual", "heading", "label"),
    [
        ("For the fiscal year ended February 2, 2025. Fiscal 2024.", True, "Feb 2, 2025", "FY2024"),
        (
            "For the fiscal year ended January 28, 2017. Fiscal 2017.",
            True,
            "Jan 30, 2016",
            "FY2016",
        ),
        (
            "FORM 10-Q for the period ended March 29, 2025, and September 28, 2024",
            False,
            "Six Months Ended March 30, 2024",
            "6M FY2024",
        ),
        ("A note", False, "Three months ended June 30, 2024", "3M to 2024-06-30"),
    ],
)
def test_periods_are_named_by_the_reports_own_calendar(text, is_annual, heading, label):
    calendar = FiscalCalendar.of_report(text, is_annual)
    assert calendar.dated(read_timing(heading)[0]).label == label


@settings(derandomize=True, max_examples=100)
@given(
    st.decimals("-1e9", "1e9", places=2),
    st.sampled_from(["({})", "-{}", "\u2212{}", "$({})", "(${})"]),
    st.sampled_from(["", " (a)", "*"]),
)
def test_any_printed_amount_reads_back(value, negative, mark):
    text = (negative if value < 0 else "{}").format(f"{abs(value):,}") + mark
    assert read_amount(Phrase(text, 0, 1)).value == value


@settings(derandomize=True, max_examples=100)
@given(st.dates(date(1990, 1, 1), date(2040, 1, 1)), st.sampled_from(["%B %d, %Y", "%d %b %Y"]))
def test_any_printed_date_reads_back(day, spelling):
    assert read_timing(f"Year ended {day:{spelling}}")[0].end == day


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([*"$()%-:", "", "2024", "1,2", "7", "Q1", "Total", "x ~"])))
)
def test_no_table_breaks_the_reader(rows):
    text = "(in millions)\n| 2024\n" + "\n".join("|".join(row) for row in rows)
    for cell in (cell for table in tables(text) for cell in table.cells):
        try:
            assert cell.measured().value.is_finite()
        except NoData as doubt:
            assert str(doubt)
        assert name_of(cell)
