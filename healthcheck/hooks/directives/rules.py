"""Gather the directives in force. A file that changes during a session can add a rule, but never drop one."""

import contextlib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hmas.harness.config import PROJECT_FILE
from hmas.harness.errors import HmasError
from hmas.harness.folders import user_folder
from hmas.harness.git.repository import Repository
from hmas.harness.patterns import lazy
from hmas.harness.shapes import build_exactly
from hmas.harness.store.location import store_folder
from hmas.harness.text import MEGABYTE, read_text
from hmas.healthcheck.hooks.directives.settings import Directives
from hmas.healthcheck.hooks.own_tools import CLAUDE_SKILL, COMMON_SKILL

_DEFAULT = "HMAS's defaults"
_LEAVE_IT = "Leave it as it is; reading it is fine. If the task needs this change, ask the user to make it."
_ASK = "Do not do the same by another command. If the task needs it, ask the user to run it."
_OWN_PATHS = {
    f"/{PROJECT_FILE}": "It holds the rules that your work is judged by. Tell the user what you would change in it.",
    "/.hmas/": "Add to it with `hmas invariant add` or `hmas finding open`. Ask the user for any other change.",
    **dict.fromkeys(
        (
            *("/.claude/settings.json", "/.claude/settings.local.json", "/.codex/hooks.json", "/.codex/config.toml"),
            *("/.gemini/settings.json", "/.cursor/hooks.json"),
        ),
        "It holds the hooks that check your work. Tell the user what you would change in it.",
    ),
    **dict.fromkeys((f"/{CLAUDE_SKILL}", f"/{COMMON_SKILL}"), _LEAVE_IT),
}
_SERVER_FILES = (".mcp.json", ".cursor/mcp.json")
"""Protected only while they list HMAS: many projects have them for other servers."""
_OWN_SERVER = lazy(r'"hmas"\s*:')


class Rule(NamedTuple):
    pattern: str
    origin: str
    advice: str
    unless: str | None = None
    """An option that makes the command harmless."""
    place: Path | None = None
    """A path outside the worktrees, which `pattern` only describes."""


class Rules(NamedTuple):
    paths: list[list[Rule]]
    """In each list the last match decides. A path is protected if any list protects it."""
    commands: list[Rule]


_FOR_A_PERSON = ("sign", "review decide", "seat set", "seat rollback", "outcome")
_OWN_COMMANDS = (
    *(Rule(f"hmas {words}", _DEFAULT, _ASK) for words in _FOR_A_PERSON),
    *(
        Rule(f"hmas {words}", _DEFAULT, _ASK, "--dry-run")
        for words in ("hooks uninstall", "store purge", "store prune")
    ),
    *(Rule(f"{client} mcp remove hmas", _DEFAULT, _ASK) for client in ("claude", "codex", "gemini")),
    Rule("gemini mcp disable hmas", _DEFAULT, _ASK),
    Rule("hmas store restore", _DEFAULT, "Try a backup with --rehearse, or ask the user to restore it.", "--rehearse"),
)


def rules_in_force(root: Path, repository: Repository | None, earlier: str | None, personal: Path | None) -> Rules:
    personal = (personal or user_folder("config") / "config.toml").absolute()
    own = _directives(_text(personal)) or Directives()
    own_paths = _path_rules(own, f"[directives] in {personal}")
    rules = Rules([own_paths], _command_rules(own, f"[directives] in {personal}"))
    for origin, project in list(_project_versions(root, repository, earlier)) or [("", Directives())]:
        with_defaults = project.defaults and own.defaults
        defaults = _default_paths(root, repository, personal) if with_defaults else []
        lifted = [rule for rule in own_paths if rule.pattern.startswith("!")]
        rules.paths.append([*defaults, *lifted, *_path_rules(project, origin)])
        rules.commands.extend([*(_OWN_COMMANDS if with_defaults else ()), *_command_rules(project, origin)])
    return rules


def _project_versions(
    root: Path, repository: Repository | None, earlier: str | None
) -> Iterator[tuple[str, Directives]]:
    when = "as it was when the session began"
    if earlier is None and repository:
        earlier, when = repository.ask("cat-file", "blob", f"HEAD:{PROJECT_FILE}"), "as it was last committed"
    now, before = _directives(_text(root / PROJECT_FILE)), _directives(earlier)
    if now:
        yield f"[directives] in {PROJECT_FILE}", now
    if earlier is not None and before != now:
        yield f"[directives] in {PROJECT_FILE}, {when}", before or Directives()


def _default_paths(root: Path, repository: Repository | None, personal: Path) -> list[Rule]:
    with_server = (path for path in _SERVER_FILES if _OWN_SERVER.search(_text(root / path) or ""))
    return [
        *(Rule(pattern, _DEFAULT, advice) for pattern, advice in _OWN_PATHS.items()),
        *(Rule(f"/{path}", _DEFAULT, f"It registers HMAS's tools. {_LEAVE_IT}") for path in with_server),
        Rule("the store", _DEFAULT, "Only `hmas` commands write to it.", place=store_folder(repository)),
        Rule("the personal configuration", _DEFAULT, _LEAVE_IT, place=personal),
    ]


def _path_rules(directives: Directives, origin: str) -> list[Rule]:
    return [Rule(pattern, origin, _LEAVE_IT) for pattern in directives.protected_paths]


def _command_rules(directives: Directives, origin: str) -> list[Rule]:
    return [Rule(pattern, origin, _ASK) for pattern in directives.forbidden_commands]


def _text(file: Path) -> str | None:
    with contextlib.suppress(HmasError, OSError):
        return read_text(file, what="configuration", limit=MEGABYTE) if file.is_file() else None
    return None


def _directives(text: str | None) -> Directives | None:
    """Whatever can be used of the table: one mistake must not switch off the rules beside it."""
    if text is None:
        return None
    try:
        table = tomllib.loads(text.removeprefix("\ufeff")).get("directives", {}) if "directives" in text else {}
    except (ValueError, RecursionError):
        return None
    if not isinstance(table, dict):
        return None
    return Directives(
        protected_paths=tuple(_usable(table, "protected_paths")),
        forbidden_commands=tuple(_usable(table, "forbidden_commands")),
        defaults=table.get("defaults") is not False,
    )


def _usable(table: dict[str, object], key: str) -> Iterator[str]:
    value = table.get(key, [])
    for entry in value if isinstance(value, list) else [value]:
        with contextlib.suppress(TypeError, ValueError):
            yield from getattr(build_exactly(Directives, {key: [entry]}), key)
