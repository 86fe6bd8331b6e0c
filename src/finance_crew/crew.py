"""YAML in, hierarchical Crew out."""

from crewai import Agent, Crew, Process

from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.internals import RoutedCrew
from finance_crew.orchestration.memory import CrewMemory
from finance_crew.orchestration.models import Models
from finance_crew.orchestration.tasks import CrewTask, PlanTask, SpecialistTask, WritingTask
from finance_crew.settings import Settings
from finance_crew.tools import TOOLS


class FinanceCrew:
    """The manager plans, the specialists it chose research, and the summarizer writes."""

    #: How CrewAI's commands, such as `reset-memories`, find this class. They pass no arguments.
    is_crew_class = True

    def __init__(self, assignment: Assignment | None = None) -> None:
        self.assignment = assignment or Assignment.open("", Settings.load(offline=True))
        self.config = self.assignment.config
        self.models = Models(self.assignment)
        recollection = self.assignment.recollection
        recalled = recollection.recalled(self.assignment.request) if recollection.question else []
        self.memory = CrewMemory(storage=recollection.store, recalled=recalled)

    def crew(self) -> Crew:
        """A fresh crew. CrewAI's cannot be kicked off twice."""
        config = self.config
        tasks: dict[str, CrewTask] = {config.plan: self._task(PlanTask, config.plan, [])}
        for name in config.specialists:
            tasks[name] = self._task(
                SpecialistTask, name, [tasks[n] for n in config.tasks[name].context]
            )
        # A specialist with no tools leaves nothing in the ledger, so its words go to the writer.
        advisers = [n for n in config.specialists if not config.agents[config.tasks[n].agent].tools]
        for name in config.writing:
            context = dict.fromkeys([*config.tasks[name].context, *advisers])
            tasks[name] = self._task(WritingTask, name, [tasks[n] for n in context])
        manager, *workers = (task.agent for task in tasks.values() if task.agent)
        return RoutedCrew(
            name="finance_crew",
            process=Process.hierarchical,
            manager_agent=manager,
            agents=workers,
            tasks=list(tasks.values()),
            memory=self.memory,
            cache=False,
            tracing=False,
        )

    def _task(self, kind: type[CrewTask], name: str, after: list[CrewTask]) -> CrewTask:
        spec, fill = self.config.tasks[name], self.assignment.fill
        task: CrewTask = kind(
            name=name,
            description=fill(spec.description),
            expected_output=fill(spec.expected_output),
            agent=self._agent(spec.agent),
            context=[],
            after=after,
            async_execution=spec.async_execution and kind is SpecialistTask,
            human_input=spec.human_input and self.assignment.review,
            guardrail=lambda output: task.judge(output.raw),
            guardrail_max_retries=spec.guardrail_max_retries,
            assignment=self.assignment,
            checks_claims=bool(spec.guardrail),
        )
        return task

    def _agent(self, name: str) -> Agent:
        """One for each task, because an agent cannot work on two at once."""
        spec, fill = self.config.agents[name], self.assignment.fill
        return Agent(
            role=fill(spec.role),
            goal=fill(spec.goal),
            backstory=fill(spec.backstory),
            llm=self.models.make(spec),
            tools=[TOOLS[tool](workspace=self.assignment.workspace) for tool in spec.tools],
            max_iter=spec.max_iter,
            max_retry_limit=0,  # The provider's client has retried already.
            cache=False,
        )
