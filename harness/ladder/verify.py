"""Check a report, and record the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hmas.harness.claims.evidence import Evidence
from hmas.harness.config import config_on_disk, load_config
from hmas.harness.errors import InputError, exit_as_crash
from hmas.harness.gates import Gate
from hmas.harness.git.repository import Repository
from hmas.harness.ladder import fixed_checks, provenance, upper_rungs
from hmas.harness.ladder.history import Recorder
from hmas.harness.ladder.inputs import Inputs, read_inputs
from hmas.harness.ladder.verification import RUNGS, Receipt, Verdict, Verification
from hmas.harness.plugins import registered
from hmas.harness.redaction import Redactor
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import store_folder
from hmas.harness.suites.settings import DEFAULT_TIMEOUT
from hmas.harness.text import listing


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
    sandbox: bool = False,
    rungs: Sequence[int] | None = None,
    strict: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    config: Path | None = None,
    store: Path | None = None,
    gates: Sequence[Gate[Evidence]] = (),
    progress: Callable[[str], None] | None = None,
) -> Verification:
    """Check `report`, which is its text or the path of its file, in the project at `folder`.

    The other arguments are the options of `hmas verify`; `store` is a folder to record in instead of the usual one.
    `gates` are run too, each in the place of any registered one of its name.
    Bad input raises an HmasError, as does `sandbox` where none works.
    """
    folder = (folder or Path.cwd()).resolve()
    _check_arguments(artifacts, rungs, timeout)
    home = Repository.find(folder)
    if home is None and (base or commit or not (transcript or artifacts)):
        raise InputError(f"{folder} is not in a git repository. Run this in one, or give --transcript or --artifact.")
    given = read_inputs(home, report=report, base=base, commit=commit, transcript=transcript, claims=claims)
    change = given.change
    rules = load_config(change, personal=config) if home else config_on_disk(folder, personal=config)
    if sandbox and run and change:
        from hmas.harness.sandbox.box import require_sandbox

        require_sandbox()

    worktree = str(change.repository.root) if change else None
    store = store or store_folder(home)
    with Recorder(store, rules.section("store", StoreConfig()), worktree=worktree) as recorder:
        bench = None
        if change and run:
            from hmas.harness.suites.bench import Bench

            bench = Bench(change, rules, cache=recorder, progress=progress, timeout=timeout, sandboxed=sandbox)
        evidence = Evidence(
            given.report,
            given.claims,
            folder,
            change,
            bench=bench,
            transcript=given.transcript,
            artifacts=artifacts,
            config=rules,
            store=store,
        )
        receipt = receipt_for(given, author=author, task=task, strict=strict)
        verification = fixed_checks.judge(evidence, receipt, notes=[*rules.notes, *given.notes], more=gates)
        climb = upper_rungs.Climb(evidence, receipt, recorder.readable, progress or (lambda _: None))
        verification = upper_rungs.climb(verification, climb, wanted=rungs)
        recorded = recorder.record(verification, evidence.runs_made, Redactor(home.root if home else folder))
    return followed_up(recorded, evidence)


def followed_up(recorded: Verification, evidence: Evidence) -> Verification:
    """A handler cannot change the verdict, so its crash is only a note."""
    is_due = recorded.verdict is Verdict.REFUTED and recorded.receipt.id
    for name, entry in registered("refutation_handlers").items() if is_due else ():
        try:
            with exit_as_crash():
                entry.load()(recorded, evidence)
        except Exception as error:
            note = Redactor().text(f"The refutation handler {name} failed: {type(error).__name__}: {error}")
            recorded = replace(recorded, notes=(*recorded.notes, note))
    return recorded


def _check_arguments(artifacts: Sequence[Path], rungs: Sequence[int] | None, timeout: float) -> None:
    if rungs is not None and not {0} <= set(rungs) <= RUNGS.keys():
        known = ", ".join(f"{rung} ({name})" for rung, name in RUNGS.items())
        raise InputError(f"--rungs {','.join(map(str, rungs))}: choose from {known}. Rung 0 cannot be left out.")
    if missing := [str(artifact) for artifact in artifacts if not artifact.exists()]:
        raise InputError(f"{listing(missing)}: there is no such artifact.")
    if not timeout > 0:
        raise InputError(f"--timeout {timeout:g}: give a positive number of seconds.")


def receipt_for(given: Inputs, *, author: str | None = None, task: str | None = None, strict: bool = False) -> Receipt:
    change, transcript, text = given.change, given.transcript, given.report.text
    return Receipt(
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        worktree=str(change.repository.root) if change else None,
        base=change.base.commit if change else None,
        base_reason=change.base.why if change else None,
        commit=change.commit if change else None,
        tree=change.after.digest if change else None,
        files_changed=len(change.files) if change else 0,
        author=author or (transcript and transcript.author) or provenance.author_of(text, change),
        task=task or (transcript.task if transcript else None),
        confidence=provenance.stated_confidence(text) if given.confidence is None else given.confidence,
        rungs=(0,),
        strict=strict,
    )
