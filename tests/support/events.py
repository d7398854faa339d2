"""A catalogue of events in a folder of its own, with a clock that tests set."""

import contextlib
import itertools
import json
import re
from datetime import UTC, datetime

import tomlkit

from hmas.engines.events.catalogue.ingesting import catalogue, ingest
from hmas.engines.events.catalogue.view import View
from hmas.engines.events.project import Project
from hmas.engines.events.sources.acquiring import Batch
from hmas.engines.events.sources.model import IngestOptions, Item
from hmas.harness.config import Config, parse_config

ASSETS = {"ACME": ["Acme"], "BOLT": ["Bolt Motors", "Bolt"]}


def item(title, at, publisher="gazette", **more):
    return Item(title=title, happened=datetime.fromisoformat(at).replace(tzinfo=UTC), publisher=publisher, **more)


def reviewer(verdict="supported"):
    """For a `ChatServer`: it quotes the item's first line."""

    def answer(request):
        quote = re.search(r'artifact "news item"\n(.*)', request["messages"][-1]["content"])[1]
        return json.dumps({"quote": quote, "reason": "It says so.", "verdict": verdict})

    return answer


def top_tier(server):
    return {"agents": {"chief": server.agent(model="big", family="big", tier=0)}, "panel": {"top": ["chief"]}}


class Newsroom:
    def __init__(self, folder, events=None, **sections):
        folder.mkdir(exist_ok=True)
        self.folder, self.now, self._files = folder, datetime(2025, 1, 1, tzinfo=UTC), itertools.count()
        rules = {"events": {"assets": ASSETS, "zone": "UTC"} | (events or {}), **sections}
        config = Config(parse_config({"hmas.toml": tomlkit.dumps(rules)}))
        self.project = Project(root=folder, store_folder=folder / ".store", config=config, clock=lambda: self.now)

    def add(self, *items, **options):
        return catalogue(
            self.project, [Batch("test", "table", list(items), is_fetched=False)], IngestOptions(**options)
        )

    def ingest(self, *names, **options):
        return ingest(self.project, names, IngestOptions(**options))

    def read(self, name, content, **options):
        """The items of a file, the oldest first."""
        (file := self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        self.last = self.ingest(file, **options)
        return self.ask(View.items)[::-1]

    @contextlib.contextmanager
    def view(self, as_of=None, **how):
        with self.project.records() as store:
            yield View.of(self.project, store, as_of and datetime.fromisoformat(as_of), **how)

    def ask(self, question, as_of=None, *, as_recorded=False, **arguments):
        with self.view(as_of, as_recorded=as_recorded) as view:
            found = question(view, **arguments)
            return list(found) if hasattr(found, "__next__") else found

    def rows(self, sql):
        with self.project.records() as store:
            return [tuple(row) for row in store.rows(sql)]
