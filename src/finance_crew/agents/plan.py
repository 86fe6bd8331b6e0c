"""The manager's plan: how it is asked for, and how the reply is read."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from finance_crew.agents.config import CrewConfig, fill
from finance_crew.errors import unknown
from finance_crew.models.exchange import closed_object, json_in
from finance_crew.reports.definition import Definition
from finance_crew.runs.records import Step

MAX_PLAN = 20_000
NOT_A_PLAN = "The plan is not JSON in the form that was given."
#: The brief of a specialist that was chosen without one.
NO_BRIEF = "Research the question."


class Plan(BaseModel):
    """A brief for each task that is needed, or a question for the person."""

    tasks: dict[str, str | None] = {}
    #: The task whose findings the others need, so that they wait for it.
    first: str | None = None
    question: str | None = None
    #: The standard report that is to be written, in place of any task.
    report: str | None = None

    @property
    def briefs(self) -> dict[str, str]:
        return {name: brief for name, brief in self.tasks.items() if brief}

    def to_text(self) -> str:
        """As the manager's step stores it."""
        return self.model_dump_json(exclude_none=True)


def stored_plan(step: Step | None) -> Plan:
    """The plan that the manager's step holds. One that failed holds none."""
    try:
        return Plan.model_validate_json(step.output if step else "")
    except ValidationError:
        return Plan()


def planning_instructions(config: CrewConfig) -> str:
    menu = [f"- {name}: {_purpose(config, name)}" for name in config.specialists]
    form = (
        'Reply with JSON alone: {"tasks": {"<task name>": "<brief>"}, "first": null, "question": '
        'null, "report": null}. A task that is not needed gets null. Tasks run at once: only if '
        'the others need the findings of one, name it in "first". Only if nothing can be '
        'researched until the person says more, put what to ask them in "question".'
    )
    return "\n".join(["The specialists' tasks:", *menu, form])


def report_instructions(reports: Mapping[str, Definition]) -> str:
    """Offers the reports that say what they are for."""
    menu = [f"- {name}: {r.spec.description}" for name, r in reports.items() if r.spec.description]
    rule = (
        "Only if the question asks for the whole of one of these reports, brief no task and put "
        'its name in "report":'
    )
    return "\n".join([rule, *menu]) if menu else ""


def delegating_instructions(config: CrewConfig, roles: Mapping[str, str]) -> str:
    menu = [f"- {role}: {_purpose(config, name)}" for name, role in roles.items()]
    order = "Delegate to the coworkers that are needed, and answer nothing yourself:"
    return "\n".join([order, *menu])


def plan_schema(config: CrewConfig, reports: Collection[str]) -> dict[str, Any]:
    """The plan's JSON Schema. If "report" were free text, a small model would write one there."""
    text = {"type": ["string", "null"]}
    tasks = closed_object(dict.fromkeys(config.specialists, text))
    first, report = _name_or_null(config.specialists), _name_or_null(reports)
    return closed_object({"tasks": tasks, "first": first, "question": text, "report": report})


def _name_or_null(names: Collection[str]) -> dict[str, Any]:
    name, null = {"type": "string", "enum": list(names)}, {"type": "null"}
    return {"anyOf": [name, null]} if names else null


def read_plan(reply: str, config: CrewConfig, question: str) -> Plan:
    """Read a plan, or a near miss. Raises `ValueError` with what to tell the manager."""
    found = _json_object(reply)
    tasks = found.get("tasks", {k: v for k, v in found.items() if k in config.specialists})
    if not tasks and found.keys().isdisjoint(["tasks", "question", "report"]):
        raise ValueError('The plan has neither "tasks" nor "question".')
    briefs: dict[str, str | None] = {}
    for name, brief in _by_name(tasks, config).items():
        if text := NO_BRIEF if brief is True else _as_text(brief):
            briefs[_task_named(name, config)] = text
    asked = _as_text(found.get("question"))
    # Small models fill the field with the person's own question.
    is_echo = asked.lower().strip("?. ") == question.lower().strip("?. ")
    first: str | None = _as_text(found.get("first"))
    # One that has a `context` waits for those tasks, so they cannot wait for it.
    can_lead = first in briefs and set(config.tasks[first or ""].context) <= {config.plan}
    first = first if can_lead and len(briefs) > 1 else None
    # They fill every field, so a report counts only in place of the briefs.
    report = None if briefs else _as_text(found.get("report")) or None
    return Plan(
        tasks=briefs, first=first, question=None if is_echo else asked or None, report=report
    )


def _json_object(reply: str) -> dict[str, Any]:
    """The last object in a reply."""
    found = json_in(reply[:MAX_PLAN])
    objects = [v for v in (found if isinstance(found, list) else [found]) if isinstance(v, dict)]
    if not objects:
        raise ValueError(NOT_A_PLAN)
    return objects[-1]


def _by_name(tasks: object, config: CrewConfig) -> dict[str, Any]:
    """Briefs by task, from a mapping or from a list of names or of objects that hold a name."""
    if isinstance(tasks, dict) or not tasks:
        return dict(tasks) if isinstance(tasks, dict) else {}
    briefs: dict[str, Any] = {}
    for item in tasks if isinstance(tasks, list) else [tasks]:
        if isinstance(item, str):
            briefs[item] = True
        elif not isinstance(item, dict):
            raise ValueError(NOT_A_PLAN)
        elif key := next((k for k, v in item.items() if v in config.specialists), None):
            briefs[item[key]] = {k: v for k, v in item.items() if k != key} or True
        else:
            briefs |= item
    return briefs


def _task_named(name: str, config: CrewConfig) -> str:
    """The specialist's task that a name means: its own, its agent's, or that agent's role."""
    if name in config.specialists:
        return name
    spelled = name.lower().replace(" ", "_")
    for task in config.specialists:
        names = (task, config.tasks[task].agent, config.agent_of(task).role)
        if spelled in (known.lower().replace(" ", "_") for known in names):
            return task
    raise ValueError(f"The plan has an {unknown('task', name, config.specialists)}")


def _as_text(value: object) -> str:
    """A brief as words, whether it came as text, a list or an object."""
    if isinstance(value, dict):
        parts = {key: text for key, item in value.items() if (text := _as_text(item))}
        return "; ".join(f"{key}: {text}" for key, text in parts.items())
    if isinstance(value, list):
        return ", ".join(filter(None, map(_as_text, value)))
    text = str(value or "").strip()
    return "" if text.lower() in ("null", "none") else text


def _purpose(config: CrewConfig, task: str) -> str:
    return fill(config.tasks[task].description, {"question": "...", "today": "today"})
