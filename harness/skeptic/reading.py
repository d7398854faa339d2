"""All that code can do with a claim before a model is asked."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from hmas.harness.agents.model import Pair
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.dossier.passages import Index, Passage
from hmas.harness.skeptic.numbers import compare_numbers
from hmas.harness.skeptic.parts import Part, parts_of
from hmas.harness.skeptic.quantities import Quantity, quantities_in

_FEWEST_TOKENS, _TOKENS_PER_WORD, _MOST_TOKENS = 85, 3, 165


@dataclass(frozen=True)
class Question:
    part: Part
    passage: Passage
    pair: Pair
    """What the model is shown."""
    missing_numbers: tuple[str, ...]


class Reader:
    """One set of exhibits, indexed once for all the claims about it."""

    def __init__(self, exhibits: Sequence[Exhibit]) -> None:
        self.index = Index(exhibits)

    def questions(self, claim: str, *, breadth: float = 1) -> list[Question]:
        """One for each part. `breadth` scales the passages."""
        return [self._question(part, breadth) for part in parts_of(claim)]

    def _question(self, part: Part, breadth: float) -> Question:
        tokens = min(_FEWEST_TOKENS + _TOKENS_PER_WORD * len(part.text.split()), _MOST_TOKENS)
        passage = self.index.passage(part.text, tokens=int(tokens * breadth), context=part.sentence)
        numbers = compare_numbers(part.text, passage.lines, self._numbers if quantities_in(part.text) else ())
        pair = Pair(" ".join([passage.text, *numbers.worked_out]), numbers.claim)
        return Question(part, passage, pair, numbers.missing)

    @functools.cached_property
    def _numbers(self) -> list[Quantity]:
        return [each for line in self.index.lines for each in quantities_in(line)]
