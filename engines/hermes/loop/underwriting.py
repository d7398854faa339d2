"""EV attest, risk check and propose: from playbooks to the one proposal that a person sees."""

from collections.abc import Sequence
from dataclasses import replace

from hmas.engines.hermes.attesting import HISTORY, Parameters, Receipt, attest, compute
from hmas.engines.hermes.loop.ideating import barred_playbooks, refused_before
from hmas.engines.hermes.loop.model import Candidate, Candidates, Ideas, Proposed, Regime
from hmas.engines.hermes.loop.run import Run
from hmas.engines.hermes.playbooks import Playbook
from hmas.engines.hermes.proposals import Proposal, expiry_of, file_proposal, order_leg
from hmas.engines.hermes.risk.examining import finding, risk_findings, stray_numbers, verdict
from hmas.engines.hermes.risk.exposure import book_exposure, lots_that_fit, with_trade
from hmas.engines.hermes.risk.gates import Exposure
from hmas.harness.agents.model import AgentError, Request
from hmas.harness.errors import InputError
from hmas.harness.gates import GateResult, GateStatus
from hmas.harness.text import shortened

_FEWEST_CLOSES = HISTORY // 4
_NEAR_ENOUGH = 14
"""Days, between a playbook and the nearest expiry."""
_LONGEST_RATIONALE = 1000
_DRAFT = """\
An option trade is proposed: {structure} on {underlying}, in a {regime} market.
Say in one or two plain sentences when it gains and when it loses. Write no number: the figures are added for you."""


def ev_attest(run: Run) -> Candidates:
    exposure = _exposure(run)
    step = _sifted(
        [_attested(run, playbook, exposure) for playbook in run.output("ideate", Ideas).playbooks], "attested"
    )
    if not (taken := next((each.receipt.distribution for each in step.candidates if each.receipt), None)):
        return step
    is_hopeless = taken.source == "implied" and step.status is not GateStatus.PASS
    notes = (
        *step.notes,
        *["At the market's own volatility, little can pay its friction. --volatility states yours."] * is_hopeless,
    )
    return replace(step, summary=f"{step.summary}, at the {taken.source} volatility", notes=notes)


def risk_check(run: Run) -> Candidates:
    exposure = _exposure(run)
    checked = [
        replace(
            candidate,
            findings=tuple(
                risk_findings(run.hermes, with_trade(run.hermes, exposure, receipt, is_replay=run.brief.is_replay))
            ),
        )
        for candidate, receipt in _passed(run.output("attest", Candidates).candidates)
    ]
    return _sifted(checked, "within the plan")


def propose(run: Run) -> Proposed:
    hermes, brief, notes = run.hermes, run.brief, list[str]()
    for (id,) in hermes.store.rows("SELECT id FROM proposals WHERE run = ?", [run.id]):
        return Proposed(summary=f"proposal {id}", proposal=id)
    if not (receipts := [receipt for _, receipt in _passed(run.output("risk", Candidates).candidates)]):
        return Proposed(summary="nothing to propose")
    best = max(receipts, key=lambda each: each.figures.expected_value / (each.figures.max_loss or 1))
    regime, author, rationale = run.output("regime", Regime).regime, None, ""
    if brief.drafter:
        prompt = _DRAFT.format(
            structure=best.plan.structure.replace("_", " "), underlying=brief.underlying, regime=regime
        )
        try:
            author, rationale = run.ask_once("propose", brief.drafter, Request.of(prompt))
        except AgentError as error:
            notes.append(f"The drafter did not answer, so it has no rationale: {error}")
    proposal = Proposal(
        kind="open",
        subject=brief.underlying,
        as_of=brief.as_of,
        is_replay=brief.is_replay,
        expires=expiry_of(hermes, brief.as_of, is_replay=brief.is_replay),
        legs=tuple(order_leg(leg, best.plan.multiplier) for leg in best.plan.legs),
        lots=best.parameters.lots,
        regime=regime,
        receipt=best,
        rationale=shortened(rationale, _LONGEST_RATIONALE),
        author=author,
    )
    if (checked := stray_numbers(proposal)).status is not GateStatus.PASS:
        return Proposed(
            summary=f"refused: {checked.reason}",
            notes=(f"{author} wrote: {proposal.rationale}",),
            status=checked.status,
        )
    id = file_proposal(hermes, proposal, run=run.id).id
    return Proposed(summary=f"proposal {id}", notes=tuple(notes), proposal=id)


