"""The manager's plan: what it is asked for, and how its answer is read."""

import re
from collections import Counter
from collections.abc import Callable

from pydantic import BaseModel, ValidationError

from finance_crew.errors import unknown
from finance_crew.orchestration.config import CrewConfig, fill
from finance_crew.runs.records import Step


class Plan(BaseModel):
    """A brief for each task that is needed, or a question for the person."""

    tasks: dict[str, str | None] = {}
    question: str | None = None

    @property
    def briefs(self) -> dict[str, str]:
        return {name: brief for name, brief in self.tasks.items() if brief}


def stored(step: Step | None) -> Plan:
    """The plan that the manager's step holds. One that failed holds none."""
    try:
        return Plan.model_validate_json(step.output if step else "")
    except ValidationError:
        return Plan()


def coworkers(config: CrewConfig, filled: Callable[[str], str]) -> dict[str, str]:
    """By task, the name under which a manager delegates it: its agent's role, made unique."""
    roles = {n: filled(config.agents[config.tasks[n].agent].role) for n in config.specialists}
    shared = {role for role, count in Counter(roles.values()).items() if count > 1}
    return {name: f"{role} for {name}" if role in shared else role for name, role in roles.items()}


def delegation(config: CrewConfig, filled: Callable[[str], str]) -> str:
    menu = [f"- {role}: {_about(config, name)}" for name, role in coworkers(config, filled).items()]
    return "\n".join(
        ["Delegate to the coworkers that are needed, and answer nothing yourself:", *menu]
    )


def instructions(config: CrewConfig) -> str:
    menu = [f"- {name}: {_about(config, name)}" for name in config.specialists]
    return "\n".join(
        [
            "The specialists' tasks:",
            *menu,
            'Reply with JSON alone: {"tasks": {"<task name>": "<brief>"}}, leaving out tasks that '
            'are not needed. If the question cannot be researched as it stands: {"question": '
            '"<what to ask the person>"}.',
        ]
    )


def read_plan(text: str, config: CrewConfig) -> Plan:
    """Raises `ValueError` with what to tell the manager. Models wrap JSON in prose and fences."""
    found = re.search(r"\{.*\}", text, re.DOTALL)
    try:
        plan = Plan.model_validate_json(found[0] if found else "")
    except ValidationError:
        raise ValueError("The plan is not JSON in the form that was given.") from None
    if not plan.model_fields_set:
        raise ValueError('The plan has neither "tasks" nor "question".')
    for name in plan.briefs:
        if name not in config.specialists:
            raise ValueError(f"The plan has an {unknown('task', name, config.specialists)}")
    return plan


def _about(config: CrewConfig, task: str) -> str:
    return fill(config.tasks[task].description, {"question": "...", "today": "today"})
