"""Which model each agent runs on."""

from typing import Any

from crewai import LLM, BaseLLM
from crewai.constants import DEFAULT_LLM_MODEL
from crewai.llm import PROVIDER_ALIASES

from finance_crew.errors import UsageError
from finance_crew.orchestration.config import AgentSpec
from finance_crew.redaction import redact
from finance_crew.settings import BUILTIN, Settings

#: Our extras, by those of CrewAI that its errors name.
EXTRAS = {
    "anthropic": "anthropic",
    "azure-ai-inference": "azure",
    "bedrock": "bedrock",
    "google-genai": "gemini",
}


def model_name(agent: AgentSpec, settings: Settings, override: str | None) -> str:
    """`--model` wins over the YAML, and the YAML over `MODEL`."""
    default = settings.model or (DEFAULT_LLM_MODEL if settings.openai_api_key else BUILTIN)
    name = override or agent.llm or default
    return BUILTIN if name.lower() == BUILTIN else name


def connect(name: str, settings: Settings, agent: AgentSpec | None = None) -> BaseLLM:
    """A client for a model. It does not retry, since every request must count in the budget."""
    options: dict[str, Any] = {"timeout": settings.model_timeout, "max_retries": 0}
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
    except ImportError as error:
        extra = next(
            (ours for theirs, ours in EXTRAS.items() if f"[{theirs}]" in str(error)), "litellm"
        )
        raise UsageError(
            f'The model "{name}" needs a client that is not installed. Check its name, or install '
            f'Finance Crew with the extra "{extra}", as in: pip install ".[{extra}]"'
        ) from None
    except ValueError as error:
        detail = " ".join(redact(str(error)).split())
        raise UsageError(f'The model "{name}" cannot be used. {detail}') from None
    if model.provider == "openai" and not (key or base_url):
        raise UsageError(
            f'The model "{name}" needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of '
            f"your own. `--model {BUILTIN}` needs neither."
        )
    return model
