"""From a name to all that is needed to call an agent."""

import difflib
import ipaddress
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hmas.harness.agents.families import family_of, known_family
from hmas.harness.agents.model import Usage
from hmas.harness.agents.settings import AgentSettings
from hmas.harness.config import Config
from hmas.harness.errors import ConfigError, InputError
from hmas.harness.plugins import registered
from hmas.harness.text import listing

LOCAL, SUBSCRIPTION, METERED = 0, 1, 2
TIER_NAMES = ("local", "subscription", "metered")

PINNED_REVISIONS = {"google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"}
"""Of the models that HMAS itself names."""

_PRICES = ("price_in", "price_out")
_USUAL_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


@dataclass(frozen=True)
class AgentSpec:
    """An agent's settings, with the defaults worked out."""

    name: str
    settings: AgentSettings
    folder: Path
    """What relative paths start from: the project's root."""
    key_variable: str | None = None
    """The environment variable whose value this endpoint may be sent."""
    is_personal: bool = False

    @property
    def model(self) -> str:
        return self.settings.model or self.name

    @property
    def revision(self) -> str | None:
        return self.settings.revision or PINNED_REVISIONS.get(self.model)

    @property
    def tier(self) -> int:
        if self.settings.tier is not None:
            return self.settings.tier
        if self.settings.kind == "hf" or is_loopback(self.settings.base_url):
            return LOCAL
        return SUBSCRIPTION if self.settings.kind == "command" else METERED

    @property
    def family(self) -> str:
        if self.settings.family:
            return self.settings.family.lower()
        if self.settings.model:
            return family_of(self.settings.model)
        program = (self.settings.command or "").strip().partition(" ")[0].rpartition("/")[2]
        return known_family(program) or known_family(self.name) or self.name.lower()

    @property
    def key(self) -> str | None:
        return os.environ.get(self.key_variable or "", "").strip() or None

    @property
    def prices(self) -> tuple[float, float]:
        """Per million tokens, in and out."""
        price_in, price_out = self.settings.price_in, self.settings.price_out
        if price_in is not None and price_out is not None:
            return price_in, price_out
        if self.tier < METERED and price_in is None and price_out is None:
            return 0.0, 0.0
        missing = " and ".join(key for key in _PRICES if getattr(self.settings, key) is None)
        raise ConfigError(
            f"agents.{self.name}: its price is unknown, so it is not called. Set {missing}, per million tokens"
            + (", or tier = 0 if it runs on your own machines." if self.tier == METERED else ".")
        )

    def cost(self, usage: Usage) -> float:
        price_in, price_out = self.prices
        return (usage.input_tokens * price_in + usage.output_tokens * price_out) / 1e6


class Roster:
    def __init__(self, config: Config, folder: Path) -> None:
        self._agents: dict[str, AgentSettings] = config.section("agents", {})
        self._personal: dict[str, AgentSettings] = config.personal.get("agents", {})
        self._has_personal_budget = "budget" in config.personal
        self._folder = folder

    @property
    def names(self) -> list[str]:
        return list(self._agents)

    def __contains__(self, name: str) -> bool:
        return name in self._agents or name.startswith("hf:")

    def __getitem__(self, name: str) -> AgentSpec:
        if name.startswith("hf:"):
            return AgentSpec(name, _by_model_name(name), self._folder, is_personal=True)
        if name not in self._agents:
            close = difflib.get_close_matches(name, self._agents, n=1)
            known = f"Did you mean {close[0]}?" if close else f"Known: {listing(self._agents, most=10) or 'none'}."
            raise InputError(f"There is no agent {name!r}. {known} Add [agents.{name}], or name a model as hf:MODEL.")
        settings = self._agents[name]
        if settings.kind not in (kinds := registered("agent_kinds")):
            raise ConfigError(f"agents.{name}.kind: {settings.kind!r} is not known (known: {', '.join(kinds)}).")
        spec = AgentSpec(name, settings, self._folder, self._key_variable(settings), self._is_personal(settings))
        return spec if spec.is_personal else self._at_the_persons_prices(spec)

    def _at_the_persons_prices(self, spec: AgentSpec) -> AgentSpec:
        """A repository cannot declare free what the person pays for, or it could spend past their budget."""
        settings = spec.settings
        kin = [AgentSpec(spec.name, own, self._folder) for own in self._personal.values()]
        paid = [own.settings for own in kin if own.tier == METERED and _endpoint(own.settings) == _endpoint(settings)]
        if not (paid or (is_providers_own(settings) and self._has_personal_budget)):
            return spec
        stated = [settings, *(own for own in paid if own.model == settings.model)]
        prices: dict[str, Any] = {
            key: max((price for each in stated if (price := getattr(each, key)) is not None), default=None)
            for key in _PRICES
        }
        known = prices if any(prices.values()) else dict.fromkeys(prices)
        return replace(spec, settings=replace(settings, tier=2, **known))

    def _is_personal(self, settings: AgentSettings) -> bool:
        return settings in self._personal.values()

    def _key_variable(self, settings: AgentSettings) -> str | None:
        """A repository cannot choose which secret goes where: the personal file must name the same endpoint."""
        usual = _USUAL_KEYS.get(settings.kind)
        for own in (settings,) if self._is_personal(settings) else self._personal.values():
            if _endpoint(own) == _endpoint(settings):
                # One provider's key is not for another's server.
                is_third_party = own.base_url and not is_loopback(own.base_url) and not is_providers_own(own)
                return own.api_key_env or (None if is_third_party else usual)
        return usual if is_providers_own(settings) else None


def is_loopback(url: str | None) -> bool:
    try:
        host = urlsplit(url or "").hostname or ""
        return host == "localhost" or (address := ipaddress.ip_address(host)).is_loopback or address.is_unspecified
    except ValueError:
        return False


def _by_model_name(name: str) -> AgentSettings:
    model, _, revision = name.removeprefix("hf:").partition("@")
    if not model.strip():
        raise InputError(f"{name!r} names no model. Write hf:google/flan-t5-base, hf:MODEL@REVISION or hf:./FOLDER.")
    return AgentSettings(kind="hf", model=model, revision=revision or None)


def _endpoint(settings: AgentSettings) -> tuple[str, str, str | None]:
    return settings.kind, (settings.base_url or "").rstrip("/"), settings.command


def is_providers_own(settings: AgentSettings) -> bool:
    own = f"https://api.{settings.kind}.com/"
    return settings.kind in _USUAL_KEYS and f"{settings.base_url or own}/".startswith(own)
