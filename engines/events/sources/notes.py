"""A note in Markdown or plain text: one item, dated by its front matter or its name."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from hmas.engines.events.sources.cleaning import day_in, first_sentence, times_in
from hmas.engines.events.sources.model import EventSource, Item, Origin
from hmas.engines.events.sources.table import ASSETS, HAPPENED, PUBLISHER, TEXT, TITLE, header_of, symbols_in
from hmas.engines.market.headings import plain
from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, decode, read_text, shortened
from hmas.harness.yaml_limits import TooLarge, require_a_modest_size

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)?(?:---|\.\.\.)[ \t]*(?:\n|$)", re.S)


def _recognises(origin: Origin) -> bool:
    suffix = Path(origin.name).suffix.lower()
    if suffix != ".txt":
        return suffix in (".md", ".markdown")
    # Spreadsheets save tables under this name too.
    first = (decode(origin.head) or "").strip().partition("\n")[0]
    is_headed = len(cells := re.split("[,;|]", first)) > 1 and {*TITLE, *TEXT, *HAPPENED} & set(map(plain, cells))
    # A note may hold a table in Markdown, whose header is on a line that starts with a bar.
    return not ("\t" in first or is_headed or (b"\n|" not in origin.head and len(header_of(origin)) > 1))


def _read(origin: Origin) -> Iterator[Item]:
    text = re.sub(r"\r\n?", "\n", read_text(origin.file, what="note", limit=MEGABYTE)).strip()
    front = _FRONT_MATTER.match(text)
    facts, body = (_facts(origin, front[1] or ""), text[front.end() :].strip()) if front else ({}, text)

    def fact(names: tuple[str, ...]) -> Any:
        return next((facts[name] for name in names if facts.get(name)), "")

    title, body = (str(facts["title"]), body) if facts.get("title") else first_sentence(body.lstrip("# "))
    (happened,) = times_in(origin, {"date": [str(fact(HAPPENED))]}, [1])
    yield Item(
        title=title,
        text=body,
        happened=happened or day_in(Path(origin.name).name),
        publisher=str(fact(PUBLISHER)) or origin.options.publisher or "notes",
        url=str(fact(("url", "link"))) or None,
        identity=f"note {origin.file.name} {happened}",
        assets=symbols_in(fact(ASSETS)),
    )


def _facts(origin: Origin, text: str) -> dict[str, Any]:
    """Every value stays text: the ticker ON is not a truth."""
    try:
        require_a_modest_size(text)
        facts = yaml.load(text, yaml.BaseLoader) or {}
    except (yaml.YAMLError, TooLarge) as error:
        cause = shortened(str(error), 160)
        raise InputError(f"{origin.name}: the front matter is not YAML ({cause}). Put its values in quotes.") from None
    if not isinstance(facts, dict):
        raise InputError(f"{origin.name}: the front matter must be lines such as `date: 2024-03-20`.")
    return {plain(key): value for key, value in facts.items()}


source = EventSource(recognises=_recognises, read=_read)
