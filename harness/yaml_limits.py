"""Refuse YAML before it is built, where aliases or nesting would cost far more than its length."""

from typing import Any

import yaml

_LETTERS_TO_A_VALUE = 100


class TooLarge(ValueError):
    pass


def require_a_modest_size(
    text: str, loader: type[Any] = yaml.BaseLoader, *, deepest: int = 20, most_values: int = 20_000
) -> None:
    """Raises TooLarge, or a YAMLError. An alias of what is still open would have no end, and so is too large."""
    count, sizes, opened = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // _LETTERS_TO_A_VALUE
            count += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            count, sizes[event.anchor] = count + 1, most_values
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        if len(opened) > deepest:
            raise TooLarge(f"it is nested over {deepest} deep")
        if count > most_values:
            raise TooLarge(f"it has over {most_values:,} values, with its aliases written out")
