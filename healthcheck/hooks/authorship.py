"""Of all that has changed in a worktree, what one agent surely did, and what it may have done."""

import functools
import os
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hmas.harness.claims.model import Claim, files_said_to_change
from hmas.harness.claims.paths import matching
from hmas.harness.claims.success import declares_success, work_statements
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, committed_tree
from hmas.harness.ladder.extent import find_change
from hmas.harness.patterns import words
from hmas.harness.report.statements import Report
from hmas.harness.source import roles
from hmas.harness.transcripts.model import Transcript
from hmas.healthcheck.hooks.backlog import Job
from hmas.healthcheck.hooks.commits import movement
from hmas.healthcheck.hooks.events import Moment
from hmas.healthcheck.hooks.kept_trees import restore_tree
from hmas.healthcheck.hooks.sessions import Session, Step, modified

_TELLS_OF_OTHERS_WORK = words(r"pull\w*, merg\w+, rebas\w+, sync\w*, upstream, fetch\w*, latest, up to date")
# A file's time comes from a coarser clock.
_SLACK = 0.02
_DAY = 86400


@dataclass(frozen=True, eq=False)
class Authorship:
    """`after` is the tree as the agent left it."""

    repository: Repository
    job: Job
    after: Tree
    report: Report
    claims: Sequence[Claim]
    transcript: Transcript | None

    def readings(self) -> tuple[Change, Change]:
        """The narrow one takes every edit of doubtful origin for somebody else's; the wide one for the agent's."""
        wide, shared = self._since_the_start() or (self._since_a_guess(), set[str]())
        own = self._own(wide) - shared - self._written_by_others
        before = self.after.replacing({path: wide.before.get(path) for path in own})
        base = Base(wide.base.commit, "without this agent's own edits", guessed=True, is_whole=False)
        return Change(self.repository, base, before, self.after), wide

    @functools.cached_property
    def own_steps(self) -> list[Step]:
        """The main agent answers for its subagents too."""
        return [step for step in self._journal if self.job["agent"] in {None, step.agent}]

    @functools.cached_property
    def _session(self) -> Session:
        return Session.of(self.repository, self.job["session"])

    @functools.cached_property
    def _start(self) -> dict[str, Any]:
        return self._session.read("start")

    @functools.cached_property
    def _journal(self) -> list[Step]:
        return [step for step in self._session.journal() if self._started_at <= step.at <= self.job["at"]]

    @property
    def _started_at(self) -> float:
        return float(self._start.get("at", 0))

    def _since_the_start(self) -> tuple[Change, set[str]] | None:
        """With the paths in which somebody else's edit lies under or beside the agent's."""
        kept, head = self._start.get("tree"), self.job["tree"]["head"]
        if not kept or (kept["head"] and not self.repository.lookup(kept["head"])):
            return None
        before, lost = restore_tree(self.repository, kept, on_disk=self.after)
        git = movement(self.repository, kept["head"], head, reflog=self._start["reflog"])
        # To commit what was lying there is work too, and a report will describe it.
        adopted = git.committed & kept["files"].keys()
        pulled = git.pulled - kept["files"].keys() - {path for step in self.own_steps for path in step.writes}
        if adopted:
            then = committed_tree(self.repository, kept["head"])
            before = before.replacing({path: then.get(path) for path in adopted})
        if pulled and not self.report.says(_TELLS_OF_OTHERS_WORK):
            now = committed_tree(self.repository, head)
            before = before.replacing({path: now.get(path) for path in pulled})
        base = Base(kept["head"], "the tree when the session began", is_whole=False)
        return Change(self.repository, base, before.checked_out_as(self.after), self.after), {
            *lost,
            *adopted,
            *git.moved,
        }

    def _since_a_guess(self) -> Change:
        guess = find_change(
            self.repository, base=None, commit=None, inputs=(), transcript=self.transcript, claims=self.claims
        )
        return Change(self.repository, guess.base, guess.before, self.after)

    def _own(self, wide: Change) -> set[str]:
        """Its tool calls say what it wrote, and so does its report. An earlier turn's edits count if it claims work."""
        claims_work = bool(work_statements(self.report)) or any(map(declares_success, self.report.assertions))
        stops = [step.at for step in self.own_steps if (step.moment, step.agent) == (Moment.STOP, self.job["agent"])]
        since = 0 if claims_work else max(stops, default=0)
        named = {path for mention in files_said_to_change(self.claims) for path in self._named(mention, wide)}
        if calls := [step for step in self.own_steps if step.moment == Moment.TOOL]:
            written = {path for step in calls if step.at > since for path in step.writes}
            known = {path for path in wide.files if path in named or _is_under(path, written)}
            return {path for path in known if self._has_no_other_hand(path)}
        if self.transcript:
            return named | {path for path in wide.files if not since and _is_under(path, self._in_transcript)}
        if not (claims_work and self._works_alone):
            return named
        # Nothing is known of its tools. Its word is then all that there is, and unqualified it covers everything.
        vouches_for_tests = any(claim.kind == "tests_pass" for claim in self.claims)
        of_tests = (path for path in wide.files if roles.belongs_to_tests(path) or roles.configures_tests(path))
        return named.union(of_tests if vouches_for_tests else ()) if named else set(wide.files)

    def _named(self, mention: str, wide: Change) -> list[str]:
        return matching(mention.removeprefix(f"{self.repository.root}/"), wide.files)

    @functools.cached_property
    def _in_transcript(self) -> set[str]:
        edits = self.transcript.edits if self.transcript else ()
        files = (Path(self.job["folder"], edit.folder or "", edit.path) for edit in edits if edit.path)
        return {os.path.relpath(os.path.realpath(file), self.repository.root) for file in files}

    def _has_no_other_hand(self, path: str) -> bool:
        """Whether each change of the file that was seen came after a call that wrote it, and within the same turn."""
        calls = [step for step in self.own_steps if path in step.writes]
        seen = filter(None, [*(call.writes[path] for call in calls), modified(self.repository.root / path)])
        return not calls or all(
            at <= self._started_at or any(call.at - _SLACK <= at <= self._end_of_turn(call) for call in calls)
            for at in seen
        )

    def _end_of_turn(self, call: Step) -> float:
        stops = (step.at for step in self._stops if step.agent == call.agent and step.at > call.at)
        return next(stops, float("inf"))

    @functools.cached_property
    def _stops(self) -> list[Step]:
        return [step for step in self.own_steps if step.moment == Moment.STOP]

    @functools.cached_property
    def _other_journals(self) -> list[list[Step]]:
        return [journal for other in self._session.others if (journal := other.journal())]

    @property
    def _written_by_others(self) -> set[str]:
        of_siblings = [step for step in self._journal if self.job["agent"] not in {None, step.agent}]
        steps = (step for journal in (of_siblings, *self._other_journals) for step in journal)
        return {path for step in steps if step.at > self._started_at for path in step.writes}

    @property
    def _works_alone(self) -> bool:
        lasts = (journal[-1] for journal in self._other_journals)
        is_crowded = any(last.at > self._started_at - (0 if last.moment == Moment.STOP else _DAY) for last in lasts)
        return bool(self._start.get("tree")) and self.job["agent"] is None and not is_crowded


def _is_under(path: str, written: Container[str]) -> bool:
    """A call may name a folder."""
    return any(candidate in written for candidate in (path, *map(str, Path(path).parents[:-1])))
