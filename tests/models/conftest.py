import os

import pytest

from finance_crew.agents import llm
from finance_crew.agents.config import AgentSpec, CrewOptions
from finance_crew.runs.budget import Budget, Meter
from finance_crew.settings import Settings

PROVIDERS_SETTINGS = tuple(
    "AWS_ AZURE_ CEREBRAS_ DASHSCOPE_ DEEPINFRA_ DEEPSEEK_ GEMINI_ GOOGLE_ OLLAMA_ OPENROUTER_ "
    "SNOWFLAKE_ TOGETHER VLLM_".split()
)


@pytest.fixture(autouse=True)
def no_accounts(home, monkeypatch):
    """None of the user's keys or cloud accounts, and no look for a cloud machine's own."""
    for name in [name for name in os.environ if name.startswith(PROVIDERS_SETTINGS)]:
        del os.environ[name]
    os.environ |= dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull)
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    monkeypatch.setattr(llm, "FIRST_WAIT", 0.01)


@pytest.fixture
def connect():
    """Gives an agent's model, by the settings as they are then."""

    def model(name=None, schema=None, budget=None, **own):
        settings, agent = Settings.load(), AgentSpec(role="r", goal="g", backstory="b", **own)
        log = llm.Unrecorded(Meter(budget or Budget()))
        name = name or settings.model
        return llm.metered_llm(name, agent, settings, CrewOptions(), Budget(), log, schema)

    return model
