"""Which addresses may be read. A model chooses them, so only public ones are."""

import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import httpx

from finance_crew.errors import NoData, SourceFailure

MAX_LENGTH = 2000
_NAT64 = IPv6Network("64:ff9b::/96")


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


def permitted_ip(url: httpx.URL, allowed_hosts: Collection[str]) -> str:
    """The IP address to connect to, once every address of the host has been checked."""
    try:
        found = [str(entry[4][0]) for entry in socket.getaddrinfo(url.raw_host.decode(), None)]
    except (OSError, UnicodeError):
        raise SourceFailure(
            f"{url.host} could not be looked up. Check the address and your connection."
        ) from None
    allowed = {host.lower() for host in allowed_hosts} & {url.host, url.netloc.decode()}
    if not allowed and not all(map(is_public, found)):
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
