"""Numbers as people write them, with the precision that they were written at.

Patterns are strings, compiled on first use, so that importing this module is quick.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from finance_crew.finance.formula import CURRENCY_SIGNS, SCALES
from finance_crew.text.words import Mention

Kind = Literal["plain", "money", "percent", "points", "multiple", "days"]
Hedge = Literal["about", "above", "below"]

#: "About" allows rounding to the last digit that is not zero, within these shares of the number.
ABOUT = (Decimal("0.01"), Decimal("0.05"))

_SIGNS = {
    **{"US$": "USD", "NT$": "TWD", "HK$": "HKD", "C$": "CAD", "CA$": "CAD", "A$": "AUD"},
    **{"R$": "BRL", "S$": "SGD", "$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"},
    **{"₩": "KRW", "RMB": "CNY"},
}
_CODES = "USD EUR GBP JPY CNY TWD HKD CAD AUD CHF DKK SEK NOK INR KRW BRL MXN SGD ILS ZAR".split()
_CURRENCY_NAMES = {
    **{"taiwan dollar": "TWD", "canadian dollar": "CAD", "australian dollar": "AUD"},
    **{"hong kong dollar": "HKD", "dollar": "USD", "euro": "EUR", "pound": "GBP", "yen": "JPY"},
    **{"yuan": "CNY", "renminbi": "CNY", "franc": "CHF", "kroner": "DKK", "rupee": "INR"},
}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SPELLED = {w: n for n, w in enumerate(_SMALL)} | {w: 20 + 10 * n for n, w in enumerate(_TENS)}
_IDIOMS = {"couple": 2, "half a dozen": 6, "dozen": 12}

_HEDGES: dict[Hedge, str] = {
    "about": r"about|around|roughly|approximately|approx\.?|nearly|almost|close\ to|some|circa"
    r"|just\ (?:over|under|above|below|shy\ of)|~|≈",
    "above": r"(?:more|greater|higher)\ than|over|above|at\ least|in\ excess\ of|north\ of|past"
    r"|exceed(?:ed|s|ing)?|topp(?:ed|ing)|tops|surpass(?:ed|es|ing)?|>=?|≥",
    "below": r"(?:less|lower|fewer)\ than|under|below|at\ most|(?<=of\ )up\ to|<=?|≤",
}
_HEDGE = "|".join(f"(?P<{name}>{words})" for name, words in _HEDGES.items())
_PREFIX = "|".join(map(re.escape, [*_SIGNS, *_CODES]))
_NAME = "|".join(name.replace(" ", r"\ ") for name in _CURRENCY_NAMES)
SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_WORD = "|".join(_SPELLED)
_IN_WORDS = rf"(?:{_WORD}|a(?=\ hundred))(?:[\ -](?:{_WORD}|hundred)){{0,3}}"
#: A pattern for how many there are of something. `read_count` gives its value.
COUNT = rf"(?:\d{{1,3}}|{_IN_WORDS}|couple(?:\ of)?|(?:half\ a\ )?dozen)"
_MINUS = r"[-\u2212\u2013]"
_NUMBER = rf"""(?ix)(?:(?<!\w)(?:{_HEDGE})\ ?)?
    (?:(?<![\w%)])(?P<sign>{_MINUS}|\+|(?:minus|negative)\ ))?
    (?P<open>\((?=[^()]{{1,30}}\)))?
    (?:(?<![a-z])(?P<prefix>(?-i:{_PREFIX}))\ ?(?P<late_sign>{_MINUS}|\()?|(?<![\w.]))
    (?:(?P<digits>\d{{1,3}}(?:[,\u202f\u2009]\d{{3}}){{1,6}}(?!\d)(?:\.\d{{1,20}})?
                 |(?<!,)\d{{1,3}},\d\d?(?=\ ?(?:%|per\ ?cent|[mb]illion|bn\b))
                 |\d+(?:\.\d{{1,20}})?|\.\d{{1,20}})
      |(?P<spelled>{_IN_WORDS}|a(?=\ \w+illion))
        (?=\ (?:[mb]illion|trillion|per\ ?cent|basis|cents|dollars)))
    (?P<close>\))?
    (?:(?:-|[^\S\n\t]{{0,3}})(?P<scale>{SCALE})\b(?![&'\u2019]))?
    (?:[\ -]?(?:(?P<points>percentage[\ -]points?|points?|pp|ppts?|pts?)\b
              |(?P<bps>basis[\ -]points?|bps?)\b
              |(?P<percent>%|per\ ?cent\b|pct\b)
              |(?P<multiple>x\b|\u00d7|times\b|fold\b)
              |(?P<days>days\b)
              |(?P<cents>cents?\b|¢)
              |(?:(?:us|u\.s\.|new|japanese|british|swiss|danish|chinese)\ )?(?P<name>{_NAME})s?\b
              |(?P<code>(?-i:{"|".join(_CODES)})\b(?!\ ?\d)|[€£](?!\d))))?
    (?P<late_close>\))?"""
_KINDS: dict[str, tuple[Kind, int]] = {
    "points": ("points", -2),
    "bps": ("points", -4),
    "percent": ("percent", -2),
    "multiple": ("multiple", 0),
    "days": ("days", 0),
    "cents": ("money", -2),
}
_RATES = ("percent", "points")
#: A bare number that counts these, or that follows a name as in "iPhone 16", measures nothing.
_COUNTED = (
    r"(?i)[- ](?:(?:fiscal|calendar|consecutive|straight|full|other|largest|of the \d+) )?"
    r"(?:years?|quarters?|months?|weeks?|days?|compan(?:y|ies)|peers?|competitors?|airlines?|"
    r"stocks?|match(?:es)?|periods?|sources?|segments?)\b|\w|-[A-Z]|[:/]\d"
)
_NAMING = r"(?:\w[ -]\w*[A-Z][\w&]*[ -]|\b[a-z]+[A-Z]\w* |[A-Za-z]-|#|\d[:/]|\btop )$"
#: Accountants' brackets mean a minus only where they cannot be an aside.
_BEFORE_A_VALUE = r"(?:^|:|\b(?:was|were|is|of|to|from))\s*$"

_FACTORS = {
    **dict.fromkeys(("doubled", "double", "twice"), Decimal(2)),
    **dict.fromkeys(("tripled", "triple"), Decimal(3)),
    **{"quadrupled": Decimal(4), "halved": Decimal("0.5")},
}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_FRACTION = rf"""(?x)\b(?:(?P<bound>more|less)\ than\ |(?:nearly|almost|roughly|about)\ )?
    (?:(?P<factor>{"|".join(_FACTORS)})
      |(?:(?P<count>a|one|two|three|four)[\ -]|(?<!first[\ -])(?<!second[\ -])(?=half))
       (?P<part>{"|".join(_PARTS)})s?
       (?=\ (?:of|the|that|to|in|from|as|higher|lower)\b|[.,;]|$))
    \b(?!-|\ digit|\ down|\ in\ a\ row|\ of\ (?:the\ )?(?:companies|them|these|growth))"""
#: "In a quarter of record sales" is a time.
_OF_TIME = r"\b(?:for|in|over|after) $"


@dataclass(frozen=True, slots=True)
class Quantity:
    """A written number in whole units. `step` is what its last digit is worth."""

    value: Decimal
    step: Decimal
    kind: Kind = "plain"
    currency: str | None = None
    scale: int = 1
    signed: bool = False
    hedge: Hedge | None = None
    #: The other end of a range.
    upto: Decimal | None = None

    def admits(self, actual: Decimal) -> bool:
        """Whether someone who knew the actual value could have written this."""
        if self.hedge == "above":
            return actual >= self.value
        if self.hedge == "below":
            return actual <= self.value
        slack = self.step / 2
        if self.hedge == "about":
            rounding = Decimal(10) ** int(self.value.normalize().as_tuple().exponent) / 2
            least, most = (abs(self.value) * share for share in ABOUT)
            slack = max(slack, least, min(rounding, most))
        low, high = sorted((self.value, self.value if self.upto is None else self.upto))
        return low - slack <= actual <= high + slack

    def times(self, scale: int | Decimal) -> "Quantity":
        upto = self.upto and self.upto * scale
        return replace(self, value=self.value * scale, step=self.step * scale, upto=upto)


def find_numbers(text: str) -> list[Mention[Quantity]]:
    """Amounts, rates and ranges. Blank out years and dates first: they would be read too."""
    found: list[Mention[Quantity]] = []
    for match in re.finditer(_NUMBER, text):
        number = _read_number(match)
        if found and (pair := _join_range(text, found[-1], number)):
            found[-1:] = pair
        else:
            found.append(number)
    return [number for number in found if _is_measurement(text, number)]


def find_fractions(text: str) -> Iterator[Mention[Quantity]]:
    """Ratios in words, such as "doubled" or "a third". Each is good to within a tenth."""
    for match in re.finditer(_FRACTION, text):
        below = (match["bound"] == "less") != (match["factor"] == "halved")
        hedge: Hedge = "about" if not match["bound"] else "below" if below else "above"
        if match["factor"]:
            value = _FACTORS[match["factor"]]
            yield Mention(*match.span(), Quantity(value, value / 5, "multiple", hedge=hedge))
        elif not re.search(_OF_TIME, text[max(0, match.start() - 7) : match.start()]):
            value = Decimal(read_count(match["count"] or "one")) / _PARTS[match["part"]]
            yield Mention(*match.span(), Quantity(value, value / 5, "percent", hedge=hedge))


def find_literals(text: str) -> Iterator[Mention[str]]:
    """Each number as a formula writes it: `five billion euros` is `€5 billion`.

    An amount in a currency that formulas have no sign for is left out.
    """
    signs = {code: sign for sign, code in CURRENCY_SIGNS.items()}
    for match in re.finditer(_NUMBER, text):
        quantity = _read_number(match).value
        is_cut_short = re.match(r"\w|[.,]\d", text[match.end() : match.end() + 2])
        if is_cut_short or quantity.currency not in (None, *signs):
            continue
        if quantity.kind in _RATES:
            size = f"{abs(quantity.value).scaleb(2):f}%"
        elif match["cents"]:
            size = f"{abs(quantity.value):f}"
        elif scale := match["scale"]:
            is_attached = text[match.start("scale") - 1].isdigit()
            size = f"{_digits(match)}{'' if is_attached else ' '}{scale.lower()}"
        else:
            size = _digits(match) + ("x" if match["multiple"] in ("x", "X") else "")
        # A screen's amounts are in dollars unless they say otherwise.
        needs_sign = match["prefix"] or quantity.currency != "USD"
        sign = signs.get(quantity.currency or "", "") if needs_sign else ""
        start = min(match.start(g) for g in ("sign", "prefix", "digits", "spelled") if match[g])
        end = match.end() - (match[0].endswith(")") and quantity.value >= 0)
        yield Mention(start, end, f"{'-' * (quantity.value < 0)}{sign}{size}")


def read_count(words: str) -> int:
    """The value of a match of `COUNT`: `15`, `twenty-five`, `a couple of`."""
    if words.isdigit():
        return int(words)
    words = words.lower()
    if idiom := _IDIOMS.get(words.removesuffix(" of")):
        return idiom
    total = 0
    for word in re.split("[ -]", words):
        total = total * 100 if word == "hundred" else total + _SPELLED.get(word, 1)
    return total


def stated_units(text: str) -> tuple[int, str | None]:
    """The scale and currency that a table's heading gives its cells: `($M)`, `in millions`."""
    word = r"\b(thousand|[mb]illion|trillion)s?\b"
    scale = re.search(rf"(?i){word}|(?:\(|(?:{_PREFIX}) ?)({SCALE})\b", text)
    currency = re.search(rf"(?<![A-Za-z])({_PREFIX})|(?i:\b({_NAME})s?\b)", text)
    return (
        SCALES[(scale[1] or scale[2]).lower()] if scale else 1,
        _currency(currency[1] or currency[2]) if currency else None,
    )


def _read_number(match: re.Match[str]) -> Mention[Quantity]:
    digits = _digits(match)
    kind, power = next((_KINDS[name] for name in _KINDS if match[name]), ("plain", 0))
    currency = _currency(match["code"] or match["name"] or match["prefix"])
    scale = SCALES[match["scale"].lower()] if match["scale"] else 1
    unit = Decimal(scale).scaleb(power)
    closed = match["close"] or match["late_close"]
    before = match.string[max(0, match.start() - 8) : match.start()]
    units_outside = match["close"] and match.end("close") < match.end() - bool(match["late_close"])
    bracketed = match["open"] and closed and (units_outside or re.search(_BEFORE_A_VALUE, before))
    negative = bracketed or match["late_sign"] or match["sign"] not in (None, "+")
    quantity = Quantity(
        Decimal(digits) * unit * (-1 if negative else 1),
        unit.scaleb(-len(digits.partition(".")[2])),
        "money" if currency and kind == "plain" else kind,
        currency,
        scale,
        bool(negative or match["sign"]),
        next((name for name in _HEDGES if match[name]), None),
    )
    if match["bps"] and digits.endswith("0") and "." not in digits:
        # Basis points are given in tens where margins are given to a decimal.
        quantity = replace(quantity, step=unit * 10)
    start, end = match.span()
    if not bracketed and match["late_sign"] != "(":
        start += match[0].startswith("(")
        end -= match[0].endswith(")")
    return Mention(start, end, quantity)


def _currency(written: str | None) -> str | None:
    return written and (_SIGNS.get(written) or _CURRENCY_NAMES.get(written.lower(), written))


def _digits(match: re.Match[str]) -> str:
    digits = re.sub(r",(?=\d\d?$)", ".", match["digits"] or "")  # A decimal comma: "46,2%".
    return re.sub(r"[^\d.]", "", digits) or str(read_count(match["spelled"]))


def _join_range(
    text: str, first: Mention[Quantity], second: Mention[Quantity]
) -> list[Mention[Quantity]] | None:
    """Join `10-12%` into a range, or share the scale in `from $383 to $391 billion`."""
    link = text[first.end : second.start].strip()
    lead = text[max(0, first.start - 12) : first.start].lower()
    low, high = first.value, second.value
    between = link == "and" and lead.endswith("between ")
    if low.upto is not None or not (between or link in ("-", "\u2013", "to", "and")):
        return None
    bare = low.scale == 1 and low.kind in ("plain", high.kind)
    bare &= high.scale > 1 or (low.kind == "plain" and high.kind not in ("plain", "money"))
    bare &= link != "and" or between or high.kind != "money"
    if bare:
        basis = re.search("(?i)basis|bp", text[second.start : second.end])
        unit = Decimal("0.0001" if basis else "0.01") if high.kind in _RATES else high.scale
        low = replace(low.times(unit), kind=high.kind, scale=high.scale)
    if low.kind != high.kind and high.kind != "plain":
        return None
    moving = link == "to" and (lead.endswith("from ") or not (bare or lead.endswith("range of ")))
    if moving or (link == "and" and not between):
        return [replace(first, value=low), second]
    whole = replace(low, upto=high.value, currency=low.currency or high.currency)
    kind = "money" if whole.currency else whole.kind
    return [Mention(first.start, second.end, replace(whole, kind=kind))]


def _is_measurement(text: str, number: Mention[Quantity]) -> bool:
    written, quantity = text[number.start : number.end], number.value
    footnote = re.fullmatch(r"\(\d\)", written) and text[number.end :].strip()
    if footnote or written == "3M" or re.fullmatch(r"\d+-K", written):
        return False
    if quantity.kind != "plain" or quantity.scale > 1 or re.search(r"[.,]\d", written):
        return True
    before = text[max(0, number.start - 24) : number.start]
    return not (re.compile(_COUNTED).match(text, number.end) or re.search(_NAMING, before))
