"""What a sandbox has of its own: a user, an environment, empty folders, and the shell that starts the command."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

OWN = Path("/hmas-sandbox")
DOORS = OWN / "doors"
IN_MEMORY = ("/tmp", "/dev/shm", str(OWN))
MOST_TASKS = 2048
LARGEST_FILE = 4 * 1024**3

_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"


def identity() -> tuple[int, int]:
    """Programs that believe they are root try what they have no capabilities for, or refuse to start."""
    return os.getuid() or 1000, os.getgid() or 1000


def files() -> dict[str, str]:
    user, group = identity()
    return {
        "/etc/passwd": f"sandbox:x:{user}:{group}:Sandbox:{OWN}/home:/bin/sh\n",
        "/etc/group": f"sandbox:x:{group}:\n",
        "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
        "/etc/gitconfig": "[user]\nname = Sandbox\nemail = sandbox@localhost\n",
    }


def python_links(own: Path) -> dict[Path, Path]:
    """A venv has both names. A system's Python may have neither."""
    python = Path(sys.executable)
    missing = [name for name in ("python", "python3") if python.with_name(name).resolve() != python.resolve()]
    return {own / "bin" / name: python for name in missing}


def environment(own: Path, env: Mapping[str, str]) -> dict[str, str]:
    path = [env.get("PATH"), python_links(own) and own / "bin", Path(sys.executable).parent, _PATH]
    usual = {"HOME": str(own / "home"), "TMPDIR": str(own / "tmp"), "LANG": "C.UTF-8"}
    return {**usual, **env, "PATH": os.pathsep.join(str(part) for part in path if part)}


def launcher(command: Sequence[str], cwd: Path, *, limited: bool) -> list[str]:
    """A missing program or folder is then the command's failure, as in a shell, and not the sandbox's."""
    start = 'cd -- "$1" || exit 126; shift; unset OLDPWD; exec "$@"'
    return ["/bin/sh", "-c", f"{_limits()}; {start}" if limited else start, "sh", str(cwd), *command]


def _limits() -> str:
    limits = ["ulimit -c 0", f"ulimit -f {LARGEST_FILE // 512}"]
    # A brake until the warden next looks. Older kernels count all of a user's processes, and none counts root's.
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (5, 14):
        limits += [f"ulimit -u {2 * MOST_TASKS} || ulimit -p {2 * MOST_TASKS}"]  # As bash says it, or dash.
    return f"{{ {'; '.join(limits)}; }} 2>/dev/null"
