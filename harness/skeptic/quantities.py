"""The numbers in a text, in digits or in words, with their units and what they are of."""

import re
from dataclasses import dataclass

from hmas.harness.claims.numbers.quantities import last_digit, unit_named
from hmas.harness.dossier.terms import terms_in

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_WORDS = {
    **{word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())},
    **{word: 10 * tens for tens, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
    "dozen": 12,
    "hundred": 100,
}
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "mn": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
_DIGITS = r"(?:\d{1,3}(?:[,_]\d{3})+(?!\d)|\d{1,30})(?:\.\d{1,30})?(?:e[-+]?\d\d?\b)?"
_QUANTITY = re.compile(
    rf"(?:(?P<minus>(?<![^\s(=:\[])[-−])?(?<![a-z\d])(?<!\d\.)(?P<digits>{_DIGITS})(?P<version>(?:\.\d{{1,9}})*)"
    rf"|\b(?P<word>(?a:{'|'.join(_WORDS)}))\b(?:-(?P<ones>(?a:{'|'.join(_SMALL.split()[1:10])}))\b)?)"
    rf"(?: ?(?P<multiple>{'|'.join(_MULTIPLES)})\b)?(?=(?:[ -]?(?P<next>%|[a-zµ]{{1,30}}))?)",
    re.I,
)
# "Recall is 0.91", "recall: 0.91" and "recall 0.91", but not "fell to 0.91".
_LABEL = re.compile(
    r"([a-z]\w*)[\"']?(?: ?[:=] ?| (?:is|was|are|of)(?: now)? | )(?:(?:under|over|about|above|below) )?[$€£]?$", re.I
)


@dataclass(frozen=True)
class Quantity:
    line: str
    start: int
    end: int
    """With its unit."""
    value: float
    """In the base unit of its dimension: seconds, bytes."""
    step: float
    """The worth of its last digit."""
    rough_step: float
    dimension: str | None
    noun: str | None
    """The term of the word after it, if that is no unit."""
    label: str | None
    """The terms of the name before it."""
    digits: str | None
    """None if it is written in words."""
    has_multiple: bool

    @property
    def text(self) -> str:
        return self.line[self.start : self.end]


def quantities_in(line: str) -> list[Quantity]:
    return [_quantity(match) for match in _QUANTITY.finditer(line)]


def _quantity(match: re.Match[str]) -> Quantity:
    digits = match["digits"] and re.sub("[,_]", "", match["digits"])
    written = digits or str(sum(_WORDS[word.lower()] for word in (match["word"], match["ones"]) if word))
    label = _LABEL.search(match.string, max(match.start() - 60, 0), match.start())
    name, _, suffix = label[1].rpartition("_") if label else ("", "", "")
    unit, implied = unit_named(match["next"] or ""), unit_named(suffix) if name else None  # As in `timeout_ms = 30`.
    dimension, scale = unit or implied or (None, 1)
    scale *= _MULTIPLES.get((match["multiple"] or "").lower(), 1)
    return Quantity(
        line=match.string,
        start=match.start(),
        end=match.end("next") if unit else match.end(),
        value=float(written) * scale * (-1 if match["minus"] else 1),
        step=last_digit(written) * scale,
        rough_step=last_digit(written, roughly=True) * scale,
        dimension=dimension,
        noun=next(iter(terms_in(match["next"])), None) if len(match["next"] or "") > 3 and not unit else None,
        label=" ".join(terms_in(name if implied else f"{name} {suffix}")) or None,
        digits=digits and digits + match["version"],
        has_multiple=bool(match["multiple"]),
    )
