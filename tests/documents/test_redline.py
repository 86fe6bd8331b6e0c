import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.documents.outline import Line, Topic
from finance_crew.documents.redline import compare, revise

FUEL = "Fuel is our largest cost, and its price is set by markets that we cannot foresee."
HEDGES = "Our hedges cover only a part of what we burn."
STRIKE = "Most of our pilots belong to a union, whose contract is open for negotiation."


def topic(heading, *paragraphs):
    return Topic(heading, None, list(map(Line, paragraphs)))


def changed(revision):
    return [(piece.edit, piece.text) for piece in revision.pieces if piece.edit != "kept"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("As of January 26, 2025, we had debt.", "As of January 25, 2026, we had debt."),
        ("At January 31, 2025 we had debt.", "At January 31, 2026 we had debt."),
        ("Sales fell in fiscal 2024 and 2025.", "Sales fell in fiscal 2025 and 2026."),
        ("The Company's e-mail, and fax.", "The company\u2019s email and fax"),
    ],
)
def test_a_rolled_date_or_spelling_is_no_change(before, after):
    assert revise(before, after, 1).pieces == ((after, "kept"),)


@pytest.mark.parametrize(
    ("old", "new"),
    [("2029.", "2033."), ("$2024", "$2025"), ("2.5%", "25%"), ("2,024", "2,025"), ("3,", "28,")],
)
def test_another_number_or_a_deadline_that_slipped_is_a_change(old, new):
    revision = revise(f"It is due March {old} or so", f"It is due March {new} or so", 1)
    assert changed(revision) == [("deleted", old), ("inserted", new)]


def test_topics_are_paired_by_their_words_and_ranked_by_size():
    old = [topic("Fuel may cost more.", FUEL, HEDGES), topic("Pilots may strike.", STRIKE)]
    new = [topic("We use AI.", "It errs."), topic("Fuel costs more.", FUEL, HEDGES)]
    assert [
        (c.kind, c.heading.after or c.heading.before, c.size) for c in compare(old, new, 1)
    ] == [
        ("removed", "Pilots may strike.", 17),
        ("added", "We use AI.", 5),
        ("reworded", "Fuel costs more.", 3),
    ]


def test_a_sentence_that_moved_to_a_new_topic_is_neither_deleted_nor_inserted():
    old = [topic("Costs may rise.", FUEL, HEDGES, STRIKE)]
    new = [topic("Costs may rise.", HEDGES, FUEL), topic("Pilots may strike.", STRIKE)]
    [change] = compare(old, new, 1)
    assert (change.kind, change.size, change.moved) == ("added", 3, 14)


WORDS = st.lists(st.sampled_from("we may not lose all our money soon".split()), max_size=14)


@given(WORDS, WORDS)
def test_a_redline_gives_back_both_sentences(before, after):
    pieces = revise(" ".join(before), " ".join(after)).pieces
    for words, left_out in ((before, "inserted"), (after, "deleted")):
        assert [w for p in pieces if p.edit != left_out for w in p.text.split()] == words
