"""A language model as CrewAI's agents take it: budgeted, retried and recorded."""

import asyncio
import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Protocol

from crewai import BaseLLM
from crewai.tools import BaseTool
from crewai.utilities.agent_utils import convert_tools_to_openai_schema
from pydantic import Field, SkipValidation

from finance_crew.agents.config import AgentSpec, CrewOptions
from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.models.exchange import (
    Json,
    Message,
    Reply,
    Request,
    Tokens,
    Turn,
    estimate_tokens,
)
from finance_crew.models.failures import (
    EMPTY,
    LARGER_WINDOW,
    LOOPING,
    WITHHELD,
    ModelError,
    PromptTooLong,
    ReplyCut,
)
from finance_crew.models.model_client import Adapted, ModelClient
from finance_crew.models.pricing import ModelPricing
from finance_crew.models.providers import route_to
from finance_crew.redaction import scrubbed
from finance_crew.runs.budget import Budget, Charge, Meter
from finance_crew.runs.records import Call
from finance_crew.settings import Settings

ATTEMPTS = 4
FIRST_WAIT = 1
#: The longest reply, thinking included, of an agent that sets no `max_tokens`.
REPLY_LIMIT = 16_000
#: What a call must have left in the budget for its reply.
USUAL_REPLY = 500
#: Assumed of a model whose context window nobody states.
USUAL_WINDOW = 32_768
#: Evidence leaves the rest of a window for a draft and its faults, and of a budget for more calls.
EVIDENCE_SHARE, CALLS_AHEAD, MIN_ROOM = 0.6, 5, 2000
LARGER_REPLY = "Raise the server's limit on replies, or its context window."
NOTHING_TO_ADD = "I have nothing to add to what the tools returned."


class Log(Protocol):
    """What a model needs of a run's `CallLog`."""

    @property
    def meter(self) -> Meter: ...

    def call(
        self, kind: Literal["model", "tool"], name: str, request: Json
    ) -> AbstractContextManager[Call]: ...


@dataclass(frozen=True, slots=True)
class Unrecorded:
    """The log of calls that belong to no run. They are metered, and not stored."""

    meter: Meter

    @contextmanager
    def call(self, kind: Literal["model", "tool"], name: str, request: Json) -> Iterator[Call]:
        yield Call(kind, "", name, request, "")


def metered_llm(
    name: str,
    agent: AgentSpec,
    settings: Settings,
    options: CrewOptions,
    budget: Budget,
    call_log: Log,
    reply_schema: Json | None = None,
) -> "MeteredLLM":
    """The model of this name, for one agent. `budget` holds only the limits that the user set."""
    route, own = route_to(name, settings), options.prices.get(name)
    listed_as = route.model.removeprefix(f"{route.provider}/")
    pricing = ModelPricing(route.provider, listed_as, (own.input, own.output) if own else None)
    if budget.max_cost is not None and pricing.cost(Tokens(0, 0)) is None:
        raise UsageError(
            f'The price of "{name}" is unknown, so a cap in dollars cannot be kept. Give its '
            "price under `prices` in crew.yaml, or cap --max-tokens or --max-calls instead."
        )
    return MeteredLLM(
        model=name,
        temperature=agent.temperature,
        reply_limit=agent.max_tokens or REPLY_LIMIT,
        server_limits_replies=route.may_cut_prompts
        and not (agent.max_tokens or pricing.listed_window),
        reply_schema=reply_schema,
        client=ModelClient(route, settings.model_timeout),
        pricing=pricing,
        call_log=call_log,
    )


def tool_schemas(tools: Sequence[BaseTool]) -> list[Any]:
    """Tools as CrewAI offers them to a model."""
    return convert_tools_to_openai_schema(tools)[0]


