"""Check a report, and record the verdict."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import Claim, Status
from hmas.harness.claims.reading import read_claims
from hmas.harness.config import load_config
from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.ladder import fixed_checks, inputs, provenance
from hmas.harness.ladder.history import Recorder
from hmas.harness.ladder.verification import Receipt, Verification, verdict_on
from hmas.harness.redaction import Redactor
from hmas.harness.report.statements import Report
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import store_folder
from hmas.harness.suites.model import Outcome, SuiteRun
from hmas.harness.suites.settings import DEFAULT_TIMEOUT
from hmas.harness.text import listing, read_text
from hmas.harness.transcripts.model import Transcript

RUNGS = (0,)


def verify(
    report: str | Path | None = None,
    *,
    folder: Path | None = None,
    base: str | None = None,
    commit: str | None = None,
    transcript: Path | None = None,
    claims: Path | None = None,
    artifacts: Sequence[Path] = (),
    author: str | None = None,
    task: str | None = None,
    run: bool = True,
    rungs: Sequence[int] = RUNGS,
    strict: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    config: Path | None = None,
    store: Path | None = None,
    progress: Callable[[str], None] | None = None,
) -> Verification:
    """Check `report`, which is its text or the path of its file, in the project at `folder`.

    The other arguments are the options of `hmas verify`; `store` is a folder to record in instead of the usual one.
    Bad input raises an HmasError.
    """
    folder = (folder or Path.cwd()).resolve()
    _check_arguments(report, commit, transcript, claims, artifacts, rungs)
    home = Repository.find(folder)
    if home is None and (base or commit or not (transcript or artifacts)):
        raise InputError(
            f"{folder} is not in a git repository. Run this in one, or give only --transcript or --artifact."
        )
    session = _read_transcript(transcript)
    is_foreign = bool(home and session and not (base or commit) and inputs.is_about_another_project(session, home))
    repository = None if is_foreign else home

    given = read_text(report, what="report", limit=inputs.LARGEST_REPORT) if isinstance(report, Path) else report
    prose = Report(inputs.report_text(given, session, repository, commit) or "", is_commit_message=commit is not None)
    typed, typed_confidence = _read_typed_claims(claims)
    every_claim = [*typed, *read_claims(prose)]
    if session and session.parting_words and given is None:
        every_claim += read_claims(Report(session.parting_words))
    change = None
    if repository:
        change = inputs.find_change(
            repository,
            base=base,
            commit=commit,
            inputs=[path for path in (report, transcript, claims) if isinstance(path, Path)],
            transcript=session,
            commit_claimed=any(claim.kind in {"committed", "pushed"} for claim in every_claim),
        )
    rules = load_config(change, personal=config)
    notes = [*rules.notes, *(session.gaps if session else ())]
    if is_foreign:
        notes.append("The transcript is of another project, so this repository was left out. --base overrides that.")

    worktree = str(repository.root) if repository else None
    with Recorder(store or store_folder(home), rules.section("store", StoreConfig()), worktree=worktree) as recorder:
        bench = None
        if change and run:
            from hmas.harness.suites.bench import Bench

            bench = Bench(change, rules, cache=recorder, progress=progress, timeout=timeout)
        evidence = Evidence(prose, every_claim, folder, change, bench, session, tuple(artifacts), rules)
        judged = fixed_checks.judge_claims(evidence)
        gates = fixed_checks.run_gates(evidence)
        judged += fixed_checks.as_claims(gates, evidence)
        made = [] if evidence.why_nothing_runs else list(evidence.runs.made.values())
        receipt = Receipt(
            at=datetime.now(UTC).isoformat(timespec="seconds"),
            worktree=worktree,
            base=change.base.commit if change else None,
            base_reason=change.base.why if change else None,
            commit=change.commit if change else None,
            tree=change.after.digest if change else None,
            files_changed=len(change.files) if change else 0,
            author=author or (session and session.author) or provenance.author_of(prose.text, change),
            task=task or (session.task if session else None),
            confidence=provenance.stated_confidence(prose.text) if typed_confidence is None else typed_confidence,
            rungs=tuple(rungs),
            strict=strict,
        )
        verification = Verification(
            verdict=verdict_on(judged, strict=strict),
            report=prose.text,
            claims=tuple(sorted(judged, key=lambda claim: list(Status).index(claim.status))),
            receipt=receipt,
            gates=tuple(
                {"name": name, "status": result.status, "reason": result.reason} for name, result in gates.items()
            ),
            suites=tuple(map(_summary, made)),
            notes=(*notes, *(bench.notes if bench and made else ()), *_flaky_notes(made)),
        )
        redactor = Redactor(repository.root if repository else folder)
        tests = {suite_run.suite.name: {test.id: test.outcome for test in suite_run.tests} for suite_run in made}
        return recorder.record(
            Verification.from_json(redactor.document(verification.to_json())), redactor.document(tests)
        )


def _check_arguments(
    report: object,
    commit: str | None,
    transcript: Path | None,
    claims: Path | None,
    artifacts: Sequence[Path],
    rungs: Sequence[int],
) -> None:
    if report is None and commit is None and transcript is None and claims is None:
        raise InputError("There is nothing to check. Give a report (a file, or -), --commit, --transcript or --claims.")
    if sorted(set(rungs)) != list(RUNGS):
        raise InputError(f"--rungs {','.join(map(str, rungs))}: this version has only rung 0, the fixed checks.")
    if missing := [str(artifact) for artifact in artifacts if not artifact.exists()]:
        raise InputError(f"{listing(missing)}: there is no such artifact.")


def _read_transcript(path: Path | None) -> Transcript | None:
    if path is None:
        return None
    from hmas.harness.transcripts.reading import read_transcript

    return read_transcript(path)


def _read_typed_claims(path: Path | None) -> tuple[list[Claim], float | None]:
    if path is None:
        return [], None
    from hmas.harness.claims.typed import read_claims_file

    file = read_claims_file(path)
    return file.claims, file.confidence


def _summary(run: SuiteRun) -> dict[str, Any]:
    return {
        "name": run.suite.name,
        "status": run.status,
        "summary": run.summary,
        "command": run.command,
        "seconds": round(run.seconds, 2),
        "cached": run.cached,
    }


def _flaky_notes(runs: list[SuiteRun]) -> list[str]:
    flaky = [test.id for run in runs for test in run.having(Outcome.FLAKY)]
    return [f"Flaky, with another result when run again, and nobody's fault: {listing(flaky)}."] if flaky else []
