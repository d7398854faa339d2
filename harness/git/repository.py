"""Ask git about a repository, without ever writing to it."""

import functools
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hmas.harness.errors import GitError, InputError
from hmas.harness.process import capture

_QUIET_GIT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


@dataclass(frozen=True)
class Commit:
    id: str
    author: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


@dataclass(frozen=True)
class Repository:
    """One worktree. `common_dir` is the `.git` folder that all the worktrees share."""

    root: Path
    common_dir: Path

    @classmethod
    def find(cls, start: Path) -> Self | None:
        """The repository that holds `start`, or None if there is none."""
        done = _git(start, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        if done.returncode == 0:
            root, common_dir = os.fsdecode(done.stdout).splitlines()
            return cls(Path(root), Path(common_dir))
        if b"not a git repository" in done.stderr or b"must be run in a work tree" in done.stderr:
            return None
        raise GitError(f"git cannot read {start}: {done.stderr.decode(errors='replace').strip()}")

    @classmethod
    def require(cls, start: Path) -> Self:
        if repository := cls.find(start):
            return repository
        raise InputError(f"{start} is not in a git repository. Run `git init` first.")

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = _git(self.root, *arguments, stdin=stdin)
        if done.returncode:
            raise GitError(f"git failed in {self.root}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def ask(self, *arguments: str) -> str | None:
        """Git's answer, or None where it says no by its exit status."""
        done = _git(self.root, *arguments)
        return None if done.returncode else os.fsdecode(done.stdout).strip()

    def paths(self, *arguments: str) -> list[str]:
        """The records of a command that was given `-z`."""
        return os.fsdecode(self.git(*arguments)).split("\0")[:-1]

    @functools.cached_property
    def head(self) -> str | None:
        """None until the first commit."""
        return self.lookup("HEAD")

    @functools.cached_property
    def merging(self) -> str | None:
        """The commit that is being merged in, if a merge is in progress."""
        return self.lookup("MERGE_HEAD")

    @functools.cached_property
    def branch(self) -> str | None:
        return self.ask("symbolic-ref", "--quiet", "--short", "HEAD")

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    def lookup(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def resolve(self, revision: str) -> str:
        """The commit that a user's revision names, or an error that says why there is none."""
        if commit := self.lookup(revision):
            return commit
        if self.head is None:
            raise InputError(f"Unknown revision {revision!r}: {self.root} has no commits yet. Leave the option out.")
        if self.is_shallow:
            raise InputError(f"Revision {revision!r} is not in this shallow clone. Run `git fetch --unshallow`.")
        raise InputError(f"Unknown revision {revision!r} in {self.root}. `git log --oneline` lists the commits.")

    def parent(self, commit: str) -> str | None:
        """The first parent, read from the commit itself, since a shallow clone hides it from other commands."""
        header = self.git("cat-file", "commit", commit).partition(b"\n\n")[0]
        return next((line[7:].decode() for line in header.splitlines() if line.startswith(b"parent ")), None)

    def is_ancestor(self, commit: str, descendant: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", commit, descendant) is not None

    def log(self, *arguments: str) -> list[Commit]:
        output = self.git("log", "-z", "--no-show-signature", "--format=%H%n%an%n%B", *arguments, "--")
        records = (record.split("\n", 2) for record in output.decode(errors="replace").split("\0")[:-1])
        return [Commit(*record) for record in records]

    def reflog(self, *options: str) -> list[tuple[str, int, str]]:
        """Each commit that HEAD has been here, when, and why, newest first. A commit's own date tells less."""
        lines = self.ask("reflog", *options, "--date=unix", "--format=%H %gd %gs", "HEAD") or ""
        entries = (f"{line} ".split(" ", 2) for line in lines.split("\n") if line)
        return [(commit, int(entry.partition("{")[2].rstrip("}")), action.strip()) for commit, entry, action in entries]

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Of those blobs that are here."""
        output = self.git("cat-file", "--batch-check", stdin="".join(f"{id}\n" for id in set(ids)).encode())
        return {id: int(rest[1]) for id, *rest in map(str.split, output.decode().splitlines()) if rest[1:]}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        output = self.git("cat-file", "--batch", stdin="".join(f"{id}\n" for id in set(ids)).encode())
        contents, position = {}, 0
        while position < len(output):
            body = output.index(b"\n", position) + 1
            id, *description = output[position:body].decode().split()
            if description == ["missing"]:
                raise GitError(f"The object {id} is missing from {self.root}. In a partial clone, fetch it first.")
            position = body + int(description[1]) + 1
            contents[id] = output[body : position - 1]
        return contents


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return capture(["git", "-c", "core.fsmonitor=false", *arguments], cwd=folder, env=_QUIET_GIT, stdin=stdin)
    except FileNotFoundError as error:
        if not folder.is_dir():
            raise GitError(f"There is no folder {folder}.") from error
        raise GitError("git is not on PATH. Install git 2.31 or later.") from error
