"""Fails when an upgrade of CrewAI moves a private name that compat.py relies on."""

import inspect

import pytest
from crewai import Agent, Crew, Task
from crewai.agents.agent_executor import AgentExecutor
from crewai.events.event_listener import event_listener

import finance_crew
from finance_crew.agents.builtin import BuiltinLLM

AGENT = Agent(role="r", goal="g", backstory="b", llm=BuiltinLLM(model="builtin"))


@pytest.mark.parametrize(
    ("owner", "name", "parameters"),
    [
        (Crew, "_get_agent_to_use", ["task"]),
        (Crew, "_prepare_tools", ["agent", "task", "tools"]),
        (AgentExecutor, "_format_feedback_message", ["feedback"]),
        (AgentExecutor, "_invoke_loop", []),
    ],
)
def test_a_private_name_is_where_it_was(owner, name, parameters):
    assert list(inspect.signature(getattr(owner, name)).parameters)[1:] == parameters


def test_the_task_log_is_where_it_was():
    assert "_task_output_handler" in Crew.__private_attributes__


def test_a_hosts_own_verbose_crew_stays_verbose(demo_home):
    Crew(agents=[AGENT], tasks=[Task(description="d", expected_output="e", agent=AGENT)], verbose=1)
    finance_crew.ask("What is Fizzwick's revenue?")
    assert event_listener.formatter.verbose
    event_listener.formatter.verbose = False
