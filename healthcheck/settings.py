"""The sections of the configuration that say what healthy is."""

from dataclasses import dataclass
from datetime import timedelta
from typing import ClassVar

from hmas.harness.durations import Duration, Seconds
from hmas.harness.monitoring.components import Component
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.monitoring.names import Name
from hmas.healthcheck.time_limits import LONGEST_WAIT

SMALLEST_BUDGET = 200

ON_DEMAND = Component()


@dataclass(frozen=True, kw_only=True)
class HealthSettings:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    budget: int = 4000
    """Characters."""
    recent: Duration = timedelta(days=7)
    """How long a past event that nothing can clear stays a fact, and how long a look at the machine stays good."""
    idle_gate_runs: int = 100

    def __post_init__(self) -> None:
        if self.budget < SMALLEST_BUDGET:
            raise ValueError(f"budget must be at least {SMALLEST_BUDGET} characters")
        if self.idle_gate_runs < 1:
            raise ValueError("idle_gate_runs must be at least 1")


@dataclass(frozen=True, kw_only=True)
class Signal:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    stuck_after: Duration = timedelta(days=30)
    every: Duration | None = None


@dataclass(frozen=True, kw_only=True)
class Expectation:
    """`when` and `then` name beats or signals."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    when: Name
    then: Name
    within: Duration

    def __post_init__(self) -> None:
        if self.when == self.then:
            raise ValueError("when and then are the same; for something that must recur, declare a component")


@dataclass(frozen=True, kw_only=True)
class HookSettings:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    wait: Seconds = 60.0

    def __post_init__(self) -> None:
        if self.wait > LONGEST_WAIT:
            raise ValueError(f"wait can be {LONGEST_WAIT} seconds at most, to keep within the clients' time limit")


Components = dict[Name, Component]
Signals = dict[Name, Signal]
Expectations = dict[Name, Expectation]


def thresholds(checkup: Checkup) -> HealthSettings:
    return checkup.config.section("health", HealthSettings())
