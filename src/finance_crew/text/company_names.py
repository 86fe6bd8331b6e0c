"""Finding the companies that a text names. An ordinary word is never taken for one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Generic, TypeVar

from finance_crew.errors import Unavailable
from finance_crew.market.companies import AmbiguousCompany, Companies
from finance_crew.market.company_index import (
    LEGAL_FORMS,
    TRADE_NAMES,
    Company,
    name_key,
    name_words,
    ticker_key,
)
from finance_crew.text.metrics import NOT_METRICS, find_metrics
from finance_crew.text.times import find_periods
from finance_crew.text.words import INITIALS, READ, Mention, blanked, is_ordinary, is_plain

MAX_WORDS = 6
#: Without a capital to mark it, a word names only a company this prominent, or one stored.
WELL_KNOWN_RANK = 1500

_TOKEN = re.compile(r"CIK\W{0,2}\d+|\$?\w+(?:[.&'\u2019-]\w+)*|&")
_POSSESSIVE = re.compile(r"['\u2019]s$", re.IGNORECASE)
#: What stands between the words of a name, as in "Lands' End".
_SPACES = (" ", "' ", "\u2019 ")
_LINKS = ("and", "&", "of", "the", "de", "for")
_JOINED = re.compile(r"(?i)(['\u2019]s)?[\s,]*(,|and|or|vs\.?|versus|with|to|against|than)\s*")
_OBJECTS = ("me", "us", "a", "an", "my", "our", "out", "together")
_GENERIC = ("general", "american", "national", "international", "bank", "home")
#: What follows a name that is the subject of its sentence.
ACTS = re.compile(r"(?:['\u2019]s?\b| (?:had|has|\w+ed|made|lost|spent|grew|held|saw)\b|:| \()")
_AFTER_A_NAME = re.compile("and|vs|was|is|did|does|will|would|also|still|now|too")
_CAPITALISED = r"\$?(?:[a-z\d]{0,4}[A-Z]|[a-z]+(?=['\u2019]s))[\w&]*"
_WORD = rf"{_CAPITALISED}(?:[.'\u2019-]\w+)*"
_RUN = re.compile(
    rf"CIK\W{{0,2}}\d+|(?<![\w$]){_WORD}"
    rf"(?:(?:[,'\u2019]? |(?<=\b\w)\. )(?:(?:&|and|of|of the|de) )?{_WORD}){{0,7}}"
    r"(?:(?<=[A-Z]{2}) \d\d(?:['\u2019]s)?(?![\w%]|[.,]\d))?"  # "WD 40"
)
#: Each run of capitals is looked up once, in the middle of a sentence, whatever it stood in.
_FRAME = "and so it was that it was so for "

Named = Company | Unavailable
T = TypeVar("T")


def find_companies(text: str, companies: Companies) -> list[Mention[Named]]:
    """Each name, ticker or CIK in order. A name that fits none, or several, is its error."""
    found = _Scan(text, companies).mentions()
    others = [m.value for m in found if isinstance(m.value, Company)]
    return [replace(m, value=_disambiguate(m.value, others)) for m in found]


def is_a_subject(text: str, unknown: Mention[Named], found: Sequence[Mention[Named]]) -> bool:
    """Whether an unknown name stands where a company would, unlike a product's or a person's."""
    marked = re.search(r"['\u2019]s$|^\$|\.\w", text[unknown.start : unknown.end])
    ambiguous = isinstance(unknown.value, AmbiguousCompany)
    return bool(not found or marked or ambiguous or _is_joined(text, unknown, found))


def subjects_among(text: str, named: Sequence[Mention[Named]]) -> list[Mention[Named]]:
    """The names that a question is about. What merely may be one stays a word of the question."""
    found = [mention for mention in named if isinstance(mention.value, Company)]
    has_capitals = any(text[mention.start].isupper() for mention in found)
    sure = [mention for mention in found if not _may_be_a_word(text, mention, has_capitals)]
    kept = [m for m in found if m in sure or not sure or _is_joined(text, m, found)]
    return [m for m in named if m in kept or (m not in found and is_a_subject(text, m, kept))]


class ProseNames:
    """`find_companies` for prose, where a capital proves less than it does in a question.

    It remembers the companies that it has `met`. No company is named by `places` alone.
    """

    def __init__(self, companies: Companies, places: frozenset[str]) -> None:
        self._places = places
        self.met: dict[str, Company] = {}
        self._companies = companies
        self._lookup = cache(self._find_in_run)

    def find(self, text: str) -> Iterator[Mention[Company]]:
        for mention in self._candidates(text):
            company = _disambiguate(mention.value, self.met.values())
            if isinstance(company, Company) and self._is_name(text, mention, company):
                self.met.setdefault(company.id, company)
                yield Mention(mention.start, mention.end, company)

    def _candidates(self, text: str) -> Iterator[Mention[Named]]:
        if text[:2].islower() and len(text) < 300:  # Typed in haste, with no capitals to go by.
            yield from find_companies(text, self._companies)
            return
        for run in _RUN.finditer(text):
            for found in self._lookup(run[0]):
                yield Mention(run.start() + found.start, run.start() + found.end, found.value)

    def _find_in_run(self, run: str) -> list[Mention[Named]]:
        first, _, rest = run.partition(" ")
        if not rest and is_plain(first) and not re.match("[A-Z]{2}", first):
            return []
        found = _shift(find_companies(_FRAME + run, self._companies), -len(_FRAME))
        unknown = found and not isinstance(found[0].value, Company | AmbiguousCompany)
        if rest and unknown and found[0].start == 0:  # "While Apple", "Chipmaker Nvidia"
            return _shift(self._lookup(rest), len(first) + 1)
        return found

    def _is_name(self, text: str, mention: Mention[Named], company: Company) -> bool:
        """Whether the words mean the company. "Form" and "North America" only look like one."""
        words = _POSSESSIVE.sub("", text[mention.start : mention.end])
        key, name = name_key(words), name_key(company.name)
        known = company.has_facts or company.rank <= WELL_KNOWN_RANK
        if re.fullmatch(r"\$(?:[KMB]|MM|BN)", words) or (text.isupper() and is_plain(words)):
            return False  # "$M" is a unit.
        after = text[mention.start + len(words) : mention.end + 60]
        if words.startswith(("$", "CIK")):
            return True
        if words.isupper() and ticker_key(words) == company.id:
            # "NOW had" is a ticker, and "LOW capex" in mid-sentence a word that is stressed.
            leads = mention.start == 0 or after.startswith(("'", "\u2019"))
            return not is_plain(words) or company.id in self.met or (leads and _is_subject(after))
        if (words.islower() and re.search(r"\d", words)) or self._places.issuperset(key.split()):
            return False
        if not all(is_ordinary(word) or word in self._places for word in key.split()):
            in_name = key.replace(" ", "") in name.replace(" ", "") and len(key) > 4
            by_ticker = ticker_key(words) == company.id and not f"{name} ".startswith(f"{key} ")
            return not by_ticker or in_name or (words.islower() and known)
        if " " in key or key != words.lower():
            return known and (key == name or name.startswith(key))
        whole = key == name or key in TRADE_NAMES or company.id in self.met
        # "Target prices" may open a sentence, but in "Target was" no noun follows the word.
        following = re.match(" ([a-z]+)", after)
        opens = mention.start == 0 and following and not _AFTER_A_NAME.fullmatch(following[1])
        if whole:
            return known and (not opens or _is_subject(after))
        return known and bool(
            ACTS.match(after) or (company.rank <= 400 and _stands_as_name(text, mention))
        )


class KnownNames(Generic[T]):
    """Finds a few given companies, such as a ledger's or a library's, without the index."""

    def __init__(self, names: Iterable[tuple[str, T]], tickers: Iterable[tuple[str, T]]) -> None:
        """Each of `names`, which are `squashed`, and of `tickers` comes with what it stands for."""
        self._names: defaultdict[str, list[T]] = defaultdict(list)
        self._tickers: defaultdict[str, list[T]] = defaultdict(list)
        for name, value in names:
            self._names[name].append(value)
        for ticker, value in tickers:
            self._tickers[ticker.replace(".", "-")].append(value)
        self._prefixes = {name[: n + 1] for name in self._names for n in range(len(name))}

    def find(self, text: str) -> Iterator[Mention[T]]:
        """Every reading, so both "Delta" and "Delta Air Lines" where the text has the longer."""
        words = list(_TOKEN.finditer(text))
        named_until = 0
        for index, first in enumerate(words):
            for value in self._by_ticker(_POSSESSIVE.sub("", first[0])):
                yield Mention(*first.span(), value)
            for last in words[index : index + MAX_WORDS + 2]:
                written = text[first.start() : last.end()]
                keys = self._keys(written, last[0])
                if not keys & self._prefixes or re.search(r"[^\w\s.,&'\u2019!/$-]", written):
                    break
                is_listed = bool(
                    named_until and _JOINED.fullmatch(text, named_until, first.start())
                )
                if last[0].lower() in _LINKS or self._is_only_a_word(written, is_listed):
                    continue
                for key in sorted(keys & self._names.keys()):
                    named_until = last.end()
                    yield from (Mention(first.start(), last.end(), v) for v in self._names[key])

    @staticmethod
    def _is_only_a_word(written: str, is_listed: bool) -> bool:
        """True of "At" and "target", but not of "Target", "target's" or "Walmart and target"."""
        if not written.isalpha():
            return False
        return is_plain(written) or (written.islower() and is_ordinary(written) and not is_listed)

    def _by_ticker(self, word: str) -> list[T]:
        ticker = word.removeprefix("$").upper().replace(".", "-")
        if ticker not in self._tickers:
            return []
        is_a_word = not word.isupper() and (is_ordinary(word) or len(word) == 1)
        is_meant = word[0] == "$" or not (is_a_word or ticker in INITIALS)
        return self._tickers[ticker] if is_meant else []

    @staticmethod
    def _keys(written: str, last_word: str) -> set[str]:
        """With and without a possessive, and without a legal form that has its capital."""
        spellings = {written, _POSSESSIVE.sub("", written)}
        is_marked = last_word[0].isupper() or last_word == written
        return {squashed(name_key(s) if is_marked else s) for s in spellings}


def squashed(name: str) -> str:
    """A name in lower case, without spaces or punctuation, for comparing."""
    return "".join(word for word in name_words(name) if word != "and")


def aliases(company: str) -> tuple[str, ...]:
    """What a company may be called, `squashed`: Advanced Micro Devices is also `amd`."""
    key = name_key(company)
    words = [word for word in key.split() if word != "and"]
    starts = [words[:n] for n in range(1, len(words) + 1)]
    aliases = ["".join(s) for s in starts if s == words or not all(map(is_ordinary, s))]
    if len(words) > 2 and not is_ordinary(initials := "".join(word[0] for word in words)):
        aliases.append(initials)
    aliases += [squashed(trade) for trade, full in TRADE_NAMES.items() if key.startswith(full)]
    return tuple(aliases)


def unique_aliases(names: Mapping[str, str]) -> Iterable[tuple[str, str]]:
    """Each alias that fits only one of these companies, with its id. `names` is by id.

    Among so few, a name's first or last word will do too: "Delta", "Disney".
    """
    named = {id: name for id, name in names.items() if name != id}
    claimed: defaultdict[str, set[str]] = defaultdict(set)
    for id, name in named.items():
        words = name_key(name).split()
        starts = (" ".join(words[:count]) for count in range(1, len(words)))
        parts = [start for start in starts if not is_plain(start) and start not in _GENERIC]
        parts += [word for word in words[-1:] if not is_ordinary(word)]
        for alias in (*aliases(name), *map(squashed, parts)):
            claimed[alias].add(id)
    partial = {
        a: min(ids) for a, ids in claimed.items() if len(ids) == 1 and a.upper() not in INITIALS
    }
    return (partial | {squashed(name_key(name)): id for id, name in named.items()}).items()


@dataclass(frozen=True, slots=True)
class _Token:
    text: str
    start: int
    end: int
    #: Whether its capital is a sign of a name, and not just of a new sentence or a headline.
    marked: bool
    possessive: bool


class _Scan:
    """One pass over a text, looking its words up in the index of companies."""

    def __init__(self, text: str, companies: Companies) -> None:
        self._text = text
        self._companies = companies
        self._terms = blanked(
            text,
            *find_metrics(text),
            *find_periods(text),
            *NOT_METRICS.finditer(text),
            fill=READ,
        )
        matches = list(_TOKEN.finditer(text))
        plain = [match[0] for match in matches[1:] if is_plain(match[0])]
        # In a headline, or with caps lock on, capitals say nothing.
        self._cased = not plain or any(word.islower() for word in plain)
        self._tokens = [self._token(match) for match in matches]

    def mentions(self) -> list[Mention[Named]]:
        found: list[Mention[Named]] = []
        doubtful: list[Mention[Company]] = []
        index = 0
        while index < len(self._tokens):
            run = self._run(index)
            if self._is_a_verb(run):
                index += 1
                continue
            length, named = self._longest_name(run) or (1, self._one_word(run[0]))
            if isinstance(named, Company) and self._is_namesake(run, length):
                named = None
            if (
                not named
                and run[0].marked
                and run[0].text[0].isupper()
                and not self._is_term(run[0])
            ):
                length, named = self._unlisted(run)
            if length == 1 and self._starts_another_name(run, named):
                index += 2
                continue
            if named:
                found.append(Mention(run[0].start, run[length - 1].end, named))
            elif company := self._ordinary_name(run[0]):
                doubtful.append(Mention(run[0].start, run[0].end, company))
            index += length
        found += [mention for mention in doubtful if self._is_used_as_name(mention, found)]
        return sorted(found, key=lambda mention: mention.start)

    def _is_a_verb(self, run: Sequence[_Token]) -> bool:
        """Whether a word opens a sentence and has an object, as in "Build me a table"."""
        opens = self._text[max(0, run[0].start - 3) : run[0].start].strip()[-1:] in ".?!"
        return opens and len(run) > 1 and run[1].text in _OBJECTS and not run[0].text.isupper()

    def _token(self, match: re.Match[str]) -> _Token:
        before = self._text[max(0, match.start() - 12) : match.start()].rstrip(" \"'(*-#>")
        opens = not before or before[-1] in ".?!:\n"
        marked = not match[0].islower() and match[0][0].isalpha()
        possessive = bool(_POSSESSIVE.search(match[0]))
        if is_ordinary(match[0]) and (opens or not self._cased):
            marked = marked and possessive and self._cased and not is_plain(match[0])
        return _Token(match[0], match.start(), match.end(), marked, possessive)

    def _run(self, index: int) -> list[_Token]:
        """The words from here on that could be one name."""
        run = [self._tokens[index]]
        for token in self._tokens[index + 1 : index + MAX_WORDS]:
            between = self._text[run[-1].end : token.start]
            legal = token.text.lower() in LEGAL_FORMS - {"and"} and between in (", ", ". ")
            is_short = between == ". " and len(run[-1].text) < 4
            if between not in _SPACES and not legal and not is_short:
                break
            run.append(token)
        return run

    def _longest_name(self, run: Sequence[_Token]) -> tuple[int, Named] | None:
        for length in range(len(run), 1, -1):
            words = run[:length]
            if words[-1].text in (*_LINKS, "as", "new") or words[0].text.lower() in _LINKS:
                continue
            if self._is_term(words[-1]) and not words[-1].marked:
                continue
            everyday = all(is_ordinary(w.text) or self._is_term(w) for w in words)
            for text in self._spellings(words):
                key = name_key(text)
                if " " not in key and not words[-1].text[0].isupper() and "&" not in text:
                    continue  # "target company" is no name, but "Target Corp" is.
                named = self._by_name(text)
                whole = isinstance(named, Company) and name_key(named.name) == key
                capitals = words[-1].marked and words[0].text[0].isupper()
                if named and (capitals or not everyday or (whole and _well_known(named, 2500))):
                    return length, named
        return None

    def _one_word(self, token: _Token) -> Named | None:
        text = _POSSESSIVE.sub("", token.text)
        if re.fullmatch(r"\$[A-Za-z][\w.-]*|CIK\W*\d+|\d{6,10}|[A-Z\d]{1,6}\.[A-Z]{1,2}", text):
            explicit = text[0] == "$" or not re.fullmatch(r"[A-Z]\.[A-Z]|\d+", text)
            named = self._resolve(text)
            return named if explicit or isinstance(named, Company) else None
        if self._is_term(token) or text.upper() in INITIALS or text[0] == "$" or text.isdigit():
            return None
        if is_ordinary(text) and not token.marked and not (text.isupper() and self._cased):
            return None
        if text.isupper() and self._companies.by_ticker(text):
            return self._resolve(text)
        if is_plain(text) or len(text) == 1:
            return None
        for spelling in self._spellings([token]):
            found = self._by_name(spelling)
            if not found and (token.marked or token.possessive or not text.endswith("s")):
                found = self._companies.by_last_name(spelling)
            if found and self._is_name(token, found):
                return found
        company = self._companies.by_ticker(text)
        return company if company and _well_known(company) and not is_ordinary(text) else None

    def _is_name(self, token: _Token, named: Named) -> bool:
        if is_ordinary(token.text):
            # "Target" is a company and "Services" is not, though some names start with it.
            return _well_known(named) and (
                token.possessive
                or isinstance(named, Company)
                or name_key(token.text) in ("united", "american", "general", "national")
            )
        return token.marked or _well_known(named)

    def _starts_another_name(self, run: Sequence[_Token], named: Named | None) -> bool:
        """Whether a word that only spells a ticker begins a name: "Sam's Club" is not SAM."""
        word = _POSSESSIVE.sub("", run[0].text)
        is_ticker = isinstance(named, Company) and word.istitle() and word.upper() == named.id
        if not is_ticker or len(run) == 1 or not run[1].marked or self._is_term(run[1]):
            return False
        return self._by_name(word) != named

    def _is_namesake(self, run: Sequence[_Token], length: int) -> bool:
        """Whether a name only starts a longer one: "Tesla Biohealing Inc" is not Tesla."""
        rest = [token.text for token in run[length:] if token.marked]
        return len(rest) == len(run) - length > 1 and name_words(rest[-1])[-1] in (
            "inc",
            "corp",
            "ltd",
        )

    def _unlisted(self, run: Sequence[_Token]) -> tuple[int, Named | None]:
        """Resolve capitalised words that the index lacks, which a provider may know."""
        words = [run[0]]
        while len(words) < len(run) and not words[-1].possessive:
            following = run[len(words)]
            is_owned = self._text[words[-1].end] in "'\u2019"
            if is_owned or not following.marked or self._is_term(following):
                break
            words.append(following)
        bare = [_POSSESSIVE.sub("", word.text) for word in words]
        if all(is_ordinary(word) or word.upper() in INITIALS for word in bare):
            return 1, None
        return len(words), self._resolve(self._spellings(words)[-1])

    def _ordinary_name(self, token: _Token) -> Company | None:
        if not is_ordinary(token.text) or is_plain(token.text) or self._is_term(token):
            return None
        if token.text.lower() in _GENERIC:
            return None
        named = self._by_name(_POSSESSIVE.sub("", token.text))
        return named if isinstance(named, Company) and _well_known(named, 500) else None

    def _is_used_as_name(self, mention: Mention[Company], found: Sequence[Mention[Named]]) -> bool:
        """Whether an ordinary word is a name here: "target's margin", "walmart and target"."""
        word = self._text[mention.start : mention.end]
        if _POSSESSIVE.search(word) and name_key(mention.value.name) == name_key(word[:-2]):
            return True
        if re.match(r" \w", self._terms[mention.end :]) and not is_plain(
            self._terms[mention.end :].split()[0].strip("?.,")
        ):
            return False
        return not found or _is_joined(self._text, mention, found)

    def _spellings(self, words: Sequence[_Token]) -> list[str]:
        """As written, for "McDonald's", and then without a possessive."""
        text = self._text[words[0].start : words[-1].end]
        return list(dict.fromkeys([text, _POSSESSIVE.sub("", text)]))

    def _is_term(self, token: _Token) -> bool:
        return self._terms[token.start] == READ

    def _by_name(self, text: str) -> Named | None:
        try:
            return self._companies.by_name(text)
        except AmbiguousCompany as error:
            return error

    def _resolve(self, text: str) -> Named:
        try:
            return self._companies.resolve(text)
        except Unavailable as error:
            return error


def _is_subject(after: str) -> bool:
    """Whether a verb, a possessive or a metric follows a name."""
    return bool(ACTS.match(after)) or any(m.start < 12 for m in find_metrics(after))


def _well_known(named: Named, rank: int = WELL_KNOWN_RANK) -> bool:
    candidates = named.candidates if isinstance(named, AmbiguousCompany) else [named]
    return any(isinstance(c, Company) and (c.rank <= rank or c.has_facts) for c in candidates)


def _may_be_a_word(text: str, mention: Mention[Named], has_capitals: bool) -> bool:
    """Whether only their spelling makes words a company, as with "pace" or "quantum computing"."""
    is_household = isinstance(mention.value, Company) and mention.value.rank <= 150
    words = text[mention.start : mention.end]
    if all(map(is_ordinary, words.split())) and not _well_known(mention.value, 2500):
        return True  # "North America" starts a small company's name.
    is_bare = words.isalpha() or (has_capitals and not _POSSESSIVE.search(words))
    return words.islower() and is_bare and not is_household


def _is_joined(text: str, mention: Mention[Named], others: Sequence[Mention[Named]]) -> bool:
    """Whether a comma, "and" or "versus" links a name to one of the others."""
    others = [other for other in others if other is not mention]
    between = (text[min(mention.end, m.end) : max(mention.start, m.start)] for m in others)
    return any(map(_JOINED.fullmatch, between))


def _disambiguate(named: Named, others: Collection[Company]) -> Named:
    """Settle an ambiguous name by the other companies: beside Delta, "United" is the airline."""
    if not isinstance(named, AmbiguousCompany):
        return named
    ids, sics = {other.id for other in others}, {other.sic for other in others} - {None}
    fitting = [company for company in named.candidates if company.id in ids]
    fitting = fitting or [company for company in named.candidates if company.sic in sics]
    return fitting[0] if len(fitting) == 1 else named


def _shift(mentions: list[Mention[Named]], by: int) -> list[Mention[Named]]:
    return [Mention(found.start + by, found.end + by, found.value) for found in mentions]


def _stands_as_name(text: str, mention: Mention[Named]) -> bool:
    """Whether an ordinary word stands as a name would, as in "than Delta." or "Delta and"."""
    before, after = (
        text[max(0, mention.start - 9) : mention.start],
        text[mention.end : mention.end + 6],
    )
    listed = re.search(r"(?:^|\b(?:than|for|at|versus|vs\.?|with|and) )$", before)
    return bool(listed and re.match(r"$|[.,;:]| (?:and|vs|in|was|is)\b| [A-Z]{1,2}\d", after))
