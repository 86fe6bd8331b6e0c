"""Stand-ins for the services, as real HTTP servers on loopback."""

import gzip
import json
import select
import socket
import socketserver
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    """Answers each request with `respond(request)`: a body, or (status, body[, headers]).

    A body that is not bytes or text is sent as JSON. `override` is asked first, and may pass by
    returning None.
    """

    def __init__(self, respond=None, tls=None):
        self.requests = []
        self.override = lambda request: None
        if respond:
            self.respond = respond
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self._http.handle_error = lambda *_: None  # A client that timed out has hung up.
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
            self.url = f"https://localhost:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def paths(self):
        return [request.path.rpartition("/stable/")[2] for request in self.requests]


class FmpReplay(Server):
    """Serves the recordings. Of those that fit a request, the one with the newest row wins."""

    KEY = "fmp-key-not-to-be-seen"

    def __init__(self, folder):
        super().__init__()
        index = json.loads((folder / "index.json").read_text())
        self.recordings = [(r, json.loads((folder / r["file"]).read_text())) for r in index]

    def respond(self, request):
        if request.headers.get("apikey") != self.KEY:
            return 401, {"Error Message": "Invalid API KEY. Feel free to create a Free API Key"}
        fitting = [
            rows
            for recording, rows in self.recordings
            if recording["path"] == request.path
            and _subject(recording["params"]) == _subject(request.query)
        ]
        if not any(rows and "fiscalYear" in rows[0] for rows in fitting):
            return max(
                fitting, key=lambda rows: rows[0].get("date", "") if rows else "", default=[]
            )
        by_date = {row["date"]: row for rows in sorted(fitting, key=_newest) for row in rows}
        return [by_date[day] for day in sorted(by_date, reverse=True)][
            : int(request.query.get("limit", 99))
        ]


class SecReplay(Server):
    """Serves the recordings at the paths of both of the SEC's hosts."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        index = json.loads((folder / "index.json").read_text())
        self.files = {urlsplit(r["url"]).path: r["file"] for r in reversed(index) if r["url"]}

    def respond(self, request):
        if not self.files.get(request.path, "").endswith(".gz"):
            return 404, (self.folder / "errors/404_NoSuchKey.xml").read_bytes()
        return gzip.decompress((self.folder / self.files[request.path]).read_bytes())


class SocketServer(Server):
    """A server below HTTP. `talk(connection)` handles each client."""

    def __init__(self):
        self.requests = []
        self._http = socketserver.ThreadingTCPServer(
            ("127.0.0.1", 0), lambda connection, *_: self.talk(connection)
        )
        self._http.daemon_threads = True
        self._http.handle_error = lambda *_: None
        self.address = f"127.0.0.1:{self._http.server_address[1]}"
        self.url = f"http://{self.address}"


class Dripping(SocketServer):
    """Sends its headers or its body a byte at a time, for a minute."""

    def __init__(self, part):
        super().__init__()
        self._opening = {
            "headers": b"HTTP/1.1 200 OK\r\nX-Slow: ",
            "body": b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n",
        }[part]

    def talk(self, connection):
        connection.recv(65536)
        connection.sendall(self._opening)
        for _ in range(3000):
            time.sleep(0.02)
            connection.sendall(b"a")


class Proxy(SocketServer):
    """Speaks CONNECT and SOCKS5. It notes each host asked for, and connects only to loopback."""

    def talk(self, client):
        opening = client.recv(65536)
        if opening.startswith(b"CONNECT"):
            host, port = opening.split()[1].decode().split(":")
            accepted = b"HTTP/1.1 200 OK\r\n\r\n"
        else:
            client.sendall(b"\5\0")
            asked = client.recv(512)
            host = socket.inet_ntoa(asked[4:8]) if asked[3] == 1 else asked[5:-2].decode()
            port, accepted = int.from_bytes(asked[-2:]), b"\5\0\0\1" + bytes(6)
        self.requests.append(host)
        with socket.create_connection(("127.0.0.1", int(port))) as site:
            client.sendall(accepted)
            while data := (ready := select.select([client, site], [], [])[0][0]).recv(65536):
                (site if ready is client else client).sendall(data)


def retyped(value, path=()):
    """Yields (path, new value, whole document), with each field in turn made each other type.

    The first item of a list stands for the rest.
    """
    for other in (None, True, 7, "7", [7], {"x": 7}):
        if type(other) is not type(value) and (type(other), type(value)) != (int, float):
            yield path, other, other
    if isinstance(value, dict):
        for name, field in value.items():
            for place, other, changed in retyped(field, (*path, name)):
                yield place, other, value | {name: changed}
    elif isinstance(value, list) and value:
        for place, other, changed in retyped(value[0], (*path, 0)):
            yield place, other, [changed, *value[1:]]


def _newest(rows):
    return rows[0]["date"]


def _subject(parameters):
    who = parameters.get("symbol") or parameters.get("symbols") or parameters.get("query") or ""
    return who.upper(), parameters.get("period", "annual")


def _handler(server):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(url.path, dict(parse_qsl(url.query)), headers, body, time.monotonic())
            server.requests.append(request)
            answer = server.override(request)
            answer = server.respond(request) if answer is None else answer
            status, content, extra = (
                (*answer, {})[:3] if isinstance(answer, tuple) else (200, answer, {})
            )
            if not isinstance(content, bytes | str):
                content, extra = json.dumps(content), {"Content-Type": "application/json"} | extra
            content = content.encode() if isinstance(content, str) else content
            self.send_response(status)
            for name, value in ({"Content-Length": len(content)} | extra).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    return Handler
