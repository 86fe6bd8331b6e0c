"""Whose report a document is, and for which period, read from its first pages and its name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from finance_crew.language.periods import find_periods
from finance_crew.language.words import is_ordinary
from finance_crew.market.names import TRADE_NAMES, name_key, name_words

RELEASE = "release"
_FORM = re.compile(r"^form (10-K|10-Q|8-K|20-F|40-F|6-K)(/A)?$", re.IGNORECASE | re.MULTILINE)
_REGISTRANT = (
    re.compile(r"^(.{2,120}?)[\s_-]*\(exact name of", re.IGNORECASE | re.MULTILINE),
    re.compile(r"commission file (?:number|no)[^\n]*\n([^\n]{2,60})\n", re.IGNORECASE),
)
_LISTED = re.compile(
    r"((?:[A-Z0-9&][\w&.,']* ){1,5}(?:plc )?)\((?i:NYSE|NASDAQ)[\w ]{0,20}: ?([A-Z.]{1,6})\b"
)
_SYMBOL = re.compile(r"\b([A-Z]{2,5}) (?:The )?(?i:New York Stock|Nasdaq)")
_ANNOUNCES = re.compile(r"(?i)(announce|report)[sd]\b")
_REPORT_NAME = re.compile(r"(?i)\b(10 ?[kq]|20 ?f|8 ?k|annual report|earnings)\b")
_NOT_NAMES = re.compile(
    r"(?i)\b(\d+ ?[kqf]|\w*\d\d\w*|q\d|fy|form|earnings|dated|release|annual|report|final)\b"
)


@dataclass(frozen=True, slots=True)
class Cover:
    """All is empty for a document that is not a company's report."""

    form: str | None = None
    #: What the company may be called, in lower case and without spaces.
    names: tuple[str, ...] = ()
    tickers: tuple[str, ...] = ()
    year: int | None = None
    quarter: int | None = None

    @property
    def is_filing(self) -> bool:
        return self.form not in (None, RELEASE)


def read_cover(name: str, pages: Sequence[str]) -> Cover:
    front = "\n".join(pages[:2])[:8000]
    title = title_of(name)
    # A short note on a company may well look like the opening of its press release.
    is_long = len(pages) > 1
    if form := _FORM.search(front):
        kind = form[1].upper()
        company = next((found[1] for rule in _REGISTRANT if (found := rule.search(front))), "")
        tickers = _SYMBOL.findall(front)
    elif is_long and (listed := _LISTED.search(front)) and _ANNOUNCES.search(front):
        kind, company, tickers = RELEASE, listed[1], [listed[2]]
    elif is_long and _REPORT_NAME.search(title):
        kind, company, tickers = RELEASE, "", []
    else:
        return Cover()
    named = [mention.value for mention in find_periods(title)]
    year = named[0].year if named else _main_year(pages)
    quarter = next((p.quarter for p in named if p.kind == "quarter"), None)
    names = aliases(company) or aliases(_NOT_NAMES.sub(" ", title))
    return Cover(kind, names, tuple(tickers), year, quarter or _quarter(kind, front, pages))


def title_of(name: str) -> str:
    """The words in a file's name and folders: `Nike/FY24_10K.pdf` is `Nike FY24 10K`."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z0-9])", " ", re.sub(r"\.\w+$", "", name)).strip()


def squashed(name: str) -> str:
    return "".join(word for word in name_words(name) if word != "and")


def aliases(company: str) -> tuple[str, ...]:
    """`Advanced Micro Devices, Inc.` is also `advancedmicro` and `amd`."""
    key = name_key(company)
    words = [word for word in key.split() if word != "and"]
    starts = [words[:n] for n in range(1, len(words) + 1)]
    aliases = ["".join(s) for s in starts if s == words or not all(map(is_ordinary, s))]
    if len(words) > 2 and not is_ordinary(initials := "".join(word[0] for word in words)):
        aliases.append(initials)
    aliases += [squashed(trade) for trade, full in TRADE_NAMES.items() if key.startswith(full)]
    return tuple(aliases)


def _main_year(pages: Sequence[str]) -> int | None:
    """A report names its own year about as often as the year before, and later ones far less."""
    text = " ".join(pages)
    fiscal = re.findall(r"(?i)\bfiscal (?:year )?(20\d\d)\b", text)
    counts = Counter(fiscal if len(fiscal) > len(pages) else re.findall(r"\b20[0-4]\d\b", text))
    most = max(counts.values(), default=0)
    return max((int(year) for year, count in counts.items() if count > most * 0.6), default=None)


def _quarter(form: str, front: str, pages: Sequence[str]) -> int | None:
    if form == "10-Q":
        spans = Counter(re.findall(r"(six|nine) months ended", " ".join(pages).lower()))
        return 1 if spans.total() < 5 else 2 if spans["six"] > spans["nine"] else 3
    found = re.search(r"(?i)\bq([1-4])\b|(first|second|third|fourth)[ -]quarter", front)
    if form != RELEASE or not found:
        return None
    return int(found[1] or "first second third fourth".split().index(found[2].lower()) + 1)
