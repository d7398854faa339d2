"""A signal fires when enough independent voices, each of a confirmed impact, point one way. Fields are JSON keys."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hmas.engines.events.catalogue.view import CONFIRMED, Impact, View
from hmas.engines.events.grading.standings import standings
from hmas.engines.events.signals.voices import by_voice
from hmas.harness.text import plural


@dataclass(frozen=True, kw_only=True)
class Signal:
    asset: str
    channel: str
    stance: str
    direction: int
    fires: bool
    strength: float
    """From 0 to 1. It is 0 unless the signal fires."""
    voices: tuple[str, ...]
    """Of its confirmed impacts."""
    unconfirmed: int
    graduated: bool
    """It fires, and each type of event in it has shown an effect that clears the fees."""
    reason: str
    events: tuple[int, ...]


def signals(view: View, *, asset: str | None = None) -> list[Signal]:
    """Those that fire first."""
    settings, groups = view.project.settings, defaultdict[tuple[str, str, str, int], list[Impact]](list)
    for each in view.impacts(asset=asset, since=view.as_of - settings.signal_window):
        if each.stance:
            groups[each.asset, each.channel, each.stance, each.direction].append(each)
    voices = {key: by_voice(each for each in impacts if each.review == CONFIRMED) for key, impacts in groups.items()}
    graduates = {each.type for each in standings(view) if each.graduated} if any(voices.values()) else set()
    found = [
        _signal(impacts, voices[key], voices.get((*key[:3], -key[3]), ()), settings.confirmations, graduates)
        for key, impacts in groups.items()
    ]
    return sorted(found, key=lambda each: (not each.fires, -len(each.voices), each.asset, each.channel, each.stance))


def _signal(
    impacts: Sequence[Impact], voices: Collection[str], against: Collection[str], needed: int, graduates: set[str]
) -> Signal:
    first, trusted = impacts[0], [each for each in impacts if each.review == CONFIRMED]
    fires = len(voices) - len(against) >= needed
    sizes = [each.relevance * abs(each.surprise if each.stance == "follow" else each.sentiment) for each in trusted]
    reason = f"{plural(len(voices), 'independent confirmation')}{f' and {len(against)} against' * bool(against)}"
    return Signal(
        asset=first.asset,
        channel=first.channel,
        stance=str(first.stance),
        direction=first.direction,
        fires=fires,
        strength=round(statistics.fmean(sizes), 4) if fires else 0.0,
        voices=tuple(sorted(voices)),
        unconfirmed=len(impacts) - len(trusted),
        graduated=fires and {each.type for each in trusted} <= graduates,
        reason=reason if fires else f"{reason}; it takes {needed}{' more than those' * bool(against)}",
        events=tuple(sorted({each.event for each in impacts})),
    )
