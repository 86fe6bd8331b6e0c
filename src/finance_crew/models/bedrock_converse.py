"""Amazon Bedrock's Converse API."""

import json
from typing import Any

from msgspec import Struct, convert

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

_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "content_filtered": "withheld",
    "guardrail_intervened": "withheld",
    "malformed_model_output": "withheld",
    "malformed_tool_use": "withheld",
}


class _ToolUse(Struct, rename="camel"):
    tool_use_id: str
    name: str
    input: Json | None = None


class _Block(Struct, rename="camel"):
    text: str = ""
    tool_use: _ToolUse | None = None


class _Message(Struct):
    content: list[_Block]


class _Output(Struct):
    message: _Message


class _Usage(Struct, rename="camel"):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0


class _Response(Struct, rename="camel"):
    output: _Output
    stop_reason: str | None = None
    usage: _Usage | None = None


def write(model: str, request: Request) -> Json:
    """Converse cannot forbid tool calls, so only the prompt says that they are withdrawn."""
    messages: list[Json] = []

    def add(role: str, blocks: list[Json]) -> None:
        """Roles must alternate."""
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": list(blocks)})

    for entry in request.history:
        if isinstance(entry, Message):
            add(entry.role, [{"text": entry.text}])
            continue
        add("assistant", entry.reply.verbatim)
        for call, result in entry.results:
            add("user", [{"toolResult": {"toolUseId": call.id, "content": [{"text": result}]}}])
    tools = [{"toolSpec": _specification(**tool)} for tool in request.tools]
    schema = {"jsonSchema": {"name": "reply", "schema": json.dumps(request.schema)}}
    return present(
        system=request.system and [{"text": request.system}],
        messages=messages,
        toolConfig=present(tools=tools),
        outputConfig=request.schema
        and {"textFormat": {"type": "json_schema", "structure": schema}},
        inferenceConfig=present(maxTokens=request.reply_limit, temperature=request.temperature),
    )


def _specification(name: str, description: str, parameters: Json) -> Json:
    return {"name": name, "description": description, "inputSchema": {"json": parameters}}


def read(body: Any) -> Reply:
    response = convert(body, _Response, strict=False)
    blocks, usage = response.output.message.content, response.usage or _Usage()
    cache = usage.cache_read_input_tokens or 0, usage.cache_write_input_tokens or 0
    return Reply(
        "".join(block.text for block in blocks),
        [ToolCall.of(use.tool_use_id, use.name, use.input) for b in blocks if (use := b.tool_use)],
        Tokens.of((usage.input_tokens or 0) + sum(cache), usage.output_tokens, *cache),
        _ENDINGS.get(response.stop_reason, "whole"),
        # Some models put a blank text before a tool call, and Converse refuses one.
        [b for b in body["output"]["message"]["content"] if b.get("text", "-").strip()],
    )
