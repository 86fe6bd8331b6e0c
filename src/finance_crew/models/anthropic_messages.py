"""Anthropic's Messages API."""

from typing import Any

from msgspec import Struct, convert

from finance_crew.models.exchange import (
    SAFE_REPLY_LIMIT,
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

_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "refusal": "withheld",
}


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Json | None = None


class _Usage(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


def write(model: str, request: Request) -> Json:
    messages: list[Json] = []
    for entry in request.history:
        if isinstance(entry, Message):
            messages.append({"role": entry.role, "content": entry.text})
            continue
        messages.append({"role": "assistant", "content": entry.reply.verbatim})
        if results := [
            {"type": "tool_result", "tool_use_id": call.id, "content": result}
            for call, result in entry.results
        ]:
            messages.append({"role": "user", "content": results})
    # An agent with tools sends them and its system prompt again with each result.
    cached = {"cache_control": {"type": "ephemeral"}} if request.tools else {}
    return present(
        model=model,
        system=request.system and [{"type": "text", "text": request.system, **cached}],
        messages=messages,
        tools=[
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]}
            for t in request.tools
        ],
        tool_choice=None if request.may_call else {"type": "none"},
        output_config=request.schema
        and {"format": {"type": "json_schema", "schema": request.schema}},
        max_tokens=request.reply_limit or SAFE_REPLY_LIMIT,  # The API requires one.
        temperature=request.temperature,
    )


def read(body: Any) -> Reply:
    message = convert(body, _Message, strict=False)
    usage = message.usage or _Usage()
    cache = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    return Reply(
        "".join(block.text for block in message.content if block.type == "text"),
        [ToolCall.of(b.id, b.name, b.input) for b in message.content if b.type == "tool_use"],
        Tokens.of((usage.input_tokens or 0) + sum(cache), usage.output_tokens, *cache),
        _ENDINGS.get(message.stop_reason, "whole"),
        body["content"],
    )
