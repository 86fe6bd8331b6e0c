"""Ollama's own chat API. Unlike its OpenAI-compatible one, it lets a request set the window."""

from dataclasses import dataclass
from typing import Any

from msgspec import Struct, convert

from finance_crew.models.exchange import (
    Count,
    Json,
    Message,
    Reply,
    Request,
    Tokens,
    ToolCall,
    present,
)


class _Function(Struct):
    name: str
    arguments: Json | None = None


class _Call(Struct):
    function: _Function
    id: str | None = None


class _Message(Struct):
    content: str | None = None
    tool_calls: list[_Call] | None = None


class _Response(Struct):
    message: _Message
    done_reason: str | None = None
    prompt_eval_count: Count = 0
    eval_count: Count = 0


@dataclass(frozen=True, slots=True)
class OllamaChat:
    #: The same for every request, since Ollama loads the model again when it changes.
    window: int

    def write(self, model: str, request: Request) -> Json:
        messages: list[Json] = []
        if request.system:
            messages.append({"role": "system", "content": request.system})
        for entry in request.history:
            if isinstance(entry, Message):
                messages.append({"role": entry.role, "content": entry.text})
                continue
            messages.append(entry.reply.verbatim)
            for call, result in entry.results:
                answered = present(tool_name=call.name, tool_call_id=call.id)
                messages.append({"role": "tool", "content": result, **answered})
        tools = request.tools if request.may_call else []
        return present(
            model=model,
            messages=messages,
            tools=[{"type": "function", "function": tool} for tool in tools],
            format=request.schema,
            options=present(
                num_ctx=self.window,
                num_predict=request.reply_limit,
                temperature=request.temperature,
            ),
            stream=False,
            # A prompt that does not fit is refused, where it would lose its start in silence.
            truncate=False,
            shift=False,
        )

    def read(self, body: Any) -> Reply:
        response = convert(body, _Response, strict=False)
        calls = response.message.tool_calls or ()
        return Reply(
            response.message.content or "",
            [ToolCall.of(call.id, call.function.name, call.function.arguments) for call in calls],
            Tokens.of(response.prompt_eval_count, response.eval_count),
            "cut" if response.done_reason == "length" else "whole",
            body["message"],
        )
