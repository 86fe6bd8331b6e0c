"""A sentence as a row of companies, metrics, times, numbers, citations and other words."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace

from finance_crew.evidence.claims import Name
from finance_crew.evidence.ledger import CITATION
from finance_crew.evidence.measures import Measure, measure_of
from finance_crew.evidence.reading.vocabulary import (
    IDIOMS,
    METRIC_PHRASES,
    NARROWING,
    PLACES,
    is_neutral,
)
from finance_crew.language.fractions import find_fractions
from finance_crew.language.metrics import find_metrics
from finance_crew.language.numbers import SPELLED, Quantity, find_numbers
from finance_crew.language.times import When, find_times
from finance_crew.language.words import INITIALS, READ, Mention, is_ordinary

_WORD = re.compile(r"(?:[A-Za-z]\.){2,}|\w+(?:['\u2019&-]\w+)*|[^\w\s]")
_SPAN = re.compile(
    rf"\b(\d\d?|{'|'.join(SPELLED)})(?:-year\b| (?:fiscal )?years\b(?! (?:ago|earlier|before)))",
    re.IGNORECASE,
)
_PER_SHARE = re.compile(r"(?i)(?:\b(?:per|a) |/ ?)(?:(?:diluted|basic|common) )*share\b(?! of)")
#: A statement's "net income (loss)" is no loss.
_EITHER_WAY = re.compile(r"(?i) ?/? ?\((?:loss|deficit|used in|benefit(?: from)?|decrease)\)")
_IN_AMOUNT = re.compile(r"(?:[$€£¥]|\d[.,])\d$")
#: What follows a name that is the subject of its sentence.
ACTS = re.compile(r"(?:['\u2019]s?\b| (?:had|has|\w+ed|made|lost|spent|grew|held|saw)\b|:| \()")


@dataclass(frozen=True, slots=True)
class Token:
    """At most one meaning is set, except that a number may have its citation."""

    text: str
    start: int = 0
    #: In lower case, if it is none of the things below.
    word: str = ""
    company: Name | None = None
    segment: str | None = None
    measure: Measure | None = None
    when: When | None = None
    span: int | None = None
    quantity: Quantity | None = None
    cited: str | None = None
    #: Whether it is a percentage, typed or cited.
    percent: bool = False

    @property
    def is_value(self) -> bool:
        return bool(self.quantity or self.cited)

    @property
    def is_possessive(self) -> bool:
        return bool(self.company) and self.text.endswith(("'s", "\u2019s", "'", "\u2019"))

    @property
    def is_strange(self) -> bool:
        """Whether it may change which figure is meant, in a way that is not understood."""
        return bool(self.word) and not all(map(is_neutral, self._parts()))

    def _parts(self) -> list[str]:
        whole = is_neutral(self.word) or self.word in NARROWING
        return [self.word] if whole else re.split("[- ]", self.word)


@dataclass(frozen=True, slots=True)
class Lexicon:
    """The names that a text may use, besides the catalogue's."""

    find_companies: Callable[[str], Iterable[Mention[Name]]]
    segments: Iterable[str] = ()
    #: The metric of each label that only the evidence has.
    labels: Mapping[str, str] = field(default_factory=dict)
    #: The ids of the figures that are percentages.
    percentages: Container[str] = ()


def tokenize(text: str, lexicon: Lexicon, *, title: bool = False) -> list[Token]:
    """In a `title`, a capital is no sign of a name."""
    text = _EITHER_WAY.sub("", text)
    scan = _Scan(text)
    for match in CITATION.finditer(text):
        cited = Token("", cited=match[1], percent=match[1] in lexicon.percentages)
        scan.take(*match.span(), cited if match[1][0] == "E" else Token("", word="{"))
    for word, idiom in IDIOMS.items():
        for match in idiom.finditer(text):
            scan.take(*match.span(), Token("", word=word))
    for match in _PER_SHARE.finditer(text):
        # Before the metrics, one of which is "diluted shares".
        if re.search(
            r"(?:[\d})]|cents|dollars) ?$", text[max(0, match.start() - 9) : match.start()]
        ):
            scan.take(*match.span(), Token("", word="per share"))
    for start, end, token in sorted(_terms(text, lexicon), key=lambda term: term[0] - term[1]):
        scan.take(start, end, token)
    for match in _SPAN.finditer(scan.rest()):
        count = match[1].lower()
        scan.take(*match.span(), Token("", span=SPELLED[count] if count.isalpha() else int(count)))
    for fraction in find_fractions(scan.rest()):
        scan.take_number(fraction)
    for time in find_times(scan.rest()):
        scan.take(time.start, time.end, Token("", when=time.value))
    for number in find_numbers(scan.rest()):
        scan.take_number(number)
    for match in _PER_SHARE.finditer(scan.rest()):
        scan.take(*match.span(), Token("", word="per share"))
    for match in _WORD.finditer(scan.rest()):
        if match[0] != READ:
            scan.take(*match.span(), Token("", word=match[0].lower().replace("\u2019", "'")))
    tokens = sorted(scan.tokens, key=lambda token: token.start)
    return _vouched(_with_strangers(text, [t for t in tokens if t.word != "{"], title))


