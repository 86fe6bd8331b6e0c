"""`CrewTask`: what every task does. It works, is checked, is stored, and pauses for the person."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

from crewai import Task
from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.tasks.task_output import TaskOutput
from crewai.tools import BaseTool
from pydantic import Field, SkipValidation

from finance_crew.agents import builtin, prompts
from finance_crew.agents.config import TaskSpec
from finance_crew.agents.context import RunContext
from finance_crew.agents.llm import MeteredLLM
from finance_crew.checker.drafts import loses_opening, without
from finance_crew.checker.quotations import confirm_spans
from finance_crew.evidence import Entries, Ledger, Note
from finance_crew.finance.figures import Gap
from finance_crew.models.failures import ReplyCut, explain
from finance_crew.planner.calls import company_choices, named_choice
from finance_crew.runs.budget import Halted, in_background
from finance_crew.runs.events import DraftChecked, Notice, TaskStarted
from finance_crew.runs.records import Feedback, Step, StepState
from finance_crew.runs.state import RunState, joined_ledger
from finance_crew.tools.tool import MAX_ANSWER, ToolContext

#: How many tools' answers an agent's conversation should hold.
ANSWERS_IN_ROOM = 4
OUT_OF_BUDGET = "With the budget spent, the built-in planner chose what to look up."


@dataclass(frozen=True, slots=True)
class Checked:
    """An agent's output after its check."""

    #: What may be passed on, if the output is not sent back.
    text: str
    #: How many claims were cut from it.
    removed: int = 0
    #: What to tell the agent, if the output should be sent back.
    correction: str | None = None
    lost_opening: bool = False


