"""A limit on the whole of an HTTP call. The clients' own applies to each read, so a trickle never reaches it."""

import contextlib
import socket
import threading
import time
from collections.abc import Mapping
from typing import Any, Self

from hmas.harness.process import INTERRUPTION


class Deadline:
    """Cuts the call's connection when time is up or the caller is interrupted, which wakes its reader."""

    def __init__(self, seconds: float) -> None:
        self.has_passed = False
        self.was_sent = False
        """Whether any of the request may have reached the server."""
        self._sockets: list[socket.socket] = []
        self._done = threading.Event()
        self._timer = threading.Thread(
            target=self._watch, args=(time.monotonic() + seconds, INTERRUPTION.get()), daemon=True
        )

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._timer.join()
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

    def _watch(self, end: float, interruption: threading.Event | None) -> None:
        while not self._done.wait(min(0.1, end - time.monotonic())):
            if time.monotonic() >= end or (interruption and interruption.is_set()):
                self._cut()
                return

    def _cut(self) -> None:
        self.has_passed = True
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
