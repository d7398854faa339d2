"""The endpoints."""

import asyncio
import time
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from hmas.harness.agents.model import Piece
from hmas.harness.agents.turn import Answer
from hmas.harness.errors import HmasError
from hmas.harness.serving.errands import Errand, Errands
from hmas.harness.serving.guard import Guard
from hmas.harness.serving.journal import Journal
from hmas.harness.serving.menu import Menu
from hmas.harness.serving.reading import read_order
from hmas.harness.serving.refusals import Refusal, refusal_for
from hmas.harness.serving.writing import Completion, encoded, event

LARGEST_BODY = 16 * 1024 * 1024

_EVENT_HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]


def application(menu: Menu, errands: Errands, journal: Journal, *, token: str | None) -> Starlette:
    started = int(time.time())

    def card(name: str) -> dict[str, Any]:
        return {"id": name, "object": "model", "created": started, "owned_by": "hmas"}

    def models(_: Request) -> Response:
        return JSONResponse({"object": "list", "data": list(map(card, menu.names()))})

    def model(request: Request) -> Response:
        menu.check(name := request.path_params["name"])
        return JSONResponse(card(name))

    async def complete(request: Request) -> Response:
        order = await run_in_threadpool(read_order, await _body(request))
        await run_in_threadpool(menu.check, order.model)
        return _Relay(errands.start(order))

    def failed(_: Request, error: Exception) -> Response:
        return (error if isinstance(error, Refusal) else refusal_for(error, journal.error(error))).response

    return Starlette(
        routes=[
            Route("/v1/chat/completions", complete, methods=["POST"]),
            Route("/v1/models", models),
            Route("/v1/models/{name:path}", model),
        ],
        middleware=[Middleware(Guard, token)],
        exception_handlers={HTTPException: _no_such_endpoint, Refusal: failed, HmasError: failed, Exception: failed},
    )


def _no_such_endpoint(_: Request, error: Any) -> Response:
    message = "The endpoints are POST /v1/chat/completions and GET /v1/models. A client's base URL ends in /v1."
    return Refusal(error.status_code, "unknown_endpoint", message, headers=error.headers or {}).response


async def _body(request: Request) -> bytes:
    too_large = Refusal(413, "request_too_large", f"A request may have {LARGEST_BODY // 2**20} MiB at most.")
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                raise too_large
    except ClientDisconnect:
        raise Refusal(400, "invalid_request", "The body was cut off.") from None
    return bytes(body)


class _Relay(Response):
    """Its status waits for the errand's first word, so that a failure before that is an HTTP error."""

    def __init__(self, errand: Errand) -> None:
        self._errand = errand
        self._completion = Completion(errand.order)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        watcher = asyncio.create_task(self._leave_with_the_client(receive))
        try:
            first = await self._errand.parts.get()
            if isinstance(first, Refusal):
                await first.response(scope, receive, send)
            elif isinstance(first, Answer) and not self._errand.order.stream:
                whole = encoded(self._completion.whole(first))
                await Response(whole, media_type="application/json")(scope, receive, send)
            else:
                await self._stream(first, send)
        finally:
            watcher.cancel()
            self._errand.leave()

    async def _leave_with_the_client(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._errand.leave()

    async def _stream(self, part: Piece | Answer | Refusal, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": _EVENT_HEADERS})
        await send({"type": "http.response.body", "body": self._completion.opening(), "more_body": True})
        while isinstance(part, Piece):
            await send({"type": "http.response.body", "body": self._completion.piece(part), "more_body": True})
            part = await self._errand.parts.get()
        ending = event(part.document) if isinstance(part, Refusal) else b"".join(self._completion.closing(part))
        await send({"type": "http.response.body", "body": ending})
