"""Fails when an upgrade of CrewAI moves a private name that internals.py relies on."""

import inspect

import pytest
from crewai import Crew
from crewai.agents.agent_executor import AgentExecutor


@pytest.mark.parametrize(
    ("owner", "name", "parameters"),
    [
        (Crew, "_get_agent_to_use", ["task"]),
        (Crew, "_prepare_tools", ["agent", "task", "tools"]),
        (Crew, "_store_execution_log", ["task", "output", "task_index", "was_replayed"]),
        (AgentExecutor, "_format_feedback_message", ["feedback"]),
        (AgentExecutor, "_invoke_loop", []),
    ],
)
def test_a_private_name_is_where_it_was(owner, name, parameters):
    assert list(inspect.signature(getattr(owner, name)).parameters)[1:] == parameters
