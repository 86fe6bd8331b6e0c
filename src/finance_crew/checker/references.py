"""Documents as evidence for the numbers that they print: those of `--against`, and a filing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path

from finance_crew.checker.claims import Claim, Outcome, Verdict
from finance_crew.checker.prose import statements
from finance_crew.checker.tokens import Lexicon
from finance_crew.documents.cover import read_cover
from finance_crew.documents.search import find_reporters
from finance_crew.documents.table_figures import TableDocument
from finance_crew.errors import Unavailable
from finance_crew.finance.figures import Figure, Source
from finance_crew.finance.periods import Period
from finance_crew.market.company_index import Company, short_name
from finance_crew.text.numbers import stated_units
from finance_crew.text.sentences import find_sentences
from finance_crew.text.words import stems

#: A line with more words than these beside a metric's name does not plainly give that metric.
MAX_EXTRA_WORDS = 6
#: A sentence repeats a filing's if each has this share of the other's words.
SAME_WORDS = 0.6
_CELL = re.compile(r"\(?\$? ?\(?-?\d[\d,]*(?:\.\d+)?\)? ?%?\)?|(?<= )[\u2014\u2013](?= |$)")
_ROW = re.compile(
    rf"(?P<label>[A-Za-z][^$|]{{2,120}}?)[ :|]+(?P<cells>(?:(?:{_CELL.pattern})[ |$]*+)++)"
)
_YEAR = re.compile(r"(?<![\d,.$])(?:19|20)\d\d(?![\d%]|[.,]\d)")
_SCALE = re.compile(r"(?i)(?:in|\$|\() ?(?:millions?|thousands|billions)")


@dataclass(frozen=True, slots=True)
class _Line:
    """A paragraph, or a table's row with the years above its columns and the page's scale."""

    #: The document's name, and where in it the line stands.
    document: str
    place: Source
    text: str
    words: frozenset[str]
    numbers: tuple[Decimal, ...]
    years: tuple[str, ...]
    scale: int


class References:
    """Documents by their paths, each as its pages. A line is read only if a claim shares a word."""

    def __init__(self, documents: Mapping[Path, Sequence[str]]) -> None:
        self._documents, self._reports = documents, cache(self._open_reports)
        self._lines = [
            line
            for path, pages in documents.items()
            for number, page in enumerate(pages, start=1)
            for line in _lines(path.stem, _page_of(path, number), page)
        ]
        self._words = {
            path.stem: stems(" ".join([path.stem, *pages[:20]]))
            for path, pages in documents.items()
        }
        self._claims = cache(_claims_in)

    def figure(self, company: Company, metric: str, period: Period) -> Figure | None:
        """A catalogue metric, from the lines that the statements in a company's report prove."""
        for report in self._reports(company):
            with suppress(Unavailable):
                return report.figure(metric, period)
        return None

    def judge(self, claim: Claim, context: str) -> Verdict | None:
        """Support from a line with the claim's number and words. It is contradicted only if lines
        give that very metric for that period, and none has the number."""
        company, term, against = claim.subject.company, stems(claim.term), None
        name = stems(company.text) | stems(company.id) if company and company.id else None
        for line in self._lines:
            if not claim.keywords & line.words or (name and not name & self._words[line.document]):
                continue
            is_row = term and term <= line.words and len(line.words) < len(term) + MAX_EXTRA_WORDS
            if not is_row and not any(_admits(claim, number) for number in line.numbers):
                continue
            for source in self._claims(line):
                label, year = stems(source.label), _year(source)
                if not _is_alike(claim, source):
                    continue
                if _agrees(claim, source) and claim.is_described_by([label], [], stems(context)):
                    return _verdict("supported", claim, source, line)
                if year and _is_same_figure(claim, source):
                    against = against or _verdict("contradicted", claim, source, line)
        return against

    def _open_reports(self, company: Company) -> list[TableDocument]:
        reports = []
        for path, pages in self._documents.items():
            cover = read_cover(path.name, pages)
            if find_reporters(f"{short_name(company.name)} ({company.id})", [cover]):
                texts = {number: f"{page}\n" for number, page in enumerate(pages, start=1)}
                reports.append(TableDocument.of_file(company, path.name, path, cover, texts, None))
        return list(filter(None, reports))


class FilingText:
    """A filing's prose. Amid so many numbers, it supports only a sentence that repeats its own."""

    def __init__(self, report: Source, pages: Sequence[str]) -> None:
        prose = "\n".join(pages).splitlines()
        sentences = "\n".join(line[s.start : s.end] for line in prose for s in find_sentences(line))
        self._lines = list(_lines(report.name, report, sentences))

    def judge(self, claim: Claim, sentence: str) -> Verdict | None:
        """Wording that recurs with other numbers depends on its heading, and so proves nothing."""
        words = {word for word in stems(sentence) if not word.isdigit()}
        alike = {
            line.numbers: line
            for line in self._lines
            if len(words & line.words) >= SAME_WORDS * max(len(words), len(line.words))
        }
        for line in alike.values() if len(alike) == 1 else ():
            for source in _claims_in(line):
                is_same = source.keywords <= words and claim.keywords <= source.keywords
                if is_same and _is_alike(claim, source) and _agrees(claim, source):
                    return _verdict("supported", claim, source, line)
        return None


