"""Round after round, until a stop. A round is recorded whole, and the same command goes on after it."""

import random
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hmas.engines.factors.campaign import Campaign
from hmas.engines.factors.computing.building import compiler
from hmas.engines.factors.data.loading import load_dataset
from hmas.engines.factors.prompts.briefing import Briefing
from hmas.engines.factors.running.admitting import Pool
from hmas.engines.factors.running.allotting import allotted
from hmas.engines.factors.running.records import BASELINE, MAIN, SEARCH, Run
from hmas.engines.factors.running.roles import Roles, cast
from hmas.engines.factors.running.summary import Summary, stop_for, summarise
from hmas.engines.factors.running.trials import ACCEPTED, graphs_of
from hmas.engines.factors.running.writing import Writer
from hmas.engines.market.project import Project
from hmas.harness.errors import InputError
from hmas.harness.folders import label
from hmas.harness.locks import alone
from hmas.harness.sandbox.box import require_sandbox


def run_campaign(
    campaign: Campaign,
    project: Project,
    *,
    name: str = MAIN,
    prices: Path | None = None,
    proposer: str | None = None,
    model: bool = True,
    progress: Callable[[str], None] = lambda _: None,
) -> Summary:
    """If a model cannot be reached or paid for, it raises an AgentError, and nothing is lost."""
    settings, router = campaign.settings, project.router()
    compiler()
    with (
        project.store() as store,
        alone(project.store_folder / f"factors-{label(campaign.file.resolve(), name)}.lock", what="this run"),
    ):
        run = Run.find(store, campaign, name)
        earlier = run.row["proposer"] if run else None
        if earlier and (proposer or not model) and (earlier == SEARCH) == bool(proposer):
            raise InputError(f"The proposer of the run {name} is {earlier}. Start another with --run NAME.")
        players, notes = cast(router, settings, proposer or earlier) if model and earlier != SEARCH else ({}, [])
        if players:
            require_sandbox()
        if not (prices or run) and name == BASELINE and (main := Run.find(store, campaign, MAIN)):
            prices = main.prices
        progress("Reading the data")
        dataset = load_dataset(campaign, prices or (run.prices if run else None))
        if run:
            run.require_unchanged(campaign, dataset)
        else:
            dataset = replace(dataset, notes=(*dataset.notes, *notes))
            run = Run.start(store, campaign, name, dataset, proposer=players.get("proposer", SEARCH), prices=prices)
        briefed, trials = replace(campaign, templates=run.templates(campaign)), run.trials()
        with (monitor := project.monitor(store)).attended("hmas.factors"):
            pool = None
            while not stop_for(trials, settings.stop):
                number = trials[-1].round + 1 if trials else 1
                pool = pool or Pool(campaign, run.until("validation", dataset), graphs_of(trials, ACCEPTED))
                rng, writer = random.Random(f"{settings.seed} {number}"), Writer(campaign, trials, number)
                roles = Roles(
                    router=router,
                    players=players,
                    run=run,
                    briefing=Briefing(briefed, trials, run.memory, number),
                    progress=progress,
                )
                slots = allotted(settings, trials, rng)
                written = writer.by_a_model(slots, roles) if players else writer.by_search(slots, rng)
                progress(f"Round {number}: scoring, with {len(graphs_of(trials, ACCEPTED))} admitted so far")
                new, memory = pool.judge(written, store), run.memory
                trials = [*trials, *new]
                if number % settings.round.distill_every == 0:
                    memory = roles.distill(
                        [each for each in trials if each.round > number - settings.round.distill_every]
                    )
                with store.database.transaction(write=True):
                    run.record_round(number, new, memory)
                    for each in (each for each in new if each.status == ACCEPTED):
                        monitor.notice(
                            "promotion",
                            f"factor {each.name}",
                            f"{campaign.file.name} admitted {each.name}: {each.code}",
                        )
        return summarise(campaign, run)
