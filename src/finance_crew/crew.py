"""YAML in, hierarchical Crew out."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from crewai import Agent, BaseLLM, Crew, Process

from finance_crew.agents.builtin import BuiltinLLM
from finance_crew.agents.compat import CrewMemory, RoutedCrew
from finance_crew.agents.config import CrewConfig
from finance_crew.agents.context import RunContext
from finance_crew.agents.llm import metered_llm
from finance_crew.agents.open_crew import ChatRelay, OpenCrew
from finance_crew.agents.runner import execute
from finance_crew.agents.sections import report_tasks
from finance_crew.agents.strategies import STRATEGIES, Research
from finance_crew.agents.task import CrewTask
from finance_crew.agents.tasks import WritingTask
from finance_crew.runs.events import Listener
from finance_crew.runs.records import Run, RunRequest, new_thread
from finance_crew.runs.state import RunState
from finance_crew.runs.store import CallLog, RunStore
from finance_crew.settings import BUILTIN, Settings
from finance_crew.tools.tool import ToolContext

T = TypeVar("T", bound=CrewTask)


def build_crew(context: RunContext, state: RunState) -> Crew:
    """A crew for one round of a run. CrewAI's cannot be kicked off twice."""
    return RoutedCrew(**_crew_fields(context, state))


class FinanceCrew:
    """The crew for CrewAI's own commands, and for programs that work with CrewAI's objects."""

    #: How those commands, such as `reset-memories`, find this class.
    is_crew_class = True

    def crew(self) -> Crew:
        """A crew with no question yet. It can be edited, and each kickoff is a whole run."""
        settings = Settings.load(offline=True)
        context = RunContext.open(RunStore(settings.home).new(RunRequest.blank()), settings)
        return OpenCrew(
            **_crew_fields(context, RunState(settings.send_backs)),
            memory=CrewMemory(storage=context.memory.store),
            chat_llm=ChatRelay(model=BUILTIN),
            crew_config=context.config,
            answer=partial(_answer, new_thread()),
        )


def _answer(thread: str, question: str, config: CrewConfig, listener: Listener) -> Run:
    settings = Settings.load()
    stored = RunStore(settings.home).new(RunRequest.of(question, settings, thread=thread))
    with stored.locked():
        context = RunContext.open(stored, settings, listener=listener, config=config)
        return execute(context, build_crew)


def _crew_fields(context: RunContext, state: RunState) -> dict[str, Any]:
    """The strategy's tasks do the research, and the summarizer's follow them."""
    new_task = partial(_build_task, context, state)
    if context.report:
        research, tasks = Research([]), report_tasks(context, new_task)
    else:
        research = STRATEGIES[context.orchestration](context, state, new_task)
        tasks = [*research.tasks, *(new_task(WritingTask, n) for n in context.config.writing)]
    workers = [task.agent for task in tasks if task.agent is not research.manager]
    return {
        "name": "finance_crew",
        "process": Process.hierarchical if research.manager else Process.sequential,
        "manager_agent": research.manager,
        "agents": [*research.coworkers, *workers],
        "tasks": tasks,
        "trained_agents_file": Path(os.devnull, "none"),  # We read the training, more safely.
        "cache": False,
        "tracing": False,
    }


def _build_task(context: RunContext, state: RunState, kind: type[T], name: str, **more: Any) -> T:
    spec = context.config.tasks[name]
    call_log = CallLog(context.stored, context.meter, name)
    tool_context = ToolContext(
        context.settings,
        context.market,
        emit=context.dispatcher.emit,
        call_log=call_log,
        verbose=context.options.verbose or context.config.agent_of(name).verbose,
    )
    llm = _build_llm(context, call_log, kind.reply_schema(context))
    task: T = kind(
        name=name,
        description=context.fill(spec.description),
        expected_output=context.fill(spec.expected_output),
        markdown=spec.markdown,
        agent=_build_agent(context, name, llm, tool_context),
        context=[],
        human_input=spec.human_input and context.review.is_on,
        guardrail=lambda output: task.guard(output.raw),
        callback=_on_callers_thread(context, context.config.task_callbacks.get(name)),
        run=context,
        state=state,
        tool_context=tool_context,
        **more,
    )
    return task


def _build_agent(context: RunContext, task: str, llm: BaseLLM, tool_context: ToolContext) -> Agent:
    """One for each task, because an agent cannot work on two at once."""
    spec = context.config.agent_of(task)
    return Agent(
        role=context.fill(spec.role),
        goal=context.fill(spec.goal),
        backstory=context.fill(spec.backstory),
        llm=llm,
        tools=[context.config.tools[name](tool_context=tool_context) for name in spec.tools],
        step_callback=_on_callers_thread(context, context.config.step_callbacks.get(task)),
        **spec.for_crewai(),
    )


def _build_llm(context: RunContext, call_log: CallLog, schema: dict[str, Any] | None) -> BaseLLM:
    name, spec = context.model(call_log.task), context.config.agent_of(call_log.task)
    if name == BUILTIN:
        return BuiltinLLM(model=BUILTIN)
    settings, options, budget = context.settings, context.options, context.budget
    return metered_llm(name, spec, settings, options, budget, call_log, schema)


def _on_callers_thread(
    context: RunContext, callback: Callable[[Any], Any] | None
) -> Callable[[Any], Any] | None:
    """There, an error in the callback reaches the caller, and is not taken for the agent's."""
    return (lambda output: context.dispatcher.call(callback, output)) if callback else None
