import contextlib
import time

import httpx
import openai
import pytest

from hmas.harness.agents.router import Router
from hmas.harness.serving.server import serving
from hmas.harness.store.store import Store

from support.models import ChatServer, configure

PRICED = {"tier": 2, "price_in": 1000, "price_out": 2000, "max_tokens": 100}


class Site:
    """A project, the scripted servers behind it, and `hmas serve` in this process."""

    def __init__(self, project, stack):
        self.project, self.stack, self.told = project, stack, []

    def upstream(self, answer):
        return self.stack.enter_context(ChatServer(answer))

    def serve(self, answer=None, *, warm=(), **sections):
        """With an `answer`, the priced agent `paid` gives it, and holds the seat `judge`."""
        if answer is not None:
            self.backend = self.upstream(answer)
            sections = {"agents": {"paid": self.backend.agent(**PRICED)}, "seats": {"judge": "paid"}} | sections
        configure(self.project, **{"router": {"retries": 0}} | sections)
        self.router = Router.open(self.project.root)
        running = self.stack.enter_context(contextlib.ExitStack())
        self.url = running.enter_context(
            serving(self.router, host="127.0.0.1", port=0, warm=warm, tell=self.told.append)
        ).url
        self.stop = running.close
        self.http = self.stack.enter_context(httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=60))
        self.client = openai.OpenAI(base_url=self.url, api_key="unused", http_client=self.http)
        return self

    def ask(self, **fields):
        return self.client.chat.completions.create(**self.body(**fields))

    def post(self, *, headers=None, **fields):
        return self.http.post("/chat/completions", json=self.body(**fields), headers=headers)

    def body(self, **fields):
        return {"model": "judge", "messages": [{"role": "user", "content": "Hello"}]} | fields

    def rows(self, table):
        with Store.open_for_reading(Router.open(self.project.root).store) as store:
            return [dict(row) for row in store.rows(f"SELECT * FROM {table} ORDER BY id")]

    def eventually(self, look):
        deadline = time.monotonic() + 120
        while not (found := look()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return found


@pytest.fixture
def site(project):
    with contextlib.ExitStack() as stack:
        yield Site(project, stack)
