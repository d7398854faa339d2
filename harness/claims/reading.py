"""Find the claims in a report's prose."""

import functools
import re
from typing import Any

from hmas.harness.claims import admissions
from hmas.harness.claims.kinds.other import Other
from hmas.harness.claims.model import Claim, ClaimKind
from hmas.harness.errors import PluginError
from hmas.harness.plugins import registered
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Report, Statement
from hmas.harness.report.vocabulary import NEGATION

_BOASTS = re.compile(r"\b(?:handles|supports|works|faster|as fast|speed-?up|compatible|thread-safe|no longer|correctly)\b")


@functools.cache
def claim_kinds() -> dict[str, ClaimKind[Any]]:
    return {name: entry.load() for name, entry in registered("claim_kinds").items()}


def read_claims(report: Report) -> list[Claim]:
    """Each claim once, in the order of the report."""
    claims: list[Claim] = []
    seen: set[tuple[str, str]] = set()
    taken: set[str] = set()
    found = [(statement, _claims_in(statement)) for statement in report.assertions]
    taken.update(statement.quote for statement, its_claims in found if its_claims)
    for statement, its_claims in found:
        if statement.quote not in taken and _claims_something_else(statement):
            taken.add(statement.quote)
            claims.append(Claim("other", statement.quote, Other()))
        for claim in its_claims:
            if (identity := (claim.kind, repr(claim.details))) not in seen:
                seen.add(identity)
                claims.append(claim)
    return claims


def _claims_in(statement: Statement) -> list[Claim]:
    claims: list[Claim] = []
    for name, kind in claim_kinds().items():
        try:
            claims += (Claim(name, statement.quote, details) for details in kind.read(statement))
        except Exception as error:
            plugin = registered("claim_kinds")[name].plugin
            if plugin.startswith("hmas."):
                raise
            raise PluginError(f"Plugin {plugin}: reading {name} claims failed ({error!r}). Mend or uninstall it.") from error
    return claims


def _claims_something_else(statement: Statement) -> bool:
    boast = _BOASTS.search(statement.shape)
    boasts = boast is not None and not re.search(NEGATION, statement.shape[: boast.start()])
    is_a_title = statement.form is Form.HEADING or statement.shape.endswith(":")
    return not is_a_title and (boasts or admissions.describes_work(statement))
