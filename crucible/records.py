"""Keep a bake-off's result, and read it back."""

import json
from dataclasses import asdict

from hmas.crucible.model import BakeOff
from hmas.harness.errors import InputError
from hmas.harness.redaction import Redactor
from hmas.harness.shapes import build
from hmas.harness.store.store import Store

_COLUMNS = "incumbent challenger decision reason gap level tasks_used tasks_paired tasks_missing".split()
_COLUMNS += ["incumbent_hard_fails", "challenger_hard_fails"]


def redacted(bakeoff: BakeOff, redactor: Redactor) -> BakeOff:
    safe: BakeOff = build(BakeOff, redactor.document(asdict(bakeoff)))
    return safe


def record(store: Store, bakeoff: BakeOff) -> None:
    payload = {"payload": json.dumps(asdict(bakeoff)).encode()}
    store.append_all(
        (
            "decisions",
            {"bakeoff": bakeoff.id, "seat": bakeoff.seat, "low": each.interval[0], "high": each.interval[1]}
            | {column: getattr(each, column) for column in _COLUMNS},
            payload,
        )
        for each in bakeoff.comparisons
    )


def recorded(store: Store, bakeoff: int | None) -> BakeOff:
    """By default the one that ended last."""
    sql = "SELECT bakeoff, payload FROM decisions WHERE ? IS NULL OR bakeoff = ? ORDER BY id DESC LIMIT 1"
    for number, payload in store.rows(sql, [bakeoff, bakeoff]):
        if (content := store.artifact(payload)) is None:
            raise InputError(f"The details of bake-off {number} were pruned. Its command, run again, makes them anew.")
        found: BakeOff = build(BakeOff, json.loads(content))
        return found
    which = "No bake-off" if bakeoff is None else f"No bake-off {bakeoff}"
    raise InputError(f"{which} has ended here. `hmas crucible run` starts one, or resumes one that was stopped.")
