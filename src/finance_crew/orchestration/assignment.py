"""One question on its way through the crew."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from finance_crew.documents.knowledge import has_relevant
from finance_crew.evidence.checker import Fault, check_draft
from finance_crew.language.request import Request, read_request
from finance_crew.market.market import Market
from finance_crew.orchestration.config import CrewConfig, fill
from finance_crew.orchestration.recollection import Recollection
from finance_crew.reports.digest import digest
from finance_crew.settings import Settings
from finance_crew.tools import TOOLS
from finance_crew.tools.workspace import Workspace

#: About 4,000 tokens of figures, which leaves a window of 8,000 room for a draft and its faults.
MAX_EVIDENCE = 8000


@dataclass
class Assignment:
    """It outlives a crew: sending a specialist back is a fresh crew on the same assignment."""

    config: CrewConfig
    workspace: Workspace
    recollection: Recollection
    #: From `--model`. It overrides both the YAML and `MODEL`.
    model: str | None = None
    review: bool = False
    #: The manager's brief for each specialist task that it chose.
    briefs: dict[str, str] = field(default_factory=dict)
    #: What the summarizer said it lacked, once it has sent for more.
    lacking: str | None = None
    send_backs_left: int = 0
    #: How many claims the checker cut from each task's output.
    removed: dict[str, int] = field(default_factory=dict)

    @classmethod
    def open(
        cls,
        message: str,
        settings: Settings,
        as_of: date | None = None,
        model: str | None = None,
        review: bool = False,
        thread: str | None = None,
    ) -> "Assignment":
        config = CrewConfig.load(settings.config, TOOLS)
        workspace = Workspace(settings, Market(settings, as_of))
        return cls(config, workspace, Recollection(message, thread, workspace), model, review)

    @property
    def question(self) -> str:
        return self.recollection.question

    @cached_property
    def request(self) -> Request:
        """The question as the built-in planner reads it."""
        return read_request(self.question, self.workspace.market, self.recollection.context)

    @cached_property
    def is_in_documents(self) -> bool:
        """Whether the user's own documents have something to say about the question."""
        return has_relevant(self.workspace.settings, self.question)

    def fill(self, template: str) -> str:
        today = self.workspace.market.as_of or date.today()
        return fill(template, {"question": self.question, "today": str(today)})

    def evidence(self) -> str:
        ledger = self.workspace.ledger
        companies, notes = list(ledger.companies.values()), [note.text for note in ledger.notes]
        figures, passages = ledger.figures, ledger.passages
        if (
            self.lacking
        ):  # What does not fit is cut from the end, and the newest is what was lacking.
            figures, passages = dict(reversed(figures.items())), dict(reversed(passages.items()))
        return digest(MAX_EVIDENCE, companies, figures, passages, ledger.gaps, notes)

    def faults(self, draft: str) -> list[Fault]:
        return check_draft(draft, self.workspace.ledger, self.question)
