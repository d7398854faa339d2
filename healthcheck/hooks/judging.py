"""From a waiting report to its recorded verdict."""

import dataclasses
from collections.abc import Callable, Iterable
from pathlib import Path

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.reading import read_claims
from hmas.harness.config import load_config
from hmas.harness.errors import HmasError, InputError
from hmas.harness.git.change import Change
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, working_tree
from hmas.harness.ladder.history import Recorder
from hmas.harness.ladder.inputs import Inputs
from hmas.harness.ladder.readings import judge_either_way
from hmas.harness.ladder.verification import Verification
from hmas.harness.ladder.verify import receipt_for
from hmas.harness.plugins import registered
from hmas.harness.redaction import Redactor
from hmas.harness.report.statements import Report
from hmas.harness.source import roles
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import store_folder
from hmas.harness.suites.bench import Bench
from hmas.harness.text import listing
from hmas.harness.transcripts.invocations import invocations
from hmas.harness.transcripts.model import Transcript
from hmas.harness.transcripts.reading import read_transcript
from hmas.harness.transcripts.shell import LOOP
from hmas.healthcheck.hooks.authorship import Authorship
from hmas.healthcheck.hooks.backlog import Job
from hmas.healthcheck.hooks.kept_trees import restore_tree
from hmas.healthcheck.hooks.sessions import Step

_ATTEMPTS = 3
_NEED_NO_RUN = {"file_created", "file_changed", "file_deleted", "file_renamed", "untouched", "other"}
_ONLY_LOOK = {
    LOOP,
    *"cat cd diff echo file find grep head less ls nl pwd rg sed sort stat tail tree true uniq wc which".split(),
    *(f"git {verb}" for verb in "blame diff grep log ls-files show status".split()),
}


def judge(repository: Repository, job: Job) -> Verification:
    """The files are as they were at the stop. If some that were read from disk change meanwhile, it begins again."""
    report, transcript = Report(job["message"]), _transcript(job)
    claims, store = read_claims(report), store_folder(repository)
    on_disk = working_tree(repository)
    for _ in range(_ATTEMPTS):
        after, lost = restore_tree(repository, job["tree"], on_disk=on_disk)
        if lost:
            raise HmasError(f"{listing(sorted(lost))} changed before it could be checked")
        authorship = Authorship(repository, job, after, report, claims, transcript)
        surely, perhaps = authorship.readings()
        rules = load_config(perhaps, personal=Path(job["config"]) if job["config"] else None)
        with Recorder(store, rules.section("store", StoreConfig()), worktree=str(repository.root)) as recorder:
            # A note is not worth a minute of the user's time.
            is_a_note = all(map(roles.is_prose, surely.files)) and {claim.kind for claim in claims} <= _NEED_NO_RUN
            bench = None if is_a_note else Bench(surely, rules, cache=recorder)
            # Where nothing is run, a transcript's old failure would count against the note.
            shown = None if is_a_note else transcript
            evidence = Evidence(report, claims, Path(job["folder"]), surely, bench, shown, (), rules, store)
            given = Inputs(report, claims, perhaps, transcript, None, [])
            receipt = receipt_for(given, author=(transcript and transcript.author) or job["author"])
            verification = judge_either_way(evidence, perhaps, receipt, _wanted(job, perhaps, authorship.own_steps))
            on_disk = working_tree(repository)
            if not _was_disturbed(after, on_disk, repository.root):
                return recorder.record(verification, evidence.runs_made, Redactor(repository.root))
    raise HmasError("the files kept changing while it was checked")


def _wanted(job: Job, perhaps: Change, steps: Iterable[Step]) -> Callable[[str], bool]:
    left_out = set() if job["hands_in"] else set(registered("gates"))
    if not perhaps.files and any(_acts_elsewhere(step, perhaps.after) for step in steps):
        left_out.add("substance")
    return lambda name: name not in left_out


def _acts_elsewhere(step: Step, tree: Tree) -> bool:
    """Installing, deploying and editing a file in the home folder are work that leaves the tree as it was."""
    commands = (program.split() for program in step.programs)
    acts = (not ({words[0], " ".join(words)} & _ONLY_LOOK or invocations(tuple(words))) for words in commands if words)
    return any(acts) or any(path not in tree for path in step.writes)


def _was_disturbed(judged: Tree, now: Tree, root: Path) -> bool:
    return any(entry.on_disk == f"{root}/{path}" and not entry.same_as(now.get(path)) for path, entry in judged.items())


def _transcript(job: Job) -> Transcript | None:
    """Clients write it late, and in formats that change."""
    try:
        transcript = read_transcript(Path(job["transcript"])) if job["transcript"] else None
    except InputError:
        return None
    if transcript and transcript.last_message.split() != job["message"].split():
        return dataclasses.replace(transcript, gaps=(*transcript.gaps, "it does not end with this report"))
    return transcript
