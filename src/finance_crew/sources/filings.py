"""A company's filings as the SEC lists them, and the exhibits that a filing's index names."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

ANNUAL = ("10-K", "10-KT", "20-F", "40-F")
QUARTERLY = ("10-Q", "10-QT")
CURRENT = ("8-K", "6-K")
FORMS = (*ANNUAL, *QUARTERLY, *CURRENT)

#: The items of Form 8-K that say what a report is about.
EVENTS = {
    "1.01": "a material agreement",
    "1.02": "the end of a material agreement",
    "1.03": "bankruptcy",
    "1.05": "a cybersecurity incident",
    "2.01": "an acquisition or disposal",
    "2.02": "results",
    "2.03": "a new obligation",
    "2.05": "exit costs",
    "2.06": "an impairment",
    "3.01": "a listing notice",
    "3.02": "an unregistered sale of equity",
    "4.01": "a change of auditor",
    "4.02": "unreliable earlier statements",
    "5.01": "a change in control",
    "5.02": "directors or officers",
    "5.03": "the articles or bylaws",
    "5.07": "a shareholder vote",
    "7.01": "a Regulation FD disclosure",
    "8.01": "other events",
}
_EXHIBIT = re.compile(
    r"""href="[^"]*/([\w.-]+\.(?:html?|txt))"(?:(?!</tr>).){0,400}?<td[^>]*>\s*(EX-(?:99|13)[\d.]*)""",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True, slots=True, order=True)
class Submission:
    """One filing. Sorts by date."""

    filed: date
    accession: str
    form: str
    period_end: date | None = None
    #: The main document's file name, which only the SEC's list of filings gives.
    document: str | None = None
    events: tuple[str, ...] = ()


def read_submissions(page: dict[str, Any]) -> list[Submission]:
    """The reports, and their amendments, in one page of parallel arrays."""
    blank = [""] * len(page["form"])
    columns = ("form", "filingDate", "accessionNumber", "reportDate", "primaryDocument", "items")
    return [
        Submission(
            date.fromisoformat(filed),
            accession,
            form,
            date.fromisoformat(end) if end else None,
            document or None,
            tuple(EVENTS[item] for item in (items or "").split(",") if item in EVENTS),
        )
        for form, filed, accession, end, document, items in zip(
            *(page.get(column, blank) for column in columns), strict=True
        )
        if form.removesuffix("/A") in FORMS
    ]


def read_exhibits(index: bytes) -> dict[str, str]:
    """The types of press releases (EX-99) and annual reports (EX-13), by their file names."""
    return dict(_EXHIBIT.findall(index.decode(errors="replace")))
