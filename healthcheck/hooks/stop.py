"""The agent ends its turn: let it go, or send its report back."""

import dataclasses
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.config import config_on_disk
from hmas.harness.errors import HmasError, InputError
from hmas.harness.git.repository import Repository
from hmas.harness.ladder.inputs import LARGEST_REPORT
from hmas.harness.ladder.verification import Verdict
from hmas.harness.process import detach
from hmas.harness.report.statements import Report
from hmas.healthcheck.hooks import wording
from hmas.healthcheck.hooks.backlog import Backlog, Job, Outcome
from hmas.healthcheck.hooks.calls import Call
from hmas.healthcheck.hooks.events import Answer, Moment
from hmas.healthcheck.hooks.kept_trees import keep_tree
from hmas.healthcheck.hooks.outcomes import record_unchecked
from hmas.healthcheck.hooks.sessions import Session, Step, file_name
from hmas.healthcheck.hooks.stance import Stance, stance_of
from hmas.healthcheck.settings import HookSettings

MOST_BLOCKS = 3

_BAD = {Verdict.REFUTED, Verdict.UNVERIFIED}
_IN_THE_BACKGROUND = (
    "HMAS is still checking this report, in the background. The next hook and `hmas health` will have the verdict."
)


@dataclass
class _Turn:
    """What one agent's stops remember."""

    blocks: int = 0
    refuted: Outcome | None = None
    first_report: str = ""
    given_up_on: str | None = None
    said: str | None = None
    has_handed_back: bool = False


def on_said(call: Call, repository: Repository) -> Answer:
    session, name = Session.of(repository, call.event.session), _turn_file(call)
    session.write(name, session.read(name) | {"said": call.event.message})
    return Answer()


def on_stop(call: Call, repository: Repository) -> Answer:
    event, session = call.event, Session.of(repository, call.event.session)
    turn = _Turn(**session.read(_turn_file(call)))
    message, turn.said = event.message or turn.said or "", None
    if turn.has_handed_back and not event.is_handback:
        turn, answer = _Turn(), Answer()
    else:
        answer = _Stop(call, repository, turn, message).answer()
    if answer.refusal is None:
        turn = _Turn(given_up_on=turn.given_up_on, has_handed_back=event.is_handback)
        session.note(Step(Moment.STOP, time.time(), event.agent))
    # Before the answer is given: a block that could not be counted could be repeated for ever.
    session.write(_turn_file(call), dataclasses.asdict(turn))
    return answer


def _turn_file(call: Call) -> str:
    return f"turn-{file_name(call.event.agent or '')}"


class _Stop:
    def __init__(self, call: Call, repository: Repository, turn: _Turn, message: str) -> None:
        self._call, self._event, self._repository, self._turn, self._message = (
            call,
            call.event,
            repository,
            turn,
            message,
        )
        self._backlog = Backlog(repository)
        self._warnings: list[str] = []

    def answer(self) -> Answer:
        answer = self._decide()
        return dataclasses.replace(answer, warning=" ".join(filter(None, [*self._warnings, answer.warning])) or None)

    def _decide(self) -> Answer:
        if len(self._message) > LARGEST_REPORT:
            raise InputError("The report is over the limit of 1 MB.")
        stance = stance_of(Report(self._message), has_background_work=self._event.has_background_work)
        if self._turn.refuted and stance.is_mere_assent and self._event.agent:
            return self._block(self._turn.refuted, wording.asked_again(self._turn.refuted, self._turn.first_report))
        job = self._job(stance)
        for outcome in self._outcomes(
            job, is_due=bool(self._message.strip()) and (stance.hands_in or stance.has_claims)
        ):
            is_late, is_refuted = outcome["key"] != job["key"], outcome["verdict"] == Verdict.REFUTED
            still_stands = outcome["tree"] == job["tree"]["digest"] and not (stance.admits_failure or stance.is_waiting)
            if is_refuted and (not is_late or still_stands):
                return self._block(outcome, wording.sent_back(outcome, is_late=is_late))
            if outcome["verdict"] in _BAD:
                self._warnings.append(wording.in_brief(outcome, is_late=is_late))
        return Answer()

    def _block(self, outcome: Outcome, reason: str) -> Answer:
        turn = self._turn
        # Another hook may keep the agent going after this one has given up.
        has_given_up = turn.given_up_on is not None and (
            self._event.was_sent_back or turn.given_up_on == outcome["key"]
        )
        if turn.blocks < MOST_BLOCKS and not has_given_up:
            turn.blocks, turn.refuted, turn.given_up_on = turn.blocks + 1, outcome, None
            turn.first_report = turn.first_report or self._message
            return Answer(refusal=reason)
        turn.given_up_on = outcome["key"]
        cause = f"it was sent back {MOST_BLOCKS} times, and is still refuted: {wording.first_finding(outcome)}"
        record_unchecked(self._repository, self._message, author=self._call.author, cause=f"HMAS gave up: {cause}")
        return Answer(warning=f"HMAS gave up on this report, and recorded it as not checked: {cause}. See `hmas log`.")

    def _outcomes(self, job: Job, *, is_due: bool) -> Iterator[Outcome]:
        """Verdicts that came too late for an earlier stop, and then this report's if it comes in time."""
        worker = None
        while True:
            # Before the look, so that a verdict left by a worker's last act is not missed.
            is_dead = worker is not None and worker.poll() is not None and not self._backlog.is_being_worked()
            outcomes = self._backlog.collect(job["session"], key=job["key"], late=job["agent"] is None)
            yield from sorted(outcomes, key=lambda outcome: outcome["key"] != job["key"])
            if not is_due or any(outcome["key"] == job["key"] for outcome in outcomes):
                return
            if is_dead:
                self._backlog.withdraw(job)
                raise HmasError(f"the process that checks it ended early, with status {worker and worker.returncode}")
            if worker is None:
                self._backlog.add(job)
                # -P: the project's own modules must not stand in for HMAS's.
                root = self._repository.root
                worker = detach([sys.executable, "-P", "-m", "hmas.healthcheck.hooks.worker", str(root)], cwd=root)
            elif time.time() > job["awaited_until"]:
                self._warnings.append(_IN_THE_BACKGROUND)
                return
            time.sleep(0.03)

    def _job(self, stance: Stance) -> Job:
        event, tree, config = self._event, keep_tree(self._repository), self._call.config
        return {
            "key": file_name(repr((event.agent, self._message, tree["digest"], tree["head"]))),
            "session": event.session,
            "agent": event.agent,
            "author": self._call.author,
            "folder": str(event.folder),
            "transcript": str(event.transcript.absolute()) if event.transcript else None,
            "config": str(config.absolute()) if config else None,
            "message": self._message,
            "hands_in": stance.hands_in,
            "tree": tree,
            "at": time.time(),
            "awaited_until": self._call.began + self._wait(),
        }

    def _wait(self) -> float:
        """A little under the setting, which leaves time to start and to answer."""
        try:
            settings = config_on_disk(self._repository.root, personal=self._call.config).section(
                "hooks", HookSettings()
            )
        except HmasError:  # The report is judged by the base's rules, which may be whole.
            settings = HookSettings()
        wait = self._call.wait or settings.wait
        return wait - min(1, wait / 10)
