import pytest

from finance_crew.text.sentences import find_sentences, pieces, unstyled


def cut(text):
    return [(piece.role, text[piece.start : piece.end]) for piece in pieces(text)]


@pytest.mark.parametrize(
    "sentence",
    [
        "Apple Inc. (AAPL) earned $6.08 in the U.S. Virgin Islands, vs. Ford.",
        'It said "Sales rose. Costs fell." {P1}',
        "NIKE, Inc. Revenues fell by Mar. 31.",
        "Sales were $5\nmillion on Sept. 28.",
    ],
)
def test_a_sentence_stays_whole(sentence):
    assert cut(f"{sentence} Next.") == [("sentence", sentence), ("sentence", "Next.")]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_markdown_is_cut_by_its_structure(newline):
    text = "# Title\n\n1. One. Two.\n- Three\n\n| A | B |\n|---|---|\n| 1 | 2 |\n\nX: 1\nY: 2"
    assert cut(text.replace("\n", newline)) == [
        ("heading", "Title"),
        ("item", "One."),
        ("item", "Two."),
        ("item", "Three"),
        ("header", "| A | B |"),
        ("row", "| 1 | 2 |"),
        ("sentence", "X: 1"),
        ("sentence", "Y: 2"),
    ]


def test_styling_is_dropped():
    assert unstyled("\x1b[1;32m$5\x1b[0m") == "$5"
    assert unstyled("**Apple**'s [sales](https://a.example/1) were _\\$5_[1]") == (
        "Apple's sales were $5"
    )


def test_an_abbreviation_may_end_a_sentence():
    assert len(find_sentences("It is sold in the U.S. The rest is exported.")) == 2


def test_a_typed_sentence_may_start_in_lower_case_or_end_with_its_line():
    found = find_sentences("i like fcf. ford vs. gm\nand tesla?", typed=True)
    assert [sentence.value for sentence in found] == ["i like fcf.", "ford vs. gm", "and tesla?"]