def is_vouching(between: str) -> bool:
    """Whether a citation this far after a number is that number's source, and not a new value."""
    return not re.sub(r"[\s*_(\[]|shares\b", "", _PER_SHARE.sub("", between))


class _Scan:
    def __init__(self, text: str) -> None:
        self._text = text
        self._letters = list(text)
        self.tokens: list[Token] = []

    def rest(self) -> str:
        return "".join(self._letters)

    def take_number(self, number: Mention[Quantity]) -> None:
        percent = number.value.kind == "percent"
        self.take(number.start, number.end, Token("", quantity=number.value, percent=percent))

    def take(self, start: int, end: int, token: Token) -> None:
        if READ not in self._letters[start:end]:
            if possessive := re.match(r"['\u2019]s?(?!\w)", self._text[end : end + 3]):
                end += possessive.end()
            self._letters[start:end] = READ * (end - start)
            self.tokens.append(replace(token, text=self._text[start:end], start=start))


def _terms(text: str, lexicon: Lexicon) -> Iterable[tuple[int, int, Token]]:
    """Every reading of every name. The longest wins, and among equals the first."""
    for name in lexicon.find_companies(text):
        # "$3M" and "$662.3M" are amounts, and name no 3M.
        if not _IN_AMOUNT.search(text[max(0, name.start - 2) : name.start + 1]):
            yield name.start, name.end, Token("", company=name.value)
    for segment in lexicon.segments:
        # "Services" is a segment, and so is "services revenue", but "other" is only a word.
        exact = re.escape(segment)
        any_case = (
            rf"(?i:{exact}(?= (?:revenue|sales|segment|business|division))|(?<=from ){exact})"
        )
        pattern = rf"(?<!\w)(?:{exact}|{any_case})(?!\w)"
        yield from ((*m.span(), Token("", segment=segment)) for m in re.finditer(pattern, text))
    for words, metric in lexicon.labels.items():
        for match in re.finditer(rf"(?i)(?<!\w){re.escape(words)}(?!\w)", text):
            yield *match.span(), Token("", measure=measure_of(metric))
    for found in find_metrics(text):
        yield found.start, found.end, Token("", measure=measure_of(found.value))
    for metric, phrase in METRIC_PHRASES.items():
        yield from ((*m.span(), Token("", measure=Measure(metric))) for m in phrase.finditer(text))


def _with_strangers(text: str, tokens: list[Token], title: bool) -> list[Token]:
    """A name that the lexicon lacks is still a name, whose figures are nobody else's."""
    marked: list[Token] = []
    for token in tokens:
        opens = not marked or marked[-1].word in (":", ",", "(", '"')
        if not _is_stranger(text, token, opens, title):
            marked.append(token)
        elif marked and (name := marked[-1].company) and not name.id:
            whole = f"{name.text} {token.text}"
            marked[-1] = replace(marked[-1], text=whole, company=Name(None, whole))
        elif marked and marked[-1].is_strange and marked[-1].text[0].isupper():
            whole = f"{marked[-1].text} {token.text}"
            marked[-1] = Token(whole, marked[-1].start, company=Name(None, whole))
        elif marked and marked[-1].company:
            marked.append(token)  # "Microsoft Azure" is a part of Microsoft.
        else:
            name = Name(None, re.sub(r"['\u2019]s?$", "", token.text))
            marked.append(replace(token, word="", company=name))
    return marked


def _is_stranger(text: str, token: Token, opens: bool, title: bool) -> bool:
    word = token.word.removesuffix("'s")
    if not (token.is_strange and token.text[0].isupper()) or word.upper() in INITIALS:
        return False
    if word in PLACES or word in NARROWING:
        return False
    end = token.start + len(token.text)
    if token.word.endswith("'s") or (ACTS.match(text, end) and not title):
        return True
    if opens:
        return (
            not is_ordinary(word)
            and not re.search("(ly|ing|ed)$", word)
            and text[end : end + 1] != ","
        )
    return not title and not is_ordinary(word)


def _vouched(tokens: list[Token]) -> list[Token]:
    """Join `$14,997 million ({E3})` into one value."""
    joined: list[Token] = []
    typed: int | None = None
    for token in tokens:
        between = joined[typed + 1 :] if typed is not None else []
        if token.cited and typed is not None and is_vouching(" ".join(t.text for t in between)):
            joined[typed] = replace(joined[typed], cited=token.cited)
            typed = None
            continue
        if token.quantity or len(between) > 3:
            typed = len(joined) if token.quantity else None
        joined.append(token)
    return joined
