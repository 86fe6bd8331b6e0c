"""OpenAI's Responses API, the only one in which its newest models both reason and call tools."""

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


class _Part(Struct):
    type: str
    text: str = ""


class _Item(Struct):
    type: str
    content: list[_Part] | None = None
    #: A message is "commentary" on the work, or the "final_answer".
    phase: str | None = None
    call_id: str = ""
    name: str = ""
    arguments: str | Json = ""


class _Cache(Struct):
    cached_tokens: Count = 0
    cache_write_tokens: Count = 0


class _Usage(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    input_tokens_details: _Cache | None = None


class _Incomplete(Struct):
    reason: str | None = None


class _Response(Struct):
    output: list[_Item]
    incomplete_details: _Incomplete | None = None
    usage: _Usage | None = None


def write(model: str, request: Request) -> Json:
    items: list[Json] = []
    for entry in request.history:
        if isinstance(entry, Message):
            items.append({"role": entry.role, "content": entry.text})
            continue
        items += entry.reply.verbatim
        for call, result in entry.results:
            items.append({"type": "function_call_output", "call_id": call.id, "output": result})
    schema = {"type": "json_schema", "name": "reply", "strict": True, "schema": request.schema}
    return present(
        model=model,
        instructions=request.system,
        input=items,
        # Here a tool is strict unless it says otherwise.
        tools=[{"type": "function", **tool, "strict": False} for tool in request.tools],
        tool_choice=None if request.may_call else "none",
        text=request.schema and {"format": schema},
        max_output_tokens=request.reply_limit,
        temperature=request.temperature,
        # OpenAI keeps no copy, so the reasoning travels with the conversation.
        store=False,
        include=["reasoning.encrypted_content"],
    )


def read(body: Any) -> Reply:
    response = convert(body, _Response, strict=False)
    messages = [item for item in response.output if item.type == "message"]
    answers = [item for item in messages if item.phase != "commentary"]
    parts = [part for item in answers for part in item.content or ()]
    ending: Ending = "withheld" if any(part.type == "refusal" for part in parts) else "whole"
    if (incomplete := response.incomplete_details) and incomplete.reason:
        ending = "withheld" if incomplete.reason == "content_filter" else "cut"
    usage = response.usage or _Usage()
    cache = usage.input_tokens_details or _Cache()
    return Reply(
        "".join(part.text for part in parts if part.type == "output_text"),
        [
            ToolCall.of(item.call_id, item.name, item.arguments)
            for item in response.output
            if item.type == "function_call"
        ],
        Tokens.of(
            usage.input_tokens, usage.output_tokens, cache.cached_tokens, cache.cache_write_tokens
        ),
        ending,
        body["output"],
    )
