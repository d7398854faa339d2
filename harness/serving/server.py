"""Start the server, keep its heart beating, and stop it in good order."""

import contextlib
import errno
import ipaddress
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import uvicorn

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.errors import Exit, HmasError, InputError
from hmas.harness.serving.app import application
from hmas.harness.serving.errands import Errands
from hmas.harness.serving.guard import TOKEN_VARIABLE
from hmas.harness.serving.journal import Journal
from hmas.harness.serving.lending import KIND, Lender
from hmas.harness.serving.menu import Menu

GRACE = 5.0
"""For calls in flight to end by themselves, once the server is asked to stop."""
BETWEEN_BEATS = 300.0

# The root command turns SIGTERM and SIGHUP into SystemExit.
_SIGNALS = (KeyboardInterrupt, SystemExit)


class StoppedError(HmasError):
    exit_status = Exit.UNDECIDED


@dataclass(frozen=True)
class Server:
    url: str
    """The base URL for a client."""
    models: list[str]
    _journal: Journal
    _ended: threading.Event

    def wait(self, announce: Callable[[], None]) -> None:
        """Until a signal, which is the normal end from the moment of the announcement."""
        with contextlib.suppress(*_SIGNALS):
            announce()
            while not self._ended.wait(BETWEEN_BEATS):
                self._journal.beat()
            self._journal.end(error := "The server stopped by itself.")
            raise StoppedError(error)


@contextlib.contextmanager
def serving(
    router: Router, *, host: str, port: int, warm: Sequence[str] = (), tell: Callable[[str], None]
) -> Iterator[Server]:
    """It listens on entry. `tell` gets the lines that a person should see, from any thread."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    extra = [_local_agent(router, name) for name in warm]
    journal, menu = Journal(router.folder, tell), Menu(router, extra)
    errands, models = Errands(router, journal), menu.names()
    config = uvicorn.Config(
        application(menu, errands, journal, token=token),
        log_config=None,
        log_level=logging.CRITICAL,
        lifespan="off",
        ws="none",
        proxy_headers=False,
    )
    with _listener(host, port, has_token=bool(token)) as listener, Lender(router, extra, journal).lending():
        url = _url(listener)
        journal.beat()
        try:
            with _answering(uvicorn.Server(config), listener, errands, journal) as ended:
                yield Server(url, models, journal, ended)
        finally:
            journal.end()


@contextlib.contextmanager
def _answering(
    server: uvicorn.Server, listener: socket.socket, errands: Errands, journal: Journal
) -> Iterator[threading.Event]:
    """In a thread, where uvicorn leaves the signals to us. A second signal cuts the grace short."""

    def answer() -> None:
        try:
            server.run([listener])
        except Exception as error:
            journal.error(error)
        finally:
            ended.set()

    ended = threading.Event()
    threading.Thread(target=answer, daemon=True).start()
    try:
        yield ended
    finally:
        server.should_exit = True
        with contextlib.suppress(*_SIGNALS):
            ended.wait(GRACE)
        errands.abandon()
        ended.wait(1)  # For their clients to be told.
        server.force_exit = True


def _local_agent(router: Router, name: str) -> AgentSpec:
    spec = router.roster[name]
    if spec.settings.kind != KIND:
        raise InputError(f"--warm {name}: it is of kind {spec.settings.kind}, and only an {KIND} model is loaded here.")
    return spec


def _listener(host: str, port: int, *, has_token: bool) -> socket.socket:
    try:
        # Where a name has both, IPv4: it is what every client tries.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0])
    except (OSError, UnicodeError):
        raise InputError(f"--host {host!r} is not an address or a known name. Give one such as 127.0.0.1.") from None
    if not (has_token or ipaddress.ip_address(address[0]).is_loopback):
        raise InputError(
            f"--host {host} lets other machines spend your budget, so it needs a token. Set {TOKEN_VARIABLE}, to the "
            "output of `openssl rand -hex 24` for example, and give it to clients as their API key."
        )
    try:
        listener = socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} of {host} is in use. Give another --port, or 0 for any free one.") from None
        raise InputError(f"Cannot listen on port {port} of {host}: {os.strerror(error.errno or 0)}.") from None
    # Connections inherit it. asyncio does not set it on this socket's, and each reply would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return f"http://[{address}]:{port}/v1" if ":" in address else f"http://{address}:{port}/v1"
