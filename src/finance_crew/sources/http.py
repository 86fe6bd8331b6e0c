"""HTTP requests that are bounded in time, size, rate and retries, directly or through a proxy."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar
from urllib.parse import urlsplit

import msgspec

from finance_crew.errors import SourceFailure

if TYPE_CHECKING:
    import httpx  # Imported on first use, so that commands served from the store start quickly.

ATTEMPTS = 3
FIRST_PAUSE = 0.3
MEGABYTE = 2**20
PROXY_SETTINGS = "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY"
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


def retried(action: Callable[P, T]) -> Callable[P, T]:
    """Try again after a `TransientFailure`, with a longer pause each time."""

    @wraps(action)
    def with_retries(*args: P.args, **kwargs: P.kwargs) -> T:
        from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

        return Retrying(
            retry=retry_if_exception_type(TransientFailure),
            stop=stop_after_attempt(ATTEMPTS),
            wait=wait_exponential(FIRST_PAUSE),
            reraise=True,
        )(action, *args, **kwargs)

    return with_retries


@dataclass(frozen=True)
class Service:
    """One remote service. `name` starts each of its error messages."""

    name: str
    #: Seconds for one attempt, from looking up the host to the last byte.
    timeout: float
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    rate: "RateLimit | None" = None
    max_bytes: int = 100 * MEGABYTE
    #: Its address by name, if requests go to an IP address. NO_PROXY lists names.
    origin: str | None = None

    @retried
    def fetch(
        self, url: str, check: Callable[[Response], None] | None = None, **request: Any
    ) -> Response:
        """Make a request, again if it or `check` raises a `TransientFailure`."""
        response = self.stream(url, self._read_whole, **request)
        if response.status >= 500:
            raise TransientFailure(
                f"{self.name} had a server error (HTTP {response.status}). Try again later."
            )
        if check:
            check(response)
        return response

    def stream(
        self,
        url: str,
        read: Callable[["httpx.Response", "Deadline"], T],
        method: str = "GET",
        **request: Any,
    ) -> T:
        """Make one attempt, and have `read` take in the reply before the deadline passes."""
        proxy = proxy_for(self.origin or url)
        client = _client(proxy)
        request["headers"] = {**self.headers, **request.get("headers", {})}
        if self.rate:
            self.rate.wait()
        deadline = Deadline(self.name, self.timeout)

        def send() -> T:
            with (
                self._explaining_errors(deadline, proxy),
                client.stream(method, url, timeout=self.timeout, **request) as response,
            ):
                return read(response, deadline)

        return deadline.run(send)

    def json(self, body: bytes) -> Any:
        """Decode a reply, or raise a `SourceFailure` that says what came in place of JSON."""
        try:
            return msgspec.json.decode(body)
        except (ValueError, RecursionError):
            got = "an HTML page" if body.lstrip().startswith(b"<") else "something else"
            raise SourceFailure(
                f"{self.name} sent {got} in place of JSON. Check its base URL, and any proxy or "
                "login page on your network."
            ) from None

    def _read_whole(self, response: "httpx.Response", deadline: "Deadline") -> Response:
        body = bytearray()
        for chunk in response.iter_bytes():
            deadline.check()
            body += chunk
            if len(body) > self.max_bytes:
                limit = self.max_bytes // MEGABYTE
                raise SourceFailure(f"{self.name} sent more than the limit of {limit} MB.")
        return Response(response.status_code, bytes(body), response.headers)

    @contextmanager
    def _explaining_errors(self, deadline: "Deadline", proxy: str | None) -> Iterator[None]:
        import httpx
        from socksio import SOCKSError

        try:
            yield
        except httpx.TimeoutException:
            raise deadline.failure() from None
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.DecodingError):
            raise TransientFailure(
                f"{self.name} broke off its reply. Check your connection, and try again."
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, UnicodeError) as error:
            if problem := certificate_problem(self.name, error):
                raise SourceFailure(problem) from None
            fix = (
                f" through your proxy. Check {PROXY_SETTINGS}"
                if proxy
                else ". Check your connection"
            )
            raise TransientFailure(
                f"{self.name} could not be reached{fix}, or use --offline."
            ) from None


class Deadline:
    """A limit on the whole time that a call to the service `name` may take.

    A socket's timeout starts again with every byte, so a server that drips never meets it, and a
    DNS look-up has none. The call therefore runs in a thread that can be left behind.
    """

    def __init__(self, name: str, seconds: float) -> None:
        self._name = name
        self._seconds = seconds
        self._end = time.monotonic() + seconds
        self._abandoned = False

    def run(self, action: Callable[[], T]) -> T:
        """Return or raise what `action` does, or raise a `TransientFailure` when time is up."""
        from concurrent.futures import Future

        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(action())
            except BaseException as error:
                outcome.set_exception(error)

        # Not an executor, whose threads the interpreter waits for when it exits.
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                self.check()
                thread.join(self._end - time.monotonic())
        finally:
            self._abandoned = True
        return outcome.result()

    def check(self) -> None:
        """Raise if time is up. An action calls this between steps, to stop once left behind."""
        if self._abandoned or time.monotonic() >= self._end:
            raise self.failure()

    def renew(self) -> None:
        """Start the time again, for the next part of a long download."""
        self._end = time.monotonic() + self._seconds

    def failure(self) -> TransientFailure:
        return TransientFailure(
            f"{self._name} timed out after {self._seconds:g} s. Try again, or raise "
            "FINANCE_CREW_HTTP_TIMEOUT."
        )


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


def certificate_problem(service: str, error: Exception) -> str | None:
    """What to tell the user, if the error is that the service's certificate is not trusted."""
    if "CERTIFICATE_VERIFY_FAILED" not in str(error):
        return None
    return (
        f"{service} has a certificate that is not trusted. If your network inspects HTTPS, set "
        "SSL_CERT_FILE to a file with its certificate authority."
    )


def proxy_for(url: str) -> str | None:
    """The proxy that the environment or the system names for an address, if any."""
    from urllib.request import getproxies, proxy_bypass

    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


@cache
def _client(proxy: str | None) -> "httpx.Client":
    import httpx

    try:
        return httpx.Client(transport=httpx.HTTPTransport(proxy=proxy))
    except (ValueError, httpx.InvalidURL):  # The message would show the proxy's password.
        raise SourceFailure(
            f"Your proxy's address cannot be used. Check {PROXY_SETTINGS}: write "
            "http://host:port or socks5://host:port."
        ) from None
    except OSError:
        raise SourceFailure(
            "SSL_CERT_FILE cannot be read as certificates. Set it to a PEM file, or unset it."
        ) from None
