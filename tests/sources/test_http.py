"""Deadlines and proxies, for every kind of request."""

import os
import socket
import ssl
import threading
from datetime import datetime, timedelta
from pathlib import Path

import ddgs
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from finance_crew.errors import NoData, SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources import bulk, http, web_search
from finance_crew.sources.pages import Visit
from tests.support.servers import Dripping, Proxy, Server


@pytest.fixture(autouse=True)
def plain_network():
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    http._client.cache_clear()
    yield
    http._client.cache_clear()


@pytest.fixture(params=["headers", "body"])
def dripping(request):
    os.environ |= {"FINANCE_CREW_HTTP_TIMEOUT": "0.1", "FINANCE_CREW_ALLOWED_HOSTS": "127.0.0.1"}
    with Dripping(request.param) as server:
        yield server


@pytest.mark.parametrize("command", ["metrics AAPL -m revenue", "data sync"])
def test_a_dripping_sec_is_given_up(dripping, cli, command):
    os.environ["SEC_BASE_URL"] = dripping.url
    outcome = cli(*command.split())
    assert "timed out after 0.1 s" in outcome.out + outcome.err


@pytest.mark.parametrize("service", ["SERPER", "TAVILY"])
def test_a_dripping_search_service_is_given_up(dripping, service):
    os.environ |= {f"{service}_API_KEY": "key", f"{service}_BASE_URL": dripping.url}
    with pytest.raises(SourceFailure, match="timed out"):
        web_search.search("q", False, Settings.load())


@pytest.mark.parametrize("path", ["/robots.txt", "/page"])
def test_a_page_that_redirects_to_a_drip_is_given_up(dripping, path):
    def respond(request):
        return (302, "", {"Location": dripping.url}) if request.path == path else (404, "")

    with Server(respond) as site, pytest.raises(SourceFailure, match="timed out"):
        Visit(Settings.load()).fetch(f"{site.url}/page")


def test_a_scheduled_screen_outlasts_dripping_servers_and_frees_its_lock(dripping, cli, demo_home):
    os.environ |= {
        "SEC_BASE_URL": dripping.url,
        "FINANCE_CREW_NOTIFY": f"json://{dripping.address}",
    }
    Path("config").mkdir()
    Path("config/screens.yaml").write_text("all:\n  where: revenue > 0\n")
    for _ in range(2):
        outcome = cli("screen", "all", "--scheduled", "--json")
        assert "companyfacts.zip) timed out" in outcome.out
        assert "FINANCE_CREW_NOTIFY timed out" in outcome.out


def test_a_look_up_or_a_keyless_search_that_hangs_is_given_up(home, monkeypatch):
    released = threading.Event()

    def hang(*_, **__):
        released.wait(60)
        raise OSError

    monkeypatch.setattr(socket, "getaddrinfo", hang)
    monkeypatch.setattr(ddgs, "DDGS", lambda timeout: type("Engine", (), {"text": hang}))
    with pytest.raises(SourceFailure, match="timed out"):
        Visit(Settings(home, home, http_timeout=0.02)).fetch("http://localhost/")
    with pytest.raises(SourceFailure, match="timed out"):
        web_search.keyless("q", False, 0.02)
    released.set()


def test_a_download_that_keeps_its_rate_may_outlast_the_timeout(home, monkeypatch):
    monkeypatch.setattr(bulk, "MEGABYTE", 1)
    reports = []

    def progress(message):
        reports.append(message)
        if len(reports) == 60:  # Over a second in.
            raise KeyboardInterrupt

    with Dripping("body") as server, pytest.raises(KeyboardInterrupt):
        settings = Settings(home, home, sec_base_url=server.url, http_timeout=0.8)
        bulk.BulkFile(settings, bulk.FACTS).download(Path("facts.zip"), progress)
    assert "60 of" in reports[-1]


@pytest.fixture
def secure_site():
    """An HTTPS site named localhost, with its certificate in ./site.pem."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=site")
    days = datetime.now() - timedelta(2), datetime.now() + timedelta(2)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *days)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    Path("site.pem").write_bytes(certificate.public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("site.pem")
    os.environ["SSL_CERT_FILE"] = "site.pem"
    with Server(lambda request: "Welcome", tls) as server:
        yield server


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_public_page_is_read_through_a_proxy(secure_site, monkeypatch, scheme):
    monkeypatch.setattr("finance_crew.sources.pages.is_public", lambda ip: True)
    with Proxy() as proxy:
        os.environ["HTTPS_PROXY"] = f"{scheme}://{proxy.address}"
        assert Visit(Settings.load()).fetch(secure_site.url).body == b"Welcome"
    assert proxy.requests == ["localhost", "localhost"]


def test_a_proxy_is_not_asked_for_a_private_page(secure_site):
    with Proxy() as proxy, pytest.raises(NoData, match="private address"):
        os.environ["HTTPS_PROXY"] = proxy.url
        Visit(Settings.load()).fetch(secure_site.url)
    assert proxy.requests == []


def test_no_proxy_goes_by_name(secure_site):
    with Proxy() as proxy:
        os.environ |= {"HTTPS_PROXY": proxy.url, "NO_PROXY": "localhost"}
        os.environ["FINANCE_CREW_ALLOWED_HOSTS"] = "localhost"
        assert Visit(Settings.load()).fetch(secure_site.url).body == b"Welcome"
    assert proxy.requests == []


def test_the_advice_on_an_untrusted_certificate_works(secure_site):
    os.environ["FINANCE_CREW_ALLOWED_HOSTS"] = "localhost"
    del os.environ["SSL_CERT_FILE"]
    with pytest.raises(SourceFailure, match="set SSL_CERT_FILE"):
        Visit(Settings.load()).fetch(secure_site.url)
    os.environ["SSL_CERT_FILE"] = "site.pem"
    http._client.cache_clear()
    assert Visit(Settings.load()).fetch(secure_site.url).body == b"Welcome"


def test_a_proxy_of_an_unknown_kind_is_named_without_its_password():
    with Proxy() as proxy, pytest.raises(SourceFailure, match="socks5://host:port") as failure:
        os.environ["ALL_PROXY"] = f"socks4://me:secret@{proxy.address}"
        http.Service("It", 1).fetch(proxy.url)
    assert "secret" not in str(failure.value)


def test_only_the_sec_is_told_the_users_contact():
    with Server(lambda request: "A") as sec, Server(lambda request: "B") as other:
        os.environ |= {"SEC_BASE_URL": sec.url, "SEC_USER_AGENT": "José Núñez j@example.com"}
        os.environ["FINANCE_CREW_ALLOWED_HOSTS"] = "127.0.0.1"
        for site in (sec, other):
            Visit(Settings.load()).fetch(site.url)
    assert {r.headers["user-agent"] for r in sec.requests} == {"Jose Nunez j@example.com"}
    assert {r.headers["user-agent"] for r in other.requests} == {"finance-crew"}
