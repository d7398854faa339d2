"""The catalogue's records, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import say
from hmas.harness.text import listing, plural, shortened

if TYPE_CHECKING:
    from hmas.engines.events.catalogue.ingesting import Ingested
    from hmas.engines.events.catalogue.precedents import Precedents
    from hmas.engines.events.catalogue.view import Event, StoredItem, View
    from hmas.engines.events.grading.moves import Prices
    from hmas.engines.events.grading.scoring import Scored
    from hmas.engines.events.grading.standings import Standing
    from hmas.engines.events.signals.confirming import Reviews
    from hmas.engines.events.signals.firing import Signal
    from hmas.engines.events.signals.overlay import RegimeVector

_WAYS = {1: "up", -1: "down", 0: "-"}
_NOTHING = "Nothing of the kind was known by then. `hmas events ingest FILE` reads the news."


def ingested(done: Ingested) -> Iterator[str]:
    yield from done.notes
    added, rest = (
        f"Added {done.added:,} of {plural(done.read, 'item')}",
        " The rest were there already." * (done.added < done.read),
    )
    yield f"{added}: {plural(done.events, 'new event')}.{rest}" if done.added else f"{added}.{rest}"
    if done.backfilled:
        yield f"Marked {done.backfilled:,} as backfilled: each counts from its own time, and not from when it was seen."
    if done.revised:
        yield f"Worked out {plural(done.revised, 'later item')} again."
    if done.unlinked:
        yield f"No asset was found in {done.unlinked:,}. [events.assets] lists the names to look for."
    if done.escalated:
        yield f"A model was asked about {done.escalated:,} ({done.escalated / done.added:.0%})."
    yield from reviewed(done.reviews)


def reviewed(reviews: Reviews) -> list[str]:
    verdicts = [
        f"{count:,} {name}" for name in ("confirmed", "refuted", "unproven") if (count := getattr(reviews, name))
    ]
    lines = [f"The top tier's verdicts: {', '.join(verdicts)}."] * bool(verdicts)
    if reviews.waiting:
        advice = reviews.problem or "`hmas events confirm` goes on."
        lines.append(f"Unconfirmed, and so trusted with nothing: {plural(reviews.waiting, 'impact')}. {advice}")
    return lines


def scored(done: Scored, prices: Prices | None) -> Iterator[str]:
    right = f", of which {done.right:,} came true ({done.right / done.scored:.0%})" if done.scored else ""
    yield (
        "Scored "
        f"{plural(done.scored, 'prediction')}{right}.{f' Not yet mature: {done.immature:,}.' * bool(done.immature)}"
    )
    if done.given_up:
        yield f"Gave up on {done.given_up:,}."
    for cause, assets in done.unscored.items():
        yield f"Unscored, {cause}: {listing(f'{count:,} on {asset}' for asset, count in assets.items())}."
    if prices and "no prices" in done.unscored:
        yield f"{prices.name} has {listing(prices.returns)}. For one series, say whose it is with --prices-of."


def vector(found: RegimeVector) -> list[str]:
    left_out = f"Left out, as unconfirmed: {plural(found.unconfirmed, 'impact')}."
    return [
        *(found.lines or ["No confirmed surprise concerns the whole market."]),
        *[left_out] * bool(found.unconfirmed),
    ]


def print_events(view: View, events: Sequence[Event]) -> None:
    heading = ("ID", "Known", "Assets", "Topic", "Rel", "Sent", "Surp", "Nov", "Voices", "Title")
    rows = [
        (
            *(each.id, _time(view, each.known) + "*" * each.backfilled),
            *(listing(dict.fromkeys(impact.asset for impact in each.impacts), most=1) or None, each.topic),
            *(f"{each.relevance:.1f}", f"{each.sentiment:+.2f}", f"{each.surprise:+.2f}", f"{each.novelty:.2f}"),
            *(len(each.voices), shortened(each.title, 60)),
        )
        for each in events
    ]
    _print(view, heading, rows, is_marked=any(each.backfilled for each in events))


def print_event(event: Event) -> None:
    say(event.title, f"Topic {event.topic}, on the channel {event.channel}. Voices: {listing(event.voices)}.", "")
    rows = [
        (
            *(
                each.asset,
                each.voice,
                each.relevance,
                f"{each.sentiment:+.2f}",
                f"{each.surprise:+.2f}",
                f"{each.novelty:.2f}",
            ),
            *(each.stance, _WAYS[each.direction], each.review if each.direction else None),
        )
        for each in event.impacts
    ]
    if rows:
        print_columns(
            ("Asset", "Voice", "Relevance", "Sentiment", "Surprise", "Novelty", "Stance", "Predicts", "Review"), rows
        )
        say("")


def print_items(view: View, items: Sequence[StoredItem]) -> None:
    rows = [
        (
            *(
                each.event,
                _time(view, each.happened),
                _time(view, each.seen),
                _time(view, each.known) + "*" * each.backfilled,
            ),
            *(each.publisher + f" (from {each.voice})" * (each.voice != each.publisher), shortened(each.title, 60)),
        )
        for each in items
    ]
    heading = ("Event", "Happened", "Seen", "Known", "Publisher", "Title")
    _print(view, heading, rows, is_marked=any(each.backfilled for each in items))


def print_precedents(view: View, found: Precedents) -> None:
    kind = "good" if found.sentiment > 0 else "bad" if found.sentiment < 0 else "neutral"
    say(f"It is {kind} news for {found.asset}, on the topic {found.topic}.")
    if not found.precedents:
        say("No earlier event is like it.")
        return
    rows = [
        (
            each.event,
            _time(view, each.known),
            f"{each.similarity:.2f}",
            each.move and f"{each.move.abnormal_return:+.2%}",
            shortened(each.title, 70),
        )
        for each in found.precedents
    ]
    print_columns(("ID", "Known", "Alike", "Then", "Title"), rows, right={0, 3})
    if found.mean_abnormal_return is None:
        say("No move is known for them. Give --prices, or run `hmas events score`.")
    else:
        say(
            f"Over {found.measured}, the mean abnormal return was {found.mean_abnormal_return:+.2%}. That is a "
            "description, and no test."
        )


def print_signals(signals: Sequence[Signal]) -> None:
    if not signals:
        say("No recent event predicts anything. --as-of looks at another time.")
        return
    rows = [
        (
            *(each.asset, each.channel, each.stance, _WAYS[each.direction]),
            f"{each.strength:.2f}{' graduated' * each.graduated}" if each.fires else "no",
            each.reason + f"; {each.unconfirmed} unconfirmed" * bool(each.unconfirmed),
        )
        for each in signals
    ]
    print_columns(("Asset", "Channel", "Stance", "Predicts", "Fires", "Why"), rows)


def print_types(types: Sequence[Standing]) -> None:
    rows = [
        (
            each.type,
            each.predictions,
            f"{each.right:.0%}",
            f"{each.effect:+.3%}",
            f"{'yes' if each.graduated else 'no'}: {each.reason}",
        )
        for each in types
    ]
    if rows:
        print_columns(("Type", "Scored", "Right", "Effect", "Graduated"), rows, right={1, 2, 3})


def _print(view: View, heading: Sequence[str], rows: Sequence[Sequence[object]], *, is_marked: bool) -> None:
    if not rows:
        say(_NOTHING)
        return
    print_columns(heading, rows, right={0})
    say(f"Times are in {view.project.zone}.{' * marks a backfilled archive.' * is_marked}")


def _time(view: View, stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone(view.project.zone):%Y-%m-%d %H:%M}"
