"""Tranches that a person has released. Each is a signature on one strategy, one number and one weight."""

import hashlib
from dataclasses import dataclass

from hmas.engines.research.registry import Entry
from hmas.harness.approval.approvals import Approval, Request, is_signed
from hmas.harness.approval.signers import Signer, Signers
from hmas.harness.errors import InputError
from hmas.harness.store.store import Store


@dataclass(frozen=True, kw_only=True)
class Tranche:
    strategy: str
    number: int
    weight: float
    """The most that the strategy may have with it, as a share of all capital."""
    until: str
    """The last bar at the time."""
    summary: str

    def request(self, entry: Entry) -> Request:
        """Stored signatures depend on this form: it can never change."""
        parts = (entry.name, entry.mandate, entry.code, entry.until, self.number, f"{self.weight:.10f}", self.until)
        return Request(
            "tranche", entry.name, self.summary, hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()
        )


def released(store: Store, entry: Entry, signers: Signers) -> list[Tranche]:
    """In order. A row that no listed signer signed is nothing."""
    found: list[Tranche] = []
    for row in store.rows("SELECT * FROM tranches WHERE strategy = ? ORDER BY id", [entry.name]):
        tranche = Tranche(**{key: row[key] for key in ("strategy", "number", "weight", "until", "summary")})
        if tranche.number == len(found) + 1 and is_signed(tranche.request(entry), row, signers):
            found.append(tranche)
    return found


def release(store: Store, entry: Entry, tranche: Tranche, signer: Signer, signers: Signers) -> Approval:
    approval = Approval.of(tranche.request(entry), signer)
    with store.database.transaction(write=True):
        if len(released(store, entry, signers)) + 1 != tranche.number:
            raise InputError(f"Tranche {tranche.number} of {entry.name} has been released in the meantime.")
        store.append("tranches", vars(tranche) | approval.columns)
    return approval
