"""The hooks that plugins implement, built-in ones included.

A plugin registers names and `module:attribute` references. Nothing is imported until it is used, so an installed
plugin costs other commands no start-up time.
"""

from typing import Protocol

import pluggy

hookspec = pluggy.HookspecMarker("hmas")


class Register(Protocol):
    def __call__(self, name: str, reference: str, *, help: str) -> None: ...


class RegisterGate(Protocol):
    def __call__(self, name: str, reference: str, *, help: str, subject: str) -> None: ...


@hookspec
def register_commands(register: Register) -> None:
    """Add `hmas NAME`. The reference is a click command or group."""


@hookspec
def register_engines(register: Register) -> None:
    """Add an `Engine`, whose commands are `hmas NAME`."""


@hookspec
def register_gates(register: RegisterGate) -> None:
    """Add a `Gate` for a named subject.

    `hmas verify` gives its `Evidence` to every gate on "report" and, in a repository, to every gate on "change".
    """


@hookspec
def register_claim_kinds(register: Register) -> None:
    """Add a `ClaimKind`: how to find one sort of claim in a report, and how to check it."""


@hookspec
def register_test_runners(register: Register) -> None:
    """Add a `Runner`, which finds one sort of test suite in a project and runs it."""


@hookspec
def register_transcript_readers(register: Register) -> None:
    """Add a `TranscriptReader` for one agent's log format."""


@hookspec
def register_invariant_kinds(register: Register) -> None:
    """Add a `Check`: one sort of invariant, with its keys, its options and how to run it."""


@hookspec
def register_approvals(register: Register) -> None:
    """Add things for `hmas sign` to offer. The reference is a function from a `Change` and a `Config` to `Request`s."""


@hookspec
def register_health_facts(register: Register) -> None:
    """Add a `FactSource` to `hmas health`."""


@hookspec
def register_components(register: Register) -> None:
    """Declare a part of the fleet that beats under this name. The reference is a `Component`."""


@hookspec
def register_agent_clients(register: Register) -> None:
    """Add a `Client`: how one coding agent calls its hooks, and what it takes for an answer."""


@hookspec
def register_agent_kinds(register: Register) -> None:
    """Add a kind for `[agents.NAME]`. The reference is a callable that makes an `Agent` from an `AgentSpec`."""


@hookspec
def register_graders(register: Register) -> None:
    """Add a `Grader` for the tasks of batteries: a dataclass whose fields are its options."""


@hookspec
def register_outcome_sources(register: Register) -> None:
    """Add a function from a `Checkup` to the `Outcome`s that it can see for itself, such as a revert."""


@hookspec
def register_refutation_handlers(register: Register) -> None:
    """Add a function that is given the `Verification` and the `Evidence` of each refutation that is recorded."""


@hookspec
def register_market_sources(register: Register) -> None:
    """Add a `Source` of prices, universes or fundamentals, for `hmas market fetch --source NAME`."""


@hookspec
def register_event_sources(register: Register) -> None:
    """Add an `EventSource` of news, for `hmas events ingest`."""


@hookspec
def register_venues(register: Register) -> None:
    """Add a place for Hermes' orders. The reference is a callable that makes a `Venue` from a project and its store."""


@hookspec
def register_tools(register: Register) -> None:
    """Add a `Tool` to `hmas mcp`. The help is its title."""


@hookspec
def register_pages(register: Register) -> None:
    """Add a `Page` to `hmas dashboard`. The help is its title."""


@hookspec
def register_setup_steps(register: Register) -> None:
    """Add a `SetupStep` to `hmas init`: options, and files to write or text to print."""


@hookspec
def register_config_sections(register: Register) -> None:
    """Add `[NAME]` to the configuration. The reference is a type that pydantic can validate."""


@hookspec
def register_migrations(register: Register) -> None:
    """Add tables to the store. The name is the plugin's own; the reference is its sequence of migrations."""
