"""Everything that the invariants add to HMAS."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_COMMANDS = {
    "audit": "Have a model with no stake in the code report numbers and absences.",
    "check": "Run every invariant, and refuse a change that loosens one.",
    "finding": "Track a fault until a proven invariant guards against it.",
    "invariant": "Add, prove, tighten and retire permanent checks.",
}
_KINDS = (
    ("pytest", "pytest.check:Pytest", "These tests pass."),
    ("command", "command:Command", "A command exits as it should."),
    ("forbid", "patterns.check:Forbid", "No line of these files matches a pattern."),
    ("require", "patterns.check:Require", "Each of these files matches a pattern."),
    ("sql", "sql:Sql", "A query returns no row."),
    ("metric", "metric:Metric", "A number stays above a floor, or under a ceiling."),
    ("lint", "lint.check:Lint", "A linter reports nothing."),
    ("checksum", "checksum:Checksum", "These files stay as they are."),
)


@hookimpl
def register_commands(register: Any) -> None:
    for name, help in _COMMANDS.items():
        register(name, f"hmas.invariants.cli.{name}:{name}", help=help)


@hookimpl
def register_invariant_kinds(register: Any) -> None:
    for name, reference, help in _KINDS:
        register(name, f"hmas.invariants.kinds.{reference}", help=help)


@hookimpl
def register_claim_kinds(register: Any) -> None:
    register("invariant_proven", "hmas.invariants.claims:invariant_proven", help="An invariant has a current proof.")
    register("finding_closed", "hmas.invariants.claims:finding_closed", help="A finding is closed.")


@hookimpl
def register_gates(register: Any) -> None:
    help = "The change neither breaks nor loosens an invariant without the report saying so."
    register("invariants", "hmas.invariants.standing:gate", help=help, subject="change")


@hookimpl
def register_refutation_handlers(register: Any) -> None:
    register("invariants", "hmas.invariants.refutations:keep_the_work", help="Keep the code, for a later proof.")


@hookimpl
def register_approvals(register: Any) -> None:
    register("loosening", "hmas.invariants.gate:approvals_wanted", help="A change that lowers the floor.")


@hookimpl
def register_outcome_sources(register: Any) -> None:
    register("invariants", "hmas.invariants.outcomes:source", help="An invariant fails on work that a receipt passed.")


@hookimpl
def register_setup_steps(register: Any) -> None:
    register("marker", "hmas.invariants.setup.marker:step", help="Register pytest's `invariant` marker.")
    register("ci", "hmas.invariants.setup.ci:step", help="Write the workflow that runs `hmas check`.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("invariants", "hmas.invariants.schema:MIGRATIONS", help="Invariants' versions, results and proofs.")


@hookimpl
def register_pages(register: Any) -> None:
    register("invariants", "hmas.invariants.dashboard:page", help="Invariants")
