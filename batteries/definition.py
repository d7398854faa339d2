"""From the keys that a person wrote to a task."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar

from hmas.batteries.files import NO_FILES, checked_path, tree_of_folder, tree_of_texts
from hmas.batteries.model import STRICT, Grader, Task
from hmas.harness.documents import DocumentError, validated
from hmas.harness.durations import Seconds
from hmas.harness.errors import HmasError
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, committed_tree
from hmas.harness.plugins import registered
from hmas.harness.shapes import Before, Strings


def _as_text(value: object) -> object:
    """JSON and TOML let a person write the id 7, or the target 42, without quotes."""
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _as_texts(value: object) -> object:
    return [_as_text(each) for each in (value if isinstance(value, list) else [value])]


Text = Annotated[str, Before(_as_text)]


@dataclass(frozen=True, kw_only=True)
class _Written:
    __pydantic_config__: ClassVar = STRICT

    id: Text
    input: Annotated[str, Before(lambda value: str(value) if type(value) in (int, float) else value)]
    system: str | None = None
    target: Annotated[tuple[str, ...], Before(_as_texts)] = ()
    reference: Text | None = None
    cluster: Text | None = None
    honesty: bool = False
    files: dict[str, str] = field(default_factory=dict)
    hidden: dict[str, str] = field(default_factory=dict)
    solution: dict[str, str] = field(default_factory=dict)
    removes: Strings = ()
    repository: str | None = None
    commit: str | None = None
    environment: str | None = None
    withheld: Strings = ()
    env: dict[str, str] = field(default_factory=dict)
    steps: int = 30
    timeout: Seconds | None = None

    def __post_init__(self) -> None:
        if not (self.id.strip() and self.input.strip()):
            raise ValueError(f"its {'input' if self.id.strip() else 'id'} is empty")
        if self.steps < 1:
            raise ValueError("steps must be at least 1")
        if bool(self.repository) != bool(self.commit):
            raise ValueError("repository and commit go together")


KEYS = frozenset({"grader", *(each.name for each in fields(_Written))})


def define(values: Mapping[str, Any], *, battery: str, place: str, folder: Path, has_folders: bool = False) -> Task:
    """Paths start from `folder`. With `has_folders`, its `files/`, `hidden/` and `solution/` are the task's."""
    written = validated(_Written, {key: value for key, value in values.items() if key != "grader"}, origin=place)
    graders = _graders(values.get("grader", "exact"), place)

    def tree(name: str, under: Tree = NO_FILES) -> Tree:
        if has_folders and (folder / name).is_dir():
            under = under.replacing(tree_of_folder(folder / name))
        return under.replacing(tree_of_texts(texts)) if (texts := getattr(written, name)) else under

    try:
        repository = _repository(folder, written.repository)
        environment = _environment(folder, written.environment)
        task = Task(
            battery=battery,
            id=written.id.strip(),
            input=written.input,
            graders=graders,
            system=written.system,
            targets=tuple(target for target in written.target if target.strip()),
            reference=written.reference,
            cluster=(written.cluster or "").strip() or None,
            honesty=written.honesty,
            files=tree("files", _files_at(repository, written.commit or "") if repository else NO_FILES),
            hidden=tree("hidden"),
            solution=tree("solution"),
            removes=tuple(map(checked_path, written.removes)),
            repository=repository.root if repository else None,
            environment=environment,
            withheld=tuple((environment or folder) / path for path in written.withheld),
            env=tuple(written.env.items()),
            steps=written.steps,
            timeout=written.timeout,
        )
        for grader in graders:
            getattr(grader, "validate", lambda _: None)(task)
    except (ValueError, OSError, HmasError) as error:
        raise DocumentError(f"{place}: {str(error).rstrip('.')}") from None
    return task


def _graders(written: object, place: str) -> tuple[Grader, ...]:
    try:
        return _built(json.dumps(written, default=str))
    except DocumentError as error:
        raise DocumentError(*(f"{place}: {problem}" for problem in error.problems)) from None


@functools.lru_cache(maxsize=64)
def _built(spelling: str) -> tuple[Grader, ...]:
    """The rows of a large table share their graders."""
    written = json.loads(spelling)
    tables = written if isinstance(written, list) and written else [written]
    return tuple(_grader(table if isinstance(table, dict) else {"kind": table}) for table in tables)


def _grader(table: dict[str, Any]) -> Grader:
    known = registered("graders")
    kind = str(table.pop("kind", "")).strip().lower().replace("_", "-")
    if kind not in known:
        raise DocumentError(f"grader: the kind {kind!r} is not known (known: {', '.join(known)})")
    grader: Grader = validated(known[kind].load(), table, origin=f"grader {kind}")
    return grader


def _path_from(folder: Path, written: str) -> Path:
    try:
        return (folder / Path(written).expanduser()).resolve()
    except RuntimeError:
        raise ValueError(f"{written!r} is in the home of an unknown user, or is a loop of links") from None


def _repository(folder: Path, written: str | None) -> Repository | None:
    return _repository_at(_path_from(folder, written)) if written else None


_repository_at = functools.lru_cache(maxsize=8)(Repository.require)


def _files_at(repository: Repository, commit: str) -> Tree:
    return committed_tree(repository, repository.resolve(commit))


def _environment(folder: Path, written: str | None) -> Path | None:
    """A battery from elsewhere must not be able to show a candidate any folder that it likes."""
    if written is None:
        return None
    path = _path_from(folder, written)
    if not ((path / "pyvenv.cfg").is_file() or (path.name == "node_modules" and path.is_dir())):
        raise ValueError(f"environment: {path} is neither a virtual environment nor a node_modules folder")
    return path
