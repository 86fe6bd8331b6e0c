"""Which model each agent runs on, and where and how a model's name says to reach it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol
from urllib.parse import quote, urlsplit

from finance_crew.environment import variable
from finance_crew.errors import UsageError
from finance_crew.models import (
    anthropic_messages,
    bedrock_converse,
    credentials,
    gemini_content,
    openai_chat,
    openai_responses,
)
from finance_crew.models.credentials import Signer, bearer, require_extra, with_headers
from finance_crew.models.exchange import WireFormat
from finance_crew.models.failures import Advice, quoted
from finance_crew.models.ollama_chat import OllamaChat
from finance_crew.settings import BUILTIN, Settings, ascii_setting, url_setting

#: The model for someone who has set an OpenAI key and no MODEL.
DEFAULT_MODEL = "gpt-6-luna"
OPENAI_URL = "https://api.openai.com/v1"
#: Three times our longest usual prompt, and small enough for a laptop's memory.
OLLAMA_WINDOW = 16_384
#: Providers that speak Chat Completions. Each reads STEM_API_KEY and STEM_BASE_URL.
COMPATIBLE = {
    "cerebras": ("Cerebras", "CEREBRAS", "https://api.cerebras.ai/v1"),
    "dashscope": (
        "DashScope",
        "DASHSCOPE",
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    ),
    "deepinfra": ("DeepInfra", "DEEPINFRA", "https://api.deepinfra.com/v1/openai"),
    "deepseek": ("DeepSeek", "DEEPSEEK", "https://api.deepseek.com/v1"),
    "hosted_vllm": ("vLLM", "VLLM", "http://localhost:8000/v1"),
    "openrouter": ("OpenRouter", "OPENROUTER", "https://openrouter.ai/api/v1"),
}
#: The settings that `doctor` looks for misspellings of. Those a letter away from another
#: program's are left out: VLLM_API_KEY from LLM_API_KEY, OLLAMA_API_KEY from LLAMA_API_KEY.
SETTING_NAMES = """
    ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL AWS_BEARER_TOKEN_BEDROCK
    AZURE_API_BASE AZURE_API_KEY AZURE_API_VERSION AZURE_ENDPOINT AZURE_OPENAI_API_KEY
    AZURE_OPENAI_ENDPOINT CEREBRAS_API_KEY DASHSCOPE_API_KEY DEEPINFRA_API_KEY DEEPSEEK_API_KEY
    DEEPSEEK_BASE_URL GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL OLLAMA_CONTEXT_LENGTH
    OLLAMA_HOST OPENAI_API_BASE OPENROUTER_API_KEY OPENROUTER_BASE_URL
