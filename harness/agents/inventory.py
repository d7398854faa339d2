"""What is configured, and what would stop a call, as far as can be told without making one."""

from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.agents.hosts.host import check_host
from hmas.harness.agents.roster import AgentSpec, is_providers_own
from hmas.harness.agents.router import Router
from hmas.harness.agents.settings import AgentSettings
from hmas.harness.errors import ConfigError


@dataclass(frozen=True)
class Listed:
    name: str
    kind: str
    model: str | None
    family: str
    tier: int
    price_in: float | None
    price_out: float | None
    host: str | None
    seats: list[str]
    problems: list[str]


def inventory(router: Router) -> list[Listed]:
    agents: dict[str, AgentSettings] = router.config.section("agents", {})
    seats = router.seats.values()
    return [
        _listed(router, name, settings, [seat.name for seat in seats if name in seat.holders])
        for name, settings in agents.items()
    ]


def callable_agent(router: Router, name: str) -> AgentSpec:
    """Raises an HmasError if its name, kind, price or host is unknown."""
    spec = router.roster[name]
    _ = spec.prices
    check_host(name, spec.settings, router.config)
    return spec


def _listed(router: Router, name: str, settings: AgentSettings, seats: list[str]) -> Listed:
    prices: tuple[float | None, float | None] = settings.price_in, settings.price_out
    try:
        spec = router.roster[name]
        problems = list(_key_problems(spec))
    except ConfigError as error:
        spec, problems = AgentSpec(name, settings, router.folder), [str(error)]
    try:
        prices = spec.prices
    except ConfigError as error:
        problems.append(str(error))
    try:
        check_host(name, settings, router.config)
    except ConfigError as error:
        problems.append(str(error))
    return Listed(name, settings.kind, settings.model, spec.family, spec.tier, *prices, settings.host, seats, problems)


def _key_problems(spec: AgentSpec) -> Iterator[str]:
    """A server of one's own may need no key, so none is missed unless one is named."""
    settings, place = spec.settings, f"agents.{spec.name}"
    if settings.api_key_env and settings.api_key_env != spec.key_variable:
        yield (
            f"{place}: {settings.api_key_env} is withheld, since only the repository's file names it for this "
            "endpoint. Give an agent the same kind, base_url and api_key_env in your personal file."
        )
    elif spec.key is None and (settings.api_key_env or is_providers_own(settings)):
        yield f"{place}: its key is missing. Set {spec.key_variable}."
