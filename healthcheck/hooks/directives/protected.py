"""Whether a change touches a protected path.

Patterns are matched here, a name at a time, since pathspec takes longer to import than the whole check may take, and
cannot say whether a folder is worth looking into.
"""

import contextlib
import os
import posixpath
from collections import deque
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hmas.harness.git.repository import Repository
from hmas.healthcheck.hooks.directives.changes import Change
from hmas.healthcheck.hooks.directives.rules import Rule

_MOST_ENTRIES = 5000
# Tools fill these: `tests/` does not mean its caches, nor `*.lock` the lock files of what was installed.
_CACHES = frozenset({"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"})
_DISPOSABLE = _CACHES | {"node_modules", ".venv", "venv", ".tox"}


class _Pattern:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.lifts = rule.pattern.startswith("!")
        text = rule.pattern.removeprefix("!").strip()
        self._only_folders = text.endswith("/")
        self._bases: list[str] = []
        self._names: list[str] = []
        if rule.place:
            self._bases = [str(rule.place), posixpath.realpath(rule.place)]
            return
        if text.startswith("~/"):
            self._bases, text = [str(Path.home()), posixpath.realpath(Path.home())], text[1:]
        self._names = [_for_fnmatch(name) for name in text.split("/") if name not in ("", ".")]
        if "/" not in text.rstrip("/"):
            self._names.insert(0, "**")
        if self._names[-1:] == ["**"]:
            self._names.append("*")

    def covers(self, path: str, root: str, is_folder: bool) -> bool:
        """Whether it matches the path, or a folder above it."""
        for names in self._relative(path, root):
            if _CACHES.intersection(names).difference(self._names):
                continue
            for depth, reached in enumerate(self._progress(names)):
                if len(self._names) in reached and (depth < len(names) or is_folder or not self._only_folders):
                    return True
        return False

    def may_match_under(self, folder: str, root: str) -> bool:
        name = posixpath.basename(folder)
        if name in _DISPOSABLE and name not in self._names:
            return False
        is_above = any(_below(base, folder) is not None for base in self._bases or [root])
        return is_above or any(list(self._progress(names))[-1] for names in self._relative(folder, root))

    def _relative(self, path: str, root: str) -> list[list[str]]:
        return [names for base in self._bases or [root] if (names := _below(path, base)) is not None]

    def _progress(self, names: Sequence[str]) -> Iterator[set[int]]:
        """How many of the pattern's names can have been used up, at the start and after each of the path's."""
        reached = self._past_stars({0})
        yield reached
        for name in names:
            fitting = (at for at in reached if at < len(self._names) and fnmatchcase(name, self._names[at]))
            reached = self._past_stars({at if self._names[at] == "**" else at + 1 for at in fitting})
            yield reached

    def _past_stars(self, reached: set[int]) -> set[int]:
        for at, name in enumerate(self._names):
            if name == "**" and at in reached:
                reached.add(at + 1)
        return reached


def _for_fnmatch(name: str) -> str:
    first, *escaped = name.replace("[^", "[!").split("\\")
    return first + "".join(f"[{part[0]}]{part[1:]}" if part[:1] in ("*", "?", "[") else part for part in escaped)


def _below(path: str, folder: str) -> list[str] | None:
    if path == folder:
        return []
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :].split("/") if path.startswith(prefix) else None


class Protection:
    def __init__(self, lists: Sequence[Sequence[Rule]], root: Path, repository: Repository | None) -> None:
        self._lists = [[_Pattern(rule) for rule in reversed(rules)] for rules in lists]
        self._root = posixpath.realpath(root)
        self._worktrees = sorted({self._root, *_worktrees(repository)}, key=len, reverse=True)

    def breach(self, change: Change) -> tuple[str, Rule] | None:
        """A protected path that the change would touch, and the rule that protects it."""
        for path in spellings(change):
            is_folder = posixpath.isdir(path) or (change.contents is not None and not posixpath.isfile(change.contents))
            is_only_searched = change.named and change.contents and posixpath.isdir(path)
            if not is_only_searched and (rule := self._rule(path, is_folder)):
                return path, rule
            # Removing another worktree whole is tidying up.
            if change.contents and (path == self._root or path not in self._worktrees):
                for inner, inner_is_folder in self._contents(path, change):
                    if rule := self._rule(inner, inner_is_folder):
                        return inner, rule
        return None

    def _root_of(self, path: str) -> str:
        return next((tree for tree in self._worktrees if _below(path, tree) is not None), self._root)

    def _rule(self, path: str, is_folder: bool) -> Rule | None:
        root = self._root_of(path)
        for patterns in self._lists:
            last = next((pattern for pattern in patterns if pattern.covers(path, root, is_folder)), None)
            if last and not last.lifts:
                return last.rule
        return None

    def _contents(self, path: str, change: Change) -> Iterator[tuple[str, bool]]:
        """What changes under `path`, nearest first, as far down as a pattern could reach."""
        if not change.contents or (posixpath.islink(change.contents) and not change.follows_link):
            return
        root = self._root_of(path)
        patterns = [pattern for patterns in self._lists for pattern in patterns if not pattern.lifts]
        waiting, left = deque([(path, change.contents)]), _MOST_ENTRIES
        while waiting and left > 0:
            folder, listed = waiting.popleft()
            if not any(each.may_match_under(folder, root) or each.covers(folder, root, True) for each in patterns):
                continue
            with contextlib.suppress(OSError), os.scandir(listed) as entries:
                for _, entry in zip(range(left), entries, strict=False):
                    inner, is_folder = posixpath.join(folder, entry.name), entry.is_dir(follow_symlinks=False)
                    left -= 1
                    if fnmatchcase(entry.name, change.named or "*"):
                        yield inner, is_folder
                    if is_folder and (inner == self._root or inner not in self._worktrees):
                        waiting.append((inner, entry.path))


def spellings(change: Change) -> list[str]:
    """The path where the change lands, then the names that it goes by on the way."""
    folder, name = posixpath.split(change.path)
    link = posixpath.normpath(posixpath.join(posixpath.realpath(folder), name))
    landing = posixpath.realpath(link) if change.follows_link else link
    # After a symbolic link, `..` does not lead back.
    as_written = link if ".." in change.path.split("/") else posixpath.normpath(change.path)
    return list(dict.fromkeys([landing, link, as_written]))


def _worktrees(repository: Repository | None) -> Iterator[str]:
    """From git's own files, since `git worktree list` would cost another process."""
    if repository is None:
        return
    if repository.common_dir.name == ".git":
        yield posixpath.realpath(repository.common_dir.parent)
    for pointer in repository.common_dir.glob("worktrees/*/gitdir"):
        with contextlib.suppress(OSError):
            yield posixpath.dirname(posixpath.realpath(pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")))
