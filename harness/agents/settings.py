"""`[agents.NAME]`, `[seats]`, `[budget]` and `[router]` in the configuration."""

import math
import re
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

from hmas.harness.durations import Seconds
from hmas.harness.shapes import Before, Strings
from hmas.harness.sizes import parse_size

_STRICT = {"extra": "forbid", "allow_inf_nan": False}


def _amount(written: object) -> object:
    if isinstance(written, bool) or (isinstance(written, int | float) and not 0 <= written < math.inf):
        raise ValueError("give a number that is not negative")
    if isinstance(written, str):
        raise ValueError(f"give a number without quotes or a currency, not {written!r}")
    return written


def checked_name(name: object) -> object:
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]{0,63}", name)):
        raise ValueError(f"{name!r} cannot be a name: use letters, digits, '.', '-' and '_'")
    return name


Amount = Annotated[float, Before(_amount)]
Name = Annotated[str, Before(checked_name)]


@dataclass(frozen=True, kw_only=True)
class AgentSettings:
    __pydantic_config__: ClassVar = _STRICT

    kind: str
    model: str | None = None
    family: str | None = None
    tier: Literal[0, 1, 2] | None = None
    price_in: Amount | None = None
    price_out: Amount | None = None
    max_tokens: int = 1024
    timeout: Seconds = 300.0
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    command: str | None = None
    relay: Name | None = None
    readable: Strings = ()
    revision: str | None = None
    device: str | None = None
    dtype: Literal["float32", "float16", "bfloat16"] | None = None
    host: str | None = None
    memory: Annotated[int, Before(parse_size)] | None = None
    options: dict[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        needed = {"command": "command", "hf": "model", "openai": "model", "anthropic": "model"}.get(self.kind)
        if needed and not (getattr(self, needed) or "").strip():
            raise ValueError(f"an agent of kind {self.kind} needs `{needed}`")
        if self.kind != "command" and (self.relay or self.readable):
            raise ValueError("`relay` and `readable` are only for an agent of kind command")
        if self.max_tokens < 1:
            raise ValueError("max_tokens must be at least 1")
        if self.base_url is not None and not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", self.base_url):
            raise ValueError("base_url must be like http://localhost:8000/v1, with no password or query")
        if self.api_key_env is not None and not re.fullmatch(r"[A-Za-z_]\w*", self.api_key_env, re.A):
            raise ValueError("api_key_env names an environment variable. Keep the key itself out of files")


@dataclass(frozen=True, kw_only=True)
class Budget:
    """In the currency of the prices. Days and months are those of UTC."""

    __pydantic_config__: ClassVar = _STRICT

    day: Amount | None = None
    month: Amount | None = None
    run: Amount | None = None

    @property
    def limits(self) -> dict[str, float]:
        return {period: limit for period, limit in vars(self).items() if limit is not None}


@dataclass(frozen=True, kw_only=True)
class RouterSettings:
    __pydantic_config__: ClassVar = _STRICT

    margin: Amount = 0.5
    """In nats. A reply whose likeliest token leads by less is escalated."""
    retries: int = 2
    longest_wait: Seconds = 60.0
    """A server that asks for a longer wait than this is not called again."""

    def __post_init__(self) -> None:
        if self.retries < 0:
            raise ValueError("retries cannot be negative")


Agents = dict[Name, AgentSettings]
Seats = dict[Name, Strings]
