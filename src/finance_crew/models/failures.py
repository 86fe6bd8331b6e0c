"""What went wrong with a model, in a few words that name the fix."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from finance_crew.errors import FinanceCrewError
from finance_crew.redaction import one_line, printable

LOOPING = "The model kept calling tools and never reported. Try again, or use another model."
EMPTY = "The model returned nothing. Try again, or use another model."
WITHHELD = (
    "The model declined to answer, or its provider stopped the reply. Reword the question, or use "
    "another model."
)
LARGER_WINDOW = (
    "Give it a context window of 16384 tokens or more (OLLAMA_CONTEXT_LENGTH for Ollama, "
    "--ctx-size for llama.cpp), or use a model with a larger one."
)
#: A provider that asks for a longer wait than this has a quota that a run cannot sit out.
MAX_WAIT = 120

Cause = Literal[
    "key", "credit", "access", "model", "address", "window", "busy", "server", "request"
]
#: Causes that providers report under a status that means something else, by the codes and words
#: in their replies.
_SIGNS: dict[Cause, tuple[tuple[int, ...], str]] = {
    "key": ((400, 403), "API_KEY_INVALID|UnrecognizedClient|InvalidSignature|ExpiredToken"),
    "credit": ((400, 429), "insufficient_quota|credit balance|credits are depleted|Arrearage"),
    "model": (
        (400, 404),
        "model_not_found|model_decommissioned|DeploymentNotFound|Model Not Exist"
        "|not a valid model|model identifier is invalid|on-demand throughput",
    ),
    "window": (
        (400, 413, 422, 500),
        "context[ _](length|size|window)|(prompt|input) is too long|input token count",
    ),
}
_STATUSES: dict[int, Cause] = {
    401: "key",
    402: "credit",
    403: "access",
    405: "address",
    408: "server",
    410: "model",
    429: "busy",
    501: "address",
}


class ModelError(FinanceCrewError):
    """A request to a model failed."""

    def __init__(
        self,
        message: str,
        *,
        is_passing: bool = False,
        is_billed: bool = True,
        wait: float | None = None,
    ) -> None:
        super().__init__(message)
        #: Whether the same call may well succeed in a moment.
        self.is_passing = is_passing
        #: A request that timed out may have been worked on. One refused or undelivered was not.
        self.is_billed = is_billed
        #: The seconds until it is worth another try, if that is known.
        self.wait = wait


class ReplyCut(ModelError):
    """The reply reached a limit before its end, as a small model's does when it repeats itself."""


class PromptTooLong(ModelError):
    """The conversation has outgrown the model's context window."""


@dataclass(frozen=True, slots=True)
class Advice:
    """What one provider's errors tell the user to check."""

    provider: str
    key: str
    address: str
    #: What else to try when the provider does not know the model.
    on_unknown_model: str = ""


@dataclass(frozen=True, slots=True)
class Refusal:
    """A provider's HTTP error, from which the cause and the fix are told."""

    status: int
    headers: Mapping[str, str]
    body: str

    @property
    def cause(self) -> Cause:
        said = f"{self.headers.get('x-amzn-errortype', '')} {self.body}"
        for cause, (statuses, sign) in _SIGNS.items():
            if self.status in statuses and re.search(sign, said, re.IGNORECASE):
                return cause
        if self.status == 404:
            return "model" if re.search(r"(?i)\bmodels?\b", self.body) else "address"
        if self.status < 400:  # A redirect is not followed, as the key would go along.
            return "address"
        return _STATUSES.get(self.status, "server" if self.status >= 500 else "request")

    @property
    def wait(self) -> float | None:
        """The seconds that the provider said to wait. Google says it in the body."""
        number = r"\d{1,9}(\.\d+)?"
        for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
            if re.fullmatch(number, self.headers.get(name, "")):
                return float(self.headers[name]) / scale
        if delay := re.search(rf"retryDelay\W+({number})s", self.body):
            return float(delay[1])
        try:
            until = parsedate_to_datetime(self.headers.get("retry-after", ""))
            return max(0, (until - datetime.now(UTC)).total_seconds())
        except (ValueError, TypeError):
            return None

    @property
    def message(self) -> str:
        """The provider's own words, without the JSON around them."""
        try:
            said = json.loads(self.body)
        except (ValueError, RecursionError):
            said = self.body
        while isinstance(said, dict):
            said = said.get("error") or said.get("message") or said.get("detail") or ""
        return quoted(str(said))

    def as_error(self, model: str, advice: Advice) -> ModelError:
        """A refusal of a key is not quoted, since it may hold part of the key."""
        who, status, cause, wait = advice.provider, f"HTTP {self.status}", self.cause, self.wait
        said = f"{status}: {self.message}" if self.message else status
        later = f"Try again in {wait:.0f} s" if wait and wait > MAX_WAIT else "Try again later"
        messages: dict[Cause, str] = {
            "key": f"{who} rejected the key. Check {advice.key}.",
            "credit": f"{who} says that the account has no credit left. Add some, or use another "
            f"account: check {advice.key}.",
            "access": f'{who} gives this account no access to "{model}" ({said}). Ask for access, '
            f"set MODEL to another model, or check {advice.key}.",
            "model": f'{who} has no such model as "{model}" ({said}). It is misspelled, or '
            "has been retired. Set MODEL, or the agent's `llm` in agents.yaml, to a current one. "
            + advice.on_unknown_model,
            "address": f"{who} has no such model or API at this address ({said}). Check "
            f"{advice.address}, and MODEL.",
            "window": f"The prompt does not fit the model's window. {LARGER_WINDOW}",
            "busy": f"{who} takes no more requests ({status}). {later}, or check your quota.",
            "server": f"{who} had a server error ({status}). {later}.",
            "request": f"{who} found the request unusable ({said}). Check MODEL, and the agent's "
            "`temperature` and `max_tokens` in agents.yaml.",
        }
        is_passing = cause in ("busy", "server") and (wait or 0) <= MAX_WAIT
        kind = PromptTooLong if cause == "window" else ModelError
        return kind(messages[cause].strip(), is_passing=is_passing, is_billed=False, wait=wait)


def explain(error: BaseException) -> str:
    """Why an agent failed. What a model or its provider does wrong is one of our own errors."""
    if isinstance(error, FinanceCrewError):
        return str(error)
    if "ToolExecutionFailed" in type(error).__name__:  # CrewAI's guard against a repeated call.
        return LOOPING
    return (
        f"Finance Crew has a bug ({type(error).__name__}: {quoted(str(error))}). Please report it."
    )


def quoted(text: str) -> str:
    """Someone else's words, short and safe to show."""
    return printable(one_line(text))[:200].rstrip(".")
