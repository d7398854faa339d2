"""Open and close findings, and tell how they stand."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from hmas.harness.documents import toml_text, validated
from hmas.harness.errors import InputError
from hmas.harness.gates import GateResult, GateStatus
from hmas.harness.text import listing, write_whole
from hmas.harness.trust import is_tool_call
from hmas.invariants.editing import update
from hmas.invariants.findings import importing
from hmas.invariants.findings.model import Evidence, Finding, FindingKeys, read_findings
from hmas.invariants.findings.standing import Standing, State, standing_of
from hmas.invariants.gate import run_gate
from hmas.invariants.history import History
from hmas.invariants.kinds.command import Command
from hmas.invariants.layout import FINDINGS, file_of, namesake
from hmas.invariants.model import Invariant, today
from hmas.invariants.project import Project
from hmas.invariants.proof.replay import Outcome, replay
from hmas.invariants.provenance import Provenance, why_no_sandbox
from hmas.invariants.results import ProofState, Status
from hmas.invariants.runner import Runner


def finding_named(project: Project, id: str) -> Finding:
    findings = read_findings(project.tree)
    if id not in findings:
        known = f"Known: {listing(findings, most=10)}." if findings else "`hmas finding open` makes one."
        raise InputError(f"There is no finding {id!r}. {known}")
    return findings[id]


def open_finding(
    project: Project,
    id: str,
    *,
    title: str,
    accept: str | None = None,
    details: str | None = None,
    source: str | None = None,
    model_free: bool = False,
    verification: int | None = None,
) -> Finding:
    file, root = file_of(FINDINGS, id), project.repository.root
    opened_since = (f"{FINDINGS}/{each.name}" for each in (root / FINDINGS).glob("*.toml"))
    if twin := namesake(file, [*project.tree, *opened_since]):
        raise InputError(f"{twin} already exists. Edit it, or choose another id.")
    if is_tool_call() and Provenance(project).was_committed(file):
        raise InputError(f"The id {id} is taken, by a finding that was committed and then deleted. Choose another id.")
    if accept is not None and not accept.strip():
        raise InputError("--accept is empty. Give a command, or leave it out.")
    finding = _write(project, id, title=title, source=source, details=details, accept=accept, model_free=model_free)
    History(project).record_findings("opened", [id], verification=verification)
    return finding


def import_findings(project: Project, file: Path) -> tuple[list[str], list[str]]:
    """The ids of those opened, and of those that were there already."""
    imported = importing.read_findings(file, files=project.tree, root=project.repository.root)
    known = read_findings(project.tree)
    new = [each for each in imported if each.id not in known]
    for each in new:
        _write(project, each.id, title=each.title, source=each.source, details=each.details)
    History(project).record_findings("opened", [each.id for each in new])
    return [each.id for each in new], [each.id for each in imported if each.id in known]


def write_draft(project: Project, id: str, *, title: str, details: str, source: str, evidence: Evidence) -> None:
    texts = {"title": title, "draft": True, "source": source, "details": details, "evidence": vars(evidence)}
    write_whole(project.repository.root / file_of(FINDINGS, id), toml_text(project.redactor.document(texts)))


def accept_drafts(project: Project, ids: Iterable[str]) -> list[Finding]:
    """Open them all, or none."""
    drafts = [finding_named(project, id) for id in dict.fromkeys(ids)]
    if others := [each.id for each in drafts if each.closed or not each.draft]:
        raise InputError(f"Not a draft: {listing(others)}. `hmas finding list` shows which are.")
    for each in drafts:
        opened = toml_text({"draft": None, "opened": today()}, over=project.tree.text(each.file))
        write_whole(project.repository.root / each.file, opened)
    History(project).record_findings("opened", [each.id for each in drafts])
    return [replace(each, draft=False, opened=today()) for each in drafts]


def close_finding(runner: Runner, id: str, invariant_id: str | None = None) -> GateResult:
    """By default, on the invariant with the same id, or else on the only one that answers it."""
    project = runner.project
    answering = [each.id for each in project.invariants.values() if each.finding == id]
    usual = answering[0] if len(answering) == 1 and id not in project.invariants else id
    finding = finding_named(project, id)
    if not (invariant_id or answering or usual in project.invariants):
        raise InputError(
            f"There is no invariant for {id}. Add one with `hmas invariant add {id}`, name one with --invariant, "
            f"or withdraw the finding by deleting {finding.file}."
        )
    invariant = project.invariant(invariant_id or usual)
    if objection := _objection(runner, finding, invariant):
        return objection
    if finding.closed and finding.closed.invariant == invariant.id:
        return GateResult.passed(f"it was closed already, and {invariant.id} is still proven and green")
    closed = {"draft": None, "closed": {"invariant": invariant.id, "on": today()}}
    write_whole(project.repository.root / finding.file, toml_text(closed, over=project.tree.text(finding.file)))
    if not (invariant.reason and invariant.finding):
        update(project, invariant, {"reason": invariant.reason or finding.title, "finding": invariant.finding or id})
    runner.history.record_findings("closed", [id], invariant=invariant.id)
    return GateResult.passed(
        f"{invariant.id} is proven and green" + (", and its command passed" * bool(finding.accept))
    )


def standings(runner: Runner, findings: Iterable[Finding], *, run: bool) -> list[Standing]:
    """Worst first. Without `run`, a closed finding goes by its invariant's last recorded result."""
    project, findings = runner.project, list(findings)
    guards = {each.closed.invariant for each in findings if each.closed}
    active = sorted(id for id in guards if id in project.invariants and not project.invariants[id].retired)
    if run and active:
        results = {each.id: (each.status, each.found) for each in run_gate(runner, active).invariants}
    else:
        results = {id: (past.status, f"on {past.at[:10]}") for id in active for past in runner.history.results(id)}
    found = (standing_of(project.invariants, each, results) for each in findings)
    return sorted(found, key=lambda each: (list(State).index(each.state), each.finding.id))


