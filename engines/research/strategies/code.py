"""A strategy's source, and what it says of itself."""

import errno
import functools
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from hmas.harness.errors import Exit, HmasError
from hmas.harness.text import MEGABYTE, read_text

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Parameters = dict[str, Any]

Schedule = Literal["always", "on-change", "given", "weekly", "monthly", "quarterly"]
SCHEDULES: tuple[Schedule, ...] = get_args(Schedule)

SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EAGAIN)
"""What the machine may lack, which is no fault of a strategy. The worker then exits with that number."""


class StrategyError(HmasError):
    """It crashed, passed a limit, or returned no weights."""

    exit_status = Exit.FAILED


@dataclass(frozen=True, kw_only=True)
class StrategyCode:
    name: str
    source: str
    is_confined: bool = False
    """It runs in the sandbox, as all that a model wrote does."""
    path: Path | None = None
    """Where it may find modules and files of its own. Without one it runs in a folder that holds it alone."""

    @classmethod
    def read(cls, file: Path | str, *, sandbox: bool = False) -> Self:
        file = Path(file)
        source = read_text(file, what="strategy", limit=MEGABYTE)
        return cls(name=file.stem, source=source, is_confined=sandbox, path=None if sandbox else file.absolute())

    @property
    def file_name(self) -> str:
        return self.path.name if self.path else f"{self.name}.py"

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode(errors="replace")).hexdigest()


@dataclass(frozen=True, kw_only=True)
class Range:
    """Two bounds, which are whole if both are ints; or a list of choices."""

    low: int | float | None = None
    high: int | float | None = None
    choices: tuple[Any, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Declaration:
    defaults: Parameters = field(default_factory=dict)
    ranges: dict[str, Range] = field(default_factory=dict)
    rebalance: Schedule = "always"
    takes_data: bool = False

    @classmethod
    def from_json(cls, document: object) -> "Declaration":
        """Raises ValueError."""
        return _adapter().validate_python(document)


@functools.cache
def _adapter() -> "TypeAdapter[Declaration]":
    from pydantic import TypeAdapter

    return TypeAdapter(Declaration)


@dataclass(frozen=True, kw_only=True)
class Effort:
    """A search for look-ahead tries `points` dates, and then more for as long as `seconds` last."""

    points: int = 64
    seconds: float = 0
    dating_seconds: float = 1
    """For trying the dates before a leak."""
    since: int = 0
    """The first row to try."""
    is_sealed: bool = True
    """It is also run in processes that share nothing with the first."""


@dataclass(frozen=True)
class Call:
    code: StrategyCode
    parameters: Parameters = field(default_factory=dict)
    effort: Effort | None = None
    watched: tuple[str, ...] = ()
    """Files that hold the future."""
