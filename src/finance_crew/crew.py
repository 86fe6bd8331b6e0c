"""YAML in, hierarchical Crew out."""

import os
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from crewai import Agent, Crew, Process

from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.engagement import engage
from finance_crew.orchestration.gateway import OpenCrew, Relay
from finance_crew.orchestration.internals import RoutedCrew
from finance_crew.orchestration.memory import CrewMemory
from finance_crew.orchestration.staffing import language_model
from finance_crew.orchestration.tasks.delegation import DelegatingTask
from finance_crew.orchestration.tasks.planning import PlanTask
from finance_crew.orchestration.tasks.research import SpecialistTask
from finance_crew.orchestration.tasks.task import CrewTask
from finance_crew.orchestration.tasks.writing import WritingTask
from finance_crew.reports.dialogue import say
from finance_crew.reports.report import Heading
from finance_crew.runs.budget import Budget
from finance_crew.runs.question import new_thread, read_question
from finance_crew.runs.recorder import Recorder
from finance_crew.runs.recording import Recording, Recordings
from finance_crew.runs.records import Commission
from finance_crew.runs.run import Run
from finance_crew.settings import BUILTIN, Settings
from finance_crew.tools import TOOLS
from finance_crew.tools.workspace import Workspace

T = TypeVar("T", bound=CrewTask)


class FinanceCrew:
    """The manager plans, the specialists it chose research, and the summarizer writes."""

    #: How CrewAI's commands, such as `reset-memories`, find this class. They pass no arguments.
    is_crew_class = True

    def __init__(self, assignment: Assignment | None = None) -> None:
        self._is_open = assignment is None
        self.assignment = assignment or Assignment(*_new_run(""))
        recollection = self.assignment.recollection
        recalled = recollection.recalled(self.assignment.request) if recollection.question else []
        self.memory = CrewMemory(storage=recollection.store, recalled=recalled)

    def crew(self) -> Crew:
        """A fresh crew. CrewAI's cannot be kicked off twice."""
        config, orchestration = self.assignment.config, self.assignment.orchestration
        tasks: list[CrewTask] = []
        coworkers: list[Any] = []
        if orchestration == "delegated":
            hire = partial(self._task, SpecialistTask, earlier=[])
            tasks.append(delegating := self._task(DelegatingTask, config.plan, [], hire=hire))
            coworkers = delegating.staff()
        else:
            if orchestration == "routed":
                tasks.append(self._task(PlanTask, config.plan, []))
            for name in config.specialists:
                parallel = config.tasks[name].async_execution and orchestration == "routed"
                tasks.append(self._task(SpecialistTask, name, tasks, async_execution=parallel))
        for name in config.writing:
            tasks.append(self._task(WritingTask, name, tasks))
        agents: list[Any] = [task.agent for task in tasks]
        manager = None if orchestration == "sequential" else agents.pop(0)
        answer = partial(_answer, new_thread())
        kind = partial(OpenCrew, answer=answer) if self._is_open else RoutedCrew
        return kind(
            name="finance_crew",
            process=Process.hierarchical if manager else Process.sequential,
            manager_agent=manager,
            agents=[*coworkers, *agents],
            tasks=list(tasks),
            memory=self.memory,
            chat_llm=Relay(model=BUILTIN),
            trained_agents_file=Path(os.devnull, "none"),  # We read the training, more safely.
            cache=False,
            tracing=False,
        )

    def _task(self, kind: type[T], name: str, earlier: list[CrewTask], **more: Any) -> T:
        assignment = self.assignment
        spec = assignment.config.tasks[name]
        recorder = Recorder(assignment.recording, assignment.meter, name)
        workspace = Workspace(
            assignment.settings,
            assignment.market,
            progress=assignment.terminal.say,
            recorder=recorder,
        )
        task: T = kind(
            name=name,
            description=assignment.fill(spec.description),
            expected_output=assignment.fill(spec.expected_output),
            agent=self._agent(spec.agent, workspace, recorder),
            context=[],
            earlier=list(earlier),
            human_input=spec.human_input and assignment.review.is_on,
            guardrail=lambda output: task.judge(output.raw),
            assignment=assignment,
            workspace=workspace,
            **more,
        )
        return task

    def _agent(self, name: str, workspace: Workspace, recorder: Recorder) -> Agent:
        """One for each task, because an agent cannot work on two at once."""
        spec, fill = self.assignment.config.agents[name], self.assignment.fill
        return Agent(
            role=fill(spec.role),
            goal=fill(spec.goal),
            backstory=fill(spec.backstory),
            llm=language_model(self.assignment, recorder),
            tools=[TOOLS[tool](workspace=workspace) for tool in spec.tools],
            max_iter=spec.max_iter,
            max_retry_limit=0,  # The model has retried already.
            cache=False,
        )


def work_on(
    recording: Recording, settings: Settings, budget: Budget | None = None, review: bool = False
) -> Run:
    """Do what is left of a run."""
    with recording.held():
        if recording.is_done():
            return recording.as_delivered()
        assignment = Assignment(recording, settings, budget, review)
        return engage(assignment, FinanceCrew(assignment).crew)


def _new_run(question: str, thread: str | None = None) -> tuple[Recording, Settings]:
    settings = Settings.load(offline=not question)
    commission = Commission(Heading(question, date.today()), None, thread, settings.offline)
    return Recordings(settings.home).new(commission), settings


def _answer(thread: str, question: str) -> str:
    run = work_on(*_new_run(read_question(question), thread))
    say(run.closing())
    return run.report.markdown
