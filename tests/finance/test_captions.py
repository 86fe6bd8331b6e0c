import pytest

from finance_crew.errors import UsageError
from finance_crew.finance.captions import Caption, split_caption


@pytest.mark.parametrize(
    ("text", "formula", "caption"),
    [
        ("capex / revenue", "capex / revenue", Caption()),
        ("R&D share: rd / revenue as %", "rd / revenue", Caption("R&D share", "percent")),
        ("a / b * 365 AS days", "a / b * 365", Caption(None, "days")),
        ("3-year mean, 2024: mean(a, 3)", "mean(a, 3)", Caption("3-year mean, 2024")),
    ],
)
def test_a_label_and_a_unit_are_split_from_the_formula(text, formula, caption):
    assert split_caption(text) == (formula, caption)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a / b as percnt", 'Did you mean "percent"'),
        ("Up 45%: a / b", "no amount"),
        ("Sales of 391 billion: a", "no amount"),
        ("a / b * 100 as percent", "Leave out"),
    ],
)
def test_a_caption_that_would_mislead_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        split_caption(text)
