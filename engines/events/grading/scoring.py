"""Put each matured prediction on the scoreboard, once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date

from hmas.engines.events.catalogue.view import Impact, View
from hmas.engines.events.digest.linking import symbol_of
from hmas.engines.events.facts import UNSCORED
from hmas.engines.events.grading.moves import GAP, NO_HISTORY, NO_PRICES, Move, Prices
from hmas.engines.events.grading.standings import STANDS, Standing, standings
from hmas.engines.events.project import Project
from hmas.harness.scoreboard.ledger import results
from hmas.harness.scoreboard.model import Forecast, Outcome
from hmas.harness.store.store import Record, Store

STATED_CHANCE = 0.55
"""That a prediction comes true. News claims a small edge, and the scoreboard shows whether it has that."""


@dataclass(frozen=True, kw_only=True)
class Scored:
    """The fields are keys of `--json`."""

    scored: int
    right: int
    given_up: int
    immature: int
    unscored: dict[str, dict[str, int]]
    """Matured predictions that these prices could not score, by cause and asset."""
    types: tuple[Standing, ...]


def score(
    project: Project, prices: Prices | None, *, as_of: date | None = None, give_up: Collection[str] = ()
) -> Scored:
    """For the assets in `give_up`, a matured prediction that cannot be scored is closed with no score."""
    with project.store() as store, project.writing():
        view, abandoned = View.of(project, store, as_of), set(map(symbol_of, give_up))
        until = min(view.as_of, project.clock())
        records, counts, unscored = list[Record](), Counter[str](), defaultdict[str, Counter[str]](Counter)
        for impact in _open_predictions(view):
            found = prices.measure(impact, until) if prices else NO_PRICES
            if prices and isinstance(found, Move):
                records += _records(impact, found, prices.name)
                counts.update(scored=1, right=impact.direction * found.abnormal_return > 0)
            elif str(impact.matures) > f"{until:%Y-%m-%d}" and found not in (GAP, NO_HISTORY):
                counts["immature"] += 1
            elif impact.asset in abandoned:
                records.append(("event_scores", _prediction(impact), {}))
                counts["given_up"] += 1
            else:
                unscored[str(found)][impact.asset] += 1
        if records := [*records, *_withdrawals(store)]:
            store.append_all(records)
            store.append("event_scorings", {"scored": counts["scored"], "settled_through": _settled_through(store)})
        _announce(project, store, standings(View.of(project, store)))
        return Scored(
            **{name: int(counts[name]) for name in ("scored", "right", "given_up", "immature")},
            unscored={cause: dict(assets.most_common()) for cause, assets in unscored.items()},
            types=tuple(standings(view)),
        )


def _open_predictions(view: View) -> list[Impact]:
    done = {tuple(row) for row in view.store.database.each("SELECT item, asset, direction FROM event_scores")}
    return [each for each in view.impacts() if each.matures and (each.item, each.asset, each.direction) not in done][
        ::-1
    ]


def _prediction(impact: Impact) -> dict[str, str | int]:
    return {"item": impact.item, "asset": impact.asset, "type": impact.type, "direction": impact.direction}


def _records(impact: Impact, move: Move, prices: str) -> Iterator[Record]:
    """An archive's predictions were made with today's lexicon and models, so they stand apart from live ones."""
    subject, name = (
        _subject(impact.item, impact.asset, impact.direction),
        impact.type + " (backfilled)" * impact.backfilled,
    )
    yield "event_scores", {**_prediction(impact), **asdict(move), "prices": prices}, {}
    yield Forecast(role="events", forecaster=name, task=impact.asset, p=STATED_CHANCE).record(subject)
    note = f"{move.abnormal_return:+.3%} from {move.entered} to {move.exited}"
    yield Outcome(subject, "held" if impact.direction * move.abnormal_return > 0 else "failed", "events", note).record()


def _subject(item: int, asset: str, direction: int) -> str:
    return f"event:{item}:{asset}:{'up' if direction > 0 else 'down'}"


def _withdrawals(store: Store) -> Iterator[Record]:
    superseded = store.rows(f"SELECT item, asset, direction FROM event_scores s WHERE NOT {STANDS}", ["9999"])
    for subject in results(store, [_subject(*row) for row in superseded]):
        yield Outcome(subject, "withdrawn", "events", "an earlier report has come").record()


def _settled_through(store: Store) -> int:
    """The health check need not look at any impact up to this one."""
    first_open = store.rows(f"SELECT m.id - 1 {UNSCORED} ORDER BY m.id LIMIT 1", [0, "9999"])
    return int((first_open or store.rows("SELECT max(id) FROM event_impacts"))[0][0])


def _announce(project: Project, store: Store, types: Sequence[Standing]) -> None:
    for each in types:
        last = store.rows("SELECT graduated FROM event_standings WHERE type = ? ORDER BY id DESC LIMIT 1", [each.type])
        if each.graduated != bool(last and last[0][0]):
            kind, words = ("promotion", "graduates") if each.graduated else ("retirement", "loses its graduation")
            with store.database.transaction(write=True):
                store.append(
                    "event_standings", {"type": each.type, "graduated": int(each.graduated), "reason": each.reason}
                )
                project.monitor(store).notice(kind, each.type, f"The event type {each.type} {words}: {each.reason}.")
