"""A tree is the files of a project at one moment: a commit, the working tree, or a mixture of the two.

Trees live in memory, so nothing is added to the user's index or object store. Submodules are flattened into them.
"""

import functools
import hashlib
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from hmas.harness.git.repository import Repository
from hmas.harness.text import decode

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"

# What tools leave behind. Untracked, it is not part of anybody's change, even where .gitignore forgets it.
BY_PRODUCTS = (
    *("__pycache__/", "*.pyc", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/"),
    *(".tox/", ".venv", "venv/", "node_modules", "**/target/debug/", "**/target/release/", ".coverage", ".DS_Store"),
    *("**/target/.rustc_info.json", "**/target/CACHEDIR.TAG"),
)


class Entry(NamedTuple):
    """One file. Its content is the blob `id` in `repository`, or else at `on_disk`, or else in `content`."""

    mode: str
    id: str
    repository: Repository | None = None
    on_disk: str | None = None
    content: bytes | None = None

    @classmethod
    def holding(cls, content: bytes, *, mode: str = FILE) -> "Entry":
        return cls(mode, _blob_id(content), content=content)

    def same_as(self, other: "Entry | None") -> bool:
        return other is not None and (self.mode, self.id) == (other.mode, other.id)


class Tree(Mapping[str, Entry]):
    """Entries by their path from the root, with forward slashes."""

    def __init__(self, entries: Mapping[str, Entry] | None = None) -> None:
        self._entries = dict(entries or {})
        self._contents: dict[str, bytes] = {}
        self._sizes: dict[str, int] = {}

    def __getitem__(self, path: str) -> Entry:
        return self._entries[path]

    def __contains__(self, path: object) -> bool:
        return path in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @functools.cached_property
    def digest(self) -> str:
        """Equal for trees with equal content."""
        lines = (f"{entry.mode} {entry.id} {path}\0" for path, entry in sorted(self._entries.items()))
        return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()

    def replacing(self, entries: Mapping[str, Entry | None]) -> "Tree":
        """A copy with these entries instead; None removes a file."""
        return Tree({path: entry for path, entry in {**self._entries, **entries}.items() if entry is not None})

    def checked_out_as(self, newest: "Tree") -> "Tree":
        """A copy that reads from `newest` where the two agree.

        A file on disk has been through git's filters, such as line endings and decryption; its blob has not.
        """
        return self.replacing({path: newest[path] for path, entry in self.items() if entry.same_as(newest.get(path))})

    def preload(self, paths: list[str]) -> None:
        """Fetch many committed files with one call to git for each repository."""
        for repository, ids in self._unfetched(paths).items():
            self._contents |= repository.blobs(ids)

    def measure(self, paths: Iterable[str]) -> None:
        """As `preload`, for `size` alone, which otherwise fetches a committed file whole."""
        for repository, ids in self._unfetched(paths).items():
            self._sizes |= repository.sizes(ids)

    def _unfetched(self, paths: Iterable[str]) -> dict[Repository, list[str]]:
        wanted: dict[Repository, list[str]] = {}
        for entry in (self[path] for path in paths if path in self):
            if entry.repository and not entry.on_disk and entry.id not in self._contents:
                wanted.setdefault(entry.repository, []).append(entry.id)
        return wanted

    def read(self, path: str) -> bytes:
        """A file's content, or a link's target. A file that is not there reads as empty."""
        entry = self.get(path)
        if entry is None:
            return b""
        if entry.on_disk:
            file = Path(entry.on_disk)
            return os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()
        if entry.repository is None:
            return entry.content or b""
        self.preload([path])
        return self._contents[entry.id]

    def size(self, path: str) -> int:
        entry = self[path]
        return os.lstat(entry.on_disk).st_size if entry.on_disk else self._sizes.get(entry.id) or len(self.read(path))

    def is_blank(self, path: str) -> bool:
        return self[path].mode != SUBMODULE and self.size(path) < 16 and not self.read(path).strip()

    def text(self, path: str) -> str:
        """A file's text; empty if it is binary or not there."""
        return decode(self.read(path)) or ""


def committed_tree(repository: Repository, commit: str | None) -> Tree:
    """The files of a commit; none for None, the state before the first commit."""
    entries: dict[str, Entry] = {}
    for record in repository.paths("ls-tree", "-r", "-z", "--full-tree", commit) if commit else ():
        description, _, path = record.partition("\t")
        mode, _, id = description.split()
        if mode != SUBMODULE:
            entries[path] = Entry(mode, id, repository)
        elif (submodule := _nested(repository, path)) and submodule.lookup(id):
            entries |= _under(path, committed_tree(submodule, id))
        else:
            entries[path] = Entry(mode, id)
    return Tree(entries)


def working_tree(repository: Repository) -> Tree:
    """The files on disk: tracked ones, and untracked ones that are not ignored."""
    entries: dict[str, Entry] = {}
    suspects: set[str] = set()
    for record in repository.paths("ls-files", "-z", "--stage", "-v"):
        description, _, path = record.partition("\t")
        flag, mode, id, _ = description.split()
        on_disk = f"{repository.root}/{path}"
        if mode == SUBMODULE:
            submodule = _nested(repository, path)
            entries |= _under(path, working_tree(submodule)) if submodule else {path: Entry(mode, id)}
        elif flag in "Ss" and not os.path.lexists(on_disk):
            entries[path] = Entry(mode, id, repository)  # Outside a sparse checkout, not deleted.
        else:
            entries[path] = Entry(mode, id, repository, on_disk)
            if flag != "H":  # Unmerged, or git was told not to look at it.
                suspects.add(path)
    # The clean filter of Git LFS files away whatever it is shown.
    with tempfile.TemporaryDirectory(prefix="hmas-") as scratch:
        spare_lfs = ("-c", f"lfs.storage={scratch}")
        excluded = (f"--exclude={pattern}" for pattern in BY_PRODUCTS)
        suspects.update(repository.paths(*spare_lfs, "ls-files", "-z", "--modified"))
        suspects.update(repository.paths("ls-files", "-z", "--others", "--exclude-standard", *excluded))
        return Tree(entries).replacing(_as_on_disk(repository, suspects, entries, spare_lfs))


def _as_on_disk(
    repository: Repository, paths: set[str], indexed: Mapping[str, Entry], git_options: tuple[str, ...]
) -> dict[str, Entry | None]:
    found: dict[str, Entry | None] = {}
    regular: dict[str, str] = {}
    trusts_modes = functools.cache(lambda: repository.ask("config", "--type=bool", "core.fileMode") != "false")
    for path in paths:
        file = repository.root / path
        if file.is_symlink():
            found[path] = Entry.holding(os.fsencode(file.readlink()), mode=SYMLINK)
        elif file.is_file():
            mode = EXECUTABLE if file.stat().st_mode & stat.S_IXUSR else FILE
            former = indexed[path].mode if path in indexed else mode
            regular[path] = mode if mode == former or trusts_modes() else former
        elif path.endswith("/") and (nested := _nested(repository, path)):
            found |= _under(path.rstrip("/"), working_tree(nested))
        elif path in indexed and indexed[path].mode != SUBMODULE:
            found[path] = None
    if regular:
        quoted = ('"' + path.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n") + '"\n' for path in regular)
        ids = repository.git(*git_options, "hash-object", "--stdin-paths", stdin=os.fsencode("".join(quoted))).split()
        for (path, mode), id in zip(regular.items(), ids, strict=True):
            found[path] = Entry(mode, id.decode(), repository, f"{repository.root}/{path}")
    return found


def _nested(repository: Repository, path: str) -> Repository | None:
    folder = repository.root / path
    nested = Repository.find(folder) if (folder / ".git").exists() else None
    return nested if nested and nested.root != repository.root else None


def _under(folder: str, tree: Tree) -> dict[str, Entry]:
    return {f"{folder}/{path}": entry for path, entry in tree.items()}


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()
