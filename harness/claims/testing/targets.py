"""Check that a make target or an npm script passes, where it is none of the suites."""

import re

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.findings import last_lines
from hmas.harness.claims.model import Ruling
from hmas.harness.claims.testing.command_line import is_an_alias
from hmas.harness.suites.model import RunStatus


def check_target(command: str, evidence: Evidence) -> Ruling | None:
    """None if the command is no target, or is a suite's. What runs is the base's own recipe of that name."""
    from hmas.harness.suites.checks import find_test_target, has_target

    bench, change = evidence.runs.bench, evidence.change
    if not re.fullmatch(r"(?:make|(?:npm|pnpm|yarn) run) [\w:.-]+", command) or is_an_alias(command, bench.suites):
        return None
    trees = [tree for tree in (change.before, change.after) if has_target(tree, command)]
    if not trees:
        return Ruling.unverified(f"the project has no `{command}`")
    target = find_test_target(trees[0], command)
    if target is None:
        return Ruling.unchecked(f"`{command}` may reach outside the project, and was not run")
    run = bench.run_check(target, change.after)
    rule = {RunStatus.PASSED: Ruling.verified, RunStatus.UNDECIDED: Ruling.unverified}.get(run.status, Ruling.refuted)
    return rule(f"`{command}`: {run.summary}", evidence=last_lines(run.output), command=run.command)
