"""The regime vector: weeks of confirmed surprises for the whole market, rolled up by channel."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from hmas.engines.events.catalogue.view import CONFIRMED, Impact, View
from hmas.engines.events.digest.topics import CHANNELS
from hmas.engines.events.signals.voices import by_voice
from hmas.harness.store.chain import timestamp

_SYSTEMIC = ("monetary", "credit", "geopolitical", "growth", "uncertainty")
_WINDOW, _HALF_LIFE = timedelta(days=90), timedelta(days=14)


@dataclass(frozen=True, kw_only=True)
class RegimeVector:
    """The fields are keys of `--json`."""

    as_of: str
    channels: dict[str, float]
    """Each from -1, bad for the market, to 1."""
    stress: float
    """From 0 to 1: the worst of the systemic channels."""
    impacts: int
    unconfirmed: int
    """Impacts that were left out."""

    @property
    def lines(self) -> list[str]:
        """For a prompt. They hold no word of any headline."""
        moved = ", ".join(f"{name} {value:+.2f}" for name, value in self.channels.items() if abs(value) >= 0.005)
        return [f"Confirmed news, from -1 (bad) to +1: {moved}. Stress is {self.stress:.2f} of 1."] * bool(moved)


def regime_vector(view: View) -> RegimeVector:
    settings = view.project.settings
    followed = [
        each for each in view.impacts(asset=settings.market, since=view.as_of - _WINDOW) if each.stance == "follow"
    ]
    trusted = [each for each in followed if each.review == CONFIRMED]
    channels = {
        name: round(
            math.tanh(_total((each for each in trusted if each.channel == name), view.as_of) / settings.confirmations),
            4,
        )
        for name in CHANNELS
    }
    return RegimeVector(
        as_of=timestamp(view.as_of),
        channels=channels,
        stress=max(0.0, *(-channels[name] for name in _SYSTEMIC)),
        impacts=len(trusted),
        unconfirmed=len(followed) - len(trusted),
    )


def record_vector(view: View) -> None:
    vector = regime_vector(view)
    channels = json.dumps(vector.channels)
    view.store.append(
        "event_regimes",
        {"as_of": vector.as_of, "stress": vector.stress, "channels": channels, "impacts": vector.impacts},
    )


def _total(impacts: Iterable[Impact], now: datetime) -> float:
    """No voice counts for more than one whole surprise, however much it writes."""

    def weighed(impact: Impact) -> float:
        return float(
            impact.relevance * impact.surprise * 0.5 ** ((now - datetime.fromisoformat(impact.known)) / _HALF_LIFE)
        )

    return math.fsum(min(max(math.fsum(map(weighed, own)), -1), 1) for own in by_voice(impacts).values())
