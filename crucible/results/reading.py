"""Find the files of results, and give each to its reader."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hmas.crucible.results.formats import LM_EVAL_SAMPLES, Format, format_of
from hmas.crucible.results.merging import merged
from hmas.crucible.results.model import Log, Results
from hmas.crucible.results.table import read_table
from hmas.harness.errors import InputError
from hmas.harness.text import listing

MOST_FILES = 10_000

_SUFFIXES = {".eval", ".json", ".jsonl", ".ndjson", ".csv", ".tsv"}
_INDEXES_OF_INSPECT = {"logs.json", "listing.json", "eval-set.json"}
_FORMATS = "a table of task,model,passed, or logs of Inspect, promptfoo or lm-eval"


def read_results(paths: Sequence[Path], *, metric: str | None = None) -> Results:
    """`metric` names the score to use, of a log that has several."""
    files: dict[Path, Format] = {}
    others: list[Path] = []
    for path in paths:
        files.update(_in_folder(path, others) if os.path.isdir(path) else _named(path))  # noqa: PTH112
    found = merged([_read(path, its_format, metric) for path, its_format in files.items()])
    notes = list(found.notes)
    if others:
        notes.append(f"Left out, as holding no results for single tasks: {listing(map(str, others))}.")
    if metric is not None and Format.TABLE in files.values():
        notes.append("A table is scored by its column `passed`, whatever --metric says.")
    if not found.results:
        raise InputError(" ".join([f"{listing(map(str, paths))}: there are no results. Give {_FORMATS}.", *notes]))
    return replace(found, notes=notes)


def _named(path: Path) -> Iterator[tuple[Path, Format]]:
    its_format = format_of(path)
    if its_format is not Format.LM_EVAL_SUMMARY:
        yield path, its_format
    elif samples := _samples_beside(path):
        yield from ((each, Format.LM_EVAL_SAMPLES) for each in samples)
    else:
        raise InputError(f"{path}: it has only totals, and no samples lie beside it. Run lm-eval with --log_samples.")


def _samples_beside(summary: Path) -> list[Path]:
    return [
        path
        for path in sorted(summary.parent.glob("samples_*"))
        if (named := LM_EVAL_SAMPLES.fullmatch(path.name)) and summary.stem.endswith(named["stamp"])
    ]


def _in_folder(folder: Path, others: list[Path]) -> Iterator[tuple[Path, Format]]:
    for path in _candidates(folder):
        its_format = format_of(path)
        if its_format not in {Format.LM_EVAL_SUMMARY, Format.OTHER_JSON}:
            yield path, its_format
        elif path.name not in _INDEXES_OF_INSPECT and not _samples_beside(path):
            others.append(path)


def _candidates(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot read the folder: {error.strerror}.")

    paths: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        paths += (Path(parent, name) for name in names if _may_hold_results(name))
        if len(paths) > MOST_FILES:
            raise InputError(f"{folder}: it holds over the limit of {MOST_FILES:,} files. Give the folder of the logs.")
    return sorted(paths)


def _may_hold_results(name: str) -> bool:
    return not name.startswith(".") and Path(name.lower().removesuffix(".gz")).suffix in _SUFFIXES


def _read(path: Path, its_format: Format, metric: str | None) -> Log:
    if its_format is Format.TABLE:
        return read_table(path)
    if its_format is Format.OTHER_JSON:
        try:
            return read_table(path)
        except InputError as error:
            raise InputError(f"{error} Or give a log of Inspect, promptfoo or lm-eval.") from None
    # These load pydantic, which a table does without.
    from hmas.crucible.results import inspect_log, lm_eval_log, promptfoo_log

    readers = {
        Format.INSPECT_ARCHIVE: inspect_log.read_inspect_archive,
        Format.INSPECT_JSON: inspect_log.read_inspect_json,
        Format.PROMPTFOO_JSON: promptfoo_log.read_promptfoo_json,
        Format.PROMPTFOO_LINES: promptfoo_log.read_promptfoo_lines,
        Format.LM_EVAL_SAMPLES: lm_eval_log.read_lm_eval_samples,
    }
    return readers[its_format](path, metric)
