"""The tree's rules, on synthetic filings. Each row has this year's amount and last year's."""

from datetime import date
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from finance_crew.market.breakdowns import find_tree
from finance_crew.market.facts import Span
from finance_crew.market.segment_names import name_lines
from finance_crew.sources.inline_xbrl import InlineFact, InlineFiling, Row, Table

YEARS = [Span(date(year, 1, 1), date(year, 12, 31)) for year in (2025, 2024)]
AXES = {
    "product": "ProductOrServiceAxis",
    "segment": "StatementBusinessSegmentsAxis",
    "place": "StatementGeographicalAxis",
    "role": "ConsolidationItemsAxis",
    "customer": "MajorCustomersAxis",
}


def row(label, now, before, tag="Revenues", **members):
    return label, (now, before), tag, {AXES[axis]: f"{m}Member" for axis, m in members.items()}


def product(name, now, before, **members):
    return row(name, now, before, product=name, **members)


def filing_of(*tables):
    facts, printed = [], []
    for number, rows in enumerate(tables):
        printed.append(Table([], None, []))
        for label, amounts, tag, dimensions in rows:
            printed[-1].rows.append(Row(label, [len(facts), len(facts) + 1]))
            for span, amount in zip(YEARS, amounts, strict=True):
                value, place = Decimal(amount), {"table": number, "row": label}
                own = (value, "USD", dimensions, Decimal(1), value < 0, f"n{len(facts)}")
                facts.append(InlineFact(tag, "us-gaap", *span, *own, **place))
    return InlineFiling(1, YEARS[0].end, {}, facts, printed)


def tree_of(by, *tables):
    return find_tree(filing_of(*tables), ["Revenues"], YEARS[0], by)


def outline(by, *tables):
    """Each line's name, with the name of the subtotal above it."""
    tree = tree_of(by, *tables)
    names = name_lines(filing_of(*tables), tree.lines, tree.by)
    return {names[line]: names.get(tree.parent(line)) for line in tree.lines}


AMOUNTS = st.tuples(st.integers(1, 10**6), st.integers(1, 10**6))


@given(st.lists(st.lists(AMOUNTS, min_size=2, max_size=4), min_size=2, max_size=4), st.booleans())
def test_the_parts_never_count_a_subtotal_wherever_it_is_printed(groups, subtotal_first):
    rows = []
    for number, group in enumerate(groups):
        parts = [product(f"Part{number}x{n}", *amounts) for n, amounts in enumerate(group)]
        subtotal = [product(f"Group{number}", *map(sum, zip(*group, strict=True)))]
        rows += subtotal + parts if subtotal_first else parts + subtotal
    now, before = map(sum, zip(*(amounts for group in groups for amounts in group), strict=True))
    tree = tree_of("product", [*rows, row("Total", now, before)])
    assert abs(tree.covered - now) <= 3


def test_a_subtotal_from_another_table_takes_its_parts():
    statement = [product("Goods", 700, 600), product("Care", 310, 250), row("Total", 1010, 850)]
    note = [product("Phones", 450, 420), product("Tablets", 250, 180), product("Care", 310, 250)]
    assert outline("product", statement, note) == {
        "Goods": None,
        "Phones": "Goods",
        "Tablets": "Goods",
        "Care": None,
    }


def test_a_sum_that_holds_in_one_year_only_is_no_subtotal():
    lines = [product("A", 500, 400), product("B", 130, 90), product("C", 200, 330)]
    other = [product("Online", 700, 111)]
    assert "Online" not in outline("product", [*lines, row("Total", 830, 820)], other)


def test_a_part_sold_last_year_does_not_spoil_this_years_sum():
    rows = [product("A", 500, 400), product("B", 130, 90), row("Total", 630, 777)]
    assert tree_of("product", rows).is_complete


def test_parts_that_miss_the_total_are_not_called_complete():
    rows = [product("A", 500, 400), product("B", 130, 90), row("Total", 900, 800)]
    assert not tree_of("product", rows).is_complete


def test_eliminations_are_a_part_that_reconciles():
    rows = [
        row("Mills", 800, 700, segment="Mills", role="OperatingSegments"),
        row("Shops", 450, 400, segment="Shops", role="OperatingSegments"),
        row("Sales between segments", -150, -120, role="IntersegmentElimination"),
        row("Total", 1100, 980),
    ]
    assert [part.reconciles for part in tree_of("segment", rows).parts] == [False, False, True]


def test_a_segment_tagged_both_ways_includes_its_sales_to_other_segments():
    rows = [
        row("Mills", 800, 700, segment="Mills", role="OperatingSegments"),
        row("Shops", 450, 400, segment="Shops", role="OperatingSegments"),
        row("Eliminations", -150, -120, role="IntersegmentElimination"),
        row("Mills", 650, 580, segment="Mills"),
        row("Shops", 450, 400, segment="Shops"),
        row("Total", 1100, 980),
    ]
    assert [part.amount(YEARS[0]) for part in tree_of("segment", rows).parts] == [800, 450, -150]


def test_a_row_with_another_tag_is_taken_if_it_closes_the_sum_in_both_years():
    rows = [product("A", 500, 400), product("B", 130, 90), row("Hedges", 11, -7, tag="Hedging")]
    assert "Hedges" in outline("product", [*rows, row("Total", 641, 483)])


def test_one_customers_sales_are_not_a_segments():
    rows = [row("Big buyer", 90, 80, segment="Mills", customer="A"), row("Total", 641, 483)]
    assert tree_of("segment", rows) is None


def test_a_product_sold_by_two_segments_is_named_with_each():
    stores = [
        product("Food", 500, 450, segment="Stores"),
        product("Toys", 90, 70, segment="Stores"),
    ]
    clubs = [product("Food", 210, 190, segment="Clubs"), product("Fuel", 45, 65, segment="Clubs")]
    names = outline("product", stores, clubs, [row("Total", 845, 775)])
    assert list(names) == ["Food (Stores)", "Toys", "Food (Clubs)", "Fuel"]


def test_one_product_in_several_regions_is_no_product_mix():
    rows = [product("Films", 500, 400, place="US"), product("Films", 130, 90, place="Europe")]
    assert tree_of("product", [*rows, row("Total", 630, 490)]) is None


def test_a_segment_given_only_by_region_is_the_sum_of_its_regions():
    cells = [("Wells", "US", 500, 410), ("Wells", "NonUs", 130, 95)]
    cells += [("Pumps", "US", 220, 260), ("Pumps", "NonUs", 47, 31)]
    rows = [row("Sales", now, before, segment=s, place=p) for s, p, now, before in cells]
    tree = tree_of("segment", [*rows, row("Total", 897, 796)])
    assert [line.amount(YEARS[0]) for line in tree.subtotals] == [630, 267]
