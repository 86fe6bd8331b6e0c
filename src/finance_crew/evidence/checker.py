"""The check between a model's draft and the reader."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from finance_crew.evidence.claims import Claim, Verdict
from finance_crew.evidence.excision import excised
from finance_crew.evidence.holdings import Holdings
from finance_crew.evidence.judging.judge import judge
from finance_crew.evidence.ledger import CITATION, Ledger
from finance_crew.evidence.quotations import Pages, numbers_in
from finance_crew.evidence.reading.statements import Statement, statements
from finance_crew.evidence.reading.tokens import is_vouching
from finance_crew.evidence.reading.topic import Topic
from finance_crew.language.layout import pieces
from finance_crew.language.times import numbers_besides_times

_MALFORMED = re.compile(r"\{[^{}]*\}?|\[\^?\s*[EP]?\d+[\d.,EP ]*\]|\([EP]\d+[\d.,EP ]*\)|\bE\d+\b")
_DRESSED = re.compile(
    r"(?P<before>[$€£¥]|(?<![\w}])[-\u2212])?\{\s*(?P<id>E\d+)\s*\}"
    r"(?P<after>%| (?:thousand|[mb]illion|trillion|percent|euros)\b|(?:[KMB]|bn)\b)?"
)
_THRESHOLD = re.compile(r"(?i)\b(?:threshold|cut-?off|limit|ceiling|floor|bar|criteri\w+|mark)\b")


@dataclass(frozen=True, slots=True)
class Fault:
    """`draft[start:end]` must not reach the reader. `reason` tells the writer why."""

    start: int
    end: int
    reason: str


def check_draft(draft: str, ledger: Ledger, question: str) -> list[Fault]:
    """Every sentence, list item or table row that the ledger does not support, in order."""
    return list(_Review(ledger, question).faults(draft))


def without(draft: str, faults: Sequence[Fault]) -> str:
    """The draft with its faulty claims cut out, and no empty bullet, table or section left."""
    return excised(draft, [(fault.start, fault.end) for fault in faults])


def vouching_citations(draft: str) -> set[int]:
    """Where each citation starts that follows its own typed number: `$14,997 million ({E3})`."""
    citations = list(CITATION.finditer(draft))
    starts, previous = set(), 0
    for citation in citations:
        before = draft[max(previous, citation.start() - 80) : citation.start()].replace("*", "")
        numbers = numbers_besides_times(before)
        between = before[numbers[-1].end :] if numbers else "\n"
        if citation[1][0] == "E" and "\n" not in between and is_vouching(between):
            starts.add(citation.start())
        previous = citation.end()
    return starts


class _Review:
    def __init__(self, ledger: Ledger, question: str) -> None:
        self._ids = ledger.figures.keys() | ledger.passages.keys()
        self._units = {id: figure.unit for id, figure in ledger.figures.items()}
        self._holdings = Holdings(ledger)
        self._pages = Pages(ledger, question)
        self._asked = {(number.kind, number.value) for number in numbers_in(question)}
        self._named = list({m.value for m in self._holdings.find_companies(question)})

    def faults(self, draft: str) -> Iterator[Fault]:
        own_words = self._without_quotations(draft)
        topic = Topic(self._named[0] if len(self._named) == 1 else None)
        for statement in statements(own_words, self._holdings.lexicon(), topic):
            start, end = statement.piece.start, statement.piece.end
            text = own_words[start:end]
            problems = [*self._bad_ids(text), *self._garbled(text), *self._pages.problems(text)]
            problems = problems or list(self._unsupported(statement))
            if problems:
                yield Fault(start, end, "; ".join(dict.fromkeys(problems)))

    def _without_quotations(self, draft: str) -> str:
        """A passage's own words are its publisher's claims. They keep their length here."""
        letters = list(draft)
        for piece in pieces(draft):
            for quoted in self._pages.verbatim(draft[piece.start : piece.end]):
                start, end = (piece.start + offset for offset in quoted.span(1))
                letters[start:end] = "~" * (end - start - 1) + re.sub(r"[^.!?]", "~", quoted[1][-1])
        return "".join(letters)

    def _bad_ids(self, text: str) -> Iterator[str]:
        for id in CITATION.findall(text):
            if id not in self._ids:
                yield f"{{{id}}} is not in the evidence"
        for match in _MALFORMED.finditer(re.sub(r"https?://\S+", "", CITATION.sub("", text))):
            yield f"{match[0][:30]} is not a citation: write one id of the evidence, as in {{E1}}"

    def _garbled(self, text: str) -> Iterator[str]:
        """A citation prints its own sign, currency and scale, which must not be overruled."""
        for match in _DRESSED.finditer(text):
            unit = self._units.get(match["id"], "")
            stray = match["before"] not in (None, "$" * unit.startswith("USD"))
            stray |= match["after"] not in (None, "%" * (unit == "percent"))
            if unit and stray:
                yield f"write {{{match['id']}}} alone: it prints with its sign, currency and unit"

    def _unsupported(self, statement: Statement) -> Iterator[str]:
        passages = self._pages.cited(statement.text)
        for claim in statement.claims:
            if claim.is_worded and claim.forecast:
                continue  # "If revenue falls" asserts nothing.
            verdict = judge(claim, self._holdings)
            disputed = verdict.outcome == "contradicted"
            reported = not claim.subject.cited and not (disputed and claim.is_worded)
            if not (
                verdict.outcome == "supported"
                or (reported and self._pages.states(claim, passages, disputed=bool(verdict.figure)))
                or (not disputed and self._is_threshold(claim, statement, verdict))
            ):
                yield self._message(claim, verdict, passages)

    def _is_threshold(self, claim: Claim, statement: Statement, verdict: Verdict) -> bool:
        """ "Margins above 20%" repeats the question, unless it is said of a company."""
        quantity = claim.quantity
        if not quantity or (quantity.kind, quantity.value) not in self._asked:
            return False
        bound = quantity.hedge in ("above", "below")
        if bound and not statement.companies:
            return True
        if bound and len(statement.claims) > 1 and not verdict.figure:
            return True
        return bool(_THRESHOLD.search(statement.text))

    def _message(self, claim: Claim, verdict: Verdict, passages: Sequence[str]) -> str:
        reason = verdict.reason
        if not claim.subject.cited:
            reason = f'"{claim.words}" is not supported: {reason}'
        if verdict.figure and (id := self._holdings.id_of(verdict.figure)):
            return reason if id == claim.subject.cited else f"{reason} (see {{{id}}})"
        if claim.quantity and not claim.subject.cited:
            if source := self._pages.stating(claim):
                return f"{reason}; if it is from {{{source}}}, cite that in the same sentence"
            if passages:
                return f"{reason}, and {{{passages[0]}}} does not say so of that company"
        return reason
