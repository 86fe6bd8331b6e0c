"""The notes under a report in sections."""

import pytest

from finance_crew.reports.footnotes import LEGEND
from finance_crew.reports.labels import with_year_ranges
from finance_crew.reports.sections import _merged


def test_like_caveats_share_a_line():
    caveats = [
        LEGEND,
        "A 2025Q4: revenue is FY2025 - 9M FY2025.",
        "A 2025Q4: net income is FY2025 - 9M FY2025.",
        "A FY2025: leaves out leases.",
        "B FY2024: leaves out leases.",
    ]
    assert _merged(caveats) == [
        LEGEND,
        "A 2025Q4: revenue and net income are each FY2025 - 9M FY2025.",
        "A FY2025; B FY2024: leaves out leases.",
    ]


@pytest.mark.parametrize(
    ("years", "written"),
    [
        ("(FY2021, FY2022, FY2023)", "(FY2021 to FY2023)"),
        ("(FY2021, FY2023, FY2024)", "(FY2021, FY2023, FY2024)"),
        ("(FY2021, FY2022)", "(FY2021, FY2022)"),
    ],
)
def test_only_years_in_a_row_are_a_range(years, written):
    assert with_year_ranges(years) == written
