"""`[hosts.NAME]` in the configuration."""

import re
from dataclasses import dataclass
from typing import Annotated, ClassVar

from hmas.harness.agents.settings import Name
from hmas.harness.shapes import Before
from hmas.harness.sizes import parse_size

_MOST_CARDS = 1024
_ADDRESS = r"(?:(\w[\w.-]{0,252})|\[([0-9A-Fa-f:.]+)\])(?::(\d{1,5}))?"


@dataclass(frozen=True, kw_only=True)
class Card:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    name: str
    """Words of the name that nvidia-smi prints."""
    memory: Annotated[int, Before(parse_size)]
    count: int = 1
    movable: bool = False

    def __post_init__(self) -> None:
        if not any(map(str.isalnum, self.name)):
            raise ValueError('a card needs a name, such as "V100"')
        if not 1 <= self.count <= _MOST_CARDS:
            raise ValueError(f"count must be from 1 to {_MOST_CARDS}")


@dataclass(frozen=True, kw_only=True)
class HostSettings:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    address: str | None = None
    cards: tuple[Card, ...] | None = None
    """None if they are not recorded, and empty if it has none."""
    ssh: str | None = None
    here: bool | None = None
    """Whether it is this machine, where its name and address do not tell."""

    def __post_init__(self) -> None:
        if self.address is not None:
            split_address(self.address)
        if self.ssh is not None and not re.fullmatch(r"(?:\w[\w.-]*@)?\w[\w.:-]*", self.ssh, re.A):
            raise ValueError("ssh must be like user@server, or a name from ~/.ssh/config, where options belong")


def split_address(address: str) -> tuple[str, int | None]:
    """The machine and the port. Raises ValueError."""
    match = re.fullmatch(_ADDRESS, address, re.A)
    if not match or not 0 < int(match[3] or 1) < 2**16:
        raise ValueError("address must be like server.lan, 10.0.0.2:8000 or [fd00::2]")
    return match[1] or match[2], int(match[3]) if match[3] else None


Hosts = dict[Name, HostSettings]
