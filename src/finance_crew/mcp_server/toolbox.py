"""What a client may call, and what one call does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from finance_crew.errors import Unavailable, UsageError, unknown
from finance_crew.evidence.factcheck import FactCheck
from finance_crew.evidence.ledger import Note
from finance_crew.finance.figures import Gap
from finance_crew.market.market import Market
from finance_crew.mcp_server import answers
from finance_crew.mcp_server.answers import Answer
from finance_crew.mcp_server.ledger import RecentLedger
from finance_crew.settings import Settings
from finance_crew.tools import TOOLS
from finance_crew.tools.workspace import Workspace

Arguments = Mapping[str, Any]

CHECK = (
    "Fact-checks the figures in a text against the filings. Each claim is supported, contradicted "
    "or unverifiable, and comes with the right figure. Use it on a draft before showing it."
)


class CheckArguments(BaseModel):
    text: str = Field(description="Plain text or Markdown that names its companies and periods")


@dataclass(frozen=True)
class Offer:
    description: str
    arguments: type[BaseModel]
    answer: Callable[[Arguments], Answer]


class Toolbox:
    """Calls share only their figures' ids. A `Market` remembers answers and outages for good."""

    def __init__(self, settings: Settings, as_of: date | None) -> None:
        self._settings = settings
        self._as_of = as_of
        self._ledger = RecentLedger()
        workspace = self._workspace()
        self.offers = {
            tool.name: Offer(tool.description, tool.args_schema, partial(self._find, name))
            for name, tool in ((name, make(workspace=workspace)) for name, make in TOOLS.items())
        } | {"check": Offer(CHECK, CheckArguments, self._check)}

    def call(self, name: str, arguments: Arguments) -> Answer:
        if not (offer := self.offers.get(name)):
            raise UsageError(unknown("tool", name, self.offers))
        return offer.answer(arguments)

    def _workspace(self) -> Workspace:
        workspace = Workspace(self._settings, Market(self._settings, self._as_of))
        workspace.ledger = self._ledger
        return workspace

    def _find(self, name: str, arguments: Arguments) -> Answer:
        workspace = self._workspace()
        tool = TOOLS[name](workspace=workspace)
        try:
            findings = list(tool.find(**tool.read(arguments)))
        except Unavailable as error:
            findings = [Gap.of(error, metric=name)]
        findings += [*workspace.market.failures(), *map(Note, workspace.market.notices())]
        return answers.of_findings(findings, self._ledger)

    def _check(self, arguments: Arguments) -> Answer:
        if len(arguments) != 1 or not isinstance(text := arguments.get("text"), str):
            raise UsageError('check takes one argument, "text", which is a string.')
        return answers.of_check(FactCheck.of(text, self._workspace().market), self._ledger)
