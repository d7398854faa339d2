"""YAML as people mean it, at a cost that its length bounds."""

import re
from typing import TYPE_CHECKING, Any

import yaml

_DEEPEST, _MOST_VALUES = 20, 20_000
_LETTERS_TO_A_VALUE = 100

_Base = yaml.SafeLoader
if not TYPE_CHECKING and yaml.__with_libyaml__:
    _Base = yaml.CSafeLoader


class _Loader(_Base):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {name} comes twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)

    def whole_number(self, node: yaml.ScalarNode) -> int:
        """To PyYAML, a window of 020 is 16."""
        return int(node.value) if re.fullmatch(r"[-+]?\d+", node.value) else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.whole_number)


def loaded(text: str) -> object:
    """Raises a YAMLError or a ValueError."""
    _require_a_modest_size(text)
    try:
        return yaml.load(text, _Loader)
    except (LookupError, AttributeError, TypeError):
        raise ValueError("a value does not fit its !!tag") from None


def unseen_cause(text: str) -> str:
    """Of an error, if it may be white space that is no space."""
    for number, line in enumerate(text.splitlines(), 1):
        if re.search(r"^ *[\t\xa0]|[:-]\xa0", line):
            return f"Line {number} has a tab or a no-break space. Write plain spaces"
    return ""


def _require_a_modest_size(text: str) -> None:
    """Before anything is built, since aliases multiply. One that names what is still open would have no end."""
    count, sizes, opened = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // _LETTERS_TO_A_VALUE
            count += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            count, sizes[event.anchor] = count + 1, _MOST_VALUES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        if len(opened) > _DEEPEST:
            raise ValueError(f"it is nested over {_DEEPEST} deep")
        if count > _MOST_VALUES:
            raise ValueError(f"it has over {_MOST_VALUES:,} values, with its aliases written out")
