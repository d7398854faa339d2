"""Configuration: the project's `hmas.toml` over the personal file. Plugins define the sections."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hmas.harness.errors import ConfigError
from hmas.harness.folders import user_folder
from hmas.harness.plugins import registered
from hmas.harness.process import KEY_VARIABLES
from hmas.harness.shapes import build
from hmas.harness.text import MEGABYTE, decode, read_text

if TYPE_CHECKING:
    from hmas.harness.git.change import Change
    from hmas.harness.git.tree import Tree

PROJECT_FILE = "hmas.toml"

_CHOOSE_THE_JUDGES = ("agents", "seats", "panel", "router")
"""In these, rules that a change brings with it cannot override a person's."""

Section = TypeVar("Section")


@dataclass(frozen=True)
class Config:
    """Validated sections by name. `notes` tell the user when the rules in force are not the ones on disk."""

    sections: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    personal: Mapping[str, Any] = field(default_factory=dict)
    """The sections of the personal file alone. A repository may not send its keys elsewhere, or raise its budget."""
    project: Mapping[str, Any] = field(default_factory=dict)
    is_from_the_change: bool = False
    """The base had no rules, so those in force were written by whoever is judged."""

    def section(self, name: str, default: Section) -> Section:
        section: Section = self.sections.get(name, default)
        return section


def load_config(change: "Change | None" = None, *, personal: Path | None = None) -> Config:
    """The rules for judging `change`. They come from its base, so that the judged cannot edit the judge."""
    files = _personal_file(personal)
    is_edited = change is not None and PROJECT_FILE in change.files
    if change and PROJECT_FILE in change.before:
        try:
            origin = f"{PROJECT_FILE} at the base" if is_edited else PROJECT_FILE
            config = _layered(files, {origin: _text_in(change.before)})
            return replace(
                config, notes=(f"The change edits {PROJECT_FILE}; the base's version was used.",) * is_edited
            )
        except ConfigError:
            if not is_edited:  # Otherwise no change could ever mend it.
                raise
    if change and is_edited:
        config = _layered(files, {PROJECT_FILE: _text_in(change.after)})
        # A change must not be able to shrink the record.
        sections = {name: section for name, section in config.sections.items() if name != "store"}
        sections |= {name: _person_first(config, name) for name in _CHOOSE_THE_JUDGES if name in config.personal}
        notes = (f"The base has no usable {PROJECT_FILE}; the new one was used.",)
        return replace(config, sections=sections, notes=notes, is_from_the_change=True)
    return _layered(files, {})


def config_on_disk(root: Path, *, personal: Path | None = None) -> Config:
    """The rules where no change is judged: those of the project at `root`, as they are now."""
    file = root / PROJECT_FILE
    project = {PROJECT_FILE: read_text(file, what="configuration", limit=MEGABYTE)} if file.exists() else {}
    return _layered(_personal_file(personal), project)


def _text_in(tree: "Tree") -> str:
    if PROJECT_FILE in tree and tree.size(PROJECT_FILE) > MEGABYTE:
        raise ConfigError(f"{PROJECT_FILE}: the configuration is over the limit of 1 MB. Is it the right file?")
    text = decode(tree.read(PROJECT_FILE))
    if text is None:
        raise ConfigError(f"{PROJECT_FILE}: the configuration is binary. Give text, in UTF-8 or UTF-16.")
    return text


def _person_first(config: Config, name: str) -> Any:
    own = config.personal[name]
    return config.sections[name] | own if isinstance(own, dict) else own


def _layered(personal: Mapping[str, str], project: Mapping[str, str]) -> Config:
    both = parse_config({**personal, **project})
    own, projects = (
        parse_config(each) if personal and project else both if each else {} for each in (personal, project)
    )
    KEY_VARIABLES.update(filter(None, (agent.api_key_env for agent in own.get("agents", {}).values())))
    return Config(both, personal=own, project=projects)


def _personal_file(named: Path | None) -> dict[str, str]:
    file = named or user_folder("config") / "config.toml"
    return {str(file): read_text(file, what="configuration", limit=MEGABYTE)} if named or file.exists() else {}


def parse_config(files: Mapping[str, str]) -> dict[str, Any]:
    """Validate texts, keyed by their names, and report every problem at once. Later files win, key by key."""
    merged: dict[str, Any] = {}
    problems: list[str] = []
    for origin, text in files.items():
        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            problems.append(f"{origin}: not valid TOML: {error}")
            continue
        for name, value in document.items():
            problems += (f"{origin}: {problem}" for problem in _problems(name, value))
            both_are_tables = isinstance(value, dict) and isinstance(merged.get(name), dict)
            merged[name] = merged[name] | value if both_are_tables else value
    if problems:
        raise ConfigError("\n  ".join(["The configuration needs mending:", *problems]))
    return {name: _validate(name, value) for name, value in merged.items()}


def _validate(name: str, value: object) -> Any:
    return build(registered("config_sections")[name].load(), value)


def _problems(name: str, value: object) -> Iterator[str]:
    known = registered("config_sections")
    if name not in known:
        yield f"{name}: unknown section (known: {', '.join(sorted(known))})"
        return
    try:
        _validate(name, value)
    except ValueError as error:
        yield from validation_problems(error, under=name)


def validation_problems(error: ValueError, *, under: str = "") -> Iterator[str]:
    """A pydantic error as one `place: cause` line per problem."""
    from pydantic import ValidationError

    if not isinstance(error, ValidationError):
        raise error
    for problem in error.errors():
        unknown = problem["type"] in {"extra_forbidden", "unexpected_keyword_argument"}
        cause = "unknown key" if unknown else problem["msg"].removeprefix("Value error, ").replace("tuple", "list")
        cause = re.sub(r"a (?:valid )?dictionary(?: or an instance of \w+)?", "a table", cause)
        place = ".".join(map(str, (under, *problem["loc"]))).lstrip(".")
        yield f"{place}: {cause}" if place else cause