def _page_of(path: Path, number: int) -> Source:
    return Source(f"{path.name}, page {number}", f"{path.absolute().as_uri()}#page={number}")


def _lines(document: str, place: Source, page: str) -> Iterator[_Line]:
    years: tuple[str, ...] = ()
    scale = stated_units(stated[0])[0] if (stated := _SCALE.search(page)) else 1
    for text in page.splitlines():
        if len(named := _YEAR.findall(text)) > 1 and not re.search(r"[$%]\W*\d|\d[,.]\d", text):
            years = tuple(named)
        elif digits := re.findall(r"\d+(?:\.\d+)?", text.replace(",", "")):
            words = frozenset(word for word in stems(text) if not word.isdigit())
            numbers = tuple(map(Decimal, digits))
            yield _Line(document, place, text.strip("| "), words, numbers, years, scale)


def _is_alike(claim: Claim, source: Claim) -> bool:
    """Whether both are levels or both changes, and they name no different years."""
    years = {_year(claim), _year(source)} - {None}
    return len(years) < 2 and source.is_change == claim.is_change


def _claims_in(line: _Line) -> list[Claim]:
    """What a line says. Each cell of a row is read as a sentence of its label and its year."""
    texts = [line.text]
    if row := _ROW.fullmatch(line.text):
        cells = [cell.replace("$", "").strip() for cell in _CELL.findall(row["cells"])]
        is_dated = len(cells) == len(line.years) == len(set(line.years))
        times = [f"In FY{year}, " for year in line.years] if is_dated else [""] * len(cells)
        texts = [
            f"{time}{row['label'].lower()}: {cell}" for time, cell in zip(times, cells, strict=True)
        ]
    read = (s for text in texts for s in statements(text, Lexicon(lambda _: ())))
    return [claim for statement in read for claim in statement.claims if claim.quantity]


def _year(claim: Claim) -> int | None:
    when = claim.subject.when
    year = when.period.year if when.period else when.days[1].year if when.days else None
    return year and year - when.quarters_back // 4


def _admits(claim: Claim, digits: Decimal) -> bool:
    """Whether the claim's number can be these digits, at some scale."""
    assert claim.quantity
    size = replace(claim.quantity, value=abs(claim.quantity.value))
    if not digits or not size.value:
        return digits == size.value
    return size.admits(digits.scaleb(size.value.adjusted() - digits.adjusted()))


def _agrees(claim: Claim, source: Claim) -> bool:
    """Whether the numbers are the same, at any scale that a table may have left to its heading."""
    said, printed = claim.quantity, source.quantity
    assert said and printed
    is_bare = printed.kind == "plain" and said.kind in ("money", "plain", "multiple")
    is_alike = is_bare or (said.kind, said.currency) == (printed.kind, printed.currency)
    scales = (1, 10**3, 10**6, 10**9) if printed.scale == 1 and printed.kind != "percent" else (1,)
    is_opposed = claim.direction * source.direction < 0 or (claim.sign > 0 > printed.value)
    values = (sign * printed.value * scale for scale in scales for sign in (1, -1))
    is_bound = said.hedge in ("above", "below") and said.hedge != printed.hedge
    return is_alike and not (is_opposed or is_bound) and any(map(said.admits, values))


def _is_same_figure(claim: Claim, source: Claim) -> bool:
    """Whether both plainly give one metric for one period, with nothing to qualify it."""
    one, other = claim.subject, source.subject
    is_plain = not any(
        c.doubt or c.qualifier or c.forecast or c.is_change or c.relates for c in (claim, source)
    )
    is_rate = {c.quantity.kind == "percent" for c in (claim, source) if c.quantity}
    is_same = one.measure and (one.measure, one.when.period) == (other.measure, other.when.period)
    is_named = "measure" in claim.named & source.named and one.when.period and not one.when.partial
    # The claim may have more digits than the document prints.
    said = claim.quantity
    is_exact = said and not said.upto and not _admits(source, abs(said.value))
    return bool(
        is_plain
        and is_exact
        and is_same
        and is_named
        and len(is_rate) == 1
        and not _agrees(claim, source)
    )


def _verdict(outcome: Outcome, claim: Claim, source: Claim, line: _Line) -> Verdict:
    said, printed, company = claim.quantity, source.quantity, claim.subject.company
    assert said and printed
    is_cell = printed.kind == "plain" and said.kind == "money"
    if is_cell and said.scale * abs(said.value) >= 1000 and "share" not in line.text.lower():
        printed = replace(printed.times(line.scale), currency=said.currency)
    unit = "percent" if printed.kind in ("percent", "points") else printed.currency or "ratio"
    place = line.place
    year = _year(source) or _year(claim)
    figure = Figure(
        (company and company.id) or line.document,
        source.term.lower() or "as printed",
        f"FY{year}" if year else "undated",
        date(year, 12, 31) if year else date.today(),
        printed.value,
        unit,
        place,
        notes=("its period's last day is not known",),
    )
    return Verdict(outcome, f'{place.name}, has {source.words}: "{line.text[:200]}"', figure)