def _exposure(run: Run) -> Exposure:
    brief = run.brief
    return book_exposure(
        run.hermes, brief.underlying, run.output("regime", Regime).regime, brief.as_of, is_replay=brief.is_replay
    )


def _attested(run: Run, playbook: Playbook, exposure: Exposure) -> Candidate:
    hermes, brief, wanted = run.hermes, run.brief, run.brief.volatility or run.hermes.plan.volatility
    stated = wanted if isinstance(wanted, float) else None
    history = run.output("regime", Regime)
    closes = () if stated or wanted == "implied" else history.closes
    receipt = None
    if (surface := hermes.surface(brief.underlying, brief.chain)) is None:
        result = GateResult.undecided("the run's quotes are no longer on the desk")
    elif (closes or wanted == "realised") and (len(closes) < _FEWEST_CLOSES or len(set(closes)) < 2):
        result = GateResult.undecided(
            f"a realised volatility needs {_FEWEST_CLOSES} closes of {brief.underlying} itself"
        )
    else:
        one = Parameters(
            underlying=brief.underlying,
            chain=brief.chain,
            playbook=playbook,
            lots=1,
            fee=hermes.plan.fee,
            closes=closes,
            closes_a_year=history.closes_a_year,
            stated_volatility=stated,
        )
        try:
            lot = compute(surface, one)
            if abs(lot.figures.days - playbook.days) > _NEAR_ENOUGH:
                # Its outcome belongs with trades of its own length.
                (playbook := replace(playbook, days=7 * max(round(lot.figures.days / 7), 1))).file(
                    hermes.store, "expiry"
                )
            receipt = compute(surface, replace(one, playbook=playbook, lots=lots_that_fit(exposure, lot)))
            result = _repetition(run, receipt) or attest(hermes, receipt)
        except InputError as error:
            result = GateResult.undecided(f"it cannot be built. {str(error).rstrip('.')}")
    return Candidate(playbook=playbook.name, receipt=receipt, findings=(finding("attestation", result),))


def _repetition(run: Run, receipt: Receipt) -> GateResult | None:
    """Another name does not make it another trade."""
    contracts = [(leg.symbol, leg.quantity) for leg in receipt.plan.legs]
    same = (
        why
        for other, why in refused_before(run)
        if contracts == [(leg.symbol, leg.quantity) for leg in other.plan.legs]
    )
    why = next(same, None) or barred_playbooks(run).get(receipt.parameters.playbook.name)
    return GateResult.failed(why) if why else None


def _passed(candidates: Sequence[Candidate]) -> list[tuple[Candidate, Receipt]]:
    return [
        (each, each.receipt) for each in candidates if each.receipt and verdict(each.findings).status is GateStatus.PASS
    ]


def _sifted(candidates: Sequence[Candidate], words: str) -> Candidates:
    verdicts = {each.playbook: verdict(each.findings) for each in candidates}
    statuses = {each.status for each in verdicts.values()}
    return Candidates(
        summary=f"{len(_passed(candidates))} of {len(candidates)} {words}" if candidates else "nothing to check",
        status=next(
            (each for each in (GateStatus.PASS, GateStatus.FAIL, GateStatus.UNDECIDED) if each in statuses),
            GateStatus.PASS,
        ),
        notes=tuple(f"{name}: {each.reason}" for name, each in verdicts.items() if each.status is not GateStatus.PASS),
        candidates=tuple(candidates),
    )
