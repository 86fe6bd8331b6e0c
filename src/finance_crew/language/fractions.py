"""Numbers that are said in words: "doubled", "twice", "a third"."""

import re
from collections.abc import Iterator
from decimal import Decimal

from finance_crew.language.numbers import Hedge, Quantity
from finance_crew.language.words import Mention

_FACTORS = {
    **dict.fromkeys(("doubled", "double", "twice"), Decimal(2)),
    **dict.fromkeys(("tripled", "triple"), Decimal(3)),
    **{"quadrupled": Decimal(4), "halved": Decimal("0.5")},
}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4}
_SAID = re.compile(
    rf"""\b(?:(?P<bound>more|less)\ than\ |(?:nearly|almost|roughly|about)\ )?
    (?:(?P<factor>{"|".join(_FACTORS)})
      |(?:(?P<count>{"|".join(_COUNTS)})[\ -]|(?<!first[\ -])(?<!second[\ -])(?=half))
       (?P<part>{"|".join(_PARTS)})s?
       (?=\ (?:of|the|that|to|in|from|as|higher|lower)\b|[.,;]|$))
    \b(?!-|\ digit|\ down|\ in\ a\ row|\ of\ (?:the\ )?(?:companies|them|these|growth))""",
    re.VERBOSE,
)
#: "In a quarter of record sales" is a time.
_OF_TIME = re.compile(r"\b(?:for|in|over|after) $")


def find_fractions(text: str) -> Iterator[Mention[Quantity]]:
    """Each is rough: within a tenth of what it says."""
    for match in _SAID.finditer(text):
        below = (match["bound"] == "less") != (match["factor"] == "halved")
        hedge: Hedge = "about" if not match["bound"] else "below" if below else "above"
        if match["factor"]:
            value = _FACTORS[match["factor"]]
            yield Mention(*match.span(), Quantity(value, value / 5, "multiple", hedge=hedge))
        elif not _OF_TIME.search(text[max(0, match.start() - 7) : match.start()]):
            value = Decimal(_COUNTS[match["count"] or "a"]) / _PARTS[match["part"]]
            yield Mention(*match.span(), Quantity(value, value / 5, "percent", hedge=hedge))
