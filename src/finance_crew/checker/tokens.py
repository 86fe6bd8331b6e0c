"""A sentence as a row of companies, metrics, times, numbers, citations and other words."""

import re
import tomllib
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from finance_crew.checker.claims import Measure, Name, measure_of
from finance_crew.evidence import CITATION
from finance_crew.text.company_names import ACTS
from finance_crew.text.metrics import find_metrics
from finance_crew.text.numbers import COUNT, Quantity, find_fractions, find_numbers, read_count
from finance_crew.text.times import When, find_times
from finance_crew.text.words import INITIALS, READ, Mention, is_ordinary, is_plain, stems

_LISTS = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))


def _words(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in _LISTS[name].split())


def _signs(plus: frozenset[str], minus: frozenset[str]) -> dict[str, int]:
    return dict.fromkeys(plus, 1) | dict.fromkeys(minus, -1)


def _patterns(table: str) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(rf"(?i)\b(?:{words})\b") for name, words in _LISTS[table].items()}


JUDGEMENTS = _signs(_words("better"), _words("worse"))
COMPARATIVES = _signs(_words("more"), _words("less"))
MOVES = _signs(_words("up", "better"), _words("down", "worse"))
MOVES = {word: sign for word, sign in MOVES.items() if word not in COMPARATIVES}
FLAT = _words("flat")
OUTDOING = _signs(_words("ahead"), _words("behind"))
SUPERLATIVES = _signs(_words("highest"), _words("lowest"))
SIGNS = _signs(_words("positive"), _words("negative"))
FORECAST = _words("forecast")
MODALS = _words("modals")
SUPPOSING = _words("supposing")
REPORTING = _words("reporting")
DENIAL = _words("denial")
NARROWING = _words("narrowing")
RELATING = _words("relating")
CAUSE = _words("cause")
PLACES = _words("places")
PAYMENTS = _words("payments")
BURDENS = _words("burdens")
METRIC_PHRASES = _patterns("metrics")
IDIOMS = _patterns("idioms")
IMPLIED = [
    (re.compile(rf"\b(?:{pattern})\b"), names.split())
    for pattern, names in _LISTS["implied"].items()
]

_ALSO_NAMES = {"target", "gap"}
_NEUTRAL = _words("neutral", "denial", "modals", "supposing").union(
    MOVES, COMPARATIVES, OUTDOING, SUPERLATIVES, SIGNS, CAUSE, (FORECAST | RELATING) - _ALSO_NAMES
)


def is_neutral(word: str) -> bool:
    """Whether a word, in lower case, says nothing about which figure is meant."""
    return not word[0].isalnum() or word.removesuffix("'s") in _NEUTRAL or is_plain(word)


