"""Remove old or secret artifacts. Their records stay, and each removal becomes one."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from hmas.harness.errors import InputError
from hmas.harness.store import chain
from hmas.harness.store.database import quoted
from hmas.harness.store.store import Store

_BATCH = 1000
_LONGEST_ID = 18


@dataclass(frozen=True)
class Trimmed:
    """`removed` lists digests; the sizes are in bytes."""

    dry_run: bool
    removed: tuple[str, ...]
    removed_size: int
    kept_size: int


def prune(
    store: Store, *, older_than: timedelta | None = None, max_size: int | None = None, dry_run: bool = False
) -> Trimmed:
    """Remove the artifacts last stored over `older_than` ago, and then the oldest until `max_size` bytes are left."""
    before = "" if older_than is None else chain.timestamp(datetime.now(UTC) - older_than)
    return _trim(store, store.artifacts.oldest(over=max_size, before=before), reason="prune", dry_run=dry_run)


def purge(store: Store, names: Sequence[str] = (), *, text: str | None = None, dry_run: bool = False) -> Trimmed:
    """Remove the payloads named by verification id or by digest, and every artifact that contains `text`."""
    held: dict[str, int] = {row["digest"]: row["size"] for row in store.rows("SELECT * FROM artifacts")}
    chosen = {_digest_named(store, name) for name in names}
    if text:
        chosen.update(_containing(store, held, text))
    return _trim(store, {digest: held[digest] for digest in held if digest in chosen}, reason="purge", dry_run=dry_run)


def records_containing(store: Store, text: str) -> list[str]:
    """The rows, as `verifications 3`, that hold `text` in a column, from where nothing can remove it."""
    return [
        f"{table} {row['id']}"
        for table in chain.chained_tables(store.database)
        for row in store.database.each(f"SELECT * FROM {quoted(table)}")
        if any(isinstance(value, str) and text in value for value in row)
    ]


def _digest_named(store: Store, name: str) -> str | None:
    if name.isdecimal() and len(name) <= _LONGEST_ID:
        if rows := store.rows("SELECT payload FROM verifications WHERE id = ?", [int(name)]):
            payload: str | None = rows[0]["payload"]
            return payload
    elif store.artifacts.holds(name) or store.rows("SELECT 1 FROM removals WHERE digest = ?", [name]):
        return name
    # The name is not repeated unless it is a number: it may be a secret, typed without --containing.
    what = f"verification {name}" if name.isdecimal() else "artifact with that SHA-256"
    raise InputError(
        f"{store.database.path} has no {what}, so nothing was removed. "
        "`hmas log` lists the ids, and --containing searches for text."
    )


def _containing(store: Store, digests: Iterable[str], text: str) -> Iterator[str]:
    # Most payloads are JSON, where quotes, backslashes and accents are escaped.
    forms = (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    spellings = {form.encode(errors="surrogateescape") for form in forms}
    for digest in digests:
        content = store.artifacts.on_disk(digest) or b""
        if any(spelling in content for spelling in spellings):
            yield digest


def _trim(store: Store, sizes: dict[str, int], *, reason: str, dry_run: bool) -> Trimmed:
    artifacts = store.artifacts
    if dry_run:
        return Trimmed(True, tuple(sizes), sum(sizes.values()), artifacts.total_size() - sum(sizes.values()))
    digests = list(sizes)
    removed: dict[str, int] = {}
    # In batches, with the lock free between them, or a long prune would make other writers give up.
    for start in range(0, len(digests), _BATCH):
        with store.database.transaction(write=True):
            batch = {digest: sizes[digest] for digest in digests[start : start + _BATCH] if artifacts.holds(digest)}
            artifacts.remove(batch, reason=reason)
        artifacts.discard(batch)
        removed |= batch
        time.sleep(0.01)
    if store.database.path.exists():
        artifacts.sweep()
    return Trimmed(False, tuple(removed), sum(removed.values()), artifacts.total_size())
