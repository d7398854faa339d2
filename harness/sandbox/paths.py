"""Following a path as the kernel would, and keeping the links on the way."""

import os
from pathlib import Path
from typing import NamedTuple

_MOST_LINKS = 40


class Route(NamedTuple):
    real: Path
    links: dict[Path, str]
    """Where each link really lies, and what it says."""


def follow(path: Path) -> Route | None:
    """None if it leads nowhere."""
    real, links, followed = Path("/"), {}, 0
    ahead = list(reversed(path.absolute().parts))
    while ahead and followed <= _MOST_LINKS:
        part = ahead.pop()
        step = real.parent if part == ".." else real / part
        if os.path.islink(step):  # noqa: PTH114 - pathlib raises where it may not look.
            links[step] = str(step.readlink())
            ahead += reversed(Path(links[step]).parts)
            followed += 1
        else:
            real = step
    return Route(real, links) if not ahead and os.path.exists(real) else None  # noqa: PTH110
