"""A request to a model and its reply, in terms that no provider owns."""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol

from json_repair import repair_json
from msgspec import Meta

Json = dict[str, Any]
#: A number of tokens in a reply. Some servers send null for none.
Count = Annotated[int, Meta(ge=0, le=10**9)] | None
#: Whether the model came to an end, ran out of room, or was stopped by its provider.
Ending = Literal["whole", "cut", "withheld"]
BYTES_PER_TOKEN = 4
#: A reply limit that nearly every model allows.
SAFE_REPLY_LIMIT = 4096

_TAG = "think|thinking|thought|reasoning"
_THOUGHT = re.compile(rf"<({_TAG})>.*?(</\1>|\Z)", re.DOTALL | re.IGNORECASE)
#: Some chat templates put the opening tag in the prompt.
_OPENED_BY_THE_PROMPT = re.compile(rf"\A.*</({_TAG})>", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int
    output: int
    #: Parts of the input that the provider read from its cache, or wrote to it.
    cache_read: int = 0
    cache_write: int = 0

    @classmethod
    def of(cls, *counts: int | None) -> "Tokens":
        return cls(*(count or 0 for count in counts))


@dataclass(frozen=True, slots=True)
class ToolCall:
    #: The provider's, where it gives one.
    id: str | None
    name: str
    #: An object, or the model's text if that is not one.
    arguments: Json | str

    @classmethod
    def of(cls, id: str | None, name: str, arguments: Json | str | None) -> "ToolCall":
        if not isinstance(arguments, str):
            return cls(id, name, arguments or {})
        try:
            parsed = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            parsed = None
        return cls(id, name, parsed if isinstance(parsed, dict) else arguments)


@dataclass(frozen=True, slots=True)
class Reply:
    content: str
    calls: list[ToolCall]
    tokens: Tokens
    ending: Ending
    #: The turn as the provider gave it. Sending it back unchanged keeps every kind of reasoning
    #: state: thinking blocks, signatures, `reasoning_content` and encrypted items.
    verbatim: Any

    @property
    def text(self) -> str:
        """What the model said, without what it thought."""
        return _OPENED_BY_THE_PROMPT.sub("", _THOUGHT.sub("", self.content)).strip()


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier reply, with a result for each of its tool calls."""

    reply: Reply
    results: list[tuple[ToolCall, str]]


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    history: list[Message | Turn]
    #: Each has a `name`, a `description` and its `parameters` as a JSON Schema.
    tools: list[Json]
    #: False once the tools are withdrawn. They stay listed, as the history's calls refer to them.
    may_call: bool = True
    #: The JSON Schema that the reply should follow.
    schema: Json | None = None
    reply_limit: int | None = None
    temperature: float | None = None

    @property
    def size(self) -> int:
        """Its tokens, roughly."""
        said = [
            entry.text
            if isinstance(entry, Message)
            else [entry.reply.content, *((c.name, c.arguments, text) for c, text in entry.results)]
            for entry in self.history
        ]
        return estimate_tokens([self.system, said, self.tools])

    @property
    def has_tool_results(self) -> bool:
        return any(isinstance(entry, Turn) and entry.results for entry in self.history)


class WireFormat(Protocol):
    """One provider's API, as a module of two functions."""

    def write(self, model: str, request: Request) -> Json:
        """The body to send."""

    def read(self, body: Any) -> Reply:
        """It raises `msgspec.ValidationError` if the body has another shape."""


def estimate_tokens(value: object) -> int:
    return len(json.dumps(value, default=str)) // BYTES_PER_TOKEN


def closed_object(properties: Json) -> Json:
    """An object's schema in the strict form that providers take: every key is required."""
    strict = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **strict}


def json_in(text: str) -> Any:
    """The JSON in a reply, if any. Models wrap it in prose and fences, and leave it unclosed."""
    try:
        return repair_json(text, return_objects=True)
    except (ValueError, RecursionError):
        return None


def present(**fields: Any) -> Json:
    """The fields that have a value. Providers refuse a null or an empty list of tools."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
