import pytest

from finance_crew.text.company_names import KnownNames, unique_aliases

NAMES = {
    "DAL": "Delta Air Lines",
    "DIS": "Walt Disney",
    "TGT": "Target",
    "UAL": "United Airlines",
    "UPS": "United Parcel Service",
    "JNJ": "Johnson & Johnson",
    "BRK-B": "Berkshire Hathaway",
}


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Delta and Disney's", {"DAL", "DIS"}),
        ("J&J, BRK.B and $tgt", {"JNJ", "BRK-B", "TGT"}),
        ("target's margin at united airlines", {"TGT", "UAL"}),
        ("the margin target is low", set()),
        ("At disney and target", {"DIS", "TGT"}),
        ("United could be either", set()),
    ],
)
def test_known_companies_are_found_by_any_name_that_only_one_has(text, ids):
    known = KnownNames(unique_aliases(NAMES), ((id, id) for id in NAMES))
    assert {mention.value for mention in known.find(text)} == ids
