"""Checking that a draft's quotations, numbers and links stand in the pages that were fetched.

A writer names the words that a claim rests on: `{P1: "sales fell on lower demand"}`. Once they are
found in the passage, they become a passage of their own in the ledger, which the draft then cites.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache

from finance_crew.checker.claims import Claim, Name, Subject
from finance_crew.checker.prose import statements
from finance_crew.checker.tokens import Lexicon
from finance_crew.documents.structure import MAX_PASSAGE
from finance_crew.evidence import CITATION, Ledger, Passage
from finance_crew.market.company_index import TRADE_NAMES, name_words
from finance_crew.text.numbers import Quantity, stated_units
from finance_crew.text.sentences import pieces, unstyled
from finance_crew.text.times import numbers_besides_times

#: Fewer words than this in quotation marks are a term, and no quotation.
MIN_QUOTED_WORDS = 4

SPAN = re.compile(r"""\{\s*(P\d+)[\s:,]*["'\u201c]([^{}]+)["'\u201d]\s*\}""")
_ELLIPSIS = re.compile(r"\.\.\.|\u2026|\[[^\]]*\]")
_FROM_OR_TO = re.compile(r"(?i)\b(from|to) (?:about |approximately )?$")
_QUOTED = re.compile(r'["\u201c]([^"\u201c\u201d]+)["\u201d]')
_WHOLE = re.compile(r'(?s)["\u201c](.+)["\u201d]')
_LINK = re.compile(
    r"(?:\b(?:https?|ftp)://|\bwww\.|\bmailto:)[^\s<>\"|\]]+|(?<=\]\()[^\s()]+|(?<=href=\")[^\"]+"
    r"|(?<![\w.@/-])(?:[a-z0-9-]+\.){1,4}(?:com|org|net|gov|io|co)/[^\s<>\"|\]]+|(?<=\]: )\S*/\S+",
    re.IGNORECASE,
)


class Pages:
    """A run's passages and links, against which a draft's quotations and numbers are held."""

    def __init__(self, ledger: Ledger, question: str) -> None:
        self._passages: Mapping[str, Passage] = ledger.passages
        self._fetched = ledger.fetched
        self._words = {id: _plain(passage.text) for id, passage in self._passages.items()}
        self._claims = cache(lambda id: _claims_in(self._passages[id]))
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
        for span in SPAN.finditer(text):
            yield (
                f'"{span[2][:60]}" is not a span of {{{span[1]}}}: copy its words exactly, '
                "and with a number its label"
            )
        text = SPAN.sub("", text)
        for id in self.cited(text):
            passage = self._passages[id]
            if len(passage.text) > MAX_PASSAGE and not (passage.span or _QUOTED.search(text)):
                yield f'{{{id}}} is long, so name the words that say this: {{{id}: "..."}}'
        yield from self._reversals(text)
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

    def is_name(self, number: str, sentence: str) -> bool:
        """Whether both the sentence and a passage name a thing by these digits: "the 787"."""
        name = f" the {number} "
        return name in _plain(sentence) and any(name in words for words in self._words.values())

    def mentions(self, word: str) -> bool:
        return word.isalnum() and any(word in p.text.split() for p in self._passages.values())

    def stating(self, claim: Claim) -> str | None:
        """A passage that has the claim's number, to suggest."""
        return next((id for id in self._fetched if self.states(claim, [id])), None)

    def _reversals(self, text: str) -> Iterator[str]:
        """Numbers that the sentence moves from, where its passages move to them, or the reverse."""
        sources = [end for id in self.cited(text) for end in _ends(self._passages[id].text)]
        for word, number in _ends(text):
            said = {own for own, source in sources if _rounds(number, source)}
            if word and said and said <= {"from", "to"} - {word}:
                yield f'the passage has "{said.pop()}" before a number that is here after "{word}"'

    def _names(self, id: str, company: Name) -> bool:
        passage = self._passages[id]
        words = set(name_words(f"{passage.title} {passage.publisher} {passage.url} {passage.text}"))
        first = name_words(company.text)[0]
        trade = [name for name, key in TRADE_NAMES.items() if key.startswith(first)]
        return bool(words & {first, f"{first}s", (company.id or "").lower(), *trade})

    def _source(self, quoted: str, ids: Sequence[str]) -> str | None:
        parts = [_plain(part) for part in _ELLIPSIS.split(quoted)]
        return next((id for id in ids if _in_order(parts, self._words[id])), None)


def confirm_spans(draft: str, ledger: Ledger) -> str:
    """The draft with each span that stands in its passage added to the ledger, and cited by id."""

    def confirm(named: re.Match[str]) -> str:
        passage = ledger.passages.get(named[1])
        span = passage and _find_span(named[2], passage.text)
        return _cite(passage, span, ledger) if passage and span else named[0]

    return SPAN.sub(confirm, draft)


def with_whole_spans(draft: str, ledger: Ledger) -> str:
    """A sentence that neither quotes its passage nor names a span rests on the whole of it."""
    pages, fetched = Pages(ledger, ""), ledger.fetched

    def whole(citation: re.Match[str]) -> str:
        passage = fetched.get(citation[1])
        return _cite(passage, passage.text, ledger) if passage else citation[0]

    parts, position = [], 0
    for piece in pieces(draft):
        sentence = draft[piece.start : piece.end]
        if not any(len(q[1].split()) >= MIN_QUOTED_WORDS for q in pages.verbatim(sentence)):
            parts += [draft[position : piece.start], CITATION.sub(whole, sentence)]
            position = piece.end
    return "".join([*parts, draft[position:]])


def spelled_out(text: str, ledger: Ledger) -> str:
    """Undo `confirm_spans`, for a model, which knows only the ids of whole passages."""
    passages, ids = ledger.passages, {passage: id for id, passage in ledger.fetched.items()}

    def spell(citation: re.Match[str]) -> str:
        passage = passages.get(citation[1])
        if not (passage and passage.span):
            return citation[0]
        return f'{{{ids[replace(passage, span=None)]}: "{passage.span}"}}'

    return CITATION.sub(spell, text)


def _cite(passage: Passage, span: str, ledger: Ledger) -> str:
    return f"{{{ledger.add_passage(replace(passage, span=span))}}}"


def _find_span(named: str, text: str) -> str | None:
    """The passage's own spelling of these words, with the signs and brackets of its numbers."""
    found, position = [], 0
    for part in _ELLIPSIS.split(named):
        if not (words := re.findall(r"\d+(?:[.,]\d+)*|[^\W\d_]+", part)):
            continue
        joined = r"[\W_]*".join(map(re.escape, words))
        pattern = rf"(?i)[-\u2212($€£¥]*(?<![^\W_])(?<!\d[.,]){joined}(?![^\W_]|[.,]\d)[%)]*"
        if not (match := re.compile(pattern).search(text, position)):
            return None
        found.append(match[0])
        position = match.end()
    span = " ... ".join(found)
    return span if re.search(r"[^\W\d_]{3}", span) else None


def _ends(text: str) -> Iterator[tuple[str, Quantity]]:
    """Each number, with the "from" or "to" before it, if any."""
    text = unstyled(CITATION.sub("", text))
    for number in numbers_besides_times(text):
        word = _FROM_OR_TO.search(text, max(0, number.start - 20), number.start)
        yield word[1].lower() if word else "", number.value


def numbers_in(text: str) -> list[Quantity]:
    return [number.value for number in numbers_besides_times(unstyled(text))]


def _claims_in(passage: Passage) -> list[Claim]:
    """The claims of the cited words. A table's bare number also counts at the table's scale."""
    words = passage.words.replace(" | ", "\n\n")
    claims = [claim for s in statements(words, Lexicon(lambda _: ())) for claim in s.claims]
    heading = re.search(
        r"(?i)\bin (?:thousand|[mb]illion)s|\(\W*(?:thousand|[mb]illion)s", passage.text
    )
    scale, currency = stated_units(heading[0] if heading else "")[0], stated_units(passage.text)[1]
    has_rates = bool(re.search(r"(?i)%|percent", passage.text))
    for claim in claims[:]:
        if not (bare := claim.quantity) or bare.kind not in ("plain", "money") or bare.scale > 1:
            continue
        if heading:
            amount = replace(bare.times(scale), kind="money", currency=bare.currency or currency)
            claims.append(replace(claim, quantity=amount))
        if has_rates and bare.step < 1:  # A column of rates prints its sign once, if at all.
            rate = replace(bare.times(Decimal("0.01")), kind="percent", currency=None, scale=1)
            claims.append(Claim(claim.words, Subject(), rate))
    return claims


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
