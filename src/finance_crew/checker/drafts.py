"""Checking a model's draft against the ledger, and removing the claims that fail."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from finance_crew.checker.citations import judge_sentence
from finance_crew.checker.claims import Claim, Verdict
from finance_crew.checker.ledger_index import LedgerIndex
from finance_crew.checker.prose import Statement, statements
from finance_crew.checker.quotations import SPAN, Pages, numbers_in
from finance_crew.checker.tokens import is_vouching
from finance_crew.evidence import CITATION, Ledger
from finance_crew.text.numbers import SCALE
from finance_crew.text.sentences import RULE, find_sentences, pieces
from finance_crew.text.times import numbers_besides_times

_CUT = "\0"
_NOTHING_LEFT = re.compile(r"[\s>*_#]*(?:[-+•]|\d+[.)])?[\s*_\0]*")
_LISTED = re.compile(r"\s*(?:[-*+•] |\d+[.)] |\|)")
_MALFORMED = re.compile(r"\{[^{}]*\}?|\[\^?\s*[EP]?\d+[\d.,EP ]*\]|\([EP]\d+[\d.,EP ]*\)|\bE\d+\b")
_DRESSED = re.compile(
    r"(?P<before>[$€£¥]|(?<![\w}])[-\u2212])?\{\s*(?P<id>E\d+)\s*\}"
    rf"(?P<after>%|(?: (?=[a-z]{{2}}))?(?i:{SCALE}|percent|euros)\b)?"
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
    return _remove_spans(draft, [(fault.start, fault.end) for fault in faults])


def loses_opening(draft: str, faults: Sequence[Fault]) -> bool:
    """Whether one of the faults is its first sentence, which should hold the answer."""
    return any(not re.search(r"\w", draft[: fault.start]) for fault in faults)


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
        self._index = LedgerIndex(ledger)
        self._pages = Pages(ledger, question)
        self._asked = {(number.kind, number.value) for number in numbers_in(question)}
        self._topic = self._index.topic_of(question)

    def faults(self, draft: str) -> Iterator[Fault]:
        own_words = self._without_quotations(draft)
        for statement in statements(own_words, self._index.lexicon(), self._topic):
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
        text = SPAN.sub("", text)  # `Pages` says what is wrong with one that is left.
        for found in _MALFORMED.findall(re.sub(r"https?://\S+", "", CITATION.sub("", text))):
            if self._pages.mentions(found):  # An E190 is an aircraft.
                continue
            yield f"{found[:30]} is not a citation: write one id of the evidence, as in {{E1}}"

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
        for claim, verdict in judge_sentence(statement, self._index):
            disputed = verdict.outcome == "contradicted"
            is_typed = not claim.subject.cited and claim.quantity and not claim.is_unnumbered
            if verdict.outcome == "supported" or not (disputed or is_typed):
                continue
            if not is_typed or not (
                self._pages.states(claim, passages, disputed=disputed)
                or (not disputed and self._pages.is_name(claim.words, statement.text))
                or (not disputed and self._is_threshold(claim, statement, verdict))
            ):
                yield self._message(claim, verdict, passages)

    def _is_threshold(self, claim: Claim, statement: Statement, verdict: Verdict) -> bool:
        """ "Margins above 20%" repeats the question, unless it is said of a company."""
        quantity = claim.quantity
        if not quantity or (quantity.kind, quantity.value) not in self._asked:
            return False
        bound = quantity.hedge in ("above", "below")
        if bound and not any(token.company for token in statement.tokens):
            return True
        if bound and len(statement.claims) > 1 and not verdict.figure:
            return True
        return bool(_THRESHOLD.search(statement.text))

    def _message(self, claim: Claim, verdict: Verdict, passages: Sequence[str]) -> str:
        reason = verdict.reason
        if not claim.subject.cited:
            reason = f'"{claim.words}" is not supported: {reason}'
        if verdict.figure and (id := self._index.id_of(verdict.figure)):
            return reason if id == claim.subject.cited else f"{reason} (see {{{id}}})"
        if claim.quantity and not claim.subject.cited:
            if source := self._pages.stating(claim):
                return f"{reason}; if it is from {{{source}}}, cite that in the same sentence"
            if passages:
                return f"{reason}, and {{{passages[0]}}} does not say so of that company"
        return reason


def _remove_spans(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Cut spans out of Markdown so that what is left is still well formed."""
    kept, position = [], 0
    for start, end in sorted(spans):
        # Emphasis that opens in one sentence may close in the next.
        unpaired = "**" * (text.count("**", start, end) % 2)
        kept += [text[position:start].replace(_CUT, ""), _CUT, unpaired]
        position = max(position, end)
    lines = ("".join(kept) + text[position:].replace(_CUT, "")).splitlines()
    remaining = _without_orphans(_without_empty_tables([_close_up(line) for line in lines]))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(remaining)).strip()


def _close_up(line: str) -> str:
    """The line closed up around its cuts, or a lone cut if nothing is left of it."""
    if _CUT not in line:
        return line
    if _NOTHING_LEFT.fullmatch(line):
        return _CUT
    return re.sub(r" \*\*$", "**", re.sub(r"\0(\*\*)? *", r"\1", line).rstrip())


def _without_empty_tables(lines: Sequence[str]) -> list[str]:
    """A table that lost its header, or every row, goes whole."""
    kept = list(lines)
    for index, line in enumerate(lines):
        if index and "|" in line and RULE.fullmatch(line):
            end = index + 1
            while end < len(lines) and (lines[end] == _CUT or "|" in lines[end]):
                end += 1
            if lines[index - 1] == _CUT or set(lines[index + 1 : end]) == {_CUT}:
                kept[index - 1 : end] = _CUT * (end - index + 1)
    return kept


def _without_orphans(lines: Sequence[str]) -> list[str]:
    """Drop a heading or a lead-in whose whole content was cut."""
    kept: list[str] = []
    cut, following = False, ""
    for line in reversed(lines):
        if line == _CUT:
            cut = True
        elif not line.strip():
            kept.append(line)
        elif not (cut and _is_orphan(line, following)):
            kept.append(line)
            cut, following = False, line
    return kept[::-1]


def _is_orphan(line: str, following: str) -> bool:
    if depth := _depth(line):
        return not following or 0 < _depth(following) <= depth
    one_sentence = len(find_sentences(line)) == 1
    return line.rstrip("* ").endswith(":") and one_sentence and not _LISTED.match(following)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip("#"))
