"""Make what a sandboxed command has written safe to read from outside."""

import os
import stat
from pathlib import Path

from hmas.harness.sandbox.box import Sandbox


def remove_traps(sandbox: Sandbox) -> None:
    """Remove named pipes, where a reader would wait for ever, and links to what the sandbox was not shown.

    Raises OSError if a writable folder cannot be searched to its end.
    """
    view, folders = sandbox.view(), [str(folder) for folder in sandbox.writable if folder.is_dir()]
    while folders:
        folder = Path(folders.pop())
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif entry.is_symlink():
                if not view.shows(_destination(entry.path)):
                    Path(entry.path).unlink()
            elif not entry.is_file():
                Path(entry.path).unlink()


def _destination(link: str) -> Path:
    """By the kernel's own reckoning, which `realpath` departs from where a path grows too long."""
    try:
        descriptor = os.open(link, os.O_PATH)
    except PermissionError:  # The way may yet be opened, by the mending of a folder's mode.
        return Path("/")
    except OSError:
        return Path(os.path.realpath(link))
    try:
        return Path(f"/proc/self/fd/{descriptor}").readlink()
    finally:
        os.close(descriptor)
