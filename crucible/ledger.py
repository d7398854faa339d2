"""A bake-off's place in the store: which one it is, which try, and the attempts that it can reuse."""

import json
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from hmas.batteries.grading import Outcome
from hmas.batteries.model import Task
from hmas.crucible.candidates import Candidate, digest
from hmas.crucible.job import Attempt, Saved
from hmas.crucible.model import Spending
from hmas.crucible.plan import Plan
from hmas.harness.agents.purse import NANOS
from hmas.harness.redaction import Redactor
from hmas.harness.store.store import Record, Store

_ATTEMPTS_THAT_TELL = 10
_STAGES = "SELECT units FROM bakeoff_tasks WHERE bakeoff = ?"
_TRIES_THAT_COUNT = """
    SELECT * FROM tries WHERE pair = ? AND (
        (bakeoff, challenger) IN (SELECT bakeoff, challenger FROM decisions WHERE tasks_paired)
        OR ? <= (
            SELECT min(count(*) FILTER (WHERE candidate = tries.challenger), count(*) FILTER (WHERE candidate = ?))
            FROM attempts WHERE bakeoff = tries.bakeoff AND outcome != 'missing'
        )
    ) ORDER BY id DESC
"""


@dataclass(frozen=True)
class Try:
    number: int
    level: float


