"""The one path to a venue. It needs the switch, a closed breaker, a live approval and passed gates, all at once."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from hmas.engines.desk.artifacts.shelf import adapter
from hmas.engines.hermes.approval import decision_on, is_used
from hmas.engines.hermes.execution.breaker import guarded, halt_of, tripping
from hmas.engines.hermes.execution.model import Order, Venue, VenueReport
from hmas.engines.hermes.execution.reconciling import last_report, reconcile, record_report
from hmas.engines.hermes.execution.settings import PAPER, ExecutionSettings
from hmas.engines.hermes.proposals import Filed
from hmas.engines.hermes.risk.examining import Finding, require_passed
from hmas.engines.hermes.workplace import Hermes, Refused
from hmas.engines.market.ledger.model import Leg
from hmas.harness.errors import ConfigError, Exit, HmasError
from hmas.harness.plugins import registered


class SwitchedOff(HmasError):
    exit_status = Exit.UNDECIDED


@dataclass(frozen=True)
class Executed:
    proposal: int
    status: Literal["working", "filled", "partial", "rejected", "settled", "refused"]
    """`rejected` is the venue's word. `refused` is Hermes', and then nothing reached the venue."""
    reason: str
    fills: tuple[Leg, ...] = ()


def execute(hermes: Hermes, filed: Filed) -> Executed:
    """Safe to repeat after any crash: the venue is asked first whether it has the order."""
    if (earlier := last_report(hermes.store, filed.hash)) and earlier.status != "working":
        return _executed(filed, earlier)
    if not _settings(hermes).enabled:
        raise SwitchedOff("Execution is switched off. Set `enabled = true` under [execution] in hmas.toml.")
    name = venue_name(hermes)
    with guarded(hermes):
        venue = _venue(hermes, name)
        if filed.hash not in (reports := reconcile(hermes, venue)):
            try:
                findings = _authorised(hermes, filed, name, list(reports.values()))
            except Refused as refusal:
                return _refused(hermes, filed, str(refusal))
            order = bridge(filed)
            if not is_used(hermes, filed):
                row: dict[str, str | int] = {
                    "key": order.key,
                    "proposal": filed.id,
                    "venue": name,
                    "gates": json.dumps(list(map(asdict, findings))),
                }
                hermes.store.append("venue_orders", {**row, "document": adapter(Order).dump_json(order).decode()})
            venue.place(order)
            if filed.hash not in (reports := reconcile(hermes, venue)):
                raise HmasError(f"the venue took the order of proposal {filed.id}, and has no record of it")
        return _executed(filed, reports[filed.hash])


def bridge(filed: Filed) -> Order:
    proposal = filed.proposal
    return Order(
        **{name: getattr(proposal, name) for name in ("book", "subject", "legs", "lots", "as_of", "is_replay")},
        key=filed.hash,
        tag=filed.tag,
        instrument="stock" if proposal.kind == "allocate" else "option",
    )


def reconcile_now(hermes: Hermes) -> int:
    """Also during a halt, so that the ledger is right when a person looks. Returns the number of reports."""
    name = venue_name(hermes)
    with watched(hermes):
        return len(reconcile(hermes, _venue(hermes, name)))


def watched(hermes: Hermes) -> contextlib.AbstractContextManager[None]:
    return tripping(hermes) if halt_of(hermes) else guarded(hermes)


def _settings(hermes: Hermes) -> ExecutionSettings:
    return hermes.project.config.section("execution", ExecutionSettings())


def venue_name(hermes: Hermes) -> str:
    if (name := _settings(hermes).venue) not in (known := registered("venues")):
        raise ConfigError(f"execution.venue: there is no venue {name!r}. There are: {', '.join(known)}.")
    for (earlier,) in hermes.store.rows("SELECT venue FROM venue_orders WHERE venue != ? LIMIT 1", [name]):
        raise ConfigError(
            f"execution.venue: this store's books are those of {earlier}. Give {name} its own, with HMAS_HOME."
        )
    return name


def _venue(hermes: Hermes, name: str) -> Venue:
    venue: Venue = registered("venues")[name].load()(hermes.project, hermes.store)
    return venue


def _authorised(hermes: Hermes, filed: Filed, venue: str, reports: Sequence[VenueReport]) -> list[Finding]:
    if filed.proposal.is_replay and venue != PAPER:
        raise Refused(f"Proposal {filed.id} is a replay, which only the paper venue takes.")
    is_closing = filed.proposal.kind == "close"
    if any(report.status == "working" and (report.tag == filed.tag or not is_closing) for report in reports):
        raise Refused("Another order is still working, so what is at risk is not known.")
    _require_approval(hermes, filed)
    findings = require_passed(hermes, filed)
    _require_approval(hermes, filed)  # The gates take time.
    return findings


def _require_approval(hermes: Hermes, filed: Filed) -> None:
    if (decision := decision_on(hermes, filed)).status != "approved":
        raise Refused(f"Proposal {filed.id} has no live approval: {decision.words.rstrip('.')}.")


def _refused(hermes: Hermes, filed: Filed, reason: str) -> Executed:
    """An order that was recorded before a crash, and never reached the venue, ends here."""
    if is_used(hermes, filed):
        order = bridge(filed)
        never_placed = f"it was never placed. {reason.rstrip('.')}"
        record_report(
            hermes,
            VenueReport(
                key=order.key, book=order.book, tag=order.tag, status="rejected", at=hermes.now, reason=never_placed
            ),
        )
    return Executed(filed.id, "refused", reason)


def _executed(filed: Filed, report: VenueReport) -> Executed:
    return Executed(filed.id, report.status, report.reason, report.fills)
