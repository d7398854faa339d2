"""A repository to throw away."""

from collections.abc import Mapping
from pathlib import Path

from hmas.harness.errors import GitError
from hmas.harness.git.repository import Repository
from hmas.harness.process import capture


def scratch_project(root: Path, committed: Mapping[str, str], uncommitted: Mapping[str, str]) -> Repository:
    root.mkdir()
    _write(root, committed)
    # The user's own settings could demand a signature or run hooks.
    plain = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=HMAS", "-c", "user.email=hmas@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--allow-empty", "-m", "Begin"]):
        done = capture(["git", *arguments], cwd=root, env=plain)
        if done.returncode:
            raise GitError(f"git could not build a scratch repository: {done.stderr.decode(errors='replace').strip()}")
    _write(root, uncommitted)
    return Repository.require(root)


def _write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
