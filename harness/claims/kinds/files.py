"""Claims that a file was created, changed, deleted or renamed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.file_actions import file_actions
from hmas.harness.claims.model import ClaimKind, Ruling, Status, worst
from hmas.harness.git.change import FileStatus
from hmas.harness.report.statements import Statement
from hmas.harness.source.roles import basename, may_be_empty
from hmas.harness.text import listing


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


def _read_written(statement: Statement, action: str) -> Iterator[FileWritten]:
    said_to_be_empty = bool(
        re.search(r"\b(?:empt\w+|blank|placeholder|cleared|truncated|marker)\b", statement.sentence)
    )
    for found in file_actions(statement):
        if found.action == action:
            yield FileWritten(path=found.path, firm=found.firm, may_be_empty=said_to_be_empty)


def _read_deleted(statement: Statement) -> Iterator[FileDeleted]:
    return (
        FileDeleted(path=found.path, firm=found.firm) for found in file_actions(statement) if found.action == "deleted"
    )


def _read_renamed(statement: Statement) -> Iterator[FileRenamed]:
    return (FileRenamed(path=found.path, to=found.to) for found in file_actions(statement) if found.to)


def _check_written(claim: FileWritten, evidence: Evidence) -> Ruling:
    known = paths.in_repository(claim.path, evidence) if evidence.change_if_any else []
    ruling = _written_in_git(claim, known, evidence) if known else _written_elsewhere(claim, evidence)
    return _softened(ruling, claim.firm)


def _written_in_git(claim: FileWritten, known: list[str], evidence: Evidence) -> Ruling:
    change = evidence.change
    touched = [path for path in known if path in change.files]
    written = [path for path in touched if path in change.after]
    if not touched:
        return Ruling.refuted(f"{listing(known, most=2)} is the same as at the base", command=change.diff_command)
    if not written:
        was_moved_or_emptied = evidence.report.says(
            r"\b(?:mov|renam|delet|remov|split|merg|replac|extract|fold|reorgani|restructur|refactor|convert)"
        )
        rule = Ruling.verified if was_moved_or_emptied else Ruling.refuted
        return rule(f"{listing(touched)} was deleted", command=change.diff_command)
    if all(_is_blank(path, evidence) for path in written) and not _may_be_empty(claim, written[0]):
        return Ruling.refuted(f"{listing(written)} is empty", command=f"wc -c {written[0]}")
    return Ruling.verified(f"{listing(written, most=3)} was {change.files[written[0]]}", command=change.diff_command)


def _is_blank(path: str, evidence: Evidence) -> bool:
    after = evidence.change.after
    return after.size(path) < 16 and not after.read(path).strip() and after[path].mode != "160000"


def _may_be_empty(claim: FileWritten, path: str) -> bool:
    return claim.may_be_empty or may_be_empty(path)


def _written_elsewhere(claim: FileWritten, evidence: Evidence) -> Ruling:
    file = paths.on_disk(claim.path, evidence)
    if file is not None and file.is_file() and not file.stat().st_size and not _may_be_empty(claim, file.name):
        return Ruling.refuted(f"{claim.path} is empty", command=f"wc -c {file}")
    if file is not None:
        return Ruling.verified(f"{claim.path} is there and not empty; git does not track it", command=f"ls -l {file}")
    return _without_the_file(claim.path, evidence, deleted=False)


def _without_the_file(path: str, evidence: Evidence, *, deleted: bool) -> Ruling:
    """Neither git nor the disk knows the file."""
    transcript, change = evidence.transcript, evidence.change_if_any
    is_outside = Path(path).is_absolute() or path.startswith(("~", "../"))
    if transcript and (change is None or is_outside):
        edits = [edit for edit in transcript.edits if edit.path and basename(edit.path) == basename(path)]
        if edits and edits[-1].deleted == deleted:
            return Ruling.verified(f"the transcript {'deletes' if deleted else 'writes'} {edits[-1].path}")
        return Ruling.unverified(f"the transcript shows no such edit of {path}, and the file is not here")
    if change is None:
        rule = Ruling.refuted if not deleted and any(map(Path.is_dir, evidence.artifacts)) else Ruling.unverified
        return rule(f"{path} is not among the artifacts, or in {evidence.folder}")
    if change.commit and (is_outside or change.repository.ask("check-ignore", "--no-index", "--", path)):
        return Ruling.unchecked(f"{path} is no file that a commit could hold")
    if deleted and not change.commit:
        return Ruling.unchecked(f"{path} is not there, but git never had it")
    return Ruling.refuted(f"there {'was' if deleted else 'is'} no {path}", command=change.diff_command)


def _check_deleted(claim: FileDeleted, evidence: Evidence) -> Ruling:
    known = paths.in_repository(claim.path, evidence) if evidence.change_if_any else []
    if not known:
        if file := paths.on_disk(claim.path, evidence):
            return _softened(Ruling.refuted(f"{claim.path} is still there", command=f"ls -l {file}"), claim.firm)
        return _softened(_without_the_file(claim.path, evidence, deleted=True), claim.firm)
    change = evidence.change
    gone = [path for path in known if change.files.get(path) is FileStatus.DELETED]
    if gone:
        return Ruling.verified(f"{listing(gone, most=3)} was deleted", command=change.diff_command)
    return _softened(
        Ruling.refuted(f"{listing(known, most=2)} is still there", command=change.diff_command), claim.firm
    )


def _check_renamed(claim: FileRenamed, evidence: Evidence) -> Ruling:
    gone = _check_deleted(FileDeleted(path=claim.path), evidence)
    arrived = _check_written(FileWritten(path=claim.to, may_be_empty=True), evidence)
    if gone.status is Status.UNCHECKED:
        return gone
    left_a_shim = evidence.report.says(r"\b(?:shim|re-?exports?|alias|compat\w*|stub|wrapper|symlink)")
    if left_a_shim and arrived.status is Status.VERIFIED:
        return arrived
    return worst([arrived, gone])


def _softened(ruling: Ruling, firm: bool) -> Ruling:
    return (
        ruling
        if firm or ruling.status is Status.VERIFIED
        else Ruling.unchecked(f"{ruling.found}, but the words may not claim otherwise")
    )


file_created = ClaimKind(FileWritten, lambda statement: _read_written(statement, "created"), _check_written)
file_changed = ClaimKind(FileWritten, lambda statement: _read_written(statement, "changed"), _check_written)
file_deleted = ClaimKind(FileDeleted, _read_deleted, _check_deleted)
file_renamed = ClaimKind(FileRenamed, _read_renamed, _check_renamed)
