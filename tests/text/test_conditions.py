import pytest

from finance_crew.finance.formula import SCALES, parse
from finance_crew.text.conditions import as_formula, read_conditions


def bound(words):
    return parse(as_formula(f"revenue over {words}")).arguments[1]


@pytest.mark.parametrize("scale", SCALES)
def test_a_screen_reads_every_spelling_of_a_scale(scale):
    spellings = [f"$5 {scale}", f"${5}{scale.upper()}", f"USD 5-{scale}", f"5  {scale} dollars"]
    assert {bound(words).value for words in spellings} == {5 * SCALES[scale]}


@pytest.mark.parametrize(
    ("words", "formula"),
    [
        ("revenue over five billion euros", "revenue > €5 billion"),
        ("revenue over a billion dollars", "revenue > 1 billion"),
        ("net margin above 250 bps", "net_margin > 2.50%"),
        ("net margin above twenty percent", "net_margin > 20%"),
        ("revenue between 1 and 5 bln", "revenue >= 1 bln and revenue <= 5 bln"),
        ("revenue between 1,000 and 2,000 mn", "revenue >= 1000 mn and revenue <= 2000 mn"),
        ("revenue between $1,000,000 and $5B", "revenue >= $1000000 and revenue <= $5b"),
    ],
)
def test_a_condition_takes_any_amount_that_prose_can_state(words, formula):
    assert as_formula(words) == formula


@pytest.mark.parametrize("amount", ["$5 crore", "$5 bilion", "$5 hundred million", "¥5 billion"])
def test_an_amount_that_is_not_wholly_read_makes_no_condition(amount):
    assert read_conditions(f"revenue over {amount}") == []
