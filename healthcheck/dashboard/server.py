"""The pages, on loopback."""

import contextlib
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlencode

from hmas.harness.errors import HmasError, InputError
from hmas.harness.loopback import names_loopback
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.pages.table import Link
from hmas.healthcheck.dashboard.site import HOME, broken, html_of, show

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Dashboard(ThreadingHTTPServer):
    """`look` is called for each request, so the pages follow the configuration and a store that is made later."""

    def __init__(self, look: Callable[[], Checkup], port: int) -> None:
        self.look = look
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(
                f"Port {port} cannot be used: {error.strerror}. Give another with --port, or 0 for any."
            ) from error

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"


def address_of(link: Link) -> str:
    return f"/{quote(link.page, safe='')}{'?' * bool(link.query)}{urlencode(link.query)}"


class _Handler(BaseHTTPRequestHandler):
    server: Dashboard
    timeout = 30

    def do_GET(self) -> None:
        hosts = self.headers.get_all("Host") or []
        if len(hosts) != 1 or not names_loopback(hosts[0]):
            self._send(HTTPStatus.FORBIDDEN, "text/plain", "Ask for localhost or a loopback address.\n")
            return
        path, _, query = self.path.partition("?")
        link = Link.to(unquote(path.strip("/")) or HOME.page, **dict(parse_qsl(query, keep_blank_values=True)))
        project, head = "", "unknown"
        try:
            with self.server.look() as site:
                project, head = site.folder.name, _head(site)
                shown = None if path == "/.head" else show(site, link)
        except HmasError as error:
            shown = None if path == "/.head" else broken(link, str(error))
        if shown:
            self._send(shown.status, "text/html", html_of(shown, project, address_of, head=head))
        else:
            self._send(HTTPStatus.OK, "text/plain", head)

    do_HEAD = do_GET

    def log_message(self, *_: object) -> None:
        """A page asks every two seconds."""

    def _send(self, status: HTTPStatus, kind: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        with contextlib.suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")


def _head(site: Checkup) -> str:
    return str(last["hash"]) if (last := site.latest("chain")) else "none"
