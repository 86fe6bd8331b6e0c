"""The `Crew` that `FinanceCrew().crew()` returns, which honours edits or refuses them."""

import asyncio
import sys
from collections.abc import Callable, Collection
from copy import copy
from dataclasses import replace
from typing import Any

from crewai import BaseLLM, CrewOutput
from crewai.types.usage_metrics import UsageMetrics
from pydantic import BaseModel, Field, PrivateAttr, SkipValidation

from finance_crew.agents.compat import RoutedCrew
from finance_crew.agents.config import AGENT_PASS_THROUGH, AgentSpec, CrewConfig, TaskSpec
from finance_crew.errors import UsageError
from finance_crew.runs.events import Event, Listener, ignore
from finance_crew.runs.records import Run
from finance_crew.tools.custom import wrap_tool
from finance_crew.tools.tool import ResearchTool

GREETING = "Ask about a company. Every answer is a checked report from the crew."
#: The fields whose edits are honoured.
CREW_EDITS = {
    *("before_kickoff_callbacks", "after_kickoff_callbacks", "task_callback", "step_callback"),
    *("name", "verbose"),
}
AGENT_EDITS = {
    *("role", "goal", "backstory", "llm", "max_tokens", "tools", "step_callback", "verbose"),
    *AGENT_PASS_THROUGH,
}
TASK_EDITS = {"description", "expected_output", "markdown", "callback"}


class OpenCrew(RoutedCrew):
    """A crew with no question yet. Each kickoff is a whole run: budgeted, checked and recorded.

    A run builds a fresh crew for each round, so this one never works itself. Its edits are read
    back into the configuration that those are built from.
    """

    crew_config: SkipValidation[CrewConfig] = Field(exclude=True, repr=False)
    answer: SkipValidation[Callable[[str, CrewConfig, Listener], Run]] = Field(exclude=True)
    #: The fields of the crew, its tasks and their agents as they were made, by `id`.
    _as_made: dict[int, dict[str, Any]] = PrivateAttr()

    def __init__(self, **fields: Any) -> None:
        super().__init__(**fields)
        parts: list[Any] = [self, *self.agents, *self.tasks, *(task.agent for task in self.tasks)]
        self._as_made = {id(part): _snapshot(part) for part in parts}

    def kickoff(
        self, inputs: dict[str, Any] | None = None, *args: Any, **kwargs: Any
    ) -> CrewOutput:
        if any([*args, *kwargs.values()]):
            raise UsageError("kickoff takes only `inputs`. Put documents in knowledge/.")
        config = self._edited_config()
        for before in self.before_kickoff_callbacks:
            inputs = before(dict(inputs or {}))
        if not isinstance(question := (inputs or {}).get("question"), str):
            raise UsageError('Give the question: kickoff(inputs={"question": "..."})')
        run = self.answer(question, config, _print_event if self.verbose else ignore)
        usage = UsageMetrics(
            total_tokens=run.usage.tokens, successful_requests=run.usage.model_calls
        )
        output = CrewOutput(raw=run.report.markdown, token_usage=usage)
        for after in self.after_kickoff_callbacks:
            output = after(output)
        return output

    async def akickoff(
        self, inputs: dict[str, Any] | None = None, *args: Any, **kwargs: Any
    ) -> CrewOutput:
        return await asyncio.to_thread(self.kickoff, inputs, *args, **kwargs)

    def copy(self) -> "OpenCrew":  # type: ignore[override]
        """For `kickoff_for_each`. It keeps nothing between kickoffs, so it can be its own copy."""
        return self

    def _edited_config(self) -> CrewConfig:
        """The YAML's configuration, with each task given its own edited agent and callbacks."""
        self._edits(self, "crew", CREW_EDITS | {"usage_metrics"})
        owners = {id(task.agent) for task in self.tasks}
        for coworker in (agent for agent in self.agents if id(agent) not in owners):
            self._edits(coworker, "delegated coworker", ())
        base = self.crew_config
        config = replace(
            base,
            agents=dict(base.agents),
            tasks=dict(base.tasks),
            tools=dict(base.tools),
            task_callbacks=dict.fromkeys(base.tasks, self.task_callback),
            step_callbacks=dict.fromkeys(base.tasks, self.step_callback),
        )
        for task in self.tasks:
            self._apply_edits(task, config)
        return config

    def _apply_edits(self, task: Any, config: CrewConfig) -> None:
        shares_tools = task.tools is task.agent.tools  # CrewAI gives a task its agent's own list.
        task_edits = self._edits(task, "task", TASK_EDITS | ({"tools"} if shares_tools else set()))
        task_edits.pop("tools", None)
        agent_edits = self._edits(task.agent, "agent", AGENT_EDITS)
        if callback := task_edits.pop("callback", None):
            config.task_callbacks[task.name] = _in_turn(callback, self.task_callback)
        if callback := agent_edits.pop("step_callback", None):
            config.step_callbacks[task.name] = callback
        if not isinstance(agent_edits.get("llm", ""), str):
            raise UsageError('Give an agent\'s `llm` as a name, such as "ollama/llama3.1".')
        if "tools" in agent_edits:
            agent_edits["tools"] = [_register(tool, config) for tool in task.agent.tools]
        if agent_edits:
            task_edits["agent"] = name = f"{config.tasks[task.name].agent} of {task.name}"
            config.agents[name] = _edited(config.agent_of(task.name), agent_edits)
        config.tasks[task.name] = _edited(config.tasks[task.name], task_edits)
        if config.agent_of(config.plan).tools:
            raise UsageError("The manager takes no tools. Give them to a specialist.")

    def _edits(self, part: BaseModel, what: str, allowed: Collection[str]) -> dict[str, Any]:
        """The fields that have been changed since `part` was made."""
        before = self._as_made[id(part)]
        edits = {n: v for n, v in _snapshot(part).items() if not _is_same(v, before[n])}
        for name in edits:
            if name not in allowed:
                raise UsageError(
                    f"The {what}'s `{name}` was changed, which a checked run cannot honour. "
                    "Change it in config/ if the YAML has such a key, or leave it as it was."
                )
        return edits


class ChatRelay(BaseLLM):
    """The model of `crewai chat`. A real one could answer by itself, unchecked."""

    def call(self, messages: Any, *_: Any, available_functions: Any = None, **__: Any) -> Any:
        if not available_functions:
            return GREETING
        [kickoff] = available_functions.values()
        return kickoff(question=messages[-1]["content"])


def _snapshot(part: BaseModel) -> dict[str, Any]:
    """Its fields, with lists copied, since those can be changed in place."""
    return {name: copy(value) if isinstance(value, list) else value for name, value in part}


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_same, one, other))
    return one is other or (isinstance(one, str | int | float) and one == other)


def _edited(spec: Any, edits: dict[str, Any]) -> Any:
    kind: type[AgentSpec | TaskSpec] = type(spec)
    try:
        return kind.model_validate(spec.model_dump(exclude_unset=True) | edits)
    except ValueError as error:
        raise UsageError(f"An edit of the crew is not valid. {error}") from None


def _register(tool: Any, config: CrewConfig) -> str:
    """The name under which the configuration has a tool. One that it lacks is added."""
    if isinstance(tool, ResearchTool):
        return tool.configured_as
    name = f"{type(tool).__name__}:{id(tool)}"
    config.tools[name] = wrap_tool(name, tool)
    return name


def _in_turn(first: Callable[[Any], Any], second: Callable[[Any], Any] | None) -> Any:
    return (lambda output: (first(output), second(output))) if second else first


def _print_event(event: Event) -> None:
    print(event, file=sys.stderr)
