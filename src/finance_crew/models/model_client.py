"""The client that sends one agent's requests to its model, each within a deadline."""

import json
import re
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import httpx
from msgspec import ValidationError
from socksio import SOCKSError

from finance_crew.models import openai_chat
from finance_crew.models.exchange import SAFE_REPLY_LIMIT, Json, Reply, Request, Turn
from finance_crew.models.failures import ModelError, Refusal, quoted
from finance_crew.models.providers import Route
from finance_crew.redaction import scrubbed
from finance_crew.runs.budget import in_background
from finance_crew.sources.http import certificate_problem

MAX_REPLY_BYTES = 20_000_000
#: The windows that servers are started with. Ollama cuts a prompt to its window, or to half.
_WINDOWS = [2**power for power in range(11, 18)]
_NAMES_THE_OTHER_API = r"(?i)v1/responses|responses api|tools with reasoning_effort"
_NAMES_THE_LIMIT = r"(?i)max_?(completion_|output_?|new_)?tokens|maximum tokens"
_STATES_THE_WINDOW = r"(?:n_ctx\W+|context (?:length is |size \())(\d{3,8})"


class ModelClient:
    """Sends requests to one model. It repeats none, since its caller must meter each.

    When a server refuses something that a request can do without, the client notes it and fails
    with an error that asks for another try at once.
    """

    def __init__(self, route: Route, timeout: float) -> None:
        self.route, self.timeout = route, timeout
        #: The context window, where we set it or the server has stated it.
        self.window = route.window
        self._api, *self._other_apis = route.apis
        #: The fields of a `Request` that the server refuses, and what they are set to instead.
        self._conceded: Json = {}
        # OpenAI's reasoning models take only the newer name, and many servers only the older.
        self._wants_newer_limit = bool(re.match(r"gpt-[5-9]|o\d", route.model))
        self._takes_include = True
        self._previous: tuple[Request, int] | None = None

    def send(self, request: Request) -> Reply:
        """The reply, or a `ModelError`."""
        wanted, request = request.reply_limit, replace(request, **self._conceded)
        if wanted and request.reply_limit:
            request = replace(request, reply_limit=min(wanted, request.reply_limit))
        body = self._api.format.write(self.route.model, request)
        if self._api.format is openai_chat and self._wants_newer_limit and request.reply_limit:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if not self._takes_include:
            body.pop("include", None)
        answer = self._within_deadline(body)
        if isinstance(answer, Refusal):
            error = answer.as_error(self.route.model, self.route.advice)
            if self._adapt(answer, request, body):
                raise Adapted(str(error), is_billed=False)
            raise error
        try:
            # A turn goes back as it came, so a key in it is blanked on the way in.
            return self._api.format.read(scrubbed(answer))
        except (ValidationError, RecursionError) as error:
            raise self._unusable(str(error)) from None

    def was_cut(self, request: Request, reply: Reply) -> bool:
        """Whether the server's count of the prompt shows that it read only a part.

        A low count alone proves nothing: tokenizers differ, and some servers leave out what they
        had cached. The count must also stop at a window's edge, or stall just short of one.
        """
        counted, previous = reply.tokens.input, self._previous
        self._previous = request, counted
        if not self.route.may_cut_prompts:
            return False
        if any(-1 <= counted - window <= 4 for window in _WINDOWS) and request.size > 1.1 * counted:
            return True
        if not previous or not _continues(request, previous[0]):
            return False
        added, before = request.size - previous[0].size, previous[1]
        has_stalled = counted - before < added / 4 and counted > 1.5 * added
        return has_stalled and any(w / 2 < counted <= w < before + added for w in _WINDOWS)

    def _adapt(self, refusal: Refusal, request: Request, body: Json) -> bool:
        """Change what the server refused, if that can be done. No change is ever undone."""
        cause, said = refusal.cause, refusal.body
        if cause == "window" and (stated := re.search(_STATES_THE_WINDOW, said)):
            self.window = int(stated[1])
        is_mid_conversation = any(isinstance(entry, Turn) for entry in request.history)
        wants_other_api = cause == "address" or (
            cause in ("request", "model") and re.search(_NAMES_THE_OTHER_API, said)
        )
        limit = request.reply_limit
        quotes_limit = re.search(rf"\b{limit}\b", said) or refusal.status == 413
        has_older_limit = self._api.format is openai_chat and "max_tokens" in body
        if wants_other_api and self._other_apis and not is_mid_conversation:
            self._api = self._other_apis.pop()
        elif cause not in ("request", "window", "server"):
            return False
        elif has_older_limit and "max_completion_tokens" in said and not quotes_limit:
            self._wants_newer_limit = True
        elif limit and (quotes_limit or re.search(_NAMES_THE_LIMIT, said)):
            self._conceded["reply_limit"] = SAFE_REPLY_LIMIT if limit > SAFE_REPLY_LIMIT else None
        elif "include" in body and re.search(r"""['"`]include\b|Encrypted content is not""", said):
            self._takes_include = False  # A model that does not reason has nothing to encrypt.
        elif not request.may_call and "tool_choice" in said:
            self._conceded["may_call"] = True
        elif request.schema and (
            cause == "request" or re.search("(?i)schema|grammar|response_format", said)
        ):
            self._conceded["schema"] = None
        else:
            return False
        return True

    def _within_deadline(self, body: Json) -> Any:
        """The answer's JSON, or a `Refusal`."""
        advice = self.route.advice
        # httpx times each read, not the whole. Closing its client ends a request left behind.
        try:
            with httpx.Client(timeout=self.timeout) as http:
                url = self._api.url
                work = partial(self._post, http, url) if url else self._through_litellm
                return in_background(partial(work, body)).result(self.timeout)
        except (TimeoutError, httpx.TimeoutException):
            raise ModelError(
                f"The model timed out after {self.timeout:g} s. Try again, or raise "
                "FINANCE_CREW_MODEL_TIMEOUT.",
                is_passing=True,
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, OSError, ValueError) as error:
            # The last three come of a proxy, a certificate file or a header that cannot be used.
            if problem := certificate_problem(advice.provider, error):
                raise ModelError(problem, is_billed=False) from None
            is_lost = isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)
            detail = "a header is invalid" if isinstance(error, httpx.LocalProtocolError) else error
            raise ModelError(
                f"{advice.provider} could not be reached ({quoted(str(detail))}). Check your "
                f"connection and {advice.address}.",
                is_passing=is_lost,
                is_billed=is_lost and not isinstance(error, httpx.ConnectError),
            ) from None

    def _post(self, http: httpx.Client, address: str, body: Json) -> Any:
        url, content = httpx.URL(address), json.dumps(body).encode()
        # httpx logs the address, so a password in it is taken out.
        login = (url.username, url.password) if url.userinfo else None
        url = url.copy_with(userinfo=b"")
        headers = {"Content-Type": "application/json"} | self.route.sign(str(url), content)
        request = http.build_request("POST", url, content=content, headers=headers)
        received = bytearray()
        with closing(http.send(request, auth=login, stream=True)) as response:
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > MAX_REPLY_BYTES:
                    raise self._unusable(f"it is over {MAX_REPLY_BYTES // 10**6} MB")
        text = received.decode("utf-8-sig", errors="replace")
        if not response.is_success:
            return Refusal(response.status_code, response.headers, text)
        try:
            answer = json.loads(text)
        except (ValueError, RecursionError):
            raise self._unusable("it is not JSON") from None
        # A gateway that has sent its 200 can report a failure only in the body.
        if isinstance(answer, dict) and (error := answer.get("error")):
            code = error.get("code") if isinstance(error, dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else 400
            return Refusal(status, response.headers, text)
        return answer

    def _through_litellm(self, body: Json) -> Any:
        """LiteLLM takes and gives Chat Completions, whatever the provider speaks."""
        import litellm

        litellm.suppress_debug_info = True  # Its only way not to print with every error.
        try:
            return litellm.completion(**body, timeout=self.timeout, max_retries=0).model_dump()
        except litellm.exceptions.Timeout:
            raise TimeoutError from None
        except Exception as error:  # It raises its own errors, OpenAI's and plain ones.
            headers = getattr(error, "litellm_response_headers", None) or {}
            return Refusal(getattr(error, "status_code", 400), headers, str(error))

    def _unusable(self, detail: str) -> ModelError:
        return ModelError(
            f"The model's reply was unusable ({quoted(detail)}). Check MODEL and "
            f"{self.route.advice.address}."
        )


class Adapted(ModelError):
    """The server refused something that the next request will do without."""


def _continues(request: Request, earlier: Request) -> bool:
    """Whether a request is an earlier one with tool calls and their results added."""
    start, added = request.history[: len(earlier.history)], request.history[len(earlier.history) :]
    is_same = (request.system, request.tools, start) == (
        earlier.system,
        earlier.tools,
        earlier.history,
    )
    return is_same and bool(added) and all(isinstance(entry, Turn) for entry in added)
