"""Simulated and scripted bake-offs."""

import json
from collections import Counter
from types import SimpleNamespace

import tomlkit

from hmas.crucible import BakeOffOptions, bake_off
from hmas.crucible.duel import Duel
from hmas.crucible.model import Decision
from hmas.crucible.rule import Rule
from hmas.harness import Router
from hmas.harness.store.store import Store

from support.models import ChatServer

PASSED = SimpleNamespace(score=1.0, outcome="passed")
FAILED = SimpleNamespace(score=0.0, outcome="failed")
HARD_FAIL = SimpleNamespace(score=0.0, outcome="hard_fail")
MISSING = SimpleNamespace(score=None, outcome="missing")


def promotes_an_equal(dice, *, tasks, challengers=1, repeats=1, cluster=1, tries=None):
    """Each model has its own knack for each cluster, which repeats share. So only clusters are independent."""
    rule = Rule()

    def attempts(ease):
        chance = 0.9 if dice.random() < ease else 0.1
        return [[PASSED if dice.random() < chance else FAILED for _ in range(repeats)] for _ in range(cluster)]

    for earlier in range(tries) if tries else [None]:
        level = rule.level(challengers, earlier_tries=earlier)
        duels = [Duel(incumbent="old", challenger="new", rule=rule, level=level) for _ in range(challengers)]
        for _ in range(tasks // cluster):
            if not (open_duels := [duel for duel in duels if not duel.is_settled]):
                break
            incumbents = attempts(ease := dice.random())
            for duel in open_duels:
                for old, new in zip(incumbents, attempts(ease), strict=True):
                    duel.add(old, new)
                duel.end_unit()
        if any(duel.decision()[0] is Decision.PROMOTE for duel in duels):
            return True
    return False


def numbered(count, **keys):
    """A table of tasks, each of which asks for its own number."""
    rows = ({"id": f"t{n}", "input": f"Say {n}", "target": str(n), **keys} for n in range(count))
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def number_in(request):
    return int(request["messages"][-1]["content"].split()[1])


def knows(is_known):
    """A model that is right on some of the `numbered` tasks."""
    return lambda request: str(number_in(request)) if is_known(number_in(request)) else "No idea."


def works(*commands, report="Done."):
    """A model that gives these commands, one to a reply, and then its report."""
    replies = [*(f"```sh\n{command}\n```" for command in commands), report]
    return lambda request: replies[min(len(request["messages"]) // 2 - 1, len(commands))]


class Arena(ChatServer):
    """A project whose agents are scripted: `models` has a reply, or a function from the request to one, for each."""

    def __init__(self, project):
        super().__init__(self._answer)
        self.project, self.models = project, {}

    def _answer(self, request):
        model = self.models[request["model"]]
        return model(request) if callable(model) else model

    def enter(self, *, each=None, agents=None, sections=None, **models):
        """`each` has settings for all agents, and `agents` more for some."""
        self.models = models
        settings = {name: self.agent(model=name, **(each or {})) for name in models}
        settings |= {name: settings.get(name, {}) | more for name, more in (agents or {}).items()}
        document = {"agents": settings, "router": {"retries": 0}} | (sections or {})
        self.project.write({"hmas.toml": tomlkit.dumps(document)})
        return self

    def run(self, *batteries, announce=lambda _: None, **options):
        options = {"incumbent": None if "seat" in options else "old", "challengers": ["new"]} | options
        paths = [self.project.root / battery for battery in batteries or ["tasks.jsonl"]]
        return bake_off(paths, BakeOffOptions(**options), self.router, announce=announce)

    @property
    def router(self):
        return Router.open(self.project.root)

    @property
    def calls(self):
        return Counter(request["model"] for request in self.requests)

    def rows(self, sql):
        with Store.open_for_reading(self.router.store) as store:
            return [tuple(row) for row in store.rows(sql)]


def outcomes(bakeoff):
    return {each.name: {name: n for name, n in each.outcomes.items() if n} for each in bakeoff.candidates}
