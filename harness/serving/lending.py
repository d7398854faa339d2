"""Keep local models loaded, and lend them to this user's other processes. `agents.warm` is the other end."""

import contextlib
import json
import socket
import socketserver
import threading
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from hmas.harness.agents import warm
from hmas.harness.agents.model import AgentError, Entailments, Pair
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import SKEPTIC
from hmas.harness.serving.journal import Journal
from hmas.harness.skeptic.default import DEFAULT_SKEPTIC

KIND = "hf"

_BETWEEN_BLANKS = 1.0


class Lender:
    """It records no calls: the borrower's router does."""

    def __init__(self, router: Router, extra: Sequence[AgentSpec], journal: Journal) -> None:
        self._router, self._extra, self._journal = router, extra, journal
        self._descriptions: dict[AgentSpec, bytes] = {}
        """As they were at first, since a folder may change after its model is loaded."""

    @contextlib.contextmanager
    def lending(self) -> Iterator[None]:
        """The endpoint works without it, so a socket that cannot be made is only told of."""
        threading.Thread(target=self._load, args=(self._local(self._router.holders(SKEPTIC)),), daemon=True).start()
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(self._listening())
            except OSError as error:
                self._journal.tell(f"Warning: no model is lent, since no socket could be made. {error}")
            yield

    @contextlib.contextmanager
    def _listening(self) -> Iterator[None]:
        (folder := warm.sockets_folder()).mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        _remove_dead_sockets()
        path = folder / f"{uuid.uuid4().hex[:12]}.sock"
        # Until it listens it would look dead, so it has another name.
        with warm.address_of(unborn := path.with_suffix(".new")) as address:
            server = _Socket(address, lambda connection, *_: self._serve(connection))  # type: ignore[arg-type]
        with server:
            unborn.chmod(0o600)
            unborn.rename(path)
            threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
                server.shutdown()

    def _local(self, skeptics: Sequence[AgentSpec]) -> dict[bytes, AgentSpec]:
        specs = [spec for spec in (*skeptics, *self._extra) if spec.settings.kind == KIND]
        return {self._descriptions.setdefault(spec, warm.description(spec)): spec for spec in specs}

    def _load(self, models: dict[bytes, AgentSpec]) -> None:
        for spec in models.values():
            try:
                self._model(spec).load()
            except Exception as error:
                self._journal.error(error, doing=f"{spec.name} was not loaded")
            else:
                self._journal.tell(f"{spec.name} is warm.")

    def _serve(self, connection: socket.socket) -> None:
        try:
            with contextlib.suppress(ConnectionError), connection.makefile("rb") as lines:
                wanted = lines.readline()
                skeptics = self._router.holders(SKEPTIC) or [self._router.roster[DEFAULT_SKEPTIC]]
                if spec := self._local(skeptics).get(wanted):
                    connection.sendall(warm.OFFERED)
                    if (asked := lines.readline()).endswith(b"\n"):
                        self._weigh(spec, [Pair(*pair) for pair in json.loads(asked)], connection)
        except Exception as error:
            self._journal.error(error, doing="A model was not lent")

    def _weigh(self, spec: AgentSpec, pairs: list[Pair], connection: socket.socket) -> None:
        with _showing_life(connection):
            weighed: Entailments = self._model(spec).entail_here(pairs)
        connection.sendall(json.dumps(asdict(weighed)).encode() + b"\n")

    def _model(self, spec: AgentSpec) -> Any:
        if refusal := self._router.placement.refusal(spec):
            raise AgentError(refusal)
        return self._router.agent(spec)


class _Socket(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128


def _remove_dead_sockets() -> None:
    for path in warm.server_sockets():
        try:
            with warm.connected_to(path):
                pass
        except ConnectionRefusedError:
            path.unlink(missing_ok=True)
        except OSError:
            continue


@contextlib.contextmanager
def _showing_life(connection: socket.socket) -> Iterator[None]:
    def send_blanks() -> None:
        with contextlib.suppress(OSError):
            while not done.wait(_BETWEEN_BLANKS):
                connection.sendall(b" ")

    done = threading.Event()
    (sender := threading.Thread(target=send_blanks, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        sender.join()
