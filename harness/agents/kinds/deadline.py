"""A limit on the whole of an HTTP call. The clients' own applies to each read, so a trickle never reaches it."""

import contextlib
import socket
import threading
import time
from collections.abc import Mapping
from typing import Any, Self

from hmas.harness.process import INTERRUPTION

_BETWEEN_LOOKS = 0.05


class Deadline:
    """Cuts the call's connection when time is up or the caller is interrupted, which wakes its reader."""

    def __init__(self, seconds: float) -> None:
        self.has_passed = False
        self.was_sent = False
        """Whether any of the request may have reached the server."""
        self._sockets: list[socket.socket] = []
        self._end, self._interruption = time.monotonic() + seconds, INTERRUPTION.get()

    def __enter__(self) -> Self:
        _WATCH.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _WATCH.remove(self)
        for connection in self._sockets:
            connection.close()

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        """For httpcore's `trace` extension."""
        if event.endswith("connect_tcp.complete"):
            # A copy, since TLS takes the original away.
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())
            if self.has_passed:
                self._cut()
        elif event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
            self.was_sent = True

    def enforce(self) -> None:
        if time.monotonic() >= self._end or (self._interruption and self._interruption.is_set()):
            self._cut()

    def _cut(self) -> None:
        self.has_passed = True
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Watch:
    """One thread for all calls, while there are any. To start one for each would cost more than a quick call does."""

    def __init__(self) -> None:
        self._deadlines: set[Deadline] = set()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def add(self, deadline: Deadline) -> None:
        with self._lock:
            self._deadlines.add(deadline)
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def remove(self, deadline: Deadline) -> None:
        with self._lock:
            self._deadlines.remove(deadline)

    def _run(self) -> None:
        while True:
            time.sleep(_BETWEEN_LOOKS)
            with self._lock:
                if not self._deadlines:
                    self._thread = None
                    return
                for deadline in self._deadlines:
                    deadline.enforce()


_WATCH = _Watch()
