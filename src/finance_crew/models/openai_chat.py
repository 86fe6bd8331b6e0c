"""OpenAI's Chat Completions API, which most other servers and gateways speak too."""

import json
from typing import Annotated, Any

from msgspec import Meta, Struct, convert

from finance_crew.models.exchange import (
    Count,
    Ending,
    Json,
    Message,
    Reply,
    Request,
    Tokens,
    ToolCall,
    present,
)

_ENDINGS: dict[str | None, Ending] = {"length": "cut", "content_filter": "withheld"}


class _Function(Struct):
    name: str
    arguments: str | Json | None = None


class _Call(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Cache(Struct):
    cached_tokens: Count = 0


class _Usage(Struct):
    prompt_tokens: Count = 0
    completion_tokens: Count = 0
    prompt_tokens_details: _Cache | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


def write(model: str, request: Request) -> Json:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    for entry in request.history:
        if isinstance(entry, Message):
            messages.append({"role": entry.role, "content": entry.text})
            continue
        messages.append(entry.reply.verbatim)
        for call, result in entry.results:
            messages.append({"role": "tool", "tool_call_id": call.id or "", "content": result})
    schema = {"name": "reply", "strict": True, "schema": request.schema}
    return present(
        model=model,
        messages=messages,
        tools=[{"type": "function", "function": tool} for tool in request.tools],
        tool_choice=None if request.may_call else "none",
        response_format=request.schema and {"type": "json_schema", "json_schema": schema},
        max_tokens=request.reply_limit,
        temperature=request.temperature,
    )


def read(body: Any) -> Reply:
    completion = convert(body, _Completion, strict=False)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = choice.message.content or ""
    if isinstance(content, list):
        content = "".join(part.text for part in content if part.type == "text")
    calls = [
        ToolCall.of(call.id or f"call_{number}", call.function.name, call.function.arguments)
        for number, call in enumerate(choice.message.tool_calls or ())
    ]
    cached = (usage.prompt_tokens_details or _Cache()).cached_tokens
    return Reply(
        content,
        calls,
        Tokens.of(usage.prompt_tokens, usage.completion_tokens, cached),
        "withheld" if choice.message.refusal else _ENDINGS.get(choice.finish_reason, "whole"),
        _fit_to_send(body["choices"][0]["message"], calls),
    )


def _fit_to_send(message: Json, calls: list[ToolCall]) -> Json:
    """Servers refuse some of what they send: null fields, and calls with no id or broken JSON."""
    kept = {name: value for name, value in message.items() if value not in (None, [])}
    if calls:
        kept["tool_calls"] = [
            given | {"id": call.id, "type": "function", "function": _function(given, call)}
            for given, call in zip(message["tool_calls"], calls, strict=True)
        ]
    return {"content": None} | kept | {"role": "assistant"}


def _function(given: Json, call: ToolCall) -> Json:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return {**given["function"], "arguments": json.dumps(arguments, ensure_ascii=False)}