""".split()
#: The providers of names with no prefix, by how their own ids look. Any other is OpenAI's.
_BARE_NAMES = {
    "bedrock": r".*anthropic\.|([a-z]+\.)?"
    r"(ai21|amazon|cohere|deepseek|meta|mistral|openai|qwen|twelvelabs)\.",
    "anthropic": "claude-",
    "gemini": "gemini-|gemma-|learnlm-",
    "azure": "gpt-35-",
}


class HasModel(Protocol):
    @property
    def llm(self) -> str | None: ...


@dataclass(frozen=True, slots=True)
class Api:
    format: WireFormat
    #: None where LiteLLM makes the request.
    url: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class Route:
    """All that is needed to call one model."""

    #: As the price list knows it.
    provider: str
    #: The id that is sent.
    model: str
    #: The first is used unless the server turns out to want the second.
    apis: list[Api]
    sign: Signer
    advice: Advice
    #: The context window, where we set it.
    window: int | None = None
    #: Whether it may be a server that drops part of a long prompt and says nothing.
    may_cut_prompts: bool = False


def model_name(agent: HasModel, settings: Settings, override: str | None) -> str:
    """`--model` wins over the YAML, and the YAML over `MODEL`."""
    name = override or agent.llm or default_model(settings)
    return BUILTIN if name.lower() == BUILTIN else name


def default_model(settings: Settings) -> str:
    """The model of an agent whose YAML names none."""
    return settings.model or (DEFAULT_MODEL if settings.openai_api_key else BUILTIN)


def route_to(name: str, settings: Settings) -> Route:
    """Where a name leads. It asks no server, and refuses a name whose settings are missing."""
    prefix, slash, model = name.partition("/")
    if slash and prefix.lower() == "openai":
        return _openai(name, model, settings)
    if settings.openai_base_url and not (slash and prefix in _PROVIDERS):
        return _openai(name, name, settings)
    if not slash:
        fitting = (provider for provider, ids in _BARE_NAMES.items() if re.match(ids, name.lower()))
        prefix, model = next(fitting, ""), name
        if not prefix:
            return _openai(name, name, settings)
    try:
        return _PROVIDERS.get(prefix.lower(), _litellm)(name, model)
    except UsageError as error:
        if not settings.openai_base_url:
            raise
        hint = f'To send this name to OPENAI_BASE_URL as it is, write "openai/{name}".'
        raise UsageError(f"{error} {hint}") from None


def _openai(name: str, model: str, settings: Settings) -> Route:
    key, url = settings.openai_api_key, settings.openai_base_url or OPENAI_URL
    is_openai = f".{urlsplit(url).hostname}".endswith(".api.openai.com")
    if is_openai and not key:
        raise UsageError(
            f'The model "{name}" needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of '
            f"your own. `--model {BUILTIN}` needs neither."
        )
    responses, chat = Api(openai_responses, f"{url}/responses"), _chat(url)
    headers = bearer(key) | {
        "OpenAI-Organization": ascii_setting("OPENAI_ORG_ID"),
        "OpenAI-Project": ascii_setting("OPENAI_PROJECT_ID"),
    }
    for line in (variable("OPENAI_CUSTOM_HEADERS") or "").splitlines():
        header, _, value = line.partition(":")
        headers[header.strip()] = value.strip()
    sign = with_headers(headers)
    if is_openai:
        advice = Advice("OpenAI", "OPENAI_API_KEY", "OPENAI_BASE_URL")
        return Route("openai", model, [responses, chat], sign, advice)
    hint = f'If its id there is "{name}", write "openai/{name}".' if name != model else ""
    advice = Advice("The model's server", "OPENAI_API_KEY", "OPENAI_BASE_URL", hint)
    return Route("openai", model, [chat, responses], sign, advice, may_cut_prompts=True)


def _compatible(provider: str, name: str, model: str) -> Route:
    title, stem, usual_url = COMPATIBLE[provider]
    key_name, url_name = f"{stem}_API_KEY", f"{stem}_BASE_URL"
    key = ascii_setting(key_name) if provider == "hosted_vllm" else _required(name, key_name)
    apis = [_chat(url_setting(url_name) or usual_url)]
    return Route(
        provider, model, apis, with_headers(bearer(key)), Advice(title, key_name, url_name)
    )


def _anthropic(name: str, model: str) -> Route:
    token = ascii_setting("ANTHROPIC_AUTH_TOKEN")
    key = ascii_setting("ANTHROPIC_API_KEY") if token else _required(name, "ANTHROPIC_API_KEY")
    url = url_setting("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
    sign = with_headers(bearer(token) | {"x-api-key": key, "anthropic-version": "2023-06-01"})
    key_name = _name_in_use("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    advice = Advice("Anthropic", key_name, "ANTHROPIC_BASE_URL")
    return Route("anthropic", model, [Api(anthropic_messages, f"{url}/v1/messages")], sign, advice)


def _gemini(name: str, model: str) -> Route:
    """The Gemini API by key, Vertex AI by key ("express mode"), or Vertex AI by signing in."""
    key_name = "GOOGLE_API_KEY" if ascii_setting("GOOGLE_API_KEY") else "GEMINI_API_KEY"
    url_name = "GOOGLE_VERTEX_BASE_URL"
    if not ascii_setting(key_name) and (project := ascii_setting("GOOGLE_CLOUD_PROJECT")):
        require_extra("gemini", "google.auth", name)
        place = ascii_setting("GOOGLE_CLOUD_LOCATION") or "us-central1"
        host = "aiplatform" if place == "global" else f"{place}-aiplatform"
        path = f"v1beta1/projects/{project}/locations/{place}/publishers/google"
        sign, key_name = credentials.google_sign_in(), "your Google Cloud sign-in"
    else:
        sign = with_headers({"x-goog-api-key": _required(name, key_name)})
        if (ascii_setting("GOOGLE_GENAI_USE_VERTEXAI") or "").lower() == "true":
            host, path = "aiplatform", "v1/publishers/google"
        else:
            host, path, url_name = "generativelanguage", "v1beta", "GOOGLE_GEMINI_BASE_URL"
    root = url_setting(url_name) or f"https://{host}.googleapis.com"
    model = model.removeprefix("models/")
    api = Api(gemini_content, f"{root}/{path}/models/{quote(model, safe='@')}:generateContent")
    return Route("google", model, [api], sign, Advice("Google", key_name, url_name))


def _azure(name: str, model: str) -> Route:
    url_name = _name_in_use("AZURE_ENDPOINT", "AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE")
    endpoint = url_setting(url_name) or _required(name, url_name)
    apis = _azure_apis(endpoint, model, ascii_setting("AZURE_API_VERSION"))
    key_name = _name_in_use("AZURE_API_KEY", "AZURE_OPENAI_API_KEY")
    if key := ascii_setting(key_name):
        sign = with_headers(bearer(key) | {"api-key": key})
    else:
        require_extra("azure", "azure.identity", name, instead=key_name)
        audience = "ml" if ".inference." in endpoint else "cognitiveservices"
        scopes = (
            ascii_setting("AZURE_CREDENTIAL_SCOPES") or f"https://{audience}.azure.com/.default"
        )
        sign = credentials.azure_sign_in(re.findall(r"[^\s,]+", scopes))
    hint = 'After "azure/" comes the name of your deployment.'
    return Route("azure", model, apis, sign, Advice("Azure", key_name, url_name, hint))


def _azure_apis(endpoint: str, model: str, version: str | None) -> list[Api]:
    """The endpoint is an Azure OpenAI resource, its v1 API, one deployment of it, or Foundry's."""
    parts = urlsplit(endpoint)
    path, _, below = parts.path.removesuffix("/chat/completions").partition("/openai")
    root, deployment = f"{parts.scheme}://{parts.netloc}{path}", below.partition("/deployments/")[2]
    is_resource = parts.netloc.endswith((".openai.azure.com", ".cognitiveservices.azure.com"))
    v1 = f"{root.removesuffix('/models')}/openai/v1"
    responses = Api(openai_responses, f"{v1}/responses")
    if below == "/v1" or (is_resource and not version and not deployment):
        return [responses, _chat(v1)]
    if is_resource or deployment:
        root = f"{root}/openai/deployments/{deployment or quote(model)}"
    dated = f"{root}/chat/completions?api-version={quote(version or '2024-06-01')}"
    return [Api(openai_chat, dated), responses]


