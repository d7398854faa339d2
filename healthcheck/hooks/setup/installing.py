"""Install and uninstall. Everything is planned before anything is written."""

import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from hmas.harness.git.repository import Repository
from hmas.healthcheck.hooks.setup import git_notes
from hmas.healthcheck.hooks.setup.changes import FileChange, apply
from hmas.healthcheck.hooks.setup.commands import SHARED_PROGRAM, running_program
from hmas.healthcheck.hooks.setup.settings_file import WHOLE_FILE, SettingsFile
from hmas.healthcheck.hooks.setup.targets import Hook, Target


@dataclass(frozen=True)
class Outcome:
    changes: list[FileChange]
    notes: list[str]
    file: str | None = None
    """Where the hooks now are."""
    is_shared: bool = False


def install(repository: Repository, target: Target, *, shared: bool = False) -> Outcome:
    files = {path: SettingsFile.read(repository, target, path) for path in target.files}
    notes = []
    if not shared and any(hook.program == SHARED_PROGRAM for hook in files[target.shared_file].ours):
        shared = True
        notes.append(f"{target.shared_file} has the shared hooks, and personal ones beside them would run twice.")
    home = files.pop(target.shared_file if shared else target.personal_file)
    if not shared and git_notes.is_tracked(repository, home.path):
        shared = True
        notes.append(f"{home.path} is tracked by git, so it has the shared form, with no path of this machine.")
    program = (None if shared else running_program()) or SHARED_PROGRAM
    if program == SHARED_PROGRAM and not shutil.which(SHARED_PROGRAM):
        notes.append("hmas is not on PATH, and these hooks do nothing until it is.")

    by_hand = [hook for file in (home, *files.values()) for hook in file.registered if not hook.program]
    notes += [f"{hook.file} has your own call of HMAS at {hook.event}, so none was added there." for hook in by_hand]
    wanted = [hook for hook in target.hooks if hook.event not in {own.event for own in by_hand}]
    changes = list(_filling(repository, home, wanted, program))
    changes += [change for file in files.values() for change in _emptying(repository, file)]
    notes += [f"{problem.text} {problem.mend}" for problem in target.switched_off(repository, [])]

    is_ignored = git_notes.is_ignored(repository, home.path)
    if not shared and not is_ignored and home.original is not None:
        notes.append(f"{home.path} now holds a path of this machine. Before you commit it, install with --shared.")
    hide = [home.path] if not shared and not is_ignored and home.original is None else []
    show = _no_longer_personal(repository, target, changes) + ([home.path] if shared else [])
    return _made(changes + _rules(repository, hide=hide, show=show), notes, file=home.path, is_shared=shared)


def uninstall(repository: Repository, target: Target, *, shared: bool = False) -> Outcome:
    files = [SettingsFile.read(repository, target, path) for path in target.files[: 1 if shared else None]]
    changes = [change for file in files for change in _emptying(repository, file)]
    notes = [
        f"{hook.file} still has your own call of HMAS at {hook.event}. Remove it by hand."
        for file in files
        for hook in file.registered
        if not hook.program
    ]
    return _made(changes + _rules(repository, hide=[], show=_no_longer_personal(repository, target, changes)), notes)


def _made(changes: list[FileChange], notes: list[str], *, file: str | None = None, is_shared: bool = False) -> Outcome:
    real = [change for change in changes if change.before != change.after]
    apply(real)
    return Outcome([change for change in real if change.is_shown], notes, file, is_shared)


def _filling(
    repository: Repository, file: SettingsFile, wanted: Collection[Hook], program: str
) -> Iterator[FileChange]:
    filled = file.holding(wanted, program)
    if filled is file:
        return
    yield FileChange(repository.root / file.path, file.original, filled.json.text)
    if not file.ours:
        note = git_notes.empty_parts_file(repository, file.path)
        yield FileChange(note, git_notes.read(note), "\n".join(file.empty_parts) or None, is_shown=False)


def _emptying(repository: Repository, file: SettingsFile) -> Iterator[FileChange]:
    if not file.ours:
        return
    place, note = repository.root / file.path, git_notes.empty_parts_file(repository, file.path)
    noted = git_notes.read(note)
    keep = [*(noted or "").split("\n"), *file.empty_parts, *([WHOLE_FILE] if place.is_symlink() else [])]
    yield FileChange(place, file.original, file.holding((), SHARED_PROGRAM).tidied(keep))
    yield FileChange(note, noted, None, is_shown=False)


def _no_longer_personal(repository: Repository, target: Target, changes: list[FileChange]) -> list[str]:
    """A file that the client has since written its own settings to stays hidden."""
    path = target.personal_file
    is_gone = any(change.file == repository.root / path and change.after is None for change in changes)
    return [path] if is_gone and not git_notes.is_in_another_worktree(repository, path) else []


def _rules(repository: Repository, *, hide: list[str], show: list[str]) -> list[FileChange]:
    file = git_notes.exclude_file(repository)
    before = git_notes.read(file)
    rules = before or ""
    for path in show:
        rules = git_notes.showing(rules, path)
    for path in hide:
        rules = git_notes.hiding(git_notes.showing(rules, path), path)
    return [] if rules == (before or "") else [FileChange(file, before, rules)]
