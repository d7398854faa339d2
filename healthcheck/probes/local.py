"""Probes of this machine. Each returns what is wrong, or None."""

import contextlib
import glob
import os
import shutil
import stat
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hmas.harness.agents.hosts.gpus import GpusUnread, read_gpus
from hmas.harness.durations import span
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.process import project_environment, supervise
from hmas.harness.sizes import size_text
from hmas.harness.text import plural
from hmas.healthcheck.probes.settings import Probe

_CLOCK_SKEW = timedelta(hours=1)


def command(probe: Probe, checkup: Checkup) -> str | None:
    shell = ("/bin/sh", "-c", probe.target)
    finished = supervise(shell, cwd=checkup.folder, env=project_environment(), timeout=probe.timeout)
    if not (status := finished.exit_status):
        return finished.problem
    ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
    lines = finished.output.strip().splitlines()
    return f"the command {ending}: {lines[-1].strip()}" if lines else f"the command {ending}"


def file(probe: Probe, checkup: Checkup) -> str | None:
    if not (found := dict(_matching_files(_expanded(probe.target), checkup.folder))):
        if (checkup.folder / _expanded(probe.target)).is_dir():
            return f"{probe.target} is a folder; to look at the files in it, write {probe.target.rstrip('/')}/*"
        return f"there is no file at {probe.target}"
    least = 1 if probe.min_size is None else probe.min_size
    # A file that is still being written does not hide a good one before it.
    name = max(found, key=lambda name: (found[name].st_size >= least, found[name].st_mtime))
    if found[name].st_size < least:
        return f"{name} has {size_text(found[name].st_size)}, under the min_size of {size_text(least)}"
    age = checkup.now - datetime.fromtimestamp(found[name].st_mtime, UTC)
    if probe.max_age and age > probe.max_age:
        too_small = any(other.st_mtime > found[name].st_mtime for other in found.values())
        newer = ", and the newer files are under min_size" if too_small else ""
        return f"{name} was {span(age)} old, over the max_age of {span(probe.max_age)}{newer}"
    if probe.max_age and -age > max(probe.max_age, _CLOCK_SKEW):
        return f"{name} is dated {span(age)} ahead of this clock, so its age is not known"
    return None


def disk(probe: Probe, checkup: Checkup) -> str | None:
    usage = shutil.disk_usage(checkup.folder / _expanded(probe.target))
    # As df does, leave out the blocks that only root may use.
    total = usage.used + usage.free
    if usage.free and usage.free >= probe.least_free(total):
        return None
    free = f"{size_text(usage.free)} free ({usage.free / (total or 1):.1%})"
    return f"the disk of {probe.target} has {free}, under the min_free of {probe.min_free}"


def gpu(probe: Probe, checkup: Checkup) -> str | None:
    try:
        gpus, needed = read_gpus(timeout=probe.timeout), int(probe.gpu or 1)
    except GpusUnread as error:
        return str(error)
    if len(gpus) < needed:
        return f"nvidia-smi lists {plural(len(gpus), 'GPU')}, not {needed}"
    if probe.min_free is None:
        return None
    roomy = sum(each.free >= probe.least_free(each.memory) for each in gpus if each.free is not None and each.memory)
    if roomy >= needed:
        return None
    amounts = ", ".join("[N/A]" if each.free is None else size_text(each.free) for each in gpus)
    return f"it needs {plural(needed, 'GPU')} with {probe.min_free} free, and found {roomy} (free: {amounts})"


def _matching_files(pattern: str, root: Path) -> Iterator[tuple[str, os.stat_result]]:
    # Path.glob takes no absolute pattern. A real name may hold brackets.
    is_literal = (root / pattern).exists()
    names = [pattern] if is_literal else glob.iglob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    for name in names:
        with contextlib.suppress(FileNotFoundError):
            if stat.S_ISREG((status := (root / name).stat()).st_mode):
                yield name, status


def _expanded(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111
