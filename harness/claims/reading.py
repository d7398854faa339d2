"""Find the claims in a report's prose."""

import functools
import re
from itertools import groupby
from typing import Any

from hmas.harness.claims.model import Claim, ClaimKind
from hmas.harness.claims.other import Other
from hmas.harness.claims.success import describes_work
from hmas.harness.errors import PluginError
from hmas.harness.patterns import words
from hmas.harness.plugins import registered
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Report, Statement
from hmas.harness.report.vocabulary import is_negated

_BOASTS = words("handles, supports, works, faster, as fast, speed-?up, compatible, thread-safe, no longer, correctly")


@functools.cache
def claim_kinds() -> dict[str, ClaimKind[Any]]:
    return {name: entry.load() for name, entry in registered("claim_kinds").items()}


def read_claims(report: Report) -> list[Claim]:
    """In the order of the report. A sentence that boasts of something that no kind can check is of the kind `other`."""
    claims: list[Claim] = []
    for quote, clauses in groupby(report.assertions, key=lambda statement: statement.quote):
        statements = list(clauses)
        found = {(claim.kind, repr(claim.details)): claim for statement in statements for claim in claims_in(statement)}
        claims += _without_repeats(list(found.values()))
        if not found and any(map(claims_something_else, statements)):
            claims.append(Claim("other", quote, Other()))
    return claims


def _without_repeats(claims: list[Claim]) -> list[Claim]:
    """That a symbol or a test was added to a file already says that the file changed."""
    covered = {path for claim in claims if claim.kind in {"symbol_added", "tests_added"} for path in claim.paths}
    return [claim for claim in claims if claim.kind != "file_changed" or claim.details.path not in covered]


def claims_in(statement: Statement) -> list[Claim]:
    claims: list[Claim] = []
    for name, kind in claim_kinds().items():
        try:
            if statement.form is Form.OUTPUT or re.search(kind.cue, statement.shape):
                claims += (Claim(name, statement.quote, details) for details in kind.read(statement))
        except Exception as error:
            plugin = registered("claim_kinds")[name].plugin
            if plugin.startswith("hmas."):
                raise
            raise PluginError(
                f"Plugin {plugin}: reading {name} claims failed ({error!r}). Mend or uninstall it."
            ) from error
    return claims


def claims_something_else(statement: Statement) -> bool:
    boast = _BOASTS.search(statement.shape)
    boasts = boast is not None and not is_negated(statement.shape, boast.start())
    is_a_title = statement.form is Form.HEADING or statement.shape.endswith(":")
    return not is_a_title and (boasts or describes_work(statement))
