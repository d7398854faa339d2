"""The keys of a campaign's file."""

from dataclasses import dataclass, field
from datetime import date
from typing import ClassVar, Literal

from hmas.engines.factors.data.hours import hours_of
from hmas.engines.factors.gate.rules import Limits
from hmas.engines.factors.vocabulary.model import STRICT
from hmas.engines.gauntlet.ledger import DEFAULT_FAMILY
from hmas.harness.errors import InputError
from hmas.harness.shapes import Strings

Role = Literal["planner", "proposer", "reviewer", "distiller"]
TemplateName = Literal["data", "plan", "propose", "retry", "review", "distill"]


class _Section:
    __pydantic_config__: ClassVar = STRICT

    def _require(self, **bounds: tuple[float, float]) -> None:
        wrong = (
            f"{name} must be from {low:g} to {high:g}"
            for name, (low, high) in bounds.items()
            if not low <= getattr(self, name) <= high
        )
        if problems := "; ".join(wrong):
            raise ValueError(problems)


@dataclass(frozen=True)
class Mechanism(_Section):
    name: str
    description: str


@dataclass(frozen=True, kw_only=True)
class Store(_Section):
    path: str
    prefix: str = ""


@dataclass(frozen=True, kw_only=True)
class Data(_Section):
    prices: str | None = None
    stores: tuple[Store, ...] = ()
    fundamentals: str | None = None
    bars: str | None = None
    hours: str | None = None
    """Of the bars that make a session."""
    universe: str | None = None
    industries: str | None = None
    size: str | None = None
    """A column."""
    dayfirst: bool | None = None

    def __post_init__(self) -> None:
        if self.hours is not None:
            try:
                hours_of(self.hours)
            except InputError as error:
                raise ValueError(f"hours: {str(error).rstrip('.')}") from None


@dataclass(frozen=True, kw_only=True)
class Label(_Section):
    column: str = "adj_close"
    horizon: int = 5
    delay: int = 0

    def __post_init__(self) -> None:
        self._require(horizon=(1, 1000), delay=(0, 1000))

    @property
    def span_bars(self) -> int:
        return self.delay + self.horizon


@dataclass(frozen=True, kw_only=True)
class Segments(_Section):
    """Where each begins: a share of the days, or a date."""

    validation: float | date = 0.6
    holdout: float | date = 0.8

    def __post_init__(self) -> None:
        first, second = self.validation, self.holdout
        if isinstance(first, date) and isinstance(second, date):
            is_sound = first <= second
        else:
            is_sound = not isinstance(first, date) and not isinstance(second, date) and 0 < first <= second <= 1
        if not is_sound:
            raise ValueError("give two dates, or two shares such as 0.6 and 0.8, with validation no later than holdout")


@dataclass(frozen=True, kw_only=True)
class Round(_Section):
    candidates: int = 20
    min_per_type: int = 3
    picked_parents: int = 0
    per_call: int = 5
    retries: int = 2
    distill_every: int = 5

    def __post_init__(self) -> None:
        self._require(
            candidates=(1, 200),
            min_per_type=(0, 200),
            picked_parents=(0, self.candidates),
            per_call=(1, 200),
            retries=(0, 10),
            distill_every=(1, 1000),
        )


@dataclass(frozen=True, kw_only=True)
class Admission(_Section):
    coverage: float = 0.5
    correlation: float = 0.7
    t: float = 3.0
    monotonicity: float = 0.6
    least_stocks: int = 10
    least_days: int = 60

    def __post_init__(self) -> None:
        self._require(
            coverage=(0, 1),
            correlation=(0, 1),
            t=(0, 7),
            monotonicity=(-1, 1),
            least_stocks=(3, 1e6),
            least_days=(10, 1e6),
        )


@dataclass(frozen=True, kw_only=True)
class Stop(_Section):
    rounds: int = 30
    trials: int = 600
    barren_rounds: int = 5

    def __post_init__(self) -> None:
        self._require(rounds=(1, 1e5), trials=(1, 1e6), barren_rounds=(1, 1e5))


MECHANISMS = (
    Mechanism(
        "behavioural_bias", "investors' systematic errors, such as overreaction or anchoring, that prices later correct"
    ),
    Mechanism("risk_compensation", "pay for bearing a risk that investors shun"),
    Mechanism("liquidity", "the cost and the pressure of trading: premia for illiquidity, and demand that reverses"),
    Mechanism(
        "microstructure", "how trading works within and between bars: order flow, the spread, the open and the close"
    ),
    Mechanism("information_diffusion", "news that reaches prices slowly, across investors, firms or time"),
)


@dataclass(frozen=True, kw_only=True)
class Settings(_Section):
    market: str = ""
    fields: Strings = ()
    operators: str = ""
    operator_modules: Strings = ()
    data: Data = Data()
    label: Label = Label()
    segments: Segments = Segments()
    neutralise: tuple[Literal["size", "industry"], ...] = ()
    mechanisms: tuple[Mechanism, ...] = MECHANISMS
    directions: Strings = ()
    reference: dict[str, str] = field(default_factory=dict)
    known: dict[str, str] = field(default_factory=dict)
    prompts: dict[TemplateName, str] = field(default_factory=dict)
    roles: dict[Role, str] = field(default_factory=dict)
    round: Round = Round()
    gate: Limits = field(default_factory=Limits)
    admission: Admission = Admission()
    stop: Stop = Stop()
    family: str = DEFAULT_FAMILY
    seed: int = 0