def _bedrock(name: str, model: str) -> Route:
    require_extra("bedrock", "botocore", name)
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError
    from botocore.session import Session

    region = ascii_setting("AWS_DEFAULT_REGION") or ascii_setting("AWS_REGION_NAME") or "us-east-1"
    try:
        # botocore knows each region's address, and every way in which a user can change it.
        unsigned = Config(signature_version=UNSIGNED)
        root = Session().create_client("bedrock-runtime", region, config=unsigned).meta.endpoint_url
    except (BotoCoreError, ValueError) as error:
        raise UsageError(f"Your AWS settings cannot be used: {quoted(str(error))}.") from None
    if token := ascii_setting("AWS_BEARER_TOKEN_BEDROCK"):
        sign, key_name = with_headers(bearer(token)), "AWS_BEARER_TOKEN_BEDROCK"
    else:
        sign = credentials.aws_sign_in(region)
        key_name = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
    model = model.removeprefix("converse/")
    api = Api(bedrock_converse, f"{root.rstrip('/')}/model/{quote(model, safe='')}/converse")
    hint = 'Newer models need the id of an inference profile, which starts with "us." or the like.'
    return Route("aws", model, [api], sign, Advice("Bedrock", key_name, "AWS_DEFAULT_REGION", hint))


def _ollama(name: str, model: str) -> Route:
    """OLLAMA_HOST may leave out the scheme and the port, as Ollama itself allows."""
    parts = urlsplit(url_setting("OLLAMA_HOST", scheme="http") or "http://localhost")
    if parts.scheme == "http" and not parts.port:
        parts = parts._replace(netloc=f"{parts.netloc}:11434")
    window = ascii_setting("OLLAMA_CONTEXT_LENGTH") or str(OLLAMA_WINDOW)
    if not re.fullmatch("[1-9][0-9]{2,7}", window):
        raise UsageError(f'OLLAMA_CONTEXT_LENGTH is "{window}". Set it to a number, such as 32768.')
    root = parts.geturl()
    apis = [Api(OllamaChat(int(window)), f"{root}/api/chat"), _chat(f"{root}/v1")]
    return Route(
        "ollama",
        model,
        [_chat(root)] if root.endswith("/v1") else apis,
        with_headers(bearer(ascii_setting("OLLAMA_API_KEY"))),
        Advice("Ollama", "OLLAMA_API_KEY", "OLLAMA_HOST", f"`ollama pull {model}` downloads it."),
        window=int(window),
        may_cut_prompts=True,
    )


