"""What every task does: work, be checked, be stored, and pause for the person."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import ClassVar

from crewai import Task
from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.tasks.task_output import TaskOutput
from crewai.tools import BaseTool
from pydantic import Field, SkipValidation

from finance_crew.evidence.checker import Fault, without
from finance_crew.evidence.ledger import Entries, Ledger, Note
from finance_crew.finance.figures import Gap
from finance_crew.orchestration import prompts
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin import steps
from finance_crew.orchestration.config import TaskSpec
from finance_crew.orchestration.docket import joined
from finance_crew.orchestration.failures import explain
from finance_crew.runs.budget import Halted, in_background
from finance_crew.runs.records import State, Step
from finance_crew.tools.workspace import Workspace

OUT_OF_BUDGET = "With the budget spent, the built-in planner chose what to look up."


class Rejected(Exception):
    """The output goes back to its agent with this message."""


class CrewTask(Task):
    """A task whose failure becomes a gap, where CrewAI would abort or call it a success."""

    #: What the person is shown, after the agent's role.
    title: ClassVar[str]

    name: str
    assignment: SkipValidation[Assignment] = Field(exclude=True, repr=False)
    workspace: SkipValidation[Workspace] = Field(exclude=True, repr=False)
    #: The tasks before it in its crew. CrewAI's `context` may not link two parallel tasks.
    earlier: SkipValidation[list["CrewTask"]] = Field(exclude=True, repr=False)
    finished: SkipValidation[threading.Event] = Field(default_factory=threading.Event, exclude=True)
    turn: int = 0
    brief: str | None = None
    #: We count corrections ourselves, afresh after each feedback.
    guardrail_max_retries: int = 1000
    corrections: int = 0
    #: The agent's last output, before any check.
    attempt: str | None = None
    heard: int = 0

    @property
    def spec(self) -> TaskSpec:
        return self.assignment.config.tasks[self.name]

    @property
    def role(self) -> str:
        """As agents.yaml has it."""
        return self.assignment.config.agents[self.spec.agent].role

    @property
    def step(self) -> Step | None:
        return self.assignment.docket.get(self.name, self.turn)

    @property
    def ledger(self) -> Ledger:
        return self.workspace.ledger

    # What each kind of task has of its own.

    def sees(self) -> list[Step]:
        """The steps whose evidence it starts with."""
        return self.assignment.docket.steps(())

    def builds_on(self) -> list[Step]:
        """It is not finished unless these are."""
        return self.sees()

    def is_wanted(self) -> bool:
        return True

    def prepare(self) -> None:
        """With no plan to show, the crew's first task asks which company is meant."""
        assignment = self.assignment
        if self.name != assignment.tasks[0] or assignment.orchestration == "routed":
            return
        while self.pauses() and (question := steps.question_for_the_person(assignment)):
            if not (answer := assignment.review.ask(lambda: question, is_question=True)):
                break
            self.take(answer)

    def briefing(self) -> str:
        """What code adds to the YAML's description."""
        return ""

    def check(self, output: str, may_reject: bool) -> tuple[str, int]:
        """The output as it may be passed on, and how many claims were cut from it."""
        draft = prompts.NEED.sub("", output)
        faults = self.faults(draft) if self.spec.guardrail else []
        if faults and may_reject:
            raise Rejected(prompts.corrections(draft, faults))
        needs = (need[0] for need in prompts.NEED.finditer(output))
        return "\n".join([without(draft, faults), *needs]), len(faults)

    def evidence(self) -> Entries:
        return self.ledger.entries()

    def pauses(self) -> bool:
        return self.human_input is True and not self.assignment.is_redoing

    def has_question(self) -> bool:
        return False

    def shown(self, step: Step) -> str:
        """What the person is asked to accept."""
        return self.vetted(prompts.NEED.sub("", step.output), step.removed)

    # What CrewAI calls.

    def prompt(self) -> str:
        assignment = self.assignment
        tasks, now = assignment.config.heard_by(self.name), assignment.docket.round
        heard = [step for step in self.sees() if step.round == now and step.task in tasks]
        said = [feedback.text for feedback in assignment.docket.feedback]
        parts = [
            super().prompt(),
            assignment.recollection.conversation(),
            prompts.notes(heard, self.ledger),
            prompts.listed("You were taught:", assignment.training.get(self.role, ())),
            prompts.listed("The person who asked has since said:", said),
            self.briefing(),
        ]
        return "\n\n".join(filter(None, parts))

    def execute_sync(
        self,
        agent: BaseAgent | None = None,
        context: str | None = None,
        tools: list[BaseTool] | None = None,
    ) -> TaskOutput:
        assert agent
        try:
            for task in self.earlier:
                if task.name in self.spec.context:
                    task.finished.wait()
            if self._is_to_do():
                self.workspace.progress(f"{agent.role}: {self.name}")
                self.heard = len(self.assignment.docket.feedback)
                super().execute_sync(agent, None, tools)
        except Exception as error:
            self._fail(agent.role, error)
        finally:
            self.finished.set()
        # CrewAI refuses a crew whose outputs are all empty.
        raw = (self.step and self.step.output) or " "
        self.output = TaskOutput(description=self.description, agent=agent.role, raw=raw)
        return self.output

    def execute_async(
        self,
        agent: BaseAgent | None = None,
        context: str | None = None,
        tools: list[BaseTool] | None = None,
    ) -> Future[TaskOutput]:
        return in_background(partial(self.execute_sync, agent, context, tools))

    def judge(self, output: str) -> tuple[bool, str]:
        """The guardrail. Out of retries it cuts what fails, where CrewAI would raise."""
        try:
            return True, self._keep(output, "accepted").output
        except Rejected as rejection:
            self.corrections += 1
            self.workspace.progress(f"  checker: sent back to {self.name} for correction")
            return False, str(rejection)

    def review(self, output: str) -> str | None:
        """The person's feedback. CrewAI asks before the guardrail, so the check is made here."""
        try:
            self._keep(output, "waiting")
        except Rejected:
            return None  # The guardrail sends it back, and the corrected output comes here again.
        return self._pause()

    # The steps between.

    def faults(self, draft: str) -> list[Fault]:
        return self.assignment.faults(draft, self.ledger)

    def stand_in(self, fault: str) -> Note:
        """Why the built-in planner did this task's part."""
        return Note(fault if self.attempt is not None else OUT_OF_BUDGET)

    def vetted(self, words: str, removed: int = 0) -> str:
        """A model's words for the person. Nobody should approve an unchecked number."""
        faults = [] if self.assignment.is_builtin(self.name) else self.faults(words)
        shown = prompts.with_values(without(words, faults), self.ledger).strip()
        held = len(faults) + removed
        return f"{shown}\n(Claims held back as unsupported: {held})" if held else shown

    def take(self, feedback: str) -> bool:
        """Note feedback. False if the built-in planner got it, and cannot act on it."""
        assignment, before = self.assignment, len(self.assignment.docket.feedback)
        assignment.docket.hear(self.name, feedback := steps.spelled_out(feedback, assignment))
        if assignment.is_builtin(self.name) and not assignment.has_changed(before):
            self.workspace.progress(prompts.not_understood(feedback))
            return False
        if self.step:
            self._store(replace(self.step, state="revising"))
        assignment.recollection.keep_feedback(feedback)
        self.corrections, self.heard = 0, before + 1
        return True

    def _is_to_do(self) -> bool:
        """A step that an earlier sitting stored is not paid for again."""
        if not (step := self.step):
            self.workspace.ledger = joined(self.sees())
            if not self.is_wanted():
                return False
            self.assignment.meter.check()
            self.prepare()
            return True
        self.workspace.ledger, self.heard = Ledger(step.evidence), step.heard
        if step.state == "revising" or (step.state == "waiting" and self._pause()):
            return True
        if step.state == "waiting":
            self._store(replace(step, state="accepted"))
        return False

    def _pause(self) -> str | None:
        assert self.agent
        if not (self.pauses() and self.assignment.review.is_on):
            return None
        for task in self.earlier:  # So that answers piped in meet the same pauses every time.
            task.finished.wait()
        step = self.step
        assert step
        heading = f"{self.agent.role}: {self.title}"
        ask = partial(self.assignment.review.ask, lambda: f"{heading}\n{self.shown(step)}")
        while (feedback := ask(self.has_question())) and not self.take(feedback):
            pass
        return feedback and self.assignment.docket.feedback[-1].text

    def _keep(self, output: str, state: State) -> Step:
        self.attempt = output
        checked = self.check(output, self.corrections < self.spec.guardrail_max_retries)
        self._store(step := self._as_step(*checked, state))
        return step

    def _store(self, step: Step) -> None:
        docket = self.assignment.docket
        docket.keep(step, finished=not any(s.key in docket.unfinished for s in self.builds_on()))

    def _as_step(self, output: str, removed: int, state: State) -> Step:
        market = self.assignment.market
        return Step(
            round=self.assignment.docket.round,
            task=self.name,
            turn=self.turn,
            model=self.assignment.model(self.name),
            output=output,
            evidence=self.evidence(),
            brief=self.brief,
            removed=removed,
            heard=self.heard,
            state=state,
            services=Entries(
                gaps=tuple(market.failures()), notes=tuple(map(Note, market.notices()))
            ),
        )

    def _fail(self, role: str, error: Exception) -> None:
        """Keep what can be kept. With no model calls left, code still does what it can."""
        assignment, step = self.assignment, self.step
        checked = (step.output, step.removed) if step else ("", 0)
        is_spent = isinstance(error, Halted) and not assignment.meter.stopped
        if self.attempt or (is_spent and not step):
            with suppress(Halted):
                checked = self.check(self.attempt or "", may_reject=False)
        if not isinstance(error, Halted):
            reason = f"{role} failed. {explain(error, assignment.settings)}"
            self.ledger.add_gap(Gap(None, None, None, reason, "failed"))
            self.workspace.progress(reason)
        assignment.docket.keep(self._as_step(*checked, "accepted"), finished=False)
