"""A model whose every request, retries included, is budgeted and recorded."""

import asyncio
import json
import threading
import time
from dataclasses import astuple
from functools import partial
from typing import Any

from crewai import BaseLLM
from crewai.llms.base_llm import call_stop_override
from pydantic import Field, SkipValidation
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from finance_crew.errors import FinanceCrewError
from finance_crew.orchestration.failures import (
    LOOPING,
    asked_wait,
    explain,
    is_passing,
    is_unbilled,
)
from finance_crew.orchestration.replies import plain_reply
from finance_crew.redaction import scrubbed
from finance_crew.runs.budget import Charge, Halted
from finance_crew.runs.prices import Tariff, Tokens
from finance_crew.runs.recorder import Recorder
from finance_crew.runs.records import Call
from finance_crew.settings import Settings

ATTEMPTS = 4
FIRST_WAIT, MAX_WAIT = 1, 30
#: Held back for a reply of unknown length.
USUAL_REPLY = 500
BYTES_PER_TOKEN = 4


class MeteredLLM(BaseLLM):
    """Each agent has its own, so the rise in its client's token count is one call's."""

    client: SkipValidation[BaseLLM] = Field(exclude=True, repr=False)
    tariff: SkipValidation[Tariff] = Field(exclude=True, repr=False)
    recorder: SkipValidation[Recorder] = Field(exclude=True, repr=False)
    settings: SkipValidation[Settings] = Field(exclude=True, repr=False)
    turn: SkipValidation[Any] = Field(default_factory=threading.Lock, exclude=True, repr=False)

    def call(self, messages: Any, tools: Any = None, *args: Any, **options: Any) -> Any:
        retrying = Retrying(
            retry=retry_if_exception(is_passing),
            stop=stop_after_attempt(ATTEMPTS),
            wait=_wait,
            sleep=lambda seconds: self.recorder.meter.in_time(partial(time.sleep, seconds)),
            retry_error_callback=self._give_up,
        )
        with self.turn, call_stop_override(self.client, self.stop_sequences):
            return retrying(self._request, scrubbed(messages), tools, *args, **options)

    async def acall(self, messages: Any, *args: Any, **options: Any) -> Any:
        """How CrewAI has a conversation summarized that has outgrown the model's window."""
        return await asyncio.to_thread(self.call, messages, *args, **options)

    def supports_function_calling(self) -> bool:
        return bool(getattr(self.client, "supports_function_calling", bool)())

    def supports_stop_words(self) -> bool:
        return self.client.supports_stop_words()

    def get_context_window_size(self) -> int:
        return self.client.get_context_window_size()

    def _request(self, messages: Any, tools: Any, *args: Any, **options: Any) -> Any:
        meter, request = self.recorder.meter, {"messages": messages, "tools": tools or []}
        meter.check()
        expected = Tokens(_size(request), int(self.client.max_tokens or USUAL_REPLY))
        charge = Charge(expected.input + expected.output, self.tariff.cost(expected) or 0)
        before = self._used()
        with meter.charging(charge), self.recorder.call("model", self.model, request) as call:
            self._bill(call, charge, Tokens(expected.input, 0))  # It stands if no reply comes.
            try:
                reply = meter.in_time(partial(self.client.call, messages, tools, *args, **options))
            except Halted:
                raise
            except Exception as error:
                call.reply = explain(error, self.settings)
                if is_unbilled(error):
                    self._bill(call, charge, Tokens(0, 0))
                raise
            call.reply, call.status = plain_reply(reply), "ok"
            used = Tokens(*(now - then for now, then in zip(self._used(), before, strict=True)))
            if not any(astuple(used)):  # Some local servers do not count.
                used = Tokens(expected.input, _size(call.reply))
            self._bill(call, charge, used)
        if isinstance(call.reply, list):
            self._record_strays(call.reply, {tool["function"]["name"] for tool in tools or ()})
            if not tools:  # They are withdrawn once `max_iter` is reached.
                raise FinanceCrewError(LOOPING)
        return reply

    def _bill(self, call: Call, charge: Charge, tokens: Tokens) -> None:
        call.input_tokens, call.output_tokens = tokens.input, tokens.output
        call.cost_usd = self.tariff.cost(tokens)
        charge.tokens, charge.cost = call.tokens, call.cost_usd or 0

    def _used(self) -> tuple[int, int, int, int]:
        used = self.client.get_token_usage_summary()
        cache = used.cached_prompt_tokens, used.cache_creation_tokens
        return used.prompt_tokens, used.completion_tokens, *cache

    def _record_strays(self, calls: list[dict[str, Any]], offered: set[str]) -> None:
        """Calls that CrewAI turns down before any tool hears of them."""
        for asked in calls:
            if asked["name"] not in offered or not isinstance(asked["arguments"], dict):
                with self.recorder.call(
                    "tool", asked["name"], {"as_sent": asked["arguments"]}
                ) as call:
                    call.status, call.reply = (
                        "refused",
                        "No such tool, or its arguments are not JSON.",
                    )

    def _give_up(self, state: RetryCallState) -> None:
        """In words of ours. Given the provider's, CrewAI would start retries of its own."""
        raise FinanceCrewError(explain(_error(state), self.settings))


def _wait(state: RetryCallState) -> float:
    asked = asked_wait(_error(state))
    return min(MAX_WAIT, FIRST_WAIT * 2 ** (state.attempt_number - 1) if asked is None else asked)


def _error(state: RetryCallState) -> BaseException:
    error = state.outcome and state.outcome.exception()
    assert error
    return error


def _size(value: object) -> int:
    return len(json.dumps(value, default=str)) // BYTES_PER_TOKEN
