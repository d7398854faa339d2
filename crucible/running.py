"""Run a bake-off: plan it, record its rule, make the attempts, and decide."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from hmas.batteries.confinement import check_confinement
from hmas.batteries.reading import read_batteries
from hmas.crucible import doubts, records, succession
from hmas.crucible.candidates import Candidate
from hmas.crucible.contest import Contest, Place
from hmas.crucible.dispatch import Dispatcher
from hmas.crucible.forecast import Forecast, forecast
from hmas.crucible.funds import Funds
from hmas.crucible.job import Setting
from hmas.crucible.ledger import Ledger
from hmas.crucible.model import BakeOff
from hmas.crucible.plan import Plan, check_gradable, with_panel
from hmas.crucible.rule import Rule
from hmas.harness.agents.purse import money
from hmas.harness.agents.router import Router
from hmas.harness.errors import InputError
from hmas.harness.executor.opening import open_executor
from hmas.harness.folders import cache_folder, label
from hmas.harness.locks import first_free
from hmas.harness.monitoring.monitor import Monitor
from hmas.harness.panel.settings import PanelSettings
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.store import Store

NAME = "hmas.crucible"

_LOCK_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class BakeOffOptions:
    """Those of `hmas crucible run`."""

    challengers: Sequence[str]
    incumbent: str | None = None
    seat: str | None = None
    rule: Rule = field(default_factory=Rule)
    repeats: int = 1
    temperature: float | None = None
    judge: bool = True
    sandbox: bool = True
    budget: float | None = None
    attempt_budget: float = 10.0
    fresh: bool = False
    sequential: bool = False
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= 1000:
            raise InputError(f"--repeat {self.repeats}: give a number from 1 to 1,000.")
        if self.attempt_budget == 0:
            raise InputError("--attempt-budget 0: give an amount above 0.")
        amounts = {"--budget": self.budget, "--attempt-budget": self.attempt_budget, "--temperature": self.temperature}
        for flag, amount in amounts.items():
            if amount is not None and not 0 <= amount < math.inf:
                raise InputError(f"{flag} {amount:g}: give a number that is not negative.")


def preview(batteries: Sequence[str | Path], options: BakeOffOptions, router: Router) -> Forecast:
    """Calls nothing, and records nothing."""
    plan, warnings = _planned(batteries, options, router)
    with Store.open_for_reading(router.store) as store:
        return forecast(plan, Ledger(store, plan, seat=options.seat, fresh=options.fresh), warnings)


def bake_off(
    batteries: Sequence[str | Path],
    options: BakeOffOptions,
    router: Router,
    *,
    announce: Callable[[Forecast], None] = lambda _: None,
    progress: Callable[[str], None] = lambda _: None,
) -> BakeOff:
    """`announce` is called once the rule is recorded, before the first call. Bad input raises an HmasError."""
    plan, warnings = _planned(batteries, options, router)
    # Models in this process would only take the cores from each other.
    jobs = options.jobs or (
        1 if not options.scheduler and any(each.is_in_process for each in plan.candidates) else None
    )
    with contextlib.ExitStack() as stack:
        stack.enter_context(_alone(plan, router))
        store = stack.enter_context(Store.open(router.store, config=router.config.section("store", StoreConfig())))
        executor = stack.enter_context(open_executor(jobs=jobs, scheduler=options.scheduler))
        ledger = Ledger(store, plan, seat=options.seat, fresh=options.fresh)
        expected = forecast(plan, ledger, warnings)
        number = ledger.record_rule(router.redactor)
        announce(expected)

        stack.enter_context((monitor := Monitor(store, router.folder)).attended(NAME))
        funds = stack.enter_context(Funds(router.meter.purses, store, run=ledger.run, budget=options.budget))
        contest, spent_before = Contest(plan, ledger), ledger.spending().cost

        def tick() -> None:
            progress(f"{contest.reached} of {contest.tasks} tasks, {money(spent_before + dispatcher.spent)}")

        dispatcher = Dispatcher[Place](plan, ledger, funds, executor, tick)
        try:
            contest.run(dispatcher, _setting(plan, router, ledger.run), sequential=options.sequential)
        finally:
            dispatcher.finish(at_once=True)

        standings = contest.standings()
        bakeoff = BakeOff(
            id=number,
            sources=tuple(battery.name for battery in plan.batteries),
            rule=plan.rule.in_words,
            comparisons=contest.comparisons(),
            candidates=standings,
            spending=ledger.spending(),
            seat=options.seat,
            warnings=(*expected.warnings, *doubts.after(standings)),
            differences=tuple(contest.differences(router.redactor)),
        )
        for standing in standings:
            if standing.problem:
                monitor.error(NAME, f"{standing.name}: {standing.problem}")
        bakeoff = succession.with_seat_moved(records.redacted(bakeoff, router.redactor), router)
        records.record(store, bakeoff)
        return bakeoff


def _planned(batteries: Sequence[str | Path], options: BakeOffOptions, router: Router) -> tuple[Plan, list[str]]:
    names = [succession.incumbent_of(router, options.incumbent, options.seat), *dict.fromkeys(options.challengers)]
    if names[0] in names[1:]:
        raise InputError(f"{names[0]} is the incumbent, so it cannot be a challenger too.")
    if not (names[1:] and batteries):
        raise InputError("Name at least one battery, and one --challenger.")
    incumbent, *challengers = (Candidate.named(name, router, temperature=options.temperature) for name in names)
    plan = Plan(
        batteries=read_batteries(batteries),
        incumbent=incumbent,
        challengers=challengers,
        rule=options.rule,
        repeats=options.repeats,
        attempt_budget=options.attempt_budget,
        confined=options.sandbox,
    )
    plan, notes = with_panel(plan, router) if options.judge else (plan, [])
    check_gradable(plan)
    if not options.scheduler:  # Each worker answers for its own.
        has_relay = any(each.has_relay for each in plan.candidates)
        check_confinement(plan.tasks, waived=not options.sandbox, for_any_task=has_relay)
    return plan, [*(warning for each in plan.batteries for warning in each.warnings), *notes]


def _setting(plan: Plan, router: Router, run: str) -> Setting:
    reviewers, top = (tuple(spec.name for spec in specs) for specs in (plan.panel.reviewers, plan.panel.top))
    panel = replace(router.config.section("panel", PanelSettings()), reviewers=reviewers, top=top)
    return Setting(
        key=uuid4().hex,
        run=run,
        config=replace(router.config, sections={**router.config.sections, "panel": panel}),
        folder=router.folder,
        authors=plan.authors,
        has_panel=bool(plan.judges),
        confined=plan.confined,
        hidden=(router.store, *(battery.path for battery in plan.batteries)),
        attempt_budget=plan.attempt_budget,
    )


@contextlib.contextmanager
def _alone(plan: Plan, router: Router) -> Iterator[None]:
    """A second run of the same two would pay for each attempt again, and both would count as the same try."""
    with contextlib.ExitStack() as stack:
        try:
            for pair in sorted(set(map(plan.pair, plan.challengers))):
                lock = cache_folder("locks") / label(router.store, pair)
                stack.enter_context(first_free([lock], timeout=_LOCK_SECONDS, what="the bake-off"))
        except TimeoutError:
            raise InputError("A bake-off of these candidates is running already. Wait for it, or stop it.") from None
        yield
