"""Fiscal periods, wherever a text names them."""

import re

from finance_crew.finance.periods import Period
from finance_crew.language.words import Mention

_ORDINALS = {
    "first": 1,
    "1st": 1,
    "second": 2,
    "2nd": 2,
    "third": 3,
    "3rd": 3,
    "fourth": 4,
    "4th": 4,
}
_FISCAL = r"(?:fy|fiscal(?:\s+year)?)"
_YEAR = rf"(?:{_FISCAL}\s*)?(?:19[89]|20[0-4])\d|fy\s*['\u2019]?\d\d"
_QUARTER = rf"q[1-4]|[1-4]q|(?:{'|'.join(_ORDINALS)})[\s-]+(?:fiscal\s+)?quarter"
_PERIOD = re.compile(
    rf"""(?<![\w$.,])(?P<ttm>ttm\s+)?(?:
        (?P<quarter>{_QUARTER})(?:[\s,-]+(?:of\s+|in\s+)?|(?=fy|20))(?P<year>{_YEAR})
      | (?P<short_quarter>q[1-4]|[1-4]q)\s*['\u2019]?(?P<short_year>[12]\d)
      | (?P<lone_year>{_YEAR})(?:[\s-]*(?P<late_quarter>{_QUARTER}))?
    )(?![\w%]|[.,]\d|\s*(?:million|billion|thousand))""",
    re.IGNORECASE | re.VERBOSE,
)


def find_periods(text: str) -> list[Mention[Period]]:
    """`FY2024`, `fiscal 2024`, `2024`, `Q3 2024`, `3Q24`, `the third quarter of 2024`."""
    found = []
    for match in _PERIOD.finditer(text):
        year = int(re.sub(r"\D", "", match["year"] or match["short_year"] or match["lone_year"]))
        year += 2000 * (year < 100)
        period = Period(year)
        if quarter := match["quarter"] or match["short_quarter"] or match["late_quarter"]:
            number = _ORDINALS.get(re.split(r"[\s-]", quarter.lower())[0]) or quarter.strip("qQ")
            period = Period(year, int(number), "ttm" if match["ttm"] else "quarter")
        found.append(Mention(match.start(), match.end(), period))
    return found
