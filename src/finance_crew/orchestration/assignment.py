"""One question on its way through the crew."""

from functools import cached_property

from finance_crew.documents.knowledge import has_relevant
from finance_crew.evidence.checker import Fault, check_draft
from finance_crew.evidence.ledger import Ledger
from finance_crew.language.feedback import amended, read_follow_up
from finance_crew.language.request import Request
from finance_crew.market.market import Market
from finance_crew.orchestration.config import CrewConfig, fill
from finance_crew.orchestration.docket import Docket
from finance_crew.orchestration.models import model_name
from finance_crew.orchestration.options import CrewOptions
from finance_crew.orchestration.recollection import Recollection
from finance_crew.orchestration.review import Review
from finance_crew.orchestration.terminal import Terminal
from finance_crew.orchestration.training import instructions
from finance_crew.runs.budget import Budget, Meter
from finance_crew.runs.recording import Recording
from finance_crew.settings import BUILTIN, Settings
from finance_crew.tools import TOOLS


class Assignment:
    """It outlives a crew: sending a specialist back is a fresh crew on the same assignment."""

    def __init__(
        self,
        recording: Recording,
        settings: Settings,
        budget: Budget | None = None,
        review: bool = False,
    ) -> None:
        self.recording = recording
        self.settings = settings
        self.config = CrewConfig.load(settings.config, TOOLS)
        self.options = CrewOptions.load(settings.config)
        self.orchestration = recording.commission.orchestration or self.options.orchestration
        self.training = instructions()
        #: The limits that the user set, without the defaults.
        self.budget = (budget or Budget()).over(self.options.budget)
        self.meter = Meter(self.budget)
        self.terminal = Terminal(self.meter)
        self.review = Review(self.terminal, self.meter, review)
        self.market = Market(settings, recording.commission.heading.as_of)
        self.recollection = Recollection(recording.commission, settings)
        self.docket = Docket(self.config, recording)
        #: What the summarizer said it lacked, once it has sent for more.
        self.lacking: str | None = None
        self.send_backs_left = settings.send_backs
        #: Whether this round is the person's own doing, so that only its draft need be shown.
        self.is_redoing = False
        self._readings: dict[int, Request] = {}

    @property
    def question(self) -> str:
        return self.recollection.question

    @property
    def request(self) -> Request:
        """The question as the built-in planner reads it, changed as the person has asked."""
        return self._after(len(self.docket.feedback))

    def has_changed(self, since: int, until: int | None = None) -> bool:
        """Whether the request differs between these counts of feedback."""
        return self._after(since) is not (self.request if until is None else self._after(until))

    @cached_property
    def is_in_documents(self) -> bool:
        """Whether the user's own documents have something to say about the question."""
        return has_relevant(self.settings, self.question)

    @property
    def tasks(self) -> list[str]:
        """Those that take part. A sequential crew has no manager."""
        return self.config.order[self.orchestration == "sequential" :]

    def model(self, task: str) -> str:
        agent = self.config.agents[self.config.tasks[task].agent]
        return model_name(agent, self.settings, self.recording.commission.model)

    def is_builtin(self, task: str) -> bool:
        return self.model(task) == BUILTIN

    def fill(self, template: str) -> str:
        today = self.market.as_of or self.recording.commission.heading.written
        return fill(template, {"question": self.question, "today": str(today)})

    def faults(self, draft: str, ledger: Ledger) -> list[Fault]:
        """A threshold that the person named is no claim, in the question or in feedback."""
        said = [self.question, *(feedback.text for feedback in self.docket.feedback)]
        return check_draft(draft, ledger, " ".join(said))

    def _after(self, heard: int) -> Request:
        """The request after this many pieces of feedback."""
        heard = min(heard, len(self.docket.feedback))
        if heard not in self._readings:
            if heard:
                before, said = self._after(heard - 1), self.docket.feedback[heard - 1]
                request = amended(before, said.text, self.market) or before
            else:
                request = read_follow_up(self.question, self.market, self.recollection.context)
            self._readings.setdefault(heard, request)
        return self._readings[heard]