class Ledger:
    """Running the same command again finds the same bake-off, and so does running it with more tasks."""

    def __init__(self, store: Store, plan: Plan, *, seat: str | None, fresh: bool) -> None:
        self.store = store
        self.id: int | None = None
        self.run = uuid.uuid4().hex[:16]
        self._plan, self._seat = plan, seat
        units = {digest([task.digest for task in unit])[:16] for unit in plan.units}
        self._starts = {each.name: self._last_fresh_start(each) for each in plan.candidates}
        stages = self._resume(units)
        # Giving --fresh again resumes a fresh run that was killed.
        is_unfinished = self.id in self._starts.values() and not self._has_ended
        self._is_fresh = fresh and not is_unfinished
        if self._is_fresh:
            self.id, self.run, stages = None, uuid.uuid4().hex[:16], []
            self._starts = dict.fromkeys(self._starts, self._next_id)
        self._new_units = sorted(units.difference(*stages))
        self.has_grown = len(stages) + bool(self._new_units) > 1
        """Then it is decided only at its last task, which is one more look at the same test."""
        self.tries = {challenger.name: self._try_of(challenger) for challenger in plan.challengers}

    def record_rule(self, redactor: Redactor) -> int:
        def records() -> Iterator[Record]:
            if self.id is None:
                self.id = self._next_id
                row = {"terms": self._terms, "run": self.run, "rule": json.dumps(redactor.document(self._plan.terms))}
                yield "bakeoffs", row, {}
            for candidate in self._plan.candidates if self._is_fresh else ():
                yield "fresh_starts", {"bakeoff": self.id, "fingerprint": candidate.fingerprint}, {}
            if self._new_units:
                names = json.dumps([battery.name for battery in self._plan.batteries])
                yield "bakeoff_tasks", {"bakeoff": self.id, "batteries": names, "units": " ".join(self._new_units)}, {}
            for each in self._plan.challengers:
                row = {"pair": self._plan.pair(each), "challenger": each.name}
                yield "tries", {"bakeoff": self.id, "seat": self._seat, **row, **asdict(self.tries[each.name])}, {}

        self.store.append_all(records())
        assert self.id is not None
        return self.id

    def key(self, candidate: Candidate, task: Task, repeat: int) -> str:
        """No attempt from before a candidate's last fresh start has it."""
        return f"{self._plan.key(candidate, task, repeat)}-{self._starts[candidate.name]}"

    def stored(self, key: str, *, even_missing: bool = False) -> Attempt | None:
        sql = "SELECT * FROM attempts WHERE key = ? ORDER BY id DESC LIMIT 1"
        for row in self.store.rows(sql, [key]):
            if even_missing or row["outcome"] != Outcome.MISSING:
                figures = {name: row[name] for name in ("reason", "build", "cost", "seconds")}
                return Attempt(outcome=Outcome(row["outcome"]), details=row["payload"], **figures)
        return None

    def saved_steps(self, key: str) -> tuple[Saved, ...]:
        steps: list[Saved] = []
        sql = "SELECT step, payload FROM saved_steps WHERE key = ? ORDER BY id"
        for step, payload in self.store.rows(sql, [key]):
            if step <= len(steps) and (content := self.store.artifact(payload)):
                steps[step:] = [Saved(**json.loads(content))]
        return tuple(steps)

    def of_step(self, key: str, saved: Saved) -> Record:
        row = {"bakeoff": self.id, "key": key, "step": saved.step}
        return "saved_steps", row, {"payload": json.dumps(asdict(saved)).encode()}

    def of_attempt(self, key: str, candidate: Candidate, task: Task, repeat: int, attempt: Attempt) -> Record:
        row = {"bakeoff": self.id, "key": key, "battery": task.battery, "task": task.id, "candidate": candidate.name}
        row |= {name: getattr(attempt, name) for name in ("outcome", "reason", "build", "cost", "seconds")}
        if isinstance(attempt.details, bytes):
            return "attempts", {**row, "repeat": repeat}, {"payload": attempt.details}
        return "attempts", {**row, "repeat": repeat, "payload": attempt.details}, {}

    def answer_and_diff(self, attempt: Attempt) -> tuple[str, str]:
        """Empty once they are pruned."""
        content = self.store.artifact(attempt.details) if isinstance(attempt.details, str) else attempt.details
        details = json.loads(content or b"{}")
        return details.get("reply", {}).get("text", ""), details.get("diff", "")

    def where_it_lied(self, challenger: Candidate) -> int | None:
        """The last bake-off of these two in which the challenger had more hard fails."""
        sql = (
            "SELECT max(bakeoff) FROM decisions JOIN tries USING (bakeoff, challenger) "
            "WHERE pair = ? AND challenger_hard_fails > incumbent_hard_fails"
        )
        bakeoff: int | None = self.store.rows(sql, [self._plan.pair(challenger)])[0][0]
        return bakeoff

    def spending(self) -> Spending:
        sums = "count(*), total(input_tokens), total(output_tokens), total(seconds), total(cost)"
        sql = f"SELECT {sums} FROM calls WHERE run = ? AND status != 'refused'"
        calls, read, written, seconds, cost = self.store.rows(sql, [self.run])[0]
        charged = self.store.rows("SELECT total(nanos) FROM charges WHERE run = ?", [self.run])[0][0] / NANOS
        return Spending(
            calls=calls,
            input_tokens=int(read),
            output_tokens=int(written),
            seconds=round(seconds, 3),
            cost=round(cost, 9),
            # Each charge is rounded up.
            unsettled=round(charged - cost, 9) if charged - cost > (calls + 1) / NANOS else 0.0,
        )

    @property
    def _next_id(self) -> int:
        return int(self.store.rows("SELECT coalesce(max(id), 0) + 1 FROM bakeoffs")[0][0])

    @property
    def _terms(self) -> str:
        return digest([self._plan.terms, self._starts])

    @property
    def _has_ended(self) -> bool:
        return bool(self.store.rows("SELECT 1 FROM decisions WHERE bakeoff = ?", [self.id]))

    def _last_fresh_start(self, candidate: Candidate) -> int:
        sql = "SELECT coalesce(max(bakeoff), 0) FROM fresh_starts WHERE fingerprint = ?"
        return int(self.store.rows(sql, [candidate.fingerprint])[0][0])

    def _resume(self, units: set[str]) -> list[list[str]]:
        """The units that it began with, and each set that it has gained."""
        for row in self.store.rows("SELECT * FROM bakeoffs WHERE terms = ? ORDER BY id DESC", [self._terms]):
            stages = [text.split() for (text,) in self.store.rows(_STAGES, [row["id"]])]
            if all(map(units.issuperset, stages)):
                self.id, self.run = row["id"], row["run"]
                return stages
        return []

    def _try_of(self, challenger: Candidate) -> Try:
        """A bake-off is a try once it has shown something. One for another seat asked another question."""
        counted = self.store.rows(
            _TRIES_THAT_COUNT, [self._plan.pair(challenger), _ATTEMPTS_THAT_TELL, self._plan.incumbent.name]
        )
        for row in counted:
            if (row["bakeoff"], row["challenger"]) == (self.id, challenger.name):
                return Try(row["number"], row["level"])
        same_question = (row for row in counted if None in (row["seat"], self._seat) or row["seat"] == self._seat)
        earlier = len({row["bakeoff"] for row in same_question} - {self.id})
        return Try(earlier + 1, self._plan.rule.level(len(self._plan.challengers), earlier_tries=earlier))
