"""The summarizer's task, and any that follow it."""

from typing import ClassVar

from finance_crew.orchestration import prompts
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin.remarks import remarks
from finance_crew.orchestration.tasks.task import CrewTask
from finance_crew.reports.footnotes import gap_lines
from finance_crew.runs.records import Step

MAX_GAPS_SHOWN = 8


class WritingTask(CrewTask):
    title: ClassVar = "the checked draft"

    def sees(self) -> list[Step]:
        order = self.assignment.config.order
        return self.assignment.docket.steps(order[: order.index(self.name)])

    def is_wanted(self) -> bool:
        """A model that has failed the manager would only fail again, with nothing to write on."""
        ledger = self.ledger
        return bool(ledger.figures or ledger.passages) or all(
            gap.kind != "failed" for gap in ledger.gaps
        )

    def prepare(self) -> None:
        """The last chance to steer or to stop, before the writing is paid for."""
        assignment = self.assignment
        is_first = self.name == assignment.config.writing[0] and not assignment.docket.round
        if self.human_input and is_first and not assignment.meter.spent:
            while (feedback := assignment.review.ask(self._stock)) and not self.take(feedback):
                pass

    def briefing(self) -> str:
        assignment = self.assignment
        may_ask = assignment.send_backs_left or assignment.docket.feedback
        rules = f"{prompts.CITING} {prompts.SENDING_BACK}" if may_ask else prompts.CITING
        evidence = prompts.evidence(self.ledger, newest_first=bool(assignment.lacking))
        return f"{rules}\n\nEvidence:\n{evidence or 'None.'}"

    def pauses(self) -> bool:
        """Not at a draft that is about to be replaced."""
        step, is_last = self.step, self.name == self.assignment.config.writing[-1]
        return self.human_input is True and not (is_last and step and need(step, self.assignment))

    def _stock(self) -> str:
        assert self.agent
        ledger, gaps = self.ledger, gap_lines([*remarks(self.assignment).gaps, *self.ledger.gaps])
        lines = [
            f"{self.agent.role}: about to write",
            f"Companies: {len(ledger.companies)}. Figures: {len(ledger.figures)}. "
            f"Passages: {len(ledger.passages)}. Gaps: {len(gaps)}.",
        ]
        return "\n".join([*lines, *(f"- {gap}" for gap in gaps[:MAX_GAPS_SHOWN])])


def need(draft: Step, assignment: Assignment) -> str | None:
    """What the summarizer has sent for, if it may. Feedback on its draft always lets it."""
    asked = prompts.NEED.search(draft.output)
    if not asked or draft.key in assignment.docket.unfinished:
        return None
    is_redo = asked[1] == prompts.REDO and assignment.is_builtin(draft.task)
    may = assignment.send_backs_left or assignment.docket.had_feedback(draft) or is_redo
    return asked[1] if may else None
