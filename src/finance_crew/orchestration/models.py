"""Which model each agent runs on, and what they used."""

from typing import Any

from crewai import LLM, BaseLLM
from crewai.constants import DEFAULT_LLM_MODEL
from crewai.llm import PROVIDER_ALIASES

from finance_crew.errors import UsageError
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin.llm import BuiltinLLM
from finance_crew.orchestration.config import AgentSpec
from finance_crew.runs.run import Usage
from finance_crew.settings import BUILTIN, redact


class Models:
    """Each agent gets its own instance. CrewAI counts a shared one's tokens once per agent."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._settings = assignment.workspace.settings
        self._made: list[BaseLLM] = []

    def name(self, agent: AgentSpec) -> str:
        has_openai = self._settings.openai_api_key
        default = self._settings.model or (DEFAULT_LLM_MODEL if has_openai else BUILTIN)
        name = self._assignment.model or agent.llm or default
        return BUILTIN if name.lower() == BUILTIN else name

    def make(self, agent: AgentSpec) -> BaseLLM:
        if (name := self.name(agent)) == BUILTIN:
            return BuiltinLLM(model=BUILTIN, assignment=self._assignment)
        options: dict[str, Any] = {"timeout": self._settings.model_timeout}
        options |= agent.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
        base_url, key = self._settings.openai_base_url, self._settings.openai_api_key
        # In "meta-llama/Llama-3", what stands before the slash is no provider.
        if (
            base_url
            and PROVIDER_ALIASES.get(name.rpartition("/")[0].split("/")[0], "openai") == "openai"
        ):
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
        self._made.append(model)
        return model

    def usage(self) -> Usage:
        used = [model.get_token_usage_summary() for model in self._made]
        calls, tokens = sum(u.successful_requests for u in used), sum(u.total_tokens for u in used)
        return Usage(calls, tokens, None if self._made else 0)
