"""The panel decides only when it is unanimous. Anything else goes to the top tier, and from there to a person."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.dossier.passages import most_relevant
from hmas.harness.panel.blinding import Blind
from hmas.harness.panel.hearing import Role, hear
from hmas.harness.panel.model import ERROR, FIRST, INCONSISTENT, REFUTED, SECOND, SUPPORTED, Decision, Opinion
from hmas.harness.panel.prompts import CLAIM, COMPARISON, STATE_CHANGE, Question, size_of
from hmas.harness.panel.seating import seating
from hmas.harness.panel.settings import PanelSettings
from hmas.harness.parallel import in_parallel
from hmas.harness.scoreboard.model import Forecast
from hmas.harness.store.store import Store
from hmas.harness.text import listing, shortened

_DECISIVE = {SUPPORTED, REFUTED, FIRST, SECOND}
_OTHER = {FIRST: SECOND, SECOND: FIRST}
_THAT_THE_FIRST_IS_BETTER = {FIRST: 1.0, SECOND: 0.0, INCONSISTENT: 0.5}
_LONGEST_WORDS = 1000


class Panel:
    def __init__(self, router: Router, *, author: str | Iterable[str] | None, names: Iterable[str] = ()) -> None:
        """No model of an `author` sits. `names` are more identities to hide, such as the authors of commits."""
        authors = list(filter(None, [author] if isinstance(author, str) else author or ()))
        settings = router.config.section("panel", PanelSettings())
        seated = seating(router, settings, authors)
        self.reviewers, self.top, self.notes = seated.reviewers, seated.top, seated.notes
        self._router = router
        self._most = settings.max_characters
        self._identities = [*authors, *(router.roster[name].model for name in authors if name in router.roster), *names]

    def review(self, claim: str, exhibits: Sequence[Exhibit], *, state_changing: bool = False) -> Decision:
        # The router would redact the prompt anyway. Done first, quotes are checked against what was really shown.
        redacted = self._router.redactor.text
        claim, safe = redacted(claim), [Exhibit(redacted(each.source), redacted(each.text)) for each in exhibits]
        if obstacle := self._obstacle(safe, whole=state_changing) or (state_changing and _withheld(exhibits, safe)):
            return Decision(verdict=None, by=None, reason=obstacle)
        texts = [text for each in safe for text in (each.source, each.text)]
        blind = Blind(self._identities, claim, texts, wary=state_changing)
        claim, shown = blind.claim(claim), [Exhibit(blind.artifact(e.source), blind.artifact(e.text)) for e in safe]
        if is_cut := size_of(safe) > self._most:
            shown = most_relevant(shown, claim, characters=self._most)
        question = Question(STATE_CHANGE if state_changing else CLAIM, claim, shown, blind.prefix)
        decision = self._decide(lambda spec, role: self._hear(spec, role, question, blind), state_changing)
        note = f" The artifacts were cut to {self._most:,} characters." if is_cut else ""
        return replace(decision, reason=decision.reason + note)

    def compare(self, task: str, first: str, second: str, *, subject: str | None = None) -> Decision:
        """Which answer is the better. With `subject`, the scoreboard gets each opinion as a forecast of `first`."""
        task, first, second = map(self._router.redactor.text, (task, first, second))
        if obstacle := self._obstacle(_answers(first, second), whole=True):
            return Decision(verdict=None, by=None, reason=obstacle)
        blind = Blind(self._identities, task, (first, second))
        task, first, second = map(blind.artifact, (task, first, second))
        orders = [
            Question(COMPARISON, task, _answers(*two), blind.prefix) for two in ((first, second), (second, first))
        ]
        decision = self._decide(lambda spec, role: _of_both(*(self._hear(spec, role, each, blind) for each in orders)))
        if subject is not None and decision.opinions:
            with Store.open(self._router.store) as store:
                store.append_all(_forecast(opinion).record(subject) for opinion in decision.opinions)
        return decision

    def _obstacle(self, exhibits: Sequence[Exhibit], *, whole: bool) -> str | None:
        if not any(exhibit.text.strip() for exhibit in exhibits):
            return "There are no artifacts to review."
        if whole and (size := size_of(exhibits)) > self._most:
            return f"The artifacts must be read whole, and have {size:,} characters; max_characters is {self._most:,}."
        return None

    def _hear(self, spec: AgentSpec, role: Role, question: Question, blind: Blind) -> Opinion:
        def for_the_user(words: str) -> str:
            return shortened(self._router.redactor.text(blind.revealed(words)), _LONGEST_WORDS)

        heard = hear(self._router, spec, role, question)
        quote, source = (words and for_the_user(words) for words in (heard.quote, heard.source))
        return replace(heard, quote=quote, source=source, reason=for_the_user(heard.reason))

    def _decide(self, ask: Callable[[AgentSpec, Role], Opinion], state_changing: bool = False) -> Decision:
        opinions = in_parallel(lambda spec: ask(spec, "panel"), self.reviewers, workers=len(self.reviewers))
        verdicts = {opinion.verdict for opinion in opinions}
        reason = _standing(opinions)
        if len(opinions) > 1 and len(verdicts) == 1 and verdicts <= _DECISIVE:
            if not state_changing:
                return Decision(verdict=verdicts.pop(), by="panel", reason=reason, opinions=tuple(opinions))
            reason += " A change of state needs more."
        for spec in self.top:
            opinions.append(last := ask(spec, "top"))
            reason += f" In the top tier, {_said(last)}."
            if last.verdict in _DECISIVE:
                return Decision(verdict=last.verdict, by="top", reason=reason, opinions=tuple(opinions))
            if last.verdict != ERROR:  # Asking on until somebody decides would be shopping for a verdict.
                break
        reason += "" if self.top else " No top tier sits."
        return Decision(verdict=None, by=None, reason=reason, opinions=tuple(opinions))


def _standing(opinions: Sequence[Opinion]) -> str:
    verdicts, said = {opinion.verdict for opinion in opinions}, listing(map(_said, opinions), most=10)
    if len(opinions) < 2:
        return f"One reviewer is no panel: {said}." if opinions else "No reviewer sits."
    if verdicts & {ERROR, INCONSISTENT}:
        return f"Not every reviewer gave a verdict: {said}."
    if len(verdicts) > 1:
        return f"The reviewers disagree: {said}."
    return f"The reviewers ({listing(opinion.reviewer for opinion in opinions)}) all say {verdicts.pop()}."


def _said(opinion: Opinion) -> str:
    words = {ERROR: f"failed ({shortened(opinion.reason, 160)})", INCONSISTENT: "changed its choice with the order"}
    return f"{opinion.reviewer} {words.get(opinion.verdict, f'says {opinion.verdict}')}"


def _withheld(exhibits: Sequence[Exhibit], redacted: Sequence[Exhibit]) -> str | None:
    """The first line of a private key would hide whatever follows it."""
    for whole, safe in zip(exhibits, redacted, strict=True):
        if safe.text.count("\n") != whole.text.count("\n"):
            return f"The artifacts must be read whole, and lines of the {safe.source} are withheld as a secret."
    return None


def _answers(first: str, second: str) -> list[Exhibit]:
    return [Exhibit(FIRST, first), Exhibit(SECOND, second)]


def _of_both(straight: Opinion, swapped: Opinion) -> Opinion:
    """One opinion from the two orders, in the terms of the first."""
    if ERROR in (straight.verdict, swapped.verdict):
        return straight if straight.verdict == ERROR else swapped
    if straight.verdict != _OTHER[swapped.verdict]:
        reason = f"it chose whichever answer came {straight.verdict}"
        straight = replace(straight, verdict=INCONSISTENT, quote=None, source=None, reason=reason)
    return replace(straight, p=_THAT_THE_FIRST_IS_BETTER[straight.verdict])


def _forecast(opinion: Opinion) -> Forecast:
    return Forecast(role=opinion.role, forecaster=opinion.reviewer, model=opinion.model, p=opinion.p)
