"""Where each name leads. No server is asked."""

import os
import sys
from types import SimpleNamespace

import pytest

from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.models.exchange import Tokens
from finance_crew.models.providers import DEFAULT_MODEL, model_name, route_to
from finance_crew.settings import Settings
from tests.support.providers import Bedrock

KEYS = "OPENAI ANTHROPIC GEMINI AZURE DEEPSEEK OPENROUTER CEREBRAS DASHSCOPE DEEPINFRA".split()
GATEWAY = "OPENAI_BASE_URL=http://gateway.test/v1"
AZURE = "AZURE_ENDPOINT=https://r.openai.azure.com"
CHAT = "/chat/completions"


def route(name, settings=""):
    os.environ |= dict(setting.split("=", 1) for setting in settings.split())
    return route_to(name, Settings.load())


@pytest.fixture
def keys():
    os.environ |= {f"{provider}_API_KEY": "key" for provider in KEYS}


@pytest.mark.parametrize(
    ("name", "settings", "url"),
    [
        ("gpt-6-luna", "", "https://api.openai.com/v1/responses"),
        ("o3", "OPENAI_BASE_URL=https://eu.api.openai.com/v1", "eu.api.openai.com/v1/responses"),
        ("claude-opus-5", "", "https://api.anthropic.com/v1/messages"),
        ("claude-opus-5", GATEWAY, f"http://gateway.test/v1{CHAT}"),
        ("Claude/claude-opus-5", "", "https://api.anthropic.com/v1/messages"),
        ("anthropic/claude-opus-5", GATEWAY, "https://api.anthropic.com/v1/messages"),
        ("gemma-4", "", "generativelanguage.googleapis.com/v1beta/models/gemma-4:generateContent"),
        (
            "google/gemini-4",
            "GOOGLE_GENAI_USE_VERTEXAI=true",
            "/aiplatform.googleapis.com/v1/publishers/google/models/gemini-4:generateContent",
        ),
        ("azure/d", AZURE, "https://r.openai.azure.com/openai/v1/responses"),
        (
            "azure_openai/d",
            f"{AZURE} AZURE_API_VERSION=2025-01-01",
            f"https://r.openai.azure.com/openai/deployments/d{CHAT}?api-version=2025-01-01",
        ),
        (
            "azure/phi",
            "AZURE_API_BASE=https://r.services.ai.azure.com/models/",
            f"https://r.services.ai.azure.com/models{CHAT}?api-version=2024-06-01",
        ),
        ("us.amazon.nova-pro-v1:0", "", "1.amazonaws.com/model/us.amazon.nova-pro-v1%3A0/converse"),
        ("aws/a.b", "AWS_REGION_NAME=cn-north-1", "north-1.amazonaws.com.cn/model/a.b/converse"),
        ("ollama/qwen3", "", "http://localhost:11434/api/chat"),
        ("ollama_chat/qwen3", "OLLAMA_HOST=box", "http://box:11434/api/chat"),
        ("ollama/qwen3", "OLLAMA_HOST=https://box/v1", f"https://box/v1{CHAT}"),
        ("hosted_vllm/a/b", "", f"http://localhost:8000/v1{CHAT}"),
        ("cerebras/a", "CEREBRAS_BASE_URL=http://c.test/", f"http://c.test{CHAT}"),
        (
            "snowflake/a",
            "SNOWFLAKE_JWT=t SNOWFLAKE_ACCOUNT_ID=org",
            f"https://org.snowflakecomputing.com/api/v2/cortex/v1{CHAT}",
        ),
    ],
)
def test_a_name_leads_to_its_providers_address(keys, name, settings, url):
    assert route(name, settings).apis[0].url.endswith(url)


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("meta-llama/Llama-4", "meta-llama/Llama-4"),
        ("openai/smollm3", "smollm3"),
        ("openai/openai/gpt-oss-120b", "openai/gpt-oss-120b"),
        ("openai/google/gemma-4", "google/gemma-4"),
    ],
)
def test_the_id_that_a_gateway_is_sent(name, sent):
    assert route(name, GATEWAY).model == sent


