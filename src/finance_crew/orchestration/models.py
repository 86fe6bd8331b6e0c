"""Which model each agent runs on."""

from typing import Any

from crewai import LLM, BaseLLM
from crewai.constants import DEFAULT_LLM_MODEL
from crewai.llm import PROVIDER_ALIASES

from finance_crew.errors import UsageError
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin.llm import BuiltinLLM
from finance_crew.orchestration.config import AgentSpec
from finance_crew.runs.run import Usage
from finance_crew.settings import BUILTIN, Settings, redact


def model_name(agent: AgentSpec, settings: Settings, override: str | None) -> str:
    """`--model` wins over the YAML, and the YAML over `MODEL`."""
    default = settings.model or (DEFAULT_LLM_MODEL if settings.openai_api_key else BUILTIN)
    name = override or agent.llm or default
    return BUILTIN if name.lower() == BUILTIN else name


def connect(name: str, settings: Settings, agent: AgentSpec | None = None) -> BaseLLM:
    """A client for a model. Nothing is sent yet."""
    options: dict[str, Any] = {"timeout": settings.model_timeout}
    if agent:
        options |= agent.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
    base_url, key = settings.openai_base_url, settings.openai_api_key
    # In "meta-llama/Llama-3", what stands before the slash is no provider.
    provider = PROVIDER_ALIASES.get(name.rpartition("/")[0].split("/")[0], "openai")
    if base_url and provider == "openai":
        # A local server wants no key, but the client wants one.
        options |= {"custom_openai": True, "base_url": base_url, "api_key": key or "none"}
    try:
        model: BaseLLM = LLM(model=name, **options)
    except (ImportError, ValueError) as error:
        detail = " ".join(redact(str(error)).split())
        raise UsageError(f'The model "{name}" cannot be used. {detail}') from None
    if model.provider == "openai" and not (key or base_url):
        raise UsageError(
            f'The model "{name}" needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of '
            f"your own. `--model {BUILTIN}` needs neither."
        )
    return model


class Models:
    """Each agent gets its own instance. CrewAI counts a shared one's tokens once per agent."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._settings = assignment.workspace.settings
        self._made: list[BaseLLM] = []

    def name(self, agent: AgentSpec) -> str:
        return model_name(agent, self._settings, self._assignment.model)

    def make(self, agent: AgentSpec) -> BaseLLM:
        if (name := self.name(agent)) == BUILTIN:
            return BuiltinLLM(model=BUILTIN, assignment=self._assignment)
        self._made.append(connect(name, self._settings, agent))
        return self._made[-1]

    def usage(self) -> Usage:
        used = [model.get_token_usage_summary() for model in self._made]
        calls, tokens = sum(u.successful_requests for u in used), sum(u.total_tokens for u in used)
        return Usage(calls, tokens, None if self._made else 0)
