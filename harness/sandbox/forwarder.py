"""Runs inside the sandbox, with the standard library alone: `forwarder.py FOLDER COMMAND...`.

The folder holds Unix sockets, each named for a port. This listens on those ports, and then becomes the command.
"""

import contextlib
import os
import signal
import socket
import sys
import threading


def main(folder: str, command: list[str]) -> None:
    doors = {socket.create_server(("127.0.0.1", int(door.name))): door.path for door in os.scandir(folder)}
    # Twice, so that the command has no child that it did not start.
    if (child := os.fork()) == 0:
        if os.fork() == 0:
            os.setsid()
            for listener, path in doors.items():
                threading.Thread(target=_accept, args=(listener, path)).start()
            threading.Event().wait()
        os._exit(0)
    os.waitpid(child, 0)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command[0], command)


def _accept(listener: socket.socket, path: str) -> None:
    while True:
        with contextlib.suppress(ConnectionError):
            threading.Thread(target=_join, args=(listener.accept()[0], path)).start()


def _join(inner: socket.socket, path: str) -> None:
    with inner, socket.socket(socket.AF_UNIX) as outer, contextlib.suppress(OSError):
        inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        outer.connect(path)
        back = threading.Thread(target=_copy, args=(outer, inner))
        back.start()
        _copy(inner, outer)
        back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
