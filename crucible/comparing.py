"""Decide from results that were made elsewhere."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

from hmas.crucible import doubts, records
from hmas.crucible.duel import Duel
from hmas.crucible.model import BakeOff, Comparison, Difference, Side, Standing
from hmas.crucible.results.model import Result
from hmas.crucible.results.reading import read_results
from hmas.crucible.rule import Rule
from hmas.crucible.tally import MOST_DIFFERENCES, Tally, telling_pair
from hmas.harness.errors import InputError, NewerStoreError, StoreError
from hmas.harness.git.repository import Repository
from hmas.harness.redaction import Redactor
from hmas.harness.store.limits import limits_on_disk
from hmas.harness.store.location import store_folder
from hmas.harness.store.store import Store
from hmas.harness.text import listing, plural

ByTask = Mapping[str, Sequence[Result]]


def compare(
    files: Sequence[Path], *, incumbent: str, challengers: Sequence[str], rule: Rule, metric: str | None = None
) -> BakeOff:
    """Every task counts, since all are at hand. So the decision does not depend on the seed."""
    found = read_results(files, metric=metric)
    names = [found.model_named(incumbent), *dict.fromkeys(map(found.model_named, challengers))]
    if names[0] in names[1:]:
        raise InputError(f"{names[0]} is the incumbent, so it cannot be a challenger too.")
    by_model: dict[str, dict[str, list[Result]]] = {name: defaultdict(list) for name in names}
    for result in found.results:
        if result.model in by_model:
            by_model[result.model][result.task].append(result)

    rule = replace(rule, stops_early=False)
    comparisons, differences = [], list[Difference]()
    for name in names[1:]:
        level = rule.level(len(names) - 1)
        duel = Duel(incumbent=names[0], challenger=name, rule=rule, level=level, margin=rule.margin)
        comparisons.append(compared(duel, by_model[names[0]], by_model[name]))
        differences += _differences(name, by_model[names[0]], by_model[name])
    standings = tuple(_tally(name, by_model[name]).standing() for name in names)
    return BakeOff(
        id=None,
        sources=tuple(map(str, files)),
        rule=rule.in_words,
        comparisons=tuple(comparisons),
        candidates=standings,
        warnings=(*found.notes, *doubts.after(standings), *_unpaired(by_model), *_dearer(standings, rule)),
        differences=tuple(differences),
    )


def compared(duel: Duel, incumbent: ByTask, challenger: ByTask) -> Comparison:
    # Each pair has an order of its own, or the luck of one order would be that of every comparison on a benchmark.
    pair = sorted((duel.incumbent, duel.challenger))

    def unit_of(task: str) -> str:
        results = (*incumbent.get(task, ()), *challenger.get(task, ()))
        cluster = next(filter(None, (result.cluster for result in results)), None)
        return f"{pair} cluster {cluster}" if cluster else f"{pair} task {task}"

    for unit in duel.rule.in_order(sorted({*incumbent, *challenger}), unit_of):
        for task in unit:
            duel.add(incumbent.get(task, ()), challenger.get(task, ()))
        duel.end_unit()
    return duel.comparison()


def kept(bakeoff: BakeOff, rule: Rule, folder: Path) -> BakeOff:
    """Record it for `hmas crucible report`. The answer stands even where the store cannot be written."""
    repository = Repository.find(folder)
    root = repository.root if repository else folder
    bakeoff = records.redacted(bakeoff, Redactor(root))
    try:
        with Store.open(store_folder(repository), config=limits_on_disk(root)) as store:
            number = store.append("bakeoffs", {"rule": json.dumps(asdict(rule))}).id
            records.record(store, numbered := replace(bakeoff, id=number))
    except NewerStoreError:
        raise
    except StoreError as error:
        return replace(bakeoff, warnings=(*bakeoff.warnings, f"This was not recorded. {error}"))
    return numbered


def _tally(name: str, results: ByTask) -> Tally:
    tally = Tally(name)
    for attempts in results.values():
        tally.add(attempts)
    return tally


def _differences(name: str, incumbent: ByTask, challenger: ByTask) -> list[Difference]:
    def side(result: Result) -> Side:
        return Side(score=result.score or 0, outcome=result.outcome, reason=result.reason, answer=result.answer)

    pairs = filter(None, (telling_pair(attempts, challenger.get(task, ())) for task, attempts in incumbent.items()))
    return [
        Difference(
            challenger=name,
            task=first.task,
            input=first.input,
            incumbent_side=side(first),
            challenger_side=side(second),
        )
        for first, second in islice(pairs, MOST_DIFFERENCES)
    ]


def _unpaired(by_model: Mapping[str, ByTask]) -> Iterator[str]:
    incumbent, *challengers = by_model
    for challenger in challengers:
        for name, other in ((incumbent, challenger), (challenger, incumbent)):
            if lacking := sorted(by_model[other].keys() - by_model[name].keys()):
                yield f"{name} has no result for {plural(len(lacking), 'task')} of {other}: {listing(lacking, most=3)}."


def _dearer(standings: Sequence[Standing], rule: Rule) -> Iterator[str]:
    incumbent, *challengers = standings
    for each in challengers if rule.margin and incumbent.cost_per_attempt is not None else ():
        if (each.cost_per_attempt or 0) > (incumbent.cost_per_attempt or 0):
            yield f"{each.name} has the margin of a cheaper model, though by these results it costs more."
