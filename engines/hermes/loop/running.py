"""Begin a run, or find the one that stopped, and take it as far as it can go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from hmas.engines.desk.artifacts.shelf import adapter
from hmas.engines.desk.chains.contracts import plain_underlying
from hmas.engines.events.catalogue.ingesting import ingest
from hmas.engines.events.project import for_events
from hmas.engines.events.sources.model import IngestOptions
from hmas.engines.hermes.approval import withdraw
from hmas.engines.hermes.loop import concluding, ideating, observing, underwriting
from hmas.engines.hermes.loop.model import Brief, Candidates, Ideas, Intake, Proposed, Regime, Step
from hmas.engines.hermes.loop.run import Run, Waiting
from hmas.engines.hermes.proposals import filed
from hmas.engines.hermes.workplace import Hermes
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading import read_panel
from hmas.harness.agents.router import Router
from hmas.harness.durations import span
from hmas.harness.errors import Exit, InputError
from hmas.harness.gates import EXIT_STATUS, GateStatus

STAGES: dict[str, tuple[Callable[[Run], Step], type[Step]]] = {
    "intake": (observing.intake, Intake),
    "regime": (observing.regime, Regime),
    "ideate": (ideating.ideate, Ideas),
    "attest": (underwriting.ev_attest, Candidates),
    "risk": (underwriting.risk_check, Candidates),
    "propose": (underwriting.propose, Proposed),
    "approval": (concluding.approval, Proposed),
    "execute": (concluding.execute, Step),
    "journal": (concluding.journal, Step),
    "feedback": (concluding.feedback, Step),
}

_UNFINISHED = """
    SELECT id, brief FROM hermes_runs r WHERE underlying = coalesce(?, underlying)
    AND NOT EXISTS (SELECT 1 FROM hermes_steps WHERE run = r.id AND stage = 'feedback') ORDER BY id LIMIT 1"""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The flags of `hmas hermes run`."""

    underlying: str | None = None
    prices: Path | None = None
    column: str | None = None
    market: Path | None = None
    news: Sequence[str] = ()
    replay: bool = False
    restart: bool = False
    volatility: float | None = None
    ideator: str | None = None
    drafter: str | None = None
    model: bool = True


@dataclass(frozen=True, kw_only=True)
class RunReport:
    """The fields are keys of `--json`."""

    run: int
    underlying: str
    resumed: bool
    status: Literal["finished", "waiting"]
    stage: str
    """The last that it reached."""
    waiting: str | None
    proposal: int | None
    stages: dict[str, Step]

    @property
    def exit_status(self) -> Exit:
        if self.waiting:
            return Exit.HOLDS if self.stage == "approval" else Exit.UNDECIDED
        return EXIT_STATUS[
            next((each.status for each in self.stages.values() if each.status is not GateStatus.PASS), GateStatus.PASS)
        ]


def run_loop(hermes: Hermes, options: RunOptions) -> RunReport:
    if options.news:
        ingest(for_events(hermes.project), options.news, IngestOptions(model=options.model), hermes.progress)
    underlying = options.underlying and plain_underlying(options.underlying)
    for id, text in hermes.store.rows(_UNFINISHED, [underlying]):
        stopped = Run(hermes, id, adapter(Brief).validate_json(text))
        if not options.restart:
            return _advance(stopped, resumed=True)
        for (proposal,) in hermes.store.rows("SELECT id FROM proposals WHERE run = ?", [id]):
            withdraw(hermes, filed(hermes.store, proposal))
        if (report := _advance(stopped, resumed=True)).waiting:
            return report if report.stage == "execute" else run_loop(hermes, replace(options, news=()))
    return _advance(_begin(hermes, options), resumed=False)


def _advance(run: Run, *, resumed: bool) -> RunReport:
    hermes = run.hermes
    steps, waiting = dict[str, Step](), None
    with hermes.monitor.attended("hmas.hermes"):
        for stage, (take, shape) in STAGES.items():
            if (step := run.taken(stage, shape)) is None:
                hermes.progress(stage)
                try:
                    run.record(stage, step := take(run))
                except Waiting as cause:
                    waiting = str(cause)
                    break
            steps[stage] = step
    return RunReport(
        run=run.id,
        underlying=run.brief.underlying,
        resumed=resumed,
        status="waiting" if waiting else "finished",
        stage=stage,
        waiting=waiting,
        proposal=run.output("propose", Proposed).proposal,
        stages=steps,
    )


def _begin(hermes: Hermes, options: RunOptions) -> Run:
    """Bad input is told now, before there is a run to resume."""
    chain, router = hermes.desk.chain(options.underlying), hermes.project.router()
    if (age := hermes.now - chain.as_of) > hermes.desk.settings.max_quote_age and not options.replay:
        raise InputError(
            f"The quotes of {chain.underlying} are {span(age)} old. Load fresh ones with `hmas desk chain`, or add "
            "--replay to run as of their time."
        )
    brief = Brief(
        underlying=chain.underlying,
        chain=chain.chain,
        as_of=chain.as_of,
        is_replay=options.replay,
        prices=options.prices and options.prices.resolve(),
        column=options.column,
        volatility=options.volatility,
        market=options.market and options.market.resolve(),
        ideator=_holder(router, "ideator", options.ideator) if options.model else None,
        drafter=_holder(router, "drafter", options.drafter) if options.model else None,
    )
    if brief.prices:
        observing.history(hermes, brief)
    if brief.market:
        read_panel(brief.market, ReadOptions())
    row = {"underlying": brief.underlying, "brief": adapter(Brief).dump_json(brief).decode()}
    return Run(hermes, hermes.store.append("hermes_runs", row).id, brief)


def _holder(router: Router, seat: str, named: str | None) -> str | None:
    if whom := named or (seat if router.holders(seat) else None):
        router.candidates(whom)
    return whom
