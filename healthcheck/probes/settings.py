"""The `[probes]` section of the configuration."""

import hashlib
import json
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from hmas.harness.durations import Duration, Seconds
from hmas.harness.monitoring.names import Name
from hmas.harness.patterns import lazy
from hmas.harness.shapes import Before
from hmas.harness.sizes import parse_size

_KINDS = ("command", "http", "url", "tcp", "file", "disk", "gpu")
_ONLY_FOR = {
    "status": ("http",),
    "contains": ("http",),
    "max_age": ("file",),
    "min_size": ("file",),
    "min_free": ("disk", "gpu"),
}
_LONGEST_TIMEOUT = 86400
_ADDRESS = lazy(r"(?:\[([0-9A-Za-z:.%]+)\]|([\w.-]+)):([0-9]{1,5})")
_PERCENTAGE = lazy(r"(\d{1,2}(?:\.\d+)?) ?%")

_Statuses = Annotated[tuple[int, ...], Before(lambda value: value if isinstance(value, list) else [value])]
_Bytes = Annotated[int, Before(lambda value: value if type(value) is int and value >= 0 else parse_size(value))]


@dataclass(frozen=True, kw_only=True)
class Probe:
    """No message about a definition repeats its URL, which may hold a password."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    kind: Literal["command", "http", "tcp", "file", "disk", "gpu"] | None = None
    command: str | None = None
    http: str | None = None
    url: str | None = None
    tcp: str | None = None
    file: str | None = None
    disk: str | None = None
    gpu: bool | int | None = None
    status: _Statuses | None = None
    contains: str | None = None
    max_age: Duration | None = None
    min_size: _Bytes | None = None
    min_free: Annotated[str, Before(str)] | None = None
    timeout: Seconds = 10.0
    severity: Literal["error", "warning"] = "error"

    def __post_init__(self) -> None:
        if len(given := self._targets) != 1:
            found = f", not {' and '.join(given)}" if given else ""
            raise ValueError(f"give exactly one of command, http, tcp, file, disk and gpu{found}")
        if self.kind not in (None, self.sort):
            raise ValueError(f"kind is {self.kind}, but {given[0]} is given")
        for key, sorts in _ONLY_FOR.items():
            if getattr(self, key) is not None and self.sort not in sorts:
                raise ValueError(f"{key} is only for {' and '.join(sorts)} probes")
        if not self.target.strip() or "\0" in self.target:
            raise ValueError(f"{given[0]} is empty, or holds a NUL")
        self._check_values()

    @property
    def sort(self) -> str:
        """The kind, whether or not it was written."""
        return self._targets[0].replace("url", "http")

    @property
    def target(self) -> str:
        return str(getattr(self, self._targets[0]))

    @property
    def address(self) -> tuple[str, int]:
        match = _ADDRESS.fullmatch(self.target.strip())
        if not match or not 0 < int(match[3]) < 2**16:
            raise ValueError('tcp must be a host and a port, such as "localhost:5432" or "[::1]:5432"')
        return match[1] or match[2], int(match[3])

    @property
    def version(self) -> str:
        """Of all that decides the result."""
        terms = {key: value for key in (*_ONLY_FOR, "timeout") if (value := getattr(self, key)) is not None}
        text = json.dumps([self.sort, self.target, terms], sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()

    def least_free(self, total: float) -> float:
        """`min_free` in bytes."""
        if match := _PERCENTAGE.fullmatch((self.min_free or "").strip()):
            return total * float(match[1]) / 100
        try:
            return parse_size(self.min_free)
        except ValueError:
            raise ValueError('give min_free as a size or a share below 100%, such as "10GB" or "10%"') from None

    @property
    def _targets(self) -> list[str]:
        return [key for key in _KINDS if getattr(self, key) is not None]

    def _check_values(self) -> None:
        if self.sort == "http" and not is_web_address(self.target):
            raise ValueError("give a URL that begins with http:// or https://, with odd characters percent-encoded")
        if self.sort == "tcp":
            _ = self.address
        if self.sort == "disk" or self.min_free is not None:
            self.least_free(0)
        if self.gpu is not None and self.gpu < 1:
            raise ValueError("gpu must be true, or how many are needed")
        if self.status is not None and not (self.status and all(100 <= status < 600 for status in self.status)):
            raise ValueError("status must be an HTTP status such as 200, or a list of them")
        if self.timeout > _LONGEST_TIMEOUT:
            raise ValueError("timeout must be a day at most")


def is_web_address(url: str) -> bool:
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        return parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


Probes = dict[Name, Probe]
