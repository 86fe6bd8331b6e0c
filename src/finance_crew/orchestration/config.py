"""agents.yaml and tasks.yaml, checked in full before any model is called."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from finance_crew.errors import unknown
from finance_crew.settings import CONFIG_FILES, packaged_folder
from finance_crew.yaml_file import YamlFile

MANAGER, SUMMARIZER = "manager", "summarizer"
GUARDRAILS = ("check_claims",)
PLACEHOLDERS = ("question", "today")
#: `{E1}` and `{P1}` are citations, which a prompt may show as examples.
_PLACEHOLDER = re.compile(r"\{+\s*(?![EP]\d+\b)([A-Za-z_][\w-]*)\s*\}+")

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[
    list[str],
    BeforeValidator(
        lambda v: re.findall(r"[^\s,]+", v) if isinstance(v, str) else v,
        json_schema_input_type=list[str] | str,
    ),
]


class AgentSpec(BaseModel):
    """An agent. Those named `manager` and `summarizer` must exist."""

    role: Text = Field(description="Its job title, with which its prompt starts.")
    goal: Text = Field(description="What it works toward.")
    backstory: Text = Field(description="Who it is and how it works.")
    llm: Text | None = Field(None, description="Its own model, in place of MODEL.")
    temperature: float | None = Field(None, ge=0, le=2, description="Passed to the model if set.")
    max_tokens: int | None = Field(None, ge=1, description="The longest reply, in tokens.")
    tools: Names = Field([], description="What it may call. The manager takes none.")
    max_iter: int = Field(4, ge=1, le=50, description="How many rounds of tool calls it gets.")


class TaskSpec(BaseModel):
    """A task. A specialist's runs only if the manager chooses it by its description."""

    description: Text = Field(description="What to do. {question} and {today} are filled in.")
    expected_output: Text = Field(description="What the reply should look like.")
    agent: Text = Field(MANAGER, description="Who does it: a name in agents.yaml.")
    context: Names = Field([], description="Tasks that finish first, and whose words it sees.")
    async_execution: bool = Field(False, description="Whether it runs beside other specialists.")
    human_input: bool = Field(False, description="Whether it pauses for review.")
    guardrail: Text | None = Field(None, description="Sends a draft back with its faults.")
    guardrail_max_retries: int = Field(2, ge=0, le=10, description="How often it is sent back.")


@dataclass(frozen=True)
class CrewConfig:
    """The tasks in three stages, each in an order that respects `context`."""

    agents: dict[str, AgentSpec]
    tasks: dict[str, TaskSpec]
    plan: str
    #: The manager chooses among these.
    specialists: list[str]
    #: The summarizer's tasks and those that follow them. The last one's output is the answer.
    writing: list[str]

    @classmethod
    def load(cls, folder: Path, tools: Collection[str]) -> "CrewConfig":
        """A folder that holds only screens or options gets the packaged crew."""
        present = {name for name in CONFIG_FILES if (folder / name).exists()}
        if present and present.isdisjoint(["agents.yaml", "tasks.yaml"]):
            folder = packaged_folder("config")
        agents = _agents(YamlFile(folder / "agents.yaml"), tools)
        file = YamlFile(folder / "tasks.yaml")
        tasks = file.entries(TaskSpec)
        for name, task in tasks.items():
            _check_task(file, name, task, agents, tasks)
        order = _in_order(file, tasks)
        plan = _planning_task(file, tasks)
        writing: list[str] = []
        for name in order:
            if tasks[name].agent == SUMMARIZER or set(tasks[name].context) & set(writing):
                writing.append(name)
        if not writing:
            raise file.error((), f'no task has "agent: {SUMMARIZER}". Add one to write the answer.')
        specialists = [name for name in order if name != plan and name not in writing]
        return cls(agents, tasks, plan, specialists, writing)

    @property
    def order(self) -> list[str]:
        return [self.plan, *self.specialists, *self.writing]

    def heard_by(self, task: str) -> list[str]:
        """Whose words a task is given. A specialist with no tools has only words for the writer."""
        advisers = [n for n in self.specialists if not self.agents[self.tasks[n].agent].tools]
        return [*self.tasks[task].context, *(advisers if task in self.writing else ())]


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a question stay text."""
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)


def _agents(file: YamlFile, tools: Collection[str]) -> dict[str, AgentSpec]:
    agents = file.entries(AgentSpec)
    for required in (MANAGER, SUMMARIZER):
        if required not in agents:
            raise file.error((), f'the crew needs an agent named "{required}". Add one.')
    if agents[MANAGER].tools:
        raise file.error(
            [MANAGER, "tools"], "the manager takes no tools. Give them to a specialist."
        )
    for name, agent in agents.items():
        for index, tool in enumerate(agent.tools):
            if tool not in tools:
                raise file.error([name, "tools", index], unknown("tool", tool, tools))
        _check_placeholders(file, name, agent, "role", "goal", "backstory")
    return agents


def _check_task(
    file: YamlFile, name: str, task: TaskSpec, agents: Collection[str], tasks: Collection[str]
) -> None:
    if task.agent not in agents:
        raise file.error([name, "agent"], unknown("agent", task.agent, agents))
    if task.guardrail and task.guardrail not in GUARDRAILS:
        raise file.error([name, "guardrail"], unknown("guardrail", task.guardrail, GUARDRAILS))
    for index, earlier in enumerate(task.context):
        if earlier not in tasks:
            raise file.error([name, "context", index], unknown("task", earlier, tasks))
    _check_placeholders(file, name, task, "description", "expected_output")


def _check_placeholders(file: YamlFile, name: str, entry: BaseModel, *keys: str) -> None:
    for key in keys:
        for match in _PLACEHOLDER.finditer(getattr(entry, key)):
            if match[1] not in PLACEHOLDERS:
                problem = unknown("placeholder", match[1], PLACEHOLDERS)
                raise file.error([name, key], problem, at=match[0])


def _in_order(file: YamlFile, tasks: Mapping[str, TaskSpec]) -> list[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(tasks, ()))
    for name, task in tasks.items():
        sorter.add(name, *task.context)
    try:
        return list(sorter.static_order())
    except CycleError as error:
        cycle = error.args[1]
        problem = f"a cycle: {' -> '.join(cycle)}. Remove one of them from a context."
        raise file.error([cycle[0], "context"], problem) from None


def _planning_task(file: YamlFile, tasks: Mapping[str, TaskSpec]) -> str:
    managed = [name for name, task in tasks.items() if task.agent == MANAGER]
    if not managed:
        raise file.error((), f'no task has "agent: {MANAGER}". Add one to plan the work.')
    if len(managed) > 1:
        problem = f'only one task can be the manager\'s. Give "{managed[1]}" another agent.'
        raise file.error([managed[1], "agent"], problem)
    if tasks[managed[0]].context:
        raise file.error(
            [managed[0], "context"], "the plan comes first, so it can have no context."
        )
    return managed[0]
