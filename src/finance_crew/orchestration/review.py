"""The pause for a person's feedback that a task's `human_input` asks for."""

import sys

from crewai.agents.parser import AgentFinish
from crewai.core.providers.human_input import ExecutorContext, SyncHumanInputProvider

from finance_crew.evidence.checker import without
from finance_crew.evidence.ledger import CITATION
from finance_crew.finance.display import show
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.internals import revise
from finance_crew.orchestration.tasks import NEED, PlanTask
from finance_crew.reports.plain import printable

ACCEPTS = ("", "ok", "okay", "y", "yes")


class Review(SyncHumanInputProvider):
    """CrewAI's own prompt hides the draft, and crashes at the end of input."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment

    def handle_feedback(
        self, formatted_answer: AgentFinish, context: ExecutorContext
    ) -> AgentFinish:
        while (feedback := self._ask(str(formatted_answer.output), context)).lower() not in ACCEPTS:
            self._assignment.recollection.keep_feedback(feedback)
            formatted_answer = revise(context, feedback)
        context.ask_for_human_input = False
        return formatted_answer

    def _ask(self, draft: str, context: ExecutorContext) -> str:
        if not isinstance(context.task, PlanTask):
            draft = self._checked(draft)
        with self._assignment.workspace.terminal:
            print(printable(f"\n{context.agent.role}:\n{draft}\n"), file=sys.stderr)
            print("Enter accepts. Or type feedback: ", end="", file=sys.stderr, flush=True)
            return sys.stdin.readline().strip()

    def _checked(self, draft: str) -> str:
        """Review comes before the guardrail, and nobody should approve an unchecked number."""
        draft = NEED.sub("", draft)
        faults = self._assignment.faults(draft)
        figures = self._assignment.workspace.ledger.figures
        shown = CITATION.sub(
            lambda id: show(figures[id[1]]) if id[1] in figures else id[0], without(draft, faults)
        )
        return f"{shown}\n(Claims held back as unsupported: {len(faults)})" if faults else shown
