"""One run's dealings with memory: what it is told beforehand, and what it leaves."""

from dataclasses import replace
from functools import partial

from finance_crew.documents.embedding import load_embedder
from finance_crew.documents.knowledge import preferences
from finance_crew.errors import FinanceCrewError
from finance_crew.evidence.ledger import Ledger, Note
from finance_crew.language.request import Context, Request
from finance_crew.memory.findings import findings
from finance_crew.memory.preferences import Tastes, read_tastes, split_preferences
from finance_crew.memory.recall import MAX_PREFERENCES, recall
from finance_crew.memory.store import MAX_TEXT, MemoryStore
from finance_crew.runs.records import Commission
from finance_crew.settings import Settings

#: How many of a thread's earlier questions a model is shown.
TURNS_SHOWN = 3


class Recollection:
    """Preferences that the message states are stored at once. `question` is the rest of it."""

    def __init__(self, commission: Commission, settings: Settings) -> None:
        self._commission = commission
        self._settings = settings
        self._is_new = commission.turns is None
        self._notes: list[Note] = []
        self.store = MemoryStore(settings.home)
        stated, self.question = split_preferences(commission.heading.question)
        for text in stated if self._is_new else ():
            memory = self.store.add("preference", text)
            told = f"Remembered. `finance-crew memory forget {memory.id}` undoes it."
            self._notes.append(Note(told, is_answer=not self.question))
        self._memories = self.store.all()
        self._noted = preferences(settings)
        turns = self.store.turns(commission.thread) if commission.thread else []
        self._turns = turns[: commission.turns]
        self._has_its_turn = any(q == self.question for q, _ in turns[len(self._turns) :])

    def commission(self) -> Commission:
        """The run's, with what memory has added to it."""
        if not self._is_new:
            return self._commission
        return replace(self._commission, turns=len(self._turns), notes=tuple(self._notes))

    @property
    def context(self) -> Context | None:
        """What the thread's last question was about."""
        return self._turns[-1][1] if self._turns else None

    @property
    def tastes(self) -> Tastes:
        return read_tastes(
            [*(m.text for m in self._memories if m.kind == "preference"), *self._noted]
        )

    def recalled(self, request: Request) -> list[str]:
        """What the agents are told."""
        settings = self._settings
        companies = [company.id for company in request.companies]
        find = partial(recall, self._memories, self.question, companies, settings.home)
        try:
            memories = find(load_embedder(download=not settings.offline))
        except FinanceCrewError as error:
            memories = find(None)
            told = f"{str(error).rstrip('.')}, so the crew ran without recall of similar questions."
            self._notes.append(Note(told))
        noted = [f"The user's preference: {line[:MAX_TEXT]}" for line in self._noted]
        return [*noted[:MAX_PREFERENCES], *map(str, memories)]

    def conversation(self) -> str:
        """The thread so far, for a model that must make sense of a follow-up."""
        lines = [
            f'- "{question}" (about {", ".join(context.companies) or "no company"})'
            for question, context in self._turns[-TURNS_SHOWN:]
        ]
        return "\n".join(["The question follows these:", *lines]) if lines else ""

    def keep_feedback(self, text: str) -> None:
        self.store.add("feedback", text[:MAX_TEXT], self.question)

    def keep(self, checked_draft: str, ledger: Ledger, request: Request) -> None:
        # What held on an earlier day is not a finding of today.
        for company, text in findings(checked_draft, ledger).items():
            if not self._commission.heading.as_of:
                self.store.add("finding", text, self.question, company)
        if (thread := self._commission.thread) and self.question and not self._has_its_turn:
            context = request.context()
            if not context.companies:  # A screen's matches, or those that a model chose.
                context = replace(context, companies=list(ledger.companies))
            self.store.add_turn(thread, self.question, context)
