"""Invariants as a source of outcomes: a report that passed did not hold if an invariant fails on its work.

Results are known by the digest of the code that they ran on, and receipts by that of all the files; git joins the two.
"""

import functools
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hmas.harness.errors import GitError
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, committed_tree, working_tree
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.scoreboard.lineage import Lineage, digest_at
from hmas.harness.scoreboard.model import Outcome, receipt_subject
from hmas.invariants.findings.model import read_leniently
from hmas.invariants.layout import is_rule_file

SOURCE = "invariants"

_RECENT_COMMITS = 20
_PASSED = ("verified", "no-claim")

# A query fails with its data, whatever the code.
_VERSIONS_THAT_FAILED = (
    "SELECT DISTINCT version FROM invariant_results JOIN invariant_versions USING (version) "
    "WHERE invariant_results.invariant = ? AND invariant_results.worktree = ? AND status = 'fail' AND kind != 'sql'"
)
_RESULTS = (
    "SELECT DISTINCT tree, status FROM invariant_results "
    "WHERE invariant = ? AND worktree = ? AND status IN ('pass', 'fail') AND version = ?"
)


class _Version(NamedTuple):
    """One version of an invariant, and the code that it has passed and failed on in this worktree."""

    invariant: str
    passed: set[str]
    failed: set[str]

    def is_green_on(self, code: str) -> bool:
        return code in self.passed and code not in self.failed


def source(checkup: Checkup) -> Iterable[Outcome]:
    repository = checkup.repository
    if not (repository and repository.head and checkup.latest("verifications")):
        return []
    inquiry = _Inquiry(checkup, repository)
    outcomes = [outcome for version in _versions_that_failed(checkup) for outcome in inquiry.blame(version)]
    # The last word counts, and one sure failure is enough.
    return sorted(outcomes, key=lambda outcome: outcome.result == "failed")


def _versions_that_failed(checkup: Checkup) -> Iterator[_Version]:
    for id in checkup.distinct("invariant_results", "invariant"):
        for (version,) in checkup.rows(_VERSIONS_THAT_FAILED, [id, checkup.worktree]):
            trees = defaultdict(set)
            for tree, status in checkup.rows(_RESULTS, [id, checkup.worktree, version]):
                trees[status].add(tree)
            if trees["pass"]:
                yield _Version(id, trees["pass"], trees["fail"])


class _Inquiry:
    def __init__(self, checkup: Checkup, repository: Repository) -> None:
        self._checkup = checkup
        self._repository = repository
        self._lineage = Lineage(checkup, repository)

    def blame(self, version: _Version) -> Iterator[Outcome]:
        """Those who closed a finding answer for its return only if no report is known to have brought it back."""
        broken_by_a_report = set()
        for tree, code in self._recent_trees.items():
            for receipt in self._breakers(version, tree) if code in version.failed else ():
                broken_by_a_report.add(code)
                if receipt["verdict"] in _PASSED and not self._was_known(version, receipt):
                    yield _outcome(receipt, version, code, "fails on the change, and passed before it")
        if (first := self._first_red(version)) and (code := self._code_at(first)) not in broken_by_a_report:
            for finding, receipt in self._closers(version, first):
                yield _outcome(receipt, version, code, f"fails at {first[:12]}, so the finding {finding} is back")

    def _breakers(self, version: _Version, tree: str) -> Iterator[sqlite3.Row]:
        receipts = self._checkup.rows("SELECT * FROM verifications WHERE tree = ? AND base NOT NULL", [tree])
        return (receipt for receipt in receipts if version.is_green_on(self._code_at(receipt["base"])))

    def _first_red(self, version: _Version) -> str | None:
        """A commit, since red work that is not committed is the invariant doing its job. None if it began earlier."""
        red = [commit for commit in self._recent_commits if self._code_at(commit) in version.failed]
        return red[0] if red and red[0] != self._recent_commits[0] else None

    def _was_known(self, version: _Version, receipt: sqlite3.Row) -> bool:
        """A report may own up to a red invariant and pass. With its details pruned, nobody can tell."""
        document = self._checkup.document(receipt["payload"])
        if not document or re.search(rf"(?<![\w-]){re.escape(version.invariant)}(?![\w-])", document["report"]):
            return True
        return any(re.search(r"\d fail\b", gate["reason"]) for gate in document["gates"] if gate["name"] == SOURCE)

    def _closers(self, version: _Version, failing: str) -> Iterator[tuple[str, sqlite3.Row]]:
        """The reports that closed a finding with this invariant, as it is now, before that commit."""
        for finding in read_leniently(committed_tree(self._repository, failing))[0].values():
            if not (finding.closed and finding.closed.invariant == version.invariant):
                continue
            search = ("-1", "--format=%H", "--no-show-signature", r"-G^\[?closed", failing, "--", finding.file)
            closing = self._repository.ask("log", *search)
            if closing in self._lineage.commits and closing != failing and version.is_green_on(self._code_at(closing)):
                receipts = self._lineage.receipts_for(closing)
                yield from ((finding.id, receipt) for receipt in receipts if receipt["verdict"] in _PASSED)

    @functools.cached_property
    def _recent_commits(self) -> list[str]:
        """Oldest first."""
        options = ("--first-parent", "--reverse", f"-{_RECENT_COMMITS}")
        return self._repository.git("rev-list", *options, "HEAD", "--").decode().split()

    @functools.cached_property
    def _recent_trees(self) -> dict[str, str]:
        """The digest of the code, by that of the tree."""
        on_disk = working_tree(self._repository)
        code = Tree({path: entry for path, entry in on_disk.items() if not is_rule_file(path)})
        committed = {digest_at(self._repository, commit): self._code_at(commit) for commit in self._recent_commits}
        return committed | {on_disk.digest: code.digest}

    def _code_at(self, commit: str) -> str:
        """Empty for a commit that git has since thrown away."""
        try:
            return digest_at(self._repository, commit, without=is_rule_file)
        except GitError:
            return ""


def _outcome(receipt: sqlite3.Row, version: _Version, code: str, failure: str) -> Outcome:
    subject = receipt_subject(receipt["id"])
    if code in version.passed:
        return Outcome(subject, "withdrawn", SOURCE, f"{version.invariant} has both passed and failed on the same code")
    return Outcome(subject, "failed", SOURCE, f"{version.invariant} {failure}")
