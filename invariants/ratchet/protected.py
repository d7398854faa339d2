"""The rules that keep the gate itself in force: its CI jobs, its signers and its spent approvals."""

import re
from collections.abc import Iterator
from typing import Any

from hmas.harness.approval.approvals import FOLDER, approvals_in
from hmas.harness.approval.signers import signers_in
from hmas.harness.config import PROJECT_FILE
from hmas.harness.git.change import Change
from hmas.harness.git.tree import Tree
from hmas.harness.text import listing
from hmas.invariants.digests import digest
from hmas.invariants.results import Loosening

_CI_FILE = re.compile(r"\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml|\.gitlab/.*\.ya?ml")
_RUNS_THE_GATE = re.compile(r"""(?i)hmas["']? +check\b|'uses': '[^']*hmas[^']*'""")
_SHARED_BY_JOBS = {"on", "env", "defaults", "permissions", "workflow", "variables", "default", "before_script"}


def loosened_protections(change: Change, *, has_invariants: bool) -> Iterator[Loosening]:
    if any(map(_CI_FILE.fullmatch, change.files)):
        yield from _workflows(change)
    if PROJECT_FILE in change.files:
        yield from _signers(change, has_invariants)
    if any(path.startswith(FOLDER) for path in change.files):
        yield from _approvals(change)


def _workflows(change: Change) -> Iterator[Loosening]:
    """Other jobs in the same file are free to change."""
    gates = [path for path in change.before if _CI_FILE.fullmatch(path) and _gate_in(change.before, path, [])]
    for path in filter(_CI_FILE.fullmatch, change.files):
        was, now = _gate_in(change.before, path, gates), _gate_in(change.after, path, gates)
        if was and was != now:
            action = "changed" if path in change.after else "deleted"
            found = f"the CI job that runs the gate was {action}"
            yield Loosening(subject=path, action=action, found=found, file=path, digest=digest(path, was, now))


def _gate_in(tree: Tree, path: str, gates: list[str]) -> dict[str, Any]:
    """The jobs that run the gate, and the settings that reach them. `gates` are files that this one may include."""
    import yaml

    from hmas.harness.yaml_limits import TooLarge, require_a_modest_size

    try:
        require_a_modest_size(tree.text(path), deepest=100, most_values=1_000_000)
        # This loader makes no objects, and lets GitLab's own tags and GitHub's key `on` be.
        document = yaml.load(tree.text(path), yaml.BaseLoader)
    except TooLarge:
        return {"text": tree.text(path)}
    except yaml.YAMLError:
        return {"text": tree.text(path)} if _RUNS_THE_GATE.search(tree.text(path)) else {}
    if not isinstance(document, dict):
        return {}
    jobs = document["jobs"] if isinstance(document.get("jobs"), dict) else document
    names = {name for name, job in jobs.items() if _RUNS_THE_GATE.search(repr(job))}
    included = [gate for gate in gates if gate != path and gate in repr(document.get("include"))]
    # An including file overrides a job by naming it again.
    names |= {name for gate in included for name in _gate_in(tree, gate, []).get("jobs", ()) if name in jobs}
    names |= {name for name in jobs if name.startswith(".") and any(name in repr(jobs[each]) for each in names)}
    if not names and not included:
        return {}
    shared = {key: document[key] for key in document.keys() & (_SHARED_BY_JOBS if names else {"workflow"})}
    return {"jobs": {name: jobs[name] for name in names}, "included": included, **shared}


def _signers(change: Change, has_invariants: bool) -> Iterator[Loosening]:
    was, now = signers_in(change.before), signers_in(change.after)
    known = {key for keys in was.values() for key in keys}
    newcomers = [name for name, keys in now.items() if not known.issuperset(keys)]
    if (newcomers and (was or has_invariants)) or (was and not now):
        found = f"a key was added for {listing(newcomers)}" if newcomers else "no signer is left"
        yield Loosening(subject="signers", action="changed", found=found, file=PROJECT_FILE, digest=digest(was, now))


def _approvals(change: Change) -> Iterator[Loosening]:
    """An approval is spent because the base has it. Taken out, it could be used again."""
    kept = {approval.statement for approval in approvals_in(change.after).values()}
    for path, approval in approvals_in(change.before, skipping_malformed=True).items():
        if approval.statement not in kept:
            found = "a spent approval was deleted or altered, and could be used again"
            yield Loosening(subject=path, action="deleted", found=found, file=path, digest=digest(approval.statement))