class Transcript:
    """Translates between CrewAI's messages and a model's own turns.

    Of a reply, CrewAI keeps only the text or the tool calls. By those, the whole reply is found
    again. The calls get ids of ours, since a provider's may be missing or repeat.
    """

    def __init__(self) -> None:
        self._by_call: dict[str, Reply] = {}
        self._by_text: dict[str, Reply] = {}
        self._tools: list[Json] = []

    def request(self, messages: list[Json], tools: list[Json]) -> Request:
        system = "\n\n".join(m["content"] for m in messages if m["role"] == "system")
        results = {m["tool_call_id"]: str(m["content"]) for m in messages if m["role"] == "tool"}
        history: list[Message | Turn] = []
        for message in messages:
            role, text = message["role"], message.get("content")
            if calls := message.get("tool_calls"):
                answers = [results.get(call["id"]) or "It gave no result." for call in calls]
                if reply := self._by_call.get(calls[0]["id"]):
                    history.append(Turn(reply, list(zip(reply.calls, answers, strict=False))))
                else:  # Providers refuse calls that do not bear their own signature.
                    history.append(Message("user", "\n\n".join(["Tools returned:", *answers])))
            elif role == "assistant" and text in self._by_text:
                history.append(Turn(self._by_text[text], []))
            elif role in ("user", "assistant") and text:
                history.append(Message(role, str(text)))
        request = Request(system, history, [_lenient(tool["function"]) for tool in tools])
        if tools:
            self._tools = request.tools
        elif request.has_tool_results:  # CrewAI withdraws the tools at `max_iter`.
            return replace(request, tools=self._tools, may_call=False)
        return request

    def tool_calls(self, reply: Reply) -> list[Json]:
        calls = []
        for call in reply.calls:
            id = f"call_{len(self._by_call) + 1}"
            self._by_call[id] = reply
            given = call.arguments
            arguments = given if isinstance(given, str) else json.dumps(given)
            function = {"name": call.name, "arguments": arguments}
            calls.append({"id": id, "type": "function", "function": function})
        return calls

    def keep(self, text: str, reply: Reply) -> str:
        self._by_text[text] = reply
        return text


def _lenient(function: Json) -> Json:
    """A tool without CrewAI's strict mode, in which even arguments with a default are required."""
    schema = function.get("parameters") or {"type": "object"}
    properties = {
        name: {key: value for key, value in argument.items() if key != "title"}
        for name, argument in schema.get("properties", {}).items()
    }
    required = [name for name in schema.get("required", ()) if "default" not in properties[name]]
    return {
        "name": function["name"],
        "description": function.get("description", ""),
        "parameters": schema | {"properties": properties, "required": required},
    }


