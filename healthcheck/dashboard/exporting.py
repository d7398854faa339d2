"""The pages as files, which need no server."""

import hashlib
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from hmas.harness.errors import InputError
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.pages.table import Link
from hmas.harness.text import write_whole
from hmas.healthcheck.dashboard.site import HOME, Shown, html_of, menu, show

_MANIFEST = ".hmas-dashboard"
_OURS = re.compile(r"[\w-]+\.html")


@dataclass(frozen=True, kw_only=True)
class Export:
    """The fields are keys of `--json`."""

    index: str
    pages: int
    left_out: int
    """Links that are plain text, since the limit was reached."""
    problems: tuple[str, ...]


def export(site: Checkup, folder: Path, *, most: int, progress: Callable[[str], None] = lambda _: None) -> Export:
    """It replaces an earlier export, and touches no other file."""
    earlier = _earlier(folder)
    with site:
        pages = {shown.link: shown for shown in _crawled(site, most, progress)}
    names = {link: _file_name(link) for link in pages}
    if strangers := [name for name in names.values() if name not in earlier and (folder / name).exists()]:
        raise InputError(
            f"{folder / strangers[0]} is not from an earlier export, and would be lost. Give another folder."
        )
    if not folder.exists():
        # Or the pages would count as a change to the project.
        write_whole(folder / ".gitignore", "*\n")
    # Listed before they are written, so that an export which is stopped can be run again.
    write_whole(folder / _MANIFEST, "\n".join(sorted({*earlier, *names.values()})))
    for link, shown in pages.items():
        write_whole(folder / names[link], html_of(shown, site.folder.name, names.get))
    for stale in earlier - set(names.values()):
        (folder / stale).unlink(missing_ok=True)
    write_whole(folder / _MANIFEST, "\n".join(sorted(names.values())))
    return Export(
        index=str(folder / names[HOME]),
        pages=len(pages),
        left_out=len({link for shown in pages.values() for link in shown.links()} - pages.keys()),
        problems=tuple(
            dict.fromkeys(each.message for each in pages.values() if each.status is HTTPStatus.INTERNAL_SERVER_ERROR)
        ),
    )


def _crawled(site: Checkup, most: int, progress: Callable[[str], None]) -> Iterator[Shown]:
    """Those nearest to the menu first."""
    waiting = deque(map(Link, menu()))
    seen = set(waiting)
    while waiting:
        progress(f"Reading page {len(seen) - len(waiting) + 1:,}")
        yield (shown := show(site, waiting.popleft()))
        for link in shown.links():
            if link not in seen and len(seen) < most:
                seen.add(link)
                waiting.append(link)


def _file_name(link: Link) -> str:
    if link == HOME:
        return "index.html"
    name = re.sub(r"[^\w-]", "-", link.page, flags=re.A)
    return (
        f"{name}-{hashlib.sha256(repr(link).encode()).hexdigest()[:12]}.html"
        if link.query or name != link.page
        else f"{name}.html"
    )


def _earlier(folder: Path) -> set[str]:
    manifest = folder / _MANIFEST
    return set(filter(_OURS.fullmatch, manifest.read_text(errors="replace").split())) if manifest.is_file() else set()
