"""One attempt of a model at a task, whichever tool recorded it."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, listing

LARGEST_LOG = 8192 * MEGABYTE
LONGEST_TEXT = 2000
LARGEST_AMOUNT = 1e15
"""Of a cost or a time, which must still be a number when it is added up."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    task: str
    model: str
    score: float | None
    """From 0 to 1. None is missing data."""
    outcome: str
    """`passed`, `failed`, `timed_out`, `truncated`, `hard_fail` or `missing`. Only full marks are `passed`."""
    reason: str = ""
    cluster: str | None = None
    cost: float | None = None
    seconds: float | None = None
    input: str = ""
    answer: str = ""


@dataclass(kw_only=True)
class Log:
    """What one file holds, with the models and tasks named as that file names them."""

    path: Path
    run: str
    """The same for every copy of a run, and for the retries that continue it."""
    results: list[Result]
    contents: dict[str, str] = field(default_factory=dict)
    """A digest of what each task asks, where the file tells."""
    aliases: dict[str, set[str]] = field(default_factory=dict)
    """What else each model may be called."""
    metric: str = ""
    suite: str = ""
    """What the ids of its tasks are unique within."""
    recency: str = ""
    """Of the logs of one run, the greatest counts."""
    summary: Path | None = None
    """The file that stands for the whole run, where a run writes several."""
    is_pooled: bool = False
    """Its results are repeats of any in other files for the same model and task, and no rivals to them."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Results:
    results: list[Result]
    notes: list[str]
    models: Mapping[str, frozenset[str]]
    """Each model's name here, and the names that its logs give it, which it may share with others."""
    files: Mapping[Path, frozenset[str]]
    """The models in each file, by its absolute path."""

    def model_named(self, name: str) -> str:
        """The model that a user means by `name`: its own, a shorter form of it, or a file or folder that holds it."""
        if name in self.models:
            return name
        found = next(filter(None, self._readings(name.strip())), set())
        if len(found) == 1:
            return found.pop()
        choices = listing(map(repr, sorted(found or self.models)), most=40)
        if found:
            raise InputError(f"{name!r} could be any of {choices}. Give one of these, or a file that holds only one.")
        raise InputError(f"The results have no model {name!r}. They have {choices}.")

    def _readings(self, name: str) -> Iterator[set[str]]:
        """The models that fit, by ever looser readings of the name."""
        folded, path = name.casefold(), Path(name)
        yield self._called(lambda known: known == name)
        yield self._called(lambda known: known.casefold() == folded)
        yield self._called(lambda known: known.casefold().endswith((f"/{folded}", f":{folded}")))
        if name:
            yield self._held_in(lambda file: Path(os.path.realpath(file)).is_relative_to(os.path.realpath(path)))
            yield self._held_in(lambda file: name == file.stem or _passes_through(file, path))

    def _called(self, is_meant: Callable[[str], bool]) -> set[str]:
        return {model for model, names in self.models.items() if any(map(is_meant, (model, *names)))}

    def _held_in(self, is_meant: Callable[[Path], bool]) -> set[str]:
        return {model for file, models in self.files.items() if is_meant(file) for model in models}


def _passes_through(file: Path, part: Path) -> bool:
    return f"/{part}/" in f"{file}/"


def outcome_of(score: float | None, *, is_cut_off: bool = False) -> str:
    if score is None:
        return "missing"
    return "passed" if score == 1 else "truncated" if is_cut_off and score == 0 else "failed"


def as_text(value: object) -> str:
    """Cut to what a result keeps, and without the halves of characters that JSON allows and UTF-8 does not."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:LONGEST_TEXT].encode(errors="replace").decode()


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
