"""What a change does to the paths that `[panel]` marks as state-changing."""

import hashlib
import json
from dataclasses import dataclass

from hmas.harness.approval.approvals import FOLDER, Request, approver
from hmas.harness.config import Config
from hmas.harness.git.change import Change
from hmas.harness.git.tree import Entry
from hmas.harness.globs import matching
from hmas.harness.panel.settings import PanelSettings
from hmas.harness.text import listing

_SUBJECT = "state-change"


@dataclass(frozen=True)
class StateChange:
    paths: tuple[str, ...]
    key: str
    """Stands for those paths before and after, and nothing else. Signed approvals hold it: its form cannot change."""

    @property
    def request(self) -> Request:
        return Request(_SUBJECT, _SUBJECT, f"it changes {listing(self.paths, most=20)}", self.key)

    def approver(self, change: Change) -> str | None:
        """The signer of the base whose approval of exactly this travels with the change."""
        return approver(self.request, change)


def state_change(change: Change, config: Config) -> StateChange | None:
    if not (globs := config.section("panel", PanelSettings()).state_changing):
        return None
    # An approval that was part of what it approves would void itself.
    changed = [path for path in change.files if not (path.startswith(f"{FOLDER}/") and path.endswith(".toml"))]
    paths = sorted(matching(globs, changed))
    states = [(path, _state(change.before.get(path)), _state(change.after.get(path))) for path in paths]
    return StateChange(tuple(paths), hashlib.sha256(json.dumps(states).encode()).hexdigest()) if paths else None


def approvals_wanted(change: Change, config: Config) -> list[Request]:
    found = state_change(change, config)
    return [found.request] if found else []


def _state(entry: Entry | None) -> str | None:
    return f"{entry.mode} {entry.id}" if entry else None