class CrewTask(Task):
    """A task whose failure becomes a gap, where CrewAI would abort or call it a success."""

    #: What its pause is headed with, after the agent's role.
    title: ClassVar[str]

    name: str
    run: SkipValidation[RunContext] = Field(exclude=True, repr=False)
    state: SkipValidation[RunState] = Field(exclude=True, repr=False)
    tool_context: SkipValidation[ToolContext] = Field(exclude=True, repr=False)
    #: Earlier tasks that may still be at work. CrewAI's `context` may not link two parallel ones.
    earlier: SkipValidation[list["CrewTask"]] = Field(default_factory=list, exclude=True)
    finished: SkipValidation[threading.Event] = Field(default_factory=threading.Event, exclude=True)
    #: A manager who delegates may give a task several turns in one round.
    turn: int = 0
    brief: str | None = None
    #: We count `corrections` ourselves, afresh after each feedback.
    guardrail_max_retries: int = 1000
    corrections: int = 0
    #: All that its outputs have been sent back with.
    sent_back: list[str] = Field(default_factory=list)
    #: The agent's last output, and what its check made of it.
    last_output: str | None = None
    last_check: SkipValidation[Checked | None] = None
    #: How many of the run's pieces of feedback its work takes into account.
    feedback_seen: int = 0

    @property
    def spec(self) -> TaskSpec:
        return self.run.config.tasks[self.name]

    @property
    def step(self) -> Step | None:
        """What it has stored in this round."""
        return self.run.steps.get(self.state.round, self.name, self.turn)

    @property
    def ledger(self) -> Ledger:
        return self.tool_context.ledger

    @property
    def room(self) -> int:
        """How many characters of evidence its agent can be shown."""
        llm = self.agent and self.agent.llm
        return llm.room() if isinstance(llm, MeteredLLM) else prompts.BUILTIN_ROOM

    # What each kind of task overrides.

    @classmethod
    def reply_schema(cls, context: RunContext) -> dict[str, Any] | None:
        """The JSON Schema of the agent's reply, if that is not prose."""
        return None

    def visible_steps(self) -> list[Step]:
        """The steps whose evidence it starts with."""
        return self.run.steps.so_far(self.state, tasks=())

    def sources(self) -> list[str]:
        """The tasks whose words it is given."""
        return self.run.config.context_of(self.name)

    def wait_for_sources(self) -> None:
        for task in self.earlier:
            if task.name in self.spec.context:
                task.finished.wait()

    def dependencies(self) -> list[Step]:
        """The steps without which it does not count as finished."""
        return self.visible_steps()

    def is_wanted(self) -> bool:
        return True

    def before_work(self) -> None:
        """The crew's first task asks the person which company is meant, if that is unclear."""
        if self.name != self.run.first_task:
            return
        while self.pauses() and (question := builtin.clarifying_question(self.run)):
            choices = company_choices(self.run.request)
            if not (answer := self.run.review.ask(self.name, question, True, choices)):
                break
            self.record_feedback(answer)

    def briefing(self) -> str:
        """What code adds to the YAML's description."""
        return ""

    def builtin_reply(self) -> str | list[builtin.ToolCall]:
        """What the built-in planner answers when it is this task's model."""
        raise NotImplementedError

    def check(self, output: str) -> Checked:
        draft, need = prompts.without_need(output), prompts.read_need(output)
        draft = confirm_spans(prompts.with_plain_citations(draft), self.ledger)
        faults = self.run.find_faults(draft, self.ledger) if self.spec.guardrail else []
        text = prompts.with_need(without(draft, faults), need)
        correction = prompts.corrections(draft, faults, self.ledger)
        return Checked(text, len(faults), correction, loses_opening(draft, faults))

    def audit(self, checked: Checked) -> Checked:
        """A second check, which may cost a model call, of an output that passed the first."""
        return checked

    def evidence(self) -> Entries:
        return self.ledger.entries()

    def pauses(self) -> bool:
        return self.human_input is True and not self.state.follows_feedback

    def asks_question(self) -> bool:
        """Whether its pause is a question to answer, and not work to accept."""
        return False

    def for_review(self, step: Step) -> str:
        """What the person is asked to accept."""
        return self.checked_for_person(step.output, step.removed)

    # What CrewAI calls.

    def prompt(self) -> str:
        """The agent's task. CrewAI asks for it whenever the agent starts a conversation."""
        run = self.run
        self.tool_context.forget_calls()
        self.tool_context.max_answer = max(MAX_ANSWER, self.room // ANSWERS_IN_ROOM)
        self.tool_context.is_models = not run.is_builtin(self.name)
        self.tool_context.asked = "\n".join([run.question, *run.feedback])
        sources = self.sources()
        seen = self.visible_steps()
        said_earlier = [s for s in seen if s.round == self.state.round and s.task in sources]
        taught = run.training.get(run.config.agent_of(self.name).role, ())
        parts = [
            super().prompt(),
            run.memory.conversation(),
            prompts.listed("Remembered from earlier questions:", run.recalled),
            prompts.notes(said_earlier, self.ledger),
            prompts.listed("You were taught:", taught),
            prompts.listed("The person who asked has since said:", run.feedback),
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
            self.wait_for_sources()
            has_work = self._resume(self.step) if self.step else self._begin()
            if has_work:
                self.run.dispatcher.emit(TaskStarted(self.name, agent.role, self.brief))
                self.feedback_seen = len(self.run.feedback)
                super().execute_sync(agent, None, tools)
        except Exception as error:
            self.handle_failure(error)
        finally:
            self.finished.set()
        raw = self.step.output if self.step else ""
        # CrewAI refuses a crew whose outputs are all empty.
        self.output = TaskOutput(description=self.description, agent=agent.role, raw=raw or " ")
        return self.output

    def execute_async(
        self,
        agent: BaseAgent | None = None,
        context: str | None = None,
        tools: list[BaseTool] | None = None,
    ) -> Future[TaskOutput]:
        return in_background(partial(self.execute_sync, agent, context, tools))

    def review_output(self, output: str) -> str | None:
        """Pause, and return the person's feedback.

        CrewAI asks for it before it runs the guardrail, so the check is made here. An output that
        fails is not shown: the guardrail sends it back, and its correction comes here again.
        """
        self.last_check = checked = self._check_attempt(output)
        if checked.correction:
            return None
        self._store(self._new_step(checked, "waiting"))
        return self._pause()

    def guard(self, output: str) -> tuple[bool, str]:
        """The guardrail. Out of retries it cuts what fails, where CrewAI would raise."""
        checked = self.last_check or self._check_attempt(output)
        self.last_check = None
        if self.spec.guardrail or checked.correction:
            sent_back = bool(checked.correction)
            self.run.dispatcher.emit(DraftChecked(self.name, checked.removed, sent_back))
        if checked.correction:
            self.corrections += 1
            self.sent_back.append(checked.correction)
            return False, checked.correction
        self._store(self._new_step(checked, "accepted"))
        return True, checked.text

    # What the kinds of task share.

    def stand_in_note(self, reason: str) -> Note:
        """Tells the reader why the built-in planner did this task's part."""
        return Note(reason if self.last_output is not None else OUT_OF_BUDGET)

    def checked_for_person(self, text: str, removed: int = 0) -> str:
        """A model's words with their values filled in. Nobody should approve an unchecked one."""
        text = prompts.without_need(text)
        is_builtin = self.run.is_builtin(self.name)
        faults = [] if is_builtin else self.run.find_faults(text, self.ledger)
        return prompts.for_person(without(text, faults), self.ledger, len(faults) + removed)

    def record_feedback(self, text: str) -> bool:
        """Store feedback. Returns False if it went to the built-in planner, which cannot use it."""
        run, count = self.run, len(self.run.feedback)
        text = named_choice(text, run.request)
        run.steps.add_feedback(Feedback(self.state.round, self.name, text))
        if run.is_builtin(self.name) and not run.request_changed(since=count):
            run.dispatcher.emit(Notice(self.name, prompts.not_understood(text)))
            return False
        if self.step:
            self._store(replace(self.step, state="revising"))
        run.memory.remember_feedback(text)
        self.tool_context.forget_calls()
        self.corrections, self.feedback_seen = 0, count + 1
        return True

    def handle_failure(self, error: Exception) -> None:
        """Keep what can be kept. With no model calls left, code still does what it can."""
        run, step = self.run, self.step
        checked = Checked(step.output, step.removed) if step else Checked("")
        is_spent = isinstance(error, Halted) and not run.meter.stopped
        if self.last_output or ((is_spent or isinstance(error, ReplyCut)) and not step):
            with suppress(Halted):
                checked = self.check(self.last_output or "")
        if not isinstance(error, Halted):
            assert self.agent
            reason = f"{self.agent.role} failed. {explain(error)}"
            self.ledger.add_gap(Gap.general(reason, "failed"))
            run.dispatcher.emit(Notice(self.name, reason))
        run.steps.add(self._new_step(checked, "accepted"), finished=False)

    def _begin(self) -> bool:
        """Get ready to work. Returns False if the task is not needed."""
        self.tool_context.ledger = joined_ledger(self.visible_steps())
        if not self.is_wanted():
            return False
        self.run.meter.check()
        self.before_work()
        return True

    def _resume(self, step: Step) -> bool:
        """Take over a stored step, which is not paid for again. Returns True if work is left."""
        self.tool_context.ledger, self.feedback_seen = Ledger(step.evidence), step.heard
        if step.state == "revising" or (step.state == "waiting" and self._pause()):
            return True
        if step.state == "waiting":
            self._store(replace(step, state="accepted"))
        return False

    def _check_attempt(self, output: str) -> Checked:
        """Check an output. One that has come back unchanged would only do so again."""
        is_repeated = self.corrections > 0 and output.split() == (self.last_output or "").split()
        self.last_output = output
        checked = self.check(output)
        may_send_back = self.corrections < self.spec.guardrail_max_retries and not is_repeated
        if not (checked.correction and may_send_back):
            checked = self.audit(checked)
        return checked if may_send_back else replace(checked, correction=None)

    def _pause(self) -> str | None:
        """Show the stored step until the person accepts it, or gives feedback that can be used."""
        if not (self.pauses() and self.run.review.is_on):
            return None
        for task in self.earlier:  # So that answers piped in meet the same pauses every time.
            task.finished.wait()
        assert self.agent and self.step
        text = f"{self.agent.role}: {self.title}\n{self.for_review(self.step)}"
        is_question = self.asks_question()
        choices = company_choices(self.run.request) if is_question else ()
        while feedback := self.run.review.ask(self.name, text, is_question, choices):
            if self.record_feedback(feedback):
                return self.run.feedback[-1]
        return None

    def _store(self, step: Step) -> None:
        steps = self.run.steps
        steps.add(step, finished=all(map(steps.is_finished, self.dependencies())))

    def _new_step(self, checked: Checked, state: StepState) -> Step:
        market = self.run.market
        return Step(
            round=self.state.round,
            task=self.name,
            turn=self.turn,
            model=self.run.model(self.name),
            output=checked.text,
            evidence=self.evidence(),
            brief=self.brief,
            removed=checked.removed,
            heard=self.feedback_seen,
            state=state,
            corrections=tuple(self.sent_back),
            lost_opening=checked.lost_opening,
            services=Entries(
                gaps=tuple(market.failures()), notes=tuple(map(Note, market.notices()))
            ),
        )
