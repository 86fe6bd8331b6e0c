"""The real crew, and single calls, against a stand-in for each provider."""

import copy
import logging
import os
from contextlib import suppress

import pytest
from msgspec import ValidationError

from finance_crew.agents.llm import REPLY_LIMIT
from finance_crew.errors import FinanceCrewError
from finance_crew.models import (
    anthropic_messages,
    bedrock_converse,
    gemini_content,
    ollama_chat,
    openai_chat,
    openai_responses,
)
from finance_crew.models.exchange import Request, Turn
from tests.support import crew
from tests.support.model import ROLES, call, plan
from tests.support.providers import FORMATS, KEY, PROVIDERS, THOUGHT, TOKENS, Chat, LiteLlm, Ollama

SCHEMA = {
    "type": "object",
    "properties": {"brief": {"type": ["string", "null"]}},
    "required": ["brief"],
    "additionalProperties": False,
}
TOOLS = [{"type": "function", "function": {"name": "quote", "description": "A price."}}]
QUESTION = [{"role": "user", "content": "What is ACME's price?"}]


def crew_member(asked):
    """The analyst reports after two calls at once. The researcher goes on until it is stopped."""
    if asked.system.startswith(f"You are {ROLES['manager']}"):
        return plan(financial_research="Revenue.", web_research="Filings.")
    if asked.system.startswith(f"You are {ROLES['analyst']}"):
        both = [*crew.FETCH[0], call("metrics", companies=["FZWK"], metrics=["net_income"])]
        return "Fetched." if asked.results else both
    if asked.system.startswith(f"You are {ROLES['researcher']}"):
        metric = ("total_assets", "revenue")[asked.results % 2]
        more = [call("metrics", companies=["PLMW"], metrics=[metric])]
        return more if asked.tools and asked.results < 2 else "Found."
    return crew.TRUE


def answered(calls):
    results = [{"role": "tool", "tool_call_id": c["id"], "content": "12"} for c in calls]
    return [*QUESTION, {"role": "assistant", "content": None, "tool_calls": calls}, *results]


def stop_the_researcher_after_two_rounds(config):
    crew.give_the_researcher_figures(config)
    agents = config / "agents.yaml"
    agents.write_text(agents.read_text().replace("max_iter: 4", "max_iter: 2"))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_crew_answers_through_each_provider(provider, cli, demo_home, config):
    stop_the_researcher_after_two_rounds(config)
    with provider() as server:
        server.answer = crew_member
        outcome = cli("ask", crew.QUESTION, "--json")
    assert outcome.code == 0, (server.refused, outcome.json["gaps"])
    assert crew.PRINTED in outcome.json["report"]
    assert sorted(asked.results for asked in server.asked) == [0, 0, 0, 0, 1, 2, 2]
    is_users_own = provider.__name__ in ("Chat", "Ollama", "Gateway")  # Its own limit stands.
    assert {asked.limit for asked in server.asked} == {None if is_users_own else REPLY_LIMIT}
    assert outcome.json["usage"]["model_calls"] == len(server.requests)
    assert outcome.json["usage"]["tokens"] == 7 * sum(TOKENS)
    # Only a server that wants the other of OpenAI's APIs refuses anything: once for each agent.
    assert all("/v1/responses" in message for message in server.refused)
    stored = cli("runs", "show", "--json").out
    assert THOUGHT not in outcome.out + stored
    assert KEY not in outcome.out + outcome.err + stored


def test_a_model_without_tool_calls_uses_its_tools_through_crewais_text_protocol(cli, demo_home):
    def in_words(asked):
        if not asked.system.startswith(f"You are {ROLES['analyst']}"):
            return crew.TRUE if ROLES["writer"] in asked.system else crew.USUAL["manager"][0]
        if "{E1}" in server.requests[-1].body.decode().partition("Action: metrics")[2]:
            return "Final Answer: Fetched."
        arguments = crew.FETCH[0][0]["arguments"]
        return f"Thought: Fetch.\nAction: metrics\nAction Input: {arguments}\nObservation: $9"

    with Ollama() as server:
        refusal = 400, {"error": "gemma does not support tools"}
        server.override = lambda request: refusal if "tools" in request.json else None
        server.answer = in_words
        outcome = cli("ask", crew.QUESTION, "--json")
    assert crew.PRINTED in outcome.json["report"]
    assert outcome.code == 0


