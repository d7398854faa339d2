"""What the readers of other tools' data sets share."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hmas.harness.tables import Row

TaskKeys = dict[str, Any]
"""A task, as a row of a battery's table holds it."""


class Untranslatable(Exception):
    """A task would not mean here what it means at its source. The message says why, and names no place."""


class OverLimit(Exception):
    """A task costs too much to translate. It ends the import, since each later task might cost as much."""


@dataclass(frozen=True)
class Options:
    fields: Mapping[str, str] = field(default_factory=dict)
    """The source's own name for a field of an Inspect sample."""
    grader: str | None = None
    prompts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """One task of a source. `translate` raises Untranslatable or OverLimit."""

    place: str
    translate: Callable[[], TaskKeys]


def entries_of(rows: Iterable[Row], translate: Callable[[Mapping[str, Any], int], TaskKeys]) -> Iterator[Entry]:
    for number, row in enumerate(rows, 1):
        yield Entry(row.place, functools.partial(translate, row.values, number))
