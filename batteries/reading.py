"""Find a battery, and read its tasks."""

import contextlib
import difflib
import itertools
import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hmas.batteries.definition import KEYS, define
from hmas.batteries.model import Battery, Task
from hmas.batteries.worktree import PACKS
from hmas.harness.documents import LARGEST_DOCUMENT, DocumentError
from hmas.harness.errors import InputError
from hmas.harness.tables import Row, read_rows
from hmas.harness.tables.model import MissingColumnError
from hmas.harness.text import read_text

MANIFEST = "battery.toml"
MOST_TASKS = 1_000_000

_TABLES = (".jsonl", ".ndjson", ".csv", ".tsv", ".jsonl.gz", ".csv.gz")
_PROBLEMS_TOLD = 10


def pack_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in PACKS.glob(f"*/{MANIFEST}"))


def read_battery(name: str | Path) -> Battery:
    """A pack's name, or the path of a folder, a table or one task's file. `./coding` is a folder and not the pack."""
    is_a_pack = isinstance(name, str) and name in pack_names() and not Path(name, MANIFEST).exists()
    path = PACKS / name if is_a_pack else Path(name)
    if not path.exists():
        raise InputError(f"{name}: there is no such file, folder or pack. The packs are {', '.join(pack_names())}.")
    return _Reader(path.parent if path.name == MANIFEST else path).battery()


def read_batteries(names: Iterable[str | Path]) -> list[Battery]:
    """One that is named twice is read once. Two of the same name are told apart by their paths."""
    found: dict[Path, Battery] = {}
    for name in names:
        battery = read_battery(name)
        if any(battery.name == other.name and battery.path != other.path for other in found.values()):
            tasks = tuple(replace(task, battery=str(name)) for task in battery.tasks)
            battery = replace(battery, name=str(name), tasks=tasks)
        found.setdefault(battery.path, battery)
    return list(found.values())


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._name = path.resolve().name if path.is_dir() else path.name.removesuffix(".gz").rsplit(".", 1)[0]
        self._tasks: dict[str, Task] = {}
        self._problems: list[str] = []
        self._warnings: list[str] = []
        # One file of a battery, named alone, still has the battery's defaults.
        manifest = (path if path.is_dir() else path.parent) / MANIFEST
        self._defaults = _document(manifest) if manifest.exists() else {}
        self._description = str(self._defaults.pop("description", ""))

    def battery(self) -> Battery:
        for file in self._files():
            with self._noting_problems():
                self._read_task(file) if file.suffix.lower() == ".toml" else self._read_table(file)
        if self._problems:
            raise DocumentError(*self._problems)
        if not self._tasks:
            raise InputError(
                f"{self._path}: the battery has no tasks. `hmas battery new NAME` makes one to start from."
            )
        tasks = tuple(self._tasks.values())
        return Battery(self._name, self._path.resolve(), tasks, self._description, tuple(self._warnings))

    def _files(self) -> list[Path]:
        if not self._path.is_dir():
            return [self._path]
        if (self._path / "task.toml").exists():
            return [self._path / "task.toml"]
        files = (file for file in self._path.iterdir() if file.name.lower().endswith((".toml", *_TABLES)))
        own = (file for file in files if file.name != MANIFEST and not file.name.startswith("."))
        return sorted([*own, *self._path.glob("*/task.toml")])

    def _read_task(self, file: Path) -> None:
        has_folders = file.name == "task.toml"
        values = {"id": file.parent.resolve().name if has_folders else file.stem, **_document(file)}
        self._add(values, str(file), file.parent, has_folders=has_folders)

    def _read_table(self, file: Path) -> None:
        seen = set(KEYS)
        for row in _rows_of(file):
            for column in row.values.keys() - seen:
                seen.add(column)
                if close := difflib.get_close_matches(column, KEYS - row.values.keys(), n=1, cutoff=0.8):
                    self._warnings.append(f"{row.place}: {column!r} is ignored. Did you mean {close[0]}?")
            values = {key: value for key, value in row.values.items() if key in KEYS and value not in (None, "")}
            with self._noting_problems():
                self._add(_with_grader_parsed(values, row.place), row.place, file.parent)

    def _add(self, values: Mapping[str, Any], place: str, folder: Path, *, has_folders: bool = False) -> None:
        values = {"id": "", "input": "", **self._defaults, **values}
        task = define(values, battery=self._name, place=place, folder=folder, has_folders=has_folders)
        if self._tasks.setdefault(task.id, task) is not task:
            raise DocumentError(f"{place}: another task has the id {task.id!r}")
        if len(self._tasks) > MOST_TASKS:
            raise InputError(f"{self._path}: the battery is over the limit of {MOST_TASKS:,} tasks.")

    @contextlib.contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except DocumentError as error:
            if len(self._problems) >= _PROBLEMS_TOLD:
                raise InputError(str(DocumentError(*self._problems, "and more."))) from None
            self._problems += error.problems


def _rows_of(file: Path) -> Iterator[Row]:
    rows = read_rows(file, what="battery", required=("id", "input"))
    try:
        first = list(itertools.islice(rows, 1))
    except MissingColumnError as error:
        raise InputError(f"{error} Another tool's data set needs `hmas battery import`.") from None
    return itertools.chain(first, rows)


def _with_grader_parsed(values: dict[str, Any], place: str) -> dict[str, Any]:
    """A cell of a CSV file gives a grader's options as JSON."""
    grader = values.get("grader")
    if not (isinstance(grader, str) and grader.lstrip().startswith(("{", "["))):
        return values
    try:
        return values | {"grader": json.loads(grader)}
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"{place}: grader: not valid JSON: {error}") from None


def _document(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file, what="task", limit=LARGEST_DOCUMENT))
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"{file}: not valid TOML: {error}") from None
