"""Whether an agent's host is up, and has the memory that it needs."""

import contextlib
import re
from pathlib import Path

from hmas.harness.agents import warm
from hmas.harness.agents.hosts import RUNS_ELSEWHERE
from hmas.harness.agents.hosts.cards import paired
from hmas.harness.agents.hosts.gpus import Gpu, GpusUnread, NoDriver
from hmas.harness.agents.hosts.host import Host, check_host, host_named
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.config import Config
from hmas.harness.sizes import size_text


def refusal_by_host(spec: AgentSpec, config: Config) -> str | None:
    check_host(spec.name, spec.settings, config)
    host, needed = host_named(str(spec.settings.host), config), spec.settings.memory
    if spec.settings.kind != "hf":
        return host.why_down() or (_too_small(host, needed) if needed else None)
    if not host.is_here:
        return f"{RUNS_ELSEWHERE} {host.name} (if it is, set `here = true`)"
    refusal = _too_full(host, needed, spec.settings.device) if needed else None
    return None if refusal is None or _is_warm(spec) else refusal


def _too_small(host: Host, needed: int) -> str | None:
    """For a server's model, which is loaded already or is the server's to make room for. So free memory is no guide."""
    recorded = None if host.cards is None else sum(card.memory * card.count for card in host.cards)
    need = f"it needs {size_text(needed)}, and the cards"
    if recorded is not None and recorded < needed:
        return f"{need} recorded on {host.name} hold {size_text(recorded)}"
    try:
        gpus = host.gpus()
    except GpusUnread:
        return None
    found = None if gpus is None else _memory_found(host, gpus)
    if found is not None and found < needed:
        return f"{need} found on {host.name} hold {size_text(found)}; see `hmas agent probe {host.name}`"
    return None


def _memory_found(host: Host, gpus: list[Gpu]) -> int | None:
    if host.cards is not None:
        return paired(host.cards, gpus).memory
    return None if any(gpu.memory is None for gpu in gpus) else sum(gpu.memory or 0 for gpu in gpus)


def _too_full(host: Host, needed: int, device: str | None) -> str | None:
    """A model in this process goes on one card, or else into the machine's own memory."""
    gpus: list[Gpu] = []
    try:
        if device is None or device.startswith("cuda"):
            gpus = host.gpus() or []
    except GpusUnread as error:
        if host.cards or not isinstance(error, NoDriver):
            return f"the free memory of {host.name} cannot be read: {error}"
    if gpus:
        # CUDA may number the cards otherwise than nvidia-smi does, so `cuda:1` does not tell which one it is.
        known = [gpu.free for gpu in gpus if gpu.free is not None]
        free, where = max(known) if len(known) == len(gpus) else None, f"the emptiest card of {host.name}"
    else:
        free, where = _free_main_memory(), f"the main memory of {host.name}"
    if free is not None and free < needed:
        return f"it needs {size_text(needed)}, and {where} has {size_text(free)} free"
    return None


def _free_main_memory() -> int | None:
    with contextlib.suppress(OSError):
        if available := re.search(r"^MemAvailable: +(\d+) kB", Path("/proc/meminfo").read_text(), re.M):
            return int(available[1]) * 1024
    return None


def _is_warm(spec: AgentSpec) -> bool:
    """Whether `hmas serve` has the model loaded, so that the memory in use is its own."""
    for path in warm.server_sockets():
        with contextlib.suppress(OSError), warm.connected_to(path) as connection, connection.makefile("rb") as replies:
            connection.sendall(warm.description(spec))
            if replies.readline() == warm.OFFERED:
                return True
    return False
