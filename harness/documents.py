"""Small TOML files that HMAS writes, and that people review and edit."""

import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any, TypeVar

from hmas.harness.config import validation_problems
from hmas.harness.errors import InputError
from hmas.harness.git.tree import Tree
from hmas.harness.shapes import build
from hmas.harness.text import MEGABYTE, decode

Shape = TypeVar("Shape")

LARGEST_DOCUMENT = 16 * MEGABYTE

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class DocumentError(InputError):
    """Each problem is one line: `file: key: cause`."""

    def __init__(self, *problems: str) -> None:
        super().__init__(problems[0] if len(problems) == 1 else "\n  ".join(["These need mending:", *problems]))
        self.problems = problems


def read_document(tree: Tree, path: str) -> dict[str, Any]:
    if tree.size(path) > LARGEST_DOCUMENT:
        raise DocumentError(f"{path}: over the limit of {LARGEST_DOCUMENT // MEGABYTE} MB")
    text = decode(tree.read(path))
    if text is None:
        raise DocumentError(f"{path}: it is binary, not TOML")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "it has the markers of a merge conflict" if re.search(r"(?m)^<{7} ", text) else error
        raise DocumentError(f"{path}: not valid TOML: {cause}") from None


def validated(shape: type[Shape], values: Mapping[str, Any], *, origin: str) -> Shape:
    try:
        instance: Shape = build(shape, values)
    except ValueError as error:
        raise DocumentError(*(f"{origin}: {problem}" for problem in validation_problems(error))) from None
    return instance


def toml_value(value: object) -> Any:
    """A value for tomlkit, in the form that reads best: patterns and patches keep their backslashes and lines."""
    import tomlkit

    if isinstance(value, Mapping):
        table = tomlkit.table()
        table.update({key: toml_value(item) for key, item in value.items() if item is not None})
        return table
    if isinstance(value, list | tuple):
        items = [toml_value(item) for item in value]
        return tomlkit.item(items) if value and isinstance(value[0], Mapping) else _array(items)
    if not isinstance(value, str):
        return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
    text = value.encode(errors="backslashreplace").decode()
    if "\n" in text:
        if "'''" in text or text.endswith("'") or _CONTROL.search(text):
            lines = (json.dumps(line, ensure_ascii=False)[1:-1].replace("\x7f", r"\u007f") for line in text.split("\n"))
            return tomlkit.value('"""\n' + "\n".join(lines) + '"""')
        return tomlkit.value(f"'''\n{text}'''")
    if re.search(r'[\\"]', text) and not _CONTROL.search(text) and "'''" not in text:
        return tomlkit.value(f"'''{text}'''" if "'" in text else f"'{text}'")
    return tomlkit.value(json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f"))


def _array(items: list[Any]) -> Any:
    import tomlkit

    array = tomlkit.array()
    array.extend(items)
    return array.multiline(len(array.as_string()) > 100)


def toml_text(values: Mapping[str, object], *, over: str = "") -> str:
    """The document `over`, with these keys set and its comments kept. None removes a key."""
    import tomlkit

    document = tomlkit.parse(over.replace("\r\n", "\n"))
    for key, value in values.items():
        if value is None:
            document.pop(key, None)
        else:
            document[key] = toml_value(value)
    return tomlkit.dumps(document)
