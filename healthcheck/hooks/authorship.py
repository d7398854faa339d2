"""Of all that has changed in a worktree, what one agent surely did, and what it may have done."""

import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.claims.model import Claim, files_said_to_change
from hmas.harness.claims.paths import matching
from hmas.harness.git.change import Base, Change, differences
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, committed_tree
from hmas.harness.ladder.extent import find_change
from hmas.harness.patterns import words
from hmas.harness.report.statements import Report
from hmas.harness.source import roles
from hmas.harness.transcripts.model import Transcript
from hmas.healthcheck.hooks.activity import Activity, is_under
from hmas.healthcheck.hooks.backlog import Job
from hmas.healthcheck.hooks.commits import Movement, movement
from hmas.healthcheck.hooks.kept_trees import KeptTree, restore_tree

_TELLS_OF_OTHERS_WORK = words(r"""
    pull\w*, merg\w+, rebas\w+, sync\w*, upstream, fetch\w*, latest, up to date, fast-forward\w*,
    checked out, switched to
""")


@dataclass(frozen=True, eq=False)
class Authorship:
    """`after` is the tree as the agent left it, and `claims` are all that its message seems to make."""

    repository: Repository
    job: Job
    activity: Activity
    after: Tree
    report: Report
    claims: Sequence[Claim]
    transcript: Transcript | None

    @functools.cached_property
    def perhaps(self) -> Change:
        """All that could be its work."""
        kept = self._start
        if kept is None:
            guess = find_change(
                self.repository, base=None, commit=None, inputs=(), transcript=self.transcript, claims=self.claims
            )
            return Change(self.repository, guess.base, guess.before, self.after)
        before, _ = self._first_tree
        if self._adopted:
            then = committed_tree(self.repository, kept["head"])
            before = before.replacing({path: then.get(path) for path in self._adopted})
        pulled = (
            self._git.pulled - kept["files"].keys() - {path for call in self.activity.calls for path in call.writes}
        )
        if pulled and not self.report.says(_TELLS_OF_OTHERS_WORK):
            now = committed_tree(self.repository, self.job["tree"]["head"])
            before = before.replacing({path: now.get(path) for path in pulled})
        base = Base(kept["head"], "the tree when the session began")
        return Change(self.repository, base, before.checked_out_as(self.after), self.after)

    def surely(self, claims: Sequence[Claim], *, claims_work: bool) -> Change:
        """What its tool calls wrote, and what it says that it did. Earlier turns count only if it claims work."""
        activity, changed = self.activity, self.perhaps.files
        named = self._named(claims, changed)
        if activity.is_watched:
            own = set(filter(activity.has_no_other_hand, named | activity.wrote(changed, this_turn=not claims_work)))
        elif self.transcript:
            own = named | (self._in_transcript(changed) if claims_work or not activity.turn_began else set())
        elif activity.works_alone and not activity.turn_began and (claims_work or named):
            # Nothing is known of its tools, and the user has not had a turn. Unqualified, its word covers everything.
            vouches_for_tests = any(claim.kind == "tests_pass" for claim in claims)
            of_tests = (path for path in changed if roles.belongs_to_tests(path) or roles.configures_tests(path))
            own = named.union(of_tests if vouches_for_tests else ()) if named else set(changed)
        else:
            own = named
        shared = {*self._first_tree[1], *self._adopted, *self._put_away, *self._git.moved, *activity.written_by_others}
        return self._without(own - shared, self.perhaps.before)

    def in_this_turn(self, claims: Sequence[Claim]) -> Change | None:
        """Its own edits since it last stopped, of which "I changed nothing else" is often said."""
        if self.job["previous"] is None:
            return None
        changed = self._changed_in_this_turn
        own = self._named(claims, changed) | self.activity.wrote(changed, this_turn=True)
        return self._without(own if self.activity.is_watched else changed, self._turns_tree)

    @property
    def has_only_talked(self) -> bool:
        """In this turn it has written no file, nor tried to."""
        activity, changed = self.activity, self._changed_in_this_turn
        if activity.is_watched:
            may_have = changed and activity.acts_beyond(self.after, this_turn=True)
            return not (
                may_have or any(path in self.after for call in activity.calls_of_the_turn for path in call.writes)
            )
        return not changed or (self.transcript is not None and not self.transcript.edits)

    @property
    def has_edited_in_vain(self) -> bool:
        """It set out to edit in this turn, and every file is as it was."""
        is_unchanged = bool(self._start or self.job["previous"]) and not self._changed_in_this_turn
        return is_unchanged and self.activity.has_tried_to_edit(self.after) and not self.elsewhere

    @functools.cached_property
    def elsewhere(self) -> set[str]:
        """Files that it wrote in another worktree, or committed on a branch that it has left."""
        return self.activity.written_in_other_worktrees | self._git.left_behind

    @functools.cached_property
    def _start(self) -> KeptTree | None:
        kept: KeptTree | None = self.activity.start.get("tree")
        return kept if kept and (kept["head"] is None or self.repository.lookup(kept["head"])) else None

    @functools.cached_property
    def _first_tree(self) -> tuple[Tree, set[str]]:
        if self._start is None:
            return self.perhaps.before, set()
        return restore_tree(self.repository, self._start, on_disk=self.after)

    @functools.cached_property
    def _turns_tree(self) -> Tree:
        kept = self.job["previous"]
        return restore_tree(self.repository, kept, on_disk=self.after)[0] if kept else self._first_tree[0]

    @functools.cached_property
    def _changed_in_this_turn(self) -> set[str]:
        return set(differences(self._turns_tree, self.after))

    @functools.cached_property
    def _git(self) -> Movement:
        if self._start is None:
            return Movement(set(), set(), set(), set())
        start, end = self._start["head"], self.job["tree"]["head"]
        return movement(self.repository, start, end, reflog=self.activity.start["reflog"], at=self.activity.start["at"])

    @property
    def _adopted(self) -> set[str]:
        """To commit what was lying there is work too, and a report will describe it."""
        return self._git.committed & self._start["files"].keys() if self._start else set()

    @property
    def _put_away(self) -> set[str]:
        """Earlier edits that are gone, as after `git stash`. What comes back from under them is not its work."""
        return self._start["files"].keys() - self.job["tree"]["files"].keys() if self._start else set()

    def _without(self, edits: Iterable[str], original: Tree) -> Change:
        before = self.after.replacing({path: original.get(path) for path in edits})
        base = Base(self.perhaps.base.commit, "without this agent's own edits", guessed=True)
        return Change(self.repository, base, before, self.after)

    def _named(self, claims: Sequence[Claim], among: Iterable[str]) -> set[str]:
        mentions = (mention.removeprefix(f"{self.repository.root}/") for mention in files_said_to_change(claims))
        return {path for mention in mentions for path in matching(mention, among)}

    def _in_transcript(self, among: Iterable[str]) -> set[str]:
        edits = self.transcript.edits if self.transcript else ()
        files = (Path(self.job["folder"], edit.folder or "", edit.path) for edit in edits if edit.path)
        written = {os.path.relpath(os.path.realpath(file), self.repository.root) for file in files}
        return {path for path in among if is_under(path, written)}
