"""Where the record of the hosts and the machines differ."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from hmas.harness.agents.hosts.cards import has_its_size, is_the_same, paired
from hmas.harness.agents.hosts.gpus import Gpu, GpusUnread, NoDriver
from hmas.harness.agents.hosts.host import Host, host_named, host_names
from hmas.harness.agents.hosts.settings import Card
from hmas.harness.config import Config
from hmas.harness.parallel import in_parallel
from hmas.harness.sizes import size_text
from hmas.harness.text import plural


@dataclass
class HostReport:
    host: str
    here: bool
    cards: list[Gpu] | None = None
    """Those found; None if they were not read."""
    unreachable: str | None = None
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def survey(config: Config, names: Collection[str]) -> list[HostReport]:
    """Look at these hosts. If a card is movable, the others are searched for it too."""
    hosts = [host_named(name, config) for name in host_names(config)] if names else []
    if not any(card.movable for host in hosts for card in host.cards or ()):
        hosts = [host for host in hosts if host.name in names]
    reports = dict(zip(hosts, in_parallel(_looked_at, hosts), strict=True))
    missing: dict[Host, list[Card]] = {}
    unrecorded: dict[Host, list[Gpu]] = {}
    for host, report in reports.items():
        pairing = paired(host.cards or (), report.cards or ())
        missing[host], unrecorded[host] = list(pairing.missing), list(pairing.unrecorded)
        report.differences += (
            f"card {gpu.index}, {gpu.name}, has {_size(gpu)} and is recorded with {size_text(card.memory)}"
            for card, gpu in pairing.pairs
            if not has_its_size(card, gpu)
        )
    for card, home, found_on in _moved(missing, unrecorded):
        verb = "is found" if reports[home].cards is not None else "seems to be"
        move = f"the movable {card.name} is recorded on {home.name} and {verb} on {found_on.name}"
        for host in (home, found_on):
            reports[host].differences.append(move)
    for host, report in reports.items():
        if report.cards is not None and host.cards is not None:
            report.differences += _leftovers(missing[host], unrecorded[host])
    return [report for report in reports.values() if report.host in names]


def _looked_at(host: Host) -> HostReport:
    report = HostReport(host.name, host.is_here, unreachable=host.why_down())
    if report.unreachable:
        return report
    try:
        report.cards = host.gpus()
    except GpusUnread as error:
        if host.cards or not isinstance(error, NoDriver):
            report.unreachable = f"the cards of {host.name} cannot be read: {error}"
    if host.is_ssh_ignored and not host.is_here:
        report.notes.append("`ssh` is not taken from a repository's file: set it in the personal one")
    elif not host.can_be_read and host.cards:
        report.notes.append("to check its cards, set `ssh` in the personal file, or `here = true` on that machine")
    if not (host.address or host.can_be_read):
        report.notes.append("it has no `address`, so whether it is up is not known")
    if report.cards and host.cards is None:
        report.notes.append("it has no `cards` on the record to compare with")
    return report


def _moved(missing: dict[Host, list[Card]], unrecorded: dict[Host, list[Gpu]]) -> Iterator[tuple[Card, Host, Host]]:
    """Takes each movable card that is on another host out of both lists."""
    for home, cards in missing.items():
        for card in [card for card in cards if card.movable]:
            strays = (
                (host, gpu)
                for host, gpus in unrecorded.items()
                for gpu in gpus
                if host.cards is not None and is_the_same(card, gpu)
            )
            if stray := next(strays, None):
                cards.remove(card)
                unrecorded[stray[0]].remove(stray[1])
                yield card, home, stray[0]


def _leftovers(missing: list[Card], unrecorded: list[Gpu]) -> Iterator[str]:
    for card, count in Counter(missing).items():
        cards = plural(count, "movable card" if card.movable else "card")
        yield f"recorded and not found: {cards}, {card.name} with {size_text(card.memory)}"
    for (name, size), count in Counter((gpu.name, _size(gpu)) for gpu in unrecorded).items():
        yield f"found and not recorded: {plural(count, 'card')}, {name} with {size}"


def _size(gpu: Gpu) -> str:
    return "unknown memory" if gpu.memory is None else size_text(gpu.memory)
