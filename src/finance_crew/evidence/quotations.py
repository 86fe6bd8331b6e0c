"""What a draft takes from pages: quotations, numbers and links must stand in what was fetched."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from finance_crew.evidence.claims import Claim, Name
from finance_crew.evidence.ledger import CITATION, Ledger, Passage
from finance_crew.evidence.reading.statements import statements
from finance_crew.evidence.reading.tokens import Lexicon
from finance_crew.language.layout import unstyled
from finance_crew.language.numbers import Quantity
from finance_crew.language.times import numbers_besides_times
from finance_crew.market.names import TRADE_NAMES, name_words

#: Fewer words than this in quotation marks are a term, and no quotation.
MIN_QUOTED_WORDS = 4

_QUOTED = re.compile(r'["\u201c]([^"\u201c\u201d]+)["\u201d]')
_WHOLE = re.compile(r'(?s)["\u201c](.+)["\u201d]')
_LINK = re.compile(
    r"(?:\b(?:https?|ftp)://|\bwww\.|\bmailto:)[^\s<>\"|\]]+|(?<=\]\()[^\s()]+|(?<=href=\")[^\"]+"
    r"|(?<![\w.@/-])(?:[a-z0-9-]+\.){1,4}(?:com|org|net|gov|io|co)/[^\s<>\"|\]]+|(?<=\]: )\S*/\S+",
    re.IGNORECASE,
)


class Pages:
    def __init__(self, ledger: Ledger, question: str) -> None:
        self._passages: Mapping[str, Passage] = ledger.passages
        self._words = {id: _plain(passage.text) for id, passage in self._passages.items()}
        self._claims = cache(lambda id: _claims_in(self._passages[id].text))
        titles = (passage.title for passage in self._passages.values())
        self._unattributed = _plain(" ".join([question, *titles]))
        figures = [f for figure in ledger.figures.values() for f in figure.lineage()]
        figures += [figure.disputed_by for figure in figures if figure.disputed_by]
        urls = [f.source.url for f in figures] + [p.url for p in self._passages.values()]
        self._urls = {_address(url) for url in urls}

    def cited(self, text: str) -> list[str]:
        return [id for id in CITATION.findall(text) if id in self._passages]

    def verbatim(self, text: str) -> list[re.Match[str]]:
        """The quotations in a sentence that stand in a passage which it cites."""
        whole = _WHOLE.search(text)
        if whole and self._source(whole[1], self.cited(text)):
            return [whole]
        return [m for m in _QUOTED.finditer(text) if self._source(m[1], self.cited(text))]

    def problems(self, text: str) -> Iterator[str]:
        """Quotations and links that were not fetched. Blank the verbatim quotations first."""
        for link in _LINK.finditer(text):
            if _address(link[0]) not in self._urls:
                yield f"the link {link[0].rstrip('.,)')} is not one that this run fetched"
        for quoted in (match[1] for match in _QUOTED.finditer(text)):
            if len(quoted.split()) >= MIN_QUOTED_WORDS and _plain(quoted) not in self._unattributed:
                source = self._source(quoted, list(self._passages))
                fix = f"cite {{{source}}} for it" if source else "quote a passage word for word"
                yield f'"{quoted[:60]}" does not stand in a passage that the sentence cites: {fix}'

    def states(self, claim: Claim, ids: Sequence[str], *, disputed: bool = False) -> bool:
        """Whether a passage says the same. Against the filings, it must name the metric too."""
        company = claim.subject.company
        about = [id for id in ids if not company or not company.id or self._names(id, company)]
        if not claim.quantity:
            return bool(about)
        return any(_agrees(claim, own, disputed) for id in about for own in self._claims(id))

    def stating(self, claim: Claim) -> str | None:
        """A passage that has the claim's number, to suggest."""
        return next((id for id in self._passages if self.states(claim, [id])), None)

    def _names(self, id: str, company: Name) -> bool:
        passage = self._passages[id]
        words = set(name_words(f"{passage.title} {passage.publisher} {passage.url} {passage.text}"))
        first = name_words(company.text)[0]
        trade = [name for name, key in TRADE_NAMES.items() if key.startswith(first)]
        return bool(words & {first, f"{first}s", (company.id or "").lower(), *trade})

    def _source(self, quoted: str, ids: Sequence[str]) -> str | None:
        parts = [_plain(part) for part in re.split(r"\.\.\.|\u2026|\[[^\]]*\]", quoted)]
        return next((id for id in ids if _in_order(parts, self._words[id])), None)


def numbers_in(text: str) -> list[Quantity]:
    return [number.value for number in numbers_besides_times(unstyled(text))]


def _claims_in(text: str) -> list[Claim]:
    return [claim for s in statements(text, Lexicon(lambda _: ())) for claim in s.claims]


def _agrees(claim: Claim, source: Claim, disputed: bool) -> bool:
    if not (claim.quantity and source.quantity and _rounds(claim.quantity, source.quantity)):
        return False
    if claim.is_change and source.is_change and claim.direction * source.direction < 0:
        return False
    said, meant = (c.subject.measure and c.subject.measure.metric for c in (claim, source))
    if disputed or (said and meant and not (claim.doubt or source.doubt)):
        return said == meant and claim.sign * source.sign >= 0
    return True


def _rounds(written: Quantity, source: Quantity) -> bool:
    if (written.kind, written.currency) != (source.kind, source.currency):
        return False
    if (
        written.hedge in ("above", "below")
        and not written.value <= 2 * source.value <= 4 * written.value
    ):
        return False
    ends = [source.value] if written.signed else [source.value, -source.value]
    return any(map(written.admits, [*ends, *filter(None, [source.upto])]))


def _in_order(parts: Sequence[str], words: str) -> bool:
    position = 0
    for part in parts:
        if (position := words.find(part, position)) < 0:
            return False
    return any(part.strip() for part in parts)


def _plain(text: str) -> str:
    """Words and numbers alone, each between spaces, so that "5%" is not found in "15%"."""
    text = unicodedata.normalize("NFKC", unstyled(text)).casefold().replace("\u2212", "-")
    return " ".join(["", *re.findall(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*|[^\W\d_]+|[%$€£¥]", text), ""])


def _address(url: str) -> str:
    url = re.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", url)
    return url.partition("#")[0].rstrip(".,;:!?)*_'/")
