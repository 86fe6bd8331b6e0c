"""How months, quarters and years are written, in a table's heading and in a sentence alike."""

import re

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), start=1)}
_ORDINALS = "first second third fourth 1st 2nd 3rd 4th".split()

#: Patterns in lower case, without groups.
MONTH = "|".join([*_MONTHS.split(), "sept", *_MONTH_NUMBERS])
ORDINAL = "|".join(_ORDINALS)
YEAR = r"(?:19|20)\d\d"


def month_number(word: str) -> int:
    """The number, from 1 to 12, of a match of `MONTH` or of a month in digits."""
    return int(word) if word.isdigit() else _MONTH_NUMBERS[word[:3].casefold()]


def quarter_number(words: str) -> int:
    """The number, from 1 to 4, in `Q3`, `3Q`, or words that start with an `ORDINAL`."""
    first = re.split(r"[\s-]", words.casefold())[0]
    return _ORDINALS.index(first) % 4 + 1 if first in _ORDINALS else int(first.strip("q"))


def year_number(digits: str) -> int:
    """2024, for `2024` or `24`."""
    return int(digits) + 2000 * (len(digits) == 2)
