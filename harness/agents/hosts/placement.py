"""Work goes only to a host that is up and has room."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.config import Config

_KEPT_SECONDS = 5.0


@dataclass
class _Answer:
    refusal: str | None = None
    good_until: float = float("-inf")
    asking: threading.Lock = field(default_factory=threading.Lock)


class Placement:
    """Any thread may use it. A slow host holds up only the calls to its own agents."""

    def __init__(self, config: Config, *, clock: Callable[[], float] = time.monotonic) -> None:
        self._config = config
        self._clock = clock
        self._answers: dict[str, _Answer] = {}

    def refusal(self, spec: AgentSpec) -> str | None:
        """Why the agent cannot be given work now. An unknown host raises a ConfigError."""
        if spec.settings.host is None:
            return None
        from hmas.harness.agents.hosts.room import refusal_by_host

        answer = self._answers.setdefault(spec.name, _Answer())
        with answer.asking:
            if self._clock() >= answer.good_until:
                answer.refusal = refusal_by_host(spec, self._config)
                # Once it is loaded here, the memory that is no longer free is its own.
                is_for_good = spec.settings.kind == "hf" and answer.refusal is None
                answer.good_until = float("inf") if is_for_good else self._clock() + _KEPT_SECONDS
            return answer.refusal
