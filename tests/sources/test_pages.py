import threading
from dataclasses import replace

import pytest

from finance_crew.errors import NoData, SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources import pages
from finance_crew.sources.pages import Robots, Visit, is_public, web_address
from tests.support.servers import Server


@pytest.fixture
def settings(home):
    return Settings(home, home, allowed_hosts=("127.0.0.1",))


@pytest.fixture
def site():
    with Server(lambda request: server.pages.get(request.path, (404, ""))) as server:
        server.pages = {"/": "Welcome"}
        yield server


def redirect(to):
    return 302, "", {"Location": to}


@pytest.mark.parametrize(
    "ip",
    """127.0.0.1 10.1.2.3 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1
    fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1""".split(),
)
def test_private_addresses_are_known(ip):
    assert not is_public(ip)


@pytest.mark.parametrize("ip", ["93.184.216.34", "2606:4700::1111", "64:ff9b::5db8:d822"])
def test_public_addresses_are_known(ip):
    assert is_public(ip)


@pytest.mark.parametrize(
    "text",
    ["file:///notes.txt", "ftp://a.test/", "http://me:pw@a.test/", "http://", "http://a:99999", ""],
)
def test_only_plain_web_addresses_are_accepted(text):
    with pytest.raises(NoData, match="Only plain http"):
        web_address(text)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_a_private_host_is_not_asked_unless_allowed(site, settings, host):
    with pytest.raises(NoData, match="FINANCE_CREW_ALLOWED_HOSTS"):
        Visit(replace(settings, allowed_hosts=())).fetch(site.url.replace("127.0.0.1", host))
    assert site.requests == []


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
def test_a_redirect_cannot_lead_to_a_host_that_is_not_allowed(site, settings, path):
    with Server(lambda request: "private") as other:
        site.pages[path] = redirect(other.url)
        only_this_port = replace(settings, allowed_hosts=(site.url.removeprefix("http://"),))
        with pytest.raises(NoData, match="private address"):
            Visit(only_this_port).fetch(site.url)
    assert other.requests == []


def test_redirects_are_followed_within_bounds(site, settings):
    site.pages |= {"/a": redirect("/"), "/b": redirect("/b"), "/c": redirect("file:///notes.txt")}
    download = Visit(settings).fetch(f"{site.url}/a")
    assert (download.url, download.body) == (f"{site.url}/", b"Welcome")
    assert site.paths() == ["/robots.txt", "/a", "/"]
    with pytest.raises(SourceFailure, match="more than 5 times"):
        Visit(settings).fetch(f"{site.url}/b")
    with pytest.raises(NoData, match="Only plain http"):
        Visit(settings).fetch(f"{site.url}/c")


def test_size_is_bounded(site, settings):
    site.pages["/"] = b"x" * (pages.MAX_BYTES + 1)
    with pytest.raises(SourceFailure, match="limit of 5 MB"):
        Visit(settings).fetch(site.url)


def test_a_site_that_never_answers_is_given_up(site, settings):
    done = threading.Event()
    site.override = lambda request: done.wait() and None
    with pytest.raises(SourceFailure, match="FINANCE_CREW_HTTP_TIMEOUT"):
        Visit(replace(settings, http_timeout=0.05)).fetch(site.url)
    done.set()


def test_robots_txt_is_obeyed_also_after_a_redirect(site, settings):
    site.pages |= {"/robots.txt": "User-agent: *\nDisallow: /inner", "/a": redirect("/inner")}
    with pytest.raises(NoData, match=r"robots\.txt"):
        Visit(settings).fetch(f"{site.url}/a")
    assert "/inner" not in site.paths()


def test_a_failing_robots_txt_allows_nothing(site, settings):
    site.pages["/robots.txt"] = (503, "")
    with pytest.raises(SourceFailure):
        Visit(settings).fetch(site.url)
    assert "/" not in site.paths()


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("User-agent: *\nDisallow:", "/a", True),
        ("\ufeffuser-agent : * # all\r\nDISALLOW: /", "/a", False),
        ("User-agent: *\nDisallow: /\nAllow: /news", "/news/1", True),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\nDisallow: /*.pdf$", "/x/a.pdf", False),
        ("User-agent: *\nDisallow: /*.pdf$", "/a.pdf?page=2", True),
        ("User-agent: *\nDisallow: /*?", "/ab", True),
        ("User-agent: *\nDisallow: /caf\u00e9", "/caf%C3%A9", False),
        ("User-agent: other\nDisallow: /", "/a", True),
        (
            "User-agent: Finance-Crew\nUser-agent: b\nDisallow: /\nUser-agent: *\nAllow: /",
            "/",
            False,
        ),
        ("User-agent: *\nDisallow: /\n\nUser-agent: finance-crew\nDisallow:", "/a", True),
    ],
)
def test_robots_rules(rules, path, allowed):
    assert Robots(rules, pages.AGENT).allows(path) is allowed
