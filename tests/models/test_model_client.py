"""Deadlines, waits, limits, and servers that refuse part of a request."""

import os
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from finance_crew.errors import FinanceCrewError
from finance_crew.models import model_client
from finance_crew.models.exchange import Message, Request
from finance_crew.models.failures import ModelError
from finance_crew.models.providers import route_to
from finance_crew.runs.budget import Budget
from finance_crew.settings import Settings
from tests.models.test_wire_formats import QUESTION, SCHEMA, TOOLS, answered
from tests.support.model import call
from tests.support.providers import Anthropic, Chat, Gemini, Ollama, OpenAi


@contextmanager
def dripping(start):
    """A server that never finishes its answer. Gives its address, and an event of the hang-up."""
    hung_up = threading.Event()

    def drip():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(start)
            while not hung_up.wait(0.02):
                connection.sendall(b"x")
        hung_up.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", hung_up
    hung_up.set()


def refusing(server, field, message, status=400):
    server.override = lambda request: (
        (status, {"error": {"message": message}}) if field in request.json else None
    )


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n"]
)
def test_a_server_that_drips_is_hung_up_on_at_the_deadline(start):
    with dripping(start) as (url, hung_up):
        os.environ["OPENAI_BASE_URL"] = url
        client = model_client.ModelClient(route_to("slow", Settings.load()), timeout=0.5)
        with pytest.raises(ModelError, match=r"timed out after 0\.5 s"):
            client.send(Request("", [Message("user", "Hello")], []))
        assert hung_up.wait(20)


def test_an_endless_reply_is_refused(connect, monkeypatch):
    monkeypatch.setattr(model_client, "MAX_REPLY_BYTES", 100)
    with Chat(), pytest.raises(FinanceCrewError, match="it is over"):
        connect().call(QUESTION)


def test_a_server_that_is_down_is_named_with_its_setting(connect):
    with Ollama():
        pass
    with pytest.raises(FinanceCrewError, match=r"Ollama could not be reached.*OLLAMA_HOST"):
        connect().call(QUESTION)


def test_a_password_in_the_address_is_sent_and_not_logged(connect, caplog):
    caplog.set_level("DEBUG")
    with Chat() as server:
        os.environ["OPENAI_BASE_URL"] = server.url.replace("//", "//me:hunter2@") + "/v1"
        connect().call(QUESTION)
    assert server.requests[0].headers["authorization"] == "Basic bWU6aHVudGVyMg=="
    assert "hunter2" not in caplog.text


def test_the_wait_in_geminis_body_is_kept(connect):
    busy = [(429, {"error": {"message": "Check billing", "details": [{"retryDelay": "0.3s"}]}})]
    with Gemini() as server:
        server.override = lambda request: busy.pop() if busy else None
        assert connect().call(QUESTION) == "Ready."
    assert server.requests[1].at - server.requests[0].at >= 0.3


def test_a_wait_too_long_to_sit_out_is_named_at_once(connect):
    with Chat() as server, pytest.raises(FinanceCrewError, match="Try again in 3600 s"):
        server.override = lambda request: (429, "Rate limit", {"Retry-After": 3600})
        connect().call(QUESTION)
    assert len(server.requests) == 1


def test_a_failure_in_the_body_of_a_200_is_retried(connect):
    failed = [{"error": {"code": 502, "message": "Upstream error"}}]
    with Chat() as server:
        server.override = lambda request: failed.pop() if failed else None
        assert connect().call(QUESTION) == "Ready."


def test_a_refused_schema_is_not_asked_for_again(connect):
    with Chat() as server:
        refusing(server, "response_format", "This response_format type is unavailable now")
        model = connect(schema=SCHEMA)
        assert [model.call(QUESTION), model.call(QUESTION)] == ["Ready.", "Ready."]
    assert ["response_format" in r.json for r in server.requests] == [True, False, False]


def test_a_refused_request_counts_in_the_budget(connect):
    with Chat() as server, pytest.raises(FinanceCrewError, match="budget for model calls"):
        refusing(server, "response_format", "No")
        connect(schema=SCHEMA, budget=Budget(max_calls=1)).call(QUESTION)


def test_the_limit_goes_by_the_name_that_the_server_wants(connect):
    with Chat() as server:
        refusing(server, "max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens'")
        connect(max_tokens=700).call(QUESTION)
    assert server.requests[1].json["max_completion_tokens"] == 700


def test_a_limit_that_the_server_refuses_is_lowered_and_then_left_to_it(connect):
    with Chat() as server:
        refusing(server, "max_tokens", "max_tokens is too large")
        connect(max_tokens=16000).call(QUESTION)
    assert [request.json.get("max_tokens") for request in server.requests] == [16000, 4096, None]


