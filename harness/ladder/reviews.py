"""Rung two in a verification: a person's ruling if there is one, else the panel's, else a place in the queue."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from hmas.harness.agents.router import Router
from hmas.harness.approval.signers import signers_in
from hmas.harness.claims.model import Status
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.dossier.gathering import diff_of, given_exhibits
from hmas.harness.dossier.passages import most_relevant
from hmas.harness.errors import ConfigError, InputError, StoreError
from hmas.harness.ladder.provenance import people_behind
from hmas.harness.ladder.upper_rungs import Climb
from hmas.harness.ladder.verification import JudgedClaim
from hmas.harness.panel import queue
from hmas.harness.panel.model import ERROR, REFUTED, SUPPORTED, Decision, Opinion
from hmas.harness.panel.panel import Panel
from hmas.harness.panel.prompts import size_of
from hmas.harness.panel.settings import PanelSettings
from hmas.harness.panel.state_changes import StateChange, state_change
from hmas.harness.text import listing, shortened

_STATUSES = {SUPPORTED: Status.VERIFIED, REFUTED: Status.REFUTED}
_LONGEST_QUOTE = 300


class Reviews:
    def __init__(
        self, climb: Climb, router: Router, exhibits: Callable[[], list[Exhibit]], *, has_models: bool
    ) -> None:
        self._climb = climb
        self._router = router
        self._exhibits = exhibits
        self._has_models = has_models
        self._change = climb.evidence.change_if_any
        self._room = router.config.section("panel", PanelSettings()).max_characters
        self._decisions: dict[str, Decision] = {}

    def of_claim(self, claim: JudgedClaim) -> JudgedClaim:
        exhibits = most_relevant(self._exhibits(), claim.quote, characters=self._room)
        case = queue.Case(self._key_of(claim), "claim", claim.quote, self._climb.receipt.worktree, "", (), exhibits)
        return self._settled(claim, case)

    def has_ruling(self, claim: JudgedClaim) -> bool:
        """A person's word stands, whatever the skeptic would say this time."""
        return self._ruling(self._key_of(claim)) is not None

    def _key_of(self, claim: JudgedClaim) -> str:
        return hashlib.sha256(repr((claim.quote, self._evidence_digest)).encode()).hexdigest()

    @functools.cached_property
    def _evidence_digest(self) -> str:
        """A suite's log differs from run to run, in its timings at least. The code that made it does not."""
        evidence, receipt = self._climb.evidence, self._climb.receipt
        given = [each.text for each in given_exhibits(evidence)]
        return hashlib.sha256(repr((receipt.base, receipt.tree, given)).encode()).hexdigest()

    def of_state_change(self) -> list[JudgedClaim]:
        """No choice of rungs gets round it."""
        marked = self._change and state_change(self._change, self._router.config)
        if not (self._change and marked):
            return []
        quote = f"The change to {listing(marked.paths)}"
        claim = JudgedClaim(kind="state_change", quote=quote, status=Status.UNVERIFIED, found="", rung=2)
        claim = replace(claim, details={"paths": marked.paths})
        if (signer := marked.approver(self._change)) and not self._ruling(marked.key):
            self._decisions[marked.key] = _by_a_person(Opinion(role="person", reviewer=signer, verdict=SUPPORTED))
        report, worktree = self._climb.evidence.report.text or quote, self._climb.receipt.worktree
        exhibits, unreadable = self._whole_diffs(marked)
        case = queue.Case(marked.key, "state_change", report, worktree, "", (), exhibits)
        if unreadable:
            return [self._settled(claim, case, obstacle=f"No model can be shown {listing(unreadable)}.")]
        return [self._settled(claim, case)]

    def _whole_diffs(self, marked: StateChange) -> tuple[list[Exhibit], list[str]]:
        """With as much of the rest as there is room for."""
        diffs = {path: diff_of(self._climb.evidence.change, path) for path in marked.paths}
        whole = list(filter(None, diffs.values()))
        others = [exhibit for exhibit in self._exhibits() if exhibit not in whole]
        rest = most_relevant(others, self._climb.evidence.report.text, characters=self._room - size_of(whole))
        return [*whole, *rest], [path for path, diff in diffs.items() if diff is None]

    def _settled(self, claim: JudgedClaim, case: queue.Case, *, obstacle: str | None = None) -> JudgedClaim:
        if case.key not in self._decisions:
            self._decisions[case.key] = self._ruling(case.key) or self._review(case, obstacle)
        decision = self._decisions[case.key]
        if decision.opinions:
            self._climb.ran.add(2)
        review = self._keep_queue(case, decision)
        return replace(
            claim,
            status=_STATUSES.get(decision.verdict or "", Status.UNVERIFIED),
            found=decision.reason + ("" if decision.verdict else " It waits for a person."),
            evidence=tuple(_line(each) for each in decision.opinions if each.quote and each.verdict != ERROR),
            command=f"hmas review show {review}" if review else None,
            rung=2,
            opinions=(*claim.opinions, *map(asdict, decision.opinions)),
        )

    def _ruling(self, key: str) -> Decision | None:
        signers = signers_in(self._change.before) if self._change else {}
        with contextlib.suppress(StoreError):
            if self._climb.store and (opinion := queue.ruling_on(self._climb.store, key, signers)):
                return _by_a_person(opinion)
        return None

    def _review(self, case: queue.Case, obstacle: str | None) -> Decision:
        if obstacle or not self._has_models:
            return Decision(verdict=None, by=None, reason=obstacle or "It changes state, and no panel was asked.")
        self._climb.progress(f"The panel is reviewing: {shortened(case.claim, 60)}")
        try:
            return self._panel.review(case.claim, case.exhibits, state_changing=case.kind == "state_change")
        except (ConfigError, InputError) as error:
            return Decision(verdict=None, by=None, reason=f"The panel could not be asked: {error}")

    @functools.cached_property
    def _panel(self) -> Panel:
        names = people_behind(self._change) if self._change else []
        panel = Panel(self._router, author=self._climb.receipt.author, names=names)
        self._climb.notes += panel.notes
        return panel

    def _keep_queue(self, case: queue.Case, decision: Decision) -> int | None:
        """The case's number, if it waits."""
        try:
            if self._climb.store and decision.verdict:
                queue.withdraw(self._climb.store, case.key)
            elif self._climb.store:
                return queue.enqueue(self._climb.store, self._redacted(case, decision.reason, decision.opinions))
        except StoreError:
            self._climb.notes.append("The store cannot be written, so nothing was queued for review.")
        return None

    def _redacted(self, case: queue.Case, reason: str, opinions: Sequence[Opinion]) -> queue.Case:
        redacted = self._router.redactor.text
        exhibits = [Exhibit(redacted(each.source), redacted(each.text)) for each in case.exhibits]
        return replace(case, claim=redacted(case.claim), reason=redacted(reason), opinions=opinions, exhibits=exhibits)


def _by_a_person(opinion: Opinion) -> Decision:
    reason = f"{opinion.reviewer} ruled it {opinion.verdict}. {opinion.reason}".strip()
    return Decision(verdict=opinion.verdict, by="person", reason=reason, opinions=(opinion,))


def _line(opinion: Opinion) -> str:
    return f"{opinion.reviewer} quotes {opinion.source}: {shortened(opinion.quote or '', _LONGEST_QUOTE)}"
