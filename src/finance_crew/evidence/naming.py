"""The companies that prose names, where a capital alone proves less than it does in a question."""

import re
from collections.abc import Iterator
from functools import cache

from finance_crew.evidence.reading.tokens import ACTS
from finance_crew.evidence.reading.vocabulary import PLACES
from finance_crew.language.companies import WELL_KNOWN_RANK, Named, find_companies
from finance_crew.language.metrics import find_metrics
from finance_crew.language.words import Mention, is_ordinary, is_plain
from finance_crew.market.companies import AmbiguousCompany, Companies
from finance_crew.market.directory import Company
from finance_crew.market.names import TRADE_NAMES, name_key, ticker_key

_CAPITALISED = r"\$?(?:[a-z\d]{0,4}[A-Z]|[a-z]+(?=['\u2019]s))[\w&]*"
_WORD = rf"{_CAPITALISED}(?:[.'\u2019-]\w+)*"
_RUN = re.compile(
    rf"CIK\W{{0,2}}\d+|(?<![\w$]){_WORD}"
    rf"(?:(?:,? |(?<=\b\w)\. )(?:(?:&|and|of|of the|de) )?{_WORD}){{0,7}}"
    r"(?:(?<=[A-Z]{2}) \d\d(?:['\u2019]s)?(?![\w%]|[.,]\d))?"  # "WD 40"
)
#: Each run of capitals is looked up once, in the middle of a sentence, whatever it stood in.
_FRAME = "and so it was that it was so for "


class Naming:
    def __init__(self, companies: Companies) -> None:
        self.met: dict[str, Company] = {}
        self._companies = companies
        self._lookup = cache(self._in_run)

    def mentions(self, text: str) -> Iterator[Mention[Company]]:
        for mention in self._candidates(text):
            company = self._meant(mention.value)
            if company and self._is_name(text, mention, company):
                self.met.setdefault(company.id, company)
                yield Mention(mention.start, mention.end, company)

    def _candidates(self, text: str) -> Iterator[Mention[Named]]:
        if text[:2].islower() and len(text) < 300:  # Typed in haste, with no capitals to go by.
            yield from find_companies(text, self._companies)
            return
        for run in _RUN.finditer(text):
            for found in self._lookup(run[0]):
                yield Mention(run.start() + found.start, run.start() + found.end, found.value)

    def _in_run(self, run: str) -> list[Mention[Named]]:
        first, _, rest = run.partition(" ")
        if not rest and is_plain(first):
            return []
        found = _moved(find_companies(_FRAME + run, self._companies), -len(_FRAME))
        unknown = found and not isinstance(found[0].value, Company | AmbiguousCompany)
        if rest and unknown and found[0].start == 0:  # "While Apple", "Chipmaker Nvidia"
            return _moved(self._lookup(rest), len(first) + 1)
        return found

    def _meant(self, named: Named) -> Company | None:
        """After Delta Air Lines, "United" is the one that is an airline."""
        if isinstance(named, AmbiguousCompany):
            sics = {company.sic for company in self.met.values()} - {None}
            fitting = [c for c in named.candidates if c.id in self.met]
            fitting = fitting or [c for c in named.candidates if c.sic in sics]
            return fitting[0] if len(fitting) == 1 else None
        return named if isinstance(named, Company) else None

    def _is_name(self, text: str, mention: Mention[Named], company: Company) -> bool:
        """ "Form" is a ticker, and some company's name starts with "North America"."""
        words = re.sub(r"['\u2019]s$", "", text[mention.start : mention.end])
        key, name = name_key(words), name_key(company.name)
        known = company.has_facts or company.rank <= WELL_KNOWN_RANK
        if re.fullmatch(r"\$(?:[KMB]|MM|BN)", words) or (text.isupper() and is_plain(words)):
            return False  # "$M" is a unit.
        if words.startswith(("$", "CIK")) or (words.isupper() and ticker_key(words) == company.id):
            return True
        if (words.islower() and re.search(r"\d", words)) or PLACES.issuperset(key.split()):
            return False
        if not all(is_ordinary(word) or word in PLACES for word in key.split()):
            in_name = key.replace(" ", "") in name.replace(" ", "") and len(key) > 4
            by_ticker = ticker_key(words) == company.id and not f"{name} ".startswith(f"{key} ")
            return not by_ticker or in_name or (words.islower() and known)
        if " " in key or key != words.lower():
            return known and (key == name or name.startswith(key))
        whole = key == name or key in TRADE_NAMES or company.id in self.met
        after = text[mention.start + len(words) : mention.end + 60]
        subject = ACTS.match(after) or any(m.start < 12 for m in find_metrics(after))
        opens = mention.start == 0 and re.match(" (?!and |vs)[a-z]", after)
        if whole:
            return known and bool(subject or not opens)
        return known and bool(
            ACTS.match(after) or (company.rank <= 400 and _is_beside(text, mention))
        )


def _moved(mentions: list[Mention[Named]], by: int) -> list[Mention[Named]]:
    return [Mention(found.start + by, found.end + by, found.value) for found in mentions]


def _is_beside(text: str, mention: Mention[Named]) -> bool:
    """ "Than Delta" and "Delta and" treat an ordinary word as a name, if no capital follows."""
    before, after = (
        text[max(0, mention.start - 9) : mention.start],
        text[mention.end : mention.end + 6],
    )
    listed = re.search(r"(?:^|\b(?:than|for|at|versus|vs\.?|with|and) )$", before)
    return bool(listed and re.match(r"$|[.,;:]| (?:and|vs|in|was|is)\b| [A-Z]{1,2}\d", after))
