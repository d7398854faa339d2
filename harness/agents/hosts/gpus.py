"""Ask nvidia-smi which cards a machine has."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.process import project_environment, supervise
from hmas.harness.text import MEGABYTE

_QUERY = ("nvidia-smi", "--query-gpu=index,memory.free,memory.total,name", "--format=csv,noheader,nounits")
_SSH = ("ssh", "-a", "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=5", "-o", "ClearAllForwardings=yes", "--")
# Memory is in MiB, or is a note such as [N/A]. Warnings can stand between the rows.
_ROW = re.compile(r"^(\d+), *([^,\n]+), *([^,\n]+?)(?:, *(.*?))?\s*$", re.M)
_NO_CARDS = "No devices were found"
_NOT_FOUND = 127


@dataclass(frozen=True)
class Gpu:
    """Memory is in bytes, and None where the card does not tell."""

    index: int
    name: str
    memory: int | None
    free: int | None


class GpusUnread(Exception):
    """Its message says why."""


class NoDriver(GpusUnread):
    def __init__(self) -> None:
        super().__init__("nvidia-smi is not on PATH, so NVIDIA's driver seems not to be installed")


def read_gpus(*, ssh: str | None = None, timeout: float = 15.0) -> list[Gpu]:
    """Those of this machine, or of the one that `ssh` names. Raises GpusUnread."""
    command, environment = list(_QUERY), project_environment()
    if ssh:
        command[:0] = (*_SSH, ssh)
        environment |= {name: value for name, value in os.environ.items() if name == "SSH_AUTH_SOCK"}
    elif not shutil.which(_QUERY[0]):
        raise NoDriver
    finished = supervise(command, cwd=Path("/"), env=environment, timeout=timeout)
    if finished.exit_status == _NOT_FOUND:
        raise NoDriver
    if finished.exit_status and _NO_CARDS not in finished.output:
        # ssh gives its cause after any banner, and nvidia-smi before its advice.
        cause = finished.output.strip().splitlines()[slice(-1, None) if ssh else slice(1)]
        raise GpusUnread(": ".join([f"{command[0]} exited with status {finished.exit_status}", *map(str.strip, cause)]))
    if finished.problem:
        raise GpusUnread(finished.problem)
    rows = _ROW.findall(finished.output)
    return [Gpu(int(index), name, _bytes(total), _bytes(free)) for index, free, total, name in rows]


def _bytes(megabytes: str) -> int | None:
    return int(megabytes) * MEGABYTE if megabytes.isdecimal() else None
