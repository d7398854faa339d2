"""Stores made by these migrations exist: add to the list, and never edit it.

Texts are in columns, since artifacts can be pruned, and an archive that comes later is woven in among them.
"""

from hmas.harness.store.migrations import Migration, added_index, chained_table

_NUMBERS = {"relevance": float, "sentiment": float, "surprise": float, "novelty": float}

MIGRATIONS: list[Migration] = [
    chained_table(
        "event_items",
        {"key": str, "identity": str, "source": str, "origin": str, "publisher": str, "url": str}
        | {"title": str, "text": str, "happened": str, "seen": str, "known": str, "backfilled": int},
        indexed=["key", "identity"],
    ),
    added_index("event_items", "known", "happened", "key"),
    chained_table(
        "event_readings",
        {"item": int, "topic": str, "channel": str, "sentiment": float, "surprise": float, "links": str}
        | {"read_by": str, "embedder": str, "vector": str},
        indexed=["item"],
    ),
    chained_table(
        "event_reports",
        {"item": int, "version": int, "event": int, "voice": str, "is_copy": int, **_NUMBERS},
        indexed=["event"],
    ),
    added_index("event_reports", "item", "version"),
    chained_table(
        "event_impacts",
        {"item": int, "version": int, "asset": str, **_NUMBERS}
        | {"stance": str, "direction": int, "horizon": int, "matures": str, "corroborates": int},
        indexed=["asset"],
    ),
    added_index("event_impacts", "item", "version"),
    chained_table(
        "event_reviews",
        {"item": int, "asset": str, "status": str, "reviewer": str, "quote": str, "reason": str},
        indexed=["item"],
    ),
    chained_table("event_regimes", {"as_of": str, "stress": float, "channels": str, "impacts": int}),
    chained_table(
        "event_scores",
        {"item": int, "asset": str, "type": str, "direction": int, "entered": str, "exited": str}
        | {"raw_return": float, "abnormal_return": float, "prices": str},
        indexed=["item"],
    ),
    chained_table("event_scorings", {"scored": int, "settled_through": int}),
    chained_table("event_standings", {"type": str, "graduated": int, "reason": str}, indexed=["type"]),
]
