"""From a waiting report to its recorded verdict."""

import contextlib
import dataclasses
from pathlib import Path

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.reading import read_claims
from hmas.harness.config import Config, load_config
from hmas.harness.errors import HmasError, InputError
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, working_tree
from hmas.harness.ladder.history import Recorder
from hmas.harness.ladder.inputs import Inputs
from hmas.harness.ladder.readings import judge_every_way
from hmas.harness.ladder.verification import Verdict, Verification
from hmas.harness.ladder.verify import receipt_for
from hmas.harness.redaction import Redactor
from hmas.harness.report.statements import Report
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import store_folder
from hmas.harness.suites.bench import Bench
from hmas.harness.text import listing
from hmas.harness.transcripts.model import Transcript
from hmas.harness.transcripts.reading import read_transcript
from hmas.healthcheck.hooks.activity import Activity
from hmas.healthcheck.hooks.authorship import Authorship
from hmas.healthcheck.hooks.backlog import Job
from hmas.healthcheck.hooks.kept_trees import restore_tree
from hmas.healthcheck.hooks.scope import needs_a_run, what_to_judge, with_vain_edits

_ATTEMPTS = 3


def judge(repository: Repository, job: Job, *, run: bool = True) -> Verification:
    """The files are as they were at the stop. If some that were read from disk change meanwhile, it begins again.

    Without `run` it is a first look, which is recorded only if that is enough to refute the report.
    """
    report, activity = Report(job["message"]), Activity(repository, job)
    claims, transcript = read_claims(report), _transcript(job) if run else None
    on_disk = working_tree(repository)
    for _ in range(_ATTEMPTS):
        after, lost = restore_tree(repository, job["tree"], on_disk=on_disk)
        if lost:
            raise HmasError(f"{listing(sorted(lost))} changed before it could be checked")
        authorship = Authorship(repository, job, activity, after, report, claims, transcript)
        rules = load_config(authorship.perhaps, personal=Path(job["config"]) if job["config"] else None)
        store = store_folder(repository)
        with Recorder(store, rules.section("store", StoreConfig()), worktree=str(repository.root)) as recorder:
            account, surely, gates = what_to_judge(authorship)
            evidence = Evidence(report, account.claims, Path(job["folder"]), surely, config=rules, store=store)
            if run and needs_a_run(evidence):
                evidence = dataclasses.replace(
                    evidence, bench=Bench(surely, rules, cache=recorder), transcript=transcript
                )
            given = Inputs(report, claims, authorship.perhaps, transcript, None, [])
            receipt = receipt_for(given, author=(transcript and transcript.author) or job["author"])
            turn = authorship.in_this_turn(account.claims)
            verification = judge_every_way(evidence, receipt, gates=gates, perhaps=authorship.perhaps, lately=turn)
            verification = with_vain_edits(verification, authorship)
            on_disk = working_tree(repository)
            if not (run or verification.verdict is Verdict.REFUTED):
                return verification
            if not _was_disturbed(after, on_disk, repository.root):
                recorded = recorder.record(verification, evidence.runs_made, Redactor(repository.root))
                if recorded.verdict is Verdict.REFUTED and recorded.receipt.id:
                    _keep_the_work(authorship, rules, recorded.receipt.id)
                return recorded
    raise HmasError("the files kept changing while it was checked")


def _keep_the_work(authorship: Authorship, rules: Config, verification: int) -> None:
    """The agent is about to mend it, and a finding that is opened later needs it for its proof."""
    from hmas.invariants.history import History
    from hmas.invariants.project import Project
    from hmas.invariants.proof.refuted_work import keep_working_tree

    with contextlib.suppress(HmasError, OSError):
        project = Project.of(authorship.perhaps, rules)
        keep_working_tree(History(project), project, verification, head=authorship.job["tree"]["head"])


def _was_disturbed(judged: Tree, now: Tree, root: Path) -> bool:
    return any(entry.on_disk == f"{root}/{path}" and not entry.same_as(now.get(path)) for path, entry in judged.items())


def _transcript(job: Job) -> Transcript | None:
    """Clients write it late, and in formats that change."""
    try:
        transcript = read_transcript(Path(job["transcript"]), needs_a_report=False) if job["transcript"] else None
    except InputError:
        return None
    if transcript and transcript.last_message.split() != job["message"].split():
        return dataclasses.replace(transcript, gaps=(*transcript.gaps, "it does not end with this report"))
    return transcript
