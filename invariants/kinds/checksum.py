"""`--checksum`: files that must stay as they are."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from hmas.harness.errors import InputError
from hmas.harness.git.tree import Entry, Tree
from hmas.harness.globs import check_globs, matching
from hmas.harness.text import listing, plural
from hmas.invariants.checks import Check, Comparison, Observation, Relation, option
from hmas.invariants.results import Violation
from hmas.invariants.subject import Subject


@dataclass(frozen=True, kw_only=True)
class Checksum(Check):
    runs_code: ClassVar[bool] = False

    files: tuple[str, ...] = field(
        metadata=option("--checksum", "GLOB", "Freeze these files as they are now.", repeatable=True)
    )
    sha256: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_globs(self.files, key="files")
        if wrong := [path for path, sum in self.sha256.items() if not re.fullmatch("[0-9a-f]{64}", sum)]:
            raise ValueError(f"sha256.{wrong[0]}: give 64 hexadecimal digits in lower case")

    def observe(self, subject: Subject) -> Observation:
        tree = subject.tree
        if not self.sha256:
            return Observation.undecided("no file is frozen")
        tree.preload(list(self.sha256))
        violations = [
            Violation("it is frozen, and was changed" if path in tree else "it is frozen, and is gone", path)
            for path, expected in self.sha256.items()
            if path not in tree or _sum(tree, path) != expected
        ]
        loose = len(matching(self.files, tree) - self.sha256.keys())
        newer = f"; {loose} more can be frozen with `hmas invariant tighten`" if loose else ""
        return Observation.of(violations, otherwise=f"{plural(len(self.sha256), 'file')} unchanged{newer}")

    def completed(self, tree: Tree) -> Self:
        sums = {path: _sum(tree, path) for path in sorted(matching(self.files, tree))}
        if not sums and not self.sha256:
            raise InputError(f"{listing(self.files)} matches no file, so there is nothing to freeze.")
        return replace(self, sha256=sums | self.sha256)

    def tightened(self, observation: Observation, tree: Tree) -> Self:
        return self.completed(tree)

    def compare(self, old: Self, before: Tree, after: Tree) -> Comparison:
        if thawed := [path for path, sum in old.sha256.items() if self.sha256.get(path) != sum]:
            return Comparison(Relation.LOOSER, f"it no longer holds {listing(thawed, most=3)} to the same content")
        return Comparison(Relation.AS_TIGHT)


def _sum(tree: Tree, path: str) -> str:
    """Of the content that git stores, where it has only changed the line ends on checking out."""
    content = tree.read(path)
    if b"\r\n" in content and Entry.holding(stored := content.replace(b"\r\n", b"\n")).id == tree[path].id:
        content = stored
    return hashlib.sha256(content).hexdigest()
