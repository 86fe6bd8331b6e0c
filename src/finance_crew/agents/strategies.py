"""The three ways to share out the research, by their names in crew.yaml."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from crewai import Agent

from finance_crew.agents.context import RunContext
from finance_crew.agents.plan import stored_plan
from finance_crew.agents.task import CrewTask
from finance_crew.agents.tasks import DelegatingTask, PlanTask, SpecialistTask
from finance_crew.runs.state import RunState

T = TypeVar("T", bound=CrewTask)


class TaskFactory(Protocol):
    def __call__(self, kind: type[T], name: str, **fields: Any) -> T:
        """The task of this name in tasks.yaml, with its agent."""


@dataclass(frozen=True)
class Research:
    """The part of a crew that works before the writer."""

    tasks: Sequence[CrewTask]
    manager: Any = None
    #: Agents that have no task of their own, and wait to be delegated to.
    coworkers: Sequence[Agent] = ()


def routed(context: RunContext, state: RunState, new_task: TaskFactory) -> Research:
    """The manager writes a plan, and the specialists that it briefs work in the order it sets."""
    plan = new_task(PlanTask, context.config.plan)
    tasks: list[CrewTask] = [plan]

    def first() -> CrewTask | None:
        return next((task for task in tasks if task.name == stored_plan(plan.step).first), None)

    for name in context.config.specialists:
        specialist = new_task(
            SpecialistTask,
            name,
            earlier=list(tasks),
            async_execution=context.config.tasks[name].async_execution,
            get_brief=lambda name=name: stored_plan(plan.step).briefs.get(name),
            get_first=first,
        )
        tasks.append(specialist)
    return Research(tasks, plan.agent)


def delegated(context: RunContext, state: RunState, new_task: TaskFactory) -> Research:
    """The manager hands out work with CrewAI's delegation tools, and reads the replies."""
    task = new_task(
        DelegatingTask,
        context.config.plan,
        new_specialist=lambda name: new_task(SpecialistTask, name),
    )
    return Research([task], task.agent, task.hire_coworkers())


def sequential(context: RunContext, state: RunState, new_task: TaskFactory) -> Research:
    """There is no manager, and every specialist works in turn."""
    brief = state.evidence_request or ""
    specialists = context.config.specialists
    return Research([new_task(SpecialistTask, n, get_brief=lambda: brief) for n in specialists])


STRATEGIES: dict[str, Callable[[RunContext, RunState, TaskFactory], Research]] = {
    "routed": routed,
    "delegated": delegated,
    "sequential": sequential,
}
