"""A specialist's task."""

from dataclasses import replace
from typing import ClassVar

from finance_crew.evidence.ledger import Entries
from finance_crew.finance.figures import Gap
from finance_crew.orchestration import plan, prompts
from finance_crew.orchestration.builtin import steps
from finance_crew.orchestration.docket import joined
from finance_crew.orchestration.tasks.task import CrewTask
from finance_crew.runs.records import Step
from finance_crew.tools.tool import ResearchTool

MAX_SHOWN = 3000


class SpecialistTask(CrewTask):
    title: ClassVar = "findings"

    def sees(self) -> list[Step]:
        seen = self.assignment.docket.steps([*self.spec.context, self.name])
        now = self.assignment.docket.round
        return [s for s in seen if s.round < now or s.task != self.name or s.turn < self.turn]

    def is_wanted(self) -> bool:
        assignment = self.assignment
        if assignment.orchestration == "routed":
            self.brief = plan.stored(assignment.docket.get(assignment.config.plan)).briefs.get(
                self.name
            )
        elif assignment.orchestration == "sequential":
            self.brief = assignment.lacking or ""
        return self.brief is not None

    def briefing(self) -> str:
        brief = f"The manager's brief: {self.brief}" if self.brief else ""
        lacking = bool(self.assignment.lacking)
        if self.spec.guardrail or not self._tools() or lacking:
            so_far = prompts.evidence(self.ledger, newest_first=lacking)
            return f"{brief}\n\n{prompts.CITING}\n\nEvidence so far:\n{so_far}"
        return brief

    def check(self, output: str, may_reject: bool) -> tuple[str, int]:
        """Small models skip their tools and answer from memory, which the checker then cuts."""
        tools, has_looked = self._tools(), bool(self.assignment.lacking or self.step)
        if not (has_looked or any(tool.answered for tool in tools.values())):
            for name, arguments in steps.tool_calls(self.assignment, tools, self.ledger):
                note = f"{self.name} called no tool, so the built-in planner's look-ups were used."
                self.ledger.add_note(self.stand_in(note))
                tools[name].run(**arguments)
        return super().check(output, may_reject)

    def evidence(self) -> Entries:
        entries = self.ledger.entries()
        wrong = filter(None, (tool.uncorrected for tool in self._tools().values()))
        return replace(entries, gaps=(*entries.gaps, *(Gap(None, None, None, w) for w in wrong)))

    def shown(self, step: Step) -> str:
        words = "" if self.assignment.is_builtin(self.name) else super().shown(step)
        return f"{words}\n{self.findings(MAX_SHOWN)}".strip()

    def findings(self, limit: int) -> str:
        """What it added to the evidence that it was given."""
        own, given = self.step.evidence if self.step else Entries(), joined(self.sees()).entries()
        found = Entries(
            own.figures[len(given.figures) :],
            own.passages[len(given.passages) :],
            own.gaps[len(given.gaps) :],
            own.companies,
            own.notes[len(given.notes) :],
        )
        return prompts.findings(found, limit)

    def _tools(self) -> dict[str, ResearchTool]:
        own = (self.agent and self.agent.tools) or []
        return {tool.name: tool for tool in own if isinstance(tool, ResearchTool)}
