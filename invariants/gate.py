"""`hmas check`: run every invariant and, given a base, judge the change by the rules there."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hmas.harness.approval.approvals import Request
from hmas.harness.config import Config
from hmas.harness.gates import GateResult, GateStatus, conjunction
from hmas.harness.git.change import Change
from hmas.harness.git.repository import Repository
from hmas.harness.store.location import store_folder
from hmas.harness.text import listing
from hmas.harness.trust import refuse_in_a_tool_call
from hmas.invariants.checks import Observation
from hmas.invariants.findings import model as findings
from hmas.invariants.model import Invariant
from hmas.invariants.project import Project
from hmas.invariants.provenance import why_no_sandbox
from hmas.invariants.ratchet.review import Review, find_loosenings, request_for, review
from hmas.invariants.results import CheckReport, Loosening, ProofState, Result, Status
from hmas.invariants.runner import Runner, Trial

if TYPE_CHECKING:
    from hmas.harness.scoreboard import recording

_RAN_IN_THE_SANDBOX = "It ran in the sandbox, with no network and few of your variables, since it is not in the base."
_NOTHING_TO_CHECK = "There are no invariants, so nothing was checked. `hmas invariant add --help` shows how to add one."


def check(
    ids: Sequence[str] = (),
    *,
    folder: Path | None = None,
    base: str | None = None,
    fresh: bool = False,
    sandbox: bool = False,
    local: bool = False,
    allow_loosening: bool = False,
    jobs: int | None = None,
    config: Path | None = None,
    progress: Callable[[str], None] | None = None,
) -> CheckReport:
    """Run the invariants of the project at `folder`, or those named, and record the results.

    The other arguments are the options of `hmas check`.
    Bad input raises an HmasError, as does `sandbox` where none works.
    """
    project = Project.open(folder, base=base, config=config)
    if sandbox:
        from hmas.harness.sandbox.box import require_sandbox

        require_sandbox()
        project = replace(project, sandboxed=True)
    runner = Runner(project, fresh=fresh, workers=jobs, progress=progress)
    return run_gate(runner, ids, local=local, allow_loosening=allow_loosening)


def run_gate(
    runner: Runner, ids: Collection[str] = (), *, local: bool = False, allow_loosening: bool = False
) -> CheckReport:
    if allow_loosening:
        refuse_in_a_tool_call("Allowing a loosening")
    project = runner.project
    chosen = {id: project.invariant(id) for id in ids} or project.invariants
    active = {id: each for id, each in chosen.items() if not each.retired}

    def is_due(invariant: Invariant) -> bool:
        return runner.may_run(invariant) and (local or bool(ids) or not invariant.local)

    # Run before the review, so that all the tests share one pytest.
    runner.observe([Trial(each, project.code) for each in active.values() if is_due(each)])

    reviewed = review(runner, allow_loosening=allow_loosening) if project.has_base else Review([], [])
    refused = {each.subject for each in reviewed.loosenings if each.status is GateStatus.FAIL}
    restored = {id: project.earlier_invariants.get(id) for id in refused if not ids or id in ids}
    in_force = active | {id: each for id, each in restored.items() if each}
    due = {id: each for id, each in in_force.items() if is_due(each)}
    seen = dict(zip(due, runner.judge(list(map(runner.as_it_is, due.values()))), strict=True))
    confined = [id for id, each in due.items() if each.check.runs_code and not runner.trusts(each, project.code)]
    for id in confined:
        if seen[id].status is not GateStatus.PASS and not (seen[id].vacuous or why_no_sandbox()):
            seen[id] = replace(seen[id], evidence=(*seen[id].evidence, _RAN_IN_THE_SANDBOX))

    results = sorted(_results(project, in_force, seen), key=lambda each: (list(Status).index(each.status), each.id))
    is_empty = not (project.invariants or reviewed.loosenings)
    notes = [*project.config.notes, *project.notes, *reviewed.notes]
    if confined:
        notes.append(f"Only the sandbox may run what the trusted base does not have: {listing(confined)}.")
    if not project.has_base and (stale := [each.id for each in results if each.proof is ProofState.STALE]):
        notes.append(f"Changed since proven: {listing(stale)}. Only with --base REV is a loosening refused.")
    if is_empty:
        notes.append(_NOTHING_TO_CHECK)
    elif chosen and not in_force:
        notes.append(f"Retired, and not run: {listing(chosen)}.")
    report = CheckReport(
        verdict=GateStatus.UNDECIDED if is_empty else _verdict(results, reviewed.loosenings),
        base=project.change.base.commit if project.has_base else None,
        invariants=tuple(results),
        loosenings=tuple(replace(each, found=project.redactor.text(each.found)) for each in reviewed.loosenings),
        notes=tuple(notes),
    )
    if is_empty or project.change.commit:
        return report
    head = runner.history.record_check(report, {id: each for id, each in active.items() if id not in refused})
    return replace(report, head=head, notes=(*report.notes, *filter(None, [runner.history.problem])))


def record_regressions(report: CheckReport, folder: Path) -> "recording.Collection | None":
    """Now, since uncommitted work that a receipt passed may be gone by the time anyone asks for the scoreboard."""
    if not (report.head and any(result.status is Status.FAIL for result in report.invariants)):
        return None
    from hmas.harness.monitoring.facts import Checkup
    from hmas.harness.scoreboard.recording import collect

    repository = Repository.require(folder)
    with Checkup(repository.root, repository, Config(), store_folder(repository)) as checkup:
        return collect(checkup, only=["invariants"])


def approvals_wanted(change: Change, config: Config) -> list[Request]:
    """What `hmas sign` offers."""
    project = Project.of(change, config)
    found = find_loosenings(Runner(project))
    return [request_for(replace(each, found=project.redactor.text(each.found))) for each in found]


def _verdict(results: Sequence[Result], loosenings: Sequence[Loosening]) -> GateStatus:
    statuses = [GateStatus(each.status) for each in results if each.status in {Status.FAIL, Status.UNDECIDED}]
    statuses += (each.status for each in loosenings)
    return conjunction(GateResult(status, "") for status in (GateStatus.PASS, *statuses)).status


def _results(
    project: Project, invariants: Mapping[str, Invariant], seen: Mapping[str, Observation]
) -> Iterator[Result]:
    every_finding = findings.read_leniently(project.tree)[0].values()
    redact = project.redactor.text
    for id, invariant in invariants.items():
        observation = seen.get(id) or Observation.undecided("")
        status, found = _status(project, invariant, seen.get(id))
        yield Result(
            id=id,
            kind=invariant.kind,
            status=status,
            found=redact(found),
            reason=redact(invariant.reason),
            file=invariant.file,
            proof=invariant.proof_state(project.code),
            findings=tuple(each.id for each in every_finding if each.closed and each.closed.invariant == id),
            violations=tuple(replace(each, message=redact(each.message)) for each in observation.violations),
            evidence=tuple(redact("\n".join(observation.evidence)).splitlines()),
            command=observation.command and redact(observation.command),
            value=observation.value,
            seconds=0.0 if observation.cached else observation.seconds,
            cached=observation.cached,
        )


def _status(project: Project, invariant: Invariant, seen: Observation | None) -> tuple[Status, str]:
    if seen is None:
        return Status.NOT_RUN, "not run: " + ("it is local" if invariant.local else "it would run the project's code")
    if seen.status is GateStatus.PASS:
        return Status.PASS, seen.reason
    if waiver := invariant.waiver:
        if waiver.is_live:
            return Status.WAIVED, f"{seen.reason}; waived until {waiver.until}: {waiver.reason}"
        return Status(seen.status), f"{seen.reason}; its waiver ended on {waiver.until}"
    # One side of a conflict, beside the rest of both, is code that nobody wrote.
    unsettled = {each.path for each in seen.violations} <= project.conflicted or invariant.file in project.conflicted
    if project.conflicted and (unsettled or invariant.check.runs_code):
        return Status.UNDECIDED, f"a merge is in progress; with your side of its conflicts, {seen.reason}"
    return Status(seen.status), seen.reason
