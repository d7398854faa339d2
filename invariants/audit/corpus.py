"""The files that evidence is computed on, and the git commands that show a person the same."""

import functools
import shlex
from collections.abc import Iterable

from hmas.harness.git.tree import EXECUTABLE, FILE
from hmas.harness.globs import any_matches, matching
from hmas.harness.text import MEGABYTE, decode
from hmas.invariants.layout import FINDINGS, HOME
from hmas.invariants.project import Project

LARGEST_FILE = 16 * MEGABYTE


class Corpus:
    """All of the working tree but `.hmas`, where findings quote what they look for."""

    def __init__(self, project: Project) -> None:
        self._tree = project.tree
        self._repository = project.repository
        self.every_path = sorted(self._tree)
        self.paths = [path for path in self.every_path if not path.startswith(f"{HOME}/")]

    def text(self, path: str) -> str | None:
        """None for what is binary, too large or unreadable, and for whatever is reached through a link."""
        root = self._repository.root
        try:
            is_plain = self._tree[path].mode in {FILE, EXECUTABLE} and (root / path).resolve() == root.resolve() / path
            return decode(self._tree.read(path)) if is_plain and self._tree.size(path) <= LARGEST_FILE else None
        except (OSError, RuntimeError):  # The second is a loop of links.
            return None

    def matching(self, glob: str) -> list[str]:
        return sorted(matching([glob], self.paths))

    def texts(self, glob: str) -> Iterable[tuple[str, str]]:
        return ((path, text) for path in self.matching(glob) if (text := self.text(path)) is not None)

    def grep_command(self, options: str, text: str, glob: str) -> str:
        # With --untracked, git skips a tracked file that .gitignore matches. So it is given only where it is needed.
        untracked = [] if self._tracked.issuperset(self.matching(glob)) else ["--untracked"]
        return shlex.join(["git", "grep", *untracked, options, "-e", text, "--", *self._pathspecs(glob)])

    def list_command(self, glob: str, *, in_any_case: bool = False) -> str:
        pathspecs = self._pathspecs(glob, magic="top,glob" + ",icase" * in_any_case)
        return shlex.join(["git", "ls-files", "-co", "--exclude-standard", "--", *pathspecs])

    def _pathspecs(self, glob: str, magic: str = "top,glob") -> list[str]:
        """In .gitignore, but not in a pathspec, a bare name matches at any depth, and a folder matches all in it."""
        stem = glob.rstrip("/")
        place = stem if "/" in stem else f"**/{stem}"
        forms = [place] * (stem == glob) + [f"{place}/**"] * (stem != glob or any_matches(f"{stem}/", self.paths))
        reaches_home = any_matches(glob, [f"{FINDINGS}/id.toml", *set(self.every_path) - set(self.paths)])
        pathspecs = [":/"] if glob == "*" else [f":({magic}){form}" for form in forms]
        return pathspecs + [f":/!{HOME}"] * reaches_home

    @functools.cached_property
    def _tracked(self) -> set[str]:
        return set(self._repository.paths("ls-files", "-z"))
