"""One attempt of a model at a task, whichever tool recorded it."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hmas.harness.errors import InputError
from hmas.harness.text import listing

LONGEST_TEXT = 2000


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
    models: Mapping[str, str]
    """Each model's name here, and in its log. They differ where several runs share a name."""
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
        folded, path = name.casefold(), Path(name)
        yield {model for model, logged in self.models.items() if logged == name}
        yield {model for model, logged in self.models.items() if folded in (model.casefold(), logged.casefold())}
        yield {model for model, logged in self.models.items() if folded in _short_forms(logged.casefold())}
        if name:
            whole = path.absolute()
            yield self._held_in(lambda file: file.resolve().is_relative_to(whole.resolve()))
            yield self._held_in(
                lambda file: name == file.stem or any(_ends_in(each, path) for each in (file, *file.parents))
            )

    def _held_in(self, is_meant: Callable[[Path], bool]) -> set[str]:
        return {model for file, models in self.files.items() if is_meant(file) for model in models}


def _ends_in(path: Path, ending: Path) -> bool:
    return path.parts[-len(ending.parts) :] == ending.parts


def _short_forms(model: str) -> set[str]:
    """`openai:chat:gpt-4o` and `openai/gpt-4o` are also `gpt-4o`."""
    return {model[index + 1 :] for index, character in enumerate(model) if character in "/:"}


def outcome_of(score: float | None) -> str:
    return "missing" if score is None else "passed" if score == 1 else "failed"


def as_text(value: object) -> str:
    """Cut to what a result keeps."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:LONGEST_TEXT]


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
