"""From a link to its page's sections, and from those to HTML."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from importlib.resources import files

from hmas.harness.dashboard import Figures, Lines, Listing, Page, Section, Strips, Visit
from hmas.harness.errors import HmasError, InputError, exit_as_crash
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.pages.shell import render_page
from hmas.harness.pages.table import Link
from hmas.harness.plugins import Registration, registered
from hmas.harness.redaction import Redactor
from hmas.healthcheck.dashboard.overlay import overlay_of

HOME = Link("health")

_OUT_OF_THE_MENU = ("record",)


@dataclass(frozen=True)
class Shown:
    link: Link
    title: str
    sections: Sequence[Section] = ()
    message: str = ""
    """In place of sections."""
    status: HTTPStatus = HTTPStatus.OK

    def links(self) -> Iterator[Link]:
        return _links_in(self.sections)


def menu() -> dict[str, str]:
    """Titles, by name."""
    entries = sorted(registered("pages").values(), key=_rank)
    return {entry.name: entry.help for entry in entries if entry.name not in _OUT_OF_THE_MENU}


def show(site: Checkup, link: Link) -> Shown:
    """A page that breaks says so, and must not pass for an empty one."""
    if not (entry := registered("pages").get(link.page)):
        return Shown(link, "Not found", message="There is no such page.", status=HTTPStatus.NOT_FOUND)
    try:
        # One transaction, so that the sections agree with each other.
        with exit_as_crash(), _snapshot(site):
            page: Page = entry.load()
            sections = [each for each in page.sections(Visit(site, link)) if _has_content(each)]
    except InputError as error:
        return Shown(link, entry.help, message=str(error), status=HTTPStatus.NOT_FOUND)
    except Exception as error:
        cause = str(error) if isinstance(error, HmasError) else f"{type(error).__name__}: {error}"
        return broken(link, f"This page of the plugin {entry.plugin} cannot be shown: {cause}")
    return Shown(link, entry.help, sections, message="" if sections else page.empty)


def broken(link: Link, cause: str) -> Shown:
    return Shown(link, "Error", message=Redactor().text(cause), status=HTTPStatus.INTERNAL_SERVER_ERROR)


def html_of(shown: Shown, project: str, address: Callable[[Link], str | None], *, head: str | None = None) -> str:
    """A link with no `address` is plain text. With the store's `head`, the page keeps itself up to date."""
    return render_page(
        __package__,
        "page.html",
        title=shown.title,
        subtitle=project,
        script="" if head is None else files(__package__).joinpath("refresh.js").read_text(encoding="utf-8"),
        shown=shown,
        menu={Link(name): title for name, title in menu().items()},
        address=address,
        head=head or "",
        kind=lambda section: type(section).__name__,
        overlay_of=overlay_of,
    )


def _rank(entry: Registration) -> int:
    with contextlib.suppress(Exception):  # Its own page says what is wrong with it.
        return int(entry.load().rank)
    return sys.maxsize


def _snapshot(site: Checkup) -> contextlib.AbstractContextManager[None]:
    return site.store.database.transaction(write=False) if site.store else contextlib.nullcontext()


def _has_content(section: Section) -> bool:
    match section:
        case Listing():
            return bool(section.table.rows or section.newest)
        case Figures():
            return bool(section.cells)
        case Strips():
            return bool(section.rows)
        case Lines():
            return any(points for _, points in section.series)
    return bool(section.text)


def _links_in(value: object) -> Iterator[Link]:
    if isinstance(value, Link):
        yield value
    elif dataclasses.is_dataclass(value):
        yield from _links_in(vars(value))
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _links_in(each)
