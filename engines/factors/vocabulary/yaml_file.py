"""YAML as people mean it, at a cost that its length bounds."""

import re
from typing import TYPE_CHECKING, Any

import yaml

from hmas.harness.yaml_limits import require_a_modest_size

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
    require_a_modest_size(text, _Loader)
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