def _objection(runner: Runner, finding: Finding, invariant: Invariant) -> GateResult | None:
    project, id = runner.project, invariant.id
    if invariant.retired:
        return GateResult.failed(f"{id} is retired")
    if (state := invariant.proof_state(project.code)) is not ProofState.PROVEN:
        mend = "" if state is ProofState.STALE or runner.history.work_behind(invariant) else " --bad REV"
        found = f"the proof of {id} is stale" if state is ProofState.STALE else f"{id} is unproven"
        return GateResult.failed(found, command=f"hmas invariant prove {id}{mend}")
    if _needs_the_sandbox(runner, finding, invariant) and (problem := why_no_sandbox()):
        return GateResult.undecided(f"an agent supplied some of what has to run, and {problem}")
    if finding.model_free:
        runner = Runner(replace(project, without_models=True), fresh=True, progress=runner.progress)
        # Not through the gate, which would record as red an invariant that only lacked its model.
        (seen,) = runner.judge([runner.as_it_is(invariant)])
        if seen.status is not GateStatus.PASS:
            found = f"{finding.id} needs an invariant that uses no model, and without one {id} gives: {seen.reason}"
            return GateResult.failed(found, evidence=(*map(str, seen.violations[:5]), *seen.evidence))
    (result,) = run_gate(runner, [id]).invariants
    if result.status is not Status.PASS:
        details = (*map(str, result.violations[:5]), *result.evidence)
        return GateResult.failed(f"{id} is not green: {result.found}", evidence=details, command=result.command)
    # The file's word that it was proven is not enough.
    outcomes = {replay(runner, invariant, fault).outcome for fault in invariant.faults}
    if Outcome.MISSED in outcomes or Outcome.CAUGHT not in outcomes:
        return GateResult.failed(f"the proof of {id} does not hold", command=f"hmas invariant prove {id} --bad REV")
    if finding.accept:
        check = Command(command=finding.accept)
        accept = Invariant(
            id=finding.id, file=finding.file, kind="command", cache=False, from_agent=finding.from_agent, check=check
        )
        seen = runner.judge_one(accept, project.tree)
        if seen.status is not GateStatus.PASS:
            found = f"its accepting command did not pass: {seen.reason}"
            return GateResult.failed(found, evidence=seen.evidence, command=finding.accept)
    return None


def _needs_the_sandbox(runner: Runner, finding: Finding, invariant: Invariant) -> bool:
    provenance = runner.provenance
    if finding.accept and finding.from_agent and not provenance.is_in_the_base(finding.file):
        return True
    faults_are_trusted = all(provenance.trusts_fault(invariant, fault) for fault in invariant.faults)
    return invariant.check.runs_code and not (faults_are_trusted and runner.trusts(invariant, runner.project.code))


def _write(
    project: Project, id: str, *, accept: str | None = None, model_free: bool = False, **texts: str | None
) -> Finding:
    file = file_of(FINDINGS, id)
    values = {key: project.redactor.text(text or "") for key, text in texts.items() if text or key == "title"}
    terms = {"accept": accept, "model_free": model_free, "from_agent": bool(accept) and is_tool_call()}
    keys = validated(FindingKeys, values | terms | {"opened": today()}, origin=file)
    write_whole(project.repository.root / file, toml_text({key: value or None for key, value in vars(keys).items()}))
    return Finding(id=id, file=file, **vars(keys))