def test_a_server_that_cannot_forbid_tool_calls_is_still_given_the_tools(connect):
    with Chat() as server:
        server.answer = lambda asked: "Done." if asked.results else [call("quote")]
        refusing(server, "tool_choice", "tool_choice is not supported")
        model = connect()
        assert model.call(answered(model.call(QUESTION, TOOLS))) == "Done."
    assert server.asked[-1].tools == ["quote"]


def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning(connect):
    refusal = 400, {"error": {"message": "Encrypted content is not supported with this model."}}
    with OpenAi() as server:
        server.override = lambda request: (
            (refusal if "include" in request.json else server.write("Ready.", []))
            if request.path.endswith("/responses")
            else None
        )
        assert connect("gpt-4o").call(QUESTION) == "Ready."


def test_a_server_with_only_the_responses_api_is_found_once(connect):
    with OpenAi() as server:
        refusing(server, "messages", "Not Found", 404)
        model = connect()
        assert [model.call(QUESTION), model.call(QUESTION)] == ["Ready.", "Ready."]
    assert server.paths() == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]


def test_an_ollama_host_with_only_the_openai_api_is_reached(connect):
    with Chat() as server:
        os.environ["OLLAMA_HOST"] = server.url
        assert connect("ollama/qwen3").call(QUESTION) == "Ready."


def test_a_reply_may_cost_no_more_than_the_budget_has_left(connect):
    with Anthropic() as server:
        connect(budget=Budget(max_cost=0.1), max_tokens=128_000).call(QUESTION)
    assert 1900 < server.asked[0].limit <= 2000  # At $50 for a million.


@pytest.mark.parametrize("name", ["gpt-5.5-pro", "gpt-6-cyber"])
def test_the_dearest_models_have_room_to_think_under_the_default_budget(name, connect):
    with OpenAi() as server:
        connect(name).call(QUESTION)
    assert server.asked[0].limit > 5000


def test_tools_are_not_strict_and_require_only_what_has_no_default(connect):
    properties = {"ticker": {"type": "string"}, "period": {"type": "string", "default": None}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    with Chat() as server:
        function = {"name": "quote", "description": "", "parameters": schema, "strict": True}
        connect().call(QUESTION, [{"type": "function", "function": function}])
    sent = server.requests[0].json["tools"][0]["function"]
    assert "strict" not in sent
    assert sent["parameters"]["required"] == ["ticker"]


def converse(connect, counts):
    """A prompt of about 3,500 tokens, then 1,000 more from a tool, as a server counts them."""
    counts = list(counts)
    with Chat() as server:
        server.answer = lambda asked: "Done." if asked.results else [call("quote")]
        server.override = lambda r: server.respond(r) | {"usage": {"prompt_tokens": counts.pop(0)}}
        model, asked = connect(), [{"role": "user", "content": "word " * 2800}]
        calls = model.call(asked, TOOLS)
        result = {"role": "tool", "tool_call_id": calls[0]["id"], "content": "word " * 800}
        return model.call([*asked, {"role": "assistant", "tool_calls": calls}, result], TOOLS)


@pytest.mark.parametrize("counts", [(2050,), (3500, 4096), (3500, 3400)])
def test_a_prompt_that_the_server_cut_is_named(counts, connect):
    with pytest.raises(FinanceCrewError, match=r"cut the prompt short.*OLLAMA_CONTEXT_LENGTH"):
        converse(connect, counts)


@pytest.mark.parametrize(
    "counts",
    [(3500, 4500), (2500, 3200), (4097, 5300), (3500, 1000), (12, 1100), (100, 100), (0, 0)],
    ids=["as we do", "fewer", "more", "less its cache", "all cached", "a constant", "not at all"],
)
def test_a_server_that_counts_in_its_own_way_raises_no_alarm(counts, connect):
    assert converse(connect, counts) == "Done."


def test_the_window_is_the_one_that_we_set_or_the_price_list_or_the_server_states(connect):
    with Ollama():
        assert connect().get_context_window_size() == int(0.85 * 16384)
    with Chat() as server:
        assert connect("gpt-6-luna").get_context_window_size() > 800_000
        too_long = {"message": "the request exceeds the available context size", "n_ctx": 8192}
        server.override = lambda request: (400, {"error": too_long})
        model = connect()
        with pytest.raises(FinanceCrewError, match=r"does not fit.*--ctx-size"):
            model.call(QUESTION)
        assert model.get_context_window_size() == int(0.85 * 8192)


def test_a_socks_proxy_that_is_none_is_an_error_of_the_connection(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with dripping(b"HTTP/1.1 400 Bad Request\r\n") as (url, _):
        os.environ |= {"OPENAI_BASE_URL": url, "ALL_PROXY": url.replace("http", "socks5")}
        client = model_client.ModelClient(route_to("any", Settings.load()), timeout=20)
        with pytest.raises(ModelError, match="could not be reached"):
            client.send(Request("", [Message("user", "Hello")], []))
