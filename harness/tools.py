"""A tool that is offered to agents, and the check of what a model sends to it."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, shortened

LARGEST_ARGUMENTS = 4 * MEGABYTE

Arguments = TypeVar("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class ToolCall:
    """What a tool knows beside its arguments. Each call has a process of its own, which works in `folder`."""

    folder: Path
    """The repository's root, or else the folder that the server was started in."""
    config: Path | None = None
    """The personal configuration file, if the server was given one."""
    progress: Callable[[str], None] = lambda _: None

    def inside(self, path: str | Path) -> Path:
        """The real place of a path from the project's root. Raises an InputError unless it is in the project."""
        mend = "Give the path of a file in the project, from its root."
        if str(path) == "-" or str(path).startswith("~"):
            raise InputError(f"{str(path)!r} is not a path in the project. {mend}")
        try:
            real = (self.folder / path).resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f"{str(path)!r} cannot be followed: {error}. {mend}") from None
        if not real.is_relative_to(self.folder):
            raise InputError(f"{str(path)!r} leads out of the project's folder. {mend}")
        if ".git" in (part.lower() for part in real.relative_to(self.folder).parts):
            raise InputError(f"{str(path)!r} is in git's own folder. {mend}")
        return real

    def file(self, path: Path) -> Path:
        """As `inside`, and no pipe or device, which could be read for ever."""
        real = self.inside(path)
        if real.exists() and not (real.is_file() or real.is_dir()):
            raise InputError(f"{str(path)!r} is neither a file nor a folder.")
        return real


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[Arguments, Result]):
    """`arguments` and `result` are dataclasses, of which pydantic makes the schemas.

    The server checks the arguments, keeps each `Path` among them to the project, and redacts and bounds the result.
    It cuts lists at their ends, so they should have the worst first. An HmasError becomes the tool's error.
    """

    description: str
    arguments: type[Arguments]
    result: type[Result]
    run: Callable[[Arguments, ToolCall], Result]
    read_only: bool = False
    """It changes none of the project's files, and runs none of its code."""
    destructive: bool = False
    """It may overwrite or delete, and not only add."""
    open_world: bool = False
    """It may reach beyond the project, as code that runs outside the sandbox can."""
    for_more: str = "Ask for less at a time."
    """How to get what was left out of a long result."""


class ArgumentsError(InputError):
    """Each problem is one line: `argument: cause`."""

    def __init__(self, *problems: str) -> None:
        super().__init__(f"{'; '.join(problem.removesuffix('.') for problem in problems)}.")
        self.problems = problems


def checked_arguments(
    shape: type[Arguments], given: Mapping[str, Any], find_file: Callable[[Path], Path], *, strict: bool = True
) -> Arguments:
    """From what a model sent, with each `Path` put through `find_file`. Unless it is `strict`, "5" will do for 5.

    Models write null for an argument that they leave out. An ArgumentsError names every mistake.
    """
    from pydantic import TypeAdapter, ValidationError

    adapter = TypeAdapter(shape)
    known = adapter.json_schema().get("properties", {})
    text = json.dumps({key: value for key, value in given.items() if key in known and value is not None})
    if len(text) > LARGEST_ARGUMENTS:
        raise ArgumentsError(f"its arguments are over {LARGEST_ARGUMENTS // MEGABYTE} MB")
    problems = [f"{shortened(key, 60)}: unknown argument{nearest(key, known)}" for key in given if key not in known]
    problems += (f"{key}: it has a NUL character" for key in known if _has_nul(given.get(key)))
    try:
        arguments = adapter.validate_json(text, strict=strict, extra="forbid")
    except ValidationError as error:
        problems += (_problem(each, known) for each in error.errors())
    if problems:
        raise ArgumentsError(*problems)
    confined: Arguments = _confined(arguments, find_file, "")
    return confined


def nearest(name: str, known: Collection[str]) -> str:
    import difflib

    close = difflib.get_close_matches(name[:100].lower(), known, n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _has_nul(value: object) -> bool:
    return any(map(_has_nul, value)) if isinstance(value, list) else isinstance(value, str) and "\0" in value


def _problem(problem: Mapping[str, Any], known: Mapping[str, Any]) -> str:
    place = shortened(".".join(map(str, problem["loc"])), 60)
    cause: str = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] == "missing":
        cause = f"it is missing. {known.get(place, {}).get('description', '')}".strip()
    elif problem["type"] in {"extra_forbidden", "unexpected_keyword_argument"}:
        cause = "unknown key"
    elif place:
        cause += f"; it is {shortened(json.dumps(problem['input']), 60)}"
    return f"{place}: {cause}" if place else cause


def _confined(value: Any, find_file: Callable[[Path], Path], place: str) -> Any:
    if isinstance(value, Path):
        try:
            return find_file(value)
        except (InputError, OSError) as error:
            raise InputError(f"{place}: {error}") from None
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(_confined(each, find_file, place) for each in value)
    if isinstance(value, dict):
        return {key: _confined(each, find_file, place) for key, each in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        for each in fields(value):
            object.__setattr__(value, each.name, _confined(getattr(value, each.name), find_file, each.name))
    return value
