"""A change seen as code: which definitions and tests it added, edited or removed."""

import difflib
import functools
import re
from collections import Counter
from dataclasses import dataclass

from hmas.harness.git.change import Change
from hmas.harness.git.tree import Tree
from hmas.harness.patterns import lazy
from hmas.harness.source import roles
from hmas.harness.source.outline import LARGEST_SOURCE, Definition, Outline, can_outline, outline

LARGEST_COMPARED = 32 * LARGEST_SOURCE

_COMMENT_LINE = lazy(r"\s*(#(?!include|define|if|else|endif|pragma|!)|//|/\*|\*|--\s|<!--|$)")


@dataclass(frozen=True)
class Revision:
    """One definition across the change. `before` is None if it is new, and `after` if it is gone."""

    path: str
    before: Definition | None
    after: Definition | None

    @property
    def latest(self) -> Definition:
        definition = self.after or self.before
        assert definition is not None
        return definition


class SourceDiff:
    def __init__(self, change: Change) -> None:
        self.change = change
        self._outline_before = functools.cache(functools.partial(_outline_in, change.before))
        self._outline_after = functools.cache(functools.partial(_outline_in, change.after))
        written = [path for path in change.files if roles.is_code(path) or roles.is_prose(path)]
        change.before.preload(written)
        change.after.preload(written)

    def before(self, path: str) -> Outline | None:
        return self._outline_before(path)

    def after(self, path: str) -> Outline | None:
        return self._outline_after(path)

    @functools.cached_property
    def readable(self) -> list[str]:
        """The changed files, but for those too large to have been written by hand."""
        change = self.change
        change.after.measure(change.files)
        return [path for path in change.files if path not in change.after or change.after.size(path) <= LARGEST_SOURCE]

    def changes_code(self, path: str, *, outside_tests: bool = False) -> bool:
        """False if only comments, docstrings or layout differ."""
        if path in self.change.after and self.change.after.size(path) > LARGEST_COMPARED:
            return True
        if self.change.before.read(path) == self.change.after.read(path):
            return True  # Then it is the mode that changed, or the file is empty.
        before, after = self.before(path), self.after(path)
        if before and after:
            return before.product_tokens != after.product_tokens if outside_tests else before.tokens != after.tokens
        lines = self.change.added_lines(path) + self.change.removed_lines(path)
        return not lines or not all(map(_COMMENT_LINE.match, lines))

    def uses(self, name: str) -> dict[str, tuple[int, int]]:
        """How often `name` stands in each changed file outside comments, before and after the change."""
        return {
            path: (_uses(self.change.before, name, path), _uses(self.change.after, name, path))
            for path in self.readable
        }

    def files_using(self, name: str) -> list[str]:
        """The code files that hold `name` outside comments after the change."""
        where = [self.change.commit] if self.change.commit else ["--untracked"]
        listed = self.change.repository.ask("grep", "-lzIwF", "-e", name, *where, "--") or ""
        paths = (path.removeprefix(f"{self.change.commit}:") for path in listed.split("\0"))
        return [path for path in paths if roles.is_code(path) and _uses(self.change.after, name, path)]

    @functools.cached_property
    def functions(self) -> list[Revision]:
        """The functions of product code that differ."""
        paths = filter(roles.is_product_code, self.change.files)
        return [revision for path in paths for revision in self._revisions(path, "function")]

    @functools.cached_property
    def variables(self) -> list[Revision]:
        """The constants and other top-level variables of product code that differ."""
        paths = filter(roles.is_product_code, self.change.files)
        return [revision for path in paths for revision in self._revisions(path, "variable")]

    @functools.cached_property
    def tests(self) -> list[Revision]:
        """The tests that differ. One that moved to another file or name is a single revision, or none if intact."""
        paths = (path for path in self.change.files if roles.belongs_to_tests(path) or path.endswith(".rs"))
        revisions = [revision for path in paths for revision in self._revisions(path, "test")]
        arrivals = [revision for revision in revisions if revision.before is None]
        paired = [revision for revision in revisions if revision.before and revision.after]
        departures = [revision for revision in revisions if revision.after is None]
        names, bodies = {new.latest.name for new in arrivals}, {new.latest.body for new in arrivals}
        for gone in sorted(
            departures, key=lambda gone: (gone.latest.name not in names, gone.latest.body not in bodies)
        ):
            heir = next((new for new in arrivals if new.latest.name == gone.latest.name), None)
            heir = heir or next((new for new in arrivals if new.latest.body == gone.latest.body), None)
            heir = heir or _most_alike(gone, arrivals, anywhere=gone.path not in self.change.after)
            if heir is None:
                paired.append(gone)
                continue
            arrivals.remove(heir)
            if heir.latest.tokens != gone.latest.tokens:
                paired.append(Revision(gone.path, gone.before, heir.after))
        return paired + arrivals

    @property
    def new_tests(self) -> list[Revision]:
        return [revision for revision in self.tests if revision.before is None]

    def _revisions(self, path: str, kind: str) -> list[Revision]:
        before, after = _by_identity(self.before(path), kind), _by_identity(self.after(path), kind)
        return [
            Revision(path, before.get(key), after.get(key))
            for key in before | after
            if key not in before or key not in after or before[key].tokens != after[key].tokens
        ]


def _most_alike(gone: Revision, arrivals: list[Revision], *, anywhere: bool) -> Revision | None:
    """The new test that is the old one, renamed and edited."""

    def likeness(new: Revision) -> float:
        return difflib.SequenceMatcher(None, gone.latest.body, new.latest.body).ratio()

    best = max((new for new in arrivals[:200] if anywhere or new.path == gone.path), key=likeness, default=None)
    return best if best and likeness(best) >= 0.7 else None


def _outline_in(tree: Tree, path: str) -> Outline | None:
    is_too_large = can_outline(path) and path in tree and tree.size(path) > LARGEST_SOURCE
    return outline(path, tree.read(path)) if can_outline(path) and not is_too_large else None


def _by_identity(file: Outline | None, kind: str) -> dict[tuple[str, str, int], Definition]:
    seen: Counter[tuple[str, str]] = Counter()
    found = {}
    for definition in file.definitions if file else ():
        if definition.kind == kind:
            seen[definition.parent, definition.name] += 1
            found[definition.parent, definition.name, seen[definition.parent, definition.name]] = definition
    return found


def _uses(tree: Tree, name: str, path: str) -> int:
    text = tree.text(path)
    if name not in text:
        return 0
    if name.isidentifier() and (file := _outline_in(tree, path)):
        return file.words[name]
    lines = [line for line in text.splitlines() if not (roles.is_code(path) and _COMMENT_LINE.match(line))]
    return len(re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", "\n".join(lines)))
