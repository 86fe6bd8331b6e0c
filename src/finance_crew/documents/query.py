"""A question as a search: its words, the line items behind its metrics, and its period."""

import itertools
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from finance_crew.documents.index import Term
from finance_crew.documents.structure import DISCUSSION, RISKS, STATEMENTS
from finance_crew.finance.catalogue import METRICS, ingredients
from finance_crew.finance.periods import Period
from finance_crew.text.metrics import NOT_METRICS, find_metrics
from finance_crew.text.sentences import find_sentences
from finance_crew.text.times import find_periods
from finance_crew.text.words import blanked, is_plain

MAX_QUERY = 2000
#: The weight of an everyday word, and of a word outside the sentence that asks.
EVERYDAY, ASIDE = 0.3, 0.3
_EMPTY = frozenset(
    """a about an and any are as at be been by can could did do does for from had has have how i if
    in is it its me my of on or our please s say said says should tell than that the their them
    there these they this to was we were what when where which who will with would you your
    note notes document documents file files filing filings according main key major""".split()
)
_WORDING = tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))
_ALIKE = {word.lower(): tuple(group) for group in _WORDING["alike"] for word in group}
_FORECAST = re.compile(r"(?i)\b(expect\w*|guidance|outlook|forecast\w*|anticipat\w*|will)\b")
_WORD = re.compile(r"[^\W_]+(?:[&.,][^\W_]+)*")
_WHY = re.compile(r"(?i)\b(why|dr[io]ve[nrs]*|reasons?|cause[ds]?|explain\w*|explanation|due to)\b")
_SECTION = re.compile(r"(?i)risk factors?|md&a|management.s discussion")
_FORM = re.compile(
    r"(?i)\b(?:form )?(10-[kq]|8-k|20-f|(?:annual|quarterly)(?= report))(?: reports?|s)?\b"
)
_RISK = re.compile(r"(?i)\b(risks?|threats?)\b")


@dataclass(frozen=True, slots=True)
class Query:
    """What to search for, as read from a question."""

    #: The sentences that ask, without those that only say how to answer.
    question: str
    words: tuple[Term, ...]
    line_items: tuple[Term, ...]
    #: How surely each financial statement holds the answer, from 0 to 1.
    statements: dict[str, float]
    #: The section that is likeliest to answer it, and any section and form that it names.
    section: str | None
    named_section: str | None
    form: str | None
    period: Period | None
    looks_ahead: bool

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.words + self.line_items


def read_query(text: str) -> Query:
    text = text[:MAX_QUERY]
    named = _SECTION.search(text)
    form = _FORM.search(text)
    # These say where to look, and are not what the answer will say.
    text = _FORM.sub("", re.sub(r"(?i)(?<=risk) factors?|md&a|management.s discussion", "", text))
    sentences = [sentence.value for sentence in find_sentences(text)]
    question = " ".join(s for s in sentences if "?" in s) or text
    words = _words(text, ASIDE) | _words(question, 1)
    items = _line_items(text)
    periods = [mention.value for mention in find_periods(question) or find_periods(text)]
    section = DISCUSSION if _WHY.search(question) else RISKS if _RISK.search(question) else None
    statements = {} if section else _implied(question, items)
    for name, (title, _) in STATEMENTS.items():
        if re.search(title, text, re.IGNORECASE):
            statements[name] = 1
    return Query(
        question,
        tuple(Term(_alike(word), weight) for word, weight in words.items()),
        tuple(Term(tuple(dict.fromkeys(_spellings(item)))) for item in items),
        statements,
        section,
        named[0] if named else None,
        form[1] if form else None,
        max(periods, key=lambda p: (p.year, p.kind == "quarter", p.quarter), default=None),
        bool(_FORECAST.search(question)),
    )


def _words(text: str, weight: float) -> dict[str, float]:
    """Single words, and pairs of neighbours, which reward a text that has the very phrase."""
    text = re.sub(r"(?i)\bfy ?(?=\d{4})", "", text)
    words = _WORD.findall(re.sub(r"\b(US\b|U\.S\.)", "USA", text).lower())
    found = {w: weight * _emphasis(w) for w in words if w not in _EMPTY}
    for one, other in itertools.pairwise(words):
        if one in found and other in found:
            found[f"{one} {other}"] = (found[one] + found[other]) / 4
    return found


def _emphasis(word: str) -> float:
    return EVERYDAY if is_plain(word) and not _WHY.match(word) else 1


def _line_items(text: str) -> list[str]:
    """The metrics that a text names or hints at, and all that goes into them."""
    metrics = [found.value for found in find_metrics(text)] or [
        metric
        for quality, hinted in _WORDING["qualities"].items()
        if re.search(rf"\b({quality})\b", text, re.IGNORECASE)
        for metric in hinted
    ]
    items = {item for metric in metrics for item in ingredients(metric)}
    # Many companies report no gross profit, and explain it by its cost.
    return sorted(items | {"cost_of_revenue"} if "gross_profit" in items else items)


def _alike(word: str) -> tuple[str, ...]:
    stems = (word, word.removesuffix("s"), re.sub("ed$", "", word), re.sub("ies$", "y", word))
    return next((_ALIKE[stem] for stem in stems if stem in _ALIKE), (word,))


def _spellings(metric: str) -> Iterator[str]:
    """A metric's label and its longer names. "Assets" or "earnings" alone is on every page."""
    entry = METRICS[metric]
    yield entry.label.lower()
    yield from (words.lower() for words in entry.words if " " in words)
    yield from _WORDING["line_items"].get(metric, ())


def _implied(question: str, items: list[str]) -> dict[str, float]:
    """How surely each statement answers a question: less, the more it says besides metrics."""
    rest = blanked(
        question, *find_metrics(question), *find_periods(question), *NOT_METRICS.finditer(question)
    )
    others = [w for w in _WORD.findall(rest.lower()) if w not in _EMPTY and not is_plain(w)]
    sureness = 1 / (1 + len(others) / 2)
    return {METRICS[i].section: sureness for i in items if METRICS[i].section in STATEMENTS}
