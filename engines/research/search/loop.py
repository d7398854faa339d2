"""Spend a budget on a tree of ideas, in rounds.

A round follows from the seed and the rounds before it, and is recorded before it runs. So the search is the same on
any number of workers, and after any number of kills.
"""

import os
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from hmas.engines.gauntlet.judging import gates_for
from hmas.engines.gauntlet.ledger import DEFAULT_FAMILY, checked_family
from hmas.engines.research.backtesting.terms import Terms
from hmas.engines.research.library import ideas
from hmas.engines.research.market_data import Market
from hmas.engines.research.overlay import news_for_the_proposer
from hmas.engines.research.project import Project
from hmas.engines.research.regime import UNKNOWN, regime_of
from hmas.engines.research.search.dispatching import Dispatcher
from hmas.engines.research.search.judging import Judge
from hmas.engines.research.search.merging import Merger
from hmas.engines.research.search.proposer import SEAT, Proposer
from hmas.engines.research.search.search import Search
from hmas.engines.research.search.summary import Summary, summarise
from hmas.engines.research.search.tree import Experiment, Proposal, experiments, plant
from hmas.engines.research.search.variation import variants
from hmas.engines.research.strategies.code import StrategyCode
from hmas.harness.agents.model import AgentError
from hmas.harness.agents.router import Router
from hmas.harness.errors import InputError
from hmas.harness.executor.opening import open_executor
from hmas.harness.locks import alone
from hmas.harness.sandbox.box import require_sandbox, sandbox_problem

_ROUND = 40
_FROM_A_MODEL = 4
"""In each round after the first."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The options of `hmas research run`."""

    budget: int
    terms: Terms
    ideas: Sequence[StrategyCode] = ()
    library: bool = True
    proposer: str | None = None
    """By default the seat's holders, if it has any."""
    model: bool = True
    family: str = DEFAULT_FAMILY
    mandate: str = "core"
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None


def run_search(
    project: Project, market: Market, plan: Plan, progress: Callable[[str], None] = lambda _: None
) -> Summary:
    gates_for(project.bar)
    checked_family(plan.family)
    router, notes = project.router(), list[str]()
    proposer = None
    if whom := _who_proposes(router, plan, notes):
        regime = regime_of(market).regime or UNKNOWN
        news = news_for_the_proposer(project, plan.mandate, market.dates[-1].date())
        proposer = Proposer(router=router, whom=whom, market=market, regime=regime, context=news)
    if not (roots := _roots(market, plan)) and not proposer:
        raise InputError("There is nothing to try. Give --idea or --proposer, or leave out --no-library.")
    jobs = plan.jobs or (None if plan.scheduler else min(os.cpu_count() or 1, 8))
    with (
        project.store() as store,
        alone(project.store_folder / "research.lock", what="a search in this store"),
        project.monitor(store).attended("hmas.research"),
    ):
        (merger := Merger(project, store, router)).apply_rulings()
        search = Search.open(
            project, store, market, plan.terms, family=plan.family, mandate=plan.mandate, seed=plan.seed
        )
        grower, before = _Grower(search, plan.budget, roots, proposer, progress, notes), len(search.returns)
        with open_executor(jobs=jobs, scheduler=plan.scheduler) as executor:
            dispatcher = Dispatcher(
                search, executor, lambda: progress(f"{len(search.returns):,} of {plan.budget:,} run")
            )
            while True:
                if unfinished := search.unfinished(tree := search.tree()):
                    dispatcher.run(unfinished)
                elif proposals := grower.next_round(tree):
                    plant(store, search.id, tree[-1].round + 1 if tree else 0, proposals)
                else:
                    break
        if len(search.returns) == before and all(each.verdict for each in tree) and len(tree) >= plan.budget:
            notes.append("Its budget was spent already. A larger --budget, or new prices, take it further.")
        elif len(tree) < plan.budget:
            notes.append("It stopped early, with no idea left to try.")
        Judge(search, merger, progress).judge()
        return summarise(store, search.id, notes)


@dataclass
class _Grower:
    search: Search
    budget: int
    roots: list[Proposal]
    proposer: Proposer | None
    progress: Callable[[str], None]
    notes: list[str] = field(default_factory=list)

    def next_round(self, tree: list[Experiment]) -> list[Proposal]:
        if (left := self.budget - len(tree)) <= 0:
            return []
        tried = {each.proposal.code for each in tree}
        if new := [root for root in self.roots if root.code not in tried]:
            return new[:left]
        size = min(left, _ROUND)
        written = list(self._from_a_model(tree, min(_FROM_A_MODEL, (size + 1) // 2), tried))
        rng = random.Random(f"{self.search.key} {len(tree)}")
        return written + variants(tree, size - len(written), rng)

    def _from_a_model(self, tree: list[Experiment], count: int, tried: set[str]) -> Iterator[Proposal]:
        """What it has written before is no new attempt."""
        search, turns = self.search, sum(each.proposal.origin == "model" for each in tree)
        last = "SELECT id FROM searches WHERE family = ? AND id < ? ORDER BY id DESC LIMIT 1"
        earlier = [
            each
            for (id,) in search.store.rows(last, [search.family, search.id])
            for each in experiments(search.store, id)
        ]
        for turn in range(turns, turns + count):
            if not self.proposer:
                return
            self.progress(f"Asking {self.proposer.whom} for an idea")
            try:
                proposal = self.proposer.propose(tree, earlier, turn)
            except AgentError as error:
                self.notes.append(f"Warning: the search went on without a model. {error}")
                search.project.monitor(search.store).error("hmas.research", f"The proposer failed: {error}")
                self.proposer = None
            else:
                if proposal.code not in tried:
                    tried.add(proposal.code)
                    yield proposal


def _roots(market: Market, plan: Plan) -> list[Proposal]:
    """A name becomes part of the registry's, which commands take as it is."""
    own = {code.source: re.sub(r"\W+", "_", code.name, flags=re.A).strip("_")[:60] or "idea" for code in plan.ideas}
    suited = (
        idea.code for idea in ideas().values() if plan.library and idea.suits(market.prices.shape[1], market.data)
    )
    return [
        *(Proposal(idea=name, code=source, origin="file") for source, name in own.items()),
        *(Proposal(idea=code.name, code=code.source, origin="library") for code in suited if code.source not in own),
    ]


def _who_proposes(router: Router, plan: Plan, notes: list[str]) -> str | None:
    if plan.proposer:
        router.candidates(plan.proposer)
        require_sandbox()
        return plan.proposer
    if not (plan.model and router.holders(SEAT)):
        return None
    if problem := sandbox_problem():
        notes.append(f"Warning: no model was asked, since its code needs the sandbox. {problem}")
    return None if problem else SEAT
