"""What a run recalls from memory, and what it leaves there. No model is called."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from finance_crew.documents.embedding import Embedder, Excerpt, Vectors, cosine, load_embedder
from finance_crew.documents.knowledge import preferences
from finance_crew.errors import FinanceCrewError
from finance_crew.evidence import CITATION, Ledger, Note
from finance_crew.finance.display import show, title
from finance_crew.memory.preferences import Tastes, read_tastes, split_preferences
from finance_crew.memory.store import EMBEDDINGS, MAX_TEXT, Memory, MemoryStore
from finance_crew.runs.records import RunRequest
from finance_crew.settings import Settings
from finance_crew.text.question import Context, Request

MAX_PREFERENCES = 8
MAX_OTHERS = 3
#: How many of a thread's earlier questions a model is shown.
TURNS_SHOWN = 3
#: How many of the newest memories are compared with a question.
SEARCHED = 300
#: Cosine similarity below which a memory is about something else.
MIN_SIMILARITY = 0.45


class RunMemory:
    """One run's use of memory. Preferences that the message states are stored at once."""

    def __init__(self, request: RunRequest, settings: Settings) -> None:
        self._request = request
        self._settings = settings
        self._is_new = request.turns is None
        self._notes: list[Note] = []
        self.store = MemoryStore(settings.home)
        #: `question` is the message less the preferences in it.
        stated, self.question = split_preferences(request.heading.question)
        for text in stated if self._is_new else ():
            memory = self.store.add("preference", text)
            told = f"Remembered. `finance-crew memory forget {memory.id}` undoes it."
            self._notes.append(Note(told, is_answer=not self.question))
        self._memories = self.store.all()
        self._written_preferences = preferences(settings)
        turns = self.store.turns(request.thread) if request.thread else []
        self._turns = turns[: request.turns]
        self._has_its_turn = any(q == self.question for q, _ in turns[len(self._turns) :])

    def annotate(self, request: RunRequest) -> RunRequest:
        """A new run's request, with its place in the thread and what memory tells the reader."""
        if not self._is_new:
            return request
        return replace(request, turns=len(self._turns), notes=tuple(self._notes))

    @property
    def last_topic(self) -> Context | None:
        """What the thread's last question was about."""
        return self._turns[-1][1] if self._turns else None

    @property
    def tastes(self) -> Tastes:
        stated = [memory.text for memory in self._memories if memory.kind == "preference"]
        return read_tastes([*stated, *self._written_preferences])

    def recall(self, request: Request) -> list[str]:
        """The preferences and memories that bear on a question, worded for the agents."""
        settings = self._settings
        companies = [company.id for company in request.companies]
        find = partial(relevant_memories, self._memories, self.question, companies, settings.home)
        try:
            memories = find(load_embedder(download=not settings.offline))
        except FinanceCrewError as error:
            memories = find(None)
            told = f"{str(error).rstrip('.')}, so the crew ran without recall of similar questions."
            self._notes.append(Note(told))
        written = self._written_preferences[:MAX_PREFERENCES]
        return [*(f"The user's preference: {p[:MAX_TEXT]}" for p in written), *map(str, memories)]

    def conversation(self) -> str:
        """The thread so far, for a model that must make sense of a follow-up."""
        lines = [
            f'- "{question}" (about {", ".join(topic.companies) or "no company"})'
            for question, topic in self._turns[-TURNS_SHOWN:]
        ]
        return "\n".join(["The question follows these:", *lines]) if lines else ""

    def remember_feedback(self, text: str) -> None:
        self.store.add("feedback", text[:MAX_TEXT], self.question)

    def remember_answer(self, checked_draft: str, ledger: Ledger, request: Request) -> None:
        """Store the figures that the answer cited, and the question's turn in its thread."""
        if not self._request.heading.as_of:  # What held on an earlier day is no finding of today.
            for company, text in findings(checked_draft, ledger).items():
                self.store.add("finding", text, self.question, company)
        if (thread := self._request.thread) and self.question and not self._has_its_turn:
            topic = request.context()
            if not topic.companies:  # A screen's matches, or those that a model chose.
                topic = replace(topic, companies=list(ledger.companies))
            self.store.add_turn(thread, self.question, topic)


def relevant_memories(
    memories: list[Memory],
    question: str,
    companies: Collection[str],
    home: Path,
    embed: Embedder | None,
) -> list[Memory]:
    """Every preference, then findings on these companies and feedback on questions like this."""
    preferences = [memory for memory in memories if memory.kind == "preference"]
    others = [m for m in memories if m.kind != "preference"]
    others = [m for m in others if not (m.company and companies) or m.company in companies]
    others = others[:SEARCHED]
    scores = (
        _similarities(others, question, home, embed) if embed and others else [0.0] * len(others)
    )
    ranked = sorted(zip(scores, others, strict=True), key=lambda pair: pair[0], reverse=True)
    near = [m for score, m in ranked if score >= MIN_SIMILARITY or m.company in companies]
    return preferences[:MAX_PREFERENCES] + near[:MAX_OTHERS]


def _similarities(
    memories: list[Memory], question: str, home: Path, embed: Embedder
) -> list[float]:
    excerpts = [Excerpt("memory", 0, f"{memory.question} {memory.text}") for memory in memories]
    vectors = Vectors(home / EMBEDDINGS / "chroma")
    with FileLock(home / f"{EMBEDDINGS}.lock"):
        try:
            stored = vectors.of(excerpts, embed)
        finally:
            vectors.close()
    [asked] = embed([question])
    return [cosine(asked, vector) for vector in stored]


def findings(checked_draft: str, ledger: Ledger) -> dict[str, str]:
    """By company, the figures that the answer cited.

    Code words them, so nothing that a model or a page wrote can get into memory.
    """
    figures, companies = ledger.figures, ledger.companies
    found: dict[str, str] = {}
    for id in dict.fromkeys(CITATION.findall(checked_draft)):
        if (figure := figures.get(id)) and figure.company in companies:
            so_far = found.get(figure.company, f"{companies[figure.company]}:")
            longer = f"{so_far} {title(figure)} {figure.period} {show(figure)};"
            if len(longer) <= MAX_TEXT:
                found[figure.company] = longer
    return {company: f"{text[:-1]}." for company, text in found.items()}
