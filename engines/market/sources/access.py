"""Find a source by its name, with the address and the key that it may be given."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from hmas.engines.market.project import Project
from hmas.engines.market.settings import MarketSettings
from hmas.engines.market.sources.model import Source
from hmas.harness.config import Config
from hmas.harness.errors import ConfigError, InputError
from hmas.harness.plugins import registered


@dataclass(frozen=True, kw_only=True)
class Access:
    name: str
    source: Source
    settings: MarketSettings
    url: str | None
    folder: Path | None
    key: str | None = field(repr=False)
    key_problem: str | None
    """Why the provider cannot be asked. What is cached can still be used."""


def access_to(name: str | None, *, config: Path | None = None) -> Access:
    """By default the source of `[market]`. `config` is the personal file."""
    project = Project.open(config=config)
    root, rules = project.root, project.config
    settings = rules.section("market", MarketSettings())
    known = registered("market_sources")
    if strangers := settings.urls.keys() - known.keys():
        raise ConfigError(f"market.urls.{min(strangers)}: there is no such source. There are: {', '.join(known)}.")
    if (name := name or settings.source) not in known or name is None:
        cause = f"There is no source {name!r}" if name else "Name a source with --source, or as `source` in [market]"
        raise InputError(f"{cause}. There are: {', '.join(known)}.")
    source: Source = known[name].load()
    url = source.url and settings.urls.get(name, source.url)
    problem = _key_problem(name, source, url, rules)
    return Access(
        name=name,
        source=source,
        settings=settings,
        url=url,
        folder=root / os.path.expanduser(settings.folder) if settings.folder else None,  # noqa: PTH111
        key=os.environ[source.key_variable].strip() if source.key_variable and not problem else None,
        key_problem=problem,
    )


def _key_problem(name: str, source: Source, url: str | None, rules: Config) -> str | None:
    if not source.key_variable:
        return None
    if url not in (source.url, rules.personal.get("market", MarketSettings()).urls.get(name)):
        return f"{source.key_variable} is withheld, since only the project's file names {url}. Name it in your own too."
    if not os.environ.get(source.key_variable, "").strip():
        return f"it needs a key. Set {source.key_variable} in the environment."
    return None
