"""Models that the server keeps loaded, and lends."""

import os
import socket
import threading
from dataclasses import replace

import pytest

from hmas.harness.agents import warm
from hmas.harness.agents.kinds.hf.agent import HfAgent
from hmas.harness.agents.model import AgentError, Entailments, Pair, Usage
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import set_seat
from hmas.harness.serving import lending
from hmas.harness.skeptic.default import DEFAULT_SKEPTIC
from hmas.harness.store.store import Store

PAIRS = [Pair("The sky is blue.\n\udc80", "It is blue."), Pair("", "Nothing.")]
WEIGHED = Entailments((11.0, 8.0), Usage(20, 2), "scripted")


@pytest.fixture
def loaded(monkeypatch):
    """The names of the agents that were loaded ahead of a call."""
    names = []
    monkeypatch.setattr(HfAgent, "load", lambda agent: names.append(agent._spec.name))
    monkeypatch.setattr(
        HfAgent, "entail_here", lambda _, pairs: replace(WEIGHED, log_odds=tuple(len(p.claim) for p in pairs))
    )
    return names


def borrow(folder, name, **settings):
    spec = Router.open(folder).roster[name]
    return warm.warm_entailments(replace(spec, settings=replace(spec.settings, **settings)), PAIRS)


def test_another_project_borrows_exactly_the_models_that_are_warm(site, loaded, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ("long" * 40)))
    assert borrow(tmp_path, "hf:org/a@1") is None
    agents = {"small": {"kind": "hf", "model": "org/a", "revision": "1"}, "cold": {"kind": "hf", "model": "org/c"}}
    site.serve(agents=agents, seats={"skeptic": "small"}, warm=["hf:org/b"])
    site.eventually(lambda: loaded == ["small", "hf:org/b"])
    assert borrow(tmp_path, "hf:org/a@1") == borrow(tmp_path, "hf:org/b") == WEIGHED
    for settings in ({"revision": "2"}, {"dtype": "float16"}, {"device": "cuda"}, {"model": "org/c", "revision": None}):
        assert borrow(tmp_path, "hf:org/a@1", **settings) is None
    assert site.rows("calls") == []
    site.stop()
    assert (borrow(tmp_path, "hf:org/b"), warm.server_sockets()) == (None, [])


def test_the_default_skeptic_waits_to_be_asked_for_and_gives_way_to_a_holder(site, loaded, tmp_path):
    site.serve()
    assert (borrow(tmp_path, DEFAULT_SKEPTIC), loaded) == (WEIGHED, [])
    with Store.open(site.router.store) as store:
        set_seat(store, "skeptic", ["hf:org/a"], by="test")
    assert (borrow(tmp_path, DEFAULT_SKEPTIC), borrow(tmp_path, "hf:org/a")) == (None, WEIGHED)


def test_a_folder_is_lent_only_as_it_was_loaded(site, loaded, tmp_path):
    site.project.write({"tuned/weights": "1"})
    (tmp_path / "tuned").mkdir()
    site.serve(warm=["hf:./tuned"])
    assert (borrow(tmp_path, "hf:./project/tuned"), borrow(tmp_path, "hf:./tuned")) == (WEIGHED, None)
    os.utime(site.project.root / "tuned/weights", (1, 1))
    assert borrow(tmp_path, "hf:./project/tuned") is None


def test_a_model_that_fails_is_left_to_the_borrower(site, loaded, tmp_path, monkeypatch):
    def fail(*_):
        raise AgentError("it does not fit")

    monkeypatch.setattr(HfAgent, "load", fail)
    monkeypatch.setattr(HfAgent, "entail_here", fail)
    site.serve(warm=["hf:org/a"])
    assert borrow(tmp_path, "hf:org/a") is None
    site.eventually(lambda: len(site.rows("errors")) == 2)
    assert "Warning: hf:org/a was not loaded: it does not fit" in site.told


def test_a_server_at_work_sends_blanks(site, loaded, monkeypatch):
    may_end = threading.Event()
    monkeypatch.setattr(lending, "_BETWEEN_BLANKS", 0.01)
    monkeypatch.setattr(HfAgent, "entail_here", lambda *_: (may_end.wait(60), WEIGHED)[1])
    site.serve(warm=["hf:org/a"])
    with warm.connected_to(*warm.server_sockets()) as connection, connection.makefile("rb") as replies:
        connection.settimeout(60)
        connection.sendall(warm.description(site.router.roster["hf:org/a"]) + b"[]\n")
        assert (replies.readline(), replies.read(2)) == (warm.OFFERED, b"  ")
        may_end.set()
        assert b"log_odds" in replies.readline()


def test_dead_and_dying_servers_lend_nothing_and_are_cleared_away(site, loaded, tmp_path):
    def die_at_work():
        with listener.accept()[0] as connection, connection.makefile("rb") as lines:
            lines.readline()
            connection.sendall(warm.OFFERED)
            lines.readline()
            connection.sendall(b' {"log_odds": [1.0')

    warm.sockets_folder().mkdir(mode=0o700, parents=True)
    with (
        socket.socket(socket.AF_UNIX) as listener,
        warm.address_of(dead := warm.sockets_folder() / "0.sock") as address,
    ):
        listener.bind(address)
        listener.listen()
        threading.Thread(target=die_at_work, daemon=True).start()
        assert borrow(tmp_path, "hf:org/a") is None
    assert borrow(tmp_path, "hf:org/a") is None
    site.serve(warm=["hf:org/a"])
    assert (borrow(tmp_path, "hf:org/a"), dead.exists()) == (WEIGHED, False)

    warm.sockets_folder().chmod(0o777)
    assert borrow(tmp_path, "hf:org/a") is None


@pytest.mark.models
def test_a_real_model_is_borrowed_and_served(site, tmp_path):
    name = "hf:google/flan-t5-small"
    site.serve(seats={"skeptic": name})
    borrower = Router.open(tmp_path)
    spec, pairs = (
        borrower.roster[name],
        [Pair("The sky is blue.", "The sky is blue."), Pair("It failed.", "It passed.")],
    )
    borrowed = borrower.entail(spec, pairs)
    assert borrower.agent(spec)._loaded is None
    assert borrowed == site.router.agent(site.router.roster[name]).entail_here(pairs)
    assert site.rows("calls") == []
    assert site.ask(model="skeptic", max_tokens=5, temperature=0).usage.completion_tokens > 0
