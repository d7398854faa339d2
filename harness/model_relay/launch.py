"""A command line that is written for the project's root, made to work in a sandbox and from another folder."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.errors import ConfigError
from hmas.harness.sandbox.programs import installation_of

_TOKEN = (
    r"""(?s)(?P<rest><<.*)|\#[^\n]*|(?P<redirect>\d?[<>]+&?)|(?P<separator>[;&|(\n])|\\\n"""
    r"""|(?P<word>(?:[^\s;&|<>()'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)"""
)
_BEFORE_A_PROGRAM = r"(?s)\w+=.*|-.*|[\d.]+[smh]?|[!{]|if|then|else|do|exec|command|time|(.*/)?(env|nice|nohup|timeout)"
_PYTHON = r"(python|pypy)[\d.]*"
_INTERPRETERS = rf"{_PYTHON}|(ba|da|z)?sh|node|bun|tsx|ruby|perl|php"
_TAKES_NO_SCRIPT = r"-[a-zA-Z]*[cm]"

Role = Literal["program", "script", "argument"]


@dataclass(frozen=True)
class Launch:
    line: str
    readable: tuple[Path, ...]
    programs: tuple[Path, ...]
    """To be found by their names."""


def launch_of(spec: AgentSpec) -> Launch:
    """Raises a ConfigError if the agent asks to read what it may not."""
    line = spec.settings.command or ""
    listed = [_listed(spec, written) for written in spec.settings.readable]
    needed, edited, done = list(listed), "", 0
    for token, role in _words(line):
        lead, word = _without_name(token[0]) if role == "argument" else ("", token[0])
        if (path := _named(spec, _unquoted(word), role, listed)) is None:
            continue
        needed.append(path)
        edited, done = edited + line[done : token.start()] + lead + shlex.quote(str(path)), token.end()
    installed = [part for path in needed for part in installation_of(str(path))]
    # As the task's own `python`, an agent's would lack the task's libraries.
    programs = [path for path in installed if _is_program(path) and not re.fullmatch(_PYTHON, path.name)]
    readable = [path for path in dict.fromkeys((*needed, *installed)) if not _gives_the_project_away(spec, path)]
    return Launch(edited + line[done:], tuple(readable), tuple(dict.fromkeys(programs)))


def _words(line: str) -> Iterator[tuple[re.Match[str], Role]]:
    """Up to any here-document, and without the targets of redirections."""
    role: Role = "program"
    is_redirected = False
    for token in re.finditer(_TOKEN, line):
        if token["separator"]:
            role = "program"
        elif token["word"] and not is_redirected:
            word = _unquoted(token[0])
            if role == "script" and re.fullmatch(_TAKES_NO_SCRIPT, word):
                role = "argument"
            is_passed_over = re.fullmatch(_BEFORE_A_PROGRAM if role == "program" else "-.*", word)
            yield token, "argument" if is_passed_over else role
            if not is_passed_over:
                role = "script" if role == "program" and re.fullmatch(_INTERPRETERS, Path(word).name) else "argument"
        is_redirected = bool(token["redirect"])


def _without_name(word: str) -> tuple[str, str]:
    """Of `--config=agent.toml` or `PYTHONPATH=./agent`."""
    lead = match[0] if (match := re.match(r"[\w-]+=", word)) else ""
    return lead, word.removeprefix(lead)


def _unquoted(word: str) -> str:
    return "".join(shlex.split(word))


def _named(spec: AgentSpec, word: str, role: Role, listed: list[Path]) -> Path | None:
    """Other arguments are left for the worktree: the project's file of that name may hold the task's solution."""
    if role == "program" and "/" not in word:
        return _on_path(word)
    path = _absolute(spec, word)
    if role == "argument":
        is_listed = any(map(path.is_relative_to, listed)) and re.search(r"[./]", word) and os.path.lexists(path)
        return path if is_listed else None
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a word that is too long for a name)
        return None
    is_private = _is_within(path, Path.home()) and not (_is_within(path, spec.folder) or _is_program(path))
    if is_private and not spec.is_personal:
        raise ConfigError(
            f"agents.{spec.name}.command: {word} is in your home, which a repository's file cannot open. "
            "Move the agent to your personal file."
        )
    return path


def _on_path(name: str) -> Path | None:
    """The shell's own commands stay its own. A version manager's Python needs its home, so the sandbox's stands in."""
    if (found := shutil.which(name)) is None:
        return None
    path = Path(found).absolute()
    if re.fullmatch(_PYTHON, name):
        return None if path.parent.name == "shims" else path
    return None if path.parent in (Path("/bin"), Path("/usr/bin")) else path


def _listed(spec: AgentSpec, written: str) -> Path:
    place, path = f"agents.{spec.name}.readable: {written}", _absolute(spec, written)
    if not os.path.lexists(path):
        if "/" not in written and (program := shutil.which(written)):
            return Path(program).absolute()
        raise ConfigError(f"{place} does not exist. Give a path from {spec.folder}, or the name of a program.")
    if _gives_the_project_away(spec, path):
        raise ConfigError(f"{place} would show the project or its history, and so the answers. Name a smaller folder.")
    if not (spec.is_personal or _is_within(path, spec.folder)):
        raise ConfigError(
            f"{place} is outside the project, which a repository's file cannot open. "
            "Move the agent to your personal file."
        )
    return path


def _absolute(spec: AgentSpec, written: str) -> Path:
    from_home = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: str(Path.home()), written)
    return Path(os.path.normpath(spec.folder.absolute() / from_home))


def _gives_the_project_away(spec: AgentSpec, path: Path) -> bool:
    return _is_within(spec.folder, path) or _is_within(path, spec.folder / ".git")


def _is_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _is_program(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)
