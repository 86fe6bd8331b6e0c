"""The refusals that keep the workspace to its one user."""

import http.client

import httpx
import pytest

from finance_crew.runs.store import RunStore
from finance_crew.web.guard import MAX_BODY
from tests.support.servers import Server


def test_nothing_is_served_without_the_token(serve):
    server = serve()
    assert server.address.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=server.origin, trust_env=False) as stranger:
        for path in ("/", "/setup", "/static/workspace.js", "/?token=", "/?token=é", "/nowhere"):
            assert stranger.get(path).status_code == 403
        assert stranger.post("/runs", data={"question": "Revenue?"}).status_code == 403
        assert not stranger.cookies

        opened = stranger.get(server.address)
        assert "HttpOnly; SameSite=Strict" in opened.headers["set-cookie"]
        assert "default-src 'none'" in opened.headers["content-security-policy"]
        assert server.address.partition("=")[2] not in opened.text
        assert stranger.get("/static/workspace.js").status_code == 200


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_host_or_origin_is_refused_even_with_the_cookie(serve, connect, header):
    client = connect(serve())
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in client.cookies.items())}
    assert client.get("/", headers=cookie).status_code == 200
    assert client.get("/", headers=cookie | header).status_code == 403
    assert client.post("/runs", headers=cookie | header).status_code == 403


def test_a_body_that_is_too_large_or_of_no_stated_size_is_refused_unread(serve, connect):
    server = serve()
    assert connect(server).post("/runs", content=iter([b"question=x"])).status_code == 411
    connection = http.client.HTTPConnection(server.origin.removeprefix("http://"))
    path = server.address.replace(f"{server.origin}/", "/runs")
    connection.request("POST", path, headers={"Content-Length": MAX_BODY + 1})
    assert connection.getresponse().status == 413
    connection.close()


def test_a_page_on_another_port_can_neither_read_nor_act(serve, browser, demo_home):
    server, context = serve(), browser.new_context()
    form = f"""<form method="post" action="{server.origin}/runs">
        <button name="question" value="What was Fizzwick's revenue?">Go</button></form>"""
    context.new_page().goto(server.address)
    page, statuses = context.new_page(), []
    page.on("response", lambda r: r.url.startswith(server.origin) and statuses.append(r.status))
    html = f'<iframe src="{server.origin}/"></iframe>{form}'
    with Server(lambda request: (200, html, {"Content-Type": "text/html"})) as other:
        page.goto(other.url)
        read = "url => fetch(url, {credentials: 'include'}).then(r => r.text(), () => 'refused')"
        assert page.evaluate(read, server.origin) == "refused"
        with page.expect_response(f"{server.origin}/runs"):
            page.get_by_role("button").click()
    context.close()
    assert set(statuses) == {403}
    assert RunStore(demo_home).latest(1) == []


def test_a_port_that_is_taken_is_named(serve, cli):
    outcome = cli("serve", "--no-open", "--port", serve().origin.rpartition(":")[2])
    assert outcome.code == 2
    assert "--port 0" in outcome.err
