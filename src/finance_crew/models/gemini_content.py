"""Google's generateContent API, on the Gemini API and on Vertex AI."""

from typing import Any

from msgspec import Struct, ValidationError, convert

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

_ROLES = {"user": "user", "assistant": "model"}
#: Each of the many other reasons means that Google stopped the reply.
_ENDINGS: dict[str | None, Ending] = {None: "whole", "STOP": "whole", "MAX_TOKENS": "cut"}


class _Call(Struct):
    name: str
    args: Json | None = None
    id: str | None = None


class _Part(Struct, rename="camel"):
    text: str = ""
    thought: bool = False
    function_call: _Call | None = None


class _Content(Struct):
    parts: list[_Part] = []


class _Candidate(Struct, rename="camel"):
    content: _Content | None = None
    finish_reason: str | None = None


class _Usage(Struct, rename="camel"):
    prompt_token_count: Count = 0
    candidates_token_count: Count = 0
    thoughts_token_count: Count = 0
    cached_content_token_count: Count = 0


class _Response(Struct, rename="camel"):
    candidates: list[_Candidate] = []
    prompt_feedback: Json | None = None
    usage_metadata: _Usage | None = None


def write(model: str, request: Request) -> Json:
    contents: list[Json] = []
    for entry in request.history:
        if isinstance(entry, Message):
            contents.append({"role": _ROLES[entry.role], "parts": [{"text": entry.text}]})
            continue
        contents.append({"role": "model", "parts": entry.reply.verbatim})
        if results := [
            {"functionResponse": present(id=call.id, name=call.name, response={"output": result})}
            for call, result in entry.results
        ]:
            contents.append({"role": "user", "parts": results})
    functions = [
        {
            "name": t["name"],
            "description": t["description"],
            "parametersJsonSchema": t["parameters"],
        }
        for t in request.tools
    ]
    return present(
        systemInstruction=request.system and {"parts": [{"text": request.system}]},
        contents=contents,
        tools=functions and [{"functionDeclarations": functions}],
        toolConfig=None if request.may_call else {"functionCallingConfig": {"mode": "NONE"}},
        generationConfig=present(
            responseMimeType=request.schema and "application/json",
            responseJsonSchema=request.schema,
            maxOutputTokens=request.reply_limit,
            temperature=request.temperature,
        ),
    )


def read(body: Any) -> Reply:
    response = convert(body, _Response, strict=False)
    usage = response.usage_metadata or _Usage()
    written = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
    tokens = Tokens.of(usage.prompt_token_count, written, usage.cached_content_token_count)
    if not response.candidates:
        if not response.prompt_feedback:
            raise ValidationError("Object missing required field `candidates`")
        return Reply("", [], tokens, "withheld", [])
    candidate = response.candidates[0]
    parts = candidate.content.parts if candidate.content else []
    return Reply(
        "".join(part.text for part in parts if not part.thought),
        [ToolCall.of(c.id, c.name, c.args) for part in parts if (c := part.function_call)],
        tokens,
        _ENDINGS.get(candidate.finish_reason, "withheld"),
        parts and body["candidates"][0]["content"]["parts"],
    )
