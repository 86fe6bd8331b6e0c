import pytest

from finance_crew.errors import FinanceCrewError
from finance_crew.models.failures import Refusal
from tests.support.providers import (
    Anthropic,
    Azure,
    Bedrock,
    DeepSeek,
    Gemini,
    Ollama,
    OpenAi,
    OpenRouter,
)

RETIRED = "retired. Set MODEL"


@pytest.mark.parametrize(
    ("provider", "status", "said", "advice"),
    [
        (OpenAi, 401, "Incorrect API key provided: sk-ab***yz", "key. Check OPENAI_API_KEY.$"),
        (OpenAi, 429, "insufficient_quota", "no credit"),
        (OpenAi, 403, "Project does not have access to model (model_not_found)", "no access"),
        (OpenAi, 404, "The model `gpt-4.1-mini` has been deprecated", RETIRED),
        (
            Anthropic,
            401,
            "invalid x-api-key",
            "Anthropic rejected the key. Check ANTHROPIC_API_KEY",
        ),
        (Anthropic, 400, "Your credit balance is too low to access the API", "no credit"),
        (Anthropic, 404, "model: claude-2", RETIRED),
        (Anthropic, 400, "`temperature` is deprecated for this model.", "`temperature` and"),
        (Gemini, 400, "API key not valid (API_KEY_INVALID)", "Check GEMINI_API_KEY"),
        (Gemini, 404, "models/gemini-1.0-pro is not found", RETIRED),
        (Azure, 401, "Access denied due to invalid subscription key", "Check AZURE_API_KEY"),
        (Azure, 404, "DeploymentNotFound", "name of your deployment"),
        (Bedrock, 403, "UnrecognizedClientException", "Check AWS_ACCESS_KEY_ID"),
        (Bedrock, 403, "You don't have access to the model with the specified ID", "no access"),
        (Bedrock, 400, "Invocation with on-demand throughput isn't supported", "inference profile"),
        (Bedrock, 404, "This model version has reached the end of its life", RETIRED),
        (Ollama, 404, "model 'qwen3:4b' not found", "`ollama pull qwen3:4b`"),
        (DeepSeek, 402, "Insufficient Balance", "DeepSeek.*no credit.*DEEPSEEK_API_KEY"),
        (DeepSeek, 400, "Model Not Exist", RETIRED),
        (OpenRouter, 400, "x/y is not a valid model ID", RETIRED),
        (OpenRouter, 301, "Moved", "Check OPENROUTER_BASE_URL"),
    ],
)
def test_a_lasting_failure_names_its_cause_and_is_not_retried(
    provider, status, said, advice, connect
):
    with provider() as server, pytest.raises(FinanceCrewError, match=advice):
        server.override = lambda request: (status, {"error": {"message": said}})
        connect().call("Hello")
    assert len(server.requests) == 1


def test_a_reply_that_the_provider_withheld_is_named(connect):
    with Gemini() as server, pytest.raises(FinanceCrewError, match="declined to answer"):
        server.override = lambda request: {"promptFeedback": {"blockReason": "SAFETY"}}
        connect().call("Hello")


@pytest.mark.parametrize("name", ["AWS_BEARER_TOKEN_BEDROCK", "SNOWFLAKE_PAT", "SNOWFLAKE_JWT"])
def test_a_key_that_a_provider_repeats_is_blanked(monkeypatch, name):
    monkeypatch.setenv(name, "a-private-value")
    assert Refusal(403, {}, "a-private-value may not").message == f"[{name}] may not"
