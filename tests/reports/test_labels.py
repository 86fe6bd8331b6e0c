import pytest

from finance_crew.evidence import Ledger
from finance_crew.market.company_index import Company
from finance_crew.reports.labels import short_title
from tests.reports.samples import figure


@pytest.mark.parametrize(
    ("year", "title"), [(2025, "Acme and Bolt: revenue, FY2025"), (2026, "Acme and Bolt: revenue")]
)
def test_a_title_names_a_period_only_if_every_company_is_shown_for_it(year, title):
    ledger = Ledger()
    for each in (figure(9), figure(5, company="BOLT", year=year)):
        ledger.add_company(Company(each.company, f"{each.company.title()} Inc."))
        ledger.add_figure(each)
    assert short_title("Which is larger?", "Acme's revenue was {E1}.", ledger) == title
