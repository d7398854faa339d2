"""Red, then green: a check must fail where the fault is, for the fault's sake, and pass here."""

import contextlib
import dataclasses
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.errors import InputError
from hmas.harness.gates import GateResult, GateStatus
from hmas.harness.git.change import differences
from hmas.harness.git.tree import Tree, committed_tree
from hmas.harness.suites.causes import telling_line
from hmas.harness.text import listing, read_text
from hmas.harness.trust import is_tool_call, refuse_in_a_tool_call
from hmas.invariants.checks import Examples, Observation, merged
from hmas.invariants.editing import update
from hmas.invariants.history import Work
from hmas.invariants.model import Fault, Invariant, Proof, today
from hmas.invariants.proof.masking import without_secrets
from hmas.invariants.proof.patches import LARGEST_PATCH, PatchError, apply_patch, patch_between
from hmas.invariants.proof.replay import Outcome, replay
from hmas.invariants.proof.shrinking import fails_alike, shrink
from hmas.invariants.runner import Runner, with_check

_LOOKS_LIKE_SQL = re.compile(r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/)*+(?:insert|update|delete|replace|begin|with|create)\b")

_NO_CHECK_FOR_A_CRASH = (
    "Give a fault that the check does reach, with --bad or --bad-patch. Code that cannot be loaded fails any suite, "
    "and needs no invariant: then delete this one's file, and its finding's, from .hmas/."
)


Source = Path | str | Work
"""Of a fault that no commit has: a patch's file, a patch, or what a refuted report left."""


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """The fields are the keys of `hmas invariant prove --json`."""

    id: str
    status: GateStatus
    found: str
    with_fault: str | None = None
    """What the check said with the fault in place."""
    here: str | None = None
    evidence: tuple[str, ...] = ()
    patch: str | None = None
    notes: tuple[str, ...] = ()


class _NoProofError(Exception):
    def __init__(self, result: GateResult) -> None:
        self.result = result


def prove(
    runner: Runner, id: str, *, bad: str | None = None, bad_patch: Path | str | None = None, replace: bool = False
) -> Attempt:
    """Prove it against a new fault, if one is given, and against those recorded unless `replace` drops them.

    `bad_patch` is a file, or the patch itself. The first proof needs neither if its finding came from a report.
    """
    invariant = runner.project.invariant(id)
    if bad is not None and bad_patch is not None:
        raise InputError("Give either --bad or --bad-patch, not both.")
    source: Source | None = bad_patch
    work = None if invariant.faults else runner.history.work_behind(invariant)
    if bad is None and bad_patch is None and (replace or not invariant.faults) and not (source := work):
        raise InputError(f"Say where the fault of {id} is, with --bad REV or --bad-patch FILE.")
    if replace:
        refuse_in_a_tool_call("Forgetting a recorded fault")
    # Both sides in the sandbox, or the sandbox itself could be what the check notices.
    prover = _Prover(runner.distrusting() if is_tool_call() and (bad or source) else runner, invariant)
    try:
        attempt = prover.prove(bad, source, () if replace else invariant.faults)
    except _NoProofError as failure:
        result = failure.result
        attempt = prover.attempt(result.status, result.reason, evidence=result.evidence)
        if work and source is not work:
            hint = f"With neither --bad nor --bad-patch, the code kept from report {work.verification} is tried."
            attempt = dataclasses.replace(attempt, notes=(*attempt.notes, hint))
    details = runner.project.redactor.document(dataclasses.asdict(attempt))
    runner.history.record_proof(invariant, attempt.status, details)
    return Attempt(**details | {"status": attempt.status})


