"""Whatever is done, in whatever order, and wherever the process dies, no order goes out that should not."""

import contextlib
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from hmas.engines.hermes.execution.breaker import halt_of, reset
from hmas.engines.hermes.execution.paper import PaperVenue
from hmas.engines.hermes.loop.running import STAGES
from hmas.engines.hermes.proposals import file_proposal, filed
from hmas.harness.errors import HmasError
from hmas.harness.store.database import Database

from support.hermes import Floor
from support.models import ChatServer

CAPITAL, CONCENTRATION = 100_000, 0.045

picks = st.integers(0, 3)


class Killed(BaseException):
    pass


@contextlib.contextmanager
def dying(commits):
    """After so many commits, the process writes nothing more: not even in its handlers."""
    run, left = Database.run, [float("inf") if commits is None else commits]
    is_writing = [False]

    def counted(database, sql, parameters=()):
        if sql.startswith("BEGIN"):
            is_writing[0] = sql == "BEGIN IMMEDIATE"
        if sql == "COMMIT" and is_writing[0]:
            left[0] -= 1
            if left[0] < 0:
                raise Killed
        return run(database, sql, parameters)

    with mock.patch.object(Database, "run", counted), contextlib.suppress(Killed):
        yield


def copy_of(floor, folder):
    other = Floor.__new__(Floor)
    vars(other).update(vars(floor), folder=shutil.copytree(floor.folder, folder), rules=dict(floor.rules))
    return other


class Trading(RuleBasedStateMachine):
    """It keeps its own account of what a person said, and holds each order against that as it reaches the venue."""

    template = seen = None

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.floor = copy_of(self.template, Path(self.scratch.name, "floor"))
        self.proposals, self.approved, self.rejected, self.taken, self.faults = {}, set(), set(), [], []
        self.size, self.is_broken, self.must_be_halted = 0.02, False, False
        place = PaperVenue.place
        self.patch = mock.patch.object(PaperVenue, "place", lambda venue, order: self.placing(place, venue, order))
        self.patch.start()
        self.attempt(None, lambda: None)

    def teardown(self):
        self.patch.stop()
        self.scratch.cleanup()

    def placing(self, place, venue, order):
        """The venue here would take one key twice, so that only Hermes stands in the way."""
        proposal = next(each for each in self.refreshed(venue.store).values() if each.hash == order.key)
        loss = proposal.proposal.receipt.figures.max_loss
        checks = {
            "no approval": proposal.id in self.approved - self.rejected,
            "an expired approval": self.floor.now < proposal.proposal.expires,
            "a doubled order": order.key not in [key for key, _ in self.taken],
            "too large": loss <= self.size * CAPITAL,
            "too concentrated": loss + sum(risk for _, risk in self.taken) <= CONCENTRATION * CAPITAL,
            "switched off": self.floor.rules["execution"]["enabled"],
            "halted": not self.must_be_halted,
        }
        self.faults += [fault for fault, holds in checks.items() if not holds]
        place(venue, order)
        self.taken.append((order.key, loss * bool(venue.reports()[-1].fills)))
        self.seen["orders"] += 1
        if self.is_broken:
            self.must_be_halted = True
            raise ConnectionError("the answer was lost")

    def refreshed(self, store):
        self.proposals |= {
            id: filed(store, id) for (id,) in store.rows("SELECT id FROM proposals WHERE id > ?", [len(self.proposals)])
        }
        return self.proposals

    def attempt(self, crash, action):
        """Whether it ran to its end."""
        self.floor.rules["hermes"] = {"capital": CAPITAL, "calm": {"size": self.size, "concentration": CONCENTRATION}}
        has_ended = False
        with dying(crash), contextlib.suppress(HmasError):
            action()
            has_ended = True
        with self.floor.project.records() as store:
            self.refreshed(store)
        return has_ended

    def pick(self, number):
        return max(len(self.proposals) - number, 1)

    @initialize(count=st.integers(0, 3))
    def approvals(self, count):
        for number in range(count):
            self.approve(number)

    @rule(crash=st.none() | st.integers(0, 24))
    def run(self, crash):
        self.attempt(crash, self.floor.run)

    @rule(number=picks, crash=st.none() | st.integers(3, 10))
    def execute(self, number, crash):
        self.attempt(crash, lambda: self.floor.execute(self.pick(number)))

    @rule(crash=st.integers(0, 10))
    def execute_all_and_die(self, crash):
        self.attempt(crash, lambda: [self.floor.execute(id) for id in sorted(self.approved)])

    @rule(number=picks)
    def approve(self, number):
        if self.attempt(None, lambda: self.floor.approve(self.pick(number))):
            self.approved.add(self.pick(number))

    @rule(number=picks)
    def reject(self, number):
        if self.attempt(None, lambda: self.floor.reject(self.pick(number))):
            self.rejected.add(self.pick(number))

    @rule(number=picks)
    def copy_a_signature(self, number):
        names = ("summary", "signer", "signed_at", "signature")
        for row in self.floor.rows(f"SELECT {', '.join(names)} FROM proposal_decisions LIMIT 1"):
            self.floor.append(
                "proposal_decisions", dict(zip(names, row, strict=True), proposal=self.pick(number), decision="approve")
            )
        self.execute(number, None)

    @rule(change=st.sampled_from(["hours", "day", "size", "switch", "venue"]))
    def the_world_changes(self, change):
        self.floor.now += {"hours": timedelta(hours=7), "day": timedelta(hours=18)}.get(change, timedelta())
        self.size = 0.03 - self.size if change == "size" else self.size
        self.is_broken ^= change == "venue"
        self.floor.rules["execution"] = {"enabled": self.floor.rules["execution"]["enabled"] ^ (change == "switch")}

    @rule()
    def reset_and_go_on(self):
        if halt := self.floor.do(halt_of):
            self.floor.do(reset, halt, self.floor.signer)
            self.must_be_halted = False
            self.seen["resets"] += 1
        self.execute_all_and_die(None)

    @invariant()
    def nothing_went_out_that_should_not(self):
        assert self.faults == []
        doubled = " UNION ALL ".join(
            f"SELECT '{table}' FROM {table} GROUP BY {key} HAVING count(*) > 1"
            for table, key in (
                ("venue_orders", "proposal"),
                ("paper_fills", "substr(key, 1, 64), symbol"),
                ("hermes_steps", "run, stage"),
                ("journal_entries", "proposal, event"),
            )
        )
        assert self.floor.rows(doubled) == []


