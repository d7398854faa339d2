"""From a waiting report to its recorded verdict."""

import dataclasses
from pathlib import Path

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import Claim
from hmas.harness.claims.paths import matching
from hmas.harness.claims.reading import read_claims
from hmas.harness.claims.success import declares_success, work_statements
from hmas.harness.config import load_config
from hmas.harness.errors import HmasError, InputError
from hmas.harness.git.change import Change
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, working_tree
from hmas.harness.ladder.history import Recorder
from hmas.harness.ladder.inputs import Inputs
from hmas.harness.ladder.readings import judge_every_way
from hmas.harness.ladder.substance import speaks_of_behaviour
from hmas.harness.ladder.verification import Verdict, Verification
from hmas.harness.ladder.verify import receipt_for
from hmas.harness.plugins import registered
from hmas.harness.redaction import Redactor
from hmas.harness.report.statements import Report
from hmas.harness.source import roles
from hmas.harness.source.diff import SourceDiff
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
from hmas.healthcheck.hooks.voice import Account, own_account
from hmas.invariants.vouching import vouching_for_all

_ATTEMPTS = 3
_NEED_NO_RUN = {"file_created", "file_changed", "file_deleted", "file_renamed", "untouched", "other"}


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
            account, surely, gates = _what_to_judge(authorship)
            evidence = Evidence(report, account.claims, Path(job["folder"]), surely, config=rules, store=store)
            if run and _needs_a_run(evidence):
                evidence = dataclasses.replace(
                    evidence, bench=Bench(surely, rules, cache=recorder), transcript=transcript
                )
            given = Inputs(report, claims, authorship.perhaps, transcript, None, [])
            receipt = receipt_for(given, author=(transcript and transcript.author) or job["author"])
            turn = authorship.in_this_turn(account.claims)
            verification = judge_every_way(evidence, receipt, gates=gates, perhaps=authorship.perhaps, lately=turn)
            on_disk = working_tree(repository)
            if not (run or verification.verdict is Verdict.REFUTED):
                return verification
            if not _was_disturbed(after, on_disk, repository.root):
                return recorder.record(verification, evidence.runs_made, Redactor(repository.root))
    raise HmasError("the files kept changing while it was checked")


def _what_to_judge(authorship: Authorship) -> tuple[Account, Change, set[str]]:
    """The claims that the agent answers for, the edits that are surely its own, and the gates that apply."""
    report = authorship.report
    claims = [claim for claim in authorship.claims if not _is_about(claim, authorship.elsewhere)]
    claims_work = bool(work_statements(report)) or any(map(declares_success, report.assertions))
    account, surely = Account(claims, claims_work), authorship.surely(claims, claims_work=claims_work)
    if authorship.elsewhere and not surely.files:
        return Account([], False), surely, set()
    gates = set(registered("gates")) if authorship.job["hands_in"] else set()
    written = authorship.in_this_turn(claims) or surely
    if authorship.has_only_talked or (written.files and all(map(roles.is_prose, written.files))):
        account = own_account(report, claims, is_missing=lambda path: not matching(path, authorship.after))
        surely = authorship.surely(account.claims, claims_work=account.claims_work)
        gates = gates if account.claims_work else set()
    if _substance_cannot_tell(authorship, surely):
        gates.discard("substance")
    return account, surely, gates | ({"invariants"} if vouching_for_all(report) else set())


def _is_about(claim: Claim, files: set[str]) -> bool:
    return any(matching(mention, files) or matching(roles.basename(mention), files) for mention in claim.paths)


def _substance_cannot_tell(authorship: Authorship, surely: Change) -> bool:
    """The task is not known here. It may have been to restart a service, or to add a comment."""
    if not authorship.perhaps.files:
        return authorship.activity.acts_beyond(authorship.after)
    source = SourceDiff(surely)
    is_only_comments = surely.files and all(
        roles.is_code(path) and not source.changes_code(path) for path in surely.files
    )
    return bool(is_only_comments) and not speaks_of_behaviour(authorship.report)


def _needs_a_run(evidence: Evidence) -> bool:
    """A note is not worth a minute of the user's time."""
    is_a_note = all(map(roles.is_prose, evidence.change.files))
    return not (is_a_note and {claim.kind for claim in evidence.claims} <= _NEED_NO_RUN) or bool(
        vouching_for_all(evidence.report)
    )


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