class MeteredLLM(BaseLLM):
    """One agent's model. Every request, retries included, is budgeted and recorded."""

    reply_limit: int
    #: Our default would override the lower limit that a user has set on a server of their own.
    server_limits_replies: bool = False
    reply_schema: Json | None
    client: SkipValidation[ModelClient] = Field(exclude=True, repr=False)
    pricing: SkipValidation[ModelPricing] = Field(exclude=True, repr=False)
    call_log: SkipValidation[Any] = Field(exclude=True, repr=False)
    transcript: SkipValidation[Transcript] = Field(
        default_factory=Transcript, exclude=True, repr=False
    )
    lock: SkipValidation[Any] = Field(default_factory=threading.Lock, exclude=True, repr=False)

    def call(self, messages: Any, tools: Any = None, *_: Any, **__: Any) -> Any:
        """The model's text, or the tool calls that it asks for."""
        return self._answer(messages, tools or [], self.reply_schema)

    async def acall(self, messages: Any, *_: Any, **__: Any) -> Any:
        """How CrewAI has a conversation summarized that has outgrown the model's window."""
        return await asyncio.to_thread(self._answer, messages, [], None)

    def supports_function_calling(self) -> bool:
        return True

    def get_context_window_size(self) -> int:
        """The part of the window that a prompt may fill. CrewAI expects 15% to be left over."""
        return int(0.85 * (self.client.window or self.pricing.listed_window or USUAL_WINDOW))

    def room(self) -> int:
        """How many characters of evidence a prompt may hold, by the window and by the budget."""
        tokens, dollars = self.call_log.meter.left()
        price = (self.pricing.cost(Tokens(1000, 0)) or 0) / 1000
        affordable = min(tokens, dollars / price) if price else tokens
        fitting = min(EVIDENCE_SHARE * self.get_context_window_size(), affordable / CALLS_AHEAD)
        return max(MIN_ROOM, int(2 * fitting))  # Figures take a token for two characters.

    def get_input_tokens_count(self, messages: Any, tools: Any = None, *_: Any, **__: Any) -> int:
        """CrewAI's own estimate leaves out the tools, and logs a warning each time."""
        return estimate_tokens([messages, tools])

    def _answer(self, messages: Any, tools: list[Json], schema: Json | None) -> Any:
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        asked = {"messages": scrubbed(messages), "tools": tools}
        with self.lock:
            request = self.transcript.request(asked["messages"], tools)
            request = replace(request, schema=schema, temperature=self.temperature)
            reply = self._with_retries(request, asked)
            if reply.calls:
                self._record_strays(reply, {tool["function"]["name"] for tool in tools})
                if not tools:
                    raise FinanceCrewError(LOOPING)
                return self.transcript.tool_calls(reply)
            text = scrubbed(reply.text)
            for stop in self.stop_sequences:  # Not sent along, as reasoning models refuse them.
                text = text.partition(stop)[0].strip()
            if text:
                return self.transcript.keep(text, reply) if text == reply.text else text
            if request.has_tool_results:  # The findings are in the ledger already.
                return NOTHING_TO_ADD
            raise FinanceCrewError(EMPTY)

    def _with_retries(self, request: Request, asked: Json) -> Reply:
        failures = 0
        while True:
            try:
                return self._attempt(request, asked)
            except Adapted:
                continue
            except ModelError as error:
                if isinstance(error, PromptTooLong) and request.has_tool_results:
                    # On these words, CrewAI summarizes the conversation and asks again.
                    raise FinanceCrewError(f"Context length exceeded. {error}") from None
                failures += 1
                if not error.is_passing or failures == ATTEMPTS:
                    raise
                wait = FIRST_WAIT * 2 ** (failures - 1) if error.wait is None else error.wait
            self.call_log.meter.in_time(partial(time.sleep, wait))

    def _attempt(self, request: Request, asked: Json) -> Reply:
        log: Log = self.call_log
        log.meter.check()
        expected = Tokens(request.size, min(self.reply_limit, USUAL_REPLY))
        charge = Charge(expected.input + expected.output, self.pricing.cost(expected) or 0)
        with log.meter.charging(charge), log.call("model", self.model, asked) as call:
            limit = min(self.reply_limit, expected.output + self._affordable())
            is_left_to_server = self.server_limits_replies and limit == REPLY_LIMIT
            request = replace(request, reply_limit=None if is_left_to_server else limit)
            self._bill(call, Tokens(expected.input, 0))  # It stands if no reply comes.
            try:
                reply = log.meter.in_time(partial(self.client.send, request))
                calls = [{"name": c.name, "arguments": c.arguments} for c in reply.calls]
                said, used = calls or reply.text, reply.tokens
                if not used.input:  # Some local servers do not count.
                    used = Tokens(expected.input, used.output or estimate_tokens(said))
                self._bill(call, used)
                self._require_whole(request, reply)
            except ModelError as error:
                if not error.is_billed:
                    self._bill(call, Tokens(0, 0))
                raise
            finally:
                charge.tokens, charge.cost = call.tokens, call.cost_usd or 0
            call.reply, call.status = scrubbed(said), "ok"
        return reply

    def _affordable(self) -> int:
        """How many more tokens of reply the run's budget could pay for."""
        tokens, dollars = self.call_log.meter.left()
        price = (self.pricing.cost(Tokens(0, 1000)) or 0) / 1000
        return max(0, int(min(tokens, dollars / price) if price else tokens))

    def _require_whole(self, request: Request, reply: Reply) -> None:
        if self.client.was_cut(request, reply):
            raise ModelError(
                f"The model's server cut the prompt short: it read {reply.tokens.input:,} tokens "
                f"of about {request.size:,}. {LARGER_WINDOW}"
            )
        if reply.ending == "withheld":
            raise ModelError(WITHHELD)
        if reply.ending == "cut":
            limit, written = request.reply_limit or self.reply_limit, reply.tokens.output
            if 0 < written < 0.9 * limit:
                limit, fix = written, f"all that its server allows. {LARGER_REPLY}"
            elif limit < self.reply_limit:
                fix = "all that the budget had left. Raise --max-cost or --max-tokens."
            else:
                fix = "the agent's limit. Raise its `max_tokens` in agents.yaml."
            raise ReplyCut(f"The model's reply was cut off at {limit:,} tokens, {fix}")

    def _bill(self, call: Call, tokens: Tokens) -> None:
        call.input_tokens, call.output_tokens = tokens.input, tokens.output
        call.cost_usd = self.pricing.cost(tokens)

    def _record_strays(self, reply: Reply, offered: set[str]) -> None:
        """Calls that CrewAI turns down before any tool hears of them."""
        for asked in reply.calls:
            if asked.name not in offered or isinstance(asked.arguments, str):
                name, arguments = scrubbed([asked.name, {"as_sent": asked.arguments}])
                with self.call_log.call("tool", name, arguments) as call:
                    call.status = "refused"
                    call.reply = "No such tool, or its arguments are not JSON."