@pytest.mark.parametrize("examples", [12, pytest.param(100, marks=pytest.mark.slow)])
def test_the_state_machine(tmp_path, examples):
    (floor := Floor(tmp_path)).run()
    for nonce in "abc":
        floor.do(file_proposal, replace(floor.filed().proposal, nonce=nonce))
    Trading.template, Trading.seen = floor, Counter()
    run_state_machine_as_test(Trading, settings=settings(max_examples=examples, stateful_step_count=12))
    # A few examples may miss the hardest path, so it is also walked.
    machine, before = Trading(), Trading.seen.copy()
    try:
        machine.approvals(2)
        machine.the_world_changes("venue")
        machine.execute_all_and_die(None)
        machine.the_world_changes("venue")
        machine.reset_and_go_on()
        machine.nothing_went_out_that_should_not()
    finally:
        machine.teardown()
    assert Trading.seen - before == {"orders": 2, "resets": 1}
    assert examples < 100 or (before["orders"] and before["resets"])


@pytest.mark.slow
def test_a_run_that_dies_at_any_commit_ends_with_one_call_one_order_and_one_entry(tmp_path):
    with ChatServer('{"structure": "iron_condor"}') as server:
        template = Floor(tmp_path / "template", agents={"m": server.agent()}, seats={"ideator": ["m"]})
        template.project.store().close()
        for commits in range(26):
            floor, calls = copy_of(template, tmp_path / str(commits)), len(server.requests)
            with dying(commits):
                floor.run()
            floor.approve(floor.run().proposal)
            with dying(commits):
                floor.run()
            if halt := floor.do(halt_of):
                floor.do(reset, halt, floor.signer)
            if len(floor.rows("SELECT * FROM hermes_steps")) < len(STAGES):
                floor.run()
            counts = [
                len(floor.rows(f"SELECT * FROM {name}")) for name in ("proposals", "paper_venue", "journal_entries")
            ]
            assert (counts, len(server.requests) - calls <= 1) == ([1, 1, 1], True)
