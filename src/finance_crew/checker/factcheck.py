"""Fact-checking anyone's text. A claim is contradicted only when its reading leaves no doubt."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from finance_crew.checker.arithmetic import find_working
from finance_crew.checker.claims import Claim, Finding, ListedClaim, Verdict
from finance_crew.checker.comparables import said
from finance_crew.checker.filings import Filings
from finance_crew.checker.judge import judge
from finance_crew.checker.prose import Statement, statements
from finance_crew.checker.references import References
from finance_crew.checker.tokens import NARROWING
from finance_crew.checker.tolerances import follows_from_rounded, reconsidered
from finance_crew.documents.formats import Document, visible_markdown, without_images
from finance_crew.errors import UsageError
from finance_crew.market.market import Market
from finance_crew.text.numbers import find_numbers
from finance_crew.text.sentences import unstyled
from finance_crew.text.words import Mention, blanked, stems

MAX_BYTES = 1_000_000


@dataclass(frozen=True, slots=True)
class FactCheck:
    """What `check` answers, on the command line, in Python and over MCP."""

    findings: list[Finding]
    notes: list[str]
    #: The text as it was read, and its sentences in which no claim was found.
    text: str = ""
    unchecked: list[Mention[str]] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        text: str,
        market: Market,
        name: str = "The text",
        references: References | None = None,
        list_claims: Callable[[str], Sequence[ListedClaim]] | None = None,
    ) -> "FactCheck":
        """Check a text against the filings and any `references`. A model may `list_claims` too."""
        text = without_images(text).removeprefix("\ufeff")
        if len(text.encode(errors="replace")) > MAX_BYTES:
            raise UsageError(f"{name} is over {MAX_BYTES:,} bytes. Check it in parts.")
        if text.startswith("%PDF") or re.search(r"[\0\ud800-\udfff]", text):
            raise UsageError(
                f"{name} is not UTF-8 text. Save it as plain text or Markdown in UTF-8."
            )
        if not text.strip():
            raise UsageError(f"{name} is empty. Give a text with claims about companies.")
        check = _Check(text := visible_markdown(text), market, references)
        refused = sum(
            not check.add(listed) for listed in (list_claims(text) if list_claims else ())
        )
        notes = [f"Of the claims that the model listed, {refused} did not stand in the text."]
        return cls(
            check.findings(), market.notices() + notes * bool(refused), text, check.unchecked()
        )

    @classmethod
    def of_document(
        cls,
        document: Document,
        market: Market,
        name: str,
        against: Mapping[Path, Document],
        list_claims: Callable[[str], Sequence[ListedClaim]] | None = None,
    ) -> "FactCheck":
        """Check a file's text, with a note for whatever was not read of it or of the others."""
        references = References({path: each.pages() for path, each in against.items()})
        checked = cls.of(document.text, market, name, references, list_claims)
        if document.omission:
            checked.notes.append(f"{name} was checked in part: {document.omission}.")
        for path, other in against.items():
            if other.omission:
                checked.notes.append(f"{path} was read in part: {other.omission}.")
        return checked

    @property
    def is_contradicted(self) -> bool:
        return any(finding.verdict.outcome == "contradicted" for finding in self.findings)

    @property
    def unchecked_note(self) -> str | None:
        """A warning that silence about a sentence does not make it true."""
        count = len(self.unchecked)
        sentences = (
            "1 sentence states no figure and was"
            if count == 1
            else f"{count} sentences state no figure and were"
        )
        return f"{sentences} not checked." if count else None

    def to_json(self) -> dict[str, Any]:
        claims = [finding.to_json(f"E{n}") for n, finding in enumerate(self.findings, start=1)]
        unchecked = [sentence.value for sentence in self.unchecked]
        return {"claims": claims, "unchecked": unchecked, "notes": self.notes}


def check_text(text: str, market: Market, references: References | None = None) -> list[Finding]:
    """A verdict on every claim, in order."""
    return _Check(text, market, references).findings()


