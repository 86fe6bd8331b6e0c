from datetime import date
from decimal import Decimal

import pytest

from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Figure, Source
from finance_crew.tables.cells import Setting, read_tables
from finance_crew.tables.layout import html_lines
from finance_crew.tables.proven_lines import matched_line
from tests.tables.printed import CALENDAR, as_html

FILED = {"2024Q3": 1_250, "2023Q4": 980}


def filed(label):
    if label not in FILED:
        return None
    value = Decimal(FILED[label] * 10**6)
    return Figure("X", "capex", label, date.min, value, "USD", Source("SEC", ""))


@pytest.mark.parametrize(
    ("rows", "millions"),
    [
        ("Spent on plant | (1,400) | (1,250) | (980)", 1_400),
        ("Capital expenditures | 1,400 | | 980", 1_400),
        ("Something else | 1,400 | | 980", None),
        ("Capital expenditures | 1,400 | 1,300 | 980", None),
        ("Plant | 1,400 | 1,250 | 980\nPlant and software | 1,450 | 1,250 | 980", None),
    ],
)
def test_a_row_is_a_line_only_if_its_filed_periods_rule_out_chance(rows, millions):
    table = as_html(f"Summary\n| Q4 2024 | Q3 2024 | Q4 2023\nOther | 5 | 6 | 7\n{rows}")
    tables = read_tables(html_lines(table), Setting(CALENDAR, is_yearly=False))
    line = matched_line(tables, METRICS["capex"], "2024Q4", filed)
    assert (line and line.figure("X", Source("SEC", "")).value / 10**6) == millions