_WORD = re.compile(r"(?:[A-Za-z]\.){2,}|\w+(?:['\u2019&-]\w+)*|[^\w\s]")
_SPAN = re.compile(
    rf"\b({COUNT})(?:-year\b| (?:fiscal )?years\b(?! (?:ago|earlier|before)))",
    re.IGNORECASE,
)
_PER_SHARE = re.compile(
    r"(?i)(?:\b(?:per|a(?! share of)) |/ ?)(?:(?:diluted|basic|common) )*share\b"
)
#: A statement's "net income (loss)" is no loss.
_EITHER_WAY = re.compile(r"(?i) ?/? ?\((?:loss|deficit|used in|benefit(?: from)?|decrease)\)")
_COMMON_ENDING = re.compile(r"(?:ly|ing|ed|[^aiu]s|[st]ion|ity|ment|ance|ence|ware|al)$")
#: How quarterly reports name the period a year before, and a quarter with its year to date.
_INTERIM_TIMES = {
    r"(?:same|corresponding) periods? (?:of|in) 20\d\d|prior comparative period": When().back(4),
    r"three and (?:six|nine) months": When(kind="quarter", partial=True),
}
_IN_AMOUNT = re.compile(r"(?:[$€£¥]|\d[.,])\d$")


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
    def is_unknown(self) -> bool:
        """Whether it may change which figure is meant, in a way that is not understood."""
        return bool(self.word) and not all(map(is_neutral, self._parts()))

    @property
    def keywords(self) -> set[str]:
        """Its `stems`, if it may be part of a line's label: a metric, or what is not understood."""
        if self.measure and re.search("[A-Z]&?[A-Z]", self.text):
            return stems(self.measure.metric)  # "R&D" is spelled out there.
        is_name = self.company and not self.company.id
        return stems(self.text) if self.measure or self.is_unknown or is_name else set()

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
    for pattern, when in _INTERIM_TIMES.items():
        scan.take_all(pattern, text, Token("", when=when))
    for word, idiom in IDIOMS.items():
        scan.take_all(idiom, text, Token("", word=word))
    for match in _PER_SHARE.finditer(text):
        # Before the metrics, one of which is "diluted shares".
        if re.search(
            r"(?:[\d})]|cents|dollars) ?$", text[max(0, match.start() - 9) : match.start()]
        ):
            scan.take(*match.span(), Token("", word="per share"))
    for start, end, token in sorted(_terms(text, lexicon), key=lambda term: term[0] - term[1]):
        scan.take(start, end, token)
    for match in _SPAN.finditer(scan.rest()):
        scan.take(*match.span(), Token("", span=read_count(match[1])))
    for fraction in find_fractions(scan.rest()):
        scan.take_number(fraction)
    for time in find_times(scan.rest()):
        scan.take(time.start, time.end, Token("", when=time.value))
    for number in find_numbers(scan.rest()):
        scan.take_number(number)
    scan.take_all(_PER_SHARE, scan.rest(), Token("", word="per share"))
    for match in _WORD.finditer(scan.rest()):
        if match[0] != READ:
            scan.take(*match.span(), Token("", word=match[0].lower().replace("\u2019", "'")))
    tokens = sorted(scan.tokens, key=lambda token: token.start)
    return _vouched(_with_unknown_names(text, [t for t in tokens if t.word != "{"], title))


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

    def take_all(self, pattern: re.Pattern[str] | str, text: str, token: Token) -> None:
        for match in re.finditer(pattern, text):
            self.take(*match.span(), token)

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


def _with_unknown_names(text: str, tokens: list[Token], title: bool) -> list[Token]:
    """A name that the lexicon lacks is still a name, whose figures are nobody else's."""
    marked: list[Token] = []
    for token in tokens:
        last = marked[-1] if marked else Token("", word=":")
        if not _is_name(text, token, last.word in (":", ",", "(", '"'), title):
            marked.append(token)
        elif any(t.company and t.company.id for t in takewhile(_is_capitalized, marked[::-1])):
            marked.append(token)  # "Microsoft Azure" is a part of Microsoft.
        elif last.company or (last.is_unknown and last.text[0].isupper()):
            whole = f"{last.text} {token.text}"
            marked[-1] = Token(whole, last.start, company=Name(None, whole))
        else:
            name = Name(None, re.sub(r"['\u2019]s?$", "", token.text))
            marked.append(replace(token, word="", company=name))
    return marked


def _is_capitalized(token: Token) -> bool:
    return token.text[0].isupper()


def _is_name(text: str, token: Token, opens: bool, title: bool) -> bool:
    """Whether an unknown word is a name. Where it `opens` a sentence, its capital proves little."""
    word = token.word.removesuffix("'s")
    if not (token.is_unknown and token.text[0].isupper()) or word.upper() in INITIALS:
        return False
    if token.word.endswith("'s") or (text[: token.start].endswith(" at ") and not title):
        return True
    if word in PLACES or word in NARROWING:
        return False
    if opens and _COMMON_ENDING.search(word) and not token.text.isupper():
        return False
    end = token.start + len(token.text)
    if ACTS.match(text, end) and not title:
        return True
    return not is_ordinary(word) and (text[end : end + 1] != "," if opens else not title)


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


