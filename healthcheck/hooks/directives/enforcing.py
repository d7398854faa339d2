"""Judge a tool call by the standing directives."""

import posixpath
from pathlib import Path
from typing import TYPE_CHECKING

from hmas.harness.git.repository import Repository
from hmas.harness.transcripts.shell import Simple
from hmas.healthcheck.hooks.directives.changes import Change, changes_by
from hmas.healthcheck.hooks.directives.commands import commands_in, is_unknown
from hmas.healthcheck.hooks.directives.forbidden import is_forbidden
from hmas.healthcheck.hooks.directives.rules import Rules, rules_in_force

if TYPE_CHECKING:
    from hmas.healthcheck.hooks.events import Event

_REFUSED = "HMAS refused this call:"


def refusal(
    event: "Event", repository: Repository | None, *, earlier: str | None, personal: Path | None = None
) -> str | None:
    """Why the agent may not make this call, if it may not.

    `earlier` is the text of hmas.toml when the session began: empty if there was none, and None if that is not known.
    """
    if not event.command and not event.writes:
        return None
    root = repository.root if repository else event.folder
    rules = rules_in_force(root, repository, earlier, personal)
    commands = _commands(event, root)
    return _forbidden(commands, rules) or _protected(_changes(event, commands), rules, root, repository)


def written_paths(event: "Event") -> list[Path]:
    """The files and folders that the call names as written or deleted, with symbolic links followed."""
    changes = _changes(event, _commands(event, None))
    if not changes:
        return []
    from hmas.healthcheck.hooks.directives.protected import spellings

    paths = (spellings(change)[0] for change in changes if change.named is None)
    return [Path(path) for path in dict.fromkeys(paths) if path and not is_unknown(posixpath.basename(path))]


def _commands(event: "Event", root: Path | None) -> list[Simple]:
    return commands_in(event.command.replace("\0", ""), event.folder.resolve(), root) if event.command else []


def _changes(event: "Event", commands: list[Simple]) -> list[Change]:
    named = (posixpath.expanduser(path) for path in event.writes if path and "\0" not in path)
    by_tool = [Change(posixpath.join(event.folder.resolve(), path)) for path in named]
    return list(dict.fromkeys([*by_tool, *(change for command in commands for change in changes_by(command))]))


def _forbidden(commands: list[Simple], rules: Rules) -> str | None:
    for rule in rules.commands:
        if any(is_forbidden(command, rule) for command in commands):
            return f"{_REFUSED} `{rule.pattern}` is forbidden (by {rule.origin}). {rule.advice}"
    return None


def _protected(changes: list[Change], rules: Rules, root: Path, repository: Repository | None) -> str | None:
    if not changes:
        return None
    from hmas.healthcheck.hooks.directives.protected import Protection

    protection = Protection(rules.paths, root, repository)
    for path, rule in filter(None, map(protection.breach, changes)):
        shown = path.removeprefix(f"{root}/")
        name = rule.pattern if rule.place else f"`{rule.pattern}`"
        return f"{_REFUSED} it would change {shown}, which is protected ({name}, by {rule.origin}). {rule.advice}"
    return None
