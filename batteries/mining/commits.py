"""A commit as tests and a solution."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from hmas.batteries.files import checked_path
from hmas.harness.folders import label
from hmas.harness.git.change import Change
from hmas.harness.git.repository import Commit, Repository
from hmas.harness.git.tree import SUBMODULE, SYMLINK
from hmas.harness.source.roles import belongs_to_tests, is_prose
from hmas.harness.text import MEGABYTE

MOST_FILES = 50
LARGEST_CHANGE = 8 * MEGABYTE

_PAGE = 200


class Reason(StrEnum):
    NO_TESTS = "no change to tests"
    NO_CODE = "only tests or prose changed"
    NO_PARENT = "no parent in this clone"
    TOO_LARGE = "too large"
    ODD_FILES = "links, submodules or missing files"
    REPEATED = "the same change as a task already kept"
    NO_COMMAND = "no command was found for its tests"
    PASS_BEFORE = "no test goes from failing to passing"
    FAIL_AFTER = "its tests do not pass here"
    UNSTEADY = "a second run gave another result"


class Unfit(Exception):
    """A commit makes no task."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


def history(repository: Repository, since: str | None) -> Iterator[Commit]:
    """Newest first, without merges. In pages, since a long history is seldom read to its end."""
    span = f"{repository.resolve(since)}..{repository.head}" if since else str(repository.head)
    seen = 0
    while page := repository.log("--no-merges", f"--skip={seen}", f"--max-count={_PAGE}", span):
        yield from page
        seen += len(page)


@dataclass(frozen=True)
class Split:
    commit: Commit
    change: Change
    tests: list[str]
    """Those that the commit adds or edits, with their data."""
    solution: list[str]
    removes: list[str]

    @classmethod
    def of(cls, repository: Repository, commit: Commit) -> Self:
        """Raises Unfit."""
        paths = repository.paths("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", commit.id)
        _require_tests_and_code(paths)
        parent = repository.parent(commit.id)
        if not (parent and repository.lookup(parent)):
            raise Unfit(Reason.NO_PARENT)
        if len(paths) > MOST_FILES:
            raise Unfit(Reason.TOO_LARGE)
        change = Change.of_commit(repository, commit.id)
        written = [path for path in paths if path in change.after]
        _require_plain_files(change, paths, written)
        if not (tests := list(filter(belongs_to_tests, written))):
            raise Unfit(Reason.NO_TESTS)
        solution = [path for path in written if path not in tests]
        removes = [path for path in paths if path not in written and not belongs_to_tests(path)]
        return cls(commit, change, tests, solution, removes)

    @property
    def fingerprint(self) -> str:
        """Equal for a change that was picked onto another branch, or undone and made again."""
        paths = [path for path in (*self.solution, *self.removes) if not is_prose(path)]
        sides = (self.change.added_lines, self.change.removed_lines)
        lines = [sorted("".join(line.split()) for path in paths for line in side(path)) for side in sides]
        return label(paths, lines)


def _require_tests_and_code(paths: list[str]) -> None:
    if not any(map(belongs_to_tests, paths)):
        raise Unfit(Reason.NO_TESTS)
    if all(belongs_to_tests(path) or is_prose(path) for path in paths):
        raise Unfit(Reason.NO_CODE)


def _require_plain_files(change: Change, paths: list[str], written: list[str]) -> None:
    moves_a_submodule = change.files.keys() != set(paths)
    has_links = any(change.after[path].mode in (SYMLINK, SUBMODULE) for path in written)
    if moves_a_submodule or has_links or not all(map(_is_plain, paths)):
        raise Unfit(Reason.ODD_FILES)
    change.after.preload(written)
    if sum(map(change.after.size, written)) > LARGEST_CHANGE:
        raise Unfit(Reason.TOO_LARGE)


def _is_plain(path: str) -> bool:
    try:
        return checked_path(path).isprintable()
    except ValueError:
        return False
