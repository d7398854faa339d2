"""Does this evidence support this claim?"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hmas.harness.agents.entailment import log_odds_in, question
from hmas.harness.agents.model import AgentError, Entailments, Pair, Request
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import SKEPTIC
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.parallel import in_parallel
from hmas.harness.skeptic import signals
from hmas.harness.skeptic.default import DEFAULT_SKEPTIC
from hmas.harness.skeptic.reading import Question, Reader
from hmas.harness.text import listing

Subject = tuple[str, Sequence[Exhibit]]
"""A claim, and the evidence for it."""

CUT = 0.5

_CLAIMS_AT_ONCE = 64
_BREADTH_FOR_OTHER_MODELS = 2.5
_WITHOUT_EVIDENCE = -5.0
_WITH_A_NUMBER_MISSING = -0.5
_RIVALS = 10


@dataclass(frozen=True, kw_only=True)
class Support:
    p: float
    part: str
    """The part of the claim that has the least support."""
    passage: str
    """What was read for that part."""
    source: str | None
    reason: str
    """What code found, if that speaks against the claim."""
    agent: str
    model: str
    build: str

    @property
    def supported(self) -> bool:
        return self.p >= CUT


def skeptics_of(router: Router) -> list[AgentSpec]:
    return router.holders(SKEPTIC) or [router.roster[DEFAULT_SKEPTIC]]


class Skeptic:
    """Of several holders the first that answers is believed. What it doubts is for the panel, not for the next."""

    def __init__(self, router: Router, holders: Sequence[AgentSpec]) -> None:
        self._router = router
        self._holders = list(holders)
        self._reader = functools.lru_cache(_CLAIMS_AT_ONCE)(self._read)

    def weigh(self, subjects: Sequence[Subject], *, progress: Callable[[int], None] = lambda _: None) -> list[Support]:
        """In the order given. Raises an AgentError if no holder answers; `progress` is told how many are done."""
        supports: list[Support] = []
        while len(supports) < len(subjects):
            progress(len(supports))
            try:
                supports += self._weigh(self._holders[0], subjects[len(supports) : len(supports) + _CLAIMS_AT_ONCE])
            except AgentError:
                if len(self._holders) == 1:
                    raise
                del self._holders[0]
        return supports

    def _read(self, exhibits: tuple[Exhibit, ...]) -> Reader:
        return Reader([Exhibit(each.source, self._router.redactor.text(each.text)) for each in exhibits])

    def _weigh(self, spec: AgentSpec, subjects: Sequence[Subject]) -> list[Support]:
        cases = [self._case(claim, exhibits, is_fitted=signals.is_fitted_to(spec)) for claim, exhibits in subjects]
        pairs = list(dict.fromkeys(each.pair for case in cases if case.needs_a_model for each in case.questions))
        weighed = self._ask(spec, pairs) if pairs else Entailments(())
        odds = dict(zip(pairs, weighed.log_odds, strict=True))
        return [_support(*case.weakest(odds), spec, weighed.build) for case in cases]

    def _case(self, claim: str, exhibits: Sequence[Exhibit], *, is_fitted: bool) -> "_Case":
        reader, breadth = self._reader(tuple(exhibits)), 1 if is_fitted else _BREADTH_FOR_OTHER_MODELS
        questions = reader.questions(self._router.redactor.text(claim), breadth=breadth)
        return _Case(questions, signals.signals_of(questions, reader.index) if is_fitted else None)

    def _ask(self, spec: AgentSpec, pairs: Sequence[Pair]) -> Entailments:
        if self._router.can_entail(spec):
            return self._router.entail(spec, pairs, seat=SKEPTIC)
        requests = [Request.of(question(pair, model=spec.model), logprobs=_RIVALS) for pair in pairs]
        answers = in_parallel(lambda each: self._router.ask(spec, each, check=log_odds_in, seat=SKEPTIC), requests)
        return Entailments(tuple(answer.value for answer in answers), build=answers[0].reply.build)


@dataclass(frozen=True)
class _Case:
    questions: Sequence[Question]
    seen: Mapping[str, float] | None
    """What code can see, if there are weights to combine it with this model's answer."""

    @property
    def needs_a_model(self) -> bool:
        return bool(self.questions[0].passage.lines) and not (self.seen and self.seen["number"])

    def weakest(self, odds: Mapping[Pair, float]) -> tuple[float, Question]:
        """The log-odds of the claim, and the part that speaks most against it."""
        own = {each: odds[each.pair] for each in self.questions} if self.needs_a_model else {}
        part = min(self.questions, key=lambda each: (not each.missing_numbers, own.get(each, 0)))
        if not part.passage.lines:
            return _WITHOUT_EVIDENCE, part
        if self.seen is None:
            return min(own.values()), part
        seen = {**self.seen, "model": min(own.values(), default=self.seen["model"])}
        return signals.combined(seen, is_technical=part.passage.is_technical), part


def probability(log_odds: float, *, lacks_a_number: bool = False) -> float:
    """Whatever the model says, a claim with a number that code cannot find is doubted."""
    log_odds = min(log_odds, _WITH_A_NUMBER_MISSING) if lacks_a_number else log_odds
    return round((1 + math.tanh(log_odds / 2)) / 2, 6)


def _support(log_odds: float, weakest: Question, spec: AgentSpec, build: str) -> Support:
    reason = "" if weakest.passage.lines else "there is no evidence to read"
    if weakest.missing_numbers:
        reason = reason or f"the evidence does not bear out {listing(map(repr, weakest.missing_numbers))}"
    return Support(
        p=probability(log_odds, lacks_a_number=bool(weakest.missing_numbers)),
        part=weakest.part.text,
        passage="\n".join(weakest.passage.lines),
        source=weakest.passage.source,
        reason=reason,
        agent=spec.name,
        model=spec.model,
        build=build,
    )
