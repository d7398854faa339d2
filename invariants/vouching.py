"""A report's word that every invariant holds. Then it is no excuse that one was red before."""

import re

from hmas.harness.patterns import lazy
from hmas.harness.report.statements import Report, Statement
from hmas.harness.report.vocabulary import is_negated

_ALL_HOLD = lazy(
    r"\b(?:(?:all|every)(?: \w+){0,2} invariants?|hmas check)(?: now| still| is| are)* (?:pass|hold|green|clean)"
)


def vouching_for_all(report: Report) -> Statement | None:
    for statement in report.assertions:
        said = _ALL_HOLD.search(statement.text.replace("`", ""))
        has_an_exception = said and re.search(r"\b(?:except|but|other)\b", statement.quote)
        if said and not has_an_exception and not is_negated(said.string, said.start()):
            return statement
    return None
