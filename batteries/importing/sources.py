"""Tell a source's format, and write its tasks as a battery."""

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hmas.batteries.definition import define
from hmas.batteries.importing import humaneval, inspect_samples
from hmas.batteries.importing.model import Entry, Options, OverLimit, TaskKeys, Untranslatable
from hmas.batteries.importing.promptfoo import configuration
from hmas.batteries.importing.promptfoo.documents import read_document
from hmas.batteries.importing.promptfoo.sheets import has_assertions
from hmas.batteries.reading import MANIFEST, MOST_TASKS
from hmas.batteries.writing import drafting, write_toml
from hmas.harness.documents import DocumentError
from hmas.harness.errors import InputError
from hmas.harness.tables import read_rows
from hmas.harness.tables.model import quoted
from hmas.harness.tables.reading import LARGEST_TABLE
from hmas.harness.text import MEGABYTE, listing

READERS: dict[str, Callable[[Path, Options], Iterator[Entry]]] = {
    "humaneval": humaneval.read,
    "inspect": inspect_samples.read,
    "promptfoo": configuration.read,
}


@dataclass
class Imported:
    battery: Path
    format: str
    tasks: int = 0
    without_reference: int = 0
    graded_exactly: int = 0
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """The places, for each reason."""


def import_source(source: Path, destination: Path | None, *, format: str | None, options: Options) -> Imported:
    """A `destination` that ends in .jsonl is one table, and any other a folder."""
    format = format or _format_of(source, options)
    _refuse_idle_options(format, options)
    result = Imported(destination or _name_for(source), format)
    with drafting(result.battery) as table:
        if result.battery.suffix != ".jsonl":
            write_toml(table / MANIFEST, {"description": f"Imported from {source.name}"})
            table /= "tasks.jsonl"
        with table.open("wb") as file:
            for task in _translated(READERS[format](source, options), result):
                file.write(f"{json.dumps(task, ensure_ascii=False)}\n".encode(errors="backslashreplace"))
                if file.tell() > LARGEST_TABLE:
                    limit = f"{LARGEST_TABLE // MEGABYTE} MB"
                    raise InputError(f"{source}: its tasks are over a battery's limit of {limit}. Split it.")
        if not result.tasks:
            causes = "".join(f"\n  {listing(places, most=1)}: {reason}" for reason, places in result.skipped.items())
            raise InputError(f"{source} has no task that can be imported, so nothing was written.{causes[:2000]}")
    return result


def _translated(entries: Iterator[Entry], result: Imported) -> Iterator[TaskKeys]:
    ids: set[str] = set()
    for entry in entries:
        try:
            keys = {key: value for key, value in entry.translate().items() if value is not None}
            task = define(keys, battery="", place="here", folder=Path())
            if task.id in ids:
                raise Untranslatable("an earlier task has the same id")
        except (Untranslatable, DocumentError) as error:
            reason = error.problems[0].removeprefix("here: ") if isinstance(error, DocumentError) else str(error)
            result.skipped.setdefault(reason, []).append(entry.place)
            continue
        except OverLimit as error:
            raise InputError(f"{entry.place}: {error}. Look for a loop over a text, or within a loop.") from None
        if len(ids) >= MOST_TASKS:
            raise InputError(f"{entry.place}: the source is over the limit of {MOST_TASKS:,} tasks. Split it.")
        ids.add(task.id)
        result.tasks += 1
        result.without_reference += not (task.reference or task.targets)
        result.graded_exactly += "grader" not in keys
        yield keys


def _format_of(source: Path, options: Options) -> str:
    if source.is_dir():
        raise InputError(f"{source} is a folder. Name the data set or the promptfoo configuration in it.")
    if options.fields:
        return "inspect"
    if options.prompts:
        return "promptfoo"
    if source.suffix.lower() in (".yaml", ".yml"):
        document = read_document(source)
        if not (isinstance(document, list) or (isinstance(document, dict) and document.keys() & {"prompts", "tests"})):
            raise InputError(f"{source} is not a promptfoo configuration: it has neither `prompts` nor `tests`.")
        return "promptfoo"
    if not (first := _first_row(source)):
        raise InputError(f"{source} has no rows. Is it the right file?")
    if first.keys() >= set(humaneval.FIELDS):
        return "humaneval"
    if "input" in first and not has_assertions(first):
        return "inspect"
    if has_assertions(first) or first.keys() & {"vars", "assert", "prompts"}:
        return "promptfoo"
    raise InputError(
        f"{source}: the format is not known. Its fields are {quoted(first)}. "
        "Say which to read, such as --field input=question --field target=answer, or give --from."
    )


def _first_row(source: Path) -> dict[str, Any]:
    """With a heading to look for, the reader passes over the titles that a sheet may have."""
    with contextlib.suppress(InputError, StopIteration):
        return next(read_rows(source, what="data set", required=["input"])).values
    return next((row.values for row in read_rows(source, what="data set")), {})


def _refuse_idle_options(format: str, options: Options) -> None:
    if format != "inspect" and (options.fields or options.grader):
        raise InputError(f"--field and --grader are for Inspect's data sets, and this one is read as {format}.")
    if format != "promptfoo" and options.prompts:
        raise InputError(f"--prompt is for promptfoo's tests, and this source is read as {format}.")


def _name_for(source: Path) -> Path:
    name = Path(source.name.removesuffix(".gz")).stem.lower()
    if name == "promptfooconfig":
        name = source.resolve().parent.name.lower() or name
    return Path(f"{name}-battery" if Path(name).resolve() == source.resolve().parent else name)