class _Prover:
    def __init__(self, runner: Runner, invariant: Invariant) -> None:
        self._runner, self._project, self._invariant = runner, runner.project, invariant
        self._red: Observation | None = None
        self._green: Observation | None = None
        self._examples: Examples = invariant.proof.examples if invariant.proof else {}
        self._notes: list[str] = []

    def prove(self, bad: str | None, source: Source | None, recorded: tuple[Fault, ...]) -> Attempt:
        revision = None if bad is None else self._project.repository.resolve(bad)
        fault = None
        if revision:
            fault = self._found_at(revision, f"at {bad}")
        elif isinstance(source, Work):
            fault = self._left_by(source)
        elif source:
            fault = self._planted(source)
        fault = fault and dataclasses.replace(fault, from_agent=is_tool_call())
        self._must_pass()
        caught = [each for each in recorded if self._still_catches(each)]
        if fault is None and not caught:
            lost = "none of its recorded faults can be planted any more; give one with --bad or --bad-patch"
            raise _NoProofError(GateResult.undecided(lost))
        faults = (*recorded, fault) if fault and fault.digest not in {each.digest for each in recorded} else recorded
        digest = self._invariant.check_digest(self._project.tree)
        proof = Proof(check=digest, on=today(), examples=dict(self._examples), faults=faults)
        update(self._project, self._invariant, {"proof": proof.keys()})
        found = "it fails with the fault, and passes here"
        return self.attempt(GateStatus.PASS, found, patch=(fault.patch or fault.sql) if fault else None)

    def attempt(
        self, status: GateStatus, found: str, *, evidence: tuple[str, ...] = (), patch: str | None = None
    ) -> Attempt:
        return Attempt(
            id=self._invariant.id,
            status=status,
            found=found,
            with_fault=_summary(self._red) if self._red else None,
            here=_summary(self._green) if self._green else None,
            evidence=evidence,
            patch=patch,
            notes=tuple(self._notes),
        )

    def _with_check(self, code: Tree) -> Tree:
        return with_check(code, self._invariant.check, of=self._project.code)

    def _must_fail(self, code: Tree, sql: str | None, where: str, *, hints: Sequence[str] = ()) -> Observation:
        self._red = red = self._runner.judge_one(self._invariant, code, sql)
        self._must_pass()
        if red.status is GateStatus.PASS:
            raise _NoProofError(
                GateResult.failed(
                    f"it passes {where} too, so it misses the fault, or the fault is not there", evidence=hints
                )
            )
        if not red.shows_a_fault:
            why = "it breaks before it reaches the fault" if red.incidental else "it is undecided"
            found = f"{where} {why}, which proves nothing"
            advice = [_NO_CHECK_FOR_A_CRASH] * red.incidental
            raise _NoProofError(GateResult.undecided(found, evidence=(*red.evidence, *advice)))
        self._examples = merged(self._examples, red.examples)
        return red

    def _must_pass(self) -> None:
        self._green = green = self._green or self._runner.judge_one(self._invariant, self._project.code)
        if green.status is not GateStatus.PASS:
            found = f"it {'fails' if green.status is GateStatus.FAIL else 'is undecided'} in the working tree"
            advice = ["Mend the fault first, then prove it again."] * (green.status is GateStatus.FAIL)
            raise _NoProofError(GateResult(green.status, found, (*green.evidence, *advice)))

    def _still_catches(self, fault: Fault) -> bool:
        played = replay(self._runner, self._invariant, fault)
        name = fault.found or fault.revision or "unnamed"
        if played.outcome is Outcome.MISSED:
            found = f"it no longer catches a recorded fault ({name}); --replace forgets that, which loosens it"
            raise _NoProofError(GateResult.failed(found))
        if played.outcome is not Outcome.CAUGHT:
            self._notes.append(f"A recorded fault can no longer be planted ({name}).")
        self._red = self._red or played.seen
        return played.outcome is Outcome.CAUGHT

    def _planted(self, patch: Path | str) -> Fault:
        file, code = patch if isinstance(patch, Path) else "The patch", self._project.code
        text = read_text(patch, what="patch", limit=LARGEST_PATCH) if isinstance(patch, Path) else patch
        if self._invariant.check.takes_sql_faults and _LOOKS_LIKE_SQL.match(text):
            return Fault(found=self._found(self._must_fail(code, text, "with those rows")), sql=text)
        try:
            planted = self._with_check(apply_patch(text, code))
        except PatchError as error:
            raise InputError(
                f"{file}: {error}. It must be a unified diff that puts the fault into the working tree, with paths "
                "from the root. If it is the fix, turn it round: `git diff FIXED BROKEN`."
            ) from None
        if not differences(code, planted):
            raise _NoProofError(GateResult.failed(f"{file} changes only the check itself, which proves nothing"))
        return Fault(
            found=self._found(self._must_fail(planted, None, "with the patch")), patch=patch_between(code, planted)
        )

    def _left_by(self, work: Work) -> Fault:
        where, other_ways = f"in the code kept from report {work.verification}", "Give --bad REV or --bad-patch FILE."
        if work.commit and not self._project.repository.lookup(work.commit):
            raise InputError(f"Report {work.verification} was made on {work.commit[:7]}, which is gone. {other_ways}")
        if work.commit and not work.patch:
            return self._found_at(work.commit, where)
        then = self._code_at(work.commit)
        try:
            left = apply_patch(work.patch, then, loosely=True)
        except PatchError as error:
            raise InputError(
                f"The code of report {work.verification} cannot be put back: {error}. {other_ways}"
            ) from None
        bad = self._with_check(left)
        return self._shrunk(bad, self._must_fail(bad, None, where, hints=[other_ways]), None, differences(then, left))

    def _found_at(self, revision: str, where: str) -> Fault:
        repository, then = self._project.repository, self._code_at(revision)
        later = (repository.ask("rev-list", "--reverse", "--ancestry-path", f"{revision}..HEAD") or "").split()
        mended = self._code_at(later[0]) if later else then
        bad = self._with_check(then)
        if not self._runner.judge_one(self._invariant, bad).shows_a_fault and (undone := self._undoing(mended, then)):
            self._notes.append(f"The check cannot run {where}, so {later[0][:7]} was undone in today's code instead.")
            return self._shrunk(undone, self._must_fail(undone, None, where), None, ())
        if self._runner.judge_one(self._invariant, bad).incidental:
            self._notes.append("--bad-patch can plant the fault in today's code instead.")
        taken = sorted(self._invariant.check.supporting_files(bad) & differences(then, bad).keys() & then.keys())
        hints = [f"Taken from today, as parts of the check: {listing(taken)}"] * bool(taken)
        return self._shrunk(bad, self._must_fail(bad, None, where, hints=hints), revision, differences(then, mended))

    def _undoing(self, mended: Tree, then: Tree) -> Tree | None:
        """Today's code without a revision's next commit, if that brings back a fault that the revision could not show.

        Today's tests often import something that is newer than the fault, and has nothing to do with it.
        """
        old, new = self._with_check(then), self._with_check(mended)
        if self._runner.judge_one(self._invariant, old).status is GateStatus.PASS:
            return None
        undone = self._project.code
        for path in differences(new, old):
            with contextlib.suppress(PatchError):
                undone = apply_patch(patch_between(new, new.replacing({path: old.get(path)})), undone, loosely=True)
        return undone if self._runner.judge_one(self._invariant, undone).shows_a_fault else None

    def _code_at(self, revision: str | None) -> Tree:
        return self._project.code_in(committed_tree(self._project.repository, revision))

    def _shrunk(self, bad: Tree, red: Observation, revision: str | None, suspects: Collection[str]) -> Fault:
        good = self._project.code
        if not differences(good, bad):
            raise _NoProofError(GateResult.undecided("the same code both failed and passed, so the check is flaky"))

        def has_fault(code: Tree) -> bool:
            return fails_alike(self._runner.judge_one(self._invariant, code), red)

        small = shrink(good, bad, has_fault, suspects=[suspects, {each.path or "" for each in red.violations}])
        patch = patch_between(good, small)
        if self._project.redactor.text(patch) != patch:
            masked = without_secrets(small, good, self._project.redactor)
            if has_fault(masked):
                patch = patch_between(good, small := masked)
            else:
                self._notes.append("The patch seems to hold a secret, without which the check passes. Read it first.")
        if len(patch) > LARGEST_PATCH:
            raise _NoProofError(GateResult.undecided("the fault is over 2 MB as a patch; plant it with --bad-patch"))
        self._red = self._runner.judge_one(self._invariant, small)
        return Fault(revision=revision, found=self._found(self._red), patch=patch)

    def _found(self, red: Observation) -> str:
        return self._project.redactor.text(_summary(red))[:200]


def _summary(seen: Observation) -> str:
    if seen.violations:
        return str(seen.violations[0])
    output = "\n".join(seen.evidence)
    return f"{seen.reason}: {telling_line(output)}" if output else seen.reason
