"""A machine on the record: whether it is this one, whether it answers, and which cards it has."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from hmas.harness.agents.hosts.gpus import Gpu, read_gpus
from hmas.harness.agents.hosts.settings import Card, HostSettings, split_address
from hmas.harness.agents.settings import AgentSettings
from hmas.harness.config import Config
from hmas.harness.errors import ConfigError
from hmas.harness.text import listing

_PATIENCE = 3.0
_SSH_PORT = 22


@dataclass(frozen=True)
class Host:
    name: str
    address: str | None
    cards: tuple[Card, ...] | None
    is_here: bool
    ssh: str | None
    """From the personal file only: a repository does not choose where its reader logs in."""
    is_ssh_ignored: bool
    ports: tuple[int, ...]
    """Where its agents are served. A firewall lets those through, if any."""

    @property
    def can_be_read(self) -> bool:
        return self.is_here or self.ssh is not None

    def gpus(self) -> list[Gpu] | None:
        """None if there is no way to ask. Raises GpusUnread."""
        return read_gpus(ssh=None if self.is_here else self.ssh) if self.can_be_read else None

    def why_down(self) -> str | None:
        """A port in its address must be open. Without one, a machine that refuses the connection has answered too."""
        if self.address is None:
            return None
        machine, port = split_address(self.address)
        if self.is_here and port is None:
            return None
        for each in (port,) if port else self.ports or (_SSH_PORT,):
            try:
                socket.create_connection((machine, each), _PATIENCE).close()
                return None
            except (OSError, UnicodeError) as error:
                if port is None and isinstance(error, ConnectionRefusedError):
                    return None
                cause = getattr(error, "strerror", None) or error
        return f"host {self.name} does not answer at {self.address} ({cause})"


def host_names(config: Config) -> list[str]:
    return list(config.section("hosts", {}))


def host_named(name: str, config: Config) -> Host:
    settings: HostSettings = config.sections["hosts"][name]
    # The project's table replaces the personal one of its name, but these two belong to the machine.
    own: HostSettings = config.personal.get("hosts", {}).get(name, HostSettings())
    here = settings.here if own.here is None else own.here
    agents: dict[str, AgentSettings] = config.section("agents", {})
    ports = (_port(agent.base_url) for agent in agents.values() if agent.host == name and agent.base_url)
    return Host(
        name,
        settings.address,
        own.cards if settings.cards is None else settings.cards,
        is_here=_seems_to_be_here(name, settings.address, own.ssh) if here is None else here,
        ssh=own.ssh,
        is_ssh_ignored=settings.ssh is not None and own.ssh is None,
        ports=tuple(dict.fromkeys(filter(None, ports))),
    )


def check_host(agent: str, settings: AgentSettings, config: Config) -> None:
    if settings.host is not None and settings.host not in (known := host_names(config)):
        raise ConfigError(
            f"agents.{agent}.host: there is no host {settings.host!r} (known: {listing(known, most=10) or 'none'}). "
            f"Add [hosts.{settings.host}], or leave `host` out."
        )


def _seems_to_be_here(name: str, address: str | None, ssh: str | None) -> bool:
    machine = split_address(address)[0].lower() if address else ""
    own_name = socket.gethostname().lower().partition(".")[0]
    if own_name in {name.lower(), machine.partition(".")[0]}:
        return True
    # With ssh, a loopback address is a tunnel.
    return ssh is None and (machine == "localhost" or _is_own_address(machine))


def _is_own_address(machine: str) -> bool:
    """Only an address of this machine can be bound. Nothing is sent."""
    try:
        family = socket.AF_INET6 if ipaddress.ip_address(machine).version == 6 else socket.AF_INET
        with socket.socket(family) as own:
            own.bind((machine, 0))
    except (ValueError, OSError):
        return False
    return True


def _port(url: str) -> int | None:
    try:
        return urlsplit(url).port or (443 if url.startswith("https") else 80)
    except ValueError:
        return None
