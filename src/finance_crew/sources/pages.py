"""Reading a public web page. A model chooses the address, so no other kind is fetched."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urljoin

import httpx

from finance_crew.errors import NoData, SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources.http import MEGABYTE, Response, Service

MAX_BYTES = 5 * MEGABYTE
MAX_REDIRECTS = 5


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    title: str
    published: str | None
    paragraphs: list[str]


def read_page(url: str, settings: Settings) -> Page:
    """A page's main text, without its menus and scripts."""
    import trafilatura

    for _ in range(MAX_REDIRECTS + 1):
        response = _get(url, settings)
        if response.status not in (301, 302, 303, 307, 308):
            break
        url = urljoin(url, response.headers.get("location", ""))
    else:
        raise SourceFailure(f"The page redirects more than {MAX_REDIRECTS} times.")
    if response.status != 200:
        error = NoData if response.status in (404, 410) else SourceFailure
        raise error(f"The page answered HTTP {response.status}.")
    if not (text := trafilatura.extract(response.body, include_comments=False)):
        raise NoData("The page has no readable text.")
    about = trafilatura.extract_metadata(response.body, extensive=False)  # type: ignore[arg-type]
    return Page(url, about.title or url, about.date, text.splitlines())


def _get(address: str, settings: Settings) -> Response:
    try:
        url = httpx.URL(address)
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise NoData("Only plain http and https addresses are read.")
        host = url.raw_host.decode()
        found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, None)]
    except (httpx.InvalidURL, OSError, UnicodeError):
        raise SourceFailure("The page's address could not be looked up.") from None
    public = all(ipaddress.ip_address(ip).is_global for ip in found)
    if not public and url.host not in settings.allowed_hosts:
        raise NoData(
            f"{url.host} is a private address. List it in FINANCE_CREW_ALLOWED_HOSTS to read it."
        )
    headers = {"Host": url.netloc.decode(), "User-Agent": "finance-crew", "Connection": "close"}
    service = Service(url.host, settings.http_timeout, headers, max_bytes=MAX_BYTES)
    # To the address that was checked: a second look-up could answer differently.
    checked = url.copy_with(host=min(found, key=lambda ip: ":" in ip))
    return service.fetch(str(checked), extensions={"sni_hostname": host})
