"""Bounded HTTP requests: in time, in size, in rate and in retries."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import msgspec

from finance_crew.errors import SourceFailure

if TYPE_CHECKING:
    import httpx

ATTEMPTS = 3
FIRST_PAUSE = 0.3
MEGABYTE = 2**20
P = ParamSpec("P")
T = TypeVar("T")


class TransientFailure(SourceFailure):
    """A failure that a second attempt may not meet."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes
    headers: Mapping[str, str]

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


class RateLimit:
    """Spaces requests evenly, whichever threads make them."""

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._next = 0.0
        self._lock = threading.Lock()

    def wait(self) -> None:
        with self._lock:
            time.sleep(max(0.0, self._next - time.monotonic()))
            self._next = time.monotonic() + self._interval


def retried(action: Callable[P, T]) -> Callable[P, T]:
    """Try again after a `TransientFailure`, with a longer pause each time."""

    @wraps(action)
    def patiently(*args: P.args, **kwargs: P.kwargs) -> T:
        # tenacity and httpx load on first use, so that commands served from the store are quick.
        from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

        return Retrying(
            retry=retry_if_exception_type(TransientFailure),
            stop=stop_after_attempt(ATTEMPTS),
            wait=wait_exponential(FIRST_PAUSE),
            reraise=True,
        )(action, *args, **kwargs)

    return patiently


@dataclass(frozen=True)
class Service:
    """One remote service. `name` starts each of its error messages."""

    name: str
    timeout: float
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    rate: RateLimit | None = None
    max_bytes: int = 100 * MEGABYTE

    @retried
    def fetch(
        self, url: str, check: Callable[[Response], None] | None = None, **request: Any
    ) -> Response:
        """Make a request, again if it or `check` raises a `TransientFailure`."""
        response = self._send(url, **request)
        if response.status >= 500:
            raise TransientFailure(
                f"{self.name} had a server error (HTTP {response.status}). Try again later."
            )
        if check:
            check(response)
        return response

    def json(self, body: bytes) -> Any:
        try:
            return msgspec.json.decode(body)
        except ValueError:
            got = "an HTML page" if body.lstrip().startswith(b"<") else "something else"
            raise SourceFailure(
                f"{self.name} sent {got} in place of JSON. Check its base URL, and any proxy or "
                "login page on your network."
            ) from None

    def _send(self, url: str, method: str = "GET", **request: Any) -> Response:
        import httpx

        if self.rate:
            self.rate.wait()
        deadline = time.monotonic() + self.timeout
        body = bytearray()
        try:
            with _client().stream(
                method, url, headers=self.headers, timeout=self.timeout, **request
            ) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("the body is too slow")
                    if len(body) > self.max_bytes:
                        limit = self.max_bytes // MEGABYTE
                        raise SourceFailure(f"{self.name} sent more than the limit of {limit} MB.")
                return Response(response.status_code, bytes(body), response.headers)
        except httpx.TimeoutException:
            raise TransientFailure(
                f"{self.name} timed out after {self.timeout:g} s. Try again, or raise "
                "FINANCE_CREW_HTTP_TIMEOUT."
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise TransientFailure(
                f"{self.name} could not be reached. Check your connection, or use --offline."
            ) from None


@cache
def _client() -> "httpx.Client":
    import httpx

    return httpx.Client()
