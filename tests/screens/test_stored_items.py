"""The market table's formulas against `metrics`, on real filings."""

import random

import pytest

from finance_crew.finance.catalogue import METRICS, read_metric
from finance_crew.finance.figures import Figure
from finance_crew.market.market import BulkMarket
from finance_crew.market.stored_items import LINE_ITEMS
from finance_crew.market.table import Cell, Column, MarketTable
from finance_crew.settings import Settings

SHAPES = ["{} / {}", "{} - {}", "({} + optional({})) / revenue", "first({}, {})", "max({}, {})"]
OVER_YEARS = ["growth({}) + 0 * change({}) / revenue", "{} / avg({})", "cagr({}, 3) > growth({})"]


@pytest.fixture
def table(sec_home):
    return MarketTable(Settings.load(offline=True))


def formulas(chance, shapes, names, count):
    return {
        read_metric(chance.choice(shapes).format(*chance.sample(names, 2))) for _ in range(count)
    }


def assert_as_metrics_gives(table, rows):
    for row in rows:
        financials = BulkMarket(table.settings).financials(row.company)
        expected = {column: column.result(financials) for column in row.cells}
        assert row.cells == {column: Cell.of(result) for column, result in expected.items()}
        assert table.figures(row) == {c: r for c, r in expected.items() if isinstance(r, Figure)}
    assert sum(cell.value is not None for row in rows for cell in row.cells.values()) > 200


def test_a_new_formula_opens_no_filing_and_gives_what_metrics_does(table, monkeypatch):
    chance = random.Random(16)
    companies = chance.sample(table.company_index.with_facts(), 25)
    columns = [*map(Column, sorted(formulas(chance, SHAPES, LINE_ITEMS, 80)))]
    table.rows(companies, [Column("revenue")])
    with monkeypatch.context() as patch:
        patch.delattr(MarketTable, "compute")
        rows = table.rows(companies, columns)
        assert table.rows(companies, columns) == rows
    assert_as_metrics_gives(table, rows)


@pytest.mark.parametrize("kind", ["year", "ttm"])
def test_any_metric_for_any_period_is_what_metrics_gives(table, kind):
    chance = random.Random(kind)
    companies = chance.sample(table.company_index.with_facts(), 10)
    terms = sorted({*METRICS, *formulas(chance, SHAPES + OVER_YEARS, [*METRICS], 40)})
    for _ in range(2):  # The second round finds some of its line items stored.
        columns = [Column(term, kind, chance.randrange(3)) for term in terms]
        assert_as_metrics_gives(table, table.rows(companies, columns))
