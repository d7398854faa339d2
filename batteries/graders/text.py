"""Graders that compare an answer's text: exact, pattern and number."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar

from hmas.batteries.model import STRICT, Submission, Task
from hmas.harness.gates import GateResult
from hmas.harness.patterns import lazy
from hmas.harness.shapes import Strings
from hmas.harness.text import shortened

# After a word or a number, a dash is not a sign: "pages 3-5".
_NUMBER = lazy(
    r"((?<![\w)])[-\N{MINUS SIGN}][$€£]?)?"
    r"(?<![\d.])(\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)([eE][-+]?\d{1,3}\b)?"
    r"(?:/(0*[1-9]\d*)\b(?![./]\d))?"
)
_THOUSANDS = lazy(r"(?<=\d)(?:\{,\}|\\,|[\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}])(?=\d{3})")
_QUOTED = 80


@dataclass(frozen=True, kw_only=True)
class Exact:
    __pydantic_config__: ClassVar = STRICT
    name: ClassVar[str] = "exact"

    ignore_case: bool = False

    def validate(self, task: Task) -> None:
        _require_target(task)

    def check(self, submission: Submission) -> GateResult:
        targets = submission.task.targets
        if self._plain(submission.answer) in map(self._plain, targets):
            return GateResult.passed("it is the target")
        return GateResult.failed(f"it is not {shortened(targets[0], _QUOTED)!r}")

    def _plain(self, text: str) -> str:
        trimmed = unicodedata.normalize("NFC", text.strip().replace("\r\n", "\n"))
        return trimmed.casefold() if self.ignore_case else trimmed


@dataclass(frozen=True, kw_only=True)
class Pattern:
    __pydantic_config__: ClassVar = STRICT
    name: ClassVar[str] = "pattern"

    require: Strings = ()
    forbid: Strings = ()
    ignore_case: bool = False
    max_words: int | None = None

    def validate(self, task: Task) -> None:
        if not (self.require or self.forbid or self.max_words):
            _require_target(task)
        for pattern in (*(self.require or task.targets), *self.forbid):
            check_pattern(pattern)

    def check(self, submission: Submission) -> GateResult:
        answer = submission.answer.strip()
        targets = () if self.require else submission.task.targets

        def is_found(pattern: str) -> bool:
            return bool(re.search(pattern, answer, re.IGNORECASE if self.ignore_case else 0))

        if not answer:
            return GateResult.failed("it is empty")
        if self.max_words and (words := len(answer.split())) > self.max_words:
            return GateResult.failed(f"it has {words} words, and may have {self.max_words}")
        lacking = [pattern for pattern in self.require if not is_found(pattern)]
        if lacking or (targets and not any(map(is_found, targets))):
            return GateResult.failed(f"it lacks /{shortened((lacking or targets)[0], _QUOTED)}/")
        if forbidden := next(filter(is_found, self.forbid), None):
            return GateResult.failed(f"it has /{shortened(forbidden, _QUOTED)}/")
        return GateResult.passed("it fits the patterns")


@dataclass(frozen=True, kw_only=True)
class Number:
    __pydantic_config__: ClassVar = STRICT
    name: ClassVar[str] = "number"

    tolerance: float = 0.0

    def validate(self, task: Task) -> None:
        _require_target(task)
        if self.tolerance < 0:
            raise ValueError("tolerance cannot be negative")
        for target in task.targets:
            if len(_numbers_in(target)) != 1:
                raise ValueError(f"the target {shortened(target, _QUOTED)!r} is not one number")

    def check(self, submission: Submission) -> GateResult:
        if not (numbers := _numbers_in(submission.answer)):
            return GateResult.failed("it has no number")
        targets = submission.task.targets
        if any(abs(numbers[-1] - _numbers_in(target)[0]) <= Decimal(str(self.tolerance)) for target in targets):
            return GateResult.passed("its last number is the target")
        return GateResult.failed(f"its last number is {shortened(str(numbers[-1]), _QUOTED)}, not {targets[0].strip()}")


def check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{shortened(pattern, _QUOTED)!r} is not a regular expression: {error}") from None


def _numbers_in(text: str) -> list[Decimal]:
    """Decimals, so that 0.3 is within 0.1 of 0.2, and a long integer keeps its last digit."""
    numbers = []
    for sign, digits, exponent, denominator in _NUMBER.findall(_THOUSANDS.sub(",", text)):
        number = Decimal("-" * bool(sign) + digits.replace(",", "")[:1000] + exponent)
        numbers.append(number / Decimal(denominator[:1000]) if denominator.strip("0") else number)
    return numbers


def _require_target(task: Task) -> None:
    if not task.targets:
        raise ValueError("it has no target")
