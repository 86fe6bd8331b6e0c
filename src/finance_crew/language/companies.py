"""Companies, wherever a text names them. An ordinary word is never taken for one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from finance_crew.errors import Unavailable
from finance_crew.language.metrics import NOT_METRICS, find_metrics
from finance_crew.language.periods import find_periods
from finance_crew.language.words import INITIALS, READ, Mention, blanked, is_ordinary, is_plain
from finance_crew.market.companies import AmbiguousCompany, Companies
from finance_crew.market.directory import Company
from finance_crew.market.names import LEGAL_FORMS, name_key, name_words

MAX_WORDS = 6
#: Without a capital to mark it, a word names only a company this prominent, or one stored.
WELL_KNOWN_RANK = 1500

_TOKEN = re.compile(r"CIK\W{0,2}\d+|\$?\w+(?:[.&'\u2019-]\w+)*|&")
_POSSESSIVE = re.compile(r"['\u2019]s$", re.IGNORECASE)
_LINKS = ("and", "&", "of", "the", "de", "for")
_JOINED = re.compile(r"(?i)(['\u2019]s)?[\s,]*(,|and|or|vs\.?|versus|with|to|against|than)\s*")

Named = Company | Unavailable


@dataclass(frozen=True, slots=True)
class _Token:
    text: str
    start: int
    end: int
    #: Whether its capital is a sign of a name, and not just of a new sentence or a headline.
    marked: bool
    possessive: bool


def find_companies(text: str, companies: Companies) -> list[Mention[Named]]:
    """Each name, ticker or CIK in order. A name that fits none, or several, is its error."""
    found = _Scan(text, companies).mentions()
    sics = {m.value.sic for m in found if isinstance(m.value, Company) and m.value.sic}
    return [replace(m, value=_in_context(m.value, sics)) for m in found]


def is_a_subject(text: str, unknown: Mention[Named], found: Sequence[Mention[Named]]) -> bool:
    """Whether an unknown name stands where a company would, unlike a product's or a person's."""
    marked = re.search(r"['\u2019]s$|^\$|\.\w", text[unknown.start : unknown.end])
    ambiguous = isinstance(unknown.value, AmbiguousCompany)
    return bool(not found or marked or ambiguous or _is_joined(text, unknown, found))


def _is_joined(text: str, mention: Mention[Named], others: Sequence[Mention[Named]]) -> bool:
    between = (text[min(mention.end, m.end) : max(mention.start, m.start)] for m in others)
    return any(map(_JOINED.fullmatch, between))


def _in_context(named: Named, sics: set[str]) -> Named:
    """Beside Delta, "United" is the one that is an airline."""
    if isinstance(named, AmbiguousCompany):
        alike = [company for company in named.candidates if company.sic in sics]
        return alike[0] if len(alike) == 1 else named
    return named


class _Scan:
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
            if named:
                found.append(Mention(run[0].start, run[length - 1].end, named))
            elif company := self._ordinary_name(run[0]):
                doubtful.append(Mention(run[0].start, run[0].end, company))
            index += length
        found += [mention for mention in doubtful if self._is_vouched_for(mention, found)]
        return sorted(found, key=lambda mention: mention.start)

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
            if between != " " and not legal and not (between == ". " and len(run[-1].text) < 4):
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

    def _is_namesake(self, run: Sequence[_Token], length: int) -> bool:
        """ "Tesla Biohealing Inc" is not Tesla."""
        rest = [token.text for token in run[length:] if token.marked]
        return len(rest) == len(run) - length > 1 and name_words(rest[-1])[-1] in (
            "inc",
            "corp",
            "ltd",
        )

    def _unlisted(self, run: Sequence[_Token]) -> tuple[int, Named | None]:
        """Capitalised words that the directory lacks: FMP may know them, or nobody does."""
        words = [run[0]]
        while len(words) < len(run) and not words[-1].possessive:
            if not run[len(words)].marked or self._is_term(run[len(words)]):
                break
            words.append(run[len(words)])
        bare = [_POSSESSIVE.sub("", word.text) for word in words]
        if all(is_ordinary(word) or word.upper() in INITIALS for word in bare):
            return 1, None
        return len(words), self._resolve(self._spellings(words)[-1])

    def _ordinary_name(self, token: _Token) -> Company | None:
        if not is_ordinary(token.text) or is_plain(token.text) or self._is_term(token):
            return None
        named = self._by_name(_POSSESSIVE.sub("", token.text))
        return named if isinstance(named, Company) and _well_known(named, 500) else None

    def _is_vouched_for(self, mention: Mention[Company], found: Sequence[Mention[Named]]) -> bool:
        """ "target" is a company in "target's margin" and in "walmart and target"."""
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


def _well_known(named: Named, rank: int = WELL_KNOWN_RANK) -> bool:
    candidates = named.candidates if isinstance(named, AmbiguousCompany) else [named]
    return any(isinstance(c, Company) and (c.rank <= rank or c.has_facts) for c in candidates)