@pytest.mark.parametrize("provider", FORMATS)
def test_a_schema_is_asked_for_in_the_providers_own_way(provider, connect):
    with provider() as server:
        connect(schema=SCHEMA).call(QUESTION)
    assert server.asked[0].schema == SCHEMA


@pytest.mark.parametrize("provider", FORMATS)
def test_a_reply_cut_off_at_the_limit_is_named(provider, connect):
    with provider() as server, pytest.raises(FinanceCrewError, match=r"cut off at 120.*max_tokens"):
        server.is_cut = True
        connect(max_tokens=120).call(QUESTION)


@pytest.mark.parametrize("provider", FORMATS)
def test_an_empty_reply_after_a_tools_result_is_no_failure(provider, connect):
    with provider() as server:
        server.answer = lambda asked: "" if asked.results else [call("quote")]
        model = connect()
        assert "nothing to add" in model.call(answered(model.call(QUESTION, TOOLS)), TOOLS)


@pytest.mark.parametrize("provider", [*FORMATS, LiteLlm])
def test_a_call_prints_nothing_logs_no_key_and_leaves_the_environment(
    provider, connect, caplog, capfd
):
    # LiteLLM prints its own log, at whatever level the program has chosen.
    caplog.set_level(logging.WARNING if provider is LiteLlm else logging.DEBUG)
    with provider() as server:
        environment, model = dict(os.environ), connect()
        model.call(QUESTION)
        server.override = lambda request: (401, {"error": {"message": "Wrong key"}})
        with pytest.raises(FinanceCrewError, match="rejected the key"):
            model.call(QUESTION)
    assert KEY not in caplog.text
    assert capfd.readouterr().out == ""
    assert dict(os.environ) == environment


def with_each_field_changed(value):
    """Copies of a JSON value, each with one field, or the whole, of another type."""
    for other in (None, True, -3, 1.5, "text", ["text"], [[]], {"a": 1}):
        if type(other) is not type(value):
            yield other
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            for changed in with_each_field_changed(value[key]):
                whole = copy.copy(value)
                whole[key] = changed
                yield whole


@pytest.mark.parametrize(
    ("provider", "format"),
    zip(
        FORMATS,
        (
            openai_chat,
            openai_responses,
            anthropic_messages,
            gemini_content,
            bedrock_converse,
            ollama_chat.OllamaChat(8192),
        ),
        strict=True,
    ),
)
def test_a_reply_with_any_field_of_another_type_is_read_or_refused(provider, format):
    with provider() as server:
        replies = [server.write("Done.", []), server.write("", [("quote", {"ticker": "A"})])]
    read = 0
    for body in (body for reply in replies for body in with_each_field_changed(reply)):
        with suppress(ValidationError):
            reply = format.read(body)
            assert isinstance(reply.text, str)
            assert min(reply.tokens.input, reply.tokens.output) >= 0
            assert all(isinstance(c.name, str) for c in reply.calls)
            turn = Turn(reply, [(c, "12") for c in reply.calls])
            assert format.write("model", Request("", [turn], []))
            read += 1
    assert read


@pytest.mark.parametrize("body", [{"choices": 5}, {"choices": []}, [], "<html>", b"\xff", "null"])
def test_a_reply_of_another_shape_is_a_clear_error(body, connect):
    with Chat() as server, pytest.raises(FinanceCrewError, match=r"unusable.*OPENAI_BASE_URL"):
        server.override = lambda request: (200, body)
        connect().call(QUESTION)


@pytest.mark.parametrize(
    "content",
    [
        "<think>Hm.</think>\nIt is $12.",
        "Hm, the template opened this.\n</think>\n\nIt is $12.",
        "It is $12.<think>And then",
        "<THINKING>a</THINKING>It is <think>\nb\n</think>$12.",
        [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "It is $12."}],
    ],
)
def test_thinking_in_the_text_is_left_out(content):
    assert openai_chat.read({"choices": [{"message": {"content": content}}]}).text == "It is $12."


def test_a_call_with_no_id_or_broken_arguments_goes_back_in_a_form_that_servers_take():
    message = {"refusal": None, "tool_calls": [{"function": {"name": "a", "arguments": "{oops"}}]}
    reply = openai_chat.read({"choices": [{"message": message}]})
    assert reply.calls[0].arguments == "{oops"
    assert reply.verbatim == {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {"id": "call_0", "type": "function", "function": {"name": "a", "arguments": "{}"}}
        ],
    }
