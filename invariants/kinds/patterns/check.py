"""`--forbid` and `--require`."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from hmas.harness.git.tree import EXECUTABLE, FILE, Entry, Tree
from hmas.harness.globs import any_matches, check_globs, matching
from hmas.harness.text import listing, plural
from hmas.invariants.checks import Check, Comparison, Observation, Relation, option
from hmas.invariants.digests import fingerprint
from hmas.invariants.kinds.globs import compare_globs
from hmas.invariants.kinds.patterns import regexes
from hmas.invariants.kinds.patterns.scanner import Found, Search
from hmas.invariants.kinds.patterns.searching import SECONDS, search_tree
from hmas.invariants.results import Violation
from hmas.invariants.subject import Subject

_LONGEST_QUOTE = 200


def check_regex(pattern: str, *, key: str) -> None:
    """Raises ValueError, in the form that names an invariant's key."""
    if not pattern:
        raise ValueError(f"{key}: it is empty")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{key}: {pattern} is not a regular expression: {error}") from None


@dataclass(frozen=True, kw_only=True)
class _Pattern(Check):
    runs_code: ClassVar[bool] = False
    lists_violations: ClassVar[bool] = True

    pattern: str
    files: tuple[str, ...] = field(
        metadata=option("--in", "GLOB", "Files to search, as in .gitignore; ! leaves some out.", repeatable=True)
    )

    def __post_init__(self) -> None:
        check_regex(self.pattern, key="pattern")
        check_globs(self.files, key="files")

    def doubts(self, tree: Tree) -> Iterator[str]:
        return (f"{glob} matches no file." for glob in self.files if not any_matches(glob, tree))

    def batch(self, subject: Subject) -> str:
        return "patterns"

    def observe(self, subject: Subject) -> Observation:
        return self.observe_all([(self, subject)])[0]

    @classmethod
    def observe_all(cls, jobs: Sequence[tuple[Self, Subject]]) -> list[Observation]:
        tree = jobs[0][1].tree
        regular = [path for path, entry in tree.items() if entry.mode in {FILE, EXECUTABLE}]
        select = functools.cache(lambda globs: frozenset(matching(globs, regular)))
        searches = [check._search(select(check.files), subject.timeout) for check, subject in jobs]
        results = zip(jobs, searches, search_tree(searches, tree), strict=True)
        return [check._judge(search, found, subject) for (check, subject), search, found in results]

    def _search(self, paths: frozenset[str], timeout: float | None = None) -> Search:
        whole_files, needles = regexes.spans_lines(self.pattern), regexes.needles(self.pattern)
        return Search(self.pattern, whole_files, needles, isinstance(self, Require), timeout or SECONDS, paths)

    def _judge(self, search: Search, found: Found, subject: Subject) -> Observation:
        texts = search.paths.difference(found.binary) if found.binary else search.paths
        if found.problems:
            return Observation.undecided(found.problems[0])
        if idle := [glob for glob in self.files if glob[0] != "!" and not any_matches(glob, subject.tree)]:
            return Observation.undecided(f"{listing(idle)} matches no file")
        if not texts:
            return Observation.undecided(f"{listing(self.files)} matches no text file")
        violations = list(self._violations(texts, found, subject))
        return Observation.of(violations, otherwise=f"holds in {plural(len(texts), 'file')}")

    def _violations(self, searched: frozenset[str], found: Found, subject: Subject) -> Iterator[Violation]:
        raise NotImplementedError

    def _compare(self, old: Self, before: Tree, after: Tree, *, wide: Self, narrow: Self, verb: str) -> Comparison:
        """It is as tight if `wide` matches all that `narrow` does."""
        files = compare_globs(old.files, self.files, before, after)
        is_same_mode = regexes.spans_lines(wide.pattern) == regexes.spans_lines(narrow.pattern)
        if self.pattern == old.pattern or (is_same_mode and regexes.includes(wide.pattern, narrow.pattern)):
            return files
        texts = dict.fromkeys(regexes.samples(narrow.pattern))
        samples = Tree({text: Entry.holding(text.encode(errors="replace")) for text in texts})
        by_wide, by_narrow = search_tree([each._search(frozenset(samples)) for each in (wide, narrow)], samples)
        if not by_wide.problems and (apart := [text for text in by_narrow.lines if text not in by_wide.lines]):
            return Comparison(Relation.LOOSER, f"it {verb} {apart[0]!r}")
        return Comparison.worst(files, Comparison(Relation.CHANGED, f"its pattern was {old.pattern}"))


@dataclass(frozen=True, kw_only=True)
class Forbid(_Pattern):
    pattern: str = field(metadata=option("--forbid", "REGEX", "No line of the files may match this."))

    def _violations(self, searched: frozenset[str], found: Found, subject: Subject) -> Iterator[Violation]:
        for path, lines in found.lines.items():
            for number, line in lines:
                # Redacted before it is cut, since half a secret is not known for one.
                quote = subject.project.redactor.text(line.strip()[: 10 * _LONGEST_QUOTE])[:_LONGEST_QUOTE]
                yield Violation(quote or "(a blank line)", path, number, fingerprint=fingerprint(line))

    def compare(self, old: Self, before: Tree, after: Tree) -> Comparison:
        return self._compare(old, before, after, wide=self, narrow=old, verb="no longer forbids")


@dataclass(frozen=True, kw_only=True)
class Require(_Pattern):
    pattern: str = field(metadata=option("--require", "REGEX", "Each of the files must match this."))

    def _violations(self, searched: frozenset[str], found: Found, subject: Subject) -> Iterator[Violation]:
        for path in sorted(searched.difference(found.lines)):
            yield Violation(f"nothing matches {self.pattern}", path, fingerprint=fingerprint(""))

    def compare(self, old: Self, before: Tree, after: Tree) -> Comparison:
        return self._compare(old, before, after, wide=old, narrow=self, verb="is now content with")
