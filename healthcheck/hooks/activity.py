"""What the journals of a worktree show of one agent, up to its stop."""

import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hmas.harness.git.change import Change
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree
from hmas.harness.transcripts.invocations import invocations
from hmas.harness.transcripts.shell import LOOP
from hmas.healthcheck.hooks.backlog import Job
from hmas.healthcheck.hooks.events import Moment
from hmas.healthcheck.hooks.sessions import Session, Step, modified

_ONLY_LOOK = {
    LOOP,
    *"cat cd diff echo file find grep head less ls nl pwd rg sed sort stat tail tree true uniq wc which".split(),
    *(f"git {verb}" for verb in "blame diff grep log ls-files show status".split()),
}
_EDITORS = {"sed -i", "patch", "git apply"}
_EDIT_IN_BULK = {*_EDITORS, "perl", "python", "node"}
_UNDO = {f"git {verb}" for verb in ("checkout", "reset", "restore", "revert", "stash")}
# A file's time comes from a coarser clock.
_SLACK = 0.02
_A_SCRIPTS_RUN = 5
_DAY = 86400


class Activity:
    """Paths are from the repository's root. The main agent answers for its subagents too."""

    def __init__(self, repository: Repository, job: Job) -> None:
        self._root, self._agent = repository.root, job["agent"]
        self._session = Session.of(repository, job["session"])
        self.start: dict[str, Any] = self._session.read("start")
        self._began = float(self.start.get("at", 0))
        self._journal = [step for step in self._session.journal() if self._began <= step.at <= job["at"]]
        self._steps = [step for step in self._journal if self._agent in {None, step.agent}]
        self._stops = [step for step in self._steps if step.moment == Moment.STOP]
        self.turn_began = max((step.at for step in self._stops if step.agent == self._agent), default=0)
        """0 in its first turn."""
        self.calls = [step for step in self._steps if step.moment == Moment.TOOL]
        self.calls_of_the_turn = [step for step in self.calls if step.at > self.turn_began]
        self.is_watched = any(step.moment == Moment.TOOL for step in self._journal)
        """The pre-tool hook runs in this session, so a call that is not here was not made."""

    def wrote(self, paths: Iterable[str], *, this_turn: bool) -> set[str]:
        """Those of the paths that a call named, or that changed just as it ran a script."""
        calls = self.calls_of_the_turn if this_turn else self.calls
        named = {path for call in calls for path in call.writes}
        scripts = [(call.at, self._end_of_script(call)) for call in calls if _edits_in_bulk(call)]
        return {
            path
            for path in paths
            if is_under(path, named)
            or any(at <= (modified(self._root / path) or 0) + _SLACK <= end for at, end in scripts)
        }

    def has_no_other_hand(self, path: str) -> bool:
        """Whether each change of the file that was seen came after a call that wrote it, and within the same turn."""
        calls = [call for call in self.calls if path in call.writes]
        seen = filter(None, [*(call.writes[path] for call in calls), modified(self._root / path)])
        turns = [(call.at - _SLACK, self._end_of_turn(call)) for call in calls]
        return not calls or all(at <= self._began or any(since <= at <= end for since, end in turns) for at in seen)

    def scratch_files(self, change: Change) -> set[str]:
        """Those that it made and removed again: a later call found them there, and neither tree has them."""
        seen = {path for call in self.calls for path, at in call.writes.items() if at and at > self._began}
        return {path for path in seen if path not in change.before and path not in change.after}

    def has_tried_to_edit(self, tree: Tree) -> bool:
        """In this turn, and with no call that could have taken the edit back."""
        programs = {program for call in self.calls_of_the_turn for program in call.programs}
        written = [path for call in self.calls_of_the_turn for path in call.writes]
        is_undone = programs & _UNDO or len(written) > len(set(written)) or not all(path in tree for path in written)
        return bool(written or programs & _EDITORS) and not is_undone

    def acts_beyond(self, tree: Tree, *, this_turn: bool = False) -> bool:
        """Installing, deploying and editing a file in the home folder are work that leaves the tree as it was."""
        calls = self.calls_of_the_turn if this_turn else self.calls
        commands = (tuple(program.split()) for call in calls for program in call.programs)
        acts = (not ({*words[:1], " ".join(words)} & _ONLY_LOOK or invocations(words)) for words in commands)
        return any(acts) or any(path not in tree for call in calls for path in call.writes)

    @property
    def written_in_other_worktrees(self) -> set[str]:
        outside = {path for call in self.calls for path in call.writes if path.startswith("../")}
        files = {path: Path(os.path.normpath(self._root / path)) for path in outside}
        return {path for path, file in files.items() if any((folder / ".git").exists() for folder in file.parents)}

    @property
    def written_by_others(self) -> set[str]:
        of_siblings = [step for step in self._journal if self._agent not in {None, step.agent}]
        steps = (step for journal in (of_siblings, *self._other_journals) for step in journal)
        return {path for step in steps if step.at > self._began for path in step.writes}

    @property
    def works_alone(self) -> bool:
        lasts = (journal[-1] for journal in self._other_journals)
        is_crowded = any(last.at > self._began - (0 if last.moment == Moment.STOP else _DAY) for last in lasts)
        return bool(self.start.get("tree")) and self._agent is None and not is_crowded

    @functools.cached_property
    def _other_journals(self) -> list[list[Step]]:
        return [journal for other in self._session.others if (journal := other.journal())]

    def _end_of_turn(self, call: Step) -> float:
        return next((step.at for step in self._stops if step.agent == call.agent and step.at > call.at), float("inf"))

    def _end_of_script(self, call: Step) -> float:
        return min(call.at + _A_SCRIPTS_RUN, self._end_of_turn(call))


def _edits_in_bulk(call: Step) -> bool:
    return not call.writes and any({program, program.partition(" ")[0]} & _EDIT_IN_BULK for program in call.programs)


def is_under(path: str, written: set[str]) -> bool:
    """A call may name a folder."""
    return path in written or any(str(folder) in written for folder in Path(path).parents[:-1])
