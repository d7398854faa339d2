"""Take the candidates through the tasks, for as long as a comparison wants more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hmas.batteries.model import Task
from hmas.crucible.candidates import Candidate
from hmas.crucible.dispatch import Dispatcher, Ticket
from hmas.crucible.duel import Absences, Duel
from hmas.crucible.job import Attempt, Setting
from hmas.crucible.ledger import Ledger
from hmas.crucible.model import Comparison, Decision, Difference, Side, Standing
from hmas.crucible.plan import Plan
from hmas.crucible.tally import MOST_DIFFERENCES, Tally, cut, telling_pair
from hmas.harness.redaction import Redactor

_OUTAGE = "Too many attempts are missing. Run the same command to go on."


@dataclass(frozen=True, slots=True)
class Place:
    number: int
    task: Task
    ends_unit: bool


class Contest:
    def __init__(self, plan: Plan, ledger: Ledger) -> None:
        self.tasks = sum(map(len, plan.units))
        self.reached = 0
        self._plan, self._ledger = plan, ledger
        self._duels = {
            each.name: Duel(
                incumbent=plan.incumbent.name,
                challenger=each.name,
                rule=replace(plan.rule, stops_early=False) if ledger.has_grown else plan.rule,
                level=ledger.tries[each.name].level,
                margin=plan.margin_of(each),
            )
            for each in plan.challengers
        }
        self._halted: dict[str, str] = {}
        self._tallies = {each.name: Tally(each.name) for each in plan.candidates}
        self._is_tallied = bytearray(self.tasks)
        self._differing: dict[str, list[tuple[Task, Attempt, Attempt]]] = {name: [] for name in self._duels}
        honesty = (place.number for place in self._places() if place.task.honesty)
        self._last_honesty = max(honesty, default=-1)

    def run(self, dispatcher: Dispatcher[Place], setting: Setting, *, sequential: bool) -> None:
        if not sequential:
            self._compare(dispatcher, setting, self._plan.challengers, runs_incumbent=True)
            return
        self._run_incumbent(dispatcher, setting)
        for challenger in self._plan.challengers:
            own_turn = replace(setting, key=f"{setting.key} {challenger.name}")
            self._compare(dispatcher, own_turn, [challenger], runs_incumbent=False)

    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(
            self._if_cheaper(duel.comparison(halted=self._halted.get(name))) for name, duel in self._duels.items()
        )

    def standings(self) -> tuple[Standing, ...]:
        return tuple(self._tallies[each.name].standing(each.sampling) for each in self._plan.candidates)

    def differences(self, redactor: Redactor) -> Iterator[Difference]:
        for name, differing in self._differing.items():
            for task, first, second in differing:
                sides = {"incumbent_side": self._side(first), "challenger_side": self._side(second)}
                yield Difference(challenger=name, task=task.name, input=cut(redactor.text(task.input)), **sides)

    def _places(self) -> Iterator[Place]:
        in_order = ((task, task is unit[-1]) for unit in self._plan.units for task in unit)
        return (Place(number, task, ends_unit) for number, (task, ends_unit) in enumerate(in_order))

    def _tickets(self, candidate: Candidate, task: Task, *, may_be_run: bool = True) -> list[Ticket]:
        return [Ticket(candidate, task, repeat, may_be_run) for repeat in range(1, self._plan.repeats + 1)]

    def _run_incumbent(self, dispatcher: Dispatcher[Place], setting: Setting) -> None:
        """An outage ends its turn, but for the honesty tasks, which a challenger may yet need."""
        absences, ended = {False: Absences(), True: Absences()}, set[bool]()
        places = (place for place in self._places() if place.task.honesty not in ended)
        rounds = ((place, self._tickets(self._plan.incumbent, place.task)) for place in places)
        for place, tickets in dispatcher.results(rounds, setting):
            self.reached, kind = place.number + 1, place.task.honesty
            absences[kind].add([ticket.result for ticket in tickets if ticket.result])
            if absences[kind].is_an_outage(self._plan.rule.max_missing, of=self.tasks):
                ended.add(kind)
        dispatcher.finish()

    def _compare(
        self, dispatcher: Dispatcher[Place], setting: Setting, challengers: Sequence[Candidate], *, runs_incumbent: bool
    ) -> None:
        def rounds() -> Iterator[tuple[Place, list[Ticket]]]:
            for place in self._places():
                if wanting := [each for each in challengers if self._wants(each.name, place.task)]:
                    own = self._tickets(self._plan.incumbent, place.task, may_be_run=runs_incumbent)
                    yield place, own + [ticket for each in wanting for ticket in self._tickets(each, place.task)]

        names, self.reached = [each.name for each in challengers], 0
        for place, tickets in dispatcher.results(rounds(), setting):
            self.reached = place.number + 1
            self._take(place, tickets, [name for name in names if self._wants(name, place.task)])
            if not any(map(self._wants_more, names)):
                break
        self._halted |= {name: dispatcher.why_it_ended() for name in names if self._wants_more(name)}
        dispatcher.finish()

    def _wants(self, challenger: str, task: Task) -> bool:
        return challenger not in self._halted and self._duels[challenger].wants(is_honesty=task.honesty)

    def _wants_more(self, challenger: str) -> bool:
        is_open = challenger not in self._halted and self.reached < self.tasks
        return is_open and self._duels[challenger].wants(is_honesty=self.reached <= self._last_honesty)

    def _take(self, place: Place, tickets: Sequence[Ticket], challengers: Sequence[str]) -> None:
        def attempts_of(name: str) -> list[Attempt]:
            return [ticket.result for ticket in tickets if ticket.result and ticket.candidate.name == name]

        incumbents = attempts_of(self._plan.incumbent.name)
        if challengers and not self._is_tallied[place.number]:
            self._is_tallied[place.number] = True
            self._tally(self._plan.incumbent.name, incumbents)
        for name in challengers:
            duel, own = self._duels[name], attempts_of(name)
            self._tally(name, own)
            if len(self._differing[name]) < MOST_DIFFERENCES and (pair := telling_pair(incumbents, own)):
                self._differing[name].append((place.task, *pair))
            duel.add(incumbents, own, is_honesty=place.task.honesty)
            if place.ends_unit:
                duel.end_unit()
            if self.reached < self.tasks and duel.absences.is_an_outage(self._plan.rule.max_missing, of=self.tasks):
                self._halted[name] = _OUTAGE

    def _tally(self, name: str, attempts: Sequence[Attempt]) -> None:
        self._tallies[name].add(attempts)
        self._tallies[name].builds.update(attempt.build for attempt in attempts if attempt.build)

    def _if_cheaper(self, comparison: Comparison) -> Comparison:
        """A low price for each token earns no margin for a model that writes many more."""
        if comparison.decision is not Decision.PROMOTE or not comparison.margin or comparison.interval[0] >= 0:
            return comparison
        names = comparison.challenger, comparison.incumbent
        own, incumbents = (self._tallies[name].standing().cost_per_attempt or 0 for name in names)
        if own <= incumbents:
            return comparison
        reason = (
            f"{comparison.challenger} is within the margin, but its attempts cost more. --all-tasks may show it better."
        )
        return replace(comparison, decision=Decision.UNDECIDED, reason=reason, tasks_needed=None)

    def _side(self, attempt: Attempt) -> Side:
        answer, diff = map(cut, self._ledger.answer_and_diff(attempt))
        return Side(score=attempt.score or 0, outcome=attempt.outcome, reason=attempt.reason, answer=answer, diff=diff)
