"""A repository to throw away."""

from collections.abc import Mapping
from pathlib import Path

from hmas.harness.errors import GitError
from hmas.harness.git.repository import Repository
from hmas.harness.git.snapshot import PLAIN_GIT
from hmas.harness.process import capture


def scratch_project(root: Path, committed: Mapping[str, str], uncommitted: Mapping[str, str]) -> Repository:
    root.mkdir()
    _write(root, committed)
    for arguments in (["init"], ["add", "."], ["commit", "--allow-empty", "-m", "Begin"]):
        done = capture(["git", *arguments], cwd=root, env=PLAIN_GIT)
        if done.returncode:
            raise GitError(f"git could not build a scratch repository: {done.stderr.decode(errors='replace').strip()}")
    _write(root, uncommitted)
    return Repository.require(root)


def _write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
