"""The dependencies that a manifest declares."""

import json
import re
import tomllib
from collections.abc import Iterator

from hmas.harness.source.roles import basename


def is_manifest(path: str) -> bool:
    return bool(
        re.fullmatch(r"package\.json|pyproject\.toml|Cargo\.toml|go\.mod|requirements.*\.(txt|in)", basename(path))
    )


def declared_dependencies(path: str, text: str) -> set[str]:
    """The names in a manifest; none if it does not parse."""
    name = basename(path)
    try:
        if name == "package.json":
            return set(_in_tables(json.loads(text)))
        if name in {"pyproject.toml", "Cargo.toml"}:
            return set(_in_tables(tomllib.loads(text)))
    except (ValueError, RecursionError):
        return set()
    if name == "go.mod":
        return set(re.findall(r"^(?:require)?[ \t]+(\S+) v\d\S*$", text, re.M))
    return set(re.findall(r"^\w[\w.-]*", text.lower(), re.M))


def _in_tables(table: object) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if key in {"optional-dependencies", "dependency-groups"} and isinstance(value, dict):
            for group in value.values():
                yield from _names(group)
        elif key.lower().endswith("dependencies"):
            yield from _names(value)
        else:
            yield from _in_tables(value)


def _names(requirements: object) -> Iterator[str]:
    for requirement in requirements if isinstance(requirements, list | dict) else ():
        if isinstance(requirement, str) and (name := re.match(r"[@\w][\w./-]*", requirement)):
            yield name[0].lower()