_OVER = (
    "as a percentage of",
    "as a percent of",
    "as a % of",
    "as % of",
    "% of",
    "as a share of",
    "/",
)
_AS_MUCH_AS = "of that the its as much large high big".split()
_TAX = re.compile(r"(?i)(income )?tax")
_BYSTANDER = ("unlike", "like", "alongside", "after", "including")
_PREPOSITIONS = ("to", "in", "on", "from", "with", "under", "by", "the", "our", "its", "a")


def with_compounds(tokens: Sequence[Token]) -> list[Token]:
    """Ratios and "growth in revenue" become one token, and bystanders become mere words."""
    joined: list[Token] = []
    has_segment = any(token.segment for token in tokens)
    for index, token in enumerate(tokens):
        if token.company and _is_bystander(tokens, index):
            token = Token(
                token.text, token.start, token.text.lower() if not token.company.id else "company"
            )
        elif has_segment and token.word.startswith(("segment", "division", "region")):
            token = replace(token, word="business")
        elif token.word == "before" and any(_TAX.match(t.text) for t in tokens[index + 1 :][:1]):
            token = replace(token, word="excluding")
        elif token.quantity and token.percent and _is_of_another(tokens, index):
            token = replace(token, quantity=replace(token.quantity, kind="multiple"), percent=False)
        if not _join(joined, token):
            joined.append(token)
        if _multiplies(token, tokens[index + 1 : index + 6]):
            joined.append(Token("", token.start + 1, "against"))
    return joined


def _is_of_another(tokens: Sequence[Token], index: int) -> bool:
    """ "A third of Ford's" is a multiple, where "a third of revenue" is a margin."""
    after = tokens[index + 1 : index + 5]
    other = next((token for token in after if token.word not in _AS_MUCH_AS), None)
    named = {token.company for token in tokens[:index] if token.company}
    if not other or not other.company or after[0].word not in ("of", "that", "the", "as"):
        return False
    return bool(named) and other.company not in named


def _multiplies(token: Token, following: Sequence[Token]) -> bool:
    """Whether what follows is what a number is a multiple of: "twice Ford's"."""
    multiple = token.quantity and token.quantity.kind == "multiple"
    other = next((t for t in following if t.word not in _AS_MUCH_AS), None)
    if not multiple or token.text.endswith(("ed", "fold")) or not other:
        return False
    is_date = other.when and following[0].word == "as"  # "1.5x as of 2024"
    return not (other.word or is_date or (other.measure and other.measure.unit == "ratio"))


def _join(joined: list[Token], token: Token) -> bool:
    """Fold a token into the ones before it, if they make a compound."""
    start = next((i for i in range(len(joined) - 1, -1, -1) if not joined[i].word), -1)
    head = joined[start].measure if start >= 0 else None
    link = " ".join(t.word for t in joined[max(start + 1, len(joined) - 6) :] if t.word not in "(,")
    if head and not head.function and token.measure and link in (*_OVER, "- to -"):
        measure = measure_of(f"{head.metric} / {token.measure.metric}")
    elif head and not head.function and not link and token.word in ("growth", "cagr"):
        measure = replace(head, function=token.word)
    elif token.measure and not token.measure.function and link.endswith(("growth in", "growth of")):
        start, measure = len(joined) - 2, replace(token.measure, function="growth")
    else:
        return False
    text = " ".join(t.text for t in [*joined[start:], token])
    joined[start:] = [Token(text, joined[start].start, measure=measure)]
    return True


def _is_bystander(tokens: Sequence[Token], index: int) -> bool:
    """Microsoft is one in "Apple, unlike Microsoft," and "Apple, a rival of Microsoft,"."""
    token, before = tokens[index], tokens[max(0, index - 12) : index]
    assert token.company
    if token.is_possessive or not before:
        return False
    is_unknown = not token.company.id and before[-1].word in (*_PREPOSITIONS, "(")
    shape = " ".join("@" if t.company else t.word or "#" for t in before)
    is_aside = re.search(r"@ [,(] (the|an?|which|whose)( [^,(#]+)?$", shape)
    return bool(is_unknown or is_aside or before[-1].word in _BYSTANDER)
