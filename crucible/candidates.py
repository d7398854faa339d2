"""Who takes part, and how each is told from any other."""

import contextlib
import functools
import hashlib
import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

from hmas.harness.agents.inventory import callable_agent
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.agents.warm import description
from hmas.harness.errors import ConfigError

_CHANGE_NO_ANSWER = ("family", "tier", "price_in", "price_out", "api_key_env", "host", "memory")
_SCRIPTS = {".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php"}


@dataclass(frozen=True)
class Candidate:
    spec: AgentSpec
    model: AgentSpec
    """The agent whose calls are paid for: itself, or the one that a coding agent reaches through the relay."""
    temperature: float

    @classmethod
    def named(cls, name: str, router: Router, *, temperature: float | None = None) -> Self:
        """A seat's name is not a candidate's, since a candidate never escalates."""
        spec = callable_agent(router, name)
        model = callable_agent(router, spec.settings.relay) if spec.settings.relay else spec
        if spec.settings.relay or spec.settings.readable:
            from hmas.crucible.coding_agent import check_agent

            check_agent(router, spec)
        own = spec.settings.options.get("temperature", 0.0) if temperature is None else temperature
        if not isinstance(own, int | float):
            raise ConfigError(f"agents.{name}.options.temperature: give a number.")
        return cls(spec, model, float(own))

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def is_a_program(self) -> bool:
        return self.spec.settings.kind == "command"

    @property
    def has_relay(self) -> bool:
        return self.model != self.spec

    @property
    def is_in_process(self) -> bool:
        return self.spec.settings.kind == "hf"

    @property
    def gpus(self) -> int:
        """What it needs of a worker. A served model runs elsewhere, and one with no `device` can run on any."""
        return int(self.is_in_process and (self.spec.settings.device or "").startswith("cuda"))

    @property
    def sampling(self) -> dict[str, Any]:
        """A program chooses its own, so its command stands for them."""
        if self.is_a_program:
            return {"command": self.spec.settings.command}
        settings = self.spec.settings
        chosen = {**settings.options, "temperature": self.temperature, "max_tokens": settings.max_tokens}
        return dict(json.loads(json.dumps(chosen, default=str)))

    @functools.cached_property
    def identity(self) -> str:
        """The same under another name, other settings or other flags: those make a new try, not a new challenger."""
        words = [word for word in (self.spec.settings.command or "").split() if not word.startswith("-")]
        return digest([words, self.model.settings.model])

    @functools.cached_property
    def fingerprint(self) -> str:
        """Of all that is known to shape its answers. Stored attempts are found by it."""
        settings = [
            {key: value for key, value in asdict(spec.settings).items() if value and key not in _CHANGE_NO_ANSWER}
            for spec in (self.spec, self.model)
        ]
        weights = description(self.spec) if self.is_in_process else None
        return digest([self.name, settings, self.sampling, weights, list(self._scripts())])

    def is_cheaper_than(self, other: Self) -> bool:
        """By price; between equal prices by tier, and then by the memory that each is declared to need."""
        own, others = self.model.prices, other.model.prices
        if own != others:
            return own[0] <= others[0] and own[1] <= others[1]
        if self.model.tier != other.model.tier:
            return self.model.tier < other.model.tier
        return 0 < (self.model.settings.memory or 0) < (other.model.settings.memory or 0)

    def _scripts(self) -> Iterator[str]:
        """Only code counts: a log that its command appends to is no part of it."""
        settings = self.spec.settings
        with contextlib.suppress(ValueError, OSError):
            named = [self.spec.folder / word for word in shlex.split(settings.command or "") if len(word) < 256]
            listed = [self.spec.folder / path for path in settings.readable]
            for file in (*named, *listed, *(file for folder in listed for file in sorted(folder.glob("*")))):
                if file.is_file() and (file.suffix in _SCRIPTS or os.access(file, os.X_OK)):
                    with file.open("rb") as content:
                        yield hashlib.file_digest(content, "sha256").hexdigest()


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]
