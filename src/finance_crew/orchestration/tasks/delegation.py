"""The manager's task in a delegated crew: it hands out work with CrewAI's own tools."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, ClassVar

from crewai import Agent, Task
from crewai.tools.agent_tools.agent_tools import AgentTools
from pydantic import Field, SkipValidation

from finance_crew.orchestration import plan
from finance_crew.orchestration.builtin import steps
from finance_crew.orchestration.builtin.llm import BuiltinLLM
from finance_crew.orchestration.tasks.planning import NO_PLAN, ManagerTask
from finance_crew.orchestration.tasks.research import SpecialistTask
from finance_crew.runs.records import Step
from finance_crew.settings import BUILTIN

MAX_REPORTED = 1000


class Coworker(Agent):
    """Stands for a specialist, so that delegated work is checked and stored like any other."""

    work: SkipValidation[Callable[[str], str]] = Field(exclude=True, repr=False)

    def execute_task(self, task: Task, context: str | None = None, tools: Any = None) -> str:
        return self.work(f"{task.description} {context or ''}".strip())


class DelegatingTask(ManagerTask):
    title: ClassVar = "the work handed out"

    #: Makes a fresh task of this name.
    hire: SkipValidation[Callable[[str], SpecialistTask]] = Field(exclude=True, repr=False)
    turns: SkipValidation[Counter[str]] = Field(default_factory=Counter, exclude=True)
    lock: SkipValidation[Any] = Field(default_factory=threading.Lock, exclude=True)

    def staff(self) -> list[Coworker]:
        """Give the manager its coworkers, and its tools to reach them."""
        assignment = self.assignment
        for name in assignment.config.specialists:
            self.hire(name)  # A model that cannot be used is refused before any other is paid.
        coworkers = [
            Coworker(
                role=role,
                goal=role,
                backstory=role,
                llm=BuiltinLLM(model=BUILTIN, assignment=assignment),  # Required, and never called.
                work=lambda brief, name=name: self._delegate(name, brief),
            )
            for name, role in plan.coworkers(assignment.config, assignment.fill).items()
        ]
        self.tools = AgentTools(agents=coworkers).tools()
        for tool in self.tools if assignment.review.is_on else ():
            tool.max_usage_count = 50  # With a limit they run in turn, so pauses have an order.
        self.expected_output = "One line on who did what. Their findings are saved for the writer."
        if self.step:  # Whatever it delegates now comes on top of what is stored.
            self.turns.update(step.task for step in self._delegated())
        return coworkers

    def briefing(self) -> str:
        menu = plan.delegation(self.assignment.config, self.assignment.fill)
        return f"{menu}\n{super().briefing()}".strip()

    def builds_on(self) -> list[Step]:
        return self.assignment.docket.steps(self.assignment.config.specialists)

    def check(self, output: str, may_reject: bool) -> tuple[str, int]:
        """A manager may answer from memory without asking anyone."""
        if not (self.turns or self.assignment.lacking):
            for name, brief in steps.plan(self.assignment).briefs.items():
                self.ledger.add_note(self.stand_in(NO_PLAN))
                self._delegate(name, brief)
        return output, 0

    def shown(self, step: Step) -> str:
        lines = [f"- {done.task}: {self.vetted(done.brief or '')}" for done in self._delegated()]
        return "\n".join(lines) or "No specialist was needed."

    def _delegated(self) -> list[Step]:
        return [step for step in self.builds_on() if step.round == self.assignment.docket.round]

    def _delegate(self, name: str, brief: str) -> str:
        recorder = self.workspace.recorder
        assert recorder
        with self.lock:
            task = self.hire(name)
            task.brief, task.turn = brief, self.turns[name]
            self.turns[name] += 1
        with recorder.call("tool", "delegate", {"task": name, "brief": brief}) as call:
            words = task.execute_sync(task.agent).raw
            call.reply = reply = f"{words}\n{task.findings(MAX_REPORTED)}"
            done = task.step and task.step.key not in self.assignment.docket.unfinished
            call.status = "ok" if done else "failed"
        return reply
