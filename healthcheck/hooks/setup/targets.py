"""What the installer must know of a client. A client names its own in its `target` attribute, as `module:name`."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.plugins import registered
from hmas.healthcheck.hooks.events import Moment
from hmas.healthcheck.hooks.setup import switches
from hmas.healthcheck.hooks.setup.json_text import Place


@dataclass(frozen=True)
class Hook:
    event: str
    moment: Moment
    matcher: str | None = None

    @property
    def verb(self) -> str:
        return {Moment.START: "start", Moment.TOOL: "pre-tool"}.get(self.moment, "stop")


@dataclass(frozen=True, kw_only=True)
class Target:
    name: str
    title: str
    shared_file: str
    personal_file: str
    """The same file, for a client that has only one."""
    hooks: tuple[Hook, ...]
    default_timeout: float
    """Seconds."""
    timeout_units: int = 1
    """How many of the client's units make a second."""
    has_groups: bool = True
    """An event lists groups of hooks, each with a matcher, and not the hooks themselves."""
    allows_comments: bool = False
    required: Mapping[str, object] = field(default_factory=dict)
    """Top-level keys without which the client ignores the file."""
    next_steps: tuple[str, ...] = ()
    switched_off: Callable[[Repository, Sequence[Place]], Iterable[switches.Problem]] = lambda *_: ()
    """Is given the repository, and where in the settings the hooks are."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.shared_file, self.personal_file)))


def target_of(name: str) -> Target:
    clients = registered("agent_clients")
    if name.lower() not in clients:
        raise InputError(f"Unknown client {name!r}. Choose from {', '.join(sorted(clients))}.")
    reference = getattr(clients[name.lower()].load(), "target", None)
    if reference is None:
        raise InputError(f"The client {name!r} does not say where its settings are. Register its hooks by hand.")
    target: Target = pkgutil.resolve_name(reference)
    return target


CLAUDE = Target(
    name="claude",
    title="Claude Code",
    shared_file=".claude/settings.json",
    personal_file=".claude/settings.local.json",
    hooks=(
        Hook("SessionStart", Moment.START),
        Hook("PreToolUse", Moment.TOOL, "Bash|Edit|MultiEdit|Write|NotebookEdit|SubagentHandback"),
        Hook("Stop", Moment.STOP),
        Hook("SubagentStop", Moment.STOP),
    ),
    default_timeout=600,
    next_steps=("Start a new Claude Code session in the repository's root, and trust the folder if it asks.",),
    switched_off=switches.in_claude,
)
CODEX = Target(
    name="codex",
    title="Codex",
    shared_file=".codex/hooks.json",
    personal_file=".codex/hooks.json",
    hooks=(
        Hook("SessionStart", Moment.START),
        Hook("PreToolUse", Moment.TOOL, "Bash|apply_patch"),
        Hook("Stop", Moment.STOP),
        Hook("SubagentStop", Moment.STOP),
    ),
    default_timeout=600,
    next_steps=("Start Codex, trust the folder, then trust HMAS's hooks in /hooks. Until then Codex skips them.",),
    switched_off=switches.in_codex,
)
GEMINI = Target(
    name="gemini",
    title="Gemini CLI",
    shared_file=".gemini/settings.json",
    personal_file=".gemini/settings.json",
    hooks=(
        Hook("SessionStart", Moment.START),
        Hook("BeforeTool", Moment.TOOL, "^(run_shell_command|write_file|replace)$"),
        Hook("AfterAgent", Moment.STOP),
    ),
    default_timeout=60,
    timeout_units=1000,
    allows_comments=True,
    next_steps=("Start a new Gemini CLI session in the repository's root, and trust the folder if it asks.",),
    switched_off=switches.in_gemini,
)
CURSOR = Target(
    name="cursor",
    title="Cursor",
    shared_file=".cursor/hooks.json",
    personal_file=".cursor/hooks.json",
    hooks=(
        Hook("sessionStart", Moment.START),
        Hook("preToolUse", Moment.TOOL, "Shell|Write|StrReplace|Delete"),
        Hook("afterAgentResponse", Moment.SAID),
        Hook("stop", Moment.STOP),
        Hook("subagentStop", Moment.STOP),
    ),
    default_timeout=0,  # Cursor does not state its own, so none can be counted on.
    has_groups=False,
    allows_comments=True,
    required={"version": 1},
    next_steps=("Open the repository's root in Cursor as a trusted workspace, and start a new chat.",),
)