def _snowflake(name: str, model: str) -> Route:
    key_name = _name_in_use("SNOWFLAKE_PAT", "SNOWFLAKE_TOKEN", "SNOWFLAKE_JWT")
    sign = with_headers(bearer(_required(name, key_name).removeprefix("pat/")))
    if not (url := url_setting("SNOWFLAKE_ACCOUNT_URL", scheme="https")):
        ids = "SNOWFLAKE_ACCOUNT", "SNOWFLAKE_ACCOUNT_ID", "SNOWFLAKE_ACCOUNT_IDENTIFIER"
        url = f"https://{_required(name, _name_in_use(*ids))}.snowflakecomputing.com"
    api = _chat(f"{url.partition('/api/v2/cortex')[0]}/api/v2/cortex/v1")
    advice = Advice("Snowflake", key_name, "SNOWFLAKE_ACCOUNT_URL")
    return Route("snowflake", model, [api], sign, advice)


def _litellm(name: str, model: str) -> Route:
    """Any other provider. LiteLLM reads its settings, which are mostly named after it."""
    require_extra("litellm", "litellm", name)
    import litellm

    provider = name.partition("/")[0]
    if provider not in (*litellm.provider_list, *litellm.constants.openai_compatible_providers):
        raise UsageError(
            f'Neither Finance Crew nor the extra "litellm" knows the provider of "{name}". Check '
            "the name, or set OPENAI_BASE_URL to the server that has this model."
        )
    key_name = f"its key, such as {provider.upper()}_API_KEY"
    advice = Advice(f"{provider} (through LiteLLM)", key_name, "LiteLLM's settings for it")
    return Route(provider, name, [Api(openai_chat, None)], with_headers({}), advice)


_PROVIDERS: dict[str, Callable[[str, str], Route]] = {
    **{provider: partial(_compatible, provider) for provider in COMPATIBLE},
    **dict.fromkeys(("anthropic", "claude"), _anthropic),
    **dict.fromkeys(("azure", "azure_openai"), _azure),
    **dict.fromkeys(("bedrock", "aws"), _bedrock),
    **dict.fromkeys(("gemini", "google"), _gemini),
    **dict.fromkeys(("ollama", "ollama_chat"), _ollama),
    "snowflake": _snowflake,
}


def _chat(url: str) -> Api:
    return Api(openai_chat, f"{url}/chat/completions")


def _required(model: str, name: str) -> str:
    if text := ascii_setting(name):
        return text
    raise UsageError(f'The model "{model}" needs {name}. Set it in .env or in the environment.')


def _name_in_use(*names: str) -> str:
    """The first of a setting's names that is set, or else its usual one."""
    return next((name for name in names if ascii_setting(name)), names[0])
