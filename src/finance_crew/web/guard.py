"""Who may use the workspace: the browser that was given its address, and no other site in it."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from finance_crew.documents.formats import MAX_BYTES
from finance_crew.sources.http import MEGABYTE

#: The largest document, with room for the form around it.
MAX_BODY = MAX_BYTES + MEGABYTE
HEADERS = {
    # Charts and filings are laid out by style attributes.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With none at all, a form's Origin would be "null".
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
NO_TOKEN = (
    "This address lacks its token, or the workspace has been restarted since. Open the whole "
    "address that `finance-crew serve` printed."
)


class Guard:
    """Refuses a request before any page sees it. The token is kept in a cookie once it is seen."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")
        self._cookie = f"finance-crew-{port}"  # A host's cookies go to all of its ports.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if not refusal and self._is_token(request.query_params.get("token")):
                    cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "").lower()
        if host not in self._hosts:  # Another site's name, made to point at this computer.
            return PlainTextResponse(f"The workspace answers only as {self._hosts[0]}.", 403)
        is_addressed = self._is_token(request.query_params.get("token"))
        is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if headers.get("origin", f"http://{host}") != f"http://{host}" or not (
            is_own or is_addressed
        ):
            return PlainTextResponse("Another site may not use the workspace.", 403)
        if not (is_addressed or self._is_token(request.cookies.get(self._cookie))):
            return PlainTextResponse(NO_TOKEN, 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_BODY:
            limit = f"{MAX_BYTES // MEGABYTE} MB"
            return PlainTextResponse(f"That is larger than {limit}. Send a smaller file.", 413)
        return None

    def _is_token(self, text: str | None) -> bool:
        return secrets.compare_digest((text or "").encode(errors="replace"), self._token.encode())
