"""Every use of a private CrewAI name. tests/orchestration/test_internals.py guards them."""

from typing import Any

from crewai import Crew, Task
from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.agents.parser import AgentFinish
from crewai.core.providers.human_input import ExecutorContext
from crewai.tools import BaseTool


class RoutedCrew(Crew):
    """A hierarchy in which the manager's plan routes the work.

    CrewAI's own manager runs every task itself with the worker's tools, and reports success
    when a worker has failed.
    """

    def _get_agent_to_use(self, task: Task) -> BaseAgent | None:
        return task.agent or self.manager_agent

    def _prepare_tools(self, agent: BaseAgent, task: Task, tools: list[BaseTool]) -> list[BaseTool]:
        """Those in the YAML, with none for delegation or for memory."""
        return tools

    def _store_execution_log(self, *arguments: Any, **options: Any) -> None:
        """CrewAI's log is one file for all runs, which each kickoff wipes."""


def revise(executor: ExecutorContext, feedback: str) -> AgentFinish:
    """Have an agent go on from where it stopped, with a person's feedback."""
    executor.messages.append(executor._format_feedback_message(feedback))
    return executor._invoke_loop()
