"""Everything that leans on CrewAI's insides. tests/agents/test_compat.py guards it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from crewai import Crew, Task
from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.agents.parser import AgentFinish
from crewai.core.providers import human_input
from crewai.events.event_listener import event_listener
from crewai.memory.unified_memory import Memory
from crewai.tools import BaseTool
from crewai_core import printer
from pydantic import PrivateAttr, SkipValidation

_is_isolated = ContextVar("is_isolated", default=False)

# CrewAI logs a task's failure, which we report as a gap. Its other users still get their logs.
for _name in list(logging.root.manager.loggerDict):
    if _name.startswith("crewai"):
        logging.getLogger(_name).addFilter(lambda record: not _is_isolated.get())


@contextmanager
def isolate_crewai() -> Iterator[None]:
    """Silence CrewAI and replace its review prompt, in this context and the threads it starts.

    Its panels would show unchecked drafts. Any crew sets `verbose` for the whole process, so the
    host's is put back afterwards. Nothing else here is process-wide.
    """
    provider = human_input.set_provider(_HumanInput())
    was_quiet = printer.should_suppress_console_output()
    printer.set_suppress_console_output(True)
    isolated = _is_isolated.set(True)
    verbosity = event_listener.verbose, event_listener.formatter.verbose
    try:
        yield
    finally:
        event_listener.verbose, event_listener.formatter.verbose = verbosity
        _is_isolated.reset(isolated)
        printer.set_suppress_console_output(was_quiet)
        human_input.reset_provider(provider)


class _NoTaskLog:
    """In place of CrewAI's log of task outputs: one file for all runs, which each kickoff wipes."""

    def reset(self) -> None:
        pass

    def update(self, *_: Any) -> None:
        pass


class RoutedCrew(Crew):
    """A hierarchy in which the manager's plan routes the work.

    CrewAI's own manager runs every task itself with the worker's tools, and reports success
    when a worker has failed.
    """

    _task_output_handler: Any = PrivateAttr(default_factory=_NoTaskLog)

    def _get_agent_to_use(self, task: Task) -> BaseAgent | None:
        return task.agent or self.manager_agent

    def _prepare_tools(self, agent: BaseAgent, task: Task, tools: list[BaseTool]) -> list[BaseTool]:
        """Those in the YAML, with none for delegation or for memory."""
        return tools


class CrewMemory(Memory):
    """Our memory as `crewai reset-memories` needs it.

    Agents get what is recalled in their prompts. CrewAI's own memory costs dozens of model calls
    for one question, lets a page plant text, and tells agents to use a tool that ours lack.
    """

    storage: SkipValidation[Any] = None
    read_only: bool = True

    def reset_all(self) -> None:
        self.storage.forget_everything()


class _HumanInput(human_input.SyncHumanInputProvider):
    """Our review, in place of a prompt that hides the draft and crashes at the end of input."""

    def handle_feedback(
        self, formatted_answer: AgentFinish, context: human_input.ExecutorContext
    ) -> AgentFinish:
        task: Any = context.task
        while feedback := task.review_output(str(formatted_answer.output)):
            context.messages.append(context._format_feedback_message(feedback))
            formatted_answer = context._invoke_loop()
        context.ask_for_human_input = False
        return formatted_answer
