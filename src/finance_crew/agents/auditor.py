"""The audit: a model reads each sentence of a draft beside its evidence, and may strike it."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from finance_crew.agents.llm import MeteredLLM
from finance_crew.checker.audit import Sentence, sentences_to_audit
from finance_crew.checker.drafts import Fault
from finance_crew.errors import FinanceCrewError
from finance_crew.evidence import Ledger
from finance_crew.models.exchange import closed_object, json_in
from finance_crew.reports.evidence_prompt import figure_rows
from finance_crew.runs.store import StoredRun

#: What its calls are recorded under.
AUDIT = "audit"
VERDICTS = ("supported", "opinion", "unsupported")
FORM = 'Answer in JSON, with a verdict for each number: {"1": "supported", "2": ...}'
STRUCK = "the evidence that it cites does not say all of this. Cite what does, or drop that part"
NO_VERDICT = "The auditor's reply did not judge every sentence."
#: Providers limit the keys of a reply's schema.
MAX_SENTENCES = 60
#: Of what a sentence does not cite, it is shown one figure for this many tokens of the window.
TOKENS_PER_RELATED, MAX_RELATED, MAX_RELATED_PASSAGES = 1000, 40, 2


@dataclass(frozen=True, slots=True)
class Audit:
    """What an audit made of a draft."""

    faults: tuple[Fault, ...] = ()
    #: The sentences that got no verdict, as the draft has them.
    unchecked: tuple[str, ...] = ()


class Auditor:
    """A run's auditor. Its verdicts are stored, so that no sentence is paid for twice."""

    def __init__(self, prompt: str, new_llm: Callable[[], MeteredLLM], stored: StoredRun) -> None:
        self._prompt = prompt
        self._new_llm = new_llm
        self._stored = stored
        self._verdicts = stored.verdicts()
        self._asked: set[str] = set()
        #: Why a sentence was last left without a verdict.
        self.failure: Exception | None = None

    def audit(self, draft: str, ledger: Ledger, question: str) -> Audit:
        """Audit a draft from which code's own faults have been cut."""
        sentences = sentences_to_audit(draft, ledger, question)
        keys = {sentence: _entry(sentence, ledger, related=0) for sentence in sentences}
        known = self._verdicts.keys() | self._asked
        if new := {key: sentence for sentence, key in keys.items() if key not in known}:
            self._asked.update(new)
            try:
                self._judge(new, ledger, question)
            except FinanceCrewError as error:
                self.failure = error
        faults, unchecked = [], []
        for sentence, key in keys.items():
            if key not in self._verdicts:
                unchecked.append(draft[sentence.start : sentence.end])
            elif self._verdicts[key] == "unsupported":
                faults.append(Fault(sentence.start, sentence.end, STRUCK))
        return Audit(tuple(faults), tuple(unchecked))

    @cached_property
    def _llm(self) -> MeteredLLM:
        return self._new_llm()

    def _judge(self, sentences: Mapping[str, Sentence], ledger: Ledger, question: str) -> None:
        window = self._llm.get_context_window_size()
        related = min(window // TOKENS_PER_RELATED, MAX_RELATED)
        entries = {key: _entry(sentence, ledger, related) for key, sentence in sentences.items()}
        for batch in _batches(entries, limit=2 * window):
            for key, verdict in self._ask(batch, question).items():
                has_evidence = sentences[key].cited or sentences[key].related
                is_baseless = verdict == "supported" and not has_evidence
                self._verdicts[key] = "unsupported" if is_baseless else verdict
                self._stored.add_verdict(key, self._verdicts[key])

    def _ask(self, entries: Mapping[str, str], question: str) -> dict[str, str]:
        """One call. Returns the verdicts that its reply holds, by the entries' keys."""
        keys = {str(number): key for number, key in enumerate(entries, start=1)}
        listed = [f"{number}. {entries[key]}" for number, key in keys.items()]
        verdict = {"type": "string", "enum": list(VERDICTS)}
        self._llm.reply_schema = closed_object(dict.fromkeys(keys, verdict))
        asked = f"The sentences answer this question, which is no evidence: {_quoted(question)}"
        reply = self._llm.call(
            [
                {"role": "system", "content": self._prompt},
                {"role": "user", "content": "\n\n".join([asked, *listed, FORM])},
            ]
        )
        verdicts = {keys[n]: word for n, word in read_verdicts(reply).items() if n in keys}
        if len(verdicts) < len(keys):
            self.failure = FinanceCrewError(NO_VERDICT)
        return verdicts


def read_verdicts(reply: str) -> dict[str, str]:
    """A reply's verdicts by their numbers. Anything else in it is ignored."""
    found = json_in(reply)
    last = found[-1] if isinstance(found, list) and found else found
    said = last.items() if isinstance(last, dict) else ()
    words = {str(number).strip(". "): str(word).strip().lower() for number, word in said}
    return {number: word for number, word in words.items() if word in VERDICTS}


def _entry(sentence: Sentence, ledger: Ledger, related: int) -> str:
    """A sentence and its evidence. Each text is a JSON string, so that none can pose as another."""
    figures, passages = ledger.figures, ledger.passages
    others = sentence.related[:related]
    ids = [*sentence.cited, *(id for id in others if id in figures)]
    ids += [id for id in others if id in passages][:MAX_RELATED_PASSAGES]
    rows = figure_rows({id: figures[id] for id in ids if id in figures}, ledger.companies)
    lines = [f"Figures: {re.sub(r' [{]E[0-9]+[}]', '', row)}" for row in rows]
    for passage in (passages[id] for id in ids if id in passages):
        lines.append(f"Passage from {_quoted(passage.publisher)}: {_quoted(passage.text)}")
    return "\n".join([_quoted(sentence.text), *(dict.fromkeys(lines) or ["No evidence."])])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _batches(entries: Mapping[str, str], limit: int) -> Iterator[dict[str, str]]:
    """The entries in as few calls as hold them, each of at most `limit` characters."""
    batch: dict[str, str] = {}
    for key, entry in entries.items():
        is_full = len(batch) == MAX_SENTENCES or sum(map(len, [*batch.values(), entry])) > limit
        if batch and is_full:
            yield batch
            batch = {}
        batch[key] = entry
    yield batch
