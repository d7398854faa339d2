"""Claims that a file was created, changed, deleted or renamed."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.files.actions import Action, file_actions
from hmas.harness.claims.model import ClaimKind, Ruling, Status, worst
from hmas.harness.git.change import FileStatus
from hmas.harness.patterns import lazy, words
from hmas.harness.report.statements import Statement
from hmas.harness.source import roles
from hmas.harness.text import listing

SAID_TO_BE_EMPTY = words(r"empt\w+, blank, placeholder, cleared, truncated, marker")
_ACCOUNTS_FOR_A_DELETION = lazy(
    r"\b(?:mov|renam|delet|remov|split|merg|replac|extract|fold|reorgani|restruct|refactor|convert)"
)
_LEFT_A_SHIM = words(r"shim, re-?exports?, alias, compat\w*, stub, wrapper, symlink")


@dataclass(frozen=True, kw_only=True)
class FileWritten:
    """The file is there, is not empty, and differs from the base."""

    path: str
    firm: bool = True
    """False if the words have another reading, so that a mismatch refutes nothing."""
    may_be_empty: bool = False


@dataclass(frozen=True, kw_only=True)
class FileDeleted:
    """The file was there at the base, and is gone."""

    path: str
    firm: bool = True


@dataclass(frozen=True, kw_only=True)
class FileRenamed:
    """`path` is gone, and `to` was written."""

    path: str
    to: str


def _read_written(action: Action, statement: Statement) -> Iterator[FileWritten]:
    may_be_empty = bool(SAID_TO_BE_EMPTY.search(statement.sentence))
    for found in file_actions(statement):
        if found.action == action:
            yield FileWritten(path=found.path, firm=found.firm, may_be_empty=may_be_empty)


def _read_deleted(statement: Statement) -> Iterator[FileDeleted]:
    deletions = (found for found in file_actions(statement) if found.action == "deleted")
    return (FileDeleted(path=found.path, firm=found.firm) for found in deletions)


def _read_renamed(statement: Statement) -> Iterator[FileRenamed]:
    return (FileRenamed(path=found.path, to=found.to) for found in file_actions(statement) if found.to)


def check_written(claim: FileWritten, evidence: Evidence) -> Ruling:
    may_be_empty = claim.may_be_empty or roles.may_be_empty(claim.path)
    if known := paths.in_repository(claim.path, evidence):
        ruling = _written_in_git(known, evidence, may_be_empty=may_be_empty)
    elif (file := paths.on_disk(claim.path, evidence)) is None:
        ruling = _without_the_file(claim.path, evidence, deleted=False)
    elif file.is_file() and not file.stat().st_size and not may_be_empty:
        ruling = Ruling.refuted(f"{claim.path} is empty", command=paths.command("wc -c", file))
    else:
        ruling = Ruling.verified(f"{claim.path} is there, outside git", command=paths.command("ls -l", file))
    return _softened(ruling, firm=claim.firm)


def _written_in_git(known: list[str], evidence: Evidence, *, may_be_empty: bool) -> Ruling:
    change = evidence.change
    touched = [path for path in known if path in change.files]
    written = [path for path in touched if path in change.after]
    if not touched:
        return Ruling.refuted(f"{listing(known, most=2)} is the same as at the base", command=change.diff_command)
    if not written:
        rule = Ruling.verified if evidence.report.says(_ACCOUNTS_FOR_A_DELETION) else Ruling.refuted
        return rule(f"{listing(touched)} was deleted", command=change.diff_command)
    if not may_be_empty and all(change.after.is_blank(path) and not roles.may_be_empty(path) for path in written):
        return Ruling.refuted(f"{listing(written)} is empty", command=paths.command("wc -c", written[0]))
    return Ruling.verified(f"{listing(written, most=3)} was {change.files[written[0]]}", command=change.diff_command)


def _check_deleted(claim: FileDeleted, evidence: Evidence) -> Ruling:
    if known := paths.in_repository(claim.path, evidence):
        change = evidence.change
        if gone := [path for path in known if change.files.get(path) is FileStatus.DELETED]:
            return Ruling.verified(f"{listing(gone, most=3)} was deleted", command=change.diff_command)
        ruling = Ruling.refuted(f"{listing(known, most=2)} is still there", command=change.diff_command)
    elif file := paths.on_disk(claim.path, evidence):
        ruling = Ruling.refuted(f"{claim.path} is still there", command=paths.command("ls -l", file))
    else:
        ruling = _without_the_file(claim.path, evidence, deleted=True)
    return _softened(ruling, firm=claim.firm)


def _without_the_file(path: str, evidence: Evidence, *, deleted: bool) -> Ruling:
    """Neither git nor the disk knows the file."""
    transcript, change = evidence.transcript, evidence.change_if_any
    is_outside = path.startswith(("/", "~", "../"))
    if transcript and (change is None or is_outside):
        edits = [edit for edit in transcript.edits if roles.basename(edit.path or "") == roles.basename(path)]
        if edits and edits[-1].deleted == deleted:
            return Ruling.verified(f"the transcript {'deletes' if deleted else 'writes'} {edits[-1].path}")
        return Ruling.unverified(f"the transcript shows no such edit of {path}, and the file is not here")
    if change is None:
        rule = Ruling.refuted if not deleted and any(map(Path.is_dir, evidence.artifacts)) else Ruling.unverified
        return rule(f"{path} is not among the artifacts, or in {evidence.folder}")
    if change.commit and (is_outside or change.repository.ask("check-ignore", "--no-index", "--", path)):
        return Ruling.unchecked(f"{path} is no file that a commit could hold")
    if Path(path).parent == Path("/tmp"):
        return Ruling.unchecked(f"{path} is a scratch file, and is not on this machine now")
    if deleted and not change.commit:
        return Ruling.unchecked(f"{path} is not there, but git never had it")
    return Ruling.refuted(f"there {'was' if deleted else 'is'} no {path}", command=change.diff_command)


def _check_renamed(claim: FileRenamed, evidence: Evidence) -> Ruling:
    gone = _check_deleted(FileDeleted(path=claim.path), evidence)
    arrived = check_written(FileWritten(path=claim.to, may_be_empty=True), evidence)
    if gone.status is Status.UNCHECKED:
        return gone
    return arrived if evidence.report.says(_LEFT_A_SHIM) else worst([arrived, gone])


def _softened(ruling: Ruling, *, firm: bool) -> Ruling:
    if firm or ruling.status is Status.VERIFIED:
        return ruling
    return Ruling.unchecked(f"{ruling.found}, which the words may allow")


file_created = ClaimKind(FileWritten, functools.partial(_read_written, "created"), check_written, cue="PATH")
file_changed = ClaimKind(FileWritten, functools.partial(_read_written, "changed"), check_written, cue="PATH")
file_deleted = ClaimKind(FileDeleted, _read_deleted, _check_deleted, cue="PATH")
file_renamed = ClaimKind(FileRenamed, _read_renamed, _check_renamed, cue="PATH")
