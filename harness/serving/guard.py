"""Who may ask. Without a token, only programs on this machine: a web page must not spend the user's money."""

import hmac
import os

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from hmas.harness.loopback import names_loopback
from hmas.harness.serving.refusals import Refusal

TOKEN_VARIABLE = "HMAS_SERVE_TOKEN"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        refusal = _without_token(headers, self._token) if self._token else _from_a_page(headers, scope["method"])
        await (refusal.response if refusal else self._app)(scope, receive, send)


def _without_token(headers: Headers, token: str) -> Refusal | None:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), os.fsencode(token)):
        return None
    message = f"Give the server's {TOKEN_VARIABLE} as the API key."
    return Refusal(401, "invalid_api_key", message, headers={"www-authenticate": "Bearer"})


def _from_a_page(headers: Headers, method: str) -> Refusal | None:
    """A page can post a form or plain text without asking leave."""
    host = headers.get("host", "")
    if not names_loopback(host):
        message = f"Ask for localhost or a loopback address, or start the server with {TOKEN_VARIABLE}."
        return Refusal(403, "foreign_host", message)
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return Refusal(403, "foreign_origin", "Requests from web pages are not served.")
    if method == "POST" and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return Refusal(415, "not_json", "Send the header Content-Type: application/json.")
    return None
