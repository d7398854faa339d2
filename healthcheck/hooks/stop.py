"""The agent ends its turn: let it go, or send its report back."""

import dataclasses
import time
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.config import config_on_disk
from hmas.harness.errors import HmasError, InputError
from hmas.harness.folders import label
from hmas.harness.git.repository import Repository
from hmas.harness.ladder.inputs import LARGEST_REPORT
from hmas.harness.ladder.verification import Verdict
from hmas.harness.redaction import Redactor
from hmas.harness.report.statements import Report
from hmas.healthcheck.hooks import wording
from hmas.healthcheck.hooks.backlog import Job, Outcome
from hmas.healthcheck.hooks.calls import Call
from hmas.healthcheck.hooks.events import Answer, Moment
from hmas.healthcheck.hooks.kept_trees import KeptTree, keep_tree
from hmas.healthcheck.hooks.outcomes import record_unchecked
from hmas.healthcheck.hooks.sessions import Session, Step
from hmas.healthcheck.hooks.stance import Stance, stance_of
from hmas.healthcheck.hooks.waiting import late_outcomes, outcomes
from hmas.healthcheck.settings import HookSettings

MOST_BLOCKS = 3

_BAD = {Verdict.REFUTED, Verdict.UNVERIFIED}
_NOT_RECORDED = "HMAS refuted this report, and could not record that: the store is locked, read-only or damaged."
_IN_THE_BACKGROUND = (
    "HMAS is still checking this report, in the background. The next hook and `hmas health` will have the verdict."
)


@dataclass
class _Turn:
    """What one agent's stops remember."""

    blocks: int = 0
    refuted: Outcome | None = None
    first_report: str = ""
    has_given_up: bool = False
    said: str | None = None
    has_handed_back: bool = False
    tree: KeptTree | None = None
    """As its last turn left it."""
    sent_back: tuple[str, float, KeptTree] | None = None
    """The words, the time and the tree of the last stop, if that was blocked."""


def on_said(call: Call, repository: Repository) -> Answer:
    session, name = Session.of(repository, call.event.session), _turn_file(call)
    session.write(name, session.read(name) | {"said": call.event.message})
    return Answer()


def on_stop(call: Call, repository: Repository) -> Answer:
    event, session = call.event, Session.of(repository, call.event.session)
    turn = _Turn(**session.read(_turn_file(call)))
    message, turn.said = event.message or turn.said or "", None
    if turn.sent_back:
        words, at, tree = turn.sent_back
        if event.tells_of_the_whole_turn:
            message = message.removeprefix(words).strip() or message
        # The user broke in, and so ended that turn.
        if event.was_sent_back is False and not event.is_handback and message != words:
            turn.tree = tree
            session.note(Step(Moment.STOP, at, event.agent))
    stop = _Stop(call, repository, turn, message)
    answer = Answer() if turn.has_handed_back and not event.is_handback else stop.answer()
    if answer.refusal is None:
        turn = _Turn(has_given_up=turn.has_given_up, has_handed_back=event.is_handback, tree=stop.tree)
        session.note(Step(Moment.STOP, time.time(), event.agent))
    else:
        turn.sent_back = event.message or message, time.time(), stop.tree
    # Before the answer is given: a block that could not be counted could be repeated for ever.
    session.write(_turn_file(call), dataclasses.asdict(turn))
    return answer


def _turn_file(call: Call) -> str:
    return f"turn-{label(call.event.agent or '')}"


class _Stop:
    def __init__(self, call: Call, repository: Repository, turn: _Turn, message: str) -> None:
        self._call, self._event, self._repository = call, call.event, repository
        self._turn, self._message = turn, message
        self.tree = keep_tree(repository)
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
        for outcome in self._outcomes(job, stance):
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
        if turn.blocks < MOST_BLOCKS and not (turn.has_given_up and self._event.was_sent_back):
            turn.blocks, turn.refuted, turn.has_given_up = turn.blocks + 1, outcome, False
            turn.first_report = turn.first_report or Redactor(self._repository.root).text(self._message)
            return Answer(refusal=reason, warning=None if outcome["receipt"] else _NOT_RECORDED)
        turn.has_given_up = True
        cause = f"it was sent back {MOST_BLOCKS} times, and is still refuted: {wording.first_finding(outcome)}"
        record_unchecked(self._repository, self._message, author=self._call.author, cause=f"HMAS gave up: {cause}")
        return Answer(warning=f"HMAS gave up on this report, and recorded it as not checked: {cause}. See `hmas log`.")

    def _outcomes(self, job: Job, stance: Stance) -> Iterator[Outcome]:
        yield from (seen := late_outcomes(self._repository, job))
        is_due = self._message.strip() and (stance.hands_in or stance.has_claims)
        if not is_due or any(outcome["key"] == job["key"] for outcome in seen):
            return
        for outcome in outcomes(self._repository, job):
            yield outcome
            if outcome["key"] == job["key"]:
                return
        self._warnings.append(_IN_THE_BACKGROUND)

    def _job(self, stance: Stance) -> Job:
        event, tree, config = self._event, self.tree, self._call.config
        return {
            "key": label(event.agent, self._message, tree["digest"], tree["head"]),
            "session": event.session,
            "agent": event.agent,
            "author": self._call.author,
            "folder": str(event.folder),
            "transcript": str(event.transcript.absolute()) if event.transcript else None,
            "config": str(config.absolute()) if config else None,
            "message": self._message,
            "hands_in": stance.hands_in,
            "tree": tree,
            "previous": self._turn.tree,
            "at": time.time(),
            "awaited_until": self._call.began + self._wait(),
        }

    def _wait(self) -> float:
        """A little under the setting, which leaves time to start, to look at the files and to answer."""
        try:
            settings = config_on_disk(self._repository.root, personal=self._call.config).section(
                "hooks", HookSettings()
            )
        except HmasError:  # The report is judged by the base's rules, which may be whole.
            settings = HookSettings()
        wait = self._call.wait or settings.wait
        return wait - min(5, wait / 10)
