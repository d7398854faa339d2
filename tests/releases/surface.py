"""All that programs may be written against, a line for each thing. A release adds its lines to surface.txt:

PYTHONPATH=tests python tests/releases/surface.py
"""

import contextlib
import dataclasses
import enum
import importlib
import inspect
import json
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import get_args

import click
import time_machine
from click.testing import CliRunner

from hmas.harness.cli.main import hmas
from hmas.harness.plugins import KINDS, registered
from hmas.harness.store.store import Store

from support.releases import FOLDER, STORES, unpacked

FILE = FOLDER / "surface.txt"
MODULES = ("batteries", "crucible", "harness", "harness.dashboard", "healthcheck", "invariants")
MADE_BY_HMAS = {"Checkup", "Evidence", "Statement", "Subject", "Visit"}
REPORTS = (
    *(
        "show 1",
        "show 2",
        "log",
        "health",
        "errors",
        "fleet",
        "scoreboard",
        "spend",
        "plugins",
        "seat list",
        "agent list",
    ),
    *("invariant list", "invariant show mean", "finding list", "finding show F1", "store verify", "store path"),
    *(
        "drill list",
        "drill show 1",
        "runbook list",
        "battery list",
        "market read prices.csv",
        "market regime prices.csv",
    ),
    *("market ledger hermes", "research allocate", "factors status campaign/campaign.yaml", "desk expiries"),
    *("desk forward status", "events list", "events items", "events show 1", "events signals --as-of 2024-02-07"),
    *("events regime", "events types", "events precedents 1", "events study news.csv --prices prices.csv"),
    *("hermes status", "hermes show 1", "hermes journal", "hermes feedback", "hermes breaker status", "check"),
)
"""They are run in a released project, for the keys of their JSON."""


def python_names():
    for name in (*MODULES, *(f"engines.{engine}" for engine in registered("engines"))):
        module = importlib.import_module(f"hmas.{name}")
        for export in module.__all__:
            yield from _described(f"hmas.{name}.{export}", getattr(module, export))


def _described(name, thing):
    yield name
    is_made = inspect.isclass(thing) and (dataclasses.is_dataclass(thing) or "__init__" in vars(thing))
    if inspect.isfunction(thing) or (is_made and thing.__name__ not in MADE_BY_HMAS):
        for place, each in enumerate(inspect.signature(thing).parameters.values()):
            yield f"{name}({each.name})"
            yield from [f"{name}({each.name}) is argument {place}"] * (each.kind <= each.POSITIONAL_OR_KEYWORD)
            yield from [f"{name}({each.name}) is optional"] * (each.default is not each.empty)
    if inspect.isclass(thing):
        members = (
            thing.__members__
            if issubclass(thing, enum.Enum)
            else vars(thing) | dict.fromkeys(getattr(thing, "__annotations__", ()))
        )
        for member, value in members.items():
            if not member.startswith("_"):
                function = getattr(value, "__func__", value)
                yield from _described(f"{name}.{member}", function if inspect.isfunction(function) else None)


def command_line(command=hmas, name="hmas"):
    yield name
    for parameter in command.params:
        for flag in (*parameter.opts, *parameter.secondary_opts) if isinstance(parameter, click.Option) else ():
            yield f"{name} {flag}"
            yield from (f"{name} {flag} {choice}" for choice in getattr(parameter.type, "choices", ()))
    for each in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from command_line(command.get_command(None, each), f"{name} {each}")


def settings_and_plugins():
    yield from (f"hook register_{kind}" for kind in KINDS)
    for kind in set(KINDS) - {"commands", "engines", "health_facts", "migrations"}:
        yield from (f"{kind.replace('_', ' ')}: {name}" for name in registered(kind))
    for name, entry in registered("config_sections").items():
        yield from _keys(f"setting {name}", entry.load())
    for name, entry in registered("tools").items():
        yield from (
            key for part in ("arguments", "result") for key in _keys(f"tool {name} {part}", getattr(entry.load(), part))
        )


def _keys(name, shape):
    for inner in get_args(shape):
        yield from _keys(name, inner)
    for field in dataclasses.fields(shape) if isinstance(shape, type) and dataclasses.is_dataclass(shape) else ():
        yield f"{name}.{field.name}"
        yield from _keys(f"{name}.{field.name}", field.type) if name.startswith("setting") else ()


def json_keys(project):
    """As of when the store was written, since what is listed depends on its age."""
    with Store.open_for_reading(project.root / ".git/hmas") as store:
        written = datetime.fromisoformat(store.rows("SELECT max(at) FROM beats")[0][0])
    with contextlib.chdir(project.root), time_machine.travel(written + timedelta(hours=1)):
        for command in REPORTS:
            done = CliRunner().invoke(hmas, [*command.split(), "--json"], catch_exceptions=False)
            assert done.stdout, f"{command}: {done.stderr}"
            yield from _paths(f"json of {command}: ", json.loads(done.stdout))


def _paths(path, value):
    if isinstance(value, dict):
        for key, each in value.items():
            yield f"{path}.{key}"
            yield from _paths(f"{path}.{key}", each)
    for each in value if isinstance(value, list) else ():
        yield from _paths(f"{path}[]", each)


def surface(project):
    return {*python_names(), *command_line(), *settings_and_plugins(), *json_keys(project)}


def main():
    with tempfile.TemporaryDirectory() as folder:
        lines = surface(unpacked(STORES[0], Path(folder))) | set(FILE.read_text().splitlines() if FILE.exists() else ())
    FILE.write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    main()