class _Check:
    """One text, with its claims and their verdicts."""

    def __init__(self, text: str, market: Market, references: References | None) -> None:
        self._text, self._references = text, references
        self._filings = Filings(market, references)
        self._line_ends = [match.end() for match in re.finditer(r"\r\n?|\n", text)]
        working = list(find_working(text))
        self._results = [n.value.value for each in working for n in find_numbers(each.result)[:1]]
        # An expression's numbers are its inputs, and say nothing of the metric named beside it.
        rest = blanked(text, *(Mention(each.start, each.end, None) for each in working))
        self._statements = list(statements(rest, self._filings.lexicon()))
        self._piece_ends = [statement.piece.end for statement in self._statements]
        tokens = [token for statement in self._statements for token in statement.tokens]
        self._companies = [t.company.id for t in tokens if t.company and t.company.id]
        self._first_time = next((t.when for t in tokens if t.when and t.when.anchored), None)
        self._findings = [
            self._finding(w.start, w.end, f"{text[w.start : w.end]} = {w.result}", w.verdict)
            for w in working
        ]
        namesake = None
        for statement in self._statements:
            # "Target sold less" may change the subject, though "Target prices rose" does not.
            if any(token.company for token in statement.tokens):
                namesake = None
            elif statement.tokens and statement.tokens[0].is_unknown:
                namesake = self._filings.namesake(statement.tokens[0].text) or namesake
            spans = {id(claim): (start, end) for start, end, claim in statement.located(rest)}
            for claim in (c for c in statement.claims if not (c.is_worded and c.forecast)):
                start, end = spans.get(id(claim), (statement.piece.end, statement.piece.end))
                doubt = claim.doubt or (namesake and f"it may be about {namesake}")
                own = replace(claim, doubt=doubt)
                verdict = self._verdict(own, statement)
                self._findings.append(self._finding(start, end, claim.words, verdict, own))

    def findings(self) -> list[Finding]:
        written = {
            (figure.metric, figure.period): f.claim.quantity.value.copy_sign(figure.value)
            for f in self._findings
            if f.verdict.outcome == "supported" and (figure := f.verdict.figure)
            if f.claim and f.claim.quantity
        }
        found = []
        for finding in self._findings:
            claim, figure = finding.claim, finding.verdict.figure
            is_open = finding.verdict.outcome != "supported" and claim and not claim.doubt
            if is_open and claim and figure and follows_from_rounded(claim, figure, written):
                reason = f"{said(figure, self._filings)}; it follows from the rounded inputs"
                finding = replace(finding, verdict=Verdict("supported", reason, figure))
            found.append(finding)
        return sorted(found, key=lambda finding: bisect_left(self._piece_ends, finding.start))

    def unchecked(self) -> list[Mention[str]]:
        """The sentences that state nothing that could be checked, true or not."""
        checked = {bisect_left(self._piece_ends, finding.start) for finding in self._findings}
        return [
            Mention(each.piece.start, each.piece.end, each.text)
            for n, each in enumerate(self._statements)
            if n not in checked
            and each.piece.role in ("sentence", "item")
            and each.text[-1:] != ":"
        ]

    def add(self, listed: ListedClaim) -> bool:
        """Judge a claim as a model read it. False if its words or its number are not in the text.

        The model settles only what the code could not read. It overrules no verdict.
        """
        if not (span := listed.find_in(self._text)):
            return False
        start, end = span
        own = [
            finding for finding in self._findings if finding.start <= end and start <= finding.end
        ]
        if not listed.value:
            verdict = Verdict("unverifiable", "it states no figure, so it was not checked")
            self._findings += [] if own else [self._finding(start, end, listed.span, verdict)]
        elif all(map(_is_unread, own)):
            statement = next(statements(listed.sentence, self._filings.lexicon()))
            for claim in [claim for claim in statement.claims if claim.quantity][-1:]:
                company = claim.subject.company
                if not company or company.id not in (None, *self._companies):
                    claim = replace(claim, obstacle="the text does not name that company")
                verdict = self._verdict(claim, statement)
                verdict = replace(verdict, reason=f"{verdict.reason} (as the model read it)")
                self._findings = [finding for finding in self._findings if finding not in own]
                self._findings.append(self._finding(start, end, listed.value, verdict, claim))
        return True

    def _finding(
        self, start: int, end: int, words: str, verdict: Verdict, claim: Claim | None = None
    ) -> Finding:
        """A verdict on `text[start:end]`, with the sentence and the line that it stands in."""
        index = bisect_left(self._piece_ends, start)
        pieces = [statement.piece for statement in self._statements[index : index + 1]]
        first, last = min([start, *(p.start for p in pieces)]), max([end, *(p.end for p in pieces)])
        line = bisect_right(self._line_ends, first) + 1
        return Finding(unstyled(self._text[first:last]), words, line, verdict, start, end, claim)

    def _verdict(self, claim: Claim, statement: Statement) -> Verdict:
        """The catalogue's verdict, or else what another fact or a reference says of the number."""
        verdict = reconsidered(claim, judge(claim, self._filings), self._filings)
        if (
            verdict.outcome == "supported"
            or claim.obstacle
            or claim.is_unnumbered
            or not claim.quantity
        ):
            return verdict
        is_worked, figure = any(map(claim.quantity.admits, self._results)), verdict.figure
        is_reported = figure and not figure.inputs and "measure" in claim.named
        if verdict.outcome == "contradicted" and is_worked and not is_reported:
            # Its working may follow another definition. Its inputs are checked where they stand.
            verdict = Verdict(
                "unverifiable", f"{verdict.reason}; but it has its own working", figure
            )
        for other in self._other_verdicts(claim, statement, verdict):
            if other and other.outcome == "supported":
                return other
            if other and not (figure or is_worked):
                verdict = other
        return verdict

    def _other_verdicts(
        self, claim: Claim, statement: Statement, verdict: Verdict
    ) -> Iterator[Verdict | None]:
        """What the filing's other facts say, and then the references.

        A company or a time that the sentence does not name may be the one that the text began with.
        """
        context, company = " ".join([*statement.headings, statement.text]), claim.subject.company
        ids, times = [company.id] if company and company.id else [], [claim.subject.when]
        if not any(token.company and token.company.id for token in statement.tokens):
            ids += self._companies[:1]
        if self._first_time and times[0].carried and not times[0].quarters_back:
            times.append(replace(self._first_time, carried=True))
        is_read = bool(verdict.figure) and not claim.doubt
        # With no word but the metric's, "sales" is no short way to say "cost of sales".
        in_full = is_read or bool(verdict.figure and claim.keywords <= stems(claim.term))
        is_forecast = claim.forecast and claim.subject.measure and not claim.qualifier
        for id, when in () if is_forecast else dict.fromkeys(product(ids, times)):
            dated = replace(claim, subject=replace(claim.subject, when=when))
            yield self._filings.judge_by_label(dated, id, context, in_full=in_full)
            if not is_read:
                yield self._filings.judge_by_text(dated, id, statement.text)
        if not is_read:
            yield self._filings.judge_by_part(claim, statement.tokens)
        if self._references and verdict.outcome != "contradicted":
            yield self._references.judge(claim, context)


def _is_unread(finding: Finding) -> bool:
    """Whether it has no verdict for want of a reading, and not as a forecast or as "adjusted"."""
    claim = finding.claim
    is_other = not claim or claim.forecast or (claim.qualifier or "").lower() in NARROWING
    return finding.verdict.outcome == "unverifiable" and not is_other
