"""The files of one configuration. Only those in its folder are read, and none is run."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from hmas.batteries.importing.model import Untranslatable
from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, read_text

LINK = "file://"
STRUCTURED = (".yaml", ".yml", ".json")

_LARGEST_FILE = 32 * MEGABYTE
_MOST_VALUES = 2_000_000
_MOST_TEXT = 2 * _LARGEST_FILE
_CODE = re.compile(r"\.(?:[cm]?[jt]s|py|rb|sh)(?::[\w.]+)?$|^(?:package|exec):")
_NOT_TEXT = re.compile(r"\.(?:pdf|xlsx?|png|jpe?g|gif|webp|bmp|svg|mp[34]|wav|ogg|webm|mov)(?:#.*)?$", re.I)
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+",
    "float": r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?",
    "merge": "<<",
}


class _Yaml12(yaml.SafeLoader):
    """promptfoo reads YAML 1.2, where `no` and `12:30` are text. PyYAML by itself makes them false and 750."""

    _pairs = 0

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """A `<<` copies what it merges, so a few lines of them could fill the memory."""
        super().flatten_mapping(node)
        self._pairs += len(node.value)
        if self._pairs > _MOST_VALUES:
            raise _too_large()


_Yaml12.yaml_implicit_resolvers = {
    None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{pattern})\Z")) for tag, pattern in _SCALARS.items()]
}
_Yaml12.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


@dataclass(frozen=True)
class Folder:
    root: Path

    def find(self, link: str) -> list[Path]:
        """The files that a `file://` link names, which may be a glob."""
        name = link.removeprefix(LINK)
        if _CODE.search(name):
            raise Untranslatable(f"{name} is code, which is not run")
        if "://" in name or _NOT_TEXT.search(name):
            raise Untranslatable(f"{name} is not a local file of text")
        self._require_inside(self.root / name, name)
        try:
            files = [self.root / name] if (self.root / name).is_file() else sorted(self.root.glob(name))
        except (OSError, ValueError, NotImplementedError):
            files = []
        if not files:
            raise Untranslatable(f"there is no file {name}")
        for file in files:
            self._require_inside(file, name)
            if _CODE.search(file.name) or _NOT_TEXT.search(file.name):
                raise Untranslatable(f"{file.name} is not a file of plain text")
        return files

    def documents(self, link: str) -> list[Any]:
        return [read_document(file) for file in self.find(link)]

    def _require_inside(self, file: Path, name: str) -> None:
        if re.search(r"[\0\ud800-\udfff]", name) or not file.resolve().is_relative_to(self.root.resolve()):
            raise Untranslatable(f"{name} is outside the configuration's folder")


def is_link(value: object) -> bool:
    return isinstance(value, str) and value.startswith((LINK, "package:"))


def read_file(file: Path) -> str:
    return read_text(file, what="promptfoo file", limit=_LARGEST_FILE).replace("\r\n", "\n")


def read_document(file: Path) -> Any:
    try:
        return parse(read_file(file))
    except Untranslatable as error:
        raise InputError(f"{file}: {error}.") from None


def parse(text: str) -> Any:
    """JSON or YAML, with aliases and each `$ref` to a part of it written out."""
    try:
        try:
            document = json.loads(text)
        except ValueError:
            document = yaml.load(text, _Yaml12)
        return _written_out(document, document, _Allowance())
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise Untranslatable(f"not valid YAML or JSON{place}: {getattr(error, 'problem', error)}") from None
    except (AttributeError, LookupError, TypeError):  # As PyYAML takes `!!bool maybe` and its like.
        raise Untranslatable("not valid YAML: a value does not fit its `!!` tag") from None
    except RecursionError:
        raise Untranslatable("it holds itself, or is nested too deeply") from None


@dataclass
class _Allowance:
    values: int = _MOST_VALUES
    text: int = _MOST_TEXT

    def spend(self, value: object) -> None:
        self.values -= 1
        if isinstance(value, (str, bytes)):
            self.text -= len(value)
        elif isinstance(value, dict):
            self.text -= sum(len(str(key)) for key in value)
        if self.values < 0 or self.text < 0:
            raise _too_large()


def _too_large() -> Untranslatable:
    limit = f"{_MOST_VALUES:,} values or {_MOST_TEXT // MEGABYTE} MB"
    return Untranslatable(f"with its aliases written out, it is over the limit of {limit}")


def _written_out(value: Any, document: Any, allowance: _Allowance) -> Any:
    allowance.spend(value)
    if isinstance(value, list):
        return [_written_out(item, document, allowance) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)  # JavaScript has one kind of number.
    if not isinstance(value, dict):
        return value if isinstance(value, str | int | float | None) else str(value)
    target = _pointed_at(value.get("$ref"), document)
    if target is not None:
        rest = {key: item for key, item in value.items() if key != "$ref"}
        return _written_out(target | rest if isinstance(target, dict) else target, document, allowance)
    return {str(key): _written_out(item, document, allowance) for key, item in value.items()}


def _pointed_at(pointer: object, document: Any) -> Any:
    if not isinstance(pointer, str) or not pointer.startswith("#/"):
        return None
    for key in pointer[2:].split("/"):
        document = document.get(key) if isinstance(document, dict) else None
    return document
