"""A seccomp filter for what namespaces leave open: keyrings, a virtual machine's host, and parts of the kernel."""

import errno
import os
import struct
from typing import NamedTuple


class _Numbers(NamedTuple):
    architecture: int
    socket: int
    refused: tuple[int, ...]
    """add_key, request_key, keyctl, bpf, perf_event_open and userfaultfd."""


_MACHINES = {
    "x86_64": _Numbers(0xC000003E, 41, (248, 249, 250, 321, 298, 323)),
    "aarch64": _Numbers(0xC00000B7, 198, (217, 218, 219, 280, 241, 282)),
}
_IO_URING_SETUP = 425  # A ring can open sockets unseen by the filter.
_AF_VSOCK = 40
_X32_CALLS = 0x40000000

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000


def seccomp_filter() -> bytes | None:
    """As classic BPF. None on a processor whose numbers are not known."""
    numbers = _MACHINES.get(os.uname().machine)
    if numbers is None:
        return None
    missing = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    # Each step is an operation, how many steps to skip if it holds and if not, and an operand.
    steps = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, numbers.architecture), missing]
    steps += [(_LOAD, 0, 0, _CALL), (_IF_AT_LEAST, 0, 1, _X32_CALLS), missing]
    for call in (*numbers.refused, _IO_URING_SETUP):
        steps += [(_IF_EQUAL, 0, 1, call), missing]
    steps += [(_IF_EQUAL, 0, 3, numbers.socket), (_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_EQUAL, 0, 1, _AF_VSOCK)]
    steps += [(_RETURN, 0, 0, _FAIL | errno.EAFNOSUPPORT), (_RETURN, 0, 0, _ALLOW)]
    return b"".join(struct.pack("HBBI", *step) for step in steps)
