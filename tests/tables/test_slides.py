from hypothesis import given
from hypothesis import strategies as st

from finance_crew.tables.layout import paragraph
from finance_crew.tables.slides import with_slide_tables

HEADINGS = "In millions of USD Q1-2025 Q2-2025 Q3-2025"


def read(text):
    lines = with_slide_tables([paragraph(1, text)])
    return [[phrase.text for phrase in line.phrases] for line in lines]


def test_a_slides_words_are_put_back_into_rows():
    assert read(f"{HEADINGS} REVENUES Cars (1) 10 (2) $ 1,030 Total 11 12 13")[2:] == [
        ["REVENUES"],
        ["Cars", "10", "(2)", "$1,030"],
        ["Total", "11", "12", "13"],
    ]


def test_a_row_whose_cells_cannot_be_placed_is_left_out():
    rows = read(f"{HEADINGS} Short 1 2 Marked (1) 2 3 Long 1 2 3 4 Cars 1 2 3 Vans 4 5 6")
    assert [row[0] for row in rows[2:]] == ["Cars", "Vans"]


def test_a_table_with_a_column_of_changes_stays_a_paragraph():
    text = f"{HEADINGS} YoY Cars 1 2 3 50% Vans 4 5 6 Total 5 7 9"
    assert read(text) == [[text]]


@given(st.lists(st.lists(st.integers(-9999, 9999), min_size=3, max_size=3), min_size=2))
def test_every_amount_keeps_its_column(amounts):
    rows = [["Cars", *map(str, row)] for row in amounts]
    assert read(" ".join([HEADINGS, *map(" ".join, rows)]))[2:] == rows
