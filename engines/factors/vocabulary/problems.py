"""Read YAML files to their end, so that every problem is reported at once."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml

from hmas.engines.factors.vocabulary.yaml_file import loaded, unseen_cause
from hmas.harness.documents import DocumentError, validated
from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, read_text

Shape = TypeVar("Shape")


@dataclass
class Problems:
    folder: Path
    """Names are from here."""
    found: list[str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    """Of each file that was read."""

    def add(self, origin: str, cause: object) -> None:
        self.found.append(f"{origin}: {str(cause).rstrip('.')}")

    def text(self, name: str) -> str | None:
        try:
            self.texts[name] = read_text(self.folder / Path(name).expanduser(), what="file", limit=MEGABYTE)
        except InputError as error:
            self.found.append(str(error).rstrip("."))
        except (RuntimeError, ValueError):
            self.add(repr(name), "it is no path")
        return self.texts.get(name)

    def mapping(self, name: str) -> dict[str, Any] | None:
        if (text := self.text(name)) is None:
            return None
        try:
            document = loaded(text)
        except yaml.MarkedYAMLError as error:
            origin = f"{name}, line {error.problem_mark.line + 1}" if error.problem_mark else name
            self.add(origin, f"not valid YAML: {error.problem}. {unseen_cause(text)}".rstrip())
        except (yaml.YAMLError, ValueError) as error:
            self.add(name, f"not valid YAML: {' '.join(str(error).split())}")
        else:
            if isinstance(document, dict):
                return {str(key): value for key, value in document.items()}
            self.add(name, "it must hold keys and values")
        return None

    def whole(self, shape: type[Shape], values: object, origin: str) -> Shape | None:
        if not isinstance(values, Mapping):
            self.add(origin, "it must hold keys and values")
            return None
        try:
            return validated(shape, values, origin=origin)
        except DocumentError as error:
            self.found += error.problems
            return None

    def what_is_sound(self, shape: type[Shape], values: Mapping[str, Any], origin: str) -> Shape:
        """A key that is wrong or empty keeps its default, so that the rest can be checked. So does a key within one."""
        assert dataclasses.is_dataclass(shape)
        sound = {}
        for key, value in values.items():
            if value is None:
                continue
            if self.whole(shape, {key: value}, origin):
                sound[key] = value
            elif isinstance(value, Mapping):
                part = {name: each for name, each in value.items() if _fits(shape, {key: {name: each}})}
                sound |= {key: part} if _fits(shape, {key: part}) else {}
        return validated(shape, sound, origin=origin)


def _fits(shape: type[Shape], values: Mapping[str, Any]) -> bool:
    return Problems(Path()).whole(shape, values, "") is not None