@pytest.mark.parametrize(
    ("name", "settings", "advice"),
    [
        ("gpt-6-luna", "", "needs OPENAI_API_KEY"),
        ("claude-opus-5", "", "needs ANTHROPIC_API_KEY"),
        ("gemini/gemini-4", "", "needs GEMINI_API_KEY"),
        ("google/gemma-4", GATEWAY, 'GEMINI_API_KEY.* write "openai/google/gemma-4"'),
        ("azure/d", "", "needs AZURE_ENDPOINT"),
        ("deepseek/deepseek-flash", "", "needs DEEPSEEK_API_KEY"),
        ("openrouter/a/b", "OPENROUTER_API_KEY=clé", "OPENROUTER_API_KEY holds"),
        ("hosted_vllm/a", "VLLM_BASE_URL=box:8000", "VLLM_BASE_URL must be an address"),
        ("ollama/a", "OLLAMA_HOST=box:port", "OLLAMA_HOST must be an address"),
        ("ollama/a", "OLLAMA_CONTEXT_LENGTH=32k", "OLLAMA_CONTEXT_LENGTH is"),
        ("bedrock/a.b", "AWS_PROFILE=nobody", "AWS settings.*nobody"),
    ],
)
def test_a_missing_or_wrong_setting_is_named(name, settings, advice):
    with pytest.raises(UsageError, match=advice):
        route(name, settings)


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("groq/a", "litellm", "litellm"), ("aws/a.b", "botocore", "bedrock")],
)
def test_a_missing_extra_is_named(name, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UsageError, match=f'the extra "{extra}"'):
        route(name)


@pytest.mark.parametrize(
    "name",
    [DEFAULT_MODEL, "claude-opus-5", "gemini/gemini-3.5-flash", f"bedrock/{Bedrock.MODEL}"],
)
def test_a_providers_model_has_its_price(keys, name, connect):
    assert connect(name).pricing.cost(Tokens(1000, 1000)) > 0


def test_an_openai_key_alone_chooses_the_default_model(keys):
    assert model_name(SimpleNamespace(llm=None), Settings.load(), None) == DEFAULT_MODEL


def test_openais_organization_and_headers_are_sent(keys):
    sign = route("o3", "OPENAI_ORG_ID=org OPENAI_CUSTOM_HEADERS=X-Team:a").sign
    assert sign("", b"") == {
        "Authorization": "Bearer key",
        "OpenAI-Organization": "org",
        "X-Team": "a",
    }


def test_bedrock_takes_an_api_key_in_place_of_a_signature():
    sign = route("bedrock/a.b", "AWS_BEARER_TOKEN_BEDROCK=token").sign
    assert sign("", b"") == {"Authorization": "Bearer token"}


def test_bedrock_without_credentials_says_what_to_set():
    with pytest.raises(FinanceCrewError, match=r"sign in to AWS.*AWS_ACCESS_KEY_ID"):
        route("bedrock/a.b").sign("https://bedrock.test/", b"")


def test_azure_without_a_key_signs_in(monkeypatch):
    from azure.core.credentials import AccessToken

    credential = SimpleNamespace(get_token=lambda *scopes, **_: AccessToken(scopes[0], 2**40))
    monkeypatch.setattr("azure.identity.DefaultAzureCredential", lambda: credential)
    assert route("azure/d", AZURE).sign("", b"") == {
        "Authorization": "Bearer https://cognitiveservices.azure.com/.default"
    }


def test_gemini_with_a_project_and_no_key_signs_in_to_vertex(monkeypatch):
    from google.oauth2.credentials import Credentials

    monkeypatch.setattr("google.auth.default", lambda scopes: (Credentials("token"), "p"))
    found = route("gemini/gemini-4", "GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=asia-east1")
    root = "https://asia-east1-aiplatform.googleapis.com/v1beta1/projects/p/locations/asia-east1/"
    assert found.apis[0].url.startswith(root)
    assert found.sign(found.apis[0].url, b"")["authorization"] == "Bearer token"
