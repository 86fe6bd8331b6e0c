"""The manager's plan: what it is asked for, and how its answer is read."""

import re

from pydantic import BaseModel, ValidationError

from finance_crew.errors import unknown
from finance_crew.orchestration.config import CrewConfig, fill


class Plan(BaseModel):
    """A brief for each task that is needed, or a question for the person."""

    tasks: dict[str, str | None] = {}
    question: str | None = None

    @property
    def briefs(self) -> dict[str, str]:
        return {name: brief for name, brief in self.tasks.items() if brief}


def instructions(config: CrewConfig) -> str:
    blanks = {"question": "...", "today": "today"}
    menu = [
        f"- {name}: {fill(config.tasks[name].description, blanks)}" for name in config.specialists
    ]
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
