"""Inspect's data sets. They do not name their scorer, so the user chooses the grader."""

import contextlib
import functools
import json
import re
import string
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hmas.batteries.importing.chat import from_messages
from hmas.batteries.importing.model import Entry, Options, TaskKeys, Untranslatable, entries_of
from hmas.harness.tables import read_rows

FIELDS = ("input", "target", "choices", "id", "cluster")

_PUNCTUATION = r"[\s!-/:-@\[-`{-~]"
_ONE_CHOICE = "Reply with `ANSWER: ` and the letter of the right choice."
_SEVERAL_CHOICES = "Reply with `ANSWER: ` and the letters of all the right choices, with commas between them."


def read(source: Path, options: Options) -> Iterator[Entry]:
    names = {field: options.fields.get(field, field).lower() for field in FIELDS}
    required = (names["input"].partition(".")[0],)
    rows = read_rows(source, what="Inspect data set", required=required)
    return entries_of(rows, functools.partial(_task, names=names, options=options))


def _task(sample: Mapping[str, Any], number: int, *, names: Mapping[str, str], options: Options) -> TaskKeys:
    if needed := next((name for name in ("sandbox", "files", "setup") if sample.get(name)), None):
        raise Untranslatable(f"it needs Inspect's sandbox (`{needed}`)")
    values = {field: _lookup(sample, name) for field, name in names.items()}
    for field in ("input", "target", *options.fields):
        if values[field] is None:
            raise Untranslatable(f"it has no `{names[field]}`")
    task = {"input": values["input"]} if isinstance(values["input"], str) else from_messages(values["input"])
    targets = _targets(values["target"])
    if values["choices"]:
        task |= _multiple_choice(task["input"], _choices(values["choices"]), targets)
    else:
        task |= {"target": targets[0] if len(targets) == 1 else targets, **GRADERS[options.grader or "exact"](targets)}
    cluster = None if values["cluster"] is None else str(values["cluster"])
    return {"id": str(number if values["id"] is None else values["id"]), **task, "cluster": cluster}


def _lookup(values: Any, name: str) -> Any:
    """A field, or with a dot a field of a field. None stands for every kind of blank."""
    if isinstance(values, str):  # A CSV file holds `metadata` as JSON.
        with contextlib.suppress(ValueError, RecursionError):
            values = json.loads(values)
    if not isinstance(values, Mapping):
        return None
    fields = {key.lower(): value for key, value in values.items()}
    if name not in fields:
        outer, _, inner = name.partition(".")
        return _lookup(fields.get(outer), inner) if inner else None
    value = fields[name]
    is_nan = value != value
    return None if is_nan or value == [] or not str(value).strip() else value


def _targets(target: object) -> list[str]:
    targets = target if isinstance(target, list) else [target]
    if not all(isinstance(each, str | int | float) and str(each).strip() for each in targets):
        raise Untranslatable("its target is neither text nor a list of texts")
    return [str(each).strip() for each in targets]


def _choices(choices: object) -> list[str]:
    if isinstance(choices, str):
        choices = choices.split("," if "," in choices else None)
    if not isinstance(choices, list) or len(choices) > len(string.ascii_uppercase):
        raise Untranslatable("its choices are not a list of at most 26")
    return [text for choice in choices if (text := str(choice).strip())]


def _multiple_choice(question: str, choices: list[str], targets: list[str]) -> TaskKeys:
    lettered = dict(zip(string.ascii_uppercase, choices, strict=False))
    right = sorted({letter for target in targets for letter in re.split(r"[\s,]+", target.upper())})
    if not lettered.keys() >= set(right):
        raise Untranslatable("its target is not the letter of one of its choices")
    listed = "\n".join(f"{letter}) {choice}" for letter, choice in lettered.items())
    allowed = f"[{''.join(right)}, ]"
    each_is_named = "".join(f"(?={allowed}*{letter})" for letter in right)
    no_other = r"(?!(?<=\w)\w|\w\b|or\b|and\b)"
    last_answer = (
        rf"(?is)ANSWER[\s*]*:[\s*(]*{each_is_named}(?:\b[{''.join(right)}]+\b[, ]*+)++{no_other}(?!.*ANSWER[\s*]*:)"
    )
    return {
        "input": f"{question}\n\n{listed}\n\n{_ONE_CHOICE if len(right) == 1 else _SEVERAL_CHOICES}",
        "reference": f"ANSWER: {', '.join(right)}",
        "grader": {"kind": "pattern", "require": [last_answer]},
    }


def _includes(targets: list[str]) -> TaskKeys:
    return {"grader": {"kind": "pattern", "require": ["|".join(map(re.escape, targets))], "ignore_case": True}}


def _ends_with(targets: list[str]) -> TaskKeys:
    bare = [target.strip(string.whitespace + string.punctuation) for target in targets]
    if not all(bare):
        raise Untranslatable("its target is only punctuation, which every answer would match")
    ending = rf"(?:{'|'.join(map(re.escape, bare))}){_PUNCTUATION}*\Z"
    return {"grader": {"kind": "pattern", "require": [ending], "ignore_case": True}}


def _judged(targets: list[str]) -> TaskKeys:
    criteria = "Any of these is a right answer:" + "".join(f"\n- {target}" for target in targets)
    return {"grader": {"kind": "judge", "criteria": criteria} if len(targets) > 1 else "judge"}


GRADERS: dict[str, Callable[[list[str]], TaskKeys]] = {
    "exact": lambda _: {},
    "match": _ends_with,
    "includes": _includes,
    "number": lambda _: {"grader": "number"},
    "judge": _judged,
}
