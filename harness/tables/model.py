"""A row, and the names of its values."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hmas.harness.errors import InputError
from hmas.harness.text import listing, shortened


class MissingColumnError(InputError):
    """The file is a table, but not of the kind that is wanted."""


@dataclass(frozen=True, slots=True)
class Row:
    """`place` is for messages, as in `tasks.csv, line 4`. A CSV file's values are text, untrimmed."""

    place: str
    values: dict[str, Any]


def key_for(heading: str) -> str:
    # Files that were joined keep their byte-order marks.
    return heading.lstrip("\ufeff").strip().lower()


def repeated(keys: Iterable[str]) -> list[str]:
    return [key for key, count in Counter(keys).items() if count > 1]


def quoted(names: Iterable[str]) -> str:
    return listing((repr(shortened(name, 40)) for name in names), most=8)
