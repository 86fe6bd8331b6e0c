"""Fetching public web pages, within bounds and as each site's robots.txt permits."""

import re
import socket
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from urllib.parse import unquote, urljoin, urlsplit

import httpx

from finance_crew.errors import NoData, SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources import sec
from finance_crew.sources.http import ATTEMPTS, MEGABYTE, Deadline, Response, Service, proxy_for

MAX_LENGTH = 2000
_NAT64 = IPv6Network("64:ff9b::/96")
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
        self._robots: dict[httpx.URL, Robots] = {}

    def fetch(self, address: str) -> Download:
        """One deadline covers the look-ups, robots.txt, every redirect and every attempt."""
        start = web_address(address)
        deadline = Deadline(start.host, ATTEMPTS * self._settings.http_timeout)
        url, response = deadline.run(lambda: self._follow(start, deadline, self._ask_permission))
        if response.status != 200:
            error = NoData if response.status in (404, 410) else SourceFailure
            raise error(f"{url.host} answered HTTP {response.status} for that page.")
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        return Download(str(url), media_type, response.body)

    def _ask_permission(self, url: httpx.URL, deadline: Deadline) -> None:
        site = url.join("/robots.txt")
        if site not in self._robots:
            # A missing file allows everything. A server error raises, which allows nothing.
            _, response = self._follow(site, deadline, lambda url, deadline: None)
            rules = response.text[:MAX_ROBOTS] if response.status == 200 else ""
            self._robots[site] = Robots(rules, AGENT)
        if not self._robots[site].allows(url.raw_path.decode()):
            raise NoData(f"The robots.txt of {url.host} does not allow that page to be read.")

    def _follow(
        self, url: httpx.URL, deadline: Deadline, before: Callable[[httpx.URL, Deadline], None]
    ) -> tuple[httpx.URL, Response]:
        for _ in range(MAX_REDIRECTS + 1):
            before(url, deadline)
            deadline.check()
            response = self._get(url)
            if response.status not in (301, 302, 303, 307, 308):
                return url, response
            try:
                url = web_address(urljoin(str(url), response.headers.get("location", "")))
            except ValueError:
                raise SourceFailure(f"{url.host} redirects to something unreadable.") from None
        raise SourceFailure(f"{url.host} redirects more than {MAX_REDIRECTS} times.")

    def _get(self, url: httpx.URL) -> Response:
        service = self._service(url)
        is_allowed = _is_allowed(url, self._settings.allowed_hosts)
        has_proxy = proxy_for(str(url)) is not None
        if has_proxy and is_allowed:
            return service.fetch(str(url))
        ip = _checked_ip(url, is_allowed, has_proxy)
        if has_proxy and url.scheme == "https":
            # A tunnel needs the name. If the proxy's look-up differs, the certificate will not fit.
            return service.fetch(str(url))
        # To the address that was checked: a second look-up could answer differently.
        name = {"sni_hostname": url.raw_host.decode()} if url.scheme == "https" else {}
        return service.fetch(str(url.copy_with(host=ip)), extensions=name)

    def _service(self, url: httpx.URL) -> Service:
        """The SEC gets the user's contact and its rate limit. No other site is told the contact."""
        settings, agent, rate = self._settings, AGENT, None
        is_stand_in = url.netloc.decode() == urlsplit(settings.sec_base_url or "").netloc
        if is_stand_in or f".{url.host.rstrip('.')}".endswith(".sec.gov"):
            if not (settings.sec_user_agent or is_stand_in):
                raise NoData(f"The SEC asks who you are. {sec.SET_CONTACT}.")
            agent, rate = settings.sec_user_agent or AGENT, sec.RATE
        headers = {"Host": url.netloc.decode(), "User-Agent": agent, "Connection": "close"}
        return Service(url.host, settings.http_timeout, headers, rate, MAX_BYTES, origin=str(url))


def web_address(text: str) -> httpx.URL:
    """An http or https address with no password in it."""
    try:
        url = httpx.URL(text)
        plain = url.scheme in ("http", "https") and url.host and not url.userinfo
        if plain and len(text) <= MAX_LENGTH and (url.port or 0) < 2**16:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise NoData("Only plain http and https addresses are read.")


def _is_allowed(url: httpx.URL, allowed_hosts: Collection[str]) -> bool:
    return any(host.lower() in (url.host, url.netloc.decode()) for host in allowed_hosts)


def _checked_ip(url: httpx.URL, is_allowed: bool, has_proxy: bool) -> str:
    """The IP address to connect to. A model chooses the pages, so only public ones are read."""
    try:
        found = [str(entry[4][0]) for entry in socket.getaddrinfo(url.raw_host.decode(), None)]
    except (OSError, UnicodeError):
        fix = (
            "If only your proxy can look it up, list it in FINANCE_CREW_ALLOWED_HOSTS."
            if has_proxy
            else "Check the address and your connection."
        )
        raise SourceFailure(f"{url.host} could not be looked up. {fix}") from None
    if not is_allowed and not all(map(is_public, found)):
        raise NoData(
            f"{url.host} is a private address. List it in FINANCE_CREW_ALLOWED_HOSTS to read it."
        )
    return min(found, key=lambda ip: ":" in ip)


def is_public(ip: str) -> bool:
    address = ip_address(ip)
    if isinstance(address, IPv6Address):
        # These three kinds of IPv6 address lead to the IPv4 address inside them.
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


class Robots:
    """What a robots.txt allows one agent, by RFC 9309. Python's own parser has no wildcards."""

    def __init__(self, text: str, agent: str) -> None:
        groups = _groups(text)
        self._rules = groups[agent] if agent in groups else groups["*"]

    def allows(self, path: str) -> bool:
        """The longest rule that matches decides, and `Allow` wins a tie."""
        path = unquote(path)
        matching = ((len(rule), allow) for rule, allow in self._rules if _matches(rule, path))
        return max(matching, default=(0, True))[1]


def _groups(text: str) -> defaultdict[str, list[tuple[str, bool]]]:
    groups: defaultdict[str, list[tuple[str, bool]]] = defaultdict(list)
    agents: list[str] = []
    in_rules = False
    for line in text.removeprefix("\ufeff").splitlines():
        key, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        if key.lower() == "user-agent":
            agents = [*([] if in_rules else agents), value.lower().partition("/")[0]]
            groups.setdefault(agents[-1], [])
            in_rules = False
        elif key.lower() in ("allow", "disallow"):
            in_rules = True
            for agent in agents if value else ():
                groups[agent].append((unquote(value), key.lower() == "allow"))
    return groups


def _matches(rule: str, path: str) -> bool:
    # fnmatch, because a regular expression made from a site's wildcards could run for hours.
    pattern = re.sub(r"([?\[])", r"[\1]", rule)
    return fnmatchcase(path, pattern[:-1] if pattern.endswith("$") else f"{pattern}*")
