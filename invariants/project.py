"""A repository as the invariants see it: its rules, its code, and the base that judges them."""

import dataclasses
import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hmas.harness.config import Config, load_config
from hmas.harness.documents import LARGEST_DOCUMENT
from hmas.harness.errors import InputError
from hmas.harness.git.base import merge_base
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Entry, Tree
from hmas.harness.redaction import Redactor
from hmas.harness.store.location import store_folder
from hmas.harness.suites.settings import Section
from hmas.harness.text import listing
from hmas.invariants.catalogue import read_invariants, read_leniently
from hmas.invariants.layout import HOME, is_rule_file
from hmas.invariants.model import Invariant

if TYPE_CHECKING:
    from hmas.harness.suites.environment.checkout import Checkout
    from hmas.harness.suites.model import Suite

# Our side, the common ancestor's if the style shows it, and theirs.
_CONFLICT = re.compile(rb"(?ms)^<{7} [^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n.*?^>{7} [^\n]*\n")


@dataclass(frozen=True, eq=False)
class Project:
    """Without a base, `change` starts at HEAD, and the rules on disk hold."""

    change: Change
    config: Config
    store: Path
    has_base: bool
    conflicted: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    sandboxed: bool = False
    without_models: bool = False
    """Any HMAS that a check starts refuses to call a model."""

    @classmethod
    def open(
        cls,
        folder: Path | None = None,
        *,
        base: str | None = None,
        config: Path | None = None,
        leaving_out: Iterable[Path] = (),
    ) -> Self:
        repository = Repository.require(folder or Path.cwd())
        start = Base(repository.head, "HEAD") if base is None else merge_base(repository, base)
        change = Change.since(repository, start, leaving_out=leaving_out)
        project = cls.of(change, Config(), has_base=base is not None)
        judged = project.change if project.has_base else dataclasses.replace(project.change, before=project.tree)
        return dataclasses.replace(project, config=load_config(judged, personal=config))

    @classmethod
    def of(cls, change: Change, config: Config, *, has_base: bool = True, store: Path | None = None) -> Self:
        repository, store = change.repository, store or store_folder(change.repository)
        if change.commit:
            return cls(change, config, store, has_base)
        unmerged = (record.partition("\t")[2] for record in repository.paths("ls-files", "-z", "--unmerged"))
        conflicted = frozenset(path for path in unmerged if path in change.after)
        ours = {path: _our_side(change.after, path) for path in conflicted}
        ignored = _ignored_rules(repository, change.after)
        notes = []
        if conflicted or repository.merging:
            unsettled = f" Conflicts in {listing(sorted(conflicted))} were read as your side." if conflicted else ""
            notes.append(f"A merge is in progress.{unsettled}")
        if ignored:
            notes.append(f"git ignores {listing(ignored)}, so CI will not have it. Take {HOME} out of .gitignore.")
        change = dataclasses.replace(change, after=change.after.replacing(ours | ignored))
        return cls(change, config, store, has_base, conflicted, tuple(notes))

    @property
    def repository(self) -> Repository:
        return self.change.repository

    @property
    def tree(self) -> Tree:
        return self.change.after

    @functools.cached_property
    def code(self) -> Tree:
        return self.code_in(self.tree)

    @functools.cached_property
    def earlier_code(self) -> Tree:
        return self.code_in(self.change.before)

    def code_in(self, tree: Tree) -> Tree:
        """Checks never see the rules, which quote the very patterns and faults that they look for."""
        return tree.replacing(dict.fromkeys(filter(is_rule_file, tree))).checked_out_as(self.tree)

    @functools.cached_property
    def invariants(self) -> dict[str, Invariant]:
        return read_invariants(self.tree)

    @functools.cached_property
    def earlier_invariants(self) -> dict[str, Invariant]:
        """Those in force at the base. One that is malformed there judges nothing, or no change could ever mend it."""
        invariants, _ = read_leniently(self.change.before.checked_out_as(self.tree))
        return {id: invariant for id, invariant in invariants.items() if not invariant.retired}

    def invariant(self, id: str) -> Invariant:
        if id not in self.invariants:
            known = f"Known: {listing(self.invariants, most=10)}." if self.invariants else "There are none yet."
            raise InputError(f"There is no invariant {id!r}. {known}")
        return self.invariants[id]

    @functools.cached_property
    def redactor(self) -> Redactor:
        return Redactor(self.repository.root)

    @functools.cached_property
    def checkout(self) -> "Checkout":
        from hmas.harness.suites.environment.checkout import Checkout

        return Checkout(self.repository, self.tree, sandboxed=self.sandboxed)

    @functools.cached_property
    def in_the_sandbox(self) -> Self:
        return self if self.sandboxed else dataclasses.replace(self, sandboxed=True)

    @property
    def suite_settings(self) -> Section:
        return self.config.section("suites", {})

    @functools.cached_property
    def suites(self) -> "list[Suite]":
        from hmas.harness.suites.discovery import find_suites

        return find_suites(self.tree, settings=self.suite_settings)


def _our_side(tree: Tree, path: str) -> Entry:
    """With both sides in it, a file would show each violation twice."""
    return Entry.holding(_CONFLICT.sub(rb"\1", tree.read(path)), mode=tree[path].mode)


def _ignored_rules(repository: Repository, tree: Tree) -> dict[str, Entry]:
    on_disk = {file.relative_to(repository.root).as_posix(): file for file in repository.root.glob(f"{HOME}/*/*.toml")}
    return {
        path: Entry.holding(_up_to_the_limit(file))
        for path, file in sorted(on_disk.items())
        if path not in tree and is_rule_file(path) and file.is_file()
    }


def _up_to_the_limit(file: Path) -> bytes:
    """One byte more, so that its reader refuses it."""
    with file.open("rb") as opened:
        return opened.read(LARGEST_DOCUMENT + 1)
