"""Run checks: in parallel, together where their kind can, and not at all where the answer is known."""

import copy
import functools
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Self

from hmas.harness.gates import GateStatus
from hmas.harness.git.tree import Tree
from hmas.harness.parallel import in_parallel
from hmas.harness.text import listing
from hmas.invariants.baseline import Mark, entries
from hmas.invariants.checks import Check, Observation, merged
from hmas.invariants.digests import digest
from hmas.invariants.history import History
from hmas.invariants.model import Invariant
from hmas.invariants.project import Project
from hmas.invariants.provenance import Provenance, why_no_sandbox
from hmas.invariants.subject import Subject
from hmas.invariants.tolerance import Reckoning, Sighting, excuse, reckon

Job = tuple[Check, Subject]


@dataclass(frozen=True)
class Trial:
    invariant: Invariant
    code: Tree
    planted_sql: str | None = None
    inherited: Mapping[str, Mark] = field(default_factory=dict)
    """The baseline's entries from before the change."""


class Runner:
    """With `fresh`, nothing is taken from earlier runs of HMAS but counter-examples."""

    def __init__(
        self,
        project: Project,
        *,
        fresh: bool = False,
        workers: int | None = None,
        run_code: bool = True,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        self.project = project
        self.history = History(project)
        self.provenance = Provenance(project)
        self.workers = workers
        self.progress = progress or (lambda _: None)
        self._fresh = fresh
        self._run_code = run_code
        self._trusts_nothing = False
        self._seen: dict[str, Observation] = {}
        self._tools = functools.cache(_fingerprint_tools)

    def distrusting(self) -> Self:
        """This runner, for a fault or a command from an agent: it runs every check as it would an agent's."""
        other = copy.copy(self)
        other._trusts_nothing = True
        return other

    def trusts(self, invariant: Invariant, code: Tree) -> bool:
        return not self._trusts_nothing and self.provenance.trusts(invariant, code)

    def may_run(self, invariant: Invariant) -> bool:
        return self._run_code or not invariant.check.runs_code

    def judge_one(self, invariant: Invariant, code: Tree, planted_sql: str | None = None) -> Observation:
        return self.judge([Trial(invariant, code, planted_sql)])[0]

    def judge(self, trials: Sequence[Trial]) -> list[Observation]:
        """What each check sees, less what its baseline tolerates."""
        base = f" --base {commit[:12]}" if self.project.has_base and (commit := self.project.change.base.commit) else ""
        return [
            excuse(seen, reckoning, tighten=f"hmas invariant tighten {trial.invariant.id}{base}") if reckoning else seen
            for trial, (seen, reckoning) in zip(trials, self.reckon(trials), strict=True)
        ]

    def reckon(self, trials: Sequence[Trial]) -> list[tuple[Observation, Reckoning | None]]:
        """What each check sees and, if it has a baseline and lists its violations, how they stand to that."""
        earlier = {index: self._earlier(trial) for index, trial in enumerate(trials) if trial.inherited}
        seen = self.observe([*trials, *earlier.values()])
        before = {
            index: Sighting(each.violations, earlier[index].code)
            for index, each in zip(earlier, seen[len(trials) :], strict=True)
            if each.lists_all
        }
        reckonings = (
            reckon(baseline, Sighting(seen[index].violations, trial.code), trial.inherited, before.get(index))
            if (baseline := trial.invariant.baseline) is not None and seen[index].lists_all
            else None
            for index, trial in enumerate(trials)
        )
        return list(zip(seen, reckonings, strict=False))

    def as_it_is(self, invariant: Invariant) -> Trial:
        """On today's code, with what the base knew of its violations."""
        earlier = self.project.earlier_invariants.get(invariant.id) if invariant.baseline else None
        return Trial(invariant, self.project.code, inherited=entries(earlier.baseline if earlier else None))

    def as_it_was(self, old: Invariant) -> Trial:
        """The base's check, with the base's own files, on today's code."""
        code = with_check(self.project.code, old.check, of=self.project.earlier_code)
        return Trial(old, code, inherited=entries(old.baseline))

    def observe(self, trials: Sequence[Trial]) -> list[Observation]:
        """What each check sees."""
        jobs = [(trial.invariant.check, self._subject(trial)) for trial in trials]
        keys = [self._key(trial.invariant, subject) for trial, (_, subject) in zip(trials, jobs, strict=True)]
        wanted = {key: index for index, key in enumerate(keys) if key not in self._seen}
        cacheable = [key for key, index in wanted.items() if trials[index].invariant.is_cacheable]
        if cacheable and not self._fresh:
            self._seen |= self.history.recall(cacheable)
        if missing := {key: index for key, index in wanted.items() if key not in self._seen}:
            self.progress(f"Running {listing(dict.fromkeys(trials[index].invariant.id for index in missing.values()))}")
            self._seen |= self._run({key: jobs[index] for key, index in missing.items()})
            self._keep({key: (trials[index].invariant, jobs[index][1]) for key, index in missing.items()})
        return [self._seen[key] for key in keys]

    def _earlier(self, trial: Trial) -> Trial:
        return Trial(trial.invariant, with_check(self.project.earlier_code, trial.invariant.check, of=trial.code))

    def _subject(self, trial: Trial) -> Subject:
        invariant, check = trial.invariant, trial.invariant.check
        kept = self.history.examples(invariant.id) if check.keeps_examples else {}
        examples = merged(kept, invariant.proof.examples if invariant.proof else {})
        copied, is_trusted = check.copied_files(self.project.tree), self.trusts(invariant, trial.code)
        project = self.project if is_trusted else self.project.in_the_sandbox
        return Subject(
            project,
            trial.code,
            timeout=invariant.timeout,
            copy=copied,
            examples=examples,
            planted_sql=trial.planted_sql,
            is_trusted=is_trusted,
        )

    def _key(self, invariant: Invariant, subject: Subject) -> str:
        tools = self._tools(subject.project, subject.copy if invariant.check.runs_code else None)
        inputs = subject.tree.digest, subject.timeout, subject.examples, subject.planted_sql, subject.is_trusted
        return digest(invariant.kind, invariant.check.keys(), inputs, tools)

    def _run(self, jobs: Mapping[str, Job]) -> dict[str, Observation]:
        batches: defaultdict[Hashable, list[str]] = defaultdict(list)
        for key, (check, subject) in jobs.items():
            batch = check.batch(subject)
            batches[key if batch is None else (batch, subject.tree.digest, subject.is_trusted)].append(key)
        groups = list(batches.values())
        done = in_parallel(_observe, [[jobs[key] for key in keys] for keys in groups], workers=self.workers)
        return {
            key: seen for keys, each in zip(groups, done, strict=True) for key, seen in zip(keys, each, strict=True)
        }

    def _keep(self, ran: Mapping[str, tuple[Invariant, Subject]]) -> None:
        """A failure is seen afresh each time, but for the list that a baseline is held against."""
        lasting = {}
        for key, (invariant, subject) in ran.items():
            seen = self._seen[key]
            is_list = invariant.baseline is not None and seen.lists_all
            if invariant.is_cacheable and (seen.status is GateStatus.PASS or is_list):
                lasting[key] = seen
            new = {test: tuple(set(each) - set(subject.examples.get(test, ()))) for test, each in seen.examples.items()}
            self.history.keep_examples(invariant.id, new)
        self.history.remember(lasting)


def with_check(code: Tree, check: Check, *, of: Tree) -> Tree:
    """`code`, with the check's own files as they are in the tree `of`."""
    own = dict.fromkeys(check.own_files(code)) | {path: of[path] for path in check.own_files(of)}
    return code.replacing(own) if own else code


def _fingerprint_tools(project: Project, copied: tuple[str, ...] | None) -> str:
    """For a check that runs no code, `copied` is None, and only HMAS itself counts."""
    if copied is None:
        return version("hmas")
    settings = project.suite_settings
    copied += tuple(pattern for suite in settings.values() for pattern in suite.copy)
    folders = sorted({"", *(suite.folder for suite in project.suites)})
    machine = [project.checkout.fingerprint(folder, copied) for folder in folders]
    return digest(version("hmas"), settings, machine, project.without_models)


def _observe(jobs: Sequence[Job]) -> list[Observation]:
    check, subject = jobs[0]
    if check.runs_code and not subject.is_trusted and (problem := why_no_sandbox()):
        return [Observation.undecided(problem)] * len(jobs)
    started = time.monotonic()
    try:
        seen = type(check).observe_all(jobs)
        if len(seen) != len(jobs) or not all(isinstance(each, Observation) for each in seen):
            raise TypeError("its kind did not return an Observation")
    except Exception as error:  # A kind may be anyone's plugin, and its crash is not the project's fault.
        seen = [Observation.undecided(f"it could not be run: {type(error).__name__}: {error}")] * len(jobs)
    share = (time.monotonic() - started) / len(jobs)
    return [replace(each, seconds=round(each.seconds or share, 3)) for each in seen]
