"""Fetching public web pages, within bounds and as each site's robots.txt permits."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urljoin

import httpx

from finance_crew.errors import NoData, SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources.addresses import permitted_ip, web_address
from finance_crew.sources.http import ATTEMPTS, MEGABYTE, Response, Service
from finance_crew.sources.robots import Robots

AGENT = "finance-crew"
MAX_BYTES = 5 * MEGABYTE
MAX_REDIRECTS = 5
#: RFC 9309 asks that this much of a robots.txt be read.
MAX_ROBOTS = 500 * 1024


@dataclass(frozen=True, slots=True)
class Download:
    """What was found at `url`, the address after any redirects."""

    url: str
    media_type: str
    body: bytes


class Visit:
    """Reads a few pages, one after another, and asks each site for its robots.txt once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._deadline = 0.0
        self._robots: dict[httpx.URL, Robots] = {}

    def fetch(self, address: str) -> Download:
        self._deadline = time.monotonic() + ATTEMPTS * self._settings.http_timeout
        url, response = self._follow(web_address(address), self._ask_permission)
        if response.status != 200:
            error = NoData if response.status in (404, 410) else SourceFailure
            raise error(f"{url.host} answered HTTP {response.status} for that page.")
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        return Download(str(url), media_type, response.body)

    def _ask_permission(self, url: httpx.URL) -> None:
        site = url.join("/robots.txt")
        if site not in self._robots:
            # A missing file allows everything. A server error raises, which allows nothing.
            _, response = self._follow(site, lambda url: None)
            rules = response.text[:MAX_ROBOTS] if response.status == 200 else ""
            self._robots[site] = Robots(rules, AGENT)
        if not self._robots[site].allows(url.raw_path.decode()):
            raise NoData(f"The robots.txt of {url.host} does not allow that page to be read.")

    def _follow(
        self, url: httpx.URL, before: Callable[[httpx.URL], None]
    ) -> tuple[httpx.URL, Response]:
        for _ in range(MAX_REDIRECTS + 1):
            before(url)
            response = self._get(url)
            if response.status not in (301, 302, 303, 307, 308):
                return url, response
            try:
                url = web_address(urljoin(str(url), response.headers.get("location", "")))
            except ValueError:
                raise SourceFailure(f"{url.host} redirects to something unreadable.") from None
        raise SourceFailure(f"{url.host} redirects more than {MAX_REDIRECTS} times.")

    def _get(self, url: httpx.URL) -> Response:
        if time.monotonic() > self._deadline:
            raise SourceFailure(
                f"{url.host} took too long. Try again, or raise FINANCE_CREW_HTTP_TIMEOUT."
            )
        # To the address that was checked: a second look-up could answer differently.
        checked = url.copy_with(host=permitted_ip(url, self._settings.allowed_hosts))
        headers = {"Host": url.netloc.decode(), "User-Agent": AGENT, "Connection": "close"}
        service = Service(url.host, self._settings.http_timeout, headers, max_bytes=MAX_BYTES)
        return service.fetch(str(checked), extensions={"sni_hostname": url.raw_host.decode()})
