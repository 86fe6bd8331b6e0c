"""Whose report a document is, and for which period, read from its first pages and its name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from finance_crew.finance.dates import quarter_number
from finance_crew.text.company_names import aliases
from finance_crew.text.times import QUARTER, find_periods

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
    """A report's form, company and period. All are empty for any other document."""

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
        company = registrant_name(front)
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


def registrant_name(text: str) -> str:
    """The legal name on the cover of a filing, or nothing."""
    return next((found[1] for rule in _REGISTRANT if (found := rule.search(text[:8000]))), "")


def title_of(name: str) -> str:
    """The words in a file's name and folders: `Nike/FY24_10K.pdf` is `Nike FY24 10K`."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z0-9])", " ", re.sub(r"\.\w+$", "", name)).strip()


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
    found = re.search(rf"(?i)\b(?:{QUARTER})\b", front)
    return quarter_number(found[0]) if found and form == RELEASE else None
