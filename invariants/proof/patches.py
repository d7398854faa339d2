"""Make and apply patches to trees. git does the work, in a scratch folder that holds only the files concerned."""

import base64
import codecs
import contextlib
import os
import re
import string
import subprocess
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from hmas.harness.errors import InputError
from hmas.harness.git.change import differences
from hmas.harness.git.tree import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry, Tree
from hmas.harness.process import capture
from hmas.harness.quiet import without_warnings
from hmas.harness.source.roles import suffix
from hmas.harness.text import MEGABYTE

LARGEST_PATCH = 2 * MEGABYTE

_LARGEST_UNPACKED = 64 * MEGABYTE
_BINARY_HUNK = re.compile(r"(?m)^(literal|delta) [ \t+]*0*(\d{1,30}).*\n((?:[A-Za-z]\S+\r?\n)*)")
_HEADER = re.compile(r"(?m)^(?:diff --git|---|\+\+\+|rename from|copy from) (.*)")
_EXACTLY = (["-p1"], ["-p0"], ["--recount"], ["--ignore-whitespace"], ["-p0", "--ignore-whitespace"])
_LOOSELY = (["--ignore-whitespace", "-C1"], ["--ignore-whitespace", "--unidiff-zero", "-C0"])


class PatchError(InputError):
    """It is no patch, or it does not fit the tree."""


def patch_between(before: Tree, after: Tree) -> str:
    paths = list(differences(before, after))
    with _scratch() as folder:
        _write(before, paths, folder / "a")
        _write(after, paths, folder / "b")
        diff = ["-c", "diff.suppressBlankEmpty=true", "diff", "--no-index", "--no-prefix", "--no-renames", "--binary"]
        patch = _git([*diff, "a", "b"], folder).stdout
        try:
            text = patch.decode()
        except UnicodeDecodeError:
            (folder / "attributes").write_text("* -diff\n")
            return _git(["-c", f"core.attributesFile={folder / 'attributes'}", *diff, "a", "b"], folder).stdout.decode()
    # A new or deleted file is named from one side twice.
    text = re.sub(r'(?m)^diff --git ("?)[ab]/(.*) ("?)[ab]/\2$', r"diff --git \1a/\2 \3b/\2", text)
    return text if "GIT binary patch" in text else re.sub(r"(?m)^index \w+\.\.\w+.*\n", "", text)


def apply_patch(patch: str, tree: Tree, *, loosely: bool = False) -> Tree:
    """`loosely` finds the place by the changed lines alone, in a file of another name if need be."""
    patch = patch if patch.endswith("\n") else patch + "\n"
    headers = "\n".join(map(_unquoted, _HEADER.findall(patch)))
    if not headers:
        raise PatchError("it has no `---` and `+++` lines that name a file")
    if _unpacked_size(patch) > _LARGEST_UNPACKED:
        raise PatchError(f"its binary files unpack to over {_LARGEST_UNPACKED // MEGABYTE} MB")
    places = {path: path for path in tree if path in headers and tree[path].mode != SUBMODULE}
    places |= _renamed(patch, tree) if loosely else {}
    given = Tree({name: tree[path] for name, path in places.items()})
    spellings = dict.fromkeys((patch, patch.replace("\r\n", "\n")))
    complaints = []
    with _scratch() as folder:
        _write(given, given, folder)
        for options, spelling in ((each, text) for each in (*_EXACTLY, *_LOOSELY * loosely) for text in spellings):
            done = _git(["apply", "--whitespace=nowarn", *options], folder, spelling.encode())
            if done.returncode == 0:
                now = _read(folder)
                changed = {name: now.get(name) for name in {*given, *now} if not _is_same(given, now, name)}
                return tree.replacing({places.get(name, name): entry for name, entry in changed.items()})
            complaints.append(done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("error: "))
    raise PatchError(min(complaints, key=lambda complaint: "No such file" in complaint))


def _unpacked_size(patch: str) -> int:
    """What git would build. A hunk states its own size, and a delta begins with those of its source and its result."""
    total = 0
    for kind, size, lines in _BINARY_HUNK.findall(patch.partition("\nGIT binary patch")[2]):
        total += int(size)
        if kind == "delta":
            try:
                packed = b"".join(base64.b85decode(line[1:])[: _bytes_in(line)] for line in lines.split())
                _, result = re.findall(rb"[\x80-\xff]*[\0-\x7f]", zlib.decompressobj().decompress(packed, 20))[:2]
            except (ValueError, zlib.error):
                raise PatchError("a binary hunk is corrupt") from None
            total += sum((byte & 0x7F) << 7 * place for place, byte in enumerate(result))
    return total


def _bytes_in(line: str) -> int:
    return (string.ascii_uppercase + string.ascii_lowercase).index(line[0]) + 1


def _is_same(one: Tree, other: Tree, path: str) -> bool:
    return path in one and path in other and (one[path].mode, one.read(path)) == (other[path].mode, other.read(path))


def _renamed(patch: str, tree: Tree) -> dict[str, str]:
    """For each file that is gone, the only one that has the lines that the patch replaces."""
    found: dict[str, str] = {}
    for name, body in re.findall(r"(?ms)^--- a/([^\n\t]+)\t?\n\+\+\+ (.*?)(?=^diff --git|\Z)", patch):
        if name not in tree:
            lines = re.findall(r"(?m)^-\s*(\S.*?)\s*$", body) or re.findall(r"(?m)^ \s*(\S.*?)\s*$", body)
            alike = [path for path in tree if suffix(path) == suffix(name)]
            tree.preload(alike)
            heirs = [path for path in alike if all(line in tree.text(path) for line in lines)]
            found |= {name: heirs[0]} if len(heirs) == 1 else {}
    return found


def _unquoted(header: str) -> str:
    """A removed comment of SQL begins as a header does, and may hold any backslash."""
    with contextlib.suppress(UnicodeError), without_warnings():
        if '"' in header:
            return os.fsdecode(codecs.decode(header.encode(), "unicode_escape").encode("latin-1"))
    return header


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hmas-") as folder:
        yield Path(folder).resolve()


def _git(arguments: list[str], folder: Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    alone = {"GIT_CEILING_DIRECTORIES": str(folder.parent), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return capture(
        ["git", "-c", "core.quotePath=false", *arguments], cwd=folder, env=alone | {"LC_ALL": "C"}, stdin=stdin
    )


def _write(tree: Tree, paths: Iterable[str], folder: Path) -> None:
    present = [path for path in paths if path in tree and ".." not in path.split("/")]
    tree.preload(present)
    folder.mkdir(exist_ok=True)
    for path in sorted(present, key=lambda path: tree[path].mode == SYMLINK):
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if tree[path].mode == SYMLINK:
            file.symlink_to(os.fsdecode(tree.read(path)))
        elif tree[path].mode != SUBMODULE:
            file.write_bytes(tree.read(path))
            file.chmod(0o755 if tree[path].mode == EXECUTABLE else 0o644)


def _read(folder: Path) -> Tree:
    entries = {}
    for file in folder.rglob("*"):
        if file.is_symlink():
            entries[file] = Entry.holding(os.fsencode(file.readlink()), mode=SYMLINK)
        elif file.is_file():
            entries[file] = Entry.holding(file.read_bytes(), mode=EXECUTABLE if file.stat().st_mode & 0o100 else FILE)
    return Tree({file.relative_to(folder).as_posix(): entry for file, entry in entries.items()})
