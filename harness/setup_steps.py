"""What a plugin adds to `hmas init`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import click


@dataclass(frozen=True)
class Edit:
    """A file that `hmas init` is to write. `path` is from the repository's root; `text` is its whole new content."""

    path: str
    text: str
    purpose: str
    advice: tuple[str, ...] = ()
    """What the user has left to do."""


@dataclass(frozen=True)
class Printout:
    """Text that `hmas init` is to print, alone on standard output. Under `--json`, `document` is the value of `key`."""

    key: str
    text: str
    document: object


@dataclass(frozen=True)
class SetupStep:
    """`plan` gets the `Repository` and its options by name, and writes nothing, so that bad input leaves no trace."""

    plan: Callable[..., Iterable[Edit | Printout]]
    options: Sequence[click.Option] = ()
