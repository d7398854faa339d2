"""The installed `bwrap`: where it is, what it can do, and why it may not work."""

import contextlib
import functools
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from hmas.harness.process import capture

_INSTALL = "`apt install bubblewrap`, `dnf install bubblewrap` or `conda install -c conda-forge bubblewrap`"
# A kernel setting, the value that stops bwrap, and what to say.
_SWITCHES = (
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor keeps user namespaces from it, as on Ubuntu 24.04. Give bwrap a profile that allows `userns`, or run "
        "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "User namespaces are off. Run `sudo sysctl kernel.unprivileged_userns_clone=1`.",
    ),
    ("user/max_user_namespaces", "0", "User namespaces are off. Run `sudo sysctl user.max_user_namespaces=15000`."),
)
_IN_A_CONTAINER = (
    "It needs user namespaces and a /proc of its own. Docker allows them with `--security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`."
)


class Bubblewrap(NamedTuple):
    program: str
    flags: frozenset[str]


@functools.cache
def installed() -> Bubblewrap | str:
    """Or why there is none to use."""
    if sys.platform != "linux":
        return "The sandbox needs Linux, for bubblewrap. Run HMAS in a Linux virtual machine."
    found = shutil.which("bwrap") or shutil.which("bwrap", path=Path(sys.executable).parent)
    if found is None:
        return f"The sandbox needs bubblewrap, and `bwrap` is not on PATH. Install it with {_INSTALL}."
    program = str(Path(found).absolute())
    try:
        usage = capture([program, "--help"], cwd=Path("/")).stdout.decode(errors="replace")
    except OSError as error:
        return f"{program} could not be started: {error.strerror}. Install bubblewrap again, with {_INSTALL}."
    flags = frozenset(re.findall(r"--[\w-]+", usage))
    if "--clearenv" not in flags:
        return f"{program} is not bubblewrap 0.5 or later. Install one with {_INSTALL}."
    return Bubblewrap(program, flags)


def mend(settings: Path = Path("/proc/sys")) -> str:
    """For a bwrap that is installed, and cannot make even an empty sandbox."""
    for name, value, advice in _SWITCHES:
        with contextlib.suppress(OSError):
            if (settings / name).read_text().strip() == value:
                return advice
    return _IN_A_CONTAINER
