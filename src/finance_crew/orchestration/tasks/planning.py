"""The manager's task in a routed crew: a plan that code then follows."""

from typing import ClassVar

from finance_crew.evidence.checker import without
from finance_crew.evidence.ledger import Entries, Ledger
from finance_crew.finance.figures import Gap
from finance_crew.orchestration import plan
from finance_crew.orchestration.builtin import steps
from finance_crew.orchestration.tasks.task import CrewTask, Rejected
from finance_crew.runs.records import Step

NO_PLAN = "The manager gave no usable plan, so the built-in planner chose the specialists."


class ManagerTask(CrewTask):
    def briefing(self) -> str:
        assignment, lines = self.assignment, []
        if assignment.is_in_documents:
            lines.append("The user's own documents have passages on this.")
        if lacking := assignment.lacking:
            lines.append(f"The specialists have reported once. Brief them only for this: {lacking}")
        return "\n".join(lines)


class PlanTask(ManagerTask):
    title: ClassVar = "the plan"

    #: What the latest plan leaves for the report. Feedback may replace the plan.
    remarks: Entries = Entries()

    def briefing(self) -> str:
        unclear = steps.question_for_the_person(self.assignment)
        hint = unclear and f"Unless the question or the person has settled it, ask: {unclear}"
        lines = [plan.instructions(self.assignment.config), hint, super().briefing()]
        return "\n".join(filter(None, lines))

    def check(self, output: str, may_reject: bool) -> tuple[str, int]:
        assignment = self.assignment
        try:
            chosen, self.remarks = plan.read_plan(output, assignment.config), Entries()
        except ValueError as error:
            if may_reject and not self.corrections:
                raise Rejected(str(error)) from None
            chosen, self.remarks = steps.plan(assignment), Entries(notes=(self.stand_in(NO_PLAN),))
        if chosen.question and chosen.question != steps.question_for_the_person(assignment):
            chosen.question = without(chosen.question, self.faults(chosen.question))
            if not chosen.briefs:
                gap = Gap(
                    None, None, None, f"The manager needs to know: {chosen.question}", "unknown"
                )
                self.remarks = Entries(gaps=(gap,))
        return chosen.model_dump_json(exclude_none=True), 0

    def evidence(self) -> Entries:
        return Ledger(self.ledger.entries(), self.remarks).entries()

    def has_question(self) -> bool:
        return bool(plan.stored(self.step).question)

    def shown(self, step: Step) -> str:
        chosen = plan.stored(step)
        lines = [f"- {task}: {self.vetted(brief)}" for task, brief in chosen.briefs.items()]
        return "\n".join(filter(None, [*lines, chosen.question])) or "No specialist is needed."
