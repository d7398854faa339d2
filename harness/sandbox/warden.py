"""Watches a running sandbox from outside, through the /proc that was mounted in it. It needs no cgroup."""

import contextlib
import json
import os
import re
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from hmas.harness.sandbox import interior
from hmas.harness.sizes import size_text

_FIELD = re.compile(rb"^(\w+):\s+(\d+)", re.MULTILINE)
_LONGEST_DEATH = 10.0


class Warden:
    def __init__(self, status: IO[bytes], descriptors: Sequence[int], *, memory: int) -> None:
        """`status` is where bwrap reports."""
        self.descriptors = (status.fileno(), *descriptors)
        self._status = status
        self._memory = memory

    def report(self) -> dict[str, int]:
        """What bwrap has said. It gives an `exit-code` only if it got as far as starting the command."""
        report: dict[str, int] = {}
        for line in os.pread(self._status.fileno(), 65536, 0).splitlines():
            with contextlib.suppress(ValueError):
                report |= json.loads(line)
        return report

    def excess(self) -> str | None:
        if (root := self._root()) is None:
            return None
        try:
            processes = {folder: _status(folder) for folder in (root / "proc").iterdir() if folder.name.isdigit()}
            files = sum(_used(f"{root}{folder}") for folder in interior.IN_MEMORY)
        except OSError:
            return None
        if sum(status.get(b"Threads", 0) for status in processes.values()) > interior.MOST_TASKS:
            return f"stopped after starting more than {interior.MOST_TASKS} processes and threads"
        # The quick sum counts a page once for each process that shares it, so the slow one has the last word.
        if _memory(list(processes.values()), files) > self._memory:
            shares = [_shares(folder) or _status(folder) for folder in processes]
            if _memory(shares, files) > self._memory:
                return f"stopped after using more than {size_text(self._memory)} of memory"
        return None

    def clear(self) -> None:
        """The first process of a namespace ends only after all the others have."""
        deadline = time.monotonic() + _LONGEST_DEATH
        while (first := self._first_process()) and time.monotonic() < deadline:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(first.name), signal.SIGKILL)
            time.sleep(0.0005)

    def _first_process(self) -> Path | None:
        """None once it is dead, even if another has its number."""
        report = self.report()
        with contextlib.suppress(OSError, KeyError):
            folder = Path(f"/proc/{report['child-pid']}")
            is_ours = (folder / "ns/pid").stat().st_ino == report["pid-namespace"]
            return folder if is_ours and b"State:\tZ" not in (folder / "status").read_bytes() else None
        return None

    def _root(self) -> Path | None:
        """None until the walls stand: before that, its /proc is the machine's."""
        with contextlib.suppress(OSError):
            if (first := self._first_process()) and not (first / "root/proc").samefile("/proc"):
                return first / "root"
        return None


def _fields(file: Path) -> dict[bytes, int]:
    try:
        return {name: int(value) for name, value in _FIELD.findall(file.read_bytes())}
    except OSError:
        return {}


def _status(process: Path) -> dict[bytes, int]:
    status = _fields(process / "status")
    if b"RssAnon" not in status and status.get(b"Threads", 0) > 1:  # Its first thread has ended, and others go on.
        return max((_fields(file) for file in process.glob("task/*/status")), key=len, default=status)
    return status


def _shares(process: Path) -> dict[bytes, int]:
    fields = _fields(process / "smaps_rollup")
    if b"Pss" not in fields:
        return {}
    private = fields.get(b"Pss_Anon", fields[b"Pss"])
    return {b"RssAnon": private, b"RssShmem": fields.get(b"Pss_Shmem", 0), b"VmSwap": fields.get(b"SwapPss", 0)}


def _memory(processes: Sequence[dict[bytes, int]], files: int) -> int:
    private, swapped, shared = (
        1024 * sum(process.get(name, 0) for process in processes) for name in (b"RssAnon", b"VmSwap", b"RssShmem")
    )
    # Shared memory is mostly these same files, mapped.
    return private + swapped + max(shared, files)


def _used(folder: str) -> int:
    disk = os.statvfs(folder)
    return (disk.f_blocks - disk.f_bfree) * disk.f_frsize + (disk.f_files - disk.f_ffree) * 1024
