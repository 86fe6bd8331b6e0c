import gzip
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.sources.inline_xbrl import parse_filing, read_filing
from tests.support.filings import Amount, Filing


@pytest.fixture(scope="module")
def body(shared):
    return gzip.decompress((shared / "sec/filings/aapl-20250927.htm.gz").read_bytes())


@pytest.fixture(scope="module")
def apple(body):
    return read_filing(body)


@pytest.fixture(scope="module")
def iphone(apple):
    return next(fact for fact in apple.facts if "IPhoneMember" in fact.dimensions.values())


@given(st.integers(-(10**9), 10**9), st.booleans())
def test_a_number_has_the_pages_sign_and_its_tags(printed, is_flipped):
    rows = [("Line", "Tag", Amount(printed, is_flipped=is_flipped))]
    [fact] = read_filing(Filing(2024).table("Title", [2024], rows).html()).facts
    assert fact.printed == printed * 10**6
    assert fact.value == (-printed if is_flipped else printed) * 10**6


def test_a_decimal_comma_is_read():
    html = Filing(2024).table("Title", [2024], [("Line", "Tag", 7)]).html()
    html = html.replace(b'id="f1">7', b'format="ixt:num-comma-decimal">1.234,5')
    assert read_filing(html).facts[0].value == 1_234_500_000


def test_a_fact_has_its_rows_label_and_its_columns_heading(iphone):
    assert (iphone.row, iphone.column, iphone.value) == ("iPhone", "2025", 209_586_000_000)


def test_a_facts_anchor_finds_its_cell(body, iphone):
    [element] = parse_filing(body).findall(f".//*[@id='{iphone.anchor}']")
    assert element.text == "209,586"


def test_a_table_knows_the_note_that_it_stands_in(apple, iphone):
    assert apple.tables[iphone.table].note.endswith("TextBlock")


def test_the_companys_own_tags_are_read(apple):
    assert "aapl" in {fact.taxonomy for fact in apple.facts}


def test_the_day_of_signing_is_read(apple):
    assert apple.signed == date(2025, 10, 31)
